//! The CPU's own string kernels: the same steps as the GPU's, on 64-bit words and on vectors of lanes.
//!
//! A bit-parallel grid runs in `lanes` if one sequence is short, and in `chained` or as a `pair` if both
//! are long. A pair tries `fronts` first, and a small one is traced through its `table`. The other scorers go through `multipass`, with the CPU's own `passes`.
//! The grids of Jaro and of OSA have lanes of their own, in `matching_lanes` and `osa_lanes`.
//! `direct` takes small comparisons without any of the engine's stages.
//!
//! # Safety
//!
//! The `unsafe` functions need texts, and sinks, that are live in host memory.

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
mod profile_tiles;
mod scanning;
pub mod table;
mod vector;
mod windows;

use gpu_kernels::device::Span;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::route::NumberedPairs;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::sequences::Text;
use gpu_kernels::text::sparse::SparseRows;
pub(crate) use masks::{Masks, with_symbols};
use rayon::prelude::*;
pub(crate) use windows::comb;

use super::{Grid, Poll, Sparse, Zip};
use crate::error::Result;
use crate::reserve;
use crate::text::tuning::{LANE_LEN, PAIR_CELLS, TASK_CELLS};

/// Whether a job would hold up the others of so many `cells` in all, if it had a single thread.
fn is_outsized(job: &Job, cells: f64) -> bool {
    job.cells() as f64 * 2.0 * rayon::current_num_threads() as f64 > cells
}

pub(super) unsafe fn grid(scorer: impl BitParallel, grid: &Grid) -> Result<()> {
    let Grid { env, sink, .. } = *grid;
    let [short_queries, long_queries] = grid.queries.split(LANE_LEN + 1);
    let [short_targets, long_targets] = grid.targets.split(LANE_LEN + 1);
    let (queries, targets) = (long_queries.view(), long_targets.view());
    let pairs = NumberedPairs {
        queries,
        targets,
        is_grid: true,
        rows: SparseRows::DIAGONAL,
        searches: Span::EMPTY,
        sink,
        first: 0,
        scorer,
    };
    let cells = long_queries.stats().symbols * long_targets.stats().symbols;
    // SAFETY: the caller's contract.
    unsafe {
        lanes::compare(scorer, &short_queries, &grid.targets, grid, false)?;
        lanes::compare(scorer, &short_targets, &long_queries, grid, true)?;
        match chained::pays(scorer, &long_queries, &long_targets, grid.thresholds.typical) {
            true => chained::compare(scorer, &long_queries, &long_targets, sink, env.poll),
            false => numbered(pairs, long_queries.count() * long_targets.count(), cells, env.poll),
        }?;
        // The lanes have written their scores. These pairs have left their measures.
        for (query, a) in
            (0..long_queries.count() as u32).filter(|_| sink.cell > 1).map(|at| queries.get(at))
        {
            for (target, b) in (0..long_targets.count() as u32).map(|at| targets.get(at)) {
                sink.finish_cell(
                    scorer,
                    (query, target),
                    sink.cell(query, target).read(),
                    a.len,
                    b.len,
                );
            }
        }
    }
    Ok(())
}

pub(super) unsafe fn sparse(scorer: impl BitParallel, sparse: &Sparse) -> Result<()> {
    let Grid { env, sink, .. } = *sparse.grid;
    let [queries, targets] = sparse.views();
    let pairs = NumberedPairs {
        queries,
        targets,
        is_grid: false,
        rows: sparse.rows,
        searches: Span::EMPTY,
        sink,
        first: 0,
        scorer,
    };
    // SAFETY: the caller's contract.
    unsafe { numbered(pairs, sparse.pairs, sparse.cells, env.poll) }
}

