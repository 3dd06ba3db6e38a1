//! Writing the [profile](super::profile) of each sequence.
//!
//! One thread writes each, and allocates nothing. Many short sequences get a thread of the device
//! each, so that only their symbols are uploaded. The host runs the same code on the others.

use core::cmp::Ordering;

use super::{DISTINCT, HEADER_WORDS, Occurrence, ProfileHeader, SORTED, SPACE, Sketch, Spaces};
use crate::device::{Span, partition_point};
use crate::primitives::each::ForEach;
use crate::text::{Store, Text};

/// The fewest words that repay keys for their sort.
const KEYED_FROM: usize = 64;

/// What is made of each sequence.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum ProfileKind {
    /// Only its words in sorted order, with a space between each two. A bit-parallel scorer reads this.
    SortedWords,
    /// A header and its symbols.
    Symbols,
    /// The same, with its words.
    Words,
    /// The same, with its position index.
    Positions,
}

/// Where a word starts in its text, and its length.
pub type WordSpan = [u32; 2];

impl ProfileKind {
    /// The number of kinds.
    pub const COUNT: usize = 4;

    /// The words in a profile of `len` symbols, or `None` if that depends on them. A profile has
    /// room for the most words there can be, all distinct.
    #[inline]
    pub fn len(self, len: u32) -> Option<u32> {
        let parts = match self {
            Self::SortedWords => return None,
            Self::Symbols => 0,
            Self::Words => 2 * (len + 1) + len.div_ceil(2),
            Self::Positions => 2 * Occurrence::count(len),
        };
        Some(HEADER_WORDS as u32 + len + parts)
    }

    /// The most symbols that a profile of `len` words can have.
    #[inline]
    pub fn most_symbols(self, len: u32) -> u32 {
        let fits = |symbols: usize| self.len(symbols as u32).is_none_or(|own| own <= len);
        partition_point(len.min(1 << 30) as usize + 1, fits).saturating_sub(1) as u32
    }

    /// An upper bound on the words that it sorts, in `texts` sequences of so many `symbols` in all.
    #[inline(always)]
    pub fn most_words(self, symbols: u64, texts: usize) -> usize {
        let has_words = matches!(self, Self::SortedWords | Self::Words);
        if has_words { (symbols as usize + texts) / 2 } else { 0 }
    }

    /// Writes what is made of `text` to `out`, which has its length. `words` is scratch memory for
    /// the [most](Self::most_words) there can be. Unless it `is_sketched`, its sketch tells only its length.
    #[inline(always)]
    pub unsafe fn write<const ON_HOST: bool>(
        self,
        text: Text,
        spaces: Spaces,
        is_sketched: bool,
        out: Span<u32>,
        words: Span<WordSpan>,
    ) {
        let words =
            if words.is_empty() { words } else { sorted_words::<ON_HOST>(text, spaces, words) };
        if self == Self::SortedWords {
            join(text, words, out);
            return;
        }
        // A profile without words shares none, so its prefilter goes by its symbols alone.
        let sketch = match is_sketched {
            true => Sketch { words: [0; 2], ..Sketch::of(text) },
            false => Sketch::of_len(text.len),
        };
        let absent = absent(text);
        let mut header =
            ProfileHeader { sketch, absent, sorted: 0, distinct: 0, words: 0, repeated: 0 };
        for i in 0..text.len {
            out.set(HEADER_WORDS + i as usize, text.get(i));
        }
        let rest = out.skip(HEADER_WORDS + text.len as usize);
        if self == Self::Words {
            add_words::<ON_HOST>(text, words, rest, &mut header, is_sketched);
        } else if !rest.is_empty() {
            add_position_index::<ON_HOST>(text, rest.cast());
        }
        out.cast().set(0, header);
    }
}

/// The length of the [`SortedWords`](ProfileKind::SortedWords) of some symbols.
pub fn sorted_len<T: Copy + Into<u32>>(symbols: &[T], spaces: Spaces) -> u32 {
    let mut spaced = 0_u32;
    let mut is_in_word = false;
    for &symbol in symbols {
        let is_letter = !spaces.contains(symbol.into());
        spaced += u32::from(is_letter) + u32::from(is_letter & !is_in_word);
        is_in_word = is_letter;
    }
    spaced.saturating_sub(1)
}

