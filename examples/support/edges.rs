//! Edge lists: a line for each edge, in fields.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;

use super::fields::split;
use super::input::{Bytes, Text, quoted};

/// Rows above the first edge that may be a title or a header.
const HEADINGS: usize = 5;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Column {
    /// The node that has the neighbour
    Src,
    /// The neighbour
    Dst,
    /// The edge's type: any text, in any letter case
    Type,
    /// The edge's weight
    Weight,
    /// Nothing of interest
    #[value(name = "_")]
    Ignored,
}

/// The edges of a file.
#[derive(Debug, Default, PartialEq)]
pub struct EdgeList {
    pub sources: Vec<u64>,
    pub targets: Vec<u64>,
    /// These two are empty without their columns.
    pub types: Vec<u32>,
    pub weights: Vec<f32>,
    /// The types that are kept, in order of first occurrence.
    pub type_names: Vec<String>,
    /// The edges of each type that is not.
    pub skipped: BTreeMap<String, usize>,
    /// The lines above the first edge that were taken for a title or a header.
    pub headings: Vec<usize>,
    /// The width of each id that the file writes with leading zeros.
    pub padded: HashMap<u64, usize>,
}

impl EdgeList {
    /// Reads the edges whose type is among `kept`, or all if that is empty. Without `columns`, the ends
    /// are the fields that a header names so, or else the first two.
    pub fn read(bytes: Bytes, columns: &[Column], kept: &[String]) -> Result<Self> {
        let mut reader = Reader {
            layout: Layout::new(columns)?,
            kept,
            list: Self::default(),
            type_numbers: HashMap::new(),
        };
        ensure!(
            kept.is_empty() || reader.layout.kind.is_some(),
            "--types needs a `type` in --columns"
        );
        let (mut text, mut line) = (Text::new(bytes)?, Vec::new());
        // Only a field that nothing reads may be empty, so without one, tabs in a row are padding.
        let (mut aligned, mut preamble) =
            (!columns.contains(&Column::Ignored), Preamble::default());
        while let Some((number, line)) = text.next_line(&mut line)? {
            let line = line.trim_matches([' ', '\u{FEFF}']);
            preamble.has_size_line |= number == 1 && line.starts_with("%%MatrixMarket");
            let is_blank = line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c));
            if is_blank
                || line.trim_start().starts_with(['#', '%'])
                || std::mem::take(&mut preamble.has_size_line)
            {
                continue;
            }
            let fields = split(line, aligned);
            let Err(error) = reader.add(&fields).with_context(|| format!("line {number}")) else {
                preamble.is_over = true;
                continue;
            };
            if columns.is_empty() && !preamble.is_over && reader.layout.follow_header(&fields) {
                aligned &= reader.layout.ends.iter().all(|&end| end < 2);
            }
            let is_number = |end: usize| fields.get(end).is_some_and(|field| is_numeric(field));
            preamble.add(number, reader.layout.ends.map(is_number), error)?;
        }
        Ok(Self { headings: preamble.lines()?, ..reader.list })
    }

    /// Adds the reverse of each edge that is not a self-loop.
    pub fn make_undirected(&mut self) {
        for edge in 0..self.sources.len() {
            let (source, target) = (self.sources[edge], self.targets[edge]);
            if source != target {
                self.sources.push(target);
                self.targets.push(source);
                self.types.extend(self.types.get(edge).copied());
                self.weights.extend(self.weights.get(edge).copied());
            }
        }
    }

    /// An id as the file writes it.
    pub fn spell(&self, id: u64) -> String {
        format!("{id:0width$}", width = self.padded.get(&id).copied().unwrap_or(0))
    }
}

/// Which field holds what.
struct Layout {
    ends: [usize; 2],
    kind: Option<usize>,
    weight: Option<usize>,
}

