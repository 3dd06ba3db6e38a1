//! Every scorer in every shape of work, against its definition.

use std::ops::ControlFlow;

use rand::RngExt;
use warpwright::fuzzy::Scorer::*;
use warpwright::fuzzy::{self, Search};
use warpwright::lcs::Sequences;

use super::{ALPHABETS, Expected, SCORERS, family, oracle, reported, text_of, texts_of, triples};
use crate::rig::{Rig, rng};

on_every_backend!(
    short_texts_agree_in_every_shape,
    lengths_around_each_word_agree,
    thresholds_from_samples_lose_no_match,
    one_pair_agrees_at_its_own_score,
    uploaded_collections_serve_many_calls,
    little_memory_changes_nothing,
);

fn short_texts_agree_in_every_shape(rig: Rig) {
    for (seed, alphabet) in (0..).zip(ALPHABETS) {
        let texts =
            family(&mut rng(seed), alphabet, [0, 1, 1, 2, 2, 3, 4, 6, 7, 8, 9, 15, 16, 17, 24]);
        SCORERS
            .iter()
            .for_each(|&scorer| Expected::new(scorer, &texts).check_every_shape(&rig.device()));
    }
}

fn lengths_around_each_word_agree(rig: Rig) {
    let texts = family(&mut rng(3), ALPHABETS[1], [4, 31, 32, 33, 48, 63, 64, 65]);
    for scorer in [Levenshtein, JaroWinkler, PartialRatio, TokenRatio, PartialTokenRatio, WRatio] {
        Expected::new(scorer, &texts).check_every_shape(&rig.device());
    }
}

fn thresholds_from_samples_lose_no_match(rig: Rig) {
    let rng = &mut rng(4);
    let device = rig.device();
    let lens: Vec<usize> = (0..rig.size(130, 400)).map(|_| rng.random_range(0..12)).collect();
    let texts = family(rng, ALPHABETS[1], lens);
    for scorer in
        [Levenshtein, NormalizedLevenshtein, JaroWinkler, PartialRatio, TokenSetRatio, WRatio]
    {
        Expected::new(scorer, &texts).check_searches(&device);
    }
}

fn one_pair_agrees_at_its_own_score(rig: Rig) {
    let texts = family(&mut rng(5), ALPHABETS[1], [0, 1, 5, 40]);
    let device = rig.device();
    for (scorer, pair) in
        SCORERS.into_iter().flat_map(|scorer| texts.windows(2).map(move |pair| (scorer, pair)))
    {
        let expected = oracle::score(scorer, &pair[0], &pair[1]);
        let (a, b) = (text_of(&pair[0]), text_of(&pair[1]));
        assert_eq!(fuzzy::score(&device, scorer, &a, &b), Ok(expected), "{scorer:?}");
        let at = |cutoff| fuzzy::score_with_cutoff(&device, scorer, &a, &b, cutoff);
        assert_eq!(at(expected), Ok(Some(expected)), "{scorer:?}");
        if expected != scorer.perfect() {
            let better =
                if scorer == Levenshtein { expected.next_down() } else { expected.next_up() };
            assert_eq!(at(better), Ok(reported(scorer, expected, better)), "{scorer:?}");
        }
    }
}

fn uploaded_collections_serve_many_calls(rig: Rig) {
    let texts = family(&mut rng(6), ALPHABETS[1], 0..12);
    let device = rig.device();
    let bytes: Vec<Vec<u8>> =
        texts.iter().map(|text| text.iter().map(|&symbol| symbol as u8).collect()).collect();
    let of_bytes = Sequences::new(&device, &bytes).unwrap();
    let of_words = Sequences::new(&device, &texts_of(&texts)).unwrap();
    for scorer in SCORERS {
        let table = Expected::new(scorer, &texts);
        let mut matrix = vec![0.0; texts.len().pow(2)];
        fuzzy::matrix_into(&device, scorer, &bytes, &of_bytes, &mut matrix).unwrap();
        assert_eq!(matrix, table.scores, "{scorer:?}");
        let diagonal = Vec::from_iter(matrix.into_iter().step_by(texts.len() + 1));
        assert_eq!(
            fuzzy::scores(&device, scorer, &of_words, &table.strings).unwrap(),
            diagonal,
            "{scorer:?}"
        );
        let best = Search::new(scorer).top(2).run_within(&device, &of_words).unwrap();
        assert_eq!(triples(best), table.matches(None, Some(2), true), "{scorer:?}");
    }
}

fn little_memory_changes_nothing(rig: Rig) {
    let texts = family(&mut rng(7), ALPHABETS[1], (0..40).map(|i| i % 20));
    let device = rig.limited(24 << 10);
    for scorer in [Levenshtein, Jaro, TokenSortRatio, WRatio] {
        let table = Expected::new(scorer, &texts);
        let mut matrix = vec![0.0; 80 * 80];
        let mut all = Vec::new();
        fuzzy::matrix_into(&device, scorer, &table.strings, &table.strings, &mut matrix).unwrap();
        assert_eq!(matrix, table.scores, "{scorer:?}");
        let best = Search::new(scorer).top(2).run(&device, &table.strings, &table.strings).unwrap();
        assert_eq!(triples(best), table.matches(None, Some(2), false), "{scorer:?}");
        let receive = |some: &[fuzzy::Match]| {
            all.extend(some);
            ControlFlow::Continue(())
        };
        Search::new(scorer).stream_within(&device, &table.strings, receive).unwrap();
        assert_eq!(triples(all), table.matches(None, None, true), "{scorer:?}");
        assert_eq!(device.memory_in_use(), 0);
    }
}
