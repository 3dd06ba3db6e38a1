//! Diagonal transition on the CPU: a pair's distance, and a part's edits.

use gpu_kernels::align::{
    Advance, DistanceSearch, Front, GroupWork, OneCore, Part, STRIDE, SearchCosts, TextPair, Trace,
    pack,
};
use gpu_kernels::device::Span;
use gpu_kernels::text::{BitParallel, Job};
use rayon::prelude::*;

use super::masks::with_symbols;
use super::table::{BitTable, Matching};
use super::{pair, scanning};
use crate::text::tuning::{CORE_DIAGONALS, cpu_search_costs};
use crate::text::verify::Poll;
use crate::{Result, reserve};

/// A pair up to this long has its table filled in less time than a search takes to start.
const SHORT: u32 = 128;
/// One up to this long gets no search either, if its common ends look like [`CHANCE`].
const MEDIUM: u32 = 512;
/// Unrelated sequences have fewer common symbols at their ends.
const CHANCE: u32 = 4;
/// A text that is this many times as long as another is likely to have all its symbols in order.
const LOPSIDED: u32 = 32;
/// The edits of an attempt whose fronts lie on the stack, and between two polls of a longer one.
const FEW_EDITS: u32 = 64;

/// The measure of two whole sequences if they lie within the job's band, and otherwise one that is no better.
/// A band runs on all threads if it is large and `is_parallel` says so.
#[inline]
pub unsafe fn measure<S: BitParallel>(
    job: &Job,
    is_parallel: impl Fn() -> bool,
    poll: Poll,
) -> Result<u32> {
    let (_, pair) = TextPair { a: job.columns, b: job.rows }.trimmed(&OneCore);
    if job.columns.len.max(job.rows.len) <= MEDIUM && job.columns.len - pair.a.len < CHANCE {
        return pair::measure::<S>(job, &is_parallel, poll);
    }
    if pair.a.len / LOPSIDED > pair.b.len && is_subsequence(pair) {
        return Ok(S::best(job.columns.len, job.rows.len));
    }
    let mut search = DistanceSearch::new(pair, S::EDITS, job.most_edits());
    let costs = || cpu_search_costs::<S>(pair);
    if search.is_open() && pair.longer() > SHORT {
        attempt(&mut search, costs(), u32::MAX, poll)?;
    }
    while search.is_open() {
        let measure = pair::measure::<S>(&search.job(), &is_parallel, poll)?;
        search.after_band(costs(), S::edits_of(measure, pair.a.len, pair.b.len));
    }
    Ok(S::measure_of(search.distance, job.columns.len, job.rows.len))
}

/// Whether `a` has the symbols of `b` in order. The two then differ by no more than their lengths do.
unsafe fn is_subsequence(TextPair { a, b }: TextPair) -> bool {
    with_symbols!(a, |long| {
        let after =
            |from: usize, at: u32| Some(from + scanning::find(&long[from..], b.get(at))? + 1);
        (0..b.len).try_fold(0, after).is_some()
    })
}

/// [`DistanceSearch::attempt`] with up to `most` edits, for an open search.
pub unsafe fn attempt(
    search: &mut DistanceSearch,
    costs: SearchCosts,
    most: u32,
    poll: Poll,
) -> Result<u32> {
    let most = search.most_fronts(costs).min(most);
    let mut on_stack =
        std::mem::MaybeUninit::<[i32; DistanceSearch::words(FEW_EDITS) as usize]>::uninit();
    let words = DistanceSearch::words(most) as usize;
    let mut on_heap = reserve::with_capacity(if most > FEW_EDITS { words } else { 0 })?;
    let start = if most > FEW_EDITS { on_heap.as_mut_ptr() } else { on_stack.as_mut_ptr().cast() };
    let stops = |edits: u32| edits >= most || edits % FEW_EDITS == FEW_EDITS - 1 && poll().is_err();
    // SAFETY: the caller's contract. The memory is enough for `most` edits, and a front is written before it is read.
    let expected = unsafe { search.attempt(&OneCore, costs, Span::new(start, words), stops) };
    if most >= FEW_EDITS { poll().map(|()| expected) } else { Ok(expected) }
}

/// About which share of its band's time a job takes, by the pace of its first fronts.
pub unsafe fn share_needed<S: BitParallel>(job: &Job) -> f64 {
    let (_, pair) = TextPair { a: job.columns, b: job.rows }.trimmed(&OneCore);
    let mut search = DistanceSearch::new(pair, S::EDITS, job.most_edits());
    if !search.is_open() {
        return 0.0;
    }
    let costs = cpu_search_costs::<S>(pair);
    let expected = attempt(&mut search, costs, FEW_EDITS / 2, &|| Ok(())).unwrap_or(search.allowed);
    f64::from(search.share(costs, expected)) * f64::from(pair.longer()) / f64::from(job.columns.len)
}

/// The words of a part's table.
pub fn table_steps(part: &Part) -> u64 {
    u64::from(part.pair.a.len.div_ceil(64)) * u64::from(part.pair.b.len)
}

/// The cells of its fronts. One takes about as long as a word does.
pub fn front_steps(part: &Part) -> u64 {
    u64::from(part.edits) * u64::from(part.widest() / 2 + 8)
}

/// Writes the edits of a part, which are as many as `edits`, by whichever way is faster.
pub unsafe fn trace<S: BitParallel>(part: Part, edits: &mut [u32], poll: Poll) -> Result<()> {
    let part = part.trimmed(&OneCore);
    if table_steps(&part) <= front_steps(&part) {
        let mut places = edits.iter_mut().rev();
        let emit =
            |kind, at| *places.next().expect("they are as many") = pack(kind, part.start + at);
        let band = Job::within(part.pair.a, part.pair.b, part.edits);
        return BitTable::<S>::new(band, Matching::Equal).map(|table| table.trace(emit));
    }
    let rounds = (part.edits - 1) / STRIDE;
    let mut part =
        [Part { first_edit: 0, checkpoints: 0, width: Front::words(part.widest()), ..part }];
    let mut memory = reserve::filled((rounds * part[0].width) as usize, 0)?;
    let tiles = part[0].widest().div_ceil(CORE_DIAGONALS);
    let owned = part[0].widest().div_ceil(tiles);
    let mut scratch = vec![0; Trace::words(part[0].edits) as usize];
    let parts = Span::of_mut(&mut part);
    let checkpoints = Span::of_mut(&mut memory);
    let trace = Trace { parts, checkpoints, edits: Span::of_mut(edits), metric: S::EDITS };
    for round in 0..rounds {
        let advance = Advance { owned, tiles, ..trace.round(round) };
        (0..tiles as usize).into_par_iter().for_each(|tile| {
            advance.item(&OneCore, tile, Span::of_mut(&mut vec![0; advance.words() as usize]));
        });
        poll()?;
    }
    trace.item(&OneCore, 0, Span::of_mut(&mut scratch));
    Ok(())
}
