//! Running a multi-pass scorer on the CPU's threads.

use fearless_simd::{Level, dispatch};
use gpu_kernels::device::Span;
use gpu_kernels::index::filter::Edits;
use gpu_kernels::multipass::kernel::{PrepareQueries, ProfilePairs};
use gpu_kernels::multipass::profile::{HEADER_WORDS, Profile, Spaces, Strided};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::text::sparse::SparseRows;
use rayon::prelude::*;

use super::matching_lanes::{self, MOST_COLUMNS, MOST_ROWS};
use super::passes::{Core, Running};
use super::profile_tiles::lanes_pay;
use super::{direct, osa_lanes};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::reserve;
use crate::text::tuning::{ITEM_QUERIES, TASK_CELLS};
use crate::text::verify::{Grid, Poll, Sparse, Zip};

/// So many `words` of a thread's scratch `memory`, which grows if it must.
pub fn scratch(memory: &mut Vec<u32>, words: u32) -> Result<Strided> {
    // Passes write it before they read it, and most touch little of it.
    reserve::additional(memory, words as usize)?;
    Ok(Strided::new(Span::new(memory.as_mut_ptr(), words as usize), 1, words))
}

pub unsafe fn grid<S: MultiPass>(scorer: S, grid: &Grid) -> Result<()> {
    let is_osa = const { matches!(S::EDITS, Some(Edits::Osa)) };
    let [columns, rows] = if is_osa { [osa_lanes::LONGEST; 2] } else { [MOST_COLUMNS, MOST_ROWS] };
    let [short_queries, long_queries] = grid.queries.split(HEADER_WORDS as u32 + columns + 1);
    let [short_targets, long_targets] = grid.targets.split(HEADER_WORDS as u32 + rows + 1);
    // SAFETY: the caller's contract.
    unsafe {
        let pays = || lanes_pay(scorer, &short_queries, &short_targets, grid.thresholds.typical);
        if S::ONLY_MATCHES && pays() {
            matching_lanes::compare(scorer, grid, &short_queries, &short_targets)?;
        } else if is_osa && pays() {
            osa_lanes::compare(scorer, grid, &short_queries, &short_targets)?;
        } else {
            return pair_by_pair(scorer, grid);
        }
        pair_by_pair(
            scorer,
            &Grid { queries: short_queries, targets: long_targets, ..grid.clone() },
        )?;
        pair_by_pair(scorer, &Grid { queries: long_queries, ..grid.clone() })
    }
}

unsafe fn pair_by_pair(scorer: impl MultiPass, grid: &Grid) -> Result<()> {
    if grid.queries.count() == 0 || grid.targets.count() == 0 {
        return Ok(());
    }
    let (queries, targets) = (grid.queries.stats(), grid.targets.stats());
    let prepared = Buffer::unfilled(grid.env.device, grid.queries.count())?;
    let shares = 64 * rayon::current_num_threads();
    let item_queries = (prepared.len() * grid.targets.count() / shares).min(prepared.len());
    let work = ProfilePairs {
        scorer,
        queries: grid.queries.view(),
        targets: grid.targets.view(),
        prepared: prepared.span(),
        rows: SparseRows::DIAGONAL,
        sink: grid.sink,
        item_queries: item_queries.clamp(1, ITEM_QUERIES) as u32,
    };
    // SAFETY: the caller's contract, and `prepared` has an element for each query.
    unsafe { grid.env.device.for_each(prepared.len(), PrepareQueries(work)) }?;
    // SAFETY: the caller's contract, and the queries are prepared.
    unsafe {
        run(
            work,
            queries.symbols * targets.symbols,
            [queries.longest, targets.longest],
            grid.env.poll,
        )
    }
}

pub unsafe fn sparse(scorer: impl MultiPass, sparse: &Sparse) -> Result<()> {
    let [queries, targets] = sparse.views();
    let Grid { env, sink, .. } = *sparse.grid;
    let work = ProfilePairs {
        scorer,
        queries,
        targets,
        prepared: Span::EMPTY,
        rows: sparse.rows,
        sink,
        item_queries: 1,
    };
    // SAFETY: the caller's contract.
    unsafe { run(work, sparse.cells, sparse.longest, env.poll) }
}

/// Does every item. They have so many `cells` in all, and no query or target is longer than `longest`.
unsafe fn run<S: MultiPass>(
    work: ProfilePairs<S>,
    cells: f64,
    longest: [u32; 2],
    poll: Poll,
) -> Result<()> {
    let cost = f64::from(work.scorer.cost(longest[0].min(longest[1])));
    let items = work.items();
    let each = ((TASK_CELLS * items as f64 / (cells * cost)) as usize).clamp(1, items.max(1));
    (0..items.div_ceil(each)).into_par_iter().try_for_each_init(Vec::new, |memory, task| {
        let scratch = scratch(memory, work.scorer.scratch(longest[0] + longest[1]))?;
        if task % 64 == 63 {
            poll()?;
        }
        dispatch!(Level::new(), simd => {
            let core = Core::new(simd, Running::alone(poll));
            for item in task * each..items.min((task + 1) * each) {
                // SAFETY: the caller's contract, and the scratch memory is this thread's.
                unsafe { work.item(&core, item, false, scratch) };
            }
            core.finish()
        })
    })
}

/// The zip's input is the sequences themselves. Each pair is profiled as it comes.
pub unsafe fn zip(scorer: impl MultiPass, zip: &Zip) -> Result<()> {
    let [queries, targets] = [&zip.input.queries, &zip.input.targets];
    let len = queries.lengths.mean().min(targets.lengths.mean());
    // Tokens reach only the scorers that look for no words.
    let spaces = [queries, targets].map(|view| view.kind.spaces().unwrap_or(Spaces::Ascii));
    let has_all_threads = zip.range.len() < rayon::current_num_threads();
    super::each_pair(zip, scorer.cost(len as u32), |memory, index, a, b| {
        // SAFETY: the caller's contract, and the texts are lent for this call.
        unsafe {
            let key = direct::rank_key(
                scorer,
                [(a, spaces[0]), (b, spaces[1])],
                zip.sink.cutoff,
                memory,
                Running { poll: zip.env.poll, has_all_threads },
            )?;
            zip.sink.put_key(index, index, key, scorer.reported(key));
        }
        Ok(())
    })
}

/// [`MultiPass::rank_key`], on this thread.
#[inline]
pub unsafe fn rank_key(
    scorer: impl MultiPass,
    pair: [Profile; 2],
    threshold: f64,
    scratch: Strided,
    running: Running,
) -> Result<f64> {
    dispatch!(Level::new(), simd => {
        let core = Core::new(simd, running);
        // SAFETY: the caller's contract.
        let key = unsafe { scorer.rank_key(&core, pair, threshold, scratch) };
        core.finish().map(|()| key)
    })
}
