//! What the names in an edge list's header say about its columns.

use std::collections::HashSet;

use super::numbers::{is_number, whole};
use super::table::Row;

/// What a header calls the two ends. `id` or `node` may go with these.
const ENDS: [[&str; 2]; 4] =
    [["src", "dst"], ["source", "target"], ["from", "to"], ["head", "tail"]];

/// What it calls a column that numbers the rows, and others that hold no nodes.
const INDEXES: [&str; 8] = ["id", "index", "idx", "edge", "edgeid", "eid", "row", "unnamed0"];
const OTHERS: [&str; 8] = ["", "weight", "type", "relation", "time", "timestamp", "date", "year"];

/// A name without its letter case, spaces and punctuation.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// The same, without `id` and `node`. Rarer words and Neo4j's marks become words of ours: a bare `start` is more often a time.
fn stem(name: &str) -> String {
    match name.trim() {
        name if name == "_start" || name.contains(":START_ID") => "from".into(),
        name if name == "_end" || name.contains(":END_ID") => "to".into(),
        name => match &*plain(name).replace("node", "").replace("id", "") {
            "origin" => "source".into(),
            "destination" | "dest" => "target".into(),
            stem => stem.into(),
        },
    }
}

/// Where a header has the two ends: the first names that belong together, or else any two.
pub fn ends(header: &Row) -> Option<[usize; 2]> {
    let find = |form: fn(&str) -> String| {
        let names: Vec<String> = header.cells.iter().map(form).collect();
        let places = ENDS.map(|pair| pair.map(|end| names.iter().position(|name| name == end)));
        let first = |end: usize| places.iter().filter_map(|pair| pair[end]).min();
        let paired = places.iter().filter_map(|&[src, dst]| Some([src?, dst?])).min();
        paired.or_else(|| Some([first(0)?, first(1)?]))
    };
    find(plain).or_else(|| find(stem))
}

/// The first fields of some rows, if they are distinct numbers.
fn index(rows: &[Row]) -> Option<Vec<usize>> {
    let firsts: Vec<usize> =
        rows.iter().map(|row| row.get(0).parse().ok()).collect::<Option<_>>()?;
    (HashSet::<&usize>::from_iter(&firsts).len() == firsts.len()).then_some(firsts)
}

/// Whether the first fields of several rows count up from `start`.
pub fn counts_from(start: usize, rows: &[Row]) -> bool {
    rows.len() > 1 && (start..).zip(rows).all(|(number, row)| row.get(0).parse() == Ok(number))
}

/// Whether each row has a field before those that the header names, by their count and their kind.
pub fn may_have_row_names(header: &Row, rows: &[Row]) -> bool {
    let places = ends(header).unwrap_or([0, 1]);
    let has_ends = |row: &&Row| {
        let ends = places.map(|place| row.get(place + 1));
        ends.iter().all(|end| whole(end).parse::<u64>().is_ok()) || !ends.into_iter().any(is_number)
    };
    rows.iter().all(|row| row.cells.len() == header.cells.len() + 1)
        && rows.iter().any(|row| row.used() > header.used())
        && 2 * rows.iter().filter(has_ends).count() >= rows.len()
        && index(rows).is_some()
}

/// Why the header and its rows leave open which columns the ends are.
pub fn doubt(header: &Row, rows: &[Row]) -> Option<&'static str> {
    let rises = index(rows).is_some_and(|firsts| firsts.len() > 1 && firsts.is_sorted());
    if rises && may_have_row_names(header, rows) {
        return Some("the rows have one more field, which may be a row name");
    }
    let names = [0, 1, 2].map(|place| plain(header.get(place)));
    let is_index = INDEXES.contains(&&*names[0]) && index(rows).is_some()
        || rises && names.iter().all(|name| name.ends_with("id"));
    let is_other = is_index || names[..2].iter().any(|name| OTHERS.contains(&&**name));
    let is_open = is_other && header.used() > 2 && ends(header).is_none();
    is_open.then_some("the first two may not be the edge's ends")
}
