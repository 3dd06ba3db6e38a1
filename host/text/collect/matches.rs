//! Search: the pairs at or above a cutoff, and the best targets of each query.
//!
//! Queries are taken a block at a time, in order. The device finds, sorts and cuts the matches of a
//! block in each page of targets. Only where there are several pages does the host merge them.

use std::ops::{ControlFlow, Range};

use super::above_cutoff;
use super::step::Step;
use super::top_k::{self, Candidates};
use gpu_kernels::text::select::Found;
use gpu_kernels::text::sink::{Pairing, Sink};
use rayon::prelude::*;

use crate::device::Device;
use crate::error::{Error, Result};
use crate::pieces::Budget;
use crate::reserve;
use crate::text::candidates::paging::{Compared, Paging};
use crate::text::tuning::{FIRST_QUERIES, HELD_MATCHES};
use crate::text::verify::Kernels;

/// How far a search has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The pairs that are done. It never falls, and ends at `total`.
    pub done: u64,
    /// The pairs that the search covers.
    pub total: u64,
}

type Callback<'a> = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a>;

/// What a search asks for.
#[derive(Default)]
pub(crate) struct Search<'a> {
    pub cutoff: f64,
    pub top: Option<usize>,
    pub progress: Option<Callback<'a>>,
}

/// Takes the matches of some whole queries, in order.
type Receiver<'a> = dyn FnMut(&[Found]) -> Result<ControlFlow<()>> + 'a;

impl Search<'_> {
    pub fn run(
        &mut self,
        device: &Device,
        kernels: &dyn Kernels,
        compared: &Compared,
        receive: &mut Receiver,
    ) -> Result<()> {
        let (queries, targets) = (compared.queries.count(), compared.targets.count());
        let pairing = match (compared.is_within, self.top) {
            (false, _) => Pairing::All,
            (true, None) => Pairing::Later,
            (true, Some(_)) => Pairing::Others,
        };
        let top = self.top.map(|k| k.min(targets));
        let mut run = Run { device, kernels, compared, pairing, top, search: self, reported: 0 };
        let (mut first, mut most) = (0, FIRST_QUERIES.max(HELD_MATCHES / targets.max(1)));
        if !compared.is_empty() && top != Some(0) {
            compared.check(device)?;
            let flow = device.within_memory(|budget| {
                let paging = Paging::new(device, kernels, compared, run.search.cutoff, budget)?;
                let shape =
                    top.and_then(|k| top_k::Shape::new(k, queries, paging.widest_page(), budget));
                while first < queries {
                    let block = paging.block_from(first, shape.map_or(most, |shape| shape.queries));
                    let Some((found, listed)) = run.block(&paging, block.clone(), shape, budget)?
                    else {
                        most = block.len() / 4;
                        continue;
                    };
                    // Blocks grow again as soon as matches thin out.
                    let fitting = block.len() * above_cutoff::room(budget) / (2 * listed).max(1);
                    (first, most) = (block.end, fitting.min(4 * block.len()));
                    if !found.is_empty() && receive(&found)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Ok(ControlFlow::Continue(()))
            })?;
            if flow.is_break() {
                return Ok(());
            }
        }
        run.report(&(queries..queries), 0)
    }
}

/// One search under way.
struct Run<'a, 'b> {
    device: &'a Device,
    kernels: &'a dyn Kernels,
    compared: &'a Compared<'a>,
    pairing: Pairing,
    top: Option<usize>,
    search: &'a mut Search<'b>,
    reported: u64,
}

impl Run<'_, '_> {
    /// The matches of a block, and the most that were listed at once; or `None` if there are too
    /// many to hold. With a `shape`, the device keeps each query's best.
    fn block(
        &mut self,
        paging: &Paging,
        block: Range<usize>,
        shape: Option<top_k::Shape>,
        budget: Budget,
    ) -> Result<Option<(Vec<Found>, usize)>> {
        let (device, queries) = (self.device, paging.block(self.device, block.clone())?);
        let mut candidates =
            shape.map(|shape| Candidates::new(device, block.len(), shape)).transpose()?;
        let (mut found, mut listed, mut is_in_order) = (Vec::new(), 0, true);
        for page in paging.pages_for(&block) {
            if self.pairing == Pairing::Later && page.end <= block.start + 1 {
                continue;
            }
            let sink = Sink {
                cutoff: self.search.cutoff,
                first_query: block.start as u32,
                first_target: page.start as u32,
                pairing: self.pairing,
                ..Sink::NONE
            };
            let (kernels, targets) = (self.kernels, paging.page(device, &page)?);
            let step = Step { device, kernels, queries: &queries, targets: &targets, sink, budget };
            let more = match &mut candidates {
                Some(candidates) => Some(candidates.best(&step)?),
                None => above_cutoff::all(&step)?,
            };
            let Some(more) = more else { return Ok(None) };
            listed = listed.max(more.len());
            is_in_order &= found.is_empty() && (shape.is_some() || self.top.is_none());
            if found.is_empty() {
                found = more;
            } else {
                reserve::extend_with(&mut found, more.len(), |i| more[i])?;
            }
            if found.len() > HELD_MATCHES && page.end < self.compared.targets.count() {
                match self.top {
                    Some(_) => self.arrange(&mut found),
                    None if block.len() > 1 => return Ok(None),
                    None => {}
                }
            }
            self.report(&block, page.end)?;
        }
        listed = listed.max(found.len() * above_cutoff::room(budget) / HELD_MATCHES);
        if !is_in_order {
            self.arrange(&mut found);
        }
        Ok(Some((found, listed)))
    }

    /// Puts matches in their order, and keeps the top of each query.
    fn arrange(&self, found: &mut Vec<Found>) {
        let Some(k) = self.top else {
            return found.par_sort_unstable_by_key(|found| (found.query, found.target));
        };
        // Numbers that are not negative are ordered as their bits are.
        found.par_sort_unstable_by_key(|found| (found.query, !found.key.to_bits(), found.target));
        let (mut query, mut place) = (u32::MAX, 0);
        found.retain(|found| {
            place = if std::mem::replace(&mut query, found.query) == found.query {
                place + 1
            } else {
                0
            };
            place < k
        });
    }

    /// Reports that the queries before `block` are done, and so is `block` with the first `targets`.
    fn report(&mut self, block: &Range<usize>, targets: usize) -> Result<()> {
        let (all_queries, all_targets) =
            (self.compared.queries.count(), self.compared.targets.count());
        let done = self.pairs(&(0..block.start), all_targets) + self.pairs(block, targets);
        self.reported = self.reported.max(done);
        let progress =
            Progress { done: self.reported, total: self.pairs(&(0..all_queries), all_targets) };
        match self.search.progress.as_mut().map(|callback| callback(progress)) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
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
