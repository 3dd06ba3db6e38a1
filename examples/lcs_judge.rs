//! The online judge's problem: the LCS length of each pair of strings.

mod support;

use std::io::{BufWriter, StdoutLock, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Parser;
use support::backend::{Backend, lcs_seconds};
use support::console::{self, note, quoted};
use support::{input, text};
use warpwright::{Device, lcs};

/// The cases held before they are answered: enough to fill a GPU, in bounded memory.
const BATCH_BYTES: usize = 64 << 20;
const BATCH_CASES: usize = 1 << 18;

/// Prints the length of a longest common subsequence for each two strings, ignoring ASCII case
#[derive(Parser)]
#[command(name = "lcs_judge")]
struct Arguments {
    /// Strings that whitespace separates, two for each case; `-` is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Also print one longest subsequence, on the line after its length
    #[arg(long)]
    subsequence: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
}

fn main() -> ExitCode {
    console::finish(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    let bytes = input::open(&arguments.file)?;
    let mut judge = Judge::new(arguments)?;
    let mut waiting: Option<(usize, String)> = None;
    let (name, mut is_doubted) = (input::name(&arguments.file), false);
    note(format_args!("{name}: strings that whitespace separates"));
    let mut doubt = |line: usize, words: std::fmt::Arguments<'_>| {
        if !std::mem::replace(&mut is_doubted, true) {
            note(format_args!("{name}: line {line}: {words}"));
        }
    };
    let read: Result<()> = text::blocks(bytes, text::WORDS).try_for_each(|block| {
        let block = block?.tidied();
        for (line, strings) in (block.line..).zip(block.text.split_inclusive('\n')) {
            for string in text::words(strings) {
                if let Some(advice) = advice(string) {
                    doubt(line, format_args!("{} is compared as it is; {advice}", quoted(string)));
                }
                match waiting.take() {
                    Some((_, first)) => judge.add(first, string.to_owned())?,
                    None => waiting = Some((line, string.to_owned())),
                }
            }
            if waiting.is_some() && (strings.starts_with('\t') || strings.ends_with("\t\n")) {
                doubt(line, format_args!("an empty cell is no string, so this pair spans lines"));
            }
        }
        Ok(())
    });
    // The cases before a fault are answered all the same.
    judge.answer()?;
    read.with_context(|| name.clone())?;
    if let Some((line, _)) = waiting {
        bail!("{name}: line {line}: the last string has no partner");
    }
    note(format_args!(
        "{} case{} in {:.1?}",
        judge.answered,
        if judge.answered == 1 { "" } else { "s" },
        judge.time
    ));
    Ok(())
}

/// Advice for a string that looks like a part of another format.
fn advice(string: &str) -> Option<&'static str> {
    if string.starts_with(['>', '@']) {
        return Some("for FASTA and FASTQ, use lcs_search");
    }
    let is_cell = memchr::memchr3(b',', b';', b'"', string.as_bytes()).is_some();
    is_cell.then_some("for a table, use lcs_search --column")
}

struct Judge<'a> {
    arguments: &'a Arguments,
    device: Option<Device>,
    /// Whether `auto` has chosen the CPU only because the cases so far were few.
    may_switch: bool,
    cases: Vec<[String; 2]>,
    bytes: usize,
    cells: f64,
    answered: usize,
    time: Duration,
    out: BufWriter<StdoutLock<'static>>,
}

impl<'a> Judge<'a> {
    fn new(arguments: &'a Arguments) -> Result<Self> {
        let may_switch = matches!(arguments.backend, Backend::Auto);
        let device = if may_switch { None } else { Some(arguments.backend.open(0.0)?) };
        let out = BufWriter::new(std::io::stdout().lock());
        Ok(Self {
            arguments,
            device,
            may_switch,
            cases: Vec::new(),
            bytes: 0,
            cells: 0.0,
            answered: 0,
            time: Duration::ZERO,
            out,
        })
    }

    fn add(&mut self, a: String, b: String) -> Result<()> {
        self.bytes += a.len() + b.len();
        self.cells += a.len() as f64 * b.len() as f64;
        self.cases.push([a, b]);
        if self.bytes >= BATCH_BYTES || self.cases.len() >= BATCH_CASES {
            self.answer()
        } else {
            Ok(())
        }
    }

    fn device(&mut self) -> Result<Device> {
        let seconds = lcs_seconds(self.cells);
        if self.may_switch && Backend::repays_cuda(seconds) {
            (self.device, self.may_switch) = (None, false);
        }
        let device = self.device.take().map_or_else(|| self.arguments.backend.open(seconds), Ok)?;
        Ok(self.device.insert(device).clone())
    }

    fn answer(&mut self) -> Result<()> {
        let (device, mut cases, start) =
            (self.device()?, std::mem::take(&mut self.cases), Instant::now());
        cases.iter_mut().flatten().for_each(|string| string.make_ascii_uppercase());
        if self.arguments.subsequence {
            for [a, b] in &cases {
                let common = lcs::subsequence(&device, a, b)?.symbols;
                writeln!(self.out, "{}\n{}", common.len(), String::from_iter(&common))?;
            }
        } else {
            let (a, b): (Vec<_>, Vec<_>) = cases.iter().map(|[a, b]| (a, b)).unzip();
            for length in lcs::lengths(&device, a, b)?.to_vec()? {
                writeln!(self.out, "{length}")?;
            }
        }
        (self.bytes, self.answered, self.time) =
            (0, self.answered + cases.len(), self.time + start.elapsed());
        Ok(self.out.flush()?)
    }
}
