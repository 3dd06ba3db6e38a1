//! The bag distance (Bartolini, Ciaccia and Patella, 2002) as a prefilter, straight from UTF-8.
//!
//! Two sequences have no more in common than their multisets of symbols do. A character is known by its first
//! byte, so a text need not be decoded to be ruled out.

use gpu_kernels::text::Text;

use crate::text::input::Raw;

/// The first bytes of all white space. They are one class, because a word scorer turns any of it into a space.
const SPACES: [u8; 14] = [9, 10, 11, 12, 13, 28, 29, 30, 31, 32, 0xC2, 0xE1, 0xE2, 0xE3];

/// For each first byte, the positions at which a query has it.
pub struct Bag([u64; 256]);

/// What a [`Bag`] tells of a text.
pub struct Overlap {
    /// An upper bound on the symbols that it has in common with the query.
    pub common: u32,
    /// Its number of symbols.
    pub len: u32,
}

impl Bag {
    /// The bag of a `query` in host memory, unless that has more than 64 symbols.
    #[inline(always)]
    pub unsafe fn new(query: Text) -> Option<Self> {
        if query.len > u64::BITS {
            return None;
        }
        let mut positions = [0; 256];
        for i in 0..query.len {
            if let Some(character) = char::from_u32(query.get(i)) {
                positions[usize::from(character.encode_utf8(&mut [0; 4]).as_bytes()[0])] |= 1 << i;
            }
        }
        let spaces = SPACES.iter().fold(0, |all, &byte| all | positions[usize::from(byte)]);
        SPACES.iter().for_each(|&byte| positions[usize::from(byte)] = spaces);
        Some(Self(positions))
    }

    /// The overlap with a choice, if that is a text.
    #[inline(always)]
    pub fn overlap(&self, choice: Raw) -> Option<Overlap> {
        let Raw::Utf8(text) = choice else { return None };
        let mut free = u64::MAX;
        let mut len = 0;
        for byte in text.bytes() {
            let partners = self.0[usize::from(byte)] & free;
            free ^= partners & partners.wrapping_neg();
            len += u32::from(byte & 0xC0 != 0x80);
        }
        Some(Overlap { common: free.count_zeros(), len })
    }
}

/// A lower bound on the length of a text's sorted words: its ASCII characters that are no white space.
#[inline(always)]
pub fn least_sorted_len(text: Raw) -> u32 {
    text.bytes().iter().map(|&byte| u32::from(byte.cast_signed() > 32)).sum()
}
