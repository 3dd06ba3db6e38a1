//! Deciding from the top of an edge list how all of it is read.

use anyhow::{Result, anyhow};

use super::header;
use super::ids::Naming;
use super::numbers::{is_failed_formula, is_number, starts_as_number};
use super::reading::{Layout, Reading};
use super::rows::{At, RowFormat, gaps, is_padded};
use super::separator;
use super::table::{HEADINGS, Row, Separator};
use super::text::Line;

#[derive(Default)]
pub struct Head {
    pub format: RowFormat,
    pub layout: Layout,
    pub naming: Naming,
    /// The rows above the edges, the one that names the columns, and the first rows of edges.
    pub headings: Vec<Row>,
    pub header: Option<Row>,
    pub rows: Vec<Row>,
    /// The line of a comment that may name the columns, but has not the ends side by side.
    pub doubtful_comment: Option<usize>,
    /// A full row, as a table of tabs would have it: which of its fields are empty.
    pub gaps: Vec<bool>,
    /// The fields of that row, and whether runs of tabs align them there.
    pub width: usize,
    pub is_aligned: bool,
}

impl Head {
    /// From the `top` rows, and the `comment` just above them, which may be the header.
    pub fn find(top: &[Line], comment: Line, reading: &Reading, is_loose: bool) -> Result<Self> {
        let layout = reading.layout()?;
        let under = |separator| {
            let format = RowFormat { separator, is_loose };
            let rows = top.iter().map(|&line| format.cut(line)).collect();
            Self { format, layout, rows, ..Self::default() }.with_header(top, comment, reading)
        };
        let marked = Separator::MARKS.into_iter().find(|&mark| under(Some(mark)).header.is_some());
        let mut head = under(reading.separator.or(marked.filter(|_| !is_loose)));
        // A name may start with a number, as in `50 Cent,Eminem`.
        let [source, target] = head.layout.ends;
        let is_numbered = |row: &Row| {
            is_number(row.get(source)) && !row.get(target).starts_with(char::is_alphabetic)
        };
        if reading.names
            || !(head.rows.is_empty() || head.rows.iter().take(HEADINGS + 1).any(is_numbered))
        {
            let below = &top[top.partition_point(|line| Some(line.0) <= reading.skip)..];
            head = under(reading.separator.or(marked).or(Some(separator::of_text(below))));
            head.naming = if reading.names { Naming::AnyText } else { Naming::Words };
        } else if reading.skip.is_none() {
            head.pass_over_words();
        }
        head.header = head.header.or(head.headings.last().filter(|row| row.used() > 1).cloned());
        if let Some(header) = head.header.as_ref().filter(|_| reading.columns.is_empty())
            && let Some(doubt) = header::doubt(header, &head.rows)
        {
            let names = header.listed();
            let advice = "pass --columns, such as _,src,dst or src,dst";
            return Err(
                anyhow!("the columns are {names}, and {doubt}; {advice}").context(At(header.line))
            );
        }
        let text = |row: &Row| top.iter().find(|line| line.0 == row.line).map_or("", |line| line.1);
        if let Some(first) = head.rows.first() {
            let own = (!is_loose).then(|| separator::of_numbers(text(first)));
            head.format.separator = head.format.separator.or(own);
            let full = head.header.as_ref().filter(|row| text(row).contains('\t')).unwrap_or(first);
            (head.width, head.is_aligned) = (full.cells.len(), is_padded(text(full)));
            head.gaps = gaps(text(full)).collect();
        }
        Ok(head)
    }

    /// Follows a header that names the ends, and sets aside the rows down to it or to `--skip`.
    fn with_header(mut self, top: &[Line], comment: Line, reading: &Reading) -> Self {
        let rows = &self.rows;
        let skipped = reading.skip.map(|skip| rows.partition_point(|row| row.line <= skip));
        let is_text = |row: &&Row| !self.layout.ends.iter().all(|&end| is_number(row.get(end)));
        let reach = skipped.unwrap_or(rows.iter().take(HEADINGS + 1).take_while(is_text).count());
        // A title may say "from" and "to" as well, and so may a comment.
        let is_header = |at: usize| at < reach && header::ends(&rows[at]).is_some();
        let place = (0..reach).find(|&at| is_header(at) && !is_header(at + 1));
        let commented = Some(self.format.cut(comment)).filter(|names| {
            reach == 0 && rows.first().is_some_and(|row| row.used() == names.used())
        });
        let is_followed =
            |names: &Row| header::ends(names).is_some_and(|[a, b]| a.abs_diff(b) == 1);
        let doubtful = commented.as_ref().filter(|names| names.used() > 2 && !is_followed(names));
        self.doubtful_comment = doubtful.map(|names| names.line);
        let commented = commented.filter(is_followed);
        self.header = place.map(|at| rows[at].clone()).or(commented);
        self.headings =
            self.rows.drain(..skipped.or(place.map(|at| at + 1)).unwrap_or(0)).collect();
        // R counts its rows from 1, and quotes their names but not its numbers.
        let is_quoted = |row: &Row| {
            top.iter()
                .any(|line| line.0 == row.line && line.1.starts_with('"') && !line.1.ends_with('"'))
        };
        if let Some(header) = &mut self.header {
            let is_from_r = header::counts_from(1, &self.rows) || self.rows.iter().all(is_quoted);
            if is_from_r && header::may_have_row_names(header, &self.rows) {
                header.cells = [""].into_iter().chain(&header.cells).collect();
            }
            let named = header::ends(header).filter(|_| reading.columns.is_empty());
            self.layout.ends = named.unwrap_or(self.layout.ends);
        }
        self
    }

    /// Takes the rows of words above the first numbers for headings.
    fn pass_over_words(&mut self) {
        let [source, target] = self.layout.ends;
        let is_word = |text: &str| !starts_as_number(text) && !is_failed_formula(text);
        let is_heading = |text: &&str| is_word(text) && !(self.header.is_some() && text.is_empty());
        let sources = self.rows.iter().take(HEADINGS).map(|row| row.get(source));
        let words = &self.rows[..sources.take_while(is_heading).count()];
        let last = words.iter().rposition(|row| is_word(row.get(target)));
        self.headings.extend(self.rows.drain(..last.map_or(0, |at| at + 1)));
    }

    /// What to add to a message about the first row, if that may be a heading.
    pub fn advice(&self, line: usize, reading: &Reading) -> String {
        let may_be = line == self.rows[0].line && self.header.is_none() && reading.skip.is_none();
        let is_one_field = self.rows[0].cells.len() == 1;
        let or = if is_one_field {
            "; only a tab, comma, semicolon, bar or space ends a field"
        } else {
            ""
        };
        let advice =
            may_be.then(|| format!(" (if it is a title or a header, pass --skip {line}){or}"));
        advice.unwrap_or_default()
    }
}
