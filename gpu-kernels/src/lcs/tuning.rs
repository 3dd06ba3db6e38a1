//! The thresholds between the LCS kernels, and their launch shapes.

/// The most rows (the shorter sequence) for the thread-per-pair kernel, which keeps one carry for
/// each row in registers.
pub const SHORT_ROWS: u32 = 256;

/// The most columns (the longer sequence) for the thread-per-pair kernel. Past this, one thread
/// holds up its warp for longer than the wavefront would take.
pub const SHORT_COLUMNS: u32 = 1024;

/// Words of `V` in a thread of the tile kernel. With their masks they fill about 80 registers.
pub const TILE_WORDS: usize = 32;

/// The longest query of the tile kernel.
pub const TILE_QUERY: u32 = TILE_WORDS as u32 * 32;

/// The longest target of the tile kernel: one thread reads it all, at about 0.1 µs a symbol.
pub const TILE_TARGET: u32 = 1 << 14;

/// Threads in a block of the tile kernel. They share one table of 32 KiB.
pub const TILE_THREADS: u32 = 256;

/// Targets are sorted by length within windows of this many, so that the lanes of a warp finish
/// together and any range of targets is a few whole windows.
pub const ORDER_WINDOW: usize = 4096;

/// The most table rows with which the wavefront gives each symbol a row of its own. Past this, two
/// rows for each byte make a smaller table.
pub const DIRECT_ROWS: u32 = 48;

/// The most table rows with which the wavefront takes 8 words a lane: 20 KiB a warp still leaves
/// each scheduler more than two warps.
pub const WIDE_LANE_ROWS: u32 = 20;

/// Warps for each multiprocessor that keep its four schedulers busy. With fewer strips than this
/// the wavefront is bound by latency, so the host narrows the strips and halves the pairs.
pub const BUSY_WARPS: usize = 8;

/// The fewest rows for which running a pair's halves towards the middle repays joining them.
pub const HALVING_ROWS: u32 = 4096;

/// Recovery stops splitting at this many cells: the bit table of such a piece is 32 KiB, and the
/// host traces it in less time than another level takes on the device.
pub const LEAF_CELLS: u64 = 1 << 18;
