//! Dictionary encoding: giving each absent key of a batch the next number, in order of first occurrence.
//!
//! Absent keys meet in a hash table with linear probing. A key's *cell* there keeps the least index at
//! which it occurs. A scan then counts the operations that their cell names, which numbers the distinct
//! keys in the order of the batch, however the threads ran. The list is not changed: the host inserts
//! the new entries afterwards.

use super::layout::SkipList;
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
use crate::primitives::hash::below;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;

/// Stands in `cells` for a key that is in the list.
const PRESENT: u32 = u32::MAX;

/// Three launches over the keys. As a [`ForEachWithTable`] it looks them up, and enters the absent ones
/// in the hash table. As a [`Scan`] it numbers their first occurrences. As a [`ForEach`] it copies those
/// numbers to their repeats.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NumberKeys<W> {
    /// The list, at rest.
    pub list: SkipList<W>,
    /// The keys.
    pub keys: KeyColumn<W>,
    /// The hash table: zeroed, and twice as long as the batch. A cell holds the complement of an index.
    pub firsts: Span<u32>,
    /// Receives each key's cell.
    pub cells: Span<u32>,
    /// Receives each key's value.
    pub numbers: Column,
    /// Receives the distinct absent keys. It is as long as the batch.
    pub new_keys: Span<W>,
    /// Receives their numbers.
    pub new_numbers: Span<u64>,
    /// The number of the first absent key.
    pub next_number: u64,
}

impl<W: Word> NumberKeys<W> {
    /// Enters absent key `i` in the hash table, and returns its cell. The atomics are relaxed, because an
    /// index only leads to keys that no thread writes.
    #[inline(always)]
    unsafe fn enter(&self, i: usize) -> u32 {
        let key = self.keys.get(i);
        let own = !(i as u32);
        let mut cell = below(key.hash(self.list.salt), self.firsts.len() as u64) as usize;
        loop {
            let at = self.firsts.at(cell);
            let held = atomic::load(at);
            if held == 0 {
                if atomic::compare_and_swap(at, 0, own) {
                    return cell as u32;
                }
            } else if self.keys.get(!held as usize) == key {
                if held < own {
                    atomic::fetch_max(at, own);
                }
                return cell as u32;
            } else {
                cell = if cell + 1 == self.firsts.len() { 0 } else { cell + 1 };
            }
        }
    }

    /// The first index with key `i`, if that is absent from the list.
    #[inline(always)]
    unsafe fn first_occurrence(&self, i: usize) -> Option<usize> {
        let cell = self.cells.get(i);
        (cell != PRESENT).then(|| !self.firsts.get(cell as usize) as usize)
    }
}

impl<W: Word> ForEachWithTable for NumberKeys<W> {
    type Located = bool;
    type Word = W;

    #[inline(always)]
    fn table(&self) -> Span<W> {
        self.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table<W>) -> bool {
        let list = self.list.at_rest();
        let place = list.locate(0, self.list.target_by(self.keys.get(i), table));
        if place.found {
            self.numbers.set(i, list.value(place.at));
        }
        place.found
    }

    #[inline(always)]
    unsafe fn act(&self, i: usize, is_present: bool) {
        self.cells.set(i, if is_present { PRESENT } else { self.enter(i) });
    }
}

impl<W: Word> Scan for NumberKeys<W> {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.first_occurrence(i) == Some(i)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            // The host refuses the batch if a number is too large.
            let number = self.next_number.wrapping_add(before);
            self.numbers.set(i, number);
            self.new_keys.set(before as usize, self.keys.get(i));
            self.new_numbers.set(before as usize, number);
        }
    }
}

impl<W: Word> ForEach for NumberKeys<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        if let Some(first) = self.first_occurrence(i)
            && first != i
        {
            self.numbers.set(i, self.numbers.get(first));
        }
    }
}
