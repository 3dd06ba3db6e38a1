//! OSA, Damerau-Levenshtein, weighted Levenshtein, Hamming and the affixes, around their strips.

use warpwright::Device;
use warpwright::fuzzy::{self, Form, Metric, Scorer, Weights};

use super::{ALPHABETS, Expected, OTHER_METRICS, family, weighted};
use crate::lcs::random;
use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    known_pairs_have_their_distances,
    all_short_words_agree,
    transpositions_agree_across_strips_and_steps,
    pairs_that_a_block_shares_agree,
);

fn distance(metric: Metric) -> Scorer {
    Scorer::Metric(metric, Form::Distance)
}

/// The values are those of RapidFuzz 4.0.1.
fn known_pairs_have_their_distances(rig: Rig) {
    let known = [
        (Metric::Osa, "CA", "ABC", 3.0),
        (Metric::DamerauLevenshtein, "CA", "ABC", 2.0),
        (Metric::Osa, "abcd", "badc", 2.0),
        (Metric::Hamming, "karolin", "kathrin!", 4.0),
        (Metric::Prefix, "abcx", "abyxz", 3.0),
        (Metric::Postfix, "xabc", "zzybc", 3.0),
        (weighted(1, 3, 1), "abc", "a", 6.0),
        (weighted(1, 3, 1), "a", "abc", 2.0),
        (weighted(0, 0, 0), "a", "bc", 0.0),
        (weighted(u32::MAX, u32::MAX, u32::MAX), "ab", "xyz", 3.0 * f64::from(u32::MAX)),
    ];
    for (metric, a, b, expected) in known {
        assert_eq!(fuzzy::score(&rig.device(), distance(metric), a, b), Ok(expected), "{metric:?}");
    }
}

fn all_short_words_agree(rig: Rig) {
    let word =
        |len: u32, code: u32| Vec::from_iter((0..len).map(|at| 97 + code / 3_u32.pow(at) % 3));
    let longest = rig.size(3, 5) as u32;
    let words = (0..=longest).flat_map(|len| (0..3_u32.pow(len)).map(move |code| word(len, code)));
    let words = Vec::from_iter(words);
    for metric in OTHER_METRICS {
        Expected::new(distance(metric), &words).check_matrix(&rig.device());
    }
}

fn transpositions_agree_across_strips_and_steps(rig: Rig) {
    let rng = &mut rng(1);
    let letters = Vec::from_iter(1000..1070);
    // The differing ends keep the common ones from being trimmed.
    let mut texts = vec![[&[1], &letters[..], &[2]].concat()];
    for at in [6, 7, 8, 14, 15, 30, 31, 32, 62, 63] {
        let mut swapped = [&[3], &letters[..], &[4]].concat();
        swapped.swap(at, at + 1);
        texts.push([&swapped[..=at], &[5, 6], &swapped[at + 1..]].concat());
        texts.push(swapped);
    }
    texts.extend([7, 8, 9, 31, 32, 33, 65].map(|len| random(rng, &[97, 98, 99], len)));
    for metric in [Metric::Osa, Metric::DamerauLevenshtein, weighted(2, 3, 4)] {
        Expected::new(distance(metric), &texts).check_matrix(&rig.device());
    }
}

fn pairs_that_a_block_shares_agree(rig: Rig) {
    let texts = family(&mut rng(2), ALPHABETS[0], [100, 130, rig.size(300, 2500)]);
    for metric in OTHER_METRICS {
        let expected = Expected::new(distance(metric), &texts);
        expected.check_matrix(&rig.device());
        expected.check_pairs(&rig.device());
    }
}

/// The CPU's lanes have words of 16, 32 or 64 columns, and strips of 256.
#[test]
fn osa_agrees_across_the_words_and_strips_of_lanes() {
    let rng = &mut rng(3);
    let text = random(rng, &[97, 98, 99, 100, 0x4E2D], 600);
    for len in [0, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 321, 400, 513] {
        let mut texts = vec![text[..len].to_vec(), text[600 - len / 2..].to_vec(), Vec::new()];
        for at in [1, 16, 32, 64, 128, 256, 320, 512].into_iter().filter(|&at| at < len) {
            let mut swapped = texts[0].clone();
            swapped.swap(at - 1, at);
            texts.push(swapped);
        }
        // Without these, the common ends would make pairs faster alone.
        texts.extend([(); 5].map(|()| random(rng, &[97, 98, 99], len)));
        let scorer = Scorer::Metric(Metric::Osa, Form::NormalizedSimilarity);
        let expected = Expected::new(scorer, &texts);
        expected.check_matrix(&Device::cpu());
        expected.check_searches(&Device::cpu());
    }
}

#[test]
fn two_spellings_of_a_scorer_are_equal() {
    assert_eq!(Scorer::Levenshtein, distance(Metric::Levenshtein));
    assert_eq!(Scorer::Levenshtein, distance(weighted(1, 1, 1)));
    assert_eq!(Scorer::Jaro, Scorer::Metric(Metric::JaroWinkler(0.0), Form::Similarity));
    let all = Vec::from_iter(Scorer::all().map(|named| named.scorer));
    for (i, a) in all.iter().enumerate() {
        assert!(all.iter().enumerate().all(|(j, b)| (a == b) == (i == j)), "{a:?}");
    }
}

#[test]
fn a_weighted_distance_that_no_float_holds_is_refused() {
    let heavy = Metric::WeightedLevenshtein(Weights::new(u32::MAX, u32::MAX, 1));
    let long = vec![b'a'; 1 << 21];
    let message = refusal(fuzzy::score(&Device::cpu(), distance(heavy), &long, b"b"));
    assert!(message.starts_with("the greatest weighted distance"), "{message}");
}
