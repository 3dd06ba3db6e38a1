//! Listing the segments of a hop that have edges, for a graph with many edge types.
//!
//! Most nodes of such a graph have few of its types. Each node steps through its own rows, once to
//! count them ([`CountSegments`]) and once to write them ([`ListSegments`]). A stable sort by type then
//! gives the order that all segments would have, so the hop draws the same edges.

use super::layout::UNKNOWN;
use super::sample::HopView;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;

/// Calls `visit` with each edge type that the hop's `i`th node has edges and a fan-out for.
#[inline(always)]
unsafe fn visit_types(hop: &HopView, i: usize, mut visit: impl FnMut(u32)) {
    let node = hop.nodes.get(hop.frontier().0 as usize + i);
    if node == UNKNOWN {
        return;
    }
    let mut position = hop.graph.first_edge(node as usize) as usize;
    let end = hop.graph.first_edge(node as usize + 1) as usize;
    while position < end {
        let (edge_type, row_end) = hop.graph.row_from(node, position);
        if hop.fanouts.get(edge_type as usize) > 0 {
            visit(edge_type);
        }
        position = row_end;
    }
}

/// Counts the segments of each node that draws. The hop's `offsets` receive the prefix sums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountSegments(pub HopView);

impl Scan for CountSegments {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.0.frontier().1 as usize
    }

    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let mut count = 0;
        visit_types(&self.0, i, |_| count += 1);
        count
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, _count: u64) {
        self.0.offsets.set(i, before);
    }
}

/// Fills the hop's list of segments in order of node, from the offsets of [`CountSegments`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListSegments(pub HopView);

impl ForEach for ListSegments {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.0.frontier().1 as usize
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = self.0.list;
        let mut at = self.0.offsets.get(i) as usize;
        visit_types(&self.0, i, |edge_type| {
            list.types.set(at, edge_type.into());
            list.places.set(at, i as u64);
            at += 1;
        });
    }
}
