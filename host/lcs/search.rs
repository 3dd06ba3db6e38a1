//! LCS similarity as a scorer of the engine.

use gpu_kernels::scorers::lcs::Lcs;

use super::score::Score;
use crate::Result;
use crate::text::{self, Candidates, Cost, Cutoff, Method, Scale, Scoring, SealedScoring};

/// The scorer of [`Search`]. It cuts off and ranks by [`Score::similarity`], and reports the whole [`Score`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Similarity;

/// A search by LCS similarity, which is from 0 to 1. [`Search`](crate::Search) has its calls.
pub type Search<'a> = text::Search<'a, Similarity>;

/// A match of a [`Search`]. Its score has the query as `a`.
pub type Match = text::Match<Score>;

impl Search<'_> {
    /// A search that keeps every pair.
    pub fn new() -> Self {
        Self::by(Similarity)
    }
}

impl Default for Search<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl Scoring for Similarity {
    type Score = Score;

    #[inline]
    fn score(similarity: f64, lengths: impl FnOnce() -> (u32, u32)) -> Score {
        let (a_len, b_len) = lengths();
        // The similarity is within far less than a symbol of the fraction that it stands for.
        Score { lcs: (similarity * 0.5 * f64::from(a_len + b_len) + 0.5) as u32, a_len, b_len }
    }
}

impl SealedScoring for Similarity {
    fn method(self, cutoff: Option<f64>, _candidates: &Candidates) -> Result<Method> {
        let cutoff = Cutoff::new(cutoff, Scale::UNIT)?;
        Ok(Method::new(text::bit_parallel(Lcs::Similarity), cutoff, Cost::bit_parallel(1)))
    }
}
