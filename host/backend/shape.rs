//! The sizes that every engine works in.

/// Every allocation is aligned to this.
pub(crate) const ALIGNMENT: usize = 256;

/// The queues that a device has besides its main one, for copies to overlap kernels. While one
/// uploads, one computes and one downloads, the fourth is between two of those.
pub(crate) const SIDE_QUEUES: usize = 4;

/// The size of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub blocks: usize,
    pub threads: u32,
    pub shared_bytes: u32,
}
