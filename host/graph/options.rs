//! The choices that a caller can make.

use std::fmt;

use gpu_kernels::graph::sample::ALL;

use crate::error::{Result, check_length};
use crate::input::{Input, Source};

/// What a graph has besides the ends of its edges.
#[derive(Clone, Copy, Default)]
pub struct GraphOptions<'a> {
    pub(super) types: Option<Source<'a, u32>>,
    pub(super) weights: Option<Source<'a, f32>>,
    pub(super) node_ids: Option<Source<'a, u64>>,
    pub(super) node_count: Option<usize>,
    pub(super) type_count: Option<usize>,
}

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
pub struct Fanout(Counts);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Counts {
    Each(u64),
    PerType(Vec<u64>),
}

impl Fanout {
    /// `count` edges of each type.
    pub fn each(count: u32) -> Self {
        Self(Counts::Each(count.into()))
    }

    /// Every edge, once.
    pub fn all() -> Self {
        Self(Counts::Each(ALL))
    }

    /// A count for each type in turn, where `None` takes every edge of that type.
    pub fn per_type(counts: impl IntoIterator<Item = impl Into<Option<u32>>>) -> Self {
        Self(Counts::PerType(
            counts.into_iter().map(|count| count.into().map_or(ALL, u64::from)).collect(),
        ))
    }

    /// The count of each of `types` types.
    pub(super) fn resolve(self, types: usize) -> Result<Vec<u64>> {
        match self.0 {
            Counts::Each(count) => Ok(vec![count; types]),
            Counts::PerType(counts) => {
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
}

impl SampleOptions {
    /// Uniform draws without replacement: a node gets `min(degree, fan-out)` distinct edges, and if
    /// that is all of them, gets them in input order.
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
}
