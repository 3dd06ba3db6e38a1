//! Pairs that are taken one by one: routing them, and launching their kernels.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::text::planes::{self, Planes};
use gpu_kernels::text::route::{
    ClassStarts, KEY_BITS, NumberedPairs, Route, SEARCHED, SETTLED, WIDTHS, steps_of_class,
};
use gpu_kernels::text::tuning::PLANE_THREADS;
use gpu_kernels::text::wavefront::strip_columns;
use gpu_kernels::text::{BitParallel, Found, Job, ScoredPair};

use super::alphabet::Numbered;
use super::kernel_choice::first_thread_class;
use super::limits::Limits;
use super::searches;
use super::wavefront::{self, MaskTable};
use crate::backend::Shape;
use crate::text::tuning::{FEW_PAIRS, ROUTED_PAIRS};
use crate::text::verify::{BatchSize, Env, PairBatch};
use crate::{Buffer, Device, Result};

pub unsafe fn run(scorer: impl BitParallel, batch: &PairBatch) -> Result<()> {
    match batch.size.count {
        0 => Ok(()),
        _ => with(scorer, batch, &Numbered::new(batch.env.device, batch.pieces, batch.size)?),
    }
}

/// The same, given the `symbols` of the batch's pieces.
pub unsafe fn with<S: BitParallel>(scorer: S, batch: &PairBatch, symbols: &Numbered) -> Result<()> {
    let PairBatch { pairs: mut all, size: BatchSize { count, longest: [a, b], .. }, .. } = *batch;
    [all.queries.sequences, all.targets.sequences] = symbols.views;
    let most_strips = a.max(b).div_ceil(strip_columns(2)).max(1) as usize;
    let most = ROUTED_PAIRS.min(batch.budget.bytes / 512).min((1 << 31) / most_strips).max(1);
    // The host lays out a few pairs itself, unless it would have to download a list of them.
    let is_regular = all.is_grid || all.queries.order.is_empty();
    for first in (0..count).step_by(most) {
        let pairs = NumberedPairs { all, first, searches: Span::EMPTY, scorer };
        match most.min(count - first) {
            some @ ..=FEW_PAIRS if is_regular => few(scorer, batch, symbols, first..first + some),
            some => many(pairs, batch, &MaskTable::new(symbols.alphabet), some),
        }?;
        (batch.env.poll)()?;
    }
    Ok(())
}

/// Has the host steer the pairs with these `numbers`.
unsafe fn few<S: BitParallel>(
    scorer: S,
    batch: &PairBatch,
    symbols: &Numbered,
    numbers: Range<usize>,
) -> Result<()> {
    let sink = batch.pairs.sink;
    let needed = |[query, target]: [u32; 2]| {
        let [a, b] = [symbols.text(0, query as usize), symbols.text(1, target as usize)];
        let job = Job::new(scorer, a, b, batch.threshold);
        let is_needed = sink.wants(query, target) && job.may_reach(scorer, batch.threshold);
        // A matrix needs its cell even so.
        (is_needed || !sink.matrix.is_empty()).then_some((job.pair([query, target]), job))
    };
    let all = batch.download(numbers)?;
    let (pairs, jobs): (Vec<_>, Vec<_>) = all.into_iter().filter_map(needed).unzip();
    let searches = searches::few::<S>(batch.env, &jobs, symbols.alphabet)?;
    let scored = pairs.into_iter().zip(searches).map(|(pair, search)| {
        let ScoredPair { query, target, lens: [a, b] } = pair;
        let measure = S::measure_of(search.distance, a, b);
        let key = scorer.rank_key(measure, a, b);
        let cell = if key >= sink.cutoff { measure } else { S::MISSED };
        (Found { query, target, key }, u64::from(cell))
    });
    let (found, cells): (Vec<_>, Vec<_>) = scored.unzip();
    batch.deliver(&found, &cells)
}

/// Routes the first `count` of the `pairs` on the device.
unsafe fn many<S: BitParallel>(
    pairs: NumberedPairs<S>,
    batch: &PairBatch,
    table: &MaskTable,
    count: usize,
) -> Result<()> {
    let env @ Env { device, .. } = batch.env;
    let [a, b] = batch.size.longest;
    let limits = Limits::of(device, 1);
    let searched_from = if pairs.searches.is_empty() { limits.searched_from } else { u64::MAX };
    let mut keys = Buffer::unfilled(device, count)?;
    let starts = Buffer::unfilled(device, SETTLED as usize + 1)?;
    let route = Route { pairs, keys: keys.span(), widest: table.widest, searched_from };
    device.for_each(count, route)?;
    device.sort(&mut keys, &mut Buffer::empty(device), KEY_BITS)?;
    device.for_each(starts.len(), ClassStarts { keys: keys.span(), starts: starts.span() })?;
    let starts = starts.download()?;
    let between = |first: usize, end: usize| {
        keys.span().part(starts[first] as usize, (starts[end] - starts[first]) as usize)
    };
    // The narrowest strips also take the pairs that would be slow in a thread.
    let threads = first_thread_class(device, &starts);
    for (class, end) in [(0, 1), (1, 2), (2, threads)] {
        wavefront::routed(env, pairs, between(class, end), WIDTHS[class], table, a.min(b))?;
    }
    let mut rest = between(threads, SEARCHED as usize);
    while !rest.is_empty() {
        let first = starts[SEARCHED as usize] - rest.len() as u32;
        let class = starts.partition_point(|&start| start <= first) as u32 - 1;
        // A step takes as long as 128 cells do in the fastest kernels, for each byte of a symbol.
        let each = steps_of_class(class) * 128.0 * f64::from(table.symbol_bytes + S::COST / 2);
        let count = ((limits.cells as f64 / each) as usize).clamp(1, rest.len());
        planes(device, pairs, rest.part(0, count), table.symbol_bytes)?;
        rest = rest.skip(count);
        if !rest.is_empty() {
            env.between_launches()?;
        }
    }
    let long = between(SEARCHED as usize, SETTLED as usize);
    let bands = |bands| many(bands, batch, table, long.len());
    searches::many(env, pairs, long, u64::from(a) * u64::from(b), bands)
}

/// Gives each pair of `keys` a thread. Their symbols have so many `bytes`.
unsafe fn planes<S: BitParallel>(
    device: &Device,
    pairs: NumberedPairs<S>,
    keys: Span<u64>,
    bytes: u32,
) -> Result<()> {
    let blocks = keys.len().div_ceil(PLANE_THREADS as usize);
    let shared_bytes = planes::SHARED_BYTES * S::VECTORS as u32;
    let shape = Shape { blocks, threads: PLANE_THREADS, shared_bytes };
    match bytes {
        1 => device.queue().launch(&Planes::<S, 1> { pairs, keys }, shape),
        2 => device.queue().launch(&Planes::<S, 2> { pairs, keys }, shape),
        _ => device.queue().launch(&Planes::<S, 4> { pairs, keys }, shape),
    }
}
