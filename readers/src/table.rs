//! Some columns of a table, by their names or their numbers.

use anyhow::{Context, Result, ensure};

use crate::rows::{Dialect, Row, Separator};
use crate::text;

#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
pub struct TableOptions {
    #[command(flatten)]
    pub dialect: Dialect,
    /// The table has no header, and its columns are named 1, 2, 3 and so on
    #[arg(long)]
    pub no_header: bool,
    /// The lines above the header, or above the rows if there is none [default: a title]
    #[arg(long, value_name = "N")]
    pub skip_lines: Option<usize>,
}

pub struct Table {
    /// The rows below the header that are not blank.
    pub rows: Vec<TableRow>,
    pub dialect: Dialect,
    /// The line of the header, or of the first row if there is none.
    pub line: usize,
}

/// The line on which a row starts, and its cell for each name that was asked for.
pub struct TableRow {
    pub line: usize,
    pub cells: Vec<String>,
}

/// Reads the columns with these `names`. The header is the first row that has the first name.
pub fn read(text: &str, names: &[&str], options: TableOptions) -> Result<Table> {
    let text = text::plain(text);
    let skip = options.skip_lines.unwrap_or(0);
    let mut dialect = options.dialect.settle(text::below(&text, skip))?;
    let top = dialect.top(&text, skip)?;
    ensure!(!top.is_empty(), "the table is empty");
    let is_first = options.no_header || options.skip_lines.is_some() || names.is_empty();
    let mut header = top[if is_first { 0 } else { find_header(&top, names[0])? }].clone();
    if options.no_header {
        header.cells = (1..=header.cells.len()).map(|place| place.to_string().into()).collect();
    } else if header.cells.len() == 1 {
        // Below one name, commas, semicolons and bars are text.
        dialect.separator.take_if(|mark| *mark != Separator::Tab);
    }
    let places = names.iter().map(|name| place(&header, name)).collect::<Result<Vec<_>>>()?;
    let advice = if options.no_header { " (--skip-lines passes over a title)" } else { "" };
    let rows = dialect.rows(text::below(&text, header.line - 1), header.line);
    let rows = rows.skip(usize::from(!options.no_header)).map(|row| {
        let row @ Row { line, .. } = &row?;
        header.check(row, !options.no_header).with_context(|| format!("line {line}{advice}"))?;
        Ok(TableRow { line: *line, cells: places.iter().map(|&at| row.get(at).into()).collect() })
    });
    Ok(Table { rows: rows.collect::<Result<_>>()?, dialect, line: header.line })
}

/// Finds the row that has the `name`, below nothing but a title. Failing that, it is the widest.
fn find_header(top: &[Row], name: &str) -> Result<usize> {
    let filled = |at: usize| top[at].cells.iter().filter(|cell| !cell.is_empty()).count();
    let named = (0..top.len()).filter(|&at| top[at].places(name).next().is_some());
    let widest = (0..top.len()).rev().max_by_key(|&at| filled(at));
    let at = named.min_by_key(|&at| top[at].used() == 1).or(widest).unwrap_or(0);
    let is_place = name.parse().is_ok_and(|place| (1..=top[at].cells.len()).contains(&place));
    let is_header = !is_place && (0..at).all(|title| filled(title) < filled(at).max(2));
    let skip = top[at].line - 1;
    let advice = format!("--skip-lines {skip} if line {} is the header, or --no-header", skip + 1);
    ensure!(is_header, "{}; for the column {name:?}, pass {advice}", top[0].listed());
    Ok(at)
}

/// Finds the one column with this name. An exact match goes before one in another letter case.
fn place(header: &Row, name: &str) -> Result<usize> {
    let exact = Vec::from_iter(header.places(name).filter(|&at| header.get(at) == name));
    let places = if exact.is_empty() { header.places(name).collect() } else { exact };
    ensure!(!places.is_empty(), "there is no column {name:?}; {}", header.listed());
    ensure!(places.len() == 1, "several columns are named {name:?}; {}", header.listed());
    Ok(places[0])
}
