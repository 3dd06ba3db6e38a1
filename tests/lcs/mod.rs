mod cutoffs;
mod edits;
mod limits;
mod matrix;
mod pairs;
mod scores;
mod search;
mod shapes;
mod subsequence;

use rand::RngExt;
use rand::rngs::SmallRng;

/// Symbols as the oracles take them.
pub fn widened<T: Copy + Into<u32>>(symbols: &[T]) -> Vec<u32> {
    symbols.iter().map(|&symbol| symbol.into()).collect()
}

/// The oracle's LCS length.
pub fn plain<T: Copy + Into<u32>>(a: &[T], b: &[T]) -> u32 {
    fixtures::oracle::lcs(&widened(a), &widened(b))
}

pub fn random<T: Copy>(rng: &mut SmallRng, alphabet: &[T], len: usize) -> Vec<T> {
    (0..len).map(|_| alphabet[rng.random_range(..alphabet.len())]).collect()
}

/// A copy of `text` in which about `rate` of the symbols are dropped, changed or followed by another.
pub fn edited<T: Copy>(rng: &mut SmallRng, alphabet: &[T], text: &[T], rate: f64) -> Vec<T> {
    let mut copy = Vec::new();
    for &symbol in text {
        let (is_kept, added) = match rng.random_bool(rate) {
            true => [(false, 0), (false, 1), (true, 1)][rng.random_range(..3_usize)],
            false => (true, 0),
        };
        copy.extend(is_kept.then_some(symbol).into_iter().chain(random(rng, alphabet, added)));
    }
    copy
}

/// Sizes on both sides of each threshold between the wavefront's tables.
pub fn byte_alphabets() -> Vec<Vec<u8>> {
    [1, 4, 19, 20, 47, 48, 256]
        .map(|size| (0..size).map(|i: u32| (i * 77 + 255) as u8).collect())
        .into()
}

/// Tokens that need each number of digits, and that differ from another in only one bit.
pub fn token_alphabets() -> Vec<Vec<u32>> {
    let alphabet =
        |bits: u32| (0..bits).map(|bit| 1 << bit).chain([0, u32::MAX >> (32 - bits)]).collect();
    [8, 9, 16, 17, 32].map(alphabet).into()
}
