//! Random walks.

use std::ops::RangeInclusive;

use gpu_kernels::device::Span;
use gpu_kernels::graph::walk::{self, BiasedWalks, Biases, SortRows, Walks};
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::Generator;

use super::store::{Adjacency, Graph, Id, choose_type};
use crate::error::check_limit;
use crate::primitives::Scanner;
use crate::{Buffer, Error, Input, Result};

/// The values of `p` and `q`, within which sums of biased weights stay positive and finite.
const BIAS_RANGE: RangeInclusive<f64> = 1e-100..=1e100;

/// How to draw the steps of a [random walk](Graph::random_walk).
#[derive(Clone, Copy, Debug)]
pub struct WalkOptions {
    weighted: bool,
    p: f64,
    q: f64,
    edge_type: Option<u32>,
}

impl Default for WalkOptions {
    fn default() -> Self {
        Self { weighted: false, p: 1.0, q: 1.0, edge_type: None }
    }
}

impl WalkOptions {
    /// Each step takes one of the node's edges, uniformly.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes each edge in proportion to its weight. An edge of weight zero is never taken.
    pub fn weighted(mut self, weighted: bool) -> Self {
        self.weighted = weighted;
        self
    }

    /// Biases each step after the first as node2vec does. The weight of an edge is divided by `p` if it
    /// leads back to the previous node, stays if that node has an edge to the same neighbour, and is
    /// otherwise divided by `q`. Both must be between 10^-100 and 10^100.
    ///
    /// The first such walk sorts the graph's rows by neighbour, into a copy that the graph keeps.
    pub fn node2vec(mut self, p: f64, q: f64) -> Self {
        self.p = p;
        self.q = q;
        self
    }

    /// Names the type of the edges to follow. That is needed if there are several.
    pub fn edge_type(mut self, edge_type: u32) -> Self {
        self.edge_type = Some(edge_type);
        self
    }

    /// Returns the biases, or `None` if all edges have the same.
    fn biases(&self) -> Result<Option<Biases>> {
        for (name, value) in [("p", self.p), ("q", self.q)] {
            if !BIAS_RANGE.contains(&value) {
                return Err(Error::invalid(format!(
                    "{name} must be between 1e-100 and 1e100, not {value:?}"
                )));
            }
        }
        let near = self.q.min(1.0);
        let biases = Biases { back: near / self.p, near, far: near / self.q };
        Ok((self.p != 1.0 || self.q != 1.0).then_some(biases))
    }
}

/// The arrays of [`walk::SortedRows`].
pub(super) struct SortedRows {
    neighbors: Buffer<u32>,
    cumulative: Buffer<u64>,
}

impl SortedRows {
    fn new(store: &Adjacency) -> Result<Self> {
        let device = store.device();
        let graph = store.view();
        let len = store.neighbors.len();
        let key_end = len.saturating_mul(store.nodes);
        check_limit("the number of edges times that of nodes", key_end, usize::MAX - 1)?;
        let mut keys = Buffer::unfilled(device, len)?;
        let mut positions =
            Buffer::unfilled(device, if store.cumulative.is_empty() { 0 } else { len })?;
        // SAFETY: the graph is complete, and each array has an element for each edge.
        unsafe {
            let sorted = walk::SortedRows { neighbors: Span::EMPTY, cumulative: Span::EMPTY };
            device.for_each(
                len,
                SortRows { graph, keys: keys.span(), positions: positions.span(), sorted },
            )?;
            device.sort(&mut keys, &mut positions, usize::BITS - key_end.leading_zeros())?;
            let rows = Self {
                neighbors: Buffer::unfilled(device, len)?,
                cumulative: Buffer::unfilled(device, store.cumulative.len())?,
            };
            let sorted = rows.view();
            device.for_each(
                len,
                SortRows { graph, keys: keys.span(), positions: positions.span(), sorted },
            )?;
            if !rows.cumulative.is_empty() {
                Scanner::new(device)?.offsets(&rows.cumulative)?;
            }
            // Other threads may use the rows as soon as the graph has them.
            device.queue().synchronize().map(|()| rows)
        }
    }

    fn view(&self) -> walk::SortedRows {
        walk::SortedRows { neighbors: self.neighbors.span(), cumulative: self.cumulative.span() }
    }
}

impl Adjacency {
    fn sorted_rows(&self) -> Result<&SortedRows> {
        match self.sorted_rows.get() {
            Some(rows) => Ok(rows),
            None => SortedRows::new(self).map(|rows| self.sorted_rows.get_or_init(|| rows)),
        }
    }
}

impl<I: Id> Graph<I> {
    /// A walk of `length` steps from each of `starts`: a row of `length + 1` nodes for each, the start first.
    ///
    /// A step goes from a node to one of its neighbours, whatever the times. At a dead end, which is a node
    /// with no edge that can be taken, the walk stays where it is for its remaining steps.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions, WalkOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 1], [1, 2], GraphOptions::new())?;
    /// let walks = graph.random_walk([0, 2], 3, WalkOptions::new().node2vec(0.25, 4.0), 42)?;
    /// assert_eq!(walks.to_vec()?, [0, 1, 2, 2, 2, 2, 2, 2]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Each start must be in the graph. With node types, the edge type must join one of them with itself.
    pub fn random_walk(
        &self,
        starts: impl Input<I>,
        length: usize,
        options: WalkOptions,
        seed: u64,
    ) -> Result<Buffer<I>> {
        let store = &*self.store;
        let device = self.device();
        let biases = options.biases()?;
        let edge_type = choose_type("edge", options.edge_type, store.type_count)?;
        let (node_type, target_type) = store.schema.ends_of(edge_type);
        if node_type != target_type {
            return Err(Error::invalid(format!(
                "a walk cannot follow edge type {edge_type}, which joins the node types {node_type} and {target_type}"
            )));
        }
        if options.weighted && !self.is_weighted() {
            return Err(Error::invalid("weighted walks need a graph that was built with weights"));
        }
        device.call(|| {
            let ids = device.stage(&starts)?;
            let starts = Buffer::unfilled(device, ids.len())?;
            // SAFETY: there is an index for each start, and the type exists.
            unsafe {
                store.look_up(
                    ids.whole(),
                    node_type,
                    starts.span(),
                    Some(", so no walk starts there"),
                )
            }?;
            let biased =
                biases.map(|biases| Ok::<_, Error>((biases, store.sorted_rows()?))).transpose()?;
            let out =
                Buffer::unfilled(device, starts.len().saturating_mul(length.saturating_add(1)))?;
            let walks = Walks {
                graph: store.view(),
                edge_type,
                weighted: options.weighted,
                first_index: store.schema.type_starts()[node_type as usize],
                starts: starts.span(),
                length,
                random: Generator::new(seed),
                out: Column::plain(out.span()),
            };
            // SAFETY: every start is known, and the output has a row for each.
            unsafe {
                match biased {
                    Some((biases, rows)) => device
                        .for_each(starts.len(), BiasedWalks { walks, sorted: rows.view(), biases }),
                    None => device.for_each(starts.len(), walks),
                }
            }?;
            Ok(out)
        })
    }
}
