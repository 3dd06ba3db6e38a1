//! Choosing between brute force and an index, by their estimated times.
//!
//! A top k can use an index with a tighter threshold than its cutoff. The queries that have k matches
//! there are settled, and only the others are *open* to brute force.
//!
//! A prepared collection counts the time that brute force has taken on it. It gets an index once that would have
//! paid, and keeps it.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, PoisonError};

use gpu_kernels::index::signature::MOST_SEGMENTS;
use gpu_kernels::multipass::profile::HEADER_WORDS;
use gpu_kernels::multipass::profiling::ProfileKind;
use rayon::prelude::*;

use super::bound::EditBound;
use super::sample::{Sample, spread};
use super::scheme::{LengthClass, Scheme};
use super::trial::{IndexEstimate, Trial};
use super::{Index, IndexedPiece, MOST_ENTRIES};
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::candidates::Candidates;
use crate::text::progress::Monitor;
use crate::text::task::Task;
use crate::text::tuning::{
    BLOCK_QUERIES, INDEX_MARGIN, IndexTimes, PLANNING_SHARE, PLANNING_TIME, SAMPLED_TIME,
};
use crate::text::verify::Grid;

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
struct IndexUse {
    threshold: f64,
    segments: usize,
    estimate: IndexEstimate,
    /// The share of the queries that it leaves open.
    open: f64,
}

/// What a store keeps between searches.
#[derive(Default)]
pub(crate) struct KeptIndex {
    /// The threshold and the top k of the searches that the rest is about.
    asked: (f64, Option<usize>),
    /// The time that brute force has taken for them.
    spent: f64,
    /// That time when an index was last considered.
    considered_at: f64,
    index: Option<(IndexUse, Arc<Index>)>,
}

/// The index of one search.
pub(crate) struct IndexPlan<'a, 'm> {
    task: &'a Task<'a, 'm>,
    bound: EditBound<'a>,
    header: u32,
    top: Option<usize>,
    chosen: IndexUse,
    /// Of the targets, unless their index is there already.
    sample: Option<Sample>,
    /// The latest page's index.
    built: RefCell<Option<(Range<usize>, Arc<Index>)>>,
    /// Its time, as a share of that of brute force.
    pub share: f64,
}

/// What a choice is made from.
struct Planner<'a, 'm> {
    task: &'a Task<'a, 'm>,
    top: Option<usize>,
    /// That of the cutoff.
    bound: EditBound<'a>,
    header: u32,
    times: IndexTimes,
    budget: Budget,
}

impl<'a, 'm> IndexPlan<'a, 'm> {
    /// `None` if brute force is faster, or the scorer has no index. The task is a grid with some pairs.
    pub fn new(task: &'a Task<'a, 'm>, top: Option<usize>, budget: Budget) -> Result<Option<Self>> {
        let Task { method, input, .. } = task;
        let verifier = &*method.verifier;
        let Some(edits) = verifier.edits().filter(|_| method.index != IndexChoice::Never) else {
            return Ok(None);
        };
        let header =
            if verifier.reads() == Some(ProfileKind::Symbols) { HEADER_WORDS as u32 } else { 0 };
        let longest_query = input.queries.lengths.longest - header;
        let bound = EditBound { verifier, edits, threshold: method.threshold, longest_query };
        let times = IndexTimes::of(task.env.device);
        let planner = Planner { task, top, bound, header, times, budget };
        let is_forced = method.index != IndexChoice::Planned;
        let brute = planner.brute_force();
        if brute < times.call && !is_forced {
            return Ok(None);
        }
        let queries = input.queries.count() as f64;
        let plan = |chosen: IndexUse, sample, built| Self {
            task,
            bound: EditBound { threshold: chosen.threshold, ..bound },
            header,
            top,
            chosen,
            sample,
            built: RefCell::new(built),
            share: (queries * chosen.estimate.query / brute + chosen.open).min(1.0),
        };

        let mut total = brute;
        if let Some(store) = input.targets.store().filter(|_| input.blocks.is_none()) {
            let mut kept = store.index.lock().unwrap_or_else(PoisonError::into_inner);
            if kept.asked != (method.threshold, top) {
                *kept = KeptIndex { asked: (method.threshold, top), ..KeptIndex::default() };
            }
            if let Some((chosen, index)) = kept.index.clone()
                && index.scheme.serves(&EditBound { threshold: chosen.threshold, ..bound })
            {
                let plan = plan(chosen, None, Some((store.range(), index)));
                return Ok((is_forced || times.call + plan.share * brute < brute).then_some(plan));
            }
            kept.spent += brute;
            total = kept.spent;
            if total < 2.0 * kept.considered_at && !is_forced {
                return Ok(None);
            }
            kept.considered_at = total;
        }
        Ok(planner
            .choose(total, total / brute)?
            .map(|(chosen, sample)| plan(chosen, Some(sample), None)))
    }

    /// The least rank key of the pairs that it finds.
    pub fn threshold(&self) -> f64 {
        self.bound.threshold
    }

