//! Exporting a graph's degrees, its compressed rows and its edge list.

use super::layout::Adjacency;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;

/// Writes the degree of each node.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountDegrees {
    /// The graph.
    pub graph: Adjacency,
    /// The type of the edges to count, or one past the last for all.
    pub edge_type: u32,
    /// One for each node.
    pub degrees: Span<u64>,
}

impl ForEach for CountDegrees {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.graph;
        let degree = match self.edge_type < graph.type_count {
            true => graph.row(i as u32, self.edge_type).len as u64,
            false => graph.first_edge(i + 1) - graph.first_edge(i),
        };
        self.degrees.set(i, degree);
    }
}

/// Writes compressed rows, with an item for each edge or offset, whichever are more.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ExportRows {
    /// The graph.
    pub graph: Adjacency,
    /// One for each node, and one more.
    pub offsets: Span<u64>,
    /// Receives each edge's neighbour.
    pub neighbors: Column,
    /// Optional: receives its type.
    pub types: Span<u32>,
    /// Receives its id.
    pub edge_ids: Span<u64>,
}

impl ForEach for ExportRows {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.graph;
        if i < self.offsets.len() {
            self.offsets.set(i, graph.first_edge(i));
        }
        if i < self.edge_ids.len() {
            self.neighbors.set(i, graph.id_in_type(graph.neighbors.get(i)));
            self.edge_ids.set(i, graph.edge_id(i));
            if !self.types.is_empty() {
                self.types.set(i, graph.edge_type(i));
            }
        }
    }
}

/// Writes the two ends of each edge at its index in the input, with an item for each position.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ExportEdges {
    /// The graph.
    pub graph: Adjacency,
    /// Receives the node in whose row each edge is.
    pub nodes: Column,
    /// Receives its neighbour.
    pub neighbors: Column,
}

impl ForEach for ExportEdges {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.graph;
        let edge = graph.edge_id(i) as usize;
        self.nodes.set(edge, graph.id_in_type(graph.owner_of(i).0));
        self.neighbors.set(edge, graph.id_in_type(graph.neighbors.get(i)));
    }
}
