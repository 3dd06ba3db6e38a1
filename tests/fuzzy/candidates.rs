//! Each source of candidates gives the same scores and matches, as any type.

use std::ops::ControlFlow;

use rand::RngExt;
use warpwright::Device;
use warpwright::fuzzy::Scorer::*;
use warpwright::fuzzy::{Candidates, Search};
use warpwright::lcs::{self, Sequences};

use super::{ALPHABETS, Expected, best_first, every_kind, family, texts_of, triples};
use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    a_list_is_scored_from_the_host_and_from_the_device,
    the_matches_of_a_list_are_in_the_usual_order,
    a_list_needs_no_room_for_its_collections,
    a_matrix_has_its_cutoff_however_many_pass,
    the_scores_within_a_collection_are_its_upper_triangle,
);

fn random_pairs(count: usize, texts: usize) -> Vec<(usize, usize)> {
    let rng = &mut rng(1);
    (0..count).map(|_| (rng.random_range(..texts), rng.random_range(..texts))).collect()
}

fn a_list_is_scored_from_the_host_and_from_the_device(rig: Rig) {
    let device = rig.device();
    for alphabet in [ALPHABETS[1], ALPHABETS[2]] {
        let texts = family(&mut rng(2), alphabet, [0, 1, 5, 9, 20, 40]);
        let strings = texts_of(&texts);
        let uploaded = Sequences::new(&device, &strings).unwrap();
        let pairs = random_pairs(300, texts.len());
        for scorer in every_kind() {
            let table = Expected::new(scorer, &texts);
            let cutoff = table.cutoffs()[2];
            let expected =
                pairs.iter().map(|&(query, target)| table.passing(query, target, cutoff));
            let expected = Ok(expected.collect());
            let mut search = Search::new(scorer).cutoff(cutoff);
            for list in [
                Candidates::list(&strings, &uploaded, &pairs),
                Candidates::list(&uploaded, &strings, &pairs),
            ] {
                assert_eq!(search.scores(&device, &list.unwrap()), expected, "{scorer:?}");
            }
        }
    }
}

fn the_matches_of_a_list_are_in_the_usual_order(rig: Rig) {
    let texts = family(&mut rng(3), ALPHABETS[0], [0, 3, 4, 5, 6, 7]);
    let strings = texts_of(&texts);
    let pairs = random_pairs(90, texts.len());
    let list = Candidates::list(&strings, &strings, &pairs).unwrap();
    for scorer in [Levenshtein, WRatio] {
        let table = Expected::new(scorer, &texts);
        let cutoff = table.cutoffs()[2];
        let passing = |&(q, t): &(usize, usize)| Some((q, t, table.passing(q, t, cutoff)?));
        let mut expected = Vec::from_iter(pairs.iter().filter_map(passing));
        expected.sort_by_key(|found| (found.0, found.1));
        let mut search = Search::new(scorer).cutoff(cutoff);
        assert_eq!(triples(search.matches(&rig.device(), &list).unwrap()), expected);

        expected.sort_by(|a, b| a.0.cmp(&b.0).then(best_first(scorer, a.2, b.2)));
        let best = expected.chunk_by(|a, b| a.0 == b.0).flat_map(|own| own.iter().take(2).copied());
        let found = search.top(2).matches(&rig.device(), &list).unwrap();
        assert_eq!(triples(found), Vec::from_iter(best));
    }
}

fn a_list_needs_no_room_for_its_collections(rig: Rig) {
    let texts = Vec::from_iter((0..2000).map(|i| "ab".repeat(i % 100)));
    let pairs = random_pairs(600, texts.len());
    let list = Candidates::list(&texts, &texts, &pairs).unwrap();
    let scores = lcs::Search::new().scores(&rig.limited(32 << 10), &list).unwrap();
    let lengths = scores.iter().map(|score| score.unwrap().lcs as usize);
    assert!(lengths.eq(pairs.iter().map(|(q, t)| 2 * (q % 100).min(t % 100))));
}

fn a_matrix_has_its_cutoff_however_many_pass(rig: Rig) {
    let texts = family(&mut rng(4), ALPHABETS[1], (0..92).map(|i| 3 + i % 7));
    let strings = texts_of(&texts);
    let grid = Candidates::grid(&strings, &strings).unwrap();
    let n = texts.len();
    for scorer in [Ratio, Levenshtein, JaroWinkler] {
        let table = Expected::new(scorer, &texts);
        for cutoff in table.cutoffs() {
            let as_cell = |score: Option<f64>| score.map_or(-1.0, |score| score as f32);
            let mut matrix = vec![0.0; n * n];
            let mut last = 0;
            let search = Search::new(scorer).cutoff(cutoff);
            let filled = search.progress(|progress| last = progress.done).scores_into(
                &rig.device(),
                &grid,
                &mut matrix,
                as_cell,
            );
            assert_eq!((filled, last), (Ok(()), (n * n) as u64));
            let expected = (0..n * n).map(|i| as_cell(table.passing(i / n, i % n, cutoff)));
            assert!(matrix.into_iter().eq(expected), "{scorer:?} at {cutoff}");
        }
    }
}

fn the_scores_within_a_collection_are_its_upper_triangle(rig: Rig) {
    let within = Candidates::within(&["a", "ab", "abc", "abcdef"]).unwrap();
    let scores = Search::new(Levenshtein).cutoff(4.0).scores(&rig.device(), &within);
    assert_eq!(scores, Ok(vec![Some(1.0), Some(2.0), None, Some(1.0), Some(4.0), Some(3.0)]));
}

#[test]
fn bad_candidates_are_named() {
    let names = ["a", "b"];
    assert_eq!(
        refusal(Candidates::list(&names, &names[..1], &[(1, 0), (0, 1)])),
        "pair 1 is (0, 1), but there are 2 queries and 1 targets"
    );
    let zip = Candidates::zip(&names, &names).unwrap();
    assert!(refusal(Search::new(Ratio).top(1).scores(&Device::cpu(), &zip)).contains("top k"));
    let mut stopped = Search::new(Ratio).progress(|_| ControlFlow::Break(()));
    assert_eq!(stopped.scores(&Device::cpu(), &zip), Err(warpwright::Error::Cancelled));
}
