//! A scorer and a cutoff, as the engine's stages see them.

use std::fmt::Debug;

use super::candidates::Candidates;
use super::candidates::index::IndexChoice;
use super::cutoff::Cutoff;
use super::estimate::Cost;
use super::verify::Verifier;
use crate::Result;

/// A scorer that a [`Search`](super::Search) can run: a [`fuzzy::Scorer`](crate::fuzzy::Scorer), or
/// [`lcs::Similarity`](crate::lcs::Similarity). The trait is sealed.
pub trait Scoring: SealedScoring + Copy + Debug {
    /// What it reports for a pair.
    type Score: Copy + Send;

    /// Makes a pair's score from the `value` that cutoffs are compared with, and its two `lengths`.
    #[doc(hidden)]
    fn score(value: f64, lengths: impl FnOnce() -> (u32, u32)) -> Self::Score;
}

pub trait SealedScoring {
    /// Checks the scorer and the cutoff, and that they suit the candidates.
    fn method(self, cutoff: Option<f64>, candidates: &Candidates) -> Result<Method>;

    /// Whether a query and a target can change places without changing their score.
    fn is_symmetric(&self) -> bool {
        true
    }
}

/// How the pairs of one call are scored.
pub struct Method {
    pub(crate) verifier: Box<dyn Verifier>,
    pub(crate) cutoff: Cutoff,
    pub(crate) cost: Cost,
    /// The least rank key that passes.
    pub(crate) threshold: f64,
    /// The least rank key that is listed. A key between the threshold and this ties with the cutoff, and
    /// is raised to this.
    pub(crate) least_key: f64,
    pub(crate) index: IndexChoice,
}

impl Method {
    pub(crate) fn new(verifier: Box<dyn Verifier>, cutoff: Cutoff, cost: Cost) -> Self {
        let threshold = verifier.threshold(&cutoff);
        let mut least_key = verifier.reported(cutoff.value);
        if cutoff.is_worse(cutoff.value, verifier.reported(least_key)) {
            least_key = least_key.next_down();
        }
        Self { verifier, cutoff, cost, threshold, least_key, index: IndexChoice::Planned }
    }

    /// The reported score of a pair whose rank `key` passes.
    #[inline]
    pub(crate) fn reported(&self, key: f64) -> f64 {
        self.cutoff.clamp(self.verifier.reported(key))
    }

    /// Whether every pair passes the cutoff.
    pub(crate) fn passes_all(&self) -> bool {
        let scale = self.cutoff.scale;
        self.threshold == 0.0 || scale.is_distance && self.cutoff.value == scale.top
    }
}
