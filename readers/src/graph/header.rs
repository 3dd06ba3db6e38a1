//! What the names in an edge list's header say about its columns.

use crate::rows::Row;

const SOURCES: [&str; 5] = ["src", "source", "from", "head", "origin"];
const TARGETS: [&str; 6] = ["dst", "target", "to", "tail", "destination", "dest"];
const NO_NODES: &str = "weight rating score value count type relation label time timestamp ts date";

/// Reduces `FromNodeId`, `src_id` or the `_start` of Neo4j's exports to one word.
fn stem(name: &str) -> String {
    let name = name.to_lowercase().replace("_start", "src").replace("_end", "dst");
    let letters = name.replace(|c: char| !c.is_alphanumeric(), "");
    let stem = letters.replace("node", "").replace("id", "");
    if stem.is_empty() { letters } else { stem }
}

/// Finds the source and the target by their names. Two names that belong together go first.
pub fn named_ends(names: &[impl AsRef<str>]) -> Option<[usize; 2]> {
    let stems = Vec::from_iter(names.iter().map(|name| stem(name.as_ref())));
    let place = |word: &&str| stems.iter().position(|stem| stem == word);
    let pairs = SOURCES.iter().zip(&TARGETS).filter_map(|(a, b)| Some([place(a)?, place(b)?]));
    pairs.min().or_else(|| Some([SOURCES.iter().find_map(place)?, TARGETS.iter().find_map(place)?]))
}

/// Finds the only two columns that may hold nodes. pandas gives its index no name.
/// A name with a colon, such as Neo4j's `:END_ID`, may give its column a role that is unknown here.
pub fn remaining_ends(header: &Row) -> Option<[usize; 2]> {
    let may_be = |name: String| !name.is_empty() && !NO_NODES.split(' ').any(|word| word == name);
    let places = Vec::from_iter((0..header.used()).filter(|&at| may_be(stem(header.get(at)))));
    places.try_into().ok().filter(|_| !header.cells.iter().any(|name| name.contains(':')))
}

/// Whether two names say that their columns hold one kind of node, as `u,v` or `node1,node2` do.
pub fn is_one_kind(names: [&str; 2]) -> bool {
    let [a, b] = names.map(stem);
    let is_pair = |(x, y)| a.strip_suffix(x).is_some_and(|a| Some(a) == b.strip_suffix(y));
    let is_pair = [('1', '2'), ('a', 'b'), ('u', 'v'), ('i', 'j')].into_iter().any(is_pair);
    a == b || is_pair || named_ends(&names).is_some()
}
