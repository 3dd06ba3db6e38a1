//! Jaro similarity, with Winkler's bonus for a common prefix.
//!
//! Each row in turn takes the first free column that has its symbol and is near enough. Whether it
//! finds one in a strip depends on no later strip, so strips hand on only which rows are matched. A
//! second pass reads the matched symbols of both in order, and counts those that differ.

use super::columns::Columns;
use super::derived::Derived;
use super::judge::{IDLE, Judge};
use super::passes::Passes;
use super::record::{GIVEN, Line, Record, Sketch};
use super::team::{Pass, Team};
use crate::device::Module;
use crate::text::job::STEP;
use crate::text::scorer::low_bits;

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
}

struct Matching {
    columns: Line,
    rows: Line,
    /// How far from a row its column may be.
    reach: u32,
    /// A bit for each column that is matched, and the same for the rows.
    matched: [Line; 2],
}

impl Pass for Matching {
    /// The columns, and those that are free.
    type Strip = (Columns, u32);

    #[inline(always)]
    unsafe fn begin(&self, index: u32) -> Self::Strip {
        let columns = Columns::new(self.columns, index);
        let free = columns.in_use;
        (columns, free)
    }

    #[inline(always)]
    unsafe fn step(
        &self,
        team: &impl Team,
        (columns, free): &mut Self::Strip,
        index: u32,
        step: u32,
    ) {
        let (first, left) = (step * STEP, 32 * index);
        let mut matched = if index > 0 { self.matched[1].get(step) } else { 0 };
        let is_near = first.abs_diff(left) < self.reach + 32;
        let mut waiting = if is_near { !matched & low_bits(self.rows.len - first) } else { 0 };
        while waiting != 0 && *free != 0 {
            let row = first + waiting.trailing_zeros();
            let near = low_bits((row + self.reach + 1).saturating_sub(left))
                & !low_bits(row.saturating_sub(self.reach + left));
            let candidates = team.equal(columns, self.rows.get(row)) & near & *free;
            *free ^= candidates & candidates.wrapping_neg();
            matched |= u32::from(candidates != 0) << (row - first);
            waiting &= waiting - 1;
        }
        self.matched[1].set(step, matched);
    }

    #[inline(always)]
    unsafe fn end(&self, (columns, free): Self::Strip, index: u32) -> u32 {
        self.matched[0].set(index, columns.in_use ^ free);
        (columns.in_use ^ free).count_ones()
    }
}

/// Reads the symbols of a line that have a bit in `marks`.
struct Marked {
    symbols: Line,
    marks: Line,
    /// The marks that have been loaded, and what is left of the last of them.
    loaded: u32,
    word: u32,
}

impl Marked {
    /// The next, which there is.
    #[inline(always)]
    unsafe fn next(&mut self) -> u32 {
        while self.word == 0 {
            (self.word, self.loaded) = (self.marks.get(self.loaded), self.loaded + 1);
        }
        let at = 32 * (self.loaded - 1) + self.word.trailing_zeros();
        self.word &= self.word - 1;
        self.symbols.get(at)
    }
}

impl Matching {
    /// How many of the `matches` have other symbols in the columns' order than in the rows'.
    #[inline(always)]
    unsafe fn misplaced(&self, matches: u32) -> u32 {
        let marked = |symbols, marks| Marked { symbols, marks, loaded: 0, word: 0 };
        let (mut columns, mut rows) =
            (marked(self.columns, self.matched[0]), marked(self.rows, self.matched[1]));
        let mut count = 0;
        for _ in 0..matches {
            count += u32::from(columns.next() != rows.next());
        }
        count
    }
}

impl Judge for Jaro {
    const MODULE: Module = Module::Jaro;

    #[inline(always)]
    fn reads(self) -> Derived {
        Derived::Record
    }

    #[inline(always)]
    fn cost(self) -> u32 {
        16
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
        let (strips, longer) = (columns.len.div_ceil(32), rows.len.max(columns.len));
        let matched = [scratch.part(0, strips), scratch.part(strips, rows.len.div_ceil(STEP))];
        let matching = Matching { columns, rows, reach: (longer / 2).saturating_sub(1), matched };
        let matches = team.run(&matching, strips, rows.len);
        if matches == 0 {
            return f64::from(u32::from(longer == 0));
        }
        let [misplaced, _] = team.lead(
            #[inline(always)]
            || [matching.misplaced(matches), 0],
        );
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
