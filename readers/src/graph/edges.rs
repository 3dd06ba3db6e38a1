//! Edge lists: a row for each edge.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;

use super::Column::{Time, Type, Weight};
use super::ids::{Ids, TARGET, Types, type_number};
use super::layout::{self, Layout};
use super::{Reading, header};
use crate::numbers::{self, is_number};
use crate::rows::{COMMENT_MARKS, Row, Separator, TOP_ROWS, has_odd_quotes};
use crate::{input::Bytes, parallel, text};

const ADVICE: &str = "If the layout was misread, pass --columns, --skip or --separator";

/// The edges of a file, or of a piece of it.
#[derive(Default)]
pub struct EdgeList {
    pub sources: Vec<u64>,
    pub targets: Vec<u64>,
    /// These two are empty without their columns.
    pub types: Vec<u32>,
    pub weights: Vec<f32>,
    /// The types that are kept, and the number of edges of each other type.
    pub type_names: Types,
    pub skipped: BTreeMap<String, usize>,
    /// The ends of the edges that are too late, two for each. They are still nodes.
    pub late: Vec<u64>,
    pub ids: Ids,
    /// The edges that the file calls undirected.
    undirected: Vec<usize>,
}

/// Settles the layout from the first piece, parses all rows, and checks the result.
pub fn read(bytes: Bytes, how: &Reading) -> Result<EdgeList> {
    how.check()?;
    let mut pieces = pieces(bytes, how.skip.unwrap_or(0));
    let first = pieces.next().transpose()?.unwrap_or((1, String::new()));
    let mut top = text::plain(&first.1).into_owned();
    let layout = layout::find(&mut top, how)?;
    let mut list = parse(first, &layout, how)?;
    parallel::parse(pieces, |piece| parse(piece, &layout, how), |part| list.append(part))?;
    let found = list.sources.len() + list.late.len() / 2 + list.skipped.values().sum::<usize>();
    let skip = layout.banner.lines;
    let count = layout.banner.rows.filter(|_| how.skip <= Some(skip)).unwrap_or(found);
    let cause = format!("line {skip}: {count} entries promised, {found} found");
    ensure!(count == found, "{cause}; to read those, pass --no-banner --skip {skip}");
    list.check(&layout, how.skip.is_some() || skip > 0 || !list.skipped.is_empty(), how)?;
    list.add_reverses(how.undirected);
    list.ids.are_names.take_if(|_| found == 0 && !how.names);
    Ok(list)
}

/// The edges of a piece that starts on this `line`.
fn parse((line, mut piece): (usize, String), layout: &Layout, how: &Reading) -> Result<EdgeList> {
    let Layout { dialect, banner, header, first, ends } = layout;
    let mut part = EdgeList::default();
    let are_names = *part.ids.are_names.insert(how.names || !is_number(first.get(ends[0])));
    part.ids.may_mix = how.names;
    part.ids.is_bipartite = how.bipartite.unwrap_or(banner.is_bipartite);
    // With --columns further cells are ignored, unless they may be part of a name.
    let is_spaced = are_names && dialect.separator == Some(Separator::Space);
    let model = header.as_ref().or((how.columns.is_empty() || is_spaced).then_some(first));
    let gephi_type = header.as_ref().and_then(|header| header.places("type").next());
    layout::untab(&mut piece, *dialect);
    let piece = text::plain(&piece);
    let body = text::below(&piece, first.line.saturating_sub(line));
    for row in dialect.rows(body, line.max(first.line)) {
        let row @ Row { line, .. } = &row?;
        let advice = "quote its first cell, or put a space after the mark";
        ensure!(!row.may_be_comment(), "line {line} may be a row or a comment; {advice}");
        let is_marked = gephi_type.is_some_and(|at| row.get(at).eq_ignore_ascii_case("undirected"));
        let fits = model.map_or(Ok(()), |model| model.check(row, header.is_some()));
        let added = fits.and_then(|()| part.add(row, ends, banner.is_symmetric || is_marked, how));
        added.map_err(|error| anyhow!("line {line}: {error}. {ADVICE}"))?;
    }
    Ok(part)
}

/// Cuts the text at line ends, for all cores. The first piece goes well past the comments and the lines to `skip`.
/// A line with an odd number of quotes may open a cell, so all the rest is then one piece.
fn pieces(bytes: Bytes, skip: usize) -> impl Iterator<Item = Result<(usize, String)>> + Send {
    let mut blocks = text::blocks(bytes, b"\n");
    let mut next = move || {
        let Some((first, mut text)) = blocks.next().transpose()? else { return Ok(None) };
        let opens = |text: &str| text.contains('"') && text.split(['\n', '\r']).any(has_odd_quotes);
        let mut is_open = opens(&text);
        let is_row =
            |line: &&str| !line.trim().is_empty() && !line.trim().starts_with(COMMENT_MARKS);
        let count = |text: &str| text.split(['\n', '\r']).filter(is_row).take(TOP_ROWS).count();
        let mut rows = count(&text);
        let mut line = first;
        while (is_open || line <= skip || first == 1 && rows < TOP_ROWS)
            && let Some(block) = blocks.next().transpose()?
        {
            line = block.0;
            rows += count(&block.1);
            is_open |= opens(&block.1);
            text += &block.1;
        }
        Ok(Some((first, text)))
    };
    std::iter::from_fn(move || next().transpose())
}

