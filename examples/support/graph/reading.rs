//! The options that say how to read an edge list.

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::table::Separator;

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum EdgeColumn {
    /// The node that has the neighbour
    Src,
    /// The neighbour
    Dst,
    /// The edge's type: any text, in any letter case
    Type,
    /// The edge's weight
    Weight,
    /// The edge's time: a whole number
    Time,
    /// Nothing of interest
    #[value(name = "_")]
    Ignored,
}

/// How to read a file, and which of its edges to keep.
#[derive(Args, Default)]
pub struct Reading {
    /// The fields of a line; further ones are ignored. Naming `weight` makes the draws weighted
    /// [default: src,dst, or the fields that a header names so]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    pub columns: Vec<EdgeColumn>,
    /// Read every node as a name, even a number: 007 and 7 are then two nodes
    #[arg(long)]
    pub names: bool,
    /// The lines of title and header above the first edge [default: those that are recognised]
    #[arg(long, value_name = "LINES")]
    pub skip: Option<usize>,
    /// Keep only the edges of these types
    #[arg(long, value_delimiter = ',', value_parser = |name: &str| Ok::<_, String>(name.trim().to_owned()))]
    pub types: Vec<String>,
    /// Draw only edges whose time is T or earlier
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub until: Option<i64>,
    /// Let each edge also make a a neighbour of b
    #[arg(long)]
    pub undirected: bool,
    /// What separates the fields of EDGES [default: what its first rows show]
    #[arg(long, value_enum)]
    pub separator: Option<Separator>,
    /// Read EDGES as typed: each line is a row, and a run of tabs is one separator
    #[arg(long)]
    pub loose: bool,
    /// Follow no Matrix Market or KONECT banner, and no size line
    #[arg(long)]
    pub no_banner: bool,
}

/// Which field holds what.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub ends: [usize; 2],
    pub kind: Option<usize>,
    pub weight: Option<usize>,
    pub time: Option<usize>,
}

impl Reading {
    pub fn layout(&self) -> Result<Layout> {
        use EdgeColumn::*;
        let columns = if self.columns.is_empty() { &[Src, Dst] } else { &self.columns[..] };
        let is_repeat =
            |place: usize| columns[place] != Ignored && columns[..place].contains(&columns[place]);
        ensure!(!(0..columns.len()).any(is_repeat), "--columns names a field twice");
        let [src, dst, kind, weight, time] = [Src, Dst, Type, Weight, Time]
            .map(|one| columns.iter().position(|&other| other == one));
        let (Some(src), Some(dst)) = (src, dst) else {
            bail!("--columns must name both src and dst")
        };
        ensure!(self.types.is_empty() || kind.is_some(), "--types needs a `type` in --columns");
        ensure!(self.until.is_none() || time.is_some(), "--until needs a `time` in --columns");
        Ok(Layout { ends: [src, dst], kind, weight, time })
    }
}
