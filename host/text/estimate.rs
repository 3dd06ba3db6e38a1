//! The time of a string job on the CPU, from the lengths of its sequences.

use gpu_kernels::multipass::Occurrence;
use gpu_kernels::multipass::tuning::{INDEXED_FROM, SHARED_FROM};
use rayon::prelude::*;

use super::candidates::{Candidates, PairSource};
use super::input::{TextMemory, View};
use super::method::Method;
use super::tuning::{
    CORE_CELL_SECONDS, CORE_PAIR_SECONDS, GPU_MERGE_SYMBOL_SECONDS, INDEXING_CELLS,
    LONG_PAIR_CELLS, LOOKED_UP_FROM, UPLOAD_SYMBOL_SECONDS,
};
use crate::{Estimate, Result};

/// A job of long pairs that would take a core longer than this repays a look at some of them.
const SAMPLED_SECONDS: f64 = 0.01;
/// The pairs that are looked at.
const SAMPLES: f64 = 8.0;

/// What a scorer takes on one core.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// Its time for a cell of the table, and for a pair besides its cells, as a multiple of that of LCS.
    times: f64,
    /// A longer pair takes only as long as this many rows of its table would.
    most_rows: f64,
    /// Whether several threads can share one pair.
    splits_pairs: bool,
    /// Whether it compares whole sets of words. A long pair is then one LCS, after a merge of the words.
    merges_words: bool,
}

impl Cost {
    /// A bit-parallel scorer.
    pub const fn bit_parallel(times: u32) -> Self {
        let most_rows = f64::INFINITY;
        Self { times: times as f64, most_rows, splits_pairs: true, merges_words: false }
    }

    /// A multi-pass scorer that fills the whole table.
    pub const fn quadratic(times: u32) -> Self {
        Self { splits_pairs: false, ..Self::bit_parallel(times) }
    }

    /// A multi-pass scorer whose time follows the lengths once the shorter has `most_rows`.
    pub const fn linear(times: u32, most_rows: u32) -> Self {
        Self { most_rows: most_rows as f64, ..Self::quadratic(times) }
    }

    /// A multi-pass scorer that compares sets of words, and looks for no window.
    pub const fn word_sets(times: u32) -> Self {
        Self { merges_words: true, ..Self::quadratic(times) }
    }

    /// The seconds that one core takes for so many `pairs` of these lengths.
    #[inline]
    pub fn core_seconds(self, pairs: usize, a: f64, b: f64) -> f64 {
        let rows = if a < b { a } else { b };
        let cells = (a + b - rows) * if rows < self.most_rows { rows } else { self.most_rows };
        self.estimate(pairs, pairs as f64 * cells, 0).core_seconds
    }

    /// The estimate for so many `pairs` and `cells`, with so many `symbols` on the host.
    pub fn estimate(self, pairs: usize, cells: f64, symbols: u64) -> Estimate {
        let as_lcs = cells * CORE_CELL_SECONDS + pairs as f64 * CORE_PAIR_SECONDS;
        let upload_seconds = symbols as f64 * UPLOAD_SYMBOL_SECONDS;
        if self.merges_words && cells > pairs as f64 * LONG_PAIR_CELLS {
            let merge_seconds = symbols as f64 / pairs.max(1) as f64 * GPU_MERGE_SYMBOL_SECONDS;
            let upload_seconds = upload_seconds + merge_seconds;
            return Estimate { upload_seconds, ..Estimate::new(as_lcs) };
        }
        let most_threads = if self.splits_pairs { usize::MAX } else { pairs };
        Estimate { core_seconds: self.times * as_lcs, most_threads, upload_seconds }
    }
}

impl Method {
    pub(crate) fn estimate(&self, candidates: &Candidates) -> Estimate {
        let band = self.verifier.band(candidates.longest(), self.threshold);
        let cells = candidates.cells(self.cost.most_rows.min(band));
        let density = candidates.density();
        let pairs = (candidates.len() as f64 * density) as usize;
        let estimate = |cells: f64| self.cost.estimate(pairs, cells, candidates.symbols_on_host());
        let is_long = estimate(cells).core_seconds > SAMPLED_SECONDS
            && cells > pairs as f64 * LONG_PAIR_CELLS;
        let is_sampled = is_long && !candidates.is_grid() && candidates.is_on_host();
        estimate(cells * if is_sampled { self.share_needed(candidates) } else { density })
    }

