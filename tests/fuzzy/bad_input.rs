//! What the scorers refuse, and the edges of what they take.

use std::ops::ControlFlow;

use warpwright::fuzzy::Scorer::*;
use warpwright::fuzzy::{self, Search};
use warpwright::lcs::Sequences;
use warpwright::{Device, Error};

use super::{SCORERS, every_kind};
use crate::rig::{Rig, refusal};

on_every_backend!(empty_collections_have_no_results, a_search_reports_progress_and_can_be_stopped);

fn empty_collections_have_no_results(rig: Rig) {
    let (device, none): (_, [&str; 0]) = (rig.device(), []);
    let uploaded = Sequences::new(&device, &none).unwrap();
    for scorer in every_kind() {
        assert_eq!(fuzzy::scores(&device, scorer, none, &uploaded), Ok(vec![]));
        assert!(fuzzy::matrix(&device, scorer, ["a"], none).unwrap().is_empty());
        assert_eq!(Search::new(scorer).top(1).run(&device, &uploaded, ["a"]), Ok(vec![]));
        assert_eq!(Search::new(scorer).top(0).run(&device, ["a"], ["a"]), Ok(vec![]));
        assert_eq!(Search::new(scorer).top(9).run_within(&device, ["a"]), Ok(vec![]));
    }
}

fn a_search_reports_progress_and_can_be_stopped(rig: Rig) {
    let device = rig.device();
    let names = ["a b", "b", "c"];
    let mut last = None;
    Search::new(WRatio)
        .progress(|progress| last = Some((progress.done, progress.total)))
        .run_within(&device, names)
        .unwrap();
    assert_eq!(last, Some((3, 3)));
    let mut search = Search::new(Jaro).progress(|_| ControlFlow::Break(()));
    assert_eq!(search.run(&device, names, names), Err(Error::Cancelled));
}

#[test]
fn a_cutoff_must_be_on_its_scorers_scale() {
    let at = |scorer, cutoff| fuzzy::score_with_cutoff(&Device::cpu(), scorer, "ab", "b", cutoff);
    assert_eq!(refusal(at(JaroWinkler, 90.0)), "the cutoff must be from 0 to 1, not 90");
    assert_eq!(refusal(at(WRatio, 100.5)), "the cutoff must be from 0 to 100, not 100.5");
    assert_eq!(
        refusal(at(Levenshtein, -1.0)),
        "the cutoff must be a distance of 0 or more, not -1"
    );
    assert_eq!((at(Levenshtein, f64::INFINITY), at(Levenshtein, 0.999)), (Ok(Some(1.0)), Ok(None)));
    for scorer in SCORERS {
        assert!(
            refusal(Search::new(scorer).cutoff(f64::NAN).run_within(&Device::cpu(), ["a"]))
                .ends_with("not NaN")
        );
    }
}

#[test]
fn other_bad_input_is_named() {
    let cpu = Device::cpu();
    for weight in [-0.1, 1.1, f64::NAN] {
        let message = refusal(fuzzy::score(
            &cpu,
            Metric(fuzzy::Metric::JaroWinkler(weight), fuzzy::Form::Similarity),
            "a",
            "a",
        ));
        assert_eq!(message, format!("the prefix weight must be from 0 to 1, not {weight}"));
    }
    for scorer in SCORERS {
        assert_eq!(
            refusal(fuzzy::scores(&cpu, scorer, ["a"], ["a", "b"])),
            "expected 1 second sequences, but got 2"
        );
        assert!(
            refusal(fuzzy::matrix_into(&cpu, scorer, ["a"], ["a"], &mut []))
                .contains("elements in the matrix")
        );
    }
}

#[test]
fn word_scorers_refuse_token_ids_and_the_others_take_them() {
    let cpu = Device::cpu();
    let ids = [[9_u32, 10, 11, 500]];
    let uploaded = Sequences::new(&cpu, &ids).unwrap();
    for scorer in every_kind() {
        let is_by_words = format!("{scorer:?}").contains("Token") || scorer == WRatio;
        assert_eq!(scorer.splits_words(), is_by_words);
        match fuzzy::scores(&cpu, scorer, ids, &uploaded) {
            Ok(scores) => assert!(!is_by_words && scores == [scorer.perfect()], "{scorer:?}"),
            Err(error) => {
                assert!(is_by_words && error.to_string().contains("tokens have no white"))
            }
        }
    }
}
