//! Where results go: into a matrix, onto one list, or onto a list for each query.

use bytemuck::{Pod, Zeroable};

use super::{BitParallel, Found};
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;

/// A candidate for a query's best. All zeros is worse than any real one.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct TopEntry {
    pub key: f64,
    /// The complement of the target's index in its whole collection, so that the first wins a tie.
    pub precedence: u64,
}

impl TopEntry {
    /// Whether this ranks before `other`.
    #[inline(always)]
    pub fn beats(&self, other: &Self) -> bool {
        self.key > other.key || self.key == other.key && self.precedence > other.precedence
    }
}

/// The candidates for the best targets of each query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TopLists {
    /// For each query, its *threshold*: a hit that is known to be no better than its k-th best.
    pub thresholds: Span<TopEntry>,
    /// For each query, the hits that reach its threshold. It goes on counting past `capacity`.
    pub counts: Span<u32>,
    /// `capacity` for each query.
    pub hits: Span<TopEntry>,
    /// See `hits`.
    pub capacity: u32,
}

impl TopLists {
    /// The hits of one query.
    #[inline(always)]
    pub fn of(&self, query: usize) -> Span<TopEntry> {
        self.hits.part(query * self.capacity as usize, self.capacity as usize)
    }
}

/// The pairs that reach the cutoff, in no order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PairList {
    /// Each pair as `query << target_bits | target`.
    pub keys: Span<u64>,
    /// The bits of its rank key.
    pub values: Span<u64>,
    /// One counter. If it passes the length of `keys`, the list is incomplete.
    pub count: Span<u64>,
    /// See `keys`.
    pub target_bits: u32,
}

/// A query and a target, with their two lengths in either order.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ScoredPair {
    pub query: u32,
    pub target: u32,
    pub lens: [u32; 2],
}

impl ScoredPair {
    /// The query is the first of the two indices, unless they are `swapped`.
    #[inline(always)]
    pub fn new([first, second]: [u32; 2], swapped: bool, lens: [u32; 2]) -> Self {
        let [query, target] = if swapped { [second, first] } else { [first, second] };
        Self { query, target, lens }
    }
}

/// Which pairs are wanted.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// Every pair.
    All,
    /// Within one collection, each sequence with those after it.
    Later,
    /// Within one collection, each sequence with all the others.
    Others,
}

/// The output of some queries against some targets, whose indices count from the first of each. One
/// of `matrix`, `list` and `best` is present.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sink {
    /// The matrix, from the cell of the first query and target on.
    pub matrix: Span<u32>,
    /// The words between the matrix's rows. It is 0 if query `i` is paired only with target `i`.
    pub stride: usize,
    /// The words in a cell: 1 for a measure, or 2 for a score. A measure fills the first of those,
    /// until [`ReportScores`] replaces it.
    pub cell: u32,
    /// One list.
    pub list: PairList,
    /// A list for each query.
    pub best: TopLists,
    /// The least rank key that passes. It is the call's threshold, or 0 for the matrix of a grid.
    pub cutoff: f64,
    /// A listed key is raised to this. A pair that ties with the user's cutoff may be rounded below it.
    pub least_key: f64,
    /// The index of the first query in its whole collection.
    pub first_query: u32,
    /// The same, of the first target.
    pub first_target: u32,
    /// Which pairs are wanted.
    pub pairing: Pairing,
}

const EMPTY: Span<u64> = Span::EMPTY;
const NO_HITS: Span<TopEntry> = Span::EMPTY;

impl Sink {
    /// A sink with no output yet, which wants every pair.
    pub const NONE: Self = Self {
        matrix: Span::EMPTY,
        stride: 0,
        cell: 1,
        list: PairList { keys: EMPTY, values: EMPTY, count: EMPTY, target_bits: 0 },
        best: TopLists { thresholds: NO_HITS, counts: Span::EMPTY, hits: NO_HITS, capacity: 0 },
        cutoff: 0.0,
        least_key: 0.0,
        first_query: 0,
        first_target: 0,
        pairing: Pairing::All,
    };

    /// Whether the pair is one of those asked for.
    #[inline(always)]
    pub fn wants(&self, query: u32, target: u32) -> bool {
        let (query, target) = (self.first_query + query, self.first_target + target);
        match self.pairing {
            Pairing::All => true,
            Pairing::Later => target > query,
            Pairing::Others => target != query,
        }
    }

    /// Whether `target` is wanted with no query from `first_query` on.
    #[inline(always)]
    pub fn is_behind(&self, first_query: u32, target: u32) -> bool {
        self.pairing == Pairing::Later && !self.wants(first_query, target)
    }

    /// Whether the list has overflowed, so that further work is of no use.
    #[inline(always)]
    pub unsafe fn is_full(&self) -> bool {
        let list = &self.list;
        !list.count.is_empty() && atomic::load_u64(list.count.at(0)) as usize > list.keys.len()
    }

    /// The least rank key that can pass for `query`.
    #[inline(always)]
    pub unsafe fn threshold(&self, query: u32) -> f64 {
        if self.best.thresholds.is_empty() {
            return self.cutoff;
        }
        let threshold = self.best.thresholds.get(query as usize).key;
        if threshold > self.cutoff { threshold } else { self.cutoff }
    }

