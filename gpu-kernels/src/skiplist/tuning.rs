//! The skip list's constants.

/// Nodes that a search walks from its head before it turns to the towers. In a refined segment
/// the number behind a head is about geometric with mean 1: one key in 50 is more than 8 nodes
/// away, and one in 7,000 more than 16.
pub const NEAR_STEPS: u32 = 16;

/// The same for the towers of an upper level. A head that is not crowded has about one there.
pub const NEAR_TOWERS: u32 = 6;

/// Failed compare-and-swaps after which the fast path leaves an insert to the slow path, so that a warp
/// of sorted keys does not wait for its slowest lane.
pub const FAST_PATH_ATTEMPTS: u32 = 3;

/// Failed compare-and-swaps after which the slow path defers an insert. Sorted keys that share a head
/// would otherwise succeed one at a time, which takes quadratic work.
pub const SLOW_PATH_ATTEMPTS: u32 = 8;

/// The longest walk in one level after which the slow path defers an insert that has lost a
/// compare-and-swap. A warp builds its towers only once all its lanes have linked their nodes. So while
/// many inserts meet behind one head, its list grows without towers: unbounded, those walks took 10 ms
/// on an H100.
pub const RETRY_STEPS: u32 = 128;

/// One operation in this many adds to a count that is only estimated, so that threads do not queue
/// on the counter.
pub const COUNTED_SAMPLE: u32 = 16;

/// The bytes of the knots of the model's upper level, which a block keeps in shared memory.
pub const KNOT_BYTES: usize = 32 << 10;

/// Slots for each knot of the model's lower level, which costs a byte an entry. However the keys between
/// two knots lie, a search among them then takes about four steps.
pub const KNOT_SLOTS: usize = 8;

/// The fewest lower-level knots in a segment, if the model has that many. The share of the keys in a
/// segment is then right to about an eighth.
pub const SEGMENT_KNOTS: usize = 64;

/// A segment is refined if [`DENSE_KEYS`] of its keys are this many times as dense as the whole.
pub const DENSE_FACTOR: u64 = 8;

/// The number of consecutive keys over which density is measured. Among random keys, one such group in
/// 100,000 is dense by chance.
pub const DENSE_KEYS: usize = 8;

/// Threads that test each segment. With one for each knot they queued on the segments' bits, and took
/// 0.3 ms for 2^24 slots on an H100.
pub const REFINERS: usize = 16;

/// The fewest keys from which a stream's pace is estimated.
pub const PACE_KEYS: usize = 4;

/// A gap counts as wide if it is this many times the span of the [`PACE_KEYS`] keys beside it. Among
/// random keys, one gap in 18 million is that wide.
pub const WIDE_GAP: u64 = 64;

/// A spliced insert counts as crowded if it falls in the same gap as the insert this many places before
/// it. The fast path would have given up on it.
pub const CROWD: usize = FAST_PATH_ATTEMPTS as usize + 1;

/// The most nodes that one thread of a bucket sort puts in order. That takes quadratic time, and a search
/// among them has no towers to use.
pub const LONGEST_BUCKET: u32 = 96;

/// The base-2 logarithm of the slots in a partition of a bucket sort. Sorting 2^24 slots took 0.59 ms on an
/// H100 with 8, and 0.65 ms with 10 or 11.
pub const PARTITION_BITS: u32 = 8;

/// The words from one partition's cursor to the next. Each has a memory sector, so that sorted keys, which
/// use few cursors at a time, do not all queue on one.
pub const CURSOR_WORDS: usize = 8;

/// The number of slots in a run that is made by cutting evenly.
pub const RUN_SLOTS: u32 = 16;

/// The most nodes that a thread walks before its run is split. Walking that many takes as long as the
/// launches of a split.
pub const WALKED_NODES: u32 = 256;

/// The same for a run that is likely to be long. It bounds how many parts are made for each node that
/// is found.
pub const PROBED_NODES: u32 = 32;

/// The most parts of one split.
pub const MOST_PARTS: u32 = 256;

/// A crowded run is split in the highest level that has this many towers in it.
pub const SPLITTING_TOWERS: u32 = 64;

/// The children of a node in a reduction tree, which one thread merges. It is a power of two. Changing
/// it can change the last bit of a float sum.
pub const FAN_IN: usize = 16;

/// Entries of a range that a thread collects before it writes them: a whole memory sector of
/// 8-byte keys. Writing them one by one took 6.3 ms for 2^25 entries on an H100.
pub const WRITE_GROUP: usize = 4;