    /// About which share of their cells the pairs of a zip or a list need, since similar ones need few. A pair is
    /// sampled in proportion to its cells.
    fn share_needed(&self, candidates: &Candidates) -> f64 {
        let cells = |number: usize| {
            let (query, target) = candidates.pair(number);
            let (a, b) = candidates.lengths(query, target);
            f64::from(a) * f64::from(b)
        };
        let Candidates { queries, targets, .. } = candidates;
        let each = (0..candidates.len()).map(cells).sum::<f64>() / SAMPLES;
        let mut before = each / 2.0;
        let mut needed = 0.0;
        for number in 0..candidates.len() {
            let samples = ((before + cells(number)) / each).floor() - (before / each).floor();
            before += cells(number);
            if samples > 0.0 {
                let (query, target) = candidates.pair(number);
                let share = || -> Result<f64> {
                    let [for_a, for_b] = &mut <[TextMemory; 2]>::default();
                    let pair = [queries.text(query, for_a)?, targets.text(target, for_b)?];
                    // SAFETY: the texts are in host memory, and borrowed.
                    Ok(unsafe { self.verifier.share_needed(pair, self.threshold) })
                };
                needed += samples * share().unwrap_or(1.0);
            }
        }
        needed / SAMPLES
    }
}

impl Candidates<'_> {
    /// The symbols that a GPU would have to be sent.
    pub(crate) fn symbols_on_host(&self) -> u64 {
        let on_host = |view: &View| if view.is_on_host() { view.lengths.total() } else { 0 };
        match self.source {
            PairSource::List(_) => self.sum_over_pairs(|a, b| f64::from(a + b)) as u64,
            PairSource::Within => on_host(&self.queries),
            _ => on_host(&self.queries) + on_host(&self.targets),
        }
    }

    /// The cells in the tables of all pairs, if none counts more than `most_rows`.
    fn cells(&self, most_rows: f64) -> f64 {
        if !self.is_grid() {
            let cells = |a: u32, b: u32| f64::from(a.max(b)) * most_rows.min(a.min(b).into());
            return self.sum_over_pairs(cells);
        }
        let [a, b] = [&self.queries, &self.targets].map(|view| view.lengths.total() as f64);
        let longer = a * self.targets.count() as f64 + b * self.queries.count() as f64;
        if self.is_within() {
            // No sequence meets itself, which matters only for the longest.
            let own = f64::from(self.longest());
            return (a * b - own * own).min(most_rows * (longer - 2.0 * own)) / 2.0;
        }
        (a * b).min(most_rows * longer)
    }

    /// Whether Jaro's long pairs take longer by strips than building their position indexes does.
    pub(crate) fn repays_position_index(&self) -> bool {
        // Many short sequences each look their symbols up in a long one.
        let serves = |long: &View, others: &View| {
            long.lengths.longest >= SHARED_FROM
                && others.count() as u64 * u64::from(long.lengths.longest)
                    >= LOOKED_UP_FROM * long.lengths.total()
        };
        let Self { queries, targets, .. } = self;
        if self.is_grid() && (serves(queries, targets) || serves(targets, queries)) {
            return true;
        }
        if queries.lengths.longest.min(targets.lengths.longest) < INDEXED_FROM {
            return false;
        }
        let entries = |len: u32| f64::from(Occurrence::count(len));
        if !self.is_grid() {
            let gain = |a, b| entries(a) * entries(b) - INDEXING_CELLS * (entries(a) + entries(b));
            return self.sum_over_pairs(gain) >= 0.0;
        }
        let [a, b] = [queries, targets].map(|side| sum(side.count(), |i| entries(side.len_of(i))));
        a * b >= INDEXING_CELLS * (a + b)
    }

    /// The sum of a `term` of each pair's two lengths.
    fn sum_over_pairs(&self, term: impl Fn(u32, u32) -> f64 + Sync) -> f64 {
        sum(self.len(), |number| {
            let (query, target) = self.pair(number);
            term(self.queries.len_of(query), self.targets.len_of(target))
        })
    }
}

fn sum(count: usize, term: impl Fn(usize) -> f64 + Send + Sync) -> f64 {
    (0..count).into_par_iter().with_min_len(1 << 16).map(term).sum()
}
