//! Similarity search: the pairs at or above a cutoff, and the best targets of each query.
//!
//! A block of queries is run against the targets, a range at a time. The device lists only the
//! pairs that reach their query's *floor*. That starts as the cutoff. For a top-k search it rises to
//! just above the query's k-th best so far, and the ranges start small and grow, so that few pairs
//! are ever listed.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{ControlFlow, Range};

use gpu_kernels::lcs::sink::{Hit, Pairing, Sink};
use rayon::prelude::*;

use super::all_pairs::{Blocks, Plan};
use super::collection::{Collection, Listing};
use super::score::Score;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result};

/// The most pairs that the device lists at once.
const LISTED: usize = 1 << 21;
/// The most matches held for a block of more than one query.
const HELD: usize = 1 << 22;

/// A query and a target that are similar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Match {
    /// The index of the query.
    pub query: usize,
    /// The index of the target.
    pub target: usize,
    /// Their score, with the query as `a`.
    pub score: Score,
}

/// How far a search has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The pairs that are done. It never falls, and ends at `total`.
    pub done: u64,
    /// The pairs that the search covers.
    pub total: u64,
}

/// A search by [similarity](Score::similarity). It works in tiles, and never holds the matrix.
///
/// Matches come in order of query. Those of one query are in order of target or, with
/// [`top`](Search::top), best first and ties by target.
#[derive(Default)]
pub struct Search<'a> {
    cutoff: f64,
    top: Option<usize>,
    progress: Option<Box<dyn FnMut(Progress) + Send + 'a>>,
}

impl<'a> Search<'a> {
    /// A search that keeps every pair.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only pairs whose similarity is at least `cutoff`, which is from 0 to 1.
    pub fn cutoff(mut self, cutoff: f64) -> Self {
        self.cutoff = cutoff;
        self
    }

    /// Keeps only the `k` most similar targets of each query.
    pub fn top(mut self, k: usize) -> Self {
        self.top = Some(k);
        self
    }

    /// Calls `callback` after each tile, which is a few times a second.
    pub fn progress(mut self, callback: impl FnMut(Progress) + Send + 'a) -> Self {
        self.progress = Some(Box::new(callback));
        self
    }

    /// Compares each query with each target.
    pub fn run<Q: Collection>(
        &mut self,
        device: &Device,
        queries: Q,
        targets: impl Collection<Symbol = Q::Symbol>,
    ) -> Result<Vec<Match>> {
        let mut all = Vec::new();
        self.stream(device, queries, targets, collect_into(&mut all)).map(|()| all)
    }

    /// Compares a collection with itself. Each pair is reported once, with `query < target`. With
    /// [`top`](Search::top), each sequence instead gets its best matches among all the others.
    pub fn run_within(
        &mut self,
        device: &Device,
        sequences: impl Collection,
    ) -> Result<Vec<Match>> {
        let mut all = Vec::new();
        self.stream_within(device, sequences, collect_into(&mut all)).map(|()| all)
    }

    /// As [`run`](Search::run), in bounded memory however many pairs match: `receive` gets the
    /// matches in order, some whole queries at a time, and can stop the search.
    pub fn stream<Q: Collection>(
        &mut self,
        device: &Device,
        queries: Q,
        targets: impl Collection<Symbol = Q::Symbol>,
        mut receive: impl FnMut(&[Match]) -> ControlFlow<()>,
    ) -> Result<()> {
        self.drive(device, &queries.listing()?, &targets.listing()?, Pairing::All, &mut receive)
    }

    /// As [`run_within`](Search::run_within), delivered as by [`stream`](Search::stream).
    pub fn stream_within(
        &mut self,
        device: &Device,
        sequences: impl Collection,
        mut receive: impl FnMut(&[Match]) -> ControlFlow<()>,
    ) -> Result<()> {
        let pairing = if self.top.is_some() { Pairing::Others } else { Pairing::Later };
        let listing = sequences.listing()?;
        self.drive(device, &listing, &listing, pairing, &mut receive)
    }

