//! The sums by which weighted draws are made.

use gpu_kernels::graph::build::QuantizeWeights;
use gpu_kernels::graph::layout::EdgeWeights;
use gpu_kernels::graph::tuning::TREE_BITS;
use gpu_kernels::graph::weighted::{SumLevel, SumTree};

use super::store::Adjacency;
use crate::primitives::Scanner;
use crate::{Buffer, Device, Result};

/// Returns the sums of a [`SumTree`] over `weights`.
///
/// # Safety
///
/// The weights are live on `device`.
pub(super) unsafe fn sum_tree(device: &Device, weights: EdgeWeights) -> Result<Buffer<f64>> {
    let len = weights.len();
    let sums = Buffer::unfilled(device, 2 * (len >> TREE_BITS))?;
    let tree = SumTree::new(weights, sums.span());
    for level in 1..=len.max(1).ilog2() / TREE_BITS {
        // SAFETY: the caller's contract, and the tree has an element for each sum.
        unsafe { device.for_each(len >> (level * TREE_BITS), SumLevel { tree, level }) }?;
    }
    Ok(sums)
}

impl Adjacency {
    /// Completes a graph whose rows and weights are in place.
    pub fn add_weight_sums(&mut self, has_zero_weight: bool) -> Result<()> {
        let device = &self.device().clone();
        let len = self.neighbors.len();
        self.cumulative = Buffer::unfilled(device, len + 1)?;
        self.positive = Buffer::unfilled(device, if has_zero_weight { len + 1 } else { 0 })?;

        let row_maxima = Buffer::zeroed(device, len)?;
        let scanner = Scanner::new(device)?;
        let graph = self.view();
        // SAFETY: the rows are complete, and each array has an element for each edge.
        unsafe {
            for scale in [false, true] {
                device.for_each(
                    len,
                    QuantizeWeights { graph, row_maxima: row_maxima.span(), scale },
                )?;
            }
            self.weight_tree = sum_tree(device, graph.weights)?;
        }
        let mut sums =
            [&self.cumulative, &self.positive].into_iter().filter(|amounts| !amounts.is_empty());
        sums.try_for_each(|amounts| scanner.offsets(amounts).map(drop))
    }
}
