//! What an edge list says about itself: a Matrix Market or KONECT banner, or a count of its rows.

use anyhow::{Result, ensure};

use super::reading::Reading;
use super::rows::{self, is_comment, is_row};
use super::text::{Line, TextBlock};

#[derive(Default)]
pub struct Banner<'a> {
    pub name: &'static str,
    pub is_symmetric: bool,
    pub is_bipartite: bool,
    /// The line that promises a number of entries, and that number.
    pub promise: Option<(usize, u64)>,
    /// The largest id that the size line allows.
    pub largest: Option<u64>,
    /// The comments above the first row: how many, whether one has that word, and the last one's text.
    pub comments: usize,
    pub says_undirected: bool,
    pub last_comment: Line<'a>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "%,;".contains(c)).filter(|word| !word.is_empty())
}

/// The `N` whole numbers that are all of a line or a comment.
fn numbers<const N: usize>(&(line, text): &Line) -> Option<(usize, [u64; N])> {
    let numbers: Vec<u64> = words(text).map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some((line, numbers.try_into().ok()?))
}

impl<'a> Banner<'a> {
    pub fn read(file: &'a [TextBlock], extension: &str, reading: &Reading) -> Result<Self> {
        let rows = || rows::of(file);
        let top = file.iter().flat_map(TextBlock::lines).take_while(|line| !is_row(line.1));
        let comments = Vec::from_iter(top.filter(|line| is_comment(line.1)));
        let mentioning = |word| comments.iter().find(|line| line.1.to_lowercase().contains(word));
        let mut banner = Self { name: "an edge list", comments: comments.len(), ..Self::default() };
        if reading.no_banner {
            return Ok(banner);
        }
        let (line, text) = comments.last().copied().unwrap_or_default();
        banner.last_comment = (line, text.trim_start().trim_start_matches(['#', '%']));
        banner.says_undirected = mentioning("undirected").is_some();
        let (line, text) =
            mentioning("%matrixmarket").or(comments.first()).copied().unwrap_or_default();
        let text = text.to_lowercase();
        let first = rows().next();
        let counts_rest =
            |&(_, [.., count]): &(usize, [u64; 3])| count == rows().count() as u64 - 1;
        let counted = || first.as_ref().and_then(numbers).filter(counts_rest);
        let mut size = None;
        match words(&text).next() {
            Some("matrixmarket") => {
                let is_dense = text.contains("array");
                ensure!(
                    !is_dense,
                    "line {line}: a dense matrix is no edge list; save its coordinates"
                );
                // Some files have the size in their last comment, and then an entry may look like one.
                size = match comments.last().and_then(numbers::<3>) {
                    Some(size @ (_, [.., count])) if count == rows().count() as u64 => Some(size),
                    Some(size) => counted().or(Some(size)),
                    None => first.as_ref().and_then(numbers),
                };
                ensure!(
                    size.is_some(),
                    "line {line}: the banner has no size line; add it, or pass --no-banner"
                );
                banner.is_symmetric = text.contains("symmetric") || text.contains("hermitian");
            }
            Some(kind @ ("sym" | "asym" | "bip")) => {
                (banner.name, banner.is_symmetric) = ("KONECT", kind == "sym");
                banner.is_bipartite = kind == "bip";
                banner.promise =
                    comments.get(1).and_then(numbers::<3>).map(|(at, all)| (at, all[0]));
            }
            _ if extension == "mtx" => size = counted(),
            _ if reading.skip.is_none() => {
                // With a separator after it, the number is a source whose target is missing.
                banner.promise =
                    first.and_then(|(at, text)| Some((at, text.trim_matches(' ').parse().ok()?)));
                banner.name = banner.promise.map_or(banner.name, |_| "a count and its rows");
            }
            _ => {}
        }
        if let Some((line, [rows, columns, count])) = size {
            (banner.name, banner.is_bipartite) = ("Matrix Market", rows != columns);
            (banner.promise, banner.largest) = (Some((line, count)), Some(rows.max(columns)));
        }
        Ok(banner)
    }

    /// Holds the file to its promise. KONECT's is only a comment, so breaking that gives a note.
    pub fn check(&self, found: usize, skip: Option<usize>) -> Result<Option<String>> {
        let broken =
            self.promise.filter(|&(line, count)| count != found as u64 && skip <= Some(line));
        let Some((line, count)) = broken else { return Ok(None) };
        let cause = format!("line {line}: {count} entries promised, {found} found");
        let flags = if self.is_symmetric { "--no-banner --undirected" } else { "--no-banner" };
        ensure!(self.name == "KONECT", "{cause}; to read those, pass {flags} --skip {line}");
        Ok(Some(cause))
    }
}
