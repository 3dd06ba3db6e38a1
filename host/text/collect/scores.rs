//! The score of every candidate, in their own order.
//!
//! The result is a matrix with a row for each query. A zip has one cell in each row.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use gpu_kernels::device::Span;
use gpu_kernels::primitives::hash::Generator;
use gpu_kernels::text::Sink;
use rayon::prelude::*;

use crate::error::check_length;
use crate::pieces::Budget;
use crate::text::candidates::PairSource;
use crate::text::candidates::paging::{Paging, zip_block};
use crate::text::tuning::{
    CACHED_BYTES, CACHED_ROWS, FEWEST_ROWS, SAMPLED_FROM, SAMPLED_PAIRS, SPARSE,
};
use crate::text::verify::{Env, Grid, Zip};
use crate::text::{Candidates, Scoring, Task};
use crate::{Buffer, Device, Element, Result, reserve};

/// The cells that one thread downloads and converts at a time. They stay in its cache.
const CONVERTED_CELLS: usize = 1 << 16;

/// What a verifier writes for a pair: a bit-parallel scorer's `u32` measure, or any reported `f64` score.
/// A pair that misses the cutoff may get any value that misses it too.
pub(crate) trait Cell: Element {
    const WORDS: usize = size_of::<Self>() / 4;
}

impl Cell for u32 {}
impl Cell for f64 {}

impl Task<'_, '_> {
    /// Every cell, on the device.
    pub fn cells<C: Cell>(&self) -> Result<Buffer<C>> {
        let cells = Buffer::unfilled(self.env.device, self.input.len())?;
        self.each_block(C::WORDS, false, &|device, block| {
            let own = cells.span().part(block.cells.start, block.cells.len());
            // SAFETY: the span has a cell for each pair of the block, and no other block writes there.
            unsafe { block.fill(device, own.cast()) }
        })?;
        Ok(cells)
    }

