//! What a batch is drawn around: nodes or links, perhaps with times.

use std::fmt;

use super::node_weights::NodeWeights;
use crate::input::Source;
use crate::{Element, Input};

/// The seeds of a batch, for [`Sampler::sample_around`](super::Sampler::sample_around).
#[derive(Clone, Copy)]
pub struct Seeds<'a, I> {
    /// The nodes, or the sources of the links.
    pub(super) sources: Source<'a, I>,
    pub(super) targets: Option<Source<'a, I>>,
    /// The node type of the nodes, or the edge type of the links.
    pub(super) kind: Option<u32>,
    pub(super) times: Option<Source<'a, i64>>,
    pub(super) negatives: Option<Negatives>,
    pub(super) source_weights: Option<&'a NodeWeights>,
    pub(super) target_weights: Option<&'a NodeWeights>,
    pub(super) exclusion: Option<Exclusion<'a>>,
}

/// The further edge types in which a batch's links are hidden.
#[derive(Clone, Copy, Default)]
pub(super) struct Exclusion<'a> {
    pub reverse_type: Option<u32>,
    pub forward_types: &'a [u32],
    pub backward_types: &'a [u32],
}

/// Links that are drawn at random, for a model to tell from the real ones. One may be an edge by chance.
///
/// Negative `j` goes with link `j` modulo the number of links, and has its time. It is never that link, nor
/// its reverse in an undirected graph. If nodes have times, only those that are no later are drawn; where
/// that leaves nothing but the link, the earliest other node takes the place of one end. A batch is
/// refused if its node types have no other node at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Negatives {
    /// So many pairs in all, with both ends uniform over the nodes of their types.
    Pairs(usize),
    /// So many other targets for the source of each link.
    Targets(usize),
}

impl<'a, I: Element> Seeds<'a, I> {
    /// Some nodes.
    pub fn nodes(nodes: &'a (impl Input<I> + ?Sized)) -> Self {
        Self {
            sources: nodes.source(),
            targets: None,
            kind: None,
            times: None,
            negatives: None,
            source_weights: None,
            target_weights: None,
            exclusion: None,
        }
    }

    /// Both ends of some links, which run as the graph's edges were given. They need not be edges.
    ///
    /// The batch hides them, unless [`exclude`](Self::exclude) turns that off.
    pub fn links(
        sources: &'a (impl Input<I> + ?Sized),
        targets: &'a (impl Input<I> + ?Sized),
    ) -> Self {
        Self { targets: Some(targets.source()), ..Self::nodes(sources) }.exclude(true)
    }

    /// Names the node type of the nodes, or the edge type of the links. That is needed if there are several.
    pub fn of_type(mut self, kind: u32) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Gives each node or link a time. Each seed then gets a subgraph of its own, in which nothing that is drawn
    /// is later than it.
    pub fn times(mut self, times: &'a (impl Input<i64> + ?Sized)) -> Self {
        self.times = Some(times.source());
        self
    }

    /// Draws negatives for the links. Their ends are seeds too.
    pub fn negatives(mut self, negatives: Negatives) -> Self {
        self.negatives = Some(negatives);
        self
    }

    /// Draws the sources of [`Negatives::Pairs`] by weight; see [`target_weights`](Self::target_weights).
    pub fn source_weights(mut self, weights: &'a NodeWeights) -> Self {
        self.source_weights = Some(weights);
        self
    }

    /// Draws the targets of negatives in proportion to their weights. Where the weights leave nothing but the
    /// link itself, its negatives are drawn as without them.
    pub fn target_weights(mut self, weights: &'a NodeWeights) -> Self {
        self.target_weights = Some(weights);
        self
    }

    /// Whether to hide the links, so that a model cannot see what it is to predict. That is the default.
    ///
    /// No hop then draws an edge of the links' type from a link's source to its target. In an undirected
    /// graph, none draws its reverse either: the reverses are in each edge type, the links' own included,
    /// that holds exactly the edges of the links' type turned round. Nodes get their full fan-out from the
    /// edges that remain.
    ///
    /// If both the links and the edges have times, the subgraphs of a link and of its negatives lose only
    /// the edges at that link's time, and keep the earlier ones between the same nodes.
    pub fn exclude(mut self, exclude: bool) -> Self {
        self.exclusion = exclude.then(|| self.exclusion.unwrap_or_default());
        self
    }

    /// Hides the links, and also the edges of `edge_type` that lead back from their targets to their
    /// sources, even if the graph is directed.
    pub fn exclude_with_reverses(mut self, edge_type: u32) -> Self {
        self.exclusion.get_or_insert_default().reverse_type = Some(edge_type);
        self
    }

    /// Hides the links, and also the edges between their ends in several further types: those of the
    /// `forward` types that run as a link does, and those of the `backward` types that lead back.
    pub fn exclude_in_types(mut self, forward: &'a [u32], backward: &'a [u32]) -> Self {
        let exclusion = self.exclusion.get_or_insert_default();
        exclusion.forward_types = forward;
        exclusion.backward_types = backward;
        self
    }
}

impl<I: Element> fmt::Debug for Seeds<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.targets.is_some() { "links" } else { "nodes" };
        f.debug_struct("Seeds")
            .field(name, &self.sources.len())
            .field("negatives", &self.negatives)
            .finish_non_exhaustive()
    }
}
