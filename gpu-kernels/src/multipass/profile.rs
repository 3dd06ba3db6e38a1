//! What a multi-pass scorer reads of one sequence.
//!
//! A *profile* is 32-bit words: a [`ProfileHeader`], and then the sequence's symbols. For the word scorers,
//! three more parts follow: its words in sorted order, the same without repeats, and where each of the latter
//! ends. Each word in those has a space after it. For Jaro, a long sequence's *position index* may follow:
//! each [`Occurrence`] of a symbol, sorted by symbol and then by position.

use bytemuck::{Pod, Zeroable};

use super::tuning::INDEXED_FROM;
use crate::device::Span;
use crate::text::Text;

/// What follows each word.
pub const SPACE: u32 = b' ' as u32;

/// Which symbols separate words.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spaces {
    /// The white space of ASCII. Higher bytes may be parts of UTF-8 characters.
    Ascii,
    /// The white space of Python's `str.split`: Unicode's, and the four separators of ASCII.
    Unicode,
}

impl Spaces {
    /// Whether `symbol` is one of them.
    #[inline(always)]
    pub fn contains(self, symbol: u32) -> bool {
        let within = |first: u32, last: u32| symbol.wrapping_sub(first) <= last - first;
        let is_wide = || {
            matches!(symbol, 0x85 | 0xA0 | 0x1680 | 0x202F | 0x205F | 0x3000)
                | within(0x2000, 0x200A)
                | within(0x2028, 0x2029)
        };
        within(9, 13) | within(28, SPACE) | (symbol > 127 && self == Self::Unicode && is_wide())
    }
}

/// Enough about a sequence to rule most pairs out.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Sketch {
    /// Symbols fall into 64 classes, with all white space in one. Each class has a bit that tells
    /// whether it occurs, and shares another that tells whether it occurs twice.
    pub symbols: [u32; 2],
    /// A bit for the hash of each word. It is all ones if the spellings differ in length, or are empty.
    pub words: [u32; 2],
    /// The number of symbols.
    pub len: u32,
    /// The number of symbols that have no bit of their own.
    pub spare: u32,
}

impl Sketch {
    /// A sketch that tells only a sequence's length. It can be compared only with others of its kind.
    #[inline(always)]
    pub fn of_len(len: u32) -> Self {
        Self { symbols: [0; 2], words: [u32::MAX; 2], len, spare: len }
    }

    /// The sketch of a text's symbols. It tells nothing about its words.
    #[inline(always)]
    pub unsafe fn of(text: Text) -> Self {
        let (mut once, mut twice) = (0_u64, 0);
        for i in 0..text.len {
            let symbol = text.get(i);
            // The letters of most alphabets are consecutive, so their low bits tell them apart.
            let class = 1 << (if Spaces::Unicode.contains(symbol) { SPACE } else { symbol } % 64);
            twice |= once & class;
            once |= class;
        }
        // A small letter's second bit is the first of its capital, which is rare.
        let bits = once | twice.rotate_left(32);
        Self {
            symbols: [bits as u32, (bits >> 32) as u32],
            spare: text.len - bits.count_ones(),
            ..Self::of_len(text.len)
        }
    }

    /// An upper bound on the symbols that the two have in common, in any order and any spelling.
    #[inline(always)]
    pub fn most_common(&self, other: &Self) -> u32 {
        let both = |i: usize| (self.symbols[i] & other.symbols[i]).count_ones();
        both(0) + both(1) + self.spare.min(other.spare)
    }

    /// If this is false, the two share no word, and each has the same length in every spelling.
    #[inline(always)]
    pub fn may_share_words(&self, other: &Self) -> bool {
        (self.words[0] & other.words[0] | self.words[1] & other.words[1]) != 0
    }
}

/// The start of a profile.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct ProfileHeader {
    pub sketch: Sketch,
    /// A symbol that no spelling has.
    pub absent: u32,
    /// The length of the sorted words, with their spaces.
    pub sorted: u32,
    /// The same, of the distinct ones.
    pub distinct: u32,
    /// The number of distinct words.
    pub words: u32,
    /// The bit of each [`Spelling`] that equals the one before it.
    pub repeated: u32,
}

/// Words in a [`ProfileHeader`].
pub const HEADER_WORDS: usize = size_of::<ProfileHeader>() / 4;

