//! Bulk look-ups and neighbours, in a list at rest.

use super::layout::SkipList;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
use crate::primitives::key_column::KeyColumn;
use crate::primitives::word::Word;

/// Looks keys up.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LookUp<W> {
    /// The list.
    pub list: SkipList<W>,
    /// The keys.
    pub keys: KeyColumn<W>,
    /// Receives whether each is present.
    pub found: Span<bool>,
    /// Receives the value of each, or zeros.
    pub values: Column,
}

impl<W: Word> ForEachWithTable for LookUp<W> {
    type Located = ();
    type Word = W;

    #[inline(always)]
    fn table(&self) -> Span<W> {
        self.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table<W>) {
        let list = self.list.at_rest();
        let place = list.locate(0, self.list.target_by(self.keys.get(i), table));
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
pub struct EntryColumns<W> {
    /// The keys.
    pub keys: KeyColumn<W>,
    /// The values.
    pub values: Column,
}

/// Where an entry for each query is written, if it has one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Answers<W> {
    /// Whether each query has an entry.
    pub found: Span<bool>,
    /// The entries, or zeros.
    pub entries: EntryColumns<W>,
}

impl<W: Word> Answers<W> {
    /// Writes the key and the value that answer query `i`.
    #[inline(always)]
    pub(super) unsafe fn set(&self, i: usize, entry: Option<(W, u64)>) {
        self.found.set(i, entry.is_some());
        match entry {
            Some((key, _)) => self.entries.keys.set(i, key),
            None => self.entries.keys.clear(i),
        }
        self.entries.values.set(i, entry.map_or(0, |(_, value)| value));
    }
}

/// Finds the successor or predecessor of each key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindNeighbors<W> {
    /// The list.
    pub list: SkipList<W>,
    /// The keys.
    pub keys: KeyColumn<W>,
    /// Optional: the queries that find nothing, whatever their key.
    pub unanswerable: Span<bool>,
    /// Receives the neighbours.
    pub answers: Answers<W>,
    /// Whether to find successors.
    pub forwards: bool,
    /// Whether a key that is present is its own neighbour.
    pub inclusive: bool,
}

impl<W: Word> ForEach for FindNeighbors<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = self.list.at_rest();
        let key = self.keys.get(i);
        let node = if !self.unanswerable.is_empty() && self.unanswerable.get(i) {
            None
        } else if self.forwards {
            list.next(&mut list.seek(self.list.target(key), self.inclusive), u32::MAX)
                .map(|(node, _)| node)
        } else {
            list.previous(self.list.target(key), self.inclusive).map(|cursor| cursor.node)
        };
        self.answers.set(i, node.map(|node| (list.key(node), list.value(node))));
    }
}
