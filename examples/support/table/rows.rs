//! Cutting text into rows of cells.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use csv::{ReaderBuilder, StringRecord};

use super::super::console::quoted;

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[repr(u8)]
pub enum Separator {
    Tab = b'\t',
    Semicolon = b';',
    Comma = b',',
    Space = b' ',
    Bar = b'|',
}

impl Separator {
    /// Those that can be told from the text of a cell, the rarest within cells first.
    pub const MARKS: [Self; 3] = [Self::Tab, Self::Semicolon, Self::Comma];

    pub fn char(self) -> char {
        char::from(self as u8)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which it starts.
    pub line: usize,
    pub cells: StringRecord,
    /// Whether a cell starts with a quote and does not end with one.
    pub has_stray_quote: bool,
}

pub const STRAY_QUOTE: &str = "a cell starts with a quote and does not end with one; put the whole \
                               cell in quotes, and double each quote within it";

/// Whether a space before a cell's quote makes the parser take that quote for text.
pub fn opens_late(cell: &str) -> bool {
    cell.starts_with(' ') && cell.trim().starts_with('"')
}

impl Row {
    /// The cell at `place`, trimmed, or nothing if the row is shorter.
    pub fn get(&self, place: usize) -> &str {
        self.cells.get(place).map_or("", str::trim)
    }

    /// The cells that are not blank, trimmed.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }

    /// The number of cells, without the blank ones at the end.
    pub fn used(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
    }

    /// Whether a row of `len` cells fits under this header.
    pub fn fits(&self, len: usize) -> bool {
        (self.used()..=self.cells.len()).contains(&len)
    }

    /// Refuses a row that is this header again, as in files that were joined.
    pub fn check_repeat(&self, row: &Self) -> Result<()> {
        let is_repeat = self.filled().eq(row.filled()) && self.used() > 1;
        ensure!(!is_repeat, "line {} repeats the header; remove it", row.line);
        Ok(())
    }

    /// The names in a header, as an error lists them.
    pub fn listed(&self) -> String {
        const LISTED: usize = 100;
        let mut names: Vec<String> =
            self.cells.iter().map(str::trim).take(self.used().min(LISTED)).map(quoted).collect();
        names.extend((self.used() > LISTED).then(|| "...".into()));
        names.join(", ")
    }
}

/// How a table is written.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: Separator,
    pub has_quoting: bool,
}

impl Dialect {
    /// A function that reads the next row into its argument, and returns the row's own text. The lines
    /// of `text` end in LF, and the first has the number `line`.
    pub fn parser<'a>(self, text: &'a str, line: usize) -> impl FnMut(&mut Row) -> Option<&'a str> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.separator as u8).quoting(self.has_quoting);
        let mut reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes());
        let has_quotes = self.has_quoting && text.contains('"');
        move |row| {
            let start = reader.position().clone();
            // Rows of any length, from UTF-8 in memory, leave the parser nothing to fail on.
            reader.read_record(&mut row.cells).ok().filter(|&is_row| is_row)?;
            // It places a row before the empty lines above it.
            let read = &text[start.byte() as usize..reader.position().byte() as usize];
            let source = read.trim_start_matches('\n');
            row.line = line + start.line() as usize - 1 + read.len() - source.len();
            row.has_stray_quote = has_quotes && self.spells(source, &row.cells).is_none();
            Some(source.strip_suffix('\n').unwrap_or(source))
        }
    }

    /// The rows that are not blank.
    pub fn rows(self, text: &str) -> impl Iterator<Item = Row> {
        let mut next = self.parser(text, 1);
        let mut row = Row::default();
        std::iter::from_fn(move || next(&mut row).map(|_| row.clone())).filter(|row| row.used() > 0)
    }

    /// Succeeds if `source` is just these cells. The parser itself accepts any quotes: it drops a
    /// stray one, or reads on through the rows below.
    fn spells(self, mut source: &str, cells: &StringRecord) -> Option<()> {
        for cell in cells {
            let rest = match source.strip_prefix('"') {
                Some(rest) => rest.strip_prefix(&cell.replace('"', "\"\""))?.strip_prefix('"')?,
                None => source.get(cell.len()..)?,
            };
            source = rest
                .strip_prefix([self.separator.char(), '\n'])
                .or(rest.is_empty().then_some(""))?;
        }
        Some(())
    }
}
