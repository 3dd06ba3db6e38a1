//! Choosing between brute force and an index, by their estimated times.
//!
//! A top k can use an index with a tighter threshold than its cutoff. The queries that have k matches
//! there are settled, and only the others are *open* to brute force.

use std::ops::ControlFlow;

use gpu_kernels::index::signature::MOST_SEGMENTS;
use rayon::prelude::*;

use super::MOST_ENTRIES;
use super::bound::EditBound;
use super::sample::{Sample, spread};
use super::trial::{IndexEstimate, Trial};
use crate::Result;
use crate::pieces::Budget;
use crate::text::collect::Receiver;
use crate::text::input::View;
use crate::text::tuning::{
    BLOCK_QUERIES, IDLE_LANES, INDEX_MARGIN, IndexTimes, PLANNING_SHARE, PLANNING_TIME,
    SAMPLED_TIME,
};
use crate::text::{Candidates, Task};

/// The bytes of an entry while the index is built.
const ENTRY_BYTES: f64 = 36.0;
/// The shares of the queries that the thresholds which are tried for a top k leave open.
const OPEN_SHARES: [f64; 4] = [0.5, 0.1, 0.01, 0.0];

/// Who chooses. Only tests do so themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "_testing"), allow(dead_code))]
pub enum IndexChoice {
    /// The planner.
    Planned,
    /// Brute force.
    Never,
    /// An index with up to so many segments in a signature, if the scorer has one.
    Always(usize),
}

/// One way to use an index.
#[derive(Clone, Copy, Debug)]
pub(super) struct IndexUse {
    pub threshold: f64,
    pub segments: usize,
    pub estimate: IndexEstimate,
    /// The share of the queries that it leaves open.
    pub open: f64,
}

/// The most targets whose index fits in `budget`.
pub(super) fn fitting(estimate: IndexEstimate, budget: Budget) -> usize {
    let entries = (budget.bytes as f64 / 2.0 / ENTRY_BYTES).min(MOST_ENTRIES as f64 / 2.0);
    ((entries / estimate.entries.max(1.0)) as usize).max(1)
}

/// What a choice is made from.
pub(super) struct Planner<'a, 'm> {
    pub task: &'a Task<'a, 'm>,
    pub top: Option<usize>,
    /// That of the cutoff.
    pub bound: EditBound<'a>,
    pub header: u32,
    pub times: IndexTimes,
    pub budget: Budget,
}

impl Planner<'_, '_> {
    /// The share of a query's targets that it wants.
    fn wanted(&self) -> f64 {
        if self.task.input.is_within() && self.top.is_none() { 0.5 } else { 1.0 }
    }

    /// The nanoseconds that brute force takes. It skips the pairs whose lengths rule them out.
    pub fn brute_force(&self) -> f64 {
        const PAIRS: usize = 128;
        let Task { input, method, .. } = self.task;
        let cells = |a: f64, b: f64| {
            let band = method.verifier.band(a.max(b) as u32, method.threshold);
            let cost = f64::from(method.verifier.cost(0).min(3));
            (a.max(b) + 4.0) * (a.min(b).min(band) + 4.0) * cost
        };
        let time = |cells: f64| {
            // A multi-pass scorer reads the sketches of every pair.
            let pair = (cells + if self.header > 0 { 300.0 } else { 0.0 }) * self.times.cell;
            let lanes = |side: &View| side.count() as f64 + IDLE_LANES;
            match &input.blocks {
                Some(blocks) => blocks.pairs * pair + blocks.sparse_pairs * self.times.listed,
                None => lanes(&input.queries) * lanes(&input.targets) * pair,
            }
        };
        let sides = [&input.queries, &input.targets];
        let [a, b] = sides.map(|side| side.lengths.mean() - f64::from(self.header));
        let most = self.wanted() * time(cells(a, b));
        if most < self.times.call {
            return most;
        }
        let [a, b] = sides.map(|side| {
            let lens = spread(side.count(), PAIRS, 0).into_iter();
            Vec::from_iter(lens.map(|index| side.len_of(index as usize) - self.header))
        });
        let pairs = (0..PAIRS).map(|i| (a[i % a.len()], b[(i * 37 + 11) % b.len()]));
        let compared =
            pairs.filter(|&(a, b)| method.verifier.key_at(a.abs_diff(b), a, b) >= method.threshold);
        self.wanted()
            * time(compared.map(|(a, b)| cells(a.into(), b.into())).sum::<f64>() / PAIRS as f64)
    }

