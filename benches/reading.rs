//! The examples' readers, from a file in the page cache to arrays.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use readers::graph::{Reading, edges};
use readers::{input, keys};
use warpwright::Device;

use crate::harness::{Bench, Unit, median};

const LINES: usize = 1 << 24;
const NODES: u64 = 1 << 21;

pub fn run(bench: &Bench) -> Result<()> {
    let mut rng = SmallRng::seed_from_u64(1);
    if bench.wants("read.edges") {
        let edges = Vec::from_iter((0..LINES).map(|_| [(); 2].map(|()| rng.random_range(..NODES))));
        let lines = edges.iter().map(|[source, target]| format!("{source}\t{target}"));
        let read = |path: &Path| edges::read(input::open(path)?, &Reading::default());
        row(bench, "read.edges", lines, read, |list| {
            list.sources
                .into_iter()
                .zip(list.targets)
                .map(<[u64; 2]>::from)
                .eq(edges.iter().copied())
        })?;
    }
    if bench.wants("read.keys") {
        let keys: Vec<u64> = (0..LINES).map(|_| rng.random()).collect();
        let read = |path: &Path| {
            let mut all = Vec::<u64>::new();
            keys::read(input::open(path)?, keys::KeyFormat::Text, |next| all.extend(next))?;
            Ok(all)
        };
        row(bench, "read.keys", keys.iter().map(u64::to_string), read, |all| all == keys)?;
    }
    Ok(())
}

/// Times `read` on a temporary file of these `lines`.
fn row<T>(
    bench: &Bench,
    name: &str,
    mut lines: impl Iterator<Item = String>,
    read: impl Fn(&Path) -> Result<T>,
    is_right: impl FnOnce(T) -> bool,
) -> Result<()> {
    let path = std::env::temp_dir().join(format!("warpwright-{}-{name}", std::process::id()));
    let mut file = BufWriter::new(File::create_new(&path)?);
    let written = lines.try_for_each(|line| writeln!(file, "{line}")).and_then(|()| file.flush());
    let timed = written.map(|()| median(|| Ok(read(&path))));
    drop(file);
    std::fs::remove_file(&path)?;
    let (seconds, result) = timed??;
    ensure!(is_right(result?), "{name} gave a wrong result");
    bench.report(name, seconds, Unit::Milliseconds, &Device::cpu().name())
}
