//! One pair, and the band of its table that matters (Ukkonen, 1985).
//!
//! An alignment that reaches a threshold stays within a *band* of diagonals. Leaving out the cells beyond
//! the band can only make a measure worse. So it is exact if it reaches the threshold, and otherwise
//! still misses it.

use super::{BitParallel, ScoredPair, Text};

/// Rows in a step, whose carries fill a word.
pub const STEP: u32 = 32;

/// More than any length.
const UNBOUNDED: u32 = 1 << 30;

/// Two sequences to compare.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Job {
    /// The sequence that has a bit of the row for each symbol.
    pub columns: Text,
    /// The other one.
    pub rows: Text,
    /// In the band, a cell's column exceeds its row by at most this.
    pub above: u32,
    /// And its row exceeds its column by at most this.
    pub below: u32,
    /// Whether both are read from their ends. The band is the same from there.
    pub reversed: bool,
}

impl Job {
    /// The whole table.
    #[inline(always)]
    pub fn whole(columns: Text, rows: Text) -> Self {
        Self { columns, rows, above: UNBOUNDED, below: UNBOUNDED, reversed: false }
    }

    /// The band within which a pair can reach `threshold`. The longer sequence gives the columns,
    /// because those are worked on in parallel.
    #[inline(always)]
    pub fn new(scorer: impl BitParallel, a: Text, b: Text, threshold: f64) -> Self {
        let (columns, rows) = if a.len >= b.len { (a, b) } else { (b, a) };
        let below = scorer.half_width(threshold, columns.len, rows.len);
        Self { columns, rows, above: below + (columns.len - rows.len), below, reversed: false }
    }

    /// The band of the alignments that have up to so many `edits`, which the lengths allow.
    #[inline(always)]
    pub fn within(columns: Text, rows: Text, edits: u32) -> Self {
        let half_width = (edits - columns.len.abs_diff(rows.len)) / 2;
        let above = half_width + columns.len.saturating_sub(rows.len);
        let below = half_width + rows.len.saturating_sub(columns.len);
        Self { columns, rows, above, below, reversed: false }
    }

    /// The most edits with which no alignment leaves the band.
    #[inline(always)]
    pub fn most_edits(&self) -> u32 {
        self.above + self.below + 1
    }

    /// The edits of an alignment of the two whose last row has this `tally`.
    #[inline(always)]
    pub fn edits<S: BitParallel>(&self, tally: i32) -> u32 {
        S::edits_of(S::finish(tally, self.rows.len), self.columns.len, self.rows.len)
    }

    /// What a sink calls it, if it is of this query and this target.
    #[inline(always)]
    pub fn pair(&self, [query, target]: [u32; 2]) -> ScoredPair {
        ScoredPair { query, target, lens: [self.columns.len, self.rows.len] }
    }

    /// Whether the lengths leave the pair a chance to reach `threshold`.
    #[inline(always)]
    pub fn may_reach<S: BitParallel>(&self, scorer: S, threshold: f64) -> bool {
        let (a, b) = (self.columns.len, self.rows.len);
        scorer.may_reach(S::best(a, b), a, b, scorer.prefilter(threshold))
    }

    /// The first step that `width` columns from `first` have in the band, and the one after their
    /// last. Neither falls as `first` rises.
    #[inline(always)]
    pub fn steps(&self, first: u32, width: u32) -> (u32, u32) {
        let end = self.rows.len.min(first + width + self.below);
        (first.saturating_sub(self.above) / STEP, end.div_ceil(STEP))
    }

    /// The most rows that `width` columns have in the band, in whole steps.
    #[inline(always)]
    pub fn rows_of(&self, width: u32) -> u32 {
        self.rows.len.min(self.above + self.below + width + 2 * STEP)
    }

    /// Up to `len` symbols of one of the texts, starting `from` the end at which reading starts.
    #[inline(always)]
    pub fn window(&self, text: Text, from: u32, len: u32) -> Text {
        let len = len.min(text.len - from);
        text.part(if self.reversed { text.len - from - len } else { from }, len)
    }

    /// About how many cells are in the band.
    #[inline(always)]
    pub fn cells(&self) -> u64 {
        u64::from(self.columns.len) * u64::from(self.rows_of(0))
    }
}
