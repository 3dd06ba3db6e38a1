//! The LCS rows. Results are checked against the `rapidfuzz` crate or, where that would take
//! minutes, against the CPU back end.

use anyhow::{Result, ensure};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rapidfuzz::distance::lcs_seq;
use rayon::prelude::*;
use warpwright::lcs::{self, Search, Sequences, Subsequence};
use warpwright::{Buffer, Device, DeviceOptions, Element};

use crate::harness::{Bench, Unit, median, on_one_core};

pub const DNA: &[u8] = b"ACGT";
pub const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyz ";

/// Two collections of `count` random sequences.
pub fn sides(alphabet: &[u8], count: usize, len: usize) -> [Vec<Vec<u8>>; 2] {
    let sequence = |seed: usize| {
        let rng = &mut SmallRng::seed_from_u64(seed as u64);
        (0..len).map(|_| alphabet[rng.random_range(..alphabet.len())]).collect()
    };
    [0, count].map(|first| (first..first + count).into_par_iter().map(sequence).collect())
}

fn cells(pairs: usize, len: usize) -> Unit {
    Unit::Tcups(pairs as f64 * (len * len) as f64)
}

fn oracle(a: &[u8], b: &[u8]) -> u32 {
    lcs_seq::similarity(a.iter().copied(), b.iter().copied()) as u32
}

/// Checks `samples` evenly spread results.
pub fn agrees<T: Element + PartialEq>(
    results: &Buffer<T>,
    samples: usize,
    expected: impl Fn(usize) -> T + Sync,
) -> Result<bool> {
    let index = |sample: usize| (results.len() - 1) * sample / (samples - 1);
    let is_right = |i: usize| Ok(results.slice(i..=i)?.to_vec()? == [expected(i)]);
    (0..samples).into_par_iter().map(index).map(is_right).try_reduce(|| true, |a, b| Ok(a && b))
}

pub fn run(bench: &Bench) -> Result<()> {
    long_pair(bench, "lcs.judge.one", "lcs.recover.60k", 60_000)?;
    batch(bench, "lcs.judge.batch", 2000, 60_000, false)?;
    batch(bench, "lcs.dna.8k", 32_768, 8192, true)?;
    batch(bench, "host.lcs.dna.8k", 32_768, 8192, false)?;
    batch(bench, "tenfold.lcs.dna.8k", 327_680, 8192, true)?;
    long_pair(bench, "lcs.dna.1m", "lcs.recover.1m", 1_000_000)?;
    search(bench, "lcs.text.32", 100_000, true)?;
    search(bench, "host.lcs.text.32", 100_000, false)?;
    search(bench, "tenfold.lcs.text.32", 1_000_000, true)?;
    for (count, len) in [(20_000, 100), (2000, 1000)] {
        matrix(bench, count, len)?;
    }
    one_core(bench)
}

fn long_pair(bench: &Bench, length_row: &str, recovery_row: &str, len: usize) -> Result<()> {
    if !bench.wants(length_row) && !bench.wants(recovery_row) {
        return Ok(());
    }
    let [a, b] = sides(DNA, 1, len).map(|mut side| side.remove(0));
    let expected =
        if len < 100_000 { oracle(&a, &b) } else { lcs::score(&Device::cpu(), &a, &b)?.lcs };
    let gpu = bench.gpu()?;
    bench.row(
        length_row,
        Unit::Milliseconds,
        gpu,
        || lcs::score(gpu, &a, &b),
        |score| Ok(score.lcs == expected),
    )?;

    let capped = Device::with_options(gpu.backend(), DeviceOptions::new().memory_limit(64 << 20))?;
    let is_right = |common: Subsequence<u8>| {
        let is_in = |text: &[u8], positions: &[u32]| {
            positions.is_sorted_by(|x, y| x < y)
                && positions.iter().map(|&at| &text[at as usize]).eq(&common.symbols)
        };
        Ok(common.symbols.len() == expected as usize
            && is_in(&a, &common.a_positions)
            && is_in(&b, &common.b_positions))
    };
    bench.row(recovery_row, Unit::Milliseconds, gpu, || lcs::subsequence(&capped, &a, &b), is_right)
}

fn batch(bench: &Bench, name: &str, count: usize, len: usize, resident: bool) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let [a, b] = sides(DNA, count, len);
    let is_right = |lengths: Buffer<u32>| agrees(&lengths, 16, |i| oracle(&a[i], &b[i]));
    if resident {
        let (a, b) = (Sequences::new(gpu, &a)?, Sequences::new(gpu, &b)?);
        return bench.row(name, cells(count, len), gpu, || lcs::lengths(gpu, &a, &b), is_right);
    }
    bench.row(name, cells(count, len), gpu, || downloaded(lcs::lengths(gpu, &a, &b)?), is_right)
}

