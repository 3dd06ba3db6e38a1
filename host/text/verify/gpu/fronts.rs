//! Launching diagonal transition on parts that the host lays out: for their distances, and for their edits.

use std::cmp::Reverse;

use gpu_kernels::align::{
    Advance, DistanceSearch, Front, Part, STRIDE, SearchCosts, Trace, Trim, UNKNOWN,
};
use gpu_kernels::device::{Span, WARP};
use gpu_kernels::index::filter::Edits;

use crate::error::optional;
use crate::text::tuning::{
    BLOCK_DIAGONALS, CHECKPOINT_WORDS, FIRST_FRONTS, QUEUED_FRONTS, WARP_TRACED,
};
use crate::text::verify::Env;
use crate::{Buffer, Result};

/// The parts on the device, without their common ends.
pub unsafe fn trimmed(env: Env, parts: &[Part]) -> Result<Buffer<Part>> {
    let parts = Buffer::upload(env.device, parts)?;
    env.device.for_each_block(parts.len(), WARP, 0, Trim(parts.span())).map(|()| parts)
}

/// Launches `advance` on fronts of up to so many diagonals.
unsafe fn launch(env: Env, advance: Advance, widest: u32) -> Result<()> {
    let tiles = widest.min(2 * advance.to + 1).div_ceil(BLOCK_DIAGONALS);
    let advance = Advance { owned: BLOCK_DIAGONALS, tiles, ..advance };
    let threads = threads_for(BLOCK_DIAGONALS + 2 * STRIDE, advance.metric);
    let blocks = advance.parts.len() * tiles as usize;
    env.device.for_each_block(blocks, threads, advance.words(), advance)
}

/// A thread for each of those among so many `diagonals` that can be reached at once.
fn threads_for(diagonals: u32, metric: Edits) -> u32 {
    if metric == Edits::Indel { diagonals / 2 } else { diagonals }
}

/// What an [`attempt`] leaves behind.
pub struct Attempted {
    /// The length of each pair's common start.
    pub starts: Vec<u32>,
    parts: Buffer<Part>,
    /// The checkpoints of a lone pair, if all of them up to its distance are still there.
    checkpoints: Option<Buffer<i32>>,
}

impl Attempted {
    /// The edits of a lone pair whose `search` has ended, if they can be read from its checkpoints.
    pub unsafe fn edits(&self, env: Env, search: &DistanceSearch) -> Result<Option<Vec<u32>>> {
        let Some(checkpoints) = &self.checkpoints else { return Ok(None) };
        let DistanceSearch { distance, metric, .. } = *search;
        let edits = Buffer::unfilled(env.device, distance as usize)?;
        let parts = self.parts.span();
        let trace = Trace { parts, checkpoints: checkpoints.span(), edits: edits.span(), metric };
        let threads = threads_for(2 * STRIDE, metric);
        env.device.for_each_block(1, threads, Trace::words(distance), trace)?;
        edits.download().map(Some)
    }
}

