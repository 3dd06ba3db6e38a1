//! Induced subgraphs: the last step of a batch that asks for one, and the public calls.

use gpu_kernels::device::Span;
use gpu_kernels::graph::induced::{InternMembers, KeepInduced, Members, WriteInduced};
use gpu_kernels::graph::sample::HopView;
use gpu_kernels::graph::tuning::INDUCED_DEGREE;
use gpu_kernels::primitives::hash::Generator;

use super::batch::{Batch, Hop};
use super::neighbors::HopPlan;
use super::options::SampleOptions;
use super::prepared::PreparedSeeds;
use super::reindex::vacant_table;
use super::sampler::Sampler;
use super::seeds::Seeds;
use super::segments::Segments;
use super::store::{Graph, Id};
use crate::error::check_length;
use crate::primitives::{Scanner, salt};
use crate::{Buffer, Input, Result};

/// The search for the edges between the nodes of a batch.
pub(super) struct InducedSearch<'a> {
    /// A hop that takes all edges.
    pub plan: &'a HopPlan,
    pub scanner: &'a Scanner,
    /// That hop, for all nodes of the batch.
    pub hop: HopView,
    /// An upper bound on those nodes.
    pub nodes: usize,
    /// The most edges that memory is allocated for before they are counted.
    pub max_by_bound: usize,
}

impl InducedSearch<'_> {
    /// Returns the edges, and leaves their `sizes` on the device.
    ///
    /// # Safety
    ///
    /// `sizes` and the hop's spans are live, but for its offsets, its list and its edge count.
    pub unsafe fn run(self, sizes: Span<u64>) -> Result<Hop> {
        let Self { plan, scanner, nodes, .. } = self;
        let device = plan.device();
        // Most look-ups miss, and a miss ends sooner in a table that is mostly vacant.
        let table = vacant_table(device, 4 * nodes)?;
        let total = Buffer::unfilled(device, 1)?;
        // SAFETY: the caller's contract. Each output is as long as was counted.
        unsafe {
            let hop = HopView { edge_count: total.span(), ..self.hop };
            let segments = Segments::count(plan, scanner, hop, nodes)?;
            let members = Members { hop: segments.hop, table: table.span(), salt: salt() };
            device.for_each(nodes, InternMembers(members))?;
            let candidates = plan.max_edges(nodes, members.hop.offsets.len());
            let keep = |kept| scanner.total(candidates, KeepInduced { members, kept });
            let mut kept =
                Buffer::unfilled(device, (INDUCED_DEGREE * nodes).min(self.max_by_bound))?;
            let len = keep(kept.span())?;
            if len > kept.len() {
                kept = Buffer::unfilled(device, len)?;
                keep(kept.span())?;
            }

            let src = Buffer::unfilled(device, len)?;
            let dst = Buffer::unfilled(device, len)?;
            let edge_ids = plan.edge_ids(len)?;
            let write = WriteInduced {
                edges: KeepInduced { members, kept: kept.span().part(0, len) },
                src: src.span(),
                dst: dst.span(),
                edge_ids: edge_ids.as_ref().map_or(Span::EMPTY, Buffer::span),
                sizes,
            };
            device.for_each(len.max(hop.fanouts.len()), write)?;
            Ok(Hop::of_edges(src, dst, edge_ids))
        }
    }
}

impl<I: Id> Graph<I> {
    /// The subgraph that `nodes` induce, as a batch whose one hop has every edge between them, with its id.
    ///
    /// A node that is listed twice counts once. The time follows the sum of the nodes' degrees.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// let edges = graph.subgraph([2, 3, 0])?.edges(0)?;
    /// assert_eq!((edges.dst.to_vec()?, edges.src.to_vec()?), (vec![0, 2], vec![1, 0]));
    /// assert_eq!(edges.edge_ids.unwrap().to_vec()?, [2, 1]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Each node must be in the graph.
    pub fn subgraph(&self, nodes: impl Input<I>) -> Result<Batch<I>> {
        self.device().call(|| self.inducing()?.draw(Seeds::nodes(&nodes), Generator::new(0)))
    }

    /// As [`subgraph`](Self::subgraph), with a list of nodes for each node type.
    pub fn subgraph_by_type(&self, nodes: &[impl Input<I>]) -> Result<Batch<I>> {
        let device = self.device();
        check_length(
            "lists of nodes, one for each node type",
            nodes.len(),
            self.node_type_count(),
        )?;
        if let [all] = nodes {
            return self.subgraph(all);
        }
        device.call(|| {
            let lists = nodes.iter().map(|ids| device.stage(ids)).collect::<Result<Vec<_>>>()?;
            let indices = Buffer::unfilled(device, lists.iter().map(|ids| ids.len()).sum())?;
            let mut rest = indices.span();
            for (node_type, ids) in (0..).zip(&lists) {
                let within = format!(" as one of type {node_type}");
                // SAFETY: there is an index for each id, and the type exists.
                unsafe { self.store.look_up(ids.whole(), node_type, rest, Some(&within)) }?;
                rest = rest.skip(ids.len());
            }
            self.inducing()?.draw_prepared(&PreparedSeeds::of_indices(indices)?, Generator::new(0))
        })
    }

    fn inducing(&self) -> Result<Sampler<I>> {
        let options = SampleOptions::new().induced(true).edge_ids(true).known_seeds(true);
        Sampler::within_call(self, [0; 0], options)
    }
}