/// Pays for the download of a result.
pub fn downloaded(lengths: Buffer<u32>) -> warpwright::Result<Buffer<u32>> {
    std::hint::black_box(lengths.to_vec()?);
    Ok(lengths)
}

fn search(bench: &Bench, name: &str, count: usize, resident: bool) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let [queries, mut targets] = sides(LETTERS, count, 32);
    // Random strings never reach the cutoff, so one target in 100 is a query with three changes.
    let planted = (0..count).step_by(100);
    for i in planted.clone() {
        targets[i][3..].copy_from_slice(&queries[i][3..]);
    }
    let is_right = |matches: Vec<lcs::Match>| {
        let expected = planted.map(|i| (i, i, oracle(&queries[i], &targets[i])));
        Ok(matches.iter().map(|found| (found.query, found.target, found.score.lcs)).eq(expected))
    };
    let unit = cells(count * count, 32);
    let mut search = Search::new().cutoff(0.8);
    if resident {
        let (queries, targets) = (Sequences::new(gpu, &queries)?, Sequences::new(gpu, &targets)?);
        return bench.row(name, unit, gpu, || search.run(gpu, &queries, &targets), is_right);
    }
    bench.row(name, unit, gpu, || search.run(gpu, &queries, &targets), is_right)
}

fn matrix(bench: &Bench, count: usize, len: usize) -> Result<()> {
    let name = format!("lcs.text.{len}");
    let host_name = format!("host.lcs.text.{len}");
    if !bench.wants(&name) && !bench.wants(&host_name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let unit = cells(count * count, len);
    let [a, b] = sides(LETTERS, count, len);
    let is_right =
        |matrix: Buffer<u32>| agrees(&matrix, 5000, |i| oracle(&a[i / count], &b[i % count]));
    let (queries, targets) = (Sequences::new(gpu, &a)?, Sequences::new(gpu, &b)?);
    bench.row(&name, unit, gpu, || lcs::matrix(gpu, &queries, &targets), is_right)?;
    if bench.wants(&host_name) {
        let mut matrix = vec![0; count * count];
        let (seconds, ()) = median(|| lcs::matrix_into(gpu, &a, &b, &mut matrix))?;
        ensure!(is_right(Buffer::new(gpu, &matrix)?)?, "{host_name} gave a wrong result");
        bench.report(&host_name, seconds, unit, &gpu.name())?;
    }
    Ok(())
}

/// The CPU back end and the `rapidfuzz` crate, on one core each.
fn one_core(bench: &Bench) -> Result<()> {
    let shapes = [
        ("matrix", 1000, 32),
        ("matrix", 500, 100),
        ("matrix", 60, 1000),
        ("pairs", 100_000, 32),
        ("pairs", 20_000, 200),
        ("pairs", 1, 60_000),
    ];
    for (shape, count, len) in shapes {
        let ours = format!("cpu.lcs.{shape}.{len}");
        let theirs = format!("peer.cpu.rapidfuzz_crate.{shape}.{len}");
        if !bench.wants(&ours) && !bench.wants(&theirs) {
            continue;
        }
        let cpu = Device::cpu();
        let [a, b] = sides(if len > 1000 { DNA } else { LETTERS }, count, len);
        let row = |query: &Vec<u8>| {
            let cached = lcs_seq::BatchComparator::new(query.iter().copied());
            b.iter().map(move |target| cached.similarity(target.iter().copied()) as u32)
        };
        let (our_run, their_run) = on_one_core(|| {
            Ok(if shape == "matrix" {
                (
                    median(|| lcs::matrix(&cpu, &a, &b)?.to_vec())?,
                    median(|| Ok(a.iter().flat_map(row).collect::<Vec<_>>()))?,
                )
            } else {
                (
                    median(|| lcs::lengths(&cpu, &a, &b)?.to_vec())?,
                    median(|| Ok(a.iter().zip(&b).map(|(a, b)| oracle(a, b)).collect()))?,
                )
            })
        })?;
        ensure!(our_run.1 == their_run.1, "{ours} gave a wrong result");
        for (name, seconds) in [(ours, our_run.0), (theirs, their_run.0)] {
            bench.report(&name, seconds, cells(our_run.1.len(), len), "CPU (1 thread)")?;
        }
    }
    Ok(())
}
