//! Similarity search, by longest common subsequence or by another scorer.

mod arguments;
mod file;
mod scorer;
mod search;
#[path = "../support/mod.rs"]
mod support;
mod symbols;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use arguments::Arguments;
use clap::Parser;
use file::File;
use scorer::Scorer;
use search::Pair;
use support::backend::lcs_seconds;
use support::console::{self, note};
use support::formula::cell;
use symbols::{Symbols, prepared, set_aside_blank};
use warpwright::matches::KeepFirst;

fn main() -> ExitCode {
    console::finish(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    arguments.check()?;
    let files = File::read_all(arguments)?;
    let mut texts: Vec<_> =
        files.iter().map(|file| prepared(file, arguments)).collect::<Result<_>>()?;
    let unique_places = arguments.unique.then(|| set_aside_blank(&mut texts[0]));
    let symbols = Symbols::new(texts, arguments)?;
    let (cost, most_rows) = arguments.scorer.cost();
    let device = arguments.backend.open(cost * lcs_seconds(symbols.cells(most_rows)))?;

    let (mut out, start) = (BufWriter::new(io::stdout().lock()), Instant::now());
    let summary = if let Some(places) = unique_places {
        let records = files[0].records.len();
        let mut filter = KeepFirst::new(records)?;
        search::run(&device, &symbols, arguments, |pair| {
            Ok(filter.add(places[pair.query], places[pair.target])?)
        })?;
        files[0].write(&mut out, filter.kept())?;
        format!("kept {} of {records} records", filter.kept().count())
    } else {
        let mut count = 0_u64;
        print_header(&mut out, arguments)?;
        search::run(&device, &symbols, arguments, |pair| {
            count += 1;
            Ok(print_pair(&mut out, &pair, &files, arguments.text)?)
        })?;
        format!("{count} match{}", if count == 1 { "" } else { "es" })
    };
    out.flush()?;
    note(format_args!("{summary} in {:.1?}", start.elapsed()));
    Ok(())
}

fn print_header(out: &mut impl Write, arguments: &Arguments) -> io::Result<()> {
    let lcs = if arguments.scorer == Scorer::Ratio { "\tlcs" } else { "" };
    let texts = if arguments.text { "\tquery_text\ttarget_text" } else { "" };
    writeln!(out, "query\ttarget{lcs}\tsimilarity{texts}")
}

fn print_pair(out: &mut impl Write, pair: &Pair, files: &[File], text: bool) -> io::Result<()> {
    let query = &files[0].records[pair.query];
    let target = &files[files.len() - 1].records[pair.target];
    write!(out, "{}\t{}", cell(&query.name), cell(&target.name))?;
    if let Some(lcs) = pair.lcs {
        write!(out, "\t{lcs}")?;
    }
    write!(out, "\t{:.6}", pair.similarity)?;
    if text {
        write!(out, "\t{}\t{}", cell(&query.text), cell(&target.text))?;
    }
    writeln!(out)
}
