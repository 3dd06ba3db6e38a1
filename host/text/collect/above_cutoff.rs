//! View every pair that reaches the cutoff.

use gpu_kernels::text::select::{Found, Unpack};
use gpu_kernels::text::sink::{List, Sink};

use super::step::Step;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::pieces::Budget;
use crate::text::tuning::{HELD_MATCHES, HOST_SORT};
use crate::text::verify::Thresholds;

/// The most pairs in a list. Each takes up to 64 bytes while it is sorted.
pub(super) fn room(budget: Budget) -> usize {
    HELD_MATCHES.min(budget.bytes / 4 / 64).max(1)
}

/// The matches, by query and then by target; or `None` if several queries have too many.
pub(super) fn all(step: &Step) -> Result<Option<Vec<Found>>> {
    let (device, queries, targets) =
        (step.device, step.queries.side().count(), step.targets.side().count());
    let room = if queries == 1 { targets } else { room(step.budget).min(queries * targets) };
    let (keys, values) = (Buffer::unfilled(device, room)?, Buffer::unfilled(device, room)?);
    let (count, bits) =
        (Buffer::zeroed(device, 1)?, |count: usize| count.next_power_of_two().ilog2());
    let list = List {
        keys: keys.span(),
        values: values.span(),
        count: count.span(),
        target_bits: bits(targets),
    };
    // SAFETY: the list's buffers are live, and its counter is zeroed.
    unsafe {
        step.compare(
            &step.targets.order,
            Sink { list, ..step.sink },
            Thresholds::all(step.sink.cutoff),
        )
    }?;
    let count = count.download()?[0] as usize;
    if count > room {
        return Ok(None);
    }

    let (mut keys, mut values) = (keys.truncate(count), values.truncate(count));
    if count > HOST_SORT {
        device.sort(&mut keys, &mut values, bits(queries) + bits(targets))?;
    }
    let found = Buffer::unfilled(device, count)?;
    let unpack = Unpack {
        list: List { keys: keys.span(), values: values.span(), ..list },
        found: found.span(),
        first_query: step.sink.first_query,
        first_target: step.sink.first_target,
    };
    // SAFETY: the list has this many pairs, and there is room for each.
    unsafe { device.for_each(count, unpack) }?;
    let mut found = found.download()?;
    if count <= HOST_SORT {
        found.sort_unstable_by_key(|found| (found.query, found.target));
    }
    Ok(Some(found))
}
