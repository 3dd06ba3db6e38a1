//! Every cell of a matrix agrees with the plain dynamic program.

use rayon::prelude::*;
use warpwright::lcs::{self, Sequences, Symbol};

use super::{byte_alphabets, plain, random, token_alphabets};
use crate::rig::{Rig, rng};

on_every_backend!(
    every_tile_width,
    every_alphabet,
    long_targets,
    many_targets,
    empty_sides,
    device_tokens
);

fn check<T: Symbol + Into<u32>>(
    rig: Rig,
    alphabet: &[T],
    query_lens: &[usize],
    target_lens: &[usize],
) {
    let device = rig.device();
    let rng = &mut rng(alphabet.len() as u64);
    let mut sequences =
        |lens: &[usize]| lens.iter().map(|&len| random(rng, alphabet, len)).collect::<Vec<_>>();
    let (queries, mut targets) = (sequences(query_lens), sequences(target_lens));
    targets.extend(queries.iter().step_by(2).cloned());
    let expected: Vec<u32> =
        queries.par_iter().flat_map_iter(|q| targets.iter().map(|t| plain(q, t))).collect();
    assert_eq!(lcs::matrix(&device, &queries, &targets).unwrap().to_vec().unwrap(), expected);
    let uploaded = Sequences::new(&device, &targets).unwrap();
    assert_eq!(lcs::matrix(&device, &queries, &uploaded).unwrap().to_vec().unwrap(), expected);
}

fn every_tile_width(rig: Rig) {
    let mut lens = vec![
        0, 1, 31, 32, 33, 64, 65, 128, 129, 192, 256, 257, 321, 385, 512, 513, 769, 1024, 1025,
    ];
    lens.extend(2..40);
    check(rig, b"abc", &lens, &[0, 1, 32, 100, 1024, 1500]);
}

fn every_alphabet(rig: Rig) {
    let lens = [5, 30, 60, 200, 1030];
    byte_alphabets().iter().for_each(|alphabet| check(rig, alphabet, &lens, &[20, 333]));
    token_alphabets().iter().for_each(|alphabet| check(rig, alphabet, &lens, &[20, 333]));
    check(rig, &['a', 'é', '中', '😀'], &lens, &[20, 333]);
}

fn long_targets(rig: Rig) {
    check(rig, &byte_alphabets()[6], &[0, 20, 200, 1100], &[16_384, 16_385]);
}

fn many_targets(rig: Rig) {
    let lens: Vec<usize> = (0..rig.size(9000, 100_000)).map(|i| i * 7 % 23).collect();
    check(rig, b"ab", &[3, 9, 40], &lens);
}

fn empty_sides(rig: Rig) {
    let none: [&str; 0] = [];
    assert!(lcs::matrix(&rig.device(), none, ["a"]).unwrap().is_empty());
    assert!(lcs::matrix(&rig.device(), ["a"], none).unwrap().is_empty());
    assert_eq!(lcs::matrix(&rig.device(), [""], ["", ""]).unwrap().to_vec().unwrap(), [0, 0]);
}

fn device_tokens(rig: Rig) {
    let device = rig.device();
    let tokens = warpwright::Buffer::new(&device, [7_u32, 8, u32::MAX, 8, u32::MAX]).unwrap();
    let sequences = Sequences::from_tokens(&device, &tokens, [0, 3, 3, 5]).unwrap();
    let matrix = lcs::matrix(&device, &sequences, &sequences).unwrap();
    assert_eq!(matrix.to_vec().unwrap(), [3, 0, 2, 0, 0, 0, 2, 0, 2]);
    for offsets in [&[][..], &[1, 5], &[0, 4], &[0, 4, 3, 5]] {
        assert!(
            crate::rig::refusal(Sequences::from_tokens(&device, &tokens, offsets))
                .contains("offsets")
        );
    }
}
