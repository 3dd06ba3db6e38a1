//! The kernel that hands pairs to a multi-pass scorer.
//!
//! In a grid, an *item* is one target against several queries. Neighbouring threads have the same queries, and targets
//! of about one length. Each prefilters 32 queries at a time and then scores those that are left, so a warp
//! waits only for the lane that has most left. Items count from the longest profiles, and groups draw them
//! from a counter, so all finish at about the same time. In a sparse matrix, an item is a row.

use super::tuning::{GROUP_THREADS, LONE_BLOCKS, LONE_THREADS};
use super::{CoopGroup, IDLE, MultiPass, OneThread, Passes, Profile, Sketch, Strided, WholeBlock};
use crate::device::{Kernel, Span, Thread, WARP, atomic};
use crate::primitives::each::ForEach;
use crate::text::{Ordered, Pairs};

/// What the prefilter reads of a query.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub struct PreparedQuery {
    sketch: Sketch,
    index: u32,
    prefilter: f32,
}

/// Some pairs of profiles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ProfilePairs<S> {
    pub scorer: S,
    pub all: Pairs,
    /// In a grid, one for each query.
    pub prepared: Span<PreparedQuery>,
    /// The queries in an item.
    pub item_queries: u32,
}

impl<S: MultiPass> ProfilePairs<S> {
    /// The number of items.
    #[inline(always)]
    pub fn items(&self) -> usize {
        let [queries, targets] = [self.all.queries.order.len(), self.all.targets.order.len()];
        let ranges = queries.div_ceil(self.item_queries.max(1) as usize);
        if self.all.is_grid { ranges * targets } else { queries }
    }

    /// Does one item, unless the group `is_idle` and only keeps up with others. `scratch` is its own, and
    /// enough for any pair.
    #[inline(always)]
    pub unsafe fn item(&self, group: &impl Passes, item: usize, is_idle: bool, scratch: Strided) {
        let Pairs { queries, targets, is_grid, stride, sink, .. } = &self.all;
        let item = self.items() - 1 - item;
        // The item's first pair, and the positions of the partners of its own sequence.
        let (mut query, mut target, mut first, mut count) = if *is_grid {
            let width = targets.order.len().max(1);
            let target = targets.order.get(item % width);
            let first = (item / width) as u32 * self.item_queries;
            let count = self.item_queries.min(self.prepared.len() as u32 - first);
            let count = if sink.is_behind(0, target) { 0 } else { count };
            (self.prepared.get(first as usize).index, target, first, count)
        } else {
            let (first, count) = self.all.partners(item);
            (queries.order.get(item), targets.order.get(first as usize), first, count)
        };
        // All threads read the sink's one counter, so they do it once for an item. Those of a block could
        // see it fill at different times.
        if is_idle || group.place().1 == 1 && sink.is_full() {
            count = 0;
        }
        while group.any(count > 0) {
            let mut left = match count.min(32) {
                0 => 0,
                count if *is_grid => self.prefilter_queries(first, count, target),
                // A matrix needs the cell of every pair.
                _ if !sink.matrix.is_empty() => 1,
                count => self.prefilter_targets(first, count, query),
            };
            while group.any(left != 0) {
                if left != 0 {
                    let position = (first + left.trailing_zeros() * stride) as usize;
                    match is_grid {
                        true => query = self.prepared.get(position).index,
                        false => target = targets.order.get(position),
                    }
                }
                let pair = [profile(queries, query), profile(targets, target)];
                let is_wanted = left != 0 && sink.wants(query, target);
                let threshold = if is_wanted { sink.threshold(query) } else { IDLE };
                let key = self.scorer.rank_key(group, pair, threshold, scratch);
                if is_wanted && group.place().0 == 0 {
                    sink.put_key(query, target, key, self.scorer.reported(key));
                }
                left &= left.wrapping_sub(1);
            }
            first = first.wrapping_add(32 * stride);
            count = count.saturating_sub(32);
        }
    }

