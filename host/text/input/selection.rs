//! A view of chosen sequences of another view.

use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::multipass::profile::Spaces;
use gpu_kernels::text::sequences::{GatherTexts, Ordered};

use rayon::prelude::*;

use super::lengths::Lengths;
use super::sequence::Raw;
use super::store::Store;
use super::view::{OnHost, View};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;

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

    /// The same, where the host can read them.
    pub(crate) fn select_on_host(&self, indices: Vec<u32>) -> Result<Self> {
        let chosen = self.select(indices)?;
        match self.store().map(Store::device).filter(|device| !device.engine().is_cpu()) {
            Some(device) => {
                Self::of_store(&chosen.upload(device, 0..chosen.count())?, self.kind).to_host()
            }
            None => Ok(chosen),
        }
    }

    /// The indices of the sequences that are neither empty nor only white space. They are on the host.
    pub(crate) fn not_blank(&self) -> Result<Vec<u32>> {
        let is_space =
            |symbol: u32| self.kind.spaces().is_some_and(|spaces| spaces.contains(symbol));
        let mut indices = reserve::from_fn(self.count(), |index| index as u32)?;
        indices.par_iter_mut().with_min_len(1 << 12).try_for_each(|index| {
            let is_blank = match self.raw_at(*index as usize, &mut Vec::new())? {
                Raw::Bytes(bytes) => bytes.iter().all(|&byte| is_space(byte.into())),
                Raw::Words(words) => words.iter().all(|&word| is_space(word)),
                // Text is text even in a collection that also has tokens.
                Raw::Utf8(text) => {
                    text.chars().all(|character| Spaces::Unicode.contains(character.into()))
                }
            };
            *index = if is_blank { u32::MAX } else { *index };
            Ok::<_, crate::Error>(())
        })?;
        indices.retain(|&index| index != u32::MAX);
        Ok(indices)
    }
}
