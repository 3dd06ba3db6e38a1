//! Keeping each query's best targets on the device.
//!
//! The k-th best in any sample of the targets is a *threshold* under the k-th best of them all. So the
//! queries run against ever larger random samples, each of which raises the thresholds for the next.
//! Few pairs reach their threshold in any round, whatever the order of the targets, and the thresholds let
//! the kernels skip work as a cutoff does. The last round has every target.

use gpu_kernels::text::select::{Collect, Found, Raise};
use gpu_kernels::text::sink::{Best, Hit, Sink};

use super::step::Step;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::pieces::Budget;
use crate::primitives::Scanner;
use crate::text::input::order::Order;
use crate::text::tuning::{CANDIDATES, HELD_MATCHES, LONG_PAIR_CELLS};
use crate::text::verify::Thresholds;

/// The sizes of a search for the best.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    k: usize,
    /// How many times larger each sample is than the one before.
    growth: usize,
    /// The candidates that a query has capacity for.
    capacity: usize,
    /// The most queries in a block.
    pub queries: usize,
}

impl Shape {
    /// `None` if so many of a page's `targets` are wanted that view them all is less work.
    pub fn new(k: usize, queries: usize, targets: usize, budget: Budget) -> Option<Self> {
        if targets > 4096 && k > targets / 8 {
            return None;
        }
        // The samples add a seventh to the work. Few queries wait for rounds instead, so take fewer.
        let growth = (4096 / (queries * k)).next_power_of_two().clamp(8, 256);
        // A round gives a query about `k · growth` hits, and more than this once in a million times.
        let capacity = (growth * (k + 4 * k.isqrt() + 12)).min(targets);
        let candidates = CANDIDATES.min(budget.bytes / 4 / (2 * size_of::<Hit>()));
        Some(Self { k, growth, capacity, queries: (candidates / capacity).min(HELD_MATCHES / k) })
    }
}

/// The thresholds and candidates of one block of queries.
pub(super) struct Candidates {
    shape: Shape,
    thresholds: Buffer<Hit>,
    counts: Buffer<u32>,
    hits: Buffer<Hit>,
    /// Whether `hits` are those of a round that has yet to raise the thresholds.
    has_hits: bool,
}

impl Candidates {
    pub fn new(device: &Device, queries: usize, shape: Shape) -> Result<Self> {
        Ok(Self {
            shape,
            thresholds: Buffer::zeroed(device, queries)?,
            counts: Buffer::zeroed(device, queries)?,
            hits: Buffer::unfilled(device, queries * shape.capacity)?,
            has_hits: false,
        })
    }

    fn view(&self) -> Best {
        let capacity = self.shape.capacity as u32;
        Best {
            thresholds: self.thresholds.span(),
            counts: self.counts.span(),
            hits: self.hits.span(),
            capacity,
        }
    }

    /// The best of each query in one page, but for those that earlier pages have outdone.
    pub fn best(&mut self, step: &Step) -> Result<Vec<Found>> {
        let (Shape { k, growth, capacity, .. }, targets) =
            (self.shape, step.targets.side().count());
        let mut stride = 1;
        while targets / stride > capacity || has_long_pairs(step) && targets / (stride * growth) > k
        {
            stride *= growth;
        }
        while stride > 1 {
            self.round(step, &*step.targets.order.sample(stride)?)?;
            stride /= growth;
        }
        loop {
            // If some query had no capacity, the hits that it kept still raise its threshold.
            self.round(step, &step.targets.order)?;
            if let Some(found) = self.collect(step)? {
                return Ok(found);
            }
        }
    }

    /// Leaves each query's hits among the targets in `order`, best first.
    fn round(&mut self, step: &Step, order: &Order) -> Result<()> {
        let (device, queries, k) = (step.device, self.counts.len(), self.shape.k as u32);
        let mut thresholds = Thresholds::all(step.sink.cutoff);
        // SAFETY: the buffers have a threshold, a count and capacity for each query, and the hits are
        // sorted by the time they raise the thresholds.
        unsafe {
            if std::mem::replace(&mut self.has_hits, true) {
                device.for_each(queries, Raise { best: self.view(), k })?;
                if has_long_pairs(step) {
                    thresholds = self.summarize_thresholds(step.sink.cutoff)?;
                }
            }
            step.compare(order, Sink { best: self.view(), ..step.sink }, thresholds)?;
            let width = self.shape.capacity.min(order.indices.len());
            step.kernels.rank(self.view(), &mut self.hits, width, self.shape.k)
        }
    }

    fn summarize_thresholds(&self, cutoff: f64) -> Result<Thresholds> {
        let mut thresholds = self.thresholds.download()?;
        let middle = thresholds.len() / 2;
        let (lower, typical, _) =
            thresholds.select_nth_unstable_by(middle, |a, b| a.key.total_cmp(&b.key));
        let least = lower.iter().map(|threshold| threshold.key).fold(typical.key, f64::min);
        Ok(Thresholds { least: least.max(cutoff), typical: typical.key.max(cutoff) })
    }

    /// The first hits of each query, or `None` if some query had no capacity for all of its own.
    fn collect(&self, step: &Step) -> Result<Option<Vec<Found>>> {
        let (device, k) = (step.device, self.shape.k.min(self.shape.capacity));
        let found = Buffer::unfilled(device, self.counts.len() * k)?;
        let outcome = Buffer::<u64>::zeroed(device, 2)?;
        let collect = Collect {
            best: self.view(),
            found: found.span(),
            overflow: outcome.span().skip(1).cast(),
            k: k as u32,
            first_query: step.sink.first_query,
        };
        // SAFETY: the hits are sorted, and there is capacity for `k` of each query.
        unsafe {
            Scanner::for_items(device, found.len())?.run(
                found.len(),
                collect,
                outcome.span().part(0, 1),
            )
        }?;
        match outcome.download()?[..] {
            [count, 0] => found.truncate(count as usize).download().map(Some),
            _ => Ok(None),
        }
    }
}

fn has_long_pairs(step: &Step) -> bool {
    let (queries, targets) = (step.queries.side().stats(), step.targets.side().stats());
    queries.symbols * targets.symbols >= LONG_PAIR_CELLS * queries.count * targets.count
}
