//! LCS on work of many shapes: mixed lengths, a sweep of lengths, wide alphabets, and lopsided jobs.

use anyhow::Result;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rapidfuzz::distance::lcs_seq;
use rayon::prelude::*;
use warpwright::lcs::{self, Match, Sequences, Subsequence, Symbol};
use warpwright::{Buffer, Device};

use crate::harness::{Bench, Unit};
use crate::lcs::{DNA, LETTERS, agrees, downloaded, sides};
use crate::real::Asked;

/// Both sides of every threshold between kernels or their widths, and lengths between them.
const SWEEP: [usize; 33] = [
    1, 2, 3, 4, 7, 8, 10, 11, 15, 16, 32, 33, 64, 65, 128, 129, 256, 257, 512, 513, 1024, 1025,
    1500, 2048, 2049, 4096, 4097, 8192, 8193, 12_000, 16_384, 16_385, 20_000,
];

/// So many random sequences, whose lengths `len` draws.
fn random<T: Copy + Send + Sync>(
    alphabet: &[T],
    seed: u64,
    count: usize,
    len: impl Fn(&mut SmallRng) -> usize + Sync,
) -> Vec<Vec<T>> {
    let sequence = |index: usize| {
        let rng = &mut SmallRng::seed_from_u64(seed << 32 | index as u64);
        (0..len(rng)).map(|_| alphabet[rng.random_range(..alphabet.len())]).collect()
    };
    (0..count).into_par_iter().map(sequence).collect()
}

fn lognormal(rng: &mut SmallRng) -> usize {
    (100.0 * rng.sample::<f64, _>(StandardNormal).exp()) as usize
}

fn oracle<T: Copy + Into<u32>>(a: &[T], b: &[T]) -> u32 {
    lcs_seq::similarity(a.iter().map(|&a| a.into()), b.iter().map(|&b| b.into())) as u32
}

fn symbols<T>(side: &[Vec<T>]) -> f64 {
    side.iter().map(|sequence| sequence.len() as f64).sum()
}

/// The two sides of a row, on the host and on its device.
struct Sides<T> {
    device: Device,
    on_host: [Vec<Vec<T>>; 2],
    uploaded: [Sequences<T>; 2],
}

impl<T: Symbol> Sides<T> {
    /// `None` if the row is not wanted.
    fn of(
        bench: &Bench,
        name: &str,
        make: impl FnOnce() -> [Vec<Vec<T>>; 2],
    ) -> Result<Option<Self>> {
        if !bench.wants(name) {
            return Ok(None);
        }
        let device = bench.device_of(name)?;
        let on_host = make();
        let uploaded =
            [Sequences::new(&device, &on_host[0])?, Sequences::new(&device, &on_host[1])?];
        Ok(Some(Self { device, on_host, uploaded }))
    }
}

fn matrix<T: Symbol + Into<u32>>(
    bench: &Bench,
    name: &str,
    make: impl FnOnce() -> [Vec<Vec<T>>; 2],
) -> Result<()> {
    let Some(Sides { device, on_host: [a, b], uploaded }) = &Sides::of(bench, name, make)? else {
        return Ok(());
    };
    let is_right =
        |matrix: Buffer<u32>| agrees(&matrix, 64, |i| oracle(&a[i / b.len()], &b[i % b.len()]));
    let run = || lcs::matrix(device, &uploaded[0], &uploaded[1]);
    bench.row(name, Unit::Tcups(symbols(a) * symbols(b)), device, run, is_right)
}

fn pairs<T: Symbol + Into<u32>>(
    bench: &Bench,
    name: &str,
    make: impl FnOnce() -> [Vec<Vec<T>>; 2],
) -> Result<()> {
    let Some(Sides { device, on_host: [a, b], uploaded }) = &Sides::of(bench, name, make)? else {
        return Ok(());
    };
    let cells = a.iter().zip(b).map(|(a, b)| (a.len() * b.len()) as f64).sum();
    let is_right = |lengths: Buffer<u32>| agrees(&lengths, 64, |i| oracle(&a[i], &b[i]));
    let run = || lcs::lengths(device, &uploaded[0], &uploaded[1]);
    bench.row(name, Unit::Tcups(cells), device, run, is_right)
}

