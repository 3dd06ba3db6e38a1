//! However a distance is found, it is that of the whole table.

use warpwright::fuzzy::{self, Candidates, Form, Metric, Scorer, Search};
use warpwright::lcs;

use super::{distance, kinds};
use crate::lcs::{edited, random};
use crate::rig::{Rig, rng};

on_every_backend!(
    few_pairs,
    many_pairs,
    wide_symbols,
    a_cutoff_at_the_distance,
    a_similar_pair_of_millions
);

const METRICS: [(Scorer, u32); 2] =
    [(Scorer::Levenshtein, 1), (Scorer::Metric(Metric::Indel, Form::Distance), 2)];

fn expected<T: Copy + Into<u32>>(a: &[Vec<T>], b: &[Vec<T>], substitution: u32) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| distance(a, b, substitution).into()).collect()
}

fn few_pairs(rig: Rig) {
    let (a, b) = kinds(1, b"ACGT", rig.size(2500, 40_000));
    for (scorer, substitution) in METRICS {
        let found = fuzzy::scores(&rig.device(), scorer, &a, &b).unwrap();
        if rig == Rig::Cuda {
            assert_eq!(found, fuzzy::scores(&Rig::Cpu.device(), scorer, &a, &b).unwrap());
        } else {
            assert_eq!(found, expected(&a, &b, substitution));
        }
    }
}

fn many_pairs(rig: Rig) {
    let (a, b) = kinds(2, b"ACGT", rig.size(700, 9000));
    // The short pairs make it a batch that the device routes.
    let numbers = Vec::from_iter((0..300).map(|i| i.min(a.len())));
    let with_short = |side: &[Vec<u8>]| [side, &[b"GATTACA".to_vec()]].concat();
    let (a, b) = (with_short(&a), with_short(&b));
    let pairs = Vec::from_iter(numbers.iter().map(|&i| (i, i)));
    for (scorer, substitution) in METRICS {
        let expected = expected(&a, &b, substitution);
        let found = Search::new(scorer)
            .scores(&rig.device(), &Candidates::list(&a, &b, &pairs).unwrap())
            .unwrap();
        assert_eq!(found, Vec::from_iter(numbers.iter().map(|&i| Some(expected[i]))));
    }
}

fn wide_symbols(rig: Rig) {
    let (a, b) = kinds(3, &['a', 'b', 'š', '😀'], 900);
    let as_text = |side: &[Vec<char>]| Vec::from_iter(side.iter().map(String::from_iter));
    let found =
        fuzzy::scores(&rig.device(), Scorer::Levenshtein, as_text(&a), as_text(&b)).unwrap();
    assert_eq!(found, expected(&a, &b, 1));
    let ascii = "ab".repeat(400);
    let score = fuzzy::score(&rig.device(), Scorer::Levenshtein, &*ascii, &*format!("š{ascii}š"));
    assert_eq!(score, Ok(2.0));
}

fn a_cutoff_at_the_distance(rig: Rig) {
    let (a, b) = kinds(4, b"ACGT", rig.size(600, 12_000));
    for (scorer, substitution) in METRICS {
        for ((a, b), distance) in a.iter().zip(&b).zip(expected(&a, &b, substitution)).skip(2) {
            let within = |cutoff: f64| {
                fuzzy::score_with_cutoff(&rig.device(), scorer, a, b, cutoff).unwrap()
            };
            assert_eq!(within(distance), Some(distance));
            assert!(distance == 0.0 || within(distance - 1.0).is_none());
        }
    }
}

/// The whole table would take the CPU minutes.
fn a_similar_pair_of_millions(rig: Rig) {
    let rng = &mut rng(5);
    let a = random(rng, b"ACGT", if rig == Rig::Emulator { 100_000 } else { 3_000_000 });
    let mut b = a.clone();
    b.iter_mut().step_by(a.len() / 200).for_each(|symbol| *symbol = b'N');
    assert_eq!(fuzzy::score(&rig.device(), Scorer::Levenshtein, &a, &b), Ok(200.0));
    assert_eq!(lcs::score(&rig.device(), &a, &b).unwrap().indel_distance(), 400);
    let b = edited(rng, b"ACGT", &a, 0.0003);
    assert_eq!(lcs::score(&rig.device(), &a, &b), lcs::score(&Rig::Cpu.device(), &a, &b));
}