    /// The most targets whose index fits in `budget`.
    pub fn fitting(&self, budget: Budget) -> usize {
        if self.sample.is_none() { usize::MAX } else { fitting(self.chosen.estimate, budget) }
    }

    /// Hands the grid's sink each pair that reaches the [`threshold`](Self::threshold).
    ///
    /// # Safety
    ///
    /// As for [`Verifier::grid`](crate::text::verify::Verifier::grid). The sink is a list, and the targets
    /// are a whole page.
    pub unsafe fn verify(&self, grid: &Grid) -> Result<()> {
        let index = self.index_of(grid)?;
        let queries =
            IndexedPiece::new(grid.env.device, grid.queries.piece, self.header, self.keys(0))?;
        // SAFETY: the caller's contract, and the index is that of the page.
        unsafe { index.verify(&self.bound, grid, &queries) }
    }

    fn keys(&self, side: usize) -> Option<&[u32]> {
        self.task.input.blocks.as_ref().map(|blocks| blocks.keys(side))
    }

    fn index_of(&self, grid: &Grid) -> Result<Arc<Index>> {
        let piece = grid.targets.piece;
        // The index of another page is freed before this one is built.
        if let Some((range, index)) = self.built.take().filter(|built| built.0 == piece.range) {
            self.built.replace(Some((range, index.clone())));
            return Ok(index);
        }
        let device = grid.env.device;
        let lengths = grid.targets.lengths().map(|(len, count)| (len - self.header, count));
        let classes = LengthClass::all(&self.bound, lengths);
        let drawn;
        let sample = match &self.sample {
            Some(sample) => sample,
            // Memory is too short for the page that the kept index is of.
            None => {
                drawn = Sample::new(&self.task.input.targets, self.header, 256, 2)?;
                &drawn
            }
        };
        let scheme = Scheme::new(&self.bound, &classes, self.chosen.segments, sample);
        let targets = IndexedPiece::new(device, piece, self.header, self.keys(1))?;
        let index = Arc::new(Index::new(device, scheme, piece, targets)?);
        if piece.range.len() == self.task.input.targets.count() && self.keys(1).is_none() {
            let asked = (self.task.method.threshold, self.top);
            let index = Some((self.chosen, index.clone()));
            *piece.store.index.lock().unwrap_or_else(PoisonError::into_inner) =
                KeptIndex { asked, index, ..KeptIndex::default() };
        }
        self.built.replace(Some((piece.range.clone(), index.clone())));
        Ok(index)
    }
}

fn fitting(estimate: IndexEstimate, budget: Budget) -> usize {
    let entries = (budget.bytes as f64 / 2.0 / ENTRY_BYTES).min(MOST_ENTRIES as f64 / 2.0);
    ((entries / estimate.entries.max(1.0)) as usize).max(1)
}

impl Planner<'_, '_> {
    /// The share of a query's targets that it wants.
    fn wanted(&self) -> f64 {
        if self.task.input.is_within() && self.top.is_none() { 0.5 } else { 1.0 }
    }

    /// The nanoseconds that brute force takes. It skips the pairs whose lengths rule them out.
    fn brute_force(&self) -> f64 {
        const PAIRS: usize = 128;
        let Task { input, method, .. } = self.task;
        let cells = |a: f64, b: f64| {
            let band = method.verifier.band(a.max(b) as u32, method.threshold);
            (a.max(b) + 4.0)
                * (a.min(b).min(band) + 4.0)
                * f64::from(method.verifier.cost(0).min(3))
        };
        let time = |cells: f64| {
            // A multi-pass scorer reads the sketches of every pair.
            let pair = (cells + if self.header > 0 { 300.0 } else { 0.0 }) * self.times.cell;
            match &input.blocks {
                Some(blocks) => blocks.pairs * pair + blocks.sparse_pairs * self.times.listed,
                None => input.queries.count() as f64 * input.targets.count() as f64 * pair,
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
    fn choose(&self, brute: f64, calls: f64) -> Result<Option<(IndexUse, Sample)>> {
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
        let Some(k) = self.top.filter(|_| input.blocks.is_none() && is_worth_it) else {
            return Ok(vec![whole]);
        };

        // Brute force finds the k-th best of a sample. Within one collection, each also finds itself.
        let k = k + usize::from(input.is_within());
        let drawn = spread(input.queries.count(), (queries as usize / 64).clamp(16, 512), 3);
        let mut keys = vec![0.0; drawn.len()];
        let sample = Candidates::of(input.queries.select(drawn)?, input.targets.clone());
        let task = Task {
            given: &sample,
            input: sample.clone(),
            monitor: &Monitor::new(None, 0),
            env: self.task.env,
            method,
        };
        task.search_grid(Some(k), false, &mut |found| {
            let full = found.chunk_by(|a, b| a.query == b.query).filter_map(|own| own.get(k - 1));
            full.for_each(|kth| keys[kth.query as usize] = kth.key);
            Ok(ControlFlow::Continue(()))
        })?;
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
