//! A tile's match masks, in shared memory.
//!
//! A tile has at most 1,024 distinct symbols, whatever the alphabet, so it numbers its own. A
//! number is two *digits*, each with a row of masks for each value, and a column matches if both its
//! digits do. The rows of a digit lie in different banks. A tile with few symbols needs only the
//! first digit. Bytes find their digits directly, and wider symbols through a hash table.

use super::tuning::{TILE_THREADS, TILE_WORDS};
use crate::device::{Thread, WARP, unroll};

/// Columns in a tile.
pub const COLUMNS: u32 = TILE_WORDS as u32 * 32;
/// Those of them that each thread enters.
pub const OWN_COLUMNS: usize = (COLUMNS / TILE_THREADS) as usize;

/// Values of the first digit, which has rows 1 to 31. Row 0 matches nothing.
const RADIX: u32 = 31;
const WORD_STRIDE: u32 = (32 + COLUMNS.div_ceil(RADIX)) * 4;
const BYTES: u32 = 256;
const HASHED: u32 = 2 * COLUMNS;

const MASKS: u32 = 0;
/// For each word, the columns that have no symbol.
const VACANT: u32 = MASKS + TILE_WORDS as u32 * WORD_STRIDE;
const DISTINCT: u32 = VACANT + TILE_WORDS as u32 * 4;
/// Each byte's [`Digits`], and then a word for each that is claimed when it is first seen.
const BYTE_SLOTS: u32 = DISTINCT + 16;
/// The same for the hash table, whose second words are the symbols.
const HASH_SLOTS: u32 = BYTE_SLOTS + 8 * BYTES;

/// Shared memory that a table needs, which is more if its symbols may be `wide`.
pub const fn shared_bytes(wide: bool) -> u32 {
    if wide { HASH_SLOTS + 8 * HASHED } else { HASH_SLOTS }
}

/// The offsets of a symbol's two rows, one in each half. It is 0 for a symbol that the tile lacks.
pub type Digits = u32;

/// The table of one block.
#[derive(Clone, Copy)]
pub struct TileTable {
    /// Where it starts in shared memory.
    pub start: u32,
    /// Whether its symbols may be wider than a byte.
    pub wide: bool,
}

impl TileTable {
    #[inline(always)]
    fn first_slot(symbol: u32) -> u32 {
        (symbol ^ symbol >> 15).wrapping_mul(0x9E37_79B9) >> (32 - HASHED.ilog2())
    }

    /// Fills the table. Each thread brings the symbols of every [`TILE_THREADS`]th column from its
    /// `own` index, with a bit in `present` for each that there is. The old table must be out of use.
    #[inline(always)]
    pub unsafe fn build(
        self,
        thread: &impl Thread,
        own: u32,
        symbols: &[u32; OWN_COLUMNS],
        present: u32,
    ) {
        let mut at = own * 4;
        while at < shared_bytes(self.wide) {
            thread.shared_store(self.start + at, 0);
            at += TILE_THREADS * 4;
        }
        thread.sync_threads();
        unroll!(8: i < OWN_COLUMNS => {
            if present >> i & 1 == 1 {
                self.number(thread, symbols[i]);
            }
        });
        thread.sync_threads();
        unroll!(8: i < OWN_COLUMNS => {
            let digits = if present >> i & 1 == 1 { self.digits(thread, symbols[i]) } else { 0 };
            let word = (i as u32 * TILE_THREADS + own) / WARP;
            // A warp has the 32 columns of one word, so a match among its lanes is a whole mask.
            unroll!(2: digit < 2 => {
                let row = digits >> (16 * digit) & 0xFFFF;
                let columns = thread.match_any(row);
                if columns.trailing_zeros() == own % WARP {
                    let at = if row == 0 { VACANT + word * 4 } else { MASKS + word * WORD_STRIDE + row };
                    thread.shared_store(self.start + at, columns);
                }
            });
        });
        thread.sync_threads();
    }

    /// Gives `symbol` its digits, unless another thread does.
    #[inline(always)]
    unsafe fn number(self, thread: &impl Thread, symbol: u32) {
        let mut at = self.start + BYTE_SLOTS + symbol % BYTES * 4;
        let held = if symbol < BYTES {
            thread.shared_claim(at + 4 * BYTES, 1)
        } else {
            let mut slot = Self::first_slot(symbol);
            loop {
                at = self.start + HASH_SLOTS + slot * 4;
                match thread.shared_claim(at + 4 * HASHED, symbol) {
                    held if held == 0 || held == symbol => break held,
                    _ => slot = (slot + 1) % HASHED,
                }
            }
        };
        if held == 0 {
            let number = thread.shared_add(self.start + DISTINCT, 1);
            thread.shared_store(at, ((32 + number / RADIX) << 16 | (1 + number % RADIX)) * 4);
        }
    }

    /// The digits of a byte.
    #[inline(always)]
    pub unsafe fn byte_digits(self, thread: &impl Thread, byte: u32) -> Digits {
        thread.shared_word(self.start + BYTE_SLOTS + byte * 4)
    }

    /// The digits of any symbol.
    #[inline(always)]
    pub unsafe fn digits(self, thread: &impl Thread, symbol: u32) -> Digits {
        if symbol < BYTES {
            return self.byte_digits(thread, symbol);
        }
        if !self.wide {
            return 0;
        }
        let mut slot = Self::first_slot(symbol);
        loop {
            let at = self.start + HASH_SLOTS + slot * 4;
            match thread.shared_word(at + 4 * HASHED) {
                held if held == 0 || held == symbol => return thread.shared_word(at),
                _ => slot = (slot + 1) % HASHED,
            }
        }
    }

    /// Whether the first digit tells all symbols apart.
    #[inline(always)]
    pub unsafe fn has_one_digit(self, thread: &impl Thread) -> bool {
        thread.shared_word(self.start + DISTINCT) <= RADIX
    }

    /// For each word, the columns that have a symbol.
    #[inline(always)]
    pub unsafe fn columns(self, thread: &impl Thread) -> [u32; TILE_WORDS] {
        let mut columns = [0; TILE_WORDS];
        unroll!(w < TILE_WORDS => { columns[w] = !thread.shared_word(self.start + VACANT + w as u32 * 4) });
        columns
    }

    /// The columns of one `word` whose first `D` digits are these.
    #[inline(always)]
    pub unsafe fn matches<const D: usize>(
        self,
        thread: &impl Thread,
        digits: Digits,
        word: u32,
    ) -> u32 {
        let mut matches = u32::MAX;
        unroll!(2: digit < D => {
            let row = self.start + MASKS + (digits >> (16 * digit) & 0xFFFF);
            matches &= thread.shared_word(row + word * WORD_STRIDE);
        });
        matches
    }
}
