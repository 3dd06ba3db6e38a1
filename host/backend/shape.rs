//! The sizes that every engine works in.

/// Every allocation is aligned to this.
pub(crate) const ALIGNMENT: usize = 256;

/// The queues that a device has besides its main one, for copies to overlap kernels. Look-ups from
/// host memory ran at 0.85, 1.5, 1.9 and 2.0 G/s on an H100 with 2, 4, 8 and 16.
pub(crate) const SIDE_QUEUES: usize = 8;

/// The size of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub blocks: usize,
    pub threads: u32,
    pub shared_bytes: u32,
}
