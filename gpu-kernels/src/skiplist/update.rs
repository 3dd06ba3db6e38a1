//! The launches that insert and remove.
//!
//! [`Quick`] runs every operation that is simple: near its head, and without a tower. That is about
//! 15 in 16, and leaving out the rest cuts both its registers and the time that a warp waits for
//! its slowest lane. It passes the others on to [`Thorough`], which can do anything, but *defers*
//! operations that meet contention. The host [splices](super::splice) those in, or runs them again in
//! rounds that keep them apart.

use super::batch::{
    ANY_DEFERRED, Batch, INSERT, MIXED, REMOVE, Receipt, UNSETTLED, report_crowding,
};
use super::layout::END;
use super::list::{Access, NewNode, Place, Target};
use super::memory::Concurrent;
use super::tuning::{QUICK_STRIKES, STRIKES};
use crate::device::{Span, WARP, atomic};
use crate::primitives::each::{ForEach, ForEachWithTable, Table};

/// Runs the simple operations of a batch whose code is `CODE`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Quick<const CODE: u8>(pub Batch);

impl<const CODE: u8> ForEachWithTable for Quick<CODE> {
    type Found = (Request, Option<Place>);

    #[inline(always)]
    fn table(&self) -> Span<u64> {
        self.0.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table) -> Self::Found {
        let (batch, key) = (&self.0, self.0.keys.get(i));
        let target = Target { key, rank: batch.list.model.rank(key, table) };
        let request = Request::read(batch, CODE, i, target);
        (request, batch.list.concurrent().search(0, target, false))
    }

    #[inline(always)]
    unsafe fn act(&self, i: usize, (request, place): Self::Found) {
        let operation = Operation::new(&self.0, CODE, i, request);
        match operation.run_quickly(place) {
            Some(outcome) => operation.finish(outcome),
            None => self.0.receipts.set(i, Receipt::deferred(request.target.rank)),
        }
    }
}

/// Which operations a launch of [`Thorough`] runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Round {
    /// Optional: the operations that are still to run. Without it, all are.
    pub pending: Span<u32>,
    /// Optional: one number, which is how many are pending. The launch then runs them all in their
    /// own order, and may defer them.
    pub passed_on: Span<u64>,
    /// With `passed_on`: if more than this many are pending, the launch defers them all.
    pub most: u64,
    /// With `passed_on`: threads over which they may be spread. The lanes of a warp take turns on their
    /// different paths, so few operations are done sooner with a few in each warp.
    pub threads: u32,
    /// Item `i` runs pending operation `(first + i) · stride mod count`.
    pub first: u64,
    /// See `first`. It has no factor in common with `count`.
    pub stride: u64,
    /// The number of pending operations, or 0 with `passed_on`.
    pub count: u64,
}

impl Round {
    /// Each operation has two to this power of items, and the first of them runs it.
    #[inline(always)]
    unsafe fn spread(&self) -> u32 {
        let pending = if self.threads == 0 { 0 } else { self.passed_on.get(0) as u32 };
        (self.threads / pending.max(1)).clamp(1, WARP).ilog2()
    }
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
        match self.round.count {
            0 if self.round.passed_on.get(0) > self.round.most => {
                atomic::raise(self.batch.counters.at(ANY_DEFERRED));
                0
            }
            0 => (self.round.passed_on.get(0) as usize) << self.round.spread(),
            _ => launched,
        }
    }

    #[inline(always)]
    unsafe fn item(&self, item: usize) {
        let (batch, round) = (&self.batch, &self.round);
        if item.trailing_zeros() < round.spread() {
            return;
        }
        let item = item >> round.spread();
        let scattered = ((round.first + item as u64) * round.stride).checked_rem(round.count);
        let at = scattered.map_or(item, |at| at as usize);
        let (i, target) = if round.pending.is_empty() {
            (at, batch.list.target(batch.keys.get(at)))
        } else {
            let i = round.pending.get(at) as usize;
            (i, Target { key: batch.keys.get(i), rank: batch.receipts.get(i).detail })
        };
        let operation =
            Operation::new(batch, batch.code, i, Request::read(batch, batch.code, i, target));
        match operation.run_thoroughly(round.count == 0) {
            Some(outcome) => operation.finish(outcome),
            None => atomic::raise(batch.counters.at(ANY_DEFERRED)),
        }
    }
}

/// An operation's receipt, whether it found its key, and the value that a look-up read.
type Outcome = (Receipt, bool, u64);

