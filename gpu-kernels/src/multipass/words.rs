//! The words that two profiles share, and those that they do not.

use super::{Profile, Strided};
use crate::device::unroll;

/// How many times more words one profile has, from which a binary search beats a merge.
const LOOKED_UP_FROM: u32 = 16;

/// A place among the distinct words of one profile.
struct WordCursor {
    symbols: Strided,
    ends: Strided,
    index: u32,
    /// Where that word starts.
    start: u32,
    /// The symbols of the unshared words before it.
    own: u32,
}

impl WordCursor {
    #[inline(always)]
    unsafe fn new(profile: Profile) -> Self {
        let (symbols, ends) = profile.words();
        Self { symbols, ends, index: 0, start: 0, own: 0 }
    }

    /// The word, with its space. After the last there is nothing.
    #[inline(always)]
    unsafe fn word(&self) -> Strided {
        let end = if self.index < self.ends.len { self.ends.get(self.index) } else { self.start };
        self.symbols.part(self.start, end - self.start)
    }
}

/// Whether each of two words comes no later than the other. Nothing comes after every word.
#[inline(always)]
unsafe fn is_next([a, b]: [Strided; 2]) -> [bool; 2] {
    if a.len == 0 || b.len == 0 {
        return [a.len > 0, b.len > 0];
    }
    for i in 0..a.len.min(b.len) - 1 {
        let (x, y) = (a.get(i), b.get(i));
        if x != y {
            return [x < y, y < x];
        }
    }
    [a.len <= b.len, b.len <= a.len]
}

/// The length of the words that both have, with a space after each. Each of the `few` is looked up among the `many`.
#[inline(always)]
unsafe fn shared(few: Profile, many: Profile) -> u32 {
    let mut own = WordCursor::new(few);
    let mut other = WordCursor::new(many);
    let mut shared = 0;
    while own.index < own.ends.len {
        let word = own.word();
        let (mut low, mut high) = (0, other.ends.len);
        while low < high {
            other.index = low + (high - low) / 2;
            other.start = if other.index > 0 { other.ends.get(other.index - 1) } else { 0 };
            let [is_no_later, is_no_earlier] = is_next([word, other.word()]);
            shared += if is_no_later && is_no_earlier { word.len } else { 0 };
            high = if is_no_later { other.index } else { high };
            low = if is_no_earlier { other.index + 1 } else { low };
        }
        own.index += 1;
        own.start += word.len;
    }
    shared
}

/// As [`unshared`] without copies, in a time that follows the fewer words.
#[inline(always)]
pub unsafe fn unshared_lengths([a, b]: [Profile; 2]) -> [u32; 2] {
    let (own, other) = (a.header().words, b.header().words);
    if own.max(other) < LOOKED_UP_FROM * (own.min(other) + 1) {
        return unshared([a, b], None);
    }
    let shared = shared(if own < other { a } else { b }, if own < other { b } else { a });
    [a.header().distinct - shared, b.header().distinct - shared]
}

/// The length of the words that each profile has and the other lacks, with a space after each. They
/// are written to `copies`, if there are any.
#[inline(always)]
pub unsafe fn unshared(pair: [Profile; 2], copies: Option<[Strided; 2]>) -> [u32; 2] {
    let mut cursors = [WordCursor::new(pair[0]), WordCursor::new(pair[1])];
    loop {
        let words = [cursors[0].word(), cursors[1].word()];
        let is_next = is_next(words);
        if is_next == [false; 2] {
            return [cursors[0].own, cursors[1].own];
        }
        unroll!(2: side < 2 => {
            let cursor = &mut cursors[side];
            let word = words[side];
            if !is_next[1 - side] {
                if let Some(copies) = copies {
                    (0..word.len).for_each(|i| copies[side].set(cursor.own + i, word.get(i)));
                }
                cursor.own += word.len;
            }
            if is_next[side] {
                (cursor.index, cursor.start) = (cursor.index + 1, cursor.start + word.len);
            }
        });
    }
}
