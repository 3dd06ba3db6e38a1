//! Range queries by binary search in a sorted export of the list.
//!
//! Ranges are normally read by walking the list, as [`runs`](super::runs). If together they cover the
//! list several times, it is cheaper to export all entries once. Finding a range, and copying each of
//! its entries, then takes a binary search.

use super::query::EntryColumns;
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::scan::Scan;
use crate::primitives::segment_of;
use crate::primitives::word::Word;

/// A batch of ranges.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RangeBatch<W> {
    /// The first key of each.
    pub starts: KeyColumn<W>,
    /// The key at which each ends.
    pub ends: KeyColumn<W>,
    /// The number of ranges.
    pub len: usize,
    /// The most entries to take from one range.
    pub limit: u32,
    /// Whether a range includes its end.
    pub inclusive: bool,
    /// Whether a range's greatest keys come first.
    pub descending: bool,
}

impl<W: Word> RangeBatch<W> {
    /// The least and the greatest encoded key of range `i`, or `None` if its bounds leave it empty.
    #[inline(always)]
    pub(super) unsafe fn bounds(&self, i: usize) -> Option<(W, W)> {
        let first = self.starts.get(i);
        let end = self.ends.get(i);
        let last = if self.inclusive { end } else { end.previous()? };
        (first <= last).then_some((first, last))
    }
}

/// A batch of ranges, and the sorted export in which they are looked up.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InExport<W> {
    /// The ranges.
    pub ranges: RangeBatch<W>,
    /// All keys, encoded and sorted.
    pub keys: Span<W>,
    /// Optional: their values.
    pub values: Span<u64>,
    /// For each range, the index of the least key that it takes.
    pub firsts: Span<u64>,
    /// The size of each range, and a spare element for their total.
    pub sizes: Span<u64>,
}

/// Finds each range.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindRanges<W>(pub InExport<W>);

impl<W: Word> ForEach for FindRanges<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let InExport { ranges, keys, firsts, sizes, .. } = &self.0;
        let mut first = 0;
        let mut count = 0;
        if let Some((least, last)) = ranges.bounds(i) {
            first = keys.partition_point(|key| key < least);
            count = keys.skip(first).partition_point(|key| key <= last);
        }
        let size = count.min(ranges.limit as usize);
        firsts.set(i, (first + if ranges.descending { count - size } else { 0 }) as u64);
        sizes.set(i, size as u64);
    }
}

/// Copies the entries of the ranges, with an item for each entry. The sizes must have become offsets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CopyRanges<W>(pub InExport<W>, pub EntryColumns<W>);

impl<W: Word> ForEach for CopyRanges<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let InExport { ranges, keys, values, firsts, sizes } = &self.0;
        let output = &self.1;
        let at = i as u64;
        let range = segment_of(*sizes, i as u64);
        let within =
            if ranges.descending { sizes.get(range + 1) - 1 - at } else { at - sizes.get(range) };
        let from = (firsts.get(range) + within) as usize;
        output.keys.set(i, keys.get(from));
        if !values.is_empty() {
            output.values.set(i, values.get(from));
        }
    }
}

/// Lists each key that lies in at least one range, by a difference array.
///
/// As a [`ForEach`] over the ranges, it adds 1 where each starts and subtracts 1 where it ends. The
/// host's prefix sum turns that into the number of ranges that cover each key. As a [`Scan`] over the
/// keys, it then lists those that are covered.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CoverRanges<W> {
    /// The ranges.
    pub ranges: InExport<W>,
    /// The difference array. It starts zeroed, with an element for each key and one more.
    pub depths: Span<u64>,
    /// Receives the covered keys. It is as long as the export.
    pub covered: Span<W>,
}

impl<W: Word> ForEach for CoverRanges<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let first = self.ranges.firsts.get(i) as usize;
        atomic::fetch_add_u64(self.depths.at(first), 1);
        atomic::fetch_add_u64(self.depths.at(first + self.ranges.sizes.get(i) as usize), u64::MAX);
    }
}

impl<W: Word> Scan for CoverRanges<W> {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.depths.get(i + 1).min(1)
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            self.covered.set(before as usize, self.ranges.keys.get(i));
        }
    }
}
