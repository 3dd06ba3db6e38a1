//! Stable sorting steps that give each key a thread, which finds its place by comparisons.
//!
//! [`MergeRuns`] is a round of a merge sort by ranking: a key's place in the merged run is the sum of its
//! ranks in the runs that are merged. It does more work than a radix sort, but a pass takes one launch
//! and reads keys of any width. So it wins while the keys are too few to keep a GPU busy.
//! [`SortTiles`] runs the first rounds in one launch, in shared memory.
//!
//! [`SortTies`] finishes a radix sort that has ordered only the highest digits.

use super::each::{ForEach, SharedWords, Table};
use super::tuning::{LONGEST_TIE, MERGE_TILE, MERGED_RUNS};
use super::word::Word;
use crate::device::{Kernel, Span, Thread, atomic, unroll};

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
        let keys = self.entries.keys;
        let last = keys.len() as u32 - 1;
        let first = i as u32 & !(MERGED_RUNS * self.run - 1);
        // Runs that follow each other in order stay as they are.
        let mut are_in_order = true;
        unroll!(4: k < MERGED_RUNS as usize - 1 => {
            let next = first + (k as u32 + 1) * self.run;
            are_in_order &= keys.word((next - 1).min(last)) <= keys.word(next.min(last));
        });
        let place =
            if are_in_order { i as u32 } else { merged_place(&keys, last, self.run, i as u32) };
        self.entries.copy(i, place as usize);
    }
}

/// Where key `i` goes when each [`MERGED_RUNS`] sorted runs of length `run` are merged. `last` is the index
/// of the last key.
#[inline(always)]
unsafe fn merged_place<W: Word>(keys: &impl Table<W>, last: u32, run: u32, i: u32) -> u32 {
    const OTHERS: usize = MERGED_RUNS as usize - 1;
    let key = keys.word(i);
    let own = i & !(run - 1);
    let first = i & !(MERGED_RUNS * run - 1);
    // Of equal keys, those of earlier runs come first. This has no branch, which would keep the next
    // load waiting.
    let precedes = |at: u32| {
        let other = keys.word(at.min(last));
        (at <= last) & ((other < key) | (other == key) & (at < own))
    };
    // The binary searches in the other runs go in step, so that their loads overlap.
    let start = |k: usize| own ^ ((k as u32 + 1) * run);
    let mut at = [0; OTHERS];
    unroll!(4: k < OTHERS => { at[k] = start(k) });
    let mut step = run / 2;
    while step > 0 {
        unroll!(4: k < OTHERS => { at[k] += if precedes(at[k] + step) { step } else { 0 } });
        step /= 2;
    }
    let mut place = first + (i - own);
    unroll!(4: k < OTHERS => { place += at[k] - start(k) + u32::from(precedes(at[k])) });
    place
}

/// Sorts a *tile* of keys in each block. A block has a thread for each key, and their number is a power of
/// [`MERGED_RUNS`] up to [`MERGE_TILE`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortTiles<W>(pub Reorder<W>);

impl<W: Word> SortTiles<W> {
    /// Shared memory that a thread needs: for a key, and for its index in the tile before the sort.
    pub const THREAD_BYTES: u32 = size_of::<W>() as u32 + 4;
}

impl<W: Word> Kernel for SortTiles<W> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<MERGE_TILE, 1>();
        let origins = thread.block_dim() * size_of::<W>() as u32;
        let start = (thread.block_idx() * thread.block_dim()) as usize;
        let last = thread.block_dim().min((self.0.keys.len() - start) as u32) - 1;
        // Threads past the last key take part in the barriers, and write nothing.
        let has_key = thread.thread_idx() <= last;
        let i = thread.thread_idx().min(last);
        let mut key = self.0.keys.get(start + i as usize);
        let mut origin = i;
        let mut place = i;
        let is_unsorted = key < self.0.keys.get(start + i.saturating_sub(1) as usize);
        let mut run = if any_in_block(thread, is_unsorted) { 1 } else { u32::MAX };
        while run <= last {
            if has_key {
                SharedWords(thread).set(place, key);
                thread.shared_store(origins + 4 * place, origin);
            }
            thread.sync_threads();
            key = SharedWords(thread).word(i);
            origin = thread.shared_word(origins + 4 * i);
            place = merged_place::<W>(&SharedWords(thread), last, run, i);
            thread.sync_threads();
            run *= MERGED_RUNS;
        }
        if has_key {
            self.0.copy(start + origin as usize, start + place as usize);
        }
    }
}

/// Whether `value` is true in some thread of the block. It uses the first word of shared memory.
#[inline(always)]
unsafe fn any_in_block(thread: &impl Thread, value: bool) -> bool {
    if thread.thread_idx() == 0 {
        thread.shared_store(0, 0);
    }
    thread.sync_threads();
    if thread.any(value) && thread.lane_id() == 0 {
        thread.shared_add(0, 1);
    }
    thread.sync_threads();
    let warps = thread.shared_word(0);
    thread.sync_threads();
    warps > 0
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
