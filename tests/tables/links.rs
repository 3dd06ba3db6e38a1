//! Cutoffs, top ks, blocks and pairing one to one.

use std::ops::ControlFlow;

use warpwright::fuzzy::{Form, Metric, Scorer, Weights};
use warpwright::tables::{Column, ColumnScorer, Linker, Records, TfIdf};
use warpwright::{Device, Error};

use super::{Job, Pair, Table, assert_same, linker, pairs};
use crate::rig::{Rig, rng};

on_every_backend!(
    every_scorer_serves_as_a_column,
    every_shape_equals_brute_force,
    each_column_has_its_own_score,
    one_to_one_is_greedy_over_all_pairs,
    long_cells_among_short_ones_are_scored,
    equal_means_tie,
    the_best_among_many_equal_rows_are_found_once,
    a_small_memory_gives_the_same_pairs,
    progress_ends_at_its_total_and_can_stop,
);

fn mixed() -> [(ColumnScorer, f64); 3] {
    [
        (Scorer::TokenSetRatio.into(), 2.0),
        (Scorer::JaroWinkler.into(), 1.0),
        (Scorer::Levenshtein.into(), 0.5),
    ]
}

fn with_tfidf() -> [(ColumnScorer, f64); 3] {
    [(Scorer::Ratio.into(), 1.0), (TfIdf::new(3).into(), 4.0), (TfIdf::range(1, 2).into(), 1.0)]
}

fn check(device: &Device, job: &Job, asked: &[(f64, Option<usize>)]) {
    let all = job.all_pairs();
    for &(cutoff, top) in asked {
        let found = pairs(&linker(cutoff, top).link(device, &job.records()).unwrap());
        let what = (job.scorers, job.ways, job.right.is_some(), cutoff, top);
        assert_same(&found, &job.expected(&all, cutoff, top), what);
    }
}

fn every_scorer_serves_as_a_column(rig: Rig) {
    let [left, right] = [1, 2].map(|seed| Table::random(&mut rng(seed), 2, rig.size(24, 300)));
    let options = [Metric::JaroWinkler(0.4), Metric::WeightedLevenshtein(Weights::new(1, 3, 2))];
    let named =
        Scorer::all().filter(|named| named.module == "fuzz" || named.function == "distance");
    for scorer in named
        .map(|named| named.scorer)
        .chain(options.map(|metric| Scorer::Metric(metric, Form::Similarity)))
    {
        let scorers = &[(scorer.into(), 8.0), (Scorer::Ratio.into(), 1.0)];
        check(
            &rig.device(),
            &Job { left: &left, right: Some(&right), scorers, ways: 0 },
            &[(0.5, None), (0.8, None)],
        );
    }
}

fn every_shape_equals_brute_force(rig: Rig) {
    let left = Table::random(&mut rng(3), 3, rig.size(if rig == Rig::Cpu { 200 } else { 30 }, 900));
    let right = Table::random(&mut rng(4), 3, rig.size(150, 1300));
    let asked =
        [(0.75, None), (1.0, None), (0.0, Some(1)), (0.5, Some(3)), (0.0, Some(usize::MAX))];
    let [mixed, with_tfidf] = [mixed(), with_tfidf()];
    for scorers in [&mixed[..], &with_tfidf, &with_tfidf[..1], &with_tfidf[1..2]] {
        for (right, ways) in [(Some(&right), 0), (None, 0), (None, 1), (Some(&right), 2), (None, 2)]
        {
            check(&rig.device(), &Job { left: &left, right, scorers, ways }, &asked);
        }
    }
}

fn each_column_has_its_own_score(rig: Rig) {
    let [left, right] = [5, 6].map(|seed| Table::random(&mut rng(seed), 3, 40));
    let job = Job { left: &left, right: Some(&right), scorers: &with_tfidf(), ways: 0 };
    let links = Linker::new().top(2).link(&rig.device(), &job.records()).unwrap();
    for (at, scores) in links.columns.iter().enumerate() {
        let matrix = job.matrix(at);
        let expected =
            pairs(&links).into_iter().map(|(a, b, _)| matrix[a * right.rows() + b].to_bits());
        assert!(expected.eq(scores.iter().map(|score| score.to_bits())));
        assert!(scores.iter().any(|score| score.is_nan()));
    }
}

fn greedy(mut all: Vec<Pair>) -> Vec<Pair> {
    all.sort_by(|a, b| b.2.total_cmp(&a.2).then((a.0, a.1).cmp(&(b.0, b.1))));
    let mut taken: Vec<Pair> = Vec::new();
    for pair in all {
        if taken.iter().all(|other| other.0 != pair.0 && other.1 != pair.1) {
            taken.push(pair);
        }
    }
    taken.sort_by_key(|pair| pair.0);
    taken
}

