//! What a sampler returns.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::graph::by_type::{COUNT, LIST, MOVE, OrderByType, RemapLocalIds, TypeOrder};
use gpu_kernels::primitives::column::Column;

use super::store::{Adjacency, Id, choose_type};
use crate::{Buffer, BufferSlice, Result};

/// A reindexed mini-batch. Its edges refer to nodes by *local id*, which is a node's position among
/// the `nodes` of its type.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch<I> {
    /// The id of each node, type after type. A type has its distinct seeds, and then each hop's new nodes by
    /// first occurrence.
    pub nodes: Buffer<I>,
    /// Where the nodes of each type end.
    pub node_type_ends: Vec<usize>,
    /// For each node type, the number of seeds with which its nodes start.
    pub seed_counts: Vec<usize>,
    /// If each seed has a subgraph of its own: for each of `nodes`, the index of the seed or link
    /// whose subgraph it is in.
    pub subgraphs: Option<Buffer<u32>>,
    /// The local id of each seed, in the order given. For links, [`links`](Self::links) splits it
    /// into sources and targets.
    pub inverse: Buffer<u32>,
    /// The hops, outwards from the seeds.
    pub hops: Vec<Hop>,
    /// For links: where their targets start in `inverse`.
    pub(super) first_target: Option<usize>,
    pub(super) edge_types: usize,
    pub(super) has_edge_ids: bool,
}

/// The edges that one hop drew, ordered by type and then by `dst`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hop {
    /// The local id of each edge's neighbour, below `nodes_after`.
    pub src: Buffer<u32>,
    /// The local id of the node that each edge was drawn for, below `nodes_before`.
    pub dst: Buffer<u32>,
    /// If [asked for](super::SampleOptions::edge_ids): each edge's index in the graph's input.
    pub edge_ids: Option<Buffer<u64>>,
    /// Where the edges of each type end.
    pub type_ends: Vec<usize>,
    /// The number of nodes reached before this hop, of all types together.
    pub nodes_before: usize,
    /// The number of nodes reached after it.
    pub nodes_after: usize,
    /// For each node type, the number of nodes that it added.
    pub new_nodes: Vec<usize>,
}

/// The edges of one type in all hops of a batch, one hop after another.
#[derive(Debug)]
#[non_exhaustive]
pub struct Edges {
    /// As [`Hop::src`].
    pub src: Buffer<u32>,
    /// As [`Hop::dst`].
    pub dst: Buffer<u32>,
    /// As [`Hop::edge_ids`].
    pub edge_ids: Option<Buffer<u64>>,
    /// The number of edges from each hop.
    pub counts: Vec<usize>,
}

impl Hop {
    /// A hop whose counts are not yet known.
    pub(super) fn of_edges(
        src: Buffer<u32>,
        dst: Buffer<u32>,
        edge_ids: Option<Buffer<u64>>,
    ) -> Self {
        Self {
            src,
            dst,
            edge_ids,
            type_ends: Vec::new(),
            nodes_before: 0,
            nodes_after: 0,
            new_nodes: Vec::new(),
        }
    }
}

pub(super) fn part_of(ends: &[usize], index: u32) -> Range<usize> {
    let end = |index: usize| ends.get(index).copied().unwrap_or(0);
    end((index as usize).wrapping_sub(1))..end(index as usize)
}

impl<I: Id> Batch<I> {
    /// Where the nodes of one type are in `nodes` and `subgraphs`.
    pub fn nodes_of(&self, node_type: u32) -> Result<Range<usize>> {
        choose_type("node", Some(node_type), self.node_type_ends.len())
            .map(|kind| part_of(&self.node_type_ends, kind))
    }

    /// For a batch of links: the local ids of their sources, and those of their targets. Each list
    /// has the links first, and then the negatives. With
    /// [`Negatives::Targets`](super::Negatives::Targets), only the targets have any for negatives.
    pub fn links(&self) -> Option<[BufferSlice<'_, u32>; 2]> {
        let all = self.inverse.whole();
        let first = self.first_target?;
        Some([all.slice(..first).ok()?, all.slice(first..).ok()?])
    }

