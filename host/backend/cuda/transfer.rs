//! Copies to, from and within the GPU.
//!
//! The driver moves ordinary host memory through a pinned buffer on one core. Large transfers
//! instead use two pinned halves of their own: all cores fill or drain one while the other travels.

use std::ptr;
use std::sync::PoisonError;

use cust::sys::CUevent;
use gpu_kernels::device::Span;

use super::driver::driver;
use super::{Cuda, address};
use crate::backend::host_memory;
use crate::error::Result;

/// Bytes in each half of the staging memory.
const HALF: usize = 8 << 20;
/// Transfers of up to this size are left to the driver.
const DIRECT: usize = 4 << 20;
const EVENT_WITHOUT_TIMING: u32 = 2;

/// Pinned host memory, and for each half an event that follows its last transfer.
pub struct Staging {
    memory: *mut u8,
    events: [CUevent; 2],
}

impl Staging {
    fn new() -> Result<Self> {
        let mut staging = Self { memory: ptr::null_mut(), events: [ptr::null_mut(); 2] };
        // SAFETY: each call writes one handle, and the memory is zeroed within its size.
        unsafe {
            driver!(cuMemHostAlloc((&raw mut staging.memory).cast(), 2 * HALF, 0))?;
            staging.memory.write_bytes(0, 2 * HALF);
            for event in &mut staging.events {
                driver!(cuEventCreate(event, EVENT_WITHOUT_TIMING))?;
            }
        }
        Ok(staging)
    }

    /// The offset, staging memory and event of each chunk of a transfer.
    fn chunks(&self, bytes: usize) -> impl Iterator<Item = (usize, Span<u8>, CUevent)> {
        (0..bytes.div_ceil(HALF)).map(move |index| {
            let (at, half) = (index * HALF, self.memory.wrapping_add(index % 2 * HALF));
            (at, Span::new(half, HALF.min(bytes - at)), self.events[index % 2])
        })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: the handles are this value's own. The driver refuses any that are null.
        unsafe {
            for event in self.events {
                _ = driver!(cuEventSynchronize(event));
                _ = driver!(cuEventDestroy_v2(event));
            }
            _ = driver!(cuMemFreeHost(self.memory.cast()));
        }
    }
}

impl Cuda {
    /// Lends staging memory to `transfer`. No lock is held meanwhile, because a thread that waits
    /// for rayon may take up another job that transfers too.
    fn staged(&self, transfer: impl FnOnce(&Staging) -> Result<()>) -> Result<()> {
        let _bound = self.context.bind()?;
        let idle = || self.staging.lock().unwrap_or_else(PoisonError::into_inner);
        let staging = idle().pop();
        let staging = staging.map_or_else(Staging::new, Ok)?;
        transfer(&staging)?;
        idle().push(staging);
        Ok(())
    }

    pub unsafe fn copy(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        if to.is_empty() {
            return Ok(());
        }
        let _bound = self.context.bind()?;
        // SAFETY: the caller's contract.
        unsafe { driver!(cuMemcpyDtoDAsync_v2(address(to), address(from), to.len(), self.stream)) }
    }

    unsafe fn send(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        let (_bound, from) = (self.context.bind()?, from.start().cast_const().cast());
        // SAFETY: the caller's contract.
        unsafe { driver!(cuMemcpyHtoDAsync_v2(address(to), from, to.len(), self.stream)) }
    }

    unsafe fn receive(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        let (_bound, to) = (self.context.bind()?, to.start().cast());
        // SAFETY: the caller's contract.
        unsafe { driver!(cuMemcpyDtoHAsync_v2(to, address(from), from.len(), self.stream)) }
    }

    /// Sends each chunk that `fill` writes, given its offset.
    unsafe fn send_staged(&self, to: Span<u8>, fill: impl Fn(usize, Span<u8>)) -> Result<()> {
        self.staged(|staging| {
            for (at, half, event) in staging.chunks(to.len()) {
                // SAFETY: once the event has passed, no transfer is using this half.
                unsafe {
                    driver!(cuEventSynchronize(event))?;
                    fill(at, half);
                    self.send(half, to.part(at, half.len()))?;
                    driver!(cuEventRecord(event, self.stream))?;
                }
            }
            Ok(())
        })
    }

    pub unsafe fn upload(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract. The driver has copied ordinary memory when `send` returns.
        // It reads a caller's pinned memory later, but before the public call that borrows it ends.
        unsafe {
            match to.len() {
                0 => Ok(()),
                1..=DIRECT => self.send(from, to),
                _ => self
                    .send_staged(to, |at, half| host_memory::copy(from.part(at, half.len()), half)),
            }
        }
    }

    pub unsafe fn upload_with(
        &self,
        to: Span<u8>,
        write: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<()> {
        // SAFETY: the caller's contract; the vector and the staging memory are initialized.
        unsafe {
            if to.len() <= DIRECT {
                let mut bytes = vec![0; to.len()];
                let whole = Span::new(bytes.as_mut_ptr(), bytes.len());
                host_memory::fill_with(whole, write);
                return self.upload(whole, to);
            }
            self.send_staged(to, |at, half| {
                host_memory::fill_with(half, |from, part| write(at + from, part))
            })
        }
    }

    pub unsafe fn download(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        if to.is_empty() {
            return Ok(());
        }
        if to.len() <= DIRECT {
            // SAFETY: the caller's contract.
            return unsafe { self.receive(from, to) }.and_then(|()| self.synchronize());
        }
        self.staged(|staging| {
            let drain = |(at, half, event): (usize, Span<u8>, CUevent)| {
                // SAFETY: once the event has passed, the half holds its chunk.
                unsafe {
                    driver!(cuEventSynchronize(event))
                        .map(|()| host_memory::copy(half, to.part(at, half.len())))
                }
            };
            let mut travelling = None;
            for chunk @ (at, half, event) in staging.chunks(to.len()) {
                // SAFETY: the half was drained, and the stream orders this after any upload from it.
                unsafe {
                    self.receive(from.part(at, half.len()), half)?;
                    driver!(cuEventRecord(event, self.stream))?;
                }
                travelling.replace(chunk).map_or(Ok(()), drain)?;
            }
            travelling.map_or(Ok(()), drain)
        })
    }
}
