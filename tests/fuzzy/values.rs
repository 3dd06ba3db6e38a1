//! Scores that RapidFuzz 4.0.1 gives, where definitions could be read in two ways.

use warpwright::fuzzy;
use warpwright::fuzzy::Scorer::*;

use crate::rig::Rig;

on_every_backend!(known_pairs_have_their_scores);

fn known_pairs_have_their_scores(rig: Rig) {
    let known = [
        (Levenshtein, "", "", 0.0),
        (NormalizedLevenshtein, "", "", 1.0),
        (Jaro, "", "", 1.0),
        (Ratio, "", "", 100.0),
        (QRatio, "", "", 0.0),
        (PartialRatio, "", "", 100.0),
        (TokenSortRatio, "", "", 100.0),
        (TokenSetRatio, "", "", 0.0),
        (TokenRatio, "", "", 100.0),
        (PartialTokenSetRatio, "", "", 0.0),
        (PartialTokenRatio, "", "", 100.0),
        (WRatio, "", "", 0.0),
        (WRatio, " ", "\t", 95.0),
        (WRatio, " ", "\t\t", 85.5),
        (PartialRatio, "", "a", 0.0),
        (Levenshtein, "kitten", "sitting", 3.0),
        (JaroWinkler, "martha", "marhta", 0.9611111111111111),
        (JaroWinkler, "abxxxx", "abyyyy", 0.5555555555555555),
        (Jaro, "abcxyz", "bcaxyz", 0.9444444444444445),
        (Jaro, "ab", "ba", 0.0),
        (Ratio, "abc", "axy", 33.333333333333336),
        (TokenSetRatio, "abc", "axy", 33.33333333333333),
        (PartialRatio, "abcd", "cdxxxx", 66.66666666666667),
        (PartialRatio, "xabx", "abyy", 66.66666666666667),
        (PartialRatio, "abyy", "xabx", 66.66666666666667),
        (TokenSetRatio, "b a a", "a b c", 100.0),
        (TokenSortRatio, "é\u{A0}z", "z é", 100.0),
        (WRatio, "ab", "abc", 90.0),
        (WRatio, "a", "abcdefgh", 90.0),
        (WRatio, "a", "abcdefghi", 60.0),
        (WRatio, "to be", "be it not to", 85.5),
    ];
    for (scorer, a, b, expected) in known {
        assert_eq!(
            fuzzy::score(&rig.device(), scorer, a, b),
            Ok(expected),
            "{scorer:?} of {a:?} and {b:?}"
        );
    }
}