    fn drive(
        &mut self,
        device: &Device,
        queries: &Listing<'_>,
        targets: &Listing<'_>,
        pairing: Pairing,
        receive: &mut dyn FnMut(&[Match]) -> ControlFlow<()>,
    ) -> Result<()> {
        let (cutoff, top) = (self.cutoff, self.top.map(|k| k.min(targets.count())));
        if !(0.0..=1.0).contains(&cutoff) {
            return Err(Error::invalid(format!("the cutoff must be from 0 to 1, not {cutoff}")));
        }
        let blocks = Blocks::new(device, queries, targets);
        let mut run =
            Run { device, queries, targets, pairing, cutoff, top, blocks, listed: LISTED };
        if let Some(k) = top {
            let most = &mut run.blocks.query_size.sequences;
            *most = (LISTED / (4 * k.max(1))).clamp(1, *most);
        }
        let total = run.pairs(&(0..queries.count()), targets.count());
        let mut reported = 0;
        let mut report = |done: u64| {
            reported = done.max(reported);
            self.progress
                .iter_mut()
                .for_each(|callback| callback(Progress { done: reported, total }));
        };
        device.call(|| {
            let mut first = 0;
            while first < queries.count() && top != Some(0) {
                let (rows, mut columns) = (run.blocks.queries_from(first), 0..0);
                match run.block(&rows, &mut columns, &mut report) {
                    Ok(Some(matches)) if !matches.is_empty() && receive(&matches).is_break() => {
                        return Ok(());
                    }
                    Ok(Some(_)) => first = rows.end,
                    Ok(None) => {}
                    Err(error) => {
                        let listed = run.listed.min(rows.len() * targets.count());
                        run.listed = listed / 4;
                        match run.blocks.shrink(error, &rows, &columns) {
                            Err(error) if error.is_out_of_memory() && listed > 1 => {}
                            result => result?,
                        }
                    }
                }
            }
            report(total);
            Ok(())
        })
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("cutoff", &self.cutoff)
            .field("top", &self.top)
            .finish_non_exhaustive()
    }
}

fn collect_into(all: &mut Vec<Match>) -> impl FnMut(&[Match]) -> ControlFlow<()> {
    |matches| {
        all.extend(matches);
        ControlFlow::Continue(())
    }
}

fn best_first(a: &Match, b: &Match) -> Ordering {
    b.score.similarity().total_cmp(&a.score.similarity()).then(a.target.cmp(&b.target))
}

/// One search under way.
struct Run<'a> {
    device: &'a Device,
    queries: &'a Listing<'a>,
    targets: &'a Listing<'a>,
    pairing: Pairing,
    cutoff: f64,
    top: Option<usize>,
    blocks: Blocks<'a>,
    /// Room on the device for pairs that pass.
    listed: usize,
}

