//! The constants that choose between the list's launches, and decide when it refits. They affect speed,
//! and never an answer.

/// The least capacity of a pool.
pub const SMALLEST_POOL: usize = 64;

/// The list refits once one in this many of its keys was inserted at a crowded head. So a refit moves
/// at most this many entries for each such insert, and at most one key in this many is slow to find.
pub const CROWDED_SHARE: usize = 6;
/// The fixed cost of a refit's launches, as the number of entries that take as long to move.
pub const REFIT_OVERHEAD: usize = 1024;
/// The latest inserts count as recent, up to one in this many of the keys.
pub const RECENT_SHARE: usize = 4;
/// The most keys that a model forecasts for each present key. This leaves enough knots for the present
/// ones.
pub const MOST_FORECAST: usize = 4;
/// A sample has one key for this many slots of the pool, which is two for each knot.
pub const SAMPLE_SLOTS: usize = 4;
/// If a batch is this many times as large as the list, the model is fitted to the batch.
pub const DOMINANT_BATCH: usize = 2;
/// The first batch of a list is bucket sorted if it fills one in this many of the pool's entries.
pub const BUILT_SHARE: usize = 4;
/// The fewest keys that a GPU partitions before it bucket sorts them. On an H100 that costs 6% for
/// 2^21 keys, and saves 3% for 2^22 and 28% for 2^26.
pub const FEWEST_PARTITIONED: usize = 1 << 22;
/// The emulator's limit is low, so that tests take both ways.
pub const FEWEST_PARTITIONED_EMULATED: usize = 1 << 12;
/// The entries that are probed to tell whether a batch is nearly in order.
pub const LOCALITY_PROBES: usize = 256;

/// A batch counts as contended if more than one in this many of its inserts leave the fast path, or
/// meet a crowded head. Even without contention, one insert in 16 leaves the fast path to build a
/// tower.
pub const CONTENDED_SHARE: usize = 4;
/// The fewest inserts for which sorting and splicing is faster than rounds.
pub const FEWEST_SPLICED: usize = 256;
/// Operations in the smallest round. Even if they all meet at one link, they are soon done.
pub const SMALLEST_ROUND: u64 = 32;

/// The most threads on a multiprocessor over which the slow path's operations are spread. A
/// multiprocessor holds that many at once.
pub const SPREAD_THREADS: usize = 768;

/// The fewest values that a GPU thread takes to raise the high-water mark.
pub const MARK_ITEMS: usize = 4;
/// The most blocks on a multiprocessor that do so, which fill it.
pub const MARK_BLOCKS: usize = 8;
/// The fewest values that a task on the CPU takes, so that small calls stay on their thread.
pub const MARK_CPU_GRAIN: usize = 1 << 14;

/// One GPU thread walks a node in the time that the whole GPU takes to export this many.
pub const GPU_WALK_COST: usize = 4096;
/// Once the ranges need one run for every this many entries of the list, an export is cheaper.
pub const ENTRIES_PER_RUN: usize = 4;
/// The most groups of slots that an export has for each entry.
pub const GROUPS_PER_ENTRY: usize = 4;
