//! Concurrent inserts, removals and look-ups, with a thread for each, on a fast path and a slow path.
//!
//! [`FastPath`] runs every operation whose key is near its head and needs no tower, which is about 15
//! in 16. Leaving out the others saves registers, and shortens the time that a warp waits for its
//! slowest lane. [`SlowPath`] runs the rest. It can do any operation, but *defers* those that meet
//! contention. The host then [splices](super::splice) those in, or runs them again in rounds that keep
//! neighbouring keys apart.

use super::batch::{
    ANY_DEFERRED, ChangeBatch, DEFERRED, INSERT, LogEntry, MIXED, NEEDS_COMMIT, REMOVE, estimate,
    report_crowding,
};
use super::layout::END;
use super::list::{ListAccess, ListPlace, NewNode, SearchKey};
use super::memory::Concurrent;
use super::tuning::{FAST_PATH_ATTEMPTS, SLOW_PATH_ATTEMPTS};
use crate::device::{Span, WARP, atomic};
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
use crate::primitives::word::Word;

/// Runs the simple operations of a batch whose code is `CODE`, and logs the others as deferred.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FastPath<const CODE: u8, W>(pub ChangeBatch<W>);

impl<const CODE: u8, W: Word> ForEachWithTable for FastPath<CODE, W> {
    type Located = (OperationRequest<W>, Option<ListPlace>);
    type Word = W;

    #[inline(always)]
    fn table(&self) -> Span<W> {
        self.0.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table<W>) -> Self::Located {
        let batch = &self.0;
        let target = batch.list.target_by(batch.keys.get(i), table);
        let request = OperationRequest::read(batch, CODE, i, target);
        (request, batch.list.concurrent().search(0, target, false))
    }

    #[inline(always)]
    unsafe fn act(&self, i: usize, (request, place): Self::Located) {
        let operation = Operation::new(&self.0, CODE, i, request);
        match operation.run_fast_path(place) {
            Some(outcome) => operation.finish(outcome),
            None => {
                self.0.log.set(i, LogEntry::deferred(request.target.slot));
                estimate(self.0.counters.at(DEFERRED), i as u64);
            }
        }
    }
}

/// Which operations a launch of [`SlowPath`] runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SlowPathRound {
    /// Optional: the operations that are still to run. Without it, all are if `count` is given, and
    /// otherwise each item runs its own operation if the log shows that as deferred.
    pub pending: Span<u32>,
    /// Optional: the number of pending operations, where an earlier launch left it.
    pub pending_count: Span<u64>,
    /// Without `count`: if more than about this many are pending, the launch defers them all.
    pub most: u64,
    /// With `pending_count`: the number of threads over which the operations may be spread. Lanes that
    /// diverge run one after another, so a few operations finish sooner if each warp has only some.
    pub threads: u32,
    /// Item `i` runs pending operation `(first + i) · stride mod count`.
    pub first: u64,
    /// See `first`. It has no factor in common with `count`.
    pub stride: u64,
    /// The number of pending operations. If it is 0, the launch runs them all in the order of the
    /// batch, and may defer them again.
    pub count: u64,
}

impl SlowPathRound {
    /// The base-2 logarithm of the number of items for each operation. Only the first of those items
    /// runs it.
    #[inline(always)]
    unsafe fn spread(&self) -> u32 {
        let pending = if self.threads == 0 { 0 } else { self.pending_count.get(0) as u32 };
        (self.threads / pending.max(1)).clamp(1, WARP).ilog2()
    }
}

/// Runs one round of operations, of any kind.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SlowPath<W> {
    /// The batch.
    pub batch: ChangeBatch<W>,
    /// The round.
    pub round: SlowPathRound,
}

