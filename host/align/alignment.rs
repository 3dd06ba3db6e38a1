//! One alignment, and the ways to read it.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::iter::Sum;

use gpu_kernels::align::{Move, TextPair};
use gpu_kernels::text::BitParallel;

use crate::text::{Matching, REPEAT, align_on_host};
use crate::{Result, reserve};

/// The fewest edits that turn a sequence `a` into a sequence `b`. It is shown as its [CIGAR](Self::cigar).
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Alignment<'a> {
    /// As the engine traces them.
    pub(super) entries: Cow<'a, [u32]>,
    pub(super) a_len: u32,
}

/// What an [`Operation`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OperationKind {
    /// Keeps symbols that both have: `=`.
    Match,
    /// Replaces symbols of `a` by as many of `b`: `X`.
    Substitute,
    /// Adds symbols of `b`: `I`.
    Insert,
    /// Removes symbols of `a`: `D`.
    Delete,
}

/// A run of steps of one kind. Positions count symbols, so in a `str` they count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Operation {
    /// What it does.
    pub kind: OperationKind,
    /// The symbols of `a` before it.
    pub a_start: u32,
    /// The symbols of `b` before it.
    pub b_start: u32,
    /// Its number of steps, which is not 0.
    pub len: u32,
}

/// The steps of each kind, in one alignment or summed over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Counts {
    pub matches: u64,
    pub substitutions: u64,
    pub insertions: u64,
    pub deletions: u64,
}

impl Operation {
    /// The symbols of `a` up to its end.
    pub fn a_end(&self) -> u32 {
        self.a_start + if self.kind == OperationKind::Insert { 0 } else { self.len }
    }

    /// The symbols of `b` up to its end.
    pub fn b_end(&self) -> u32 {
        self.b_start + if self.kind == OperationKind::Delete { 0 } else { self.len }
    }
}

impl Counts {
    /// The number of edits.
    pub fn distance(&self) -> u64 {
        self.substitutions + self.insertions + self.deletions
    }

    /// The edits for each symbol of `a`, the reference. If that is empty it is the insertions, as in jiwer.
    pub fn error_rate(&self) -> f64 {
        self.distance() as f64 / (self.matches + self.substitutions + self.deletions).max(1) as f64
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, one| Self {
            matches: sum.matches + one.matches,
            substitutions: sum.substitutions + one.substitutions,
            insertions: sum.insertions + one.insertions,
            deletions: sum.deletions + one.deletions,
        })
    }
}

impl Alignment<'_> {
    /// Aligns a pair on the CPU, without planning.
    ///
    /// # Safety
    ///
    /// The texts are live in host memory.
    pub(crate) unsafe fn on_host<S: BitParallel>(
        pair: TextPair,
        matching: Matching,
    ) -> Result<Self> {
        Ok(Self {
            // SAFETY: the caller's contract.
            entries: unsafe { align_on_host::<S>(pair, matching) }?.into(),
            a_len: pair.a.len,
        })
    }

    /// The number of edits.
    pub fn distance(&self) -> u32 {
        self.entries.iter().map(|&entry| if entry & 3 == REPEAT { entry >> 2 } else { 1 }).sum()
    }

    /// The steps of each kind.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for Operation { kind, len, .. } in self.operations() {
            *match kind {
                OperationKind::Match => &mut counts.matches,
                OperationKind::Substitute => &mut counts.substitutions,
                OperationKind::Insert => &mut counts.insertions,
                OperationKind::Delete => &mut counts.deletions,
            } += u64::from(len);
        }
        counts
    }

    /// Its operations from left to right. They cover both sequences, and no two neighbours are of one kind.
    pub fn operations(&self) -> impl Iterator<Item = Operation> {
        let mut rest = &*self.entries;
        let mut last = Operation { kind: OperationKind::Match, a_start: 0, b_start: 0, len: 0 };
        std::iter::from_fn(move || {
            let a_start = last.a_end();
            let kept = rest.first().map_or(self.a_len, |entry| entry >> 2) - a_start;
            last =
                Operation { kind: OperationKind::Match, a_start, b_start: last.b_end(), len: kept };
            if kept == 0 {
                let tag = rest.first()? & 3;
                last.kind = match tag {
                    _ if tag == Move::Insert as u32 => OperationKind::Insert,
                    _ if tag == Move::Delete as u32 => OperationKind::Delete,
                    _ => OperationKind::Substitute,
                };
                while let [entry, later @ ..] = rest
                    && (entry & 3 == REPEAT || *entry == last.a_end() << 2 | tag)
                {
                    last.len += if entry & 3 == REPEAT { entry >> 2 } else { 1 };
                    rest = later;
                }
            }
            Some(last)
        })
    }

    /// The positions in `a` and in `b` that an alignment without substitutions keeps. Unlike `operations` it takes
    /// no branch for each edit, which in unrelated sequences would be mispredicted.
    pub(crate) fn kept_positions(&self, b_len: u32) -> Result<[Vec<u32>; 2]> {
        let matches = ((self.a_len + b_len - self.distance()) / 2) as usize;
        // These first count the symbols that each sequence skips just before each match, and after the last.
        let zeros = || reserve::from_fn(matches + 1, |_| 0);
        let mut kept = [zeros()?, zeros()?];
        let mut deleted = 0;
        let mut side = 0;
        let mut next_match = 0;
        for &entry in &*self.entries {
            let mut skipped = entry >> 2;
            if entry & 3 != REPEAT {
                side = u32::from(entry & 3 == Move::Insert as u32);
                next_match = (entry >> 2) - deleted;
                skipped = 1;
            }
            kept[side as usize][next_match as usize] += skipped;
            deleted += skipped * (1 - side);
        }
        for positions in &mut kept {
            positions.pop();
            let mut skipped = 0;
            for (earlier_matches, position) in (0..).zip(positions) {
                skipped += *position;
                *position = earlier_matches + skipped;
            }
        }
        Ok(kept)
    }

    /// Its operations as an extended CIGAR string, such as `5=1X2I`. In SAM's terms `a` is the reference.
    pub fn cigar(&self) -> String {
        self.to_string()
    }

    /// The same alignment, which no longer borrows its batch.
    pub fn into_owned(self) -> Alignment<'static> {
        Alignment { entries: self.entries.into_owned().into(), a_len: self.a_len }
    }
}

impl fmt::Display for Alignment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operations().try_for_each(|Operation { kind, len, .. }| {
            write!(f, "{len}").and_then(|()| f.write_char(['=', 'X', 'I', 'D'][kind as usize]))
        })
    }
}

impl fmt::Debug for Alignment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Alignment({self})")
    }
}
