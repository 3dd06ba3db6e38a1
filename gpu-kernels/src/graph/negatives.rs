//! Negative sampling by the weights of nodes.
//!
//! The weights of a node type lie in a [`SumTree`], in order of time if the nodes have times, so the
//! nodes that are early enough are a prefix. A link's own end cuts that prefix into two gaps. A negative
//! first chooses which of its ends differ from the link's, and then a gap and a node for each of those,
//! so it needs no rejection however heavy the link's own ends are.

use super::build::rescaled;
use super::gather::{record_first, record_max};
use super::layout::{Adjacency, UNKNOWN};
use super::seeds::{PlaceSeeds, Replacements, SeedSide};
use super::tuning::NEGATIVE_ATTEMPTS;
use super::weighted::{Gap, SumTree, fraction, goes_right};
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;

/// Checks the weights of one node type in a first launch, and orders and scales them in a second.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OrderNodeWeights {
    /// The weights, in order of id.
    pub given: Span<f64>,
    /// If the nodes have times: their ids in order of time.
    pub by_time: Span<u64>,
    /// Two zeroed words: for [`record_first`] of a bad weight, and for the bits of the greatest.
    pub report: Span<u64>,
    /// In the second launch: receives the weights.
    pub ordered: Span<f64>,
}

impl ForEach for OrderNodeWeights {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        if self.ordered.is_empty() {
            let weight = self.given.get(i);
            if !(0.0..=f64::MAX).contains(&weight) {
                record_first(self.report.at(0), i);
            } else if weight > 0.0 {
                record_max(self.report.at(1), weight.to_bits());
            }
            return;
        }
        let weight =
            self.given.get(if self.by_time.is_empty() { i } else { self.by_time.get(i) as usize });
        self.ordered.set(i, if weight > 0.0 { rescaled(weight, self.report.get(1)) } else { 0.0 });
    }
}

/// The nodes that may take the place of one end of a link, with their weights.
struct WeightedEnd {
    nodes: Replacements,
    /// Without weights, each node weighs 1.
    tree: SumTree,
    /// The early nodes, as ranks in the order of the tree.
    early: Gap,
    /// The rank of the link's own end, or the end of `early` if that is not among them.
    own_rank: usize,
    /// The weights of the early nodes before it and after it.
    others: [f64; 2],
    /// Its own weight, if it is early.
    own: f64,
}

impl WeightedEnd {
    #[inline(always)]
    unsafe fn new(graph: &Adjacency, side: SeedSide, tree: SumTree, own: u32, time: i64) -> Self {
        let nodes = Replacements::new(graph, side.node_type, own, Some(time));
        let early = Gap { start: 0, end: nodes.early as usize };
        let own_rank = nodes.own_rank(graph).min(early.end);
        let mut end = Self { nodes, tree, early, own_rank, others: [0.0; 2], own: 0.0 };
        end.others[0] = end.weight(early.beside(own_rank, false));
        if own_rank < early.end {
            end.others[1] = end.weight(early.beside(own_rank, true));
            end.own = if tree.weights.is_empty() { 1.0 } else { tree.weights.get(own_rank) };
        }
        end
    }

    #[inline(always)]
    unsafe fn weight(&self, gap: Gap) -> f64 {
        if self.tree.weights.is_empty() {
            (gap.end - gap.start) as f64
        } else {
            self.tree.weight(gap)
        }
    }

    /// The chance that a draw is the link's own end, and the chance that it is another node. Both are 0
    /// if no node can be drawn.
    #[inline(always)]
    fn chances(&self) -> [f64; 2] {
        let others = self.others[0] + self.others[1];
        let total = self.own + others;
        if total > 0.0 { [self.own / total, others / total] } else { [0.0; 2] }
    }

    /// Draws a node but the link's own end. Some such node has a weight.
    #[inline(always)]
    unsafe fn draw_other(&self, bits: u64) -> u32 {
        let point = fraction(bits) * (self.others[0] + self.others[1]);
        let is_after = goes_right(self.others, point);
        let gap = self.early.beside(self.own_rank, is_after);
        let point = if is_after { point - self.others[0] } else { point };
        let rank = match self.tree.weights.is_empty() {
            true => (gap.start + point as usize).min(gap.end - 1),
            false => self.tree.position_at(gap, point),
        };
        self.nodes.node(rank as u64)
    }
}

/// Replaces the uniform negatives of [`PlaceSeeds`], with an item for each. Where no pair but the link
/// has a weight, the uniform one stays.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WeighNegatives {
    /// The seeds, which have been placed.
    pub seeds: PlaceSeeds,
    /// Optional: the weights of the sources.
    pub sources: SumTree,
    /// Optional: the weights of the targets.
    pub targets: SumTree,
}

/// Draws one of two cases by their chances, which are not both 0. Returns whether it is the second.
#[inline(always)]
fn is_second(chances: [f64; 2], random: Generator, counter: u64) -> bool {
    goes_right(chances, fraction(random.bits(counter)) * (chances[0] + chances[1]))
}

impl ForEach for WeighNegatives {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let seeds = &self.seeds;
        let PlaceSeeds { graph, layout, .. } = seeds;
        let place = layout.inputs + i;
        let link = layout.input_of(layout.sources + place);
        let source = graph.index_in(seeds.sources.node_type, seeds.sources.ids.get(link));
        let target = graph.index_in(seeds.targets.node_type, seeds.targets.ids.get(link));
        if source == UNKNOWN || target == UNKNOWN {
            return;
        }
        let time = if seeds.times.is_empty() { i64::MAX } else { seeds.times.get(link) };
        let sources = WeightedEnd::new(graph, seeds.sources, self.sources, source, time);
        let targets = WeightedEnd::new(graph, seeds.targets, self.targets, target, time);
        let [own_source, other_source] =
            if seeds.draws_pairs { sources.chances() } else { [1.0, 0.0] };
        let [own_target, other_target] = targets.chances();
        // Either only the target differs from the link's, or the source does.
        let cases = [own_source * other_target, other_source * (own_target + other_target)];
        if cases[0] + cases[1] == 0.0 {
            return;
        }
        for attempt in 0..NEGATIVE_ATTEMPTS {
            let random = seeds.random.child(place as u64).child(attempt.into());
            let moves_source = is_second(cases, random, 0);
            let moves_target = !moves_source || is_second([own_target, other_target], random, 1);
            let from = if moves_source { sources.draw_other(random.bits(2)) } else { source };
            let to = if moves_target { targets.draw_other(random.bits(3)) } else { target };
            if !(seeds.is_undirected && from == target && to == source) {
                if seeds.draws_pairs {
                    seeds.ids.set(place, graph.id_of(from));
                }
                return seeds.ids.set(layout.sources + place, graph.id_of(to));
            }
        }
    }
}
