//! Edge lists: a row for each edge.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;

use super::banner::Banner;
use super::console::{LONG_READ, progress_bar};
use super::head::Head;
use super::ids::{Ids, Types};
use super::input::Bytes;
use super::notes::{self, Tally};
use super::reading::Reading;
use super::rows::{self, At, RowFormat, gaps, has_odd_quotes, is_padded, required};
use super::separator::without_attributes;
use super::table::{Row, Separator};
use super::text::{BLOCK, Line, TextBlock};
use super::{numbers, parallel};

/// The rows, after those that `--skip` passes over, that decide how a file is read.
const TOP_ROWS: usize = 64;

/// The edges of a file, or of a block of it.
#[derive(Debug, Default)]
pub struct EdgeList {
    pub sources: Vec<u64>,
    pub targets: Vec<u64>,
    /// These two are empty without their columns.
    pub types: Vec<u32>,
    pub weights: Vec<f32>,
    /// The types that are kept.
    pub type_names: Types,
    /// The edges of each type that is not.
    pub skipped: BTreeMap<String, usize>,
    /// The ends of the edges that are too late. They are still nodes.
    pub late: Vec<[u64; 2]>,
    pub ids: Ids,
    /// How the file was read, and where it could be read in another way.
    pub notes: Vec<String>,
    tally: Tally,
}

impl EdgeList {
    pub fn read(bytes: Bytes, extension: &str, reading: &Reading) -> Result<Self> {
        reading.layout()?;
        let file = rows::load(bytes)?;
        let banner = Banner::read(&file, extension, reading)?;
        let is_top = |line: &Line| banner.promise.is_none_or(|at| at.0 != line.0);
        let reach = reading.skip.unwrap_or(0).saturating_add(TOP_ROWS);
        let top = Vec::from_iter(rows::of(&file).filter(is_top).take(reach));
        let (mut list, head) = RowFormat::settle(reading.loose, |is_loose| {
            let head = Head::find(&top, banner.last_comment, reading, is_loose)?;
            Ok((Self::parse(&file, &head, &banner, reading)?, head))
        })?;
        list.notes = notes::write(&head, &banner, &list.tally, reading);
        list.notes.extend(banner.check(list.tally.rows, reading.skip)?);
        let needs_reverses =
            if banner.is_symmetric { !list.has_both_ways() } else { reading.undirected };
        if needs_reverses {
            list.make_undirected();
        }
        Ok(list)
    }

    fn parse(file: &[TextBlock], head: &Head, banner: &Banner, reading: &Reading) -> Result<Self> {
        let empty = || Self { ids: Ids::new(head.naming), ..Self::default() };
        let (mut list, Some(first)) = (empty(), head.rows.first()) else { return Ok(empty()) };
        // Comments below a heading are counted too.
        let above =
            head.headings.last().map(|row| row.line.max(banner.promise.unwrap_or_default().0));
        let start = above.map_or(first.line, |line| first.line.min(line + 1));
        let parse = |block: &TextBlock| {
            let mut part = empty();
            part.tally.comments = head.format.each(block, start, |row, text| {
                part.check(row, text, head, reading)?;
                let advised = |error| match is_padded(text) && !head.format.is_loose {
                    true => anyhow!("{error} (if runs of tabs only align fields, pass --loose)"),
                    false => anyhow!("{error}{}", head.advice(row.line, reading)),
                };
                part.add(row, head, banner, reading).map_err(advised).context(At(row.line))
            })?;
            Ok(part)
        };
        let is_long = (file.len() * BLOCK) as u64 > LONG_READ;
        let bar = is_long.then(|| progress_bar(file.len() as u64));
        parallel::parse(file.iter().map(Ok), parse, |part| {
            list.append(part);
            bar.iter().for_each(|bar| bar.inc(1));
        })?;
        Ok(list)
    }