/// A sketch with the words of a text, without sorting them. It is that of its profile, or one that rules out less.
#[inline(always)]
pub unsafe fn sketch_with_words(text: Text, spaces: Spaces) -> Sketch {
    let mut hashes = 0;
    let mut start = 0;
    for at in (0..text.len + 1).filter(|&at| at == text.len || spaces.contains(text.get(at))) {
        let bit = word_bit(text.part(start, at - start));
        // A further space, or a word that may be a repeat, makes some spelling shorter.
        hashes |= if at == start || hashes & bit != 0 { u64::MAX } else { bit };
        start = at + 1;
    }
    Sketch { words: as_words(hashes), ..Sketch::of(text) }
}

/// The kernel, with an item for each of the `texts`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteProfiles {
    /// What is made.
    pub kind: ProfileKind,
    /// What separates words.
    pub spaces: Spaces,
    /// What it is made of.
    pub texts: Store,
    /// Where it goes.
    pub made: Store,
    /// Scratch memory for the [most](ProfileKind::most_words) that all texts can have.
    pub words: Span<WordSpan>,
}

impl ForEach for WriteProfiles {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Self { kind, spaces, texts, made, words } = self;
        let text = texts.get(i);
        let before = texts.offsets.get(i) - texts.base;
        let own = words.part(kind.most_words(before, i), kind.most_words(text.len.into(), 1));
        kind.write::<false>(text, *spaces, true, made.get(i).bytes().cast(), own);
    }
}

/// A GPU's thread cannot call the standard library's sort. It runs Shell's, which needs no stack.
#[inline(always)]
unsafe fn sort<const ON_HOST: bool, T: Copy>(items: Span<T>, order: impl Fn(T, T) -> Ordering) {
    if ON_HOST {
        return items.as_mut_slice().sort_unstable_by(|&a, &b| order(a, b));
    }
    let mut gap = 1;
    while 9 * gap < items.len() {
        gap = 3 * gap + 1;
    }
    while gap > 0 {
        for next in gap..items.len() {
            let item = items.get(next);
            let mut at = next;
            while at >= gap && order(item, items.get(at - gap)).is_lt() {
                items.set(at, items.get(at - gap));
                at -= gap;
            }
            items.set(at, item);
        }
        gap /= 3;
    }
}

#[inline(always)]
unsafe fn compare(text: Text, [a, a_len]: WordSpan, [b, b_len]: WordSpan) -> Ordering {
    for i in 0..a_len.min(b_len) {
        let (x, y) = (text.get(a + i), text.get(b + i));
        if x != y {
            return x.cmp(&y);
        }
    }
    a_len.cmp(&b_len)
}

/// Sorts many words on the host. Each length gives way to a key of the word's first four symbols, which settles most
/// comparisons without a look at the text.
#[inline]
unsafe fn sort_by_starts(text: Text, spaces: Spaces, words: &mut [WordSpan]) {
    for [start, len] in words.iter_mut() {
        let mut key = 0;
        let mut is_exact = true;
        for i in 0..4 {
            // After a symbol that a byte cannot hold, the rest must not decide.
            let byte = if i < *len && is_exact { text.get(*start + i).min(255) } else { 0 };
            is_exact &= byte < 255;
            key = key << 8 | byte;
        }
        *len = key;
    }
    words.sort_unstable_by_key(|word| word[1]);
    for tied in words.chunk_by_mut(|a, b| a[1] == b[1]) {
        for [start, len] in tied.iter_mut() {
            *len =
                (*start..text.len).take_while(|&at| !spaces.contains(text.get(at))).count() as u32;
        }
        tied.sort_unstable_by(|&a, &b| compare(text, a, b));
    }
}

