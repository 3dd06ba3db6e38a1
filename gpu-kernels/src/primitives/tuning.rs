//! Launch shapes of the shared primitives.

/// Threads in a block of a thread-per-item kernel. Small blocks spread a small launch over more
/// multiprocessors.
pub const EACH_THREADS: u32 = 256;

/// Threads in a block that first copies a table to shared memory. Shared memory is taken from
/// the L1 cache, which bounds the loads in flight, so fewer copies are faster: 2^24 inserts ran at
/// 3.2, 3.8 and 4.1 G/s on an H100 with 256, 512 and 1,024 threads.
pub const TABLE_THREADS: u32 = 1024;

/// Threads in a block of a scan.
pub const SCAN_THREADS: u32 = 256;

/// The most blocks in a scan. Each block adds up the totals of those before it, so more would cost
/// more than they gain; this many fill an H100.
pub const SCAN_BLOCKS: u32 = 1024;

/// Bits sorted in one pass. A block has a thread for each digit, and scans their counts.
pub const RADIX_BITS: u32 = SCAN_THREADS.ilog2();

/// Keys that a thread sorts at once. A tile then has 64 consecutive bytes for each digit on average,
/// and its keys and values fit in the shared memory that every GPU allows by default.
pub const SORT_ITEMS: usize = 8;

/// The most blocks in a sort: several waves on an H100, which bounds the counters at 4 MiB.
pub const SORT_BLOCKS: usize = 2048;

/// Up to this many chunks, each block of a sort reads all the counts itself. That is faster than the
/// two launches of a prefix sum.
pub const FEW_CHUNKS: usize = 128;

/// Keys that a thread surveys, so that threads do not queue on the word of findings.
pub const SURVEY_ITEMS: usize = 16;

/// The runs that a round of a merge sort joins. It is a power of two.
pub const MERGED_RUNS: u32 = 4;

/// The keys that a block of a merge sort orders in shared memory, with a thread for each. It is a power of
/// [`MERGED_RUNS`].
pub const MERGE_TILE: u32 = 1024;

/// The longest tie that is sorted by comparing all its keys with each other.
pub const LONGEST_TIE: usize = 64;

/// The most neighbouring keys that may tie in their highest digits, for a sort to rely on those. Among
/// shuffled keys, that count estimates the length of a key's tie.
pub const MOST_TIES: u32 = 6;
