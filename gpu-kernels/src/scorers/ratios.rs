//! The partial, token and weighted ratios of FuzzyWuzzy (Cohen, 2011), as RapidFuzz defines them.
//!
//! Each is the best of some *parts*, from 0 to 100. A part is the Indel ratio of one [`Spelling`] of the two
//! profiles: either whole, or of the shorter with the best window of the longer. A part is skipped where a
//! bound shows that it cannot matter. The arithmetic is in the order that gives RapidFuzz's last bits.

use crate::device::Module;
use crate::multipass::tuning::SHARED_FROM;
use crate::multipass::words::{unshared, unshared_lengths};
use crate::multipass::{
    DISTINCT, GIVEN, IDLE, MultiPass, Passes, Profile, ProfileKind, SORTED, Sketch, Spelling,
    Strided,
};
use crate::scorers::lcs::Lcs;
use crate::text::BitParallel;

/// The factor of the weighted ratio for a part over words.
const WORDS_WEIGHT: f64 = 0.95;
/// Its factor for a window.
const WINDOW_WEIGHT: f64 = 0.9;
/// Its factor for a window of a sequence that is over eight times as long as the other.
const FAR_WINDOW_WEIGHT: f64 = 0.6;
/// Makes up for the rounding of single precision in a bound.
const MARGIN: f32 = 0.999_99;

/// The scorers, under the names that RapidFuzz has for them.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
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
    /// The spellings that are compared whole, and those that are compared by window, at these lengths.
    #[inline(always)]
    fn parts(self, a: u32, b: u32) -> (Spelling, Spelling) {
        // A hexadecimal digit for each scorer, from the right. A `match` would be a table in memory.
        let digit = |digits: u32| digits >> (4 * self as u32) & 7;
        match self {
            Self::Weighted if 2 * a.max(b) >= 3 * a.min(b) => (GIVEN, GIVEN | SORTED | DISTINCT),
            _ => (digit(0x764_0000), digit(0x000_6421)),
        }
    }
}

impl MultiPass for Ratios {
    const MODULE: Module = Module::Ratios;

    #[inline(always)]
    fn reads(self) -> ProfileKind {
        if self == Self::Partial { ProfileKind::Symbols } else { ProfileKind::Words }
    }

    #[inline(always)]
    fn cost(self, _words: u32) -> u32 {
        if self == Self::Partial { 64 } else { 16 }
    }

    /// The ranges of a long sequence overlap.
    #[inline(always)]
    fn scratch(self, words: u32) -> u32 {
        if self == Self::Partial && words >= SHARED_FROM { 2 * words } else { words }
    }

    fn has_windows(self) -> bool {
        self.parts(0, 1).1 != 0
    }

    /// The token set ratio has a single part, so a sketch can spare it little.
    fn repays_sketch(self) -> bool {
        self != Self::TokenSet
    }

    fn settled_by_ratio(self) -> Option<f64> {
        (self == Self::Weighted).then_some(100.0 * WORDS_WEIGHT)
    }

    #[inline(always)]
    fn prefilter(self, threshold: f64) -> f32 {
        threshold as f32 * MARGIN
    }

    #[inline(always)]
    fn may_reach(self, a: &Sketch, b: &Sketch, prefilter: f32) -> bool {
        let common = a.most_common(b);
        let (_, by_window) = self.parts(a.len, b.len);
        let total = if by_window == 0 { a.len + b.len } else { a.len.min(b.len) + common };
        let is_far = self == Self::Weighted && a.len.max(b.len) > 8 * a.len.min(b.len);
        let has_room = !is_far | (prefilter <= 100.0 * FAR_WINDOW_WEIGHT as f32);
        has_room & (a.may_share_words(b) | (200.0 * common as f32 >= prefilter * total as f32))
    }

