//! An estimate follows the real lengths, the cutoff and the scorer.

use warpwright::fuzzy::{Candidates, Scorer, Search};

fn seconds(search: Search, candidates: &Candidates) -> f64 {
    search.estimate(candidates).unwrap().core_seconds
}

#[test]
fn one_long_pair_among_short_ones_counts_in_full() {
    let mut texts = vec!["short".to_owned(); 10_000];
    texts[7] = "a".repeat(1 << 20);
    let others = Vec::from_iter(texts.iter().map(|text| text.replace('a', "b")));
    let of = |candidates| seconds(Search::new(Scorer::Ratio), &candidates);
    let alone = of(Candidates::zip(&texts[7..8], &others[7..8]).unwrap());
    assert!(alone > 10.0);
    assert!(of(Candidates::zip(&texts, &others).unwrap()) >= alone);
    assert!(of(Candidates::list(&texts, &others, &[(0, 1), (7, 7)]).unwrap()) >= alone);
    assert!(of(Candidates::list(&texts, &texts, &[(0, 1)]).unwrap()) < 1e-6);
    assert!(of(Candidates::zip(&texts, &texts).unwrap()) < 0.01, "equal pairs need no table");
}

#[test]
fn a_narrow_band_or_a_linear_scorer_makes_a_long_pair_cheap() {
    let texts = ["a".repeat(1 << 20), "b".repeat(1 << 20)];
    let pair = Candidates::within(&texts).unwrap();
    assert!(seconds(Search::new(Scorer::Levenshtein), &pair) > 10.0);
    assert!(seconds(Search::new(Scorer::Levenshtein).cutoff(3.0), &pair) < 0.2);
    assert!(seconds(Search::new(Scorer::JaroWinkler), &pair) < 0.5);
}

#[test]
fn one_long_pair_of_word_sets_stays_on_the_cpu_and_many_do_not() {
    let text = |seed: usize| String::from_iter((0..8000).map(|i| format!("{} ", i * seed)));
    let texts = Vec::from_iter((1..=64).map(text));
    let gain = |candidates: Candidates| {
        let estimate = Search::new(Scorer::TokenSetRatio).estimate(&candidates).unwrap();
        estimate.core_seconds / estimate.most_threads.min(16) as f64 - estimate.upload_seconds
    };
    assert!(gain(Candidates::zip(&texts[..1], &texts[63..]).unwrap()) < 0.0);
    assert!(gain(Candidates::grid(&texts, &texts).unwrap()) > 1.0);
}
