//! Settling a file's dialect, and cutting its plain text into rows with the `csv` crate's parser.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult::*, ReaderBuilder};
use smallvec::SmallVec;

use crate::numbers::is_number;
use crate::text::{below, quoted};

/// The rows that decide how all of a file is read.
pub(crate) const TOP_ROWS: usize = 64;
/// What a line of comment starts with.
pub(crate) const COMMENT_MARKS: [char; 2] = ['#', '%'];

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
    pub(crate) fn settle(self, text: &str) -> Result<Self> {
        use Separator::*;
        let mut scores = [Bar, Comma, Semicolon, Tab].map(|mark| {
            let rows = Self { separator: Some(mark), ..self }.cut(text, 1).take(TOP_ROWS);
            let mut rows = Vec::from_iter(rows.map(|row| row.1));
            // The lines below a lone quote may be inside a cell that another mark would open.
            let open = rows.iter().position(|cells| cells.iter().copied().any(has_odd_quotes));
            rows.truncate(open.map_or(TOP_ROWS, |open| open + 1));
            let split = rows.iter().filter(|cells| cells.len() > 1).count();
            (if 2 * split >= rows.len() { split } else { 0 }, mark)
        });
        scores.sort_by_key(|score| score.0);
        let [.., (next, other), (most, best)] = scores;
        let is_settled = self.separator.is_some() || most == 0 || most > next || best == Tab;
        ensure!(is_settled, "a {best:?} or a {other:?} may separate the cells; pass --separator");
        Ok(Self { separator: self.separator.or((most > 0).then_some(best)), ..self })
    }

    /// The first rows below the lines to `skip`.
    pub(crate) fn top(self, text: &str, skip: usize) -> Result<Vec<Row<'_>>> {
        self.rows(below(text, skip), skip.saturating_add(1)).take(TOP_ROWS).collect()
    }

    /// The rows that are not blank, of a text that starts on this `line`.
    pub fn rows(self, text: &str, line: usize) -> impl Iterator<Item = Result<Row<'_>>> {
        // Where spaces separate, people put `# notes` after an edge, and NetworkX `{'attributes'}`.
        let is_extra = |cell: &str| matches!(cell, "" | "#" | "{}") || cell.starts_with("{'");
        let is_spaced = self.separator == Some(Separator::Space);
        let rows = self.cut(text, line).map(move |(line, sources)| {
            let mut row = Row { line, ..Row::default() };
            for cell in sources.iter().take_while(|cell| !(is_spaced && is_extra(cell.trim()))) {
                row.cells.push(self.unquoted(cell, line)?);
            }
            Ok(row)
        });
        rows.filter(|row| !row.as_ref().is_ok_and(|row| row.used() == 0))
    }

    /// Each row's line, and its cells as the text has them. The parser only finds their ends.
    pub fn cut(self, mut text: &str, line: usize) -> impl Iterator<Item = (usize, Cells<&str>)> {
        let delimiter = self.separator.map_or(b'\0', |separator| separator as u8);
        let mut parser = ReaderBuilder::new().delimiter(delimiter).quoting(!self.no_quotes).build();
        // Its first call would swallow a byte-order mark.
        parser.read_field(b"\n", &mut [0]);
        parser.set_line(line as u64);
        let is_mark = move |c: &char| self.has_comments && "#%".contains(*c);
        std::iter::from_fn(move || {
            while let ' ' | '\n' = text.trim_start_matches(' ').chars().find(|c| !is_mark(c))? {
                text = below(text, 1);
                parser.set_line(parser.line() + 1);
            }
            let mut row = (parser.line() as usize, Cells::new());
            let mut result = Field { record_end: false };
            while result == (Field { record_end: false }) {
                let mut end = text.bytes().take_while(|&byte| byte == b' ').count();
                let mut read = 0;
                result = OutputFull;
                while matches!(result, InputEmpty | OutputFull) {
                    (result, read, _) = parser.read_field(&text.as_bytes()[end..], &mut [0; 32]);
                    end += read;
                }
                row.1.push(&text[..end - read.min(1)]);
                text = &text[end..];
            }
            Some(row)
        })
    }

    /// The parser accepts any quotes: it drops a stray one, or reads on through other rows.
    fn unquoted(self, source: &str, line: usize) -> Result<Cow<'_, str>> {
        if self.no_quotes || !source.trim_start_matches(' ').starts_with('"') {
            return Ok(source.trim().into());
        }
        let inner = source.trim()[1..].strip_suffix('"').map_or("\"", str::trim);
        let has_cells = self.separator == Some(Separator::Tab) && inner.contains('\t');
        let is_stray = inner.replace("\"\"", "").contains('"') || has_cells && inner.contains('\n');
        let advice = "quote the whole cell and double the quotes in it, or pass --no-quotes";
        ensure!(!is_stray, "line {line}: a cell has a stray quote; {advice}");
        Ok(inner.replace("\"\"", "\"").into())
    }
}

pub(crate) fn has_odd_quotes(text: &str) -> bool {
    text.matches('"').count() % 2 == 1
}

type Cells<T> = SmallVec<[T; 4]>;

#[derive(Clone, Default)]
pub struct Row<'a> {
    pub line: usize,
    /// The cells, without their quotes and the spaces around them. Only quoted ones are owned.
    pub cells: Cells<Cow<'a, str>>,
}

impl Row<'_> {
    pub(crate) fn get(&self, place: usize) -> &str {
        self.cells.get(place).map_or("", |cell| cell)
    }

    /// Whether it starts like `#this`, without quotes. A spreadsheet's `#N/A` is no comment.
    pub(crate) fn may_be_comment(&self) -> bool {
        matches!(self.cells[0], Cow::Borrowed(it) if it.starts_with(COMMENT_MARKS) && !is_number(it))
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
        format!("the columns on line {} are {}", self.line, names.join(", "))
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
