//! The hash by which the PyG loaders notice changes.

use std::collections::HashSet;

use rand::RngExt;
use warpwright::graph::fingerprint;
use warpwright::{Buffer, Device};

use crate::rig::{Rig, rng};

on_every_backend!(any_change_gives_another_hash, the_place_does_not_matter);

fn random_bytes(len: usize) -> Vec<u8> {
    let mut rng = rng(3);
    (0..len).map(|_| rng.random()).collect()
}

fn any_change_gives_another_hash(rig: Rig) {
    let bytes = random_bytes(40_005);
    let flipped = [0, 7, 8, 16_383, 16_384, 39_999, 40_000, 40_004].map(|at| {
        let mut changed = bytes.clone();
        changed[at] ^= 0x80;
        changed
    });
    let mut swapped = bytes.clone();
    swapped[..16].rotate_left(8);
    let zeros = [0, 1, 8, 9, 16].map(|len| vec![0; len]);
    let mut seen = HashSet::new();
    for version in flipped.into_iter().chain(zeros).chain([swapped, bytes]) {
        assert!(seen.insert(fingerprint(&rig.device(), version).unwrap()));
    }
}

fn the_place_does_not_matter(rig: Rig) {
    let bytes = random_bytes(rig.size(50_000, 5_000_000));
    let buffer = Buffer::new(&rig.device(), &bytes).unwrap();
    for start in [0, 3] {
        assert_eq!(
            fingerprint(&rig.device(), buffer.slice(start..).unwrap()),
            fingerprint(&Device::cpu(), bytes[start..].to_owned())
        );
    }
}
