//! The choices that a caller can make.

use std::fmt;

use gpu_kernels::graph::sample::ALL;

use crate::error::check_length;
use crate::input::Source;
use crate::{Input, Result, reserve};

/// What a graph has besides the ends of its edges.
#[derive(Clone, Copy, Default)]
pub struct GraphOptions<'a> {
    pub(super) types: Option<Source<'a, u32>>,
    pub(super) weights: Option<Source<'a, f32>>,
    pub(super) weights_f64: Option<Source<'a, f64>>,
    pub(super) node_ids: Option<Source<'a, u64>>,
    pub(super) node_count: Option<usize>,
    pub(super) type_count: Option<usize>,
    pub(super) node_types: Option<TypeLayout<'a>>,
    pub(super) times: Option<Source<'a, i64>>,
    pub(super) node_times: Option<Source<'a, i64>>,
    pub(super) untimed_types: &'a [u32],
    pub(super) incoming: bool,
    pub(super) pinned: bool,
}

/// The number of nodes of each type, and the node types at the ends of each edge type.
type TypeLayout<'a> = (&'a [usize], &'a [(u32, u32)]);

impl<'a> GraphOptions<'a> {
    /// One edge type, and no weights.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives each edge a type, counted from 0.
    pub fn types(mut self, types: &'a (impl Input<u32> + ?Sized)) -> Self {
        self.types = Some(types.source());
        self
    }

    /// Gives each edge a weight, which must be finite and not negative.
    pub fn weights(mut self, weights: &'a (impl Input<f32> + ?Sized)) -> Self {
        self.weights = Some(weights.source());
        self.weights_f64 = None;
        self
    }

    /// As [`weights`](Self::weights), for weights that are too small or too large for `f32`. Draws follow
    /// their ratios over the whole range of `f64`, and the graph takes 4 more bytes for each edge.
    pub fn weights_f64(mut self, weights: &'a (impl Input<f64> + ?Sized)) -> Self {
        self.weights_f64 = Some(weights.source());
        self.weights = None;
        self
    }

    /// Sets the number of nodes of a graph with dense ids. Without it, the highest id decides.
    pub fn node_count(mut self, count: usize) -> Self {
        self.node_count = Some(count);
        self
    }

    /// Adds nodes to a graph with `u64` ids, so that those without any edge have features too. They
    /// may be in any order, and may include the nodes of the edges.
    pub fn node_ids(mut self, ids: &'a (impl Input<u64> + ?Sized)) -> Self {
        self.node_ids = Some(ids.source());
        self
    }

    /// Sets the number of edge types. Without it, the highest type decides.
    pub fn type_count(mut self, count: usize) -> Self {
        self.type_count = Some(count);
        self
    }

    /// Gives the nodes types, each of which counts its dense ids from 0. Type `t` has `counts[t]` nodes, and
    /// edges of type `e` lead from a node of type `ends[e].0` to one of type `ends[e].1`.
    pub fn node_types(mut self, counts: &'a [usize], ends: &'a [(u32, u32)]) -> Self {
        self.node_types = Some((counts, ends));
        self
    }

    /// Gives each edge a time, in any unit. `i64::MIN`, which is NumPy's missing time, is refused.
    pub fn times(mut self, times: &'a (impl Input<i64> + ?Sized)) -> Self {
        self.times = Some(times.source());
        self
    }

    /// Gives each node a time instead, in order of node type and then of id. An edge then has the time of
    /// the neighbour that it leads to.
    pub fn node_times(mut self, times: &'a (impl Input<i64> + ?Sized)) -> Self {
        self.node_times = Some(times.source());
        self
    }

    /// Names the types that have no times: edge types with [`times`](Self::times), and node types with
    /// [`node_times`](Self::node_times). The times given for them are ignored. Their edges count for a seed
    /// at any time, and are drawn uniformly under [`SampleOptions::latest`].
    pub fn untimed_types(mut self, types: &'a [u32]) -> Self {
        self.untimed_types = types;
        self
    }

    /// Makes each source a neighbour of its target, so that a node draws among its incoming edges.
    pub fn incoming(mut self, incoming: bool) -> Self {
        self.incoming = incoming;
        self
    }

    /// Keeps the graph in pinned host memory, which kernels read over the bus. It may then be larger than
    /// the device: one that cannot be built there is built by the CPU.
    pub fn pinned(mut self, pinned: bool) -> Self {
        self.pinned = pinned;
        self
    }
}

