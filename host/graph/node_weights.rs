//! The weights by which negatives are drawn.

use std::fmt;
use std::sync::{Arc, Weak};

use gpu_kernels::device::Span;
use gpu_kernels::graph::layout::EdgeWeights;
use gpu_kernels::graph::negatives::OrderNodeWeights;
use gpu_kernels::graph::weighted::SumTree;

use super::store::{Adjacency, Graph, Id};
use super::weights::sum_tree;
use crate::error::check_length;
use crate::{Buffer, Error, Input, Result};

/// A weight for each node of one type in one graph, ready for [drawing negatives](super::Seeds::target_weights).
pub struct NodeWeights {
    graph: Weak<Adjacency>,
    node_type: u32,
    weights: Buffer<f64>,
    sums: Buffer<f64>,
}

impl NodeWeights {
    /// The tree of some weights for one end of links, or an empty one without.
    pub(super) fn tree(
        weights: Option<&Self>,
        store: &Adjacency,
        node_type: u32,
    ) -> Result<SumTree> {
        let Some(own) = weights else { return Ok(SumTree::new(doubles(Span::EMPTY), Span::EMPTY)) };
        if !std::ptr::eq(own.graph.as_ptr(), store) {
            return Err(Error::invalid("the weights of the negatives are those of another graph"));
        }
        if own.node_type != node_type {
            return Err(Error::invalid(format!(
                "the weights of the negatives are for node type {}, but that end of the links has type {node_type}",
                own.node_type
            )));
        }
        Ok(SumTree::new(doubles(own.weights.span()), own.sums.span()))
    }
}

fn doubles(double: Span<f64>) -> EdgeWeights {
    EdgeWeights { single: Span::EMPTY, double }
}

impl<I: Id> Graph<I> {
    /// Prepares a weight for each node of one type, in order of id. The type need not be named if there is only one.
    ///
    /// ```
    /// use warpwright::graph::{Graph, GraphOptions, Negatives, SampleOptions, Sampler, Seeds};
    ///
    /// let graph = Graph::<u32>::from_edges(&warpwright::Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// let weights = graph.node_weights(None, [0.0, 5.0, 0.0, 1.0])?;
    /// let seeds = Seeds::links(&[0], &[1]).negatives(Negatives::Targets(1)).target_weights(&weights);
    /// let batch = Sampler::new(&graph, [0], SampleOptions::new())?.sample_around(seeds, 42)?;
    /// assert_eq!(batch.nodes.to_vec()?, [0, 1, 3]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Each weight must be finite and not negative, and some must be positive.
    pub fn node_weights(
        &self,
        node_type: Option<u32>,
        weights: impl Input<f64>,
    ) -> Result<NodeWeights> {
        let store = &*self.store;
        let device = self.device();
        let node_type = store.schema.node_type(node_type)?;
        let len = store.nodes_of_type(node_type);
        device.call(|| {
            // The copy is what is checked, so that nothing can change it afterwards.
            let given = device.stage(&weights)?.into_buffer()?;
            check_length("weights, one for each node", given.len(), len)?;
            let first = store.schema.type_starts()[node_type as usize] as usize;
            let report = Buffer::zeroed(device, 2)?;
            let check = OrderNodeWeights {
                given: given.span(),
                by_time: if store.by_time.is_empty() {
                    Span::EMPTY
                } else {
                    store.by_time.span().part(first, len)
                },
                report: report.span(),
                ordered: Span::EMPTY,
            };
            // SAFETY: there is a weight for each node.
            unsafe { device.for_each(len, check) }?;
            match report.download()?[..] {
                [0, 0] => return Err(Error::invalid("no node has a positive weight")),
                [bad, _] if bad != 0 => {
                    return Err(Error::invalid(format!(
                        "the node at position {} has a weight that is negative or not finite",
                        !bad
                    )));
                }
                _ => {}
            }
            let weights = Buffer::unfilled(device, len)?;
            // SAFETY: as above, and the weights are complete before they are summed.
            let sums = unsafe {
                device.for_each(len, OrderNodeWeights { ordered: weights.span(), ..check })?;
                sum_tree(device, doubles(weights.span()))?
            };
            Ok(NodeWeights { graph: Arc::downgrade(&self.store), node_type, weights, sums })
        })
    }
}

impl fmt::Debug for NodeWeights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("NodeWeights");
        fields.field("node_type", &self.node_type).field("len", &self.weights.len()).finish()
    }
}
