//! The CPU's own string kernels: the same steps as the GPU's, on 64-bit words and on vectors of lanes.
//!
//! A bit-parallel grid runs in `lanes` if one sequence is short, and in `chained` or as a `pair` if both
//! are long. A pair tries `fronts` first, and a small one is traced through its `table`. The other scorers go through `multipass`, with the CPU's own `passes`.
//! The grids of Jaro and of OSA have lanes of their own, in `matching_lanes` and `osa_lanes`. All lanes get their work from `tiles`.
//! `direct` takes small comparisons without any of the engine's stages.

mod bag;
mod chained;
pub mod direct;
pub mod fronts;
mod lanes;
mod masks;
mod matching;
mod matching_lanes;
pub mod multipass;
mod osa_lanes;
mod pair;
pub mod passes;
mod scanning;
pub mod table;
mod tiles;
mod vector;
mod windows;

use gpu_kernels::device::Span;
use gpu_kernels::text::route::NumberedPairs;
use gpu_kernels::text::{BitParallel, Job, Text};
use rayon::prelude::*;

use super::{BatchSize, Grid, PairBatch, Poll, Zip};
use crate::text::Candidates;
use crate::text::input::TextMemory;
use crate::text::tuning::{LANE_LEN, PAIR_CELLS, TASK_CELLS};
use crate::{Result, reserve};
pub(crate) use masks::{Masks, with_symbols};
pub(crate) use windows::comb;

/// Whether a job would hold up the others of so many `cells` in all, if it had a single thread.
fn is_outsized(job: &Job, cells: f64) -> bool {
    job.cells() as f64 * 2.0 * rayon::current_num_threads() as f64 > cells
}

pub(super) unsafe fn grid(scorer: impl BitParallel, grid: &Grid) -> Result<()> {
    let [short_queries, long_queries] = grid.queries.split(LANE_LEN + 1);
    let [short_targets, long_targets] = grid.targets.split(LANE_LEN + 1);
    lanes::compare(scorer, &grid.of(short_queries, grid.targets), false)?;
    lanes::compare(scorer, &grid.of(long_queries, short_targets), true)?;
    let long = &grid.of(long_queries, long_targets);
    match chained::pays(scorer, long) {
        true => chained::compare(scorer, long),
        false => pairs(scorer, &long.pairs()),
    }
}

pub(super) unsafe fn pairs<S: BitParallel>(scorer: S, batch: &PairBatch) -> Result<()> {
    let PairBatch { env, pairs: all, size: BatchSize { count, cells, .. }, .. } = *batch;
    let pairs = NumberedPairs { all, first: 0, searches: Span::EMPTY, scorer };
    let each = ((TASK_CELLS / (cells / count as f64 + PAIR_CELLS)) as usize).max(1);
    (0..count.div_ceil(each)).into_par_iter().try_for_each(|task| {
        for (pair, job) in (task * each..count.min((task + 1) * each)).map(|i| pairs.get(i)) {
            if pairs.is_needed(pair, &job) && !all.sink.is_full() {
                let measure = fronts::measure::<S>(&job, || is_outsized(&job, cells), env.poll)?;
                all.sink.finish(scorer, pair, measure);
            }
        }
        (env.poll)()
    })
}

pub(super) unsafe fn zip<S: BitParallel>(scorer: S, zip: &Zip) -> Result<()> {
    let Zip { env, sink, .. } = *zip;
    let cells = mean_cells(zip) * zip.range.len() as f64;
    each_pair(zip, S::COST, |(), index, [a, b]| {
        let job = Job::new(scorer, a, b, sink.cutoff);
        let measure = match job.may_reach(scorer, sink.cutoff) {
            true => fronts::measure::<S>(&job, || is_outsized(&job, cells), env.poll)?,
            false => S::MISSED,
        };
        sink.finish(scorer, job.pair([index; 2]), measure);
        Ok(())
    })
}

/// The last row of each job, laid out as the GPU's are.
pub(super) unsafe fn last_rows<S: BitParallel>(jobs: &[Job], poll: Poll) -> Result<Vec<Vec<u32>>> {
    let cells = jobs.iter().map(|job| job.cells() as f64).sum();
    let last_row = |job: &Job| {
        let row = pair::last_row::<S>(job, is_outsized(job, cells), poll)?;
        let half = |word: usize, vector: usize| (row[word / 2][vector] >> (word % 2 * 32)) as u32;
        let words = job.columns.len.div_ceil(32) as usize * S::VECTORS;
        reserve::from_fn(words, |i| half(i / S::VECTORS, i % S::VECTORS))
    };
    jobs.par_iter().map(last_row).collect()
}

fn mean_cells(zip: &Zip) -> f64 {
    zip.input.queries.lengths.mean() * zip.input.targets.lengths.mean() + PAIR_CELLS
}

/// Calls `work` on each pair, whose cells take `cost` times as long as those of LCS. It gets something
/// that its thread keeps from pair to pair, the pair's index in the range, and the two texts where they lie.
fn each_pair<Kept: Default>(
    zip: &Zip,
    cost: u32,
    work: impl Fn(&mut Kept, u32, [Text; 2]) -> Result<()> + Sync,
) -> Result<()> {
    let Candidates { queries, targets, .. } = zip.input;
    let each = (TASK_CELLS / (mean_cells(zip) * f64::from(cost))) as usize;
    let pairs = zip.range.clone().into_par_iter().with_min_len(each);
    pairs.try_for_each_init(<(Kept, [TextMemory; 2])>::default, |(kept, [a, b]), i| {
        work(kept, (i - zip.range.start) as u32, [queries.text(i, a)?, targets.text(i, b)?])
    })
}
