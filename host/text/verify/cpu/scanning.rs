//! The best window of a long sequence for a short one, by bit-parallel LCS that skips most windows.
//!
//! A run from some start stops where its LCS first reaches what a better window needs. No window that starts
//! there or later, and ends sooner, can have that much. So the next run starts one window's width before the stop.

use gpu_kernels::multipass::windows::is_better;

use super::masks::{Code, Masks};
use super::windows::needed_to_beat;
use crate::Result;
use crate::text::verify::Poll;

/// A text that is this many times as long as the short sequence is first scanned for a close window alone.
const CLOSE_FIRST_FROM: usize = 32;
/// Such a window scores this many percent. Runs that look for it go far, and so overlap little.
const CLOSE: f32 = 75.0;

/// The symbols from the middle of the short sequence that such a text is searched for.
const SEED: usize = 10;

/// The first position of `symbol`. Whole groups are compared at once, in the lanes of vectors.
#[inline(always)]
pub fn find<T: Code>(symbols: &[T], symbol: u32) -> Option<usize> {
    const GROUP: usize = 32;
    let lacks =
        |group: &&[T; GROUP]| !group.iter().fold(false, |has, &own| has | (own.into() == symbol));
    let skipped = GROUP * symbols.as_chunks().0.iter().take_while(lacks).count();
    symbols[skipped..].iter().position(|&own| own.into() == symbol).map(|at| skipped + at)
}

/// The first start in `long` of a run with the first and the last symbol of `run`. Two symbols rule out far more than one.
fn find_ends(long: &[u32], run: &[u32]) -> Option<usize> {
    const GROUP: usize = 32;
    let lasts = long.get(run.len() - 1..)?;
    let is_like = |(first, last): (&u32, &u32)| (*first == run[0]) & (*last == run[run.len() - 1]);
    let lacks = |(firsts, lasts): &(&[u32; GROUP], &[u32; GROUP])| {
        !firsts.iter().zip(*lasts).fold(false, |has, ends| has | is_like(ends))
    };
    let skipped =
        GROUP * long.as_chunks().0.iter().zip(lasts.as_chunks().0).take_while(lacks).count();
    long[skipped..].iter().zip(&lasts[skipped..]).position(is_like).map(|at| skipped + at)
}

/// The start of a window that has the middle of the short sequence in its own middle. It is likely the best, or close.
fn seeded_window(short: &[u32], long: &[u32]) -> Option<usize> {
    let before = short.len().checked_sub(SEED)? / 2;
    let seed = &short[before..][..SEED];
    let mut from = before;
    loop {
        from += find_ends(&long[from..long.len() - (short.len() - before - SEED)], seed)?;
        if long[from..][..SEED] == *seed {
            return Some(from - before);
        }
        from += 1;
    }
}

/// The LCS length and width of the best window, or `None` if combing would find it sooner. Windows that score
/// under `least` percent may be passed over.
pub fn best(short: &[u32], long: &[u32], least: f32, poll: Poll) -> Result<Option<[u32; 2]>> {
    if least < CLOSE && long.len() >= CLOSE_FIRST_FROM * short.len() {
        let is_close = |&[lcs, width]: &[u32; 2]| {
            200.0 * lcs as f32 > CLOSE * (short.len() as u32 + width) as f32
        };
        if let Some(close) = best(short, long, CLOSE, poll)?.filter(is_close) {
            return Ok(Some(close));
        }
    }
    match short.len().div_ceil(64) {
        1 => scan::<1>(short, long, least, poll),
        2 => scan::<2>(short, long, least, poll),
        3 => scan::<3>(short, long, least, poll),
        4 => scan::<4>(short, long, least, poll),
        5..=8 => scan::<8>(short, long, least, poll),
        9..=24 => scan::<24>(short, long, least, poll),
        25..=64 => scan::<64>(short, long, least, poll),
        _ => Ok(None),
    }
}

