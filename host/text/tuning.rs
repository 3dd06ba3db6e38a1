//! What decides between the text kernels, and how much they are given at once. Times are those of
//! an H100, in nanoseconds; only their ratios matter, and a wrong one costs time, never an answer.

use gpu_kernels::align::{SearchCosts, TextPair};
use gpu_kernels::text::BitParallel;

/// The cells for each multiprocessor in one launch, and in a block of work between two reports of
/// progress. That is about 0.15 s, well under the watchdog of a GPU that drives a display.
pub const LAUNCH_CELLS: u64 = 1 << 37;
/// The cells for each CPU thread between two reports of progress: from 0.1 to 0.4 s.
pub const THREAD_CELLS: u64 = 1 << 34;
/// The steps in a window of the wavefront: a million rows, which one warp runs in under 0.2 s.
pub const WINDOW_STEPS: u32 = 1 << 15;
/// The most strips in a launch. Those of one pair start one after another, [`STRIP_LAG`] apart.
pub const LAUNCH_STRIPS: usize = 1 << 16;
/// The most time that one group may spend on a multi-pass pair, or on all its pairs of one launch.
pub const LONGEST_PAIR: f64 = 6e8;
/// The GPU sweeps a longer pair if both sequences have this many symbols. Otherwise a core is faster.
pub const SWEPT_FROM: u32 = 4096;
/// The most blocks for each multiprocessor in a launch of a sweep: about 20 ms.
pub const SWEEP_BLOCKS: usize = 128;
/// The launches of a sweep that are queued at a time.
pub const SWEEP_LAUNCHES: usize = 16;

/// The seconds that one core takes for a cell of LCS.
pub const CORE_CELL_SECONDS: f64 = 2e-11;
/// The seconds that it takes for a pair, besides its cells.
pub const CORE_PAIR_SECONDS: f64 = 1e-9;
/// The seconds that sending a symbol to a GPU takes.
pub const UPLOAD_SYMBOL_SECONDS: f64 = 3e-10;
/// The seconds for each symbol of a pair whose words one thread of a GPU merges. A pair of 99,000 takes 55 ms.
pub const GPU_MERGE_SYMBOL_SECONDS: f64 = 5.5e-7;
/// The fewest cells that are worth waking another thread for.
pub const TASK_CELLS: f64 = (1 << 18) as f64;
/// What a pair of a zip costs the CPU besides its table, counted in cells.
pub const PAIR_CELLS: f64 = 1024.0;
/// The rows that a column has beside its band, because columns are taken in strips.
pub const BAND_OVERHEAD: f64 = 1024.0;

/// The most targets in a page.
pub const PAGE_TARGETS: usize = 1 << 24;
/// The most bytes in a page, or in a block of queries.
pub const PAGE_BYTES: usize = 1 << 30;
/// Uploads of sequences with this mean length take turns, so that kernels start early. Shorter ones take the host
/// longer to pack than a GPU takes to compare them, so an early start gains nothing.
pub const TURNS_FROM: f64 = 2048.0;
/// The fewest rows in a block of a matrix that is downloaded, if they fit. They fill a tile.
pub const FEWEST_ROWS: usize = 64;
/// The rows of a block that one thread of the CPU fills and converts, if they take no more than these bytes. They
/// then stay in the cache between the two.
pub const CACHED_ROWS: usize = 96;
pub const CACHED_BYTES: usize = 4 << 20;
/// A matrix with a cutoff is filled by a search if fewer than one pair in this many passes.
pub const SPARSE: usize = 32;
/// The pairs that are sampled to find that out.
pub const SAMPLED_PAIRS: usize = 256;
/// A smaller matrix with a cutoff is always filled by a search.
pub const SAMPLED_FROM: usize = 1 << 15;
/// The most queries in a block.
pub const BLOCK_QUERIES: usize = 1 << 20;
/// The queries in a search's first block, before it knows how many pairs match.
pub const FIRST_QUERIES: usize = 1 << 12;
/// The most matches that are held for a block of more than one query.
pub const HELD_MATCHES: usize = 1 << 21;
/// The most hits for the top k of a block's queries: 512 MiB, with their second copy.
pub const HELD_HITS: usize = 1 << 24;
/// Lists up to this long are sorted on the host, in less time than a device sort takes to launch.
pub const HOST_SORT: usize = 1 << 11;
/// Pairs of at least this many cells repay a closer look at their thresholds.
pub const LONG_PAIR_CELLS: f64 = (1 << 20) as f64;

