//! Fetching the feature rows of nodes.

use gpu_kernels::graph::gather::GatherRows;
use gpu_kernels::primitives::column::Column;

use super::store::{Graph, Id};
use crate::error::check_length;
use crate::{Buffer, Element, Input, Result};

impl<I: Id> Graph<I> {
    /// The rows of `features` that belong to `nodes`, one after another.
    ///
    /// `features` has a row of `width` elements for each node of the graph, in order of id. Keep it
    /// in a [`Buffer`], which may be [pinned](Buffer::pinned): from a slice, all of it is uploaded for each call.
    ///
    /// ```
    /// # use warpwright::{Device, graph::{Graph, GraphOptions}};
    /// let graph = Graph::<u32>::from_edges(&Device::auto(), [0, 0, 2], [1, 2, 3], GraphOptions::new())?;
    /// assert_eq!(graph.gather([3, 0], [0_u8, 1, 10, 11, 20, 21, 30, 31], 2)?.to_vec()?, [30, 31, 0, 1]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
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
        self.gather_of_type(self.store.schema.node_type(None)?, nodes, features, width)
    }

    /// As [`gather`](Self::gather), for nodes of one type. `features` has a row for each node of that type.
    pub fn gather_of_type<T: Element>(
        &self,
        node_type: u32,
        nodes: impl Input<I>,
        features: impl Input<T>,
        width: usize,
    ) -> Result<Buffer<T>> {
        let device = self.device();
        let schema = &self.store.schema;
        let before = schema.node_type(Some(node_type))? as usize;
        let count = self.store.nodes_of_type(node_type);
        device.call(|| {
            let nodes = device.stage(&nodes)?;
            let features = device.stage(&features)?;
            check_length(
                "features, a row for each node",
                features.len(),
                count.saturating_mul(width),
            )?;
            let rows = Buffer::unfilled(device, nodes.len())?;
            // SAFETY: there is an index for each node, and the type exists.
            unsafe {
                self.store.look_up(
                    nodes.whole(),
                    node_type,
                    rows.span(),
                    Some(", so it has no features"),
                )
            }?;

            let out = Buffer::<T>::unfilled(device, nodes.len().saturating_mul(width))?;
            let matrix = features.span().cast::<u8>();
            let row_bytes = width.saturating_mul(size_of::<T>());
            let unit = [16, 4]
                .into_iter()
                .find(|&unit| (row_bytes | matrix.start().addr()).is_multiple_of(unit))
                .unwrap_or(1);
            let gather = GatherRows {
                matrix,
                rows: Column::plain(rows.span()),
                first_row: schema.type_starts()[before],
                out: out.span().cast(),
                units: row_bytes / unit,
                unit,
            };
            // SAFETY: every row is that of a known node, and both matrices are aligned for the
            // unit.
            unsafe { device.for_each(nodes.len() * gather.units, gather) }.map(|()| out)
        })
    }
}
