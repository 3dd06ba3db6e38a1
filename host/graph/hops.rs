//! Launching the hops of one batch.
//!
//! Buffers are sized by the upper bounds that the fan-outs give. So the host launches every hop
//! without knowing any exact size, and waits once at the end. Only where a bound is large does it
//! wait for the exact size first.

use gpu_kernels::device::Span;
use gpu_kernels::graph::exclude::Excluded;
use gpu_kernels::graph::gather::IdsToIndices;
use gpu_kernels::graph::reindex::{
    AssignToNeighbors, ChainedIds, FinishBatch, InternByRoot, Occurrences, Relabel, sizes,
};
use gpu_kernels::graph::sample::{DrawOutput, HopView};
use gpu_kernels::primitives::Iota;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::Generator;

use super::MAX_BATCH;
use super::batch::{Batch, Hop};
use super::induced::InducedSearch;
use super::neighbors::HopPlan;
use super::options::SampleOptions;
use super::prepared::PreparedSeeds;
use super::reindex::{assign_local_ids, vacant_table};
use super::segments::Segments;
use super::store::{Graph, Id};
use crate::error::check_limit;
use crate::primitives::{Scanner, salt};
use crate::{Buffer, Result, reserve};

/// The most elements that are allocated by an upper bound. For more, the exact size is read from
/// the device, which takes a hundredth of the time that such work does.
pub(super) const MAX_BY_BOUND: usize = 1 << 24;

/// What the batches of one sampler share.
pub(super) struct SamplerState<I> {
    pub graph: Graph<I>,
    pub plans: Vec<HopPlan>,
    /// For induced subgraphs: the last hop, whose candidates are all edges.
    pub induced: Option<HopPlan>,
    pub options: SampleOptions,
    /// The table of `gpu_kernels::graph::reindex`, with a word for each node.
    pub table: Buffer<u32>,
    /// The number of distinct seeds, and then the [`sizes`] of each hop.
    pub sizes: Buffer<u64>,
    pub scanner: Scanner,
}

/// A batch while its hops are being launched.
pub(super) struct BatchBuilder<'a, I, S> {
    state: &'a SamplerState<I>,
    prepared: &'a PreparedSeeds<'a, S>,
    /// [`MAX_BY_BOUND`], or 0 when memory is short.
    max_by_bound: usize,
    /// The indices of the nodes reached so far. The buffer's length is an upper bound on their
    /// number.
    nodes: Buffer<u32>,
    /// If each seed has a subgraph: the seed whose subgraph each node is in.
    roots: Option<Buffer<u32>>,
    /// The number of nodes reached so far, on the device.
    count: Span<u64>,
    /// The number of leading nodes that get no edges in the next hop, on the device. It is empty if
    /// all nodes get edges.
    first: Span<u64>,
    /// An upper bound on the nodes that do get edges in the next hop.
    frontier: usize,
}

impl<'a, I: Id, S: Id> BatchBuilder<'a, I, S> {
    /// Draws a batch, with all its nodes counted as one type, and leaves the table vacant.
    ///
    /// # Safety
    ///
    /// The table is vacant, and nothing else is using `state`.
    pub unsafe fn run(
        state: &'a SamplerState<I>,
        prepared: &'a PreparedSeeds<'a, S>,
        random: Generator,
        max_by_bound: usize,
    ) -> Result<Batch<I>> {
        let store = &*state.graph.store;
        let device = state.graph.device();
        let (mut seeds, len) = prepared.ids();
        let is_disjoint = state.options.disjoint || prepared.times.is_some();
        let count = state.sizes.span().part(0, 1);
        let table = if is_disjoint { Span::EMPTY } else { state.table.span() };
        let nodes = Buffer::unfilled(device, len)?;
        let mut hops = Self {
            state,
            prepared,
            max_by_bound,
            nodes,
            roots: None,
            count,
            first: Span::EMPTY,
            frontier: len,
        };
        // SAFETY: the caller's contract. The seeds are live, and each buffer is as long as its bound.
        unsafe {
            let (inverse, distinct);
            if is_disjoint {
                inverse = Buffer::unfilled(device, len)?;
                device.for_each(len, Iota { out: inverse.span(), first: 0 })?;
                device.queue().upload(Span::new(&mut (len as u64), 1).cast(), count.cast())?;
                hops.roots = Some(Buffer::copy_of(inverse.whole())?);
            } else {
                let ids = ChainedIds { front: seeds, front_len: len, back: Column::NONE };
                (inverse, distinct) =
                    assign_local_ids::<I>(device, ids, len, &state.scanner, count)?;
                seeds = Column::plain(distinct.span());
            }
            device.for_each(
                len,
                IdsToIndices { count, table, ..store.ids_to_indices(seeds, hops.nodes.span()) },
            )?;
            let hop = |index: usize| hops.hop(index, random.child(index as u64));
            let mut drawn: Vec<Hop> = (0..state.plans.len()).map(hop).collect::<Result<_>>()?;
            if let Some(plan) = &state.induced {
                drawn.push(hops.induce(plan, random)?);
            }

            let ids = Buffer::unfilled(device, hops.nodes.len())?;
            let finish = FinishBatch {
                graph: store.view(),
                nodes: hops.nodes.span(),
                node_count: hops.count,
                seeds,
                table,
                ids: Column::plain(ids.span()),
                roots: if prepared.are_links { hops.roots() } else { Span::EMPTY },
                layout: prepared.layout,
            };
            device.for_each(ids.len(), finish)?;
            hops.shrink_to_fit(ids, inverse, drawn)
        }
    }

