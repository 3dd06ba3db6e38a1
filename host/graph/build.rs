//! Making a graph from an edge list or from compressed rows.

use gpu_kernels::device::Span;
use gpu_kernels::graph::build::DistinctIds;

use super::MAX_NODES;
use super::builder::{BuildDevices, GraphBuilder, Inspection};
use super::options::GraphOptions;
use super::store::{Adjacency, Graph, Id};
use crate::error::{check_length, check_limit, optional};
use crate::input::{Source, Staged};
use crate::primitives::Scanner;
use crate::{Buffer, BufferSlice, Device, Error, Input, Result};

impl<I: Id> Graph<I> {
    /// The graph in which `targets[i]` is a neighbour of `sources[i]`, or with
    /// [`incoming`](GraphOptions::incoming) the other way round.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// assert_eq!((graph.node_count(), graph.edge_count(), graph.node_type_count()), (4, 3, 1));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An id, type, weight or time out of range is an error that names the first such edge.
    pub fn from_edges(
        device: &Device,
        sources: impl Input<I>,
        targets: impl Input<I>,
        options: GraphOptions<'_>,
    ) -> Result<Self> {
        Self::build(device, options.pinned, |devices| {
            let sources = devices.stage(sources.source())?;
            let targets = devices.stage(targets.source())?;
            check_length("targets", targets.len(), sources.len())?;
            let builder =
                GraphBuilder::new(devices, targets.whole(), options)?.with_sources(sources.whole());
            let node_count =
                options.node_types.map(|(counts, _)| counts.iter().sum()).or(options.node_count);
            let seen =
                builder.inspect_edges(I::DENSE.then_some(node_count.unwrap_or(MAX_NODES)))?;
            let store = if I::DENSE {
                builder.sort(
                    node_count.unwrap_or(seen.nodes),
                    seen.type_count,
                    Buffer::empty(devices.device),
                )?
            } else {
                let further = devices.stage(options.node_ids.unwrap_or(Source::Host(&[])))?;
                let ids = distinct_ids([sources.whole(), targets.whole()], further.whole())?;
                builder.sort(ids.len(), seen.type_count, ids)?
            };
            Ok((store, seen))
        })
    }

    /// Builds a graph with `rows` on `device`. If it is to be `pinned` and does not fit there, the
    /// CPU builds it.
    fn build(
        device: &Device,
        pinned: bool,
        rows: impl Fn(BuildDevices) -> Result<(Adjacency, Inspection)>,
    ) -> Result<Self> {
        let whole = |building: &Device| {
            let (mut store, seen) = rows(BuildDevices { device: building, named: device })?;
            seen.has_zero_weight
                .map_or(Ok(()), |has_zero| store.add_weight_sums(has_zero))
                .map(|()| store)
        };
        let free_bytes = device.queue().pool().available();
        let build = || match pinned {
            true => optional(whole(device))?
                .map_or_else(|| whole(&Device::cpu()), Ok)?
                .into_pinned(device, free_bytes),
            false => whole(device),
        };
        device.call(build).map(Self::new)
    }
}

impl Graph<u32> {
    /// The graph in which the neighbours of node `i` are `neighbors[offsets[i]..offsets[i + 1]]`.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::from_csr(&Device::auto(), [0, 2, 2], [0, 1], GraphOptions::new())?;
    /// assert_eq!(graph.degrees(None)?.to_vec()?, [2, 0]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The offsets must rise from 0 to the number of neighbours, and every neighbour must be a node.
    /// Both are checked before anything is read through them.
    pub fn from_csr(
        device: &Device,
        offsets: impl Input<u64>,
        neighbors: impl Input<u32>,
        options: GraphOptions<'_>,
    ) -> Result<Self> {
        if options.node_types.is_some() {
            return Err(Error::invalid("a graph with node types is built from its edges"));
        }
        Self::build(device, options.pinned, |devices| {
            let offsets = devices.stage(offsets.source())?;
            let neighbors = devices.stage(neighbors.source())?;
            let nodes = options.node_count.unwrap_or(offsets.len().saturating_sub(1));
            check_limit("the number of nodes", nodes, MAX_NODES)?;
            check_length("offsets", offsets.len(), nodes + 1)?;
            // The graph's own copies are what is checked, so that nothing can change them afterwards.
            let offsets = offsets.into_buffer()?;
            let neighbors = neighbors.into_buffer()?;
            let (builder, max_degree) = GraphBuilder::new(devices, neighbors.whole(), options)?
                .with_offsets(offsets.whole())?;
            let seen = builder.inspect_edges(Some(nodes))?;
            if seen.type_count > 1 || options.incoming || builder.schema.has_times {
                return Ok((
                    builder.sort(nodes, seen.type_count, Buffer::empty(devices.device))?,
                    seen,
                ));
            }
            let weights =
                builder.weights.map_or(Ok(Buffer::empty(devices.device)), Staged::into_buffer)?;
            let weights_f64 = builder
                .weights_f64
                .map_or(Ok(Buffer::empty(devices.device)), Staged::into_buffer)?;
            let rest = Adjacency::empty(devices.device, builder.schema, nodes, 1);
            Ok((Adjacency { offsets, neighbors, weights, weights_f64, max_degree, ..rest }, seen))
        })
    }
}

/// The 64-bit ids that occur in the `ends` of edges or among `further`, ascending.
fn distinct_ids<I: Id>(
    ends: [BufferSlice<'_, I>; 2],
    further: BufferSlice<'_, u64>,
) -> Result<Buffer<u64>> {
    let device = further.device();
    let lists: [Span<u64>; 3] = [ends[0].span().cast(), ends[1].span().cast(), further.span()];
    let mut filled = 0;
    let scanner = Scanner::new(device)?;
    let mut sorted = Buffer::<u64>::unfilled(device, lists.iter().map(|ids| ids.len()).sum())?;
    // SAFETY: the lists are staged inputs, and the first scan sizes the output of the second.
    unsafe {
        for ids in lists {
            device.queue().copy(ids.cast(), sorted.span().part(filled, ids.len()).cast())?;
            filled += ids.len();
        }
        device.sort(&mut sorted, &mut Buffer::empty(device), u64::BITS)?;
        let count = scanner
            .total(sorted.len(), DistinctIds { sorted: sorted.span(), distinct: Span::EMPTY })?;
        check_limit("the number of nodes", count, MAX_NODES)?;
        let ids = Buffer::unfilled(device, count)?;
        scanner.run(
            sorted.len(),
            DistinctIds { sorted: sorted.span(), distinct: ids.span() },
            Span::EMPTY,
        )?;
        Ok(ids)
    }
}