    /// Joins the hops' edges of one type.
    pub fn edges(&self, edge_type: u32) -> Result<Edges> {
        let device = self.nodes.device();
        let kind = choose_type("edge", Some(edge_type), self.edge_types)?;
        let parts = || self.hops.iter().map(|hop| (hop, part_of(&hop.type_ends, kind)));
        let ids = parts()
            .map(|(hop, part)| Some(hop.edge_ids.as_ref()?.slice(part)))
            .collect::<Option<Result<Vec<_>>>>()
            .filter(|_| self.has_edge_ids);
        let joined = |of: fn(&Hop) -> &Buffer<u32>| {
            Buffer::joined(
                device,
                &parts().map(|(hop, part)| of(hop).slice(part)).collect::<Result<Vec<_>>>()?,
            )
        };
        device.call(|| {
            Ok(Edges {
                src: joined(|hop| &hop.src)?,
                dst: joined(|hop| &hop.dst)?,
                edge_ids: ids.map(|ids| Buffer::joined(device, &ids?)).transpose()?,
                counts: parts().map(|(_, part)| part.len()).collect(),
            })
        })
    }

    /// Groups the nodes by type, and makes local ids count from 0 within each. The hops leave a
    /// batch as if all its nodes had one type, with ids that run through all types in turn.
    pub(super) fn by_type(mut self, store: &Adjacency) -> Result<Self> {
        let device = store.device();
        let len = self.nodes.len();
        let node_types = store.schema.node_types();
        let stages =
            [0, self.seed_counts[0]].into_iter().chain(self.hops.iter().map(|hop| hop.nodes_after));
        let stages = Buffer::upload(device, &Vec::from_iter(stages.map(|nodes| nodes as u64)))?;
        let mut types = Buffer::unfilled(device, len)?;
        let mut local_ids = Buffer::unfilled(device, len)?;
        let ends = Buffer::unfilled(device, node_types * stages.len())?;
        let remapped = Buffer::unfilled(device, len)?;
        let ids = Buffer::unfilled(device, len)?;
        let subgraphs =
            self.subgraphs.as_ref().map(|_| Buffer::unfilled(device, len)).transpose()?;
        let span = |buffer: &Option<Buffer<u32>>| buffer.as_ref().map_or(Span::EMPTY, Buffer::span);
        let order = TypeOrder {
            graph: store.view(),
            nodes: Column::plain(self.nodes.span()),
            subgraphs: span(&self.subgraphs),
            types: types.span(),
            local_ids: local_ids.span(),
            stages: stages.span(),
            ends: ends.span(),
            ids_out: Column::plain(ids.span()),
            subgraphs_out: span(&subgraphs),
            remapped: remapped.span(),
        };
        // SAFETY: every node is known, every local id is below `len`, and no user holds the batch
        // yet.
        unsafe {
            device.for_each(len, OrderByType::<LIST>(order))?;
            device.sort(
                &mut types,
                &mut local_ids,
                usize::BITS - (node_types - 1).leading_zeros(),
            )?;
            let order = TypeOrder { types: types.span(), local_ids: local_ids.span(), ..order };
            device.for_each(ends.len(), OrderByType::<COUNT>(order))?;
            device.for_each(len, OrderByType::<MOVE>(order))?;
            for local_ids in
                self.hops.iter().flat_map(|hop| [&hop.src, &hop.dst]).chain([&self.inverse])
            {
                device.for_each(
                    local_ids.len(),
                    RemapLocalIds { local_ids: local_ids.span(), remapped: remapped.span() },
                )?;
            }
        }
        let ends = ends.download()?;
        let of_types = || ends.chunks(stages.len());
        let added = |stage: usize| {
            of_types().map(|ends| (ends[stage + 1] - ends[stage]) as usize).collect()
        };
        (1..).zip(&mut self.hops).for_each(|(stage, hop)| hop.new_nodes = added(stage));
        let node_type_ends = of_types().map(|ends| ends[ends.len() - 1] as usize).collect();
        Ok(Self { nodes: ids, subgraphs, seed_counts: added(0), node_type_ends, ..self })
    }
}
