//! The CUDA back end.

mod context;
mod driver;
mod fence;
mod functions;
mod gpu;
mod lent;
mod modules;
mod staging;
mod status;
mod stream;

pub(crate) use driver::has_started;
pub(crate) use fence::Fence;
pub(super) use gpu::Cuda;
pub(crate) use lent::LentStream;
pub(super) use stream::Stream;
