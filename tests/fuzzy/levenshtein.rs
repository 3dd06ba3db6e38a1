//! Levenshtein distance in each kernel, and within bands.

use rayon::prelude::*;
use warpwright::fuzzy::Scorer::{Levenshtein, NormalizedLevenshtein};
use warpwright::fuzzy::{self, Search};

use super::oracle::levenshtein;
use super::{ALPHABETS, Expected, family, triples};
use crate::lcs::{edited, random, token_alphabets};
use crate::rig::{Rig, rng};

on_every_backend!(
    lengths_around_each_tile_agree,
    long_pairs_agree_over_any_alphabet,
    bands_keep_every_pair_that_reaches_them,
    long_collections_agree,
);

fn lengths_around_each_tile_agree(rig: Rig) {
    let lens = [0, 10, 96, 97, 127, 128, 129, 192, 256, 257, 511, 513, 1023, 1024, 1025];
    let texts = family(&mut rng(1), ALPHABETS[1], lens);
    Expected::new(Levenshtein, &texts).check_every_shape(&rig.device());
    Expected::new(NormalizedLevenshtein, &texts).check_searches(&rig.device());
}

fn long_pairs_agree_over_any_alphabet(rig: Rig) {
    let rng = &mut rng(2);
    let device = rig.device();
    let alphabets = [vec![1, 2, 3, 4], (0..60).collect(), (0..300).collect(), (0..9000).collect()];
    let lens = [
        (2047, 2048),
        (2049, 255),
        (4097, 2081),
        (rig.size(5000, 20_000), rig.size(4200, 17_001)),
        (9000, 1),
    ];
    for (alphabet, (a_len, b_len)) in
        alphabets.into_iter().chain(token_alphabets()).zip(lens.into_iter().cycle())
    {
        let (a, b) = (random(rng, &alphabet, a_len), random(rng, &alphabet, b_len));
        for b in [b, edited(rng, &alphabet, &a, 0.1)] {
            let expected = levenshtein(&a, &b) as f64;
            assert_eq!(
                fuzzy::score(&device, Levenshtein, &a, &b),
                Ok(expected),
                "{a_len} × {}",
                b.len()
            );
        }
    }
}

fn bands_keep_every_pair_that_reaches_them(rig: Rig) {
    let rng = &mut rng(3);
    let device = rig.device();
    let dna = [1, 2, 3, 4];
    for (len, moved) in [(300, 7), (2500, 0), (2500, 33), (7000, 1), (7000, 640)] {
        // Moving the start to the end takes the best alignment to the very edge of its band.
        let a = random(rng, &dna, len);
        let b = [&edited(rng, &dna, &a[moved..], 0.002), &random(rng, &[5], moved)[..]].concat();
        let distance = levenshtein(&a, &b) as f64;
        for (cutoff, expected) in [
            (distance, Some(distance)),
            ((distance - 1.0).max(0.0), (distance == 0.0).then_some(0.0)),
        ] {
            assert_eq!(
                fuzzy::score_with_cutoff(&device, Levenshtein, &b, &a, cutoff),
                Ok(expected)
            );
            let many = if len < 3000 { 260 } else { 2 };
            let scores = fuzzy::scores_with_cutoff(
                &device,
                Levenshtein,
                vec![&a; many],
                vec![&b; many],
                cutoff,
            );
            assert_eq!(scores, Ok(vec![expected; many]), "{len}, {moved}");
        }
    }
}

fn long_collections_agree(rig: Rig) {
    let rng = &mut rng(4);
    let device = rig.device();
    let dna = [1, 2, 3, 4];
    let original = random(rng, &dna, rig.size(1100, 4500));
    let texts: Vec<_> =
        (0..rig.size(8, 18)).map(|i| edited(rng, &dna, &original, 0.01 * i as f64)).collect();
    let table = Expected::new(Levenshtein, &texts);
    table.check_every_shape(&device);
    let short = family(rng, &dna, [0, 20, 70]);
    let expected: Vec<_> = (0..short.len() * texts.len())
        .into_par_iter()
        .map(|i| (i / texts.len(), i % texts.len()))
        .map(|(q, t)| (q, t, levenshtein(&short[q], &texts[t]) as f64))
        .collect();
    assert_eq!(triples(Search::new(Levenshtein).run(&device, &short, &texts).unwrap()), expected);
}
