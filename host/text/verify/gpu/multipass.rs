//! Launching a multi-pass scorer's kernels.
//!
//! Profiles are taken in classes of length, so that a launch's pairs need about as much time and
//! scratch memory each. A class's pairs get a thread each, or a block if they are long or few.

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::multipass::group::SHARED_BYTES;
use gpu_kernels::multipass::kernel::{Launch, Prepare, Scoring, Work};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::multipass::tuning::{GROUP_THREADS, LONE_BLOCKS, LONE_THREADS};
use gpu_kernels::text::sequences::Ordered;
use gpu_kernels::text::sink::{Best, Hit, Sink};

use super::limits::Limits;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::reserve;
use crate::text::input::order::Order;
use crate::text::input::store::{Page, SortedRange};
use crate::text::input::view::View;
use crate::text::tuning::{GROUP_LEN, ITEM_QUERIES, LONE_CELLS, PROFILE_CLASSES, SAVED_BYTES};
use crate::text::verify::{Grid, Judging, Kernels};

pub(crate) struct GpuMultiPass<S>(pub S);

impl<S: MultiPass> Kernels for GpuMultiPass<S> {
    fn block_cells(&self, device: &Device, len: f64, _cutoff: f64) -> f64 {
        Limits::of(device, self.0.cost(len as u32)).cells as f64
    }

    unsafe fn compare(&self, block: &Grid) -> Result<()> {
        let (device, sink) = (block.device, block.sink);
        for queries in classes(&block.queries) {
            let prepared = Buffer::unfilled(device, queries.count())?;
            let view = queries.view();
            let work = Work {
                scorer: self.0,
                queries: view,
                targets: view,
                prepared: prepared.span(),
                sink,
                item_queries: 1,
            };
            // SAFETY: the caller's contract, and there is room for each query.
            unsafe { device.for_each(queries.count(), Prepare(work)) }?;
            for targets in classes(&block.targets) {
                let [a, b] = [&queries, &targets].map(SortedRange::stats);
                let class = Class {
                    work: Work { targets: targets.view(), ..work },
                    pairs: queries.count() * targets.count(),
                    cells: a.symbols * b.symbols,
                    longest: [a.longest, b.longest],
                };
                // SAFETY: the caller's contract, and the queries are prepared.
                unsafe { class.run(device, block.budget) }?;
            }
        }
        Ok(())
    }

    unsafe fn rank(
        &self,
        best: Best,
        hits: &mut Buffer<Hit>,
        width: usize,
        k: usize,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { super::rank(best, hits, width, k) }
    }
}

impl<S: MultiPass> Judging for GpuMultiPass<S> {
    fn pairs(&self, device: &Device, a: &View, b: &View, cutoff: f64) -> Result<Buffer<f64>> {
        super::in_pieces(device, a, b, |device, [a, b], scores, budget| {
            // Pairs are ordered by their two lengths together.
            let sums = reserve::from_fn(a.offsets().len(), |i| a.offsets()[i] + b.offsets()[i])?;
            let page = Page { piece: b, order: Order::new(device, &sums)?.into() };
            let sink = Sink { matrix: scores.cast(), cell: 2, cutoff, ..Sink::NONE };
            classes(&page.side()).try_for_each(|pairs| {
                let (targets, stats) = (pairs.view(), pairs.stats());
                let queries = Ordered { sequences: a.view(), ..targets };
                let class = Class {
                    work: Work {
                        scorer: self.0,
                        queries,
                        targets,
                        prepared: Span::EMPTY,
                        sink,
                        item_queries: 1,
                    },
                    pairs: pairs.count(),
                    cells: stats.symbols.powi(2) / (4.0 * stats.count),
                    longest: [stats.longest.div_ceil(2); 2],
                };
                // SAFETY: the sink has a cell for each pair, which no other piece writes.
                unsafe { class.run(device, budget) }
            })
        })
    }
}

/// The classes of a side that have some profiles, from the longest down.
fn classes<'a>(side: &SortedRange<'a>) -> impl Iterator<Item = SortedRange<'a>> {
    let mut rest = side.clone();
    let split_off = move |len: u32| {
        let class;
        [rest, class] = rest.split(len);
        class
    };
    PROFILE_CLASSES.into_iter().rev().map(split_off).filter(|class| class.count() > 0)
}

/// Pairs of about one size.
struct Class<S> {
    work: Work<S>,
    pairs: usize,
    /// The sum of the products of their profiles' lengths.
    cells: f64,
    /// No pair's profiles are longer together.
    longest: [u32; 2],
}

impl<S: MultiPass> Class<S> {
    /// The threads of a block that shares each pair, or `None` if threads should work alone.
    fn group_threads(&self, resident: usize) -> Option<u32> {
        let [a, b] = self.longest.map(|len| self.work.scorer.reads().most_symbols(len));
        let threads = (a.min(b) / 32).next_power_of_two().clamp(WARP, GROUP_THREADS);
        let is_slow_alone = u64::from(a) * u64::from(b) > LONE_CELLS;
        let are_few = self.pairs.saturating_mul(threads as usize) <= 2 * resident;
        (a.min(b) >= GROUP_LEN && (is_slow_alone || are_few)).then_some(threads)
    }

    unsafe fn run(mut self, device: &Device, budget: Budget) -> Result<()> {
        let resident = (LONE_THREADS * LONE_BLOCKS) as usize * device.engine().multiprocessors();
        let (threads, words) = (
            self.group_threads(resident),
            self.work.scorer.scratch(self.longest[0] + self.longest[1]),
        );
        let wanted = resident / threads.unwrap_or(1) as usize;
        let groups = wanted
            .min(SAVED_BYTES.min(budget.bytes / 4) / (4 * words as usize))
            .clamp(1, self.pairs);
        let cost = self.work.scorer.cost(self.longest[0].min(self.longest[1]));
        // Too little memory for every group leaves a share of the device idle.
        let cells = Limits::of(device, cost).cells as f64 * groups as f64 / wanted as f64;
        let at_once = ((self.pairs as f64 * cells / self.cells) as usize).clamp(groups, self.pairs);
        // Each group gets many items, so that all finish at about the same time.
        let most = ITEM_QUERIES.min(self.work.prepared.len()).max(1);
        self.work.item_queries = (at_once / (32 * groups)).next_power_of_two().min(most) as u32;

        let (items, scratch) =
            (self.work.items(), Buffer::unfilled(device, groups * words as usize)?);
        let at_once = items.div_ceil(self.pairs.div_ceil(at_once)).min(1 << 30);
        for first in (0..items).step_by(at_once) {
            let (items, drawn) = (at_once.min(items - first) as u32, Buffer::zeroed(device, 1)?);
            let launch = Launch {
                work: self.work,
                scratch: scratch.span(),
                words,
                groups: groups as u32,
                drawn: drawn.span(),
                first,
                items,
            };
            // SAFETY: the caller's contract, and each group has its scratch memory.
            unsafe {
                match threads {
                    Some(threads) => {
                        let shape = Shape { blocks: groups, threads, shared_bytes: SHARED_BYTES };
                        device.queue().launch(&Scoring::<S, true>(launch), shape)
                    }
                    None => {
                        let blocks = groups.div_ceil(LONE_THREADS as usize);
                        let shape = Shape { blocks, threads: LONE_THREADS, shared_bytes: 0 };
                        device.queue().launch(&Scoring::<S, false>(launch), shape)
                    }
                }
            }?;
        }
        Ok(())
    }
}
