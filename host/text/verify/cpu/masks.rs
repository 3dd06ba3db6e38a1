//! The match masks of up to 4,096 columns, for any alphabet.

use std::cell::RefCell;

use crate::Result;
use crate::backend::fits_host;

/// The most words in a mask.
const MAX_WORDS: usize = 64;
/// Symbols below this index the table directly.
const BYTES: usize = 256;
/// Slots of the hash table for wider symbols: twice the most columns.
const MAX_SLOTS: usize = 2 * 64 * MAX_WORDS;

/// A symbol as it is stored: a byte or a word.
pub trait Code: Copy + Into<u32> {}
impl<T: Copy + Into<u32>> Code for T {}

/// Memory that a thread reuses for one table after another.
struct MaskMemory {
    words: Vec<u64>,
    /// The wide symbol in each slot, or 0.
    symbols: Vec<u32>,
    /// The slots that are in use.
    used: Vec<usize>,
}

thread_local! {
    static MEMORY: RefCell<MaskMemory> =
        const { RefCell::new(MaskMemory { words: Vec::new(), symbols: Vec::new(), used: Vec::new() }) };
}

/// A mask of `N` words for each symbol. A free slot's mask is zero, so absent symbols need no test.
pub struct Masks<'a, const N: usize> {
    rows: &'a mut [[u64; N]; BYTES + MAX_SLOTS],
    symbols: &'a mut [u32],
    used: &'a mut Vec<usize>,
}

impl<const N: usize> Masks<'_, N> {
    const SLOTS: usize = (2 * 64 * N).next_power_of_two();

    /// Lends `work` an empty table. It must not wait for other rayon jobs, which may want one too.
    #[inline(always)]
    pub fn with<R>(work: impl FnOnce(&mut Masks<'_, N>) -> R) -> Result<R> {
        MEMORY.with_borrow_mut(|MaskMemory { words, symbols, used }| {
            if words.is_empty() {
                // Zeroed pages cost nothing until they are used, and most never are.
                let len = (BYTES + MAX_SLOTS) * MAX_WORDS + 8;
                fits_host(8 * len)?;
                *words = vec![0; len];
                *symbols = vec![0; MAX_SLOTS];
            }
            // Rows start on cache lines, so that no vector of theirs lies across two.
            let start = words.as_ptr().align_offset(64).min(8);
            let rows = (words[start..].as_chunks_mut().0.first_chunk_mut())
                .expect("there is room for the widest");
            let mut masks = Masks { rows, symbols, used };
            let result = work(&mut masks);
            masks.rows[..BYTES].fill([0; N]);
            for slot in masks.used.drain(..) {
                masks.rows[BYTES + slot] = [0; N];
                masks.symbols[slot] = 0;
            }
            Ok(result)
        })
    }

    #[inline(always)]
    fn slot(&self, symbol: u32) -> usize {
        let mut slot = (symbol.wrapping_mul(0x9E37_79B9) >> (32 - Self::SLOTS.ilog2())) as usize;
        while self.symbols[slot] != symbol && self.symbols[slot] != 0 {
            slot = (slot + 1) % Self::SLOTS;
        }
        slot
    }

    /// Adds the columns from `first` on.
    #[inline(always)]
    pub fn add(&mut self, first: usize, symbols: impl Iterator<Item = impl Code>) {
        for (column, symbol) in (first..).zip(symbols) {
            let symbol = symbol.into();
            let mut row = symbol as usize;
            if row >= BYTES {
                let slot = self.slot(symbol);
                if std::mem::replace(&mut self.symbols[slot], symbol) == 0 {
                    self.used.push(slot);
                }
                row = BYTES + slot;
            }
            self.rows[row][column / 64 % N] |= 1 << (column % 64);
        }
    }

    /// Adds the symbols of a lane that starts at column `first`. It has so many `bits` in each of several vectors,
    /// which are `stride` columns apart.
    #[inline(always)]
    pub fn add_lane(&mut self, first: usize, bits: usize, stride: usize, lane: &[impl Code]) {
        for (nth, word) in lane.chunks(bits).enumerate() {
            self.add(first + nth * stride, word.iter().copied());
        }
    }

    #[inline(always)]
    pub fn of(&self, symbol: impl Into<u32>) -> &[u64; N] {
        match symbol.into() {
            byte @ ..256 => &self.rows[byte as usize],
            symbol => &self.rows[BYTES + self.slot(symbol) % Self::SLOTS],
        }
    }
}

/// Runs `$body` with `$symbols` as the slice of bytes or of words that `$text` views in host memory.
macro_rules! with_symbols {
    ($text:expr, |$symbols:ident| $body:expr) => {
        if $text.width == 1 {
            let $symbols = $text.bytes().as_slice();
            $body
        } else {
            let $symbols = $text.bytes().cast::<u32>().as_slice();
            $body
        }
    };
}
pub(crate) use with_symbols;
