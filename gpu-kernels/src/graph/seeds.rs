//! Checking a batch's seeds, and drawing negatives for its links.

use super::gather::record_first;
use super::layout::{Adjacency, NO_TIME, UNKNOWN};
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;

/// Seeds come in two *sides*: the sources of links or plain nodes, and then the targets. Each side has one
/// for each input, and then any negatives. Those go with the inputs in turn.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SeedLayout {
    /// The nodes or links that the caller gave.
    pub inputs: usize,
    /// The seeds of the first side.
    pub sources: usize,
}

impl SeedLayout {
    #[inline(always)]
    fn place_in_side(self, seed: usize) -> usize {
        if seed < self.sources { seed } else { seed - self.sources }
    }

    /// The input that a seed goes with.
    #[inline(always)]
    pub fn input_of(self, seed: usize) -> usize {
        self.place_in_side(seed) % self.inputs.max(1)
    }
}

/// What the caller gave for one side.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Side {
    /// An id for each input.
    pub ids: Column,
    /// Their type.
    pub node_type: u32,
}

/// The word of the report for the first input whose time is bad. Those of the sides' unknown nodes come first.
pub const BAD_TIME: usize = 2;

/// Makes the seeds, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PlaceSeeds {
    /// The graph.
    pub graph: Adjacency,
    /// The layout.
    pub layout: SeedLayout,
    /// The first side.
    pub sources: Side,
    /// The second.
    pub targets: Side,
    /// Optional: the time of each input.
    pub times: Span<i64>,
    /// The random numbers of the negatives.
    pub random: Generator,
    /// Whether a negative differs from its input, where there is a choice.
    pub avoids_input: bool,
    /// Receives each seed's id, counted through all node types.
    pub ids: Span<u64>,
    /// With `times`: receives each seed's.
    pub seed_times: Span<i64>,
    /// Three zeroed words, for [`record_first`].
    pub report: Span<u64>,
}

impl PlaceSeeds {
    /// A node of the same type as `own`. If nodes have times, it is no later than `time`.
    #[inline(always)]
    unsafe fn negative(&self, seed: usize, node_type: u32, own: u32, time: Option<i64>) -> u32 {
        let (graph, (first, mut count)) = (&self.graph, self.graph.nodes_of(node_type));
        let (mut by_time, mut avoids) = (Span::EMPTY, self.avoids_input);
        if let Some(time) = time.filter(|_| !graph.node_times.is_empty()) {
            by_time = graph.by_time.part(first as usize, count as usize);
            count = by_time
                .partition_point(|id| graph.node_times.get((first + id) as usize) <= time)
                as u64;
            avoids &= graph.node_times.get(own as usize) <= time;
        }
        let node = |rank: u64| {
            (first + if by_time.is_empty() { rank } else { by_time.get(rank as usize) }) as u32
        };
        if count <= avoids.into() {
            return own;
        }
        // The last candidate stands in for the one that is avoided.
        let drawn = node(self.random.below(seed as u64, count - u64::from(avoids)));
        if avoids && drawn == own { node(count - 1) } else { drawn }
    }
}

impl ForEach for PlaceSeeds {
    #[inline(always)]
    unsafe fn item(&self, seed: usize) {
        let (is_target, input) = (seed >= self.layout.sources, self.layout.input_of(seed));
        let Side { ids, node_type } = if is_target { self.targets } else { self.sources };
        let (id, time) = (
            ids.get(input),
            if self.times.is_empty() { None } else { Some(self.times.get(input)) },
        );
        if let Some(time) = time {
            self.seed_times.set(seed, time);
            if time == NO_TIME {
                record_first(self.report.at(BAD_TIME), input);
            }
        }
        let mut node = self.graph.index_in(node_type, id);
        if node == UNKNOWN {
            record_first(self.report.at(is_target.into()), input);
            return self.ids.set(seed, id);
        }
        if self.layout.place_in_side(seed) >= self.layout.inputs {
            node = self.negative(seed, node_type, node, time);
        }
        self.ids.set(seed, self.graph.id_of(node));
    }
}