/// A search for the best looks for equal strings if each is compared with this many.
pub const REPEATS_FROM: usize = 1 << 9;
/// With fewer than this, it looks in a sample first.
pub const REPEATS_SAMPLED_BELOW: usize = 1 << 18;

/// A block of records with this many pairs repays a grid of its own.
pub const GRID_PAIRS: usize = 1 << 17;
/// The most partners in a row of a sparse matrix.
pub const ROW_PARTNERS: usize = 128;
/// The most cells in such a row, unless it has one partner.
pub const ROW_CELLS: u64 = 1 << 22;
/// How many times slower a pair is in a sparse matrix than in a grid.
pub const SPARSE_COST: f64 = 32.0;

/// The entries of a bucket that one thread of a GPU scans.
pub const GPU_CHUNK: u32 = 32;
/// The same, on the CPU.
pub const CPU_CHUNK: u32 = 1024;
/// The most probes in a launch.
pub const LAUNCH_PROBES: usize = 1 << 24;
/// The most probes for each CPU thread between two chances to stop.
pub const THREAD_PROBES: usize = 1 << 16;
/// The entries that are scanned at once, for each of those probes.
pub const PROBE_ENTRIES: usize = 64;
/// The most candidates that an index lists at once.
pub const HELD_CANDIDATES: usize = 1 << 23;
/// Brute force fills tiles and lanes, so a side costs as if it had this many more sequences.
pub const IDLE_LANES: f64 = 32.0;
/// How many times longer a GPU works between reports of progress if there are blocking keys. Each range of
/// queries costs a launch for every large block.
pub const KEYED_PATIENCE: f64 = 32.0;
/// An index is taken if it is estimated at less than this share of brute force.
pub const INDEX_MARGIN: f64 = 0.7;
/// The share of the time of brute force that trying an index may take.
pub const PLANNING_SHARE: f64 = 0.04;
/// One core's time for the smallest trial.
pub const PLANNING_TIME: f64 = 3e6;
/// Its time for each further sequence of the samples.
pub const SAMPLED_TIME: f64 = 1e4;

/// The times of brute force and of an index's steps, with the whole device at work.
#[derive(Clone, Copy)]
pub struct IndexTimes {
    /// A cell of LCS by brute force.
    pub cell: f64,
    /// The launches and waits of any use of an index.
    pub call: f64,
    /// Writing and sorting an entry.
    pub entry: f64,
    /// Finding a probe's bucket.
    pub probe: f64,
    /// Hashing a symbol.
    pub symbol: f64,
    /// Comparing two sketches.
    pub sketch: f64,
    /// Running a narrow band.
    pub band: f64,
    /// Listing a pair and verifying it, besides its cells.
    pub listed: f64,
    /// A cell of such a pair.
    pub listed_cell: f64,
}

impl IndexTimes {
    pub fn of(device: &crate::Device) -> Self {
        if !device.engine().is_cpu() {
            let share = 132.0 / device.engine().multiprocessors() as f64;
            let times = [1e-5, 0.3, 0.1, 0.002, 0.008, 0.12, 1.0, 5e-5];
            return Self::new(4e5, times.map(|time| time * share));
        }
        let times = [2e-3, 50.0, 90.0, 1.0, 3.0, 150.0, 300.0, 0.03];
        let shared = Self::new(1e5, times.map(|time| time / rayon::current_num_threads() as f64));
        // All threads list pairs through one counter, so more threads do not speed that up.
        Self { listed: shared.listed + 60.0, ..shared }
    }

