//! One hop of sampling: the parts that a sampler uses for each hop, and the public call for a
//! single one.

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::graph::exclude::Excluded;
use gpu_kernels::graph::gather::{ALL_TYPES, IdsToIndices};
use gpu_kernels::graph::sample::{
    ALL, CountEdges, DrawEdges, DrawOutput, DrawWeighted, HopView, SegmentList,
};
use gpu_kernels::graph::tuning::{SHUFFLED_FANOUT, WIDE_WARPS};
use gpu_kernels::graph::weighted::WeightedScratch;
use gpu_kernels::graph::wide::DrawWide;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::Generator;

use super::options::{Fanout, SampleOptions};
use super::store::{Adjacency, Graph, Id};
use super::{MAX_BATCH, MAX_WEIGHTED_FANOUT};
use crate::backend::Shape;
use crate::error::check_limit;
use crate::primitives::Scanner;
use crate::{Buffer, BufferSlice, Device, Error, Input, Result};

/// The edges drawn for a list of nodes, ordered by type and then by node.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sampled<I> {
    /// The neighbour of each edge.
    pub neighbors: Buffer<I>,
    /// The edges of type `t` that input node `i` got, at index `t * nodes.len() + i`.
    pub counts: Buffer<u64>,
    /// If [asked for](SampleOptions::edge_ids): each edge's index in the graph's input.
    pub edge_ids: Option<Buffer<u64>>,
}

/// The fan-outs and options of one hop, checked against a graph.
pub(super) struct HopPlan {
    fanouts: Buffer<u64>,
    options: SampleOptions,
    /// The largest fan-out that some node may have to draw, as against taking all its edges.
    max_drawn: usize,
    /// An upper bound on the edges that one node gets.
    max_per_node: usize,
    /// An upper bound on the edges that one segment gets.
    max_per_segment: usize,
    /// Multiplies the bound on the edges when deciding whether to allocate by it. A hop that takes
    /// all edges has a bound from the greatest degree, which is usually far too high.
    pub bound_penalty: usize,
}

impl HopPlan {
    pub fn new(store: &Adjacency, fanout: Fanout, options: SampleOptions) -> Result<Self> {
        if options.weighted && store.cumulative.is_empty() {
            return Err(Error::invalid("weighted draws need a graph that was built with weights"));
        }
        if options.latest && (!store.schema.has_times || options.weighted || options.replace) {
            return Err(Error::invalid(
                "the latest edges need a graph with times, and go with neither weights nor replacement",
            ));
        }
        let fanouts = fanout.resolve(store.type_count)?;
        let is_drawn =
            |&&fanout: &&u64| fanout < if options.replace { ALL } else { store.max_degree };
        let max_drawn = fanouts.iter().filter(is_drawn).max().map_or(0, |&most| most as usize);
        if options.weighted && !options.replace {
            check_limit(
                "the fan-out of weighted draws without replacement",
                max_drawn,
                MAX_WEIGHTED_FANOUT,
            )?;
        }
        let most = |&fanout: &u64| {
            if options.replace && fanout != ALL { fanout } else { fanout.min(store.max_degree) }
        };
        let max_per_node = fanouts.iter().map(most).fold(0, u64::saturating_add) as usize;
        let max_per_segment = fanouts.iter().map(most).max().unwrap_or(0) as usize;
        let bound_penalty = if fanouts.contains(&ALL) { 256 } else { 1 };
        Ok(Self {
            fanouts: Buffer::upload(store.device(), &fanouts)?,
            options,
            max_drawn,
            max_per_node,
            max_per_segment,
            bound_penalty,
        })
    }

    pub fn device(&self) -> &Device {
        self.fanouts.device()
    }

    /// An upper bound on the edges that so many nodes get, in so many segments.
    pub fn max_edges(&self, nodes: usize, segments: usize) -> usize {
        nodes.saturating_mul(self.max_per_node).min(segments.saturating_mul(self.max_per_segment))
    }

    /// Allocates an offset for each segment of up to `nodes` nodes.
    pub fn offsets(&self, nodes: usize) -> Result<Buffer<u64>> {
        let segments = nodes * self.fanouts.len();
        // With 32 bits for the segments and 32 for a fan-out, their sum cannot wrap.
        check_limit("the number of nodes times that of edge types", segments, MAX_BATCH)?;
        Buffer::unfilled(self.device(), segments)
    }

    /// Allocates the ids of so many edges, if those are wanted.
    pub fn edge_ids(&self, edges: usize) -> Result<Option<Buffer<u64>>> {
        self.options.edge_ids.then(|| Buffer::unfilled(self.device(), edges)).transpose()
    }

    /// The hop, with its spans of nodes, offsets and edge count still to be filled in.
    pub fn hop(&self, store: &Adjacency, random: Generator) -> HopView {
        HopView {
            graph: store.view(),
            nodes: Span::EMPTY,
            node_count: Span::EMPTY,
            first_node: Span::EMPTY,
            roots: Span::EMPTY,
            seed_times: Span::EMPTY,
            excluded: Excluded::NONE,
            excluded_below: 0,
            fanouts: self.fanouts.span(),
            list: SegmentList::NONE,
            offsets: Span::EMPTY,
            edge_count: Span::EMPTY,
            random,
            weighted: self.options.weighted,
            replace: self.options.replace,
            latest: self.options.latest,
        }
    }