    /// The entry of a pair with this rank key, if it is wanted and reaches its threshold.
    #[inline(always)]
    pub unsafe fn entry(&self, query: u32, target: u32, key: f64) -> Option<TopEntry> {
        let thresholds = self.best.thresholds;
        let precedence = (!(self.first_target + target)).into();
        let hit = TopEntry { key: key.max(self.least_key), precedence };
        let passes = key >= self.cutoff
            && self.wants(query, target)
            && (thresholds.is_empty() || !thresholds.get(query as usize).beats(&hit));
        passes.then_some(hit)
    }

    /// Takes the measure of one pair. A matrix of scores gets it too, for [`ReportScores`].
    #[inline(always)]
    pub unsafe fn put<S: BitParallel>(&self, scorer: S, pair: ScoredPair, measure: u32) {
        let ScoredPair { query, target, lens: [a, b] } = pair;
        let key = scorer.rank_key(measure, a, b);
        if self.matrix.is_empty() {
            self.offer(query, target, key);
        } else {
            self.cell(query, target).write(if key >= self.cutoff { measure } else { S::MISSED });
        }
    }

    /// The same, but a matrix of scores gets the score at once.
    #[inline(always)]
    pub unsafe fn finish(&self, scorer: impl BitParallel, pair: ScoredPair, measure: u32) {
        match self.matrix.is_empty() || self.cell == 1 && self.cutoff > 0.0 {
            true => self.put(scorer, pair, measure),
            false => self.finish_cell(scorer, pair, measure),
        }
    }

    /// The same, for a matrix that has no cutoff or is one of scores.
    #[inline(always)]
    pub unsafe fn finish_cell(&self, scorer: impl BitParallel, pair: ScoredPair, measure: u32) {
        let ScoredPair { query, target, lens: [a, b] } = pair;
        let cell = self.cell(query, target);
        match self.cell {
            1 => cell.write(measure),
            _ => cell.cast::<f64>().write(scorer.reported(scorer.rank_key(measure, a, b))),
        }
    }

    /// Takes the rank key of one pair and its reported `score`. A matrix must be one of scores.
    #[inline(always)]
    pub unsafe fn put_key(&self, query: u32, target: u32, key: f64, score: f64) {
        if self.matrix.is_empty() {
            self.offer(query, target, key);
        } else {
            self.cell(query, target).cast::<f64>().write(score);
        }
    }

    /// Lists one pair, if it has an [`entry`](Self::entry). There is no matrix.
    #[inline(always)]
    unsafe fn offer(&self, query: u32, target: u32, key: f64) {
        // Calling `entry` here would make two kernels spill registers.
        let passes = key >= self.cutoff && self.wants(query, target);
        let key = key.max(self.least_key);
        let Self { list, best, .. } = self;
        if passes && best.thresholds.is_empty() {
            let at = atomic::fetch_add_u64(list.count.at(0), 1) as usize;
            if at < list.keys.len() {
                list.keys.set(at, u64::from(query) << list.target_bits | u64::from(target));
                list.values.set(at, key.to_bits());
            }
        } else if passes {
            let hit = TopEntry { key, precedence: (!(self.first_target + target)).into() };
            if !best.thresholds.get(query as usize).beats(&hit) {
                let at = atomic::fetch_add(best.counts.at(query as usize), 1);
                if at < best.capacity {
                    best.hits.set(query as usize * best.capacity as usize + at as usize, hit);
                }
            }
        }
    }

    /// The address of one cell of the matrix.
    #[inline(always)]
    pub unsafe fn cell(&self, query: u32, target: u32) -> *mut u32 {
        self.matrix.at(query as usize * self.stride + target as usize * self.cell as usize)
    }
}

/// Hands a sink the pairs that the host has scored, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Deliver {
    pub found: Span<Found>,
    /// What a matrix gets for each: a measure, or the bits of a reported score.
    pub cells: Span<u64>,
    pub sink: Sink,
}

impl ForEach for Deliver {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Found { query, target, key } = self.found.get(i);
        match self.sink.matrix.is_empty() || self.sink.cell > 1 {
            true => self.sink.put_key(query, target, key, f64::from_bits(self.cells.get(i))),
            false => self.sink.cell(query, target).write(self.cells.get(i) as u32),
        }
    }
}

/// Turns the measures in a matrix of scores into reported scores. It has an item for each pair.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReportScores<S> {
    /// The sink with the matrix.
    pub sink: Sink,
    /// Where each query starts, and where the last ends.
    pub queries: Span<u64>,
    /// The same, of the targets.
    pub targets: Span<u64>,
    pub scorer: S,
}

impl<S: BitParallel> ForEach for ReportScores<S> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let width = (self.targets.len() - 1).max(1);
        let (query, target) = if self.sink.stride == 0 { (i, i) } else { (i / width, i % width) };
        let len = |offsets: Span<u64>, at: usize| (offsets.get(at + 1) - offsets.get(at)) as u32;
        let lens = [len(self.queries, query), len(self.targets, target)];
        let pair = ScoredPair { query: query as u32, target: target as u32, lens };
        self.sink.finish_cell(self.scorer, pair, self.sink.cell(pair.query, pair.target).read());
    }
}
