//! A batch of changes, and the launches before and after those of [`update`](super::update).
//!
//! The host first reserves a free node for each operation that may need one, so threads never
//! allocate. Each operation leaves a [`Receipt`]. [`Settle`] then returns the nodes that were
//! removed or not needed to the pool.
//!
//! Operations on one key run in no fixed order, so order is restored by *bids*. Each operation bids
//! a number that grows with its index and from batch to batch, the node keeps the highest, and a
//! later launch lets the winner act.

use super::layout::{END, MARK, SkipList, tower_of};
use super::list::NewNode;
use super::tuning::CROWDING_SAMPLE;
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::GOLDEN;
use crate::primitives::scan::Scan;

/// The code of a look-up.
pub const GET: u8 = 0;
/// The code of an insert.
pub const INSERT: u8 = 1;
/// The code of a removal.
pub const REMOVE: u8 = 2;
/// Stands for the codes of a batch that has one for each operation.
pub const MIXED: u8 = 3;

/// The counter that is raised when an operation is deferred.
pub const ANY_DEFERRED: usize = 0;
/// The counter that a batch of inserts raises if it needs [`Settle`]. Other batches always do.
pub const UNSETTLED: usize = 1;
/// The counter of inserts that met a crowded head, estimated.
pub const CROWDED: usize = 2;
/// The nodes that [`Settle`] returned, if it was given the counters.
pub const RETURNED: usize = 3;

/// The number of counters.
pub const COUNTERS: usize = 4;

/// The ticket of an operation that has no node reserved.
const NO_TICKET: u32 = u32::MAX;

/// Adds an insert that met a crowded head to the estimate in `counters`.
#[inline(always)]
pub(super) unsafe fn report_crowding(counters: Span<u32>, new: NewNode) {
    if new.bid.wrapping_mul(GOLDEN) < u64::MAX / u64::from(CROWDING_SAMPLE) {
        atomic::fetch_add(counters.at(CROWDED), CROWDING_SAMPLE);
    }
}

/// What an operation left to be done.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug)]
pub struct Receipt {
    /// A node to return to the pool, with [`MARK`] if it was removed from the list; or [`END`].
    pub(super) returned: u32,
    /// After an insert that bid for a present key: that key's node. After a removal: the rank, or
    /// [`Receipt::NOT_LAST`], with [`Receipt::TALL`] if the node has a tower.
    pub(super) detail: u32,
}

impl Receipt {
    pub(super) const DONE: Self = Self { returned: END, detail: END };
    const DEFERRED: u32 = u32::MAX;
    const TALL: u32 = 1 << 31;
    /// Only the removal of a head's last node can leave it empty.
    const NOT_LAST: u32 = !Self::TALL;

    /// The receipt of an insert that did not need its `node`.
    #[inline(always)]
    pub(super) fn unused(node: u32) -> Self {
        Self { returned: node, detail: END }
    }

    /// The receipt of the removal of `node`, which `next` followed.
    #[inline(always)]
    pub(super) fn removed(node: u32, next: u32, rank: u32, height: u32) -> Self {
        let rank = if next == END { rank } else { Self::NOT_LAST };
        Self { returned: node | MARK, detail: if height > 0 { rank | Self::TALL } else { rank } }
    }

    /// The receipt of an operation that has yet to run. It keeps the key's rank.
    #[inline(always)]
    pub(super) fn deferred(rank: u32) -> Self {
        Self { returned: Self::DEFERRED, detail: rank }
    }

    /// Whether the operation has yet to run. That holds for a receipt whose bits are all ones.
    #[inline(always)]
    pub fn is_deferred(self) -> bool {
        self.returned == Self::DEFERRED
    }
}

/// A batch of operations, and the memory that its launches share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Batch {
    /// The list.
    pub list: SkipList,
    /// For a mixed batch: the code of each operation.
    pub codes: Span<u8>,
    /// The key of each operation.
    pub keys: Column,
    /// The value of each operation that inserts.
    pub values: Column,
    /// Free nodes.
    pub reserved: Span<u32>,
    /// Optional: each operation's index in `reserved`. Without it, that is its own index.
    pub tickets: Span<u32>,
    /// One for each operation.
    pub receipts: Span<Receipt>,

    /// [`COUNTERS`] words, zeroed.
    pub counters: Span<u32>,
    /// For a mixed batch: whether each operation found its key.
    pub found: Span<bool>,
    /// For a mixed batch: the value that each look-up found.
    pub found_values: Column,
    /// The bid of operation 0, above all earlier bids.
    pub first_bid: u64,
    /// The number of operations.
    pub len: usize,
    /// The code of every operation, or [`MIXED`].
    pub code: u8,
}

