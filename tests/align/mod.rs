mod alignments;
mod distances;
mod find;
mod text;

use rand::RngExt;

use crate::lcs::{edited, random, widened};
use crate::rig::rng;

/// The next row of the textbook table, given whether each column `matches` and the row's `first` cell.
fn next_row(
    row: &[u32],
    first: u32,
    substitution: u32,
    matches: impl Fn(usize) -> bool,
) -> Vec<u32> {
    let mut next = vec![first; row.len()];
    for i in 1..row.len() {
        let diagonal = row[i - 1] + if matches(i - 1) { 0 } else { substitution };
        next[i] = diagonal.min(row[i] + 1).min(next[i - 1] + 1);
    }
    next
}

/// Each row of the table, with `a` as its columns. A `substitution` of 2 gives the Indel distance.
fn rows<T: PartialEq>(a: &[T], b: &[T], substitution: u32) -> impl Iterator<Item = Vec<u32>> {
    let mut symbols = b.iter();
    std::iter::successors(Some(Vec::from_iter(0..=a.len() as u32)), move |row| {
        symbols.next().map(|symbol| next_row(row, row[0] + 1, substitution, |i| a[i] == *symbol))
    })
}

fn distance<T: Copy + Into<u32>>(a: &[T], b: &[T], substitution: u32) -> u32 {
    fixtures::oracle::distance(&widened(a), &widened(b), substitution as usize) as u32
}

/// Pairs of about `len` that take each way through a search: few edits and many, edits that crowd at the start, in
/// the middle or at the end, long gaps, long common ends, repeats, and nothing in common.
fn kinds<T: Copy>(seed: u64, alphabet: &[T], len: usize) -> (Vec<Vec<T>>, Vec<Vec<T>>) {
    let rng = &mut rng(seed);
    let text = random(rng, alphabet, len);
    let mut others =
        vec![text.clone(), Vec::new(), random(rng, alphabet, len), random(rng, alphabet, len / 9)];
    others.extend([0.001, 0.01, 0.04, 0.15].map(|rate| edited(rng, alphabet, &text, rate)));
    for at in [0, len / 2, len - len / 8] {
        let size = rng.random_range(len / 64..len / 8);
        let burst = random(rng, alphabet, size);
        others.push([&text[..at], &burst, &text[at + size..]].concat());
        others.push(edited(rng, alphabet, &[&text[..at], &text[at + size..]].concat(), 0.005));
    }
    let periodic = Vec::from_iter(text[..3].iter().copied().cycle().take(len));
    let mut pairs = Vec::from_iter(others.into_iter().map(|other| (text.clone(), other)));
    pairs.push((edited(rng, alphabet, &periodic, 0.01), periodic));
    pairs.iter_mut().step_by(2).for_each(|pair| std::mem::swap(&mut pair.0, &mut pair.1));
    pairs.into_iter().unzip()
}
