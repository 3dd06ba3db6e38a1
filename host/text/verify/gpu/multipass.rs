//! Launching the kernels of a multi-pass scorer.
//!
//! Profiles are taken in classes of length, so that a launch's pairs need about as much time and
//! scratch memory each. A class's pairs get a thread each, or a block if they are long or few.

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::multipass::group::SHARED_BYTES;
use gpu_kernels::multipass::kernel::{PrepareQueries, ProfilePairs, ScorePairs, ScoringLaunch};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::multipass::tuning::{GROUP_THREADS, LONE_BLOCKS, LONE_THREADS, SHARED_FROM};
use gpu_kernels::text::select::Found;
use gpu_kernels::text::sequences::Ordered;
use gpu_kernels::text::sparse::SparseRows;

use super::limits::Limits;
use super::long_pairs;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::reserve;
use crate::text::input::order::Order;
use crate::text::input::store::{Page, Piece, SortedRange};
use crate::text::tuning::{
    GROUP_LEN, ITEM_QUERIES, LONE_CELL, LONE_CELLS, LONE_SYMBOL, SAVED_BYTES,
};
use crate::text::verify::{Env, Grid, Sparse, Zip};

pub unsafe fn grid<S: MultiPass>(scorer: S, grid: &Grid) -> Result<()> {
    let Grid { env, sink, budget, .. } = *grid;
    for queries in grid.queries.length_classes() {
        let prepared = Buffer::unfilled(env.device, queries.count())?;
        let view = queries.view();
        let work = ProfilePairs {
            scorer,
            queries: view,
            targets: view,
            prepared: prepared.span(),
            rows: SparseRows::DIAGONAL,
            sink,
            item_queries: 1,
        };
        // SAFETY: the caller's contract, and `prepared` has an element for each query.
        unsafe { env.device.for_each(queries.count(), PrepareQueries(work)) }?;
        for targets in grid.targets.length_classes() {
            let [a, b] = [&queries, &targets].map(SortedRange::stats);
            let class = PairClass {
                work: ProfilePairs { targets: targets.view(), ..work },
                pieces: [queries.piece, targets.piece],
                pairs: queries.count() * targets.count(),
                cells: a.symbols * b.symbols,
                longest: [a.longest, b.longest],
            };
            // SAFETY: the caller's contract, and the queries are prepared.
            unsafe { class.run(env, budget) }?;
        }
    }
    Ok(())
}

pub unsafe fn zip<S: MultiPass>(scorer: S, zip: &Zip) -> Result<()> {
    let [a, b] = zip.upload()?;
    // Pairs are ordered by their two lengths together.
    let sums = reserve::from_fn(a.offsets().len(), |i| a.offsets()[i] + b.offsets()[i])?;
    let page = Page { piece: b, order: Order::new(zip.env.device, &sums)?.into() };
    page.all().length_classes().try_for_each(|pairs| {
        let targets = pairs.view();
        let queries = Ordered { sequences: a.view(), ..targets };
        let stats = pairs.stats();
        let class = PairClass {
            work: ProfilePairs {
                scorer,
                queries,
                targets,
                prepared: Span::EMPTY,
                rows: SparseRows::DIAGONAL,
                sink: zip.sink,
                item_queries: 1,
            },
            pieces: [&a, &page.piece],
            pairs: pairs.count(),
            cells: stats.symbols.powi(2) / (4.0 * stats.count),
            longest: [stats.longest.div_ceil(2); 2],
        };

        // SAFETY: the caller's contract.
        unsafe { class.run(zip.env, zip.budget) }
    })
}

pub unsafe fn sparse<S: MultiPass>(scorer: S, sparse: &Sparse) -> Result<()> {
    let Sparse { grid, rows, pairs, cells, longest, .. } = *sparse;
    let [queries, targets] = sparse.views();
    let work = ProfilePairs {
        scorer,
        queries,
        targets,
        prepared: Span::EMPTY,
        rows,
        sink: grid.sink,
        item_queries: 1,
    };
    let class =
        PairClass { work, pieces: [grid.queries.piece, grid.targets.piece], pairs, cells, longest };
    // SAFETY: the caller's contract.
    unsafe { class.run(grid.env, grid.budget) }
}

/// Pairs of about one size.
struct PairClass<'a, S> {
    work: ProfilePairs<S>,
    pieces: [&'a Piece; 2],
    pairs: usize,
    /// The sum of the products of their profiles' lengths.
    cells: f64,
    /// No pair's two profiles are longer than these two together.
    longest: [u32; 2],
}

