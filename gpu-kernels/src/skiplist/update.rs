//! The launches that insert and remove.
//!
//! [`Quick`] runs every operation that is simple: near its entry, and without a tower. That is about
//! 15 in 16, and leaving out the rest cuts both its registers and the time that a warp waits for
//! its slowest lane. It passes the others on to [`Thorough`], which can do anything, but *defers*
//! operations that meet contention. The host runs those again in rounds that keep them apart.

use super::batch::{
    ANY_DEFERRED, Batch, CROWDED, INSERT, MIXED, NO_TICKET, PASSED_ON, REMOVE, Receipt, UNSETTLED,
};
use super::layout::{END, MARK};
use super::list::{List, NewNode, Place, Target};
use super::memory::Concurrent;
use super::tuning::{CROWDING_SAMPLE, QUICK_STRIKES, STRIKES};
use crate::device::{Span, atomic};
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
use crate::primitives::hash::GOLDEN;

/// Runs the simple operations of a batch whose code is `CODE`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Quick<const CODE: u8>(pub Batch);

impl<const CODE: u8> ForEachWithTable for Quick<CODE> {
    #[inline(always)]
    fn table(&self) -> Span<u64> {
        self.0.list.model.table
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize, table: &impl Table) {
        let (batch, key) = (&self.0, self.0.keys.get(i));
        let target = Target { key, rank: batch.list.model.rank(key, table) };
        let operation = Operation::new(batch, CODE, i, target);
        match operation.run_quickly() {
            Some(outcome) => operation.finish(outcome),
            None => {
                let at = atomic::fetch_add(batch.counters.at(PASSED_ON), 1);
                batch.pending.set(at as usize, i as u32);
                batch.receipts.set(i, Receipt::deferred(target.rank));
            }
        }
    }
}

/// Which operations a launch of [`Thorough`] runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Round {
    /// Optional: the operations that are still to run. Without it, all are.
    pub pending: Span<u32>,
    /// Item `i` runs pending operation `(first + i) · stride mod count`.
    pub first: u64,
    /// See `first`. It has no factor in common with `count`.
    pub stride: u64,
    /// The number of pending operations. 0 stands for all those that [`Quick`] passed on, in a
    /// launch that may defer them.
    pub count: u64,
}

/// Runs a round of any operations.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thorough {
    /// The batch.
    pub batch: Batch,
    /// The round.
    pub round: Round,
}

impl ForEach for Thorough {
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        if self.round.count == 0 { self.batch.counters.get(PASSED_ON) as usize } else { launched }
    }

    #[inline(always)]
    unsafe fn item(&self, item: usize) {
        let (batch, round) = (&self.batch, &self.round);
        let scattered = ((round.first + item as u64) * round.stride).checked_rem(round.count);
        let at = scattered.map_or(item, |at| at as usize);
        let (i, target) = if round.pending.is_empty() {
            (at, batch.list.target(batch.keys.get(at)))
        } else {
            let i = round.pending.get(at) as usize;
            (i, Target { key: batch.keys.get(i), rank: batch.receipts.get(i).detail })
        };
        let operation = Operation::new(batch, batch.code, i, target);
        match operation.run_thoroughly(round.count == 0) {
            Some(outcome) => operation.finish(outcome),
            None => atomic::raise(batch.counters.at(ANY_DEFERRED)),
        }
    }
}

/// An operation's receipt, whether it found its key, and the value that a look-up read.
type Outcome = (Receipt, bool, u64);

/// One operation of a batch.
struct Operation<'a> {
    batch: &'a Batch,
    list: List<'a, Concurrent>,
    index: usize,
    target: Target,
    code: u8,
    mixed: bool,
}

impl<'a> Operation<'a> {
    #[inline(always)]
    unsafe fn new(batch: &'a Batch, code: u8, index: usize, target: Target) -> Self {
        let (list, mixed) = (List { view: &batch.list, memory: Concurrent }, code == MIXED);
        Self {
            batch,
            list,
            index,
            target,
            code: if mixed { batch.codes.get(index) } else { code },
            mixed,
        }
    }

