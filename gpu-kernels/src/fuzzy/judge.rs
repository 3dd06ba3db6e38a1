//! What the kernels need to know about a scorer that takes several passes.

use super::derived::Derived;
use super::passes::Passes;
use super::record::{Line, Record, Sketch};
use crate::device::Module;

/// A floor that spares all work.
pub const IDLE: f64 = f64::INFINITY;

/// A score of two records. It is never negative, and the same either way round.
pub trait Judge: Copy + Send + Sync + 'static {
    /// The PTX module that has its kernels.
    const MODULE: Module;

    /// The kind of record that it reads.
    fn reads(self) -> Derived;

    /// The scratch memory for two records that have so many `words` together.
    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        words
    }

    /// About how many cells of LCS take as long as one of the table of two whole records, of which the
    /// shorter has about so many `words`.
    fn cost(self, words: u32) -> u32;

    /// What users are shown for a score.
    #[inline(always)]
    fn shown(self, score: f64) -> f64 {
        score
    }

    /// What [`may_reach`](Self::may_reach) needs to know of a floor.
    fn screen(self, floor: f64) -> f32;

    /// A quick test that never rejects a pair whose score reaches the floor of `screen`.
    fn may_reach(self, a: &Sketch, b: &Sketch, screen: f32) -> bool;

    /// The score if it reaches `floor`, and otherwise one that does not. Teams that regroup all
    /// make this call, with [`IDLE`] if they have no pair. `scratch` is as long as
    /// [`scratch`](Self::scratch) asks for the pair.
    unsafe fn score(self, team: &impl Passes, pair: [Record; 2], floor: f64, scratch: Line) -> f64;
}
