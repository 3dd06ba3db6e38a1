//! The matches of a search: the pairs that pass the cutoff, or the best targets of each query.
//!
//! A grid's queries are taken a block at a time, in order. The device finds, sorts and cuts the matches
//! of a block in each page of targets. Only where there are several pages does the host merge them.

use std::ops::{ControlFlow, Range};

use gpu_kernels::text::select::Found;
use gpu_kernels::text::sink::{Pairing, Sink};
use rayon::prelude::*;

use super::above_cutoff;
use super::top_k::{TopK, TopKSizes};
use crate::error::Result;
use crate::pieces::Budget;
use crate::reserve;
use crate::text::candidates::paging::Paging;
use crate::text::task::Task;
use crate::text::tuning::{FIRST_QUERIES, HELD_MATCHES};
use crate::text::verify::{Grid, Thresholds};

/// Takes the matches of some whole queries, in order.
type Receiver<'a> = dyn FnMut(&[Found]) -> Result<ControlFlow<()>> + 'a;

impl Task<'_, '_> {
    /// Hands `receive` the matches, with only the `top` of each query if that is given.
    pub fn matches(&self, top: Option<usize>, receive: &mut Receiver) -> Result<()> {
        if self.input.is_empty() || top == Some(0) {
            return self.monitor.finish();
        }
        if !self.input.is_grid() {
            return receive(&self.matches_of_zip(top)?).map(drop);
        }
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
            let paging = Paging::new(self, self.method.threshold, budget)?;
            let sizes = top.and_then(|k| TopKSizes::new(k, queries, paging.widest_page(), budget));
            let search = GridSearch { task: self, paging, pairing, top, sizes, budget };
            while first < queries {
                let block =
                    search.paging.block_from(first, sizes.map_or(most, |sizes| sizes.queries));
                let Some((found, listed)) = search.block(block.clone())? else {
                    most = block.len() / 4;
                    continue;
                };
                // Blocks grow again as soon as matches thin out.
                let fitting = block.len() * above_cutoff::capacity(budget) / (2 * listed).max(1);
                most = fitting.min(4 * block.len());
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
                reserve::push(
                    &mut found,
                    Found { query: query as u32, target: target as u32, key },
                )?;
            }
        }
        arrange(&mut found, top);
        Ok(found)
    }
}

/// Puts matches in their order, and keeps the `top` of each query.
fn arrange(found: &mut Vec<Found>, top: Option<usize>) {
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
    budget: Budget,
}

impl GridSearch<'_, '_> {
    /// The matches of a block, and the most that were listed at once; or `None` if there are too
    /// many to hold.
    fn block(&self, block: Range<usize>) -> Result<Option<(Vec<Found>, usize)>> {
        let Self { task, ref paging, pairing, top, sizes, budget } = *self;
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
            let (first_query, first_target) = (block.start as u32, page.start as u32);
            let grid = Grid {
                env: task.env,
                queries: queries.all(),
                targets: targets.all(),
                sink: Sink { first_query, first_target, pairing, ..task.sink() },
                thresholds: Thresholds::all(task.method.threshold),
                budget,
            };
            let more = match &mut top_k {
                Some(top_k) => Some(top_k.best(&*task.method.verifier, &grid)?),
                None => above_cutoff::list(&*task.method.verifier, grid)?,
            };
            let Some(more) = more else { return Ok(None) };
            listed = listed.max(more.len());
            is_in_order &= found.is_empty() && (sizes.is_some() || top.is_none());
            if found.is_empty() {
                found = more;
            } else {
                reserve::extend_with(&mut found, more.len(), |i| more[i])?;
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
