//! Long queries against many long targets, with eight queries in the lanes of the processor's vectors.
//!
//! The queries are cut into strips. One table serves a strip for all the targets of a task, and each
//! target keeps its rows' carries for the next strip.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x8};
use gpu_kernels::text::{BitParallel, Job, ScoredPair, Text, start_row};

use super::masks::{Code, Masks, with_symbols};
use super::tiles::for_each_tile;
use super::vector::{Vector, count, in_use, measure_of, step};
use crate::text::input::SizeBound;
use crate::text::verify::Grid;
use crate::{Result, reserve};

const LANES: usize = 8;
/// Vectors in a strip.
const WORDS: usize = 4;
const STRIP: u32 = 64 * WORDS as u32;
/// About how many times as fast as a pair's own strips the lanes are.
const GAIN: u32 = 4;
/// The most targets in a task. They repay its tables many times over.
const TASK: SizeBound = SizeBound { sequences: 16, symbols: u64::MAX };

type ChainMasks<'a> = Masks<'a, { LANES * WORDS }>;
/// A word for each lane.
type LaneWords = [u64; LANES];

/// Whether this is faster than taking the pairs one by one, each within its band.
pub fn pays(scorer: impl BitParallel, grid: &Grid) -> bool {
    let tasks = (grid.queries.count() + LANES / 2) / LANES * grid.targets.count();
    let [a, b] = grid.sides(false).map(|side| (side.stats().symbols / side.stats().count) as u32);
    let half_width = || scorer.half_width(grid.thresholds.typical, a.max(b), a.min(b));
    tasks >= 2 * rayon::current_num_threads()
        && 2 * half_width() + a.abs_diff(b) + 2 * STRIP > a.min(b) / GAIN
}

pub unsafe fn compare(scorer: impl BitParallel, grid: &Grid) -> Result<()> {
    let sink = &grid.sink;
    for_each_tile(grid, false, |_| LANES, TASK, &|queries, rows| {
        let tile = Vec::from_iter(queries.texts());
        let is_needed = |&(target, text): &(u32, Text)| {
            let job = |own| Job::whole(own, text);
            let reaches = |query, own| job(own).may_reach(scorer, sink.threshold(query));
            tile.iter().any(|&(query, own)| sink.wants(query, target) && reaches(query, own))
        };
        let mut targets = Vec::new();
        for (index, text) in rows.texts().filter(is_needed) {
            let carries = reserve::with_capacity(text.len.div_ceil(64) as usize)?;
            targets.push(ChainedTarget { index, text, carries, counts: [0; LANES] });
        }
        run(scorer, grid, &tile, targets)
    })
}

/// A target, and what the strips so far have left it.
struct ChainedTarget {
    index: u32,
    text: Text,
    /// For each 64 rows, on each chain. Empty before the first strip.
    carries: Vec<[LaneWords; 2]>,
    counts: LaneWords,
}

unsafe fn run<S: BitParallel>(
    scorer: S,
    grid: &Grid,
    tile: &[(u32, Text)],
    mut targets: Vec<ChainedTarget>,
) -> Result<()> {
    let longest = if targets.is_empty() { 0 } else { tile[tile.len() - 1].1.len };
    for first in (0..longest).step_by(STRIP as usize) {
        (grid.env.poll)()?;
        let mut lens = [0; LANES];
        ChainMasks::with(|masks| {
            for (lane, &(_, text)) in tile.iter().enumerate() {
                lens[lane] = text.len.saturating_sub(first).min(STRIP);
                let strip = text.part(first.min(text.len), lens[lane]);
                with_symbols!(strip, |symbols| masks.add_lane(lane * 64, 64, LANES * 64, symbols));
            }
            for target in &mut targets {
                with_symbols!(target.text, |rows| {
                    dispatch!(Level::new(), simd => sweep::<S, _>(simd, masks, lens, rows, target))
                });
            }
        })?;
    }
    for ChainedTarget { index, text, counts, .. } in targets {
        for (&(query, own), count) in tile.iter().zip(counts) {
            let pair = ScoredPair { query, target: index, lens: [own.len, text.len] };
            grid.sink.finish(scorer, pair, measure_of::<S>(count as u32, own.len, text.len));
        }
    }
    Ok(())
}

/// Runs a target's `rows` down one strip, of which the lanes have `lens` columns.
#[inline(always)]
fn sweep<S: BitParallel, I: Simd>(
    simd: I,
    masks: &ChainMasks,
    lens: [u32; LANES],
    rows: &[impl Code],
    target: &mut ChainedTarget,
) {
    let first = [0, 1].map(|chain| *u64x8::first_carries::<S>(simd, chain));
    target.carries.resize(rows.len().div_ceil(64), first);
    let mut row = start_row::<S, _, WORDS>(&[u64x8::of(simd, u64::MAX); WORDS]);
    for (rows, carries) in rows.chunks(64).zip(&mut target.carries) {
        // The rows' carries leave these at the top, as those for the next strip enter at the bottom.
        let mut queues = [u64x8::load(simd, &carries[0], 0), u64x8::load(simd, &carries[1], 0)];
        for &symbol in rows {
            let outgoing = step::<S, I, _, WORDS>(&mut row, masks.of(symbol), 0, queues);
            queues = [queues[0] + queues[0] + outgoing[0], queues[1] + queues[1] + outgoing[1]];
        }
        let unused = 64 - rows.len() as u32;
        *carries = [*(queues[0] << unused), *(queues[1] << unused)];
    }
    let counts = count::<S, I, _, WORDS>(&row, &in_use(simd, lens.into_iter()));
    target.counts = *(counts + u64x8::from_slice(simd, &target.counts));
}
