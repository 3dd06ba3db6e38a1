//! The `join.` rows: large collections under tight cutoffs, from host memory to host memory with the index
//! built on the clock. Each result is checked by brute force, for a spread of its queries.

use anyhow::Result;
use gpu_kernels::primitives::hash::{GOLDEN, mix as finalize};
use rapidfuzz::distance::{indel, jaro_winkler, levenshtein};
use rayon::prelude::*;
use warpwright::fuzzy::{Candidates, Match, Scorer, Search};
use warpwright::lcs::Sequences;

use crate::data::{self, PLACES, genomes, lines};
use crate::harness::{Bench, Unit};

const MILLION: usize = 1_000_000;
/// The sizes of the chart of time against size, as powers of ten.
const POWERS: [u32; 4] = [4, 5, 6, 7];
/// The queries that are checked.
const CHECKED: usize = 6;

/// SplitMix64's output for a state.
pub fn mix(state: usize) -> usize {
    finalize((state as u64).wrapping_add(GOLDEN)) as usize
}

fn each(count: usize, make: impl Fn(usize) -> String + Send + Sync) -> Vec<String> {
    (0..count).into_par_iter().map(make).collect()
}

fn barcode(i: usize) -> String {
    (0..16).map(|j| b"ACGT"[mix(i) >> (2 * j) & 3] as char).collect()
}

/// `text` with an `x` for one of its characters.
pub fn mistyped(text: &str, random: usize) -> String {
    let at = random % text.chars().count();
    text.chars().enumerate().map(|(i, c)| if i == at { 'x' } else { c }).collect()
}

/// One of `words`, of which the first few are far the most common.
fn skewed(words: &[String], random: usize) -> &str {
    &words[(random % words.len()) >> ((random >> 32) % 16)]
}

fn record(places: &[String], i: usize) -> String {
    if i % 10 == 9 {
        return mistyped(&record(places, i - 1), mix(4 * i + 3));
    }
    let middle = &places[mix(4 * i + 1) % places.len()];
    format!("{} {middle}, {}", skewed(places, mix(4 * i)), skewed(places, mix(4 * i + 2)))
}

fn url(places: &[String], i: usize) -> String {
    let sites = ["https://www.example.org/travel/destinations/", "https://maps.example.com/p/"];
    let place = places[mix(3 * i) % places.len()].replace(' ', "-");
    format!("{}{place}/{}/index.html", sites[mix(3 * i + 1) % 2], mix(3 * i + 2) % 100_000)
}

fn part_number(i: usize) -> String {
    let family = ["AX", "AXL", "BT", "KM"][mix(3 * i) % 4];
    format!("{family}-{:07}-{:03}-R1", mix(3 * i + 1) % 10_000_000, mix(3 * i + 2) % 1000)
}

/// Like the CDR3 of a T-cell receptor: one of a few starts, 4 to 9 amino acids, and one of a few ends.
fn receptor(i: usize) -> String {
    let start = ["CASS", "CASS", "CASR", "CSAR"][mix(3 * i) % 4];
    let end = ["EQYF", "TEAFF", "NEQFF", "QPQHF", "DTQYF"][(mix(3 * i) >> 8) % 5];
    let acids = b"GGGSSLLAATTPRRDEQNVYFWHIKM";
    let middle =
        (0..4 + mix(3 * i + 1) % 6).map(|j| acids[mix(mix(3 * i + 2) ^ j) % acids.len()] as char);
    format!("{start}{}{end}", String::from_iter(middle))
}

/// What a row asks for.
#[derive(Clone, Copy)]
struct Asked {
    scorer: Scorer,
    cutoff: Option<f64>,
    top: Option<usize>,
}

impl Asked {
    fn cutoff(scorer: Scorer, cutoff: f64) -> Self {
        Self { scorer, cutoff: Some(cutoff), top: None }
    }

    fn edits(most: u32) -> Self {
        Self::cutoff(Scorer::Levenshtein, most.into())
    }

