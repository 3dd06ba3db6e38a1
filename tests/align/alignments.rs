//! An alignment turns its `a` into its `b`, has the fewest edits, and is the same on every back end.

use std::fmt::Debug;
use std::ops::ControlFlow;

use rand::RngExt;
use warpwright::align::{self, Alignment, OperationKind};
use warpwright::fuzzy::{self, Candidates, Form, Metric, Scorer, Search};
use warpwright::lcs::{Sequences, Symbol};
use warpwright::{Device, Error};

use super::{distance, kinds, rows};
use crate::lcs::{edited, random};
use crate::rig::{Rig, public_data, refusal, rng};

on_every_backend!(
    short_pairs_take_the_documented_path,
    paths_along_the_edge_of_their_band,
    every_kind_of_pair,
    pairs_that_are_split,
    a_long_similar_pair,
    a_lone_pair_is_aligned_as_in_a_batch,
    in_little_memory,
    kept_sequences_and_lists,
);

const INDEL: Scorer = Scorer::Metric(Metric::Indel, Form::Distance);

/// Applies the alignment to `a`, and checks that it gives `b` and agrees with its counts and its CIGAR.
pub fn apply<T: Copy + Debug>(
    alignment: &Alignment,
    a: &[T],
    b: &[T],
    matches: impl Fn(T, T) -> bool,
) {
    let (mut i, mut j) = (0, 0);
    let mut steps = [0; 4];
    let mut cigar = String::new();
    for operation in alignment.operations() {
        assert_eq!((operation.a_start, operation.b_start), (i, j));
        (i, j) = (operation.a_end(), operation.b_end());
        let mut both = a[operation.a_start as usize..i as usize]
            .iter()
            .zip(&b[operation.b_start as usize..j as usize]);
        let kind = match operation.kind {
            OperationKind::Match if both.all(|(&x, &y)| matches(x, y)) => 0,
            OperationKind::Substitute if !both.any(|(&x, &y)| matches(x, y)) => 1,
            OperationKind::Insert => 2,
            OperationKind::Delete => 3,
            _ => panic!("{operation:?} does not fit"),
        };
        let letter = ['=', 'X', 'I', 'D'][kind];
        assert!(operation.len > 0 && !cigar.ends_with(letter));
        steps[kind] += u64::from(operation.len);
        cigar += &format!("{}{letter}", operation.len);
    }
    assert_eq!((i as usize, j as usize), (a.len(), b.len()));
    let counts = alignment.counts();
    assert_eq!([counts.matches, counts.substitutions, counts.insertions, counts.deletions], steps);
    assert_eq!((u64::from(alignment.distance()), alignment.cigar()), (counts.distance(), cigar));
}

fn check<T: Symbol + Into<u32> + PartialEq + Debug>(device: &Device, a: &[Vec<T>], b: &[Vec<T>]) {
    let pairs = Candidates::zip(a, b).unwrap();
    for (scorer, substitution) in [(Scorer::Levenshtein, 1), (INDEL, 2)] {
        let aligned = Search::new(scorer).alignments(device, &pairs).unwrap();
        let on_cpu = Search::new(scorer).alignments(&Device::cpu(), &pairs).unwrap();
        assert_eq!(aligned.len(), a.len());
        for (((alignment, on_cpu), a), b) in aligned.iter().zip(on_cpu.iter()).zip(a).zip(b) {
            apply(&alignment, a, b, |x, y| x == y);
            assert_eq!(alignment, on_cpu);
            assert!(substitution == 1 || alignment.counts().substitutions == 0);
            let least = match a.len() * b.len() {
                ..20_000_000 => distance(a, b, substitution),
                _ => fuzzy::score(&Device::cpu(), scorer, a, b).unwrap() as u32,
            };
            assert_eq!(alignment.distance(), least);
        }
    }
}

