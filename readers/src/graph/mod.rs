//! A graph's files, and the options that say how to read them.

mod banner;
pub mod edges;
mod header;
pub mod ids;
mod layout;
pub mod nodes;

use anyhow::{Result, ensure};

/// What a column holds. `_` is nothing of interest.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Column {
    Src,
    Dst,
    Type,
    Weight,
    Time,
    #[value(name = "_")]
    Ignored,
}

#[derive(clap::Args, Default)]
pub struct Reading {
    /// What the columns hold; `weight` makes the draws weighted [default: what a header says]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    pub columns: Vec<Column>,
    /// Read every node as a name, even a number: 007 and 7 are then two nodes
    #[arg(long)]
    pub names: bool,
    /// The lines of title and header above the first edge [default: those that are recognised]
    #[arg(long, value_name = "LINES")]
    pub skip: Option<usize>,
    /// Keep only the edges of these types
    #[arg(long, value_delimiter = ',')]
    pub types: Vec<String>,
    /// Draw only edges whose time is T or earlier
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub until: Option<i64>,
    /// Add the reverse of each edge
    #[arg(long)]
    pub undirected: bool,
    /// Whether sources and targets are different nodes. Target 2 is then written dst:2
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub bipartite: Option<bool>,
    /// Follow no Matrix Market, KONECT or SNAP banner, and no count of the rows
    #[arg(long)]
    pub no_banner: bool,
    #[command(flatten)]
    pub dialect: crate::rows::Dialect,
}

impl Reading {
    fn place(&self, column: Column) -> Option<usize> {
        self.columns.iter().position(|&other| other == column)
    }

    fn check(&self) -> Result<()> {
        use Column::*;
        let is_first = |(at, &column)| column == Ignored || self.place(column) == Some(at);
        ensure!(self.columns.iter().enumerate().all(is_first), "--columns names a column twice");
        let has = |column| self.columns.contains(&column);
        ensure!(self.columns.is_empty() || has(Src) & has(Dst), "--columns needs both src and dst");
        ensure!(self.types.is_empty() || has(Type), "--types needs a `type` in --columns");
        ensure!(self.until.is_none() || has(Time), "--until needs a `time` in --columns");
        Ok(())
    }
}
