//! Levenshtein distance, by the bit-vector algorithm of Myers (1999).
//!
//! Neighbours in a row of the table differ by at most 1. So a row is two vectors: the columns at
//! which the distance rises, and those at which it falls. A step first finds where the new row lies
//! below the old one and where above it, and each of those is a chain of carries to the right.

use crate::device::carry::{Adder, Limb};
use crate::device::{Module, unroll};
use crate::index::filter::Edits;
use crate::scorers::form::Form;
use crate::text::{BitParallel, Recurrence, TableRow};

/// The scorer. Its measure is the fewest insertions, deletions and substitutions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Levenshtein(pub Form);

impl Recurrence for Levenshtein {
    const VECTORS: usize = 2;
    const COST: u32 = 3;
    /// Before the first column, each row is one further than the last.
    const FIRST_CARRIES: [u32; 2] = [0, u32::MAX];
    const IGNORES_EMPTY_ROWS: bool = false;

    #[inline(always)]
    fn start<L: Limb>(columns: L) -> [L; 2] {
        [columns, columns & !columns]
    }

    /// Nine operations a word. A column that separates sequences neither rises nor falls, so it
    /// stops the first chain, and it starts the second again.
    #[inline(always)]
    fn step<L: Limb, const W: usize>(
        [rises, falls]: &mut TableRow<L, W>,
        matches: &[L; W],
        columns: Option<&[L; W]>,
        adder: &mut impl Adder<L>,
    ) {
        let mut seeds = *matches;
        unroll!(w < W => { seeds[w] = seeds[w] & rises[w] });
        let mut below = adder.add(0, rises, &seeds);
        let mut above = *falls;
        unroll!(w < W => {
            above[w] = above[w] | !(below[w] | rises[w] | matches[w]);
            if let Some(columns) = columns {
                above[w] = above[w] | !columns[w];
            }
            // These are the carries that entered each column of the sum.
            below[w] = below[w] ^ (rises[w] & !matches[w]);
        });
        let above = adder.double(1, &above);
        unroll!(w < W => {
            let level = matches[w] | falls[w];
            (rises[w], falls[w]) = (below[w] | !(level | above[w]), level & above[w]);
            if let Some(columns) = columns {
                rises[w] = rises[w] & columns[w];
            }
        });
    }

    #[inline(always)]
    fn gains<L: Limb>([_, falls]: [L; 2]) -> L {
        falls
    }

    #[inline(always)]
    fn losses<L: Limb>([rises, _]: [L; 2]) -> Option<L> {
        Some(rises)
    }

    #[inline(always)]
    fn finish(tally: i32, rows: u32) -> u32 {
        (rows as i32 - tally) as u32
    }
}

impl BitParallel for Levenshtein {
    const MODULE: Module = Module::Levenshtein;
    const MISSED: u32 = u32::MAX;
    const EDITS: Edits = Edits::Levenshtein;

    #[inline(always)]
    fn edits_of(distance: u32, _a: u32, _b: u32) -> u32 {
        distance
    }

    #[inline(always)]
    fn measure_of(edits: u32, _a: u32, _b: u32) -> u32 {
        edits
    }

    #[inline(always)]
    fn rank_key(self, distance: u32, a: u32, b: u32) -> f64 {
        let longer = a.max(b);
        let share = f64::from(distance) / f64::from(longer.max(1));
        self.0.rank_key(distance.into(), longer.into(), share)
    }

    #[inline(always)]
    fn reported(self, key: f64) -> f64 {
        self.0.reported(key)
    }

    /// The inverse of the allowed distance, which is a share of the longer length if the form is normalized.
    #[inline(always)]
    fn prefilter(self, threshold: f64) -> f32 {
        let allowed = self.0.allowed(threshold, 0) as f32;
        if self.0 == Form::Similarity { 0.0 } else { 0.999_999 / allowed }
    }

    #[inline(always)]
    fn may_reach(self, distance: u32, a: u32, b: u32, prefilter: f32) -> bool {
        let units = a.max(b).min(if self.0.is_normalized() { u32::MAX } else { 0 }).max(1);
        distance as f32 * prefilter <= units as f32
    }

    /// Each diagonal further out takes an insertion and a deletion.
    #[inline(always)]
    fn half_width(self, threshold: f64, longer: u32, shorter: u32) -> u32 {
        self.0.most_edits(threshold, longer).saturating_sub(longer - shorter) / 2
    }
}

crate::text::scorer_exports!(Levenshtein, "levenshtein");
