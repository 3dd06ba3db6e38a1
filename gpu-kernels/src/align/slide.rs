//! Following a diagonal over equal symbols, many at a time.

use super::Front;
use crate::device::{Thread, WARP, unroll};
use crate::index::filter::Edits;
use crate::multipass::{CoopGroup, WholeBlock};
use crate::text::Text;

/// The bytes that each lane compares in a wide round.
const WIDE: u32 = 32;

/// Two sequences. Edits turn `a` into `b`.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct TextPair {
    pub a: Text,
    pub b: Text,
}

impl TextPair {
    /// The diagonal of the table's last cell. That of `a[i]` and `b[j]` is `j - i`.
    #[inline(always)]
    pub fn last_diagonal(self) -> i32 {
        self.b.len as i32 - self.a.len as i32
    }

    /// The length of the shorter.
    #[inline(always)]
    pub fn shorter(self) -> u32 {
        self.a.len.min(self.b.len)
    }

    /// The length of the longer.
    #[inline(always)]
    pub fn longer(self) -> u32 {
        self.a.len.max(self.b.len)
    }

    /// The length of the common start, and the pair without that and then without its common end. The group
    /// is at most one warp.
    #[inline(always)]
    pub unsafe fn trimmed(self, group: &impl Slide) -> (u32, Self) {
        let Self { a, b } = self;
        let leads = u32::from(group.place().0 == 0);
        let start = group.greatest(group.slide::<false>(self, 0, 0, leads * self.shorter()));
        let rest = self.shorter() - start;
        let common = start + group.greatest(group.slide::<true>(self, a.len, b.len, leads * rest));
        (start, Self { a: a.part(start, a.len - common), b: b.part(start, b.len - common) })
    }
}

/// A group of threads that can slide. All its threads make each call.
pub trait Slide: CoopGroup {
    /// How many symbols from `a[i]` and `b[j]` on are equal, or with `BACK` before those, up to `most`. Each
    /// thread has its own question, and one that has none passes 0 for `most`.
    unsafe fn slide<const BACK: bool>(&self, pair: TextPair, i: u32, j: u32, most: u32) -> u32;
    /// The greatest `value` in this thread's warp.
    unsafe fn greatest(&self, value: u32) -> u32;

    /// [`Front::advance`], or a faster way to the same front.
    #[inline(always)]
    unsafe fn next_front(
        &self,
        front: Front,
        pair: TextPair,
        metric: Edits,
        before: Front,
        edits: u32,
    ) -> u32 {
        front.advance(self, pair, metric, before, edits)
    }
}

impl<T: Thread> Slide for WholeBlock<'_, T> {
    #[inline(always)]
    unsafe fn slide<const BACK: bool>(&self, pair: TextPair, i: u32, j: u32, most: u32) -> u32 {
        match pair.a.width + pair.b.width {
            2 => slide_in_warp::<BACK, 8>(self.0, pair, i, j, most),
            _ => slide_in_warp::<BACK, 4>(self.0, pair, i, j, most),
        }
    }

    #[inline(always)]
    unsafe fn greatest(&self, mut value: u32) -> u32 {
        unroll!(8: round < 5 => { value = value.max(self.0.shuffle(value, self.0.lane_id() ^ 1 << round)) });
        value
    }
}

/// The bytes at the start, or with `BACK` at the end, in which no bit is `differing`.
#[inline(always)]
pub(super) fn equal_bytes<const BACK: bool>(differing: u64) -> u32 {
    // Counting the zeros of a word that may be 0 takes a branch on a GPU, which keeps later loads waiting.
    let zeros =
        if BACK { (differing | 1).leading_zeros() } else { (differing | 1 << 63).trailing_zeros() };
    (zeros + u32::from(differing == 0)) / 8
}

/// Each lane compares one chunk, which is nearly always enough. The whole warp then finishes each longer slide.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
unsafe fn slide_in_warp<const BACK: bool, const CHUNK: u32>(
    thread: &impl Thread,
    pair: TextPair,
    i: u32,
    j: u32,
    most: u32,
) -> u32 {
    let mut own = if most > 0 { compare::<BACK, CHUNK>(pair, i, j, 0, most) } else { 0 };
    let mut waiting = thread.ballot(own == CHUNK && own < most);
    while waiting != 0 {
        let asker = waiting.trailing_zeros();
        let i = thread.shuffle(i, asker);
        let j = thread.shuffle(j, asker);
        let most = thread.shuffle(most, asker);
        let mut compared = CHUNK;
        let mut end = CHUNK;
        while end == compared {
            let is_wide = !BACK && CHUNK == 8 && most - compared >= WARP * WIDE + 8;
            let each = if is_wide { WIDE } else { CHUNK };
            let from = compared + thread.lane_id() * each;
            let equal = match is_wide {
                true => compare_wide(pair, i + from, j + from),
                false => compare::<BACK, CHUNK>(pair, i, j, from, most),
            };
            let stopped = thread.ballot(equal < each) | 1 << (WARP - 1);
            end = thread.shuffle(from + equal, stopped.trailing_zeros());
            compared += WARP * each;
        }
        if thread.lane_id() == asker {
            own = end;
        }
        waiting &= waiting - 1;
    }
    own
}

/// How many of [`WIDE`] bytes are equal from `a[i]` and `b[j]` on, far from either end.
#[inline(always)]
unsafe fn compare_wide(TextPair { a, b }: TextPair, i: u32, j: u32) -> u32 {
    let own = a.thirty_two(i);
    let other = b.thirty_two(j);
    let mut first = 0;
    let mut before = 24;
    unroll!(4: nth < 4 => {
        let differing = own[3 - nth] ^ other[3 - nth];
        before = if differing != 0 { 24 - 8 * nth as u32 } else { before };
        first = if differing != 0 { differing } else { first };
    });
    before + equal_bytes::<false>(first)
}

/// The equal symbols at the start of the chunk that is `from` along a slide of up to `most`, which is not 0.
/// A chunk is 8 bytes, or 4 symbols of any width.
#[inline(always)]
unsafe fn compare<const BACK: bool, const CHUNK: u32>(
    TextPair { a, b }: TextPair,
    i: u32,
    j: u32,
    from: u32,
    most: u32,
) -> u32 {
    let count = most.saturating_sub(from).min(CHUNK);
    let from = from.min(most - 1);
    if CHUNK == 8 {
        let first = |at: u32| if BACK { at - from - count.max(1) } else { at + from };
        let differing = a.eight(first(i)) ^ b.eight(first(j));
        let unused = if BACK { 8 * (8 - count.max(1)) } else { 0 };
        return equal_bytes::<BACK>(differing << unused).min(count);
    }
    let mut equal = 0;
    unroll!(4: nth < 4 => {
        let along = (from + nth as u32).min(most - 1);
        let at = |at: u32| if BACK { at - along - 1 } else { at + along };
        equal += u32::from((a.get(at(i)) == b.get(at(j))) & (equal == nth as u32));
    });
    equal.min(count)
}
