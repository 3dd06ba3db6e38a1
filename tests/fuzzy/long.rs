//! The multi-pass scorers on sequences that are long enough for a block, or many launches, to share them.

use std::ops::ControlFlow;

use warpwright::fuzzy::Scorer::*;
use warpwright::fuzzy::{self, Search};
use warpwright::lcs::MAX_LEN;
use warpwright::{Device, DeviceOptions, Error};

use super::{ALPHABETS, Expected, OTHER_METRICS, family, oracle, text_of, texts_of, triples};
use crate::lcs::{edited, random};
use crate::rig::{Rig, rng};

on_every_backend!(
    lengths_around_each_class_agree,
    windows_around_each_strip_agree,
    a_planted_window_is_found_in_long_texts,
    a_phrase_is_found_anywhere_in_a_long_text,
    phrases_agree_with_a_long_text_by_every_shortcut,
    many_long_pairs_agree,
    a_pair_too_long_for_one_launch_agrees,
    one_long_pair_can_be_stopped,
    jaro_agrees_around_each_way_to_match,
    jaro_matches_within_its_window_and_no_further,
);

fn lengths_around_each_class_agree(rig: Rig) {
    let texts = family(&mut rng(1), ALPHABETS[1], [0, 9, 160, 500, 501, rig.size(1100, 2040)]);
    for scorer in [JaroWinkler, TokenRatio] {
        Expected::new(scorer, &texts).check_matrix(&rig.device());
    }
    Expected::new(TokenSetRatio, &texts[..8]).check_every_shape(&rig.device());
}

fn windows_around_each_strip_agree(rig: Rig) {
    let rng = &mut rng(2);
    let device = rig.device();
    let lens =
        [(64, 256), (64, 257), (65, 65), (3, 3000), (96, 128), (129, 129), (160, 250), (513, 530)];
    for ((a_len, b_len), alphabet) in lens.into_iter().zip(ALPHABETS.into_iter().cycle()) {
        let (a, b) = (random(rng, alphabet, a_len), random(rng, alphabet, b_len));
        for scorer in [PartialRatio, WRatio] {
            assert_eq!(
                fuzzy::score(&device, scorer, text_of(&b), text_of(&a)),
                Ok(oracle::score(scorer, &a, &b)),
                "{scorer:?}, {a_len}"
            );
        }
    }
}

/// Some phrases are in the text, some only nearly, and some have symbols that it lacks or has only near its end. Few
/// phrases search the text itself, and many its index.
fn phrases_agree_with_a_long_text_by_every_shortcut(rig: Rig) {
    let rng = &mut rng(13);
    let mut text = random(rng, ALPHABETS[1], 9000);
    text[8990] = '#'.into();
    let phrases = Vec::from_iter((0..300).map(|nth| {
        let own = &text[nth * 29..][..[1, 7, 20, 70, 0][nth % 5]];
        let mut phrase = edited(rng, ALPHABETS[1], own, [0.0, 0.1, 0.6][nth % 3]);
        phrase.extend([Some('#'), None, Some('€'), None][nth % 4].map(u32::from));
        let turn = nth % 2 * phrase.len().min(1);
        phrase.rotate_right(turn);
        phrase
    }));
    for (scorer, count) in [
        (JaroWinkler, 300),
        (JaroWinkler, 20),
        (Levenshtein, 20),
        (Ratio, 20),
        (TokenSetRatio, 12),
        (PartialRatio, 8),
    ] {
        let expected = Vec::from_iter(
            phrases[..count].iter().map(|phrase| oracle::score(scorer, phrase, &text)),
        );
        let own = texts_of(&phrases[..count]);
        let matrix = fuzzy::matrix(&rig.device(), scorer, &own, [text_of(&text)]).unwrap();
        assert_eq!(matrix.to_vec().unwrap(), expected, "{scorer:?}");
        for (phrase, &expected) in own.iter().zip(&expected).take(20) {
            assert_eq!(
                fuzzy::score(&rig.device(), scorer, phrase, text_of(&text)),
                Ok(expected),
                "{scorer:?} {phrase}"
            );
        }
    }
}

