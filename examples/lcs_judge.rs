//! The online judge's problem: the LCS length of each pair of strings.

mod support;

use std::io::{BufWriter, StdoutLock, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Parser;
use support::backend::BackendFlag;
use support::console::{self, note, quoted};
use support::{input, text};
use warpwright::align::OperationKind;
use warpwright::lcs::{Candidates, Search};
use warpwright::{Device, Estimate};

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
    backend: BackendFlag,
}

#[global_allocator]
static ALLOCATOR: support::memory::ExitWhenFull = support::memory::ExitWhenFull;

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    let bytes = input::open(&arguments.file)?;
    let mut judge = Judge::new(arguments)?;
    let mut waiting: Option<(usize, String)> = None;
    let name = input::name(&arguments.file);
    let mut is_doubted = false;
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
    cases: Vec<[String; 2]>,
    bytes: usize,

    answered: usize,
    time: Duration,
    out: BufWriter<StdoutLock<'static>>,
}

impl<'a> Judge<'a> {
    fn new(arguments: &'a Arguments) -> Result<Self> {
        let out = BufWriter::new(std::io::stdout().lock());
        let mut judge = Self {
            arguments,
            device: None,
            cases: Vec::new(),
            bytes: 0,
            answered: 0,
            time: Duration::ZERO,
            out,
        };
        if arguments.backend != BackendFlag::Auto {
            // A missing GPU is reported before any input is read.
            judge.device(Estimate::new(0.0))?;
        }
        Ok(judge)
    }

    fn add(&mut self, a: String, b: String) -> Result<()> {
        self.bytes += a.len() + b.len();

        self.cases.push([a, b]);
        if self.bytes >= BATCH_BYTES || self.cases.len() >= BATCH_CASES {
            self.answer()
        } else {
            Ok(())
        }
    }

    /// The device for a batch. It is chosen and named for the first. Under `auto`, the library then chooses
    /// again for each.
    fn device(&mut self, batch: Estimate) -> Result<Device> {
        if let Some(device) = &self.device {
            return Ok(device.clone());
        }
        let device = self.arguments.backend.open(batch)?;
        let stays = self.arguments.backend != BackendFlag::Auto
            || device.backend() == warpwright::Backend::Cuda;
        self.device = Some(if stays { device.clone() } else { Device::auto() });
        Ok(device)
    }

    fn answer(&mut self) -> Result<()> {
        let mut cases = std::mem::take(&mut self.cases);
        cases.iter_mut().flatten().for_each(|string| string.make_ascii_uppercase());
        let (a, b): (Vec<_>, Vec<_>) = cases.iter().map(|[a, b]| (a, b)).unzip();
        let pairs = Candidates::zip(&a, &b)?;
        let device = self.device(Search::new().estimate(&pairs)?)?;
        let start = Instant::now();
        if self.arguments.subsequence {
            for (alignment, a) in Search::new().alignments(&device, &pairs)?.iter().zip(&a) {
                let a = Vec::from_iter(a.chars());
                let kept = alignment.operations().filter(|step| step.kind == OperationKind::Match);
                let common = Vec::from_iter(
                    kept.flat_map(|step| &a[step.a_start as usize..step.a_end() as usize]),
                );
                writeln!(self.out, "{}\n{}", common.len(), String::from_iter(common))?;
            }
        } else {
            for score in Search::new().scores(&device, &pairs)?.into_iter().flatten() {
                writeln!(self.out, "{}", score.lcs)?;
            }
        }
        self.bytes = 0;
        self.answered += cases.len();
        self.time += start.elapsed();
        Ok(self.out.flush()?)
    }
}
