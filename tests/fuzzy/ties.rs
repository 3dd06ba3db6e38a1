//! A pair whose exact score equals the cutoff passes, in every call, and is reported at the cutoff.

use warpwright::fuzzy::Scorer::{self, *};
use warpwright::fuzzy::{self, Candidates, Form, Search};

use super::triples;
use crate::rig::Rig;

on_every_backend!(
    a_tie_passes_in_every_call,
    every_fraction_passes_itself,
    ties_go_to_the_lower_index
);

fn a_tie_passes_in_every_call(rig: Rig) {
    let device = rig.device();
    let jaro_distance = Metric(fuzzy::Metric::JaroWinkler(0.0), Form::Distance);
    let ties = [
        (NormalizedLevenshtein, "abcde", "avwxy", 0.2),
        (Metric(fuzzy::Metric::Hamming, Form::NormalizedSimilarity), "abcde", "avwxy", 0.2),
        (Ratio, "abcde", "avwxy", 20.0),
        (WRatio, "abcde", "avwxy", 20.0),
        (PartialRatio, "abcdefghij", "zzzzzzzzzzdzzfzzzzzzzzzz", 20.0),
        (Jaro, "a", "axxxx", 11.0 / 15.0),
        (jaro_distance, "abcdefg", "abcdefgxxx", 0.1),
    ];
    for (scorer, a, b, cutoff) in ties {
        let rounded = fuzzy::score(&device, scorer, a, b).unwrap();
        let is_worse = if scorer.is_distance() { rounded > cutoff } else { rounded < cutoff };
        let reported = if is_worse { cutoff } else { rounded };
        let at = |cutoff| fuzzy::score_with_cutoff(&device, scorer, a, b, cutoff).unwrap();
        assert_eq!((at(cutoff), at(rounded)), (Some(reported), Some(rounded)), "{scorer:?}");
        assert_eq!(at(cutoff + if scorer.is_distance() { -1e-12 } else { 1e-12 }), None);

        let mut search = Search::new(scorer).cutoff(cutoff);
        let matrix = search.scores(&device, &Candidates::grid(&[a], &[b]).unwrap());
        assert_eq!(matrix, Ok(vec![Some(reported)]), "{scorer:?}");
        assert_eq!(search.groups(&device, [a, b]).unwrap().labels().unwrap(), [0, 0]);
        for mut search in [search, Search::new(scorer).cutoff(cutoff).top(1)] {
            assert_eq!(triples(search.run(&device, [a], [b]).unwrap()), [(0, 0, reported)]);
        }
    }
}

fn every_fraction_passes_itself(rig: Rig) {
    let scorers: [(Scorer, f64); 3] =
        [(NormalizedLevenshtein, 1.0), (Ratio, 100.0), (TokenSetRatio, 100.0)];
    for (len, (scorer, scale)) in
        [6, 7, 10, 25].into_iter().flat_map(|len| scorers.map(|one| (len, one)))
    {
        let targets =
            Vec::from_iter((0..=len).map(|same| "a".repeat(same) + &"b".repeat(len - same)));
        for same in 0..=len {
            let cutoff = scale * same as f64 / len as f64;
            let found =
                Search::new(scorer).cutoff(cutoff).run(&rig.device(), ["a".repeat(len)], &targets);
            let found = found.unwrap();
            assert_eq!(found[0].target, same, "{scorer:?} at {cutoff}");
            assert!(found[0].score >= cutoff && found.len() == len + 1 - same);
        }
    }
}

/// Each raised score must still reach the threshold that the samples of a top k set.
fn ties_go_to_the_lower_index(rig: Rig) {
    for scorer in [Ratio, WRatio] {
        let mut search = Search::new(scorer).cutoff(20.0).top(2);
        let found = search.run(&rig.device(), ["abcde"], vec!["avwxy"; 6000]).unwrap();
        assert_eq!(triples(found), [(0, 0, 20.0), (0, 1, 20.0)]);
    }
}
