//! Jaro similarity, with Winkler's bonus for a common prefix.

use super::derived::Derived;
use super::judge::{IDLE, Judge};
use super::passes::Passes;
use super::record::{GIVEN, Line, Record, Sketch};
use super::tuning::PLACES_FROM;
use crate::device::Module;

/// The most symbols of a prefix that count.
const PREFIX: u32 = 4;
/// Only a similarity above this gets the bonus.
const THRESHOLD: f64 = 0.7;

/// The judge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Jaro {
    /// The bonus for each symbol of the prefix, from 0 to 1. Plain Jaro has none.
    pub prefix_weight: f64,
    /// Whether users are shown 1 less the similarity. The score is then rounded as that is, so that
    /// pairs tie where they are shown the same.
    pub is_distance: bool,
    /// Whether long records have their places. That changes no score.
    pub merges: bool,
}

impl Judge for Jaro {
    const MODULE: Module = Module::Jaro;

    #[inline(always)]
    fn reads(self) -> Derived {
        if self.merges { Derived::RecordWithPlaces } else { Derived::Record }
    }

    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        words / 32 + 2
    }

    #[inline(always)]
    fn cost(self, words: u32) -> u32 {
        if self.merges && words >= 3 * PLACES_FROM { 2 } else { 16 }
    }

    #[inline(always)]
    fn shown(self, score: f64) -> f64 {
        if self.is_distance { 1.0 - score } else { score }
    }

    /// The least that the matched shares of the two sequences can add up to.
    #[inline(always)]
    fn screen(self, floor: f64) -> f32 {
        let bonus = f64::from(PREFIX) * self.prefix_weight;
        let before_bonus = if bonus < 0.999 { (floor - bonus) / (1.0 - bonus) } else { 0.0 };
        (3.0 * before_bonus.max(THRESHOLD).min(floor) - 1.000_01) as f32
    }

    #[inline(always)]
    fn may_reach(self, a: &Sketch, b: &Sketch, screen: f32) -> bool {
        let (a_len, b_len) = (a.len as f32, b.len as f32);
        a.most_common(b) as f32 * (a_len + b_len) >= screen * a_len * b_len
    }

    #[inline(always)]
    unsafe fn score(
        self,
        team: &impl Passes,
        [a, b]: [Record; 2],
        floor: f64,
        scratch: Line,
    ) -> f64 {
        if floor == IDLE {
            return 0.0;
        }
        let (rows, columns) = (a.form(GIVEN), b.form(GIVEN));
        let [matches, misplaced] = team.matches([a, b], scratch);
        if matches == 0 {
            return f64::from(u32::from(rows.len + columns.len == 0));
        }
        let share = |part: u32, whole: u32| f64::from(part) / f64::from(whole);
        let in_order = share(matches - misplaced / 2, matches);
        let jaro = (share(matches, rows.len) + share(matches, columns.len) + in_order) / 3.0;
        let (mut prefix, most) = (0, PREFIX.min(rows.len).min(columns.len));
        while jaro > THRESHOLD && prefix < most && rows.get(prefix) == columns.get(prefix) {
            prefix += 1;
        }
        let similarity = (jaro + f64::from(prefix) * self.prefix_weight * (1.0 - jaro)).min(1.0);
        self.shown(self.shown(similarity))
    }
}
