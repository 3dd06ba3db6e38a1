//! The CPU's own text kernels: the same step as the GPU's, on 64-bit words and on vectors of lanes.
//!
//! # Safety
//!
//! The `unsafe` functions need texts, and sinks, that are live in host memory.

mod chained;
mod lanes;
mod masks;
mod matching;
mod multipass;
mod pair;
mod passes;
mod vector;
mod windows;

use std::cmp::Reverse;
use std::marker::PhantomData;

use gpu_kernels::text::job::Job;
use gpu_kernels::text::route::Pairs;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::sequences::Text;
use gpu_kernels::text::sink::{Best, Hit};
pub(crate) use masks::{Masks, with_symbols};
pub(crate) use multipass::CpuMultiPass;
use rayon::prelude::*;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::slice::Element;
use crate::text::input::sequence::Decoded;
use crate::text::input::view::View;
use crate::text::tuning::{LANE_LEN, THREAD_CELLS};
use crate::text::verify::{Grid, Kernels, Measuring, OpenPair, relative_cost};

/// The fewest cells that are worth waking another thread for. Each pair costs 1,024 besides its own.
const TASK_CELLS: f64 = (1 << 18) as f64;

pub(crate) struct Cpu<S>(pub S);

/// Whether a job would hold up the others of so many `cells` in all, if it had a single thread.
fn is_outsized(job: &Job, cells: f64) -> bool {
    job.cells() as f64 * 2.0 * rayon::current_num_threads() as f64 > cells
}

impl<S: BitParallel> Kernels for Cpu<S> {
    fn block_cells(&self, _device: &Device, len: f64, cutoff: f64) -> f64 {
        THREAD_CELLS as f64 * rayon::current_num_threads() as f64
            / relative_cost(self.0, len, cutoff)
    }

    unsafe fn compare(&self, block: &Grid) -> Result<()> {
        let (sink, [short_queries, long_queries]) = (block.sink, block.queries.split(LANE_LEN + 1));
        let [short_targets, long_targets] = block.targets.split(LANE_LEN + 1);
        let pairs = Pairs {
            queries: long_queries.view(),
            targets: long_targets.view(),
            sink,
            first: 0,
            scorer: self.0,
        };
        let cells = long_queries.stats().symbols * long_targets.stats().symbols;
        // SAFETY: the caller's contract.
        unsafe {
            lanes::compare(self.0, &short_queries, &block.targets, sink, false);
            lanes::compare(self.0, &short_targets, &long_queries, sink, true);
            if chained::pays(self.0, &long_queries, &long_targets, block.thresholds.typical) {
                return chained::compare(self.0, &long_queries, &long_targets, sink);
            }
            (0..long_queries.count() * long_targets.count()).into_par_iter().try_for_each(
                |number| {
                    let (query, target, job) = pairs.get(number as u64);
                    if sink.wants(query, target)
                        && job.may_reach(self.0, sink.threshold(query))
                        && !sink.is_full()
                    {
                        let measure =
                            pair::measure_by_bands(self.0, &job, || is_outsized(&job, cells))?;
                        sink.put(self.0, (query, target), measure, job.columns.len, job.rows.len);
                    }
                    Ok(())
                },
            )
        }
    }

    unsafe fn rate(&self, block: &Grid) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { block.rate(self.0) }
    }

    unsafe fn rank(
        &self,
        best: Best,
        hits: &mut Buffer<Hit>,
        _width: usize,
        k: usize,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { rank(best, hits, k) };
        Ok(())
    }
}

impl<S: BitParallel> Measuring for Cpu<S> {
    fn pairs(&self, device: &Device, a: &View, b: &View, cutoff: f64) -> Result<Buffer<u32>> {
        let cells = mean_cells(a, b) * a.count() as f64;
        each_pair(device, a, b, S::COST, |(), a: Text, b: Text| {
            let job = Job::new(self.0, a, b, cutoff);
            if !job.may_reach(self.0, cutoff) {
                return Ok(S::MISSED);
            }
            // SAFETY: the texts are in host memory, and lent for this call.
            let measure =
                unsafe { pair::measure_by_bands(self.0, &job, || is_outsized(&job, cells)) }?;
            Ok(if cutoff == 0.0 || self.0.rank_key(measure, a.len, b.len) >= cutoff {
                measure
            } else {
                S::MISSED
            })
        })
    }

