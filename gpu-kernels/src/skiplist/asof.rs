//! The as-of join: for each query, the entry before it, after it or nearest to it, as
//! `pandas.merge_asof` finds it.
//!
//! With keys of two parts, an entry must have the query's first part, and distances are those of the
//! second parts.

use super::layout::SkipList;
use super::query::Answers;
use crate::device::Span;
use crate::primitives::column::Encoding;
use crate::primitives::each::{ForEachWithTable, Table};
use crate::primitives::key_column::{KeyColumn, KeyFormat};
use crate::primitives::word::Word;

/// How far apart two keys of `format` are, as a word that grows with the distance. For floats that is
/// the bits of their difference, rounded to their type; a NaN is further from other keys than any number.
#[inline(always)]
pub fn distance<W: Word>(format: KeyFormat, a: W, b: W) -> W {
    let last = format.low;
    if last.encoding != Encoding::Float || a == b {
        return a.distance(b);
    }
    let difference = last.float(last.decode(a.low())) - last.float(last.decode(b.low()));
    W::from(if difference.is_nan() { u64::MAX } else { last.float_bits(difference.abs()) })
}

/// Finds the match of each query, in a list at rest.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AsOfJoin<W> {
    /// The list.
    pub list: SkipList<W>,
    /// The queries.
    pub keys: KeyColumn<W>,
    /// Receives the matches.
    pub answers: Answers<W>,
    /// The greatest [`distance`] of a match.
    pub tolerance: W,
    /// The type of the list's keys.
    pub format: KeyFormat,
    /// Whether a smaller key may match. It wins over a greater one that is as near.
    pub looks_back: bool,
    /// Whether a greater key may match.
    pub looks_ahead: bool,
    /// Whether an equal key matches.
    pub inclusive: bool,
}

impl<W: Word> AsOfJoin<W> {
    /// The distance from `query` to `key`, if that may match it.
    #[inline(always)]
    fn admit(&self, query: W, key: W) -> Option<W> {
        if self.format.is_pair() && query.high() != key.high() {
            return None;
        }
        Some(distance(self.format, query, key)).filter(|&distance| distance <= self.tolerance)
    }
}

impl<W: Word> ForEachWithTable for AsOfJoin<W> {
    type Located = Option<(W, u64)>;
    type Word = W;

    #[inline(always)]
    fn table(&self) -> Span<W> {
        self.list.model.table
    }

    #[inline(always)]
    unsafe fn find(&self, i: usize, table: &impl Table<W>) -> Self::Located {
        let list = self.list.at_rest();
        let target = self.list.target_by(self.keys.get(i), table);
        let mut behind = None;
        if self.looks_back
            && let Some(cursor) = list.previous(target, self.inclusive)
            && let Some(distance) = self.admit(target.key, list.key(cursor.node))
        {
            behind = Some((cursor.node, distance));
        }
        let mut best = behind.map(|(node, _)| node);
        if self.looks_ahead
            && let Some((node, key)) = list.next(&mut list.seek(target, self.inclusive), u32::MAX)
            && let Some(distance) = self.admit(target.key, key)
            && behind.is_none_or(|(_, other)| distance < other)
        {
            best = Some(node);
        }
        best.map(|node| (list.key(node), list.value(node)))
    }

    #[inline(always)]
    unsafe fn act(&self, i: usize, entry: Self::Located) {
        self.answers.set(i, entry);
    }
}
