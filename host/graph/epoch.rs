//! One shuffled pass over a list of seeds.

use std::fmt;
use std::ops::Range;

use gpu_kernels::graph::gather::ShuffleKeys;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::Generator;

use super::batch::Batch;
use super::sampler::Sampler;
use super::seeds::Seeds;
use super::store::Id;
use crate::{Buffer, Error, Input, Result};

/// The batches of one epoch; see [`Sampler::epoch`].
pub struct Epoch<'a, I> {
    sampler: &'a mut Sampler<I>,
    shuffled: Buffer<u64>,
    batch_size: usize,
    batches: Range<usize>,
    random: Generator,
}

impl<I: Id> Sampler<I> {
    /// Shuffles `seeds`, and yields a batch for each `batch_size` of them. The last may be smaller.
    ///
    /// `seed` decides both the order and the draws, so give each epoch its own. For links, times or
    /// node types, pass slices of your own shuffled seeds to [`sample_around`](Self::sample_around).
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions, SampleOptions, Sampler}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// let mut sampler = Sampler::new(&graph, [5], SampleOptions::new())?;
    /// let batches: Vec<_> = sampler.epoch([0, 1, 2], 2, 42)?.collect::<Result<_, _>>()?;
    /// assert_eq!((batches[0].inverse.len(), batches[1].inverse.len()), (2, 1));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn epoch(
        &mut self,
        seeds: impl Input<I>,
        batch_size: usize,
        seed: u64,
    ) -> Result<Epoch<'_, I>> {
        if batch_size == 0 {
            return Err(Error::invalid("the batch size must be at least 1"));
        }
        let device = self.state.graph.device();
        let random = Generator::new(seed);
        let kind = self.state.graph.store.schema.node_type(None)?;
        let shuffled = device.call(|| {
            let seeds = device.stage(&seeds)?;
            if self.state.options.known_seeds {
                let indices = Buffer::unfilled(device, seeds.len())?;
                // SAFETY: there is an index for each seed, and the type exists.
                unsafe {
                    self.state.graph.store.look_up(seeds.whole(), kind, indices.span(), Some(""))
                }?;
            }
            let mut keys = Buffer::unfilled(device, seeds.len())?;
            let mut values = Buffer::unfilled(device, seeds.len())?;
            let shuffle = ShuffleKeys {
                ids: Column::plain(seeds.span()),
                random: random.child(0),
                keys: keys.span(),
                values: values.span(),
            };
            // SAFETY: there is a key and a value for each seed.
            unsafe { device.for_each(seeds.len(), shuffle) }?;
            device.sort(&mut keys, &mut values, u64::BITS).map(|()| values)
        })?;
        let batches = 0..shuffled.len().div_ceil(batch_size);
        Ok(Epoch { sampler: self, shuffled, batch_size, batches, random: random.child(1) })
    }
}

impl<I: Id> Epoch<'_, I> {
    /// Draws the batch that the iterator yields at `index`, if there is one, without moving it. So
    /// a batch that failed for lack of memory can be drawn again.
    pub fn batch(&mut self, index: usize) -> Option<Result<Batch<I>>> {
        if index >= self.shuffled.len().div_ceil(self.batch_size) {
            return None;
        }
        let first = index * self.batch_size;
        let len = (self.shuffled.len() - first).min(self.batch_size);
        let seeds = self.shuffled.whole().part(first, len);
        let random = self.random.child(index as u64);
        Some(seeds.device().call(|| self.sampler.draw(Seeds::nodes(&seeds), random)))
    }
}

impl<I: Id> Iterator for Epoch<'_, I> {
    type Item = Result<Batch<I>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next().and_then(|index| self.batch(index))
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.batches.nth(skipped).and_then(|index| self.batch(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.batches.size_hint()
    }
}

impl<I: Id> ExactSizeIterator for Epoch<'_, I> {}

impl<I: Id> fmt::Debug for Epoch<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").field("batches", &self.batches).finish_non_exhaustive()
    }
}
