//! The `tables.` rows, from host memory to host memory with the fitting on the clock. Each result is checked
//! against that of the CPU or of brute force, for a spread of its rows.

use anyhow::Result;
use rapidfuzz::distance::jaro_winkler;
use rayon::prelude::*;
use warpwright::Device;
use warpwright::fuzzy::Scorer;
use warpwright::tables::{Column, Frequencies, Linker, Links, Records, TfIdf};

use crate::data::{self, PLACES, lines};
use crate::harness::{Bench, Unit};
use crate::joins::{mistyped, mix};

/// The left rows that are checked.
const CHECKED: usize = 16;

pub fn run(bench: &Bench) -> Result<()> {
    if !data::serves(bench, &["tables.", "cpu.tables."]) {
        return Ok(());
    }
    let places = lines(PLACES)?;
    let titles = |seed: usize| {
        let word = |i: usize| places[mix(i) % places.len()].as_str();
        let title = |i: usize| Vec::from_iter((0..6).map(|j| word(6 * i + j))).join(" ");
        Vec::from_iter((0..100_000).map(|i| mistyped(&title(i), mix(seed + i))))
    };
    best_by_tfidf(bench, "tables.tfidf", &places, &places, 5)?;
    best_by_tfidf(bench, "cpu.tables.tfidf", &places, &places, 5)?;
    best_by_tfidf(bench, "tables.titles", &titles(0), &titles(1), 1)?;
    best_by_columns(bench, &places)
}

fn checked(rows: usize) -> impl Iterator<Item = usize> {
    (0..rows).step_by(rows / CHECKED)
}

fn best_by_tfidf(
    bench: &Bench,
    name: &str,
    left: &[String],
    right: &[String],
    k: usize,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let device = bench.device_of(name)?;
    let by = TfIdf::new(3);
    let link =
        || Linker::new().top(k).link(&device, &Records::new([Column::between(left, right, by)?])?);
    bench.row(name, Unit::Milliseconds, &device, link, |found: Links| {
        let frequencies = Frequencies::of(&[left, right].concat(), by)?;
        let some = Vec::from_iter(checked(left.len()).map(|row| &left[row]));
        let records = Records::new([Column::between(&some, right, by)?.fitted_to(&frequencies)?])?;
        let all = Linker::new().link(&Device::cpu(), &records)?;
        Ok(checked(left.len()).zip(all.score.chunks(right.len())).all(|(row, scores)| {
            let mut best = Vec::from_iter(0..right.len());
            best.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            found.right[row * k..][..k] == best[..k]
        }))
    })
}

/// The best right row of each of 200,000, by three columns of which two are mistyped. There are no blocks.
fn best_by_columns(bench: &Bench, places: &[String]) -> Result<()> {
    const NAME: &str = "tables.columns";
    const ROWS: usize = 200_000;
    if !bench.wants(NAME) {
        return Ok(());
    }
    let right = [0, 1, 2]
        .map(|j| Vec::from_iter((0..ROWS).map(|i| places[mix(3 * i + j) % places.len()].clone())));
    let left = [0, 1, 2].map(|j| {
        let cell = |i: usize| {
            if j == 1 { right[j][i].clone() } else { mistyped(&right[j][i], mix(i + j)) }
        };
        Vec::from_iter((0..ROWS).map(cell))
    });
    let device = bench.gpu()?;
    let link = || {
        let columns = (0..3).map(|j| Column::between(&left[j], &right[j], Scorer::JaroWinkler));
        Linker::new()
            .top(1)
            .link(device, &Records::new(columns.collect::<warpwright::Result<Vec<_>>>()?)?)
    };
    bench.row(NAME, Unit::Milliseconds, device, link, |found| {
        Ok(checked(ROWS).all(|row| {
            let score = |other: usize| {
                (0..3)
                    .map(|j| {
                        jaro_winkler::similarity(left[j][row].chars(), right[j][other].chars())
                    })
                    .sum::<f64>()
                    / 3.0
            };
            (found.score[row] - (0..ROWS).into_par_iter().map(score).reduce(|| 0.0, f64::max)).abs()
                < 1e-9
        }))
    })
}