/// Takes `count` pairs one by one. They have about so many `cells` in all.
unsafe fn numbered<S: BitParallel>(
    pairs: NumberedPairs<S>,
    count: usize,
    cells: f64,
    poll: Poll,
) -> Result<()> {
    let NumberedPairs { scorer, sink, .. } = pairs;
    let each = ((TASK_CELLS / (cells / count as f64 + PAIR_CELLS)) as usize).max(1);
    (0..count.div_ceil(each)).into_par_iter().try_for_each(|task| {
        for number in task * each..count.min((task + 1) * each) {
            // SAFETY: the caller's contract.
            unsafe {
                let (query, target, job) = pairs.get(number as u64);
                if sink.wants(query, target)
                    && job.may_reach(scorer, sink.threshold(query))
                    && !sink.is_full()
                {
                    let measure = fronts::measure::<S>(&job, || is_outsized(&job, cells), poll)?;
                    sink.put(scorer, (query, target), measure, job.columns.len, job.rows.len);
                }
            }
        }
        poll()
    })
}

pub(super) unsafe fn zip<S: BitParallel>(scorer: S, zip: &Zip) -> Result<()> {
    let Zip { env, sink, .. } = *zip;
    let cells = mean_cells(zip) * zip.range.len() as f64;
    each_pair(zip, S::COST, |(), index, a, b| {
        let job = Job::new(scorer, a, b, sink.cutoff);
        // SAFETY: the caller's contract, and the texts are lent for this call.
        unsafe {
            let measure = match job.may_reach(scorer, sink.cutoff) {
                true => fronts::measure::<S>(&job, || is_outsized(&job, cells), env.poll)?,
                false => S::MISSED,
            };
            if sink.cell == 1 && sink.cutoff == 0.0 {
                sink.set_cell(index, index, measure);
            } else if sink.cell == 1 {
                sink.put(scorer, (index, index), measure, a.len, b.len);
            } else {
                let key = scorer.rank_key(measure, a.len, b.len);
                sink.put_key(index, index, key, scorer.reported(key));
            }
        }
        Ok(())
    })
}

/// The last row of each job, laid out as the GPU's are.
pub(super) unsafe fn last_rows<S: BitParallel>(jobs: &[Job], poll: Poll) -> Result<Vec<u32>> {
    let cells = jobs.iter().map(|job| job.cells() as f64).sum();
    // SAFETY: the caller's contract.
    let last_row = |job| unsafe { pair::last_row::<S>(job, is_outsized(job, cells), poll) };
    let rows: Vec<_> = jobs.par_iter().map(last_row).collect::<Result<_>>()?;
    let mut all = Vec::new();
    for (job, row) in jobs.iter().zip(rows) {
        let narrow =
            |word: [u64; 2]| [0, 32].map(|shift| word.map(|vector| (vector >> shift) as u32));
        let words = job.columns.len.div_ceil(32) as usize;
        reserve::additional(&mut all, words * S::VECTORS)?;
        let row = row.into_iter().flat_map(narrow).take(words);
        all.extend(row.flat_map(|word| word.into_iter().take(S::VECTORS)));
    }
    Ok(all)
}

fn mean_cells(zip: &Zip) -> f64 {
    zip.input.queries.lengths.mean() * zip.input.targets.lengths.mean() + PAIR_CELLS
}

/// Calls `work` on each pair, whose cells take `cost` times as long as those of LCS. It gets something
/// that its thread keeps from pair to pair, the pair's index in the range, and the two texts where they lie.
fn each_pair<Kept: Default>(
    zip: &Zip,
    cost: u32,
    work: impl Fn(&mut Kept, u32, Text, Text) -> Result<()> + Sync,
) -> Result<()> {
    let (queries, targets) = (&zip.input.queries, &zip.input.targets);
    let each = (TASK_CELLS / (mean_cells(zip) * f64::from(cost))) as usize;
    zip.range.clone().into_par_iter().with_min_len(each).try_for_each_init(
        <(Kept, [Vec<u32>; 2])>::default,
        |(kept, [for_a, for_b]), i| {
            let index = (i - zip.range.start) as u32;
            queries.in_place_with(i, for_a, |a| {
                targets.in_place_with(i, for_b, |b| work(kept, index, a, b))
            })
        },
    )
}
