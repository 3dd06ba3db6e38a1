//! Filling an empty list from entries in any order, by bucket sort.
//!
//! The model is fitted to the entries, so its slots are buckets with about one each. [`Distribute`] pushes
//! each node onto the front of its head with one atomic exchange, and reads no other node. [`SortBuckets`]
//! then gives each head a thread, which puts its few nodes in order by insertion sort. No node gets a tower.
//!
//! The sort is abandoned if some bucket is too long. The host then empties the list again, and inserts
//! the entries as it does any others.

use super::batch::{ANY_DEFERRED, CROWDED, RETURNED};
use super::layout::{END, SkipList};
use super::list::SearchKey;
use super::memory::{AtRest, ListMemory};
use super::node::Node;
use super::tuning::{KNOT_SLOTS, LONGEST_BUCKET, NEAR_STEPS};
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
use crate::primitives::key_column::KeyColumn;
use crate::primitives::word::Word;

/// The knots that a key must span to count as frequent: half a bucket's worth.
pub const FREQUENT_KNOTS: usize = LONGEST_BUCKET as usize / 2 / KNOT_SLOTS;

/// The memory that the launches share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BucketSort<W> {
    /// The list, which has no nodes at first.
    pub list: SkipList<W>,
    /// The keys.
    pub keys: KeyColumn<W>,
    /// Their values.
    pub values: Column,
    /// A free node for each key. The nodes of repeated keys are returned, and overwrite it from its end.
    pub reserved: Span<u32>,
    /// The counters of a batch, zeroed. [`ANY_DEFERRED`] says that the sort is abandoned.
    pub counters: Span<u32>,
    /// The sequence number of entry 0.
    pub first_sequence: u64,
}

impl<W: Word> BucketSort<W> {
    /// A stale answer only wastes work.
    #[inline(always)]
    pub(super) unsafe fn is_abandoned(&self) -> bool {
        atomic::load_cached(self.counters.at(ANY_DEFERRED)) != 0
    }
}

/// Abandons the sort before it starts if the model shows a frequent key, whose entries would all queue on
/// one head. It has an item for each knot but the last [`FREQUENT_KNOTS`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindFrequentKeys<W>(pub BucketSort<W>);

impl<W: Word> ForEach for FindFrequentKeys<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let knots = self.0.list.model.detail;
        if knots.get(i) == knots.get(i + FREQUENT_KNOTS) {
            atomic::raise(self.0.counters.at(ANY_DEFERRED));
        }
    }
}

/// Links each entry's node behind its head, in no order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Distribute<W>(pub BucketSort<W>);

impl<W: Word> ForEachWithTable for Distribute<W> {
    type Located = SearchKey<W>;
    type Word = W;

    #[inline(always)]
    fn table(&self) -> Span<W> {
        self.0.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table<W>) -> SearchKey<W> {
        self.0.list.target_by(self.0.keys.get(i), table)
    }

    /// The exchange is relaxed, because no thread of this launch follows a link.
    #[inline(always)]
    unsafe fn act(&self, i: usize, SearchKey { key, slot }: SearchKey<W>) {
        let BucketSort { list, values, reserved, first_sequence, .. } = &self.0;
        if self.0.is_abandoned() {
            return;
        }
        let node = reserved.get(i);
        let value = values.get(i);
        let next = atomic::swap(list.head_link(0, slot), node);
        Node { key, next, height: 0, value, sequence: first_sequence + i as u64 }
            .store(list.node(node));
    }
}

/// Sorts the nodes behind each head, and leaves one for each key, with its last value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortBuckets<W>(pub BucketSort<W>);

impl<W: Word> SortBuckets<W> {
    /// Links `node` among the sorted nodes at the start of its bucket, whose last key is not smaller.
    #[inline(always)]
    unsafe fn insert(&self, node: u32, target: SearchKey<W>) {
        let BucketSort { list, reserved, counters, .. } = &self.0;
        // A walk of any length cannot fail in a bucket that no other thread uses.
        let place = list.at_rest().walk(0, END, target, u32::MAX).unwrap_unchecked();
        let own = list.node(node);
        if !place.found {
            (*own).next = place.at;
            *list.at_rest().link_after(0, place.before, target) = node;
            return;
        }
        let holder = list.node(place.at);
        if (*own).sequence > (*holder).sequence {
            (*holder).value = (*own).value;
            (*holder).sequence = (*own).sequence;
        }
        let returned = atomic::fetch_add(counters.at(RETURNED), 1);
        reserved.set(reserved.len() - 1 - returned as usize, node);
    }
}

impl<W: Word> ForEach for SortBuckets<W> {
    #[inline(always)]
    unsafe fn item(&self, slot: usize) {
        let BucketSort { list, counters, .. } = &self.0;
        // The nodes up to `last` are sorted, and `node` follows it.
        let mut last = list.heads.get(slot);
        if last == END || self.0.is_abandoned() {
            return;
        }
        let (mut last_key, mut node) = AtRest.load_node(list.node(last));
        let mut len = 1;
        while node != END {
            if len == LONGEST_BUCKET {
                return atomic::raise(counters.at(ANY_DEFERRED));
            }
            let (key, next) = AtRest.load_node(list.node(node));
            if key > last_key {
                last = node;
                last_key = key;
            } else {
                *list.link(0, last) = next;
                self.insert(node, SearchKey { key, slot: slot as u32 });
            }
            node = next;
            len += 1;
        }
        if len > NEAR_STEPS {
            atomic::fetch_add(counters.at(CROWDED), len - NEAR_STEPS);
        }
    }
}
