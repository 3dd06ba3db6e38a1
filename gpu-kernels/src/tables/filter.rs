//! Ruling pairs of rows out by the weighted mean of their columns' bounds.
//!
//! The right rows are in an order, the *members*, in which each left row's *partners* lie together. Left rows are
//! the sink's queries, and count from its first.

use super::sketch::{ColumnRule, MARGIN, Sketches};
use crate::device::{Span, atomic};
use crate::index::signature::NO_KEY;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::text::{PairList, Sink};

/// The pairs that one item of [`FilterPairs`] takes.
pub const ITEM_PAIRS: u64 = 64;

/// The partners of some queries, or a sample of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Partners {
    /// For each query, where its partners start and end among the members.
    pub ranges: Span<[u32; 2]>,
    /// Only the first one in so many count. They are a random sample if each block's members are shuffled.
    pub stride: u32,
}

impl Partners {
    /// Where those of one query start and end.
    #[inline(always)]
    pub unsafe fn of(&self, query: u32) -> [u32; 2] {
        let [first, end] = self.ranges.get(query as usize);
        [first, first + (end - first) / self.stride.max(1)]
    }
}

/// The exact score of one column, which the source of a pair knows.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct KnownScore {
    pub column: usize,
    pub score: f32,
}

impl KnownScore {
    /// The source knows none.
    pub const NONE: Self = Self { column: usize::MAX, score: 0.0 };
}

/// Lists the pairs that may reach their threshold.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PairFilter {
    /// One for each column.
    pub rules: Span<ColumnRule>,
    /// The sketches of all left rows.
    pub left: Sketches,
    /// Those of the members, in their order.
    pub right: Sketches,
    /// The right rows.
    pub members: Span<u32>,
    /// The partners of each query.
    pub partners: Partners,
    /// The keys of the left and of the right rows: `ways` for each row, one for each way to block.
    pub keys: [Span<u32>; 2],
    /// See `keys`.
    pub ways: u32,
    /// The way that these members belong to. A pair counts only in the first way that has it.
    pub way: u32,
    /// It says which pairs are wanted, and what they must reach.
    pub sink: Sink,
    /// Receives a left and a right row for each pair, and no values.
    pub shortlist: PairList,
}

impl PairFilter {
    /// Whether this way to block is the first that has the pair of a query and a right row.
    #[inline(always)]
    pub unsafe fn is_first_way(&self, query: u32, right: u32) -> bool {
        let left = self.sink.first_query + query;
        let key = |keys: Span<u32>, row: u32, way: u32| {
            keys.get(row as usize * self.ways as usize + way as usize)
        };
        let mut is_first = true;
        for way in 0..self.way {
            let own = key(self.keys[0], left, way);
            is_first &= own == NO_KEY || own != key(self.keys[1], right, way);
        }
        is_first
    }

    /// What the weighted scores of a query's pair may fall short of 1 by.
    #[inline(always)]
    pub unsafe fn allowance(&self, query: u32) -> f32 {
        (1.0 - self.sink.threshold(query)) as f32 + MARGIN
    }

    /// Lists the pair of a query, which has this `allowance`, and the member at `position`, unless a bound rules
    /// it out.
    #[inline(always)]
    pub unsafe fn offer(&self, query: u32, allowance: f32, position: u32, known: KnownScore) {
        let left = self.sink.first_query + query;
        let mut shortfall = 0.0;
        let mut present = 0.0;
        for column in 0..self.rules.len() {
            let rule = self.rules.get(column);
            let a = self.left.get(column, left);
            let b = self.right.get(column, position);
            if a.is_present() & b.is_present() {
                let most = if column == known.column { known.score } else { rule.most(a, b) };
                shortfall += rule.share * (1.0 - most);
                present += rule.share;
            }
            if shortfall > allowance {
                return;
            }
        }
        if present == 0.0 {
            return;
        }
        let right = self.members.get(position as usize);
        let most = (1.0 - shortfall / present + MARGIN).min(1.0);
        if self.sink.entry(query, right, most.into()).is_some() && self.is_first_way(query, right) {
            let list = &self.shortlist;
            let at = atomic::fetch_add_u64(list.count.at(0), 1) as usize;
            if at < list.keys.len() {
                list.keys.set(at, u64::from(left) << list.target_bits | u64::from(right));
            }
        }
    }
}

/// Numbers the pairs of some queries. It has an item for each query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountPairs {
    /// Their partners.
    pub partners: Partners,
    /// Receives the number after each query's last pair.
    pub ends: Span<u64>,
}

impl Scan for CountPairs {
    #[inline(always)]
    unsafe fn count(&self, query: usize) -> u64 {
        let [first, end] = self.partners.of(query as u32);
        (end - first).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, query: usize, before: u64, count: u64) {
        self.ends.set(query, before + count);
    }
}

/// Offers the filter a range of the numbered pairs. An item takes [`ITEM_PAIRS`] of them, so the work is even
/// whatever the sizes of the blocks are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FilterPairs {
    /// The filter.
    pub filter: PairFilter,
    /// From [`CountPairs`].
    pub ends: Span<u64>,
    /// The number of the first pair, and that after the last.
    pub pairs: [u64; 2],
    /// So many neighbouring items take turns, which has a warp read neighbouring sketches.
    pub lanes: u32,
}

impl ForEach for FilterPairs {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let lanes = u64::from(self.lanes.max(1));
        let lane = i as u64 % lanes;
        let mut number = self.pairs[0] + (i as u64 - lane) * ITEM_PAIRS + lane;
        let last = self.pairs[1].min(number + lanes * ITEM_PAIRS);
        let mut query = 0;
        let mut allowance = 0.0;
        // The query's pairs end at this number, and its partners at this position.
        let mut end = 0;
        let mut end_position = 0;
        while number < last {
            if number >= end {
                query = self.ends.partition_point(|end| end <= number) as u32;
                allowance = self.filter.allowance(query);
                end = self.ends.get(query as usize);
                end_position = self.filter.partners.of(query)[1];
            }
            let position = end_position - (end - number) as u32;
            self.filter.offer(query, allowance, position, KnownScore::NONE);
            number += lanes;
        }
    }
}
