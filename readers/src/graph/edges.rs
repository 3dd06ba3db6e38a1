//! Edge lists: a row for each edge.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;

use super::Column::{Time, Type, Weight};
use super::banner::{self, Banner};
use super::head::{self, Head};
use super::ids::{Ids, TARGET, Types, type_number};
use super::{Reading, header};
use crate::rows::{Row, Separator, has_odd_quotes};
use crate::{numbers, parallel, text};

const ADVICE: &str = "If the layout was misread, pass --columns, --skip or --separator";

/// The edges of a file, or of a piece of it.
#[derive(Clone, Default)]
pub struct EdgeList {
    pub sources: Vec<u64>,
    pub targets: Vec<u64>,
    /// These two are empty without their columns.
    pub types: Vec<u32>,
    pub weights: Vec<f32>,
    /// The types that are kept, and the number of edges of each other type.
    pub type_names: Types,
    pub skipped: BTreeMap<String, usize>,
    /// The ends of the edges that are too late. They are still nodes.
    pub late: Vec<[u64; 2]>,
    pub ids: Ids,
    /// Whether the file calls each edge undirected.
    undirected: Vec<bool>,
}

/// Settles the layout from the banner and the top rows, parses all rows, and checks the result.
pub fn read(mut text: String, reading: &Reading) -> Result<EdgeList> {
    let banner = if reading.no_banner { Banner::default() } else { banner::read(&text)? };
    let skip = banner.lines.max(reading.skip.unwrap_or(0));
    let start = text::below(&text, skip);
    let dialect = head::settle(&mut text, start, reading.dialect)?;
    // The last skipped line may be the header.
    let above = dialect.top(&text[..start], text::below(&text, skip.saturating_sub(1)));
    let mut top = above.unwrap_or_default();
    let skipped = top.len();
    top.extend(dialect.top(&text, start)?);
    let head = head::find(&top, skipped, banner.lines > 0, reading)?;
    let mut list = EdgeList::default();
    let source = head.first.get(head.ends[0]);
    let are_names = reading.names || !numbers::is_number(source);
    list.ids.are_names = (reading.names || !source.is_empty()).then_some(are_names);
    list.ids.may_mix = reading.names;
    list.ids.is_bipartite = reading.bipartite.unwrap_or(banner.is_bipartite);
    // With --columns further cells are ignored, unless they may be part of a name.
    let is_spaced = are_names && dialect.separator == Some(Separator::Space);
    let is_regular = reading.columns.is_empty() || head.header.is_some() || is_spaced;
    let model = Some(head.header.as_ref().unwrap_or(&head.first)).filter(|_| is_regular);
    let empty = list.clone();
    let parse = |piece: Range<usize>| {
        let mut part = empty.clone();
        let mut rows = dialect.rows(&text[..piece.end], piece.start);
        while rows.advance()? {
            let row = &rows.row;
            let is_row = !row.may_be_comment();
            let advice = "quote its first cell, or put a space after the mark";
            ensure!(is_row, "line {} may be a row or a comment; {advice}", row.line());
            let fits = model.map_or(Ok(()), |model| model.check(row, head.header.is_some()));
            let added = fits.and_then(|()| part.add(row, &head, &banner, reading));
            added.map_err(|error| anyhow!("line {}: {error}. {ADVICE}", row.line()))?;
        }
        Ok(part)
    };
    let start = if head.first.spans.is_empty() { text.len() } else { head.first.above.len() };
    parallel::parse(pieces(&text, start, are_names).map(Ok), parse, |part| list.append(part))?;
    let found = list.sources.len() + list.late.len() + list.skipped.values().sum::<usize>();
    let count = banner.rows.filter(|_| skip == banner.lines).unwrap_or(found as u64);
    let cause = format!("line {skip}: {count} entries promised, {found} found");
    ensure!(count == found as u64, "{cause}; to read those, pass --no-banner --skip {skip}");
    list.check(&head, reading.skip.is_some() || skip > 0 || !list.skipped.is_empty(), reading)?;
    list.add_reverses(reading.undirected);
    Ok(list)
}

/// Cuts the text at line ends, for all cores. Names are numbered in order, so they stay one piece.
/// So does the text from a line with an odd number of quotes on, as that may open a cell.
fn pieces(text: &str, mut start: usize, are_names: bool) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let middle = text.ceil_char_boundary(start + text::BLOCK);
        let piece = &text[start..middle + text::below(&text[middle..], 1)];
        let is_open = piece.contains('"') && piece.split(['\n', '\r']).any(has_odd_quotes);
        let range = start..if are_names || is_open { text.len() } else { start + piece.len() };
        start = range.end;
        (!range.is_empty()).then_some(range)
    })
}

