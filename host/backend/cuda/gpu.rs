//! An open GPU.

use std::ptr;
use std::sync::Mutex;

use gpu_kernels::device::{Module, Span};

use super::context::{Attribute, Context};
use super::driver::{self, driver};
use super::fence::Fence;
use super::functions::Handle;
use super::lent::{self, LentStream};
use super::modules::Modules;
use super::staging::Staging;
use super::status;
use super::stream::Stream;
use crate::backend::shape::SIDE_QUEUES;
use crate::{Error, Result};

/// A stream that does not wait for the default stream.
const NON_BLOCKING: u32 = 1;

/// One GPU, and a stream for each queue.
pub(crate) struct Cuda {
    pub ordinal: usize,
    pub name: String,
    pub multiprocessors: usize,
    pub total_memory: usize,
    streams: Vec<Handle>,
    /// The first of `streams`, if that is the caller's.
    lent: Option<LentStream>,
    modules: Mutex<Modules>,
    staging: Staging,
    /// Last, so that it is dropped last.
    context: Context,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current, and
// every method binds it.
unsafe impl Send for Cuda {}
// SAFETY: as above; the driver locks its own state.
unsafe impl Sync for Cuda {}

impl Cuda {
    pub fn open(ordinal: usize, lent: Option<LentStream>) -> Result<Self> {
        let context = Context::retain(ordinal)?;
        let mut cuda = Self {
            ordinal,
            name: context.name()?,
            multiprocessors: context.attribute(Attribute::Multiprocessors)? as usize,
            total_memory: context.total_memory()?,
            streams: Vec::new(),
            lent,
            modules: Mutex::default(),
            staging: Staging::default(),
            context,
        };
        let _bound = cuda.context.bind()?;
        if let Some(stream) = &cuda.lent {
            cuda.streams.push(stream.checked(&cuda.context, ordinal)?);
        }
        while cuda.streams.len() <= SIDE_QUEUES {
            let mut stream = ptr::null_mut();
            // SAFETY: the call writes one handle.
            unsafe { driver!(cuStreamCreate(&mut stream, NON_BLOCKING)) }?;
            cuda.streams.push(stream);
        }
        // A driver that cannot compile PTX is found now, while the CPU can still be chosen instead.
        let mut modules = Modules::default();
        modules.load(Module::Primitives)?;
        cuda.modules = Mutex::new(modules);
        // With one slot in hand, no later transfer can fail for lack of pinned memory.
        drop(cuda.staging.take()?);
        Ok(cuda)
    }

    pub fn stream(&self, queue: usize) -> Stream<'_> {
        let Self { context, modules, staging, .. } = self;
        Stream { handle: self.streams[queue], context, modules, staging }
    }

    pub fn check_process(&self) -> Result<()> {
        driver::functions().map(drop)
    }

    pub fn allocate(&self, bytes: usize) -> Result<Option<*mut u8>> {
        if bytes > self.total_memory {
            return Ok(None);
        }
        let _bound = self.context.bind()?;
        let mut address = 0;
        // SAFETY: the call writes one address.
        match unsafe { driver!(cuMemAlloc_v2(&mut address, bytes)) } {
            Err(Error::Cuda { code: status::OUT_OF_MEMORY, .. }) => Ok(None),
            result => result.map(|()| Some(ptr::without_provenance_mut(address as usize))),
        }
    }

    /// On a 64-bit host all pinned memory is mapped, at the same address on the GPU.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<Option<*mut u8>> {
        let _bound = self.context.bind()?;
        let mut start = ptr::null_mut();
        // SAFETY: the call writes one address.
        match unsafe { driver!(cuMemHostAlloc(&mut start, bytes, 0)) } {
            Err(Error::Cuda { code: status::OUT_OF_MEMORY, .. }) => Ok(None),
            result => result.map(|()| Some(start)),
        }
    }

    pub fn check_memory(&self, span: Span<u8>) -> Result<()> {
        let _bound = self.context.bind()?;
        if span.is_empty() { Ok(()) } else { lent::check_memory(span, &self.context, self.ordinal) }
    }

    pub fn wait_for_context(&self) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the context is current.
        unsafe { driver!(cuCtxSynchronize()) }
    }

    /// Waits for the work on a stream of the caller's, which must be alive.
    pub unsafe fn wait_for_stream(&self, stream: Handle) -> Result<()> {
        // This may not be the thread whose stream is meant.
        if lent::is_per_thread(stream) {
            return self.wait_for_context();
        }
        let _bound = self.context.bind()?;
        // SAFETY: the caller's contract.
        unsafe {
            if lent::is_capturing(stream)? {
                return Err(Error::invalid(
                    "the current stream is being captured into a CUDA graph, and this call cannot \
                     be part of one: make it before or after the capture",
                ));
            }
            driver!(cuStreamSynchronize(stream))
        }
    }

    /// A fence after the work on some streams of the caller's, which `owner` must keep alive.
    pub unsafe fn fence(&self, streams: &[Handle], owner: Box<dyn Send>) -> Fence {
        // SAFETY: the caller's contract.
        unsafe { Fence::after(&self.context, streams, owner) }
    }

    /// Whether a wait for `fence` would be for its own streams alone.
    pub fn can_wait_for(&self, fence: &Fence) -> bool {
        fence.complete(&self.context)
    }

    pub fn has_passed(&self, fence: &Fence) -> bool {
        fence.has_passed(&self.context)
    }

    pub fn wait_for_fence(&self, fence: &Fence) -> Result<()> {
        fence.wait(&self.context)
    }

    pub fn adopt(&self, span: Span<u8>) -> Result<()> {
        self.check_memory(span)?;
        let _bound = self.context.bind()?;
        // A caller who lends a stream orders its own work there. But the driver's plain copies and
        // fills go to the default stream and may return early, and no stream need wait for those.
        // SAFETY: the context is current.
        unsafe {
            match self.lent {
                Some(_) => driver!(cuStreamSynchronize(ptr::null_mut())),
                None => driver!(cuCtxSynchronize()),
            }
        }
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // What follows needs the context to be current. Every call has waited for its own work.
        let _bound = self.context.bind();
        (self.modules, self.staging) = Default::default();
        for &stream in self.streams.iter().skip(self.lent.is_some().into()) {
            // SAFETY: the stream is this device's own.
            _ = unsafe { driver!(cuStreamDestroy_v2(stream)) };
        }
    }
}
