//! Similarity search, by longest common subsequence or by another scorer.

mod lcs_search {
    pub mod arguments;
    pub mod columns;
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
use indicatif::ProgressBar;
use lcs_search::{arguments, columns, copy, file, scorer, symbols};
use program::console::{self, note};
use program::tsv::cell;
use symbols::{as_words, prepared};
use warpwright::fuzzy::{Candidates, Match, Scorer, Search};
use warpwright::lcs::{Progress, Sequence};

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    arguments.check()?;
    let files = File::read_all(arguments)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let start = Instant::now();
    let summary = match arguments.string_scorer() {
        None => columns::search(&files, arguments, &mut out),
        Some(scorer) => {
            let texts =
                files.iter().map(|file| prepared(file, 0, arguments)).collect::<Result<_>>()?;
            match arguments.by_words() {
                true => search(&as_words(texts, arguments)?, scorer, &files, arguments, &mut out),
                false => search(&texts, scorer, &files, arguments, &mut out),
            }
        }
    }?;
    out.flush()?;
    note(format_args!("{summary} in {:.1?}", start.elapsed()));
    Ok(())
}

fn show(bar: &ProgressBar, progress: Progress) {
    bar.set_length(progress.total);
    bar.set_position(progress.done);
}

fn summary(matches: usize) -> String {
    format!("{matches} match{}", if matches == 1 { "" } else { "es" })
}

/// Searches the sequences of the first file in those of the second, or in themselves. Returns a summary.
fn search<S: Sequence>(
    sides: &[Vec<S>],
    scorer: Scorer,
    files: &[File],
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<String> {
    let candidates = match (sides.get(1), files[0].keys.first()) {
        (None, None) => Candidates::within(&sides[0]),
        (None, Some(keys)) => Candidates::within_by(&sides[0], keys),
        (Some(targets), None) => Candidates::grid(&sides[0], targets),
        (Some(targets), Some(keys)) => {
            Candidates::grid_by(&sides[0], keys, targets, &files[1].keys[0])
        }
    }?;
    let search = Search::new(scorer).cutoff(scorer::scaled(arguments.cutoff, scorer));
    let search = arguments.top.into_iter().fold(search, Search::top);
    let device = arguments.backend.open(search.estimate(&candidates)?)?;
    let bar = console::progress_bar(1);
    let mut search = search.progress(|progress| show(&bar, progress));
    if arguments.unique {
        let filter = search.keep_first_of(&device, &candidates)?;
        bar.finish_and_clear();
        return files[0].write(out, &filter);
    }
    let table = PairTable { files, candidates: &candidates, scorer, has_texts: arguments.text };
    let mut count = 0;
    let mut written = table.header(out);
    search.stream_matches(&device, &candidates, |matches| {
        count += matches.len();
        written = bar.suspend(|| matches.iter().try_for_each(|one| table.row(out, one)));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    bar.finish_and_clear();
    written?;
    Ok(summary(count))
}

/// The matches as TSV.
struct PairTable<'a> {
    files: &'a [File],
    candidates: &'a Candidates<'a>,
    scorer: Scorer,
    has_texts: bool,
}

impl PairTable<'_> {
    fn header(&self, out: &mut impl Write) -> io::Result<()> {
        let lcs = if self.scorer == Scorer::Ratio { "\tlcs" } else { "" };
        let texts = if self.has_texts { "\tquery_text\ttarget_text" } else { "" };
        writeln!(out, "query\ttarget{lcs}\tsimilarity{texts}")
    }

    fn row(&self, out: &mut impl Write, found: &Match) -> io::Result<()> {
        let [queries, targets] = [&self.files[0], &self.files[self.files.len() - 1]];
        let similarity = found.score / self.scorer.perfect();
        write!(
            out,
            "{}\t{}",
            cell(&queries.records[found.query].name),
            cell(&targets.records[found.target].name)
        )?;
        if self.scorer == Scorer::Ratio {
            let (a, b) = self.candidates.lengths(found.query, found.target);
            write!(out, "\t{}", (similarity * f64::from(a + b) / 2.0).round() as u32)?;
        }
        write!(out, "\t{similarity:.6}")?;
        if self.has_texts {
            write!(
                out,
                "\t{}\t{}",
                cell(&queries.columns[0][found.query]),
                cell(&targets.columns[0][found.target])
            )?;
        }
        writeln!(out)
    }
}
