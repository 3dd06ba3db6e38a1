//! Similarity search by longest common subsequence.

mod support;

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use support::records::{self, Record};
use support::{Backend, input, lcs_seconds, note};
use warpwright::lcs::{Match, Search, Sequence};

/// Prints the similar pairs as TSV. Similarity is 2·LCS / (|a| + |b|).
///
/// A file is FASTA, FASTQ, or text with a string on each line, gzipped or not. Records are named by
/// their id or their line number. FASTA and FASTQ are compared without regard to case
#[derive(Parser)]
#[command(name = "lcs_search")]
struct Arguments {
    /// The queries; `-` is stdin
    queries: PathBuf,
    /// The targets. Without them, each pair of queries is compared once
    targets: Option<PathBuf>,
    /// Keep only pairs at least this similar, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    cutoff: f64,
    /// Keep only the K best targets of each query, best first. Without TARGETS, the K best among
    /// all the other queries
    #[arg(long, value_name = "K")]
    top: Option<usize>,
    /// Compare the words that whitespace separates, instead of characters
    #[arg(long)]
    words: bool,
    /// Ignore letter case in text too
    #[arg(long)]
    ignore_case: bool,
    /// Read a string on each line, even from a file that starts like FASTA or FASTQ
    #[arg(long)]
    lines: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
}

fn main() -> ExitCode {
    support::finish(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&arguments.cutoff),
        "--cutoff must be from 0 to 1, not {}",
        arguments.cutoff
    );
    let stdin = Some(Path::new("-"));
    ensure!(
        Some(&*arguments.queries) != stdin || arguments.targets.as_deref() != stdin,
        "only one file can be stdin"
    );
    let paths = [Some(&arguments.queries), arguments.targets.as_ref()].into_iter().flatten();
    let files: Vec<Vec<Record>> = paths.map(|path| read(path, arguments)).collect::<Result<_>>()?;
    if !arguments.words {
        return search(arguments, &files, |text| text, |text| text.len());
    }
    let mut vocabulary = HashMap::new();
    let mut number = |word| {
        let next = vocabulary.len() as u32;
        *vocabulary.entry(word).or_insert(next)
    };
    search(
        arguments,
        &files,
        |text| text.split_whitespace().map(&mut number).collect(),
        Vec::<u32>::len,
    )
}

fn read(path: &Path, arguments: &Arguments) -> Result<Vec<Record>> {
    let mut records =
        records::read(input::open(path)?, arguments.lines).with_context(|| input::name(path))?;
    let has_no_words = arguments.words && records.first().is_some_and(|record| record.is_fastx);
    ensure!(
        !has_no_words,
        "{} is FASTA or FASTQ, which has no words; drop --words, or add --lines",
        input::name(path)
    );
    if arguments.ignore_case {
        records
            .iter_mut()
            .for_each(|record| record.text = record.text.chars().map(fold_case).collect());
    }
    Ok(records)
}

/// One character for all the cases of a letter, so that lengths stay as they are.
fn fold_case(letter: char) -> char {
    let upper = letter.to_uppercase();
    let upper = if upper.len() == 1 { upper.last() } else { None };
    upper.unwrap_or(letter).to_lowercase().next().unwrap_or(letter)
}

/// Searches the queries of the first file in the second, or in themselves.
fn search<'a, S: Sequence>(
    arguments: &Arguments,
    files: &'a [Vec<Record>],
    mut encode: impl FnMut(&'a str) -> S,
    len: impl Fn(&S) -> usize,
) -> Result<()> {
    let sides: Vec<Vec<S>> =
        files.iter().map(|file| file.iter().map(|record| encode(&record.text)).collect()).collect();
    let (last, symbols) = (files.len() - 1, |side: &[S]| {
        side.iter().map(|sequence| len(sequence).max(32) as f64).sum::<f64>()
    });
    let device = arguments.backend.open(lcs_seconds(symbols(&sides[0]) * symbols(&sides[last])))?;

    let (bar, start) = (support::progress_bar(1), Instant::now());
    let mut search = arguments
        .top
        .into_iter()
        .fold(Search::new().cutoff(arguments.cutoff), Search::top)
        .progress(|progress| {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        });
    let mut out = BufWriter::new(std::io::stdout().lock());
    let (mut written, mut count) = (writeln!(out, "query\ttarget\tlcs\tsimilarity"), 0);
    let mut print = |found: &Match| {
        let (query, target) = (&files[0][found.query].name, &files[last][found.target].name);
        writeln!(
            out,
            "{}\t{}\t{}\t{:.6}",
            support::cell(query),
            support::cell(target),
            found.score.lcs,
            found.score.similarity()
        )
    };
    let receive = |matches: &[Match]| {
        count += matches.len();
        written = bar.suspend(|| matches.iter().try_for_each(&mut print));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    match sides.get(1) {
        Some(targets) => search.stream(&device, &sides[0], targets, receive),
        None => search.stream_within(&device, &sides[0], receive),
    }?;
    bar.finish_and_clear();
    written.and_then(|()| out.flush())?;
    note(format_args!("{count} matches in {:.1?}", start.elapsed()));
    Ok(())
}
