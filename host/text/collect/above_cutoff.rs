//! Listing every pair of a grid that passes the cutoff.

use gpu_kernels::text::{Found, PairList, Unpack};

use super::PairFeed;
use crate::pieces::Budget;
use crate::text::tuning::{HELD_MATCHES, HOST_SORT};
use crate::text::verify::Thresholds;
use crate::{Buffer, Result};

/// The most pairs in a list. Each takes up to 64 bytes while it is sorted.
pub(crate) fn capacity(budget: Budget) -> usize {
    HELD_MATCHES.min(budget.bytes / 4 / 64).max(1)
}

/// The queries of the next block, after so many `queries` have `listed` so many pairs. Blocks grow again as
/// soon as matches thin out.
pub(crate) fn next_queries(queries: usize, listed: usize, budget: Budget) -> usize {
    (queries * capacity(budget) / (2 * listed).max(1)).min(4 * queries)
}

/// The matches, by query and then by target; or `None` if several queries have too many.
pub(crate) fn list(pairs: PairFeed, budget: Budget) -> Result<Option<Vec<Found>>> {
    let PairFeed { device, mut sink, counts: [queries, targets], bounds, verify, .. } = pairs;
    let capacity = if queries == 1 { targets } else { capacity(budget).min(queries * targets) };
    let keys = Buffer::unfilled(device, capacity)?;
    let values = Buffer::unfilled(device, capacity)?;
    let count = Buffer::zeroed(device, 1)?;
    let [query_bits, target_bits] = bounds.map(|bound| bound.next_power_of_two().ilog2());
    sink.list =
        PairList { keys: keys.span(), values: values.span(), count: count.span(), target_bits };
    verify(sink, Thresholds::all(sink.cutoff), 1)?;
    let count = count.download()?[0] as usize;
    if count > capacity {
        return Ok(None);
    }

    let [mut keys, mut values] = [keys, values].map(|list| list.truncate(count));
    if count > HOST_SORT {
        device.sort(&mut keys, &mut values, query_bits + target_bits)?;
    }
    let found = Buffer::unfilled(device, count)?;
    sink.list = PairList { keys: keys.span(), values: values.span(), ..sink.list };
    // SAFETY: the list has this many pairs, and so has `found`.
    unsafe { device.for_each(count, Unpack(sink, found.span())) }?;
    let mut found = found.download()?;
    if count <= HOST_SORT {
        found.sort_unstable_by_key(|found| (found.query, found.target));
    }
    Ok(Some(found))
}
