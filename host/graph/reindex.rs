//! Reindexing: giving nodes local ids in order of first occurrence.

use gpu_kernels::device::Span;
use gpu_kernels::graph::reindex::{
    AssignLocalIds, ChainedIds, CountOffsets, EdgeDestinations, Intern, Occurrences,
};
use gpu_kernels::primitives::column::Column;

use super::MAX_BATCH;
use super::store::Id;
use crate::error::check_limit;
use crate::primitives::{Scanner, salt};
use crate::{Buffer, Device, Error, Input, Result};

/// Sampled edges, whose nodes have local ids from 0.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reindexed<I> {
    /// The local id of each edge's neighbour.
    pub src: Buffer<u32>,
    /// The local id of the node that each edge was drawn for.
    pub dst: Buffer<u32>,
    /// The node that each local id stands for.
    pub nodes: Buffer<I>,
}

/// Gives local ids to the nodes that were sampled for, and then to their new neighbours in order of
/// first occurrence. A repeated input node keeps its first local id.
///
/// `neighbors` and `counts` are laid out as in [`Sampled`](super::Sampled), for any number of types.
///
/// ```
/// let device = warpwright::Device::auto();
/// let edges = warpwright::graph::reindex(&device, [0_u64, 1, 2], [8, 9, 0, 4, 7, 6, 7], [2, 3, 2])?;
/// assert_eq!(edges.src.to_vec()?, [3, 4, 0, 5, 6, 7, 6]);
/// assert_eq!(edges.dst.to_vec()?, [0, 0, 1, 1, 1, 2, 2]);
/// assert_eq!(edges.nodes.to_vec()?, [0, 1, 2, 8, 9, 4, 7, 6]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn reindex<I: Id>(
    device: &Device,
    input_nodes: impl Input<I>,
    neighbors: impl Input<I>,
    counts: impl Input<u64>,
) -> Result<Reindexed<I>> {
    device.call(|| {
        let input_nodes = device.stage(&input_nodes)?;
        let neighbors = device.stage(&neighbors)?;
        let counts = device.stage(&counts)?;
        let front_len = input_nodes.len();
        let edges = neighbors.len();
        check_limit("the number of counts", counts.len(), MAX_BATCH)?;
        if !counts.len().is_multiple_of(front_len) {
            let counts = counts.len();
            return Err(Error::invalid(format!(
                "{counts} counts are not one for each of {front_len} input nodes and each type"
            )));
        }
        let scanner = Scanner::new(device)?;
        let offsets = Buffer::unfilled(device, counts.len())?;
        let src = Buffer::<u32>::unfilled(device, edges)?;
        let dst = Buffer::unfilled(device, edges)?;
        let total = Buffer::unfilled(device, 1)?;
        let ids = ChainedIds {
            front: Column::plain(input_nodes.span()),
            front_len,
            back: Column::plain(neighbors.span()),
        };
        // SAFETY: the inputs are staged, and the counts are checked before they are used.
        unsafe {
            let (local_ids, nodes) =
                assign_local_ids(device, ids, front_len + edges, &scanner, total.span())?;
            if scanner.total(
                counts.len(),
                CountOffsets { counts: counts.span(), offsets: offsets.span() },
            )? != edges
            {
                return Err(Error::invalid(format!(
                    "the counts do not add up to the {edges} neighbours"
                )));
            }
            device.queue().copy(local_ids.span().skip(front_len).cast(), src.span().cast())?;
            device.for_each(
                edges,
                EdgeDestinations {
                    offsets: offsets.span(),
                    local_ids: local_ids.span().part(0, front_len),
                    out: dst.span(),
                },
            )?;
            Ok(Reindexed { src, dst, nodes: nodes.truncate(total.download()?[0] as usize) })
        }
    })
}

/// Allocates an empty hash table for so many ids.
pub(super) fn vacant_table(device: &Device, ids: usize) -> Result<Buffer<u32>> {
    let table = Buffer::unfilled(device, 2 * ids)?;
    table.fill_bytes(0xFF).map(|()| table)
}

/// Returns the local id for each of `len` ids, and the distinct ids in order of local id. The
/// second buffer has spare capacity, and the number of distinct ids is left in `total`.
///
/// # Safety
///
/// The ids and `total` are live on `device`.
pub(super) unsafe fn assign_local_ids<I: Id>(
    device: &Device,
    ids: ChainedIds,
    len: usize,
    scanner: &Scanner,
    total: Span<u64>,
) -> Result<(Buffer<u32>, Buffer<I>)> {
    check_limit("the size of a batch", len, MAX_BATCH)?;
    let table = vacant_table(device, len)?;
    let local_ids = Buffer::unfilled(device, len)?;
    let distinct = Buffer::unfilled(device, len)?;
    let interned = Intern {
        ids,
        salt: salt(),
        occurrences: Occurrences { table: table.span(), slots: local_ids.span() },
    };
    // SAFETY: the caller's contract; the table is vacant and twice as long as the ids.
    unsafe {
        device.for_each(len, interned)?;
        scanner.run(
            len,
            AssignLocalIds { interned, distinct: Column::plain(distinct.span()) },
            total,
        )?;
        device.for_each(len, interned.occurrences)?;
    }
    Ok((local_ids, distinct))
}
