//! Bulk inserts and removals.
//!
//! Before a launch the host reserves a free node for each operation that may need one, so threads
//! never allocate. Each operation leaves a [`Receipt`]. [`Settle`] then returns the nodes that were
//! removed or not needed to the pool.
//!
//! Operations on one key run in no fixed order, so order is restored by *bids*. Each operation bids
//! a number that grows with its index and from batch to batch, the node keeps the highest, and a
//! later launch lets the winner act.

use super::column::Column;
use super::layout::{END, MARK, SkipList, tower_of};
use super::list::{Insertion, List, Target};
use super::memory::{AtRest, Concurrent};
use super::tuning::{CROWDING_SAMPLE, STRIKES};
use crate::device::{Span, atomic};
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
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
/// The counter that is raised when a receipt has a node to return.
pub const ANY_RETURNED: usize = 1;
/// The counter of inserts that met a crowded entry, estimated.
pub const CROWDED: usize = 2;
/// The number of counters.
pub const COUNTERS: usize = 3;

/// The ticket of an operation that has no node reserved.
const NO_TICKET: u32 = u32::MAX;

/// What an operation left to be done.
#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct Receipt {
    /// A node to return to the pool, with [`MARK`] if it was removed from the list; or [`END`].
    returned: u32,
    /// After a removal, the rank. After an insert that bid for a present key, that key's node.
    detail: u32,
}

impl Receipt {
    const DONE: Self = Self { returned: END, detail: END };
    const DEFERRED: Self = Self { returned: u32::MAX, detail: END };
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
}

/// Which operations a launch runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Round {
    /// Optional: the operations that are still to run. Without it, all are.
    pub pending: Span<u32>,
    /// Item `i` runs pending operation `(first + i) · stride mod count`.
    pub first: u64,
    /// See `first`. It has no factor in common with `count`.
    pub stride: u64,
    /// The number of pending operations, or 0 for the optimistic launch. That one runs them all in
    /// their own order, and defers those that meet contention.
    pub count: u64,
}

impl Round {
    /// The optimistic launch.
    pub const OPTIMISTIC: Self = Self { pending: Span::EMPTY, first: 0, stride: 1, count: 0 };
}

/// Runs a round of operations that all have the code `CODE`, or of a [`MIXED`] batch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Update<const CODE: u8> {
    /// The batch.
    pub batch: Batch,
    /// The round.
    pub round: Round,
}

impl<const CODE: u8> ForEachWithTable for Update<CODE> {
    #[inline(always)]
    fn table(&self) -> Span<u64> {
        self.batch.list.model.table
    }

    #[inline(always)]
    unsafe fn item(&self, item: usize, table: &impl Table) {
        let (batch, i) = (&self.batch, self.operation(item));
        let key = batch.keys.get(i);
        let target = Target { key, rank: batch.list.model.rank(key, table) };
        let (receipt, found, value) = match if CODE == MIXED { batch.codes.get(i) } else { CODE } {
            INSERT => self.insert(i, target),
            REMOVE => self.remove(target),
            _ => self.get(target),
        };
        batch.receipts.set(i, receipt);
        if receipt.returned == Receipt::DEFERRED.returned {
            atomic::raise(batch.counters.at(ANY_DEFERRED));
        } else if receipt.returned != END {
            atomic::raise(batch.counters.at(ANY_RETURNED));
        }
        if CODE == MIXED {
            batch.found.set(i, found);
            batch.found_values.set(i, value);
        }
    }
}

/// An operation's receipt, whether it found its key, and the value that a look-up read.
type Outcome = (Receipt, bool, u64);

