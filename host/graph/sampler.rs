//! The multi-hop sampler.

use std::fmt;

use gpu_kernels::graph::reindex::sizes;
use gpu_kernels::primitives::hash::Generator;

use super::batch::Batch;
use super::hops::{BatchBuilder, MAX_BY_BOUND, SamplerState};
use super::neighbors::HopPlan;
use super::options::{Fanout, SampleOptions};
use super::prepared::PreparedSeeds;
use super::seeds::Seeds;
use super::store::{Graph, Id};
use crate::error::optional;
use crate::primitives::Scanner;
use crate::{Buffer, Input, Result};

/// Draws batches from a graph. It holds 4 bytes for each node of the graph, so keep one for each
/// thread instead of making one for each batch.
pub struct Sampler<I> {
    pub(super) state: SamplerState<I>,
    /// False before the first batch, and after one that failed.
    table_is_vacant: bool,
}

impl<I: Id> Sampler<I> {
    /// A sampler with a hop for each of `fanouts`.
    pub fn new(
        graph: &Graph<I>,
        fanouts: impl IntoIterator<Item = impl Into<Fanout>>,
        options: SampleOptions,
    ) -> Result<Self> {
        graph.device().call(|| Self::within_call(graph, fanouts, options))
    }

    /// As [`new`](Self::new), inside a call on the graph's device.
    pub(super) fn within_call(
        graph: &Graph<I>,
        fanouts: impl IntoIterator<Item = impl Into<Fanout>>,
        options: SampleOptions,
    ) -> Result<Self> {
        let device = graph.device();
        let plan = |fanout: Fanout| HopPlan::new(&graph.store, fanout, options);
        let plans: Vec<HopPlan> =
            fanouts.into_iter().map(Into::into).map(plan).collect::<Result<_>>()?;
        let hops = plans.len() + usize::from(options.induced);
        let needs_table = !options.disjoint && !plans.is_empty();
        let state = SamplerState {
            graph: graph.clone(),
            options,
            induced: options.induced.then(|| plan(Fanout::all())).transpose()?,
            table: Buffer::unfilled(device, if needs_table { graph.node_count() } else { 0 })?,
            sizes: Buffer::unfilled(device, 1 + hops * (sizes::TYPE_ENDS + graph.type_count()))?,
            scanner: Scanner::new(device)?,
            plans,
        };
        Ok(Self { state, table_is_vacant: false })
    }

    /// Draws a batch around `seeds`, with the random numbers of `seed`.
    ///
    /// Repeated seeds count once. A seed that is not in the graph stays in the batch, with no edges.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions, SampleOptions, Sampler}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// let batch = Sampler::new(&graph, [5, 5], SampleOptions::new())?.sample([0], 42)?;
    /// assert_eq!((batch.nodes.to_vec()?, batch.hops[0].src.to_vec()?), (vec![0, 1, 2, 3], vec![1, 2]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn sample(&mut self, seeds: impl Input<I>, seed: u64) -> Result<Batch<I>> {
        self.sample_around(Seeds::nodes(&seeds), seed)
    }

    /// As [`sample`](Self::sample), for seeds that are links, or have a type or times.
    ///
    /// ```
    /// use warpwright::graph::{Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds};
    ///
    /// let graph = Graph::<i64>::from_edges(&warpwright::Device::auto(), [0, 0, 1], [1, 2, 0], GraphOptions::new())?;
    /// let mut sampler = Sampler::new(&graph, [10], SampleOptions::new().edge_ids(true))?;
    /// let seeds = Seeds::links(&[0], &[1]).negatives(Negatives::Targets(1)).exclude_with_reverses(0);
    /// let batch = sampler.sample_around(seeds, 42)?;
    /// assert_eq!(batch.edges(0)?.edge_ids.unwrap().to_vec()?, [1]);
    /// assert_eq!(batch.links().unwrap().map(|ends| ends.len()), [1, 2]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn sample_around(&mut self, seeds: Seeds<'_, I>, seed: u64) -> Result<Batch<I>> {
        let device = self.state.graph.device().clone();
        device.call(|| self.draw(seeds, Generator::new(seed)))
    }

    /// Draws a batch around `seeds`, whose values fit in an `I`.
    pub(super) fn draw<S: Id>(
        &mut self,
        seeds: Seeds<'_, S>,
        random: Generator,
    ) -> Result<Batch<I>> {
        let store = self.state.graph.store.clone();
        // Hop `h` uses child `h` of the generator, so the negatives take one from the other end.
        let prepared = PreparedSeeds::new(
            &store,
            seeds,
            self.state.options,
            random.child(u64::MAX - 1),
            &self.state.scanner,
        )?;
        self.draw_prepared(&prepared, random)
    }

    pub(super) fn draw_prepared<S: Id>(
        &mut self,
        prepared: &PreparedSeeds<'_, S>,
        random: Generator,
    ) -> Result<Batch<I>> {
        let store = &*self.state.graph.store;
        let mut attempt = |max_by_bound: usize| {
            if !std::mem::take(&mut self.table_is_vacant) {
                self.state.table.fill_bytes(0xFF)?;
            }
            // SAFETY: the table is vacant.
            let batch = unsafe { BatchBuilder::run(&self.state, prepared, random, max_by_bound) }?;
            self.table_is_vacant = true;
            if store.schema.node_types() > 1 { batch.by_type(store) } else { Ok(batch) }
        };
        // If buffers sized by upper bounds do not fit in memory, those of exact size may.
        optional(attempt(MAX_BY_BOUND))?.map_or_else(|| attempt(0), Ok)
    }
}

impl<I: Id> fmt::Debug for Sampler<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("graph", &self.state.graph)
            .field("hops", &self.state.plans.len())
            .finish()
    }
}
