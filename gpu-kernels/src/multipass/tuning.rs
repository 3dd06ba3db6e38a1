//! The shapes of the multi-pass kernels. `host/text/tuning.rs` has what chooses between them.

/// Threads in a block whose threads each take pairs of their own.
pub const LONE_THREADS: u32 = 128;

/// Such blocks on a multiprocessor. That leaves 128 registers, for a strip and both profiles.
pub const LONE_BLOCKS: u32 = 4;

/// The most threads in a block that shares one pair: all that fit with as many registers.
pub const GROUP_THREADS: u32 = LONE_THREADS * LONE_BLOCKS;

/// The strips and the steps in a rectangle of a sweep. Small ones spread a pair over many multiprocessors.
pub const SWEEP_SIDE: u32 = 64;

/// Columns in a strip that is combed. Each has two registers, and a short sequence wastes half a strip.
pub const COMB_COLUMNS: usize = 16;

/// The shortest sequence that gets a position index for Jaro. For shorter ones, strips take about as
/// long as the merge.
pub const INDEXED_FROM: u32 = 256;
/// The symbols from which a sequence is too long for one thread, however short its partner is.
pub const SHARED_FROM: u32 = 1 << 13;
