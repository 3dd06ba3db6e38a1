//! An index changes no match.

use std::ops::ControlFlow;

use rand::RngExt;
use warpwright::_internal::IndexChoice::{Always, Never};
use warpwright::fuzzy::Form::{self, *};
use warpwright::fuzzy::{Metric, Scorer, Search};
use warpwright::lcs::{self, Sequences};
use warpwright::{DeviceOptions, Error};

use super::{assert_same, by_brute_force, edited, families, random, search};
use crate::rig::{Rig, rng};

on_every_backend!(
    every_scorer_at_the_edges_of_lengths_and_cutoffs,
    shared_starts_ends_and_words,
    long_reads,
    the_best_without_a_cutoff,
    a_prepared_collection_serves_other_cutoffs_and_queries,
    collections_larger_than_memory_go_in_parts,
    a_search_can_be_stopped,
);

const METRICS: [Metric; 5] =
    [Metric::Levenshtein, Metric::Osa, Metric::Hamming, Metric::Indel, Metric::Lcs];

fn cutoffs(form: Form) -> [f64; 3] {
    match form {
        Distance => [0.0, 1.0, 3.0],
        Similarity => [3.0, 9.0, 19.0],
        NormalizedDistance => [0.1, 0.125, 1.0 / 3.0],
        _ => [1.0, 0.9, 0.75],
    }
}

fn every_scorer_at_the_edges_of_lengths_and_cutoffs(rig: Rig) {
    let device = rig.device();
    let forms = [Distance, Similarity, NormalizedDistance, NormalizedSimilarity];
    let metrics = METRICS
        .iter()
        .flat_map(|&metric| forms.map(|form| (Scorer::Metric(metric, form), cutoffs(form))));
    let ratios = [Scorer::Ratio, Scorer::QRatio, Scorer::TokenSortRatio]
        .map(|ratio| (ratio, [100.0, 90.0, 80.0]));
    let cases =
        metrics.chain(ratios).flat_map(|(scorer, cutoffs)| cutoffs.map(|cutoff| (scorer, cutoff)));
    let mut matches = 0;
    for (case, (scorer, cutoff)) in cases.enumerate() {
        let rng = &mut rng(case as u64);
        let alphabet = ["ab", "ACGT", "abcdefgh ", "é中😀\0 "][case % 4];
        let relatives = if rig == Rig::Emulator { 3 } else { 24 };
        let texts =
            families(rng, alphabet, &[0, 1, 2, 3, 4, 5, 7, 8, 10, 16, 20, 33], relatives, 4);
        let queries =
            Vec::from_iter(texts.iter().step_by(2).map(|text| edited(rng, alphabet, text, 1)));
        let asked = (scorer, Some(cutoff), None);
        let within = by_brute_force(asked, None, &texts, |_, _| true);
        let between = by_brute_force(asked, Some(&queries), &texts, |_, _| true);
        matches += within.len();
        for segments in (1..=3).filter(|m| rig != Rig::Emulator || case / 3 % 3 == m - 1) {
            let mut search = Search::new(scorer).cutoff(cutoff).index(Always(segments));
            assert_same(search.run_within(&device, &texts), &within, (asked, segments));
            assert_same(search.run(&device, &queries, &texts), &between, (asked, segments));
        }
    }
    assert!(matches > 2000);
}

fn shared_starts_ends_and_words(rig: Rig) {
    let rng = &mut rng(1);
    let count = if rig == Rig::Cpu { 2500 } else { rig.size(150, 4000) };
    let url = |_| {
        let site = ["https://www.example.org/items/", "http://a.example/", ""]
            [rng.random_range(..3_usize)];
        let len = rng.random_range(2..5);
        format!("{site}{}/index.html", random(rng, "0123456789", len))
    };
    let urls = Vec::from_iter((0..count).map(url));
    for (scorer, cutoff) in [(Scorer::Levenshtein, 1.0), (Scorer::Ratio, 96.0)] {
        let expected = by_brute_force((scorer, Some(cutoff), None), None, &urls, |_, _| true);
        for segments in 1..=3 {
            let found = Search::new(scorer)
                .cutoff(cutoff)
                .index(Always(segments))
                .run_within(&rig.device(), &urls);
            assert_same(found, &expected, (scorer, segments));
        }
    }
}

/// These are past the limits of the sketches and of the band, and share their classes of lengths.
fn long_reads(rig: Rig) {
    let lens: &[usize] =
        if rig == Rig::Emulator { &[300, 700] } else { &[150, 300, 700, 1500, 4090, 4200] };
    for (edits, relatives) in [(3, 2), (30, 3)] {
        let texts = families(&mut rng(2), "ACGT", lens, relatives, edits);
        let scorers = METRICS.map(|metric| (Scorer::Metric(metric, Distance), edits as f64));
        for (scorer, cutoff) in
            scorers.into_iter().chain([(Scorer::Ratio, 97.0), (Scorer::NormalizedLevenshtein, 0.9)])
        {
            let expected = by_brute_force((scorer, Some(cutoff), None), None, &texts, |_, _| true);
            let found = Search::new(scorer)
                .cutoff(cutoff)
                .index(Always(2))
                .run_within(&rig.device(), &texts);
            assert_same(found, &expected, (scorer, cutoff));
        }
    }
}

