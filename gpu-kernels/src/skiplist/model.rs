//! The learned index: a two-level, piecewise linear CDF that maps keys to predicted slots.
//!
//! *Knots* are quantiles of the keys, and the model interpolates linearly between them. The lower level
//! has a knot for every few slots, so it fits any keys. The upper level has a few thousand of those
//! knots, which bound the *segments*. Most keys need only the upper level. A segment that is far from
//! linear, such as one that spans the gap between two clusters, is *refined*: its keys search the lower
//! level too.
//!
//! The one floating-point step is a quotient of two converted integers. Conversion and division are
//! correctly rounded on every back end, and rounding never reverses an order. So the model is monotone
//! for all keys, and the same everywhere.

use crate::device::Span;
use crate::primitives::each::Table;
use crate::primitives::word::Word;

/// Bits of a position within a segment.
const FRACTION_BITS: u32 = 24;

/// The device view of a fitted model.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Model<W> {
    /// `knots` ascending keys, padded with the greatest word; then a bit for each segment, set if it is
    /// linear, with 64 in the low half of each word.
    pub table: Span<W>,
    /// The lower level: the knots of every segment, and the last knot.
    pub detail: Span<W>,
    /// The number of segments. With none, every key has slot 0.
    pub segments: u32,
    /// The padded number of knots in `table`: a power of two above `segments`.
    pub knots: u32,
    /// The base-2 logarithm of the number of lower-level knots in a segment.
    pub detail_bits: u32,
    /// The number of slots in a segment, times 256.
    pub scale: u64,
}

impl<W: Word> Model<W> {
    /// The `scale` that spreads `segments` evenly over `slots` slots.
    pub fn scale(slots: usize, segments: u32) -> u64 {
        ((slots as u64) << (32 - FRACTION_BITS)) / u64::from(segments.max(1))
    }

    /// The predicted slot of `key`. `table` is `self.table`, or a copy of it in shared memory.
    #[inline(always)]
    pub unsafe fn predict_slot(&self, key: W, table: &impl Table<W>) -> u32 {
        if self.segments == 0 {
            return 0;
        }
        let segment = last_at_most(table, 0, self.knots, key).min(self.segments - 1);
        let is_linear = table.word(self.knots + segment / 64).low() >> (segment % 64) & 1 == 1;
        let fraction = if is_linear {
            interpolate(table, segment, key, 1 << FRACTION_BITS)
        } else {
            let first = segment << self.detail_bits;
            let steps = 1 << (FRACTION_BITS - self.detail_bits);
            let knot = last_at_most(&self.detail, first, 1 << self.detail_bits, key);
            (knot - first) * steps + interpolate(&self.detail, knot, key, steps)
        };
        let position = u64::from(segment) << FRACTION_BITS | u64::from(fraction);
        ((position * self.scale) >> 32) as u32
    }
}

/// Binary search among the `count` knots from index `first`, for the last that is at most `key`.
/// Returns `first` if there is none. `count` is a power of two.
#[inline(always)]
unsafe fn last_at_most<W: Word>(knots: &impl Table<W>, first: u32, count: u32, key: W) -> u32 {
    let mut at = first;
    let mut step = count / 2;
    while step > 0 {
        at += if knots.word(at + step) <= key { step } else { 0 };
        step /= 2;
    }
    at
}

/// Where `key` lies between knot `at` and the next, in `0..steps`.
#[inline(always)]
unsafe fn interpolate<W: Word>(knots: &impl Table<W>, at: u32, key: W, steps: u32) -> u32 {
    let share = key.share_between(knots.word(at), knots.word(at + 1));
    ((share * steps as f32) as u32).min(steps - 1)
}