    /// Hands `take` each block's first pair, its cells on the device, and its part of `out`.
    pub fn cells_into<C: Cell, T: Send>(
        &self,
        out: &mut [T],
        take: impl Fn(usize, &Buffer<C>, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        check_length("elements in the matrix", out.len(), self.input.len())?;
        let out = Span::new(out.as_mut_ptr().cast::<u8>(), size_of_val(out));
        self.each_block(C::WORDS, true, &|device, block| {
            let cells = Buffer::unfilled(device, block.cells.len())?;
            // SAFETY: the buffer has a cell for each pair of the block. Blocks that run at the same time
            // have separate parts of `out`, which is borrowed exclusively.
            unsafe {
                block.fill(device, cells.span().cast())?;
                let first = out.start().cast::<T>().add(block.cells.start);
                take(block.cells.start, &cells, std::slice::from_raw_parts_mut(first, cells.len()))
            }
        })
    }

    /// Fills `out` with each pair's score, or with `None` if it misses the cutoff, as `convert` writes them.
    pub fn scores_into<S: Scoring, T: Send>(
        &self,
        out: &mut [T],
        convert: &(impl Fn(Option<S::Score>) -> T + Sync),
    ) -> Result<()> {
        let Self { given, method, .. } = self;
        check_length("elements in the matrix", out.len(), given.len())?;
        if self.is_better_searched()? {
            out.par_iter_mut().with_min_len(CONVERTED_CELLS).for_each(|cell| *cell = convert(None));
            return self.matches(None, &mut |found| {
                for one in found {
                    let (query, target) = (one.query as usize, one.target as usize);
                    let score = S::score(method.reported(one.key), || given.lengths(query, target));
                    out[given.number(query, target)] = convert(Some(score));
                }
                Ok(ControlFlow::Continue(()))
            });
        }
        let cutoff = method.cutoff;
        self.cells_into(out, |first, cells: &Buffer<f64>, out| {
            // One thread waits for the kernels, which leaves the others free for other blocks.
            cells.device().queue().synchronize()?;
            out.par_chunks_mut(CONVERTED_CELLS).enumerate().try_for_each(|(index, out)| {
                let start = index * CONVERTED_CELLS;
                let values = match cells.as_slice() {
                    Some(on_host) => Cow::from(&on_host[start..]),
                    None => cells.whole().part(start, out.len()).download()?.into(),
                };
                for ((cell, &value), number) in out.iter_mut().zip(&*values).zip(first + start..) {
                    let lengths = || {
                        let (query, target) = given.pair(number);
                        given.lengths(query, target)
                    };
                    *cell = convert(cutoff.apply(value).map(|value| S::score(value, lengths)));
                }
                Ok(())
            })
        })
    }

    /// Whether a search for the pairs that pass is faster than scoring all. A search skips most of the
    /// others, but has to list and sort what it finds. A random sample tells how many pass.
    fn is_better_searched(&self) -> Result<bool> {
        let Self { given, method, .. } = self;
        let is_partial = given.is_within() || given.blocks.is_some();
        if is_partial || !given.is_grid() || method.passes_all() {
            return Ok(is_partial);
        }
        if given.len() < SAMPLED_FROM {
            return Ok(true);
        }
        let random = Generator::new(0);
        let draw = |i: usize| given.pair(random.below(i as u64, given.len() as u64) as usize);
        let pairs = reserve::from_fn(SAMPLED_PAIRS, draw)?;
        let sample = Candidates { source: PairSource::List(&pairs), ..(*given).clone() };
        let sample = sample.prepared(self.env.device, method.verifier.reads())?;
        let values = self.of_sample(sample, |task| task.cells::<f64>())?.download()?;
        let passing = values.iter().filter(|&&value| method.cutoff.apply(value).is_some()).count();
        Ok(passing * SPARSE < SAMPLED_PAIRS)
    }

    /// Hands `work` each block of rows. Blocks overlap on the device's queues where they have copies to
    /// hide: the uploads of a zip, or a result that `is_downloaded`.
    fn each_block(
        &self,
        words: usize,
        is_downloaded: bool,
        work: &(dyn Fn(&Device, &RowBlock) -> Result<()> + Sync),
    ) -> Result<()> {
        let Self { env: Env { device, .. }, input, .. } = self;
        if input.is_empty() {
            return self.monitor.finish();
        }
        let rows = input.queries.count();
        let width = input.len() / rows;
        let mut done = 0;
        device.within_memory(|budget| {
            let mut budget = budget.for_long_kernels();
            let paging =
                input.is_grid().then(|| Paging::new(self, 0.0, None, budget)).transpose()?;
            let row_bytes = 4 * words * width;
            let mut most =
                (budget.piece / row_bytes).max(FEWEST_ROWS.min(budget.bytes / 16 / row_bytes));
            let threads = rayon::current_num_threads();
            let is_cached = CACHED_ROWS * row_bytes <= CACHED_BYTES.min(budget.bytes / 4 / threads);
            if self.env.is_cpu() && paging.is_some() && is_cached && rows >= CACHED_ROWS * threads {
                most = CACHED_ROWS;
                budget = budget.for_each_thread();
            }
            if paging.is_some() && !is_downloaded {
                most = usize::MAX;
                budget = budget.one_at_a_time();
            }
            let next = |first: usize| {
                let rows = (first < rows).then(|| match &paging {
                    Some(paging) => paging.block_from(first, most),
                    None => zip_block(self, first, budget),
                })?;
                Some((rows.end, rows))
            };
            device.overlapped(budget, &mut done, next, |device, rows| {
                let cells = rows.start * width..rows.end * width;
                let paging = paging.as_ref();
                let block = RowBlock { task: self, paging, budget, words, rows, cells };
                work(device, &block)?;
                self.monitor.report(block.cells.end as u64)
            })
        })?;
        self.monitor.finish()
    }
}

/// Some rows of the result.
struct RowBlock<'a, 'm> {
    task: &'a Task<'a, 'm>,
    /// A zip has none.
    paging: Option<&'a Paging<'a>>,
    budget: Budget,
    /// The words in a cell.
    words: usize,
    rows: Range<usize>,
    cells: Range<usize>,
}

impl RowBlock<'_, '_> {
    /// Has the verifier write the block's cells.
    ///
    /// # Safety
    ///
    /// `matrix` is live on `device`, and has exactly those cells.
    unsafe fn fill(&self, device: &Device, matrix: Span<u32>) -> Result<()> {
        let Self { task: Task { input, method, .. }, budget, .. } = *self;
        let env = Env { device, ..self.task.env };
        let sink = Sink { matrix, cell: self.words as u32, ..Sink::NONE };
        let Some(paging) = self.paging else {
            let sink = Sink { cutoff: method.threshold, ..sink };
            let zip = Zip { env, input, range: self.rows.clone(), sink, budget };
            // SAFETY: the caller's contract.
            return unsafe { method.verifier.zip(&zip) };
        };
        let queries = paging.block(device, self.rows.clone())?;
        for page in paging.pages_for(&self.rows) {
            let targets = paging.page(device, &page)?;
            let stride = input.targets.count() * self.words;
            let sink = Sink { matrix: matrix.skip(page.start * self.words), stride, ..sink };
            // SAFETY: the rows have a cell for each pair from the page's first target on.
            unsafe { method.verifier.grid(&Grid::new(env, [&queries, &targets], sink, budget)) }?;
            (env.poll)()?;
        }
        Ok(())
    }
}
