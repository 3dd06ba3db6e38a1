//! Checking a batch's seeds, and uniform negative sampling for its links.
//!
//! A negative is a random pair of nodes, or a random target for a link's source. A pair is drawn by
//! rejection, until it differs from its link. If nodes have times, each type's nodes are kept in
//! order of time, so those that are early enough are a prefix, which a binary search finds.

use super::gather::record_first;
use super::layout::{Adjacency, NO_TIME, UNKNOWN};
use super::tuning::NEGATIVE_ATTEMPTS;
use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;

/// The order of a batch's seeds. They come in two *sides*: first the plain nodes or the sources of
/// links, and then the targets of links. Each side has a seed for each *input*, which is a node or
/// link that the caller gave, and then the ends of any negatives. Negative `j` belongs to input `j`
/// modulo the number of inputs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SeedLayout {
    /// The number of inputs.
    pub inputs: usize,
    /// The number of seeds in the first side.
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
        // A batch has under 2^31 seeds, and a GPU divides 32-bit numbers much faster.
        (self.place_in_side(seed) as u32 % (self.inputs as u32).max(1)) as usize
    }
}

/// What the caller gave for one side.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SeedSide {
    /// An id for each input.
    pub ids: Column,
    /// Their type.
    pub node_type: u32,
}

/// In [`PlaceSeeds::report`], the word for the first input whose time is missing. Words 0 and 1 are
/// for the first input with an unknown node in each side.
pub const BAD_TIME: usize = 2;

/// Writes the id and the time of each seed, and draws those that are ends of negatives.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PlaceSeeds {
    /// The graph.
    pub graph: Adjacency,
    /// The layout.
    pub layout: SeedLayout,
    /// The first side.
    pub sources: SeedSide,
    /// The second side.
    pub targets: SeedSide,
    /// Optional: the time of each input.
    pub times: Span<i64>,
    /// The random numbers of the negatives.
    pub random: Generator,
    /// Whether a negative is a pair of nodes, and not just another target.
    pub draws_pairs: bool,
    /// Whether the links are undirected, so that the reverse of one is no negative either.
    pub is_undirected: bool,
    /// Receives each seed's id, in the numbering that runs through all node types in turn.
    pub ids: Span<u64>,
    /// With `times`: receives each seed's time.
    pub seed_times: Span<i64>,
    /// Three zeroed words, for [`record_first`].
    pub report: Span<u64>,
}

/// The nodes that may take the place of one end of a link in its negatives.
#[derive(Clone, Copy)]
pub(super) struct Replacements {
    /// The index of the link's own end.
    own: u32,
    /// The index of the first node of its type.
    first: u64,
    /// The number of nodes of that type.
    all: u64,
    /// How many of those are no later than the link.
    pub early: u64,
    /// Whether the link's own end is among those.
    has_own: bool,
    /// If the nodes and the link have times: the ids within the type, in order of time.
    by_time: Span<u64>,
}

impl Replacements {
    #[inline(always)]
    pub unsafe fn new(graph: &Adjacency, node_type: u32, own: u32, time: Option<i64>) -> Self {
        let (first, all) = graph.nodes_of(node_type);
        let any = Self { own, first, all, early: all, has_own: true, by_time: Span::EMPTY };
        let Some(time) = time.filter(|_| !graph.node_times.is_empty()) else { return any };
        let by_time = graph.by_time.part(first as usize, all as usize);
        let is_early = |index: u64| graph.node_times.get(index as usize) <= time;
        let early = by_time.partition_point(|id| is_early(first + id)) as u64;
        Self { early, has_own: is_early(own.into()), by_time, ..any }
    }

    /// The index of the node at `rank` in order of time, or else of id.
    #[inline(always)]
    pub unsafe fn node(&self, rank: u64) -> u32 {
        let id = if self.by_time.is_empty() { rank } else { self.by_time.get(rank as usize) };
        (self.first + id) as u32
    }

