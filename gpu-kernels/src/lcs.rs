//! Longest common subsequence, as a scorer of the [text layer](crate::text).
//!
//! A row of the table is a bit vector `V`, with a zero where the row's value steps up, so the length
//! is the count of zeros after the last row.

use crate::device::carry::{Adder, Limb};
use crate::device::{Module, unroll};
use crate::text::scorer::{Recurrence, Row, Scorer};

/// Its measure is the length, and its score `2·length / (|a| + |b|)`.
#[derive(Clone, Copy)]
pub struct Lcs;

impl Recurrence for Lcs {
    const VECTORS: usize = 1;
    const FIRST_CARRIES: [u32; 2] = [0; 2];

    #[inline(always)]
    fn start<L: Limb>(columns: L) -> [L; 2] {
        [columns; 2]
    }

    /// With `U = V & M`, the next row is `(V + U) | (V & !U)`.
    #[inline(always)]
    fn step<L: Limb, const W: usize>(
        [v, _]: &mut Row<L, W>,
        matches: &[L; W],
        columns: Option<&[L; W]>,
        adder: &mut impl Adder<L>,
    ) {
        let mut u = *matches;
        unroll!(w < W => { u[w] = u[w] & v[w] });
        let sum = adder.add(0, v, &u);
        unroll!(w < W => {
            v[w] = match columns {
                Some(columns) => (sum[w] | adder.without(v[w], u[w])) & columns[w],
                None => sum[w] | (v[w] & !u[w]),
            }
        });
    }

    #[inline(always)]
    fn gains<L: Limb>([v, _]: [L; 2]) -> L {
        !v
    }

    #[inline(always)]
    fn finish(tally: i32, _rows: u32) -> u32 {
        tally as u32
    }
}

impl Scorer for Lcs {
    const MODULE: Module = Module::Lcs;
    const MISSED: u32 = 0;

    #[inline(always)]
    fn score(lcs: u32, a: u32, b: u32) -> f64 {
        if a + b == 0 { 1.0 } else { f64::from(2 * lcs) / f64::from(a + b) }
    }

    #[inline(always)]
    fn best(a: u32, b: u32) -> u32 {
        a.min(b)
    }

    #[inline(always)]
    fn screen(floor: f64) -> f32 {
        (floor * 0.499_999) as f32
    }

    #[inline(always)]
    fn may_reach(lcs: u32, a: u32, b: u32, screen: f32) -> bool {
        lcs as f32 >= screen * (a + b) as f32
    }

    #[inline(always)]
    fn slack(floor: f64, longer: u32, shorter: u32) -> u32 {
        // Rounding down errs towards a wider band.
        shorter.saturating_sub((floor * 0.5 * f64::from(longer + shorter)) as u32)
    }
}

crate::text::scorer_entries!(Lcs, "lcs");
