//! A device's work, in order.

use std::ffi::c_void;
use std::sync::Arc;

use gpu_kernels::device::{Exported, Span};

use super::cuda::{Fence, Stream};
use super::engine::Engine;
use super::host_memory;
use super::pool::{Allocation, Pool};
use super::shape::Shape;
use crate::{Error, Result};

/// How often a launch is tried. One that the driver refuses has not run, so trying again is safe.
const LAUNCH_ATTEMPTS: usize = 3;

/// One of a device's queues. Its operations take effect in the order they are called, and those of
/// different queues overlap.
///
/// The `unsafe` methods need spans that are live, equally long where there are two, and in the
/// memory that their names imply.
#[derive(Clone)]
pub(crate) struct Queue {
    pool: Arc<Pool>,
    index: usize,
    #[cfg(feature = "_testing")]
    pub faults: Arc<super::faults::Faults>,
}

impl Queue {
    /// The main queue of a new device.
    pub fn new(engine: Engine, memory_limit: Option<usize>) -> Self {
        Self {
            pool: Arc::new(Pool::new(engine, memory_limit)),
            index: 0,
            #[cfg(feature = "_testing")]
            faults: Arc::default(),
        }
    }

    /// A side queue of the same device. It does not wait for this one.
    pub fn side(&self, index: usize) -> Self {
        Self { index: 1 + index, ..self.clone() }
    }

    pub fn engine(&self) -> &Engine {
        self.pool.engine()
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    fn stream(&self) -> Option<Stream<'_>> {
        self.engine().gpu().map(|cuda| cuda.stream(self.index))
    }

    /// Memory for this queue's work. Another queue may use it while this one is idle.
    pub fn allocate(&self, bytes: usize) -> Result<Allocation> {
        #[cfg(feature = "_testing")]
        self.faults.allocation(bytes, self.pool.in_use())?;
        let block = self.pool.allocate(bytes, self.index)?;
        if self.engine().is_emulated() {
            // The emulator hands out garbage, so that tests catch reads of what nothing wrote.
            // SAFETY: the block is host memory, and no one else's.
            unsafe { block.start().write_bytes(0xA5, bytes) };
        }
        Ok(block)
    }

    /// Host memory that this queue's kernels can read.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<Allocation> {
        self.pool.allocate_pinned(bytes, self.index)
    }

    pub unsafe fn fill(&self, span: Span<u8>, byte: u8) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match self.stream() {
                Some(stream) => stream.fill(span, byte)?,
                None => host_memory::fill_with(span, |_, part| part.fill(byte)),
            }
        }
        Ok(())
    }

    pub unsafe fn copy(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match self.stream() {
                Some(stream) => stream.copy(from, to)?,
                None => host_memory::copy(from, to),
            }
        }
        Ok(())
    }

    /// `from` may be changed or freed as soon as this returns.
    pub unsafe fn upload(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            if let Some(stream) = self.stream()
                && stream.upload_directly(from, to)?
            {
                return Ok(());
            }
            self.upload_with(to, false, |at, part| {
                host_memory::copy_part(
                    from.part(at, part.len()),
                    Span::new(part.as_mut_ptr(), part.len()),
                );
            })
        }
    }

    /// Uploads what `write` puts into each part of `to`, given the part's offset. The parts are
    /// written in parallel, start at multiples of 256 bytes, and are never gathered in host memory.
    /// `write` must not wait for other threads. An upload that `takes_turns` with others lets the first
    /// of them end early.
    pub unsafe fn upload_with(
        &self,
        to: Span<u8>,
        takes_turns: bool,
        write: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match self.stream() {
                Some(stream) => stream.upload(to, takes_turns, &write)?,
                None => host_memory::fill_with(to, write),
            }
        }
        Ok(())
    }

    /// `to` is complete when this returns.
    pub unsafe fn download(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            match self.stream() {
                Some(stream) => stream.download(from, to),
                None => self.copy(from, to),
            }
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.synchronize())
    }

    /// Waits for all work on the GPU, the user's own too.
    pub fn wait_for_context(&self) -> Result<()> {
        self.engine().gpu().map_or(Ok(()), |cuda| cuda.wait_for_context())
    }

    /// Waits for the work on a stream of the caller's, which must be alive.
    pub unsafe fn wait_for_stream(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.engine().gpu().ok_or(Error::WrongDevice)?.wait_for_stream(stream) }
    }

    /// On a GPU, a fence after the work on some streams of the caller's, which `owner` must keep alive.
    pub unsafe fn fence(
        &self,
        streams: &[*mut c_void],
        owner: Box<dyn Send>,
    ) -> Option<Arc<Fence>> {
        // SAFETY: the caller's contract.
        self.engine().gpu().map(|cuda| Arc::new(unsafe { cuda.fence(streams, owner) }))
    }

    /// Fails at once if this process cannot use the device, as after a `fork`.
    pub fn check_process(&self) -> Result<()> {
        self.engine().gpu().map_or(Ok(()), |cuda| cuda.check_process())
    }

    /// Checks that kernels here can use CUDA memory that someone else owns.
    pub fn check_memory(&self, span: Span<u8>) -> Result<()> {
        self.engine().gpu().ok_or(Error::WrongDevice)?.check_memory(span)
    }

    /// As [`check_memory`](Self::check_memory), and waits for whatever may still be writing there.
    pub fn adopt(&self, span: Span<u8>) -> Result<()> {
        self.engine().gpu().ok_or(Error::WrongDevice)?.adopt(span)
    }

    /// Launches a kernel whose spans meet the contract of `gpu_kernels`. Not for the CPU back end.
    /// If this fails, the kernel has not run.
    pub unsafe fn launch<K: Exported>(&self, kernel: &K, shape: Shape) -> Result<()> {
        if shape.blocks == 0 {
            return Ok(());
        }
        for _ in 1..LAUNCH_ATTEMPTS {
            // SAFETY: the caller's contract.
            match unsafe { self.launch_once(kernel, shape) } {
                // The usual cause is that the driver lacks memory of its own.
                Err(_) => self.pool.trim(),
                launched => return launched,
            }
        }
        // SAFETY: as above.
        unsafe { self.launch_once(kernel, shape) }
    }

    unsafe fn launch_once<K: Exported>(&self, kernel: &K, shape: Shape) -> Result<()> {
        #[cfg(feature = "_testing")]
        self.faults.launch(K::MODULE, K::NAME)?;
        match self.engine() {
            Engine::Cpu => unreachable!("the CPU back end has code of its own for {}", K::NAME),
            #[cfg(feature = "_testing")]
            Engine::Emulator => {
                // SAFETY: the caller's contract.
                super::emulator::launch(shape, &|thread| unsafe { kernel.run(thread) });
                Ok(())
            }
            // SAFETY: the caller's contract.
            Engine::Cuda(cuda) => unsafe { cuda.stream(self.index).launch(kernel, shape) },
        }
    }
}