impl EdgeList {
    fn add(&mut self, row: &Row, ends: &[usize; 2], both_ways: bool, how: &Reading) -> Result<()> {
        let cell = |at: usize, what| {
            ensure!(!row.get(at).is_empty(), "the row has no {what} in column {}", at + 1);
            Ok(row.get(at))
        };
        let ends = [cell(ends[0], "source")?, cell(ends[1], "target")?];
        let column = |column, what| how.place(column).map(|at| cell(at, what)).transpose();
        let weight = column(Weight, "weight")?.map(numbers::weight).transpose()?;
        let time = column(Time, "time")?.map(|time| numbers::whole(time, "a time")).transpose()?;
        let kind = column(Type, "type")?;
        let is_kept = |name| how.types.iter().any(|it| it.trim().eq_ignore_ascii_case(name));
        if let Some(name) = kind.filter(|name| !how.types.is_empty() && !is_kept(name)) {
            *self.skipped.entry(name.into()).or_default() += 1;
            return Ok(());
        }
        let kind = kind.map(|name| type_number(&mut self.type_names, name));
        let ends = [self.ids.insert(ends[0], false)?, self.ids.insert(ends[1], true)?];
        if how.until.is_some() && time > how.until {
            self.late.extend(ends);
        } else {
            self.undirected.extend(both_ways.then_some(self.sources.len()));
            self.push(ends, kind, weight);
        }
        Ok(())
    }

    fn push(&mut self, [source, target]: [u64; 2], kind: Option<u32>, weight: Option<f32>) {
        self.sources.push(source);
        self.targets.push(target);
        self.types.extend(kind);
        self.weights.extend(weight);
    }

    /// Adds the next piece, which has numbered its own types and names.
    fn append(&mut self, part: Self) {
        let types = part.type_names.values().map(|name| type_number(&mut self.type_names, name));
        let types = Vec::from_iter(types);
        let id = self.ids.append(part.ids);
        self.undirected.extend(part.undirected.iter().map(|edge| edge + self.sources.len()));
        self.sources.extend(part.sources.iter().map(&id));
        self.targets.extend(part.targets.iter().map(&id));
        self.late.extend(part.late.iter().map(&id));
        self.types.extend(part.types.iter().map(|&kind| types[kind as usize]));
        self.weights.extend(part.weights);
        part.skipped.into_iter().for_each(|(name, n)| *self.skipped.entry(name).or_default() += n);
    }

    /// Refuses the files whose second reading shows only once all edges are known.
    fn check(&self, layout: &Layout, is_start_known: bool, how: &Reading) -> Result<()> {
        let Layout { header, first, ends, .. } = layout;
        let are_numbers = self.ids.names.is_empty();
        let mut rest = self.sources.iter().zip(&self.targets).skip(1);
        if let Some(names) = header {
            let is_known = header::is_one_kind(ends.map(|end| names.get(end)));
            if are_numbers && !is_known && how.bipartite.is_none() {
                let sources = HashSet::<_>::from_iter(&self.sources);
                let is_apart = !self.targets.iter().any(|target| sources.contains(target));
                let ask = "if they are different nodes, pass --bipartite, else --bipartite=false";
                ensure!(is_apart, "{}, and the two ends share ids; {ask}", names.listed());
            }
        } else if !is_start_known && rest.len() > usize::from(are_numbers) {
            // A size line counts the nodes and the edges. A header's names occur nowhere else.
            let is_size = first.cells.last() == Some(&rest.len().to_string().into());
            let is_heading = match are_numbers {
                true => is_size && rest.all(|(a, b)| *a.max(b) <= self.sources[0]),
                false => rest.all(|(a, b)| *a.min(&(b & !TARGET)) > self.targets[0] & !TARGET),
            };
            let ask = format!("pass --skip {}, else --skip 0", first.line);
            ensure!(!is_heading, "{}; if that is a header or a size, {ask}", first.listed());
        }
        Ok(())
    }

    /// Reverses `all` edges, or those that the file calls undirected, unless it has them both ways.
    fn add_reverses(&mut self, all: bool) {
        let sorted = |from: &[u64], to: &[u64]| {
            let mut pairs = Vec::from_iter(self.undirected.iter().map(|&at| (from[at], to[at])));
            pairs.par_sort_unstable();
            pairs
        };
        let is_half = sorted(&self.sources, &self.targets) != sorted(&self.targets, &self.sources);
        for edge in 0..if all || is_half { self.sources.len() } else { 0 } {
            let ends = [self.targets[edge], self.sources[edge]];
            let is_marked = self.undirected.binary_search(&edge).is_ok();
            if ends[0] != ends[1] && if is_marked { is_half } else { all } {
                self.push(ends, self.types.get(edge).copied(), self.weights.get(edge).copied());
            }
        }
    }
}