    fn roots(&self) -> Span<u32> {
        self.roots.as_ref().map_or(Span::EMPTY, Buffer::span)
    }

    fn sizes_per_hop(&self) -> usize {
        sizes::TYPE_ENDS + self.state.graph.type_count()
    }

    fn sizes_of(&self, hop: usize) -> Span<u64> {
        self.state.sizes.span().part(1 + hop * self.sizes_per_hop(), self.sizes_per_hop())
    }

    /// The next hop, with its segments and its edge count still to be filled in.
    fn view(&self, plan: &HopPlan, random: Generator) -> HopView {
        let excluded = self.prepared.excluded.as_ref();
        // An excluded edge is in the row of a seed. The seeds have the first local ids, but in disjoint
        // subgraphs the same node can occur again with any local id.
        let seeds_below =
            if self.roots.is_some() { u32::MAX } else { self.prepared.ids().1 as u32 };
        HopView {
            nodes: self.nodes.span(),
            node_count: self.count,
            first_node: self.first,
            roots: self.roots(),
            seed_times: self.prepared.times.as_ref().map_or(Span::EMPTY, Buffer::span),
            excluded: excluded.map_or(Excluded::NONE, |edges| edges.view()),
            excluded_below: excluded.map_or(0, |_| seeds_below),
            ..plan.hop(&self.state.graph.store, random)
        }
    }

    /// Finds the edges between all nodes that have been reached.
    unsafe fn induce(&self, plan: &HopPlan, random: Generator) -> Result<Hop> {
        let SamplerState { plans, scanner, .. } = self.state;
        // SAFETY: the nodes so far are valid, and the sizes have a place for this last hop.
        unsafe {
            // The bound after a hop is far too high for a hash table that every candidate reads.
            let nodes = match plans.is_empty() {
                true => self.nodes.len(),
                false => plan.device().download(self.count)?[0] as usize,
            };
            let hop = HopView { first_node: Span::EMPTY, ..self.view(plan, random) };
            InducedSearch { plan, scanner, hop, nodes, max_by_bound: self.max_by_bound }
                .run(self.sizes_of(plans.len()))
        }
    }

    /// Returns `bound` if allocating `each` elements for that many is cheap, and otherwise reads
    /// the exact `count` from the device.
    unsafe fn bound_or_count(&self, bound: usize, each: usize, count: Span<u64>) -> Result<usize> {
        if bound.saturating_mul(each) <= self.max_by_bound {
            return Ok(bound);
        }
        // SAFETY: the caller vouches for the number.
        Ok(unsafe { self.nodes.device().download(count) }?[0] as usize)
    }