    /// Compares a row with the top of the file.
    fn check(&mut self, row: &Row, text: &str, head: &Head, reading: &Reading) -> Result<()> {
        let line = row.line;
        let count = row.cells.len();
        let top = head.rows[0].cells.len();
        let has_other_gaps =
            || gaps(text).count() == head.gaps.len() && gaps(text).ne(head.gaps.iter().copied());
        let is_unasked = head.format.is_loose && !reading.loose;
        let is_shifted = is_unasked
            && (head.is_aligned || is_padded(text))
            && (count != head.width || has_other_gaps());
        ensure!(
            !is_shifted,
            "line {line}: a run of tabs may hide an empty field; fill it, or pass --loose"
        );
        // The top row was cut from its first line alone, so it may differ from itself.
        if count != top && line != head.rows[0].line && without_attributes(text) == text {
            self.tally.ragged.get_or_insert(line);
            ensure!(
                !self.ids.are_names() || head.format.separator != Some(Separator::Space),
                "line {line}: {count} fields, but line {} has {top}; quote names with spaces, pass over \
                 a title with --skip, or write an adjacency list as one edge on each line",
                head.rows[0].line
            );
        }
        head.header.iter().try_for_each(|header| header.check_repeat(row))?;
        if let Some(opened) = self.tally.joined.filter(|_| is_unasked) {
            let closes = has_odd_quotes(text) && row.filled().any(|field| field.ends_with('"'));
            ensure!(
                !closes,
                "line {opened}: a quoted field spans lines; if they are rows, pass --loose"
            );
        }
        let is_open = row.has_stray_quote || text.contains('\n');
        self.tally.joined = self.tally.joined.or(is_open.then_some(line));
        self.tally.rows += 1;
        Ok(())
    }

    fn add(&mut self, row: &Row, head: &Head, banner: &Banner, reading: &Reading) -> Result<()> {
        let field = |at: Option<usize>, what| at.map(|at| required(row, at, what)).transpose();
        let source = self.ids.parse(required(row, head.layout.ends[0], "source")?)?;
        let target = self.ids.parse(required(row, head.layout.ends[1], "target")?)?;
        let weight = field(head.layout.weight, "weight")?.map(numbers::weight).transpose()?;
        let time = field(head.layout.time, "time")?.map(numbers::time).transpose()?;
        let kind = field(head.layout.kind, "type")?;
        let is_kept = |name| reading.types.iter().any(|kept| kept.eq_ignore_ascii_case(name));
        if let Some(name) = kind.filter(|name| !reading.types.is_empty() && !is_kept(name)) {
            *self.skipped.entry(name.to_owned()).or_default() += 1;
            return Ok(());
        }
        let kind = kind.map(|name| self.type_names.insert(name));
        let ends = [self.ids.insert(source), self.ids.insert(target)];
        if let Some((largest, (line, _))) = banner.largest.zip(banner.promise)
            && ends[0].max(ends[1]) > largest
        {
            bail!(
                "the size line allows no node above {largest}; correct it, or pass --no-banner --skip {line}"
            );
        }
        if time.zip(reading.until).is_some_and(|(time, until)| time > until) {
            self.late.push(ends);
        } else {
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

    /// Adds the next block, which has numbered its own names and types.
    fn append(&mut self, mut part: Self) {
        let ends = [&mut part.sources, &mut part.targets, part.late.as_flattened_mut()];
        self.ids.absorb(part.ids, ends);
        let types: Vec<u32> =
            part.type_names.iter().map(|name| self.type_names.insert(name)).collect();
        self.sources.extend(part.sources);
        self.targets.extend(part.targets);
        self.types.extend(part.types.iter().map(|&kind| types[kind as usize]));
        self.weights.extend(part.weights);
        self.late.extend(part.late);
        for (name, count) in part.skipped {
            *self.skipped.entry(name).or_default() += count;
        }
        self.tally.append(part.tally);
    }

    /// Whether the reverse of each edge is there already.
    fn has_both_ways(&self) -> bool {
        let edges = || self.sources.par_iter().zip(&self.targets);
        let sorted = |is_wanted: fn(&u64, &u64) -> bool| {
            let mut pairs: Vec<_> = edges()
                .filter(|(a, b)| is_wanted(a, b))
                .map(|(a, b)| (*a.min(b), *a.max(b)))
                .collect();
            pairs.par_sort_unstable();
            pairs
        };
        edges().map(|(a, b)| a.cmp(b) as i64).sum::<i64>() == 0
            && sorted(u64::lt) == sorted(u64::gt)
    }

    /// Adds the reverse of each edge that is not a self-loop.
    fn make_undirected(&mut self) {
        for edge in 0..self.sources.len() {
            let ends = [self.targets[edge], self.sources[edge]];
            if ends[0] != ends[1] {
                self.push(ends, self.types.get(edge).copied(), self.weights.get(edge).copied());
            }
        }
    }
}
