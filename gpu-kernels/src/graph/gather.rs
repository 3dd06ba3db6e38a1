//! Look-ups by node: turning ids into indices, gathering feature rows, and shuffling the seeds of
//! an epoch.

use super::layout::{Adjacency, UNKNOWN};
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;

/// Keeps the least `i` that is recorded in a zeroed word. The word holds it with all bits flipped,
/// so 0 means that none was recorded.
#[inline(always)]
pub unsafe fn record_first(word: *mut u64, i: usize) {
    record_max(word, !(i as u64));
}

/// Raises a word to at least `value`. It reads the word first, so that most threads need no atomic
/// update.
#[inline(always)]
pub unsafe fn record_max(word: *mut u64, value: u64) {
    if atomic::load_u64(word) < value {
        atomic::fetch_max_u64(word, value);
    }
}

/// Stands for the node type where ids are not within one type, but run through all types in turn.
pub const ALL_TYPES: u32 = u32::MAX;

/// Turns ids into indices.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct IdsToIndices {
    /// The graph.
    pub graph: Adjacency,
    /// The ids.
    pub ids: Column,
    /// The node type that the ids belong to, or [`ALL_TYPES`].
    pub node_type: u32,
    /// Optional: one element, the number of ids.
    pub count: Span<u64>,
    /// Receives the indices.
    pub indices: Span<u32>,
    /// Optional: a sampler's [table](super::reindex). Each known node gets its position in `ids` as
    /// its local id.
    pub table: Span<u32>,
    /// Optional: one word, in which [`record_first`] keeps the position of the first unknown id.
    pub unknown: Span<u64>,
}

impl ForEach for IdsToIndices {
    #[inline(always)]
    unsafe fn items(&self, launched: usize) -> usize {
        if self.count.is_empty() { launched } else { self.count.get(0) as usize }
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.graph;
        let id = self.ids.get(i);
        let index = if self.node_type == ALL_TYPES {
            graph.index_of(id)
        } else {
            graph.index_in(self.node_type, id)
        };
        self.indices.set(i, index);
        if index != UNKNOWN {
            self.table.set_if_present(index as usize, i as u32);
        } else if !self.unknown.is_empty() {
            record_first(self.unknown.at(0), i);
        }
    }
}

/// Copies rows of a matrix, with an item for each unit of the output.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GatherRows {
    /// The matrix.
    pub matrix: Span<u8>,
    /// The rows to copy.
    pub rows: Column,
    /// The value in `rows` that means the first row of the matrix.
    pub first_row: u64,
    /// Receives the rows.
    pub out: Span<u8>,
    /// Units in a row.
    pub units: usize,
    /// Bytes in a unit: 1, 4 or 16. Both matrices are aligned for it.
    pub unit: usize,
}

impl ForEach for GatherRows {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let units = self.units.max(1);
        let from = (self.rows.get(i / units) - self.first_row) as usize * units + i % units;
        match self.unit {
            16 => self.out.cast::<u128>().set(i, self.matrix.cast::<u128>().get(from)),
            4 => self.out.cast::<u32>().set(i, self.matrix.cast::<u32>().get(from)),
            _ => self.out.set(i, self.matrix.get(from)),
        }
    }
}

/// Pairs each id with a random key. The keys are distinct, and sorting by them shuffles the ids.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShuffleKeys {
    /// The ids.
    pub ids: Column,
    /// The random numbers.
    pub random: Generator,
    /// Receives the keys.
    pub keys: Span<u64>,
    /// Receives the ids.
    pub values: Span<u64>,
}

impl ForEach for ShuffleKeys {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.keys.set(i, self.random.bits(i as u64));
        self.values.set(i, self.ids.get(i));
    }
}
