//! Recovering the edits of a part whose distance is known.
//!
//! The path is followed back from the end, one checkpoint at a time. The group computes the cone between the
//! checkpoint and the path again, keeps all its fronts, and reads the edits from them.

use super::{Advance, Cone, Front, GroupWork, Move, Part, STRIDE, Slide};
use crate::device::Span;
use crate::index::filter::Edits;

/// An edit as it is stored: its kind in the two low bits, and above them the symbols of `a` before it.
#[inline(always)]
pub fn pack(kind: Move, position: u32) -> u32 {
    position << 2 | kind as u32
}

/// The kernel, with an item for each part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Trace {
    /// The parts, which are trimmed.
    pub parts: Span<Part>,
    /// Their checkpoints: one for each multiple of [`STRIDE`] between 0 and their distance.
    pub checkpoints: Span<i32>,
    /// Receives their edits, [packed](pack).
    pub edits: Span<u32>,
    /// Levenshtein or Indel.
    pub metric: Edits,
}

/// The memory of the fronts that are fewer than `steps` before the tip of a cone.
#[inline(always)]
const fn words_within(steps: u32) -> u32 {
    steps * (steps - 1 + Front::words(1))
}

impl Trace {
    /// The launch that makes the checkpoint with this number. It has no items yet.
    pub fn round(&self, nth: u32) -> Advance {
        let advance = Advance::new(self.parts, self.checkpoints, self.metric);
        Advance {
            from: nth * STRIDE,
            to: (nth + 1) * STRIDE,
            read: nth.saturating_sub(1),
            written: nth,
            ..advance
        }
    }

    /// The scratch memory for a part of so many `edits`.
    pub fn words(edits: u32) -> u32 {
        words_within(edits.min(STRIDE) + 1)
    }
}

impl GroupWork for Trace {
    #[inline(always)]
    unsafe fn item(&self, group: &impl Slide, index: usize, scratch: Span<i32>) {
        let part = self.parts.get(index);
        let pair = part.pair;
        let mut diagonal = pair.last_diagonal();
        let mut last = part.edits.min(part.found);
        while last > 0 {
            let first = (last - 1) / STRIDE * STRIDE;
            let cone = Cone::towards(diagonal, last);
            let front = |edits: u32| Front {
                entries: scratch.skip(words_within(last - edits) as usize),
                diagonals: cone.after(pair, edits),
            };
            let nth = (first / STRIDE).saturating_sub(1);
            front(first).start(group, part.checkpoint(self.checkpoints, nth, first));
            for edits in first + 1..last {
                group.next_front(front(edits), pair, self.metric, front(edits - 1), edits);
            }
            for edits in (first..last).rev() {
                let (kind, after) = front(edits).best_move(self.metric, diagonal);
                if group.place().0 == 0 {
                    let position = part.start + after as u32 - u32::from(kind != Move::Insert);
                    self.edits.set((part.first_edit + edits) as usize, pack(kind, position));
                }
                diagonal += i32::from(kind == Move::Delete) - i32::from(kind == Move::Insert);
            }
            group.sync();
            last = first;
        }
    }
}
