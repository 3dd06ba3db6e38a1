//! A view of chosen sequences of another view.

use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::text::sequences::{GatherTexts, Ordered};

use super::lengths::Lengths;
use super::sequence::Raw;
use super::store::Store;
use super::view::{OnHost, View};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::verify::cpu::with_symbols;

struct Selection<'a> {
    source: View<'a>,
    indices: Vec<u32>,
    lengths: Arc<Lengths>,
}

impl OnHost for Selection<'_> {
    fn raw_at<'a>(&'a self, index: usize, made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        self.source.raw_at(self.indices[index] as usize, made)
    }

    /// Sequences that are on the device already are gathered there.
    fn made_on(&self, device: &Device, range: &Range<usize>) -> Result<Option<Store>> {
        let Some(source) = self.source.store().filter(|_| !device.engine().is_cpu()) else {
            return Ok(None);
        };
        let store = Store::unfilled(device, self.lengths.clone(), range.clone())?.indexed()?;
        let order = Buffer::upload(device, &self.indices[range.clone()])?;
        let from = Ordered { sequences: source.view(), order: order.span() };
        let symbols = self.lengths.symbols(range) as usize;
        // SAFETY: the indices are the source's, and the new store has the same width and their lengths.
        unsafe { device.for_each(symbols, GatherTexts { from, to: store.view() }) }?;
        Ok(Some(store))
    }
}

impl View<'_> {
    /// The sequences at `indices`, which are in range and may repeat.
    pub(crate) fn select(&self, indices: Vec<u32>) -> Result<Self> {
        let width = self.lengths.width(&(0..self.count()));
        let len_of = |i: usize| Ok(self.len_of(indices[i] as usize));
        let lengths = Arc::new(Lengths::from_fn(indices.len(), width, len_of)?);
        let selection = Selection { source: self.clone(), indices, lengths: lengths.clone() };
        Ok(Self::on_host(lengths, self.kind, selection))
    }

    /// The indices of the sequences that are neither empty nor only white space. They are on the host.
    pub(crate) fn not_blank(&self) -> Result<Vec<u32>> {
        let is_space =
            |symbol: u32| self.kind.spaces().is_some_and(|spaces| spaces.contains(symbol));
        let mut indices = reserve::with_capacity(self.count())?;
        for index in 0..self.count() {
            // SAFETY: the text is in host memory, and lent for this call.
            let is_blank = self.in_place(index, |text| unsafe {
                Ok(with_symbols!(text, |symbols| all_are(symbols, is_space)))
            })?;
            indices.extend((!is_blank).then_some(index as u32));
        }
        Ok(indices)
    }
}

fn all_are<T: Copy + Into<u32>>(symbols: &[T], test: impl Fn(u32) -> bool) -> bool {
    symbols.iter().all(|&symbol| test(symbol.into()))
}