fn the_best_without_a_cutoff(rig: Rig) {
    let rng = &mut rng(3);
    let mut texts =
        families(rng, "abcdef", &[4, 9, 12, 15, 20], if rig == Rig::Emulator { 8 } else { 60 }, 3);
    texts.extend((0..20).map(|len| random(rng, "abcdef", len)));
    let queries = Vec::from_iter(texts.iter().map(|text| edited(rng, "abcdef", text, 1)));
    let osa = Scorer::Metric(Metric::Osa, NormalizedSimilarity);
    for (scorer, cutoff) in [
        (Scorer::Ratio, None),
        (Scorer::Levenshtein, None),
        (Scorer::Ratio, Some(70.0)),
        (osa, None),
    ] {
        for k in [1, 3, 500] {
            let asked = (scorer, cutoff, Some(k));
            let mut search = search(scorer, cutoff, Some(k)).index(Always(2));
            let expected = by_brute_force(asked, Some(&queries), &texts, |_, _| true);
            assert_same(search.run(&rig.device(), &queries, &texts), &expected, asked);
            let expected = by_brute_force(asked, None, &texts, |_, _| true);
            assert_same(search.run_within(&rig.device(), &texts), &expected, asked);
        }
    }
}

fn a_prepared_collection_serves_other_cutoffs_and_queries(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let texts = families(&mut rng(4), "abcd", &[6, 12, 18], 20, 3);
    let prepared = Sequences::new(&device, &texts).unwrap();
    let longer = Vec::from_iter(texts.iter().map(|text| format!("{text}abcdab")));
    let count = Scorer::Metric(Metric::Levenshtein, Similarity);
    let indel = Scorer::Metric(Metric::Indel, Distance);
    let asked =
        [(Scorer::Levenshtein, 1.0), (Scorer::Levenshtein, 2.0), (indel, 2.0), (count, 11.0)];
    for (scorer, cutoff) in asked {
        for queries in [&texts[..1], &texts, &longer] {
            let expected =
                by_brute_force((scorer, Some(cutoff), None), Some(queries), &texts, |_, _| true);
            let found = Search::new(scorer)
                .cutoff(cutoff)
                .index(Always(2))
                .run(&device, queries, &prepared);
            assert_same(found, &expected, (scorer, cutoff));
        }
    }
    drop(prepared);
    assert_eq!(device.memory_in_use(), 0);
}

fn collections_larger_than_memory_go_in_parts(rig: Rig) {
    let texts =
        families(&mut rng(5), "ACGT", &[16; 60], if rig == Rig::Emulator { 5 } else { 30 }, 3);
    for top in [None, Some(2)] {
        let asked = (Scorer::Levenshtein, Some(2.0), top);
        let found = search(asked.0, asked.1, top)
            .index(Always(2))
            .run_within(&rig.limited(96 << 10), &texts);
        assert_same(found, &by_brute_force(asked, None, &texts, |_, _| true), asked);
    }
}

fn a_search_can_be_stopped(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let texts = families(&mut rng(6), "ACGT", &[16; 20], 5, 2);
    let search = lcs::Search::new().cutoff(0.9).index(Always(2));
    let found = search.progress(|_| ControlFlow::Break(())).run_within(&device, &texts);
    assert_eq!((found, device.memory_in_use()), (Err(Error::Cancelled), 0));
}

/// The emulator stands for a small GPU, and tells which kernels ran.
#[test]
fn the_planner_takes_an_index_only_where_it_pays_and_a_prepared_collection_keeps_it() {
    let device = Rig::Emulator.fresh(DeviceOptions::new());
    let count =
        |kernel: &str| device.faults().launches().iter().filter(|&&name| name == kernel).count();
    let rng = &mut rng(7);
    let barcodes = Vec::from_iter((0..30_000).map(|_| random(rng, "ACGT", 16)));
    let mut search = Search::new(Scorer::Levenshtein).cutoff(1.0);
    search.run_within(&device, &barcodes[..50]).unwrap();
    assert_eq!(count("index_find"), 0);

    let prepared = Sequences::new(&device, &barcodes).unwrap();
    for queries in [&barcodes[..20_000], &barcodes[100..3000]] {
        let expected = Search::new(Scorer::Levenshtein).cutoff(1.0).index(Never).run(
            &Rig::Cpu.device(),
            queries,
            &barcodes,
        );
        assert_eq!(search.run(&device, queries, &prepared), expected);
    }
    let probed = count("index_find");
    assert!(probed >= 2);
    // The same index serves a top k, and a tighter cutoff.
    let best = search.top(1).cutoff(0.0).run(&device, &barcodes[..3000], &prepared).unwrap();
    assert!(best.len() == 3000 && count("index_find") > probed);
    assert_eq!(count("index_fill"), 1);
}

/// Brute force would take hours.
#[test]
fn a_large_join_is_planned_with_an_index() {
    let rng = &mut rng(8);
    let names =
        Vec::from_iter((0..300_000).map(|_| {
            format!("https://www.example.org/{}.html", random(rng, "abcdefghijklmnop", 12))
        }));
    let typed = Vec::from_iter(names.iter().map(|name| edited(rng, "xyz", name, 1)));
    let best = Search::new(Scorer::Levenshtein)
        .cutoff(2.0)
        .run(&Rig::Cpu.device(), &typed, &names)
        .unwrap();
    assert_eq!(best.iter().filter(|found| found.query == found.target).count(), names.len());
}

/// With so many edits, neither filter rejects a target that only shares a bucket.
#[test]
fn unrelated_long_reads_are_no_candidates() {
    let device = Rig::Emulator.fresh(DeviceOptions::new());
    let rng = &mut rng(9);
    let reads = Vec::from_iter((0..30).map(|_| random(rng, "ACGT", 1000)));
    let mut search = Search::new(Scorer::Levenshtein).cutoff(30.0).index(Always(1));
    assert_eq!(search.run_within(&device, &reads), Ok(Vec::new()));
    assert!(!device.faults().launches().contains(&"route"));
}
