//! Hits are the local minima of a plain table's last column, wherever segments, windows and pieces end.

use std::fmt::Debug;
use std::ops::ControlFlow;

use rand::RngExt;
use rand::rngs::SmallRng;
use warpwright::find::{Finder, Hit, MAX_PATTERN_LEN, Strand};
use warpwright::lcs::{Sequences, Symbol};
use warpwright::{Device, Error};

use super::alignments::apply;
use super::next_row;
use crate::lcs::{edited, random};
use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    short_patterns,
    long_patterns,
    wide_symbols,
    long_plateaus,
    codes_and_strands,
    the_best_of_many_reads_in_little_memory,
    a_stream_can_stop,
);

/// The text, end, pattern, strand, start and distance of a hit, which is also their order.
type Found = (usize, usize, usize, Strand, usize, u32);

fn found(hits: &[Hit]) -> Vec<Found> {
    hits.iter()
        .map(|hit| (hit.text, hit.end, hit.pattern, hit.strand, hit.start, hit.distance))
        .collect()
}

/// The end, start and distance of each hit, by the definition.
fn minima<T: Copy>(
    pattern: &[T],
    text: &[T],
    k: u32,
    matches: impl Fn(T, T) -> bool,
) -> Vec<(usize, usize, u32)> {
    let len = pattern.len();
    let first = Vec::from_iter(0..=len as u32);
    let mut row = first.clone();
    let mut distances = vec![len as u32];
    for &symbol in text {
        row = next_row(&row, 0, 1, |i| matches(pattern[i], symbol));
        distances.push(row[len]);
    }
    let mut hits = Vec::new();
    let mut has_fallen = false;
    for end in 1..=text.len() {
        let distance = distances[end];
        has_fallen = distance < distances[end - 1] || has_fallen && distance == distances[end - 1];
        if has_fallen && distance <= k && distances.get(end + 1).is_none_or(|&next| next > distance)
        {
            let mut row = first.clone();
            let mut longest = end;
            for start in (end.saturating_sub(2 * len)..end).rev() {
                row = next_row(&row, row[0] + 1, 1, |i| matches(pattern[len - 1 - i], text[start]));
                longest = if row[len] == distance { start } else { longest };
            }
            hits.push((end, longest, distance));
        }
    }
    hits
}

/// `strands` has each pattern, and its reverse complement if that is searched for.
fn expected<T: Copy>(
    strands: &[Vec<Vec<T>>],
    texts: &[Vec<T>],
    k: u32,
    matches: fn(T, T) -> bool,
) -> Vec<Found> {
    let mut all = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        for (pattern, both) in strands.iter().enumerate() {
            for (symbols, strand) in both.iter().zip([Strand::Forward, Strand::Reverse]) {
                let hits = minima(symbols, text, k, matches).into_iter();
                all.extend(
                    hits.map(|(end, start, distance)| {
                        (index, end, pattern, strand, start, distance)
                    }),
                );
            }
        }
    }
    all.sort_unstable();
    all
}

fn compare<T: Symbol + Debug>(
    device: &Device,
    finder: Finder,
    strands: &[Vec<Vec<T>>],
    texts: &[Vec<T>],
    k: u32,
    matches: fn(T, T) -> bool,
) {
    let patterns = Vec::from_iter(strands.iter().map(|both| &both[0]));
    let hits = finder.alignments().run(device, patterns, texts).unwrap();
    assert_eq!(found(&hits), expected(strands, texts, k, matches));
    assert!(!hits.is_empty());
    for hit in &hits {
        let alignment = hit.alignment.as_ref().unwrap();
        apply(
            alignment,
            &texts[hit.text][hit.start..hit.end],
            &strands[hit.pattern][hit.strand as usize],
            matches,
        );
        assert_eq!(alignment.distance(), hit.distance);
    }
}

