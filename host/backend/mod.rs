//! Memory and launches on each kind of device. Only this module names `cust`'s functions.

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "_testing")]
mod emulator;
mod host_memory;
mod pool;

use gpu_kernels::device::{Entry, Span};
pub(crate) use pool::{Block, Pool};

use crate::device::DeviceOptions;
use crate::error::Result;

/// Every allocation is aligned to this.
pub(crate) const ALIGNMENT: usize = 256;

/// The size of a launch.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(feature = "cuda", feature = "_testing")), allow(dead_code))]
pub(crate) struct Shape {
    pub blocks: usize,
    pub threads: u32,
    pub shared_bytes: u32,
}

/// What runs a device's work. Operations take effect in the order they are called.
///
/// The `unsafe` methods need spans that are live, equally long where there are two, and in the
/// memory that their names imply.
pub(crate) enum Engine {
    Cpu,
    #[cfg(feature = "_testing")]
    Emulator,
    #[cfg(feature = "cuda")]
    Cuda(Box<cuda::Cuda>),
}

/// Returns `$call` if the engine is a GPU, and otherwise goes on.
macro_rules! on_cuda {
    ($engine:expr, |$cuda:ident| $call:expr) => {
        #[cfg(feature = "cuda")]
        if let Engine::Cuda($cuda) = $engine {
            return $call;
        }
    };
}

impl Engine {
    #[cfg(feature = "cuda")]
    pub fn cuda(options: &DeviceOptions) -> Result<Self> {
        Ok(Self::Cuda(Box::new(cuda::Cuda::open(options)?)))
    }

    #[cfg(not(feature = "cuda"))]
    pub fn cuda(options: &DeviceOptions) -> Result<Self> {
        let reason = format!(
            "this build cannot use GPU {}; rebuild with `--features cuda` on a machine with an \
             NVIDIA driver",
            options.ordinal
        );
        Err(crate::Error::CudaUnavailable { reason })
    }

    /// Whether this is the CPU back end, which has native code in place of cooperative kernels.
    pub fn is_cpu(&self) -> bool {
        matches!(self, Self::Cpu)
    }

    /// The GPU's ordinal, if memory is on one.
    pub fn ordinal(&self) -> Option<usize> {
        on_cuda!(self, |cuda| Some(cuda.ordinal));
        None
    }

    pub fn name(&self) -> String {
        on_cuda!(self, |cuda| cuda.name.clone());
        let kind = if self.is_cpu() { "CPU" } else { "emulated GPU" };
        let threads = rayon::current_num_threads();
        format!("{kind} ({threads} thread{})", if threads == 1 { "" } else { "s" })
    }

    /// What launches are sized by. The emulator has few, so that small tests fill it.
    pub fn multiprocessors(&self) -> usize {
        on_cuda!(self, |cuda| cuda.multiprocessors);
        1
    }

    /// The most freed memory to keep for reuse.
    fn cache_limit(&self) -> usize {
        on_cuda!(self, |cuda| cuda.total_memory / 16);
        256 << 20
    }

    /// New memory, or `None` if there is too little.
    fn allocate(&self, bytes: usize) -> Result<Option<*mut u8>> {
        on_cuda!(self, |cuda| cuda.allocate(bytes));
        Ok(host_memory::allocate(bytes))
    }

    /// Frees what `allocate` returned, once earlier work has finished with it.
    unsafe fn free(&self, start: *mut u8, bytes: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            on_cuda!(self, |cuda| cuda.free(start));
            host_memory::free(start, bytes);
        }
    }

    pub unsafe fn fill(&self, span: Span<u8>, byte: u8) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            on_cuda!(self, |cuda| cuda.fill(span, byte));
            host_memory::fill_with(span, |_, part| part.fill(byte));
        }
        Ok(())
    }

    pub unsafe fn copy(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            on_cuda!(self, |cuda| cuda.copy(from, to));
            host_memory::copy(from, to);
        }
        Ok(())
    }

    /// `from` may be reused as soon as this returns.
    pub unsafe fn upload(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            on_cuda!(self, |cuda| cuda.upload(from, to));
            self.copy(from, to)
        }
    }

    /// Uploads what `write` puts into each part of `to`, given the part's offset. The parts are
    /// written in parallel, and are never gathered in host memory.
    pub unsafe fn upload_with(
        &self,
        to: Span<u8>,
        write: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            on_cuda!(self, |cuda| cuda.upload_with(to, write));
            host_memory::fill_with(to, write);
        }
        Ok(())
    }

    /// `to` is complete when this returns.
    pub unsafe fn download(&self, from: Span<u8>, to: Span<u8>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe {
            on_cuda!(self, |cuda| cuda.download(from, to));
            self.copy(from, to)
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        on_cuda!(self, |cuda| cuda.synchronize().and_then(|()| cuda.check_fault()));
        Ok(())
    }

    /// Checks that kernels here can use CUDA memory that someone else owns.
    #[cfg(feature = "cuda")]
    pub fn adopt(&self, span: Span<u8>) -> Result<()> {
        on_cuda!(self, |cuda| cuda.adopt(span));
        Err(crate::Error::WrongDevice)
    }

    /// Launches a kernel whose spans meet the contract of `gpu_kernels`. Not for the native CPU.
    #[cfg_attr(not(any(feature = "cuda", feature = "_testing")), allow(unused_variables))]
    pub unsafe fn launch<K: Entry>(&self, kernel: &K, shape: Shape) -> Result<()> {
        match self {
            _ if shape.blocks == 0 => Ok(()),
            Self::Cpu => unreachable!("the CPU back end has native code for {}", K::NAME),
            #[cfg(feature = "_testing")]
            Self::Emulator => {
                // SAFETY: the caller's contract.
                emulator::launch(shape, &|thread| unsafe { kernel.run(thread) });
                Ok(())
            }
            #[cfg(feature = "cuda")]
            // SAFETY: the caller's contract.
            Self::Cuda(cuda) => unsafe { cuda.launch(kernel, shape) },
        }
    }
}
