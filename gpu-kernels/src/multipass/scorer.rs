//! What the kernels need to know about a scorer that takes several passes.

use super::passes::Passes;
use super::profile::{Line, Profile, Sketch};
use super::profiling::ProfileKind;
use crate::device::Module;

/// A threshold that spares all work.
pub const IDLE: f64 = f64::INFINITY;

/// A score of two profiles. It is never negative, and the same either way round.
pub trait MultiPass: Copy + Send + Sync + 'static {
    /// The PTX module that has its kernels.
    const MODULE: Module;

    /// The kind of profile that it reads.
    fn reads(self) -> ProfileKind;

    /// The scratch memory for two profiles that have so many `words` together.
    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        words
    }

    /// About how many cells of LCS take as long as one of the table of two whole profiles, of which the
    /// shorter has about so many `words`.
    fn cost(self, words: u32) -> u32;

    /// What users are shown for a score.
    #[inline(always)]
    fn reported(self, score: f64) -> f64 {
        score
    }

    /// What [`may_reach`](Self::may_reach) needs to know of a threshold.
    fn prefilter(self, threshold: f64) -> f32;

    /// A quick test that never rejects a pair whose score reaches the threshold of `prefilter`.
    fn may_reach(self, a: &Sketch, b: &Sketch, prefilter: f32) -> bool;

    /// The score if it reaches `threshold`, and otherwise one that does not. Groups that reconverge all
    /// make this call, with [`IDLE`] if they have no pair. `scratch` is as long as
    /// [`scratch`](Self::scratch) asks for the pair.
    unsafe fn rank_key(
        self,
        group: &impl Passes,
        pair: [Profile; 2],
        threshold: f64,
        scratch: Line,
    ) -> f64;
}