fn check<T: Symbol + PartialEq + Debug>(
    device: &Device,
    patterns: &[Vec<T>],
    texts: &[Vec<T>],
    k: u32,
) {
    let strands = Vec::from_iter(patterns.iter().map(|pattern| vec![pattern.clone()]));
    compare(device, Finder::new(k), &strands, texts, k, |x, y| x == y);
}

/// A text of so many edited `copies` of patterns, with short random stretches between them.
fn planted<T: Copy>(
    rng: &mut SmallRng,
    alphabet: &[T],
    patterns: &[Vec<T>],
    copies: usize,
    rate: f64,
) -> Vec<T> {
    let mut text = Vec::new();
    for _ in 0..copies {
        let gap = rng.random_range(..90_usize).saturating_sub(20);
        let pattern = &patterns[rng.random_range(..patterns.len())];
        text.extend(
            random(rng, alphabet, gap).into_iter().chain(edited(rng, alphabet, pattern, rate)),
        );
    }
    text
}

fn short_patterns(rig: Rig) {
    let rng = &mut rng(1);
    let patterns = Vec::from_iter((0..35).map(|i| random(rng, b"ACGT", 6 + i)));
    let texts = [0, 1, rig.size(40, 3000), 0, 2, 1]
        .map(|copies| planted(rng, b"ACGT", &patterns, copies, 0.06));
    for k in [0, 1, 3] {
        check(&rig.device(), &patterns, &texts, k);
    }
    check(&rig.device(), &[b"A".to_vec()], &[b"A".to_vec(), b"AAC".to_vec(), b"CAGA".to_vec()], 0);
}

fn long_patterns(rig: Rig) {
    let rng = &mut rng(2);
    let patterns = [64, 65, 96, 200, 333].map(|len| random(rng, b"ACGT", len));
    let texts =
        [1, rig.size(12, 200), 3].map(|copies| planted(rng, b"ACGT", &patterns, copies, 0.08));
    for k in [7, 31, 40] {
        check(&rig.device(), &patterns, &texts, k);
    }
    let pattern = [random(rng, b"ACGT", 2100)];
    check(&rig.device(), &pattern, &[planted(rng, b"ACGT", &pattern, 1, 0.01)], 40);
}

fn wide_symbols(rig: Rig) {
    let rng = &mut rng(3);
    // Some share their low byte.
    let alphabet = ['a', 'b', 'š', 'Ţ', '中', '😀'];
    for own in [&alphabet[..], &alphabet[..2]] {
        let patterns = [9, 12, 40].map(|len| random(rng, own, len));
        check(&rig.device(), &patterns, &[planted(rng, &alphabet, &patterns, 25, 0.1)], 2);
    }
}

fn long_plateaus(rig: Rig) {
    let patterns = [&b"AAAAAAAA"[..], b"AAAACAAA", b"CAAAAAAA", b"AAAAAAAC"].map(<[u8]>::to_vec);
    let text = |len: usize| {
        [&b"GGC"[..], &vec![b'A'; len], b"C", &vec![b'A'; 700], b"GG", &vec![b'A'; len]].concat()
    };
    let texts = Vec::from_iter((55..70).chain([rig.size(3000, 300_000)]).map(text));
    for k in [0, 1, 2] {
        check(&rig.device(), &patterns, &texts, k);
    }
}

fn bases(letter: u8) -> &'static str {
    match letter.to_ascii_uppercase() {
        b'A' => "A",
        b'C' => "C",
        b'G' => "G",
        b'T' | b'U' => "T",
        b'R' => "AG",
        b'Y' => "CT",
        b'S' => "CG",
        b'W' => "AT",
        b'K' => "GT",
        b'M' => "AC",
        b'B' => "CGT",
        b'D' => "AGT",
        b'H' => "ACT",
        b'V' => "ACG",
        b'N' => "ACGT",
        _ => "",
    }
}

fn with_reverse(pattern: Vec<u8>) -> Vec<Vec<u8>> {
    let pairs = |letter: &u8| {
        b"TGCAYRSWMKVHDBNt"[b"ACGTRYSWKMBDHVNa".iter().position(|own| own == letter).unwrap()]
    };
    let reverse = pattern.iter().rev().map(pairs).collect();
    vec![pattern, reverse]
}

