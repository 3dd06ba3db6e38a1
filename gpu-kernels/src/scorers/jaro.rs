//! Jaro similarity (Jaro, 1989), with Winkler's bonus for a common prefix (Winkler, 1990).
//!
//! It is the mean of three shares: the symbols of each sequence that have a
//! match in the other, and the matches that are in order.

use crate::device::Module;
use crate::multipass::tuning::INDEXED_FROM;
use crate::multipass::{GIVEN, IDLE, MultiPass, Passes, Profile, ProfileKind, Sketch, Strided};

/// The most symbols of a prefix that count.
const PREFIX: u32 = 4;
/// Only a similarity above this gets the bonus.
const BONUS_FROM: f64 = 0.7;

/// The scorer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Jaro {
    /// The bonus for each symbol of the prefix, from 0 to 1. Plain Jaro has none.
    pub prefix_weight: f64,
    /// Whether it reports 1 less the similarity. The key is then rounded as that is, so that pairs tie
    /// exactly where their reported scores do.
    pub is_distance: bool,
    /// Whether long profiles have a position index. That changes no score.
    pub is_indexed: bool,
}

impl MultiPass for Jaro {
    const MODULE: Module = Module::Jaro;
    const ONLY_MATCHES: bool = true;

    #[inline(always)]
    fn reads(self) -> ProfileKind {
        if self.is_indexed { ProfileKind::Positions } else { ProfileKind::Symbols }
    }

    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        words / 32 + 2
    }

    #[inline(always)]
    fn cost(self, words: u32) -> u32 {
        if self.is_indexed && words >= 3 * INDEXED_FROM { 2 } else { 16 }
    }

    #[inline(always)]
    fn is_linear(self) -> bool {
        self.is_indexed
    }

    #[inline(always)]
    fn reported(self, key: f64) -> f64 {
        if self.is_distance { 1.0 - key } else { key }
    }

    /// The least that the matched shares of the two sequences can add up to.
    #[inline(always)]
    fn prefilter(self, threshold: f64) -> f32 {
        let bonus = f64::from(PREFIX) * self.prefix_weight;
        let before_bonus = if bonus < 0.999 { (threshold - bonus) / (1.0 - bonus) } else { 0.0 };
        (3.0 * before_bonus.max(BONUS_FROM).min(threshold) - 1.000_01) as f32
    }

    #[inline(always)]
    fn may_reach(self, a: &Sketch, b: &Sketch, prefilter: f32) -> bool {
        let (a_len, b_len) = (a.len as f32, b.len as f32);
        a.most_common(b) as f32 * (a_len + b_len) >= prefilter * a_len * b_len
    }

    #[inline(always)]
    unsafe fn rank_key(
        self,
        group: &impl Passes,
        [a, b]: [Profile; 2],
        threshold: f64,
        scratch: Strided,
    ) -> f64 {
        if threshold == IDLE {
            return 0.0;
        }
        let (rows, columns) = (a.spelling(GIVEN), b.spelling(GIVEN));
        let [matches, out_of_order] = group.matches([a, b], scratch);
        if matches == 0 {
            return f64::from(u32::from(rows.len + columns.len == 0));
        }
        let share = |part: u32, whole: u32| f64::from(part) / f64::from(whole);
        let in_order = share(matches - out_of_order / 2, matches);
        let jaro = (share(matches, rows.len) + share(matches, columns.len) + in_order) / 3.0;
        let mut prefix = 0;
        let most = PREFIX.min(rows.len).min(columns.len);
        while jaro > BONUS_FROM && prefix < most && rows.get(prefix) == columns.get(prefix) {
            prefix += 1;
        }
        let similarity = (jaro + f64::from(prefix) * self.prefix_weight * (1.0 - jaro)).min(1.0);
        self.reported(self.reported(similarity))
    }
}

crate::multipass::exports!("jaro", Jaro, crate::multipass::matching::MatchingPass);
