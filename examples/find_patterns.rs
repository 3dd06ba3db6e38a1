//! Approximate search for patterns in a genome, in reads or in a document.

mod program;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use program::backend::BackendFlag;
use program::console::{self, note};
use program::tsv::cell;
use readers::input;
use readers::records::{self, Record};
use readers::text::{self, quoted};
use warpwright::find::{Finder, Hit, Strand};

/// Prints where patterns occur within some edits, as TSV. Positions count from 0, and an end is not included
#[derive(Parser)]
#[command(name = "find_patterns")]
struct Arguments {
    /// What is searched: FASTA, FASTQ or a text on each line, plain or gzipped; `-` is stdin
    texts: PathBuf,
    /// A file of patterns, in any of those formats
    #[arg(required_unless_present = "pattern", conflicts_with = "pattern")]
    patterns: Option<PathBuf>,
    /// One pattern; it may be given several times
    #[arg(long, short)]
    pattern: Vec<String>,
    /// The most insertions, deletions and substitutions in a hit
    #[arg(long, short = 'k', default_value_t = 0)]
    max_edits: u32,
    /// Read IUPAC codes, such as N for any base
    #[arg(long)]
    iupac: bool,
    /// Also look for each pattern's reverse complement
    #[arg(long)]
    both_strands: bool,
    /// Keep only the best hit for each pattern and text
    #[arg(long)]
    best: bool,
    /// Add each hit's alignment
    #[arg(long)]
    cigar: bool,
    /// Search a text file as one text, with one space between words, so that a hit may span lines
    #[arg(long)]
    whole: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    backend: BackendFlag,
}

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

/// A text that is named by its number.
fn numbered(number: usize, text: String) -> Record {
    Record { name: number.to_string(), text, is_sequence: false, line: number }
}

fn read(path: &Path, is_whole: bool) -> Result<Vec<Record>> {
    let text = text::read(input::open(path)?);
    let is_named = input::is_named(path, records::EXTENSIONS);
    let records = text.and_then(|text| records::read(&text, is_named, false));
    let records = records.with_context(|| input::name(path))?;
    if !is_whole || records.iter().any(|record| record.is_sequence) {
        return Ok(records);
    }
    let words = records.iter().flat_map(|record| record.text.split_whitespace());
    Ok(vec![numbered(1, Vec::from_iter(words).join(" "))])
}

/// The patterns and the texts. Sequences are put in upper case.
fn read_both(arguments: &Arguments) -> Result<[Vec<Record>; 2]> {
    let is_stdin = |path: &Path| path == Path::new("-");
    ensure!(
        !is_stdin(&arguments.texts) || !arguments.patterns.as_deref().is_some_and(is_stdin),
        "only one of the two files can be stdin"
    );
    let mut patterns = match &arguments.patterns {
        Some(path) => read(path, false)?,
        None => {
            (1..).zip(&arguments.pattern).map(|(at, text)| numbered(at, text.clone())).collect()
        }
    };
    ensure!(!patterns.is_empty(), "there are no patterns");
    let mut texts = read(&arguments.texts, arguments.whole)?;
    let has_sequences = patterns.iter().chain(&texts).any(|record| record.is_sequence);
    if has_sequences || arguments.iupac || arguments.both_strands {
        for pattern in &mut patterns {
            pattern.text = pattern.text.trim().to_owned();
            ensure!(
                pattern
                    .text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphabetic() || b"*-.".contains(&byte)),
                "{} {}: {} is no sequence; give one on each line, or name them in FASTA",
                if arguments.patterns.is_some() && !pattern.is_sequence {
                    "the pattern on line"
                } else {
                    "pattern"
                },
                pattern.name,
                quoted(&pattern.text)
            );
        }
        patterns.iter_mut().chain(&mut texts).for_each(|record| record.text.make_ascii_uppercase());
        if !arguments.iupac && patterns.iter().any(|pattern| pattern.text.contains('N')) {
            note(format_args!("N matches only N; with --iupac it matches any base"));
        }
    }
    Ok([patterns, texts])
}

fn finder<'a>(arguments: &Arguments) -> Finder<'a> {
    let options = [
        (arguments.iupac, Finder::iupac as fn(Finder<'a>) -> Finder<'a>),
        (arguments.both_strands, Finder::both_strands),
        (arguments.best, Finder::best_only),
        (arguments.cigar, Finder::alignments),
    ];
    let chosen = options.into_iter().filter(|option| option.0);
    chosen.fold(Finder::new(arguments.max_edits), |finder, option| option.1(finder))
}

fn run(arguments: &Arguments) -> Result<()> {
    let records = read_both(arguments)?;
    let [patterns, texts] =
        records.each_ref().map(|side| Vec::from_iter(side.iter().map(|record| &record.text)));
    let bar = console::progress_bar(1);
    let mut finder = finder(arguments).progress(|progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    let device = arguments.backend.open(finder.estimate(&patterns, &texts)?)?;
    // One pattern at a time is checked against no text, so that an error can name it as its file does.
    let no_texts: [&String; 0] = [];
    if finder.run(&device, &patterns, no_texts).is_err() {
        for Record { name, text, .. } in &records[0] {
            let checked = finder.run(&warpwright::Device::cpu(), [text], no_texts);
            checked.map_err(|error| {
                anyhow::anyhow!(error.to_string().replace("pattern 0", &format!("pattern {name}")))
            })?;
        }
    }

    let mut out = BufWriter::new(io::stdout().lock());
    let start = Instant::now();
    let mut count = 0;
    writeln!(
        out,
        "pattern\ttext\tstart\tend\tdistance\tstrand{}",
        if arguments.cigar { "\tcigar" } else { "" }
    )?;
    let mut written = Ok(());
    finder.stream(&device, &patterns, &texts, |hits| {
        count += hits.len();
        written = bar.suspend(|| hits.iter().try_for_each(|hit| row(&mut out, &records, hit)));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    bar.finish_and_clear();
    written.and_then(|()| out.flush())?;
    note(format_args!(
        "{count} hit{} in {:.1?}",
        if count == 1 { "" } else { "s" },
        start.elapsed()
    ));
    Ok(())
}

fn row(out: &mut impl Write, [patterns, texts]: &[Vec<Record>; 2], hit: &Hit) -> io::Result<()> {
    let Hit { start, end, distance, .. } = hit;
    let names = [&patterns[hit.pattern], &texts[hit.text]].map(|record| cell(&record.name));
    let strand = if hit.strand == Strand::Forward { '+' } else { '-' };
    write!(out, "{}\t{}\t{start}\t{end}\t{distance}\t{strand}", names[0], names[1])?;
    hit.alignment.iter().try_for_each(|alignment| write!(out, "\t{alignment}"))?;
    writeln!(out)
}
