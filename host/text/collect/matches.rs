//! The matches of a search: the pairs that pass the cutoff, or the best targets of each query.
//!
//! A grid's queries are taken a block at a time, in order. The device finds, sorts and cuts the matches
//! of a block in each page of targets. Only where there are several pages does the host merge them.

use std::ops::{ControlFlow, Range};

use gpu_kernels::text::{Found, Pairing, Sink};
use rayon::prelude::*;

use super::top_k::{TopK, TopKSizes};
use super::{PairFeed, above_cutoff};
use crate::pieces::Budget;
use crate::text::Task;
use crate::text::candidates::block_search::BlockSearch;
use crate::text::candidates::blocks::Blocks;
use crate::text::candidates::index::IndexPlan;
use crate::text::candidates::paging::{Paging, Sparsity, resident};
use crate::text::input::{Order, SortedRange};
use crate::text::tuning::{
    FIRST_QUERIES, HELD_MATCHES, KEYED_PATIENCE, LONG_PAIR_CELLS, SPARSE_COST,
};
use crate::text::verify::Grid;
use crate::{Result, reserve};

/// Takes the matches of some whole queries, in order.
pub(crate) type Receiver<'a> = dyn FnMut(&[Found]) -> Result<ControlFlow<()>> + 'a;

impl Task<'_, '_> {
    /// Hands `receive` the matches, with only the `top` of each query if that is given.
    pub fn matches(&self, top: Option<usize>, receive: &mut Receiver) -> Result<()> {
        if self.input.is_empty() || top == Some(0) || self.input.density() == 0.0 {
            return self.monitor.finish();
        }
        if !self.input.is_grid() {
            return receive(&self.matches_of_zip(top)?).map(drop);
        }
        self.search_grid(top, true, receive)
    }

    /// The same, for a grid that has some pairs. It may use an index if it `is_planned`.
    pub fn search_grid(
        &self,
        top: Option<usize>,
        is_planned: bool,
        receive: &mut Receiver,
    ) -> Result<()> {
        let (queries, targets) = (self.input.queries.count(), self.input.targets.count());
        let pairing = match (self.input.is_within(), top) {
            (false, _) => Pairing::All,
            (true, None) => Pairing::Later,
            (true, Some(_)) => Pairing::Others,
        };
        let top = top.map(|k| k.min(targets));
        let mut first = 0;
        let mut most = FIRST_QUERIES.max(HELD_MATCHES / targets);
        self.env.device.within_memory(|budget| {
            let task = &Task { input: resident(self, budget)?, ..*self };
            let index = if is_planned { IndexPlan::new(task, top, budget)? } else { None };
            let search = GridSearch::new(task, index, pairing, top, budget)?;
            while first < queries {
                let held = search.sizes.map_or(usize::MAX, |sizes| sizes.queries);
                let lists = search.sizes.is_none() || search.index.is_some();
                let block =
                    search.paging.block_from(first, if lists { most.min(held) } else { held });
                let Some((found, listed)) = search.block(block.clone())? else {
                    most = block.len() / 4;
                    continue;
                };
                most = above_cutoff::next_queries(block.len(), listed, budget);
                first = block.end;
                if receive(&found)?.is_break() {
                    return Ok(());
                }
            }
            self.monitor.finish()
        })
    }

    /// Scores every pair, and keeps those that pass.
    fn matches_of_zip(&self, top: Option<usize>) -> Result<Vec<Found>> {
        let mut values = reserve::from_fn(self.input.len(), |_| 0.0)?;
        self.cells_into(&mut values, |_, block, values| block.download_into(values))?;
        let mut found = Vec::new();
        for (number, value) in values.into_iter().enumerate() {
            if self.method.cutoff.apply(value).is_some() {
                let (query, target) = self.given.pair(number);
                let key = self.method.verifier.reported(value).max(self.method.least_key);
                let pair = Found { query: query as u32, target: target as u32, key };
                reserve::push(&mut found, pair)?;
            }
        }
        arrange(&mut found, top);
        Ok(found)
    }
}

