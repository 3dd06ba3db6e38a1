//! Splicing sorted inserts into the list.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::ChangeBatch;
use gpu_kernels::skiplist::layout::{LEVELS, NODES_PER_TOWER};
use gpu_kernels::skiplist::splice::{
    self, InsertionPoint, LINK, LOCATE, PUBLISH, RAISE, SpliceStage,
};

use super::key::MapKeys;
use super::sorted::SortedBatch;
use crate::primitives::Scanner;
use crate::{Buffer, Device, Result};

/// The arrays of [`splice::Splice`].
pub(super) struct Splice<W> {
    sorted: SortedBatch<W>,
    chosen: Span<u32>,
    points: Buffer<InsertionPoint>,
    new: Buffer<u32>,
    tall: Buffer<u32>,
    befores: Buffer<u32>,
}

impl<W: Word> Splice<W> {
    /// Sorts the inserts of `keys` that are `pending`, or all if that is empty. It changes no list.
    ///
    /// # Safety
    ///
    /// The span outlives the splice, and holds ascending indices of keys.
    pub unsafe fn new(device: &Device, keys: MapKeys<W>, pending: Span<u32>) -> Result<Self> {
        // SAFETY: the caller's contract.
        let sorted = unsafe { SortedBatch::of_chosen(device, keys, Span::EMPTY, pending) }?;
        let towers = 2 * sorted.len().div_ceil(NODES_PER_TOWER as usize);
        Ok(Self {
            points: Buffer::unfilled(device, sorted.len())?,
            new: Buffer::unfilled(device, sorted.len())?,
            tall: Buffer::unfilled(device, towers)?,
            befores: Buffer::unfilled(device, towers * LEVELS as usize)?,
            sorted,
            chosen: pending,
        })
    }

    /// Runs the inserts, and calls `changed` once the list has begun to change.
    ///
    /// # Safety
    ///
    /// `batch` has the keys that this was made from, and meets the contract of its kernels.
    pub unsafe fn run(
        &self,
        batch: ChangeBatch<W>,
        scanner: &Scanner,
        changed: impl FnOnce(),
    ) -> Result<()> {
        let device = self.new.device();
        let len = self.sorted.len();
        let splice = splice::Splice {
            batch,
            sorted: self.sorted.view(),
            chosen: self.chosen,
            points: self.points.span(),
            new: self.new.span(),
            tall: self.tall.span(),
            befores: self.befores.span(),
            total: scanner.own_total(),
        };
        // SAFETY: the caller's contract, and each launch fills what the next reads.
        unsafe {
            device.for_each(len, SpliceStage::<LOCATE, W>(splice))?;
            scanner.run(len, splice, splice.total)?;
            device.for_each(len, SpliceStage::<LINK, W>(splice))?;
            changed();
            device.for_each(self.befores.len(), SpliceStage::<RAISE, W>(splice))?;
            device.for_each(self.befores.len(), SpliceStage::<PUBLISH, W>(splice))
        }
    }
}
