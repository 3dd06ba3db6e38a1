//! The ratios over windows and words, from 0 to 100.
//!
//! Each is the best of some *parts*. A part compares one [`Form`] of the two records, either whole or
//! the shorter with the best window of the longer. A part is left out where a bound shows that it cannot
//! matter. The arithmetic is in the order that gives RapidFuzz's last bits.

use super::derived::Derived;
use super::judge::{IDLE, Judge};
use super::passes::Passes;
use super::record::{DISTINCT, Form, GIVEN, Line, Record, SORTED, Sketch};
use super::words::unshared;
use crate::device::Module;
use crate::lcs::Lcs;
use crate::text::scorer::Scorer;

/// What the weighted ratio makes of a part over words.
const WORDS_WEIGHT: f64 = 0.95;
/// What it makes of a window, and of one in a sequence over eight times as long.
const WINDOW_WEIGHTS: (f64, f64) = (0.9, 0.6);
/// Makes up for the rounding of single precision in a bound.
const MARGIN: f32 = 0.999_99;

/// The judges, under the names that RapidFuzz has for them.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Ratios {
    Partial,
    PartialTokenSort,
    PartialTokenSet,
    PartialToken,
    TokenSet,
    Token,
    Weighted,
}

impl Ratios {
    /// The forms that are compared whole, and those that are compared by window, at these lengths.
    #[inline(always)]
    fn parts(self, a: u32, b: u32) -> (Form, Form) {
        // One digit for each judge, from the right. A `match` would be a table in memory.
        let digit = |digits: u32| digits >> (4 * self as u32) & 7;
        match self {
            Self::Weighted if 2 * a.max(b) >= 3 * a.min(b) => (GIVEN, GIVEN | SORTED | DISTINCT),
            _ => (digit(0x764_0000), digit(0x000_6421)),
        }
    }
}

impl Judge for Ratios {
    const MODULE: Module = Module::Ratios;

    #[inline(always)]
    fn reads(self) -> Derived {
        if self == Self::Partial { Derived::Record } else { Derived::RecordWithWords }
    }

    #[inline(always)]
    fn cost(self, _words: u32) -> u32 {
        if self == Self::Partial { 64 } else { 16 }
    }

    #[inline(always)]
    fn screen(self, floor: f64) -> f32 {
        floor as f32 * MARGIN
    }

    #[inline(always)]
    fn may_reach(self, a: &Sketch, b: &Sketch, screen: f32) -> bool {
        let (common, (_, by_window)) = (a.most_common(b), self.parts(a.len, b.len));
        let total = if by_window == 0 { a.len + b.len } else { a.len.min(b.len) + common };
        a.may_share_words(b) | (200.0 * common as f32 >= screen * total as f32)
    }

    #[inline(always)]
    unsafe fn score(self, team: &impl Passes, pair: [Record; 2], floor: f64, scratch: Line) -> f64 {
        let (a, b) = (pair[0].header(), pair[1].header());
        let (shorter, longer) = (a.sketch.len.min(b.sketch.len), a.sketch.len.max(b.sketch.len));
        let lacks_words = a.distinct == 0 || b.distinct == 0;
        let (mut whole, mut by_window) = self.parts(shorter, longer);
        if floor == IDLE || self == Self::Weighted && shorter == 0 {
            (whole, by_window) = (0, 0);
        } else if lacks_words {
            (whole, by_window) = (whole & !DISTINCT, by_window & !DISTINCT);
        }
        let mut parts = Parts {
            team,
            pair,
            scratch,
            floor: floor as f32,
            best: 0.0,
            most_common: a.sketch.most_common(&b.sketch),
            own: [a.distinct, b.distinct],
            weights: [1.0; 2],
        };
        if (whole | by_window) & DISTINCT != 0 && a.sketch.may_share_words(&b.sketch) {
            parts.own = team.lead(
                #[inline(always)]
                || unshared(pair, None),
            );
        }
        let (shared, repeated) = (a.distinct - parts.own[0], a.repeated & b.repeated);
        let (mut form, mut known) = (GIVEN, None);
        while form <= DISTINCT {
            if self == Self::Weighted {
                let window =
                    if longer <= 8 * shorter { WINDOW_WEIGHTS.0 } else { WINDOW_WEIGHTS.1 };
                parts.weights = [if form == GIVEN { 1.0 } else { WORDS_WEIGHT }, window];
            }
            let shared_here = if form == DISTINCT { shared } else { 0 };
            known = known.filter(|_| repeated & form != 0 && shared_here == 0);
            if team.any(whole & form != 0) {
                known = parts.whole(whole & form != 0, form, shared_here, known);
            }
            let is_done = repeated & form != 0 && by_window & form >> 1 != 0;
            let is_whole_word = by_window & form != 0 && form != GIVEN && shared > 0;
            if is_whole_word {
                parts.offer(100.0, parts.weights[1]);
            }
            parts.by_window(by_window & form != 0 && !is_done && !is_whole_word, form, known);
            form <<= 1;
        }
        parts.best
    }
}