impl<const CODE: u8> Update<CODE> {
    #[inline(always)]
    fn list(&self) -> List<'_, Concurrent> {
        List { view: &self.batch.list, memory: Concurrent }
    }

    #[inline(always)]
    fn is_optimistic(&self) -> bool {
        self.round.count == 0
    }

    #[inline(always)]
    unsafe fn operation(&self, item: usize) -> usize {
        let round = &self.round;
        if self.is_optimistic() {
            return item;
        }
        let at = ((round.first + item as u64) * round.stride % round.count.max(1)) as usize;
        if round.pending.is_empty() { at } else { round.pending.get(at) as usize }
    }

    #[inline(always)]
    unsafe fn get(&self, target: Target) -> Outcome {
        let place = self.list().locate(0, target);
        (Receipt::DONE, place.found, if place.found { self.list().value(place.at) } else { 0 })
    }

    #[inline(always)]
    unsafe fn insert(&self, i: usize, target: Target) -> Outcome {
        let batch = &self.batch;
        let ticket = if batch.tickets.is_empty() { i as u32 } else { batch.tickets.get(i) };
        // An insert goes without a node only if its key is present, and nothing is being removed.
        let node = if ticket == NO_TICKET { END } else { batch.reserved.get(ticket as usize) };
        let (value, bid) = (batch.values.get(i), batch.first_bid + i as u64);
        let strikes = if self.is_optimistic() { STRIKES } else { u32::MAX };
        let (insertion, crowded) = self.list().insert(target, node, value, bid, strikes);
        if crowded && bid.wrapping_mul(GOLDEN) < u64::MAX / u64::from(CROWDING_SAMPLE) {
            atomic::fetch_add(batch.counters.at(CROWDED), CROWDING_SAMPLE);
        }
        match insertion {
            Insertion::Deferred => (Receipt::DEFERRED, false, 0),
            Insertion::Linked { first } => {
                if first {
                    batch.list.occupancy.set(target.rank);
                }
                (Receipt::DONE, false, 0)
            }
            Insertion::Present(holder) => {
                let detail = self.replace(i, target, holder, value, bid);
                (Receipt { returned: node, detail }, true, 0)
            }
        }
    }

    /// Gives a present key its new value, or bids for the right to. Returns the node bid for.
    #[inline(always)]
    unsafe fn replace(&self, i: usize, target: Target, holder: u32, value: u64, bid: u64) -> u32 {
        let batch = &self.batch;
        let node = batch.list.node(holder);
        if !batch.values.is_present() {
            return END;
        }
        if CODE == MIXED {
            // If the node is removed first, this insert takes effect just before the removal. Both
            // were under way then, as was any look-up that can still read the value.
            atomic::store_u64(&raw mut (*node).value, value);
            return END;
        }
        // Bids that are sure to lose stay away, so that a hot key does not make them all queue.
        let outbid = i + 1 < batch.len && batch.keys.get(i + 1) == target.key;
        if outbid || atomic::load_u64(&raw mut (*node).bid) > bid {
            return END;
        }
        atomic::fetch_max_u64(&raw mut (*node).bid, bid);
        atomic::raise(batch.counters.at(ANY_RETURNED));
        holder
    }

    #[inline(always)]
    unsafe fn remove(&self, target: Target) -> Outcome {
        // A long run of nodes marked at once can only be unlinked one by one, so removals from a
        // crowded entry wait for rounds that keep them apart.
        let Some(place) = self.list().search(0, target, !self.is_optimistic()) else {
            return (Receipt::DEFERRED, false, 0);
        };
        if place.found && self.list().remove(target, place) {
            (Receipt { returned: place.at | MARK, detail: target.rank }, true, 0)
        } else {
            (Receipt::DONE, false, 0)
        }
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
        (self.receipts.get(i).returned == Receipt::DEFERRED.returned).into()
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
    /// The batch.
    pub batch: Batch,
    /// The part of the free stack that is handed out. Returned nodes fill it from its end.
    pub taken: Span<u32>,
}

impl Scan for Settle {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.batch.receipts.get(i).returned != END).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        let (batch, list) = (&self.batch, &self.batch.list);
        let Receipt { returned, detail } = batch.receipts.get(i);
        let node = returned & !MARK;
        if count == 1 {
            self.taken.set(self.taken.len() - 1 - before as usize, node);
        }
        if returned & MARK != 0 {
            if (*list.node(node)).height > 0 {
                (*list.tower(tower_of(node))).owner = END;
            }
            if list.entries.get(detail as usize) == END {
                list.occupancy.clear(detail);
            }
            return;
        }
        if node != END {
            (*list.node(node)).next = MARK;
        }
        if detail != END && (*list.node(detail)).bid == batch.first_bid + i as u64 {
            (*list.node(detail)).value = batch.values.get(i);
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
            let place = List { view: &self.list, memory: AtRest }.locate(0, target);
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
