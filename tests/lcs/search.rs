//! Searches return what filtering and sorting the whole matrix would.

use std::ops::ControlFlow;

use rand::RngExt;
use warpwright::lcs::{Match, Search, Sequences};

use super::{plain, random};
use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    a_score_equal_to_the_cutoff_passes,
    cutoffs_and_top_k,
    within_a_collection,
    in_pieces_when_memory_is_short,
    more_matches_than_are_held_at_once,
    progress_rises_to_the_total,
    bad_cutoffs_are_refused,
);

type Row = (usize, usize, u32);

fn rows(matches: Vec<Match>) -> Vec<Row> {
    matches.into_iter().map(|found| (found.query, found.target, found.score.lcs)).collect()
}

/// Mostly short sequences with many ties, and a few that no tile takes.
fn sequences(seed: u64, count: usize) -> Vec<Vec<u8>> {
    let rng = &mut rng(seed);
    let lens: Vec<usize> = (0..count)
        .map(|i| if i % 97 == 5 { 1030 + i % 50 } else { rng.random_range(0..14) })
        .collect();
    lens.into_iter().map(|len| random(rng, b"abc", len)).collect()
}

/// The cutoff is in hundredths, so that this needs no floating point.
fn expected(
    queries: &[Vec<u8>],
    targets: &[Vec<u8>],
    cutoff: u64,
    top: Option<usize>,
    keep: fn(usize, usize) -> bool,
) -> Vec<Row> {
    let mut all = Vec::new();
    for (q, query) in queries.iter().enumerate() {
        let fraction = |&(_, t, lcs): &Row| match query.len() + targets[t].len() {
            0 => (1, 1),
            total => (2 * u64::from(lcs), total as u64),
        };
        let mut found: Vec<Row> = (0..targets.len())
            .filter(|&t| keep(q, t))
            .map(|t| (q, t, plain(query, &targets[t])))
            .collect();
        found.retain(|row| 100 * fraction(row).0 >= cutoff * fraction(row).1);
        if let Some(k) = top {
            found.sort_by(|a, b| {
                (fraction(b).0 * fraction(a).1).cmp(&(fraction(a).0 * fraction(b).1))
            });
            found.truncate(k);
        }
        all.extend(found);
    }
    all
}

fn search<'a>(cutoff: u64, top: Option<usize>) -> Search<'a> {
    top.into_iter().fold(Search::new().cutoff(cutoff as f64 / 100.0), Search::top)
}

const SETTINGS: [(u64, Option<usize>); 8] = [
    (0, None),
    (60, None),
    (80, None),
    (100, None),
    (0, Some(0)),
    (0, Some(1)),
    (70, Some(5)),
    (0, Some(usize::MAX)),
];

fn a_score_equal_to_the_cutoff_passes(rig: Rig) {
    let run =
        |cutoff| rows(Search::new().cutoff(cutoff).run(&rig.device(), ["bc"], ["bca"]).unwrap());
    assert_eq!(run(0.8), [(0, 0, 2)]);
    assert_eq!(run(0.8_f64.next_up()), []);
}

fn cutoffs_and_top_k(rig: Rig) {
    let device = rig.device();
    let queries = sequences(1, 12);
    let targets = sequences(2, 4500);
    let uploaded = Sequences::new(&device, &targets).unwrap();
    for (cutoff, top) in SETTINGS {
        let found = rows(search(cutoff, top).run(&device, &queries[..5], &uploaded).unwrap());
        assert_eq!(
            found,
            expected(&queries[..5], &targets, cutoff, top, |_, _| true),
            "{cutoff} {top:?}"
        );
        let found = rows(search(cutoff, top).run(&device, &queries, &targets[..200]).unwrap());
        assert_eq!(
            found,
            expected(&queries, &targets[..200], cutoff, top, |_, _| true),
            "{cutoff} {top:?}"
        );
    }
}

fn within_a_collection(rig: Rig) {
    let all = sequences(3, 110);
    for (cutoff, top) in SETTINGS {
        let keep = if top.is_some() { |q, t| q != t } else { |q, t| q < t };
        let found = rows(search(cutoff, top).run_within(&rig.device(), &all).unwrap());
        assert_eq!(found, expected(&all, &all, cutoff, top, keep), "{cutoff} {top:?}");
    }
}

fn in_pieces_when_memory_is_short(rig: Rig) {
    let device = rig.limited(8 << 10);
    let all = sequences(4, 330);
    let found = rows(search(70, None).run_within(&device, &all).unwrap());
    assert_eq!(found, expected(&all, &all, 70, None, |q, t| q < t));
    let found = rows(search(0, Some(3)).run_within(&device, &all[6..102]).unwrap());
    assert_eq!(found, expected(&all[6..102], &all[6..102], 0, Some(3), |q, t| q != t));
    let found = rows(search(100, None).run(&device, ["a"], ["a", "b"].repeat(1000)).unwrap());
    assert!(found.into_iter().eq((0..1000).map(|i| (0, 2 * i, 1))));
    assert_eq!(device.memory_in_use(), 0);
}

fn more_matches_than_are_held_at_once(rig: Rig) {
    let count = 2100;
    let all = vec!["a"; 2100];
    let (mut next, mut largest) = (0, 0);
    let receive = |matches: &[Match]| {
        for found in matches {
            assert_eq!((found.query * count + found.target, found.score.lcs), (next, 1));
            next += 1;
        }
        largest = largest.max(matches.len());
        ControlFlow::Continue(())
    };
    Search::new().stream(&rig.device(), &all, &all, receive).unwrap();
    assert_eq!(next, count * count);
    assert!(largest <= next / 2);
}

fn progress_rises_to_the_total(rig: Rig) {
    let device = rig.limited(16 << 10);
    let all = sequences(5, 200);
    let mut reports = Vec::new();
    Search::new()
        .cutoff(0.5)
        .progress(|progress| reports.push((progress.done, progress.total)))
        .run_within(&device, &all)
        .unwrap();
    assert!(reports.len() > 2 && reports.is_sorted());
    assert_eq!(reports.last(), Some(&(19_900, 19_900)));

    let mut calls = 0;
    let stop = |_: &[Match]| {
        calls += 1;
        ControlFlow::Break(())
    };
    Search::new().stream_within(&device, &all, stop).unwrap();
    assert_eq!(calls, 1);
}

fn bad_cutoffs_are_refused(rig: Rig) {
    for cutoff in [-0.1, 80.0, f64::NAN] {
        assert!(
            refusal(Search::new().cutoff(cutoff).run(&rig.device(), ["a"], ["a"]))
                .contains("from 0 to 1")
        );
    }
}