    fn pair(&self, _device: &Device, [a, b]: [&Decoded; 2], cutoff: f64) -> Result<u32> {
        // SAFETY: the texts are in host memory, and borrowed.
        unsafe {
            pair::measure_by_bands(self.0, &Job::new(self.0, a.text(), b.text(), cutoff), || true)
        }
    }

    fn open_pair<'a>(
        &self,
        _device: &'a Device,
        pair: [&'a Decoded; 2],
    ) -> Result<Box<dyn OpenPair + 'a>> {
        Ok(Box::new(Pair::<S>(pair.map(Decoded::text), PhantomData)))
    }
}

/// [`Kernels::rank`], in place.
unsafe fn rank(best: Best, hits: &mut Buffer<Hit>, k: usize) {
    // SAFETY: the caller's contract, and the hits are borrowed exclusively.
    let (hits, counts) = unsafe { (hits.span().as_mut_slice(), best.counts.as_slice()) };
    // Numbers that are not negative are ordered as their bits are.
    let order = |hit: &Hit| Reverse((hit.key.to_bits(), hit.precedence));
    hits.par_chunks_mut(best.capacity as usize).zip(counts).for_each(|(hits, &count)| {
        let hits = &mut hits[..count.min(best.capacity) as usize];
        let kept = if hits.len() > k { hits.select_nth_unstable_by_key(k, order).0 } else { hits };
        kept.sort_unstable_by_key(order);
    });
}

fn mean_cells(a: &View, b: &View) -> f64 {
    a.lengths.mean() * b.lengths.mean() + 1024.0
}

/// The `result` of each pair `(a[i], b[i])`, whose cells take `cost` times as long as those of LCS.
/// It gets the texts in host memory, and something that its task keeps from pair to pair.
fn each_pair<T: Element, Kept: Default>(
    device: &Device,
    a: &View,
    b: &View,
    cost: u32,
    result: impl Fn(&mut Kept, Text, Text) -> Result<T> + Sync,
) -> Result<Buffer<T>> {
    let results = Buffer::unfilled(device, a.count())?;
    // SAFETY: the buffer is new, and in host memory.
    let all = unsafe { results.span().as_mut_slice() }.par_iter_mut().enumerate();
    let each = (TASK_CELLS / (mean_cells(a, b) * f64::from(cost))) as usize;
    all.with_min_len(each).try_for_each_init(Kept::default, |kept, (i, out)| {
        a.in_place(i, |a| b.in_place(i, |b| result(kept, a, b))).map(|result| *out = result)
    })?;
    Ok(results)
}

/// Two sequences in host memory.
struct Pair<S>([Text; 2], PhantomData<S>);

impl<S: BitParallel> OpenPair for Pair<S> {
    fn texts(&self) -> [Text; 2] {
        self.0
    }

    unsafe fn last_rows(&self, jobs: &[Job]) -> Result<Vec<u32>> {
        let cells = jobs.iter().map(|job| job.cells() as f64).sum();
        // SAFETY: the caller's contract.
        let last_row = |job| unsafe { pair::last_row::<S>(job, is_outsized(job, cells)) };
        let (rows, mut all): (Vec<_>, _) =
            (jobs.par_iter().map(last_row).collect::<Result<_>>()?, Vec::new());
        for (job, row) in jobs.iter().zip(rows) {
            let halves =
                |word: [u64; 2]| [0, 32].map(|shift| word.map(|vector| (vector >> shift) as u32));
            let words = job.columns.len.div_ceil(32) as usize;
            crate::reserve::room(&mut all, words * S::VECTORS)?;
            all.extend(
                row.into_iter()
                    .flat_map(halves)
                    .take(words)
                    .flat_map(|word| word.into_iter().take(S::VECTORS)),
            );
        }
        Ok(all)
    }
}
