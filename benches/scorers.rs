//! The rows of the other scorers. Results are checked against known answers, the `rapidfuzz` crate or,
//! for the scorers that it lacks, the other back end.

use anyhow::Result;
use rapidfuzz::distance::levenshtein;
use warpwright::fuzzy::{self, Match, Scorer, Search};
use warpwright::lcs::Sequences;
use warpwright::{Buffer, Device};

use crate::data::{self, PLACES};
use crate::harness::{Bench, Unit, median, on_one_core};
use crate::lcs::{LETTERS, agrees, sides};

const SCORERS: [(&str, Scorer); 5] = [
    ("levenshtein", Scorer::NormalizedLevenshtein),
    ("jaro_winkler", Scorer::JaroWinkler),
    ("partial", Scorer::PartialRatio),
    ("token_set", Scorer::TokenSetRatio),
    ("wratio", Scorer::WRatio),
];

pub fn run(bench: &Bench) -> Result<()> {
    random_matrix(bench, 20_000, 100)?;
    random_matrix(bench, 2000, 1000)?;
    from_the_host(bench, 4000, 100)?;
    from_the_host(bench, 1000, 1000)?;
    if !data::serves(bench, &["scorer.", "cpu.scorer.", "real.", "cpu.real."]) {
        return Ok(());
    }
    let places = data::lines(PLACES)?;
    chromosomes(bench)?;
    for (prefix, queries, targets) in [("", 10_000, 100_000), ("cpu.", 1000, 20_000)] {
        let name = |row: &str| format!("{prefix}real.{row}");
        join(bench, &name("places.levenshtein"), &places, Scorer::Levenshtein, 2.0, 4_132_449)?;
        join(bench, &name("places.jaro_winkler"), &places, Scorer::JaroWinkler, 0.95, 211_477)?;
        for (row, scorer) in &SCORERS[2..] {
            best_titles(
                bench,
                &name(&format!("titles.{row}")),
                &places,
                *scorer,
                queries,
                targets,
            )?;
        }
    }
    for (prefix, scale) in [("", 8), ("cpu.", 1)] {
        for (row, scorer) in SCORERS {
            shapes(bench, &format!("{prefix}scorer.{row}."), &places, scorer, scale)?;
        }
    }
    Ok(())
}