fn codes_and_strands(rig: Rig) {
    let rng = &mut rng(4);
    let strands =
        [14, 20, 23, 50].map(|len| with_reverse(random(rng, b"ACGTACGTACGTRYSWKMBDHVNa", len)));
    let texts =
        [30, 2].map(|copies| planted(rng, b"ACGTACGTacguN-", &strands.concat(), copies, 0.05));
    let overlap = |x: u8, y: u8| bases(x).chars().any(|base| bases(y).contains(base));
    compare(&rig.device(), Finder::new(2).iupac().both_strands(), &strands, &texts, 2, overlap);
    compare(&rig.device(), Finder::new(2).both_strands(), &strands, &texts, 2, |x, y| x == y);
    assert_eq!(
        Finder::new(0).both_strands().run(&rig.device(), ["AAGU"], ["ACUU"]).unwrap().len(),
        1
    );
}

fn the_best_of_many_reads_in_little_memory(rig: Rig) {
    let rng = &mut rng(5);
    let strands = [12; 5].map(|len| with_reverse(random(rng, b"ACGT", len)));
    let reads = Vec::from_iter(
        (0..rig.size(80, 3000)).map(|i| planted(rng, b"ACGT", &strands.concat(), i % 7, 0.1)),
    );
    let all = expected(&strands, &reads, 2, |x, y| x == y);
    let best_of = |one: &Found| {
        let own = &all[all.partition_point(|other| other.0 < one.0)
            ..all.partition_point(|other| other.0 <= one.0)];
        own.iter().filter(|other| other.2 == one.2).min_by_key(|other| other.5)
    };
    let best = Vec::from_iter(all.iter().copied().filter(|one| best_of(one) == Some(one)));
    let patterns = strands.each_ref().map(|both| &both[0]);
    let mut finder = Finder::new(2).both_strands().best_only();
    assert_eq!(found(&finder.run(&rig.limited(30_000), patterns, &reads).unwrap()), best);
    let device = rig.device();
    assert_eq!(
        found(&finder.run(&device, patterns, Sequences::new(&device, &reads).unwrap()).unwrap()),
        best
    );
}

fn a_stream_can_stop(rig: Rig) {
    let text = "AC".repeat(5000);
    let mut batches = 0;
    let stopped = Finder::new(0).stream(&rig.limited(60_000), ["AC"], [&text], |hits| {
        assert!(hits.len() < 5000 && hits[0].end == 2);
        batches += 1;
        ControlFlow::Break(())
    });
    assert_eq!((stopped, batches), (Ok(()), 1));
    let mut cancelled = Finder::new(0).progress(|_| ControlFlow::Break(()));
    assert_eq!(cancelled.run(&rig.device(), ["AC"], [&text]), Err(Error::Cancelled));
    assert_eq!(Finder::new(0).run(&rig.device(), [""; 0], [&text]), Ok(Vec::new()));
    assert_eq!(Finder::new(0).run(&rig.device(), ["A"], ["", ""]), Ok(Vec::new()));
}

#[test]
fn patterns_that_make_no_sense_are_refused() {
    let refused = |mut finder: Finder, pattern: &str| {
        refusal(finder.run(&Device::cpu(), ["ACGTACGT", pattern], ["A"]))
    };
    assert!(
        refused(Finder::new(3), "ACG")
            .contains("pattern 1 has 3 symbols, so it would match everywhere")
    );
    assert!(refused(Finder::new(2).iupac(), "NNNNGG").contains("has 2 symbols besides N"));
    assert!(refused(Finder::new(0), "").contains("has no symbols"));
    assert!(refused(Finder::new(0).both_strands(), "ACXT").contains("'X' at position 2"));
    assert!(
        refused(Finder::new(0), &"A".repeat(MAX_PATTERN_LEN + 1))
            .contains("above the limit of 65536")
    );
}
