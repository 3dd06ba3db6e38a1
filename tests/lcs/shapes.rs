//! Lopsided and awkward work gives the right results, in a bounded number of bounded steps.

use std::ops::ControlFlow;

use rand::RngExt;
use rayon::prelude::*;
use warpwright::lcs::{self, Match, Search, Sequences, Symbol};
use warpwright::{Device, DeviceOptions, Error};

use super::{edited, plain, random};
use crate::rig::{Rig, rng};

on_every_backend!(
    every_length_against_every_other,
    alphabets_larger_than_a_tile,
    one_query_against_many_and_the_reverse,
    targets_that_keep_improving,
    many_ties,
    many_long_sequences,
    wide_sequences_that_are_all_empty,
    long_text_outside_ascii,
    a_dense_start_does_not_shrink_later_blocks,
    a_long_sequence_against_a_short_one,
    cancelled_from_the_progress_callback,
);

/// Checks the matrix, a cutoff and a top k, both ways round.
fn check<T: Symbol + Into<u32>>(rig: Rig, a: &[Vec<T>], b: &[Vec<T>], cutoff: f64, k: usize) {
    let device = rig.device();
    let exact: Vec<u32> = a.par_iter().flat_map_iter(|a| b.iter().map(|b| plain(a, b))).collect();
    let turned =
        Vec::from_iter((0..exact.len()).map(|i| exact[i % a.len() * b.len() + i / a.len()]));
    for (queries, targets, exact) in [(a, b, &exact), (b, a, &turned)] {
        assert!(lcs::matrix(&device, queries, targets).unwrap().to_vec().unwrap() == *exact);
        let row = |q: usize| {
            let similarity = |t: usize| match queries[q].len() + targets[t].len() {
                0 => 1.0,
                total => f64::from(2 * exact[q * targets.len() + t]) / total as f64,
            };
            Vec::from_iter((0..targets.len()).map(|t| (q, t, similarity(t))))
        };
        let found = |mut search: Search| {
            let matches = search.run(&device, queries, targets).unwrap().into_iter();
            Vec::from_iter(
                matches.map(|found| (found.query, found.target, found.score.similarity())),
            )
        };
        let passing = (0..queries.len()).flat_map(row).filter(|pair| pair.2 >= cutoff);
        assert!(found(Search::new().cutoff(cutoff)) == Vec::from_iter(passing));
        let best = (0..queries.len()).flat_map(|q| {
            let mut row = row(q);
            row.sort_by(|a, b| b.2.total_cmp(&a.2));
            row.into_iter().take(k)
        });
        assert!(
            found(Search::new().top(k)) == Vec::from_iter(best),
            "top {k} of {}",
            targets.len()
        );
    }
}

fn every_length_against_every_other(rig: Rig) {
    let rng = &mut rng(1);
    for len in (0..=34).chain([63, 64, 65, 96, 97, 100, 341, 511, 513, 1023, 1024, 1025, 2047]) {
        let count = (2200 / (len + 1)).clamp(5, 290);
        let columns =
            Vec::from_iter((0..count).map(|i| random(rng, b"abc", len - (i % 5 / 4).min(len))));
        let rows =
            Vec::from_iter((0..4 * count.max(40)).map(|i| random(rng, b"abcd", [0, 3, 35][i % 3])));
        let expected: Vec<u32> =
            columns.par_iter().flat_map_iter(|a| rows.iter().map(|b| plain(a, b))).collect();
        assert!(
            lcs::matrix(&rig.device(), &columns, &rows).unwrap().to_vec().unwrap() == expected,
            "{len}"
        );
    }
    let mut mixed = |count: usize, longest: usize| {
        let len = |i: usize| if i % 100 == 9 { longest - i % 7 } else { (i * i % 97) * (i % 5) };
        Vec::from_iter((0..count).map(|i| random(rng, b"abcdefgh", len(i))))
    };
    check(
        rig,
        &mixed(rig.size(120, 500), rig.size(4200, 20_000)),
        &mixed(rig.size(150, 700), 1500),
        0.5,
        3,
    );
}

