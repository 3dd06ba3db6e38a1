//! A recovered subsequence is common to both inputs, longest, and the same on every back end.

use std::fmt::Debug;

use warpwright::Device;
use warpwright::lcs::{self, Symbol};

use super::{byte_alphabets, plain, random, token_alphabets};
use crate::rig::{Rig, rng, runner};

on_every_backend!(arbitrary_text, every_alphabet, degenerate_pairs, long_pair_in_little_memory);

fn check<T: Symbol + PartialEq + Debug>(device: &Device, a: &[T], b: &[T], length: u32) {
    let common = lcs::subsequence(device, a, b).unwrap();
    assert_eq!(common.symbols.len(), length as usize);
    for (text, positions) in [(a, &common.a_positions), (b, &common.b_positions)] {
        assert!(positions.is_sorted_by(|x, y| x < y));
        assert_eq!(
            positions.iter().map(|&at| text[at as usize]).collect::<Vec<_>>(),
            common.symbols
        );
    }
    assert_eq!(common, lcs::subsequence(&Device::cpu(), a, b).unwrap());
}

fn arbitrary_text(rig: Rig) {
    let device = rig.device();
    let property = |(a, b): (String, String)| {
        let (a, b): (Vec<char>, Vec<char>) = (a.chars().collect(), b.chars().collect());
        check(&device, &a, &b, plain(&a, &b));
        Ok(())
    };
    runner(30).run(&("[abé😀]{0,900}", "[abé中]{0,900}"), property).unwrap();
}

fn every_alphabet(rig: Rig) {
    let device = rig.device();
    let rng = &mut rng(1);
    for alphabet in byte_alphabets() {
        let (a, b) = (random(rng, &alphabet, 2500), random(rng, &alphabet, 2111));
        check(&device, &a, &b, plain(&a, &b));
    }
    for alphabet in token_alphabets() {
        let (a, b) = (random(rng, &alphabet, 513), random(rng, &alphabet, 1300));
        check(&device, &a, &b, plain(&a, &b));
    }
}

fn degenerate_pairs(rig: Rig) {
    let device = rig.device();
    let text = random(&mut rng(2), b"ACGT", 3000);
    check(&device, &text, &text, 3000);
    check(&device, &[b'A'; 3000], &[b'A'; 1000], 1000);
    check(&device, &[b'A'; 3000], &[b'C'; 3000], 0);
    check(&device, b"", &text, 0);
    check(&device, &[text.repeat(100), vec![b'N']].concat(), b"TN", 2);
    let with_gaps =
        [&[b'x'; 5000][..], &text[..50], &[b'y'; 9000], &text[50..99], &[b'z'; 3000]].concat();
    check(&device, &with_gaps, &text[..99], 99);
    check(&device, &text[..99], &with_gaps, 99);
}

fn long_pair_in_little_memory(rig: Rig) {
    let len = rig.size(12_000, 100_000);
    let rng = &mut rng(3);
    let (a, b) = (random(rng, b"ACGT", len), random(rng, b"ACGT", len));
    check(&rig.limited(8 * len), &a, &b, lcs::score(&Device::cpu(), &a, &b).unwrap().lcs);
}
