//! Exporting a graph's degrees, its compressed rows and its edge list.

use gpu_kernels::graph::export::{CountDegrees, ExportEdges, ExportRows};
use gpu_kernels::primitives::column::Column;

use super::store::{Graph, Id, choose_type};
use crate::{Buffer, Result};

/// A graph as compressed rows. Nodes are in order of type and then of id, and a node's edges in order of
/// type, then of time, and then of the input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Csr<I> {
    /// Node `i` has the edges `offsets[i]..offsets[i + 1]`.
    pub offsets: Buffer<u64>,
    /// The id of each edge's neighbour.
    pub neighbors: Buffer<I>,
    /// If there are several edge types: that of each edge.
    pub types: Option<Buffer<u32>>,
    /// Each edge's index in the graph's input.
    pub edge_ids: Buffer<u64>,
}

impl<I: Id> Graph<I> {
    /// The edges that each node has of one type, or of all. Nodes are in order of type and then of id.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 1], GraphOptions::new().incoming(true))?;
    /// assert_eq!(graph.degrees(None)?.to_vec()?, [0, 2, 1]);
    /// assert_eq!(graph.to_csr()?.neighbors.to_vec()?, [0, 2, 0]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn degrees(&self, edge_type: Option<u32>) -> Result<Buffer<u64>> {
        let device = self.device();
        let types = self.type_count();
        let edge_type =
            edge_type.map_or(Ok(types as u32), |kind| choose_type("edge", Some(kind), types))?;
        device.call(|| {
            let degrees = Buffer::unfilled(device, self.node_count())?;
            let count =
                CountDegrees { graph: self.store.view(), edge_type, degrees: degrees.span() };
            // SAFETY: there is a degree for each node.
            unsafe { device.for_each(degrees.len(), count) }.map(|()| degrees)
        })
    }

    /// The sources and the targets of the edges, in the order of the input. They must fit on the device.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [2, 0], [3, 1], GraphOptions::new().incoming(true))?;
    /// let [sources, targets] = graph.to_edges()?;
    /// assert_eq!((sources.to_vec()?, targets.to_vec()?), (vec![2, 0], vec![3, 1]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn to_edges(&self) -> Result<[Buffer<I>; 2]> {
        let device = self.device();
        device.call(|| {
            let nodes = Buffer::unfilled(device, self.edge_count())?;
            let neighbors = Buffer::unfilled(device, self.edge_count())?;
            let edges = ExportEdges {
                graph: self.store.view(),
                nodes: Column::plain(nodes.span()),
                neighbors: Column::plain(neighbors.span()),
            };
            // SAFETY: each array has an element for each edge.
            unsafe { device.for_each(nodes.len(), edges) }?;
            Ok(if self.store.schema.incoming { [neighbors, nodes] } else { [nodes, neighbors] })
        })
    }

    /// A copy of the rows, on the device. It must fit there, even if the graph is
    /// [pinned](super::GraphOptions::pinned).
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 2, 0], [1, 0, 2], GraphOptions::new())?;
    /// let rows = graph.to_csr()?;
    /// assert_eq!(rows.offsets.to_vec()?, [0, 2, 2, 3]);
    /// assert_eq!(rows.neighbors.to_vec()?, [1, 2, 0]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn to_csr(&self) -> Result<Csr<I>> {
        let device = self.device();
        let edges = self.edge_count();
        let is_typed = self.type_count() > 1;
        device.call(|| {
            let offsets = Buffer::unfilled(device, self.node_count() + 1)?;
            let types = Buffer::unfilled(device, if is_typed { edges } else { 0 })?;
            let neighbors = Buffer::unfilled(device, edges)?;
            let edge_ids = Buffer::unfilled(device, edges)?;
            let rows = ExportRows {
                graph: self.store.view(),
                offsets: offsets.span(),
                neighbors: Column::plain(neighbors.span()),
                types: types.span(),
                edge_ids: edge_ids.span(),
            };
            // SAFETY: each array is as long as the kernel needs it.
            unsafe { device.for_each(edges.max(offsets.len()), rows) }?;
            Ok(Csr { offsets, neighbors, types: is_typed.then_some(types), edge_ids })
        })
    }
}
