//! Recognising undirected graphs, which hold each edge once in each direction.
//!
//! One edge type is the reverse of another, or of itself, if turning all its edges round gives exactly
//! the other's edges. Hashes of 64 bits decide that, and are made when links are first sampled.

use gpu_kernels::graph::hash::HashEdges;
use gpu_kernels::graph::tuning::HASHED_EDGES;

use super::store::Adjacency;
use crate::{Buffer, Result, reserve};

/// The partial sums of all types together. With this many, threads seldom wait for the same one.
const PARTIAL_SUMS: usize = 2048;

/// The hash of one type's edges, and that of their reverses. Both are 0 if it has no edges.
#[derive(Clone, Copy, Default)]
pub(super) struct EdgeHashes {
    forward: u64,
    backward: u64,
}

impl Adjacency {
    /// The edge types that are the reverse of `edge_type`. A type without edges has none.
    pub fn reverses_of(&self, edge_type: u32) -> Result<impl Iterator<Item = u32>> {
        let hashes = match self.edge_hashes.get() {
            Some(hashes) => hashes,
            None => {
                let hashes = self.hash_edges()?;
                self.edge_hashes.get_or_init(|| hashes)
            }
        };
        let wanted = hashes[edge_type as usize].backward;
        let reverses = (0..).zip(hashes).filter(move |(_, of)| wanted != 0 && of.forward == wanted);
        Ok(reverses.map(|(reverse, _)| reverse))
    }

    /// Whether `edge_type` is its own reverse.
    pub fn is_undirected(&self, edge_type: u32) -> Result<bool> {
        Ok(self.reverses_of(edge_type)?.any(|reverse| reverse == edge_type))
    }

    fn hash_edges(&self) -> Result<Vec<EdgeHashes>> {
        let items = self.neighbors.len().div_ceil(HASHED_EDGES);
        let stripes = (PARTIAL_SUMS / self.type_count).min(items).max(1);
        let sums = Buffer::zeroed(self.device(), 2 * stripes * self.type_count)?;
        let stripe_items = items.div_ceil(stripes);
        let hash = HashEdges { graph: self.view(), sums: sums.span(), stripe_items };
        // SAFETY: the graph is complete, and there are two sums for each stripe and type.
        unsafe { self.device().for_each(items, hash) }?;
        let mut hashes = reserve::filled(self.type_count, EdgeHashes::default())?;
        for (at, sums) in sums.download()?.chunks(2).enumerate() {
            let total = &mut hashes[at % self.type_count];
            total.forward = total.forward.wrapping_add(sums[0]);
            total.backward = total.backward.wrapping_add(sums[1]);
        }
        Ok(hashes)
    }
}
