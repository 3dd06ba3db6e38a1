//! Reduce-by-key: merging the values of a sorted batch with each other and with the list's.
//!
//! Each key's values are the leaves of a *reduction tree*, in the order of the batch. An inner node
//! merges up to [`FAN_IN`] consecutive nodes of the level below. [`ReduceLevel`] computes one level for
//! all keys that have so many values, and [`MergeByKey`] computes each key's root. The tree's shape
//! depends only on how many values the key has, so a float sum has the same bits on every back end.

use super::layout::SkipList;
use super::query::EntryColumns;
use super::reduce::{Accumulator, Reduction, Rule};
use super::replay::OperationSubset;
use super::tuning::FAN_IN;
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::word::Word;

/// The base-2 logarithm of the values under a full node of `level`. The values are level 0.
#[inline(always)]
fn level_bits(level: u32) -> u32 {
    level * FAN_IN.ilog2()
}

/// The level of the root's children, for a key with `count` values.
#[inline(always)]
pub fn top_level(count: usize) -> u32 {
    (count.saturating_sub(1) | 1).ilog2() / FAN_IN.ilog2()
}

/// The accumulators in `level`, for a batch of `len` values.
///
/// The batch is cut into *windows* as long as a full node. At most two nodes start in a window: one of
/// a key that began earlier, and the first node of the window's last key. Each window has an
/// accumulator for the former in the level's first half, and one for the latter in its second half.
#[inline(always)]
pub fn level_len(len: usize, level: u32) -> usize {
    2 * ((len >> level_bits(level)) + 1)
}

/// The accumulators in all inner levels below `level`.
#[inline(always)]
pub fn level_start(len: usize, level: u32) -> usize {
    let mut start = 0;
    for below in 1..level {
        start += level_len(len, below);
    }
    start
}

/// Writes the entry to insert for each distinct key, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MergeByKey<W> {
    /// The list, at rest.
    pub list: SkipList<W>,
    /// The last operation on each key.
    pub lasts: OperationSubset<W>,
    /// The value of each operation of the batch.
    pub values: Column,
    /// How values are merged.
    pub reduction: Reduction,
    /// The inner nodes of all trees, level by level.
    pub accumulators: Span<Accumulator>,
    /// If sums can overflow: a zeroed word. It receives the complement of the first index in the batch
    /// whose key's sum does.
    pub overflow: Span<u32>,
    /// Receives the entries, with the keys encoded.
    pub output: EntryColumns<W>,
}

impl<W: Word> MergeByKey<W> {
    /// The sorted positions of distinct key `i`.
    #[inline(always)]
    unsafe fn positions(&self, i: usize) -> core::ops::Range<usize> {
        let lasts = self.lasts.positions;
        (if i == 0 { 0 } else { lasts.get(i - 1) as usize + 1 })..lasts.get(i) as usize + 1
    }

    #[inline(always)]
    unsafe fn value(&self, position: usize) -> u64 {
        self.values.get(self.lasts.sorted.operation(position).0)
    }

    /// The node of `level` whose values start at `position`. `is_first` says whether its key's do too.
    #[inline(always)]
    unsafe fn node(&self, level: u32, position: usize, is_first: bool) -> Accumulator {
        if level == 0 {
            return self.reduction.start(self.value(position));
        }
        let len = self.lasts.before.len();
        let half = if is_first { level_len(len, level) / 2 } else { 0 };
        self.accumulators.get(level_start(len, level) + half + (position >> level_bits(level)))
    }

    /// Merges, from left to right, the nodes of `level` that cover the positions `start..end` of one key.
    #[inline(always)]
    unsafe fn reduce(&self, level: u32, start: usize, end: usize, is_first: bool) -> Accumulator {
        let mut total = self.node(level, start, is_first);
        let mut position = start + (1 << level_bits(level));
        while position < end {
            total = self.reduction.combine(total, self.node(level, position, false));
            position += 1 << level_bits(level);
        }
        total
    }
}

impl<W: Word> ForEach for MergeByKey<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = self.list.at_rest();
        let core::ops::Range { start, end } = self.positions(i);
        let key = self.lasts.sorted.keys.get(start);
        let place = list.locate(0, self.list.target(key));
        self.output.keys.set(i, key);
        if self.reduction.rule == Rule::Keep {
            let kept = if place.found { list.value(place.at) } else { self.value(start) };
            return self.output.values.set(i, kept);
        }
        let mut total = self.reduce(top_level(end - start), start, end, true);
        if place.found {
            total = self.reduction.combine(self.reduction.start(list.value(place.at)), total);
        }
        match self.reduction.finish(total) {
            Some(value) => self.output.values.set(i, value),
            None => {
                let index = self.lasts.sorted.operation(start).0;
                atomic::fetch_max(self.overflow.at(0), !(index as u32));
            }
        }
    }
}

/// Computes an inner level of the trees, with an item for each of its [`level_len`] accumulators.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReduceLevel<W> {
    /// The merge, whose lower levels are complete.
    pub merge: MergeByKey<W>,
    /// The level, from 1.
    pub level: u32,
}

impl<W: Word> ForEach for ReduceLevel<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Self { merge, level } = self;
        let len = merge.lasts.before.len();
        let width = 1 << level_bits(*level);
        let windows = level_len(len, *level) / 2;
        let is_first = i >= windows;
        let window = if is_first { i - windows } else { i } * width;
        let position = if is_first { window + width - 1 } else { window };
        if position >= len {
            return;
        }
        let key = merge.positions(merge.lasts.before.get(position) as usize);
        if key.end - key.start <= width || is_first != (key.start >= window) {
            return;
        }
        // The key's nodes start at multiples of the width from its first value.
        let start = window + (key.start.wrapping_sub(window) & (width - 1));
        if start < key.end {
            let node = merge.reduce(level - 1, start, key.end.min(start + width), is_first);
            merge.accumulators.set(level_start(len, *level) + i, node);
        }
    }
}
