//! Bulk look-ups and neighbours, in a list at rest.

use super::layout::SkipList;
use super::list::SearchKey;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable, Table};

/// Looks keys up.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LookUp {
    /// The list.
    pub list: SkipList,
    /// The keys.
    pub keys: Column,
    /// Receives whether each is present.
    pub found: Span<bool>,
    /// Receives the value of each, or zeros.
    pub values: Column,
}

impl ForEachWithTable for LookUp {
    type Located = ();

    #[inline(always)]
    fn table(&self) -> Span<u64> {
        self.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table) {
        let list = self.list.at_rest();
        let key = self.keys.get(i);
        let place =
            list.locate(0, SearchKey { key, slot: self.list.model.predict_slot(key, table) });
        self.found.set(i, place.found);
        if self.values.is_present() {
            self.values.set(i, if place.found { list.value(place.at) } else { 0 });
        }
    }

    /// Does nothing: `find` reads the value at once, while its node is still in the cache.
    #[inline(always)]
    unsafe fn act(&self, _i: usize, (): ()) {}
}

/// Where entries are copied to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EntryColumns {
    /// The keys.
    pub keys: Column,
    /// The values.
    pub values: Column,
}

/// Finds the successor or predecessor of each key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindNeighbors {
    /// The list.
    pub list: SkipList,
    /// The keys.
    pub keys: Column,
    /// Optional: the queries that find nothing, whatever their key.
    pub unanswerable: Span<bool>,
    /// Receives whether each has such a neighbour.
    pub found: Span<bool>,
    /// Receives the neighbours, or zeros.
    pub output: EntryColumns,
    /// Whether to find successors.
    pub forwards: bool,
    /// Whether a key that is present is its own neighbour.
    pub inclusive: bool,
}

impl ForEach for FindNeighbors {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = self.list.at_rest();
        let key = self.keys.get(i);
        let node = if !self.unanswerable.is_empty() && self.unanswerable.get(i) {
            None
        } else if self.forwards {
            list.next(&mut list.seek(key, self.inclusive), u32::MAX).map(|(node, _)| node)
        } else {
            list.previous(self.list.target(key), self.inclusive).map(|cursor| cursor.node)
        };
        self.found.set(i, node.is_some());
        match node {
            Some(node) => self.output.keys.set(i, list.key(node)),
            None => self.output.keys.set_bits(i, 0),
        }
        self.output.values.set(i, node.map_or(0, |node| list.value(node)));
    }
}