impl fmt::Debug for GraphOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("GraphOptions");
        fields
            .field("node_count", &self.node_count)
            .field("type_count", &self.type_count)
            .finish_non_exhaustive()
    }
}

/// How many edges of each type to draw for a node. A `u32` converts to [`Fanout::each`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fanout(FanoutCounts);

#[derive(Clone, Debug, PartialEq, Eq)]
enum FanoutCounts {
    Each(u64),
    PerType(Vec<u64>),
}

impl Fanout {
    /// `count` edges of each type.
    pub fn each(count: u32) -> Self {
        Self(FanoutCounts::Each(count.into()))
    }

    /// Every edge, once.
    pub fn all() -> Self {
        Self(FanoutCounts::Each(ALL))
    }

    /// A count for each type in turn, where `None` takes every edge of that type.
    pub fn per_type(counts: impl IntoIterator<Item = impl Into<Option<u32>>>) -> Self {
        Self(FanoutCounts::PerType(
            counts.into_iter().map(|count| count.into().map_or(ALL, u64::from)).collect(),
        ))
    }

    /// Returns the fan-out for each of `types` edge types.
    pub(super) fn resolve(self, types: usize) -> Result<Vec<u64>> {
        match self.0 {
            FanoutCounts::Each(count) => reserve::filled(types, count),
            FanoutCounts::PerType(counts) => {
                check_length("fan-outs, one for each edge type", counts.len(), types)
                    .map(|()| counts)
            }
        }
    }
}

impl From<u32> for Fanout {
    fn from(count: u32) -> Self {
        Self::each(count)
    }
}

/// How to draw edges.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleOptions {
    pub(super) weighted: bool,
    pub(super) replace: bool,
    pub(super) edge_ids: bool,
    pub(super) latest: bool,
    pub(super) new_nodes_only: bool,
    pub(super) disjoint: bool,
    pub(super) known_seeds: bool,
    pub(super) induced: bool,
}

impl SampleOptions {
    /// Uniform draws without replacement: a node gets `min(degree, fan-out)` distinct edges, and if
    /// that is all of them, gets them in input order, or in order of time if the graph has times.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws each edge in proportion to its weight, among those that can still be drawn. An edge of
    /// weight zero is never drawn, and does not count towards the degree.
    pub fn weighted(mut self, weighted: bool) -> Self {
        self.weighted = weighted;
        self
    }

    /// Draws with replacement: a node with any edge gets exactly its fan-out, independently.
    pub fn replace(mut self, replace: bool) -> Self {
        self.replace = replace;
        self
    }

    /// Also returns each sampled edge's index in the graph's input.
    pub fn edge_ids(mut self, edge_ids: bool) -> Self {
        self.edge_ids = edge_ids;
        self
    }

    /// Takes a node's latest edges instead of drawing. Of those with equal times, the later in the input counts
    /// as the later. It needs a graph with times, and goes with neither weights nor replacement. The edges of
    /// [types without times](GraphOptions::untimed_types) are still drawn uniformly.
    pub fn latest(mut self, latest: bool) -> Self {
        self.latest = latest;
        self
    }

    /// Makes each hop draw only for the nodes that the last one added, and not for all so far.
    pub fn new_nodes_only(mut self, new_nodes_only: bool) -> Self {
        self.new_nodes_only = new_nodes_only;
        self
    }

    /// Gives each seed a subgraph of its own, as seeds with times always have. A node that two seeds reach is
    /// then in the batch twice, and so is a repeated seed.
    pub fn disjoint(mut self, disjoint: bool) -> Self {
        self.disjoint = disjoint;
        self
    }

    /// Makes a sampler's batch the subgraph that its nodes induce. The hops then only find the nodes, and have
    /// no edges. A further hop at the end has every edge between two of them that could have been drawn: none
    /// that is hidden, later than its seed or, in weighted draws, of weight zero. With
    /// [`disjoint`](Self::disjoint), each seed's subgraph is induced on its own, as in ShaDow.
    pub fn induced(mut self, induced: bool) -> Self {
        self.induced = induced;
        self
    }

    /// Makes a seed that is not in the graph an error, as it always is for links and with node types.
    pub fn known_seeds(mut self, known_seeds: bool) -> Self {
        self.known_seeds = known_seeds;
        self
    }
}