impl Run<'_> {
    /// The pairs of these queries with the first `targets` targets, for the progress report.
    fn pairs(&self, queries: &Range<usize>, targets: usize) -> u64 {
        let triangle = |first: usize| {
            let side = targets.saturating_sub(first) as u64;
            side * side.saturating_sub(1) / 2
        };
        let grid = queries.len() as u64 * targets as u64;
        match self.pairing {
            Pairing::All => grid,
            Pairing::Later => triangle(queries.start) - triangle(queries.end),
            Pairing::Others => grid - (queries.start..queries.end.min(targets)).len() as u64,
        }
    }

    /// The matches of a block of queries; or `None`, after making blocks smaller, if there are too
    /// many to hold. `columns` is left at the last targets that were tried.
    fn block(
        &mut self,
        rows: &Range<usize>,
        columns: &mut Range<usize>,
        report: &mut dyn FnMut(u64),
    ) -> Result<Option<Vec<Match>>> {
        let (device, count) = (self.device, self.targets.count());
        let plan = Plan::new(device, self.queries.piece(device, rows.clone())?)?;
        let hits = Buffer::unfilled(device, self.listed.min(rows.len() * count).max(rows.len()))?;
        let (mut held, mut floors) = (vec![Vec::new(); rows.len()], vec![self.cutoff; rows.len()]);
        let first = if self.pairing == Pairing::Later { rows.start + 1 } else { 0 };
        let (mut next, mut total) = (first, 0);
        let mut width =
            if self.top.is_some() { (hits.len() / rows.len()).min(4096) } else { count };
        while next < count {
            *columns = next..self.blocks.targets_from(next, rows).end.min(next + width);
            let passed = self.list(&plan, rows, columns, &floors, &hits)?;
            // Aim the next range at half the room. One target always fits.
            let aimed = (columns.len() * hits.len() / (2 * passed).max(1)).max(1);
            width = if self.top.is_some() { aimed.min(4 * columns.len()) } else { aimed };
            if passed > hits.len() {
                continue;
            }
            // SAFETY: the sink wrote this many hits.
            for hit in unsafe { device.download(hits.span().part(0, passed)) }? {
                held[hit.query as usize].push(self.matched(hit, rows, columns));
            }
            (next, total) = (columns.end, total + passed);
            if let Some(k) = self.top {
                (&mut held, &mut floors)
                    .into_par_iter()
                    .with_min_len(256)
                    .for_each(|(held, floor)| keep_best(held, k, floor));
            } else if total > HELD && rows.len() > 1 {
                let expected = total as f64 * (count - first) as f64 / (next - first) as f64;
                let fitting = rows.len() as f64 * HELD as f64 / (2.0 * expected);
                self.blocks.query_size.sequences = (fitting as usize).max(1);
                return Ok(None);
            }
            report(self.pairs(&(0..rows.start), count) + self.pairs(rows, next));
        }
        held.par_iter_mut().with_min_len(64).for_each(|matches| match self.top {
            Some(_) => matches.sort_unstable_by(best_first),
            None => matches.sort_unstable_by_key(|found| found.target),
        });
        Ok(Some(held.concat()))
    }

    /// Lists the pairs of one tile that reach their floors, and returns how many do.
    fn list(
        &self,
        plan: &Plan<'_>,
        rows: &Range<usize>,
        columns: &Range<usize>,
        floors: &[f64],
        hits: &Buffer<Hit>,
    ) -> Result<usize> {
        let device = self.device;
        let targets = self.targets.piece(device, columns.clone())?;
        let (staged, count) = (device.stage(floors)?, Buffer::zeroed(device, 1)?);
        let sink = Sink {
            floors: staged.span(),
            hits: hits.span(),
            count: count.span(),
            diagonal: columns.start as i64 - rows.start as i64,
            pairing: self.pairing,
            ..Sink::matrix(gpu_kernels::device::Span::EMPTY, 0)
        };
        // SAFETY: the sink's buffers are live, and there is a floor for each query.
        unsafe { plan.compare(device, &targets, sink, floors) }?;
        Ok(count.download()?[0] as usize)
    }

    fn matched(&self, hit: Hit, rows: &Range<usize>, columns: &Range<usize>) -> Match {
        let (query, target) =
            (rows.start + hit.query as usize, columns.start + hit.target as usize);
        let score = Score {
            lcs: hit.lcs,
            a_len: self.queries.len_of(query),
            b_len: self.targets.len_of(target),
        };
        Match { query, target, score }
    }
}

/// Keeps a query's `k` best matches. Later targets lose ties, so they must beat the worst of those.
fn keep_best(held: &mut Vec<Match>, k: usize, floor: &mut f64) {
    if held.len() >= k {
        *floor = held.select_nth_unstable_by(k - 1, best_first).1.score.similarity().next_up();
        held.truncate(k);
    }
}
