//! Fronts, and the step from one to the next.
//!
//! A *front* has, for each diagonal, how many symbols of `a` can be passed with so many edits.

use super::{Slide, TextPair};
use crate::device::{Span, WARP};
use crate::index::filter::Edits;

/// The entry of a diagonal that cannot be reached.
const NEVER: i32 = i32::MIN / 2;
/// The entries of that kind at either end of a front. They spare the next step any test of its bounds.
const MARGIN: i32 = 2;

/// The kinds of edit. Where several lead equally far, the first is taken, as RapidFuzz does.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    /// Passes a symbol of `a`.
    Delete,
    /// Passes one of each.
    Substitute,
    /// Passes a symbol of `b`.
    Insert,
}

/// The diagonals from `low` to `high`, both included.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Diagonals {
    pub low: i32,
    pub high: i32,
}

/// The cells from which some diagonals can be reached within so many edits. No others need computing.
#[derive(Clone, Copy)]
pub struct Cone {
    /// The diagonals.
    pub goal: Diagonals,
    /// The edits.
    pub edits: u32,
}

impl Cone {
    /// The cone of one diagonal.
    #[inline(always)]
    pub fn towards(diagonal: i32, edits: u32) -> Self {
        Self { goal: Diagonals { low: diagonal, high: diagonal }, edits }
    }

    /// Its diagonals after so many `edits`, which are no more than its own.
    #[inline(always)]
    pub fn after(self, pair: TextPair, edits: u32) -> Diagonals {
        let spare = (self.edits - edits) as i32;
        Diagonals {
            low: (self.goal.low - spare).max(-(edits.min(pair.a.len) as i32)),
            high: (self.goal.high + spare).min(edits.min(pair.b.len) as i32),
        }
    }
}

/// A front in memory.
#[derive(Clone, Copy)]
pub struct Front {
    /// Its entries, with their margins.
    pub entries: Span<i32>,
    /// Its diagonals.
    pub diagonals: Diagonals,
}

impl Front {
    /// The memory for so many diagonals.
    #[inline(always)]
    pub const fn words(diagonals: u32) -> u32 {
        diagonals + 2 * MARGIN as u32
    }

    #[inline(always)]
    pub(super) unsafe fn at(self, diagonal: i32) -> *mut i32 {
        self.entries.at((diagonal - self.diagonals.low + MARGIN) as u32 as usize)
    }

    #[inline(always)]
    pub(super) unsafe fn write_margins(self, group: &impl Slide) {
        let Diagonals { low, high } = self.diagonals;
        if group.place().0 == 0 {
            *self.at(low - 2) = NEVER;
            *self.at(low - 1) = NEVER;
            *self.at(high + 1) = NEVER;
            *self.at(high + 2) = NEVER;
        }
    }

    /// Copies `some` diagonals from another front.
    #[inline(always)]
    pub unsafe fn copy(self, group: &impl Slide, from: Self, some: Diagonals) {
        let (own, threads) = group.place();
        let mut diagonal = some.low + own as i32;
        while diagonal <= some.high {
            *self.at(diagonal) = *from.at(diagonal);
            diagonal += threads as i32;
        }
    }

    /// Fills this front from a wider one. Without that it is the first front of a pair that has no common start.
    #[inline(always)]
    pub unsafe fn start(self, group: &impl Slide, wider: Option<Self>) {
        self.write_margins(group);
        match wider {
            Some(wider) => self.copy(group, wider, self.diagonals),
            None if group.place().0 == 0 => *self.at(0) = 0,
            None => {}
        }
        group.sync();
    }

    /// The edit that leads from this front farthest along `diagonal`, and how far in `a` that is.
    #[inline(always)]
    pub unsafe fn best_move(self, metric: Edits, diagonal: i32) -> (Move, i32) {
        let deleting = *self.at(diagonal + 1) + 1;
        let substituting = if metric == Edits::Indel { NEVER } else { *self.at(diagonal) + 1 };
        let inserting = *self.at(diagonal - 1);
        let best = deleting.max(substituting).max(inserting);
        let chosen = if best == substituting { Move::Substitute } else { Move::Insert };
        (if best == deleting { Move::Delete } else { chosen }, best)
    }

    /// Fills this front, which has so many `edits`, from the one `before` it. Returns the most symbols of both
    /// sequences that this thread's diagonals have passed.
    #[inline(always)]
    pub unsafe fn advance(
        self,
        group: &impl Slide,
        pair: TextPair,
        metric: Edits,
        before: Self,
        edits: u32,
    ) -> u32 {
        let Diagonals { low, high } = self.diagonals;
        let (own, threads) = group.place();
        // Without substitutions each edit changes the diagonal, so only every other one can be reached.
        let skipped = i32::from(metric == Edits::Indel);
        let stride = 1 + skipped;
        let mut diagonal = low + ((low + edits as i32) & skipped) + own as i32 * stride;
        let mut farthest = 0;
        self.write_margins(group);
        while diagonal - (own % WARP) as i32 * stride <= high {
            let is_own = diagonal <= high;
            let end =
                if is_own { (pair.a.len as i32).min(pair.b.len as i32 - diagonal) } else { 0 };
            let mut i = if is_own { before.best_move(metric, diagonal).1.min(end) } else { 0 };
            i += group.slide::<false>(pair, i as u32, (i + diagonal) as u32, (end - i) as u32)
                as i32;
            if is_own {
                *self.at(diagonal) = i;
                farthest = farthest.max((2 * i + diagonal) as u32);
            }
            diagonal += threads as i32 * stride;
        }
        group.sync();
        farthest
    }
}

/// Memory for two fronts, which take turns.
#[inline(always)]
pub fn alternating(scratch: Span<i32>, edits: u32) -> Span<i32> {
    let half = scratch.len() / 2;
    scratch.part(edits as usize % 2 * half, half)
}
