//! Longest common subsequence, by the bit-vector algorithm of Crochemore et al. (2001) and Hyyrö (2004).
//!
//! A row of the table rises by 0 or 1 at each column. So it is a bit vector `V`, with a zero where it rises,
//! and one addition takes it down a row. The length is the number of zeros after the last row.

use crate::device::carry::{Adder, Limb};
use crate::device::{Module, unroll};
use crate::index::filter::Edits;
use crate::scorers::form::Form;
use crate::text::{BitParallel, Recurrence, TableRow};

/// The scorers whose measure is the LCS length.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lcs {
    /// `2·length / (|a| + |b|)`.
    Similarity,
    /// The same as a percentage, rounded as RapidFuzz's `ratio` is.
    Ratio,
    /// That, but 0 for two empty sequences.
    QuickRatio,
    /// The Indel distance: the symbols of both sequences that are not in the subsequence.
    Indel(Form),
    /// The LCS distance: the symbols of the longer sequence that are not in it.
    Longer(Form),
}

impl Lcs {
    /// The least similarity of a pair that reaches `threshold`, rounded down.
    #[inline(always)]
    fn similarity(self, threshold: f64) -> f64 {
        match self {
            Self::Similarity => threshold,
            Self::Ratio | Self::QuickRatio => threshold * 0.009_999_999_999,
            Self::Indel(form) | Self::Longer(form) if form.is_normalized() => {
                (1.0 - form.allowed(threshold, 0)).max(0.0)
            }
            Self::Indel(_) | Self::Longer(_) => 0.0,
        }
    }
}

impl Recurrence for Lcs {
    const VECTORS: usize = 1;
    const COST: u32 = 1;
    const FIRST_CARRIES: [u32; 2] = [0; 2];
    const IGNORES_EMPTY_ROWS: bool = true;

    #[inline(always)]
    fn start<L: Limb>(columns: L) -> [L; 2] {
        [columns; 2]
    }

    /// With `U = V & M`, the next row is `(V + U) | (V & !U)`.
    #[inline(always)]
    fn step<L: Limb, const W: usize>(
        [v, _]: &mut TableRow<L, W>,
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

impl BitParallel for Lcs {
    const MODULE: Module = Module::Lcs;
    const MISSED: u32 = 0;
    const EDITS: Edits = Edits::Indel;

    #[inline(always)]
    fn edits_of(lcs: u32, a: u32, b: u32) -> u32 {
        a + b - 2 * lcs
    }

    #[inline(always)]
    fn measure_of(edits: u32, a: u32, b: u32) -> u32 {
        (a + b - edits) / 2
    }

    #[inline(always)]
    fn rank_key(self, lcs: u32, a: u32, b: u32) -> f64 {
        let (part, whole) = match self {
            Self::Similarity => (2 * lcs, a + b),
            Self::Longer(_) => (a.max(b) - lcs, a.max(b)),
            _ => (a + b - 2 * lcs, a + b),
        };
        let share = f64::from(part) / f64::from(whole.max(1));
        match self {
            Self::Similarity if whole == 0 => 1.0,
            Self::Similarity => share,
            Self::QuickRatio if whole == 0 => 0.0,
            Self::Ratio | Self::QuickRatio => (1.0 - share) * 100.0,
            Self::Indel(form) | Self::Longer(form) => {
                form.rank_key(part.into(), whole.into(), share)
            }
        }
    }

    #[inline(always)]
    fn reported(self, key: f64) -> f64 {
        match self {
            Self::Indel(form) | Self::Longer(form) => form.reported(key),
            _ => key,
        }
    }

    #[inline(always)]
    fn prefilter(self, threshold: f64) -> f32 {
        (self.similarity(threshold) * 0.499_999) as f32
    }

    #[inline(always)]
    fn may_reach(self, lcs: u32, a: u32, b: u32, prefilter: f32) -> bool {
        lcs as f32 >= prefilter * (a + b) as f32
    }

    #[inline(always)]
    fn half_width(self, threshold: f64, longer: u32, shorter: u32) -> u32 {
        // Rounding down errs towards a wider band.
        let least = match self {
            Self::Indel(form) => {
                (longer + shorter - form.most_edits(threshold, longer + shorter)) / 2
            }
            Self::Longer(form) => longer - form.most_edits(threshold, longer),
            _ => (self.similarity(threshold) * 0.5 * f64::from(longer + shorter)) as u32,
        };
        shorter.saturating_sub(least)
    }
}

crate::text::scorer_exports!(Lcs, "lcs");