    fn search(self) -> Search<'static> {
        let search = self.cutoff.into_iter().fold(Search::new(self.scorer), Search::cutoff);
        self.top.into_iter().fold(search, Search::top)
    }

    /// The score by the `rapidfuzz` crate, turned so that higher is better; or `None` if it misses the cutoff.
    fn oracle(self, a: &str, b: &str) -> Option<f64> {
        let (a, b) = (a.chars(), b.chars());
        let cutoff = self.cutoff.unwrap_or(0.0);
        let score = match self.scorer {
            Scorer::Levenshtein => {
                let most = levenshtein::Args::default().score_cutoff(cutoff as usize);
                return levenshtein::distance_with_args(a, b, &most).map(|edits| -(edits as f64));
            }
            Scorer::JaroWinkler => jaro_winkler::similarity(a, b),
            _ => 100.0 * indel::normalized_similarity(a, b),
        };
        (score >= cutoff - 1e-9).then_some(score)
    }

    /// Whether some queries have exactly the right targets, of those that `is_compared` allows. Half of them
    /// are queries with a match.
    fn agrees(
        self,
        found: &[Match],
        [queries, targets]: [&[String]; 2],
        is_compared: impl Fn(usize, usize) -> bool + Sync,
    ) -> bool {
        let matched =
            found.iter().step_by(found.len().div_ceil(CHECKED / 2).max(1)).map(|one| one.query);
        matched.chain((1..queries.len()).step_by(queries.len().div_ceil(CHECKED / 2))).all(
            |query| {
                let scored =
                    |target: usize| Some((target, self.oracle(&queries[query], &targets[target])?));
                let compared =
                    (0..targets.len()).into_par_iter().filter(|&target| is_compared(query, target));
                let mut expected: Vec<_> = compared.filter_map(scored).collect();
                if let Some(k) = self.top {
                    expected.par_sort_by(|a, b| b.1.total_cmp(&a.1));
                    expected.truncate(k);
                }
                let own = found[found.partition_point(|one| one.query < query)..].iter();
                own.take_while(|one| one.query == query)
                    .map(|one| one.target)
                    .eq(expected.iter().map(|one| one.0))
            },
        )
    }

    /// The row of all pairs within some `texts`.
    fn within(self, bench: &Bench, name: &str, texts: impl FnOnce() -> Vec<String>) -> Result<()> {
        if !bench.wants(name) {
            return Ok(());
        }
        let device = &bench.device_of(name)?;
        let texts = texts();
        let is_right = |found: Vec<Match>| {
            Ok(self.agrees(&found, [&texts; 2].map(Vec::as_slice), |q, t| t > q))
        };
        bench.row(
            name,
            Unit::Milliseconds,
            device,
            || self.search().run_within(device, &texts),
            is_right,
        )
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    for edits in [1, 2] {
        let asked = Asked::edits(edits);
        asked.within(bench, &format!("join.barcodes.{edits}"), || each(10 * MILLION, barcode))?;
        asked.within(bench, &format!("cpu.join.barcodes.{edits}"), || each(MILLION, barcode))?;
    }
    Asked::edits(1).within(bench, "join.barcodes.huge", || each(100 * MILLION, barcode))?;
    for (power, side) in POWERS.into_iter().flat_map(|power| [(power, ""), (power, "cpu.")]) {
        let count = 10_usize.pow(power);
        Asked::edits(1)
            .within(bench, &format!("{side}join.size.{count}"), || each(count, barcode))?;
    }
    Asked::edits(1).within(bench, "join.parts", || each(10 * MILLION, part_number))?;
    Asked::edits(1).within(bench, "join.receptors", || each(MILLION, receptor))?;
    if !data::serves(bench, &["join."]) {
        return Ok(());
    }
    let places = lines(PLACES)?;
    Asked::edits(2).within(bench, "join.urls", || each(10 * MILLION, |i| url(&places, i)))?;
    Asked::edits(1)
        .within(bench, "join.names.huge", || each(100 * MILLION, |i| record(&places, i)))?;
    if bench.wants("join.kmers") || bench.wants("join.reads") {
        let genome = &genomes("sequences/chr1m.fa")?[0];
        Asked::edits(2).within(bench, "join.kmers", || {
            each(genome.len() - 30, |i| genome[i..i + 31].into())
        })?;
        let read =
            |i: usize| mistyped(&genome[mix(i) % (genome.len() - 2000)..][..2000], mix(i) >> 32);
        Asked::edits(20).within(bench, "join.reads", || each(200_000, read))?;
    }
    repeats(bench, &places)?;
    if bench.wants_group("join.records.") {
        records(bench, &each(10 * MILLION, |i| record(&places, i)))?;
    }
    Ok(())
}

fn records(bench: &Bench, records: &[String]) -> Result<()> {
    let gpu = bench.gpu()?;
    let unit = Unit::Milliseconds;
    for (name, asked) in [
        ("join.records.2", Asked::edits(2)),
        ("join.records.ratio", Asked::cutoff(Scorer::Ratio, 90.0)),
    ] {
        let is_right = |found: Vec<Match>| Ok(asked.agrees(&found, [records; 2], |q, t| t > q));
        bench.row(name, unit, gpu, || asked.search().run_within(gpu, records), is_right)?;
    }

    let queries = each(MILLION, |i| mistyped(&records[10 * i], mix(i)));
    let asked = Asked { scorer: Scorer::Ratio, cutoff: None, top: Some(1) };
    let is_right = |found: Vec<Match>| {
        Ok(found.len() == MILLION && asked.agrees(&found, [&queries, records], |_, _| true))
    };
    bench.row(
        "join.records.best",
        unit,
        gpu,
        || asked.search().run(gpu, &queries, records),
        is_right,
    )?;

    if bench.wants("join.records.lookup") {
        let prepared = Sequences::new(gpu, records)?;
        let queries = &queries[..10_000];
        let asked = Asked::edits(2);
        let is_right =
            |found: Vec<Match>| Ok(asked.agrees(&found, [queries, records], |_, _| true));
        bench.row(
            "join.records.lookup",
            unit,
            gpu,
            || asked.search().run(gpu, queries, &prepared),
            is_right,
        )?;
    }

    let keys = Vec::from_iter((0..records.len()).map(|i| Some(mix(i) % 100_000)));
    let asked = Asked::cutoff(Scorer::JaroWinkler, 0.9);
    let is_right = |found: Vec<Match>| {
        Ok(asked.agrees(&found, [records; 2], |q, t| t > q && keys[q] == keys[t]))
    };
    let run = || asked.search().matches(gpu, &Candidates::within_by(records, &keys)?);
    bench.row("join.records.blocks", unit, gpu, run, is_right)
}

fn repeats(bench: &Bench, places: &[String]) -> Result<()> {
    if !bench.wants("join.repeats") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let texts = each(places.len() + MILLION, |i| {
        places.get(i).map_or("not given (see notes)", String::as_str).into()
    });
    let labels =
        |texts: &[String]| Search::new(Scorer::Ratio).cutoff(95.0).groups(gpu, texts)?.labels();
    let is_right = |found: Vec<usize>| {
        let (own, copies) = found.split_at(places.len());
        Ok(own == labels(places)? && copies.iter().all(|&label| label == places.len()))
    };
    bench.row("join.repeats", Unit::Milliseconds, gpu, || labels(&texts), is_right)
}