    /// Returns `None`, with nothing changed, if the operation is not simple.
    #[inline(always)]
    unsafe fn run_quickly(&self) -> Option<Outcome> {
        let (list, target, mut lost) = (&self.list, self.target, 0);
        loop {
            // All kinds share this search, so that the lanes of a mixed warp make it together.
            let place = list.search(0, target, false)?;
            if self.code != INSERT {
                let simple = self.code != REMOVE || !place.found || list.height(place.at) == 0;
                return if simple {
                    Some(self.get_or_remove(Place { far: false, ..place }, 0))
                } else {
                    None
                };
            }
            let new = self.new_node();
            if !place.found && (lost == QUICK_STRIKES || target.height(place) > 0) {
                return None;
            }
            if place.found || list.try_link(target, place, new, 0) {
                return Some(self.inserted(place, new));
            }
            lost += 1;
        }
    }

    /// Returns `None`, with nothing changed, only if it `may_defer`.
    #[inline(always)]
    unsafe fn run_thoroughly(&self, may_defer: bool) -> Option<Outcome> {
        let (list, target) = (&self.list, self.target);
        if self.code == INSERT {
            let new = self.new_node();
            let place =
                list.insert(target, new, if may_defer { STRIKES } else { u32::MAX }, self.mixed)?;
            let reports = new.bid.wrapping_mul(GOLDEN) < u64::MAX / u64::from(CROWDING_SAMPLE);
            if reports && !place.found && (place.far || !may_defer) {
                atomic::fetch_add(self.batch.counters.at(CROWDED), CROWDING_SAMPLE);
            }
            return Some(self.inserted(place, new));
        }
        // A long run of nodes marked at once can only be unlinked one by one, so removals from a
        // crowded entry wait for the rounds.
        let place = list.search(0, target, !(may_defer && self.code == REMOVE))?;
        Some(self.get_or_remove(place, if place.found { list.height(place.at) } else { 0 }))
    }

    #[inline(always)]
    unsafe fn finish(&self, (receipt, found, value): Outcome) {
        let batch = self.batch;
        batch.receipts.set(self.index, receipt);
        if !self.mixed && self.code == INSERT && (receipt.returned != END || receipt.detail != END)
        {
            atomic::raise(batch.counters.at(UNSETTLED));
        }
        if self.mixed {
            batch.found.set(self.index, found);
            batch.found_values.set(self.index, value);
        }
    }

    #[inline(always)]
    unsafe fn get_or_remove(&self, place: Place, height: u32) -> Outcome {
        if !place.found {
            return (Receipt::DONE, false, 0);
        }
        if self.code != REMOVE {
            return (Receipt::DONE, true, self.list.value(place.at));
        }
        let Some(next) = self.list.remove(self.target, place, height) else {
            return (Receipt::DONE, false, 0);
        };
        let rank = if next == END { self.target.rank } else { Receipt::NOT_LAST };
        let detail = if height > 0 { rank | Receipt::TALL } else { rank };
        (Receipt { returned: place.at | MARK, detail }, true, 0)
    }

    #[inline(always)]
    unsafe fn new_node(&self) -> NewNode {
        let (batch, i) = (self.batch, self.index);
        let ticket = if batch.tickets.is_empty() { i as u32 } else { batch.tickets.get(i) };
        // An insert goes without a node only if its key is present, and nothing is being removed.
        let node = if ticket == NO_TICKET { END } else { batch.reserved.get(ticket as usize) };
        NewNode { node, value: batch.values.get(i), bid: batch.first_bid + i as u64 }
    }

    /// Ends an insert that found its key at `place`, or else linked its node there.
    #[inline(always)]
    unsafe fn inserted(&self, place: Place, new: NewNode) -> Outcome {
        if place.found {
            return (Receipt { returned: new.node, detail: self.replace(place.at, new) }, true, 0);
        }
        if place.is_vacant() {
            self.batch.list.occupancy.set(self.target.rank);
        }
        (Receipt::DONE, false, 0)
    }

    /// Gives a present key its new value, or bids for the right to. Returns the node bid for.
    #[inline(always)]
    unsafe fn replace(&self, holder: u32, new: NewNode) -> u32 {
        let (batch, next) = (self.batch, self.index + 1);
        let node = batch.list.node(holder);
        if !batch.values.is_present() {
            return END;
        }
        if self.mixed {
            // If the node is removed first, this insert takes effect just before the removal. Both
            // were under way then, as was any look-up that can still read the value.
            atomic::store_u64(&raw mut (*node).value, new.value);
            return END;
        }
        // Bids that are sure to lose stay away, so that a hot key does not make them all queue.
        let outbid = next < batch.len && batch.keys.get(next) == self.target.key;
        if outbid || atomic::load_u64(&raw mut (*node).bid) > new.bid {
            return END;
        }
        atomic::fetch_max_u64(&raw mut (*node).bid, new.bid);
        holder
    }
}
