//! Finding the edges to keep out of a batch of links.

use super::layout::{Adjacency, Row};
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::primitives::segment_of;

/// Edges of one type that are to be kept out, as sorted pairs of a node and a neighbour.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pairs {
    /// The graph.
    pub graph: Adjacency,
    /// For each pair, its node times the number of nodes, plus its neighbour.
    pub keys: Span<u64>,
    /// The type.
    pub edge_type: u32,
    /// For each pair, the edges in the rows of earlier pairs' nodes.
    pub offsets: Span<u64>,
}

impl Pairs {
    #[inline(always)]
    unsafe fn node(&self, pair: usize) -> u64 {
        self.keys.get(pair) / u64::from(self.graph.nodes.max(1))
    }

    #[inline(always)]
    unsafe fn row(&self, pair: usize) -> Row {
        self.graph.row(self.node(pair) as u32, self.edge_type)
    }
}

/// Scans the rows of the pairs' nodes, each once.
impl Scan for Pairs {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        if i == 0 || self.node(i - 1) != self.node(i) { self.row(i).len as u64 } else { 0 }
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.offsets.set(i, before);
    }
}

/// Lists the pairs of some links, and then those of their reverses if there is room for twice as many.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PairKeys {
    /// Receives the keys, unsorted.
    pub pairs: Pairs,
    /// The id of each link's node, which is known.
    pub nodes: Span<u64>,
    /// That of its neighbour.
    pub neighbors: Span<u64>,
}

impl ForEach for PairKeys {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let (graph, link) = (&self.pairs.graph, i % self.nodes.len().max(1));
        let (node, neighbor) =
            (graph.index_of(self.nodes.get(link)), graph.index_of(self.neighbors.get(link)));
        let (node, neighbor) = if i == link { (node, neighbor) } else { (neighbor, node) };
        self.pairs.keys.set(i, u64::from(node) * u64::from(graph.nodes) + u64::from(neighbor));
    }
}

/// Finds every edge that is one of the pairs, as a scan over the edges in their rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindPairs {
    /// The pairs, scanned.
    pub pairs: Pairs,
    /// Whether to leave out edges of weight zero.
    pub weighted: bool,
    /// Optional: receives their positions.
    pub positions: Span<u64>,
}

impl FindPairs {
    /// The pair whose row has item `i`, and the item's position.
    #[inline(always)]
    unsafe fn locate(&self, i: usize) -> (usize, usize) {
        let pair = segment_of(self.pairs.offsets, i as u64);
        (pair, self.pairs.row(pair).start + i - self.pairs.offsets.get(pair) as usize)
    }
}

impl Scan for FindPairs {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let (Pairs { graph, keys, .. }, (pair, position)) = (&self.pairs, self.locate(i));
        let key = self.pairs.node(pair) * u64::from(graph.nodes)
            + u64::from(graph.neighbors.get(position));
        let at = keys.partition_point(|other| other < key);
        (at < keys.len()
            && keys.get(at) == key
            && !(self.weighted && graph.weights.get(position) == 0.0))
            .into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 && !self.positions.is_empty() {
            self.positions.set(before as usize, self.locate(i).1 as u64);
        }
    }
}
