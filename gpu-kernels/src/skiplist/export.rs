//! Exporting all entries in order, by sparse ruling set list ranking (Helman and JáJá).
//!
//! The list is cut into *sublists*, each of which one thread walks. One starts at each *group* of slots,
//! which is a single slot unless the list is sparse, so neighbouring threads read neighbouring nodes.
//! Another starts at each node that has a tower, which cuts up crowded heads. The towers are sorted by key.
//! A first walk counts each sublist, prefix sums turn the counts into offsets, and a second walk copies.

use super::layout::{END, SkipList};
use super::order::ListCursor;
use super::query::EntryColumns;
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;

/// A scan over the tower records, which lists those in use.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListTowers<W> {
    /// The list, at rest.
    pub list: SkipList<W>,
    /// Receives their keys.
    pub keys: Span<W>,
    /// Receives the slot of each in the upper 32 bits, and its node in the lower.
    pub towers: Span<u64>,
}

impl<W: Word> Scan for ListTowers<W> {
    #[inline(always)]
    unsafe fn count(&self, tower: usize) -> u64 {
        ((*self.list.towers.at(tower)).owner != END).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, tower: usize, before: u64, count: u64) {
        if count == 1 {
            let record = self.list.towers.at(tower);
            self.keys.set(before as usize, (*record).key);
            self.towers
                .set(before as usize, u64::from((*record).slot) << 32 | u64::from((*record).owner));
        }
    }
}

/// The sublists: first those of the towers, and then those of the groups. As a [`ForEach`] with an item for
/// each, it counts their nodes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sublists<W> {
    /// The list, at rest.
    pub list: SkipList<W>,
    /// The towers as [`ListTowers`] gives them, in order of key.
    pub towers: Span<u64>,
    /// Receives the nodes in each tower's sublist. It has a spare element, for [`SumCounts`].
    pub tower_starts: Span<u32>,
    /// Zeroed, and likewise with a spare element. Receives the nodes of each group, with those in its
    /// towers' sublists.
    pub group_starts: Span<u32>,
    /// The base-2 logarithm of the slots in a group.
    pub group_bits: u32,
}

impl<W: Word> Sublists<W> {
    #[inline(always)]
    fn group_of(&self, tower: u64) -> usize {
        (tower >> 32 >> self.group_bits) as usize
    }

    /// The group that sublist `i` is in.
    #[inline(always)]
    unsafe fn group(&self, i: usize) -> usize {
        if i < self.towers.len() {
            self.group_of(self.towers.get(i))
        } else {
            i - self.towers.len()
        }
    }

    /// Calls `visit` with the position in sublist `i`, the node and the key of each of its entries. Returns
    /// their number.
    #[inline(always)]
    unsafe fn walk(&self, i: usize, visit: impl Fn(u32, u32, W)) -> u32 {
        let list = self.list.at_rest();
        let first_slot = (self.group(i) as u32) << self.group_bits;
        let last_slot = first_slot + ((1 << self.group_bits) - 1);
        let is_tower = i < self.towers.len();
        let mut cursor = if is_tower {
            ListCursor { node: self.towers.get(i) as u32, slot: (self.towers.get(i) >> 32) as u32 }
        } else {
            ListCursor { node: self.list.heads.get(first_slot as usize), slot: first_slot }
        };
        let mut count = 0;
        while let Some((node, key)) = list.next(&mut cursor, last_slot)
            && ((*self.list.node(node)).height == 0 || is_tower && count == 0)
        {
            visit(count, node, key);
            count += 1;
        }
        count
    }
}

impl<W: Word> ForEach for Sublists<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let count = self.walk(i, |_, _, _| {});
        if i < self.towers.len() {
            self.tower_starts.set(i, count);
        }
        if count > 0 {
            atomic::fetch_add(self.group_starts.at(self.group(i)), count);
        }
    }
}

/// Replaces counts with their exclusive prefix sums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumCounts(pub Span<u32>);

impl Scan for SumCounts {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.0.get(i).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.0.set(i, before as u32);
    }
}

/// Copies the entries of each sublist.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CopySublists<W> {
    /// The sublists, whose counts have become offsets.
    pub sublists: Sublists<W>,
    /// Receives the entries.
    pub output: EntryColumns<W>,
    /// Optional: receives whether each entry is recent.
    pub recent: Span<bool>,
    /// An entry is recent if its sequence number is above this.
    pub since: u64,
}

impl<W: Word> ForEach for CopySublists<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Sublists { list, towers, tower_starts, group_starts, .. } = &self.sublists;
        let group = self.sublists.group(i);
        let start = if i < towers.len() {
            // This sublist and those of the group's later towers are the end of the group.
            let end = towers.partition_point(|tower| self.sublists.group_of(tower) <= group);
            group_starts.get(group + 1) - (tower_starts.get(end) - tower_starts.get(i))
        } else {
            group_starts.get(group)
        };
        self.sublists.walk(
            i,
            #[inline(always)]
            |position, node, key| {
                let at = (start + position) as usize;
                let value = (*list.node(node)).value;
                let sequence = (*list.node(node)).sequence;
                self.output.keys.set(at, key);
                self.output.values.set(at, value);
                self.recent.set_if_present(at, sequence > self.since);
            },
        );
    }
}
