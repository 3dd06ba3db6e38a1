//! Distances of similar pairs, alignments, and search inside texts, from host memory to host memory.

use anyhow::Result;
use rapidfuzz::distance::levenshtein;
use rayon::prelude::*;
use warpwright::align::{self, Alignments, OperationKind};
use warpwright::find::{Finder, Hit};
use warpwright::fuzzy::{self, Scorer};

use crate::data;
use crate::harness::{Bench, Unit};
use crate::joins::mix;
use crate::lcs::{DNA, sides};

/// A copy with an edit at about one place in `every`. The text starts at position `first` of its source.
fn edited(text: &[u8], first: usize, every: usize) -> Vec<u8> {
    let mut copy = Vec::with_capacity(text.len() + 16);
    for (place, &letter) in (first..).zip(text) {
        let next = DNA[DNA.iter().position(|&own| own == letter).map_or(0, |at| (at + 1) % 4)];
        match mix(place).is_multiple_of(every).then(|| (mix(place) >> 32) % 3) {
            None => copy.push(letter),
            Some(0) => copy.push(next),
            Some(1) => {}
            Some(_) => copy.extend([letter, next]),
        }
    }
    copy
}

/// Pieces of a `genome`, and an edited copy of each.
fn reads(genome: &[u8], count: usize, len: usize, every: usize) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let read = |i: usize| {
        let piece = &genome[mix(i) % (genome.len() - len)..][..len];
        (piece.to_vec(), edited(piece, i * len, every))
    };
    (0..count).into_par_iter().map(read).unzip()
}

fn distance(a: &[u8], b: &[u8]) -> u32 {
    levenshtein::distance(a.iter().copied(), b.iter().copied()) as u32
}

/// The rows `pair.NAME` and `align.NAME`, on both back ends. A lone pair comes with its `known` distance.
fn pairs(
    bench: &Bench,
    name: &str,
    known: Option<u32>,
    make: impl Fn() -> (Vec<Vec<u8>>, Vec<Vec<u8>>),
) -> Result<()> {
    for prefix in ["", "cpu."] {
        let [scored, aligned] = ["pair", "align"].map(|call| format!("{prefix}{call}.{name}"));
        if !bench.wants(&scored) && !bench.wants(&aligned) {
            continue;
        }
        let device = &bench.device_of(&scored)?;
        let (a, b) = &make();
        let checked = (0..a.len()).step_by(a.len() / 20 + 1);
        let expected =
            Vec::from_iter(checked.map(|i| (i, known.unwrap_or_else(|| distance(&a[i], &b[i])))));
        let is_right = |scores: Vec<f64>| {
            Ok(expected.iter().all(|&(i, distance)| scores[i] == f64::from(distance)))
        };
        bench.row(
            &scored,
            Unit::Milliseconds,
            device,
            || fuzzy::scores(device, Scorer::Levenshtein, a, b),
            is_right,
        )?;
        let is_right = |all: Alignments| {
            let fits = |&(i, distance): &(usize, u32)| {
                let one = all.get(i).expect("there is one for each pair");
                let mut kept = one.operations().filter(|step| step.kind == OperationKind::Match);
                let holds = kept.all(|step| {
                    a[i][step.a_start as usize..step.a_end() as usize]
                        == b[i][step.b_start as usize..step.b_end() as usize]
                });
                holds
                    && one.distance() == distance
                    && one.operations().last().map(|step| step.b_end()) == Some(b[i].len() as u32)
            };
            Ok(expected.iter().all(fits))
        };
        bench.row(&aligned, Unit::Milliseconds, device, || align::pairs(device, a, b), is_right)?;
    }
    Ok(())
}

/// The row `find.NAME`, on both back ends. Each pattern is in the texts within the finder's edits.
fn find(
    bench: &Bench,
    name: &str,
    finder: fn() -> Finder<'static>,
    make: impl Fn() -> [Vec<Vec<u8>>; 2],
) -> Result<()> {
    for name in
        [format!("find.{name}"), format!("cpu.find.{name}")].iter().filter(|name| bench.wants(name))
    {
        let device = &bench.device_of(name)?;
        let [patterns, texts] = &make();
        let is_right = |hits: Vec<Hit>| {
            let mut forward =
                hits.iter().filter(|hit| hit.strand == warpwright::find::Strand::Forward);
            let mut is_found = vec![false; patterns.len()];
            let are_right = forward.all(|hit| {
                is_found[hit.pattern] = true;
                distance(&patterns[hit.pattern], &texts[hit.text][hit.start..hit.end])
                    == hit.distance
            });
            Ok(are_right && !is_found.contains(&false))
        };
        bench.row(
            name,
            Unit::Milliseconds,
            device,
            || finder().run(device, patterns, texts),
            is_right,
        )?;
    }
    Ok(())
}

/// Patterns of `len` from a text of random letters, each with its middle letter changed.
fn taken_from_random(count: usize, len: usize) -> [Vec<Vec<u8>>; 2] {
    let [text, _] = sides(DNA, 1, 20_000_000);
    let pattern = |i: usize| {
        let mut pattern = text[0][mix(i) % (text[0].len() - len)..][..len].to_vec();
        pattern[len / 2] = if pattern[len / 2] == b'A' { b'C' } else { b'A' };
        pattern
    };
    [(0..count).map(pattern).collect(), text]
}

pub fn run(bench: &Bench) -> Result<()> {
    find(bench, "guides", || Finder::new(3), || taken_from_random(1024, 23))?;
    find(bench, "genes", || Finder::new(50), || taken_from_random(16, 1000))?;
    if !data::serves(
        bench,
        &["pair.", "align.", "find.barcodes", "cpu.pair.", "cpu.align.", "cpu.find.barcodes"],
    ) {
        return Ok(());
    }
    let genome = |name: &str| data::genomes(name).map(|mut all| all.remove(0).into_bytes());
    let chromosome = &genome("sequences/chr1m.fa")?;
    let distant = genome("sequences/chr1m-90.fa")?;
    for (every, distance) in [(1000, 994), (100, 10_034)] {
        pairs(bench, &format!("1m.{every}"), Some(distance), || {
            (vec![chromosome.clone()], vec![edited(chromosome, 0, every)])
        })?;
    }
    pairs(bench, "1m.90", Some(99_451), || (vec![chromosome.clone()], vec![distant.clone()]))?;
    pairs(bench, "reads.10k", None, || reads(chromosome, 10_000, 10_000, 100))?;
    pairs(bench, "reads.noisy", None, || reads(chromosome, 10_000, 10_000, 10))?;
    pairs(bench, "reads.150", None, || reads(chromosome, 1_000_000, 150, 50))?;
    find(
        bench,
        "barcodes",
        || Finder::new(3).both_strands(),
        || {
            let [barcodes, _] = sides(DNA, 96, 24);
            let (pieces, _) = reads(chromosome, 1_000_000, 126, usize::MAX);
            let read = |(i, piece): (usize, Vec<u8>)| {
                edited(&[&barcodes[mix(i) % 96], &piece[..]].concat(), i * 150, 50)
            };
            let reads = pieces.into_par_iter().enumerate().map(read).collect();
            [barcodes, reads]
        },
    )
}
