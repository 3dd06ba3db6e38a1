//! The edits of each metric turn `a` into `b` at the least cost, and a local match has its pair's score.

use warpwright::Device;
use warpwright::fuzzy::{Form, LocalWeights, Metric, Scorer, Search};
use warpwright::lcs::{Edit, EditKind};

use super::{ALPHABETS, family, oracle, text_of, weighted};
use crate::rig::{refusal, rng};

/// Checks that what the edits leave alone is the same in both, in order, and that swaps exchange equal symbols.
fn check_path(edits: &[Edit], a: &[u32], b: &[u32]) {
    let mut kept = [a, b].map(|text| Vec::from_iter(text.iter().copied().map(Some)));
    let mut take = |side: usize, position: u32| kept[side][position as usize].take().unwrap();
    for &Edit { kind, a_position, b_position, .. } in edits {
        match kind {
            EditKind::Delete => _ = take(0, a_position),
            EditKind::Insert => _ = take(1, b_position),
            EditKind::Substitute => assert_ne!(take(0, a_position), take(1, b_position)),
            EditKind::Transpose { a_partner, b_partner } => {
                assert_eq!(take(0, a_position), take(1, b_partner));
                assert_eq!(take(0, a_partner), take(1, b_position));
            }
            _ => unreachable!("{kind:?}"),
        }
    }
    assert!(kept[0].iter().flatten().eq(kept[1].iter().flatten()));
}

#[test]
fn edits_are_a_cheapest_path() {
    let texts = family(&mut rng(1), ALPHABETS[0], [0, 1, 7, 30, 64, 65, 150]);
    for (metric, [insertion, deletion, substitution]) in [
        (Metric::Levenshtein, [1; 3]),
        (Metric::Indel, [1; 3]),
        (Metric::Osa, [1; 3]),
        (Metric::DamerauLevenshtein, [1; 3]),
        (Metric::Hamming, [1; 3]),
        (weighted(2, 3, 4), [2, 3, 4]),
    ] {
        let scorer = Scorer::Metric(metric, Form::Distance);
        for (a, b) in texts.iter().flat_map(|a| texts.iter().map(move |b| (a, b))) {
            let edits = Search::new(scorer).edits(&Device::cpu(), a, b).unwrap();
            check_path(&edits, a, b);
            let costs = edits.iter().map(|edit| match edit.kind {
                EditKind::Insert => insertion,
                EditKind::Delete => deletion,
                _ => substitution,
            });
            assert_eq!(f64::from(costs.sum::<u32>()), oracle::score(scorer, a, b), "{metric:?}");
        }
    }
}

#[test]
fn the_parts_of_a_local_match_have_its_score() {
    let texts = family(&mut rng(2), ALPHABETS[1], [3, 20, 70, 130, 700]);
    let local = Scorer::Metric(Metric::SmithWaterman(LocalWeights::new(3, 2, 1)), Form::Similarity);
    for (scorer, of_parts) in [(Scorer::PartialRatio, Scorer::Ratio), (local, local)] {
        for (a, b) in texts[..8].iter().flat_map(|a| texts.iter().map(move |b| (a, b))) {
            let found = Search::new(scorer).local_match(text_of(a), text_of(b)).unwrap().unwrap();
            assert_eq!(found.score, oracle::score(scorer, a, b), "{scorer:?}");
            if found.score > 0.0 {
                assert_eq!(found.score, oracle::score(of_parts, &a[found.a], &b[found.b]));
            }
        }
    }
}

#[test]
fn other_scorers_are_refused() {
    let mut search = Search::new(Scorer::Jaro);
    assert!(refusal(search.edits(&Device::cpu(), "a", "b")).contains("counts no edits"));
    assert!(refusal(search.local_match("a", "b")).contains("Jaro"));
}
