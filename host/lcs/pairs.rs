//! One pair, and batches of pairs.

use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::lcs::short::{ShortPairs, is_short};
use gpu_kernels::lcs::sink::{Cell, Sink};

use super::collection::{Collection, Listing, Size};
use super::cpu;
use super::score::Score;
use super::sequence::Sequence;
use super::solve::{self, Job, Lengths};
use super::store::Store;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, check_length};

/// The most of each side that a batch takes at once. It fills an H100 many times over.
const PIECE: Size = Size { sequences: 1 << 20, symbols: 1 << 28 };

/// Compares one pair.
///
/// # Errors
///
/// A sequence longer than [`MAX_LEN`](super::MAX_LEN) is refused, here and in every other call.
pub fn score<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<Score> {
    if device.engine().is_cpu() {
        let (a, b) = (a.raw().decode()?, b.raw().decode()?);
        let (a, b) = (a.text(), b.text());
        // SAFETY: the texts are in host memory, and their owners are still in scope.
        let lcs = unsafe { cpu::length(&Job::new(a, b), true) };
        return Ok(Score { lcs, a_len: a.len, b_len: b.len });
    }
    device.call(|| {
        let store = Store::pair(device, [a.raw(), b.raw()])?;
        let (a, b) = (store.text(0), store.text(1));
        // SAFETY: the texts and the alphabet are the store's.
        let lcs = match unsafe { solve::lengths(device, &[Job::new(a, b)], store.alphabet) }? {
            Lengths::Host(lengths) => lengths[0],
            Lengths::Device(lengths) => lengths.download()?[0],
        };
        Ok(Score { lcs, a_len: a.len, b_len: b.len })
    })
}

/// The LCS length of each pair `(a[i], b[i])`.
///
/// # Errors
///
/// The two collections must be equally long.
pub fn lengths<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Buffer<u32>> {
    batch(device, &a.listing()?, &b.listing()?)
}

/// As [`lengths`], but gives each pair's full [`Score`], on the host.
pub fn scores<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Vec<Score>> {
    let (a, b) = (a.listing()?, b.listing()?);
    let lengths = batch(device, &a, &b)?.to_vec()?.into_iter().enumerate();
    Ok(lengths.map(|(i, lcs)| Score { lcs, a_len: a.len_of(i), b_len: b.len_of(i) }).collect())
}

fn batch(device: &Device, a: &Listing<'_>, b: &Listing<'_>) -> Result<Buffer<u32>> {
    check_length("second sequences", b.count(), a.count())?;
    device.call(|| {
        let lengths = Buffer::unfilled(device, a.count())?;
        if device.engine().is_cpu() {
            a.check_device(device).and(b.check_device(device))?;
            let cells = |i: usize| u64::from(a.len_of(i)) * u64::from(b.len_of(i));
            let length = |i: usize, parallel: bool| {
                // SAFETY: the texts are in host memory, and lent for this call.
                let solve = |a, b| unsafe { cpu::length(&Job::new(a, b), parallel) };
                a.in_place(i, |a| b.in_place(i, |b| solve(a, b)))
            };
            // SAFETY: the buffer is new, and in host memory.
            cpu::fill_lengths(unsafe { lengths.span().as_mut_slice() }, cells, length);
            return Ok(lengths);
        }
        let (mut start, mut size) = (0, PIECE);
        while start < a.count() {
            let range = start..a.take(start, size).end.min(b.take(start, size).end);
            match piece(device, a, b, range.clone(), lengths.span().part(start, range.len())) {
                Err(error) if error.is_out_of_memory() && range.len() > 1 => {
                    size.sequences = range.len().div_ceil(2);
                }
                result => start = result.map(|()| range.end)?,
            }
        }
        Ok(lengths)
    })
}

fn piece(
    device: &Device,
    a: &Listing<'_>,
    b: &Listing<'_>,
    range: Range<usize>,
    lengths: Span<u32>,
) -> Result<()> {
    let (a, b) = (a.piece(device, range.clone())?, b.piece(device, range)?);
    let job = |i: usize| Job::new(a.text(i), b.text(i));

    let long = (0..a.count()).filter(|&i| !is_short(a.text(i).len, b.text(i).len));
    let (jobs, cells): (Vec<Job>, Vec<Cell>) =
        long.map(|i| (job(i), Cell { query: 0, target: i as u32, total: 0 })).unzip();
    // SAFETY: the texts are the pieces', and each pair has an element of `lengths`.
    unsafe {
        if jobs.len() < a.count() {
            device.for_each(a.count(), ShortPairs { a: a.view()?, b: b.view()?, lengths })?;
        }
        solve::report(
            device,
            &jobs,
            &cells,
            a.alphabet().union(b.alphabet()),
            Sink::matrix(lengths, 0),
        )
    }
}