impl<S: MultiPass> PairClass<'_, S> {
    /// The symbols in the shorter and in the longer sequence of the longest pair.
    fn symbols(&self) -> [u32; 2] {
        let [a, b] = self.longest.map(|len| self.work.scorer.reads().most_symbols(len));
        [a.min(b), a.max(b)]
    }

    fn cost(&self) -> u32 {
        self.work.scorer.cost(self.longest[0].min(self.longest[1]))
    }

    /// The threads of a block that shares each pair, or `None` if threads should work alone.
    fn group_threads(&self, resident: usize) -> Option<u32> {
        let [shorter, longer] = self.symbols();
        let threads = (shorter / 32).next_power_of_two().clamp(WARP, GROUP_THREADS);
        let is_slow_alone = u64::from(shorter) * u64::from(longer) > LONE_CELLS;
        let are_few = self.pairs.saturating_mul(threads as usize) <= 2 * resident;
        if longer >= SHARED_FROM && longer / WARP >= 4 * shorter && self.work.scorer.has_windows() {
            // Each thread takes a range of the longer.
            return Some(
                (1 << (longer / (4 * shorter).max(256)).ilog2()).clamp(WARP, GROUP_THREADS),
            );
        }
        (shorter >= GROUP_LEN && (is_slow_alone || are_few)).then_some(threads)
    }

    /// The most nanoseconds that a group of so many `threads` takes for one pair, on a busy GPU.
    fn pair_time(&self, threads: u32) -> f64 {
        let [shorter, longer] = self.symbols();
        let cells = f64::from(self.longest[0]) * f64::from(self.longest[1]);
        let by_ranges = longer / threads >= 4 * shorter && self.work.scorer.has_windows();
        let busy = f64::from(if by_ranges { threads } else { threads.min(shorter / 16).max(1) });
        let table = cells * f64::from(self.cost()) * LONE_CELL / busy;
        let alone = f64::from(longer) * LONE_SYMBOL / if by_ranges { busy } else { 1.0 };
        alone + if self.work.scorer.is_linear() { 0.0 } else { table }
    }

    /// Every pair, on the host and not yet scored.
    unsafe fn download_pairs(&self, device: &Device) -> Result<Vec<Found>> {
        let ProfilePairs { queries, targets, rows, .. } = self.work;
        // SAFETY: the caller's contract, and the copies outlive their spans.
        unsafe {
            let [queries, targets, mut firsts] = [
                device.download(queries.order)?,
                device.download(targets.order)?,
                device.download(rows.firsts)?,
            ];
            let mut offsets = device.download(rows.offsets)?;
            let rows = SparseRows {
                firsts: Span::new(firsts.as_mut_ptr(), firsts.len()),
                offsets: Span::new(offsets.as_mut_ptr(), offsets.len()),
                ..rows
            };
            reserve::from_fn(self.pairs, |i| {
                let (row, column) = match self.work.prepared.is_empty() {
                    true => rows.pair(i as u64),
                    false => (i / targets.len(), i % targets.len()),
                };
                Found { query: queries[row], target: targets[column], key: 0.0 }
            })
        }
    }

    unsafe fn run(mut self, env: Env, budget: Budget) -> Result<()> {
        let ProfilePairs { scorer, sink, .. } = self.work;
        let device = env.device;
        let limits = Limits::of(device, self.cost());
        let resident = (LONE_THREADS * LONE_BLOCKS) as usize * device.engine().multiprocessors();
        let threads = self.group_threads(resident);
        let pair_time = self.pair_time(threads.unwrap_or(1));
        if pair_time > limits.pair_time {
            // SAFETY: the caller's contract.
            return unsafe {
                long_pairs::score(scorer, env, self.pieces, self.download_pairs(device)?, sink)
            };
        }
        let words = scorer.scratch(self.longest[0] + self.longest[1]);
        let wanted = resident / threads.unwrap_or(1) as usize;
        let fitting = SAVED_BYTES.min(budget.bytes / 4) / (4 * words as usize);
        let groups = wanted.min(fitting).clamp(1, self.pairs);
        // Too little memory for every group leaves a share of the device idle.
        let cells = limits.cells as f64 * groups as f64 / wanted as f64;
        let by_time = groups as f64 * (limits.pair_time / pair_time).floor();
        let at_once = (self.pairs as f64 * cells / self.cells).min(by_time) as usize;
        let at_once = at_once.clamp(groups, self.pairs);
        // Each group gets many items, so that all finish at about the same time.
        let most = ITEM_QUERIES.min(self.work.prepared.len()).max(1);
        self.work.item_queries = (at_once / (32 * groups)).next_power_of_two().min(most) as u32;

        let items = self.work.items();
        let scratch = Buffer::unfilled(device, groups * words as usize)?;
        let at_once = items.div_ceil(self.pairs.div_ceil(at_once)).min(1 << 30);
        for first in (0..items).step_by(at_once) {
            if first > 0 {
                env.between_launches()?;
            }
            let drawn = Buffer::zeroed(device, 1)?;
            let launch = ScoringLaunch {
                work: self.work,
                scratch: scratch.span(),
                words,
                groups: groups as u32,
                drawn: drawn.span(),
                first,
                items: at_once.min(items - first) as u32,
            };
            // SAFETY: the caller's contract, and each group has its scratch memory.
            unsafe {
                match threads {
                    Some(threads) => {
                        let shape = Shape { blocks: groups, threads, shared_bytes: SHARED_BYTES };
                        device.queue().launch(&ScorePairs::<S, true>(launch), shape)
                    }
                    None => {
                        let blocks = groups.div_ceil(LONE_THREADS as usize);
                        let shape = Shape { blocks, threads: LONE_THREADS, shared_bytes: 0 };
                        device.queue().launch(&ScorePairs::<S, false>(launch), shape)
                    }
                }
            }?;
        }
        Ok(())
    }
}
