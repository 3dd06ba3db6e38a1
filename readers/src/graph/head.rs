//! Settling from the top of an edge list where its edges start, and which columns are their ends.

use anyhow::{Context, Result, ensure};

use super::Column::{Dst, Ignored, Src, Time, Type};
use super::header::{named_ends, remaining_ends};
use super::{Reading, banner};
use crate::numbers::is_number;
use crate::rows::{Dialect, Row, Separator::Space};
use crate::text;

const ADVICE: &str = "pass --columns, such as _,src,dst, or --skip for a title or a header";

/// Settles the dialect of a graph's file. Where no mark separates the cells, spaces and tabs do.
pub fn settle(text: &mut String, start: usize, given: Dialect) -> Result<Dialect> {
    let mut dialect = Dialect { has_comments: true, ..given }.settle(text, start)?;
    if dialect.separator != given.separator {
        // The comma in NetworkX's `a b {'x': 1, 'y': 2}` separates nothing. That in `7 9 0,5` may.
        let top = dialect.top(text, start)?;
        let words = || top.iter().map(|row| Vec::from_iter(row.get(0).split(' ')));
        let is_networkx = words().any(|words| words.len() > 2 && words[2].starts_with("{'"));
        let is_sure = is_networkx || !words().all(|words| words.len() > 2 && is_number(words[1]));
        ensure!(is_sure, "spaces or another mark may separate the cells; pass --separator");
        dialect.separator.take_if(|_| is_networkx);
    }
    if *dialect.separator.get_or_insert(Space) == Space && text.contains('\t') {
        *text = text.replace('\t', " ");
    }
    Ok(dialect)
}

/// The header, the first row of edges, and the places of the source and the target.
pub struct Head<'a> {
    pub header: Option<Row<'a>>,
    pub first: Row<'a>,
    pub ends: [usize; 2],
    /// Gephi's `Type`, which says whether an edge is undirected.
    pub direction: Option<usize>,
}

/// Looks at the `top` rows, of which the first `skipped` are no edges by the user's word.
pub fn find<'a>(
    top: &[Row<'a>],
    skipped: usize,
    has_banner: bool,
    reading: &Reading,
) -> Result<Head<'a>> {
    let given = given_ends(reading)?;
    let has_number = |row: &Row| given.unwrap_or([0, 1]).iter().any(|&at| is_number(row.get(at)));

    // The title and the header end with a row that names the ends, or else above the first numbers.
    let reach = reading.skip.map_or(8, |skip| skipped + skip.min(1));
    let is_header = |at: usize| top.get(at).is_some_and(|row| named_ends(&row.cells).is_some());
    let named = (0..reach).find(|&at| is_header(at) && !is_header(at + 1)).map(|at| at + 1);
    let may_have_title = reading.skip.is_none() && !reading.names && !has_banner;
    let is_edge = |row: &Row| has_number(row) && (given.is_some() || !row.may_be_comment());
    let numbered = top.iter().take(reach).position(is_edge).filter(|_| may_have_title);
    let (headings, rows) = top.split_at(named.or(numbered).unwrap_or(skipped));
    let first = rows.first().cloned().unwrap_or_default();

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
    let header = header.filter(|row| reading.columns.len() <= row.cells.len()).cloned();

    let found = match &header {
        _ if rows.is_empty() => Some([0, 1]),
        Some(header) if header.cells.len() < first.used() => None,
        Some(header) => named_ends(&header.cells).or_else(|| remaining_ends(header)),
        // The parser refuses rows that differ in length, and names the line.
        None if rows.iter().any(|row| first.check(row, false).is_err()) => Some([0, 1]),
        None => (has_banner || starts_with_ends(rows)).then_some([0, 1]),
    };
    let listed = header.as_ref().unwrap_or(&first).listed();
    let ends = given.or(found).context(format!("{listed}, and the ends are in doubt; {ADVICE}"))?;
    let direction = header.as_ref().and_then(|header| header.places("type").next());
    Ok(Head { header, first, ends, direction })
}

/// Checks `--columns`, and returns the places that it gives the source and the target.
fn given_ends(reading: &Reading) -> Result<Option<[usize; 2]>> {
    let is_first = |(at, &column)| column == Ignored || reading.place(column) == Some(at);
    ensure!(reading.columns.iter().enumerate().all(is_first), "--columns names a column twice");
    let [source, target, kind, time] = [Src, Dst, Type, Time].map(|column| reading.place(column));
    let ends = source.zip(target).map(Into::into);
    ensure!(ends.is_some() || reading.columns.is_empty(), "--columns must name both src and dst");
    ensure!(reading.types.is_empty() || kind.is_some(), "--types needs a `type` in --columns");
    ensure!(reading.until.is_none() || time.is_some(), "--until needs a `time` in --columns");
    Ok(ends)
}

/// Whether rows without a header can only start with their ends: they have at most four columns
/// and two of names, the first does not count them, and no comment above puts the ends elsewhere.
fn starts_with_ends(rows: &[Row]) -> bool {
    let first = &rows[0];
    let is_text = |at: usize| !is_number(first.get(at));
    let has_more_names = is_text(0) && (2..first.used()).any(is_text);
    let is_id = |cell: &str| cell.parse::<u64>().is_ok();
    let counts = |(at, row): (u64, &Row)| row.get(0).parse() == Ok(at) && is_id(row.get(2));
    let is_index = rows.len() > 1 && (0..2).any(|start| (start..).zip(rows).all(counts));
    let above = text::lines(first.above).last().unwrap_or_default().1;
    let names = Vec::from_iter(banner::words(above));
    let is_moved = names.len() == first.used() && named_ends(&names).is_some_and(|at| at != [0, 1]);
    first.used() <= 4 && !has_more_names && !is_index && !is_moved
}
