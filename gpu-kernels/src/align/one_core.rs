//! Diagonal transition on one thread of the host.

use super::slide::equal_bytes;
use super::{Diagonals, Front, Slide, TextPair};
use crate::index::filter::Edits;
use crate::multipass::CoopGroup;
use crate::text::Text;

/// One thread of the host.
pub struct OneCore;

impl CoopGroup for OneCore {}

impl Slide for OneCore {
    #[inline(always)]
    unsafe fn slide<const BACK: bool>(&self, pair: TextPair, i: u32, j: u32, most: u32) -> u32 {
        let TextPair { a, b } = pair;
        let mut done = 0;
        if a.width == b.width {
            let shift = a.width / 2;
            let chunk = 8 >> shift;
            while done + chunk <= most {
                let first =
                    |at: u32| (if BACK { at - done - chunk } else { at + done } as usize) << shift;
                let differing = eight_bytes(a, first(i)) ^ eight_bytes(b, first(j));
                if differing != 0 {
                    return done + (equal_bytes::<BACK>(differing) >> shift);
                }
                done += chunk;
            }
        }
        let at = |from: u32, done: u32| if BACK { from - done - 1 } else { from + done };
        while done < most && a.get(at(i, done)) == b.get(at(j, done)) {
            done += 1;
        }
        done
    }

    #[inline(always)]
    unsafe fn greatest(&self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    unsafe fn next_front(
        &self,
        front: Front,
        pair: TextPair,
        metric: Edits,
        before: Front,
        edits: u32,
    ) -> u32 {
        match (pair.a.width, pair.b.width, metric == Edits::Indel) {
            (1, 1, false) => advance::<1, false>(front, &pair, before, edits),
            (1, 1, true) => advance::<1, true>(front, &pair, before, edits),
            (4, 4, false) => advance::<4, false>(front, &pair, before, edits),
            (4, 4, true) => advance::<4, true>(front, &pair, before, edits),
            _ => front.advance(self, pair, metric, before, edits),
        }
    }
}

/// The bytes of a text from the `first` on, which is the lowest.
#[inline(always)]
unsafe fn eight_bytes(text: Text, first: usize) -> u64 {
    u64::from_le(text.bytes().at(first).cast::<u64>().read_unaligned())
}

/// [`Front::advance`] for symbols of `WIDTH` bytes, in a third of its instructions. Nearly every slide ends within
/// eight bytes, so the loop compares those, and leaves longer slides and the table's edges to a call.
#[inline(never)]
unsafe fn advance<const WIDTH: usize, const IS_INDEL: bool>(
    front: Front,
    pair: &TextPair,
    before: Front,
    edits: u32,
) -> u32 {
    let Diagonals { low, high } = front.diagonals;
    let TextPair { a, b } = *pair;
    // Eight bytes can be read from any position up to these. No position is negative, as each diagonal can be reached.
    let [a_limit, b_limit] = [a, b].map(|text| text.len as isize - 8 / WIDTH as isize);
    let skipped = i32::from(IS_INDEL);
    let first = low + ((low + edits as i32) & skipped);
    let [from, to] = [before.at(first), front.at(first)];
    let mut farthest = 0;
    let mut at = 0;
    front.write_margins(&OneCore);
    while at <= (high - first) as isize {
        let diagonal = first as isize + at;
        // This is `Front::best_move` without the kind of edit.
        let entry = |step: isize| *from.offset(at + step);
        let passing = if IS_INDEL { entry(1) } else { entry(1).max(entry(0)) };
        let mut i = (passing + 1).max(entry(-1)) as isize;
        let j = i + diagonal;
        let differing = match i <= a_limit && j <= b_limit {
            true => eight_bytes(a, i as usize * WIDTH) ^ eight_bytes(b, j as usize * WIDTH),
            // Near an edge the call takes over, as it does after eight equal bytes.
            false => 0,
        };
        i = match differing {
            0 => slide_from(pair, i as i32, diagonal as i32) as isize,
            _ => i + (differing.trailing_zeros() / (8 * WIDTH as u32)) as isize,
        };
        *to.offset(at) = i as i32;
        farthest = farthest.max(2 * i + diagonal);
        at += 1 + skipped as isize;
    }
    farthest as u32
}

/// Where in `a` the slide along a `diagonal` from `a[i]` ends. An `i` past the table's edge counts as that edge.
#[cold]
#[inline(never)]
unsafe fn slide_from(pair: &TextPair, i: i32, diagonal: i32) -> u32 {
    let end = (pair.a.len as i32).min(pair.b.len as i32 - diagonal);
    let i = i.min(end);
    i as u32 + OneCore.slide::<false>(*pair, i as u32, (i + diagonal) as u32, (end - i) as u32)
}