fn alphabets_larger_than_a_tile(rig: Rig) {
    let rng = &mut rng(2);
    for size in [31, 32, 33, 300, 100_000] {
        let alphabet = Vec::from_iter(
            (0..size).map(|i: u32| if i < 20 { i } else { i.wrapping_mul(0x0100_0193) }),
        );
        let a = Vec::from_iter(
            (0..60).map(|i| random(rng, &alphabet, if i == 0 { 2048 } else { 3 * i % 70 })),
        );
        let b = Vec::from_iter(
            (0..300).map(|i| edited(rng, &alphabet, &a[i % 60][..a[i % 60].len().min(90)], 0.3)),
        );
        check(rig, &a, &b, 0.6, 2);
    }
}

fn one_query_against_many_and_the_reverse(rig: Rig) {
    let rng = &mut rng(3);
    let many =
        Vec::from_iter((0..rig.size(12_000, 1_000_000)).map(|i| random(rng, b"abcd", i * 7 % 19)));
    check(rig, &[b"abcdabcd".to_vec()], &many, 0.7, 5);
    check(rig, &many[..3], &many[..many.len() / 2], 0.0, 100);
    check(rig, &many[5..7], &many[..5000], 0.9, 4000);
}

fn targets_that_keep_improving(rig: Rig) {
    let count = rig.size(3000, 100_000);
    let target = |i: usize| [vec![b'a'; i * 30 / count], vec![b'b'; 30 - i * 30 / count]].concat();
    let queries = Vec::from_iter((0..40).map(|i| vec![b'a' + i as u8 % 2; 10 + i]));
    check(rig, &queries, &Vec::from_iter((0..count).map(target)), 0.97, 7);
}

fn many_long_sequences(rig: Rig) {
    let rng = &mut rng(9);
    let mut side = |count: usize| {
        Vec::from_iter((0..count).map(|i| random(rng, &['a', 'b', '中'], 1020 + i * i * 7 % 700)))
    };
    check(rig, &side(rig.size(11, 70)), &side(rig.size(18, 70)), 0.7, 2);
}

fn wide_sequences_that_are_all_empty(rig: Rig) {
    check(rig, &[vec![], vec![]], &[vec![1_u32 << 20], vec![]], 0.0, 1);
}

fn long_text_outside_ascii(rig: Rig) {
    let long = format!("{}x{}y", "é".repeat(300_000), "中".repeat(300_000));
    let matrix = lcs::matrix(&rig.device(), ["éy", &long, "中"], ["x中y", "yx"]).unwrap();
    assert_eq!(matrix.to_vec().unwrap(), [1, 1, 3, 1, 1, 0]);
}

