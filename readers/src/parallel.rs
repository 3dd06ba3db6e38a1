//! Parsing the blocks of a file on all cores.

use anyhow::Result;
use rayon::prelude::*;

/// Hands `receive` what `parse` makes of each block, in order, up to the first error. While one
/// wave of blocks is parsed, the next is read and the one before is received.
pub fn parse<B: Send, T: Send>(
    mut blocks: impl Iterator<Item = Result<B>> + Send,
    parse: impl Fn(B) -> Result<T> + Sync,
    mut receive: impl FnMut(T) + Send,
) -> Result<()> {
    let wave = 4 * rayon::current_num_threads();
    let mut read: Vec<Result<B>> = Vec::new();
    let mut parsed: Vec<Result<T>> = Vec::new();
    loop {
        let parse_wave = || read.into_par_iter().map(|block| parse(block?)).collect();
        let receive_wave = || parsed.into_iter().try_for_each(|part| part.map(&mut receive));
        let read_wave = || blocks.by_ref().take(wave).collect();
        let received;
        (read, (received, parsed)) =
            rayon::join(read_wave, || rayon::join(receive_wave, parse_wave));
        if received.is_err() || read.is_empty() && parsed.is_empty() {
            return received;
        }
    }
}
