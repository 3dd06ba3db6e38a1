//! Known answers on public data, and RapidFuzz's own. They run on the GPU if there is one.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use warpwright::Device;
use warpwright::fuzzy::Scorer::{JaroWinkler, Levenshtein};
use warpwright::fuzzy::{self, NamedScorer, Scorer, Search};

use crate::rig::public_data;

fn lines(name: &str) -> Vec<String> {
    let file = std::fs::File::open(public_data(name)).unwrap();
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text).unwrap();
    text.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA"]
fn the_known_counts_come_out() {
    let places = lines("strings/places.txt.gz");
    let device = Device::auto();
    for (scorer, cutoff, pairs) in [(Levenshtein, 2.0, 4_132_449), (JaroWinkler, 0.95, 211_459)] {
        assert_eq!(
            Search::new(scorer).cutoff(cutoff).run_within(&device, &places).unwrap().len(),
            pairs
        );
    }
    let [a, b] = ["sequences/chr1m.fa", "sequences/chr1m-90.fa"].map(|name| {
        String::from_iter(std::fs::read_to_string(public_data(name)).unwrap().lines().skip(1))
    });
    assert_eq!(fuzzy::score(&device, Levenshtein, a, b), Ok(99_451.0));
}

#[test]
#[ignore = "needs public data in WARPWRIGHT_DATA, and RapidFuzz for python3"]
fn every_bit_agrees_with_rapidfuzz() {
    let scripts = lines("strings/places-scripts.txt.gz");
    let places = lines("strings/places.txt.gz");
    // Titles of a few names share many words, and repeat some.
    let title = |names: usize, words: usize, i: usize| {
        Vec::from_iter((0..words).map(|j| &*places[(7919 * i + 104_729 * j * j) % names])).join(" ")
    };
    let mut targets = Vec::from_iter(
        ["", " ", "\t\u{A0}", "a", "a a", " a", "a\u{1F}b", "b a"].map(str::to_owned),
    );
    targets.extend(places[100_000..100_200].iter().chain(scripts.iter().step_by(700)).cloned());
    targets.extend(
        (0..200).flat_map(|i| [title(places.len(), 2 + i % 5, i), title(23, 1 + i % 9, i)]),
    );
    targets.extend((0..8).map(|i| title(300, 20 * (i + 1), i)));
    let edited = targets.iter().step_by(3).map(|text| text.chars().skip(1).chain(['x']).collect());
    let queries: Vec<String> = targets[..60].iter().cloned().chain(edited).collect();
    for NamedScorer { module, function, scorer, .. } in Scorer::all() {
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("wheel.py"), module, function]);
        let mut python = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        write!(python.stdin.take().unwrap(), "{}\0{}", queries.join("\n"), targets.join("\n"))
            .unwrap();
        let bytes = python.wait_with_output().unwrap().stdout;
        let expected = bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes));
        let matrix =
            fuzzy::matrix(&Device::auto(), scorer, &queries, &targets).unwrap().to_vec().unwrap();
        assert_eq!(matrix.len(), expected.len());
        for (i, (score, expected)) in matrix.into_iter().zip(expected).enumerate() {
            assert_eq!(
                score,
                expected,
                "{scorer:?} of {:?} and {:?}",
                queries[i / targets.len()],
                targets[i % targets.len()]
            );
        }
    }
}
