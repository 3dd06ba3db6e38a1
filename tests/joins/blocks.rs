//! With blocking keys, only the records whose keys are equal are compared.

use rand::RngExt;
use warpwright::_internal::IndexChoice::{self, Always, Never};
use warpwright::Device;
use warpwright::fuzzy::{Candidates, Form, Metric, Scorer, Search, Weights};
use warpwright::lcs::Sequences;

use super::{assert_same, by_brute_force, families, search};
use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    small_blocks_for_every_scorer,
    a_huge_block_among_tiny_ones,
    long_records_in_blocks,
    blocks_in_little_memory
);

type Asked = (Scorer, Option<f64>, Option<usize>);

/// Checks the search within `texts`, and that of their first half among them.
fn check(
    device: &Device,
    asked: Asked,
    index: IndexChoice,
    texts: &[String],
    keys: &[Option<u32>],
) {
    let mut search = search(asked.0, asked.1, asked.2).index(index);
    let same = |q: usize, t: usize| keys[q].is_some() && keys[q] == keys[t];
    let found = search.matches(device, &Candidates::within_by(texts, keys).unwrap());
    assert_same(found, &by_brute_force(asked, None, texts, same), (asked, index));

    let half = texts.len() / 2;
    let found = search
        .matches(device, &Candidates::grid_by(&texts[..half], &keys[..half], texts, keys).unwrap());
    assert_same(found, &by_brute_force(asked, Some(&texts[..half]), texts, same), (asked, index));
}

fn random_keys(count: usize, kinds: u32) -> Vec<Option<u32>> {
    let rng = &mut rng(1);
    (0..count).map(|_| rng.random_range(..=kinds).checked_sub(1)).collect()
}

fn small_blocks_for_every_scorer(rig: Rig) {
    let texts = families(
        &mut rng(2),
        "abc é",
        &[0, 3, 8, 15],
        if rig == Rig::Emulator { 5 } else { 70 },
        4,
    );
    let keys = random_keys(texts.len(), 3);
    let weighted = Scorer::Metric(
        Metric::WeightedLevenshtein(Weights::new(1, 3, 2)),
        Form::NormalizedSimilarity,
    );
    let all =
        Scorer::all().filter(|one| one.module == "fuzz" || one.function == "normalized_similarity");
    for scorer in all.map(|one| one.scorer).chain([weighted]) {
        let cutoff = Some(0.7 * scorer.highest());
        for (cutoff, top) in [(cutoff, None), (None, Some(2))] {
            check(&rig.device(), (scorer, cutoff, top), Never, &texts, &keys);
        }
        check(&rig.device(), (scorer, cutoff, None), Always(2), &texts, &keys);
    }
}

fn a_huge_block_among_tiny_ones(rig: Rig) {
    let texts = families(
        &mut rng(3),
        "abcdefgh",
        &[5, 6, 7, 8, 9],
        if rig == Rig::Emulator { 130 } else { 400 },
        5,
    );
    let keys = Vec::from_iter(
        (0..texts.len() as u32).map(|i| Some(if i % 5 == 0 { 1 + i / 20 } else { 0 })),
    );
    for asked in [
        (Scorer::Ratio, Some(80.0), None),
        (Scorer::Levenshtein, None, Some(1)),
        (Scorer::JaroWinkler, Some(0.95), Some(3)),
    ] {
        check(&rig.device(), asked, Never, &texts, &keys);
    }
    check(&rig.device(), (Scorer::Levenshtein, None, Some(2)), Always(1), &texts, &keys);
}

fn long_records_in_blocks(rig: Rig) {
    let longest = if rig == Rig::Emulator { 900 } else { 5000 };
    let texts = families(&mut rng(4), "abcd ", &[5, 40, 600, longest], 2, 9);
    let keys = Vec::from_iter((0..texts.len() as u32).map(|i| Some(i % 4 / 2)));
    for scorer in [Scorer::Ratio, Scorer::JaroWinkler, Scorer::PartialRatio] {
        check(&rig.device(), (scorer, None, None), Never, &texts, &keys);
    }
}

fn blocks_in_little_memory(rig: Rig) {
    let texts = families(&mut rng(5), "abcd", &[30; 20], 30, 3);
    let keys = random_keys(texts.len(), 40);
    for (top, index) in [(None, Never), (Some(2), Never), (None, Always(1)), (Some(1), Always(1))] {
        check(&rig.limited(64 << 10), (Scorer::Levenshtein, Some(3.0), top), index, &texts, &keys);
    }
}

#[test]
fn pairs_of_different_keys_have_no_score() {
    let device = Device::cpu();
    let targets = Sequences::new(&device, &["ab", "ab", "ab"]).unwrap();
    let keys = [Some("x"), None, Some("y")];
    let candidates =
        Candidates::grid_by(&["a", "a", "a"], &[Some("y"), None, Some("z")], &targets, &keys)
            .unwrap();
    let mut expected = vec![None; 9];
    expected[2] = Some(1.0);
    assert_eq!(Search::new(Scorer::Levenshtein).scores(&device, &candidates), Ok(expected));
}

#[test]
fn records_are_grouped_and_dropped_within_their_blocks() {
    let names = ["cold", "cord", "cold", "cold", "cold", "cold"];
    let keys = [Some(1), Some(1), Some(2), None, None, Some(2)];
    let mut search = Search::new(Scorer::Levenshtein).cutoff(1.0);
    assert_eq!(
        search
            .groups_of(&Device::cpu(), &Candidates::within_by(&names, &keys).unwrap())
            .unwrap()
            .labels(),
        Ok(vec![0, 0, 2, 3, 4, 2])
    );
    assert!(
        search
            .keep_first_of(&Device::cpu(), &Candidates::within_by(&names, &keys).unwrap())
            .unwrap()
            .kept()
            .eq([0, 2, 3, 4])
    );
    assert_eq!(
        search
            .groups_of(&Device::cpu(), &Candidates::within_by(&names, &[None::<u8>; 6]).unwrap())
            .unwrap()
            .labels(),
        Ok(Vec::from_iter(0..6))
    );
}

#[test]
fn each_record_needs_a_key() {
    assert!(refusal(Candidates::within_by(&["a", "b"], &[Some(1)])).contains("keys"));
    assert!(
        refusal(Candidates::grid_by(&["a"], &[], &["b"], &[Some(1)]))
            .contains("keys of the queries")
    );
}

#[test]
fn many_tiny_blocks() {
    let texts = Vec::from_iter((0..30_000).map(|i| "ab".repeat(i % 3)));
    let keys = Vec::from_iter((0..texts.len()).map(|i| Some(i / 3)));
    let blocks = Candidates::within_by(&texts, &keys).unwrap();
    let found = Search::new(Scorer::Levenshtein).matches(&Device::cpu(), &blocks);
    let of_block = |at: usize| [(at, at + 1, 2.0), (at, at + 2, 4.0), (at + 1, at + 2, 2.0)];
    assert_same(found, &Vec::from_iter((0..texts.len()).step_by(3).flat_map(of_block)), "");
}
