//! What an edge list says about itself: a Matrix Market, KONECT or SNAP banner, or a count of rows.

use anyhow::{Context, Result, ensure};

use crate::rows::COMMENT_MARKS;

#[derive(Default)]
pub struct Banner {
    /// The lines that it takes, if it says that a source and a target come first in each row.
    pub lines: usize,
    pub is_symmetric: bool,
    pub is_bipartite: bool,
    pub rows: Option<usize>,
}

pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || "#%,;".contains(c)).filter(|word| !word.is_empty())
}

/// Parses a line of three whole numbers, and returns them with the line's number.
fn size(&(number, line): &(usize, &str)) -> Option<(usize, [usize; 3])> {
    let numbers: Vec<usize> = words(line).map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some((number, numbers.try_into().ok()?))
}

pub fn read(text: &str) -> Result<Banner> {
    let lines = (1..).zip(text.lines().map(|line| line.trim_matches(' ')));
    let lines = lines.filter(|line| !line.1.trim().is_empty());
    let is_comment = |line: &(usize, &str)| line.1.starts_with(COMMENT_MARKS);
    let mut title = lines.clone().take(8).take_while(|line| !line.1.starts_with(char::is_numeric));
    let mut lines = lines.skip(title.position(|line| is_comment(&line)).unwrap_or(0));
    let comments = Vec::from_iter(lines.clone().take_while(is_comment));
    let first = lines.nth(comments.len()).unwrap_or_default();
    let says = |line, word: &str| words(line).next().unwrap_or("").eq_ignore_ascii_case(word);
    let starting = |word| comments.iter().find(|line| says(line.1, word));
    let is_symmetric = starting("undirected").or(starting("sym")).is_some();
    let mut banner = Banner { is_symmetric, ..Banner::default() };
    if let Some((line, kind)) = starting("matrixmarket") {
        let kind = kind.to_lowercase();
        ensure!(!kind.contains("array"), "line {line}: a dense matrix is no edge list");
        // Some files have the size in their last comment. Their first row does not bound the others.
        let bounds = |&(_, [height, width, count]): &(usize, [usize; 3])| {
            let is_within =
                |(id, most): (&str, usize)| id.parse().is_ok_and(|id: usize| id <= most);
            let mut rows = lines.filter(|line| !is_comment(line)).enumerate();
            rows.all(|(at, row)| at < count && words(row.1).zip([height, width]).all(is_within))
        };
        let found = size(&first).filter(bounds).or(comments.last().and_then(size)).or(size(&first));
        let missing = || format!("line {line}: the banner has no size line; pass --no-banner");
        let (lines, [height, width, count]) = found.with_context(missing)?;
        banner = Banner { lines, rows: Some(count), is_bipartite: height != width, ..banner };
        banner.is_symmetric = kind.contains("symmetric") || kind.contains("hermitian");
    } else if ["sym", "asym", "bip"].into_iter().any(|kind| starting(kind).is_some()) {
        banner.lines = comments[comments.len() - 1].0;
        banner.is_bipartite = starting("bip").is_some();
        banner.rows = comments.get(1).and_then(size).map(|size| size.1[0]);
    } else if let Ok(count) = first.1.parse() {
        banner = Banner { lines: first.0, rows: Some(count), ..banner };
    }
    Ok(banner)
}
