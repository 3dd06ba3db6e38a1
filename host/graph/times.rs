//! Putting edges and nodes in order of time.

use gpu_kernels::device::Span;
use gpu_kernels::graph::build::{ClearTimes, TimeKeys, report};

use super::store::{Adjacency, choose_type};
use crate::error::check_length;
use crate::{Buffer, BufferSlice, Error, Result, reserve};

/// Returns the indices of `times` in order of time, with ties in order of index. `name` describes
/// an index for an error message.
pub(super) fn order_of(
    times: BufferSlice<'_, i64>,
    name: impl FnOnce(u64) -> String,
) -> Result<Buffer<u64>> {
    let device = times.device();
    let len = times.len();
    let mut keys = Buffer::unfilled(device, len)?;
    let mut order = Buffer::unfilled(device, len)?;
    let report = Buffer::zeroed(device, report::WORDS)?;
    // SAFETY: there is a key and a value for each time.
    unsafe {
        device.for_each(
            len,
            TimeKeys {
                times: times.span(),
                keys: keys.span(),
                values: order.span(),
                report: report.span(),
            },
        )
    }?;
    match report.download()?[report::BAD_TIME] {
        0 => device.sort(&mut keys, &mut order, u64::BITS).map(|()| order),
        bad => Err(Error::invalid(format!("{} has no time: it is i64::MIN", name(!bad)))),
    }
}

/// For each of `count` node or edge types, whether it is among the `named` ones.
fn flags(what: &str, named: &[u32], count: usize) -> Result<Vec<bool>> {
    let mut flags = reserve::filled(count, false)?;
    for &one in named {
        flags[choose_type(what, Some(one), count)? as usize] = true;
    }
    Ok(flags)
}

impl Adjacency {
    /// Records which edge types have no times.
    fn set_untimed(&mut self, untimed: Vec<bool>) -> Result<()> {
        self.untimed = Buffer::upload(self.device(), &untimed)?;
        self.schema.untimed = untimed;
        Ok(())
    }

    /// Overwrites the `times` of the edges whose types are `untimed`.
    ///
    /// # Safety
    ///
    /// `types` is empty, or live with a valid type for each time. No user holds the times.
    pub unsafe fn clear_edge_times(
        &mut self,
        times: &Buffer<i64>,
        types: Span<u32>,
        untimed: &[u32],
    ) -> Result<()> {
        self.set_untimed(flags("edge", untimed, self.type_count)?)?;
        let untimed = self.untimed.span();
        let clear = ClearTimes { times: times.span(), types, type_starts: Span::EMPTY, untimed };
        // SAFETY: the caller's contract, and there is a flag for each type.
        unsafe { self.device().for_each(times.len(), clear) }
    }

    /// Overwrites the `times` of the nodes whose types are `untimed`. Edges that lead to those have no times.
    fn clear_node_times(&mut self, times: &Buffer<i64>, untimed: &[u32]) -> Result<()> {
        let node_flags = flags("node", untimed, self.schema.node_types())?;
        let untimed = Buffer::upload(self.device(), &node_flags)?;
        let clear = ClearTimes {
            times: times.span(),
            types: Span::EMPTY,
            type_starts: self.type_starts.span(),
            untimed: untimed.span(),
        };
        // SAFETY: there is a time for each node, and a flag for each node type.
        unsafe { self.device().for_each(times.len(), clear) }?;
        let schema = &self.schema;
        self.set_untimed(reserve::from_fn(self.type_count, |edge_type| {
            let (from, to) = schema.ends_of(edge_type as u32);
            node_flags[if schema.incoming { from } else { to } as usize]
        })?)
    }

    /// Gives the nodes their `times`, apart from those whose types are `untimed`.
    pub fn add_node_times(&mut self, times: Buffer<i64>, untimed: &[u32]) -> Result<()> {
        check_length("node times", times.len(), self.nodes)?;
        if !untimed.is_empty() {
            self.clear_node_times(&times, untimed)?;
        }
        let is_typed = !self.schema.node_counts.is_empty();
        let starts = if is_typed { self.schema.type_starts() } else { vec![0, self.nodes as u64] };
        let order = |(kind, ends): (usize, &[u64])| {
            let name = |at| {
                if is_typed {
                    format!("node {at} of type {kind}")
                } else {
                    format!("the node at position {at}")
                }
            };
            order_of(times.slice(ends[0] as usize..ends[1] as usize)?, name)
        };
        let orders: Vec<_> = starts.windows(2).enumerate().map(order).collect::<Result<_>>()?;
        self.by_time =
            Buffer::joined(times.device(), &Vec::from_iter(orders.iter().map(Buffer::whole)))?;
        self.node_times = times;
        Ok(())
    }
}