/// The windows of the text are shared among threads, and the best may lie across any border between those.
fn a_phrase_is_found_anywhere_in_a_long_text(rig: Rig) {
    let rng = &mut rng(12);
    let text = random(rng, ALPHABETS[1], rig.size(5000, 20_000));
    let last = text.len() - 30;
    let phrases = Vec::from_iter((0..12).map(|nth| {
        let start = nth * last / 11;
        let end = text.len().min(start + [5, 30, 12, 70][nth % 4]);
        edited(rng, ALPHABETS[1], &text[start..end], 0.2)
    }));
    for scorer in [PartialRatio, WRatio] {
        let found = fuzzy::matrix(&rig.device(), scorer, &texts_of(&phrases), [text_of(&text)]);
        let expected = phrases.iter().map(|phrase| oracle::score(scorer, phrase, &text));
        assert_eq!(found.unwrap().to_vec().unwrap(), Vec::from_iter(expected), "{scorer:?}");
    }
}

fn a_planted_window_is_found_in_long_texts(rig: Rig) {
    let rng = &mut rng(3);
    let device = rig.device();
    let len = rig.size(1200, 40_000);
    let alphabet: Vec<u32> = (1000..2000).collect();
    let needle = random(rng, &alphabet, len);
    let hay = random(rng, &alphabet, len / 2);
    let mut copy = needle.clone();
    copy.iter_mut().step_by(10).for_each(|symbol| *symbol = 1);
    let ratio = |missing: usize, total: usize| Ok((1.0 - missing as f64 / total as f64) * 100.0);
    let partial = |b: Vec<u32>| fuzzy::score(&device, PartialRatio, &needle, b);
    assert_eq!(partial([&hay[..], &copy, &hay].concat()), ratio(len / 5, 2 * len));
    assert_eq!(partial([&needle[len / 4..], &hay].concat()), ratio(len / 4, 2 * len - len / 4));
    assert_eq!(partial([&hay, &needle[..len - 7]].concat()), ratio(7, 2 * len - 7));
    assert_eq!(
        fuzzy::score(&device, Jaro, &needle, &copy),
        Ok(oracle::score(Jaro, &needle, &copy))
    );
}

fn many_long_pairs_agree(rig: Rig) {
    let texts = family(&mut rng(4), ALPHABETS[1], (0..rig.size(6, 60)).map(|i| 200 + 7 * i));
    let texts = texts_of(&texts);
    for scorer in [Jaro, PartialRatio, WRatio] {
        let one = |q: usize, t: usize| {
            fuzzy::score(&Device::cpu(), scorer, &texts[q], &texts[t]).unwrap()
        };
        let expected =
            (0..texts.len()).flat_map(|q| (q + 1..texts.len()).map(move |t| (q, t, one(q, t))));
        let found = Search::new(scorer).run_within(&rig.device(), &texts).unwrap();
        assert_eq!(triples(found), Vec::from_iter(expected), "{scorer:?}");
    }
}

fn a_pair_too_long_for_one_launch_agrees(rig: Rig) {
    let rng = &mut rng(10);
    // The CPU sweeps nothing, and shorter pairs check it against the definitions.
    let len = if rig == Rig::Cpu { 600 } else { rig.size(2200, 100_000) };
    let a = random(rng, ALPHABETS[1], len);
    let texts = texts_of(&[edited(rng, ALPHABETS[1], &a, 0.1), random(rng, ALPHABETS[1], 40), a]);
    let distances = [OTHER_METRICS[0], OTHER_METRICS[1], OTHER_METRICS[5], OTHER_METRICS[6]];
    let distances = distances.map(|metric| Metric(metric, fuzzy::Form::Distance));
    for scorer in [PartialRatio, TokenSetRatio].into_iter().chain(distances) {
        // A core takes too long for the largest tables of some metrics.
        let len = if scorer.is_distance() { len.min(40_000) } else { len };
        let texts =
            Vec::from_iter(texts.iter().map(|text| String::from_iter(text.chars().take(len))));
        let expected = Search::new(scorer).run_within(&Device::cpu(), &texts).unwrap();
        assert_eq!(Search::new(scorer).run_within(&rig.device(), &texts).unwrap(), expected);
        let pair = fuzzy::score(&rig.device(), scorer, &texts[0], &texts[2]);
        assert_eq!(pair, Ok(expected[1].score), "{scorer:?}");
    }
}

