//! What the host needs to fit a model and to move a list into another pool.

use super::layout::{MARK, Node};
use super::model::Model;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;
use crate::primitives::scan::Scan;

/// Copies the live nodes of a pool, in the pool's order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather {
    /// The nodes that have ever been handed out.
    pub nodes: Span<Node>,
    /// Room for the keys.
    pub keys: Span<u64>,
    /// Optional: room for the values.
    pub values: Span<u64>,
}

impl Scan for Gather {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        ((*self.nodes.at(i)).next & MARK == 0).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            self.keys.set(before as usize, (*self.nodes.at(i)).key);
            self.values.set_if_present(before as usize, (*self.nodes.at(i)).value);
        }
    }
}

/// Draws one key from each of as many equal stretches of a column as there are items.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sample {
    /// The keys.
    pub keys: Column,
    /// How many there are: no fewer than are drawn.
    pub len: u64,
    /// Receives the encoded keys.
    pub drawn: Span<u64>,
    /// Optional: receives the rank that `model` predicts for each.
    pub ranks: Span<u64>,
    /// See `ranks`.
    pub model: Model,
}

impl ForEach for Sample {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let draws = (self.drawn.len() as u64).max(1);
        let (start, end) = (i as u64 * self.len / draws, (i as u64 + 1) * self.len / draws);
        let key =
            self.keys.get((start + Generator::new(self.len).below(i as u64, end - start)) as usize);
        self.drawn.set(i, key);
        if !self.ranks.is_empty() {
            self.ranks.set(i, self.model.rank(key, &self.model.table).into());
        }
    }
}
