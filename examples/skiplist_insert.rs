//! Fills a learned skip list with keys, and looks them up.

mod program;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use program::backend::BackendFlag;
use program::console::{self, note};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use readers::input;
use readers::keys::{self, KeyFormat};
use readers::table::TableOptions;
use warpwright::skiplist::{self, MAX_LEN, Merge, SkipMap, SkipOptions, Value};

/// The seconds that one core takes to insert a key and to find it.
const KEY_SECONDS: f64 = 3e-7;

/// Inserts u64 keys into a skip list, looks them up, and prints the counts
#[derive(Parser)]
#[command(name = "skiplist_insert")]
struct Arguments {
    /// The keys; `-` is stdin. Without it they are random
    file: Option<PathBuf>,
    /// How FILE stores its keys
    #[arg(long, value_enum, default_value_t, requires = "file")]
    format: KeyFormat,
    /// Read the keys from this column of a CSV or TSV table
    #[arg(long, value_name = "NAME", requires = "file", conflicts_with = "format")]
    column: Option<String>,
    #[command(flatten)]
    table: TableOptions,
    /// Pass over the first N keys of FILE
    #[arg(long, value_name = "N", default_value_t = 0, requires = "file")]
    skip: usize,
    /// Insert N keys [default: all of FILE, or 1000000 random ones]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=MAX_LEN as u64))]
    insert: Option<u64>,
    /// How random keys are distributed
    #[arg(long, value_enum, default_value_t, conflicts_with = "file")]
    distribution: Distribution,
    /// The seed of random keys, and of the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Fit the model to N keys drawn from the whole input [default: the list draws its own]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    sample: usize,
    /// Where nodes get their heights
    #[arg(long, value_enum, default_value_t)]
    heights: HeightsFlag,
    /// Remove the first N keys before the search
    #[arg(long, value_name = "N")]
    remove: Option<usize>,
    /// Look up the first N keys [default: all]
    #[arg(long, value_name = "N")]
    search: Option<usize>,
    /// Write the keys that the list ends with to FILE, in order, one on each line
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write how often each key was inserted after it, as `key count` lines
    #[arg(long, requires = "output")]
    count: bool,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    backend: BackendFlag,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Distribution {
    #[default]
    Uniform,
    Normal,
    Lognormal,
    /// Timestamps
    Ascending,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum HeightsFlag {
    /// From the slot that the model predicts
    #[default]
    Learned,
    /// From a hash, with no model
    Random,
}

fn main() -> ExitCode {
    console::finish(|| run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<()> {
    ensure!(
        arguments.column.is_some() || arguments.table == TableOptions::default(),
        "the options of a table need --column"
    );
    if arguments.count {
        // No count can pass the limit on a batch.
        let insert = |map: &mut SkipMap<_, _>, keys: &[u64]| {
            Ok(map.insert_with(keys, vec![1_u32; keys.len()], Merge::ADD)?)
        };
        fill(arguments, insert, |out, (key, count)| writeln!(out, "{key} {count}"))
    } else {
        let insert =
            |map: &mut SkipMap<_, _>, keys: &[u64]| Ok(map.insert(keys, vec![(); keys.len()])?);
        fill(arguments, insert, |out, (key, ())| writeln!(out, "{key}"))
    }
}

/// Does the work on a map with any values, given how to `insert` keys and how to `write` an entry.
fn fill<V: Value>(
    arguments: &Arguments,
    insert: impl FnOnce(&mut SkipMap<u64, V>, &[u64]) -> Result<usize>,
    write: fn(&mut dyn Write, (u64, V)) -> std::io::Result<()>,
) -> Result<()> {
    let (keys, sample) = load(arguments)?;
    let device =
        arguments.backend.open(warpwright::Estimate::new(keys.len() as f64 * KEY_SECONDS))?;
    let first = |count: Option<usize>| &keys[..count.unwrap_or(usize::MAX).min(keys.len())];
    let heights = match arguments.heights {
        HeightsFlag::Learned => skiplist::Heights::Learned,
        HeightsFlag::Random => skiplist::Heights::Random,
    };

    // A list that grows fits its own model, so one that is given a sample gets its capacity first.
    let capacity = if sample.is_empty() { 0 } else { keys.len() };
    let mut map =
        SkipMap::with_options(&device, SkipOptions::new().capacity(capacity).heights(heights))?;
    map.fit(&sample)?;
    let mut report = format!(
        "keys: {}\ndistinct: {}\n",
        keys.len(),
        timed("insert", || insert(&mut map, &keys))?
    );
    if arguments.remove.is_some() {
        report += &format!(
            "removed: {}\n",
            timed("remove", || Ok(map.remove(first(arguments.remove))?))?
        );
    }
    let found = timed("search", || Ok(map.contains(first(arguments.search))?.to_vec()?))?;
    report += &format!("found: {}\n", found.into_iter().filter(|&found| found).count());
    if let Some(path) = &arguments.output {
        let entries = map.export()?.to_vec()?;
        let written = File::create(path).map(BufWriter::new).and_then(|mut out| {
            entries.into_iter().try_for_each(|entry| write(&mut out, entry))?;
            out.flush()
        });
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(std::io::stdout().write_all(report.as_bytes())?)
}

fn timed<T>(step: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = work()?;
    note(format_args!("{step}: {:.1?}", start.elapsed()));
    Ok(result)
}

/// The keys to insert, and a uniform sample of the whole input.
fn load(arguments: &Arguments) -> Result<(Vec<u64>, Vec<u64>)> {
    let mut sample = Vec::new();
    let mut seen = 0_usize;
    let mut chooser = SmallRng::seed_from_u64(!arguments.seed);
    let mut see = |key: u64| {
        seen += 1;
        if sample.len() < arguments.sample {
            sample.push(key);
        } else if !sample.is_empty()
            && let Some(replaced) = sample.get_mut(chooser.random_range(..seen))
        {
            *replaced = key;
        }
    };
    let count = arguments.insert.map(|count| count as usize);
    let keys = if let Some(path) = &arguments.file {
        let bytes = input::open(path)?;
        let start = Instant::now();
        let mut keys = Vec::new();
        let mut to_skip = arguments.skip;
        let mut receive = |next: Vec<u64>| {
            next.iter().copied().for_each(&mut see);
            let (skipped, rest) = next.split_at(to_skip.min(next.len()));
            to_skip -= skipped.len();
            let wanted = rest.len().min(count.unwrap_or(usize::MAX) - keys.len());
            keys.extend(&rest[..wanted]);
        };
        let read = match &arguments.column {
            Some(column) => keys::read_column(bytes, column, arguments.table).map(&mut receive),
            None => keys::read(bytes, arguments.format, receive),
        };
        read.with_context(|| input::name(path))?;
        note(format_args!("read: {:.1?}", start.elapsed()));
        keys
    } else {
        let count = count.unwrap_or(1_000_000);
        let mut keys = Vec::with_capacity(count);
        keys.extend(random_keys(arguments.distribution, arguments.seed).take(count));
        keys.iter().copied().for_each(see);
        keys
    };
    Ok((keys, sample))
}

fn random_keys(distribution: Distribution, seed: u64) -> impl Iterator<Item = u64> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut clock = 1_800_000_000_000_000_000;
    std::iter::repeat_with(move || match distribution {
        Distribution::Uniform => rng.random(),
        Distribution::Normal => (1_u64 << 63)
            .saturating_add_signed((rng.sample::<f64, _>(StandardNormal) * 1e15) as i64),
        Distribution::Lognormal => {
            ((2.0 * rng.sample::<f64, _>(StandardNormal)).exp() * 1e12) as u64
        }
        Distribution::Ascending => {
            clock += rng.random_range(1..2000);
            clock
        }
    })
}
