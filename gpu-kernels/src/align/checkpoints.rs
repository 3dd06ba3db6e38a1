//! Advancing wide fronts on many groups at once, by overlapped tiling.
//!
//! A launch takes each part's front from one *checkpoint* in memory to the next, up to [`STRIDE`] edits later.
//! A group owns some diagonals of the later one, and computes their whole cone in its scratch memory. The cones
//! of neighbours overlap. That repeats some work, and spares the groups any wait for each other.

use super::{Cone, Diagonals, Front, GroupWork, Part, Slide, alternating};
use crate::device::{Span, WARP, atomic};
use crate::index::filter::Edits;

/// The most edits between two checkpoints.
pub const STRIDE: u32 = 64;

/// One launch. It has `tiles` items for each part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Advance {
    /// The parts, which are trimmed. Their `found` and `farthest` are updated.
    pub parts: Span<Part>,
    /// The checkpoints of them all.
    pub checkpoints: Span<i32>,
    /// Levenshtein or Indel.
    pub metric: Edits,
    /// The edits of the front that is read.
    pub from: u32,
    /// Those of the front that is written.
    pub to: u32,
    /// Which of a part's checkpoints is read.
    pub read: u32,
    /// Which is written.
    pub written: u32,
    /// The diagonals that a group owns.
    pub owned: u32,
    /// Enough groups for the widest front.
    pub tiles: u32,
}

impl Advance {
    /// A launch that has no steps and no items yet.
    pub fn new(parts: Span<Part>, checkpoints: Span<i32>, metric: Edits) -> Self {
        Self { parts, checkpoints, metric, from: 0, to: 0, read: 0, written: 0, owned: 0, tiles: 0 }
    }

    /// The scratch memory of a group.
    pub const fn words(&self) -> u32 {
        2 * Front::words(self.owned + 2 * STRIDE)
    }
}

impl GroupWork for Advance {
    #[inline(always)]
    unsafe fn item(&self, group: &impl Slide, index: usize, scratch: Span<i32>) {
        let Self { checkpoints, metric, from, owned, .. } = *self;
        let tiles = self.tiles.max(1);
        let stored = self.parts.at((index as u32 / tiles) as usize);
        // Other groups change `found` and `farthest` meanwhile, so those are read and written atomically.
        let part = Part {
            checkpoints: (*stored).checkpoints,
            width: (*stored).width,
            ..Part::new((*stored).pair, 0, (*stored).edits)
        };
        let pair = part.pair;
        let to = self.to.min(part.edits);
        // What this launch finds is above `from`, so all threads agree.
        if to <= from || pair.longer() == 0 || atomic::load(&raw mut (*stored).found) <= from {
            return;
        }
        let all = part.cone().after(pair, to);
        let low = all.low + (index as u32 % tiles * owned) as i32;
        let cone =
            Cone { goal: Diagonals { low, high: all.high.min(low + owned as i32 - 1) }, edits: to };
        if low > all.high {
            return;
        }
        let front = |edits: u32| Front {
            entries: alternating(scratch, edits),
            diagonals: cone.after(pair, edits),
        };
        front(from).start(group, part.checkpoint(checkpoints, self.read, from));
        let mut farthest = 0;
        for edits in from + 1..to + 1 {
            farthest = group.next_front(front(edits), pair, metric, front(edits - 1), edits);
            if farthest == pair.a.len + pair.b.len {
                atomic::fetch_min(&raw mut (*stored).found, edits);
            }
        }
        if let Some(checkpoint) = part.checkpoint(checkpoints, self.written, to) {
            checkpoint.copy(group, front(to), cone.goal);
        }
        let farthest = group.greatest(farthest);
        if group.place().0.is_multiple_of(WARP) {
            atomic::fetch_max(&raw mut (*stored).farthest, farthest);
        }
    }
}
