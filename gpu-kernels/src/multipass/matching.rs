//! Jaro's matching (Jaro, 1989): each row in turn takes the first free column that has its symbol and
//! lies within the *match window*.
//!
//! A short pair goes strip by strip. Whether a row finds a column in one strip depends on no later strip,
//! so strips hand on only which rows are matched. Long profiles have a position index, and one merge of the
//! two indexes gives the same matches: a column that one row has passed is too far back for the next. A short sequence
//! instead looks each of its symbols up in a far longer one.

use core::ops::Range;

use super::tuning::INDEXED_FROM;
use super::{Columns, CoopGroup, GIVEN, Occurrence, Pass, PassTable, Profile, Strided};
use crate::device::{Module, Span};
use crate::text::{STEP, low_bits};

/// How far from a row its column may be.
#[inline(always)]
pub fn match_window(rows: u32, columns: u32) -> u32 {
    (rows.max(columns) / 2).saturating_sub(1)
}

/// The number of matches, and the number of them that are out of order. `scratch` has a word for each
/// 32 symbols of either sequence.
#[inline(always)]
pub unsafe fn count(group: &impl CoopGroup, [a, b]: [Profile; 2], scratch: Strided) -> [u32; 2] {
    let table = PassTable { rows: a.spelling(GIVEN), columns: b.spelling(GIVEN), scratch };
    let indexes = [a.position_index(), b.position_index()];
    let (short, long) = if table.rows.len < table.columns.len { (a, b) } else { (b, a) };
    let lines = [short.spelling(GIVEN), long.spelling(GIVEN)];
    let index = long.position_index();
    if is_lopsided(lines[0].len, lines[1].len) && !index.is_empty() {
        let mut counts = [0; 2];
        if group.place().0 == 0 {
            counts = by_look_ups(lines, scratch, |symbol, among| look_up(index, symbol, among));
        }
        return group.sum(counts);
    }
    let matches = match indexes[0].is_empty() || indexes[1].is_empty() {
        true => group.run(MatchingPass, &table)[0],
        false => merge(group, &table, indexes),
    };
    [matches, out_of_order(group, &table, matches)]
}

/// Whether a pair of these lengths suits [`by_look_ups`].
#[inline(always)]
pub fn is_lopsided(short: u32, long: u32) -> bool {
    short < INDEXED_FROM && long >= INDEXED_FROM.max(32 * short)
}

/// The first position of `symbol` among some, by a position index.
#[inline(always)]
unsafe fn look_up(index: Span<Occurrence>, symbol: u32, among: Range<u32>) -> Option<u32> {
    let wanted = Occurrence { symbol, position: among.start }.key();
    let at = index.partition_point(|one| one.key() < wanted);
    let found = index.get(at.min(index.len() - 1));
    (found.symbol == symbol && among.contains(&found.position)).then_some(found.position)
}

/// As [`count`], for a lopsided pair. `find` gives the first position of a symbol among some of the long sequence.
#[inline(always)]
pub unsafe fn by_look_ups(
    [short, long]: [Strided; 2],
    scratch: Strided,
    find: impl Fn(u32, Range<u32>) -> Option<u32>,
) -> [u32; 2] {
    // For each symbol of the short sequence, the position after its match; or 0 if it has none.
    let ends = scratch.part(0, short.len);
    let window = match_window(short.len, long.len);
    for row in 0..short.len {
        let symbol = short.get(row);
        let mut from = 0;
        for earlier in 0..row {
            from = from.max(if short.get(earlier) == symbol { ends.get(earlier) } else { 0 });
        }
        let found = find(symbol, from..row + window + 1);
        ends.set(row, found.map_or(0, |position| position + 1));
    }
    let mut counts = [0; 2];
    let mut end = 0;
    for row in 0..short.len {
        if ends.get(row) > 0 {
            // The next match in the order of the long sequence.
            let mut next = u32::MAX;
            for other in 0..short.len {
                next = if ends.get(other) > end { next.min(ends.get(other)) } else { next };
            }
            end = next;
            counts = [counts[0] + 1, counts[1] + u32::from(long.get(end - 1) != short.get(row))];
        }
    }
    counts
}

/// A bit for each column that is matched, and the same for the rows.
#[inline(always)]
fn matched(table: &PassTable) -> [Strided; 2] {
    let strips = table.columns.len.div_ceil(32);
    [table.scratch.part(0, strips), table.scratch.part(strips, table.steps())]
}