    /// Draws the counted edges of `hop`, of which there are at most `edges`. Returns their ids, if
    /// those are wanted.
    ///
    /// # Safety
    ///
    /// The spans of `hop` and `drawn` are live, with capacity for that many edges.
    pub unsafe fn draw(
        &self,
        hop: HopView,
        edges: usize,
        drawn: DrawOutput,
    ) -> Result<Option<Buffer<u64>>> {
        let device = self.device();
        let len = if hop.is_predrawn() { edges } else { 0 };
        let predrawn = Buffer::unfilled(device, len)?;
        let gaps = Buffer::unfilled(device, len)?;
        let heap = Buffer::unfilled(device, len)?;
        let scratch =
            WeightedScratch { edges: predrawn.span(), gaps: gaps.span(), heap: heap.span() };
        let edge_ids = self.edge_ids(edges)?;
        let drawn =
            DrawOutput { edge_ids: edge_ids.as_ref().map_or(Span::EMPTY, Buffer::span), ..drawn };
        // SAFETY: the caller's contract.
        unsafe {
            if !predrawn.is_empty() {
                self.predraw(hop, scratch)?;
            }
            device.for_each(edges, DrawEdges { hop, predrawn: predrawn.span(), drawn })?;
        }
        Ok(edge_ids)
    }

    /// Makes the weighted draws that depend on each other, or share a sum.
    unsafe fn predraw(&self, hop: HopView, scratch: WeightedScratch) -> Result<()> {
        let device = self.device();
        let has_warps = !device.engine().is_cpu() && self.max_drawn as u64 > SHUFFLED_FANOUT;
        let draws = DrawWeighted {
            hop,
            scratch,
            max_fanout: if has_warps { SHUFFLED_FANOUT } else { ALL },
        };
        // SAFETY: the caller vouches for the spans, and each block is one warp.
        unsafe {
            device.for_each(hop.offsets.len(), draws)?;
            if has_warps {
                let blocks = hop.offsets.len().min(WIDE_WARPS);
                device
                    .queue()
                    .launch(&DrawWide(draws), Shape { blocks, threads: WARP, shared_bytes: 0 })?;
            }
        }
        Ok(())
    }
}

impl Adjacency {
    /// Turns `ids` into `indices`. With a `consequence`, an unknown id is an error whose message
    /// ends with that.
    ///
    /// # Safety
    ///
    /// The span is live, with an element for each id, and the type exists or is [`ALL_TYPES`].
    pub unsafe fn look_up<I: Id>(
        &self,
        ids: BufferSlice<I>,
        node_type: u32,
        indices: Span<u32>,
        consequence: Option<&str>,
    ) -> Result<()> {
        let unknown = Buffer::zeroed(self.device(), consequence.is_some().into())?;
        let ids_to_indices = IdsToIndices {
            node_type,
            unknown: unknown.span(),
            ..self.ids_to_indices(Column::plain(ids.span()), indices)
        };
        // SAFETY: the caller's contract.
        unsafe { self.device().for_each(ids.len(), ids_to_indices) }?;
        if let Some(consequence) = consequence
            && let first @ 1.. = unknown.download()?[0]
        {
            let id = super::store::printable(ids.part(!first as usize, 1).download()?[0]);
            return Err(Error::invalid(format!("node {id} is not in the graph{consequence}")));
        }
        Ok(())
    }

    /// The kernel that turns `ids` into `indices`, and does nothing more.
    pub fn ids_to_indices(&self, ids: Column, indices: Span<u32>) -> IdsToIndices {
        IdsToIndices {
            graph: self.view(),
            ids,
            node_type: ALL_TYPES,
            count: Span::EMPTY,
            indices,
            table: Span::EMPTY,
            unknown: Span::EMPTY,
        }
    }
}

impl<I: Id> Graph<I> {
    /// Draws edges of every type for each of `nodes`, in one pass.
    ///
    /// Unknown and isolated nodes get none. A node that is listed twice gets two independent samples.
    /// A graph with several node types needs a [`Sampler`](super::Sampler).
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions, SampleOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// assert_eq!(graph.sample_neighbors([2, 0], 5, SampleOptions::new(), 42)?.neighbors.to_vec()?, [3, 1, 2]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn sample_neighbors(
        &self,
        nodes: impl Input<I>,
        fanout: impl Into<Fanout>,
        options: SampleOptions,
        seed: u64,
    ) -> Result<Sampled<I>> {
        let store = &*self.store;
        let device = self.device();
        device.call(|| {
            store.schema.node_type(None)?;
            let nodes = device.stage(&nodes)?;
            let plan = HopPlan::new(store, fanout.into(), options)?;
            let indices = Buffer::unfilled(device, nodes.len())?;
            let offsets = plan.offsets(nodes.len())?;
            let counts = Buffer::unfilled(device, offsets.len())?;
            let sizes = Buffer::upload(device, &[nodes.len() as u64, 0])?;
            let hop = HopView {
                nodes: indices.span(),
                node_count: sizes.span().part(0, 1),
                offsets: offsets.span(),
                edge_count: sizes.span().skip(1),
                ..plan.hop(store, Generator::new(seed))
            };
            // SAFETY: there is an index for each node, an offset and a count for each segment, and
            // a neighbour for each edge that the scan counted.
            unsafe {
                store.look_up(
                    nodes.whole(),
                    ALL_TYPES,
                    hop.nodes,
                    options.known_seeds.then_some(""),
                )?;
                Scanner::new(device)?.run(
                    offsets.len(),
                    CountEdges { hop, counts: counts.span() },
                    hop.edge_count,
                )?;
                let neighbors = Buffer::unfilled(device, sizes.download()?[1] as usize)?;
                let edge_ids = plan.draw(
                    hop,
                    neighbors.len(),
                    DrawOutput { ids: Column::plain(neighbors.span()), ..DrawOutput::NOTHING },
                )?;
                Ok(Sampled { neighbors, counts, edge_ids })
            }
        })
    }
}