/// One way to write a sequence. It is a bit, so that spellings make sets.
pub type Spelling = u32;
/// As it was given.
pub const GIVEN: Spelling = 1;
/// Its words in order, with a space between each two.
pub const SORTED: Spelling = 2;
/// The same, with each word once.
pub const DISTINCT: Spelling = 4;

/// One symbol of a sequence, and where it is.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub position: u32,
    pub symbol: u32,
}

impl Occurrence {
    /// The entries in the position index of a sequence of `len` symbols. A short one has none.
    #[inline(always)]
    pub fn count(len: u32) -> u32 {
        if len >= INDEXED_FROM { len } else { 0 }
    }

    /// What a position index is sorted by.
    #[inline(always)]
    pub fn key(self) -> u64 {
        u64::from(self.symbol) << 32 | u64::from(self.position)
    }
}

/// Words at equal distances in memory. Threads interleave theirs, so that a warp's lie together.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Strided {
    words: Span<u32>,
    stride: u32,
    /// How many there are.
    pub len: u32,
}

impl Strided {
    /// Every `stride`th of `words`, of which it takes `len`.
    #[inline(always)]
    pub fn new(words: Span<u32>, stride: u32, len: u32) -> Self {
        Self { words, stride, len }
    }

    /// The `len` from position `from`.
    #[inline(always)]
    pub fn part(self, from: u32, len: u32) -> Self {
        debug_assert!(from + len <= self.len);
        Self { words: self.words.skip(from as usize * self.stride as usize), len, ..self }
    }

    /// Every `ways`th word from position `from`, of which it takes `len`.
    #[inline(always)]
    pub fn interleaved(self, from: u32, ways: u32, len: u32) -> Self {
        Self { stride: self.stride * ways, len, ..self.part(from, 0) }
    }

    /// The address of the word at position `i`.
    #[inline(always)]
    pub unsafe fn at(self, i: u32) -> *mut u32 {
        debug_assert!(i < self.len);
        self.words.at(i as usize * self.stride as usize)
    }

    /// Reads that word.
    #[inline(always)]
    pub unsafe fn get(self, i: u32) -> u32 {
        self.at(i).read()
    }

    /// Writes that word.
    #[inline(always)]
    pub unsafe fn set(self, i: u32, value: u32) {
        self.at(i).write(value);
    }

    /// Its memory, if the words are next to each other.
    #[inline(always)]
    pub fn span(self) -> Span<u32> {
        assert_eq!(self.stride, 1);
        self.words.part(0, self.len as usize)
    }
}

/// One profile.
#[derive(Clone, Copy)]
pub struct Profile(Span<u32>);

impl Profile {
    /// The profile that is stored as `text`.
    #[inline(always)]
    pub fn new(text: Text) -> Self {
        Self(text.bytes().cast())
    }

    /// Its header. Fields are read as they are needed, which spares registers.
    #[inline(always)]
    pub unsafe fn header(self) -> ProfileHeader {
        self.0.cast().get(0)
    }

    #[inline(always)]
    fn line(self, from: u32, len: u32) -> Strided {
        Strided::new(self.0.skip(HEADER_WORDS + from as usize), 1, len)
    }

    /// The symbols of one spelling.
    #[inline(always)]
    pub unsafe fn spelling(self, spelling: Spelling) -> Strided {
        let ProfileHeader { sketch, sorted, distinct, .. } = self.header();
        match spelling {
            GIVEN => self.line(0, sketch.len),
            SORTED => self.line(sketch.len, sorted.saturating_sub(1)),
            _ => self.line(sketch.len + sorted, distinct.saturating_sub(1)),
        }
    }

    /// The position index, if there is one. The profile must be of a kind without words.
    #[inline(always)]
    pub unsafe fn position_index(self) -> Span<Occurrence> {
        self.0.skip(HEADER_WORDS + self.header().sketch.len as usize).cast()
    }

    /// The distinct words, and the position after each one's space.
    #[inline(always)]
    pub unsafe fn words(self) -> (Strided, Strided) {
        let ProfileHeader { sketch, sorted, distinct, words, .. } = self.header();
        let ends = sketch.len + sorted + distinct;
        (self.line(ends - distinct, distinct), self.line(ends, words))
    }
}