fn one_to_one_is_greedy_over_all_pairs(rig: Rig) {
    let mut left = Table::random(&mut rng(7), 3, rig.size(70, 400));
    let right = Table::random(&mut rng(8), 3, rig.size(50, 300));
    // These rows all want the same partners, so most need more than one round.
    left.columns.iter_mut().for_each(|column| column[20..60].fill("ana bel".to_owned()));
    for scorers in [&mixed()[..], &mixed()[..1], &with_tfidf()[1..2]] {
        let job = Job { left: &left, right: Some(&right), scorers, ways: 0 };
        let all = job.all_pairs();
        for (cutoff, top) in [(0.0, None), (0.6, None), (0.0, Some(2))] {
            let found =
                linker(cutoff, top).one_to_one().link(&rig.device(), &job.records()).unwrap();
            assert_same(
                &pairs(&found),
                &greedy(job.expected(&all, cutoff, top)),
                (scorers, cutoff, top),
            );
        }
    }
}

fn long_cells_among_short_ones_are_scored(rig: Rig) {
    let mut table = Table::random(&mut rng(9), 3, 20);
    let text = Table::random(&mut rng(10), 1, rig.size(90, 11_000)).columns[0].join(" ");
    for column in &mut table.columns {
        column[3] = text.clone();
        column[11] = text.replacen("bel", "x", 5);
    }
    for scorers in [&mixed(), &with_tfidf()] {
        check(
            &rig.device(),
            &Job { left: &table, right: None, scorers, ways: 0 },
            &[(0.4, None), (0.0, Some(1))],
        );
    }
}

fn equal_means_tie(rig: Rig) {
    let left = ["aaaaaaaaaa"];
    let right = [["aaaaaabbbb", "aaaaabbbbb"], ["aaaaaaabbb", "aaaaaaaabb"]];
    let columns =
        right.each_ref().map(|right| Column::between(&left, right, Scorer::Ratio).unwrap());
    let links = linker(0.65, Some(2)).link(&rig.device(), &Records::new(columns).unwrap());
    assert_eq!(pairs(&links.unwrap()), [(0, 0, 0.65), (0, 1, 0.65)]);
}

fn the_best_among_many_equal_rows_are_found_once(rig: Rig) {
    let few = Table::random(&mut rng(13), 3, 12);
    let repeated = |rows: usize| {
        let of = |row: usize| row * row % 11;
        let columns =
            few.columns.iter().map(|cells| (0..rows).map(|row| cells[of(row)].clone()).collect());
        Table {
            columns: columns.collect(),
            keys: few.keys.each_ref().map(|keys| (0..rows).map(|row| keys[of(row)]).collect()),
        }
    };
    let [small, large] = [60, 200_000].map(repeated);
    for (right, ways) in [(None, 0), (None, 2), (Some(&few), 1), (Some(&small), 0)] {
        check(
            &rig.device(),
            &Job { left: &small, right, scorers: &with_tfidf(), ways },
            &[(0.0, Some(1)), (0.3, Some(14))],
        );
    }
    let scorers = &mixed();
    let records = Job { left: &large, right: None, scorers, ways: 0 }.records();
    assert_eq!(
        linker(0.0, Some(1)).link(&rig.device(), &records).unwrap().score,
        vec![1.0; 200_000]
    );
}

fn a_small_memory_gives_the_same_pairs(rig: Rig) {
    let table = Table::random(&mut rng(11), 3, 120);
    for scorers in [&mixed(), &with_tfidf()] {
        let job = Job { left: &table, right: None, scorers, ways: 2 };
        check(&rig.limited(300 << 10), &job, &[(0.3, None), (0.0, Some(2))]);
    }
}

fn progress_ends_at_its_total_and_can_stop(rig: Rig) {
    let table = Table::random(&mut rng(12), 3, 30);
    for scorers in [&mixed()[..], &mixed()[..1]] {
        let records = Job { left: &table, right: None, scorers, ways: 0 }.records();
        let mut seen = Vec::new();
        Linker::new()
            .cutoff(0.9)
            .progress(|progress| seen.push(progress))
            .link(&rig.device(), &records)
            .unwrap();
        assert!(seen.is_sorted_by_key(|progress| progress.done));
        assert!(seen.last().is_some_and(|last| last.done == last.total));
        let stopped =
            Linker::new().progress(|_| ControlFlow::Break(())).link(&rig.device(), &records);
        assert_eq!(stopped, Err(Error::Cancelled));
    }
}