    /// The fastest use of an index, if it beats the time of `brute` force for so many `calls` like this one.
    pub fn choose(&self, brute: f64, calls: f64) -> Result<Option<(IndexUse, Sample)>> {
        let Task { input, method, .. } = self.task;
        let forced =
            if let IndexChoice::Always(segments) = method.index { Some(segments) } else { None };
        let threads = rayon::current_num_threads() as f64;
        let planning = brute * PLANNING_SHARE * threads;
        let queries = input.queries.count() as f64 * calls;
        let least = input.targets.count() as f64 * self.times.entry + queries * self.times.probe;
        if forced.is_none() && (planning < PLANNING_TIME || least * 2.0 > brute * INDEX_MARGIN) {
            return Ok(None);
        }
        let mut thresholds = self.thresholds(queries)?;
        // Filters stop paying at about a quarter of edits (Zhang and Zhang, 2019).
        let len = input.targets.lengths.mean() as u32 - self.header;
        let is_tight = |&(threshold, _): &(f64, f64)| {
            let bound = EditBound { threshold, ..self.bound };
            bound.between(len, len).unwrap_or(0) <= len / 3 && bound.for_target(len).is_some()
        };
        match forced {
            Some(_) => thresholds.truncate(1),
            None => thresholds.retain(is_tight),
        }
        if thresholds.is_empty() {
            return Ok(None);
        }

        let each = SAMPLED_TIME * (1.0 + f64::from(len) / 256.0) * thresholds.len() as f64;
        let size = ((planning / each) as usize).clamp(64, 8192);
        let trial = Trial {
            input,
            queries: Sample::new(&input.queries, self.header, size, 1)?,
            targets: Sample::new(&input.targets, self.header, size, 2)?,
            times: self.times,
            wanted: self.wanted(),
        };
        if trial.queries.all.is_empty() || trial.targets.all.is_empty() {
            return Ok(None);
        }
        let segments = forced.map_or(1..=MOST_SEGMENTS, |segments| segments..=segments);
        let tried =
            Vec::from_iter(segments.flat_map(|m| thresholds.iter().map(move |&one| (m, one))));
        let time_of = |(segments, (threshold, open))| {
            let estimate = trial.estimate(&EditBound { threshold, ..self.bound }, segments);
            // With several pages, each block of queries builds each page's index, and probes it.
            let pages = input.targets.count().div_ceil(fitting(estimate, self.budget)) as f64;
            let builds =
                if pages > 1.0 { 4.0 * calls + queries / BLOCK_QUERIES as f64 } else { 1.0 };
            let time = builds * estimate.build
                + calls * self.times.call * pages
                + queries * estimate.query * pages.sqrt();
            let one = IndexUse { threshold, segments, estimate, open };
            (time / INDEX_MARGIN + open * brute, one)
        };
        let best = tried.into_par_iter().map(time_of).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best
            .filter(|best| forced.is_some() || best.0 < 0.9 * brute)
            .map(|best| (best.1, trial.targets)))
    }

    /// The thresholds to try for so many `queries`, each with the share of them that it leaves open.
    fn thresholds(&self, queries: f64) -> Result<Vec<(f64, f64)>> {
        let Task { input, method, .. } = self.task;
        let whole = (method.threshold, 0.0);
        let is_worth_it = queries >= 1024.0 || method.index != IndexChoice::Planned;
        let Some(k) = self.top.filter(|_| is_worth_it) else {
            return Ok(vec![whole]);
        };

        // Brute force finds the k-th best of a sample. Within one collection, each also finds itself.
        let k = k + usize::from(input.is_within());
        let drawn = spread(input.queries.count(), (queries as usize / 64).clamp(16, 512), 3);
        let mut keys = vec![0.0; drawn.len()];
        let blocks = input.blocks.as_ref().map(|blocks| blocks.with_queries(&drawn)).transpose()?;
        let grid = Candidates::of(input.queries.select(drawn)?, input.targets.clone());
        let sample = Candidates { blocks, ..grid };
        if sample.density() == 0.0 {
            return Ok(vec![whole]);
        }
        let kth_best: &mut Receiver = &mut |found| {
            let full = found.chunk_by(|a, b| a.query == b.query).filter_map(|own| own.get(k - 1));
            full.for_each(|kth| keys[kth.query as usize] = kth.key);
            Ok(ControlFlow::Continue(()))
        };
        self.task.of_sample(sample, |task| task.search_grid(Some(k), false, kth_best))?;
        keys.sort_unstable_by(f64::total_cmp);
        let tight = OPEN_SHARES.map(|open| keys[(open * keys.len() as f64) as usize]);
        // Lower keys are all raised to the same, so a threshold cannot part them.
        let tight = tight.into_iter().filter(|&key| key > method.least_key.max(method.threshold));
        let open = |key: f64| {
            (keys.partition_point(|&other| other < key) as f64 + 0.5) / keys.len() as f64
        };
        let mut thresholds = Vec::from_iter(tight.map(|key| (key, open(key))).chain([whole]));
        thresholds.dedup();
        Ok(thresholds)
    }
}
