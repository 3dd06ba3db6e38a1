//! A batch of concurrent changes: reserving its nodes beforehand, and committing its log afterwards.
//!
//! The host first reserves a free node for each operation that may need one, so threads never allocate.
//! The kernels of [`update`](super::update) then run the operations, and each writes a [`LogEntry`].
//! Last, [`Commit`] reads the log, and returns to the pool the nodes that were removed or not needed.
//!
//! Inserts of one key run in no fixed order, so they follow the rule "last writer wins". Each has a
//! *sequence number*, which grows with its index and from batch to batch. The key's node keeps the
//! highest number that it has seen, and [`Commit`] writes the value of the insert that has that number.

use super::layout::{END, MARK, SkipList, tower_of};
use super::list::NewNode;
use super::tuning::COUNTED_SAMPLE;
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::GOLDEN;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;

/// The code of a look-up.
pub const GET: u8 = 0;
/// The code of an insert.
pub const INSERT: u8 = 1;
/// The code of a removal.
pub const REMOVE: u8 = 2;
/// The code of a batch in which each operation has its own code.
pub const MIXED: u8 = 3;

/// The index of the counter that is set when any operation is deferred.
pub const ANY_DEFERRED: usize = 0;
/// The index of the counter that a batch of inserts sets if it needs [`Commit`]. Other batches always
/// need it.
pub const NEEDS_COMMIT: usize = 1;
/// The index of the counter that estimates how many inserts met a crowded head.
pub const CROWDED: usize = 2;
/// The index of the counter in which [`Commit`] reports how many nodes it returned to the pool.
pub const RETURNED: usize = 3;
/// The index of the counter that estimates how many operations the fast path deferred.
pub const DEFERRED: usize = 4;

/// The number of counters.
pub const COUNTERS: usize = 5;

/// Stands in `assignments` for an operation that has no node reserved.
const UNASSIGNED: u32 = u32::MAX;

/// Adds the operation with this sequence number to the estimate in `counter`.
#[inline(always)]
pub(super) unsafe fn estimate(counter: *mut u32, sequence: u64) {
    if sequence.wrapping_mul(GOLDEN) < u64::MAX / u64::from(COUNTED_SAMPLE) {
        atomic::fetch_add(counter, COUNTED_SAMPLE);
    }
}

/// Adds an insert that met a crowded head to the estimate in `counters`.
#[inline(always)]
pub(super) unsafe fn report_crowding(counters: Span<u32>, new: NewNode) {
    estimate(counters.at(CROWDED), new.sequence);
}

/// The work that an operation leaves for [`Commit`].
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug)]
pub struct LogEntry {
    /// A node to return to the pool, with [`MARK`] if it was removed from the list; or [`END`].
    pub(super) returned: u32,
    /// After an insert that may be the last writer of a present key: that key's node. After a removal:
    /// the slot, or [`LogEntry::NOT_LAST`], with [`LogEntry::TALL`] set if the node has a tower.
    pub(super) detail: u32,
}

impl LogEntry {
    pub(super) const DONE: Self = Self { returned: END, detail: END };
    const DEFERRED: u32 = u32::MAX;
    const TALL: u32 = 1 << 31;
    /// Says that another node followed the removed one, so its head cannot have become empty.
    const NOT_LAST: u32 = !Self::TALL;

    /// The entry of an insert that did not need its `node`.
    #[inline(always)]
    pub(super) fn unused(node: u32) -> Self {
        Self { returned: node, detail: END }
    }

    /// The entry of the removal of `node`, which `next` followed.
    #[inline(always)]
    pub(super) fn removed(node: u32, next: u32, slot: u32, height: u32) -> Self {
        let slot = if next == END { slot } else { Self::NOT_LAST };
        Self { returned: node | MARK, detail: if height > 0 { slot | Self::TALL } else { slot } }
    }

    /// The entry of an operation that has yet to run. It keeps the key's slot, so that the slot is
    /// predicted only once.
    #[inline(always)]
    pub(super) fn deferred(slot: u32) -> Self {
        Self { returned: Self::DEFERRED, detail: slot }
    }

    /// Whether the operation has yet to run. That holds for an entry whose bits are all ones.
    #[inline(always)]
    pub fn is_deferred(self) -> bool {
        self.returned == Self::DEFERRED
    }
}

/// A batch of operations, and the memory that its launches share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChangeBatch<W> {
    /// The list.
    pub list: SkipList<W>,
    /// For a mixed batch: the code of each operation.
    pub codes: Span<u8>,
    /// The key of each operation.
    pub keys: KeyColumn<W>,
    /// The value of each operation that inserts.
    pub values: Column,
    /// The free nodes that inserts may use.
    pub reserved: Span<u32>,
    /// Optional: each operation's index in `reserved`. Without it, that is its own index.
    pub assignments: Span<u32>,
    /// Receives an entry for each operation.
    pub log: Span<LogEntry>,

    /// [`COUNTERS`] words, zeroed.
    pub counters: Span<u32>,
    /// For a mixed batch: whether each operation found its key.
    pub found: Span<bool>,
    /// For a mixed batch: the value that each look-up found.
    pub found_values: Column,
    /// The sequence number of operation 0. It is above those of all earlier batches.
    pub first_sequence: u64,
    /// The number of operations.
    pub len: usize,
    /// The code of every operation, or [`MIXED`].
    pub code: u8,
}

