//! Keeping each query's k best targets on the device, by sampling (Floyd and Rivest, 1975).
//!
//! The k-th best in any sample of the targets is a *threshold* that the k-th best of them all reaches. So
//! the queries run against ever larger random samples, each of which raises the thresholds for the next.
//! Few pairs reach their threshold in any round, whatever the order of the targets, and the thresholds let
//! the kernels skip work as a cutoff does. The last round has every target.

use std::cmp::Reverse;

use gpu_kernels::text::{CollectHits, Found, MergeHits, RaiseThresholds, Sink, TopEntry, TopLists};
use rayon::prelude::*;

use super::PairFeed;
use crate::pieces::Budget;
use crate::primitives::Scanner;
use crate::text::tuning::{HELD_HITS, HELD_MATCHES};
use crate::text::verify::Thresholds;
use crate::{Buffer, Device, Result};

/// The sizes of a search for the best.
#[derive(Clone, Copy)]
pub(crate) struct TopKSizes {
    k: usize,
    /// How many times larger each sample is than the one before.
    growth: usize,
    /// The hits that a query can hold.
    capacity: usize,
    /// The most queries in a block.
    pub queries: usize,
}

impl TopKSizes {
    /// `None` if so many of a page's `targets` are wanted that listing them all is less work.
    pub fn new(
        k: usize,
        queries: usize,
        targets: usize,
        has_keys: bool,
        budget: Budget,
    ) -> Option<Self> {
        if targets > 4096 && k > targets / 8 {
            return None;
        }
        // The samples add a seventh to the work. Few queries wait for rounds instead, so take fewer.
        let growth = (4096 / (queries * k)).next_power_of_two().clamp(8, 256);
        // A round gives a query about `k · growth` hits, and more than this once in a million times.
        let capacity = (growth * (k + 4 * k.isqrt() + 12)).min(targets);
        // With blocking keys, each range of queries costs a launch for every large block. So ranges are longer.
        let hits = (HELD_HITS << if has_keys { 3 } else { 0 })
            .min(budget.bytes / 4 / (2 * size_of::<TopEntry>()));
        Some(Self { k, growth, capacity, queries: (hits / capacity).min(HELD_MATCHES / k) })
    }
}

/// The thresholds and hits of one block of queries.
pub(crate) struct TopK {
    sizes: TopKSizes,
    thresholds: Buffer<TopEntry>,
    counts: Buffer<u32>,
    hits: Buffer<TopEntry>,
    /// Whether `hits` are those of a round that has yet to raise the thresholds.
    has_hits: bool,
}

impl TopK {
    pub fn new(device: &Device, queries: usize, sizes: TopKSizes) -> Result<Self> {
        Ok(Self {
            sizes,
            thresholds: Buffer::zeroed(device, queries)?,
            counts: Buffer::zeroed(device, queries)?,
            hits: Buffer::unfilled(device, queries * sizes.capacity)?,
            has_hits: false,
        })
    }

    fn view(&self) -> TopLists {
        let [thresholds, hits] = [self.thresholds.span(), self.hits.span()];
        let capacity = self.sizes.capacity as u32;
        TopLists { thresholds, counts: self.counts.span(), hits, capacity }
    }

    /// The best of each query in one page, except those that earlier pages have outdone.
    pub fn best(&mut self, pairs: PairFeed) -> Result<Vec<Found>> {
        self.rounds(pairs)?;
        loop {
            if let Some(found) = self.collect(pairs.sink.first_query)? {
                return Ok(found);
            }
            // Some query could not hold all its hits. Those that it kept still raise its threshold.
            self.round(pairs, 1)?;
        }
    }

    /// Runs ever larger samples, and at last all targets.
    pub fn rounds(&mut self, pairs: PairFeed) -> Result<()> {
        let PairFeed { counts: [_, targets], are_long, .. } = pairs;
        let TopKSizes { k, growth, capacity, .. } = self.sizes;

        let mut stride = 1;
        while targets / stride > capacity || are_long && targets / (stride * growth) > k {
            stride *= growth;
        }
        while stride > 1 {
            self.round(pairs, stride)?;
            stride /= growth;
        }
        self.round(pairs, 1)
    }

