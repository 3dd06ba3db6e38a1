//! Launching the hops of one batch.
//!
//! Buffers are sized by what the fan-outs allow, so the host launches every hop without knowing any
//! size, and waits once at the end. Only where that bound is large does it ask for the real size.

use gpu_kernels::device::Span;
use gpu_kernels::graph::exclude::Excluded;
use gpu_kernels::graph::gather::Translate;
use gpu_kernels::graph::reindex::{
    Finish, Ids, InternByRoot, NumberNeighbors, Occurrences, Relabel, sizes,
};
use gpu_kernels::graph::sample::{self, CountEdges, Drawn};
use gpu_kernels::primitives::Iota;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::Generator;

use super::MAX_BATCH;
use super::batch::{Batch, Hop};
use super::neighbors::HopPlan;
use super::options::SampleOptions;
use super::reindex::{number, vacant_table};
use super::start::Start;
use super::store::{Graph, Id};
use crate::buffer::Buffer;
use crate::error::{Result, check_limit};
use crate::primitives::{Scanner, salt};
use crate::reserve;

/// The most elements that are allocated on the strength of a bound. Work of this size takes a
/// hundred times as long as asking.
pub(super) const UNASKED: usize = 1 << 24;

/// What the batches of one sampler share.
pub(super) struct Setup<I> {
    pub graph: Graph<I>,
    pub plans: Vec<HopPlan>,
    pub options: SampleOptions,
    /// A word for each node; see `gpu_kernels::graph::reindex`.
    pub table: Buffer<u32>,
    /// The number of distinct seeds, and then the [`sizes`] of each hop.
    pub sizes: Buffer<u64>,
    pub scanner: Scanner,
}

/// A batch in the making.
pub(super) struct Hops<'a, I, S> {
    setup: &'a Setup<I>,
    start: &'a Start<'a, S>,
    /// As [`UNASKED`].
    unasked: usize,
    /// The indices of the nodes reached so far. Its length bounds their number.
    nodes: Buffer<u32>,
    /// If each seed has a subgraph: the seed of each.
    roots: Option<Buffer<u32>>,
    /// Where their number is on the device.
    count: Span<u64>,
    /// Where the number is of those that the next hop passes over, if it may pass over any.
    first: Span<u64>,
    /// A bound on the others.
    expanded: usize,
}