pub fn run(bench: &Bench) -> Result<()> {
    let letters = |seed, count, len| random(LETTERS, seed, count, |_| len);
    matrix(bench, "lcs.mixed", || [1, 2].map(|seed| random(LETTERS, seed, 10_000, lognormal)))?;
    matrix(bench, "lcs.text.1025", || [letters(1, 500, 1025), letters(2, 20_000, 100)])?;
    for len in [150, 300] {
        pairs(bench, &format!("lcs.pairs.{len}"), || sides(LETTERS, 1_000_000, len))?;
    }
    for len in SWEEP {
        // Lengths that are neighbours get as many sequences, so that their times can be compared.
        let count = |symbols: usize, most: usize| {
            (symbols / (len + len / 8 + 1).next_power_of_two()).min(most)
        };
        for (group, matrices, batches) in
            [("sweep", 1 << 21, 1 << 27), ("cpu.sweep", 1 << 18, 1 << 22)]
        {
            matrix(bench, &format!("{group}.matrix.{len}"), || {
                sides(LETTERS, count(matrices, 8192), len)
            })?;
            pairs(bench, &format!("{group}.pairs.{len}"), || {
                sides(LETTERS, count(batches, 1 << 19), len)
            })?;
        }
    }

    matrix(bench, "shape.matrix.swapped", || [letters(1, 20_000, 100), letters(2, 500, 1025)])?;
    matrix(bench, "shape.matrix.few_long", || {
        [1, 2].map(|seed| [letters(seed, 10_000, 100), letters(seed + 2, 5, 20_000)].concat())
    })?;
    pairs(bench, "shape.pairs.mixed", || {
        [1, 2].map(|seed| random(LETTERS, seed, 1_000_000, lognormal))
    })?;
    for distinct in [27, 3000, 100_000] {
        let tokens = Vec::from_iter((0..distinct).map(|i: u32| i.wrapping_mul(0x9E37_79B9)));
        let tokens = |count, len| [1, 2].map(|seed| random(&tokens, seed, count, |_| len));
        matrix(bench, &format!("shape.tokens.{distinct}.matrix"), || tokens(10_000, 100))?;
        pairs(bench, &format!("shape.tokens.{distinct}.pairs.300"), || tokens(200_000, 300))?;
        pairs(bench, &format!("shape.tokens.{distinct}.pairs.8192"), || tokens(2048, 8192))?;
    }
    searches(bench)?;
    on_both_devices(bench)
}

fn names(seed: u64, count: usize) -> Vec<String> {
    let names = random(LETTERS, seed, count, |rng| rng.random_range(8..20));
    names.into_par_iter().map(|name| name.into_iter().map(char::from).collect()).collect()
}

/// A search from host memory, of the first collection in the last.
fn search<const N: usize>(
    bench: &Bench,
    name: &str,
    cutoff: f64,
    top: Option<usize>,
    make: impl FnOnce() -> [Vec<String>; N],
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let sides = make();
    let asked = Asked { cutoff, top, is_within: N == 1 };
    let (queries, targets) = (&sides[0], &sides[N - 1]);
    let run = || {
        if N == 1 {
            asked.search().run_within(gpu, queries)
        } else {
            asked.search().run(gpu, queries, targets)
        }
    };
    bench.row(name, Unit::Milliseconds, gpu, run, |found: Vec<Match>| {
        Ok(asked.agrees(&found, queries, targets, 5))
    })
}

fn searches(bench: &Bench) -> Result<()> {
    for (name, step) in [("shape.search.equal_first", 1), ("shape.search.equal_spread", 250)] {
        search(bench, name, 0.9, None, || {
            let mut all = names(1, 1_000_000);
            all.iter_mut().step_by(step).take(4000).for_each(|name| *name = "the same name".into());
            [all]
        })?;
    }
    search(bench, "shape.search.one_in_10m", 0.0, Some(5), || [names(1, 1), names(2, 10_000_000)])?;
    search(bench, "shape.search.10m_in_one", 0.6, None, || [names(2, 10_000_000), names(1, 1)])?;
    search(bench, "shape.search.cutoff_0", 0.0, None, || [names(1, 2000), names(2, 2000)])?;
    for k in [1, 100] {
        search(bench, &format!("shape.search.top_{k}"), 0.0, Some(k), || [names(1, 100_000)])?;
    }
    search(bench, "shape.search.ties", 0.0, Some(5), || [vec!["the same name".into(); 100_000]])
}

/// Jobs that are mostly transfers or latency, from host memory.
fn on_both_devices(bench: &Bench) -> Result<()> {
    if !bench.wants_group("shape.both.") {
        return Ok(());
    }
    let ([a, b], [long, _], [short, _]) =
        (sides(LETTERS, 4_000_000, 16), sides(DNA, 1, 10_000_000), sides(DNA, 1, 1000));
    for (side, device) in [("cpu", &Device::cpu()), ("gpu", bench.gpu()?)] {
        let is_right = |lengths: Buffer<u32>| agrees(&lengths, 1000, |i| oracle(&a[i], &b[i]));
        let run = || downloaded(lcs::lengths(device, &a, &b)?);
        bench.row(
            &format!("shape.both.pairs_of_16.{side}"),
            Unit::Milliseconds,
            device,
            run,
            is_right,
        )?;
        let is_right = |common: Subsequence<u8>| Ok(common.symbols == short[0]);
        let run = || lcs::subsequence(device, &long[0], &short[0]);
        bench.row(
            &format!("shape.both.recover_10m_1k.{side}"),
            Unit::Milliseconds,
            device,
            run,
            is_right,
        )?;
    }
    Ok(())
}