impl Batch {
    /// The node and value of insert `i`. It goes without a node only if its key is present, and
    /// nothing is being removed.
    #[inline(always)]
    pub(super) unsafe fn new_node(&self, i: usize) -> NewNode {
        let ticket = if self.tickets.is_empty() { i as u32 } else { self.tickets.get(i) };
        let node = if ticket == NO_TICKET { END } else { self.reserved.get(ticket as usize) };
        NewNode { node, value: self.values.get(i), bid: self.first_bid + i as u64 }
    }
}

/// Numbers the operations whose flag has a given value: those that need a node.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tickets {
    /// A flag or code for each operation.
    pub flags: Span<u8>,
    /// Receives a ticket for each operation.
    pub tickets: Span<u32>,
    /// The value that gets a ticket.
    pub wanted: u8,
}

impl Scan for Tickets {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.flags.get(i) == self.wanted).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        self.tickets.set(i, if count == 1 { before as u32 } else { NO_TICKET });
    }
}

/// Lists the operations that were deferred.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListDeferred {
    /// One for each operation.
    pub receipts: Span<Receipt>,
    /// Room for all their indices.
    pub pending: Span<u32>,
}

impl Scan for ListDeferred {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        self.receipts.get(i).is_deferred().into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            self.pending.set(before as usize, i as u32);
        }
    }
}

/// Acts on the receipts of a batch whose operations have all run: writes the values of the winning
/// bids, and returns nodes to the pool. Its total is the number returned.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Settle {
    /// The list.
    pub list: SkipList,
    /// The receipts.
    pub receipts: Span<Receipt>,
    /// The value of each operation that has bid.
    pub values: Column,
    /// The bid of operation 0.
    pub first_bid: u64,
    /// The part of the free stack that is handed out. Returned nodes fill it from its end.
    pub taken: Span<u32>,
    /// Optional: the batch's counters. With them it does nothing if an operation is deferred, so the
    /// host need not wait to learn that.
    pub counters: Span<u32>,
}

impl Scan for Settle {
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        if self.counters.is_empty() || self.counters.get(ANY_DEFERRED) == 0 { launched } else { 0 }
    }

    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.receipts.get(i).returned != END).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        let (list, Receipt { returned, detail }) = (&self.list, self.receipts.get(i));
        let node = returned & !MARK;
        if count == 1 {
            self.taken.set(self.taken.len() - 1 - before as usize, node);
        }
        if i + 1 == self.receipts.len() {
            self.counters.set_if_present(RETURNED, (before + count) as u32);
        }
        if returned & MARK != 0 {
            if detail & Receipt::TALL != 0 {
                (*list.tower(tower_of(node))).owner = END;
            }
            let rank = detail & !Receipt::TALL;
            if rank != Receipt::NOT_LAST && list.heads.get(rank as usize) == END {
                list.occupancy.clear(rank);
            }
        } else if detail != END && (*list.node(detail)).bid == self.first_bid + i as u64 {
            (*list.node(detail)).value = self.values.get(i);
        }
    }
}

/// Finds the first operation on each present key, in two launches: all bid, and then all compare.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Elect {
    /// The list, at rest.
    pub list: SkipList,
    /// The keys.
    pub keys: Column,
    /// The first launch leaves each key's node here.
    pub holders: Span<u32>,
    /// Optional: operations that cannot win.
    pub excluded: Span<bool>,
    /// Empty in the first launch. In the second, receives whether each operation won.
    pub won: Span<bool>,
    /// The bid of operation 0. Later ones bid less, though more than any earlier batch.
    pub highest_bid: u64,
}

impl ForEach for Elect {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let bid = self.highest_bid - i as u64;
        if !self.won.is_empty() {
            let holder = self.holders.get(i);
            self.won.set(i, holder != END && (*self.list.node(holder)).bid == bid);
            return;
        }
        let mut holder = END;
        if self.excluded.is_empty() || !self.excluded.get(i) {
            let target = self.list.target(self.keys.get(i));
            let place = self.list.at_rest().locate(0, target);
            if place.found {
                holder = place.at;
                let highest = &raw mut (*self.list.node(holder)).bid;
                if atomic::load_u64(highest) < bid {
                    atomic::fetch_max_u64(highest, bid);
                }
            }
        }
        self.holders.set(i, holder);
    }
}
