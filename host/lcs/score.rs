//! The scores that follow from an LCS length.

use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::BitParallel;

use crate::text::MAX_LEN;

/// The LCS length of a pair `(a, b)`, with what is needed to derive its other scores.
///
/// For ROUGE-L, `a` is the candidate and `b` the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Score {
    /// The length of a longest common subsequence.
    pub lcs: u32,
    /// The symbols in `a`.
    pub a_len: u32,
    /// The symbols in `b`.
    pub b_len: u32,
}

impl Score {
    /// The score of a pair whose LCS length is known, such as a cell of a [`matrix`](super::matrix).
    /// It is `None` if no pair has these lengths.
    pub fn new(lcs: u32, a_len: u32, b_len: u32) -> Option<Self> {
        let possible = lcs <= a_len.min(b_len) && a_len.max(b_len) as usize <= MAX_LEN;
        possible.then_some(Self { lcs, a_len, b_len })
    }

    /// The fewest insertions and deletions that turn one sequence into the other.
    pub fn indel_distance(&self) -> u32 {
        self.a_len + self.b_len - 2 * self.lcs
    }

    /// `2·lcs / (|a| + |b|)`, from 0 to 1, and 1 for two empty sequences. RapidFuzz rounds its `ratio`
    /// otherwise, so that may differ from 100 times this in the last bit;
    /// [`Scorer::Ratio`](crate::fuzzy::Scorer::Ratio) has its bits.
    pub fn similarity(&self) -> f64 {
        Lcs::Similarity.rank_key(self.lcs, self.a_len, self.b_len)
    }

    /// ROUGE-L precision: `lcs / |a|`, and 0 if `a` is empty.
    pub fn precision(&self) -> f64 {
        f64::from(self.lcs) / f64::from(self.a_len.max(1))
    }

    /// ROUGE-L recall: `lcs / |b|`, and 0 if `b` is empty.
    pub fn recall(&self) -> f64 {
        f64::from(self.lcs) / f64::from(self.b_len.max(1))
    }

    /// ROUGE-L F1: the harmonic mean of precision and recall. It equals the similarity, except that
    /// it is 0 for two empty sequences.
    pub fn f_measure(&self) -> f64 {
        if self.lcs == 0 { 0.0 } else { self.similarity() }
    }
}
