//! The owner of a batch's operations in order of key.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::sorted::{self, ListOperations};

use super::key::MapKeys;
use super::options::Op;
use crate::{Buffer, BufferSlice, Device, Result};

/// The arrays of [`sorted::SortedBatch`].
pub(super) struct SortedBatch<W> {
    keys: Buffer<W>,
    operations: Buffer<u64>,
}

impl<W: Word> SortedBatch<W> {
    /// Sorts a whole batch by key. Without `ops`, all its operations are inserts.
    pub fn new(device: &Device, keys: MapKeys<W>, ops: Option<BufferSlice<Op>>) -> Result<Self> {
        let codes = ops.map_or(Span::EMPTY, |ops| ops.span().cast());
        // SAFETY: the keys and the operations are live, and there is one of each for each.
        unsafe { Self::of_chosen(device, keys, codes, Span::EMPTY) }
    }

    /// # Safety
    ///
    /// The spans are as [`ListOperations`] needs them.
    pub unsafe fn of_chosen(
        device: &Device,
        keys: MapKeys<W>,
        codes: Span<u8>,
        chosen: Span<u32>,
    ) -> Result<Self> {
        let len = if chosen.is_empty() { keys.len() } else { chosen.len() };
        let mut batch = Self {
            keys: Buffer::unfilled(device, len)?,
            operations: Buffer::unfilled(device, len)?,
        };
        // SAFETY: the caller's contract, and both arrays have an element for each operation.
        unsafe {
            device.for_each(
                len,
                ListOperations { keys: keys.column(), codes, chosen, sorted: batch.view() },
            )
        }?;
        device.sort_words(&mut batch.keys, &mut batch.operations)?;
        Ok(batch)
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn view(&self) -> sorted::SortedBatch<W> {
        sorted::SortedBatch { keys: self.keys.span(), operations: self.operations.span() }
    }
}
