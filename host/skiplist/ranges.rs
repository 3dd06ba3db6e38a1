//! Answering a batch of ranges, from runs or from an export.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::PrefixSums;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::key_column::KeyColumn;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::query::EntryColumns;
use gpu_kernels::skiplist::ranges::{self, CopyRanges, CoverRanges, FindRanges};

use super::key::{Key, MapKeys, Value};
use super::list::{Contents, SkipList};
use super::options::{Endpoint, RangeOptions};
use super::results::{Entries, Ranges};
use super::runs::NodeRuns;
use crate::primitives::Scanner;
use crate::{Buffer, Result};

/// A batch of ranges, with an end for each start.
#[derive(Clone, Copy)]
pub(super) struct RangeBatch<'a, W> {
    pub starts: MapKeys<'a, W>,
    pub ends: MapKeys<'a, W>,
    pub options: RangeOptions,
}

impl<W: Word> RangeBatch<'_, W> {
    fn view(self) -> ranges::RangeBatch<W> {
        ranges::RangeBatch {
            starts: self.starts.column(),
            ends: self.ends.column(),
            len: self.starts.len(),
            limit: self.options.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(u32::MAX),
            inclusive: self.options.end == Endpoint::Included,
            descending: self.options.descending,
        }
    }
}

/// The arrays of [`ranges::InExport`], except the sizes.
struct InExport<W> {
    ranges: ranges::RangeBatch<W>,
    contents: Contents<W>,
    firsts: Buffer<u64>,
}

impl<W: Word> InExport<W> {
    fn view(&self, sizes: &Buffer<u64>) -> ranges::InExport<W> {
        let Self { ranges, contents: Contents { keys, values }, firsts } = self;
        ranges::InExport {
            ranges: *ranges,
            keys: keys.span(),
            values: values.span(),
            firsts: firsts.span(),
            sizes: sizes.span(),
        }
    }
}

/// Where the entries of some ranges are.
enum Located<'a, W> {
    NodeRuns(NodeRuns<'a, W>),
    InExport(InExport<W>),
}

impl<W: Word> SkipList<W> {
    /// Finds the entries of the ranges. Also returns the size of each range, followed by a spare
    /// element.
    fn locate(
        &self,
        bounds: RangeBatch<W>,
        with_values: bool,
    ) -> Result<(Located<'_, W>, Buffer<u64>)> {
        // SAFETY: the bounds are borrowed.
        if let Some(runs) = unsafe { NodeRuns::of_ranges(self, bounds.view()) }? {
            return runs.sizes().map(|sizes| (Located::NodeRuns(runs), sizes));
        }
        let (export, sizes) = self.in_export(bounds, with_values)?;
        Ok((Located::InExport(export), sizes))
    }

    fn in_export(
        &self,
        bounds: RangeBatch<W>,
        with_values: bool,
    ) -> Result<(InExport<W>, Buffer<u64>)> {
        let device = self.device();
        let ranges = bounds.view();
        let contents = self.sorted(with_values, false)?.0;
        let firsts = Buffer::unfilled(device, ranges.len)?;
        let sizes = Buffer::unfilled(device, ranges.len + 1)?;
        let export = InExport { ranges, contents, firsts };
        // SAFETY: there is a first index and a size for each range.
        unsafe { device.for_each(ranges.len, FindRanges(export.view(&sizes))) }?;
        Ok((export, sizes))
    }

    /// Copies the entries of located ranges. Their `sizes` become the result's offsets.
    fn copy<K: Key<Word = W>, V: Value>(
        &self,
        located: &Located<W>,
        sizes: Buffer<u64>,
    ) -> Result<Ranges<K, V>> {
        let total = Scanner::new(self.device())?.offsets(&sizes)?;
        let entries = Entries::unfilled(self.device(), total)?;
        // SAFETY: the sizes are now offsets, and the entries are as many as their total.
        unsafe {
            match located {
                Located::NodeRuns(runs) => runs.copy(sizes.span(), entries.output()),
                Located::InExport(export) => {
                    self.device().for_each(total, CopyRanges(export.view(&sizes), entries.output()))
                }
            }
        }?;
        Ok(Ranges { offsets: sizes, keys: entries.keys, values: entries.values })
    }

    pub fn range_count(&self, bounds: RangeBatch<W>) -> Result<Buffer<u64>> {
        Ok(self.locate(bounds, false)?.1.truncate(bounds.starts.len()))
    }

    pub fn range<K: Key<Word = W>, V: Value>(&self, bounds: RangeBatch<W>) -> Result<Ranges<K, V>> {
        let (located, sizes) = self.locate(bounds, size_of::<V>() > 0)?;
        self.copy(&located, sizes)
    }

    /// The encoded keys that lie in the ranges. A key may be repeated, but the result is never longer
    /// than the list.
    pub fn covered(&self, bounds: RangeBatch<W>) -> Result<Buffer<W>> {
        let device = self.device();
        let (export, sizes) = match self.locate(bounds, false)? {
            (Located::NodeRuns(runs), sizes) if runs.total()? <= self.len => {
                let covered = Buffer::unfilled(device, Scanner::new(device)?.offsets(&sizes)?)?;
                let output =
                    EntryColumns { keys: KeyColumn::encoded(covered.span()), values: Column::NONE };
                // SAFETY: the sizes are now offsets, and the keys are as many as their total.
                return unsafe { runs.copy(sizes.span(), output) }.map(|()| covered);
            }
            (Located::NodeRuns(_), _) => self.in_export(bounds, false)?,
            (Located::InExport(export), sizes) => (export, sizes),
        };
        let depths = Buffer::zeroed(device, self.len + 1)?;
        let covered = Buffer::unfilled(device, self.len)?;
        let cover = CoverRanges {
            ranges: export.view(&sizes),
            depths: depths.span(),
            covered: covered.span(),
        };
        let scanner = Scanner::new(device)?;
        // SAFETY: there is a depth for each key and one more, and `covered` can hold all keys.
        let count = unsafe {
            device.for_each(export.ranges.len, cover)?;
            scanner.run(depths.len(), PrefixSums { values: depths.span() }, Span::EMPTY)?;
            scanner.total(self.len, cover)?
        };
        Ok(covered.truncate(count))
    }
}
