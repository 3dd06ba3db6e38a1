//! Listing every pair of a grid that passes the cutoff.

use gpu_kernels::text::select::{Found, Unpack};
use gpu_kernels::text::sink::PairList;

use crate::buffer::Buffer;
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::tuning::{HELD_MATCHES, HOST_SORT};
use crate::text::verify::Grid;

/// The most pairs in a list. Each takes up to 64 bytes while it is sorted.
pub(super) fn capacity(budget: Budget) -> usize {
    HELD_MATCHES.min(budget.bytes / 4 / 64).max(1)
}

/// The matches, by query and then by target; or `None` if several queries have too many. The grid's sink
/// has no output yet, and `verify` hands it the pairs.
pub(super) fn list(
    mut grid: Grid,
    verify: impl FnOnce(&Grid) -> Result<()>,
) -> Result<Option<Vec<Found>>> {
    let device = grid.env.device;
    let (queries, targets) = (grid.queries.count(), grid.targets.count());
    let capacity =
        if queries == 1 { targets } else { capacity(grid.budget).min(queries * targets) };
    let (keys, values) = (Buffer::unfilled(device, capacity)?, Buffer::unfilled(device, capacity)?);
    let count = Buffer::zeroed(device, 1)?;
    let [query_bits, target_bits] = [&grid.queries, &grid.targets]
        .map(|side| side.piece.range.len().next_power_of_two().ilog2());
    grid.sink.list =
        PairList { keys: keys.span(), values: values.span(), count: count.span(), target_bits };
    verify(&grid)?;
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
        list: PairList { keys: keys.span(), values: values.span(), ..grid.sink.list },
        found: found.span(),
        first_query: grid.sink.first_query,
        first_target: grid.sink.first_target,
    };
    // SAFETY: the list has this many pairs, and so has `found`.
    unsafe { device.for_each(count, unpack) }?;
    let mut found = found.download()?;
    if count <= HOST_SORT {
        found.sort_unstable_by_key(|found| (found.query, found.target));
    }
    Ok(Some(found))
}
