//! The shared base of the multi-pass metrics.
//!
//! A metric supplies its distance and its maximum. This derives the four forms, and a prefilter by the
//! bag distance (Bartolini et al., 2002): symbols without an equal one in the other sequence need an edit.

use super::form::Form;
use crate::device::Module;
use crate::index::filter::Edits;
use crate::multipass::{GIVEN, IDLE, MultiPass, Passes, Profile, Sketch, Strided};

/// A distance from one sequence to another.
pub trait Distance: Copy + Send + Sync + 'static {
    /// The PTX module that has its kernels.
    const MODULE: Module;
    /// The time of one cell of its table, counted in cells of LCS. `None` if it fills no table.
    const CELL_COST: Option<u32> = None;
    /// The words of scratch memory that it needs for each symbol of the pair.
    const SCRATCH: u32 = 0;
    /// The edits that it counts, if an index can find its pairs.
    const EDITS: Option<Edits> = None;
    /// Whether an empty sequence has a normalized distance of 1 to any other, although the maximum is 0.
    const EMPTY_IS_FARTHEST: bool = false;

    /// The distance between sequences of these lengths that have no symbol in common.
    #[inline(always)]
    fn maximum(self, a: u32, b: u32) -> u64 {
        a.max(b).into()
    }

    /// The distance from the first of `pair` to the second.
    unsafe fn distance(self, group: &impl Passes, pair: [Strided; 2], scratch: Strided) -> u64;
}

/// The scorer that reports a distance in one form.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InForm<D>(pub Form, pub D);

impl<D: Distance> InForm<D> {
    /// The rank key of a `distance` between sequences of these lengths.
    #[inline(always)]
    fn key_of(self, distance: u64, a: u32, b: u32) -> f64 {
        let maximum = self.1.maximum(a, b) as f64;
        let share = if D::EMPTY_IS_FARTHEST && a.min(b) == 0 {
            f64::from(u32::from(a != b))
        } else {
            distance as f64 / maximum.max(1.0)
        };
        self.0.rank_key(distance as f64, maximum, share)
    }
}

impl<D: Distance> MultiPass for InForm<D> {
    const MODULE: Module = D::MODULE;
    const EDITS: Option<Edits> = D::EDITS;

    fn key_at(self, edits: u32, a: u32, b: u32) -> f64 {
        self.key_of(edits.into(), a, b)
    }

    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        D::SCRATCH * words + 1
    }

    #[inline(always)]
    fn cost(self, _words: u32) -> u32 {
        D::CELL_COST.unwrap_or(1)
    }

    fn repays_sketch(self) -> bool {
        D::CELL_COST.is_some()
    }

    #[inline(always)]
    fn is_linear(self) -> bool {
        D::CELL_COST.is_none()
    }

    #[inline(always)]
    fn reported(self, key: f64) -> f64 {
        self.0.reported(key)
    }

    #[inline(always)]
    fn prefilter(self, threshold: f64) -> f32 {
        self.0.allowed(threshold, 0) as f32
    }

    #[inline(always)]
    fn may_reach(self, a: &Sketch, b: &Sketch, prefilter: f32) -> bool {
        let common = a.most_common(b);
        let least = self.1.maximum(a.len - common, b.len - common) as f32;
        let maximum = self.1.maximum(a.len, b.len) as f32;
        let allowed = match self.0 {
            Form::Distance => prefilter,
            Form::Similarity => prefilter + maximum,
            Form::NormalizedDistance | Form::NormalizedSimilarity => prefilter * maximum,
        };
        // The margin covers the rounding of single precision.
        least <= allowed + 1e-6 * maximum
    }

    #[inline(always)]
    unsafe fn rank_key(
        self,
        group: &impl Passes,
        [a, b]: [Profile; 2],
        threshold: f64,
        scratch: Strided,
    ) -> f64 {
        let prefilter = self.prefilter(threshold);
        if threshold == IDLE || !self.may_reach(&a.header().sketch, &b.header().sketch, prefilter) {
            return 0.0;
        }
        let pair = [a.spelling(GIVEN), b.spelling(GIVEN)];
        self.key_of(self.1.distance(group, pair, scratch), pair[0].len, pair[1].len)
    }
}
