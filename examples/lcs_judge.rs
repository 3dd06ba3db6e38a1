//! The online judge's problem: the LCS length of each pair of strings.

mod program;

use std::io::{BufWriter, StdoutLock, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use program::backend::BackendFlag;
use program::console::{self, note};
use readers::input;
use readers::text::{self, BOM, quoted};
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
    /// Compare even strings that look like parts of FASTA, FASTQ or a table
    #[arg(long)]
    any_text: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    backend: BackendFlag,
}

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    let bytes = input::open(&arguments.file)?;
    let mut judge = Judge::new(arguments)?;
    let mut waiting: Option<(usize, String)> = None;
    let name = input::name(&arguments.file);
    // The last line with an empty cell at either end.
    let mut open_row = 0;
    let read: Result<()> = text::blocks(bytes, b"\n\t ").try_for_each(|block| {
        let (first_line, block) = block?;
        for (line, strings) in (first_line..).zip(text::plain(&block).lines()) {
            let words = strings.split(|c: char| c.is_whitespace() || c == BOM);
            for string in words.filter(|word| !word.is_empty()) {
                if let Some(advice) = advice(string).filter(|_| !arguments.any_text) {
                    bail!("line {line}: {} looks like {advice}, or pass --any-text", quoted(string));
                }
                let Some((above, first)) = waiting.take() else {
                    waiting = Some((line, string.to_owned()));
                    continue;
                };
                ensure!(
                    above == line || above != open_row || arguments.any_text,
                    "line {above}: a cell is empty; fill it, or pass --any-text to pair across lines"
                );
                judge.add(first, string.to_owned())?;
            }
            if strings.starts_with('\t') || strings.ends_with('\t') {
                open_row = line;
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
        return Some("FASTA or FASTQ; use lcs_search");
    }
    let is_cell = [',', ';', '"'].into_iter().any(|mark| string.contains(mark));
    is_cell.then_some("a row of a table; use lcs_search --column")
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
