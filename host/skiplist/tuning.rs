//! What decides between the list's launches, and when it refits. A wrong value costs time, never an answer.

/// The fewest entries that a pool has room for.
pub const SMALLEST_POOL: usize = 64;

/// The list refits once one in this many of its keys was inserted at a crowded head. Refits then move
/// this many entries for each such insert, and the share of keys that are slow to find stays below it.
pub const CROWDED_SHARE: usize = 6;
/// What a refit's launches cost, counted in entries.
pub const REFIT_OVERHEAD: usize = 1024;
/// The latest inserts, as many as one in this many keys, show where keys are heading.
pub const RECENT_SHARE: usize = 4;
/// The most keys that a model foresees for each that it has. Those that it has then keep enough knots.
pub const MOST_FORESEEN: usize = 4;
/// A sample has a key for this many places in the pool: two for each knot.
pub const SAMPLE_RANKS: usize = 4;
/// A batch this many times the list says more about the keys to come than the list does.
pub const DOMINANT_BATCH: usize = 2;

/// A batch is *jammed* if one in this many of its inserts is crowded. In any batch one in 16 needs a tower.
pub const JAMMED_SHARE: usize = 4;
/// The fewest inserts that repay sorting and splicing them.
pub const FEWEST_SPLICED: usize = 256;
/// Operations in the smallest round. Even if they all meet at one link, they are soon done.
pub const SMALLEST_ROUND: u64 = 32;

/// The most threads on a multiprocessor over which the operations that are not simple are spread: as many
/// as it holds at once.
pub const SPREAD_THREADS: usize = 768;

/// One GPU thread walks a node in the time that the whole GPU takes to export this many.
pub const GPU_WALK_COST: usize = 4096;
/// Once ranges have a run for this many of the list's entries, an export costs less.
pub const ENTRIES_PER_RUN: usize = 4;
