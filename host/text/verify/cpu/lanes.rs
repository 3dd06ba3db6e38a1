//! Short sequences against many others, with one in each lane of the processor's vectors: inter-sequence
//! vectorization (Rognes, 2011).
//!
//! A *tile* is as many sequences as its vectors have lanes, which are as narrow as the longest of
//! them allows. One table of masks serves all the sequences that run down it as rows. A sequence of
//! over 64 symbols has the same lane of several vectors. The widest instructions that the processor
//! has are chosen at run time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u16x32, u32x16, u64x4, u64x8};
use gpu_kernels::text::scorer::{BitParallel, TableRow, start_row};
use gpu_kernels::text::sequences::Ordered;
use gpu_kernels::text::sink::Sink;
use rayon::prelude::*;

use super::masks::{Masks, with_symbols};
use super::vector::{Vector, count, in_use, measure_of, step};
use crate::error::Result;
use crate::reserve;
use crate::text::input::store::SortedRange;
use crate::text::tuning::TASK_CELLS;
use crate::text::verify::Grid;

/// The most sequences of rows that one task takes.
const TASK_SEQUENCES: usize = 8192;
/// About the most symbols in those.
const TASK_SYMBOLS: f64 = (1 << 17) as f64;
/// The most sequences in a tile.
const MOST_LANES: usize = 128;

/// The sequences in a tile whose longest has this length.
fn lanes_for(len: u32) -> usize {
    match len {
        65..=96 => 16,
        0..=128 => 1024 / len.max(8).next_power_of_two() as usize,
        _ => 4,
    }
}

/// Compares two parts of a grid's sides. If `swapped`, the rows are its queries.
pub unsafe fn compare(
    scorer: impl BitParallel,
    columns: &SortedRange,
    rows: &SortedRange,
    grid: &Grid,
    swapped: bool,
) -> Result<()> {
    let sink = grid.sink;
    if rows.count() == 0 {
        return Ok(());
    }
    let mut tiles = Vec::new();
    let mut end = columns.count();
    while end > 0 {
        reserve::push(&mut tiles, end.saturating_sub(lanes_for(columns.len_at(end - 1)))..end)?;
        end = tiles[tiles.len() - 1].start;
    }
    let stats = rows.stats();
    let range = ((TASK_SYMBOLS * stats.count / stats.symbols) as usize).clamp(1, TASK_SEQUENCES);
    // Few tiles share their rows out, so that every thread has several tasks.
    let cells = columns.stats().symbols * stats.symbols;
    let tasks = (4 * rayon::current_num_threads()).min((cells / (16.0 * TASK_CELLS)) as usize);
    let range = range.min(rows.count().div_ceil(tasks.div_ceil(tiles.len().max(1)).max(1)));
    let ranges = rows.count().div_ceil(range);
    let level = Level::new();
    let (column_view, row_view) = (columns.view(), rows.view());
    (0..tiles.len() * ranges).into_par_iter().try_for_each(|task| {
        let tile = tiles[task / ranges].clone();
        let first = task % ranges * range;
        let positions = first..rows.count().min(first + range);
        let lens = (columns.len_at(tile.start), columns.len_at(tile.end - 1));
        let row_lens = (rows.len_at(positions.start), rows.len_at(positions.end - 1));
        let task = LaneTile {
            scorer,
            columns: column_view,
            tile,
            rows: row_view,
            positions,
            lens,
            sink,
            swapped,
        };
        // SAFETY: the caller's contract.
        unsafe {
            if !sink.is_full() && scorer.lengths_may_reach(lens, row_lens, task.least_prefilter()) {
                return task.dispatch(level).and_then(|()| (grid.env.poll)());
            }
        }
        Ok(())
    })
}

/// One tile against some rows.
struct LaneTile<S> {
    scorer: S,
    columns: Ordered,
    tile: Range<usize>,
    rows: Ordered,
    positions: Range<usize>,
    /// The shortest and the longest in the tile.
    lens: (u32, u32),
    sink: Sink,
    swapped: bool,
}

