//! Skipping work by length and by a band of diagonals never changes a result, even at an exact tie.

use proptest::prelude::*;
use rand::RngExt;
use rayon::prelude::*;
use warpwright::lcs::{self, Search, Sequences, Symbol};

use super::{edited, plain, random};
use crate::rig::{Rig, refusal, rng, runner};

on_every_backend!(
    one_pair_at_its_own_similarity,
    alignments_along_the_edge_of_the_band,
    batches_of_similar_pairs,
    searches_of_similar_sequences,
    bad_cutoffs_are_refused,
);

fn similarity(lcs: u32, a: usize, b: usize) -> f64 {
    if a + b == 0 { 1.0 } else { f64::from(2 * lcs) / (a + b) as f64 }
}

fn check_tie(rig: Rig, a: &[u8], b: &[u8]) {
    let device = rig.device();
    let lcs = plain(a, b);
    let tie = similarity(lcs, a.len(), b.len());
    // So many copies are routed on the device, and a pair alone is not.
    let copies = if a.len() * b.len() < rig.size(1 << 20, 1 << 28) { 300 } else { 2 };
    let (many_a, many_b) = (vec![a; copies], vec![b; copies]);
    for (cutoff, expected) in [(tie, Some(lcs)), (tie.next_up(), None), (0.97 * tie, Some(lcs))] {
        if cutoff <= 1.0 {
            let score = lcs::score_with_cutoff(&device, a, b, cutoff).unwrap();
            assert_eq!(score.map(|score| score.lcs), expected, "{} × {}", a.len(), b.len());
            let lengths = lcs::lengths_with_cutoff(&device, &many_b, &many_a, cutoff).unwrap();
            assert_eq!(lengths.to_vec().unwrap(), vec![expected.unwrap_or(0); copies]);
        }
    }
}

fn one_pair_at_its_own_similarity(rig: Rig) {
    let lens = prop_oneof![0..70_usize, 0..700_usize, 2000..rig.size(7000, 30_000)];
    let property = |(seed, len, rate): (u64, usize, f64)| {
        let rng = &mut rng(seed);
        let a = random(rng, b"ACGT", len);
        check_tie(rig, &a, &edited(rng, b"ACGT", &a, rate * rate));
        Ok(())
    };
    runner(24).run(&(any::<u64>(), lens, 0.0..0.6), property).unwrap();
}

/// The only long alignment makes all its deletions first and all its insertions last, or the reverse.
fn alignments_along_the_edge_of_the_band(rig: Rig) {
    let letters: Vec<u8> = (0..40).collect();
    for (len, before, after) in [(300, 31, 33), (700, 64, 64), (900, 1, 130), (5000, 257, 200)] {
        let core = random(&mut rng(1), &letters, len);
        let (a, b) =
            ([vec![b'x'; before], core.clone()].concat(), [core, vec![b'y'; after]].concat());
        check_tie(rig, &a, &b);
        check_tie(rig, &Vec::from_iter(a.into_iter().rev()), &Vec::from_iter(b.into_iter().rev()));
    }
}

fn check_batch<T: Symbol + Into<u32>>(rig: Rig, alphabet: &[T]) {
    let device = rig.device();
    let rng = &mut rng(alphabet.len() as u64);
    let pair = |i: usize| {
        let len =
            rng.random_range(..[40_usize, 300, 140, 2600][if i % 50 == 3 { 3 } else { i % 3 }]);
        let a = random(rng, alphabet, len);
        (edited(rng, alphabet, &a, (i % 7) as f64 / 30.0), a)
    };
    let (a, b): (Vec<_>, Vec<_>) = (0..rig.size(400, 40_000)).map(pair).unzip();
    let exact: Vec<u32> = a.par_iter().zip(&b).map(|(a, b)| plain(a, b)).collect();
    let on_device = [&a, &b].map(|side| Sequences::new(&device, side).unwrap());
    for cutoff in [0.0, 0.9, similarity(exact[3], a[3].len(), b[3].len()), 1.0] {
        let passes = |i: usize| similarity(exact[i], a[i].len(), b[i].len()) >= cutoff;
        let expected = Vec::from_iter((0..a.len()).map(|i| passes(i).then_some(exact[i])));
        let scores =
            lcs::scores_with_cutoff(&device, &on_device[0], &on_device[1], cutoff).unwrap();
        assert_eq!(Vec::from_iter(scores.iter().map(|score| Some((*score)?.lcs))), expected);
    }
    assert_eq!(lcs::lengths(&device, &a, &on_device[1]).unwrap().to_vec().unwrap(), exact);
}

fn batches_of_similar_pairs(rig: Rig) {
    check_batch(rig, b"ACGT");
    check_batch(rig, &Vec::from_iter(0..=255_u8));
    check_batch(rig, &['a', 'é', '中', '😀']);
    for (count, factor) in [(200, 1), (3000, 21), (5000, 0x9E37_79B9), (1 << 18, 3)] {
        check_batch(rig, &Vec::from_iter((0..count).map(|i: u32| i.wrapping_mul(factor))));
    }
}

fn searches_of_similar_sequences(rig: Rig) {
    let device = rig.device();
    let rng = &mut rng(5);
    for (count, len) in [(40, 150), (22, rig.size(2300, 6000)), (rig.size(40, 150), 1100)] {
        let ancestor = random(rng, b"ACGT", len);
        let all = Vec::from_iter(
            (0..count).map(|i| edited(rng, b"ACGT", &ancestor, (i % 9) as f64 / 300.0)),
        );
        let row = |q: usize| {
            let scored = |t: usize| {
                let lcs = plain(&all[q], &all[t]);
                (q, t, lcs, similarity(lcs, all[q].len(), all[t].len()))
            };
            Vec::from_iter((q + 1..count).map(scored))
        };
        let later: Vec<_> = (0..count).into_par_iter().flat_map_iter(row).collect();
        let found = |search: Search| {
            let matches = { search }.run_within(&device, &all).unwrap().into_iter();
            Vec::from_iter(matches.map(|m| (m.query, m.target, m.score.lcs, m.score.similarity())))
        };
        for cutoff in [later[3].3, later[3].3.next_up(), later[7].3] {
            let expected = Vec::from_iter(later.iter().copied().filter(|pair| pair.3 >= cutoff));
            assert_eq!(found(Search::new().cutoff(cutoff)), expected);
        }
        let mut both =
            [later.clone(), later.iter().map(|&(q, t, lcs, score)| (t, q, lcs, score)).collect()]
                .concat();
        both.sort_by(|a, b| a.0.cmp(&b.0).then(b.3.total_cmp(&a.3)).then(a.1.cmp(&b.1)));
        let best = Vec::from_iter(both.chunks(count - 1).map(|own| own[0]));
        assert_eq!(found(Search::new().top(1)), best);
    }
}

fn bad_cutoffs_are_refused(rig: Rig) {
    let device = rig.device();
    for cutoff in [-0.1, 80.0, f64::NAN] {
        assert!(refusal(lcs::score_with_cutoff(&device, "a", "a", cutoff)).contains("from 0 to 1"));
        assert!(
            refusal(lcs::scores_with_cutoff(&device, ["a"], ["a"], cutoff)).contains("from 0 to 1")
        );
    }
}
