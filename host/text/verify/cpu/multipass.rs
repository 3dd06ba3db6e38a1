//! Running a multi-pass scorer on the CPU's threads.

use fearless_simd::{Level, dispatch};
use gpu_kernels::align::OneCore;
use gpu_kernels::device::Span;
use gpu_kernels::index::filter::Edits;
use gpu_kernels::multipass::{GIVEN, HEADER_WORDS, MultiPass, Profile, Spaces, Strided};
use gpu_kernels::scorers::affix::trim;
use rayon::prelude::*;

use super::matching_lanes::{self, MOST_COLUMNS, MOST_ROWS};
use super::passes::{Core, Running};
use super::{direct, osa_lanes};
use crate::text::Candidates;
use crate::text::input::SortedRange;
use crate::text::tuning::{ITEM_QUERIES, TASK_CELLS};
use crate::text::verify::{BatchSize, Grid, PairBatch, Zip};
use crate::{Result, reserve};

/// The fewest queries that repay the lanes of a vector.
const LANES_FROM: usize = 4;
/// About how many times as fast a lane is as a pair that is taken alone.
const GAIN: f64 = 6.0;
/// A pair takes as long as this many cells, besides its own.
const OVERHEAD_CELLS: f64 = 400.0;
/// The most pairs that are sampled to choose between the two.
const SAMPLED: usize = 64;
/// The items that repay starting a task, even if the prefilter skips all their pairs.
const TASK_ITEMS: usize = 16;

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
    let short = &grid.of(short_queries, short_targets);
    if S::ONLY_MATCHES && lanes_pay(scorer, short) {
        matching_lanes::compare(scorer, short)?;
    } else if is_osa && lanes_pay(scorer, short) {
        osa_lanes::compare(scorer, short)?;
    } else {
        return pairs(scorer, &grid.pairs());
    }
    pairs(scorer, &grid.of(short_queries, long_targets).pairs())?;
    pairs(scorer, &grid.of(long_queries, grid.targets).pairs())
}

/// Whether lanes are faster than taking the pairs one by one. Lanes fill every table. A pair alone is skipped if its
/// sketches rule it out, and loses its common ends if the scorer counts edits.
unsafe fn lanes_pay<S: MultiPass>(scorer: S, grid: &Grid) -> bool {
    let Grid { queries, targets, thresholds, .. } = grid;
    let cells = |[a, b]: [Strided; 2]| OVERHEAD_CELLS + f64::from(a.len) * f64::from(b.len);
    let prefilter = scorer.prefilter(thresholds.typical);
    let samples = SAMPLED.min(queries.count() * targets.count());
    let profile = |side: &SortedRange, nth: usize| {
        Profile::new(side.view().get((nth * side.count() / samples) as u32).1)
    };
    let mut in_lanes = 0.0;
    let mut alone = 0.0;
    for sample in (0..samples).filter(|_| queries.count() >= LANES_FROM) {
        // Both sides are in order of length, and the stride pairs unlike lengths too.
        let [a, b] = [profile(queries, sample), profile(targets, (sample * 37 + 1) % samples)];
        let pair = [a.spelling(GIVEN), b.spelling(GIVEN)];
        in_lanes += cells(pair);
        if scorer.may_reach(&a.header().sketch, &b.header().sketch, prefilter) {
            alone += cells(if S::EDITS.is_some() { trim(&OneCore, pair) } else { pair });
        }
    }
    GAIN * alone > in_lanes
}

pub unsafe fn pairs(scorer: impl MultiPass, batch: &PairBatch) -> Result<()> {
    let BatchSize { count, cells, longest: [a, b] } = batch.size;
    let (mut work, prepared) = batch.of_profiles(scorer)?;
    let shares = 64 * rayon::current_num_threads();
    work.item_queries = (count / shares).min(prepared.len()).clamp(1, ITEM_QUERIES) as u32;
    let items = work.items();
    let cost = f64::from(scorer.cost(a.min(b)));
    let fewest = (items / shares).clamp(1, TASK_ITEMS);
    let each = ((TASK_CELLS * items as f64 / (cells * cost)) as usize).min(items).max(fewest);
    (0..items.div_ceil(each)).into_par_iter().try_for_each_init(Vec::new, |memory, task| {
        let scratch = scratch(memory, scorer.scratch(a + b))?;
        (batch.env.poll)()?;
        dispatch!(Level::new(), simd => {
            let core = Core::new(simd, Running::alone(batch.env.poll));
            for item in task * each..items.min((task + 1) * each) {
                work.item(&core, item, false, scratch);
            }
            core.finish()
        })
    })
}

/// The zip's input is the sequences themselves. Each pair is profiled as it comes.
pub unsafe fn zip(scorer: impl MultiPass, zip: &Zip) -> Result<()> {
    let Zip { env, input: Candidates { queries, targets, .. }, sink, .. } = zip;
    let len = queries.lengths.mean().min(targets.lengths.mean());
    // Tokens reach only the scorers that look for no words.
    let spaces = [queries, targets].map(|view| view.kind.spaces().unwrap_or(Spaces::Ascii));
    let has_all_threads = zip.range.len() < rayon::current_num_threads();
    let running = Running { poll: env.poll, has_all_threads };
    super::each_pair(zip, scorer.cost(len as u32), |memory, index, pair| {
        let key = direct::rank_key(scorer, pair, spaces, sink.cutoff, memory, running)?;
        sink.put_key(index, index, key, scorer.reported(key));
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
        let key = scorer.rank_key(&core, pair, threshold, scratch);
        core.finish().map(|()| key)
    })
}
