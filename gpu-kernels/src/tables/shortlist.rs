//! From the bounds of some pairs of rows to their exact scores.
//!
//! Each pair has a value for each column, which starts as an upper bound. One column after another replaces its
//! bounds with scores, but only in the pairs whose mean can still reach their threshold.

use super::sketch::{ColumnRule, MARGIN, Sketches};
use super::vectors::{Vectors, cosine_of};
use crate::device::Span;
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;
use crate::text::{PairList, Sink, Store};

/// The value of a column that one of the two rows lacks.
const ABSENT: f64 = -1.0;
/// The value of a column whose score is too low for the pair to pass, whatever the others are.
const MISSED: f64 = f64::NEG_INFINITY;

/// Rounds a score to twelve decimals. Means that are equal, such as those of 0.6 and 0.7 and of 0.5 and 0.8, then tie.
#[inline(always)]
pub fn rounded(score: f64) -> f64 {
    (score * 1e12 + 0.5) as u64 as f64 / 1e12
}

/// Some pairs of rows, with their values.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shortlist {
    /// Each pair as `left << right_bits | right`, ascending.
    pub pairs: Span<u64>,
    /// See `pairs`.
    pub right_bits: u32,
    /// The weight of each column.
    pub weights: Span<f64>,
    /// The values of all pairs, one column after another.
    pub values: Span<f64>,
    /// It says what the pairs must reach, and takes them in the end.
    pub sink: Sink,
}

impl Shortlist {
    #[inline(always)]
    unsafe fn rows(&self, i: usize) -> (u32, u32) {
        let pair = self.pairs.get(i);
        ((pair >> self.right_bits) as u32, (pair & !(u64::MAX << self.right_bits)) as u32)
    }

    #[inline(always)]
    unsafe fn value(&self, column: usize, i: usize) -> *mut f64 {
        self.values.at(column * self.pairs.len() + i)
    }

    /// The weighted mean of a pair's values, over the columns that both rows have. There is one.
    #[inline(always)]
    unsafe fn mean(&self, i: usize) -> f64 {
        let mut sum = 0.0;
        let mut weight = 0.0;
        for column in 0..self.weights.len() {
            let value = self.value(column, i).read();
            if value != ABSENT {
                sum += self.weights.get(column) * value;
                weight += self.weights.get(column);
            }
        }
        rounded(sum / weight)
    }

    /// Whether the score of a pair's `column` can matter.
    #[inline(always)]
    unsafe fn needs(&self, column: usize, i: usize) -> bool {
        let (left, right) = self.rows(i);
        self.value(column, i).read() != ABSENT
            && self.sink.entry(left - self.sink.first_query, right, self.mean(i)).is_some()
    }
}

/// Gives each pair its bounds. It has an item for each pair.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteBounds {
    /// The pairs.
    pub list: Shortlist,
    /// One for each column.
    pub rules: Span<ColumnRule>,
    /// Those of the left and of the right rows.
    pub sketches: [Sketches; 2],
}

impl ForEach for WriteBounds {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let (left, right) = self.list.rows(i);
        for column in 0..self.rules.len() {
            let a = self.sketches[0].get(column, left);
            let b = self.sketches[1].get(column, right);
            let bound = match a.is_present() && b.is_present() {
                true => (self.rules.get(column).most(a, b) + MARGIN).min(1.0).into(),
                false => ABSENT,
            };
            self.list.value(column, i).write(bound);
        }
    }
}

/// Picks the pairs that a column's scorer must take. Each counts as missed until [`TakeScores`] has its score.
/// It has an item for each pair.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SelectPairs {
    /// The pairs.
    pub list: Shortlist,
    /// The column.
    pub column: usize,
    /// Its cells on the left and on the right.
    pub cells: [Store; 2],
    /// The longer of a pair's two cells must be from the first of these to below the second.
    pub lengths: [u32; 2],
    /// Receive the left and the right row of each pair that is picked.
    pub picked: [Span<u32>; 2],
}

impl Scan for SelectPairs {
    #[inline(always)]
    unsafe fn count(&self, i: usize) -> u64 {
        if !self.list.needs(self.column, i) {
            return 0;
        }
        let (left, right) = self.list.rows(i);
        let len = self.cells[0].get(left as usize).len.max(self.cells[1].get(right as usize).len);
        (self.lengths[0] <= len && len < self.lengths[1]).into()
    }

    #[inline(always)]
    unsafe fn emit(&self, i: usize, before: u64, count: u64) {
        if count == 1 {
            let (left, right) = self.list.rows(i);
            self.picked[0].set(before as usize, left);
            self.picked[1].set(before as usize, right);
            self.list.value(self.column, i).write(MISSED);
        }
    }
}

/// Copies the scores that a column's scorer has listed. It has an item for each pair that was picked.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TakeScores {
    /// The pairs.
    pub list: Shortlist,
    /// The column.
    pub column: usize,
    /// The scores.
    pub scored: PairList,
    /// The top of their scale.
    pub highest: f64,
}

impl ForEach for TakeScores {
    #[inline(always)]
    unsafe fn items(&self, _launched: usize) -> usize {
        self.scored.count.get(0) as usize
    }

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let pair = self.scored.keys.get(i);
        let at = self.list.pairs.partition_point(|other| other < pair);
        let score = f64::from_bits(self.scored.values.get(i)) / self.highest;
        self.list.value(self.column, at).write(score);
    }
}

/// Scores a TF-IDF column. It has an item for each pair.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteCosines {
    /// The pairs.
    pub list: Shortlist,
    /// The column.
    pub column: usize,
    /// Its vectors on the left and on the right.
    pub vectors: [Vectors; 2],
}

impl ForEach for WriteCosines {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        if self.list.needs(self.column, i) {
            let (left, right) = self.list.rows(i);
            let cosine = cosine_of(self.vectors[0].get(left), self.vectors[1].get(right));
            self.list.value(self.column, i).write(cosine);
        }
    }
}

/// Hands each pair to the sink. One that still has a bound in place of a score is one that the sink refuses.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeliverMeans(pub Shortlist);

impl ForEach for DeliverMeans {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let (left, right) = self.0.rows(i);
        let mean = self.0.mean(i);
        self.0.sink.put_key(left - self.0.sink.first_query, right, mean, mean);
    }
}
