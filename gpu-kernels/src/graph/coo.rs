//! Joining the hops of a batch into coordinate lists (COO), one for each edge type, as PyG has them.

use crate::device::{Span, partition_point};
use crate::primitives::each::ForEach;

/// The edges of one type in one hop, and where they go.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CooPart {
    /// Where they start in the hop.
    pub start: u64,
    /// Where their `src` go in the index.
    pub src_at: u64,
    /// Where their `dst` go in the index.
    pub dst_at: u64,
    /// Where their ids go.
    pub ids_at: u64,
    /// What is subtracted from their ids.
    pub first_id: u64,
}

/// Copies the edges of one hop, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct JoinHop {
    /// The hop's parts that have edges, in order.
    pub parts: Span<CooPart>,
    /// The hop's `src`.
    pub src: Span<u32>,
    /// The hop's `dst`.
    pub dst: Span<u32>,
    /// Optional: the hop's edge ids.
    pub edge_ids: Span<u64>,
    /// Receives the local ids.
    pub index_out: Span<i64>,
    /// With `edge_ids`: receives them.
    pub ids_out: Span<u64>,
}

impl ForEach for JoinHop {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let after = partition_point(self.parts.len(), |at| self.parts.get(at).start <= i as u64);
        let part = self.parts.get(after - 1);
        let within = i - part.start as usize;
        self.index_out.set(part.src_at as usize + within, self.src.get(i).into());
        self.index_out.set(part.dst_at as usize + within, self.dst.get(i).into());
        if !self.edge_ids.is_empty() {
            let id = self.edge_ids.get(i).wrapping_sub(part.first_id);
            self.ids_out.set(part.ids_at as usize + within, id);
        }
    }
}