    /// Launches a hop, and adds its new nodes to those reached. The returned buffers are still
    /// sized by upper bounds.
    unsafe fn hop(&mut self, index: usize, random: Generator) -> Result<Hop> {
        let SamplerState { graph, plans, options, scanner, .. } = self.state;
        let store = &*graph.store;
        let device = graph.device();
        let plan = &plans[index];
        let seeds = self.prepared.ids().1;
        let own_sizes = self.sizes_of(index);
        let is_disjoint = self.roots.is_some();
        // SAFETY: the table and the nodes so far are valid. Each launch below has capacity for the
        // upper bound on its output, or for the size that was read from the device.
        unsafe {
            let nodes = self.bound_or_count(
                self.nodes.len(),
                Segments::per_node(store.type_count),
                self.count,
            )?;
            let frontier = self.frontier.min(nodes);

            let hop =
                HopView { edge_count: own_sizes.part(sizes::EDGES, 1), ..self.view(plan, random) };
            let segments = Segments::count(plan, scanner, hop, frontier)?;
            let hop = segments.hop;

            let most =
                if options.replace || is_disjoint { usize::MAX } else { store.neighbors.len() };
            let edges = self.bound_or_count(
                plan.max_edges(frontier, hop.offsets.len()).min(most),
                plan.bound_penalty,
                hop.edge_count,
            )?;
            check_limit("the size of a batch", nodes.saturating_add(edges), MAX_BATCH)?;
            let src = Buffer::unfilled(device, edges)?;
            let dst = Buffer::unfilled(device, edges)?;
            // Disjoint subgraphs need a hash table, in which a neighbour's slot is not its index.
            let own_table = vacant_table(device, if is_disjoint { nodes + edges } else { 0 })?;
            let indices = Buffer::unfilled(device, if is_disjoint { edges } else { 0 })?;
            let table = if is_disjoint { own_table.span() } else { self.state.table.span() };
            let neighbors = if is_disjoint { indices.span() } else { src.span() };
            let drawn = DrawOutput {
                neighbors,
                destinations: dst.span(),
                table: if is_disjoint { Span::EMPTY } else { table },
                ..DrawOutput::NOTHING
            };
            let edge_ids = plan.draw(hop, edges, drawn)?;

            let capacity =
                if is_disjoint { nodes + edges } else { (nodes + edges).min(store.nodes + seeds) };
            for reached in [Some(&mut self.nodes), self.roots.as_mut()].into_iter().flatten() {
                let larger = Buffer::unfilled(device, capacity)?;
                device.queue().copy(
                    reached.span().part(0, nodes).cast(),
                    larger.span().part(0, nodes).cast(),
                )?;
                *reached = larger;
            }
            let hop = HopView { nodes: self.nodes.span(), roots: self.roots(), ..hop };
            let occurrences = Occurrences { table, slots: src.span() };
            let assign =
                AssignToNeighbors { hop, occurrences, neighbors, destinations: dst.span() };
            if is_disjoint {
                device.for_each(capacity, InternByRoot { edges: assign, salt: salt() })?;
            }
            scanner.run(edges, assign, own_sizes.part(sizes::NEW_NODES, 1))?;
            device.for_each(
                edges.max(store.type_count),
                Relabel { hop, occurrences, sizes: own_sizes },
            )?;

            self.first = if options.new_nodes_only { self.count } else { Span::EMPTY };
            self.frontier = if options.new_nodes_only { edges } else { capacity };
            self.count = own_sizes.part(sizes::NODES, 1);
            Ok(Hop::of_edges(src, dst, edge_ids))
        }
    }

    /// Waits for the exact sizes, and shrinks each buffer to its own.
    fn shrink_to_fit(
        self,
        ids: Buffer<I>,
        inverse: Buffer<u32>,
        hops: Vec<Hop>,
    ) -> Result<Batch<I>> {
        let all = self.state.sizes.download()?;
        let seeds = all[0] as usize;
        let mut nodes = seeds;
        // In an induced subgraph, the last hop has all the edges.
        let first_with_edges =
            if self.state.induced.is_some() { self.state.plans.len() } else { 0 };
        let cut = |(index, (hop, own)): (usize, (Hop, &[u64]))| {
            let edges = if index < first_with_edges { 0 } else { own[sizes::EDGES] as usize };
            let type_ends = &own[sizes::TYPE_ENDS..];
            Ok(Hop {
                src: hop.src.shrink(edges)?,
                dst: hop.dst.shrink(edges)?,
                edge_ids: hop.edge_ids.map(|ids| ids.shrink(edges)).transpose()?,
                type_ends: reserve::from_fn(type_ends.len(), |at| {
                    edges.min(type_ends[at] as usize)
                })?,
                nodes_before: std::mem::replace(&mut nodes, own[sizes::NODES] as usize),
                nodes_after: nodes,
                new_nodes: vec![own[sizes::NEW_NODES] as usize],
            })
        };
        let hops = hops
            .into_iter()
            .zip(all[1..].chunks(self.sizes_per_hop()))
            .enumerate()
            .map(cut)
            .collect::<Result<_>>()?;
        Ok(Batch {
            nodes: ids.shrink(nodes)?,
            node_type_ends: vec![nodes],
            seed_counts: vec![seeds],
            subgraphs: self.roots.map(|roots| roots.shrink(nodes)).transpose()?,
            inverse,
            hops,
            first_target: self.prepared.are_links.then_some(self.prepared.layout.sources),
            edge_types: self.state.graph.type_count(),
            has_edge_ids: self.state.options.edge_ids,
        })
    }
}
