//! From a sink's lists to matches in order.
//!
//! Each query's candidates are sorted by merging: every hit finds its place among neighbouring runs
//! by binary search, so no thread waits for another. Runs are cut to their `k` best as they go.

use bytemuck::{Pod, Zeroable};

use super::{Sink, TopEntry, TopLists};
use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;

/// A match. Its indices count from the start of the whole collections.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Found {
    pub query: u32,
    pub target: u32,
    pub key: f64,
}

/// Merges each `ways` sorted runs of each query's hits into one. There are `width` items for each
/// query, and fewer than 2^32 in all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MergeHits {
    pub best: TopLists,
    /// Receives the longer runs, laid out as `best.hits`.
    pub merged: Span<TopEntry>,
    /// The most hits that any query has.
    pub width: u32,
    /// The distance between runs.
    pub run: u32,
    /// The runs that are merged into one.
    pub ways: u32,
    /// The most hits of a run that are kept.
    pub k: u32,
}

impl ForEach for MergeHits {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let best = &self.best;
        let run = self.run.max(1);
        let query = i as u32 / self.width.max(1);
        let at = i as u32 % self.width.max(1);
        let count = best.counts.get(query as usize).min(best.capacity);
        if at >= count || at % run >= self.k {
            return;
        }
        let first = query as usize * best.capacity as usize;
        let hits = best.hits.skip(first);
        let group = run.saturating_mul(self.ways).max(1);
        let own = hits.get(at as usize);
        let start = at - at % group;
        let mut place = 0;
        let mut other = start;
        while other < count && other - start < group && place < self.k {
            let len = (count - other).min(run).min(self.k);
            let others = hits.part(other as usize, len as usize);
            place += others.partition_point(|hit| hit.beats(&own)) as u32;
            other += run;
        }
        if place < self.k {
            self.merged.set(first + (start + place) as usize, own);
        }
    }
}

/// Raises each query's threshold to the k-th of its sorted hits, if it has so many, and forgets them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RaiseThresholds {
    pub best: TopLists,
    /// The hits that each query wants.
    pub k: u32,
}

impl ForEach for RaiseThresholds {
    #[inline(always)]
    unsafe fn item(&self, query: usize) {
        let best = &self.best;
        if best.counts.get(query).min(best.capacity) >= self.k {
            best.thresholds.set(query, best.of(query).get(self.k as usize - 1));
        }
        best.counts.set(query, 0);
    }
}

/// Lists the first `k` sorted hits of each query. There are `k` items for each, and fewer than 2^32
/// in all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CollectHits {
    pub best: TopLists,
    /// Room for every item.
    pub found: Span<Found>,
    /// One zeroed word, which is raised if some query had no capacity for all its hits.
    pub overflow: Span<u32>,
    /// The hits that each query wants. It is at most `best.capacity`.
    pub k: u32,
    /// The index of the first query.
    pub first_query: u32,
}

impl CollectHits {
    #[inline(always)]
    fn query_and_place(&self, i: usize) -> (usize, u32) {
        ((i as u32 / self.k.max(1)) as usize, i as u32 % self.k.max(1))
    }
}

impl Scan for CollectHits {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        let (query, place) = self.query_and_place(i);
        (place < self.best.counts.get(query)).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        let (query, place) = self.query_and_place(i);
        let best = &self.best;
        if count == 1 {
            let TopEntry { precedence, key } = best.of(query).get(place as usize);
            let query = self.first_query + query as u32;
            self.found.set(before as usize, Found { query, target: !(precedence as u32), key });
        }
        if best.counts.get(query) > best.capacity {
            atomic::raise(self.overflow.at(0));
        }
    }
}

/// Turns a sink's list into matches, with an item for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unpack(pub Sink, pub Span<Found>);

impl ForEach for Unpack {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Self(Sink { list, first_query, first_target, .. }, found) = self;
        let pair = list.keys.get(i);
        let query = first_query + (pair >> list.target_bits) as u32;
        let target = first_target + (pair & !(u64::MAX << list.target_bits)) as u32;
        found.set(i, Found { query, target, key: f64::from_bits(list.values.get(i)) });
    }
}
