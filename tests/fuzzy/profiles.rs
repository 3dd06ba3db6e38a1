//! Profiles are the same from the device, which takes many short sequences, as from the host.

use warpwright::fuzzy::Scorer::{self, *};
use warpwright::fuzzy::{self, Search};
use warpwright::lcs::Sequences;

use super::{ALPHABETS, Text, family, oracle, text_of};
use crate::rig::{Rig, rng};

on_every_backend!(
    only_white_space_ends_a_word,
    any_number_of_words_is_sorted,
    the_highest_symbols_are_no_padding,
    bytes_and_characters_give_the_same_words,
    bytes_are_not_split_inside_a_character,
    more_memory_never_fails_a_call,
);

/// Checks the pairs alone, and among enough short ones for the device to take them.
fn check(rig: &Rig, scorers: &[Scorer], pairs: &[[Text; 2]]) {
    let longest = pairs.iter().flatten().map(Vec::len).max().unwrap();
    let filler = [vec![97; 64], vec![97; 64]];
    for (&scorer, others) in scorers.iter().flat_map(|scorer| [(scorer, 0), (scorer, longest)]) {
        let all = pairs.iter().chain(std::iter::repeat_n(&filler, others));
        let (a, b): (Vec<_>, Vec<_>) = all.map(|[a, b]| (a, b)).unzip();
        let as_text = |side: &[&Text]| Vec::from_iter(side.iter().map(|text| text_of(text)));
        let scores = match scorer.splits_words() {
            true => fuzzy::scores(&rig.device(), scorer, as_text(&a), as_text(&b)),
            false => fuzzy::scores(&rig.device(), scorer, &a, &b),
        }
        .unwrap();
        for ([a, b], score) in pairs.iter().zip(scores) {
            assert_eq!(score, oracle::score(scorer, a, b), "{scorer:?} of {a:?} and {b:?}");
        }
    }
}

fn only_white_space_ends_a_word(rig: Rig) {
    let symbols = ('\0'..'\u{3100}').chain(['\u{FEFF}', '\u{10020}', char::MAX]);
    let (a, b): (Vec<_>, Vec<_>) = symbols.map(|gap| (['b', gap, 'a'], ['a', ' ', 'b'])).unzip();
    let scores = fuzzy::scores(&rig.device(), TokenSortRatio, &a, &b).unwrap();
    for ([_, gap, _], score) in a.into_iter().zip(scores) {
        let is_space = ('\x1C'..' ').contains(&gap) || gap.is_whitespace();
        assert_eq!(score == 100.0, is_space, "{gap:?}");
    }
}

fn any_number_of_words_is_sorted(rig: Rig) {
    let falling = |count: u32| Vec::from_iter((0..count).rev().map(|i| [1000 + i])).join(&32);
    let mut pairs = Vec::from_iter(
        [1, 2, 9, 10, 37, 118, rig.size(119, 512) as u32]
            .map(|count| [falling(count), falling(count).into_iter().rev().collect()]),
    );
    let texts = family(&mut rng(1), ALPHABETS[0], [0, 1, 2, 50, 51, 300]);
    pairs.extend_from_slice(texts.as_chunks().0);
    check(&rig, &[TokenSortRatio, TokenRatio], &pairs);
}

fn the_highest_symbols_are_no_padding(rig: Rig) {
    let top = |depths: &[u32]| Text::from_iter(depths.iter().map(|depth| u32::MAX - depth));
    let longs: [&[u32]; 5] =
        [&[0], &[0, 0, 0, 0], &[3, 2, 1, 0], &[0, 1, 3, 4, 5, 0], &[4, 4, 0, 2, 1, 6, 3, 7]];
    check(&rig, &[PartialRatio], &longs.map(|long| [vec![97], top(long)]));
    check(&rig, &[PartialRatio], &longs.map(|long| [top(&[9, 0]), top(long)]));
}

fn bytes_and_characters_give_the_same_words(rig: Rig) {
    let texts = family(&mut rng(2), ALPHABETS[1], (0..200).map(|i| i % 30));
    let (a, b) = (&texts[..texts.len() - 1], &texts[1..]);
    let bytes =
        Vec::from_iter(texts.iter().map(|text| Vec::from_iter(text.iter().map(|&s| s as u8))));
    let strings = Vec::from_iter(
        bytes.iter().map(|text| String::from_iter(text.iter().map(|&s| char::from(s)))),
    );
    for scorer in [JaroWinkler, TokenSortRatio, WRatio] {
        let expected = Ok(a.iter().zip(b).map(|(a, b)| oracle::score(scorer, a, b)).collect());
        let device = rig.device();
        assert_eq!(fuzzy::scores(&device, scorer, &bytes[..a.len()], &bytes[1..]), expected);
        assert_eq!(fuzzy::scores(&device, scorer, &strings[..a.len()], &strings[1..]), expected);
    }
}

fn bytes_are_not_split_inside_a_character(rig: Rig) {
    // The second bytes of these two are white space in Latin-1.
    let texts = ["zÅa", "zàa"].map(str::as_bytes);
    for count in [1, 200] {
        let split = texts.map(|text| [&text[3..], b" ", &text[..2]].concat());
        let (a, b) = (texts.repeat(count), [&split[0], &split[1]].repeat(count));
        for scorer in [TokenSortRatio, TokenSetRatio] {
            let scores = fuzzy::scores(&rig.device(), scorer, &a, &b).unwrap();
            assert_eq!(scores, vec![50.0; 2 * count], "{scorer:?}");
        }
    }
}

/// The sorted words of a padded column fit where the work of making them on the device does not.
fn more_memory_never_fails_a_call(rig: Rig) {
    let names = Vec::from_iter((0..500).map(|i| format!("{:100}", format!("name {i}"))));
    for limit in (100..400).step_by(50) {
        let device = rig.limited(limit << 10);
        let uploaded = Sequences::new(&device, &names).unwrap();
        let best = Search::new(TokenSortRatio).top(1).run(&device, ["7 name"], &uploaded).unwrap();
        assert_eq!((best[0].target, best[0].score), (7, 100.0), "{limit}");
    }
}
