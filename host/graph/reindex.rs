//! Numbering nodes by first occurrence.

use gpu_kernels::device::Span;
use gpu_kernels::graph::reindex::{Centers, CountOffsets, Ids, Intern, NumberIds, Occurrences};
use gpu_kernels::primitives::column::Column;

use super::MAX_BATCH;
use super::store::Id;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result, check_limit};
use crate::input::Input;
use crate::primitives::{Scanner, salt};

/// Sampled edges, with their nodes numbered from 0.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reindexed<I> {
    /// The number of each edge's neighbour.
    pub src: Buffer<u32>,
    /// The number of each edge's centre.
    pub dst: Buffer<u32>,
    /// The id of each number.
    pub nodes: Buffer<I>,
}

/// Numbers the centres first, and then new neighbours by first occurrence. A repeated centre keeps
/// the number of its first.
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
    centers: impl Input<I>,
    neighbors: impl Input<I>,
    counts: impl Input<u64>,
) -> Result<Reindexed<I>> {
    device.call(|| {
        let centers = device.stage(&centers)?;
        let neighbors = device.stage(&neighbors)?;
        let counts = device.stage(&counts)?;
        let front_len = centers.len();
        let edges = neighbors.len();
        check_limit("the number of counts", counts.len(), MAX_BATCH)?;
        if !counts.len().is_multiple_of(front_len) {
            let counts = counts.len();
            return Err(Error::invalid(format!(
                "{counts} counts are not one for each of {front_len} centres and each type"
            )));
        }
        let scanner = Scanner::new(device)?;
        let offsets = Buffer::unfilled(device, counts.len())?;
        let src = Buffer::<u32>::unfilled(device, edges)?;
        let dst = Buffer::unfilled(device, edges)?;
        let total = Buffer::unfilled(device, 1)?;
        let ids = Ids {
            front: Column::plain(centers.span()),
            front_len,
            back: Column::plain(neighbors.span()),
        };
        // SAFETY: the inputs are staged, and the counts are checked before they are used.
        unsafe {
            let (numbers, nodes) = number(device, ids, front_len + edges, &scanner, total.span())?;
            if scanner.total(
                counts.len(),
                CountOffsets { counts: counts.span(), offsets: offsets.span() },
            )? != edges
            {
                return Err(Error::invalid(format!(
                    "the counts do not add up to the {edges} neighbours"
                )));
            }
            device.queue().copy(numbers.span().skip(front_len).cast(), src.span().cast())?;
            device.for_each(
                edges,
                Centers {
                    offsets: offsets.span(),
                    numbers: numbers.span().part(0, front_len),
                    out: dst.span(),
                },
            )?;
            Ok(Reindexed { src, dst, nodes: nodes.truncate(total.download()?[0] as usize) })
        }
    })
}

/// A hash table for so many ids.
pub(super) fn vacant_table(device: &Device, ids: usize) -> Result<Buffer<u32>> {
    let table = Buffer::unfilled(device, 2 * ids)?;
    table.fill_bytes(0xFF).map(|()| table)
}

/// The number of each of `len` ids, and the id of each number with room to spare. How many numbers
/// there are is left in `total`.
///
/// # Safety
///
/// The ids and `total` are live on `device`.
pub(super) unsafe fn number<I: Id>(
    device: &Device,
    ids: Ids,
    len: usize,
    scanner: &Scanner,
    total: Span<u64>,
) -> Result<(Buffer<u32>, Buffer<I>)> {
    check_limit("the size of a batch", len, MAX_BATCH)?;
    let table = vacant_table(device, len)?;
    let numbers = Buffer::unfilled(device, len)?;
    let distinct = Buffer::unfilled(device, len)?;
    let interned = Intern {
        ids,
        salt: salt(),
        occurrences: Occurrences { table: table.span(), places: numbers.span() },
    };
    // SAFETY: the caller's contract; the table is vacant and twice as long as the ids.
    unsafe {
        device.for_each(len, interned)?;
        scanner.run(
            len,
            NumberIds { interned, distinct: Column::plain(distinct.span()) },
            total,
        )?;
        device.for_each(len, interned.occurrences)?;
    }
    Ok((numbers, distinct))
}