#[test]
fn one_long_query_among_short_ones_still_reports_progress() {
    // The emulator's blocks have 2^26 cells, and this query has 2^30 with the targets.
    let device = Rig::Emulator.device();
    let targets = Vec::from_iter((0..4096_u64).map(|i| i.to_le_bytes().to_vec()));
    let mut queries = Vec::from_iter((0..2000_u16).map(|i| i.to_le_bytes().to_vec()));
    let mut first = None;
    queries[0] = b"ab".repeat(1 << 14);
    let stop = |progress: lcs::Progress| {
        // A slow machine also polls within the first block.
        first = Some(progress.done).filter(|&done| done > 0);
        if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert_eq!(
        Search::new().top(1).progress(stop).run(&device, &queries, &targets),
        Err(Error::Cancelled)
    );
    assert_eq!(first, Some(1024));
}

fn many_ties(rig: Rig) {
    let all = vec![b"same".to_vec(); rig.size(2500, 40_000)];
    let found = Search::new().top(3).run_within(&rig.device(), &all).unwrap();
    let first_others =
        (0..all.len()).flat_map(|q| (0..).filter(move |&t| t != q).take(3).map(move |t| (q, t)));
    assert!(found.iter().map(|found| (found.query, found.target)).eq(first_others));
}

fn a_dense_start_does_not_shrink_later_blocks(rig: Rig) {
    let device = rig.limited(1 << 20);
    let rng = &mut rng(4);
    let mut all = vec![b"the same name".to_vec(); 150];
    all.extend((0..3000).map(|_| Vec::from_iter((0..13).map(|_| rng.random::<u8>()))));
    let mut reports = 0;
    let found =
        Search::new().cutoff(0.9).progress(|_| reports += 1).run_within(&device, &all).unwrap();
    assert_eq!(found.len(), 150 * 149 / 2);
    // The equal ones need blocks of about 20, of which the others would make 150.
    assert!(reports < 60, "{reports} blocks");
}

fn a_long_sequence_against_a_short_one(rig: Rig) {
    let device = rig.device();
    let rng = &mut rng(5);
    let len = rig.size(40_000, 3_000_000);
    let short = random(rng, b"ACGT", 333);
    // Only a few of the long one's symbols can match, so that all of it counts.
    let mut long = vec![b'N'; len];
    (0..400).for_each(|_| long[rng.random_range(..len)] = random(rng, b"ACGT", 1)[0]);
    let common = lcs::subsequence(&device, &long, &short).unwrap();
    assert_eq!(common.symbols.len() as u32, plain(&long, &short));
    assert_eq!(common, lcs::subsequence(&Device::cpu(), &long, &short).unwrap());
}

fn cancelled_from_the_progress_callback(rig: Rig) {
    let device = rig.limited(32 << 10);
    let rng = &mut rng(6);
    let all = Vec::from_iter((0..2000).map(|_| random(rng, b"abcdefgh", 20)));
    let (mut calls, mut matches) = (0, 0);
    let stop = |_| {
        calls += 1;
        if calls < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let receive = |found: &[Match]| {
        matches += found.len();
        ControlFlow::Continue(())
    };
    let result = Search::new().cutoff(1.0).progress(stop).stream_within(&device, &all, receive);
    assert_eq!((result, calls, matches, device.memory_in_use()), (Err(Error::Cancelled), 2, 0, 0));
}

#[test]
fn a_long_pair_is_many_short_launches() {
    // The emulator's launches are bounded at 2^26 cells, where a GPU's are at a tenth of a second.
    let device = Rig::Emulator.fresh(DeviceOptions::new());
    let rng = &mut rng(7);
    let (a, b) = (random(rng, b"ACGT", 40_000), random(rng, b"ACGT", 12_000));
    assert_eq!(lcs::score(&device, &a, &b).unwrap().lcs, plain(&a, &b));
    let launches =
        device.faults().launches().into_iter().filter(|name| name.starts_with("wavefront"));
    assert!(launches.count() > (a.len() * b.len()) >> 26);
}

#[test]
#[cfg_attr(not(feature = "_gpu-tests"), ignore = "needs a GPU")]
fn a_pair_of_millions_in_several_windows_on_cuda() {
    let device = Rig::Cuda.fresh(DeviceOptions::new());
    let len = Rig::Cuda.size(20_000, 5_000_000);
    let a = random(&mut rng(8), b"ACGT", len);
    // Each of these symbols is in one of the two only, so all the others are the subsequence.
    let with = |symbol: u8, every: usize| {
        a.chunks(every).flat_map(|run| [run, &[symbol][..]].concat()).collect::<Vec<_>>()
    };
    let (x, y) = (with(b'x', 1000), with(b'y', 777));
    assert_eq!(lcs::score(&device, &x, &y).unwrap().lcs as usize, len);
    let sides = [&x, &y].map(|side| Sequences::new(&device, &[side]).unwrap());
    let found = Search::new().cutoff(0.99).run(&device, &sides[0], &sides[1]).unwrap();
    assert_eq!(found[0].score.lcs as usize, len);
}
