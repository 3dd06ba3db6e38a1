//! Long queries against many long targets, with eight queries in the lanes of the processor's vectors.
//!
//! The queries are cut into strips. One table serves a strip for all the targets of a task, and each
//! target keeps its rows' carries for the next strip.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x8};
use gpu_kernels::text::scorer::{BitParallel, start_row};
use gpu_kernels::text::sequences::Text;
use gpu_kernels::text::sink::Sink;
use rayon::prelude::*;

use super::masks::{Masks, with_symbols};
use super::vector::{Vector, count, in_use, measure_of, step};
use crate::error::Result;
use crate::reserve;
use crate::text::input::store::SortedRange;
use crate::text::verify::Poll;

const LANES: usize = 8;
/// Vectors in a strip.
const WORDS: usize = 4;
const STRIP: u32 = 64 * WORDS as u32;
/// About how many times as fast as a pair's own strips the lanes are.
const GAIN: u32 = 4;
/// The most targets in a task. They repay its tables many times over.
const TASK_TARGETS: usize = 16;

type ChainMasks<'a> = Masks<'a, { LANES * WORDS }>;
/// A word for each lane.
type LaneWords = [u64; LANES];

/// Whether this is faster than taking the pairs one by one, each within the band of `threshold`.
pub fn pays(
    scorer: impl BitParallel,
    queries: &SortedRange,
    targets: &SortedRange,
    threshold: f64,
) -> bool {
    let (a, b) = (queries.stats(), targets.stats());
    let fills_threads =
        (queries.count() + LANES / 2) / LANES * targets.count() >= 2 * rayon::current_num_threads();
    let (a, b) = ((a.symbols / a.count) as u32, (b.symbols / b.count) as u32);
    let band = || 2 * scorer.half_width(threshold, a.max(b), a.min(b)) + a.abs_diff(b) + 2 * STRIP;
    fills_threads && band() > a.min(b) / GAIN
}

pub unsafe fn compare(
    scorer: impl BitParallel,
    queries: &SortedRange,
    targets: &SortedRange,
    sink: Sink,
    poll: Poll,
) -> Result<()> {
    let tiles = queries.count().div_ceil(LANES);
    let level = Level::new();
    let range =
        (tiles * targets.count() / (4 * rayon::current_num_threads())).clamp(1, TASK_TARGETS);
    let ranges = targets.count().div_ceil(range);
    let views = [queries.view(), targets.view()];
    (0..tiles * ranges).into_par_iter().try_for_each(|task| {
        let (first_query, first_target) = (task / ranges * LANES, task % ranges * range);
        // SAFETY: the caller's contract.
        unsafe {
            let tile = first_query..queries.count().min(first_query + LANES);
            let tile = Vec::from_iter(tile.map(|position| views[0].get(position as u32)));
            let is_needed = |&(target, text): &(u32, Text)| {
                tile.iter().any(|&(query, own)| {
                    let prefilter = scorer.prefilter(sink.threshold(query));
                    sink.wants(query, target)
                        && scorer.lengths_may_reach(
                            (own.len, own.len),
                            (text.len, text.len),
                            prefilter,
                        )
                })
            };
            let rows = first_target..targets.count().min(first_target + range);
            let rows = rows.map(|position| views[1].get(position as u32)).filter(is_needed);
            if sink.is_full() { Ok(()) } else { run(scorer, level, &tile, rows, &sink, poll) }
        }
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
    level: Level,
    tile: &[(u32, Text)],
    rows: impl Iterator<Item = (u32, Text)>,
    sink: &Sink,
    poll: Poll,
) -> Result<()> {
    let target = |(index, text): (u32, Text)| {
        Ok(ChainedTarget {
            index,
            text,
            carries: reserve::with_capacity(text.len.div_ceil(64) as usize)?,
            counts: [0; LANES],
        })
    };
    let mut targets: Vec<ChainedTarget> = rows.map(target).collect::<Result<_>>()?;
    let longest = if targets.is_empty() { 0 } else { tile[tile.len() - 1].1.len };
    // SAFETY: the caller's contract.
    unsafe {
        for first in (0..longest).step_by(STRIP as usize) {
            poll()?;
            let strip = |text: Text| {
                text.part(first.min(text.len), text.len.saturating_sub(first).min(STRIP))
            };
            let mut lens = [0; LANES];
            ChainMasks::with(|masks| {
                for (lane, &(_, text)) in tile.iter().enumerate() {
                    lens[lane] = strip(text).len;
                    with_symbols!(strip(text), |symbols| for (w, word) in
                        symbols.chunks(64).enumerate()
                    {
                        masks.add((w * LANES + lane) * 64, word.iter().copied());
                    });
                }
                for target in &mut targets {
                    with_symbols!(
                        target.text,
                        |rows| dispatch!(level, simd => sweep::<S, _, _>(simd, masks, lens, rows, target))
                    );
                }
            })?;
        }
        for ChainedTarget { index, text, counts, .. } in targets {
            for (&(query, own), count) in tile.iter().zip(counts) {
                sink.put(
                    scorer,
                    (query, index),
                    measure_of::<S>(count as u32, own.len, text.len),
                    own.len,
                    text.len,
                );
            }
        }
    }
    Ok(())
}

/// Runs a target's `rows` down one strip, of which the lanes have `lens` columns.
#[inline(always)]
fn sweep<S: BitParallel, I: Simd, T: Copy + Into<u32>>(
    simd: I,
    masks: &ChainMasks,
    lens: [u32; LANES],
    rows: &[T],
    target: &mut ChainedTarget,
) {
    let first = [0, 1].map(|chain| *u64x8::first_carries::<S>(simd, chain));
    target.carries.resize(rows.len().div_ceil(64), first);
    let mut row = start_row::<S, _, WORDS>(&[u64x8::of(simd, u64::MAX); WORDS]);
    for (rows, carries) in rows.chunks(64).zip(&mut target.carries) {
        // The rows' carries leave these at the top, as those for the next strip enter at the bottom.
        let mut queues =
            [u64x8::from_slice(simd, &carries[0]), u64x8::from_slice(simd, &carries[1])];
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
