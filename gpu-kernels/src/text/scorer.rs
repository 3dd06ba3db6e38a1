//! What the kernels need to know about a bit-parallel scorer.
//!
//! A [`Recurrence`] yields a pair's *measure*, such as a length or a distance. A [`BitParallel`] scorer
//! turns that into a *rank key*, which is never negative, and higher for a better pair. A pair passes if its
//! key reaches a *threshold*. Both are symmetric, so a kernel may take either sequence as its columns.

use crate::device::carry::{Adder, Limb};
use crate::device::{Module, unroll};
use crate::index::filter::Edits;

/// `W` words of a row of the table, in each of up to two vectors.
pub type TableRow<L, const W: usize> = [[L; W]; 2];

/// A dynamic program whose rows are vectors of bits.
pub trait Recurrence: Copy + Send + Sync + 'static {
    /// The vectors in a row, and the chains of carries between its words: 1 or 2.
    const VECTORS: usize;
    /// The time of a step, counted in those of LCS.
    const COST: u32;
    /// What 32 rows carry into the first column.
    const FIRST_CARRIES: [u32; 2];
    /// Whether a row that matches nothing changes nothing. The wavefront pads its strips with such rows.
    const IGNORES_EMPTY_ROWS: bool;

    /// A word of each vector before the first row, where `columns` are those in use.
    fn start<L: Limb>(columns: L) -> [L; 2];

    /// Takes `row` down by a symbol that equals those of the columns in `matches`. With `columns`,
    /// the other bits separate sequences that share the words, and nothing may cross them.
    fn step<L: Limb, const W: usize>(
        row: &mut TableRow<L, W>,
        matches: &[L; W],
        columns: Option<&[L; W]>,
        adder: &mut impl Adder<L>,
    );

    /// The columns at which the row's value gets better by 1.
    fn gains<L: Limb>(word: [L; 2]) -> L;

    /// Those at which it gets worse by 1, if it can.
    #[inline(always)]
    fn losses<L: Limb>(_word: [L; 2]) -> Option<L> {
        None
    }

    /// The measure, from the *tally* of the last row, which is its gains less its losses.
    fn finish(tally: i32, rows: u32) -> u32;
}

/// A rank key, given a measure and the two lengths. It never falls as the tally rises. The value of
/// the type chooses between formulas that share the kernels.
pub trait BitParallel: Recurrence {
    /// The PTX module that has its kernels.
    const MODULE: Module;
    /// What a matrix holds for a pair below the cutoff.
    const MISSED: u32;
    /// The edits that it counts.
    const EDITS: Edits;

    /// The measure of a pair of these lengths that is so many `edits` apart.
    fn measure_of(edits: u32, a: u32, b: u32) -> u32;

    /// The other way round.
    fn edits_of(measure: u32, a: u32, b: u32) -> u32;

    /// The rank key.
    fn rank_key(self, measure: u32, a: u32, b: u32) -> f64;

    /// Converts between the rank key and the reported score. It is its own inverse.
    #[inline(always)]
    fn reported(self, key: f64) -> f64 {
        key
    }

    /// The best measure that these lengths allow. Its key falls as they move apart.
    #[inline(always)]
    fn best(a: u32, b: u32) -> u32 {
        Self::measure_of(a.abs_diff(b), a, b)
    }

    /// Turns a threshold into the number that [`may_reach`](Self::may_reach) takes. That number is never
    /// negative, and rises with the threshold.
    fn prefilter(self, threshold: f64) -> f32;

    /// A quick test that never rejects a pair whose key reaches the threshold. It spares most pairs the
    /// exact key, which is slow on GPUs with few double-precision units.
    fn may_reach(self, measure: u32, a: u32, b: u32, prefilter: f32) -> bool;

    /// The half-width of the band: how far an alignment that reaches `threshold` can stray outside the
    /// two diagonals through the table's corners.
    fn half_width(self, threshold: f64, longer: u32, shorter: u32) -> u32;

    /// Whether lengths alone leave a chance to some sequence with a length in `a` and some in `b`.
    #[inline(always)]
    fn lengths_may_reach(self, a: (u32, u32), b: (u32, u32), prefilter: f32) -> bool {
        let closest_b = a.0.max(b.0).min(b.1);
        let closest_a = closest_b.max(a.0).min(a.1);
        self.may_reach(Self::best(closest_a, closest_b), closest_a, closest_b, prefilter)
    }
}

/// The row before the first.
#[inline(always)]
pub fn start_row<R: Recurrence, L: Limb, const W: usize>(columns: &[L; W]) -> TableRow<L, W> {
    let mut row = [*columns; 2];
    unroll!(w < W => { [row[0][w], row[1][w]] = R::start(columns[w]) });
    row
}

/// The tally of some `columns` of one word.
#[inline(always)]
pub fn tally<R: Recurrence>(word: [u32; 2], columns: u32) -> i32 {
    let losses = R::losses(word).unwrap_or(0);
    (R::gains(word) & columns).count_ones() as i32 - (losses & columns).count_ones() as i32
}

/// A word with its lowest `count` bits set, or all of them.
#[inline(always)]
pub fn low_bits(count: u32) -> u32 {
    !u32::MAX.unbounded_shl(count)
}
