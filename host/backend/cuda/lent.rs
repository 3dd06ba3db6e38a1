//! Streams and memory that the caller owns.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::ptr;
use std::sync::Arc;

use gpu_kernels::device::Span;

use super::context::Context;
use super::driver::driver;
use super::functions::Handle;
use crate::{Error, Result};

/// The handle that names another stream on each thread.
const PER_THREAD_STREAM: usize = 2;
/// The attribute that says where an address's memory is.
const MEMORY_TYPE: u32 = 2;

/// A stream of the caller's.
#[derive(Clone, Debug)]
pub(crate) struct LentStream {
    handle: usize,
    _owner: Arc<dyn Debug + Send + Sync + RefUnwindSafe>,
}

impl LentStream {
    /// # Safety
    ///
    /// `handle` is a stream for as long as `owner`, or any device that is given this, is alive.
    pub unsafe fn new(handle: Handle, owner: Arc<dyn Debug + Send + Sync + RefUnwindSafe>) -> Self {
        Self { handle: handle.expose_provenance(), _owner: owner }
    }

    /// The handle, if it can be used in `context`, which is current.
    pub(super) fn checked(&self, context: &Context, ordinal: usize) -> Result<Handle> {
        if self.handle == PER_THREAD_STREAM {
            return Err(Error::invalid(
                "the per-thread default stream cannot be lent, because several threads queue work",
            ));
        }
        let stream = ptr::with_exposed_provenance_mut(self.handle);
        let mut owner = ptr::null_mut();
        // SAFETY: the stream is alive, and the call writes one handle.
        unsafe { driver!(cuStreamGetCtx(stream, &mut owner)) }?;
        if owner != context.raw() {
            return Err(Error::invalid(format!(
                "the stream is not in the primary context of GPU {ordinal}"
            )));
        }
        Ok(stream)
    }
}

pub(super) fn is_per_thread(stream: Handle) -> bool {
    stream.addr() == PER_THREAD_STREAM
}

/// Whether work on `stream` goes into a CUDA graph instead of running. The stream must be alive, and its
/// context current.
pub(super) unsafe fn is_capturing(stream: Handle) -> Result<bool> {
    let mut status = 0;
    // SAFETY: the caller's contract, and the call writes one integer.
    unsafe { driver!(cuStreamIsCapturing(stream, &mut status)) }.map(|()| status != 0)
}

/// Whether `address` is in pinned host memory. Some context must be current.
pub(super) fn is_pinned(address: *mut u8) -> bool {
    const HOST_MEMORY: u32 = 1;
    let mut kind: u32 = 0;
    let mut asked = MEMORY_TYPE;
    let mut answer = (&raw mut kind).cast();
    // SAFETY: the answer has its attribute's size. An unknown address gets no memory type.
    let status = unsafe {
        driver!(cuPointerGetAttributes(1, &mut asked, &mut answer, address.addr() as u64))
    };
    status.is_ok() && kind == HOST_MEMORY
}

/// Checks that both ends of `span` are memory of this GPU, in `context` if in any.
pub(super) fn check_memory(span: Span<u8>, context: &Context, ordinal: usize) -> Result<()> {
    const CONTEXT: u32 = 1;
    const DEVICE_ORDINAL: u32 = 9;
    for address in [0, span.len() - 1].map(|at| span.start().addr().wrapping_add(at) as u64) {
        let mut owner: Handle = ptr::null_mut();
        let mut kind: u32 = 0;
        let mut gpu: i32 = -1;
        let mut asked = [CONTEXT, MEMORY_TYPE, DEVICE_ORDINAL];
        let mut answers = [(&raw mut owner).cast(), (&raw mut kind).cast(), (&raw mut gpu).cast()];
        // SAFETY: each answer has its attribute's size. An unknown address gets no memory type.
        unsafe {
            driver!(cuPointerGetAttributes(3, asked.as_mut_ptr(), answers.as_mut_ptr(), address))
        }?;
        // Memory from a stream-ordered pool has no context.
        if kind == 0 || gpu != ordinal as i32 || !owner.is_null() && owner != context.raw() {
            return Err(Error::WrongDevice);
        }
    }
    Ok(())
}
