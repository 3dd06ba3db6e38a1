//! The OSA distances of a grid, with a query in each lane of the processor's vectors.
//!
//! The step is that of [`osa`](gpu_kernels::scorers::osa). A query that is longer than a lane is cut into strips of
//! a few words, and each row of the targets keeps its carries for the next strip.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32, u32x16, u64x8};
use gpu_kernels::multipass::MultiPass;
use gpu_kernels::scorers::osa::OsaRow;

use super::masks::Masks;
use super::tiles::{VECTOR_BITS, for_each_tile, lane_bits, symbols};
use super::vector::{Vector, in_use};
use crate::text::input::SizeBound;
use crate::text::verify::{Grid, Poll};
use crate::{Result, reserve};

/// The most symbols in a query or a target. It bounds the memory of the carries, and the time between polls.
pub const LONGEST: u32 = 1 << 15;
/// About the most rows in a task. Their carries stay in a core's cache.
const TASK: SizeBound = SizeBound { sequences: usize::MAX, symbols: 8192 };
/// The words in a strip of a long query.
const STRIP: usize = 4;

/// The bits of one vector.
type VectorBits = [u64; VECTOR_BITS / 64];

/// The scorer's edits are those of OSA.
pub unsafe fn compare(scorer: impl MultiPass, grid: &Grid) -> Result<()> {
    for_each_tile(grid, false, |len| VECTOR_BITS / lane_bits(len), TASK, &|tile, rows| {
        let [queries, targets] = [tile, rows].map(|side| Vec::from_iter(symbols(side)));
        let counts = counts(lane_bits(tile.lens().1), &queries, &targets, grid.env.poll)?;
        for (&(target, rows), counts) in targets.iter().zip(counts.chunks(queries.len())) {
            for (&(query, columns), count) in queries.iter().zip(counts) {
                let [a, b] = [columns.len() as u32, rows.len() as u32];
                // The last row starts at b, and the count less a is its rises less its falls.
                let key = scorer.key_at(b + count - a, a, b);
                grid.sink.put_key(query, target, key, scorer.reported(key));
            }
        }
        Ok(())
    })
}

/// A sequence's index, and its symbols.
type Listed<'a> = (u32, &'a [u32]);

/// For each target and each query, the columns of the last row that rise, and those that do not fall.
fn counts(bits: usize, queries: &[Listed], targets: &[Listed], poll: Poll) -> Result<Vec<u32>> {
    let longest = queries[queries.len() - 1].1.len();
    let mut counts = reserve::filled(queries.len() * targets.len(), 0)?;
    let rows =
        if longest > 64 * STRIP { targets.iter().map(|target| target.1.len()).sum() } else { 0 };
    // Before the first column, each row of each lane has grown, which is bit 0.
    let mut carries = reserve::filled(rows, [1; _])?;
    for first in (0..longest).step_by(64 * STRIP) {
        poll()?;
        let rests = queries.iter().map(|(_, query)| query.get(first..).unwrap_or_default());
        let strips = Vec::from_iter(rests.map(|rest| &rest[..rest.len().min(64 * STRIP)]));
        /// The lanes' vector, and the words in the strip.
        macro_rules! run {
            ($vector:ident, $words:expr) => {
                Masks::<{ $words * VECTOR_BITS / 64 }>::with(|masks| {
                    for (lane, strip) in strips.iter().enumerate() {
                        masks.add_lane(lane * bits, bits, VECTOR_BITS, strip);
                    }
                    dispatch!(Level::new(), simd => sweep::<_, $vector<_>, $words, _>(simd, masks, &strips, targets, &mut carries, &mut counts))
                })
            };
        }
        match (bits, longest - first) {
            (16, _) => run!(u16x32, 1),
            (32, _) => run!(u32x16, 1),
            (_, ..=64) => run!(u64x8, 1),
            (_, ..=128) => run!(u64x8, 2),
            _ => run!(u64x8, STRIP),
        }?;
    }
    Ok(counts)
}

/// Runs each target down the lanes' `strips`, which have `W` words, and adds to the `counts`. If there are `carries`,
/// each row has a bit there for each of the step's three chains.
#[inline(always)]
fn sweep<I: Simd, V: Vector<I>, const W: usize, const N: usize>(
    simd: I,
    masks: &Masks<'_, N>,
    strips: &[&[u32]],
    targets: &[Listed],
    carries: &mut [VectorBits],
    counts: &mut [u32],
) {
    let zero = V::of(simd, 0);
    let one = V::of(simd, 1);
    let columns: [V; W] = in_use(simd, strips.iter().map(|strip| strip.len() as u32));
    let mut carries = carries.iter_mut();
    for (&(_, rows), counts) in targets.iter().zip(counts.chunks_mut(strips.len())) {
        let mut words = [OsaRow::first(zero); W];
        for &symbol in rows {
            let kept = if V::BITS == 64 { carries.next() } else { None };
            let mut chains = [one, zero, zero];
            if let Some(kept) = &kept {
                let bits = V::load(simd, &kept[..], 0);
                chains = [bits & one, bits >> 1 & one, bits >> 2];
            }
            for (w, word) in words.iter_mut().enumerate() {
                let matches = V::load(simd, masks.of(symbol), w);
                word.step(
                    matches,
                    chains[1],
                    #[inline(always)]
                    |a, b| a + b,
                    #[inline(always)]
                    |chain, bits| {
                        (bits + bits) | std::mem::replace(&mut chains[chain], bits >> (V::BITS - 1))
                    },
                );
            }
            if let Some(kept) = kept {
                let bits = chains[0] | chains[1] << 1 | chains[2] << 2;
                kept.copy_from_slice(bytemuck::cast_slice(bits.as_slice()));
            }
        }
        let mut sums = zero;
        for (word, &columns) in words.iter().zip(&columns) {
            sums += (word.rises & columns).count_ones() + (!word.falls & columns).count_ones();
        }
        for (count, &sum) in counts.iter_mut().zip(sums.as_slice()) {
            *count += sum.into() as u32;
        }
    }
}