/// Puts matches in their order, and keeps the `top` of each query.
pub(crate) fn arrange(found: &mut Vec<Found>, top: Option<usize>) {
    let Some(k) = top else {
        return found.par_sort_unstable_by_key(|found| (found.query, found.target));
    };
    // Numbers that are not negative are ordered as their bits are.
    found.par_sort_unstable_by_key(|found| (found.query, !found.key.to_bits(), found.target));
    let mut query = u32::MAX;
    let mut place = 0;
    found.retain(|found| {
        place = if found.query == query { place + 1 } else { 0 };
        query = found.query;
        place < k
    });
}

/// One attempt at the search of a grid.
struct GridSearch<'a, 'm> {
    task: &'a Task<'a, 'm>,
    paging: Paging<'a>,
    pairing: Pairing,
    top: Option<usize>,
    /// With these, the device keeps each query's best. Without, it lists every pair that passes.
    sizes: Option<TopKSizes>,
    /// With this, brute force takes only the queries that it leaves open.
    index: Option<IndexPlan<'a, 'm>>,
    blocks: Option<BlockSearch<'a>>,
    budget: Budget,
}

impl<'a, 'm> GridSearch<'a, 'm> {
    fn new(
        task: &'a Task<'a, 'm>,
        index: Option<IndexPlan<'a, 'm>>,
        pairing: Pairing,
        top: Option<usize>,
        budget: Budget,
    ) -> Result<Self> {
        let Task { input, method, .. } = task;
        let keys = input.blocks.as_deref();
        let blocks = keys.map(|keys| BlockSearch::new(keys, &input.targets)).transpose()?;
        let patience = if task.env.is_cpu() { 1.0 } else { KEYED_PATIENCE };
        let cost = |keys: &Blocks| (1.0 + SPARSE_COST * keys.sparse_pairs / keys.pairs) / patience;
        let share = (keys.map_or(1.0, cost) * input.density()).min(1.0);
        let by_keys = keys.map(|_| Sparsity { share, targets: usize::MAX });
        let sparsity = index.as_ref().map(|index| index.sparsity(share, budget)).or(by_keys);
        let paging = Paging::new(task, method.threshold, sparsity, budget)?;
        let is_all_indexed = index.as_ref().map(IndexPlan::threshold) == Some(method.threshold);
        let widest = paging.widest_page().min(input.most_partners());
        let sizes = |k| TopKSizes::new(k, input.queries.count(), widest, keys.is_some(), budget);
        let sizes = top.filter(|_| !is_all_indexed).and_then(sizes);
        Ok(Self { task, paging, pairing, top, sizes, index, blocks, budget })
    }

    /// The matches that `verify` finds in a grid with one in so many of its targets, or `None` if they are too many.
    fn collect(
        &self,
        grid: Grid,
        top_k: Option<&mut TopK>,
        verify: impl Fn(&Grid, usize) -> Result<()>,
    ) -> Result<Option<Vec<Found>>> {
        let size = grid.pairs().size;
        let pairs = PairFeed {
            device: grid.env.device,
            sink: grid.sink,
            counts: [
                grid.queries.count(),
                self.task.input.most_partners().min(grid.targets.count()),
            ],
            bounds: grid.sides(false).map(|side| side.piece.range.len()),
            are_long: size.cells >= LONG_PAIR_CELLS * size.count as f64,
            verify: &|sink, thresholds, stride| verify(&Grid { sink, thresholds, ..grid }, stride),
        };
        let Some(top_k) = top_k else { return above_cutoff::list(pairs, grid.budget) };
        top_k.best(pairs).map(Some)
    }

    /// The matches of a block in one page by brute force, or `None` if there are too many to hold.
    fn brute_force(&self, grid: Grid, top_k: Option<&mut TopK>) -> Result<Option<Vec<Found>>> {
        let verifier = &*self.task.method.verifier;
        // SAFETY: the collectors hand this the same grid, with a sink that is live and sized for it.
        self.collect(grid, top_k, |grid, stride| unsafe {
            match &self.blocks {
                Some(blocks) => blocks.verify(verifier, grid, stride),
                None if stride == 1 => verifier.grid(grid),
                None => {
                    let SortedRange { piece, order, .. } = grid.targets;
                    let sample = order.sample(piece.offsets(), stride)?;
                    verifier.grid(&grid.of(grid.queries, SortedRange::new(piece, &sample)))
                }
            }
        })
    }

