//! Two stable sorting steps that give each key a thread, which finds its place by comparisons.
//!
//! [`MergeRuns`] is a round of a merge sort by ranking: a key's place in the merged run is the sum of its
//! ranks in the runs that are merged. It does more work than a radix sort, but a pass takes one launch
//! and reads keys of any width. So it wins while the keys are too few to keep a GPU busy.
//!
//! [`SortTies`] finishes a radix sort that has ordered only the highest digits.

use super::each::ForEach;
use super::tuning::{LONGEST_TIE, MERGED_RUNS};
use super::word::Word;
use crate::device::{Span, atomic, unroll};

/// Keys with their values, and where they are moved to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reorder<W> {
    /// The keys.
    pub keys: Span<W>,
    /// Optional: their values.
    pub values: Span<u64>,
    /// Receives the keys.
    pub keys_out: Span<W>,
    /// Receives the values.
    pub values_out: Span<u64>,
}

impl<W: Word> Reorder<W> {
    /// Copies an entry from one index to another.
    #[inline(always)]
    pub(super) unsafe fn copy(&self, from: usize, to: usize) {
        self.keys_out.set(to, self.keys.get(from));
        if !self.values.is_empty() {
            self.values_out.set(to, self.values.get(from));
        }
    }
}

/// Merges each [`MERGED_RUNS`] sorted runs into one. There are fewer than 2^30 keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MergeRuns<W> {
    /// The arrays.
    pub entries: Reorder<W>,
    /// The length of a run, which is a power of two. The last may be shorter.
    pub run: u32,
}

impl<W: Word> ForEach for MergeRuns<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        const OTHERS: usize = MERGED_RUNS as usize - 1;
        let keys = self.entries.keys;
        let key = keys.get(i);
        let own = i as u32 & !(self.run - 1);
        let first = i as u32 & !(MERGED_RUNS * self.run - 1);
        let last = keys.len() as u32 - 1;
        // Of equal keys, those of earlier runs come first. This has no branch, which would keep the next
        // load waiting.
        let precedes = |at: u32| {
            let other = keys.get(at.min(last) as usize);
            (at <= last) & ((other < key) | (other == key) & (at < own))
        };
        // The binary searches in the other runs go in step, so that their loads overlap.
        let start = |k: usize| own ^ ((k as u32 + 1) * self.run);
        let mut at = [0; OTHERS];
        unroll!(4: k < OTHERS => { at[k] = start(k) });
        let mut step = self.run / 2;
        while step > 0 {
            unroll!(4: k < OTHERS => { at[k] += if precedes(at[k] + step) { step } else { 0 } });
            step /= 2;
        }
        let mut place = first + (i as u32 - own);
        unroll!(4: k < OTHERS => { place += at[k] - start(k) + u32::from(precedes(at[k])) });
        self.entries.copy(i, place as usize);
    }
}

/// Sorts each *tie*: the consecutive keys that are equal above their lowest `shift` bits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortTies {
    /// The arrays.
    pub entries: Reorder<u64>,
    /// One zeroed word. It is set if some tie is longer than [`LONGEST_TIE`], and the output is then void.
    pub too_long: Span<u32>,
    /// The number of bits that are not sorted yet.
    pub shift: u32,
}

impl ForEach for SortTies {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let keys = self.entries.keys;
        let key = keys.get(i);
        let is_tied = |at: usize| at < keys.len() && (keys.get(at) ^ key) >> self.shift == 0;
        let mut start = i;
        let mut end = i + 1;
        let mut rank = 0;
        while end - start <= LONGEST_TIE && is_tied(start.wrapping_sub(1)) {
            start -= 1;
            rank += usize::from(keys.get(start) <= key);
        }
        while end - start <= LONGEST_TIE && is_tied(end) {
            rank += usize::from(keys.get(end) < key);
            end += 1;
        }
        if end - start > LONGEST_TIE {
            return atomic::raise(self.too_long.at(0));
        }
        self.entries.copy(i, start + rank);
    }
}
