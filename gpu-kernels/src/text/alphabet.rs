//! Finding which symbols occur, and giving wide ones small numbers.
//!
//! The kernels that take pairs one by one pay for each bit of a symbol. Real alphabets are small
//! however wide their symbols are, so long work first numbers them, through a hash table.

use super::Store;
use crate::device::{Span, atomic, unroll};
use crate::primitives::each::ForEach;

/// Words that a [`Survey`] leaves: a bit for each byte, and then the union of all symbols' bits.
pub const SURVEY_WORDS: usize = 9;

/// Finds the bytes that occur in a store of bytes, or the bits that occur in one of words.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Survey {
    /// The symbols, aligned to a word.
    pub bytes: Span<u8>,
    /// [`SURVEY_WORDS`], zeroed.
    pub seen: Span<u32>,
    /// The number of items. Each takes every so many words.
    pub items: usize,
    /// Bytes in a symbol: 1 or 4.
    pub width: u32,
}

impl ForEach for Survey {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let words = self.bytes.cast::<u32>();
        let mut seen = [0_u32; SURVEY_WORDS];
        let mut at = i;
        let note = |seen: &mut [u32; SURVEY_WORDS], byte: u32| {
            unroll!(8: w < 8 => { seen[w] |= 1_u32.unbounded_shl(byte ^ (32 * w as u32)) });
        };
        while at < words.len() {
            let word = words.get(at);
            if self.width == 1 {
                unroll!(4: j < 4 => { note(&mut seen, word >> (8 * j) & 255) });
            } else {
                seen[8] |= word;
            }
            at += self.items;
        }
        if i == 0 {
            (4 * words.len()..self.bytes.len())
                .for_each(|at| note(&mut seen, self.bytes.get(at).into()));
        }
        unroll!(w < SURVEY_WORDS => {
            if seen[w] != 0 && seen[w] & !atomic::load_cached(self.seen.at(w)) != 0 {
                atomic::fetch_or(self.seen.at(w), seen[w]);
            }
        });
    }
}

/// A number for each symbol. That of 0 is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dictionary {
    /// A power of two of slots, each with its symbol or 0. Zeroed at first.
    pub symbols: Span<u32>,
    /// The number of each slot's symbol.
    pub numbers: Span<u32>,
    /// One zeroed word: the highest number. If it passes `most`, the dictionary is incomplete.
    pub highest: Span<u32>,
    /// Less than the number of slots.
    pub most: u32,
    /// A random odd number, so that no input can foresee which symbols collide.
    pub salt: u32,
}

impl Dictionary {
    #[inline(always)]
    fn first_slot(&self, symbol: u32) -> usize {
        let hash = (symbol ^ symbol >> 15).wrapping_mul(self.salt);
        ((u64::from(hash) * self.symbols.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn next_slot(&self, slot: usize) -> usize {
        (slot + 1) & (self.symbols.len() - 1)
    }
}

/// Enters the symbols in the dictionary, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EnterSymbols {
    pub dictionary: Dictionary,
    pub symbols: Store,
}

impl ForEach for EnterSymbols {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let dictionary = &self.dictionary;
        let symbol = self.symbols.symbol(i);
        let mut slot = dictionary.first_slot(symbol);
        let highest = dictionary.highest.at(0);
        // A slot is written once, so only its being vacant can be out of date.
        loop {
            let at = dictionary.symbols.at(slot);
            let mut held = atomic::load_cached(at);
            if symbol == 0 || held == symbol || atomic::load(highest) > dictionary.most {
                return;
            }
            if held == 0 {
                if atomic::compare_and_swap(at, 0, symbol) {
                    return dictionary.numbers.set(slot, atomic::fetch_add(highest, 1) + 1);
                }
                held = atomic::load(at);
            }
            if held == symbol {
                return;
            }
            slot = dictionary.next_slot(slot);
        }
    }
}

/// Writes the number of each symbol, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Translate {
    /// The dictionary, which is complete.
    pub dictionary: Dictionary,
    pub symbols: Store,
    /// Receives their numbers, which fit.
    pub numbered: Store,
}

impl ForEach for Translate {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let dictionary = &self.dictionary;
        let symbol = self.symbols.symbol(i);
        let mut slot = dictionary.first_slot(symbol);
        while symbol != 0 && dictionary.symbols.get(slot) != symbol {
            slot = dictionary.next_slot(slot);
        }
        let number = if symbol == 0 { 0 } else { dictionary.numbers.get(slot) };
        self.numbered.set_symbol(i, number);
    }
}
