//! The insertions and deletions that a common subsequence leaves.

use std::iter::once;

use super::subsequence::Subsequence;

/// One step in turning `a` into `b`. Positions count symbols, in the sequences as they were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Edit {
    /// What it does.
    pub kind: EditKind,
    /// The symbol of `a` that is deleted, or the one before which the insertion goes.
    pub a_position: u32,
    /// The symbol of `b` that is inserted, or the one before which the deleted symbol stood.
    pub b_position: u32,
}

/// What an [`Edit`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EditKind {
    /// Adds a symbol of `b`.
    Insert,
    /// Removes a symbol of `a`.
    Delete,
    /// Replaces a symbol of `a` by one of `b`.
    Substitute,
    /// Swaps a symbol of `a` with a later one. Edits of their own delete or insert what lies between them.
    Transpose {
        /// The position of the later one in `a`.
        a_partner: u32,
        /// The later of their two positions in `b`.
        b_partner: u32,
    },
}

impl<T> Subsequence<T> {
    /// The fewest insertions and deletions that turn `a` into `b`, from left to right. Between two
    /// common symbols, the deletions come first.
    ///
    /// ```
    /// use warpwright::Device;
    /// use warpwright::lcs::{self, EditKind::{Delete, Insert}};
    ///
    /// let common = lcs::subsequence(&Device::auto(), "cat", "cuts")?;
    /// let edits = common.edits().map(|edit| (edit.kind, edit.a_position, edit.b_position));
    /// assert!(edits.eq([(Delete, 1, 1), (Insert, 2, 1), (Insert, 3, 3)]));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let common = self.a_positions.iter().copied().zip(self.b_positions.iter().copied());
        let after = common.clone().map(|(a, b)| (a.saturating_add(1), b.saturating_add(1)));
        let gaps = once((0, 0)).chain(after).zip(common.chain(once((self.a_len, self.b_len))));
        let edit = |kind, a_position, b_position| Edit { kind, a_position, b_position };
        gaps.flat_map(move |((a_start, b_start), (a_end, b_end))| {
            let deletions = (a_start..a_end).map(move |a| edit(EditKind::Delete, a, b_start));
            deletions.chain((b_start..b_end).map(move |b| edit(EditKind::Insert, a_end, b)))
        })
    }
}
