//! Grouping a batch's nodes by node type, so that local ids count from 0 within each type.
//!
//! The hops treat all nodes as one type. Afterwards a stable sort by type orders them, binary
//! searches count each type's nodes per hop, and every stored local id is replaced with its new
//! value.

use super::layout::Adjacency;
use crate::device::{Span, partition_point};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;

/// The step that pairs each node's type with its local id, ready for sorting.
pub const LIST: u8 = 0;
/// The step that fills [`TypeOrder::ends`], with an item for each element.
pub const COUNT: u8 = 1;
/// The step that writes each node at its sorted position.
pub const MOVE: u8 = 2;

/// One of the steps [`LIST`], [`COUNT`] and [`MOVE`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OrderByType<const STEP: u8>(pub TypeOrder);

/// The arrays that the steps share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TypeOrder {
    /// The graph.
    pub graph: Adjacency,
    /// The node index for each old local id.
    pub nodes: Column,
    /// Optional: the subgraph of each node.
    pub subgraphs: Span<u32>,
    /// Each node's type. The host sorts these after [`LIST`].
    pub types: Span<u64>,
    /// The old local ids, which are sorted along with the types.
    pub local_ids: Span<u64>,
    /// 0, and then the number of nodes in the batch after the seeds and after each hop.
    pub stages: Span<u64>,
    /// For each type and each of `stages`: the sorted position after that type's nodes up to that
    /// stage.
    pub ends: Span<u64>,
    /// Receives the id, within its type, of the node at each sorted position.
    pub ids_out: Column,
    /// With `subgraphs`: receives the subgraph of the node at each sorted position.
    pub subgraphs_out: Span<u32>,
    /// Receives the new local id for each old one.
    pub remapped: Span<u32>,
}

impl<const STEP: u8> ForEach for OrderByType<STEP> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let TypeOrder { graph, nodes, subgraphs, types, local_ids, stages, ends, .. } = &self.0;
        match STEP {
            LIST => {
                types.set(i, graph.type_of(nodes.get(i) as u32).into());
                local_ids.set(i, i as u64);
            }
            COUNT => {
                let node_type = (i / stages.len().max(1)) as u64;
                let stage_end = stages.get(i % stages.len().max(1));
                let is_before = |at: usize| {
                    types.get(at) < node_type
                        || types.get(at) == node_type && local_ids.get(at) < stage_end
                };
                ends.set(i, partition_point(types.len(), is_before) as u64);
            }
            _ => {
                let node_type = types.get(i) as usize;
                let old = local_ids.get(i) as usize;
                self.0.ids_out.set(i, nodes.get(old) - graph.nodes_of(node_type as u32).0);
                self.0.remapped.set(old, (i as u64 - ends.get(node_type * stages.len())) as u32);
                if !subgraphs.is_empty() {
                    self.0.subgraphs_out.set(i, subgraphs.get(old));
                }
            }
        }
    }
}

/// Replaces old local ids with new ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RemapLocalIds {
    /// The local ids, which are overwritten.
    pub local_ids: Span<u32>,
    /// The new local id for each old one.
    pub remapped: Span<u32>,
}

impl ForEach for RemapLocalIds {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.local_ids.set(i, self.remapped.get(self.local_ids.get(i) as usize));
    }
}