/// The LCS length of the short sequence, which has `len` symbols, after each of some `symbols`.
#[inline(always)]
fn lengths<'a, const N: usize>(
    masks: &Masks<'_, N>,
    len: usize,
    symbols: impl Iterator<Item = &'a u32>,
) -> impl Iterator<Item = u32> {
    let words = if N <= 4 { N } else { len.div_ceil(64) };
    let mut row = [u64::MAX; N];
    let mut lcs = 0;
    symbols.map(move |&symbol| {
        let mut carry = false;
        for (word, &matches) in row[..words].iter_mut().zip(masks.of(symbol)) {
            let sum;
            (sum, carry) = word.carrying_add(*word & matches, carry);
            *word = sum | *word & !matches;
        }
        lcs += u32::from(carry);
        lcs
    })
}

/// Offers `best` the clipped windows at one end, given the `lengths` of the run from there. The run goes on a
/// little, and the result is how many whole windows at that end need no further look. The first of those was offered, and
/// each other lies within a stretch of the run whose LCS is too short.
#[inline(always)]
fn from_one_end(
    mut lengths: impl Iterator<Item = u32>,
    least: f32,
    many: u32,
    best: &mut [u32; 2],
) -> usize {
    for (width, lcs) in (1..=many).zip(&mut lengths) {
        *best = if is_better([lcs, width], *best, many) { [lcs, width] } else { *best };
    }
    let needed = needed_to_beat(*best, least, many);
    1 + lengths.take(many as usize).take_while(|&lcs| lcs < needed).count()
}

fn scan<const N: usize>(
    short: &[u32],
    long: &[u32],
    least: f32,
    poll: Poll,
) -> Result<Option<[u32; 2]>> {
    let len = short.len();
    let many = len as u32;
    let mut best = [0, many];
    let done_at_end = Masks::<N>::with(|masks| {
        masks.add(0, short.iter().copied().rev());
        from_one_end(lengths(masks, len, long.iter().rev()), least, many, &mut best)
    })?;
    Masks::<N>::with(|masks| {
        masks.add(0, short.iter().copied());
        let mut start = from_one_end(lengths(masks, len, long.iter()), least, many, &mut best);
        let from = |start: usize| lengths(masks, len, long[start..].iter());
        let lcs_at = |start: usize| from(start).nth(len - 1).unwrap_or(0);
        if long.len() >= CLOSE_FIRST_FROM * len
            && let Some(start) = seeded_window(short, long)
        {
            let window = [lcs_at(start), many];
            best = if is_better(window, best, many) { window } else { best };
        }
        let mut needed = needed_to_beat(best, least, many);
        // The rows that take about as long as combing would.
        let mut budget = (long.len() * (48 + len) / (8 * len.div_ceil(64))) as isize;
        let mut polled = budget;
        let long = &long[..long.len() - done_at_end];
        while needed <= many && start + len <= long.len() && budget > 0 {
            if needed == many {
                // Only an equal window is better.
                let Some(skipped) = find_ends(&long[start..], short) else { break };
                let same =
                    long[start + skipped..].iter().zip(short).take_while(|(a, b)| a == b).count();
                if same == len {
                    return Ok(Some([many, many]));
                }
                budget -= 1 + same as isize;
                start += skipped + 1;
                continue;
            }
            let mut run = from(start).take(long.len() - start);
            let Some(last) = run.position(|lcs| lcs >= needed) else { break };
            budget -= last as isize + 1;
            // A better window may be on a slope, which growing strides climb sooner than the scan does.
            let mut stride = 0;
            while last < len && start + stride + len <= long.len() {
                let lcs = lcs_at(start + stride);
                budget -= len as isize;
                if lcs < needed {
                    break;
                }
                best = [lcs, many];
                needed = lcs + 1;
                stride = 2 * stride + 2;
            }
            start += (last + 1).saturating_sub(len).max(1);
            if polled - budget > 1 << 18 {
                polled = budget;
                poll()?;
            }
        }
        Ok((budget > 0 || needed > many).then_some(best))
    })?
}