    /// The rank of the link's own end. Nodes with equal times are in order of id.
    #[inline(always)]
    pub unsafe fn own_rank(&self, graph: &Adjacency) -> usize {
        let own_id = u64::from(self.own) - self.first;
        if self.by_time.is_empty() {
            return own_id as usize;
        }
        let own_time = graph.node_times.get(self.own as usize);
        self.by_time.partition_point(|id| {
            let time = graph.node_times.get((self.first + id) as usize);
            time < own_time || time == own_time && id < own_id
        })
    }

    /// The earliest node but the link's own. The host refuses a batch that needs one and has none.
    #[inline(always)]
    unsafe fn earliest_other(&self) -> u32 {
        self.node((self.node(0) == self.own && self.all > 1).into())
    }

    /// A uniform draw among the early nodes, or the link's own end if there are none.
    #[inline(always)]
    unsafe fn draw_any(&self, random: Generator, seed: usize) -> u32 {
        if self.early == 0 { self.own } else { self.node(random.below(seed as u64, self.early)) }
    }

    /// A uniform draw among the early nodes but the link's own end.
    #[inline(always)]
    unsafe fn draw_other(&self, random: Generator, seed: usize) -> u32 {
        let others = self.early - u64::from(self.has_own);
        if others == 0 {
            return self.earliest_other();
        }
        // The last early node, which the draw cannot reach, stands in for the link's own.
        let drawn = self.node(random.below(seed as u64, others));
        if drawn == self.own { self.node(self.early - 1) } else { drawn }
    }
}

impl PlaceSeeds {
    /// Draws the negative pair at `place` of both sides, again and again until it is not the link.
    /// The threads of its two ends each make the same draws.
    #[inline(always)]
    unsafe fn negative_pair(
        &self,
        place: usize,
        sources: Replacements,
        targets: Replacements,
    ) -> (u32, u32) {
        let link = (sources.own, targets.own);
        let mut random = self.random;
        for _ in 0..NEGATIVE_ATTEMPTS {
            let source = sources.draw_any(random, place);
            let target = targets.draw_any(random, self.layout.sources + place);
            if (source, target) != link && !(self.is_undirected && (target, source) == link) {
                return (source, target);
            }
            random = random.child(u64::MAX - 1);
        }
        // No other pair is early enough.
        if targets.all > 1 {
            (sources.own, targets.earliest_other())
        } else {
            (sources.earliest_other(), targets.own)
        }
    }

    /// The index of the node for a seed that is an end of a negative.
    #[inline(always)]
    unsafe fn negative(&self, seed: usize, link: usize, time: Option<i64>) -> u32 {
        let graph = &self.graph;
        let source = graph.index_in(self.sources.node_type, self.sources.ids.get(link));
        let target = graph.index_in(self.targets.node_type, self.targets.ids.get(link));
        if source == UNKNOWN || target == UNKNOWN {
            // The host refuses the batch, so any node will do.
            return source.min(target);
        }
        let targets = Replacements::new(graph, self.targets.node_type, target, time);
        if !self.draws_pairs {
            return targets.draw_other(self.random, seed);
        }
        let sources = Replacements::new(graph, self.sources.node_type, source, time);
        let pair = self.negative_pair(self.layout.place_in_side(seed), sources, targets);
        if seed < self.layout.sources { pair.0 } else { pair.1 }
    }
}

impl ForEach for PlaceSeeds {
    #[inline(always)]
    unsafe fn item(&self, seed: usize) {
        let is_target = seed >= self.layout.sources;
        let input = self.layout.input_of(seed);
        let SeedSide { ids, node_type } = if is_target { self.targets } else { self.sources };
        let id = ids.get(input);
        let time = if self.times.is_empty() { None } else { Some(self.times.get(input)) };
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
            node = self.negative(seed, input, time);
        }
        self.ids.set(seed, self.graph.id_of(node));
    }
}
