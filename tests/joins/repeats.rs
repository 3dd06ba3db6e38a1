//! Equal strings are compared once, and that changes no result.

use std::ops::ControlFlow;

use rand::seq::IndexedRandom;
use warpwright::fuzzy::{Candidates, Form, Metric, Scorer, Search, Weights};
use warpwright::lcs::Sequences;
use warpwright::matches::{Groups, KeepFirst};

use super::{assert_same, by_brute_force, families, search};
use crate::rig::{Rig, rng};

on_every_backend!(
    the_best_among_copies,
    groups_and_kept_records_among_copies,
    many_copies_cost_no_pairs
);

const UNEVEN: Scorer =
    Scorer::Metric(Metric::WeightedLevenshtein(Weights::new(1, 5, 5)), Form::Distance);

fn with_copies(count: usize) -> Vec<String> {
    let rng = &mut rng(1);
    let distinct = families(rng, "abc", &[1, 3, 6], 5, 2);
    (0..count).map(|_| distinct.choose(rng).unwrap().clone()).collect()
}

fn the_best_among_copies(rig: Rig) {
    let device = rig.device();
    let texts = with_copies(1100);
    let prepared = Sequences::new(&device, &texts).unwrap();
    let keys = Vec::from_iter((0..texts.len()).map(|i| (i % 9 > 0).then_some(i % 9 / 8)));
    for asked in [
        (Scorer::Ratio, None, Some(1)),
        (UNEVEN, None, Some(3)),
        (Scorer::Jaro, Some(0.8), Some(70)),
    ] {
        let mut search = search(asked.0, asked.1, asked.2);
        assert_same(
            search.run_within(&device, &texts),
            &by_brute_force(asked, None, &texts, |_, _| true),
            asked,
        );
        let expected = by_brute_force(asked, Some(&texts[..600]), &texts, |_, _| true);
        assert_same(search.run(&device, &texts[..600], &prepared), &expected, asked);
        let expected =
            by_brute_force(asked, None, &texts, |q, t| keys[q].is_some() && keys[q] == keys[t]);
        assert_same(
            search.matches(&device, &Candidates::within_by(&texts, &keys).unwrap()),
            &expected,
            asked,
        );
    }
}

fn groups_and_kept_records_among_copies(rig: Rig) {
    let count = Scorer::Metric(Metric::Lcs, Form::Similarity);
    for len in [12, 25, 200] {
        let mut texts = with_copies(len);
        texts.retain(|text| !text.is_empty());
        for (scorer, cutoff) in [(Scorer::Ratio, 80.0), (Scorer::Levenshtein, 1.0), (count, 4.0)] {
            let mut groups = Groups::new(texts.len()).unwrap();
            let mut filter = KeepFirst::new(texts.len()).unwrap();
            for (a, b, _) in by_brute_force((scorer, Some(cutoff), None), None, &texts, |_, _| true)
            {
                groups.add(a, b).and(filter.add(a, b)).unwrap();
            }
            let mut search = Search::new(scorer).cutoff(cutoff);
            assert_eq!(
                search.groups(&rig.device(), &texts).unwrap().labels(),
                groups.labels(),
                "{scorer:?}"
            );
            assert!(
                search.keep_first(&rig.device(), &texts).unwrap().kept().eq(filter.kept()),
                "{scorer:?}"
            );
        }
    }
}

fn many_copies_cost_no_pairs(rig: Rig) {
    let mut texts = vec!["Bergen"; 200_000];
    texts.extend(["Oslo", "Bergan"]);
    let few_pairs = || {
        let stop = |progress: warpwright::lcs::Progress| match progress.total {
            ..100 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        };
        Search::new(Scorer::WRatio).cutoff(80.0).progress(stop)
    };
    assert!(few_pairs().keep_first(&rig.device(), &texts).unwrap().kept().eq([0, 200_000]));
    assert_eq!(few_pairs().groups(&rig.device(), &texts).unwrap().to_vec().unwrap().len(), 2);
    let best = few_pairs().top(1).run_within(&rig.device(), &texts).unwrap();
    assert!(best.iter().all(|found| found.target == usize::from(found.query == 0)));
    assert_eq!(best.len(), 200_001);
}

#[test]
fn records_are_not_grouped_by_a_scorer_that_depends_on_their_order() {
    let groups = Search::new(UNEVEN).cutoff(2.0).groups(&Rig::Cpu.device(), ["abcd", "ab"]);
    assert!(crate::rig::refusal(groups).contains("symmetric"));
}
