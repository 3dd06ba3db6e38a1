//! Running a mixed batch as if in order, by sorting it and replaying each key's operations.
//!
//! After a stable sort by key, each operation sees the result of the nearest insert or removal before
//! it, if that has the same key. Otherwise it sees the list as it was before the batch. So all outcomes
//! can be found in parallel. Only each key's last insert or removal, its *net change*, has to be
//! applied to the list.

use super::batch::{GET, INSERT, REMOVE};
use super::layout::SkipList;
use super::sorted::SortedBatch;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;

/// A scan over the sorted operations that selects some of them, and lists their positions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OperationSubset<W> {
    /// The operations.
    pub sorted: SortedBatch<W>,
    /// Receives, for each operation, how many selected ones come before it.
    pub before: Span<u32>,
    /// Receives the positions of the selected operations. It is as long as the batch.
    pub positions: Span<u32>,
    /// The scan's total: the number selected.
    pub total: Span<u64>,
    /// If true, it selects the last operation on each key. Otherwise it selects every insert and
    /// removal.
    pub lasts: bool,
}

impl<W: Word> Scan for OperationSubset<W> {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        if self.lasts { self.sorted.is_last(i) } else { self.sorted.operation(i).1 != GET }.into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        self.before.set(i, before as u32);
        if count == 1 {
            self.positions.set(before as usize, i as u32);
        }
    }
}

/// As a [`ForEach`] over the sorted operations, it writes each one's outcome. As a [`Scan`] over the
/// inserts and removals, it then lists the net changes. The scan's total has the number of removals in
/// its upper 32 bits, and that of inserts in its lower.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Replay<W> {
    /// The list, at rest.
    pub list: SkipList<W>,
    /// The inserts and removals.
    pub changes: OperationSubset<W>,
    /// The value of each operation of the batch.
    pub values: Column,
    /// Receives whether each found its key.
    pub found: Span<bool>,
    /// Zeroed. Receives the value that each look-up found.
    pub found_values: Column,
    /// For each insert or removal: its code if it is a net change, and otherwise [`GET`].
    pub net: Span<u8>,
    /// Receives the keys to insert, from its start forwards, and the present keys to remove, from its
    /// end backwards.
    pub net_keys: Span<W>,
    /// Optional: receives the values to insert.
    pub net_values: Span<u64>,
}

impl<W: Word> ForEach for Replay<W> {
    #[inline(always)]
    unsafe fn item(&self, position: usize) {
        let list = self.list.at_rest();
        let OperationSubset { sorted, before, positions, total, .. } = &self.changes;
        let key = sorted.keys.get(position);
        let (i, code) = sorted.operation(position);
        let of_same_key = |change: usize| {
            let position = if change < total.get(0) as usize {
                positions.get(change) as usize
            } else {
                return None;
            };
            if sorted.keys.get(position) == key { Some(sorted.operation(position)) } else { None }
        };
        let change = before.get(position) as usize;
        let earlier = of_same_key(change.wrapping_sub(1));
        let is_net = code != GET && of_same_key(change + 1).is_none();
        let mut holder = None;
        if earlier.is_none() || is_net && code == REMOVE {
            let place = list.locate(0, self.list.target(key));
            holder = place.found.then_some(place.at);
        }
        self.found.set(i, earlier.map_or(holder.is_some(), |(_, code)| code == INSERT));
        match (code, earlier, holder) {
            (GET, Some((insert, INSERT)), _) => self.found_values.set(i, self.values.get(insert)),
            (GET, None, Some(node)) => self.found_values.set(i, list.value(node)),
            (GET, ..) => {}
            _ => self.net.set(
                change,
                if is_net && (code == INSERT || holder.is_some()) { code } else { GET },
            ),
        }
    }
}

impl<W: Word> Scan for Replay<W> {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.changes.total.get(0) as usize
    }

    #[inline(always)]
    unsafe fn count(&self, change: usize) -> u64 {
        u64::from(self.net.get(change) == REMOVE) << 32 | u64::from(self.net.get(change) == INSERT)
    }

    #[inline(always)]
    unsafe fn emit(&self, change: usize, before: u64, count: u64) {
        let sorted = &self.changes.sorted;
        let position = self.changes.positions.get(change) as usize;
        let key = sorted.keys.get(position);
        if count == 1 {
            self.net_keys.set(before as u32 as usize, key);
            self.net_values.set_if_present(
                before as u32 as usize,
                self.values.get(sorted.operation(position).0),
            );
        } else if count != 0 {
            self.net_keys.set(self.net_keys.len() - 1 - (before >> 32) as usize, key);
        }
    }
}
