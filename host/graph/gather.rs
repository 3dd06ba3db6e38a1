//! Fetching the feature rows of nodes.

use gpu_kernels::graph::gather::{GatherRows, Translate};
use gpu_kernels::primitives::column::Column;

use super::store::{Graph, NodeId};
use crate::buffer::Buffer;
use crate::error::{Error, Result, check_length};
use crate::input::Input;
use crate::slice::Element;

impl<I: NodeId> Graph<I> {
    /// The rows of `features` that belong to `nodes`, one after another.
    ///
    /// `features` has a row of `width` elements for each node of the graph, in order of id. Keep it
    /// in a [`Buffer`]: on the host, all of it is uploaded for each call.
    ///
    /// # Errors
    ///
    /// A node that is not in the graph has no row, and is an error.
    pub fn gather<T: Element>(
        &self,
        nodes: impl Input<I>,
        features: impl Input<T>,
        width: usize,
    ) -> Result<Buffer<T>> {
        let device = self.device();
        device.call(|| {
            let (nodes, features) = (device.stage(&nodes)?, device.stage(&features)?);
            check_length(
                "features, a row for each node",
                features.len(),
                self.node_count().saturating_mul(width),
            )?;
            let (rows, unknown) =
                (Buffer::unfilled(device, nodes.len())?, Buffer::zeroed(device, 1)?);
            let translate = Translate {
                unknown: unknown.span(),
                ..self.store.translate(Column::plain(nodes.span()), rows.span())
            };
            // SAFETY: there is a row number for each node.
            unsafe { device.for_each(nodes.len(), translate) }?;
            if let first @ 1.. = unknown.download()?[0] {
                // SAFETY: the kernel recorded a position among the nodes.
                let id: u64 =
                    unsafe { device.download(nodes.span().part(!first as usize, 1)) }?[0].into();
                return Err(Error::invalid(format!(
                    "node {id} is not in the graph, so it has no features"
                )));
            }

            let out = Buffer::<T>::unfilled(device, nodes.len().saturating_mul(width))?;
            let (matrix, row_bytes) =
                (features.span().cast::<u8>(), width.saturating_mul(size_of::<T>()));
            let unit = [16, 4]
                .into_iter()
                .find(|unit| (row_bytes | matrix.start().addr()) % unit == 0)
                .unwrap_or(1);
            let gather = GatherRows {
                matrix,
                rows: Column::plain(rows.span()),
                out: out.span().cast(),
                units: row_bytes / unit,
                unit,
            };
            // SAFETY: every row number is a node's, and both matrices are aligned for the unit.
            unsafe { device.for_each(nodes.len() * gather.units, gather) }.map(|()| out)
        })
    }
}
