//! Short sequences against many others, with one in each lane of the processor's vectors: inter-sequence
//! vectorization (Rognes, 2011).
//!
//! One table of masks serves all the sequences that run down a [tile](super::tiles) as rows. A sequence of
//! over 64 symbols has the same lane of several vectors. The widest instructions that the processor
//! has are chosen at run time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u16x32, u32x16, u64x4, u64x8};
use gpu_kernels::device::partition_point;
use gpu_kernels::text::{BitParallel, ScoredPair, Sink, Text, start_row};

use super::masks::{Masks, with_symbols};
use super::tiles::for_each_tile;
use super::vector::{Vector, count, in_use, measure_of, step};
use crate::Result;
use crate::text::input::{SizeBound, SortedRange};
use crate::text::verify::Grid;

/// The most rows that one task takes.
const TASK: SizeBound = SizeBound { sequences: 8192, symbols: 1 << 17 };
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

/// The rows are the grid's targets, or its queries if they are `swapped`.
pub unsafe fn compare(scorer: impl BitParallel, grid: &Grid, swapped: bool) -> Result<()> {
    for_each_tile(grid, swapped, lanes_for, TASK, &|columns, rows| {
        let sink = grid.sink;
        let lane = |(index, text): (u32, Text)| {
            let threshold = if swapped { sink.cutoff } else { sink.threshold(index) };
            Lane { index, text, prefilter: scorer.prefilter(threshold) }
        };
        let lanes = Vec::from_iter(columns.texts().map(lane));
        let prefilter = lanes.iter().map(|lane| lane.prefilter).fold(f32::INFINITY, f32::min);
        let lens = columns.lens();
        // The rows are in order of length, so those that may reach a threshold lie together.
        let misses = |lengths| !scorer.lengths_may_reach(lens, lengths, prefilter);
        let (shortest, longest) = rows.lens();
        let first = partition_point(rows.count(), |at| misses((shortest, rows.len_at(at))));
        let end = partition_point(rows.count(), |at| !misses((rows.len_at(at), longest)));
        if first >= end {
            return Ok(());
        }
        LaneTile { scorer, lanes, rows: rows.part(first..end), sink, swapped }.dispatch()
    })
}

/// One tile against some rows.
struct LaneTile<'a, S> {
    scorer: S,
    /// From the shortest. There is at least one.
    lanes: Vec<Lane>,
    rows: SortedRange<'a>,
    sink: Sink,
    swapped: bool,
}

/// The sequence in one lane.
struct Lane {
    index: u32,
    text: Text,
    prefilter: f32,
}

impl<S: BitParallel> LaneTile<'_, S> {
    fn longest(&self) -> u32 {
        self.lanes[self.lanes.len() - 1].text.len
    }

    unsafe fn dispatch(&self) -> Result<()> {
        /// The lanes' vector, the vectors for a sequence and for the tile, and the tile's 64-bit words.
        macro_rules! run {
            ($vector:ident, $each:literal, $all:literal, $words:literal) => {
                Masks::<$words>::with(|masks| {
                    self.enter::<$words>(masks, $words * 64 / $all, $each);
                    dispatch!(Level::new(), simd => self.run::<_, $vector<_>, $each, { $all / $each }, $words>(simd, masks));
                })
            };
        }
        match self.longest() {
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

    /// Enters the tile's sequences in `masks`. Each has a lane in each of `words` vectors of so many `bits`.
    unsafe fn enter<const N: usize>(&self, masks: &mut Masks<'_, N>, bits: usize, words: usize) {
        let lane_bits = N * 64 / (lanes_for(self.longest()) * words);
        for (before, lane) in (0..).step_by(lane_bits).zip(&self.lanes) {
            let first = before / bits * words * bits + before % bits;
            with_symbols!(lane.text, |symbols| masks.add_lane(first, lane_bits, bits, symbols));
        }
    }

    /// Runs the rows down a tile of `G` groups of lanes, each with `W` vectors of type `V`.
    #[inline(always)]
    unsafe fn run<I: Simd, V: Vector<I>, const W: usize, const G: usize, const N: usize>(
        &self,
        simd: I,
        masks: &Masks<'_, N>,
    ) {
        let Self { scorer, ref lanes, ref sink, swapped, .. } = *self;
        let first_index = lanes.iter().map(|lane| lane.index).min().unwrap_or(0);
        let mut columns = [[V::of(simd, 0); W]; G];
        for (columns, lanes) in columns.iter_mut().zip(lanes.chunks(V::LEN)) {
            *columns = in_use(simd, lanes.iter().map(|lane| lane.text.len));
        }
        let start = start_row::<S, V, W>(&[V::of(simd, u64::MAX); W]);
        let first = [V::first_carries::<S>(simd, 0), V::first_carries::<S>(simd, 1)];
        let mut needed = [V::of(simd, u64::MAX); G];
        let mut needed_for = None;
        let symbols = self.rows.piece.view();
        for &index in self.rows.indices() {
            if !swapped && sink.is_behind(first_index, index) {
                continue;
            }
            let text @ Text { len, .. } = self.rows.piece.text(symbols, index);
            if sink.matrix.is_empty() && needed_for.replace(len) != Some(len) {
                let least = least_counts(scorer, lanes, len);
                for (i, &least) in least[..lanes.len()].iter().enumerate() {
                    needed[i / V::LEN][i % V::LEN] = V::element(least.into());
                }
            }
            let mut rows = [start; G];
            with_symbols!(text, |symbols| for &symbol in symbols {
                for (group, row) in rows.iter_mut().enumerate() {
                    step::<S, I, V, W>(row, masks.of(symbol), group, first);
                }
            });
            let pair =
                |own: &Lane| ScoredPair::new([own.index, index], swapped, [own.text.len, len]);
            let measure = |own: &Lane, count: u64| measure_of::<S>(count as u32, own.text.len, len);
            for group in 0..G {
                let counts = count::<S, I, V, W>(&rows[group], &columns[group]);
                let lanes = lanes.get(group * V::LEN..).unwrap_or_default();
                if !sink.matrix.is_empty() {
                    for (lane, &count) in lanes.iter().zip(counts.as_slice()) {
                        sink.finish_cell(scorer, pair(lane), measure(lane, count.into()));
                    }
                    continue;
                }
                let mut passed = counts.simd_ge(needed[group]).to_bitmask();
                while passed != 0 {
                    let i = passed.trailing_zeros() as usize;
                    sink.put(scorer, pair(&lanes[i]), measure(&lanes[i], counts[i].into()));
                    passed &= passed - 1;
                }
            }
        }
    }
}

/// For each lane, the least [`count`] that may reach its threshold against so many `rows`.
#[inline(never)]
fn least_counts<S: BitParallel>(scorer: S, lanes: &[Lane], rows: u32) -> [u32; MOST_LANES] {
    let mut counts = [0; MOST_LANES];
    for (least, &Lane { text: Text { len, .. }, prefilter, .. }) in counts.iter_mut().zip(lanes) {
        let most = len + S::losses([0_u32; 2]).map_or(0, |_| len.min(rows));
        let measure = |count: usize| measure_of::<S>(count as u32, len, rows);
        let misses = |count| !scorer.may_reach(measure(count), len, rows, prefilter);
        *least = partition_point(most as usize + 1, misses) as u32;
    }
    counts
}
