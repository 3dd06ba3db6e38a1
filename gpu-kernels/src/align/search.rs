//! Finding one pair's distance with little more work than that distance calls for.
//!
//! Diagonal transition goes first. It may always spend a small share of the whole table's time. It goes on
//! after that only while its pace promises to beat a band. If it gives up, that pace is a guess at the
//! distance, and the band of the guess is tried (Ukkonen, 1985). A band that is too narrow still gives an upper
//! bound, whose own band is wide enough. Unrelated sequences get the whole table almost at once.

use super::{Cone, Front, Slide, TextPair, UNKNOWN, alternating};
use crate::device::Span;
use crate::index::filter::Edits;
use crate::text::Job;

/// The share of the whole table's time that an attempt may take without any promise.
const FREE_SHARE: f32 = 1.0 / 64.0;

/// The times that a search goes by, counted in cells of the table. They never change an answer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SearchCosts {
    /// One diagonal of a front.
    pub diagonal: f32,
    /// A front, besides its diagonals.
    pub front: f32,
    /// A column of a band, besides its cells.
    pub column: f32,
}

/// The state of a search. It is *open* until its distance is known.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DistanceSearch {
    /// The pair, without its common ends.
    pub pair: TextPair,
    /// The most edits that matter.
    pub allowed: u32,
    /// The edits whose band is tried next.
    pub band: u32,
    /// The distance if that is allowed, and otherwise an upper bound on it. [`UNKNOWN`] while it is open.
    pub distance: u32,
    /// Levenshtein or Indel.
    pub metric: Edits,
}

impl DistanceSearch {
    /// The search of a trimmed pair. Its first band is the widest.
    #[inline(always)]
    pub fn new(pair: TextPair, metric: Edits, allowed: u32) -> Self {
        let mut search = Self { pair, allowed, band: 0, distance: UNKNOWN, metric };
        search.allowed = allowed.min(search.worst());
        search.band = search.allowed;
        if pair.shorter() == 0 || search.least() > allowed {
            search.distance = search.worst();
        }
        search
    }

    /// Whether the distance is not known yet.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.distance == UNKNOWN
    }

    #[inline(always)]
    fn least(&self) -> u32 {
        self.pair.last_diagonal().unsigned_abs()
    }

    #[inline(always)]
    fn worst(&self) -> u32 {
        self.pair.longer() + if self.metric == Edits::Indel { self.pair.shorter() } else { 0 }
    }

    /// The next band, with the longer sequence as its columns. It is empty unless the search is open.
    #[inline(always)]
    pub fn job(&self) -> Job {
        let TextPair { a, b } = self.pair;
        let (columns, rows) = if a.len >= b.len { (a, b) } else { (b, a) };
        match self.is_open() {
            true => Job::within(columns, rows, self.band),
            false => Job::whole(columns.part(0, 0), rows.part(0, 0)),
        }
    }

    #[inline(always)]
    fn by_fronts(costs: SearchCosts, edits: u32) -> f32 {
        edits as f32 * (edits as f32 * costs.diagonal + costs.front)
    }

    #[inline(always)]
    fn by_band(&self, costs: SearchCosts, edits: u32) -> f32 {
        self.pair.longer() as f32 * (edits.min(self.pair.shorter()) as f32 + costs.column)
    }

    /// The distance at the pace of fronts that have passed so many symbols, the `farthest`, in so many `edits`.
    #[inline(always)]
    pub fn expected(&self, edits: u32, farthest: u32) -> u32 {
        let pace = (edits + 1) as f32 / farthest.max(1) as f32;
        let expected = (pace * 2.0 * self.pair.shorter() as f32) as u32;
        expected.saturating_add(self.least()).max(edits + 1).min(self.allowed)
    }

    /// The share of the whole table's time that a pair takes if it is so many `edits` apart.
    pub fn share(&self, costs: SearchCosts, edits: u32) -> f32 {
        Self::by_fronts(costs, edits).min(self.by_band(costs, edits))
            / self.by_band(costs, self.allowed)
    }

    /// Whether fronts are worth going on with after so many `edits`, if the distance is as `expected`.
    #[inline(always)]
    pub fn goes_on(&self, costs: SearchCosts, edits: u32, expected: u32) -> bool {
        Self::by_fronts(costs, edits + 1) <= FREE_SHARE * self.by_band(costs, self.allowed)
            || Self::by_fronts(costs, expected) <= self.by_band(costs, expected)
    }

    /// An upper bound on the edits that fronts are worth.
    #[inline(always)]
    pub fn most_fronts(&self, costs: SearchCosts) -> u32 {
        let mut edits = 16;
        while edits < self.allowed && self.goes_on(costs, edits, edits) {
            edits *= 2;
        }
        edits.min(self.allowed)
    }

    /// Takes note that fronts of so many `edits` have not reached the end, and chooses the first band.
    #[inline(always)]
    pub fn give_up(&mut self, costs: SearchCosts, edits: u32, expected: u32) {
        let whole = self.by_band(costs, self.allowed);
        let guess = expected + (expected - self.least()) / 4 + 16;
        // Edits may crowd at the start, so a band that costs next to nothing is tried whatever the pace.
        let cheap = (FREE_SHARE * whole / self.pair.longer() as f32 - costs.column) as u32;
        if edits >= self.allowed {
            self.distance = self.worst();
        } else if 2.0 * self.by_band(costs, guess) <= whole {
            self.band = guess;
        } else if cheap >= 2 * edits + self.least() + 64 {
            self.band = cheap;
        }
    }

    /// Takes the edits that were `found` within the band, and chooses the next if that was too narrow.
    #[inline(always)]
    pub fn after_band(&mut self, costs: SearchCosts, found: u32) {
        if found <= self.band || self.band >= self.allowed {
            self.distance = found;
            return;
        }
        let enough = found.min(self.allowed);
        let wider = 4 * self.band;
        let is_worth_a_try = 16.0 * self.by_band(costs, wider) <= self.by_band(costs, enough);
        let next = if is_worth_a_try { wider } else { enough };
        let saves_half = 2.0 * self.by_band(costs, next) <= self.by_band(costs, self.allowed);
        self.band = if saves_half { next } else { self.allowed };
    }

    /// The scratch memory of an attempt of up to so many `edits`.
    #[inline(always)]
    pub const fn words(edits: u32) -> u32 {
        2 * Front::words(2 * edits + 1)
    }

    /// Advances fronts while they pay, on a group of at most one warp, and returns the expected distance. It
    /// also gives up where it `stops` after so many edits, which it must do before `scratch` is too small.
    #[inline(always)]
    pub unsafe fn attempt(
        &mut self,
        group: &impl Slide,
        costs: SearchCosts,
        scratch: Span<i32>,
        stops: impl Fn(u32) -> bool,
    ) -> u32 {
        let pair = self.pair;
        let cone = Cone::towards(pair.last_diagonal(), self.allowed);
        let front = |edits: u32| Front {
            entries: alternating(scratch, edits),
            diagonals: cone.after(pair, edits),
        };
        front(0).start(group, None);
        let mut edits = 0;
        let mut farthest = 0;
        loop {
            let expected = self.expected(edits, farthest);
            // The pace of the first few edits says little.
            if edits >= self.allowed
                || edits >= 2 && !self.goes_on(costs, edits, expected)
                || stops(edits)
            {
                self.give_up(costs, edits, expected);
                return expected;
            }
            edits += 1;
            let own = group.next_front(front(edits), pair, self.metric, front(edits - 1), edits);
            farthest = group.greatest(own);
            if farthest == pair.a.len + pair.b.len {
                self.distance = edits;
                return edits;
            }
        }
    }
}
