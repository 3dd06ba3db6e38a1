//! Launch shapes of the shared primitives.

/// Threads in a block of a thread-per-item kernel. Small blocks spread a small launch over more
/// multiprocessors.
pub const EACH_THREADS: u32 = 256;

/// Threads in a block that first copies a table to shared memory. Shared memory is taken from
/// the L1 cache, which bounds the loads in flight, so fewer copies are faster: 2^24 inserts ran at
/// 3.2, 3.8 and 4.1 G/s on an H100 with 256, 512 and 1,024 threads.
pub const STAGED_THREADS: u32 = 1024;

/// Threads in a block of a scan.
pub const SCAN_THREADS: u32 = 256;

/// The most blocks in a scan. Each block adds up the totals of those before it, so more would cost
/// more than they gain; this many fill an H100.
pub const SCAN_BLOCKS: u32 = 1024;

/// Bits sorted in one pass: 256 counters are 1 KiB of shared memory for each warp.
pub const RADIX_BITS: u32 = 8;

/// The fewest keys that a warp sorts: one for each of its counters.
pub const SORT_CHUNK: usize = 256;

/// The most warps in a sort: enough to fill an H100, which bounds the counters at 8 MiB.
pub const SORT_WARPS: usize = 4096;
