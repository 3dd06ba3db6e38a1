//! Pairs in which each query meets only some of the targets.

use crate::device::Span;

/// Pairs as the rows of a sparse matrix. A row is a query with its *partners*, which are evenly spaced in
/// an order of the targets. A query may have several rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SparseRows {
    /// The position of each row's first partner. Without these, row `i` has one, at position `i`.
    pub firsts: Span<u32>,
    /// The number of each row's first pair, and then the number of pairs.
    pub offsets: Span<u64>,
    /// The positions between two partners.
    pub stride: u32,
}

impl SparseRows {
    /// One partner in each row.
    pub const DIAGONAL: Self = Self { firsts: Span::EMPTY, offsets: Span::EMPTY, stride: 1 };

    /// The position of a row's first partner, and the number of its partners.
    #[inline(always)]
    pub unsafe fn partners(&self, row: usize) -> (u32, u32) {
        if self.firsts.is_empty() {
            return (row as u32, 1);
        }
        (self.firsts.get(row), (self.offsets.get(row + 1) - self.offsets.get(row)) as u32)
    }

    /// The row of the pair with this number, and the position of its target.
    #[inline(always)]
    pub unsafe fn pair(&self, number: u64) -> (usize, usize) {
        if self.firsts.is_empty() {
            return (number as usize, number as usize);
        }
        let row = self.offsets.partition_point(|first| first <= number) - 1;
        let nth = (number - self.offsets.get(row)) as u32;
        (row, (self.firsts.get(row) + nth * self.stride) as usize)
    }
}