    /// The same by the `index`, and by brute force for the queries that have too few matches there.
    fn indexed(
        &self,
        index: &IndexPlan,
        grid: Grid,
        top_k: Option<&mut TopK>,
    ) -> Result<Option<Vec<Found>>> {
        let cutoff = index.threshold();
        let tight = Grid { sink: Sink { cutoff, ..grid.sink }, ..grid };
        // SAFETY: the collector hands this the same grid, with a list that is live.
        let close = self.collect(tight, None, |grid, _| unsafe { index.verify(grid) })?;
        let (Some(k), true) = (self.top, cutoff > grid.sink.cutoff) else { return Ok(close) };
        let Some(mut found) = close else { return Ok(None) };

        let mut counts = reserve::filled(grid.queries.count(), 0)?;
        let own = |one: &Found| (one.query - grid.sink.first_query) as usize;
        found.iter().for_each(|one| counts[own(one)] += 1);
        found.retain(|one| counts[own(one)] >= k);
        let open =
            Vec::from_iter((0..counts.len() as u32).filter(|&query| counts[query as usize] < k));
        if !open.is_empty() {
            let open = Order::of_some(grid.env.device, grid.queries.piece.offsets(), &open)?;
            let open = grid.of(SortedRange::new(grid.queries.piece, &open), grid.targets);
            let Some(more) = self.brute_force(open, top_k)? else { return Ok(None) };
            reserve::extend_from_slice(&mut found, &more)?;
        }
        Ok(Some(found))
    }

    /// The matches of a block, and the most that were listed at once; or `None` if there are too
    /// many to hold.
    fn block(&self, block: Range<usize>) -> Result<Option<(Vec<Found>, usize)>> {
        let Self { task, ref paging, pairing, top, sizes, budget, .. } = *self;
        let device = task.env.device;
        let all_targets = task.input.targets.count();
        let queries = paging.block(device, block.clone())?;
        let mut top_k = sizes.map(|sizes| TopK::new(device, block.len(), sizes)).transpose()?;
        let mut found = Vec::new();
        let mut listed = 0;
        let mut is_in_order = true;
        for page in paging.pages_for(&block) {
            if pairing == Pairing::Later && page.end <= block.start + 1 {
                continue;
            }
            let targets = paging.page(device, &page)?;
            let [first_query, first_target] = [block.start as u32, page.start as u32];
            let sink = Sink { first_query, first_target, pairing, ..task.sink() };
            let grid = Grid::new(task.env, [&queries, &targets], sink, budget);
            let more = match &self.index {
                Some(index) => self.indexed(index, grid, top_k.as_mut())?,
                None => self.brute_force(grid, top_k.as_mut())?,
            };
            let Some(more) = more else { return Ok(None) };
            listed = listed.max(more.len());
            is_in_order &=
                found.is_empty() && (sizes.is_some() && self.index.is_none() || top.is_none());
            if found.is_empty() {
                found = more;
            } else {
                reserve::extend_from_slice(&mut found, &more)?;
            }
            if found.len() > HELD_MATCHES && page.end < all_targets {
                match top {
                    Some(_) => arrange(&mut found, top),
                    None if block.len() > 1 => return Ok(None),
                    None => {}
                }
            }
            let before = self.pairs(&(0..block.start), all_targets);
            task.monitor.report(before + self.pairs(&block, page.end))?;
        }
        listed = listed.max(found.len() * above_cutoff::capacity(budget) / HELD_MATCHES);
        if !is_in_order {
            arrange(&mut found, top);
        }
        Ok(Some((found, listed)))
    }

    /// The pairs of these queries with the first `targets` targets.
    fn pairs(&self, queries: &Range<usize>, targets: usize) -> u64 {
        let triangle = |first: usize| {
            let side = targets.saturating_sub(first) as u64;
            side * side.saturating_sub(1) / 2
        };
        let grid = queries.len() as u64 * targets as u64;
        match self.pairing {
            Pairing::All => grid,
            Pairing::Later => triangle(queries.start) - triangle(queries.end),
            Pairing::Others => grid - (queries.start..queries.end.min(targets)).len() as u64,
        }
    }
}
