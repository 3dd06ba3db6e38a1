//! Listing every pair of a grid that passes the cutoff.

use gpu_kernels::text::select::{Found, Unpack};
use gpu_kernels::text::sink::{PairList, Sink};

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::tuning::{HELD_MATCHES, HOST_SORT};
use crate::text::verify::Grid;

/// The most pairs in a list. Each takes up to 64 bytes while it is sorted.
pub(crate) fn capacity(budget: Budget) -> usize {
    HELD_MATCHES.min(budget.bytes / 4 / 64).max(1)
}

/// The queries of the next block, after so many `queries` have `listed` so many pairs. Blocks grow again as
/// soon as matches thin out.
pub(crate) fn next_queries(queries: usize, listed: usize, budget: Budget) -> usize {
    (queries * capacity(budget) / (2 * listed).max(1)).min(4 * queries)
}

/// The matches of a grid whose sink has no output yet; see [`list_pairs`].
pub(super) fn list(
    grid: Grid,
    verify: impl FnOnce(&Grid) -> Result<()>,
) -> Result<Option<Vec<Found>>> {
    let sides = [&grid.queries, &grid.targets];
    let size = ListSize {
        counts: sides.map(|side| side.count()),
        bounds: sides.map(|side| side.piece.range.len()),
        budget: grid.budget,
    };
    list_pairs(grid.env.device, grid.sink, size, |sink| verify(&Grid { sink, ..grid.clone() }))
}

/// What decides the size of a list.
pub(crate) struct ListSize {
    /// The number of queries, and the most targets that one of them meets.
    pub counts: [usize; 2],
    /// The indices of the queries and of the targets are below these.
    pub bounds: [usize; 2],
    pub budget: Budget,
}

/// The matches, by query and then by target; or `None` if several queries have too many. `verify` gets the
/// `sink` with a list, and hands it the pairs.
pub(crate) fn list_pairs(
    device: &Device,
    mut sink: Sink,
    ListSize { counts: [queries, targets], bounds, budget }: ListSize,
    verify: impl FnOnce(Sink) -> Result<()>,
) -> Result<Option<Vec<Found>>> {
    let capacity = if queries == 1 { targets } else { capacity(budget).min(queries * targets) };
    let (keys, values) = (Buffer::unfilled(device, capacity)?, Buffer::unfilled(device, capacity)?);
    let count = Buffer::zeroed(device, 1)?;
    let [query_bits, target_bits] = bounds.map(|bound| bound.next_power_of_two().ilog2());
    sink.list =
        PairList { keys: keys.span(), values: values.span(), count: count.span(), target_bits };
    verify(sink)?;
    let count = count.download()?[0] as usize;
    if count > capacity {
        return Ok(None);
    }

    let (mut keys, mut values) = (keys.truncate(count), values.truncate(count));
    if count > HOST_SORT {
        device.sort(&mut keys, &mut values, query_bits + target_bits)?;
    }
    let found = Buffer::unfilled(device, count)?;
    let unpack = Unpack {
        list: PairList { keys: keys.span(), values: values.span(), ..sink.list },
        found: found.span(),
        first_query: sink.first_query,
        first_target: sink.first_target,
    };
    // SAFETY: the list has this many pairs, and so has `found`.
    unsafe { device.for_each(count, unpack) }?;
    let mut found = found.download()?;
    if count <= HOST_SORT {
        found.sort_unstable_by_key(|found| (found.query, found.target));
    }
    Ok(Some(found))
}
