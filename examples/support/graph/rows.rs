//! The rows of a graph's files, and their fields.

use anyhow::{Result, anyhow, ensure};
use memchr::memchr_iter;
use rayon::prelude::*;

use super::input::Bytes;
use super::numbers::{is_failed_formula, is_number};
use super::separator;
use super::table::Separator::{self, Space, Tab};
use super::table::{Dialect, Row, STRAY_QUOTE, opens_late};
use super::text::{self, Line, TextBlock};

/// Where an error is.
#[derive(Debug, thiserror::Error)]
#[error("line {0}")]
pub struct At(pub usize);

/// A whole file, in blocks that do not end within quotes. Only a parser can tell an inch mark from a
/// quote that opens a field, so all that follows a line with an odd number of them is one block.
pub fn load(bytes: Bytes) -> Result<Vec<TextBlock>> {
    let blocks: Vec<TextBlock> = text::blocks(bytes, text::LINES).collect::<Result<_>>()?;
    let mut blocks: Vec<TextBlock> = blocks.into_par_iter().map(TextBlock::tidied).collect();
    let is_open =
        |block: &TextBlock| block.text.contains('"') && block.text.lines().any(has_odd_quotes);
    if let Some(first) = blocks.par_iter().position_first(is_open) {
        let rest = blocks.split_off(first + 1);
        blocks[first].text.extend(rest.into_iter().map(|block| block.text));
    }
    Ok(blocks)
}

pub fn has_odd_quotes(line: &str) -> bool {
    memchr_iter(b'"', line.as_bytes()).count() % 2 == 1
}

/// The lines of a file that are neither blank nor comments.
pub fn of(file: &[TextBlock]) -> impl Iterator<Item = Line<'_>> {
    file.iter().flat_map(TextBlock::lines).filter(|line| is_row(line.1))
}

/// `#NV,5` is none: it has a spreadsheet's error, in some language, and then a number.
pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    let is_error = || {
        let mut fields = line.split([',', ';', '\t']);
        let is_code = |code: &str| {
            code.len() > 2 && code.chars().all(|c| c.is_uppercase() || "#/!?_".contains(c))
        };
        is_failed_formula(line)
            || fields.next().is_some_and(is_code) && fields.next().is_some_and(is_number)
    };
    line.starts_with(['#', '%']) && !is_error()
}

pub fn is_row(line: &str) -> bool {
    !is_comment(line) && !line.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"'))
}

/// Whether a line has an empty field between tabs, or else tabs that only align its fields.
pub fn is_padded(line: &str) -> bool {
    line.starts_with('\t') || line.trim_end().contains("\t\t")
}

/// For each field between tabs, whether it is empty.
pub fn gaps(line: &str) -> impl Iterator<Item = bool> {
    line.split('\t').map(|field| field.trim().is_empty())
}

/// How a file's rows are written.
#[derive(Clone, Copy, Default)]
pub struct RowFormat {
    /// Without one, each line shows its own.
    pub separator: Option<Separator>,
    /// As people type: a row is one line, tabs may align fields, and spaces may surround quotes.
    pub is_loose: bool,
}

impl RowFormat {
    /// Reads a whole file as CSV or, if it is not that, as typed. If it is neither, the reading that
    /// came further tells why.
    pub fn settle<T>(is_loose: bool, mut read: impl FnMut(bool) -> Result<T>) -> Result<T> {
        let line = |error: &anyhow::Error| error.downcast_ref::<At>().map(|at| at.0);
        read(is_loose).or_else(|first| match is_loose {
            true => Err(first),
            false => read(true)
                .map_err(|second| if line(&second) > line(&first) { second } else { first }),
        })
    }

    pub fn name(self) -> String {
        let named = self.separator.map(|separator| separator.name() + "-separated");
        let separator = named.unwrap_or("each line with its own separator".into());
        separator + if self.is_loose { ", read as with --loose" } else { "" }
    }

    /// The fields of one line.
    pub fn cut(self, (line, text): Line) -> Row {
        let separator = self.separator.unwrap_or_else(|| separator::of_numbers(text));
        // A line that has no plain space may have a wider one.
        let is_plain = text.trim().contains([' ', '\t']);
        let mut is_quoted = false;
        let mut may_open = true;
        let ends_field = |c: char| {
            let is_gap = c == '\t' || !is_plain && c.is_whitespace();
            let ends = !is_quoted && (c == separator.char() || separator == Space && is_gap);
            is_quoted ^= c == '"' && may_open;
            may_open = ends || may_open && (is_quoted || c == '"' || c == ' ');
            ends
        };
        let drops_empty = separator == Space || separator == Tab && self.is_loose;
        let fields =
            text.split(ends_field).map(str::trim).filter(|f| !drops_empty || !f.is_empty());
        let bare = |field: &str| match field.strip_prefix('"').and_then(|f| f.strip_suffix('"')) {
            Some(inner) => inner.replace("\"\"", "\""),
            None => field.to_owned(),
        };
        let cells = fields.map(bare).collect();
        Row { line, cells, has_stray_quote: is_quoted }
    }

    /// Hands `visit` each row from line `start` on, with its text. Returns the count of comments.
    pub fn each(
        self,
        block: &TextBlock,
        start: usize,
        mut visit: impl FnMut(&Row, &str) -> Result<()>,
    ) -> Result<usize> {
        let mut comments = 0;
        let mut take = |row: &Row, text: &str| {
            if is_row(text) {
                return visit(row, text);
            }
            comments += usize::from(is_comment(text));
            Ok(())
        };
        let above = block.text.split_inclusive('\n').take(start.saturating_sub(block.line));
        let start = start.max(block.line);
        let text = &block.text[above.map(str::len).sum()..];
        match self.separator.filter(|_| !self.is_loose) {
            Some(Space) => each_of_table(Space, &text.replace('\t', " "), start, take),
            Some(separator) => each_of_table(separator, text, start, take),
            None => (start..).zip(text.lines()).try_for_each(|line| take(&self.cut(line), line.1)),
        }?;
        Ok(comments)
    }
}

fn each_of_table(
    separator: Separator,
    text: &str,
    line: usize,
    mut visit: impl FnMut(&Row, &str) -> Result<()>,
) -> Result<()> {
    let mut next = Dialect { separator, has_quoting: true }.parser(text, line);
    let mut row = Row::default();
    let has_quotes = text.contains('"');
    while let Some(text) = next(&mut row) {
        let is_stray = || match is_comment(text) {
            true => text.contains('\n'),
            false => row.has_stray_quote || row.cells.iter().any(opens_late),
        };
        if has_quotes && is_stray() {
            return Err(anyhow!(STRAY_QUOTE).context(At(row.line)));
        }
        if separator == Space && row.cells.iter().any(str::is_empty) {
            row.cells = row.filled().collect();
        }
        visit(&row, text)?;
    }
    Ok(())
}

/// The field at `place`, which holds `what` and must not be empty.
pub fn required<'a>(row: &'a Row, place: usize, what: &str) -> Result<&'a str> {
    let field = row.get(place);
    ensure!(!field.is_empty(), "the row has no {what} in column {}", place + 1);
    Ok(field)
}
