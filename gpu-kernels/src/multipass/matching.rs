//! Jaro's matches: each row in turn takes the first free column that has its symbol and is near enough.
//!
//! A short pair goes strip by strip. Whether a row finds a column in one strip depends on no later strip,
//! so strips hand on only which rows are matched. Long profiles have their places in order of symbol, and
//! one merge of those gives the same matches: a column that one row has passed is out of window for the next.

use super::columns::Columns;
use super::group::{CoopGroup, Pass};
use super::profile::{GIVEN, Line, Occurrence, Profile};
use crate::device::Span;
use crate::text::job::STEP;
use crate::text::scorer::low_bits;

/// How far from a row its column may be.
#[inline(always)]
pub fn match_window(rows: u32, columns: u32) -> u32 {
    (rows.max(columns) / 2).saturating_sub(1)
}

/// The number of matches, and of those that have other symbols in the columns' order than in the
/// rows'. `scratch` has a word for each 32 symbols of either.
#[inline(always)]
pub unsafe fn count(group: &impl CoopGroup, [a, b]: [Profile; 2], scratch: Line) -> [u32; 2] {
    let (rows, columns, places) = (a.spelling(GIVEN), b.spelling(GIVEN), [a.places(), b.places()]);
    let strips = columns.len.div_ceil(32);
    let matched = [scratch.part(0, strips), scratch.part(strips, rows.len.div_ceil(STEP))];
    let matching = Matching { columns, rows, window: match_window(rows.len, columns.len), matched };
    let matches = match places[0].is_empty() || places[1].is_empty() {
        true => group.run(&matching, strips, rows.len),
        false => matching.merge(group, places),
    };
    [matches, matching.misplaced(group, matches)]
}

struct Matching {
    columns: Line,
    rows: Line,
    window: u32,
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
        group: &impl CoopGroup,
        (columns, free): &mut Self::Strip,
        index: u32,
        step: u32,
    ) {
        let (first, left) = (step * STEP, 32 * index);
        let mut matched = if index > 0 { self.matched[1].get(step) } else { 0 };
        let is_near = first.abs_diff(left) < self.window + 32;
        let mut waiting = if is_near { !matched & low_bits(self.rows.len - first) } else { 0 };
        while waiting != 0 && *free != 0 {
            let row = first + waiting.trailing_zeros();
            let near = low_bits((row + self.window + 1).saturating_sub(left))
                & !low_bits(row.saturating_sub(self.window + left));
            let candidates = group.equal(columns, self.rows.get(row)) & near & *free;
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
    /// A reader that has passed so `many` of them, and has more.
    #[inline(always)]
    unsafe fn after(symbols: Line, marks: Line, mut many: u32) -> Self {
        let mut marked = Self { symbols, marks, loaded: 0, word: 0 };
        while many >= 32 {
            many -= marks.get(marked.loaded).count_ones();
            marked.loaded += 1;
        }
        for _ in 0..many {
            marked.next();
        }
        marked
    }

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

/// This thread's equal share of so `many`: where it starts and ends.
#[inline(always)]
fn share(group: &impl CoopGroup, many: u32) -> [u32; 2] {
    let (own, threads) = group.place();
    let each = many.div_ceil(threads.max(1));
    [many.min(own * each), many.min((own + 1) * each)]
}

impl Matching {
    /// Marks the matches and counts them, given the places of the rows and of the columns.
    #[inline(always)]
    unsafe fn merge(&self, group: &impl CoopGroup, [rows, columns]: [Span<Occurrence>; 2]) -> u32 {
        let clear = |marks: Line| {
            let [first, end] = share(group, marks.len);
            (first..end).for_each(|word| marks.set(word, 0));
        };
        clear(self.matched[0]);
        clear(self.matched[1]);
        group.sync();
        // A thread takes each symbol whose last row is in its share.
        let start_of = |places: Span<Occurrence>, row: u32| match row as usize {
            row if row < rows.len() => {
                places.partition_point(|place| place.symbol < rows.get(row).symbol)
            }
            _ => places.len(),
        };
        let [first, end] = share(group, rows.len() as u32);
        let (mut i, mut j, end) =
            (start_of(rows, first), start_of(columns, first), start_of(rows, end));
        let (mut matches, window) = (0, u64::from(self.window));
        while i < end && j < columns.len() {
            let (row, column) = (rows.get(i), columns.get(j));
            // The keys of different symbols are further apart than any window.
            let (ends_row, ends_column) =
                (row.key() <= column.key() + window, column.key() <= row.key() + window);
            let is_match = ends_row & ends_column;
            group.mark(self.matched[0], column.position, is_match);
            group.mark(self.matched[1], row.position, is_match);
            matches += u32::from(is_match);
            (i, j) = (i + usize::from(ends_row), j + usize::from(ends_column));
        }
        group.sum([matches, 0])[0]
    }

    /// How many of the `matches` have other symbols in the columns' order than in the rows'.
    #[inline(always)]
    unsafe fn misplaced(&self, group: &impl CoopGroup, matches: u32) -> u32 {
        let ([first, end], mut count) = (share(group, matches), 0);
        if first < end {
            let mut columns = Marked::after(self.columns, self.matched[0], first);
            let mut rows = Marked::after(self.rows, self.matched[1], first);
            for _ in first..end {
                count += u32::from(columns.next() != rows.next());
            }
        }
        group.sum([count, 0])[0]
    }
}
