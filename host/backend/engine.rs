//! The kinds of device, and what each is like.

use super::cuda::{Cuda, LentStream};
use super::host_memory;
use crate::Result;

/// What runs a device's work.
pub(crate) enum Engine {
    Cpu,
    #[cfg(feature = "_testing")]
    Emulator,
    Cuda(Box<Cuda>),
}

impl Engine {
    pub fn cuda(ordinal: usize, stream: Option<LentStream>) -> Result<Self> {
        Ok(Self::Cuda(Box::new(Cuda::open(ordinal, stream)?)))
    }

    pub(super) fn gpu(&self) -> Option<&Cuda> {
        if let Self::Cuda(cuda) = self { Some(cuda) } else { None }
    }

    /// Whether this is the CPU back end, which has code of its own in place of cooperative kernels.
    pub fn is_cpu(&self) -> bool {
        matches!(self, Self::Cpu)
    }

    /// Whether this is the tests' GPU. It is given small pieces of work, so that small tests have many.
    pub fn is_emulated(&self) -> bool {
        !self.is_cpu() && self.gpu().is_none()
    }

    /// The GPU's ordinal, if memory is on one.
    pub fn ordinal(&self) -> Option<usize> {
        self.gpu().map(|cuda| cuda.ordinal)
    }

    pub fn name(&self) -> String {
        if let Some(cuda) = self.gpu() {
            return cuda.name.clone();
        }
        let kind = if self.is_cpu() { "CPU" } else { "emulated GPU" };
        let threads = rayon::current_num_threads();
        format!("{kind} ({threads} thread{})", if threads == 1 { "" } else { "s" })
    }

    /// What launches are sized by. The emulator has few, so that small tests fill it.
    pub fn multiprocessors(&self) -> usize {
        self.gpu().map_or(1, |cuda| cuda.multiprocessors)
    }

    pub(super) fn total_memory(&self) -> usize {
        self.gpu().map_or(usize::MAX, |cuda| cuda.total_memory)
    }

    /// The most freed memory to keep for reuse.
    pub(super) fn cache_limit(&self) -> usize {
        self.gpu().map_or(256 << 20, |cuda| cuda.total_memory / 16)
    }

    /// New memory, or `None` if there is too little.
    pub(super) fn allocate(&self, bytes: usize) -> Result<Option<*mut u8>> {
        self.gpu().map_or_else(|| Ok(host_memory::allocate(bytes)), |cuda| cuda.allocate(bytes))
    }

    /// The same for host memory that kernels can read.
    pub(super) fn allocate_pinned(&self, bytes: usize) -> Result<Option<*mut u8>> {
        match self.gpu() {
            Some(cuda) => super::fits_host(bytes).and_then(|()| cuda.allocate_pinned(bytes)),
            None => Ok(host_memory::allocate(bytes)),
        }
    }

    /// As [`free`](Self::free), for what `allocate_pinned` returned.
    pub(super) unsafe fn free_pinned(&self, start: *mut u8, bytes: usize, queue: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            match self.gpu() {
                Some(cuda) => cuda.stream(queue).free_pinned(start),
                None => host_memory::free(start, bytes),
            }
        }
    }

    /// Frees what `allocate` returned, once the earlier work of `queue` has finished with it.
    pub(super) unsafe fn free(&self, start: *mut u8, bytes: usize, queue: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            match self.gpu() {
                Some(cuda) => cuda.stream(queue).free(start),
                None => host_memory::free(start, bytes),
            }
        }
    }
}
