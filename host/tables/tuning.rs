//! The sizes and times by which tables are compared.

use gpu_kernels::tables::probe::PROBE_THREADS;

/// The most values, one for each pair and column, in a shortlist.
pub const SHORTLIST_VALUES: usize = 1 << 24;
/// The most pairs for each multiprocessor that the filter takes in one launch: about 0.15 s.
pub const LAUNCH_PAIRS: u64 = 1 << 26;
/// The most that a thread of the CPU takes between two chances to stop.
pub const THREAD_PAIRS: u64 = 1 << 24;
/// A search for the best first looks for pairs that score this much. Their rows then rule most others out.
pub const CLOSE_MATCH: f64 = 0.85;
/// It also looks for equal rows among this many, and compares them once unless fewer than one in so many is a copy.
pub const SAMPLED_ROWS: usize = 2048;
pub const RARE_COPIES: usize = 16;

/// The threads of a block that probes an index, and the members in one of its ranges. They nearly fill the 48 KiB of
/// shared memory that every GPU gives a block. The emulator's are small, so that tests have many ranges.
pub const PROBE_SHAPE: [u32; 2] = [PROBE_THREADS, 11 << 10];
pub const EMULATED_PROBE_SHAPE: [u32; 2] = [32, 64];
/// A smaller block has a thread for about this many members.
pub const THREAD_SUMS: u32 = 32;
/// The members in a range on the CPU. Their sums stay in a core's first cache.
pub const CPU_RANGE: u32 = 4096;

/// One core's seconds to bound one column of a pair, with a share of the scoring that follows.
pub const CELL_SECONDS: f64 = 5e-9;
/// Its seconds for a pair, if TF-IDF is the only column.
pub const COSINE_SECONDS: f64 = 3e-10;

/// The best of each row that pairing one to one first asks for.
pub const FIRST_CHOICES: usize = 16;
/// The most pairs that it holds in later rounds.
pub const HELD_CHOICES: usize = 1 << 24;