/// What an operation asks for.
#[derive(Clone, Copy)]
pub struct Request {
    target: Target,
    code: u8,
    /// For an insert.
    new: NewNode,
}

impl Request {
    #[inline(always)]
    unsafe fn read(batch: &Batch, code: u8, i: usize, target: Target) -> Self {
        let code = if code == MIXED { batch.codes.get(i) } else { code };
        let new = if code == INSERT {
            batch.new_node(i)
        } else {
            NewNode { node: END, value: 0, bid: 0 }
        };
        Self { target, code, new }
    }
}

/// One operation of a batch.
pub(super) struct Operation<'a> {
    batch: &'a Batch,
    list: Access<'a, Concurrent>,
    index: usize,
    target: Target,
    new: NewNode,
    code: u8,
    mixed: bool,
}

impl<'a> Operation<'a> {
    #[inline(always)]
    fn new(
        batch: &'a Batch,
        batch_code: u8,
        index: usize,
        Request { target, code, new }: Request,
    ) -> Self {
        let (list, mixed) = (batch.list.concurrent(), batch_code == MIXED);
        Self { batch, list, index, target, new, code: if mixed { code } else { batch_code }, mixed }
    }

    /// Operation `index` of a batch of inserts.
    #[inline(always)]
    pub(super) unsafe fn insert(batch: &'a Batch, index: usize, target: Target) -> Self {
        Self::new(batch, INSERT, index, Request::read(batch, INSERT, index, target))
    }

    /// Goes on from a search near the head. Returns `None`, with nothing changed, if the operation
    /// is not simple.
    #[inline(always)]
    unsafe fn run_quickly(&self, place: Option<Place>) -> Option<Outcome> {
        let (list, target, mut place, mut lost) = (&self.list, self.target, place?, 0);
        if self.code != INSERT {
            let simple = self.code != REMOVE || !place.found || list.height(place.at) == 0;
            return if simple {
                Some(self.get_or_remove(Place { far: false, ..place }, 0))
            } else {
                None
            };
        }
        while !place.found {
            if lost == QUICK_STRIKES || target.height(place, self.batch.list.salt) > 0 {
                return None;
            }
            // If this link is lost, another node is linked behind the same head instead.
            let link = || list.try_link(target, place, self.new, 0);
            if self.batch.list.occupancy.set(self.newly_occupied(place), link) {
                break;
            }
            (place, lost) = (list.search(0, target, false)?, lost + 1);
        }
        Some(self.inserted(place))
    }

    /// Returns `None`, with nothing changed, only if it `may_defer`.
    #[inline(always)]
    unsafe fn run_thoroughly(&self, may_defer: bool) -> Option<Outcome> {
        let (list, target) = (&self.list, self.target);
        if self.code == INSERT {
            let strikes = if may_defer { STRIKES } else { u32::MAX };
            let place = list.insert(target, self.new, strikes, self.mixed)?;
            self.batch.list.occupancy.set(self.newly_occupied(place), || ());
            if !place.found && (place.far || !may_defer) {
                report_crowding(self.batch.counters, self.new);
            }
            return Some(self.inserted(place));
        }
        // A long run of nodes marked at once can only be unlinked one by one, so removals from a
        // crowded head wait for the rounds.
        let place = list.search(0, target, !(may_defer && self.code == REMOVE))?;
        Some(self.get_or_remove(place, if place.found { list.height(place.at) } else { 0 }))
    }

    #[inline(always)]
    pub(super) unsafe fn finish(&self, (receipt, found, value): Outcome) {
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
        (Receipt::removed(place.at, next, self.target.rank, height), true, 0)
    }

    /// Ends an insert that found its key at `place`, or else linked its node there.
    #[inline(always)]
    pub(super) unsafe fn inserted(&self, place: Place) -> Outcome {
        if !place.found {
            return (Receipt::DONE, false, 0);
        }
        (Receipt { returned: self.new.node, detail: self.replace(place.at) }, true, 0)
    }

    /// Ends an insert that a later one of the same key makes needless.
    #[inline(always)]
    pub(super) fn superseded(&self) -> Outcome {
        (Receipt::unused(self.new.node), true, 0)
    }

    /// The rank whose head an insert at `place` is the first to occupy.
    #[inline(always)]
    fn newly_occupied(&self, place: Place) -> Option<u32> {
        place.is_vacant().then_some(self.target.rank)
    }

    /// Gives a present key its new value, or bids for the right to. Returns the node bid for.
    #[inline(always)]
    unsafe fn replace(&self, holder: u32) -> u32 {
        let (batch, new, next) = (self.batch, self.new, self.index + 1);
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