impl<'a, I: Id, S: Id> Hops<'a, I, S> {
    /// Draws a batch, with all its nodes counted as one type, and leaves the table vacant.
    ///
    /// # Safety
    ///
    /// The table is vacant, and nothing else is using `setup`.
    pub unsafe fn run(
        setup: &'a Setup<I>,
        start: &'a Start<'a, S>,
        random: Generator,
        unasked: usize,
    ) -> Result<Batch<I>> {
        let store = &*setup.graph.store;
        let device = setup.graph.device();
        let (mut seeds, len) = start.ids();
        let is_disjoint = setup.options.disjoint || start.times.is_some();
        let count = setup.sizes.span().part(0, 1);
        let table = if is_disjoint { Span::EMPTY } else { setup.table.span() };
        let nodes = Buffer::unfilled(device, len)?;
        let mut hops = Self {
            setup,
            start,
            unasked,
            nodes,
            roots: None,
            count,
            first: Span::EMPTY,
            expanded: len,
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
                let ids = Ids { front: seeds, front_len: len, back: Column::NONE };
                (inverse, distinct) = number::<I>(device, ids, len, &setup.scanner, count)?;
                seeds = Column::plain(distinct.span());
            }
            device.for_each(
                len,
                Translate { count, table, ..store.translate(seeds, hops.nodes.span()) },
            )?;
            let hop = |index: usize| hops.hop(index, random.child(index as u64));
            let drawn: Vec<Hop> = (0..setup.plans.len()).map(hop).collect::<Result<_>>()?;

            let ids = Buffer::unfilled(device, hops.nodes.len())?;
            let finish = Finish {
                graph: store.view(),
                nodes: hops.nodes.span(),
                node_count: hops.count,
                seeds,
                table,
                ids: Column::plain(ids.span()),
                roots: if start.are_links { hops.roots() } else { Span::EMPTY },
                layout: start.layout,
            };
            device.for_each(ids.len(), finish)?;
            hops.cut_to_size(ids, inverse, drawn)
        }
    }

    fn roots(&self) -> Span<u32> {
        self.roots.as_ref().map_or(Span::EMPTY, Buffer::span)
    }

    fn sizes_per_hop(&self) -> usize {
        sizes::TYPE_ENDS + self.setup.graph.type_count()
    }

    /// A `bound` on some things that need so many elements `each`, or if that is large their `number`.
    unsafe fn settle(&self, bound: usize, each: usize, number: Span<u64>) -> Result<usize> {
        if bound.saturating_mul(each) <= self.unasked {
            return Ok(bound);
        }
        // SAFETY: the caller vouches for the number.
        Ok(unsafe { self.nodes.device().download(number) }?[0] as usize)
    }

    /// Launches a hop, and adds its nodes to those reached. The hop's buffers are as long as their bound.
    unsafe fn hop(&mut self, index: usize, random: Generator) -> Result<Hop> {
        let Setup { graph, plans, options, scanner, .. } = self.setup;
        let store = &*graph.store;
        let device = graph.device();
        let plan = &plans[index];
        let seeds = self.start.ids().1;
        let own_sizes =
            self.setup.sizes.span().part(1 + index * self.sizes_per_hop(), self.sizes_per_hop());
        let excluded = self.start.excluded.as_ref();
        let is_disjoint = self.roots.is_some();
        // SAFETY: the table and the nodes so far are sound, and each launch below has room for the
        // bound on its output, or for the size that was read from the device.
        unsafe {
            let nodes = self.settle(self.nodes.len(), store.type_count, self.count)?;
            let expanded = self.expanded.min(nodes);
            let offsets = plan.offsets(expanded)?;
            let hop = sample::Hop {
                nodes: self.nodes.span(),
                node_count: self.count,
                first_node: self.first,
                roots: self.roots(),
                seed_times: self.start.times.as_ref().map_or(Span::EMPTY, Buffer::span),
                excluded: excluded.map_or(Excluded::NONE, |edges| edges.view()),
                // An excluded edge belongs to a seed, which other subgraphs may reach again.
                excluded_below: excluded
                    .map_or(0, |_| if is_disjoint { u32::MAX } else { seeds as u32 }),
                offsets: offsets.span(),
                edge_count: own_sizes.part(sizes::EDGES, 1),
                ..plan.hop(store, random)
            };
            scanner.run(offsets.len(), CountEdges { hop, counts: Span::EMPTY }, hop.edge_count)?;

            let most =
                if options.replace || is_disjoint { usize::MAX } else { store.neighbors.len() };
            let edges = self.settle(
                expanded.saturating_mul(plan.most_per_node).min(most),
                plan.looseness,
                hop.edge_count,
            )?;
            check_limit("the size of a batch", nodes.saturating_add(edges), MAX_BATCH)?;
            let src = Buffer::unfilled(device, edges)?;
            let dst = Buffer::unfilled(device, edges)?;
            // Subgraphs need a table of their own, in which a neighbour's place is not its index.
            let own_table = vacant_table(device, if is_disjoint { nodes + edges } else { 0 })?;
            let indices = Buffer::unfilled(device, if is_disjoint { edges } else { 0 })?;
            let table = if is_disjoint { own_table.span() } else { self.setup.table.span() };
            let neighbors = if is_disjoint { indices.span() } else { src.span() };
            let drawn = Drawn {
                neighbors,
                centers: dst.span(),
                table: if is_disjoint { Span::EMPTY } else { table },
                ..Drawn::NOTHING
            };
            let edge_ids = plan.draw(hop, edges, drawn)?;

            let room =
                if is_disjoint { nodes + edges } else { (nodes + edges).min(store.nodes + seeds) };
            for reached in [Some(&mut self.nodes), self.roots.as_mut()].into_iter().flatten() {
                let larger = Buffer::unfilled(device, room)?;
                device.queue().copy(
                    reached.span().part(0, nodes).cast(),
                    larger.span().part(0, nodes).cast(),
                )?;
                *reached = larger;
            }
            let hop = sample::Hop { nodes: self.nodes.span(), roots: self.roots(), ..hop };
            let occurrences = Occurrences { table, places: src.span() };
            let number = NumberNeighbors { hop, occurrences, neighbors, centers: dst.span() };
            if is_disjoint {
                device.for_each(room, InternByRoot { edges: number, salt: salt() })?;
            }
            scanner.run(edges, number, own_sizes.part(sizes::NEW_NODES, 1))?;
            device.for_each(
                edges.max(store.type_count),
                Relabel { hop, occurrences, sizes: own_sizes },
            )?;

            self.first = if options.new_nodes_only { self.count } else { Span::EMPTY };
            self.expanded = if options.new_nodes_only { edges } else { room };
            self.count = own_sizes.part(sizes::NODES, 1);
            let type_ends = Vec::new();
            let new_nodes = Vec::new();
            Ok(Hop { src, dst, edge_ids, type_ends, nodes_before: 0, nodes_after: 0, new_nodes })
        }
    }

    /// Waits for the sizes, and cuts each buffer down to its own.
    fn cut_to_size(self, ids: Buffer<I>, inverse: Buffer<u32>, hops: Vec<Hop>) -> Result<Batch<I>> {
        let all = self.setup.sizes.download()?;
        let seeds = all[0] as usize;
        let mut nodes = seeds;
        let cut = |(hop, own): (Hop, &[u64])| {
            let edges = own[sizes::EDGES] as usize;
            let type_ends = &own[sizes::TYPE_ENDS..];
            Ok(Hop {
                src: hop.src.shrink(edges)?,
                dst: hop.dst.shrink(edges)?,
                edge_ids: hop.edge_ids.map(|ids| ids.shrink(edges)).transpose()?,
                type_ends: reserve::from_fn(type_ends.len(), |at| type_ends[at] as usize)?,
                nodes_before: std::mem::replace(&mut nodes, own[sizes::NODES] as usize),
                nodes_after: nodes,
                new_nodes: vec![own[sizes::NEW_NODES] as usize],
            })
        };
        let hops = hops
            .into_iter()
            .zip(all[1..].chunks(self.sizes_per_hop()))
            .map(cut)
            .collect::<Result<_>>()?;
        Ok(Batch {
            nodes: ids.shrink(nodes)?,
            node_type_ends: vec![nodes],
            seed_counts: vec![seeds],
            subgraphs: self.roots.map(|roots| roots.shrink(nodes)).transpose()?,
            inverse,
            hops,
            first_target: self.start.are_links.then_some(self.start.layout.sources),
            edge_types: self.setup.graph.type_count(),
            has_edge_ids: self.setup.options.edge_ids,
        })
    }
}