    fn new(
        call: f64,
        [cell, entry, probe, symbol, sketch, band, listed, listed_cell]: [f64; 8],
    ) -> Self {
        Self { cell, call, entry, probe, symbol, sketch, band, listed, listed_cell }
    }
}

/// The longest sequence that the CPU keeps in a vector's lane.
pub const LANE_LEN: u32 = 1024;

/// The most pairs that the host lays out itself, in less time than routing them would take.
pub const FEW_PAIRS: usize = 256;
/// The most pairs that are routed at once. They fill an H100 many times over.
pub const ROUTED_PAIRS: usize = 1 << 20;
/// Wide symbols are numbered if there are this many cells for each.
pub const NUMBERING_CELLS: f64 = 128.0;
/// Numbering gives up at this many symbols, past which it would spare the wavefront no digit.
pub const MOST_NUMBERS: u32 = u16::MAX as u32;

/// The most table rows with which the wavefront gives each symbol a row of its own. Past this, two
/// rows for each byte make a smaller table.
pub const DIRECT_ROWS: u32 = 48;
/// The most table rows with which the wavefront takes 8 words a lane: 20 KiB a warp still leaves
/// each scheduler more than two warps.
pub const WIDE_LANE_ROWS: u32 = 20;
/// Warps for each multiprocessor that keep its four schedulers busy. With fewer strips than this
/// the wavefront is bound by latency, so the host splits the pairs.
pub const BUSY_WARPS: usize = 8;
/// With fewer strips than this for each multiprocessor, twice as many still have a scheduler each, so the host
/// narrows them. Two sequences of 2,000,000 take 43 ms by this rule, 54 ms with 4 and 80 ms with 8.
pub const FEWEST_STRIPS: usize = 2;
/// The fewest rows for which a Hirschberg split repays joining the two halves.
pub const SPLIT_ROWS: u32 = 4096;

/// Blocks of the tile kernel that a multiprocessor holds.
pub const TILE_BLOCKS: usize = 4;
/// The rows that a thread of the tile kernel runs for each table, if there are enough.
pub const ROWS_PER_TABLE: u64 = 1024;
/// The lengths from which sequences may be taken as too long for a thread of the tile kernel.
pub const LONG_FROM: [u32; 10] = [0, 257, 513, 1025, 2049, 4097, 8193, 16_385, 32_769, 65_537];
/// The most memory for the carries between tiles, or for the scratch memory of multi-pass scorers.
pub const SAVED_BYTES: usize = 512 << 20;

/// The longest sequence whose profile a GPU writes itself.
pub const LONGEST_PROFILED_ON_DEVICE: u64 = 1024;
/// How many times faster a core writes a profile than one thread of a GPU does.
pub const CORE_SPEEDUP: u64 = 64;
/// The cells of Jaro's strips that take a core as long as one entry of a position index does.
pub const INDEXING_CELLS: f64 = 384.0;
/// A long sequence repays its position index if it has this many partners, however short they are.
pub const LOOKED_UP_FROM: u64 = 256;
/// The lengths at which a multi-pass scorer's classes of profiles start.
pub const PROFILE_CLASSES: [u32; 8] =
    [0, 1 << 9, 1 << 11, 1 << 13, 1 << 15, 1 << 17, 1 << 20, 1 << 23];
/// The most queries that a multi-pass scorer prefilters for each reading of a target.
pub const ITEM_QUERIES: usize = 256;
/// The shortest sequence that has enough strips to share among a block's threads.
pub const GROUP_LEN: u32 = 96;
/// The most cells of a multi-pass scorer's pair that one thread takes: about 50 ms for each pass.
pub const LONE_CELLS: u64 = 1 << 22;

