//! The cosine of TF-IDF vectors.

use std::collections::HashMap;

use rand::RngExt;
use warpwright::Device;
use warpwright::tables::{Column, Linker, Records, TfIdf};

use super::{Table, linker, pairs};
use crate::rig::{Rig, rng};

on_every_backend!(
    cosines_follow_the_definition,
    equal_texts_score_exactly_one_however_long,
    a_search_over_many_ranges_equals_that_of_the_cpu,
);

fn counts(text: &str, [shortest, longest]: [usize; 2]) -> HashMap<String, f64> {
    let mut counts = HashMap::new();
    for word in text.to_lowercase().split_whitespace() {
        let word = Vec::from_iter(format!(" {word} ").chars());
        for n in shortest..=longest {
            for gram in word.windows(n.min(word.len())) {
                *counts.entry(String::from_iter(gram)).or_default() += 1.0;
            }
            if n >= word.len() {
                break;
            }
        }
    }
    counts
}

fn vectors(texts: &[&String], lengths: [usize; 2]) -> Vec<HashMap<String, f64>> {
    let all = Vec::from_iter(texts.iter().map(|text| counts(text, lengths)));
    let present = all.iter().filter(|counts| !counts.is_empty()).count() as f64;
    let rarity = |gram: &String| {
        let having = all.iter().filter(|counts| counts.contains_key(gram)).count() as f64;
        ((1.0 + present) / (1.0 + having)).ln() + 1.0
    };
    let vector = |counts: &HashMap<String, f64>| {
        let weights =
            Vec::from_iter(counts.iter().map(|(gram, count)| (gram.clone(), count * rarity(gram))));
        let norm = weights.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        weights.into_iter().map(|(gram, weight)| (gram, weight / norm)).collect()
    };
    all.iter().map(vector).collect()
}

fn random_words(seed: u64, words: usize) -> String {
    let mut rng = rng(seed);
    let mut word =
        |_| String::from_iter((0..rng.random_range(1..9)).map(|_| rng.random_range('a'..='z')));
    Vec::from_iter((0..words).map(&mut word)).join(" ")
}

fn cosines_follow_the_definition(rig: Rig) {
    let [mut left, mut right] =
        [1, 2].map(|seed| Table::random(&mut rng(seed), 1, 40).columns.remove(0));
    left.extend(["ΟΔΟΣ İstanbul".to_owned(), random_words(1, 120)]);
    right.extend(["οδος\u{a0}istanbul".to_owned(), random_words(1, 90)]);
    for lengths in [[3, 3], [1, 1], [2, 5], [6, 6]] {
        let all = vectors(&Vec::from_iter(left.iter().chain(&right)), lengths);
        let (a, b) = all.split_at(left.len());
        let column = Column::between(&left, &right, TfIdf::range(lengths[0], lengths[1])).unwrap();
        let found =
            pairs(&Linker::new().link(&rig.device(), &Records::new([column]).unwrap()).unwrap());
        let present =
            |side: &[HashMap<_, _>]| side.iter().filter(|vector| !vector.is_empty()).count();
        assert_eq!(found.len(), present(a) * present(b));
        for (i, j, score) in found {
            let cosine: f64 =
                a[i].iter().filter_map(|(gram, weight)| Some(weight * b[j].get(gram)?)).sum();
            assert!(
                (score - cosine).abs() < 6e-7,
                "{:?} {:?}: {score}, not {cosine}",
                left[i],
                right[j]
            );
        }
    }
}

fn equal_texts_score_exactly_one_however_long(rig: Rig) {
    let texts = Vec::from_iter(
        [1, 7, 300, rig.size(2000, 100_000)].map(|words| random_words(words as u64, words)),
    );
    let records = Records::new([Column::between(&texts, &texts, TfIdf::new(5)).unwrap()]).unwrap();
    let found = pairs(&linker(1.0, None).link(&rig.device(), &records).unwrap());
    assert_eq!(found, [0, 1, 2, 3].map(|row| (row, row, 1.0)));
}

fn a_search_over_many_ranges_equals_that_of_the_cpu(rig: Rig) {
    let count = rig.size(if rig == Rig::Cpu { 9000 } else { 700 }, 60_000);
    let right = Vec::from_iter((0..count).map(|row| random_words(row as u64 % 5000, 1 + row % 3)));
    let left = Vec::from_iter((0..20).map(|row| random_words(row * 7, 1 + row as usize % 2 * 60)));
    let records = Records::new([Column::between(&left, &right, TfIdf::new(2)).unwrap()]).unwrap();
    let mut all = pairs(&Linker::new().link(&Device::cpu(), &records).unwrap());
    all.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.total_cmp(&a.2)));
    for k in [1, 7, count / 4] {
        let expected = Vec::from_iter(all.chunks(count).flat_map(|own| &own[..k]).copied());
        super::assert_same(
            &pairs(&linker(0.0, Some(k)).link(&rig.device(), &records).unwrap()),
            &expected,
            k,
        );
    }
}
