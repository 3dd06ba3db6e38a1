//! The segments of one hop: every pair of a node and an edge type, or a list of those that have edges.

use gpu_kernels::device::Span;
use gpu_kernels::graph::sample::{CountEdges, HopView, SegmentList};
use gpu_kernels::graph::segments::{CountSegments, ListSegments};
use gpu_kernels::graph::tuning::UNLISTED_TYPES;

use super::MAX_BATCH;
use super::neighbors::HopPlan;
use crate::error::check_limit;
use crate::primitives::Scanner;
use crate::{Buffer, Result};

/// The memory of a hop's segments, whose edges have been counted.
pub(super) struct Segments {
    /// The hop, with its segments filled in.
    pub hop: HopView,
    _memory: [Buffer<u64>; 3],
}

impl Segments {
    /// The most segments that are allocated for a node before their number is known.
    pub fn per_node(type_count: usize) -> usize {
        if type_count > UNLISTED_TYPES { 1 } else { type_count }
    }

    /// Finds the segments of a hop in which up to `frontier` nodes draw, and counts their edges.
    ///
    /// # Safety
    ///
    /// The hop's spans are live, but for its offsets and its list.
    pub unsafe fn count(
        plan: &HopPlan,
        scanner: &Scanner,
        hop: HopView,
        frontier: usize,
    ) -> Result<Self> {
        let device = plan.device();
        let type_count = hop.fanouts.len();
        let is_listed = type_count > UNLISTED_TYPES;
        let mut types = Buffer::empty(device);
        let mut places = Buffer::empty(device);
        // SAFETY: the caller's contract. There is an offset for each node and then for each segment,
        // and the list is as long as was counted.
        unsafe {
            let offsets = if is_listed {
                let starts = Buffer::unfilled(device, frontier)?;
                let hop = HopView { offsets: starts.span(), ..hop };
                let len = scanner.total(frontier, CountSegments(hop))?;
                check_limit("the size of a batch", len, MAX_BATCH)?;
                types = Buffer::unfilled(device, len)?;
                places = Buffer::unfilled(device, len)?;
                let list =
                    SegmentList { types: types.span(), places: places.span(), is_used: true };
                device.for_each(frontier, ListSegments(HopView { list, ..hop }))?;
                if len > 1 {
                    device.sort(&mut types, &mut places, (type_count - 1).ilog2() + 1)?;
                }
                Buffer::unfilled(device, len)?
            } else {
                plan.offsets(frontier)?
            };
            let list =
                SegmentList { types: types.span(), places: places.span(), is_used: is_listed };
            let hop = HopView { list, offsets: offsets.span(), ..hop };
            scanner.run(offsets.len(), CountEdges { hop, counts: Span::EMPTY }, hop.edge_count)?;
            Ok(Self { hop, _memory: [types, places, offsets] })
        }
    }
}