    #[inline(always)]
    unsafe fn rank_key(
        self,
        group: &impl Passes,
        pair: [Profile; 2],
        threshold: f64,
        scratch: Strided,
    ) -> f64 {
        let (a, b) = (pair[0].header(), pair[1].header());
        let (shorter, longer) = (a.sketch.len.min(b.sketch.len), a.sketch.len.max(b.sketch.len));
        let lacks_words = a.distinct == 0 || b.distinct == 0;
        let (mut whole, mut by_window) = self.parts(shorter, longer);
        if threshold == IDLE || self == Self::Weighted && shorter == 0 {
            (whole, by_window) = (0, 0);
        } else if lacks_words {
            (whole, by_window) = (whole & !DISTINCT, by_window & !DISTINCT);
        }
        let mut parts = Parts {
            group,
            pair,
            scratch,
            threshold: threshold as f32,
            best: 0.0,
            most_common: a.sketch.most_common(&b.sketch),
            own: [a.distinct, b.distinct],
            weights: [1.0; 2],
        };
        if (whole | by_window) & DISTINCT != 0 && a.sketch.may_share_words(&b.sketch) {
            parts.own = group.lead(
                #[inline(always)]
                || unshared_lengths(pair),
            );
        }
        let shared = a.distinct - parts.own[0];
        let repeated = a.repeated & b.repeated;
        let mut spelling = GIVEN;
        let mut known = None;
        while spelling <= DISTINCT {
            if self == Self::Weighted {
                let window = if longer <= 8 * shorter { WINDOW_WEIGHT } else { FAR_WINDOW_WEIGHT };
                parts.weights = [if spelling == GIVEN { 1.0 } else { WORDS_WEIGHT }, window];
            }
            let shared_here = if spelling == DISTINCT { shared } else { 0 };
            known = known.filter(|_| repeated & spelling != 0 && shared_here == 0);
            if group.any(whole & spelling != 0) {
                known = parts.whole(whole & spelling != 0, spelling, shared_here, known);
            }
            let is_done = repeated & spelling != 0 && by_window & spelling >> 1 != 0;
            let is_whole_word = by_window & spelling != 0 && spelling != GIVEN && shared > 0;
            if is_whole_word {
                parts.offer(100.0, parts.weights[1]);
            }
            let is_part = by_window & spelling != 0 && !is_done && !is_whole_word;
            parts.by_window(is_part, spelling, known);
            spelling <<= 1;
        }
        parts.best
    }
}

/// The parts of one pair's score.
struct Parts<'a, T> {
    group: &'a T,
    pair: [Profile; 2],
    scratch: Strided,
    threshold: f32,
    /// The best so far.
    best: f64,
    /// An upper bound on the LCS length.
    most_common: u32,
    /// The length of each profile's unshared words, with their spaces.
    own: [u32; 2],
    /// The weight of the spelling at hand, and that of a window.
    weights: [f64; 2],
}

impl<T: Passes> Parts<'_, T> {
    #[inline(always)]
    fn offer(&mut self, ratio: f64, weight: f64) {
        self.best = self.best.max(ratio * self.weights[0] * weight);
    }

    /// The least ratio that could still matter, if it has this weight besides its spelling's.
    #[inline(always)]
    fn least(&self, weight: f64) -> f32 {
        self.threshold.max(self.best as f32) * MARGIN / (self.weights[0] * weight) as f32
    }

    /// Compares a spelling whole, if that `is_part`. The distinct words are compared as a set, of which
    /// `shared` symbols are in both. Returns the LCS length of the spelling, if it was `known` or is now.
    #[inline(always)]
    unsafe fn whole(
        &mut self,
        is_part: bool,
        spelling: Spelling,
        shared: u32,
        mut known: Option<u32>,
    ) -> Option<u32> {
        let mut lines = [self.pair[0].spelling(spelling), self.pair[1].spelling(spelling)];
        let a = lines[0].len;
        let b = lines[1].len;
        let mut scratch = self.scratch;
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
            let pair = self.pair;
            let copies = [scratch.part(0, own_a), scratch.part(own_a, own_b)];
            self.group.lead(
                #[inline(always)]
                || unshared(pair, Some(copies)),
            );
            lines = [copies[0].part(0, own_a - 1), copies[1].part(0, own_b - 1)];
            scratch = scratch.part(own_a + own_b, own_a);
        }
        self.group.reconverge();
        if matters && known.is_none() {
            known = Some(shared + self.group.common_length(lines, scratch));
        }
        self.group.reconverge();
        if let (true, Some(lcs)) = (matters, known) {
            let ratio = match spelling {
                DISTINCT => set_ratio(a + b - 2 * lcs, a + b),
                _ => Lcs::Ratio.rank_key(lcs, a, b),
            };
            self.offer(ratio, 1.0);
        }
        known
    }

    /// Compares a spelling by window, if that `is_part`. Two of equal length each take a turn as the shorter.
    #[inline(always)]
    unsafe fn by_window(&mut self, is_part: bool, spelling: Spelling, known: Option<u32>) {
        let [mut short, mut long] = self.pair;
        if short.spelling(spelling).len > long.spelling(spelling).len {
            (short, long) = (long, short);
        }
        let len = short.spelling(spelling).len;
        let weight = self.weights[1];
        let is_even = len == long.spelling(spelling).len;
        if is_part && len == 0 && is_even {
            self.offer(100.0, weight);
        }
        let common = known.unwrap_or(self.most_common).min(len);
        let mut turns = if is_part && len > 0 { 1 + u32::from(is_even) } else { 0 };
        loop {
            let least = self.least(weight);
            let matters = turns > 0 && 200.0 * common as f32 >= least * (len + common) as f32;
            if !self.group.any(matters) {
                return;
            }
            if matters {
                let lines = [short.spelling(spelling), long.spelling(spelling)];
                let [lcs, width] =
                    self.group.best_window(lines, long.header().absent, least, self.scratch);
                self.offer(Lcs::Ratio.rank_key(lcs, len, width), weight);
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

crate::multipass::exports!("ratios", Ratios, crate::multipass::windows::CombingPass);
