//! Which queries meet which targets, for the kernels that take pairs one by one.

use super::{Ordered, Sink};
use crate::device::Span;

/// Pairs as the rows of a matrix, numbered row by row. A row is a query with its *partners*, which are
/// evenly spaced in the order of the targets. A query may have several rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pairs {
    /// The query of each row. Without an order, pair `i` is query `i` and target `i`.
    pub queries: Ordered,
    pub targets: Ordered,
    /// Whether each query meets every target.
    pub is_grid: bool,
    /// Otherwise, the position of each row's first partner. Without these, row `i` has one, at position `i`.
    pub firsts: Span<u32>,
    /// With those, the number of each row's first pair, and then the number of pairs.
    pub offsets: Span<u64>,
    /// The positions between two partners.
    pub stride: u32,
    pub sink: Sink,
}

impl Pairs {
    /// Each query with the target at its own position.
    pub fn diagonal([queries, targets]: [Ordered; 2], sink: Sink) -> Self {
        let firsts = Span::EMPTY;
        Self { queries, targets, is_grid: false, firsts, offsets: Span::EMPTY, stride: 1, sink }
    }

    /// The position of a row's first partner, and the number of its partners. This is no grid.
    #[inline(always)]
    pub unsafe fn partners(&self, row: usize) -> (u32, u32) {
        if self.firsts.is_empty() {
            return (row as u32, 1);
        }
        (self.firsts.get(row), (self.offsets.get(row + 1) - self.offsets.get(row)) as u32)
    }

    /// The query and the target of the pair with this number.
    #[inline(always)]
    pub unsafe fn indices(&self, number: usize) -> [u32; 2] {
        let width = self.targets.order.len();
        let [row, position] = if width == 0 {
            return [number as u32; 2];
        } else if self.is_grid {
            [number / width, number % width]
        } else if self.firsts.is_empty() {
            [number; 2]
        } else {
            let row = self.offsets.partition_point(|first| first <= number as u64) - 1;
            let nth = (number as u64 - self.offsets.get(row)) as u32;
            [row, (self.firsts.get(row) + nth * self.stride) as usize]
        };
        [self.queries.order.get(row), self.targets.order.get(position)]
    }
}
