//! The edges of a batch as coordinate lists, for all edge types at once.

use gpu_kernels::device::Span;
use gpu_kernels::graph::coo::{CooPart, JoinHop};

use super::batch::{Batch, part_of};
use super::store::Id;
use crate::error::check_length;
use crate::{Buffer, Error, Result, reserve};

/// The edges of all hops and types of a batch, type after type and within a type hop after hop.
#[derive(Debug)]
#[non_exhaustive]
pub struct Coo {
    /// For each type, the `src` of its edges and then their `dst`. That is PyG's `edge_index`.
    pub index: Buffer<i64>,
    /// If [asked for](super::SampleOptions::edge_ids): each edge's id.
    pub edge_ids: Option<Buffer<u64>>,
    /// Where the edges of each type end in `edge_ids`. They end at twice that in `index`.
    pub type_ends: Vec<usize>,
}

impl<I: Id> Batch<I> {
    /// As [`edges`](Self::edges) for every type, in one launch for each hop.
    ///
    /// `first_ids` is empty, or has a number for each type that is subtracted from its edge ids. If the
    /// graph's input lists the edges type after type, their ids can so count from 0 within each.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions, SampleOptions, Sampler}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 0], [1, 2, 3], GraphOptions::new().types(&[0, 0, 1]))?;
    /// let edges = Sampler::new(&graph, [5], SampleOptions::new().edge_ids(true))?.sample([0], 42)?.coo(&[0, 2])?;
    /// assert_eq!((edges.index.to_vec()?, edges.type_ends), (vec![1, 2, 0, 0, 3, 0], vec![2, 3]));
    /// assert_eq!(edges.edge_ids.unwrap().to_vec()?, [0, 1, 0]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn coo(&self, first_ids: &[u64]) -> Result<Coo> {
        let device = self.nodes.device();
        let types = self.edge_types;
        if !first_ids.is_empty() {
            check_length("first ids, one for each edge type", first_ids.len(), types)?;
        }
        self.check_hops()?;
        let mut type_ends = reserve::with_capacity(types)?;
        let mut parts_by_hop = vec![Vec::new(); self.hops.len()];
        let mut done = 0;
        for kind in 0..types {
            let ranges = self.hops.iter().map(|hop| part_of(&hop.type_ends, kind as u32));
            let type_start = done;
            let type_len: usize = ranges.clone().map(|range| range.len()).sum();
            for (range, parts) in
                ranges.zip(&mut parts_by_hop).filter(|(range, _)| !range.is_empty())
            {
                let part = CooPart {
                    start: range.start as u64,
                    src_at: (type_start + done) as u64,
                    dst_at: (type_start + done + type_len) as u64,
                    ids_at: done as u64,
                    first_id: first_ids.get(kind).copied().unwrap_or(0),
                };
                reserve::push(parts, part)?;
                done += range.len();
            }
            type_ends.push(done);
        }
        device.call(|| {
            let index = Buffer::unfilled(device, 2 * done)?;
            let edge_ids = self.has_edge_ids.then(|| Buffer::unfilled(device, done)).transpose()?;

            let all_parts = Buffer::upload(device, &parts_by_hop.concat())?;
            let mut rest = all_parts.span();
            for (hop, parts) in self.hops.iter().zip(&parts_by_hop) {
                let join = JoinHop {
                    parts: rest.part(0, parts.len()),
                    src: hop.src.whole().on(device)?.span(),
                    dst: hop.dst.whole().on(device)?.span(),
                    edge_ids: hop.edge_ids.as_ref().map_or(Ok(Span::EMPTY), |ids| {
                        ids.whole().on(device).map(|ids| ids.span())
                    })?,
                    index_out: index.span(),
                    ids_out: edge_ids.as_ref().map_or(Span::EMPTY, Buffer::span),
                };
                // SAFETY: the hops have been checked, so the parts cover both their edges and the outputs.
                unsafe { device.for_each(hop.src.len(), join) }?;
                rest = rest.skip(parts.len());
            }
            Ok(Coo { index, edge_ids, type_ends })
        })
    }

    /// Checks that the hops' fields, which a caller can change, still agree.
    fn check_hops(&self) -> Result<()> {
        let agree = self.hops.iter().all(|hop| {
            let len = hop.src.len();
            hop.dst.len() == len
                && hop.edge_ids.as_ref().map(Buffer::len) == self.has_edge_ids.then_some(len)
                && hop.type_ends.len() == self.edge_types
                && hop.type_ends.is_sorted()
                && hop.type_ends.last() == Some(&len)
        });
        if agree {
            Ok(())
        } else {
            Err(Error::invalid(
                "the batch has a hop whose fields were changed, and no longer agree",
            ))
        }
    }
}
