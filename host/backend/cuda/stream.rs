//! Launches and copies on one stream. The contracts are those of `Queue`.

use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use gpu_kernels::device::{Exported, Span};
use rayon::prelude::*;

use super::context::Context;
use super::driver::{self, driver};
use super::functions::Handle;
use super::lent;
use super::modules::Modules;
use super::staging::{SLOT_BYTES, Slot, Staging};
use crate::Result;
use crate::backend::host_memory;
use crate::backend::shape::Shape;

/// A stream, and the parts of its GPU that it works with.
pub(crate) struct Stream<'a> {
    pub(super) handle: Handle,
    pub(super) context: &'a Context,
    pub(super) modules: &'a Mutex<Modules>,
    pub(super) staging: &'a Staging,
}

fn address(span: Span<u8>) -> u64 {
    span.start().addr() as u64
}

// SAFETY: as for the GPU that it borrows from.
unsafe impl Sync for Stream<'_> {}

impl Stream<'_> {
    pub fn synchronize(&self) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the stream is alive.
        unsafe { driver!(cuStreamSynchronize(self.handle)) }
    }

    pub unsafe fn launch<K: Exported>(&self, kernel: &K, shape: Shape) -> Result<()> {
        let _bound = self.context.bind()?;
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let function = modules.function(K::MODULE, K::NAME)?;
        drop(modules);
        let mut parameters = [ptr::from_ref(kernel).cast_mut().cast()];
        let Shape { blocks, threads, shared_bytes } = shape;
        let blocks =
            u32::try_from(blocks).expect("launches are planned with fewer than 2^31 blocks");
        // SAFETY: the function takes one `K`, which the driver copies, and the caller vouches for it.
        unsafe {
            driver!(cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                self.handle,
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }

    /// Frees device memory, once this stream has finished with it. The stream-ordered free waits for no
    /// other stream, and takes effect when this one is synchronized. A GPU that lacks it gets the plain
    /// free, which waits for all.
    pub unsafe fn free(&self, start: *mut u8) {
        let _bound = self.context.bind();
        let address = start.addr() as u64;
        // SAFETY: the caller's contract, and either free follows the launches that use the memory.
        unsafe {
            let queued = driver!(cuMemFreeAsync(address, self.handle));
            _ = self.synchronize();
            if queued.is_err() {
                _ = driver!(cuMemFree_v2(address));
            }
        }
    }

    /// Frees pinned host memory, once this stream has finished with it.
    pub unsafe fn free_pinned(&self, start: *mut u8) {
        let _bound = self.context.bind();
        _ = self.synchronize();
        // SAFETY: the caller's contract, and no launch is using the memory any more.
        _ = unsafe { driver!(cuMemFreeHost(start)) };
    }

    pub unsafe fn fill(&self, span: Span<u8>, byte: u8) -> Result<()> {
        if span.is_empty() {
            return Ok(());
        }
        let _bound = self.context.bind()?;
        // SAFETY: the caller's contract.
        unsafe { driver!(cuMemsetD8Async(address(span), byte, span.len(), self.handle)) }
    }

    pub unsafe fn copy(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        if to.is_empty() {
            return Ok(());
        }
        let _bound = self.context.bind()?;
        // SAFETY: the caller's contract.
        unsafe { driver!(cuMemcpyDtoDAsync_v2(address(to), address(from), to.len(), self.handle)) }
    }

    pub unsafe fn upload(
        &self,
        to: Span<u8>,
        takes_turns: bool,
        write: &(dyn Fn(usize, &mut [u8]) + Sync),
    ) -> Result<()> {
        self.in_parts(to.len(), takes_turns, &|at, len, slot| {
            // SAFETY: the caller's contract. The slot is initialized, and this thread's alone until
            // its event has passed.
            unsafe {
                write(at, std::slice::from_raw_parts_mut(slot.memory, len));
                driver!(cuMemcpyHtoDAsync_v2(address(to.skip(at)), slot.memory, len, self.handle))?;
                self.mark(slot)
            }
        })
    }

    /// Uploads pinned memory without the slots. Returns false, with nothing done, for any other.
    pub unsafe fn upload_directly(&self, from: Span<u8>, to: Span<u8>) -> Result<bool> {
        // SAFETY: the caller's contract, and the copy is waited for.
        self.copy_directly(from, || unsafe {
            driver!(cuMemcpyHtoDAsync_v2(address(to), from.start(), to.len(), self.handle))
        })
    }

    /// If `on_host` is pinned, queues `copy`, waits for it and returns true. A short copy is not worth asking
    /// about, and the driver refuses one that runs past the pinned memory.
    fn copy_directly(&self, on_host: Span<u8>, copy: impl FnOnce() -> Result<()>) -> Result<bool> {
        if on_host.len() < SLOT_BYTES / 4 {
            return Ok(false);
        }
        let _bound = self.context.bind()?;
        if !lent::is_pinned(on_host.start()) || copy().is_err() {
            return Ok(false);
        }
        self.synchronize().map(|()| true)
    }

    pub unsafe fn download(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract, and the copy is waited for.
        let copy = || unsafe {
            driver!(cuMemcpyDtoHAsync_v2(to.start(), address(from), to.len(), self.handle))
        };
        if self.copy_directly(to, copy)? {
            return Ok(());
        }
        if to.len() > SLOT_BYTES {
            // One thread waits for the kernels, which leaves the others free for other streams.
            self.synchronize()?;
        }
        self.in_parts(to.len(), false, &|at, len, slot| {
            // SAFETY: the caller's contract. Once the event has passed, the slot holds the part.
            unsafe {
                driver!(cuMemcpyDtoHAsync_v2(
                    slot.memory,
                    address(from.skip(at)),
                    len,
                    self.handle
                ))?;
                self.mark(slot)?;
                slot.wait()?;
                host_memory::copy_part(Span::new(slot.memory, len), to.part(at, len));
            }
            Ok(())
        })
    }

    /// Makes a slot's event follow the transfer that has just been queued.
    fn mark(&self, slot: &Slot) -> Result<()> {
        // SAFETY: both handles are alive. Without its event, the slot must be idle when it goes back.
        unsafe { driver!(cuEventRecord(slot.event, self.handle)) }
            .inspect_err(|_| _ = self.synchronize())
    }

    /// Hands `transfer` the offset and length of each part of `bytes`, with a slot for it. No thread
    /// waits for another's part, so the bus and the cores are busy at once. One part wakes no thread.
    /// If the transfer `takes_turns`, this thread works alone until it has a [turn](Staging::turn).
    fn in_parts(
        &self,
        bytes: usize,
        takes_turns: bool,
        transfer: &(dyn Fn(usize, usize, &Slot) -> Result<()> + Sync),
    ) -> Result<()> {
        // After a `fork` there are no other threads to wait for, so this must fail first.
        driver::functions()?;
        let part = |index: usize| {
            let _bound = self.context.bind()?;
            let at = index * SLOT_BYTES;
            transfer(at, SLOT_BYTES.min(bytes - at), &*self.staging.take()?)
        };
        let on_all_threads =
            |parts: Range<usize>| parts.into_par_iter().with_max_len(1).try_for_each(part);
        let mut parts = 0..bytes.div_ceil(SLOT_BYTES);
        while takes_turns && parts.len() > 1 {
            if let Some(_turn) = self.staging.turn() {
                return on_all_threads(parts);
            }
            part(parts.start)?;
            parts.start += 1;
        }
        on_all_threads(parts)
    }
}