/// A multiprocessor's time for one row of a tile in one warp.
pub const TILE_ROW: f64 = 33.0;
/// The same for a warp that has a scheduler to itself.
pub const LONE_TILE_ROW: f64 = 200.0;
/// Building a tile's table, counted in rows.
pub const TABLE_ROWS: f64 = 50.0;
/// Reporting one sequence against a tile, counted in rows.
pub const REPORT_ROWS: f64 = 5.0;
/// The host's time to plan a tile.
pub const TILE_PLANNING: f64 = 10.0;
/// A multiprocessor's time for one word and row in the planes kernel.
pub const PLANE_STEP: f64 = 0.14;
/// The same for one thread alone.
pub const LONE_PLANE_STEP: f64 = 22.0;
/// A multiprocessor's time for one word and row in the wavefront.
pub const WAVE_STEP: f64 = 0.042;
/// A row of the wavefront in a warp that has a scheduler to itself.
pub const LONE_WAVE_ROW: f64 = 16.0;
/// What a strip's table and skew cost, counted in rows.
pub const STRIP_OVERHEAD: f64 = 450.0;
/// How long after its neighbour a strip can start.
pub const STRIP_LAG: f64 = 4000.0;
/// A multiprocessor's time to route a pair.
pub const ROUTING: f64 = 30.0;
/// The launches and waits that any work in tiles takes.
pub const TILES_SETUP: f64 = 10_000.0;
/// The same for work in pairs.
pub const PAIRS_SETUP: f64 = 80_000.0;
/// One thread's time on a busy GPU, for a cell of a multi-pass scorer whose cost is 1.
pub const LONE_CELL: f64 = 0.3;
/// Its time for each symbol of a pair, in the parts that one thread does alone.
pub const LONE_SYMBOL: f64 = 300.0;
/// No block of the tile kernel may take longer than this alone.
pub const LONGEST_BLOCK: f64 = 1e8;

/// The fewest cells with which a pair of a batch gets a search for its distance.
pub const SEARCHED_CELLS: u64 = 1 << 23;
/// The edits after which the host first looks at the pace of a few pairs.
pub const FIRST_FRONTS: u32 = 16;
/// The most edits that are queued before it looks again.
pub const QUEUED_FRONTS: u32 = 4096;
/// The diagonals of a front that one block owns. With its cone it has twice as many.
pub const BLOCK_DIAGONALS: u32 = 128;
/// The most that one thread of the CPU owns.
pub const CORE_DIAGONALS: u32 = 2048;
/// The most edits of a part that one warp traces.
pub const WARP_TRACED: u32 = 16;
/// The most words of checkpoints that are held at once.
pub const CHECKPOINT_WORDS: usize = 1 << 25;

/// What the search of `pair` goes by on a core.
#[inline]
pub fn cpu_search_costs<S: BitParallel>(pair: TextPair) -> SearchCosts {
    let diagonal = if S::VECTORS == 1 { 90.0 } else { 55.0 };
    let column = 64.0 + (pair.shorter() / 4).min(448) as f32;
    SearchCosts { diagonal, front: 8.0 * diagonal, column }
}

/// What the searches of so many `pairs` go by on a GPU. Few are bound by the latency of a front or a row.
pub fn gpu_search_costs<S: BitParallel>(device: &crate::Device, pairs: usize) -> SearchCosts {
    if device.engine().is_emulated() {
        // Small tests reach every branch.
        return SearchCosts { diagonal: 16.0, front: 64.0, column: 64.0 };
    }
    let pairs = pairs.clamp(1, 32 * device.engine().multiprocessors()) as f32;
    SearchCosts {
        diagonal: if S::VECTORS == 1 { 600.0 } else { 400.0 },
        front: 5e7 / S::COST as f32 / pairs,
        column: (8e5 / pairs).max(2500.0),
    }
}
