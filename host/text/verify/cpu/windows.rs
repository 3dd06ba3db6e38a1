//! The best window of a long sequence for a short one, in two ways that suit the CPU.

use gpu_kernels::multipass::windows::{is_better, meet};

use crate::Result;
use crate::text::verify::Poll;

/// The longest short sequence whose windows are taken one by one.
pub const WORD: usize = 64;
/// And the longest long one.
pub const MOST_MASKS: usize = 256;
/// The symbols of the short sequence that are combed at once. They stay in the first cache.
const COMBED: usize = 512;

/// The row of LCS after one whose columns are these `matches`. All are in one word.
#[inline(always)]
fn step(row: u64, matches: u64) -> u64 {
    row.wrapping_add(row & matches) | row & !matches
}

/// The LCS length that a whole window needs to beat `best`, and to score `least` percent.
#[inline(always)]
pub fn needed_to_beat([lcs, width]: [u32; 2], least: f32, many: u32) -> u32 {
    let better = 2 * u64::from(many) * u64::from(lcs) / u64::from(many + width) + 1;
    (better as u32).max((least * 0.01 * many as f32) as u32)
}

/// The LCS length and width of the best window for a sequence of `len`, given its columns that match
/// each symbol of the long one. Windows that score under `least` percent may be passed over.
///
/// A run from each end gives all the clipped windows. Moving a whole one by a symbol changes its LCS
/// by at most 1, so one that falls short shows how many after it do too.
#[inline(always)]
pub fn one_by_one(len: usize, masks: &[u64], least: f32) -> [u32; 2] {
    let many = len as u32;
    let mut best = [0, len as u32];
    let (mut forward, mut backward) = (u64::MAX, u64::MAX);
    for (width, (first, last)) in (1..=many).zip(masks.iter().zip(masks.iter().rev())) {
        forward = step(forward, *first);
        backward = step(backward, last.reverse_bits() >> (WORD - len));
        let window = [forward.count_zeros().max(backward.count_zeros()), width];
        if is_better(window, best, many) {
            best = window;
        }
    }
    let mut needed = needed_to_beat(best, least, many);
    let mut start = (needed - forward.count_zeros()) as usize;
    while needed <= many && start + len < masks.len() {
        let lcs = masks[start..][..len].iter().copied().fold(u64::MAX, step).count_zeros();
        if lcs >= needed {
            best = [lcs, many];
            needed = lcs + 1;
        }
        start += (needed - lcs) as usize;
    }
    best
}

/// Leaves in `strands` the strand that leaves the table at each symbol of `long`. The cells of an
/// anti-diagonal depend on none of each other, so the compiler gives them the lanes of vectors.
#[inline(always)]
pub fn comb(short: &[u32], long: &[u32], strands: &mut [u32], poll: Poll) -> Result<()> {
    strands.iter_mut().zip(1..).for_each(|(strand, position)| *strand = position);
    for strip in short.chunks(COMBED) {
        let mut symbols = [0; COMBED];
        let mut along = [0; COMBED];
        let len = strip.len();
        symbols.iter_mut().zip(strip.iter().rev()).for_each(|(own, &symbol)| *own = symbol);
        for end in 1..long.len() + len {
            if end.is_multiple_of(1 << 12) {
                poll()?;
            }
            let skipped = len.saturating_sub(end);
            let crossed = end.saturating_sub(len)..end.min(long.len());
            let own = symbols[skipped..].iter().zip(&mut along[skipped..]);
            let others = long[crossed.clone()].iter().zip(&mut strands[crossed]);
            for ((own, along), (other, across)) in own.zip(others) {
                *across = meet(along, *across, own == other);
            }
        }
    }
    Ok(())
}
