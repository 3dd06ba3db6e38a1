//! The local minima of a pattern's distance along a segment, and where their matches start.
//!
//! A minimum may be a *plateau* of equal distances, which is reported at its last end. A plateau can be longer
//! than a segment. The segment in which it starts then reports that it *opens*, if the distance fell to it. The
//! one in which it ends reports that it *closes*, if the distance rises after it. It is a minimum if both do.

use super::ScratchWork;
use super::patterns::Patterns;
use super::scan::Appended;
use crate::device::Span;
use crate::device::carry::Carries;
use crate::multipass::Strided;
use crate::scorers::levenshtein::Levenshtein;
use crate::text::{Recurrence, Store, Text, low_bits, tally};

/// What happens at the end of a match.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// The distance has a local minimum.
    Minimum,
    /// A plateau that the distance fell to goes on into the next segment.
    Opens,
    /// The distance rises after a plateau that began in an earlier segment.
    Closes,
}

/// An event but for its end and its pattern, which are in its key. It is stored as a `u64`.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct Event {
    /// The symbols of the text in the match.
    pub len: u32,
    /// The distance.
    pub distance: u16,
    /// What happens.
    pub kind: EventKind,
    spare: u8,
}

/// What both kernels read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Haystack {
    /// The patterns.
    pub patterns: Patterns,
    /// The texts. Positions count from the first symbol of the first.
    pub texts: Store,
    /// An event's key is its end, above so many bits that are its pattern.
    pub pattern_bits: u32,
}

impl Haystack {
    /// The text that has the symbol at a position, and the position of its first.
    #[inline(always)]
    unsafe fn text_at(&self, position: u32) -> (Text, u32) {
        let Store { offsets, base, .. } = self.texts;
        let index = offsets.partition_point(|start| start - base <= position.into()) - 1;
        (self.texts.get(index), (offsets.get(index) - base) as u32)
    }

    /// The end and the pattern in a key.
    #[inline(always)]
    pub fn unpack(&self, key: u64) -> (u32, u32) {
        ((key >> self.pattern_bits) as u32, key as u32 & low_bits(self.pattern_bits))
    }
}

/// A row of a pattern's table, in scratch memory that has two words for each of the pattern's.
#[derive(Clone, Copy)]
struct Row(Strided);

impl Row {
    #[inline(always)]
    unsafe fn get(self, word: u32) -> [u32; 2] {
        [self.0.get(2 * word), self.0.get(2 * word + 1)]
    }

    #[inline(always)]
    unsafe fn set(self, word: u32, [rises, falls]: [u32; 2]) {
        self.0.set(2 * word, rises);
        self.0.set(2 * word + 1, falls);
    }

    /// Takes its first `words` down by a symbol, given the columns of each that it `matches`. `carries` are
    /// those into the first column. Returns how the distance in the last column changes.
    #[inline(always)]
    unsafe fn step(self, words: u32, mut carries: [u32; 2], matches: impl Fn(u32) -> u32) -> i32 {
        for word in 0..words {
            let [rises, falls] = self.get(word);
            let mut row = [[rises], [falls]];
            let mut adder = Carries::new(carries);
            Levenshtein::step(&mut row, &[matches(word)], None, &mut adder);
            self.set(word, [row[0][0], row[1][0]]);
            carries = adder.passed_on(1);
        }
        (carries[1] >> 31) as i32 - (carries[0] >> 31) as i32
    }
}

/// Lists the events of each candidate.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindEnds {
    /// What is searched.
    pub haystack: Haystack,
    /// One for each item.
    pub candidates: Span<u64>,
    /// Receives the key of each event.
    pub keys: Appended,
    /// Receives the rest of it, but for its `len`.
    pub events: Span<Event>,
    /// The symbols in a segment.
    pub segment: u32,
}

