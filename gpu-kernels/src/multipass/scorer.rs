//! What the kernels need to know about a scorer that takes several passes.

use super::{Passes, Profile, ProfileKind, Sketch, Strided};
use crate::device::Module;
use crate::index::filter::Edits;

/// A threshold that no pair reaches. A group that has no pair passes it, and so does no work.
pub const IDLE: f64 = f64::INFINITY;

/// A way to score the profiles of a query and a target.
pub trait MultiPass: Copy + Send + Sync + 'static {
    /// The PTX module that has its kernels.
    const MODULE: Module;

    /// Whether its only pass counts Jaro's matches. The CPU can count those of many pairs at once.
    const ONLY_MATCHES: bool = false;
    /// The edits that it counts, if an index can find its pairs. It then reads [`ProfileKind::Symbols`].
    const EDITS: Option<Edits> = None;

    /// With those, the rank key of a pair of these lengths that is so many edits apart.
    fn key_at(self, _edits: u32, _a: u32, _b: u32) -> f64 {
        IDLE
    }

    /// The kind of profile that it reads.
    #[inline(always)]
    fn reads(self) -> ProfileKind {
        ProfileKind::Symbols
    }

    /// The words of scratch memory for two profiles that have so many `words` together.
    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        words
    }

    /// What launches are sized by: a pair takes about this many cells of LCS, times the product of its
    /// profiles' lengths. The shorter profile has about so many `words`.
    fn cost(self, words: u32) -> u32;

    /// Whether a short sequence against a long one is mostly a search for the best window.
    fn has_windows(self) -> bool {
        false
    }

    /// Whether a sketch that serves only one pair takes less time than it saves.
    fn repays_sketch(self) -> bool {
        true
    }

    /// The plain ratio from which that is a pair's key too, so that its profiles need not be made.
    fn settled_by_ratio(self) -> Option<f64> {
        None
    }

    /// Whether the time of a long pair follows the sum of its lengths, and not their product.
    #[inline(always)]
    fn is_linear(self) -> bool {
        false
    }

    /// Converts between the rank key and the reported score. It is its own inverse.
    #[inline(always)]
    fn reported(self, key: f64) -> f64 {
        key
    }

    /// Turns a threshold into the number that [`may_reach`](Self::may_reach) takes.
    fn prefilter(self, threshold: f64) -> f32;

    /// A quick test that never rejects a query and a target whose key reaches the threshold.
    fn may_reach(self, query: &Sketch, target: &Sketch, prefilter: f32) -> bool;

    /// The rank key of a query and a target if it reaches `threshold`, and otherwise one that does not.
    /// All groups of a warp make this call, with [`IDLE`] if they have no pair.
    unsafe fn rank_key(
        self,
        group: &impl Passes,
        pair: [Profile; 2],
        threshold: f64,
        scratch: Strided,
    ) -> f64;
}
