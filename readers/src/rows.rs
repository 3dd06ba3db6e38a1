//! Settling a file's dialect, and cutting its text into rows with the `csv` crate's parser.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::numbers::is_number;
use crate::text::{self, BOM, quoted};

/// The rows that decide how all of a file is read.
const TOP_ROWS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Separator {
    Tab = b'\t' as isize,
    Semicolon = b';' as isize,
    Comma = b',' as isize,
    Bar = b'|' as isize,
    Space = b' ' as isize,
}

#[derive(clap::Args, Clone, Copy, Default, PartialEq)]
pub struct Dialect {
    /// What separates the cells [default: what the first rows show]
    #[arg(long, value_enum)]
    pub separator: Option<Separator>,
    /// Read quotes as text, as some TSV files need
    #[arg(long)]
    pub no_quotes: bool,
    /// Whether a line that starts with `#` or `%` and a space is a comment.
    #[arg(skip)]
    pub has_comments: bool,
}

impl Dialect {
    /// Chooses the mark that splits the most top rows, if that is half of them. A tab wins a tie,
    /// since cells rarely hold one. Any other tie is an error.
    pub(crate) fn settle(self, text: &str, start: usize) -> Result<Self> {
        use Separator::*;
        let mut scores = [Bar, Comma, Semicolon, Tab].map(|mark| {
            let mut rows = Self { separator: Some(mark), ..self }.rows(text, start);
            let mut split = 0;
            let mut all = 0;
            while all < TOP_ROWS && rows.advance().unwrap_or(true) {
                all += 1;
                split += usize::from(rows.row.cells.len() > 1);
                // The lines below may be inside a cell that another mark would have opened.
                if rows.row.spans.iter().any(|span| has_odd_quotes(&text[span.clone()])) {
                    break;
                }
            }
            (if 2 * split >= all { split } else { 0 }, mark)
        });
        scores.sort_by_key(|score| score.0);
        let [.., (next, other), (most, best)] = scores;
        let is_settled = self.separator.is_some() || most == 0 || most > next || best == Tab;
        ensure!(is_settled, "a {best:?} or a {other:?} may separate the cells; pass --separator");
        Ok(Self { separator: self.separator.or((most > 0).then_some(best)), ..self })
    }

    pub(crate) fn top(self, text: &str, start: usize) -> Result<Vec<Row<'_>>> {
        let mut rows = self.rows(text, start);
        let next = |_| rows.advance().map(|is_row| is_row.then(|| rows.row.clone())).transpose();
        (0..TOP_ROWS).map_while(next).collect()
    }

    /// The rows from the offset `start` on. Without a separator, each is one cell.
    pub fn rows(self, text: &str, start: usize) -> Rows<'_> {
        let delimiter = self.separator.map_or(b'\0', |separator| separator as u8);
        let parser = ReaderBuilder::new().delimiter(delimiter).quoting(!self.no_quotes).build();
        Rows { row: Row::default(), at: start, dialect: self, parser, text }
    }
}

pub(crate) fn has_odd_quotes(text: &str) -> bool {
    text.matches('"').count() % 2 == 1
}

#[derive(Clone, Default)]
pub struct Row<'a> {
    /// The cells, without their quotes and the spaces around them. Only quoted ones are owned.
    pub cells: Vec<Cow<'a, str>>,
    /// Where the file has each cell, and its text above the row.
    pub spans: Vec<Range<usize>>,
    pub above: &'a str,
}