fn random_matrix(bench: &Bench, count: usize, len: usize) -> Result<()> {
    let name = format!("lev.text.{len}");
    if !bench.wants(&name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let [a, b] = sides(LETTERS, count, len);
    let (queries, targets) = (Sequences::new(gpu, &a)?, Sequences::new(gpu, &b)?);
    let run = || fuzzy::matrix(gpu, Scorer::Levenshtein, &queries, &targets);
    bench.row(
        &name,
        Unit::Tcups(((count * len) as f64).powi(2)),
        gpu,
        run,
        |matrix: Buffer<f64>| agrees(&matrix, 5000, |i| distance(&a[i / count], &b[i % count])),
    )
}

fn distance(a: &[u8], b: &[u8]) -> f64 {
    levenshtein::distance(a.iter().copied(), b.iter().copied()) as f64
}

/// The same from host to host, at StringZilla's sizes.
fn from_the_host(bench: &Bench, count: usize, len: usize) -> Result<()> {
    let name = format!("host.lev.text.{len}");
    if !bench.wants(&name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let [a, b] = sides(LETTERS, count, len);
    let mut matrix = vec![0.0; count * count];
    let (seconds, ()) =
        median(|| fuzzy::matrix_into(gpu, Scorer::Levenshtein, &a, &b, &mut matrix))?;
    let is_right =
        agrees(&Buffer::new(gpu, matrix)?, 5000, |i| distance(&a[i / count], &b[i % count]))?;
    anyhow::ensure!(is_right, "{name} gave a wrong result");
    bench.report(&name, seconds, Unit::Tcups(((count * len) as f64).powi(2)), &gpu.name())
}

fn chromosomes(bench: &Bench) -> Result<()> {
    let (a, b) = (data::genomes("sequences/chr1m.fa")?, data::genomes("sequences/chr1m-90.fa")?);
    let run = |device: &Device| fuzzy::score(device, Scorer::Levenshtein, &a[0], &b[0]);
    let name = "real.chr1m.levenshtein";
    let on_cpu = "cpu.real.chr1m.levenshtein";
    let unit = Unit::Milliseconds;
    if bench.wants(name) {
        let gpu = bench.gpu()?;
        bench.row(name, unit, gpu, || run(gpu), |distance| Ok(distance == 99_451.0))?;
    }
    if bench.wants(on_cpu) {
        let (seconds, distance) = on_one_core(|| median(|| run(&Device::cpu())))?;
        anyhow::ensure!(distance == 99_451.0, "{on_cpu} gave a wrong result");
        bench.report(on_cpu, seconds, unit, "CPU (1 thread)")?;
    }
    Ok(())
}

fn join(
    bench: &Bench,
    name: &str,
    places: &[String],
    scorer: Scorer,
    cutoff: f64,
    pairs: usize,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let device = &bench.device_of(name)?;
    let run = || Search::new(scorer).cutoff(cutoff).run_within(device, places);
    bench.row(name, Unit::Milliseconds, device, run, |found: Vec<Match>| Ok(found.len() == pairs))
}

/// Texts of some `names` each, joined by spaces.
fn titles(names: &[String], count: usize, words: impl Fn(usize) -> usize) -> Vec<String> {
    let title = |i: usize| {
        Vec::from_iter((0..words(i)).map(|j| &*names[(7919 * i + 104_729 * j) % names.len()]))
            .join(" ")
    };
    (0..count).map(title).collect()
}

/// Each without its first character, and with an `x` at the end.
fn mistyped(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| text.chars().skip(1).chain(['x']).collect()).collect()
}

/// Whether some spread of `queries` have the `k` best that a whole row of scores has on the CPU.
fn are_best(
    found: &[Match],
    scorer: Scorer,
    queries: &[String],
    targets: &[String],
    k: usize,
) -> Result<bool> {
    for query in (0..queries.len()).step_by(queries.len() / 10 + 1) {
        let row =
            fuzzy::matrix(&Device::cpu(), scorer, &queries[query..=query], targets)?.to_vec()?;
        let mut best = Vec::from_iter(row.into_iter().enumerate());
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        if !found[query * k..][..k]
            .iter()
            .map(|found| (found.target, found.score))
            .eq(best.into_iter().take(k))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn best_titles(
    bench: &Bench,
    name: &str,
    places: &[String],
    scorer: Scorer,
    queries: usize,
    targets: usize,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let device = &bench.device_of(name)?;
    let targets = titles(places, targets, |i| 2 + i % 5);
    let queries = mistyped(&targets[..queries]);
    let run = || Search::new(scorer).top(5).run(device, &queries, &targets);
    let unit = Unit::Billions(queries.len() * targets.len(), "G pairs/s");
    bench.row(name, unit, device, run, |found: Vec<Match>| {
        are_best(&found, scorer, &queries, &targets, 5)
    })
}

/// Work in which no pair can be passed over, from host memory to host memory. Each side is `scale`
/// times as large as the CPU's.
fn shapes(
    bench: &Bench,
    group: &str,
    places: &[String],
    scorer: Scorer,
    scale: usize,
) -> Result<()> {
    if !bench.wants_group(group) {
        return Ok(());
    }
    let device = &bench.device_of(group)?;
    let one = |a: &String, b: &String| fuzzy::score(&Device::cpu(), scorer, a, b);
    let unit = |pairs: usize| Unit::Millions(pairs, "M pairs/s");
    for (shape, names, count, words) in [
        ("names", places, 3000, 1),
        ("titles", &places[..300], 1000, 5),
        ("texts", places, 100, 100),
    ] {
        let name = format!("{group}{shape}");
        let count = count * scale;
        if bench.wants(&name) {
            let targets = titles(names, count, |_| words);
            let mut matrix = vec![0.0; count * count];
            let queries = mistyped(&targets);
            let (seconds, ()) =
                median(|| fuzzy::matrix_into(device, scorer, &queries, &targets, &mut matrix))?;
            let is_right =
                |i: usize| one(&queries[i / count], &targets[i % count]) == Ok(matrix[i]);
            anyhow::ensure!(
                (0..matrix.len()).step_by(matrix.len() / 100 + 1).all(is_right),
                "{name} gave a wrong result"
            );
            bench.report(&name, seconds, unit(matrix.len()), &device.name())?;
        }
    }
    let a = titles(places, 500_000, |i| 2 + i % 5);
    let run = |b| fuzzy::scores(device, scorer, &a, b);
    let b = mistyped(&a);
    let is_right = |scores: Vec<f64>| {
        Ok((0..a.len()).step_by(4999).all(|i| one(&a[i], &b[i]) == Ok(scores[i])))
    };
    bench.row(&format!("{group}pairs"), unit(a.len()), device, || run(&b), is_right)?;

    let [a, b] = [0, 3000].map(|first| places[first..][..3000 + first].join(" "));
    let run = || fuzzy::score(device, scorer, &a, &b);
    bench.row(&format!("{group}long"), Unit::Milliseconds, device, run, |score| {
        Ok(one(&a, &b)? == score)
    })
}