/// The sequence in one lane.
#[derive(Clone, Copy, Default)]
struct Lane {
    index: u32,
    len: u32,
    prefilter: f32,
}

impl<S: BitParallel> LaneTile<S> {
    unsafe fn prefilter(&self, index: u32) -> f32 {
        // SAFETY: the caller's contract.
        let threshold =
            unsafe { if self.swapped { self.sink.cutoff } else { self.sink.threshold(index) } };
        self.scorer.prefilter(threshold)
    }

    unsafe fn least_prefilter(&self) -> f32 {
        // SAFETY: the caller's contract.
        let prefilter = |position| unsafe { self.prefilter(self.columns.order.get(position)) };
        self.tile.clone().map(prefilter).fold(f32::INFINITY, f32::min)
    }

    unsafe fn dispatch(&self, level: Level) -> Result<()> {
        /// The lanes' vector, the vectors for a sequence and for the tile, and the tile's 64-bit words.
        macro_rules! run {
            ($vector:ident, $each:literal, $all:literal, $words:literal) => {
                Masks::<$words>::with(|masks| {
                    let lanes = self.enter::<$words>(masks, $words * 64 / $all, $each, lanes_for(self.lens.1));
                    dispatch!(level, simd => self.run::<_, $vector<_>, $each, { $all / $each }, $words>(simd, masks, &lanes));
                })
            };
        }
        // SAFETY: the caller's contract.
        unsafe {
            match self.lens.1 {
                0..=8 => run!(u8x64, 1, 2, 16),
                9..=16 => run!(u16x32, 1, 2, 16),
                17..=32 => run!(u32x16, 1, 2, 16),
                33..=64 => run!(u64x8, 1, 2, 16),
                65..=96 => run!(u32x16, 3, 3, 24),
                97..=128 => run!(u64x8, 2, 2, 16),
                129..=192 => run!(u64x4, 3, 3, 12),
                193..=256 => run!(u64x4, 4, 4, 16),
                257..=384 => run!(u64x4, 6, 6, 24),
                385..=512 => run!(u64x4, 8, 8, 32),
                513..=768 => run!(u64x4, 12, 12, 48),
                _ => run!(u64x4, 16, 16, 64),
            }
        }
    }

    /// Enters the tile's sequences in `masks`, which has room for so many `lanes`. A sequence has
    /// a lane in each of `words` vectors of `vector_bits`.
    unsafe fn enter<const N: usize>(
        &self,
        masks: &mut Masks<'_, N>,
        vector_bits: usize,
        words: usize,
        lanes: usize,
    ) -> Vec<Lane> {
        let lane_bits = N * 64 / (lanes * words);
        let enter = |(lane, position): (usize, usize)| {
            let first = lane * lane_bits / vector_bits * words * vector_bits
                + lane * lane_bits % vector_bits;
            // SAFETY: the caller's contract.
            unsafe {
                let (index, text) = self.columns.get(position as u32);
                with_symbols!(
                    text,
                    |symbols| for (w, word) in symbols.chunks(lane_bits).enumerate() {
                        masks.add(first + w * vector_bits, word.iter().copied());
                    }
                );
                Lane { index, len: text.len, prefilter: self.prefilter(index) }
            }
        };
        self.tile.clone().enumerate().map(enter).collect()
    }

