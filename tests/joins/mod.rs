//! The searches that skip most pairs give what brute force gives.

mod blocks;
mod index;
mod repeats;

use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use warpwright::_internal::IndexChoice;
use warpwright::Device;
use warpwright::fuzzy::{Candidates, Match, Scorer, Search};

fn random(rng: &mut SmallRng, alphabet: &str, len: usize) -> String {
    let alphabet = Vec::from_iter(alphabet.chars());
    (0..len).map(|_| alphabet.choose(rng).unwrap()).collect()
}

/// `text` after so many edits of every kind, often at its ends.
fn edited(rng: &mut SmallRng, alphabet: &str, text: &str, edits: usize) -> String {
    let mut text = Vec::from_iter(text.chars());
    for _ in 0..edits {
        let symbol = random(rng, alphabet, 1).remove(0);
        let anywhere = rng.random_range(..=text.len());
        let at = *[0, text.len(), anywhere, anywhere, anywhere].choose(rng).unwrap();
        match rng.random_range(0..4) {
            0 => text.insert(at, symbol),
            1 if at < text.len() => _ = text.remove(at),
            2 if at + 1 < text.len() => text.swap(at, at + 1),
            _ if text.is_empty() => {}
            _ => *text.iter_mut().take(at + 1).next_back().unwrap() = symbol,
        }
    }
    text.into_iter().collect()
}

/// For each length, a text and `relatives` of it that are up to so many `edits` away. They are mixed.
fn families(
    rng: &mut SmallRng,
    alphabet: &str,
    lens: &[usize],
    relatives: usize,
    edits: usize,
) -> Vec<String> {
    let parents = Vec::from_iter(lens.iter().map(|&len| random(rng, alphabet, len)));
    let relative = |i: usize| {
        let edits = if i < lens.len() { 0 } else { rng.random_range(..=edits) };
        edited(rng, alphabet, &parents[i % lens.len()], edits)
    };
    (0..lens.len() * (relatives + 1)).map(relative).collect()
}

fn search(scorer: Scorer, cutoff: Option<f64>, top: Option<usize>) -> Search<'static> {
    top.into_iter().fold(cutoff.into_iter().fold(Search::new(scorer), Search::cutoff), Search::top)
}

/// The matches that follow from the score of every pair for which `is_compared` holds. Without `queries`,
/// the targets are compared with each other.
fn by_brute_force(
    (scorer, cutoff, top): (Scorer, Option<f64>, Option<usize>),
    queries: Option<&[String]>,
    targets: &[String],
    is_compared: impl Fn(usize, usize) -> bool,
) -> Vec<(usize, usize, f64)> {
    let is_wanted = |q: usize, t: usize| queries.is_some() || t > q || top.is_some() && t < q;
    let grid = Candidates::grid(queries.unwrap_or(targets), targets).unwrap();
    let all = search(scorer, cutoff, None).index(IndexChoice::Never).matches(&Device::cpu(), &grid);
    let mut all = triples(all.unwrap());
    all.retain(|&(q, t, _)| is_wanted(q, t) && is_compared(q, t));
    let Some(k) = top else { return all };
    let sign = if scorer.is_distance() { 1.0 } else { -1.0 };
    all.sort_by(|a, b| a.0.cmp(&b.0).then((sign * a.2).total_cmp(&(sign * b.2))));
    all.chunk_by(|a, b| a.0 == b.0).flat_map(|own| own.iter().take(k).copied()).collect()
}

fn triples(matches: Vec<Match>) -> Vec<(usize, usize, f64)> {
    matches.iter().map(|found| (found.query, found.target, found.score)).collect()
}

/// As `assert_eq`, showing only the first difference.
#[track_caller]
fn assert_same(
    found: warpwright::Result<Vec<Match>>,
    expected: &[(usize, usize, f64)],
    about: impl std::fmt::Debug,
) {
    let found = triples(found.unwrap());
    let at = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
    assert_eq!(found.get(at), expected.get(at), "{about:?}");
}
