//! Ordering a batch's nodes by type, and numbering them within each.

use super::layout::Adjacency;
use crate::device::{Span, partition_point};
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;

/// Pairs each node's type with its number, ready for sorting.
pub const LIST: u8 = 0;
/// Counts the nodes before each type and stage, with an item for each count.
pub const COUNT: u8 = 1;
/// Moves each node to its place.
pub const MOVE: u8 = 2;

/// One launch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ByType<const STEP: u8>(pub Regroup);

/// What the launches share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Regroup {
    /// The graph.
    pub graph: Adjacency,
    /// The index of each number.
    pub nodes: Column,
    /// Optional: the subgraph of each.
    pub subgraphs: Span<u32>,
    /// The types, which the host sorts.
    pub types: Span<u64>,
    /// The numbers, sorted with them.
    pub numbers: Span<u64>,
    /// 0, and then the nodes that there are after the seeds and after each hop.
    pub stages: Span<u64>,
    /// For each type and each of `stages`: the place after its nodes so far.
    pub ends: Span<u64>,
    /// Receives each place's id within its type.
    pub ids_out: Column,
    /// With `subgraphs`: receives each place's.
    pub subgraphs_out: Span<u32>,
    /// Receives each old number's new one.
    pub renumbered: Span<u32>,
}

impl<const STEP: u8> ForEach for ByType<STEP> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Regroup { graph, nodes, subgraphs, types, numbers, stages, ends, .. } = &self.0;
        match STEP {
            LIST => {
                types.set(i, graph.type_of(nodes.get(i) as u32).into());
                numbers.set(i, i as u64);
            }
            COUNT => {
                let node_type = (i / stages.len().max(1)) as u64;
                let stage_end = stages.get(i % stages.len().max(1));
                let is_before = |at: usize| {
                    types.get(at) < node_type
                        || types.get(at) == node_type && numbers.get(at) < stage_end
                };
                ends.set(i, partition_point(types.len(), is_before) as u64);
            }
            _ => {
                let node_type = types.get(i) as usize;
                let old = numbers.get(i) as usize;
                self.0.ids_out.set(i, nodes.get(old) - graph.nodes_of(node_type as u32).0);
                self.0.renumbered.set(old, (i as u64 - ends.get(node_type * stages.len())) as u32);
                if !subgraphs.is_empty() {
                    self.0.subgraphs_out.set(i, subgraphs.get(old));
                }
            }
        }
    }
}

/// Replaces old numbers with new ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Renumber {
    /// The numbers.
    pub numbers: Span<u32>,
    /// The new one of each old one.
    pub renumbered: Span<u32>,
}

impl ForEach for Renumber {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.numbers.set(i, self.renumbered.get(self.numbers.get(i) as usize));
    }
}
