//! Order statistics: the rank of a key, and the entry of a rank.
//!
//! Both read a sorted export of the list. The entry of a rank is at that index. For the rank of a key,
//! the [export](super::export)'s prefix sum gives where the keys of its slot's group start, and a binary
//! search among those few gives the rest.

use super::model::Model;
use super::query::Answers;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable, Table};
use crate::primitives::key_column::KeyColumn;
use crate::primitives::word::Word;

/// The device view of the index.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RankIndex<W> {
    /// The list's model.
    pub model: Model<W>,
    /// All keys, encoded and ascending.
    pub keys: Span<W>,
    /// Optional: their values.
    pub values: Span<u64>,
    /// For each group of slots, the number of keys in earlier ones; and then the number of all.
    pub starts: Span<u32>,
    /// The base-2 logarithm of the slots in a group.
    pub group_bits: u32,
}

/// Counts the keys below each query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rank<W> {
    /// The index.
    pub index: RankIndex<W>,
    /// The queries.
    pub keys: KeyColumn<W>,
    /// Optional: the queries that are below every key, whatever their own.
    pub unanswerable: Span<bool>,
    /// Receives the counts.
    pub ranks: Span<u64>,
    /// Whether a key that equals a query counts too.
    pub inclusive: bool,
}

impl<W: Word> ForEachWithTable for Rank<W> {
    type Located = usize;
    type Word = W;

    #[inline(always)]
    fn table(&self) -> Span<W> {
        self.index.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table<W>) -> usize {
        if !self.unanswerable.is_empty() && self.unanswerable.get(i) {
            return 0;
        }
        let RankIndex { model, keys, starts, group_bits, .. } = &self.index;
        let query = self.keys.get(i);
        let group = (model.predict_slot(query, table) >> group_bits) as usize;
        let start = starts.get(group) as usize;
        let own = keys.part(start, starts.get(group + 1) as usize - start);
        start + own.partition_point(|key| key < query || self.inclusive && key == query)
    }

    #[inline(always)]
    unsafe fn act(&self, i: usize, rank: usize) {
        self.ranks.set(i, rank as u64);
    }
}

/// Finds the entry of each rank.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Select<W> {
    /// The index.
    pub index: RankIndex<W>,
    /// The ranks.
    pub ranks: Column,
    /// Receives the entries.
    pub answers: Answers<W>,
}

impl<W: Word> ForEach for Select<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let RankIndex { keys, values, .. } = self.index;
        let rank = self.ranks.get(i) as usize;
        let value = || if values.is_empty() { 0 } else { values.get(rank) };
        self.answers.set(i, (rank < keys.len()).then(|| (keys.get(rank), value())));
    }
}
