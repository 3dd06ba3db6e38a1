//! Patterns as tables of match masks.
//!
//! A pattern takes whole words, and ends at the top of its last. The spare bits of its first word match every
//! symbol, so the distance stays 0 along them.

use crate::device::{Span, unroll};

/// The patterns that one thread scans at once. Their masks for a symbol are four loads.
pub const GROUP: usize = 16;

/// A mask for each pattern of a group.
#[repr(C, align(64))]
#[derive(Clone, Copy)]
pub struct GroupMasks(pub [u32; GROUP]);

/// Where a pattern's words are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pattern {
    /// The words of all earlier patterns.
    pub first_word: u32,
    /// Its symbols.
    pub len: u32,
}

impl Pattern {
    /// Its words.
    #[inline(always)]
    pub fn words(self) -> u32 {
        self.len.div_ceil(32)
    }

    /// The spare bits of its first word.
    #[inline(always)]
    pub fn spare(self) -> u32 {
        self.len.wrapping_neg() % 32
    }
}

/// All the patterns. A symbol is 1 or 4 bytes. Each byte has a *code*, and each code a mask in each word. A
/// column matches a symbol if it matches all its bytes. Code 0 matches only the spare bits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Patterns {
    /// Each pattern.
    pub patterns: Span<Pattern>,
    /// For each byte of a symbol, the code of each of its 256 values.
    pub codes: Span<u16>,
    /// `code_count` for each word.
    pub masks: Span<u32>,
    /// `code_count` for each group: the masks of its patterns' last words.
    pub last_masks: Span<GroupMasks>,
    /// The number of codes.
    pub code_count: u32,
    /// The most edits of a hit. It is less than every length.
    pub edits: u32,
}

impl Patterns {
    /// The codes of a symbol's bytes.
    #[inline(always)]
    pub unsafe fn codes_of(&self, symbol: u32) -> [u32; 4] {
        if self.codes.len() == 256 {
            return [if symbol < 256 { self.codes.get(symbol as usize).into() } else { 0 }; 4];
        }
        let mut codes = [0; 4];
        unroll!(4: byte < 4 => {
            codes[byte] = self.codes.get(256 * byte + (symbol >> (8 * byte) & 255) as usize).into();
        });
        codes
    }

    /// The columns of one word of a pattern that match the symbol with these `codes`.
    #[inline(always)]
    pub unsafe fn matches(&self, pattern: Pattern, word: u32, codes: [u32; 4]) -> u32 {
        let masks =
            self.masks.skip((pattern.first_word + word) as usize * self.code_count as usize);
        let mut matches = masks.get(codes[0] as usize);
        if self.codes.len() > 256 {
            unroll!(4: byte < 3 => { matches &= masks.get(codes[byte + 1] as usize) });
        }
        matches
    }
}
