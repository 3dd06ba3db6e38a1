//! Telling what separates the fields of a graph's files.

use super::numbers::{is_grouped, is_number};
use super::table::HEADINGS;
use super::table::Separator::{self, Bar, Semicolon, Space, Tab};
use super::text::Line;

/// A row without the attributes that NetworkX puts after an edge.
pub fn without_attributes(line: &str) -> &str {
    line.split_once(" {").filter(|_| line.ends_with('}')).map_or(line, |parts| parts.0)
}

/// The separator of a row of numbers: what ends its first field, but for marks between thousands,
/// and for any that a text has before a tab.
pub fn of_numbers(line: &str) -> Separator {
    let line = line.trim_start_matches(' ');
    let mark = |c| Separator::MARKS.into_iter().find(|mark| mark.char() == c);
    let follows_one_field = |mark: &Separator| {
        let Some((first, _)) = line.split_once(mark.char()) else { return false };
        is_grouped(first, |c| ", ".contains(c))
            || *mark == Tab && first.starts_with(char::is_alphabetic)
    };
    let rest = match line.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
        Some((_, rest)) => rest,
        None => line.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'),
    };
    let next = match rest.strip_prefix(' ') {
        Some(rest) => rest.trim_start_matches(' ').chars().next().and_then(mark),
        None => rest.chars().find_map(mark),
    };
    [Tab, Semicolon]
        .into_iter()
        .find(follows_one_field)
        .or(next)
        .unwrap_or_else(|| without_marks(line))
}

/// The separator of rows of text: the rarest that half of the first rows have outside pairs of quotes.
pub fn of_text(top: &[Line]) -> Separator {
    let unquoted = |line: &Line| {
        let parts = without_attributes(line.1).split('"');
        Vec::from_iter(parts.clone().step_by(1 + parts.count() % 2)).join("\"")
    };
    let rows: Vec<String> = top.iter().take(HEADINGS + 1).map(unquoted).collect();
    let count = |mark: Separator| rows.iter().filter(|row| row.contains(mark.char())).count();
    let marked = Separator::MARKS.into_iter().find(|&mark| 2 * count(mark) >= rows.len());
    marked.unwrap_or_else(|| without_marks(&rows[rows.len() - 1]))
}

/// Spaces go before bars, which many names have.
fn without_marks(line: &str) -> Separator {
    if line.contains('|') && !line.trim().contains(char::is_whitespace) { Bar } else { Space }
}

/// That of a node file. In `user 7 0.5,0.1`, the commas belong to the features.
pub fn of_nodes(top: &[Line]) -> Separator {
    let is_spaced = |(_, line): &Line| {
        let mut words = line.split(' ').filter(|word| !word.is_empty());
        words.next().is_some_and(|kind| !kind.contains(['\t', ';', ',']))
            && words.next().is_some_and(is_number)
    };
    if top.iter().all(is_spaced) { Space } else { of_text(top) }
}
