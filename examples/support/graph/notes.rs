//! Telling how an edge list was read, and where it could be read in another way.

use super::banner::Banner;
use super::console::quoted;
use super::head::Head;
use super::header::{self, counts_from};
use super::ids::Naming;
use super::reading::{Layout, Reading};
use super::table::Row;

/// What the rows of a file show, beside its edges.
#[derive(Debug, Default)]
pub struct Tally {
    pub rows: usize,
    pub comments: usize,
    /// The first row that differs in length from the top one, and the first that has a line break.
    pub ragged: Option<usize>,
    pub joined: Option<usize>,
}

impl Tally {
    pub fn append(&mut self, later: Self) {
        (self.rows, self.comments) = (self.rows + later.rows, self.comments + later.comments);
        (self.ragged, self.joined) = (self.ragged.or(later.ragged), self.joined.or(later.joined));
    }
}

pub fn write(head: &Head, banner: &Banner, tally: &Tally, reading: &Reading) -> Vec<String> {
    let are_names = head.naming != Naming::Numbers;
    // A comment above the edges can only be one of them if its first field may be text.
    let may_be_rows = are_names || !head.layout.ends.contains(&0) || head.rows.is_empty();
    let comments = tally.comments + if may_be_rows { banner.comments } else { 0 };
    let comments = (comments > 0).then(|| {
        format!("lines taken for comments: {comments}; quote a field that starts with # or %")
    });
    let Some(first @ &Row { line: top, .. }) = head.rows.first() else {
        return ["no edges".into()].into_iter().chain(comments).collect();
    };
    let format = head.format.name();
    let count = first.cells.len();
    let mut notes =
        vec![format!("{}, {format}; of {count} columns, {}", banner.name, columns(head))];
    let flags = if are_names { "--skip 0" } else { "--names --skip 0" };
    let is_sure = |row: &Row| reading.skip.is_some() || !are_names && header::ends(row).is_some();
    for Row { line, .. } in head.headings.iter().filter(|row| !is_sure(row)) {
        notes.push(format!("took line {line} for a heading; if it is an edge, pass {flags}"));
    }
    notes.extend(
        other_columns(head).filter(|_| reading.columns.is_empty() && banner.promise.is_none()),
    );
    let numbers_columns = banner.comments == 0
        && reading.skip.is_none()
        && first.filled().zip(0..).all(|(name, place)| name.parse() == Ok(place));
    let counts_rest = first.filled().last() == Some(&tally.rows.saturating_sub(1).to_string())
        && tally.rows > 2
        && banner.promise.is_none();
    for (is_so, role) in
        [(numbers_columns, "numbers the columns"), (counts_rest, "counts the rest")]
    {
        if is_so && head.header.is_none() {
            notes.push(format!("line {top} is read as an edge; if it {role}, pass --skip {top}"));
        }
    }
    if are_names {
        let [src, dst] = head.layout.ends.map(|end| quoted(first.get(end)));
        let edge = format!("{src} to {dst} on line {top}{}", head.advice(top, reading));
        notes.push(format!("the nodes are names, and the first edge is {edge}"));
    }
    notes.extend(comments);
    if head.header.as_ref().is_some_and(|names| first.used() > names.cells.len()) {
        let causes = "the first may be a row name, or a number may hold the separator";
        notes.push(format!("line {top} has more fields than the header; {causes}"));
    }
    if let Some(line) = tally.ragged {
        let effect =
            "each gives one edge, even in an adjacency list, and a run of spaces is no empty field";
        notes.push(format!("rows differ in length, as lines {top} and {line} do; {effect}"));
    }
    if let Some(line) = tally.joined {
        notes.push(match head.format.is_loose {
            true => format!("line {line}: a quote is not closed on it; the next lines are rows"),
            false => {
                format!("line {line}: a quoted field spans lines; if they are rows, pass --loose")
            }
        });
    }
    let is_marked =
        head.rows.iter().flat_map(Row::filled).any(|f| f.eq_ignore_ascii_case("undirected"));
    if banner.is_symmetric {
        notes.push("the banner says that it is symmetric, so each edge goes both ways".into());
    } else if (is_marked || banner.says_undirected) && !reading.undirected {
        notes.push(
            "the file says \"undirected\"; pass --undirected to add each edge's reverse".into(),
        );
    }
    if banner.is_bipartite {
        let effect = "equal numbers are read as one, so give each side its own";
        notes.push(format!("the two columns number different nodes; {effect}"));
    }
    notes
}

/// Why the ends may be in other columns than those that were read.
fn other_columns(head: &Head) -> Option<String> {
    let header = head.header.as_ref();
    let rows = &head.rows[..];
    let is_open = header.and_then(header::ends).is_none();
    let cause = match head.doubtful_comment {
        Some(line) => format!("line {line} may name the columns"),
        _ if is_open && rows[0].used() > 2 && (counts_from(0, rows) || counts_from(1, rows)) => {
            "the first column may number the rows".into()
        }
        _ if header.is_none() && rows[0].used() > 4 => {
            "each row gives one edge, even in a matrix or an adjacency list".into()
        }
        _ => return None,
    };
    Some(cause + "; for other ends, pass --columns, such as _,src,dst")
}

/// Each column that is read, with its number and its name.
fn columns(head: &Head) -> String {
    let Layout { ends: [source, target], kind, weight, time } = head.layout;
    let places = [Some(source), Some(target), kind, weight, time];
    let column = |(role, place): (&str, Option<usize>)| {
        let name = head.header.as_ref().and_then(|header| header.cells.get(place?)).map(quoted);
        Some(format!("{role} {} {}", place? + 1, name.unwrap_or_default()).trim_end().to_owned())
    };
    let roles = ["source", "target", "type", "weight", "time"].into_iter();
    Vec::from_iter(roles.zip(places).filter_map(column)).join(", ")
}