impl<W: Word> ChangeBatch<W> {
    /// The node, value and sequence number of insert `i`. An insert lacks a node only if its key is
    /// present and the batch has no removals.
    #[inline(always)]
    pub(super) unsafe fn new_node(&self, i: usize) -> NewNode {
        let assignment =
            if self.assignments.is_empty() { i as u32 } else { self.assignments.get(i) };
        let node =
            if assignment == UNASSIGNED { END } else { self.reserved.get(assignment as usize) };
        NewNode { node, value: self.values.get(i), sequence: self.first_sequence + i as u64 }
    }
}

/// A scan that gives each operation that needs a node its index among the reserved nodes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AssignNodes {
    /// A flag or code for each operation.
    pub flags: Span<u8>,
    /// Receives each operation's index among the reserved nodes, or `UNASSIGNED`.
    pub assignments: Span<u32>,
    /// The flag of the operations that need a node.
    pub wanted: u8,
}

impl Scan for AssignNodes {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.flags.get(i) == self.wanted).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        self.assignments.set(i, if count == 1 { before as u32 } else { UNASSIGNED });
    }
}

/// Lists the operations that were deferred.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListDeferred {
    /// The batch's log.
    pub log: Span<LogEntry>,
    /// Receives their indices. It is as long as the log.
    pub pending: Span<u32>,
}

impl Scan for ListDeferred {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.log.get(i).is_deferred().into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            self.pending.set(before as usize, i as u32);
        }
    }
}

/// A scan over the log of a batch whose operations have all run. It writes the value of each key's last
/// writer, and returns nodes to the pool. Its total is the number of nodes returned.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Commit<W> {
    /// The list.
    pub list: SkipList<W>,
    /// The batch's log.
    pub log: Span<LogEntry>,
    /// The value of each operation.
    pub values: Column,
    /// The sequence number of operation 0.
    pub first_sequence: u64,
    /// The part of the free stack whose nodes are in use or reserved. Returned nodes overwrite it from
    /// its end.
    pub taken: Span<u32>,
    /// Optional: the batch's counters. With them, the scan does nothing if some operation is deferred.
    /// The host can then launch it without first waiting to read them.
    pub counters: Span<u32>,
}

impl<W: Word> Scan for Commit<W> {
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        if self.counters.is_empty() || self.counters.get(ANY_DEFERRED) == 0 { launched } else { 0 }
    }

    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.log.get(i).returned != END).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        let list = &self.list;
        let LogEntry { returned, detail } = self.log.get(i);
        let node = returned & !MARK;
        if count == 1 {
            self.taken.set(self.taken.len() - 1 - before as usize, node);
        }
        if i + 1 == self.log.len() {
            self.counters.set_if_present(RETURNED, (before + count) as u32);
        }
        if returned & MARK != 0 {
            if detail & LogEntry::TALL != 0 {
                (*list.tower(tower_of(node))).owner = END;
            }
            let slot = detail & !LogEntry::TALL;
            if slot != LogEntry::NOT_LAST && list.heads.get(slot as usize) == END {
                list.occupancy.clear(slot);
            }
        } else if detail != END && (*list.node(detail)).sequence == self.first_sequence + i as u64 {
            (*list.node(detail)).value = self.values.get(i);
        }
    }
}

/// Finds the first operation of a batch on each present key, in two launches. In the first, each
/// operation offers its key's node a sequence number, and the node keeps the highest. In the second,
/// each checks whether its number was kept.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindFirstOccurrences<W> {
    /// The list, at rest.
    pub list: SkipList<W>,
    /// The keys.
    pub keys: KeyColumn<W>,
    /// The first launch writes each key's node here, for the second to read.
    pub holders: Span<u32>,
    /// Optional: the operations to ignore.
    pub excluded: Span<bool>,
    /// Empty in the first launch. In the second, receives whether each operation is the first on its
    /// key.
    pub is_first: Span<bool>,
    /// The sequence number of operation 0. Later operations count down from it, and stay above the
    /// numbers of all earlier batches.
    pub highest_sequence: u64,
}

impl<W: Word> ForEach for FindFirstOccurrences<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let sequence = self.highest_sequence - i as u64;
        if !self.is_first.is_empty() {
            let holder = self.holders.get(i);
            self.is_first.set(i, holder != END && (*self.list.node(holder)).sequence == sequence);
            return;
        }
        let mut holder = END;
        if self.excluded.is_empty() || !self.excluded.get(i) {
            let target = self.list.target(self.keys.get(i));
            let place = self.list.at_rest().locate(0, target);
            if place.found {
                holder = place.at;
                let highest = &raw mut (*self.list.node(holder)).sequence;
                if atomic::load_u64(highest) < sequence {
                    atomic::fetch_max_u64(highest, sequence);
                }
            }
        }
        self.holders.set(i, holder);
    }
}
