//! Additive hashes (Bellare and Micciancio's AdHash): each element is hashed alone, and the hashes are
//! summed. The sum does not depend on the order of the threads, so every back end gives the same one.
//!
//! Threads that are far apart add to different *stripes* of the sum, and the host adds up the stripes.

use super::layout::Adjacency;
use super::tuning::{HASHED_EDGES, HASHED_WORDS, HASHING_LANES};
use crate::device::{Span, atomic};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::{GOLDEN, mix};

/// Hashes the edges of each type, as they are and turned round, with an item for each [`HASHED_EDGES`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HashEdges {
    /// The graph.
    pub graph: Adjacency,
    /// Zeroed. For each stripe and then each type: the sum for its edges, and that for their reverses.
    pub sums: Span<u64>,
    /// The consecutive items that share a stripe.
    pub stripe_items: usize,
}

impl ForEach for HashEdges {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let graph = &self.graph;
        let hash = |from: u32, to: u32| mix(!(u64::from(from) << 32 | u64::from(to)));
        let stripe = i / self.stripe_items.max(1) * graph.type_count as usize;
        let end = graph.neighbors.len().min((i + 1) * HASHED_EDGES);
        let mut position = i * HASHED_EDGES;
        while position < end {
            let (node, edge_type, row_end) = graph.owner_of(position);
            let mut forward = 0_u64;
            let mut backward = 0_u64;
            while position < end.min(row_end) {
                let neighbor = graph.neighbors.get(position);
                forward = forward.wrapping_add(hash(node, neighbor));
                backward = backward.wrapping_add(hash(neighbor, node));
                position += 1;
            }
            let at = 2 * (stripe + edge_type as usize);
            atomic::fetch_add_u64(self.sums.at(at), forward);
            atomic::fetch_add_u64(self.sums.at(at + 1), backward);
        }
    }
}

/// Hashes an array's words, each with its index. [`HASHING_LANES`] items share each tile of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HashWords {
    /// The words, of 8 bytes each.
    pub words: Column,
    /// Their number.
    pub len: usize,
    /// Zeroed: a sum for each stripe.
    pub sums: Span<u64>,
    /// The consecutive items that share a stripe.
    pub stripe_items: usize,
}

impl HashWords {
    /// The words in a tile.
    pub const TILE: usize = HASHING_LANES * HASHED_WORDS;
}

impl ForEach for HashWords {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let start = i / HASHING_LANES * Self::TILE;
        let end = self.len.min(start + Self::TILE);
        let mut at = start + i % HASHING_LANES;
        let mut sum = 0_u64;
        while at < end {
            sum = sum.wrapping_add(mix(self.words.get(at) ^ (at as u64).wrapping_mul(GOLDEN)));
            at += HASHING_LANES;
        }
        atomic::fetch_add_u64(self.sums.at(i / self.stripe_items.max(1)), sum);
    }
}
