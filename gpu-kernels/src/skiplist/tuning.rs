//! The skip list's constants.

/// Nodes that a search walks from its head before it turns to the towers. In a refined segment
/// the number behind a head is about geometric with mean 1: one key in 50 is more than 8 nodes
/// away, and one in 7,000 more than 16.
pub const NEAR_STEPS: u32 = 16;

/// The same for the towers of a level, of which a head that is not crowded has about one.
pub const NEAR_TOWERS: u32 = 6;

/// Lost compare-and-swaps after which the quick launch passes an insert on, so that a warp of sorted
/// keys does not wait for its unluckiest lane.
pub const QUICK_STRIKES: u32 = 3;

/// Lost compare-and-swaps after which an insert is deferred to the rounds. Sorted keys that share an
/// head would otherwise win one at a time, which is quadratic.
pub const STRIKES: u32 = 8;

/// One operation in this many reports a crowded head, so that reports do not queue on the counter.
pub const CROWDING_SAMPLE: u32 = 16;

/// The most segments of the model: their knots are 32 KiB of shared memory.
pub const MAX_SEGMENTS: u32 = 4095;

/// Ranks for each knot of the model's lower level, which costs a byte an entry. However the keys between
/// two knots lie, a search among them then takes about four steps.
pub const KNOT_RANKS: usize = 8;

/// The fewest knots in a segment, if there are as many. Its share of the keys then errs by an eighth.
pub const SEGMENT_KNOTS: usize = 64;

/// A segment is refined if [`DENSE_KEYS`] of its keys are this many times as dense as the whole.
pub const DENSE_FACTOR: u64 = 8;

/// Among random keys, one run in 100,000 of this many is that dense.
pub const DENSE_KEYS: usize = 8;

/// Threads that test each segment. With one for each knot they queued on the segments' bits, and took
/// 0.3 ms for 2^24 ranks on an H100.
pub const REFINERS: usize = 16;

/// The fewest keys from which a stream's pace is taken.
pub const PACE_KEYS: usize = 4;

/// A gap is wide if it is this many times the span of [`PACE_KEYS`] beside it. Among random keys one gap
/// in 18 million is.
pub const WIDE_GAP: u64 = 64;

/// A sorted insert counts as crowded if it falls in the same gap as the one this far before it. The
/// quick launch would have passed it on.
pub const CROWD: usize = QUICK_STRIKES as usize + 1;

/// Ranks in a run, where the host or a split chooses them.
pub const RUN_RANKS: u32 = 16;

/// Nodes that a thread walks before it has its run split. That takes as long as the split's launches.
pub const WALKED_NODES: u32 = 256;

/// The same for a run that is likely to be long, which bounds the parts for each node that is found.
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
