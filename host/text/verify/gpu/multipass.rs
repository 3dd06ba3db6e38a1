//! Launching the kernels of a multi-pass scorer.
//!
//! Profiles are taken in classes of length, so that a launch's pairs need about as much time and
//! scratch memory each. A class's pairs get a thread each, or a block if they are long or few.

use gpu_kernels::device::WARP;
use gpu_kernels::multipass::kernel::{ScorePairs, ScoringLaunch};
use gpu_kernels::multipass::tuning::{GROUP_THREADS, LONE_BLOCKS, LONE_THREADS, SHARED_FROM};
use gpu_kernels::multipass::{MultiPass, SHARED_BYTES};

use super::limits::Limits;
use super::long_pairs;
use crate::backend::Shape;
use crate::text::input::{LengthStats, Order, SortedRange};
use crate::text::tuning::{
    GROUP_LEN, ITEM_QUERIES, LONE_CELL, LONE_CELLS, LONE_SYMBOL, SAVED_BYTES,
};
use crate::text::verify::{BatchSize, Grid, PairBatch, Zip};
use crate::{Buffer, Result, reserve};

pub unsafe fn grid(scorer: impl MultiPass, grid: &Grid) -> Result<()> {
    grid.queries.length_classes().try_for_each(|queries| {
        let mut classes = grid.targets.length_classes();
        classes.try_for_each(|targets| pairs(scorer, &grid.of(queries, targets).pairs()))
    })
}

pub unsafe fn zip(scorer: impl MultiPass, zip: &Zip) -> Result<()> {
    let pieces @ [a, b] = &zip.upload()?;
    // Pairs are ordered by their two lengths together.
    let sums = reserve::from_fn(a.offsets().len(), |i| a.offsets()[i] + b.offsets()[i])?;
    SortedRange::new(a, &Order::new(zip.env.device, &sums)?).length_classes().try_for_each(
        |class| {
            let LengthStats { count, symbols, longest } = class.stats();
            let cells = symbols.powi(2) / (4.0 * count);
            let size = BatchSize { count: class.count(), cells, longest: [longest.div_ceil(2); 2] };
            pairs(scorer, &zip.pairs(pieces).listed([class.view().order; 2], size))
        },
    )
}

/// The pairs of a `batch` are of about one size.
pub unsafe fn pairs<S: MultiPass>(scorer: S, batch: &PairBatch) -> Result<()> {
    let PairBatch { env, size: BatchSize { count, cells, longest: [a, b] }, .. } = *batch;
    let device = env.device;
    let limits = Limits::of(device, scorer.cost(a.min(b)));
    let resident = (LONE_THREADS * LONE_BLOCKS) as usize * device.engine().multiprocessors();
    let threads = group_threads(scorer, batch.size, resident);
    let pair_time = pair_time(scorer, [a, b], threads);
    if pair_time > limits.pair_time {
        return long_pairs::score(scorer, batch);
    }
    let words = scorer.scratch(a + b);
    let wanted = resident / threads as usize;
    let fitting = SAVED_BYTES.min(batch.budget.bytes / 4) / (4 * words as usize);
    let groups = wanted.min(fitting).clamp(1, count);
    // Too little memory for every group leaves a share of the device idle.
    let share = limits.cells as f64 / cells * groups as f64 / wanted as f64;
    let by_time = groups as f64 * (limits.pair_time / pair_time).floor();
    let at_once = ((count as f64 * share).min(by_time) as usize).clamp(groups, count);
    let (mut work, prepared) = batch.of_profiles(scorer)?;
    // Each group gets many items, so that all finish at about the same time.
    let most = ITEM_QUERIES.min(prepared.len()).max(1);
    work.item_queries = (at_once / (32 * groups)).next_power_of_two().min(most) as u32;

    let scratch = Buffer::unfilled(device, groups * words as usize)?;
    let at_once = work.items().div_ceil(count.div_ceil(at_once)).min(1 << 30);
    env.in_launches(work.items(), at_once, |items| {
        let drawn = Buffer::zeroed(device, 1)?;
        let launch = ScoringLaunch {
            work,
            scratch: scratch.span(),
            words,
            groups: groups as u32,
            drawn: drawn.span(),
            first: items.start,
            items: items.len() as u32,
        };
        if threads > 1 {
            let shape = Shape { blocks: groups, threads, shared_bytes: SHARED_BYTES };
            // SAFETY: each block has its scratch memory.
            return unsafe { device.queue().launch(&ScorePairs::<S, true>(launch), shape) };
        }
        let blocks = groups.div_ceil(LONE_THREADS as usize);
        let shape = Shape { blocks, threads: LONE_THREADS, shared_bytes: 0 };
        // SAFETY: each of the first `groups` threads has its scratch memory.
        unsafe { device.queue().launch(&ScorePairs::<S, false>(launch), shape) }
    })
}

/// The most symbols in the shorter and in the longer sequence, given the `longest` profiles.
fn symbols(scorer: impl MultiPass, longest: [u32; 2]) -> [u32; 2] {
    let [a, b] = longest.map(|len| scorer.reads().most_symbols(len));
    [a.min(b), a.max(b)]
}

/// The threads that share each pair, on a GPU that holds so many `resident` ones.
fn group_threads(scorer: impl MultiPass, size: BatchSize, resident: usize) -> u32 {
    let [shorter, longer] = symbols(scorer, size.longest);
    if longer >= SHARED_FROM && longer / WARP >= 4 * shorter && scorer.has_windows() {
        // Each thread takes a range of the longer.
        return (1 << (longer / (4 * shorter).max(256)).ilog2()).clamp(WARP, GROUP_THREADS);
    }
    let threads = (shorter / 32).next_power_of_two().clamp(WARP, GROUP_THREADS);
    let is_slow_alone = u64::from(shorter) * u64::from(longer) > LONE_CELLS;
    let are_few = size.count.saturating_mul(threads as usize) <= 2 * resident;
    if shorter >= GROUP_LEN && (is_slow_alone || are_few) { threads } else { 1 }
}

/// The most nanoseconds that so many `threads` take for a pair of profiles, on a busy GPU.
fn pair_time(scorer: impl MultiPass, [a, b]: [u32; 2], threads: u32) -> f64 {
    let [shorter, longer] = symbols(scorer, [a, b]);
    let by_ranges = longer / threads >= 4 * shorter && scorer.has_windows();
    let busy = f64::from(if by_ranges { threads } else { threads.min(shorter / 16).max(1) });
    let table = f64::from(a) * f64::from(b) * f64::from(scorer.cost(a.min(b))) * LONE_CELL / busy;
    let alone = f64::from(longer) * LONE_SYMBOL / if by_ranges { busy } else { 1.0 };
    alone + if scorer.is_linear() { 0.0 } else { table }
}