impl Layout {
    /// Takes the places of the ends from a header that names both. Returns whether it does.
    fn follow_header(&mut self, fields: &[Cow<'_, str>]) -> bool {
        let place = |names: [&str; 4]| {
            fields
                .iter()
                .position(|field| names.iter().any(|name| name.eq_ignore_ascii_case(field)))
        };
        let ends =
            place(["src", "source", "from", "head"]).zip(place(["dst", "target", "to", "tail"]));
        self.ends = ends.map_or(self.ends, Into::into);
        ends.is_some()
    }

    fn new(columns: &[Column]) -> Result<Self> {
        let columns = if columns.is_empty() { &[Column::Src, Column::Dst] } else { columns };
        let find = |wanted: Column| {
            let mut places = (0..columns.len()).filter(|&place| columns[place] == wanted);
            let first = places.next();
            ensure!(places.next().is_none(), "--columns names a field twice");
            Ok(first)
        };
        let (Some(src), Some(dst)) = (find(Column::Src)?, find(Column::Dst)?) else {
            bail!("--columns must name both src and dst")
        };
        Ok(Self { ends: [src, dst], kind: find(Column::Type)?, weight: find(Column::Weight)? })
    }
}

fn is_numeric(field: &str) -> bool {
    field.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
}

/// The rows above the first edge: perhaps a title, and then a header.
#[derive(Default)]
struct Preamble {
    /// Each row's line, whether it could be a header, and why it is no edge.
    rows: Vec<(usize, bool, anyhow::Error)>,
    /// Matrix Market files give their size in a row that looks like an edge.
    has_size_line: bool,
    is_over: bool,
}

impl Preamble {
    /// Takes a row that is no edge, given which of its two ids are numbers, or returns its `error`.
    fn add(&mut self, line: usize, numeric: [bool; 2], error: anyhow::Error) -> Result<()> {
        if self.is_over || numeric[0] {
            return Err(error);
        }
        self.rows.push((line, !numeric[1], error));
        if self.rows.len() > HEADINGS { Err(self.rows.swap_remove(0).2) } else { Ok(()) }
    }

    /// The lines that were passed over. The last must be a header, or it is a bad edge.
    fn lines(mut self) -> Result<Vec<usize>> {
        let lines: Vec<usize> = self.rows.iter().map(|row| row.0).collect();
        match self.rows.pop() {
            Some((_, is_header, error)) if !is_header || !self.is_over && lines.len() > 1 => {
                Err(error)
            }
            _ => Ok(lines),
        }
    }
}

struct Reader<'a> {
    layout: Layout,
    kept: &'a [String],
    list: EdgeList,
    type_numbers: HashMap<String, u32>,
}

impl Reader<'_> {
    /// Adds the edge of one line, or changes nothing.
    fn add(&mut self, fields: &[Cow<'_, str>]) -> Result<()> {
        let field = |place: usize, what: &str| {
            let field = fields.get(place).map(|field| &**field).filter(|field| !field.is_empty());
            field.ok_or_else(|| {
                anyhow!("field {}, the {what}, is missing; check --columns", place + 1)
            })
        };
        let id = |place: usize| {
            let text = field(place, "node id")?;
            // Tables export whole numbers like this, and up to 15 digits no float has rounded them.
            let text = text.strip_suffix(".0").filter(|whole| whole.len() <= 15).unwrap_or(text);
            let id = text.parse().map_err(|_| {
                anyhow!(
                    "{} is not a node id, a whole number from 0 to {}; check --columns",
                    quoted(text),
                    u64::MAX
                )
            });
            id.map(|id: u64| (id, text))
        };
        let ends = [id(self.layout.ends[0])?, id(self.layout.ends[1])?];
        let weight =
            self.layout.weight.map(|place| parse_weight(field(place, "weight")?)).transpose()?;
        if let Some(name) = self.layout.kind.map(|place| field(place, "type")).transpose()? {
            if !self.kept.is_empty()
                && !self.kept.iter().any(|kept| kept.eq_ignore_ascii_case(name))
            {
                *self.list.skipped.entry(name.to_owned()).or_default() += 1;
                return Ok(());
            }
            let names = &mut self.list.type_names;
            let number = self.type_numbers.entry(name.to_ascii_lowercase()).or_insert_with(|| {
                names.push(name.to_owned());
                names.len() as u32 - 1
            });
            self.list.types.push(*number);
        }
        for (id, text) in
            ends.into_iter().filter(|(_, text)| text.len() > 1 && text.starts_with('0'))
        {
            self.list.padded.entry(id).or_insert(text.len().min(64));
        }
        self.list.sources.push(ends[0].0);
        self.list.targets.push(ends[1].0);
        self.list.weights.extend(weight);
        Ok(())
    }
}

fn parse_weight(text: &str) -> Result<f32> {
    let grouped = text.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0"
    });
    ensure!(
        !grouped,
        "the weight {} could have a decimal or a thousands comma; write it with a point",
        quoted(text)
    );
    let exact: f64 = text
        .replacen(',', ".", 1)
        .parse()
        .map_err(|_| anyhow!("{} is not a weight", quoted(text)))?;
    let weight = exact as f32;
    ensure!(
        exact >= 0.0 && exact.is_finite(),
        "the weight {} is negative or not finite",
        quoted(text)
    );
    ensure!(
        weight.is_finite() && (weight > 0.0) == (exact > 0.0),
        "the weight {} is outside the range of a 32-bit float",
        quoted(text)
    );
    Ok(weight)
}