/// The words of a text in order, at the start of `words`.
#[inline(always)]
unsafe fn sorted_words<const ON_HOST: bool>(
    text: Text,
    spaces: Spaces,
    words: Span<WordSpan>,
) -> Span<WordSpan> {
    let mut count = 0;
    let mut start = 0;
    for at in 0..text.len + 1 {
        if at == text.len || spaces.contains(text.get(at)) {
            if at > start {
                words.set(count, [start, at - start]);
                count += 1;
            }
            start = at + 1;
        }
    }
    let words = words.part(0, count);
    if ON_HOST && count >= KEYED_FROM {
        sort_by_starts(text, spaces, words.as_mut_slice());
        return words;
    }
    sort::<ON_HOST, _>(
        words,
        #[inline(always)]
        |a, b| compare(text, a, b),
    );
    words
}

/// Writes each word and a space, the last only if it fits. Returns how many symbols that is.
#[inline(always)]
unsafe fn join(text: Text, words: Span<WordSpan>, out: Span<u32>) -> u32 {
    let mut end = 0;
    for index in 0..words.len() {
        let [start, len] = words.get(index);
        for i in 0..len {
            out.set(end + i as usize, text.get(start + i));
        }
        end += len as usize + 1;
        if end <= out.len() {
            out.set(end - 1, SPACE);
        }
    }
    end as u32
}

/// Writes the three parts of a profile that its sorted `words` give, and what its header says of them.
#[inline(always)]
unsafe fn add_words<const ON_HOST: bool>(
    text: Text,
    words: Span<WordSpan>,
    out: Span<u32>,
    header: &mut ProfileHeader,
    is_sketched: bool,
) {
    header.sorted = join(text, words, out);
    let mut is_sorted = header.sorted == text.len + 1;
    let mut at = 0;
    while is_sorted && at < text.len {
        is_sorted = out.get(at as usize) == text.get(at);
        at += 1;
    }
    let mut count = 0;
    for index in 0..words.len() {
        if count == 0 || compare(text, words.get(count - 1), words.get(index)).is_ne() {
            words.set(count, words.get(index));
            count += 1;
        }
    }
    let has_repeats = count < words.len();
    let words = words.part(0, count);
    let sorted = out.part(0, header.sorted as usize);
    let out = out.skip(sorted.len());
    header.distinct = if ON_HOST && !has_repeats {
        out.part(0, sorted.len()).as_mut_slice().copy_from_slice(sorted.as_slice());
        header.sorted
    } else {
        join(text, words, out)
    };
    header.words = count as u32;
    header.repeated = u32::from(is_sorted) * SORTED + u32::from(!has_repeats) * DISTINCT;
    let ends = out.skip(header.distinct as usize);
    let mut end = 0;
    let mut hashes = 0;
    for index in 0..count {
        let [start, len] = words.get(index);
        end += len + 1;
        ends.set(index, end);
        hashes |= if is_sketched { word_bit(text.part(start, len)) } else { u64::MAX };
    }
    header.sketch.words = as_words(if header.distinct == text.len + 1 { hashes } else { u64::MAX });
}

#[inline(always)]
unsafe fn add_position_index<const ON_HOST: bool>(text: Text, index: Span<Occurrence>) {
    for position in 0..text.len {
        index.set(position as usize, Occurrence { position, symbol: text.get(position) });
    }
    sort::<ON_HOST, _>(index, |a, b| a.key().cmp(&b.key()));
}

/// A word's bit in a sketch, by its hash.
#[inline(always)]
unsafe fn word_bit(word: Text) -> u64 {
    let mut hash = 0_u64;
    for i in 0..word.len {
        hash = (hash.rotate_left(26) ^ u64::from(word.get(i))).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }
    1 << (hash >> 58)
}

#[inline(always)]
fn as_words(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

/// A symbol that the text lacks, and no space.
#[inline(always)]
unsafe fn absent(text: Text) -> u32 {
    // A binary search. The `values` from `top` down outnumber the text's symbols among them.
    let mut top = u32::MAX;
    let mut values = text.len + 1;
    while values > 1 && text.width > 1 {
        let half = values / 2;
        let mut taken = 0;
        for i in 0..text.len {
            taken += u32::from(top.wrapping_sub(text.get(i)) < half);
        }
        if taken == 0 {
            break;
        }
        (top, values) = if taken < half { (top, half) } else { (top - half, values - half) };
    }
    top
}
