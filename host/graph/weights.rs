//! The sums by which weighted draws are made.

use gpu_kernels::device::Span;
use gpu_kernels::graph::build::QuantizeWeights;
use gpu_kernels::graph::tuning::TREE_BITS;
use gpu_kernels::graph::weighted::{SumLevel, SumTree};

use super::store::Adjacency;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::primitives::Scanner;

impl Adjacency {
    /// Completes a graph whose rows and weights are in place.
    pub fn add_weight_sums(&mut self, has_zero_weight: bool) -> Result<()> {
        let device = &self.device().clone();
        let len = self.neighbors.len();
        self.cumulative = Buffer::unfilled(device, len + 1)?;
        self.positive = Buffer::unfilled(device, if has_zero_weight { len + 1 } else { 0 })?;
        self.weight_tree = Buffer::unfilled(device, 2 * (len >> TREE_BITS))?;
        let row_maxima = Buffer::zeroed(device, len)?;
        let scanner = Scanner::new(device)?;
        let graph = self.view();
        // SAFETY: the rows are complete, each array has an element for each edge, and the tree for each sum.
        unsafe {
            for scale in [false, true] {
                device.for_each(
                    len,
                    QuantizeWeights { graph, row_maxima: row_maxima.span(), scale },
                )?;
            }
            for level in 1..=len.max(1).ilog2() / TREE_BITS {
                device.for_each(
                    len >> (level * TREE_BITS),
                    SumLevel { tree: SumTree::of(&graph, Span::EMPTY), level },
                )?;
            }
        }
        let mut sums =
            [&self.cumulative, &self.positive].into_iter().filter(|amounts| !amounts.is_empty());
        sums.try_for_each(|amounts| scanner.offsets(amounts).map(drop))
    }
}
