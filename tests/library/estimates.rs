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
