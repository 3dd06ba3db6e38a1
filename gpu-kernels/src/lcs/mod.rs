//! Longest common subsequence, bit-parallel.
//!
//! One sequence gives the *columns* of the dynamic-programming table and the other its *rows*. A
//! row is held as a bit vector `V`, with a zero where the row's value steps up, so the LCS length is
//! the count of zeros after the last row. [`advance`] takes `V` down one row. Three kernels differ
//! in how they spread that step over threads:
//!
//! - [`short`]: a thread for each pair, for batches of short pairs;
//! - [`tile`]: a thread for each target against a block's queries, for all-pairs work;
//! - [`wavefront`]: many warps for each pair, for everything long.

pub mod short;
pub mod sink;
pub mod text;
pub mod tile;
pub mod tuning;
pub mod wavefront;

use crate::device::carry::{Carries, Limb};
use crate::device::{entries, unroll};
use crate::primitives::each::Each;
use tile::Tiles;
use wavefront::Wavefront;

/// Takes `v` down one row, whose symbol equals those of the columns in `matches`:
/// with `U = V & M`, `V' = (V + U) | (V & !U)`.
#[inline(always)]
pub fn advance<L: Limb, const W: usize>(v: &mut [L; W], matches: &[L; W], carries: &mut Carries) {
    let mut u = *matches;
    unroll!(w < W => { u[w] = u[w] & v[w] });
    let sum = L::add(v, &u, carries);
    unroll!(w < W => { v[w] = sum[w] | (v[w] & !u[w]) });
}

entries!(Lcs, "lcs", {
    lcs_short: Each<short::ShortPairs>,
    lcs_report: Each<sink::Report>,
    lcs_tiles_1: Tiles<1>,
    lcs_tiles_2: Tiles<2>,
    lcs_tiles_4: Tiles<4>,
    lcs_tiles_8: Tiles<8>,
    lcs_tiles_16: Tiles<16>,
    lcs_tiles_32: Tiles<32>,
    lcs_wavefront_2x1: Wavefront<2, 1>,
    lcs_wavefront_4x1: Wavefront<4, 1>,
    lcs_wavefront_8x1: Wavefront<8, 1>,
    lcs_wavefront_2x2: Wavefront<2, 2>,
    lcs_wavefront_2x4: Wavefront<2, 4>,
    lcs_wavefront_2x8: Wavefront<2, 8>,
});
