//! Finding a table's header and separator, from the name of a column.

use std::cmp::Reverse;

use anyhow::{Result, bail};

use super::rows::Separator::{Bar, Comma, Semicolon, Tab};
use super::rows::{Dialect, Row, Separator};

/// A header of one name fits them all, and takes the first: its cells may then have commas.
const SEPARATORS: [Separator; 4] = [Tab, Comma, Semicolon, Bar];

/// The header is among this many rows at the top.
const TOP_ROWS: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error("there is no column {name:?}; {found}")]
pub struct NoSuchColumn {
    name: String,
    found: String,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub row: Row,
    pub separator: Separator,
    /// The place of the column that was asked for.
    pub column: usize,
    pub has_title: bool,
}

impl Header {
    /// The first row that has the name, and nothing above it but a title.
    pub fn find(text: &str, name: &str, given: Option<Separator>) -> Result<Self> {
        let separators = if given.is_some() { given.as_slice() } else { &SEPARATORS };
        let top = |&separator| Dialect { separator, has_quoting: true }.rows(text).take(TOP_ROWS);
        let tops: Vec<Vec<Row>> = separators.iter().map(|one| top(one).collect()).collect();
        // A lone name is no header below the start of a table with another separator.
        let table_start = likeliest(&tops).filter(|(_, fits)| *fits).map(|(row, _)| row.line);
        let mut found = Vec::new();
        for (&separator, rows) in separators.iter().zip(&tops) {
            for (above, row) in rows.iter().enumerate() {
                let is_title = |title: &Row| title.filled().count() < row.filled().count().max(2);
                if let Some(&column) = places(row, name).first()
                    && rows[..above].iter().all(is_title)
                    && (row.cells.len() > 1 || table_start.is_none_or(|start| start >= row.line))
                {
                    found.push(Self { row: row.clone(), separator, column, has_title: above > 0 });
                }
            }
        }
        found.sort_by_key(Self::rank);
        // The name alone is a title if the table that starts below it has the name too.
        if let Some(start) = table_start
            && found.iter().any(|header| header.row.line == start)
        {
            found.retain(|header| header.row.line >= start || header.row.used() > 1);
        }
        let [header, others @ ..] = &found[..] else { return Err(missing(name, &tops).into()) };
        let line = header.row.line;
        let tie = others.first().filter(|other| other.rank() == header.rank() && !other.rank().1);
        let rival = tie.map(|other| (other.separator, other.row.clone()));
        if let Some((other, names)) =
            rival.or_else(|| given.is_none().then(|| header.rarer(text))?)
        {
            let one = header.separator.name();
            let other = other.name();
            let names = names.listed();
            bail!(
                "line {line}: either a {one} or a {other} may separate the names; pass --separator. \
                 With a {other}, the columns are {names}"
            );
        }
        header.place(name).map(|_| header.clone())
    }

    /// The place of the one column with this name.
    pub fn place(&self, name: &str) -> Result<usize> {
        let line = self.row.line;
        match places(&self.row, name)[..] {
            [place] => Ok(place),
            [] => bail!(
                "there is no column {name:?}; the columns on line {line} are {}",
                self.row.listed()
            ),
            ref all => {
                bail!("line {line}: {} columns are named {name:?}; rename all but one", all.len())
            }
        }
    }

    /// A separator that is rarer within cells and that the whole table fits too, with its header.
    fn rarer(&self, text: &str) -> Option<(Separator, Row)> {
        Separator::MARKS.into_iter().take_while(|&mark| mark != self.separator).find_map(
            |separator| {
                let rows = |has_quoting| {
                    Dialect { separator, has_quoting }
                        .rows(text)
                        .skip_while(|row| row.line < self.row.line)
                };
                let names = rows(true)
                    .next()
                    .filter(|row| !row.has_stray_quote && row.filled().count() > 1)?;
                let fits = |has_quoting| rows(has_quoting).all(|row| names.fits(row.cells.len()));
                (fits(true) || fits(false)).then_some((separator, names))
            },
        )
    }

    /// Lower is likelier.
    fn rank(&self) -> (usize, bool) {
        (self.row.line, self.row.cells.len() == 1)
    }

    /// Whether a row has several lines that each fit the header, as when two stray quotes join rows.
    pub fn fits_each_line(&self, row: &Row) -> bool {
        if !row.cells.as_slice().contains('\n') {
            return false;
        }
        let separator = self.separator.char().to_string();
        let spelled = |cell: &str| format!("\"{}\"", if cell.contains('\n') { cell } else { "" });
        let text = row.cells.iter().map(spelled).collect::<Vec<_>>().join(&separator);
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        lines.all(|line| self.row.fits(line.split(&separator).count()))
    }

    /// Whether spaces follow each separator, as in a table that was typed.
    pub fn is_padded(&self) -> bool {
        self.row.cells.len() > 1 && self.row.cells.iter().skip(1).all(|name| name.starts_with(' '))
    }
}

/// The columns with this name, by the strictest comparison that finds any.
fn places(row: &Row, name: &str) -> Vec<usize> {
    let forms: [fn(&str) -> String; 3] =
        [str::to_owned, |name| name.trim().to_owned(), |name| name.trim().to_lowercase()];
    let by = |form: fn(&str) -> String| {
        (0..row.used()).filter(|&place| form(&row.cells[place]) == form(name)).collect::<Vec<_>>()
    };
    forms.into_iter().map(by).find(|places| !places.is_empty()).unwrap_or_default()
}

/// The row that looks most like a header, and whether it does: the first with several names that is
/// as wide as the next row.
fn likeliest(tops: &[Vec<Row>]) -> Option<(&Row, bool)> {
    let rows = tops.iter().flat_map(|rows| {
        rows.iter().enumerate().map(|(at, row)| {
            let fits = rows.get(at + 1).map_or(at == 0, |next| next.cells.len() == row.cells.len());
            (row, fits && row.used() > 1)
        })
    });
    rows.min_by_key(|&(row, fits)| (!fits, row.line, Reverse(row.used())))
}

fn missing(name: &str, tops: &[Vec<Row>]) -> NoSuchColumn {
    let Some((header, _)) = likeliest(tops) else {
        return NoSuchColumn { name: name.into(), found: "the file is empty".into() };
    };
    let mut found = format!("the columns on line {} are {}", header.line, header.listed());
    if let Some(row) = tops.iter().flatten().find(|row| !places(row, name).is_empty()) {
        found += &format!("; if line {} is the header, remove the lines above it", row.line);
    }
    NoSuchColumn { name: name.into(), found }
}
