//! Tables with a header, whose cells commas, tabs, semicolons or bars separate.

pub mod header;
mod rows;

use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use csv::{StringRecord, WriterBuilder};
use header::Header;
pub use rows::{Dialect, Row, STRAY_QUOTE, Separator, opens_late};

use super::console::quoted;
use super::formula::defused;
use super::input::Bytes;
use super::text;

/// The most rows of title and header that are passed over unasked.
pub const HEADINGS: usize = 5;

/// A table, and the column of it that was asked for.
#[derive(Debug)]
pub struct Sheet {
    header: Header,
    /// The rows below the header.
    pub rows: Vec<Row>,
    /// What the reader passed over or had to decide, for the user to see.
    pub notes: Vec<String>,
}

impl Sheet {
    /// Reads a table that has a column of this name. Line breaks in cells become LF.
    pub fn read(bytes: Bytes, column: &str, separator: Option<Separator>) -> Result<Self> {
        let text = text::read(bytes)?;
        let header = Header::find(&text, column, separator)?;
        let separator = header.separator;
        let line = header.row.line;
        let name = header.row.get(header.column);
        let title = if header.has_title { ", below a title" } else { "" };
        let notes = vec![format!(
            "a {}-separated table; column {}, {}, of the header on line {line}{title}",
            separator.name(),
            header.column + 1,
            quoted(name)
        )];
        ensure!(!header.row.has_stray_quote, "line {line}: {STRAY_QUOTE}");
        let rows = |has_quoting| {
            Dialect { separator, has_quoting }.rows(&text).filter(|row| row.line > line).collect()
        };
        let mut table = Self { header, rows: rows(true), notes };
        if let Some(stray) = table.rows.iter().find(|row| row.has_stray_quote).map(|row| row.line) {
            // Many programs write TSV without quoting, and there a cell may start with a quote.
            table.rows = rows(false);
            let fits = separator == Separator::Tab
                && table.rows.iter().all(|row| table.check(row).is_ok());
            ensure!(fits, "line {stray}: {STRAY_QUOTE}");
            table.notes.push(format!("line {stray} has a stray quote, so all quotes are text"));
        }
        table.rows.iter().try_for_each(|row| table.check(row))?;
        table.rows.iter().try_for_each(|row| table.header.row.check_repeat(row))?;
        table.check_joined_lines()?;
        Ok(table)
    }

    /// Drops the rows that have nothing in the column.
    pub fn pass_over_empty(&mut self) {
        let column = self.header.column;
        let empty = self.rows.extract_if(.., |row| row.cells[column].trim().is_empty()).count();
        if empty > 0 {
            self.notes.push(format!("rows passed over because the column is empty: {empty}"));
        }
    }

    /// Refuses a row whose cells may not be under their names.
    fn check(&self, row: &Row) -> Result<()> {
        let header = &self.header.row;
        let line = row.line;
        let len = row.cells.len();
        if !header.fits(len) {
            bail!(
                "line {line}: the row has {len} cell{}, and the header on line {} has {}; give each \
                 column a name and each row all its cells, and quote a cell that has a {:?}",
                if len == 1 { "" } else { "s" },
                header.line,
                header.cells.len(),
                self.header.separator.char()
            );
        }
        let cell = &row.cells[self.header.column];
        ensure!(
            !(self.header.is_padded() && opens_late(cell)),
            "line {line}: the cell {} has a space before its quote; remove the space",
            quoted(cell)
        );
        Ok(())
    }

    /// Refuses a quoted cell whose lines may as well be rows. That is only a note if other rows need
    /// their quotes, or if there is one column, which any line fits.
    fn check_joined_lines(&mut self) -> Result<()> {
        let header = &self.header;
        let (doubtful, others): (Vec<_>, Vec<_>) =
            [&header.row].into_iter().chain(&self.rows).partition(|row| header.fits_each_line(row));
        let Some(Row { line, .. }) = doubtful.first() else { return Ok(()) };
        let cause = format!("line {line}: quotes join several lines that each fit the header");
        let needs_quotes =
            |row: &&Row| row.cells.as_slice().contains([header.separator.char(), '\n']);
        ensure!(
            header.row.cells.len() == 1 || others.iter().any(needs_quotes),
            "{cause}; if they are rows, put each cell that has a quote in quotes, and double that \
             quote; if they are one row, save the table with another separator"
        );
        self.notes.push(format!("{cause}; such rows, each read as one: {}", doubtful.len()));
        Ok(())
    }

    /// A row's text in the column. Spaces around it count, unless the header's names have them too.
    pub fn cell<'a>(&self, row: &'a Row) -> &'a str {
        let cell = &row.cells[self.header.column];
        if self.header.is_padded() { cell.trim() } else { cell }
    }

    /// Each row's text in another column, without the spaces around it.
    pub fn other_column(&self, name: &str) -> Result<impl Iterator<Item = &str>> {
        let place = self.header.place(name)?;
        Ok(self.rows.iter().map(move |row| row.cells.get(place).unwrap_or("").trim()))
    }

    /// Writes the header and some of the rows, so that a spreadsheet runs no cell. Returns how many
    /// cells that changes.
    pub fn write(
        &self,
        out: &mut impl Write,
        rows: impl Iterator<Item = usize>,
    ) -> io::Result<usize> {
        let header = &self.header.row.cells;
        // One column has no separator of its own, and a comma is what most readers would split at.
        let separator = if header.len() == 1 { b',' } else { self.header.separator as u8 };
        let mut writer = WriterBuilder::new().delimiter(separator).flexible(true).from_writer(out);
        let mut changed = 0;
        let mut write = |cells: &StringRecord| {
            let safe: StringRecord =
                cells.iter().map(|c| if is_amount(c) { c.into() } else { defused(c) }).collect();
            changed += cells.iter().zip(&safe).filter(|(cell, safe)| cell != safe).count();
            // The kind tells a closed pipe, and the crate's own conversion loses it.
            writer.write_record(&safe).map_err(|error| match error.kind() {
                csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
                _ => error.into(),
            })
        };
        write(header)?;
        rows.into_iter().try_for_each(|row| write(&self.rows[row].cells))?;
        writer.flush().map(|()| changed)
    }
}

/// Whether it is a negative number such as `-1.234,5`, which an apostrophe would turn into text.
/// [`defused`] spares only plain numbers, because it also writes ids, which are text.
fn is_amount(cell: &str) -> bool {
    let digits = cell.trim().trim_end_matches('%').strip_prefix('-');
    digits.is_some_and(|digits| digits.chars().all(|c| matches!(c, '0'..='9' | '.' | ',')))
}