/// The parts of one pair's score.
struct Parts<'a, T> {
    team: &'a T,
    pair: [Record; 2],
    scratch: Line,
    floor: f32,
    /// The best so far.
    best: f64,
    /// No LCS is longer.
    most_common: u32,
    /// The length of each record's unshared words, with their spaces.
    own: [u32; 2],
    /// The weight of the form at hand, and that of a window.
    weights: [f64; 2],
}

impl<T: Passes> Parts<'_, T> {
    #[inline(always)]
    fn offer(&mut self, ratio: f64, weight: f64) {
        self.best = self.best.max(ratio * self.weights[0] * weight);
    }

    /// No lower ratio matters, if it has this weight besides its form's.
    #[inline(always)]
    fn least(&self, weight: f64) -> f32 {
        self.floor.max(self.best as f32) * MARGIN / (self.weights[0] * weight) as f32
    }

    /// Compares a form whole, if that `is_part`. The distinct words are compared as a set, of which
    /// `shared` symbols are in both. Returns the LCS length of the form, if it was `known` or is now.
    #[inline(always)]
    unsafe fn whole(
        &mut self,
        is_part: bool,
        form: Form,
        shared: u32,
        mut known: Option<u32>,
    ) -> Option<u32> {
        let mut lines = [self.pair[0].form(form), self.pair[1].form(form)];
        let (a, b, mut scratch) = (lines[0].len, lines[1].len, self.scratch);
        if is_part && shared > 0 {
            // The shared words alone, against those followed by the fewer others.
            let fewer = self.own[0].min(self.own[1]);
            self.offer(set_ratio(fewer, 2 * (shared - 1) + fewer), 1.0);
        }
        let bound = 200.0 * self.most_common.min(a).min(b) as f32;
        let has_others = shared == 0 || self.own[0].min(self.own[1]) > 0;
        let matters = is_part && has_others && bound >= self.least(1.0) * (a + b) as f32;
        if matters && shared > 0 {
            let [own_a, own_b] = self.own;
            let (pair, copies) = (self.pair, [scratch.part(0, own_a), scratch.part(own_a, own_b)]);
            self.team.lead(
                #[inline(always)]
                || unshared(pair, Some(copies)),
            );
            lines = [copies[0].part(0, own_a - 1), copies[1].part(0, own_b - 1)];
            scratch = scratch.part(own_a + own_b, own_a);
        }
        self.team.regroup();
        if matters && known.is_none() {
            known = Some(shared + self.team.common_length(lines, scratch));
        }
        self.team.regroup();
        if let (true, Some(lcs)) = (matters, known) {
            let ratio = if form == DISTINCT {
                set_ratio(a + b - 2 * lcs, a + b)
            } else {
                Lcs::Ratio.score(lcs, a, b)
            };
            self.offer(ratio, 1.0);
        }
        known
    }

    /// Compares a form by window, if that `is_part`. Two of equal length each take a turn as the shorter.
    #[inline(always)]
    unsafe fn by_window(&mut self, is_part: bool, form: Form, known: Option<u32>) {
        let [mut short, mut long] = self.pair;
        if short.form(form).len > long.form(form).len {
            (short, long) = (long, short);
        }
        let (len, weight) = (short.form(form).len, self.weights[1]);
        let is_even = len == long.form(form).len;
        if is_part && len == 0 && is_even {
            self.offer(100.0, weight);
        }
        let common = known.unwrap_or(self.most_common).min(len);
        let mut turns = if is_part && len > 0 { 1 + u32::from(is_even) } else { 0 };
        loop {
            let least = self.least(weight);
            let matters = turns > 0 && 200.0 * common as f32 >= least * (len + common) as f32;
            if !self.team.any(matters) {
                return;
            }
            if matters {
                let lines = [short.form(form), long.form(form)];
                let [lcs, width] =
                    self.team.best_window(lines, long.header().absent, least, self.scratch);
                self.offer(Lcs::Ratio.score(lcs, len, width), weight);
                (short, long, turns) = (long, short, turns - 1);
            }
        }
    }
}

/// The ratio of sequences that are `distance` apart and have `total` symbols, as sets of words round it.
#[inline(always)]
fn set_ratio(distance: u32, total: u32) -> f64 {
    100.0 - 100.0 * f64::from(distance) / f64::from(total)
}
