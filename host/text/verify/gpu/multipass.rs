//! Launching the kernels of a multi-pass scorer.
//!
//! Profiles are taken in classes of length, so that a launch's pairs need about as much time and
//! scratch memory each. A class's pairs get a thread each, or a block if they are long or few.

use gpu_kernels::device::{Span, WARP};
use gpu_kernels::multipass::group::SHARED_BYTES;
use gpu_kernels::multipass::kernel::{PrepareQueries, ProfilePairs, ScorePairs, ScoringLaunch};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::multipass::tuning::{GROUP_THREADS, LONE_BLOCKS, LONE_THREADS};
use gpu_kernels::text::select::Found;
use gpu_kernels::text::sequences::Ordered;

use super::limits::Limits;
use super::long_pairs;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::pieces::Budget;
use crate::reserve;
use crate::text::input::order::Order;
use crate::text::input::store::{Page, Piece, SortedRange};
use crate::text::tuning::{
    GROUP_LEN, ITEM_QUERIES, LONE_CELL, LONE_CELLS, LONE_SYMBOL, PROFILE_CLASSES, SAVED_BYTES,
};
use crate::text::verify::{Env, Grid, Zip};

pub unsafe fn grid<S: MultiPass>(scorer: S, grid: &Grid) -> Result<()> {
    let Grid { env, sink, budget, .. } = *grid;
    for queries in classes(&grid.queries) {
        let prepared = Buffer::unfilled(env.device, queries.count())?;
        let view = queries.view();
        let work = ProfilePairs {
            scorer,
            queries: view,
            targets: view,
            prepared: prepared.span(),
            sink,
            item_queries: 1,
        };
        // SAFETY: the caller's contract, and `prepared` has an element for each query.
        unsafe { env.device.for_each(queries.count(), PrepareQueries(work)) }?;
        for targets in classes(&grid.targets) {
            let [a, b] = [&queries, &targets].map(SortedRange::stats);
            let class = PairClass {
                work: ProfilePairs { targets: targets.view(), ..work },
                pieces: [queries.piece, targets.piece],
                pairs: queries.count() * targets.count(),
                cells: a.symbols * b.symbols,
                longest: [a.longest, b.longest],
            };
            let (queries, targets) = (queries.indices(), targets.indices());
            let pair = |i: usize| (queries[i / targets.len()], targets[i % targets.len()]);
            // SAFETY: the caller's contract, and the queries are prepared.
            unsafe { class.run(env, budget, pair) }?;
        }
    }
    Ok(())
}

pub unsafe fn zip<S: MultiPass>(scorer: S, zip: &Zip) -> Result<()> {
    let [a, b] = zip.upload()?;
    // Pairs are ordered by their two lengths together.
    let sums = reserve::from_fn(a.offsets().len(), |i| a.offsets()[i] + b.offsets()[i])?;
    let page = Page { piece: b, order: Order::new(zip.env.device, &sums)?.into() };
    classes(&page.all()).try_for_each(|pairs| {
        let targets = pairs.view();
        let queries = Ordered { sequences: a.view(), ..targets };
        let stats = pairs.stats();
        let class = PairClass {
            work: ProfilePairs {
                scorer,
                queries,
                targets,
                prepared: Span::EMPTY,
                sink: zip.sink,
                item_queries: 1,
            },
            pieces: [&a, &page.piece],
            pairs: pairs.count(),
            cells: stats.symbols.powi(2) / (4.0 * stats.count),
            longest: [stats.longest.div_ceil(2); 2],
        };
        let indices = pairs.indices();
        // SAFETY: the caller's contract.
        unsafe { class.run(zip.env, zip.budget, |i| (indices[i], indices[i])) }
    })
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
        (shorter >= GROUP_LEN && (is_slow_alone || are_few)).then_some(threads)
    }

    /// The most nanoseconds that a group of so many `threads` takes for one pair, on a busy GPU.
    fn pair_time(&self, threads: u32) -> f64 {
        let [shorter, longer] = self.symbols();
        let cells = f64::from(self.longest[0]) * f64::from(self.longest[1]);
        let busy = f64::from(threads.min(shorter / 16).max(1));
        let table = cells * f64::from(self.cost()) * LONE_CELL / busy;
        f64::from(longer) * LONE_SYMBOL + if self.work.scorer.is_linear() { 0.0 } else { table }
    }

    /// `pair` gives the query and the target of each pair, by number.
    unsafe fn run(
        mut self,
        env: Env,
        budget: Budget,
        pair: impl Fn(usize) -> (u32, u32) + Sync,
    ) -> Result<()> {
        let ProfilePairs { scorer, sink, .. } = self.work;
        let device = env.device;
        let limits = Limits::of(device, self.cost());
        let resident = (LONE_THREADS * LONE_BLOCKS) as usize * device.engine().multiprocessors();
        let threads = self.group_threads(resident);
        let pair_time = self.pair_time(threads.unwrap_or(1));
        if pair_time > limits.pair_time {
            let unscored = |(query, target)| Found { query, target, key: 0.0 };
            let pairs = reserve::from_fn(self.pairs, |i| unscored(pair(i)))?;
            // SAFETY: the caller's contract.
            return unsafe { long_pairs::score(scorer, env, self.pieces, pairs, sink) };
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
