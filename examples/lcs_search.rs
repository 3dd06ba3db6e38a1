//! Similarity search, by longest common subsequence or by another scorer.

mod lcs_search {
    pub mod arguments;
    pub mod copy;
    pub mod file;
    pub mod scorer;
    pub mod symbols;
}
mod program;

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use arguments::Arguments;
use clap::Parser;
use file::File;
use lcs_search::{arguments, copy, file, scorer, symbols};
use program::console::{self, note};
use program::tsv::cell;
use symbols::{as_words, prepared};
use warpwright::fuzzy::{Candidates, Match, Scorer, Search};
use warpwright::lcs::Sequence;

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    arguments.check()?;
    let files = File::read_all(arguments)?;
    let texts: Vec<_> =
        files.iter().map(|file| prepared(file, arguments)).collect::<Result<_>>()?;
    match arguments.by_words() {
        true => search(&as_words(texts, arguments)?, &files, arguments),
        false => search(&texts, &files, arguments),
    }
}

/// Searches the sequences of the first file in those of the second, or in themselves.
fn search<S: Sequence>(sides: &[Vec<S>], files: &[File], arguments: &Arguments) -> Result<()> {
    let candidates = match (sides.get(1), arguments.by.is_some()) {
        (None, false) => Candidates::within(&sides[0]),
        (None, true) => Candidates::within_by(&sides[0], &files[0].keys),
        (Some(targets), false) => Candidates::grid(&sides[0], targets),
        (Some(targets), true) => {
            Candidates::grid_by(&sides[0], &files[0].keys, targets, &files[1].keys)
        }
    }?;
    let search =
        Search::new(arguments.scorer).cutoff(scorer::scaled(arguments.cutoff, arguments.scorer));
    let search = arguments.top.into_iter().fold(search, Search::top);
    let device = arguments.backend.open(search.estimate(&candidates)?)?;
    let bar = console::progress_bar(1);
    let mut search = search.progress(|progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });

    let mut out = BufWriter::new(io::stdout().lock());
    let start = Instant::now();
    let summary = if arguments.unique {
        let filter = search.keep_first_of(&device, &candidates)?;
        bar.finish_and_clear();
        files[0].write(&mut out, filter.kept())?;
        format!("kept {} of {} records", filter.kept().count(), sides[0].len())
    } else {
        let table = PairTable { files, candidates: &candidates, arguments };
        let mut count = 0;
        let mut written = table.header(&mut out);
        search.stream_matches(&device, &candidates, |matches| {
            count += matches.len();
            written = bar.suspend(|| matches.iter().try_for_each(|one| table.row(&mut out, one)));
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        bar.finish_and_clear();
        written?;
        format!("{count} match{}", if count == 1 { "" } else { "es" })
    };
    out.flush()?;
    note(format_args!("{summary} in {:.1?}", start.elapsed()));
    Ok(())
}

/// The matches as TSV.
struct PairTable<'a> {
    files: &'a [File],
    candidates: &'a Candidates<'a>,
    arguments: &'a Arguments,
}

impl PairTable<'_> {
    fn header(&self, out: &mut impl Write) -> io::Result<()> {
        let lcs = if self.arguments.scorer == Scorer::Ratio { "\tlcs" } else { "" };
        let texts = if self.arguments.text { "\tquery_text\ttarget_text" } else { "" };
        writeln!(out, "query\ttarget{lcs}\tsimilarity{texts}")
    }

    fn row(&self, out: &mut impl Write, found: &Match) -> io::Result<()> {
        let query = &self.files[0].records[found.query];
        let target = &self.files[self.files.len() - 1].records[found.target];
        let similarity = found.score / self.arguments.scorer.perfect();
        write!(out, "{}\t{}", cell(&query.name), cell(&target.name))?;
        if self.arguments.scorer == Scorer::Ratio {
            let (a, b) = self.candidates.lengths(found.query, found.target);
            write!(out, "\t{}", (similarity * f64::from(a + b) / 2.0).round() as u32)?;
        }
        write!(out, "\t{similarity:.6}")?;
        if self.arguments.text {
            write!(out, "\t{}\t{}", cell(&query.text), cell(&target.text))?;
        }
        writeln!(out)
    }
}