impl Row<'_> {
    /// Counts the lines above, so it is for messages.
    pub(crate) fn line(&self) -> usize {
        1 + text::line_ends(self.above)
    }

    pub(crate) fn get(&self, place: usize) -> &str {
        self.cells.get(place).map_or("", |cell| cell)
    }

    /// Whether it starts like `#this`, without quotes. A spreadsheet's `#N/A` is no comment.
    pub(crate) fn may_be_comment(&self) -> bool {
        let is_marked = |cell: &str| cell.starts_with(['#', '%']) && !is_number(cell);
        matches!(self.cells.first(), Some(Cow::Borrowed(cell)) if is_marked(cell))
    }

    /// The places of the cells with this `name`, in any letter case.
    pub(crate) fn places(&self, name: &str) -> impl Iterator<Item = usize> {
        let name = name.trim().to_lowercase();
        (0..self.cells.len()).filter(move |&at| self.get(at).to_lowercase() == name)
    }

    /// The number of cells, without the empty ones at the end.
    pub(crate) fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub(crate) fn listed(&self) -> String {
        let names = Vec::from_iter(self.cells.iter().take(100).map(|cell| quoted(cell)));
        format!("the columns on line {} are {}", self.line(), names.join(", "))
    }

    /// Refuses a row whose cells may not be under those of this one, or that repeats a header.
    pub(crate) fn check(&self, row: &Row, is_header: bool) -> Result<()> {
        let len = row.cells.len();
        let width = if is_header { len } else { row.used() };
        let fits = len >= self.used() && width <= self.cells.len();
        ensure!(fits, "the rows differ in length: this has {len} cells, and {}", self.listed());
        ensure!(!(is_header && len > 1 && self.cells == row.cells), "the row repeats the header");
        Ok(())
    }
}

/// A cursor: the current row, and the offset of the next.
pub struct Rows<'a> {
    pub row: Row<'a>,
    pub at: usize,
    dialect: Dialect,
    parser: Reader,
    text: &'a str,
}

impl Rows<'_> {
    /// Moves to the next row that is not blank, and returns whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let is_mark = |c| c == '#' || c == '%';
        while self.at < self.text.len() {
            let rest = &self.text[self.at..];
            let body = rest.trim_start_matches([' ', BOM]);
            let unmarked = body.trim_start_matches(|c| self.dialect.has_comments && is_mark(c));
            if unmarked.is_empty() || unmarked.starts_with([' ', '\n', '\r']) {
                self.at += text::below(rest, 1);
                continue;
            }
            self.row.above = &self.text[..self.at];
            self.row.cells.clear();
            self.row.spans.clear();
            self.at += rest.len() - body.len();
            while !self.read_cell()? {}
            if self.dialect.separator == Some(Separator::Space) {
                // NetworkX puts `{'attributes'}` after an edge, and people put `# comments` there.
                let is_extra = |c: &Cow<str>| c == "#" || c == "{}" || c.starts_with("{'");
                let extra = self.row.cells.iter().position(is_extra);
                self.row.cells.truncate(extra.unwrap_or(self.row.used()));
            }
            if self.row.used() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds the next cell to the row, and returns whether it is the last.
    fn read_cell(&mut self) -> Result<bool> {
        self.at += self.text[self.at..].bytes().take_while(|&byte| byte == b' ').count();
        let start = self.at;
        // Only the cell's end is taken from the parser, so that plain cells are not copied.
        let (end, is_last) = loop {
            let input = &self.text.as_bytes()[self.at..];
            let (result, read, _) = self.parser.read_field(input, &mut [0; 32]);
            self.at += read;
            match result {
                ReadFieldResult::Field { record_end } => break (self.at - read.min(1), record_end),
                ReadFieldResult::End => break (self.at, true),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        };
        let mut cell = Cow::from(self.text[start..end].trim());
        if self.text[start..].starts_with('"') && !self.dialect.no_quotes {
            // The parser accepts any quotes: it drops a stray one, or reads on through other rows.
            let inner = cell[1..].strip_suffix('"').map_or("\"", str::trim);
            let has_cells = self.dialect.separator == Some(Separator::Tab) && inner.contains('\t');
            let joins_rows = has_cells && inner.contains(['\n', '\r']);
            let is_sound = !inner.replace("\"\"", "").contains('"') && !joins_rows;
            let advice = "quote the whole cell and double the quotes in it, or pass --no-quotes";
            ensure!(is_sound, "line {}: a cell has a stray quote; {advice}", self.row.line());
            cell = inner.replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n").into();
        }
        self.row.cells.push(cell);
        self.row.spans.push(start..end);
        Ok(is_last)
    }
}
