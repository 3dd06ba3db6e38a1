//! The three rules for clusters.

use std::cmp::Reverse;

use rand::RngExt;
use warpwright::Device;
use warpwright::fuzzy::Scorer;
use warpwright::tables::{Clustering, Column, Linker, Records, TfIdf};

use super::{Job, Table};
use crate::rig::{Rig, rng};

on_every_backend!(each_rule_equals_its_definition, many_equal_rows_are_compared_once);

/// The clusters of the rows that are their own `firsts`, by the whole graph of their matches.
fn by_definition(
    rule: Clustering,
    firsts: &[usize],
    counts: &[u64],
    score: impl Fn(usize, usize) -> Option<f64>,
) -> Vec<usize> {
    let total = |row: usize| {
        (0..firsts.len()).filter(|&copy| firsts[copy] == row).map(|copy| counts[copy]).sum::<u64>()
    };
    let totals = Vec::from_iter((0..firsts.len()).map(total));
    let mut order = Vec::from_iter((0..firsts.len()).filter(|&row| firsts[row] == row));
    if rule != Clustering::Connected {
        order.sort_by_key(|&row| Reverse(totals[row]));
    }
    let mut labels = vec![None; firsts.len()];
    for &row in &order {
        if rule == Clustering::Representatives {
            let leaders = order.iter().filter(|&&other| labels[other] == Some(other));
            let scored = leaders.filter_map(|&leader| Some((leader, score(leader, row)?)));
            labels[row] =
                Some(scored.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(row, |best| best.0));
            continue;
        }
        let mut reached = Vec::from_iter(labels[row].is_none().then_some(row));
        while let Some(member) = reached.pop() {
            labels[member] = Some(row);
            let takes = |other: usize| {
                rule == Clustering::Connected || totals[member] >= 2 * totals[other] - 1
            };
            reached.extend(order.iter().filter(|&&other| {
                labels[other].is_none() && takes(other) && score(member, other).is_some()
            }));
        }
    }
    firsts.iter().map(|&first| labels[first].unwrap()).collect()
}

fn each_rule_equals_its_definition(rig: Rig) {
    let rows = rig.size(90, 400);
    let table = Table::random(&mut rng(1), 2, rows);
    let mut random = rng(2);
    let counts = Vec::from_iter((0..rows).map(|_| [1, 1, 1, 2, 3, 9][random.random_range(0..6)]));
    let scorers = [(Scorer::Ratio.into(), 1.0), (TfIdf::new(2).into(), 0.5)];
    for (columns, ways, cutoff) in [(1, 0, 0.75), (1, 1, 0.6), (2, 0, 0.7), (2, 2, 0.55)] {
        let job = Job { left: &table, right: None, scorers: &scorers[..columns], ways };
        let mut scores = vec![None; rows * rows];
        for (a, b, score) in job.expected(&job.all_pairs(), cutoff, Some(rows)) {
            scores[a * rows + b] = Some(score);
        }
        let score = |a: usize, b: usize| scores[a * rows + b];
        let is_copy = |a: usize, b: usize| {
            let is_same = |cells: &Vec<String>| {
                cells[a] == cells[b] || cells[a].trim().is_empty() && cells[b].trim().is_empty()
            };
            score(a, b).is_some()
                && table.columns[..columns].iter().all(is_same)
                && table.keys[..ways].iter().all(|keys| keys[a] == keys[b])
        };
        let firsts = Vec::from_iter(
            (0..rows).map(|row| (0..row).find(|&first| is_copy(first, row)).unwrap_or(row)),
        );
        let mut kept = Vec::new();
        for row in 0..rows {
            if kept.iter().all(|&earlier| score(earlier, row).is_none()) {
                kept.push(row);
            }
        }
        assert!(
            Linker::new()
                .cutoff(cutoff)
                .keep_first(&rig.device(), &job.records())
                .unwrap()
                .kept()
                .eq(kept)
        );
        for rule in [Clustering::Connected, Clustering::Representatives, Clustering::Directional] {
            let dedupe = |records| {
                Linker::new().cutoff(cutoff).dedupe(&rig.device(), &records, rule).unwrap()
            };
            assert_eq!(
                dedupe(job.records()),
                by_definition(rule, &firsts, &vec![1; rows], score),
                "{rule:?} {columns} {ways}"
            );
            assert_eq!(
                dedupe(job.records().counts(&counts).unwrap()),
                by_definition(rule, &firsts, &counts, score),
                "{rule:?} {columns} {ways}"
            );
        }
    }
}

fn many_equal_rows_are_compared_once(rig: Rig) {
    let names = Vec::from_iter((0..200_000).map(|row| ["Bergen", "Bergan", "Oslo", ""][row % 4]));
    let columns =
        [Scorer::Ratio, Scorer::JaroWinkler].map(|scorer| Column::within(&names, scorer).unwrap());
    let labels = Linker::new().cutoff(0.8).dedupe(
        &rig.device(),
        &Records::new(columns).unwrap(),
        Clustering::Connected,
    );
    assert!(labels.unwrap().into_iter().eq((0..names.len()).map(|row| [0, 0, 2, row][row % 4])));
}

#[test]
fn a_chain_joins_only_connected_clusters() {
    let barcodes = ["AAAA", "AAAT", "AATT", "ATTT", "TTTT"];
    let counts = [100, 3, 90, 1, 1];
    let records = Records::new([Column::within(&barcodes, Scorer::Levenshtein).unwrap()]).unwrap();
    let records = records.counts(&counts).unwrap();
    let dedupe = |rule| Linker::new().cutoff(0.75).dedupe(&Device::cpu(), &records, rule).unwrap();
    assert_eq!(dedupe(Clustering::Connected), [0; 5]);
    assert_eq!(dedupe(Clustering::Representatives), [0, 0, 2, 2, 4]);
    assert_eq!(dedupe(Clustering::Directional), [0, 0, 2, 2, 2]);
}
