//! Sharing pairs out between the kernels that take them one by one.
//!
//! [`Route`] gives each pair a key, and the host sorts by it. The pairs of a *class* then lie
//! together: first the wavefront's, by width; then those that a thread can take, slowest first, so
//! that the lanes of a warp finish together; then those that are long enough for a search; and last those that need no work.

use super::tuning::{THREAD_ROWS, THREAD_STEPS};
use super::wavefront::{WavefrontTask, strip_columns};
use super::{BitParallel, Job, Pairs, ScoredPair, Sink};
use crate::align::DistanceSearch;
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;

/// The words that a lane of the wavefront can have. These are the first classes.
pub const WIDTHS: [u32; 3] = [8, 4, 2];
/// The class after those of threads, of pairs that get a [search](crate::align).
pub const SEARCHED: u32 = 62;
/// The last class, of pairs that need no work.
pub const SETTLED: u32 = 63;
/// The low bits of a key, which order the pairs of a class by their rows.
const ROW_BITS: u32 = 4;
/// The bits of a key that are sorted by.
pub const KEY_BITS: u32 = 6 + ROW_BITS;
/// The rest of a key, from this bit on, is the pair's number.
const NUMBER_SHIFT: u32 = 16;

/// About how many steps of one word each pair of a thread's class takes.
pub fn steps_of_class(class: u32) -> f64 {
    let size = SEARCHED - 1 - class;
    (1_u64 << (size / 2)) as f64 * if size.is_multiple_of(2) { 1.25 } else { 1.75 }
}

/// Twice the logarithm of `value`, roughly.
#[inline(always)]
fn half_octaves(value: u32) -> u32 {
    let zeros = (value | 1).leading_zeros();
    2 * (31 - zeros) + (value << zeros >> 30 & 1)
}

/// What a job's row costs the wavefront with this many words a lane: three instructions for each
/// word of each strip, and about two more.
#[inline(always)]
pub fn wavefront_cost(job: &Job, words: u32) -> u64 {
    let strip = strip_columns(words);
    u64::from(job.columns.len.div_ceil(strip) * (3 * words + 2)) * u64::from(job.rows_of(strip) + 1)
}

/// The pairs of a bit-parallel scorer, from some number on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NumberedPairs<S> {
    pub all: Pairs,
    /// The pairs that come before number 0.
    pub first: usize,
    /// If there are any, pair `i` is instead the next band of search `i`, and counts as query and target `i`.
    pub searches: Span<DistanceSearch>,
    pub scorer: S,
}

impl<S: BitParallel> NumberedPairs<S> {
    /// The pair with this number, and its job.
    #[inline(always)]
    pub unsafe fn get(&self, number: usize) -> (ScoredPair, Job) {
        if !self.searches.is_empty() {
            let job = self.searches.get(number).job();
            return (job.pair([number as u32; 2]), job);
        }
        let [query, target] = self.all.indices(self.first + number);
        let a = self.all.queries.sequences.get(query as usize);
        let b = self.all.targets.sequences.get(target as usize);
        let job = Job::new(self.scorer, a, b, self.all.sink.threshold(query));
        (job.pair([query, target]), job)
    }

    /// As [`get`](Self::get), given the pair's key.
    #[inline(always)]
    pub unsafe fn with_key(&self, key: u64) -> (ScoredPair, Job) {
        self.get((key >> NUMBER_SHIFT) as usize)
    }

    /// Whether the sink wants a pair, and its lengths leave it a chance.
    #[inline(always)]
    pub unsafe fn is_needed(&self, pair: ScoredPair, job: &Job) -> bool {
        let sink = &self.all.sink;
        let ScoredPair { query, target, .. } = pair;
        sink.wants(query, target) && job.may_reach(self.scorer, sink.threshold(query))
    }
}

/// Gives each pair its key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Route<S> {
    pub pairs: NumberedPairs<S>,
    /// One for each.
    pub keys: Span<u64>,
    /// The most words that a lane of the wavefront can have.
    pub widest: u32,
    /// The fewest cells with which a pair gets a search.
    pub searched_from: u64,
}

impl<S: BitParallel> ForEach for Route<S> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let sink = &self.pairs.all.sink;
        let (pair, job) = self.pairs.get(i);
        let rows = job.rows_of(128);
        let steps = job.columns.len.div_ceil(32).saturating_mul(rows);
        let (class, size) = if !self.pairs.is_needed(pair, &job) {
            if !sink.matrix.is_empty() {
                sink.cell(pair.query, pair.target).write(S::MISSED);
            }
            (SETTLED, 0)
        } else if job.cells() >= self.searched_from {
            (SEARCHED, 0)
        } else if rows <= THREAD_ROWS && steps <= THREAD_STEPS {
            (SEARCHED - 1 - half_octaves(steps), half_octaves(rows).saturating_sub(5))
        } else {
            let cost =
                |words| if words <= self.widest { wavefront_cost(&job, words) } else { u64::MAX };
            let [wide, middle, narrow] = [cost(WIDTHS[0]), cost(WIDTHS[1]), cost(WIDTHS[2])];
            let class = if wide <= middle.min(narrow) { 0 } else { 1 + u32::from(narrow < middle) };
            (class, half_octaves(rows).saturating_sub(20) / 2)
        };
        let key = class << ROW_BITS | (15 - size.min(15));
        self.keys.set(i, (i as u64) << NUMBER_SHIFT | u64::from(key));
    }
}

/// Finds where each class starts among the sorted keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ClassStarts {
    pub keys: Span<u64>,
    /// One for each class.
    pub starts: Span<u32>,
}

impl ForEach for ClassStarts {
    #[inline(always)]
    unsafe fn item(&self, class: usize) {
        let is_earlier = |key: u64| usize::from(key as u16 >> ROW_BITS) < class;
        self.starts.set(class, self.keys.partition_point(is_earlier) as u32);
    }
}

/// Makes the wavefront's tasks. The low half of its total is their strips, of which there are fewer
/// than 2^32, and the high half is the strips of those that have several.
///
/// A task has no more rows than columns, so its carries fit in the room of a word for each 32 columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LayOut<S> {
    pub pairs: NumberedPairs<S>,
    /// The keys of those that are the wavefront's.
    pub keys: Span<u64>,
    /// One for each key.
    pub tasks: Span<WavefrontTask>,
    /// Columns in a strip.
    pub strip: u32,
}

impl<S: BitParallel> Scan for LayOut<S> {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let (_, job) = self.pairs.with_key(self.keys.get(i));
        let strips = u64::from(job.columns.len.div_ceil(self.strip.max(1)));
        if strips > 1 { strips << 32 | strips } else { strips }
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        let (pair, job) = self.pairs.with_key(self.keys.get(i));
        let words = u64::from(self.strip / 32);
        let first_strip = before as u32;
        let carries = 1 + (before >> 32) * words;
        let state = u64::from(first_strip) * words;
        let task = WavefrontTask { job, pair, carries, state, first_strip, keeps_carries: false };
        self.tasks.set(i, task);
    }
}

/// Hands the wavefront's results to a sink.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReportTallies<S> {
    pub tasks: Span<WavefrontTask>,
    /// The tally of each.
    pub tallies: Span<u32>,
    pub sink: Sink,
    pub scorer: S,
}

impl<S: BitParallel> ForEach for ReportTallies<S> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let WavefrontTask { job, pair, .. } = self.tasks.get(i);
        self.sink.put(self.scorer, pair, S::finish(self.tallies.get(i) as i32, job.rows.len));
    }
}
