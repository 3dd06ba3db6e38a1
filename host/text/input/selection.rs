//! A view of chosen sequences of another view.

use std::ops::Range;

use gpu_kernels::text::{GatherTexts, Ordered};

use super::{Lengths, OnHost, Raw, Store, View};
use crate::{Buffer, Device, Result, prepare, reserve};

struct Selection<'a> {
    source: View<'a>,
    indices: Vec<u32>,
}

impl OnHost for Selection<'_> {
    fn raw_at<'a>(&'a self, index: usize, made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        self.source.raw_at(self.indices[index] as usize, made)
    }

    /// Sequences that are on the device already are gathered there.
    fn made_on(&self, device: &Device, view: &View, range: Range<usize>) -> Result<Option<Store>> {
        let Some(source) = self.source.store().filter(|_| !device.engine().is_cpu()) else {
            return Ok(None);
        };
        let store = Store::unfilled(device, view.lengths.clone(), range.clone())?.indexed()?;
        let order = Buffer::upload(device, &self.indices[range.clone()])?;
        let from = Ordered { sequences: source.view(), order: order.span() };
        let symbols = view.lengths.symbols(&range) as usize;
        // SAFETY: the indices are the source's, and the new store has the same width and their lengths.
        unsafe { device.for_each(symbols, GatherTexts { from, to: store.view() }) }?;
        Ok(Some(store))
    }
}

impl View<'_> {
    /// The sequences at `indices`, which are in range and may repeat.
    pub(crate) fn select(&self, indices: Vec<u32>) -> Result<Self> {
        let len_of = |i: usize| Ok(self.len_of(indices[i] as usize));
        let lengths = Lengths::from_fn(indices.len(), self.width, len_of)?;
        Ok(Self::on_host(lengths, self.kind, Selection { source: self.clone(), indices }))
    }

    /// The same, where the host can read them.
    pub(crate) fn select_on_host(&self, indices: Vec<u32>) -> Result<Self> {
        let chosen = self.select(indices)?;
        let Some(store) = self.store().filter(|store| !store.device().engine().is_cpu()) else {
            return Ok(chosen);
        };
        Self::of_store(&chosen.upload(store.device(), 0..chosen.count())?, self.kind).to_host()
    }

    /// The indices of the sequences that are neither empty nor only white space. They are a user's own, on the host.
    pub(crate) fn not_blank(&self) -> Result<Vec<u32>> {
        let is_space = |symbol: u32| self.kind.spaces().is_some_and(|all| all.contains(symbol));
        let unless_blank = |index: usize| match self.raw_at(index, &mut Vec::new()) {
            Ok(Raw::Bytes(bytes)) if bytes.iter().all(|&byte| is_space(byte.into())) => u32::MAX,
            Ok(Raw::Words(words)) if words.iter().all(|&word| is_space(word)) => u32::MAX,
            // Text is text even in a collection that also has tokens.
            Ok(Raw::Utf8(text)) if text.chars().all(prepare::is_space) => u32::MAX,
            _ => index as u32,
        };
        let mut indices = reserve::from_fn(self.count(), unless_blank)?;
        indices.retain(|&index| index != u32::MAX);
        Ok(indices)
    }
}