impl ScratchWork for FindEnds {
    #[inline(always)]
    unsafe fn item(&self, index: usize, scratch: Strided) {
        let candidate = self.candidates.get(index);
        let Store { bytes, width, .. } = self.haystack.texts;
        let mut from = (candidate >> 32) as u32;
        let end = Text::new(bytes, width).len.min(from + self.segment);
        while from < end {
            let (text, first) = self.haystack.text_at(from);
            let to = end.min(first + text.len);
            self.follow(candidate as u32, text, first, [from - first, to - first], Row(scratch));
            from = to;
        }
    }
}

impl FindEnds {
    /// Lists the events of the matches whose last symbols are those of `text` from `from` up to `to`. The text's
    /// own position is `first`.
    ///
    /// Only the first words of the row are computed, up to the last that can have few enough edits (Ukkonen, 1985).
    #[inline(always)]
    unsafe fn follow(&self, index: u32, text: Text, first: u32, [from, to]: [u32; 2], row: Row) {
        let patterns = &self.haystack.patterns;
        let pattern = patterns.patterns.get(index as usize);
        let too_far = patterns.edits as i32 + 1;
        row.set(0, [u32::MAX << pattern.spare(), 0]);
        let mut words = 1;
        let mut last_column = 32 - pattern.spare() as i32;
        let mut distance = too_far;
        // How the distance came to its present value: it fell, it rose, or it has not changed since `from`.
        let mut change = 0;
        for at in from.saturating_sub(pattern.len + patterns.edits)..to + 1 {
            while words < pattern.words() && last_column < too_far {
                row.set(words, [u32::MAX, 0]);
                words += 1;
                last_column += 32;
            }
            let codes = patterns.codes_of(text.get(at.min(text.len - 1)));
            last_column += row.step(
                words,
                [0; 2],
                #[inline(always)]
                |word| patterns.matches(pattern, word, codes),
            );
            let is_whole = words == pattern.words() && at < text.len;
            let next = if is_whole { last_column.min(too_far) } else { too_far };
            let opens = at == to && next == distance && change < 0;
            if at > from && distance < too_far && (next > distance && change <= 0 || opens) {
                let closed = if change < 0 { EventKind::Minimum } else { EventKind::Closes };
                let kind = if opens { EventKind::Opens } else { closed };
                let key = u64::from(first + at) << self.haystack.pattern_bits | u64::from(index);
                if let Some(place) = self.keys.push(key) {
                    self.events
                        .set(place, Event { len: 0, distance: distance as u16, kind, spare: 0 });
                }
            }
            if at >= from && next != distance {
                change = next - distance;
            }
            distance = next;
            while words > 1 && last_column >= too_far + 32 {
                words -= 1;
                last_column += tally::<Levenshtein>(row.get(words), u32::MAX);
            }
        }
    }
}

/// Gives each event the length of its longest match, by running the pattern backwards from its end.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindStarts {
    /// What is searched.
    pub haystack: Haystack,
    /// One for each item.
    pub keys: Span<u64>,
    /// Likewise.
    pub events: Span<Event>,
}

impl ScratchWork for FindStarts {
    #[inline(always)]
    unsafe fn item(&self, index: usize, scratch: Strided) {
        let patterns = &self.haystack.patterns;
        let (end, pattern) = self.haystack.unpack(self.keys.get(index));
        let pattern = patterns.patterns.get(pattern as usize);
        let (text, first) = self.haystack.text_at(end - 1);
        let mut event = self.events.get(index);
        let row = Row(scratch);
        let last = pattern.words() - 1;
        (0..last + 1).for_each(|word| row.set(word, [u32::MAX, 0]));
        let mut last_column = 32 * pattern.words() as i32;
        for len in 1..(end - first).min(pattern.len + u32::from(event.distance)) + 1 {
            let codes = patterns.codes_of(text.get(end - first - len));
            last_column += row.step(
                last + 1,
                Levenshtein::FIRST_CARRIES,
                #[inline(always)]
                |word| patterns.matches(pattern, last - word, codes).reverse_bits(),
            );
            // The spare bits come last now, and do not count.
            let spare = tally::<Levenshtein>(row.get(last), !(u32::MAX >> pattern.spare()));
            if last_column + spare == event.distance.into() {
                event.len = len;
            }
        }
        self.events.set(index, event);
    }
}
