//! Lengths of single pairs and of batches agree with the plain dynamic program.

use proptest::prelude::*;
use rayon::prelude::*;
use warpwright::lcs::{self, Sequences, Symbol};

use super::{byte_alphabets, plain, random, token_alphabets};
use crate::rig::{Rig, rng, runner};

on_every_backend!(
    judge_sample,
    around_word_and_thread_boundaries,
    around_lane_and_strip_boundaries,
    one_long_pair,
    degenerate_pairs,
    every_alphabet,
    many_distinct_tokens,
    mixed_lengths,
    arbitrary_text,
);

fn check<T: Symbol + Into<u32>>(rig: Rig, pairs: &[(Vec<T>, Vec<T>)]) {
    let expected: Vec<u32> = pairs.par_iter().map(|(a, b)| plain(a, b)).collect();
    let (a, b): (Vec<_>, Vec<_>) = pairs.iter().map(|(a, b)| (a, b)).unzip();
    assert_eq!(lcs::lengths(&rig.device(), &a, &b).unwrap().to_vec().unwrap(), expected);
    if rig == Rig::Cuda {
        // Wide lanes are chosen only for batches that fill the GPU.
        let copies = rig.size(1, 4000_usize.div_ceil(pairs.len()));
        let lengths = lcs::lengths(&rig.device(), a.repeat(copies), b.repeat(copies)).unwrap();
        assert_eq!(lengths.to_vec().unwrap(), expected.repeat(copies));
    }
}

fn around(boundaries: &[usize]) -> Vec<usize> {
    boundaries.iter().flat_map(|&n| [n - 1, n, n + 1]).collect()
}

fn grid<T: Copy>(alphabet: &[T], a_lens: &[usize], b_lens: &[usize]) -> Vec<(Vec<T>, Vec<T>)> {
    let rng = &mut rng(a_lens.len() as u64);
    let lens = a_lens.iter().flat_map(|&a| b_lens.iter().map(move |&b| (a, b)));
    lens.map(|(a, b)| (random(rng, alphabet, a), random(rng, alphabet, b))).collect()
}

/// Pairs whose subsequence needs the whole length of the longer one, so that no strip is idle.
fn spread<T: Copy>(alphabet: &[T], filler: T, lens: &[(usize, usize)]) -> Vec<(Vec<T>, Vec<T>)> {
    let rng = &mut rng(7);
    let pair = |&(long, short): &(usize, usize)| {
        let mut a = random(rng, alphabet, long);
        a.iter_mut()
            .enumerate()
            .filter(|(i, _)| (long - 1 - i) % (long / short) != 0)
            .for_each(|(_, symbol)| *symbol = filler);
        (a, random(rng, alphabet, short))
    };
    lens.iter().map(pair).collect()
}

fn judge_sample(rig: Rig) {
    let lengths = lcs::lengths(&rig.device(), ["TCA", "TGGAC"], ["GTA", "TATCT"]).unwrap();
    assert_eq!(lengths.to_vec().unwrap(), [2, 3]);
}

fn around_word_and_thread_boundaries(rig: Rig) {
    let lens = around(&[1, 32, 64, 128, 256, 512, 1024]);
    check(rig, &grid(b"ACGT", &lens, &lens));
}

fn around_lane_and_strip_boundaries(rig: Rig) {
    let columns = around(&[2048, 4096, 6144, 8192, 16384]);
    let lens: Vec<_> =
        columns.iter().flat_map(|&long| [31, 32, 33, 300].map(|short| (long, short))).collect();
    check(rig, &spread(b"ACGT", b'N', &lens));
    check(rig, &grid(b"ACGT", &around(&[2048]), &around(&[1024, 1056, 2048])));
}

fn one_long_pair(rig: Rig) {
    let device = rig.device();
    for (a, b) in grid(b"ACGT", &[4095, 4096, 6145], &[4097, rig.size(9000, 40_001)]) {
        assert_eq!(
            lcs::score(&device, &a, &b).unwrap().lcs,
            plain(&a, &b),
            "{} × {}",
            a.len(),
            b.len()
        );
    }
}

fn degenerate_pairs(rig: Rig) {
    let device = rig.device();
    let len = rig.size(5000, 100_000);
    let score = |a: &[u8], b: &[u8]| lcs::score(&device, a, b).unwrap().lcs as usize;
    let text = random(&mut rng(1), b"ACGT", len);
    assert_eq!(score(&text, &text), len);
    assert_eq!(score(&vec![b'A'; len], &vec![b'A'; len + 77]), len);
    assert_eq!(score(&vec![0; len], &vec![255; len]), 0);
    assert_eq!(score(&text, b"G"), 1);
    assert_eq!(score(b"", &text), 0);
    assert_eq!(score(b"", b""), 0);
    assert!(lcs::lengths(&device, Vec::<String>::new(), Vec::<String>::new()).unwrap().is_empty());
}

fn every_alphabet(rig: Rig) {
    let lens = [
        (70, 40),
        (1100, 1000),
        (2049, 300),
        (8200, 270),
        (16_000, 40),
        (16_100, 33),
        (33_000, 64),
    ];
    for alphabet in byte_alphabets() {
        check(rig, &spread(&alphabet, alphabet[0], &lens));
    }
    for alphabet in token_alphabets() {
        check(rig, &spread(&alphabet, alphabet[0], &lens[..4]));
    }
}

fn many_distinct_tokens(rig: Rig) {
    let a: Vec<u32> = (0..5000_u32).map(|i| i.wrapping_mul(0x9E37_79B9)).collect();
    let b: Vec<u32> = a.chunks(3).flat_map(|run| run.iter().rev().copied()).collect();
    assert_eq!(lcs::score(&rig.device(), &a, &b).unwrap().lcs, 1667);
}

fn mixed_lengths(rig: Rig) {
    let mut pairs = grid(b"ab", &[0, 1, 10, 300, 3000], &[1, 20, 2500]);
    pairs.extend(spread(b"ab", b'c', &[(rig.size(50_000, 1_000_000), 100), (1_000, 1)]));
    check(rig, &pairs);

    let device = rig.device();
    let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let uploaded = Sequences::new(&device, &a).unwrap();
    assert_eq!(lcs::scores(&device, &uploaded, &b).unwrap(), lcs::scores(&device, &a, &b).unwrap());
}

fn arbitrary_text(rig: Rig) {
    let device = rig.device();
    let text = || prop_oneof!["[a-c]{0,300}", "[aé中😀]{0,300}", "\\PC{0,40}"];
    let property = |pairs: Vec<(String, String)>| {
        let chars = |text: &String| text.chars().collect::<Vec<_>>();
        let expected: Vec<u32> = pairs.iter().map(|(a, b)| plain(&chars(a), &chars(b))).collect();
        let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        prop_assert_eq!(lcs::lengths(&device, &a, &b)?.to_vec()?, &expected[..]);
        prop_assert_eq!(lcs::score(&device, &a[0], chars(&b[0]))?.lcs, expected[0]);
        Ok(())
    };
    runner(40).run(&prop::collection::vec((text(), text()), 1..6), property).unwrap();
}
