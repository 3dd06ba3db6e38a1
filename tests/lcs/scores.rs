//! The scores that follow from a length.

use warpwright::lcs::{self, Score};

use crate::rig::Rig;

on_every_backend!(known_values, symbols_are_compared_exactly);

fn known_values(rig: Rig) {
    let scores =
        lcs::scores(&rig.device(), [&[1_u32, 2, 3, 4][..], &[], &[]], [&[1_u32, 3][..], &[], &[9]])
            .unwrap();
    let all = |s: Score| {
        (s.lcs, s.indel_distance(), s.similarity(), s.precision(), s.recall(), s.f_measure())
    };
    assert_eq!(all(scores[0]), (2, 2, 2.0 / 3.0, 0.5, 1.0, 2.0 / 3.0));
    assert_eq!(all(scores[1]), (0, 0, 1.0, 0.0, 0.0, 0.0));
    assert_eq!(all(scores[2]), (0, 1, 0.0, 0.0, 0.0, 0.0));
    assert_eq!(Score::new(2, 4, 2), Some(scores[0]));
    assert_eq!(Score::new(3, 4, 2), None);
}

fn symbols_are_compared_exactly(rig: Rig) {
    let device = rig.device();
    assert_eq!(lcs::score(&device, "acgt", "ACGT").unwrap().lcs, 0);
    // These share a byte of UTF-8, but no character.
    assert_eq!(lcs::score(&device, "é", "è").unwrap().lcs, 0);
    assert_eq!(lcs::score(&device, "é".as_bytes(), "è".as_bytes()).unwrap().lcs, 1);
}
