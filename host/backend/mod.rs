//! Memory, queues and launches on each kind of device. It knows no family of kernels.

mod cuda;
#[cfg(feature = "_testing")]
mod emulator;
mod engine;
#[cfg(feature = "_testing")]
mod faults;
mod fork_gate;
mod host_limit;
mod host_memory;
mod pool;
mod queue;
mod shape;

pub(crate) use cuda::{LentStream, has_started as cuda_has_started};
pub(crate) use engine::Engine;
#[cfg(feature = "_testing")]
pub use faults::Faults;
pub use host_limit::fits_host;
pub(crate) use pool::Allocation;
pub(crate) use queue::Queue;
pub(crate) use shape::{ALIGNMENT, SIDE_QUEUES, Shape};