impl<W: Word> ForEach for SlowPath<W> {
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        let Self { batch, round } = self;
        if round.count > 0 {
            return launched;
        }
        let is_listed = !round.pending.is_empty();
        let pending = if is_listed {
            round.pending_count.get(0)
        } else {
            batch.counters.get(DEFERRED).into()
        };
        if pending > round.most {
            atomic::raise(batch.counters.at(ANY_DEFERRED));
            return 0;
        }
        if is_listed { (pending as usize) << round.spread() } else { launched }
    }

    #[inline(always)]
    unsafe fn item(&self, item: usize) {
        let batch = &self.batch;
        let round = &self.round;
        if item.trailing_zeros() < round.spread() {
            return;
        }
        let item = item >> round.spread();
        let scattered = ((round.first + item as u64) * round.stride).checked_rem(round.count);
        let at = scattered.map_or(item, |at| at as usize);
        let i = if round.pending.is_empty() { at } else { round.pending.get(at) as usize };
        let target = if round.pending.is_empty() && round.count > 0 {
            batch.list.target(batch.keys.get(i))
        } else if batch.log.get(i).is_deferred() {
            SearchKey { key: batch.keys.get(i), slot: batch.log.get(i).detail }
        } else {
            return;
        };
        let operation = Operation::new(
            batch,
            batch.code,
            i,
            OperationRequest::read(batch, batch.code, i, target),
        );
        match operation.run_slow_path(round.count == 0) {
            Some(outcome) => operation.finish(outcome),
            None => atomic::raise(batch.counters.at(ANY_DEFERRED)),
        }
    }
}

/// The result of one operation.
pub(super) struct Outcome {
    entry: LogEntry,
    /// Whether its key was present.
    found: bool,
    /// The value that a look-up read, or 0.
    value: u64,
}

impl Outcome {
    /// That of an operation whose key was absent. It leaves nothing to commit.
    const ABSENT: Self = Self { entry: LogEntry::DONE, found: false, value: 0 };

    /// That of an insert or a removal whose key was present.
    #[inline(always)]
    fn present(entry: LogEntry) -> Self {
        Self { entry, found: true, value: 0 }
    }
}

/// What an operation asks for.
#[derive(Clone, Copy)]
pub struct OperationRequest<W> {
    target: SearchKey<W>,
    code: u8,
    /// Used only by an insert.
    new: NewNode,
}

impl<W: Word> OperationRequest<W> {
    #[inline(always)]
    unsafe fn read(batch: &ChangeBatch<W>, code: u8, i: usize, target: SearchKey<W>) -> Self {
        let code = if code == MIXED { batch.codes.get(i) } else { code };
        let new = if code == INSERT {
            batch.new_node(i)
        } else {
            NewNode { node: END, value: 0, sequence: 0 }
        };
        Self { target, code, new }
    }
}

/// One operation of a batch.
pub(super) struct Operation<'a, W> {
    batch: &'a ChangeBatch<W>,
    list: ListAccess<'a, Concurrent, W>,
    index: usize,
    target: SearchKey<W>,
    new: NewNode,
    code: u8,
    mixed: bool,
}

impl<'a, W: Word> Operation<'a, W> {
    #[inline(always)]
    fn new(
        batch: &'a ChangeBatch<W>,
        batch_code: u8,
        index: usize,
        OperationRequest { target, code, new }: OperationRequest<W>,
    ) -> Self {
        let list = batch.list.concurrent();
        let mixed = batch_code == MIXED;
        Self { batch, list, index, target, new, code: if mixed { code } else { batch_code }, mixed }
    }

    /// Operation `index` of a batch of inserts, with its `new` node.
    #[inline(always)]
    pub(super) fn insert(
        batch: &'a ChangeBatch<W>,
        index: usize,
        target: SearchKey<W>,
        new: NewNode,
    ) -> Self {
        Self::new(batch, INSERT, index, OperationRequest { target, code: INSERT, new })
    }

    /// Continues from the result of a short search from the head. Returns `None`, with nothing changed,
    /// if the operation needs the slow path.
    #[inline(always)]
    unsafe fn run_fast_path(&self, place: Option<ListPlace>) -> Option<Outcome> {
        let list = &self.list;
        let target = self.target;
        let mut place = place?;
        let mut lost = 0;
        if self.code != INSERT {
            let simple = self.code != REMOVE || !place.found || list.height(place.at) == 0;
            return if simple {
                Some(self.get_or_remove(ListPlace { far: false, ..place }, 0))
            } else {
                None
            };
        }
        while !place.found {
            if lost == FAST_PATH_ATTEMPTS || target.height(place, self.batch.list.salt) > 0 {
                return None;
            }
            // If this link fails, another thread has linked a node behind the same head, so its
            // occupancy bit is still right.
            let link = || list.try_link(target, place, self.new, 0);
            if self.batch.list.occupancy.set(self.newly_occupied(place), link) {
                break;
            }
            place = list.search(0, target, false)?;
            lost += 1;
        }
        Some(self.inserted(place))
    }