    /// A bit for each of `count` queries from `first` that may reach its threshold.
    #[inline(always)]
    unsafe fn prefilter_queries(&self, first: u32, count: u32, target: u32) -> u32 {
        let target = &profile(&self.all.targets, target).header().sketch;
        let mut left = 0;
        for i in 0..count {
            let query = self.prepared.get((first + i) as usize);
            left |= u32::from(self.scorer.may_reach(&query.sketch, target, query.prefilter)) << i;
        }
        left
    }

    /// The same, for the partners of one `query`.
    #[inline(always)]
    unsafe fn prefilter_targets(&self, first: u32, count: u32, query: u32) -> u32 {
        let sketch = &profile(&self.all.queries, query).header().sketch;
        let prefilter = self.scorer.prefilter(self.all.sink.threshold(query));
        let mut left = 0;
        for i in 0..count {
            let target = Profile::new(self.all.targets.get(first + i * self.all.stride).1).header();
            left |= u32::from(self.scorer.may_reach(sketch, &target.sketch, prefilter)) << i;
        }
        left
    }
}

#[inline(always)]
unsafe fn profile(side: &Ordered, index: u32) -> Profile {
    Profile::new(side.sequences.get(index as usize))
}

/// Fills in what is prepared of each query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PrepareQueries<S>(pub ProfilePairs<S>);

impl<S: MultiPass> ForEach for PrepareQueries<S> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let ProfilePairs { scorer, all, prepared, .. } = &self.0;
        let (index, text) = all.queries.get(i as u32);
        let sketch = Profile::new(text).header().sketch;
        let prefilter = scorer.prefilter(all.sink.threshold(index));
        prepared.set(i, PreparedQuery { sketch, index, prefilter });
    }
}

/// The kernel. Each thread is a group, or with `BLOCKS` each block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScorePairs<S, const BLOCKS: bool>(pub ScoringLaunch<S>);

/// The work of one launch of [`ScorePairs`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScoringLaunch<S> {
    pub work: ProfilePairs<S>,
    /// `words` for each group.
    pub scratch: Span<u32>,
    /// See `scratch`.
    pub words: u32,
    /// The number of groups. Other threads only keep up with their warps.
    pub groups: u32,
    /// One counter, of the items that have been drawn. It starts at 0.
    pub drawn: Span<u32>,
    /// The first item of this launch.
    pub first: usize,
    /// Its number of items, which is under 2^31.
    pub items: u32,
}

impl<S: MultiPass, const BLOCKS: bool> Kernel for ScorePairs<S, BLOCKS> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let ScoringLaunch { work, scratch, words, groups, drawn, first, items } = &self.0;
        if BLOCKS {
            thread.launch_bounds::<GROUP_THREADS, 1>();
            let group = WholeBlock(thread);
            let own = scratch.skip(thread.block_idx() as usize * *words as usize);
            loop {
                let [item, _] = group.lead(|| [atomic::fetch_add(drawn.at(0), 1), 0]);
                if item >= *items {
                    return;
                }
                work.item(&group, first + item as usize, false, Strided::new(own, 1, *words));
            }
        }
        thread.launch_bounds::<LONE_THREADS, LONE_BLOCKS>();
        let index = thread.block_idx() * LONE_THREADS + thread.thread_idx();
        let lane = thread.lane_id();
        let lanes = groups.saturating_sub(index - lane).min(WARP);
        let own = Strided::new(scratch.skip(index.min(groups - 1) as usize), *groups, *words);
        while thread.any(lanes > 0) {
            let next = if lane == 0 { atomic::fetch_add(drawn.at(0), lanes) } else { 0 };
            let next = thread.shuffle(next, 0);
            if next >= *items {
                return;
            }
            let is_idle = lane >= lanes || next + lane >= *items;
            let item = first + (next + lane).min(items - 1) as usize;
            work.item(&OneThread(thread), item, is_idle, own);
        }
    }
}
