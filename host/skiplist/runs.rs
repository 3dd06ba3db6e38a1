//! Cutting ranges into runs that threads can walk.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::PrefixSums;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::query::EntryColumns;
use gpu_kernels::skiplist::ranges::RangeBatch;
use gpu_kernels::skiplist::runs::{
    self, CopyRuns, NodeRun, SeedRuns, SplitRuns, SumRuns, TrimRuns,
};
use gpu_kernels::skiplist::tuning::WALKED_NODES;

use super::list::SkipList;
use super::tuning::{ENTRIES_PER_RUN, GPU_WALK_COST};
use crate::primitives::Scanner;
use crate::{Buffer, Result};

/// The arrays of [`runs::NodeRuns`].
pub(super) struct NodeRuns<'a, W> {
    list: &'a SkipList<W>,
    ranges: RangeBatch<W>,
    runs: Buffer<NodeRun<W>>,
    counts: Buffer<u64>,
    parts: Buffer<u64>,
    too_long: Buffer<u32>,
}

impl<'a, W: Word> NodeRuns<'a, W> {
    fn unfilled(list: &'a SkipList<W>, ranges: RangeBatch<W>, len: usize) -> Result<Self> {
        let device = list.device();
        Ok(Self {
            list,
            ranges,
            runs: Buffer::unfilled(device, len)?,
            counts: Buffer::unfilled(device, len + 1)?,
            parts: Buffer::unfilled(device, len + 1)?,
            too_long: Buffer::zeroed(device, 1)?,
        })
    }

    fn view(&self) -> runs::NodeRuns<W> {
        runs::NodeRuns {
            list: self.list.view(),
            ranges: self.ranges,
            runs: self.runs.span(),
            counts: self.counts.span(),
            parts: self.parts.span(),
            too_long: self.too_long.span(),
        }
    }

    /// The runs of some ranges, or `None` if an export would cost less.
    ///
    /// # Safety
    ///
    /// The bounds of the ranges are live.
    pub unsafe fn of_ranges(list: &'a SkipList<W>, ranges: RangeBatch<W>) -> Result<Option<Self>> {
        let alone =
            if list.device().engine().is_cpu() { list.len } else { list.len / GPU_WALK_COST };
        let longest_walk =
            alone.min(ENTRIES_PER_RUN * list.len / ranges.len.max(1)).max(WALKED_NODES as usize);
        let runs = Self::unfilled(list, ranges, ranges.len)?;
        let walks = ranges.limit as usize <= longest_walk;
        // SAFETY: the caller's contract, and there is a run for each range.
        unsafe { list.device().for_each(ranges.len, SeedRuns { runs: runs.view(), walks }) }?;
        runs.shortened(ranges.len + list.len / ENTRIES_PER_RUN)
    }

    /// Splits the runs until none is too long, and then turns their counts into offsets. Returns `None`
    /// if that would take more than `most` runs.
    fn shortened(mut self, most: usize) -> Result<Option<Self>> {
        let device = self.list.device();
        let is_limited = (self.ranges.limit as usize) < self.list.len;
        let scanner = Scanner::new(device)?;
        loop {
            let len = self.runs.len();
            let counts = self.counts.span();
            let is_done = self.too_long.download()?[0] == 0;
            if is_done || is_limited {
                // SAFETY: the counts and their total are separate parts of one buffer.
                unsafe { scanner.run(len, PrefixSums { values: counts }, counts.skip(len)) }?;
            }
            if is_done {
                return Ok(Some(self));
            }
            // SAFETY: the list is borrowed, and if there is a limit the counts are offsets.
            unsafe { device.for_each(if is_limited { len } else { 0 }, TrimRuns(self.view())) }?;
            let parts = scanner.offsets(&self.parts)?;
            if parts > most {
                return Ok(None);
            }
            let next = Self::unfilled(self.list, self.ranges, parts)?;
            let split = SplitRuns {
                whole: self.runs.span(),
                offsets: self.parts.span(),
                runs: next.view(),
            };
            // SAFETY: the list is borrowed, and there is a run for each part.
            unsafe { device.for_each(parts, split) }?;
            self = next;
        }
    }

    /// The nodes in all runs together.
    pub fn total(&self) -> Result<usize> {
        Ok(self.counts.slice(self.runs.len()..)?.download()?[0] as usize)
    }

    /// The size of each range, and a spare element.
    pub fn sizes(&self) -> Result<Buffer<u64>> {
        let sizes = Buffer::unfilled(self.list.device(), self.ranges.len + 1)?;
        // SAFETY: there is a size for each range.
        unsafe {
            sizes
                .device()
                .for_each(self.ranges.len, SumRuns { runs: self.view(), sizes: sizes.span() })
        }?;
        Ok(sizes)
    }

    /// # Safety
    ///
    /// The arguments are as [`CopyRuns`] needs them, with the offsets made of [`sizes`](Self::sizes).
    pub unsafe fn copy(&self, offsets: Span<u64>, output: EntryColumns<W>) -> Result<()> {
        let copy = CopyRuns { runs: self.view(), offsets, output };
        // SAFETY: the caller's contract, and the list is borrowed.
        unsafe { self.list.device().for_each(self.runs.len(), copy) }
    }
}