/// The pass that marks the matches strip by strip. Its first result is their number.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MatchingPass;

impl Pass for MatchingPass {
    const MODULE: Module = Module::Jaro;
    const COLUMNS: u32 = 32;
    /// The columns, and those that are free.
    type Strip = (Columns, u32);

    #[inline(always)]
    unsafe fn begin(self, table: &PassTable, index: u32) -> Self::Strip {
        let columns = Columns::new(table.columns, index);
        (columns, columns.in_use)
    }

    #[inline(always)]
    unsafe fn step(
        self,
        group: &impl CoopGroup,
        table: &PassTable,
        (columns, free): &mut Self::Strip,
        index: u32,
        step: u32,
    ) {
        let window = match_window(table.rows.len, table.columns.len);
        let first = step * STEP;
        let left = 32 * index;
        let mut rows = if index > 0 { matched(table)[1].get(step) } else { 0 };
        let is_near = first.abs_diff(left) < window + 32;
        let mut waiting = if is_near { !rows & low_bits(table.rows.len - first) } else { 0 };
        while waiting != 0 && *free != 0 {
            let row = first + waiting.trailing_zeros();
            let near = low_bits((row + window + 1).saturating_sub(left))
                & !low_bits(row.saturating_sub(window + left));
            let candidates = group.equal(columns, table.rows.get(row)) & near & *free;
            *free ^= candidates & candidates.wrapping_neg();
            rows |= u32::from(candidates != 0) << (row - first);
            waiting &= waiting - 1;
        }
        matched(table)[1].set(step, rows);
    }

    #[inline(always)]
    unsafe fn end(self, table: &PassTable, (columns, free): Self::Strip, index: u32) -> [u32; 2] {
        matched(table)[0].set(index, columns.in_use ^ free);
        [(columns.in_use ^ free).count_ones(), 0]
    }
}

/// Reads the symbols of a line that have a bit in `marks`.
struct Marked {
    symbols: Strided,
    marks: Strided,
    /// The marks that have been loaded, and what is left of the last of them.
    loaded: u32,
    word: u32,
}

impl Marked {
    /// A reader that skips the first `many` marked symbols. There must be more than that.
    #[inline(always)]
    unsafe fn after(symbols: Strided, marks: Strided, mut many: u32) -> Self {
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

    /// The next marked symbol, which must exist.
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

/// Marks the matches and counts them, given the position indexes of the rows and of the columns.
#[inline(always)]
unsafe fn merge(
    group: &impl CoopGroup,
    table: &PassTable,
    [rows, columns]: [Span<Occurrence>; 2],
) -> u32 {
    let marks = matched(table);
    group.share(marks[0].len).for_each(|word| marks[0].set(word, 0));
    group.share(marks[1].len).for_each(|word| marks[1].set(word, 0));
    group.sync();
    // A thread takes each symbol whose last row is in its share.
    let start_of = |index: Span<Occurrence>, row: u32| match row as usize {
        row if row < rows.len() => index.partition_point(|one| one.symbol < rows.get(row).symbol),
        _ => index.len(),
    };
    let share = group.share(rows.len() as u32);
    let (mut i, mut j) = (start_of(rows, share.start), start_of(columns, share.start));
    let end = start_of(rows, share.end);
    let window = u64::from(match_window(table.rows.len, table.columns.len));
    let mut matches = 0;
    while i < end && j < columns.len() {
        let (row, column) = (rows.get(i), columns.get(j));
        // The keys of different symbols are further apart than any window is wide.
        let ends_row = row.key() <= column.key() + window;
        let ends_column = column.key() <= row.key() + window;
        let is_match = ends_row & ends_column;
        group.mark(marks[0], column.position, is_match);
        group.mark(marks[1], row.position, is_match);
        matches += u32::from(is_match);
        i += usize::from(ends_row);
        j += usize::from(ends_column);
    }
    group.sum([matches, 0])[0]
}

/// Reads the matched columns and the matched rows side by side, and counts where their symbols differ.
#[inline(always)]
unsafe fn out_of_order(group: &impl CoopGroup, table: &PassTable, matches: u32) -> u32 {
    let share = group.share(matches);
    let mut count = 0;
    if !share.is_empty() {
        let mut columns = Marked::after(table.columns, matched(table)[0], share.start);
        let mut rows = Marked::after(table.rows, matched(table)[1], share.start);
        for _ in share {
            count += u32::from(columns.next() != rows.next());
        }
    }
    group.sum([count, 0])[0]
}
