//! The benchmark: `bench [--json] [NAME-PREFIX]...`. docs/performance.md gives the method.

mod align;
mod changing_tables;
mod crossover;
mod data;
mod graph;
mod harness;
mod joins;
mod lcs;
mod peers;
mod reading;
mod real;
mod real_keys;
mod scorers;
mod shapes;
mod skiplist;
mod tables;
mod training;
mod walks;

use anyhow::Result;
use clap::Parser;
use harness::Bench;
use warpwright::Device;

/// Measures warpwright and its peers. Each row is the median of repeated runs, with the result checked
#[derive(Parser)]
#[command(name = "bench")]
struct Arguments {
    /// Print a line of JSON for each row
    #[arg(long)]
    json: bool,
    /// Run only the rows whose names start with one of these. Rows that start with `cpu.`, `read.` or
    /// `peer.cpu.` need no GPU
    prefixes: Vec<String>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let Arguments { json, prefixes, .. } = Arguments::parse();
    let bench = Bench::new(prefixes, json, || Ok(Device::cuda(0)?));
    // Other processes go first, while this one holds no memory and has no threads.
    peers::run(&bench)?;
    lcs::run(&bench)?;
    real::run(&bench)?;
    joins::run(&bench)?;
    tables::run(&bench)?;
    align::run(&bench)?;
    scorers::run(&bench)?;
    skiplist::run(&bench)?;
    real_keys::run(&bench)?;
    changing_tables::run(&bench)?;
    graph::run(&bench)?;
    reading::run(&bench)?;
    crossover::run(&bench)?;
    shapes::run(&bench)?;
    bench.finish()
}