#[test]
fn a_long_multi_pass_pair_is_many_short_launches() {
    let device = Rig::Emulator.fresh(DeviceOptions::new());
    let (a, b) = ("ab".repeat(1500), "b".repeat(2500));
    assert_eq!(fuzzy::score(&device, PartialRatio, a, b), Ok(50.01000200040008));
    let launches = device.faults().launches();
    assert!(launches.iter().filter(|&&name| name == "sweep").count() > 2, "{launches:?}");
    assert!(!launches.contains(&"by_blocks"));
}

/// Each of these pairs would take minutes or hours.
fn one_long_pair_can_be_stopped(rig: Rig) {
    let len = if rig == Rig::Emulator { 200_000 } else { 20_000_000 };
    let (a, b) = ("ab".repeat(len / 2), "cab".repeat(len / 3));
    let osa = Metric(fuzzy::Metric::Osa, fuzzy::Form::Distance);
    for scorer in [Ratio, Levenshtein, PartialRatio, osa] {
        let device = rig.fresh(DeviceOptions::new());
        let mut search = Search::new(scorer).progress(|_| ControlFlow::Break(()));
        assert_eq!(search.run(&device, [&a], [&b]), Err(Error::Cancelled), "{scorer:?}");
        assert_eq!(device.memory_in_use(), 0);
    }
    let mut search = warpwright::lcs::Search::new().progress(|_| ControlFlow::Break(()));
    assert_eq!(search.subsequence(&rig.device(), &a, &b), Err(Error::Cancelled));
}

fn jaro_agrees_around_each_way_to_match(rig: Rig) {
    let bytes_collide = &[1, 257, 513, 2, 258][..];
    for (seed, alphabet) in
        (5..).zip(ALPHABETS.into_iter().chain([bytes_collide, &[0, 1 << 16], &[0]]))
    {
        let lens = [5, 32, 33, 64, 65, 128, 129, 255, 256, 257, 2000];
        let texts =
            Vec::from_iter(lens.map(|len| random(&mut rng(seed + len as u64), alphabet, len)));
        let expected = Expected::new(JaroWinkler, &texts);
        expected.check_matrix(&rig.device());
        expected.check_pairs(&rig.device());
    }
    // Enough pairs for a thread each, and enough texts for the device to write their position indexes.
    let texts = family(&mut rng(9), ALPHABETS[1], (0..rig.size(50, 100)).map(|i| 256 + i));
    Expected::new(Jaro, &texts).check_matrix(&rig.device());
}

fn jaro_matches_within_its_window_and_no_further(rig: Rig) {
    for len in [10, 32, 33, 64, 65, 128, 200, 256, 1001, rig.size(1002, 1 << 20)] {
        let with_one = |fill: u32, at: usize| {
            Vec::from_iter((0..len).map(|i| if i == at { 255 } else { fill }))
        };
        let window = len / 2 - 1;
        let share = 1.0 / len as f64;
        for (first, apart) in [(0, window), (0, window + 1), (len - 1 - window, window)] {
            let (a, b) = (with_one(1, first), with_one(2, first + apart));
            let expected = if apart == window { (share + share + 1.0) / 3.0 } else { 0.0 };
            let scores = fuzzy::scores(&rig.device(), Jaro, [&a, &b], [&b, &a]);
            assert_eq!(scores, Ok(vec![expected; 2]), "{len}, {first}, {apart}");
        }
    }
}

#[test]
#[ignore = "needs 2 GB of memory"]
fn a_profile_may_be_longer_than_a_sequence() {
    let long = vec![b'a'; MAX_LEN];
    let share = 3.0 / MAX_LEN as f64;
    assert_eq!(fuzzy::score(&Device::cpu(), Jaro, b"aaab", &long), Ok((0.75 + share + 1.0) / 3.0));
}
