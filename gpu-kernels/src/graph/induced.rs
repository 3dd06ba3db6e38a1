//! Induced subgraphs: every edge between two nodes of a batch.
//!
//! The nodes go into a hash table ([`InternMembers`]). The *candidates* are the edges that a hop would
//! get if each node took all of its own. A prefix sum keeps those whose neighbour is in the table
//! ([`KeepInduced`]), and a thread for each of them writes it ([`WriteInduced`]). So the work follows the
//! degrees of the nodes, and not the size of the graph.

use super::layout::VACANT;
use super::reindex::{find_interned, intern, sizes};
use super::sample::HopView;
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;

/// The nodes of a batch, and the table that gives their local ids.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Members {
    /// A hop in which each node takes all its edges.
    pub hop: HopView,
    /// A hash table of local ids, which is longer than the nodes.
    pub table: Span<u32>,
    /// Varies the hash.
    pub salt: u64,
}

/// An edge of a member.
struct Candidate {
    position: usize,
    /// The local id of that member.
    destination: usize,
    /// The local id of the neighbour, or [`VACANT`] if it is not a member.
    source: u32,
}

impl Members {
    /// The key of `node` in the subgraph that the member with this local id is in.
    #[inline(always)]
    unsafe fn key(&self, local_id: usize, node: u32) -> u64 {
        let root = if self.hop.roots.is_empty() { 0 } else { self.hop.roots.get(local_id) };
        u64::from(root) << 32 | u64::from(node)
    }

    #[inline(always)]
    unsafe fn key_of(&self, local_id: u32) -> u64 {
        self.key(local_id as usize, self.hop.nodes.get(local_id as usize))
    }

    #[inline(always)]
    unsafe fn candidate(&self, i: u64) -> Candidate {
        let hop = &self.hop;
        let index = hop.segment_around(i);
        let segment = hop.segment(index);
        let position =
            segment.row.start + hop.drawable(&segment, i - hop.offsets.get(index)) as usize;
        let key = self.key(segment.destination, hop.graph.neighbors.get(position));
        let source = find_interned(self.table, self.salt, key, |word| self.key_of(word));
        Candidate { position, destination: segment.destination, source }
    }
}

/// Puts each member into the table, which is vacant.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct InternMembers(pub Members);

impl ForEach for InternMembers {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.0.hop.node_count.get(0) as usize
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        intern(self.0.table, self.0.salt, i as u32, |word| self.0.key_of(word));
    }
}

/// Keeps the candidates that lead to a member.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KeepInduced {
    /// The members, with their candidates counted.
    pub members: Members,
    /// Receives the index of each candidate that is kept, as far as it reaches.
    pub kept: Span<u64>,
}

impl Scan for KeepInduced {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.members.hop.edge_count.get(0) as usize
    }

    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        (self.members.candidate(i as u64).source != VACANT).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 && before < self.kept.len() as u64 {
            self.kept.set(before as usize, i as u64);
        }
    }
}

/// Writes the edges that were kept, and their [`sizes`]. There is an item for each edge or edge type,
/// whichever are more.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteInduced {
    /// The edges.
    pub edges: KeepInduced,
    /// Receives the local id of each edge's neighbour.
    pub src: Span<u32>,
    /// Receives the local id of the node in whose row it is.
    pub dst: Span<u32>,
    /// Optional: receives its id.
    pub edge_ids: Span<u64>,
    /// Receives the sizes, as those of a hop that adds no node.
    pub sizes: Span<u64>,
}

impl ForEach for WriteInduced {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let KeepInduced { members, kept } = &self.edges;
        if i == 0 {
            self.sizes.set(sizes::EDGES, kept.len() as u64);
            self.sizes.set(sizes::NEW_NODES, 0);
            self.sizes.set(sizes::NODES, members.hop.node_count.get(0));
        }
        if i < members.hop.fanouts.len() {
            let end = members.hop.type_end(i);
            self.sizes.set(sizes::TYPE_ENDS + i, kept.partition_point(|at| at < end) as u64);
        }
        if i < kept.len() {
            let edge = members.candidate(kept.get(i));
            self.src.set(i, edge.source);
            self.dst.set(i, edge.destination as u32);
            if !self.edge_ids.is_empty() {
                self.edge_ids.set(i, members.hop.graph.edge_id(edge.position));
            }
        }
    }
}
