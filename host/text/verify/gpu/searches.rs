//! Giving long pairs a [search](gpu_kernels::align) for their distance.
//!
//! Each of many pairs gets one warp for its fronts, and the device routes their bands. A few pairs get the whole
//! device for both, and the host steers them.

use std::ops::Range;

use gpu_kernels::align::{DistanceSearch, TextPair};
use gpu_kernels::device::{Span, WARP};
use gpu_kernels::text::route::NumberedPairs;
use gpu_kernels::text::searches::{Searches, WARP_EDITS};
use gpu_kernels::text::{BitParallel, Job, Pairs, Sink};

use super::alphabet::Alphabet;
use super::limits::Limits;
use super::{fronts, wavefront};
use crate::text::tuning::{FIRST_FRONTS, gpu_search_costs};
use crate::text::verify::Env;
use crate::{Buffer, Result};

/// The measure of each of a few jobs if it lies within its band, and otherwise one that is no better.
pub unsafe fn few<S: BitParallel>(
    env: Env,
    jobs: &[Job],
    alphabet: Alphabet,
) -> Result<Vec<DistanceSearch>> {
    let start = |job: &Job| {
        DistanceSearch::new(TextPair { a: job.columns, b: job.rows }, S::EDITS, job.most_edits())
    };
    let mut searches = Vec::from_iter(jobs.iter().map(start));
    let costs = gpu_search_costs::<S>(env.device, jobs.len());
    let pays = |one: &DistanceSearch| one.goes_on(costs, FIRST_FRONTS / 2, one.allowed);
    if searches.iter().any(|search| search.is_open() && pays(search)) {
        fronts::attempt(env, &mut searches, costs, 0)?;
    }
    loop {
        let open = Vec::from_iter(searches.iter_mut().filter(|search| search.is_open()));
        if open.is_empty() {
            return Ok(searches);
        }
        let bands = Vec::from_iter(open.iter().map(|search| search.job()));
        // SAFETY: the bands are parts of the caller's texts.
        let tallies = unsafe { wavefront::tallies::<S>(env, &bands, alphabet) }?;
        for ((search, band), tally) in open.into_iter().zip(bands).zip(tallies) {
            search.after_band(costs, band.edits::<S>(tally as i32));
        }
    }
}

/// Searches the pairs of `keys`, none of which has more `cells`. `run_bands` routes and runs the pairs that it is given.
pub unsafe fn many<S: BitParallel>(
    env: Env,
    pairs: NumberedPairs<S>,
    keys: Span<u64>,
    cells: u64,
    run_bands: impl Fn(NumberedPairs<S>) -> Result<()>,
) -> Result<()> {
    let device = env.device;
    let count @ 1.. = keys.len() else { return Ok(()) };
    let searches = Buffer::unfilled(device, count)?;
    let measures = Buffer::unfilled(device, count)?;
    let is_open = Buffer::zeroed(device, 1)?;
    let costs = gpu_search_costs::<S>(device, count);
    let work = Searches {
        pairs,
        keys,
        searches: searches.span(),
        measures: measures.span(),
        is_open: is_open.span(),
        costs,
    };
    let slowest = cells.min((WARP_EDITS.pow(2) as f32 * costs.diagonal) as u64).max(1);
    let at_once = (Limits::of(device, S::COST).cells / slowest).max(1) as usize;
    env.in_launches(count, at_once, |Range { start, end }| {
        let some = Searches { keys: keys.skip(start), searches: work.searches.skip(start), ..work };
        // SAFETY: there is a search and a measure for each key.
        unsafe { device.for_each_block(end - start, WARP, DistanceSearch::words(WARP_EDITS), some) }
    })?;
    while is_open.download()?[0] != 0 {
        let all = Pairs { sink: Sink { matrix: measures.span(), ..Sink::NONE }, ..pairs.all };
        is_open.fill_bytes(0)?;
        run_bands(NumberedPairs { all, searches: searches.span(), ..pairs })?;
        device.for_each(count, work)?;
    }
    Ok(())
}
