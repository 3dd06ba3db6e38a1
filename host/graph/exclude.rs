//! Finding the edges to keep out of a batch of links.

use gpu_kernels::device::Span;
use gpu_kernels::graph::exclude::{FindPairs, PairKeys, Pairs};

use super::store::Adjacency;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::primitives::Scanner;

/// The array of `sample::Excluded`.
pub(super) struct Excluded {
    pub positions: Buffer<u64>,
    pub edge_type: u32,
}

impl Excluded {
    /// The edges of a type from each of some nodes to its neighbour, and perhaps those that lead back.
    ///
    /// # Safety
    ///
    /// The spans are live and equally long, with the ids of known nodes.
    pub unsafe fn find(
        store: &Adjacency,
        [nodes, neighbors]: [Span<u64>; 2],
        edge_type: u32,
        both_ways: bool,
        weighted: bool,
        scanner: &Scanner,
    ) -> Result<Self> {
        let (device, len) = (store.device(), nodes.len() << u32::from(both_ways));
        let (mut keys, offsets) = (Buffer::unfilled(device, len)?, Buffer::unfilled(device, len)?);
        let pairs =
            Pairs { graph: store.view(), keys: keys.span(), edge_type, offsets: offsets.span() };
        // SAFETY: the caller's contract, and each scan's total sizes what follows it.
        unsafe {
            device.for_each(len, PairKeys { pairs, nodes, neighbors })?;
            device.sort(
                &mut keys,
                &mut Buffer::empty(device),
                u64::BITS - (store.nodes as u64).pow(2).leading_zeros(),
            )?;
            let find = FindPairs {
                pairs: Pairs { keys: keys.span(), ..pairs },
                weighted,
                positions: Span::EMPTY,
            };
            let edges = scanner.total(len, find.pairs)?;
            let positions = Buffer::unfilled(device, scanner.total(edges, find)?)?;
            scanner.run(edges, FindPairs { positions: positions.span(), ..find }, Span::EMPTY)?;
            Ok(Self { positions, edge_type })
        }
    }
}