    /// Leaves each query's hits among one in `stride` of its targets, best first. They raise the thresholds
    /// of the next round.
    fn round(&mut self, pairs: PairFeed, stride: usize) -> Result<()> {
        let PairFeed { sink, counts: [_, targets], are_long, verify, .. } = pairs;
        let mut thresholds = Thresholds::all(sink.cutoff);
        if std::mem::replace(&mut self.has_hits, true) {
            let raise = RaiseThresholds { best: self.view(), k: self.sizes.k as u32 };
            // SAFETY: the buffers have a threshold, a count and a sorted list for each query.
            unsafe { self.hits.device().for_each(self.counts.len(), raise) }?;
            if are_long {
                thresholds = self.summarize_thresholds(sink.cutoff)?;
            }
        }
        verify(Sink { best: self.view(), ..sink }, thresholds, stride)?;
        if self.hits.device().engine().is_cpu() {
            self.sort_in_place();
            return Ok(());
        }
        self.sort_by_merging(self.sizes.capacity.min(targets / stride) as u32)
    }

    /// Moves the k best hits of each query to the front of its list, best first, on the CPU.
    fn sort_in_place(&mut self) {
        let TopKSizes { k, capacity, .. } = self.sizes;
        // SAFETY: the CPU's buffers are host memory, and these are borrowed exclusively.
        let (hits, counts) =
            unsafe { (self.hits.span().as_mut_slice(), self.counts.span().as_slice()) };
        // Numbers that are not negative are ordered as their bits are.
        let order = |hit: &TopEntry| Reverse((hit.key.to_bits(), hit.precedence));
        hits.par_chunks_mut(capacity).zip(counts).for_each(|(hits, &count)| {
            let hits = &mut hits[..capacity.min(count as usize)];
            let kept =
                if hits.len() > k { hits.select_nth_unstable_by_key(k, order).0 } else { hits };
            kept.sort_unstable_by_key(order);
        });
    }

    /// The same on a GPU, where no query has more than `width` hits.
    fn sort_by_merging(&mut self, width: u32) -> Result<()> {
        let mut merged = Buffer::unfilled(self.hits.device(), self.hits.len())?;
        let mut run = 1;
        while run < width {
            let ways = if run == 1 { 32 } else { 16 };
            let k = self.sizes.k as u32;
            let merge = MergeHits { best: self.view(), merged: merged.span(), width, run, ways, k };
            // SAFETY: the buffers are live, and the last pass left sorted runs of this length.
            unsafe { merged.device().for_each(self.counts.len() * width as usize, merge) }?;
            std::mem::swap(&mut self.hits, &mut merged);
            run *= ways;
        }
        Ok(())
    }

    fn summarize_thresholds(&self, cutoff: f64) -> Result<Thresholds> {
        let mut thresholds = self.thresholds.download()?;
        let middle = thresholds.len() / 2;
        let (lower, typical, _) =
            thresholds.select_nth_unstable_by(middle, |a, b| a.key.total_cmp(&b.key));
        let least = lower.iter().map(|threshold| threshold.key).fold(typical.key, f64::min);
        Ok(Thresholds { least: least.max(cutoff), typical: typical.key.max(cutoff) })
    }

    /// The first hits of each query, or `None` if some query could not hold all of its own.
    fn collect(&self, first_query: u32) -> Result<Option<Vec<Found>>> {
        let device = self.hits.device();
        let k = self.sizes.k.min(self.sizes.capacity);
        let found = Buffer::unfilled(device, self.counts.len() * k)?;
        let outcome = Buffer::<u64>::zeroed(device, 2)?;
        let collect = CollectHits {
            best: self.view(),
            found: found.span(),
            overflow: outcome.span().skip(1).cast(),
            k: k as u32,
            first_query,
        };
        let scanner = Scanner::for_items(device, found.len())?;
        // SAFETY: the hits are sorted, and `found` holds `k` of each query.
        unsafe { scanner.run(found.len(), collect, outcome.span().part(0, 1)) }?;
        match outcome.download()?[..] {
            [count, 0] => found.truncate(count as usize).download().map(Some),
            _ => Ok(None),
        }
    }
}