/// Common ends are kept. From the end of the rest backwards, a deletion comes before a substitution, that before an
/// insertion, and that before a match.
fn documented_path(a: &[u8], b: &[u8], substitution: u32) -> String {
    let start = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(x, y)| x == y).count();
    let (mut i, mut j) = (a.len() - end, b.len() - end);
    let table = Vec::from_iter(rows(a, b, substitution));
    let mut steps = vec!['='; end];
    while i + j > 0 {
        let step = match table[j][i] {
            cell if i > 0 && cell == table[j][i - 1] + 1 => 'D',
            cell if i > 0 && j > 0 && substitution == 1 && cell == table[j - 1][i - 1] + 1 => 'X',
            cell if j > 0 && cell == table[j - 1][i] + 1 => 'I',
            _ => '=',
        };
        i -= usize::from(step != 'I');
        j -= usize::from(step != 'D');
        steps.push(step);
    }
    steps.extend(vec!['='; start]);
    steps.chunk_by(|x, y| x == y).rev().map(|run| format!("{}{}", run.len(), run[0])).collect()
}

fn check_paths(device: &Device, a: &[Vec<u8>], b: &[Vec<u8>]) {
    for (scorer, substitution) in [(Scorer::Levenshtein, 1), (INDEL, 2)] {
        let aligned =
            Search::new(scorer).alignments(device, &Candidates::zip(a, b).unwrap()).unwrap();
        for ((alignment, a), b) in aligned.iter().zip(a).zip(b) {
            assert_eq!(alignment.cigar(), documented_path(a, b, substitution), "{a:?} {b:?}");
        }
    }
}

fn short_pairs_take_the_documented_path(rig: Rig) {
    let rng = &mut rng(1);
    let pair = |i: usize| {
        let alphabet = &b"ACGT"[..2 + i % 3];
        let len = rng.random_range(..if i.is_multiple_of(20) { 300_usize } else { 24 });
        let a = random(rng, alphabet, len);
        let b = edited(rng, alphabet, &a, [0.03, 0.2, 0.9][i / 3 % 3]);
        (a, b)
    };
    let (a, b): (Vec<_>, Vec<_>) = (0..rig.size(400, 50_000)).map(pair).unzip();
    check_paths(&rig.device(), &a, &b);
}

fn paths_along_the_edge_of_their_band(rig: Rig) {
    let common = random(&mut rng(9), b"ACGT", 200);
    let shifted = |shift: usize| {
        ([&vec![b'x'; shift], &common[..]].concat(), [&common[..], &vec![b'y'; shift]].concat())
    };
    let (a, b): (Vec<_>, Vec<_>) = [30, 63, 64, 65].into_iter().map(shifted).unzip();
    check_paths(&rig.device(), &a, &b);
    check_paths(&rig.device(), &b, &a);
}

fn every_kind_of_pair(rig: Rig) {
    let (a, b) = kinds(2, b"ACGT", rig.size(400, 30_000));
    check(&rig.device(), &a, &b);
    let (a, b) = kinds(3, &[7_u32, 263, 1 << 30], rig.size(150, 3000));
    check(&rig.device(), &a, &b);
    if rig == Rig::Cuda {
        let (a, b) = kinds(4, b"ACGT", rig.size(300, 5000));
        check(&rig.device(), &vec![a; 20].concat(), &vec![b; 20].concat());
    }
}

fn pairs_that_are_split(rig: Rig) {
    let rng = &mut rng(5);
    let len = if rig == Rig::Emulator { 1100 } else { 4300 };
    let text = random(rng, b"ACGT", 4300);
    let a = [text[..len].to_vec(), text.clone(), text[9..200].to_vec(), Vec::new()];
    let b = [random(rng, b"CGTXYZUVW", len), text[2000..2300].to_vec(), text.clone(), text];
    check(&rig.device(), &a, &b);
}

fn a_long_similar_pair(rig: Rig) {
    let rng = &mut rng(6);
    let len = if rig == Rig::Emulator { 20_000 } else { rig.size(300_000, 1_000_000) };
    let a = random(rng, b"ACGT", len);
    check(&rig.device(), &[edited(rng, b"ACGT", &a, 0.008)], &[a]);
}

