//! The shapes of the text kernels. `host/text/tuning.rs` has what chooses between them.

/// Words of a row in a thread of the tile kernel. With their masks they fill about 100 registers.
pub const TILE_WORDS: usize = 32;

/// Threads in a block of the tile kernel. They share one table, and wait for the slowest of them
/// before the next, so a block is small.
pub const TILE_THREADS: u32 = 128;

/// The most sequences in one word of a tile. Each costs about half as much as a row does, so more
/// would gain little.
pub const TILE_FIELDS: u32 = 8;

/// Threads in a block of the planes kernel.
pub const PLANE_THREADS: u32 = 128;

/// The most rows in a strip of the planes kernel, which keeps their carries in shared memory. With
/// more rows the wavefront is faster.
pub const THREAD_ROWS: u32 = 1024;

/// The most steps of one word that a pair may take in the planes kernel: about 0.1 s for one thread.
pub const THREAD_STEPS: u32 = 1 << 22;