    /// Runs the rows down a tile of `G` groups of lanes, each with `W` vectors of type `V`.
    #[inline(always)]
    unsafe fn run<I: Simd, V: Vector<I>, const W: usize, const G: usize, const N: usize>(
        &self,
        simd: I,
        masks: &Masks<'_, N>,
        lanes: &[Lane],
    ) {
        let sink = &self.sink;
        let prefilter = lanes.iter().map(|lane| lane.prefilter).fold(f32::INFINITY, f32::min);
        let first_index = lanes.iter().map(|lane| lane.index).min().unwrap_or(0);
        let mut columns = [[V::of(simd, 0); W]; G];
        for (columns, lanes) in columns.iter_mut().zip(lanes.chunks(V::LEN)) {
            *columns = in_use(simd, lanes.iter().map(|lane| lane.len));
        }
        let mut needed = [V::of(simd, u64::MAX); G];
        let mut needed_for = None;
        for position in self.positions.clone() {
            // SAFETY: the caller's contract.
            unsafe {
                let index = self.rows.order.get(position);
                if !self.swapped && sink.is_behind(first_index, index) {
                    continue;
                }
                let text = self.rows.sequences.get(index as usize);
                if !self.scorer.lengths_may_reach(self.lens, (text.len, text.len), prefilter) {
                    continue;
                }
                if sink.matrix.is_empty() && needed_for.replace(text.len) != Some(text.len) {
                    for (i, &least) in least_counts(self.scorer, lanes, text.len)
                        .iter()
                        .enumerate()
                        .take(lanes.len())
                    {
                        needed[i / V::LEN][i % V::LEN] = V::element(least.into());
                    }
                }
                let rows = with_symbols!(text, |symbols| sweep::<S, I, V, _, W, G, N>(
                    simd, masks, symbols
                ));
                for group in 0..G {
                    let counts = count::<S, I, V, W>(&rows[group], &columns[group]);
                    let lanes = lanes.get(group * V::LEN..).unwrap_or_default();
                    let mut passed = counts.simd_ge(needed[group]).to_bitmask();
                    if !sink.matrix.is_empty() {
                        for (lane, &count) in lanes.iter().zip(counts.as_slice()) {
                            let (query, target, measure) =
                                self.result(lane, count.into(), index, text.len);
                            sink.finish_cell(
                                self.scorer,
                                (query, target),
                                measure,
                                lane.len,
                                text.len,
                            );
                        }
                        passed = 0;
                    }
                    while passed != 0 {
                        let i = passed.trailing_zeros() as usize;
                        let (query, target, measure) =
                            self.result(&lanes[i], counts[i].into(), index, text.len);
                        sink.put(self.scorer, (query, target), measure, lanes[i].len, text.len);
                        passed &= passed - 1;
                    }
                }
            }
        }
    }

    /// The query, target and measure of a lane whose [`count`] against a sequence of rows is known.
    #[inline(always)]
    fn result(&self, lane: &Lane, count: u64, index: u32, rows: u32) -> (u32, u32, u32) {
        let measure = measure_of::<S>(count as u32, lane.len, rows);
        if self.swapped { (index, lane.index, measure) } else { (lane.index, index, measure) }
    }
}

/// For each lane, the least [`count`] that may reach its threshold against so many `rows`.
#[inline(never)]
fn least_counts<S: BitParallel>(scorer: S, lanes: &[Lane], rows: u32) -> [u32; MOST_LANES] {
    let mut counts = [0; MOST_LANES];
    for (low, lane) in counts.iter_mut().zip(lanes) {
        let mut high = lane.len + S::losses([0_u32; 2]).map_or(0, |_| lane.len.min(rows)) + 1;
        while *low < high {
            let middle = low.midpoint(high);
            match scorer.may_reach(
                measure_of::<S>(middle, lane.len, rows),
                lane.len,
                rows,
                lane.prefilter,
            ) {
                true => high = middle,
                false => *low = middle + 1,
            }
        }
    }
    counts
}

#[inline(always)]
fn sweep<
    S: BitParallel,
    I: Simd,
    V: Vector<I>,
    T: Copy + Into<u32>,
    const W: usize,
    const G: usize,
    const N: usize,
>(
    simd: I,
    masks: &Masks<'_, N>,
    symbols: &[T],
) -> [TableRow<V, W>; G] {
    let all = V::of(simd, u64::MAX);
    let mut rows = [start_row::<S, V, W>(&[all; W]); G];
    let first = [V::first_carries::<S>(simd, 0), V::first_carries::<S>(simd, 1)];
    for &symbol in symbols {
        for (group, row) in rows.iter_mut().enumerate() {
            step::<S, I, V, W>(row, masks.of(symbol), group, first);
        }
    }
    rows
}