impl EdgeList {
    fn add(&mut self, row: &Row, head: &Head, banner: &Banner, reading: &Reading) -> Result<()> {
        let cell = |at: usize, what| {
            ensure!(!row.get(at).is_empty(), "the row has no {what} in column {}", at + 1);
            Ok(row.get(at))
        };
        let ends = [cell(head.ends[0], "source")?, cell(head.ends[1], "target")?];
        let column = |column, what| reading.place(column).map(|at| cell(at, what)).transpose();
        let weight = column(Weight, "weight")?.map(numbers::weight).transpose()?;
        let time = column(Time, "time")?.map(|time| numbers::whole(time, "a time")).transpose()?;
        let kind = column(Type, "type")?;
        let is_kept = |name| reading.types.iter().any(|it| it.trim().eq_ignore_ascii_case(name));
        if let Some(name) = kind.filter(|name| !reading.types.is_empty() && !is_kept(name)) {
            *self.skipped.entry(name.into()).or_default() += 1;
            return Ok(());
        }
        let kind = kind.map(|name| type_number(&mut self.type_names, name));
        let ends = [self.ids.insert(ends[0], false)?, self.ids.insert(ends[1], true)?];
        if reading.until.is_some() && time > reading.until {
            self.late.push(ends);
            return Ok(());
        }
        let direction = head.direction.map_or("", |at| row.get(at));
        self.undirected.push(banner.is_symmetric || direction.eq_ignore_ascii_case("undirected"));
        self.push(ends, kind, weight);
        Ok(())
    }

    fn push(&mut self, [source, target]: [u64; 2], kind: Option<u32>, weight: Option<f32>) {
        self.sources.push(source);
        self.targets.push(target);
        self.types.extend(kind);
        self.weights.extend(weight);
    }

    /// Adds the next piece, which has numbered its own types.
    fn append(&mut self, part: Self) {
        let types = part.type_names.values().map(|name| type_number(&mut self.type_names, name));
        let types = Vec::from_iter(types);
        self.types.extend(part.types.iter().map(|&kind| types[kind as usize]));
        self.sources.extend(part.sources);
        self.targets.extend(part.targets);
        self.weights.extend(part.weights);
        self.undirected.extend(part.undirected);
        self.late.extend(part.late);
        self.ids.names = part.ids.names;
        self.ids.widths.extend(part.ids.widths);
        part.skipped.into_iter().for_each(|(name, n)| *self.skipped.entry(name).or_default() += n);
    }

    /// Refuses the files whose second reading shows only once all edges are known.
    fn check(&self, head: &Head, is_start_known: bool, reading: &Reading) -> Result<()> {
        let are_numbers = self.ids.are_names == Some(false);
        let mut rest = self.sources.iter().zip(&self.targets).skip(1);
        if let Some(names) = &head.header {
            let is_known = header::is_one_kind(head.ends.map(|end| names.get(end)));
            if are_numbers && !is_known && reading.bipartite.is_none() {
                let sources = HashSet::<_>::from_iter(&self.sources);
                let is_apart = !self.targets.iter().any(|target| sources.contains(target));
                let ask = "if they are different nodes, pass --bipartite, else --bipartite=false";
                ensure!(is_apart, "{}, and the two ends share ids; {ask}", names.listed());
            }
        } else if !is_start_known && rest.len() > usize::from(are_numbers) {
            // A size line counts the nodes and the edges. A header's names occur nowhere else.
            let is_size = head.first.cells.last() == Some(&rest.len().to_string().into());
            let is_heading = match are_numbers {
                true => is_size && rest.all(|(a, b)| *a.max(b) <= self.sources[0]),
                false => rest.all(|(a, b)| *a.min(&(b & !TARGET)) > self.targets[0] & !TARGET),
            };
            let ask = format!("pass --skip {}, else --skip 0", head.first.line());
            ensure!(!is_heading, "{}; if that is a header or a size, {ask}", head.first.listed());
        }
        Ok(())
    }

    /// Reverses `all` edges, or those that the file calls undirected, unless it has them both ways.
    fn add_reverses(&mut self, all: bool) {
        let sorted = |from: &[u64], to: &[u64]| {
            let marked = (0..from.len()).filter(|&edge| self.undirected[edge]);
            let mut pairs = Vec::from_iter(marked.map(|edge| (from[edge], to[edge])));
            pairs.par_sort_unstable();
            pairs
        };
        let is_half = sorted(&self.sources, &self.targets) != sorted(&self.targets, &self.sources);
        for edge in 0..self.sources.len() {
            let ends = [self.targets[edge], self.sources[edge]];
            if ends[0] != ends[1] && if self.undirected[edge] { is_half } else { all } {
                self.push(ends, self.types.get(edge).copied(), self.weights.get(edge).copied());
            }
        }
    }
}
