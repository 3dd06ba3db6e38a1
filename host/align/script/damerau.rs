//! The edits of Damerau-Levenshtein distance in linear space, by the algorithm of Zhao and Sahni (2019).
//!
//! `b` is halved as in Hirschberg's method. A best path either crosses between the halves at some position of `a`,
//! or jumps across with a swap. The two symbols of a swap are neighbours in at least one of the sequences.

use super::Script;
use crate::lcs::EditKind;
use crate::text::Poll;
use crate::{Result, reserve};

/// The cost of what cannot be done. Sums of a few stay above any distance.
const NEVER: i64 = 1 << 40;

/// What a half of `b` leaves for each start of `a`.
#[derive(Clone, Copy)]
struct Column {
    /// The distance to the whole half.
    last: i64,
    /// That to the half without its last symbol.
    before_last: i64,
    /// The rows before the last that has this column's symbol.
    matched_row: i64,
    /// The distance two columns and one row before that match.
    before_match: i64,
}

/// The columns after all `rows`. Each side is an iterator, so that the later half can be read backwards.
fn sweep<'a>(
    a: impl ExactSizeIterator<Item = &'a u32> + Clone,
    rows: impl Iterator<Item = &'a u32>,
    poll: Poll,
) -> Result<Vec<Column>> {
    let mut columns = reserve::with_capacity(a.len() + 1)?;
    columns.extend((0..=a.len() as i64).map(|last| Column {
        last,
        before_last: NEVER,
        matched_row: 0,
        before_match: NEVER,
    }));
    let mut symbol_above = None;
    for (row, symbol) in (0..).zip(rows) {
        if a.len() > 1 << 10 {
            poll()?;
        }
        // The cells of the two rows above, in the two columns before the next.
        let mut diagonal = columns[0].last;
        let mut above_diagonal = std::mem::replace(&mut columns[0].before_last, diagonal);
        let mut before_diagonal = NEVER;
        // The cost of a swap that ends in this row, less the number of the column it ends in.
        let mut by_deleting = NEVER;
        let mut left_matches = false;
        let mut left = row + 1;
        columns[0].last = left;
        for ((at, own), column) in (1..).zip(a.clone()).zip(&mut columns[1..]) {
            let mut cell = (diagonal + i64::from(own != symbol)).min(left.min(column.last) + 1);
            if own == symbol {
                column.matched_row = row;
                column.before_match = before_diagonal;
                by_deleting = above_diagonal - at;
            } else if left_matches {
                cell = cell.min(column.before_match + row - column.matched_row);
            } else if symbol_above == Some(own) {
                cell = cell.min(by_deleting + at);
            }
            left_matches = own == symbol;
            before_diagonal = diagonal;
            diagonal = std::mem::replace(&mut column.last, cell);
            above_diagonal = std::mem::replace(&mut column.before_last, diagonal);
            left = cell;
        }
        symbol_above = Some(symbol);
    }
    Ok(columns)
}

/// How a best path gets from the first half of `b` to the second.
enum Crossing {
    /// At this position of `a`.
    At(usize),
    /// By a swap of two symbols, each with its position in `a` and in `b`.
    Swap([usize; 2], [usize; 2]),
}

fn crossing(a: &[u32], b: &[u32], poll: Poll) -> Result<Crossing> {
    let middle = b.len() / 2;
    let ahead = sweep(a.iter(), b[..middle].iter(), poll)?;
    let mut behind = sweep(a.iter().rev(), b[middle..].iter().rev(), poll)?;
    behind.reverse();
    let mut best = (NEVER, Crossing::At(0));
    let mut offer = |cost: i64, crossing: Crossing| {
        if cost < best.0 {
            best = (cost, crossing);
        }
    };
    (0..=a.len()).for_each(|i| offer(ahead[i].last + behind[i].last, Crossing::At(i)));
    // Swaps whose symbols are the two at the middle of `b`.
    let mut first = (NEVER, 0);
    for i in (0..a.len()).filter(|_| b[middle - 1] != b[middle]) {
        if a[i] == b[middle - 1] {
            offer(
                first.0 + i as i64 + behind[i + 1].before_last,
                Crossing::Swap([first.1, middle - 1], [i, middle]),
            );
        } else if a[i] == b[middle] {
            first = first.min((ahead[i].before_last - i as i64, i));
        }
    }
    // Swaps of two neighbours in `a`.
    for i in (0..a.len() - 1).filter(|&i| a[i] != a[i + 1]) {
        let (upper, lower) = (ahead[i + 2], behind[i]);
        let later = b.len() as i64 - 1 - lower.matched_row;
        let swap = Crossing::Swap([i, upper.matched_row as usize], [i + 1, later as usize]);
        offer(upper.before_match + lower.before_match + later - upper.matched_row, swap);
    }
    Ok(best.1)
}

/// Appends the edits of parts of the pair that start at `i` and `j`.
pub(super) fn trace(
    mut a: &[u32],
    mut b: &[u32],
    [mut i, mut j]: [usize; 2],
    script: &mut Script,
    poll: Poll,
) -> Result<()> {
    while !a.is_empty() && a.first() == b.first() {
        (a, b) = (&a[1..], &b[1..]);
        (i, j) = (i + 1, j + 1);
    }
    while !a.is_empty() && a.last() == b.last() {
        (a, b) = (&a[..a.len() - 1], &b[..b.len() - 1]);
    }
    if a.len().min(b.len()) < 2 {
        // No swap is possible. A lone symbol is kept where the other sequence first has it, or else replaced.
        let kept = if a.len() == 1 {
            b.iter().position(|&own| own == a[0]).map(|at| (0, at))
        } else {
            None
        };
        let kept =
            kept.or_else(|| a.iter().position(|own| Some(own) == b.first()).map(|at| (at, 0)));
        let paired = a.len().min(b.len());
        let (x, y) = kept.unwrap_or((0, 0));
        (0..x).for_each(|at| script.push(EditKind::Delete, i + at, j));
        (0..y).for_each(|at| script.push(EditKind::Insert, i, j + at));
        if kept.is_none() && paired == 1 {
            script.push(EditKind::Substitute, i, j);
        }
        (x + paired..a.len()).for_each(|at| script.push(EditKind::Delete, i + at, j + paired));
        (y + paired..b.len()).for_each(|at| script.push(EditKind::Insert, i + paired, j + at));
        return Ok(());
    }
    match crossing(a, b, poll)? {
        Crossing::At(x) => {
            let y = b.len() / 2;
            trace(&a[..x], &b[..y], [i, j], script, poll)?;
            trace(&a[x..], &b[y..], [i + x, j + y], script, poll)
        }
        Crossing::Swap([x, y], [later_x, later_y]) => {
            trace(&a[..x], &b[..y], [i, j], script, poll)?;
            script.transpose([i + x, j + y], [i + later_x, j + later_y]);
            (x + 1..later_x).for_each(|at| script.push(EditKind::Delete, i + at, j + y + 1));
            (y + 1..later_y).for_each(|at| script.push(EditKind::Insert, i + later_x, j + at));
            trace(
                &a[later_x + 1..],
                &b[later_y + 1..],
                [i + later_x + 1, j + later_y + 1],
                script,
                poll,
            )
        }
    }
}
