//! The operations of a batch, stably sorted by key.

use super::batch::INSERT;
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::word::Word;

/// The device view of some sorted operations.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SortedBatch<W> {
    /// The encoded keys.
    pub keys: Span<W>,
    /// For each operation: its index in the batch, shifted left by two bits, plus its code.
    pub operations: Span<u64>,
}

impl<W: Word> SortedBatch<W> {
    /// The index and the code of the operation at `position`.
    #[inline(always)]
    pub(super) unsafe fn operation(&self, position: usize) -> (usize, u8) {
        let operation = self.operations.get(position);
        ((operation >> 2) as usize, operation as u8 & 3)
    }

    /// Whether the operation at `position` is the last one on its key.
    #[inline(always)]
    pub(super) unsafe fn is_last(&self, position: usize) -> bool {
        position + 1 == self.keys.len() || self.keys.get(position + 1) != self.keys.get(position)
    }
}

/// Writes the keys and indices of a batch's operations, ready to be sorted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListOperations<W> {
    /// The keys of the batch.
    pub keys: KeyColumn<W>,
    /// Optional: their codes. Without them, all are inserts.
    pub codes: Span<u8>,
    /// Optional: the operations to take, ascending. Without it, all are taken.
    pub chosen: Span<u32>,
    /// Receives the operations, not yet sorted.
    pub sorted: SortedBatch<W>,
}

impl<W: Word> ForEach for ListOperations<W> {
    #[inline(always)]
    unsafe fn item(&self, position: usize) {
        let i = if self.chosen.is_empty() { position } else { self.chosen.get(position) as usize };
        let code = if self.codes.is_empty() { INSERT } else { self.codes.get(i) };
        self.sorted.keys.set(position, self.keys.get(i));
        self.sorted.operations.set(position, (i as u64) << 2 | u64::from(code));
    }
}
