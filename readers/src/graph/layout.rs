//! Settling from the top of an edge list where its edges start, and which columns are their ends.

use anyhow::{Context, Result, ensure};

use super::banner::{self, Banner};
use super::header::{named_ends, remaining_ends};
use super::{Column, Reading};
use crate::rows::{Dialect, Row, Separator::*};
use crate::{numbers::is_number, text};

const ADVICE: &str = "pass --columns, such as _,src,dst, or --skip for a title or a header";

/// Settles the dialect of a graph's file. Where no mark separates the cells, spaces and tabs do.
pub fn settle(text: &str, given: Dialect) -> Result<Dialect> {
    let dialect = Dialect { has_comments: true, ..given }.settle(text)?;
    // The comma in `7 9 0,5`, or in NetworkX's `a b {'x': 1, 'y': 2}`, separates nothing.
    let is_spaced = |row: Row| match Vec::from_iter(row.get(0).split(' '))[..] {
        [_, second, third, ..] if is_number(second) || third.starts_with("{'") => true,
        _ => row.cells.len() == 1,
    };
    let is_text = || dialect.top(text, 0).is_ok_and(|top| top.into_iter().all(is_spaced));
    let found = dialect.separator.filter(|&mark| mark != Comma || !is_text());
    Ok(Dialect { separator: given.separator.or(found).or(Some(Space)), ..dialect })
}

/// Turns the tabs of a text into spaces, if those separate its cells.
pub fn untab(text: &mut String, dialect: Dialect) {
    if dialect.separator == Some(Space) && text.contains('\t') {
        *text = text.replace('\t', " ");
    }
}

/// What holds for all rows of an edge list. `ends` has the places of the source and the target.
pub struct Layout<'a> {
    pub dialect: Dialect,
    pub banner: Banner,
    pub header: Option<Row<'a>>,
    pub first: Row<'a>,
    pub ends: [usize; 2],
}

/// Looks at the top of a plain text. The last line that is to be skipped may be the header.
pub fn find<'a>(text: &'a mut String, how: &Reading) -> Result<Layout<'a>> {
    let banner = banner::read(if how.no_banner { "" } else { text })?;
    let has_banner = banner.lines > 0;
    let skip = banner.lines.max(how.skip.unwrap_or(0));
    let dialect = settle(text::below(text, skip), how.dialect)?;
    untab(text, dialect);
    let last_skipped = text.lines().nth(skip.wrapping_sub(1)).unwrap_or("");
    let mut top = Vec::from_iter(dialect.rows(last_skipped, skip).flatten());
    let skipped = top.len();
    top.extend(dialect.top(text, skip)?);
    let given = how.place(Column::Src).zip(how.place(Column::Dst)).map(<[usize; 2]>::from);
    let has_number = |row: &Row| given.unwrap_or([0, 1]).iter().any(|&at| is_number(row.get(at)));

    // The title and the header end with a row that names the ends, or else above the first numbers.
    let reach = how.skip.map_or(8, |skip| skipped + skip.min(1));
    let is_header = |at: usize| top.get(at).is_some_and(|row| named_ends(&row.cells).is_some());
    let named = (0..reach).find(|&at| is_header(at) && !is_header(at + 1)).map(|at| at + 1);
    let may_have_title = how.skip.is_none() && !how.names && !has_banner;
    let is_edge = |row: &Row| has_number(row) && (given.is_some() || !row.may_be_comment());
    let numbered = top.iter().take(reach).position(is_edge).filter(|_| may_have_title);
    let (headings, rows) = top.split_at(named.or(numbered).unwrap_or(skipped));
    let none = || Row { line: text.lines().count() + 1, ..Row::default() };
    let first = rows.first().map_or_else(none, Row::clone);

    // A title must not look like an edge, or an edge could be lost.
    let is_sure = named.is_some() && has_number(&first);
    for title in headings.iter().take(headings.len().saturating_sub(1)).skip(skipped) {
        let is_as_wide = title.used() == first.used() && !title.may_be_comment();
        let may_be_edge = is_number(title.get(0)) || is_as_wide && !is_sure;
        ensure!(!may_be_edge, "{}, and may be an edge; {ADVICE}", title.listed());
    }

    // Other words are a header if they fit the rows, unless --columns has more columns.
    let fewest = if numbered.is_some() { 2 } else { first.used() };
    let fits = |row: &Row| (fewest..=first.cells.len()).contains(&row.used()) && !has_number(row);
    let header = headings.last().filter(|row| named.is_some() || !has_banner && fits(row));
    let header = header.filter(|row| how.columns.len() <= row.cells.len()).cloned();

    let found = match &header {
        Some(header) if header.cells.len() < first.used() => None,
        Some(header) => named_ends(&header.cells).or_else(|| remaining_ends(header)),
        // The parser refuses rows that differ in length, and names the line.
        None if rows.iter().any(|row| first.check(row, false).is_err()) => Some([0, 1]),
        None => (has_banner || rows.is_empty() || starts_with_ends(text, rows)).then_some([0, 1]),
    };
    let listed = header.as_ref().unwrap_or(&first).listed();
    let ends = given.or(found).context(format!("{listed}, and the ends are in doubt; {ADVICE}"))?;
    Ok(Layout { dialect, banner, header, first, ends })
}

/// Whether rows without a header can only start with their ends: they have at most four columns
/// and two of names, the first does not count them, and no comment above puts the ends elsewhere.
fn starts_with_ends(text: &str, rows: &[Row]) -> bool {
    let first = &rows[0];
    let is_text = |at: usize| !is_number(first.get(at));
    let has_more_names = is_text(0) && (2..first.used()).any(is_text);
    let is_id = |cell: &str| cell.parse::<u64>().is_ok();
    let counts = |(at, row): (u64, &Row)| row.get(0).parse() == Ok(at) && is_id(row.get(2));
    let is_index = rows.len() > 1 && (0..2).any(|start| (start..).zip(rows).all(counts));
    let above = text.lines().take(first.line - 1).last().unwrap_or("");
    let names = Vec::from_iter(banner::words(above));
    let is_moved = names.len() == first.used() && named_ends(&names).is_some_and(|at| at != [0, 1]);
    first.used() <= 4 && !has_more_names && !is_index && !is_moved
}