fn a_lone_pair_is_aligned_as_in_a_batch(rig: Rig) {
    let rng = &mut rng(9);
    let a = random(rng, b"ACGT", if rig == Rig::Emulator { 6000 } else { 60_000 });
    for rate in [0.001, 0.005, 0.011, 0.025] {
        let b = edited(rng, b"ACGT", &a, rate);
        let batch = align::pairs(&Device::cpu(), [&a, &a], [&b, &b]).unwrap();
        let lone = align::pair(&rig.device(), &a, &b).unwrap();
        assert_eq!(lone.cigar(), batch.iter().next().unwrap().cigar());
    }
}

fn in_little_memory(rig: Rig) {
    let rng = &mut rng(7);
    let a = Vec::from_iter((0..rig.size(60, 2000)).map(|_| random(rng, b"ACGT", 500)));
    let b = Vec::from_iter(a.iter().map(|read| edited(rng, b"ACGT", read, 0.02)));
    check(&rig.limited(40_000), &a, &b);
}

fn kept_sequences_and_lists(rig: Rig) {
    let device = rig.device();
    let names = Sequences::new(&device, &["Zoë", "Zoe", "", "Chloë"]).unwrap();
    let pairs = Candidates::list(&names, &names, &[(3, 0), (0, 1), (2, 2), (2, 1)]).unwrap();
    let aligned = Search::new(Scorer::Levenshtein).alignments(&device, &pairs).unwrap();
    assert_eq!(Vec::from_iter(aligned.iter().map(|one| one.cigar())), ["1X2D2=", "2=1X", "", "3I"]);
    assert_eq!((aligned.counts().distance(), aligned.get(4)), (7, None));
    // The host traces a lone pair, although its texts are on the device.
    for (pair, cigar) in [((3, 0), "1X2D2="), ((0, 0), "3=")] {
        let list = [pair];
        let lone = Candidates::list(&names, &names, &list).unwrap();
        let aligned = Search::new(Scorer::Levenshtein).alignments(&device, &lone).unwrap();
        assert_eq!(aligned.get(0).unwrap().cigar(), cigar);
    }
    assert!(align::pairs(&device, [""; 0], [""; 0]).unwrap().is_empty());
}

#[test]
fn what_has_no_alignment_is_refused() {
    let device = Device::cpu();
    let zip = Candidates::zip(&["a"], &["b"]).unwrap();
    assert!(
        refusal(Search::new(Scorer::JaroWinkler).alignments(&device, &zip))
            .contains("has no alignments")
    );
    assert!(
        refusal(Search::new(INDEL).cutoff(1.0).alignments(&device, &zip))
            .contains("find the matches first")
    );
    assert!(
        refusal(Search::new(INDEL).alignments(&device, &Candidates::within(&["a"]).unwrap()))
            .contains("a zip")
    );
    let mut cancelled = Search::new(INDEL).progress(|_| ControlFlow::Break(()));
    assert_eq!(cancelled.alignments(&device, &zip).err(), Some(Error::Cancelled));
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn the_pairs_of_wfa2() {
    let read = |name: &str| std::fs::read_to_string(public_data(name)).unwrap();
    let lines = Vec::from_iter(
        read("sequences/wfa.utest.seq").lines().map(|line| line.as_bytes()[1..].to_vec()),
    );
    let (a, b): (Vec<_>, Vec<_>) =
        lines.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).unzip();
    let scores = read("sequences/test.score.indel.alg");
    let distances =
        scores.lines().map(|line| line.split('\t').next().unwrap().parse::<u32>().unwrap());
    let device = if cfg!(feature = "_gpu-tests") { Rig::Cuda } else { Rig::Cpu }.device();
    let aligned =
        Search::new(INDEL).alignments(&device, &Candidates::zip(&a, &b).unwrap()).unwrap();
    assert_eq!(aligned.len(), 305);
    assert!(aligned.iter().map(|one| one.distance()).eq(distances));
    check(&device, &a, &b);
}
