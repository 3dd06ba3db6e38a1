//! A pair, or a rectangle of a pair's table, as the kernels of this folder take it.

use super::{Cone, Front, GroupWork, Slide, TextPair};
use crate::device::Span;

/// A distance that has not been found.
pub const UNKNOWN: u32 = u32::MAX;

/// Parts of two sequences.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Part {
    /// The parts.
    pub pair: TextPair,
    /// The symbols of `a` before its part.
    pub start: u32,
    /// Their distance, or if that is being looked for, the most that matters.
    pub edits: u32,
    /// The place of their first edit in the output.
    pub first_edit: u32,
    /// Where their checkpoints start.
    pub checkpoints: u32,
    /// The words in each checkpoint.
    pub width: u32,
    /// The distance, once a front has reached the end. [`UNKNOWN`] before that.
    pub found: u32,
    /// The most symbols of both that a front has passed.
    pub farthest: u32,
}

impl Part {
    /// A part that has no place in memory yet.
    #[inline(always)]
    pub fn new(pair: TextPair, start: u32, edits: u32) -> Self {
        Self {
            pair,
            start,
            edits,
            first_edit: 0,
            checkpoints: 0,
            width: 0,
            found: UNKNOWN,
            farthest: 0,
        }
    }

    /// The cells that a path to the end can pass.
    #[inline(always)]
    pub fn cone(&self) -> Cone {
        Cone::towards(self.pair.last_diagonal(), self.edits)
    }

    /// The most diagonals that its cone has at once.
    #[inline(always)]
    pub fn widest(&self) -> u32 {
        self.edits - self.pair.last_diagonal().unsigned_abs() + 1
    }

    /// The front after so many `edits`, in the `nth` of its checkpoints. There is none for 0 edits.
    #[inline(always)]
    pub fn checkpoint(&self, all: Span<i32>, nth: u32, edits: u32) -> Option<Front> {
        (edits > 0).then(
            #[inline(always)]
            || Front {
                entries: all
                    .part((self.checkpoints + nth * self.width) as usize, self.width as usize),
                diagonals: self.cone().after(self.pair, edits),
            },
        )
    }

    /// The same without its common ends. The group is at most one warp.
    #[inline(always)]
    pub unsafe fn trimmed(self, group: &impl Slide) -> Self {
        let (common, pair) = self.pair.trimmed(group);
        Self { pair, start: self.start + common, ..self }
    }
}

/// Takes the common ends off each part, with a warp for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Trim(pub Span<Part>);

impl GroupWork for Trim {
    #[inline(always)]
    unsafe fn item(&self, group: &impl Slide, index: usize, _scratch: Span<i32>) {
        let part = self.0.get(index).trimmed(group);
        if group.place().0 == 0 {
            self.0.set(index, part);
        }
    }
}