    /// Runs any operation. If it `may_defer` and meets contention, it returns `None` with nothing
    /// changed.
    #[inline(always)]
    unsafe fn run_slow_path(&self, may_defer: bool) -> Option<Outcome> {
        let list = &self.list;
        let target = self.target;
        if self.code == INSERT {
            let attempts = if may_defer { SLOW_PATH_ATTEMPTS } else { u32::MAX };
            let place = list.insert(target, self.new, attempts, self.mixed)?;
            self.batch.list.occupancy.set(self.newly_occupied(place), || ());
            if !place.found && (place.far || !may_defer) {
                report_crowding(self.batch.counters, self.new);
            }
            return Some(self.inserted(place));
        }
        // Consecutive nodes that are marked at once can only be unlinked one by one. So removals from a
        // crowded head are deferred to the rounds.
        let place = list.search(0, target, !(may_defer && self.code == REMOVE))?;
        Some(self.get_or_remove(place, if place.found { list.height(place.at) } else { 0 }))
    }

    #[inline(always)]
    pub(super) unsafe fn finish(&self, Outcome { entry, found, value }: Outcome) {
        let batch = self.batch;
        batch.log.set(self.index, entry);
        if !self.mixed && self.code == INSERT && (entry.returned != END || entry.detail != END) {
            atomic::raise(batch.counters.at(NEEDS_COMMIT));
        }
        if self.mixed {
            batch.found.set(self.index, found);
            batch.found_values.set(self.index, value);
        }
    }

    #[inline(always)]
    unsafe fn get_or_remove(&self, place: ListPlace, height: u32) -> Outcome {
        if !place.found {
            return Outcome::ABSENT;
        }
        if self.code != REMOVE {
            return Outcome {
                entry: LogEntry::DONE,
                found: true,
                value: self.list.value(place.at),
            };
        }
        let Some(next) = self.list.remove(self.target, place, height) else {
            return Outcome::ABSENT;
        };
        Outcome::present(LogEntry::removed(place.at, next, self.target.slot, height))
    }

    /// The outcome of an insert that found its key at `place`, or else has linked its node there.
    #[inline(always)]
    pub(super) unsafe fn inserted(&self, place: ListPlace) -> Outcome {
        if !place.found {
            return Outcome::ABSENT;
        }
        Outcome::present(LogEntry { returned: self.new.node, detail: self.replace(place.at) })
    }

    /// The outcome of an insert that is skipped, because a later one has the same key.
    #[inline(always)]
    pub(super) fn superseded(&self) -> Outcome {
        Outcome::present(LogEntry::unused(self.new.node))
    }

    /// The target's slot, if an insert at `place` gives its head a first node.
    #[inline(always)]
    fn newly_occupied(&self, place: ListPlace) -> Option<u32> {
        place.is_vacant().then_some(self.target.slot)
    }

    /// Updates the value of a present key, whose node is `holder`. In a mixed batch it writes the value
    /// at once. Otherwise it raises the node's sequence number, and returns the node so that
    /// [`Commit`](super::batch::Commit) can check whether this insert was the last writer. It returns
    /// [`END`] if there is nothing to commit.
    #[inline(always)]
    unsafe fn replace(&self, holder: u32) -> u32 {
        let batch = self.batch;
        let new = self.new;
        let next = self.index + 1;
        let node = batch.list.node(holder);
        if !batch.values.is_present() {
            return END;
        }
        if self.mixed {
            // If the node is removed first, this insert counts as having taken effect just before the
            // removal. That order is valid, because this insert, the removal and any look-up that can
            // still read the value all overlap in time.
            atomic::store_u64(&raw mut (*node).value, new.value);
            return END;
        }
        // An insert that cannot be the last writer skips the atomic, so that those of a frequent key do
        // not all queue on it.
        let is_overwritten = next < batch.len && batch.keys.get(next) == self.target.key;
        if is_overwritten || atomic::load_u64(&raw mut (*node).sequence) > new.sequence {
            return END;
        }
        atomic::fetch_max_u64(&raw mut (*node).sequence, new.sequence);
        holder
    }
}