/// Trims the pair of each search, and advances the fronts of all while they pay. A lone pair keeps its checkpoints
/// up to so many `traced` edits, if there is memory for them.
pub unsafe fn attempt(
    env: Env,
    searches: &mut [DistanceSearch],
    costs: SearchCosts,
    traced: u32,
) -> Result<Attempted> {
    let most = Vec::from_iter(searches.iter().map(|search| search.most_fronts(costs)));
    let highest = most.iter().copied().max().unwrap_or(0);
    let width = Front::words(2 * highest + 1);
    let mut parts = Vec::from_iter((0..).zip(&*searches).map(|(nth, search)| {
        let edits = if search.is_open() { search.allowed } else { 0 };
        Part { checkpoints: 2 * nth * width, width, ..Part::new(search.pair, 0, edits) }
    }));
    let mut on_device = trimmed(env, &parts)?;
    // Each part has a ring of so many checkpoints.
    let mut kept = if parts.len() == 1 { traced.min(highest).div_ceil(STRIDE) } else { 0 };
    kept = kept.min(CHECKPOINT_WORDS as u32 / width).max(2);
    let allocate =
        |kept: u32| optional(Buffer::unfilled(env.device, parts.len() * (kept * width) as usize));
    let mut checkpoints = allocate(kept)?;
    if checkpoints.is_none() && kept > 2 {
        kept = 2;
        checkpoints = allocate(kept)?;
    }
    let highest = if checkpoints.is_some() { highest } else { 0 };
    let rings = checkpoints.as_ref().map_or(Span::EMPTY, Buffer::span);
    let mut advance = Advance::new(Span::EMPTY, rings, searches[0].metric);
    let mut until = FIRST_FRONTS.min(highest);
    loop {
        let is_first = advance.to == 0;
        while advance.to < until {
            let Advance { to: from, written: read, .. } = advance;
            let to = until.min((from + 1).next_multiple_of(STRIDE));
            // The first look comes before the first stride ends, and borrows the place of the second.
            let written = if is_first { 1 } else { from / STRIDE % kept };
            advance = Advance { parts: on_device.span(), from, to, read, written, ..advance };
            // SAFETY: the caller's contract, and each part has a ring of checkpoints that are wide enough.
            unsafe { launch(env, advance, u32::MAX) }?;
        }
        parts = on_device.download()?;
        let edits = until;
        let mut has_changed = false;
        for ((search, part), &most) in searches.iter_mut().zip(&mut parts).zip(&most) {
            if is_first {
                *search = DistanceSearch::new(part.pair, search.metric, search.allowed);
            }
            if search.is_open() && part.found != UNKNOWN {
                search.distance = part.found;
            } else if search.is_open() && part.edits > 0 {
                let expected = search.expected(edits, part.farthest);
                let limit = most.min(highest).min(search.allowed);
                if edits < limit && search.goes_on(costs, edits, expected) {
                    // Launches that come after the end cost little, and waits cost more.
                    let goal = (expected + expected / 8).min(edits + QUEUED_FRONTS.min(8 * edits));
                    until = until.max(edits + STRIDE);
                    while until < goal && search.goes_on(costs, until, expected) {
                        until = goal.min(until + STRIDE);
                    }
                    continue;
                }
                search.give_up(costs, edits, expected);
            }
            has_changed |= part.found == UNKNOWN && std::mem::take(&mut part.edits) > 0;
        }
        if until == edits {
            let is_whole = parts.len() == 1 && parts[0].found <= traced.min(kept * STRIDE);
            let starts = parts.iter().map(|part| part.start).collect();
            let checkpoints = checkpoints.filter(|_| is_whole);
            return Ok(Attempted { starts, parts: on_device, checkpoints });
        }
        until = until.next_multiple_of(STRIDE).min(highest);
        if has_changed {
            on_device = Buffer::upload(env.device, &parts)?;
        }
        (env.poll)()?;
    }
}

/// The edits of all `parts`, in an output of so many `entries`. Checkpoints take up to about so many `bytes`.
pub unsafe fn trace(
    env: Env,
    metric: Edits,
    mut parts: Vec<Part>,
    entries: usize,
    bytes: usize,
) -> Result<Vec<u32>> {
    let device = env.device;
    let edits = Buffer::unfilled(device, entries)?;
    let mut long = Vec::from_iter(parts.extract_if(.., |part| part.edits > WARP_TRACED));
    long.sort_unstable_by_key(|part| Reverse(part.edits));
    // SAFETY: the caller's contract. The parts are trimmed, and each launch follows those that it reads from.
    let run = |parts: &[Part], words: u32, threads: u32| unsafe {
        let on_device = trimmed(env, parts)?;
        let memory = Buffer::unfilled(device, words as usize)?;
        let checkpoints = memory.span();
        let trace = Trace { parts: on_device.span(), checkpoints, edits: edits.span(), metric };
        let most = parts.first().map_or(0, |part| part.edits).max(WARP_TRACED);
        for round in 0..(most - 1) / STRIDE {
            let advance = trace.round(round);
            let count = parts.partition_point(|part| part.edits > advance.to);
            launch(env, Advance { parts: advance.parts.part(0, count), ..advance }, most + 1)?;
        }
        device.for_each_block(parts.len(), threads, Trace::words(most), trace)
    };
    run(&parts, 0, WARP)?;
    let mut rest = long.as_mut_slice();
    while !rest.is_empty() {
        let mut words = 0;
        let mut count = 0;
        while count < rest.len() && (words as usize) < CHECKPOINT_WORDS.min(bytes / 16).max(1) {
            let part = &mut rest[count];
            part.checkpoints = words;
            part.width = Front::words(part.widest());
            words += (part.edits - 1) / STRIDE * part.width;
            count += 1;
        }
        run(&rest[..count], words, threads_for(2 * STRIDE, metric))?;
        rest = &mut rest[count..];
        if !rest.is_empty() {
            env.between_launches()?;
        }
    }
    edits.download()
}
