//! Planning and launching the GPU's text kernels.
//!
//! # Safety
//!
//! The `unsafe` functions need texts, and sinks, that are live on the device.

mod alphabet;
mod limits;
mod multipass;
mod pairs;
mod plan;
mod tiles;
mod wavefront;

use std::marker::PhantomData;
use std::sync::Arc;

use alphabet::Numbered;
use gpu_kernels::device::Span;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::select::Merge;
use gpu_kernels::text::sequences::Text;
use gpu_kernels::text::sink::{Best, Hit, Sink};
use limits::Limits;
pub(crate) use multipass::GpuMultiPass;
use pairs::PairWork;
use plan::Plan;

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::slice::Element;
use crate::text::input::lengths::Size;
use crate::text::input::sequence::Decoded;
use crate::text::input::store::Piece;
use crate::text::input::view::View;
use crate::text::tuning::ROUTED_PAIRS;
use crate::text::verify::{Grid, Kernels, Measuring, OpenPair, relative_cost};

pub(crate) struct Gpu<S>(pub S);

impl<S: BitParallel> Kernels for Gpu<S> {
    fn block_cells(&self, device: &Device, len: f64, cutoff: f64) -> f64 {
        Limits::of(device, 1).cells as f64 / relative_cost(self.0, len, cutoff)
    }

    unsafe fn compare(&self, block: &Grid) -> Result<()> {
        let plan = Plan::new(self.0, block);
        let [short_queries, long_queries] = block.queries.split(plan.long_from);
        let [short_targets, long_targets] = block.targets.split(plan.long_from);
        // SAFETY: the caller's contract.
        unsafe {
            tiles::run(self.0, block, &long_queries, &short_targets, false)?;
            tiles::run(self.0, block, &long_targets, &short_queries, true)?;
            match plan.swapped {
                false => tiles::run(self.0, block, &short_queries, &short_targets, false),
                true => tiles::run(self.0, block, &short_targets, &short_queries, true),
            }?;
            PairWork::grid(block, [long_queries, long_targets]).run(self.0)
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
        width: usize,
        k: usize,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { rank(best, hits, width, k) }
    }
}

impl<S: BitParallel> Measuring for Gpu<S> {
    fn pairs(&self, device: &Device, a: &View, b: &View, cutoff: f64) -> Result<Buffer<u32>> {
        in_pieces(device, a, b, |device, pieces, matrix, budget| {
            let work = PairWork::zip(
                device,
                pieces.each_ref(),
                Sink { matrix, cutoff, ..Sink::NONE },
                budget,
            );
            // SAFETY: the sink has a cell for each pair, which no other piece writes.
            unsafe { work.run(self.0) }
        })
    }

    fn pair(&self, device: &Device, pair: [&Decoded; 2], cutoff: f64) -> Result<u32> {
        let pair = Pair::<S>::upload(device, pair)?;
        let [a, b] = pair.texts();
        let job = Job::new(self.0, a, b, cutoff);
        // SAFETY: the job is made of the pair's texts.
        let tallies = unsafe { wavefront::tallies::<S>(device, &[job], pair.symbols.alphabet) }?;
        Ok(S::finish(tallies[0] as i32, job.rows.len))
    }

    fn open_pair<'a>(
        &self,
        device: &'a Device,
        pair: [&'a Decoded; 2],
    ) -> Result<Box<dyn OpenPair + 'a>> {
        Ok(Box::new(Pair::<S>::upload(device, pair)?))
    }
}

/// [`Kernels::rank`], by merging.
unsafe fn rank(best: Best, hits: &mut Buffer<Hit>, width: usize, k: usize) -> Result<()> {
    let (mut merged, mut run) = (Buffer::unfilled(hits.device(), hits.len())?, 1);
    while (run as usize) < width {
        let (best, ways) = (Best { hits: hits.span(), ..best }, if run == 1 { 32 } else { 16 });
        let merge =
            Merge { best, merged: merged.span(), width: width as u32, run, ways, k: k as u32 };
        // SAFETY: the caller's contract, and the last pass left sorted runs of this length.
        unsafe { hits.device().for_each(best.counts.len() * width, merge) }?;
        std::mem::swap(hits, &mut merged);
        run *= ways;
    }
    Ok(())
}

/// A result for each pair `(a[i], b[i])`. `work` gets some pairs on the device, and fills in their results.
fn in_pieces<T: Element>(
    device: &Device,
    a: &View,
    b: &View,
    work: impl Fn(&Device, [Piece; 2], Span<T>, Budget) -> Result<()> + Sync,
) -> Result<Buffer<T>> {
    let (results, mut done) = (Buffer::unfilled(device, a.count())?, 0);
    a.check_room(device).and(b.check_room(device))?;
    device.within_memory(|budget| {
        let budget = budget.for_long_kernels();
        let most = ROUTED_PAIRS.min(budget.bytes / 256);
        let next = |first: usize| {
            let end = |side: &View| {
                let size = side.fitting(budget.piece / 2);
                side.lengths.take(first, Size { sequences: most, ..size }).end
            };
            let end = (first < a.count()).then(|| end(a).min(end(b)))?;
            Some((end, first..end))
        };
        device.overlapped(budget, &mut done, next, |device, range| {
            let own = results.whole().part(range.start, range.len()).span();
            work(device, [a.piece(device, range.clone())?, b.piece(device, range)?], own, budget)
        })
    })?;
    Ok(results)
}

/// Two sequences on the GPU.
struct Pair<'a, S> {
    device: &'a Device,
    pieces: [Piece; 2],
    symbols: Numbered,
    scorer: PhantomData<S>,
}

impl<'a, S: BitParallel> Pair<'a, S> {
    fn upload(device: &'a Device, pair: [&Decoded; 2]) -> Result<Self> {
        let store = Arc::new(View::of(&pair.map(Decoded::raw))?.upload_symbols(device, 0..2)?);
        let (pieces, [a, b]) =
            ([0, 1].map(|i| Piece::new(store.clone(), i..i + 1)), pair.map(|side| side.text().len));
        let symbols = Numbered::new(
            device,
            pieces.each_ref(),
            f64::from(a) * f64::from(b),
            a.min(b),
            a.max(b),
        )?;
        Ok(Self { device, pieces, symbols, scorer: PhantomData })
    }
}

impl<S: BitParallel> OpenPair for Pair<'_, S> {
    fn texts(&self) -> [Text; 2] {
        [0, 1].map(|side| self.symbols.text(side, &self.pieces[side], 0))
    }

    unsafe fn last_rows(&self, jobs: &[Job]) -> Result<Vec<u32>> {
        // SAFETY: the caller's contract.
        unsafe { wavefront::last_rows::<S>(self.device, jobs, self.symbols.alphabet) }
    }
}
