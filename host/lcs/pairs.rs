//! One pair, and batches of pairs.

use gpu_kernels::scorers::lcs::Lcs;

use super::score::Score;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{self, Collection, Sequence, check_cutoff};

/// Compares one pair.
///
/// ```
/// # use warpwright::{Device, lcs};
/// let score = lcs::score(&Device::auto(), "kitten", "sitting")?;
/// assert_eq!((score.lcs, score.indel_distance()), (4, 5));
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// A sequence longer than [`MAX_LEN`](super::MAX_LEN) is refused, here and in every other call.
pub fn score<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<Score> {
    Ok(score_with_cutoff(device, a, b, 0.0)?.expect("every pair reaches 0"))
}

/// As [`score`], or `None` if the pair's [similarity](Score::similarity) is below `cutoff`. The
/// higher the cutoff, the less of a long pair's table is computed.
///
/// ```
/// use warpwright::{Device, lcs};
///
/// let score = |cutoff| lcs::score_with_cutoff(&Device::auto(), "bc", "bca", cutoff);
/// assert_eq!(score(0.8)?.map(|score| score.lcs), Some(2));
/// assert_eq!(score(0.9)?, None);
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// A cutoff must be from 0 to 1, here and in every other call.
pub fn score_with_cutoff<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Option<Score>> {
    check_cutoff(cutoff, 1.0)?;
    let (a, b) = (a.raw().decode_checked()?, b.raw().decode_checked()?);
    let lcs = device.call(|| text::pair(device, Lcs::Similarity, [&a, &b], cutoff))?;
    Ok(lcs.map(|lcs| Score { lcs, a_len: a.text().len, b_len: b.text().len }))
}

/// The LCS length of each pair `(a[i], b[i])`.
///
/// ```
/// # use warpwright::{Device, lcs};
/// assert_eq!(lcs::lengths(&Device::auto(), ["TCA", "TGGAC"], ["GTA", "TATCT"])?.to_vec()?, [2, 3]);
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// The two collections must be equally long.
pub fn lengths<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Buffer<u32>> {
    lengths_with_cutoff(device, a, b, 0.0)
}

/// As [`lengths`], with 0 for each pair whose similarity is below `cutoff`.
pub fn lengths_with_cutoff<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Buffer<u32>> {
    check_cutoff(cutoff, 1.0)?;
    device.call(|| text::pairs(device, Lcs::Similarity, &a.view()?, &b.view()?, cutoff))
}

/// As [`lengths`], but gives each pair's full [`Score`], on the host.
///
/// ```
/// # use warpwright::{Device, lcs};
/// assert_eq!(lcs::scores(&Device::auto(), [[7_u32, 8]], [[8_u32, 9]])?[0].f_measure(), 0.5);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn scores<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Vec<Score>> {
    many(device, a, b, 0.0, |score| score)
}

/// As [`scores`], with `None` for each pair whose similarity is below `cutoff`.
pub fn scores_with_cutoff<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Vec<Option<Score>>> {
    many(device, a, b, cutoff, |score| (score.similarity() >= cutoff).then_some(score))
}

fn many<T: Send>(
    device: &Device,
    a: impl Collection,
    b: impl Collection,
    cutoff: f64,
    finish: impl Fn(Score) -> T + Sync,
) -> Result<Vec<T>> {
    check_cutoff(cutoff, 1.0)?;
    device.call(|| {
        let (a, b) = (a.view()?, b.view()?);
        let lengths = text::pairs(device, Lcs::Similarity, &a, &b, cutoff)?.to_vec()?;
        let score = |i: usize| Score { lcs: lengths[i], a_len: a.len_of(i), b_len: b.len_of(i) };
        reserve::from_fn(lengths.len(), |i| finish(score(i)))
    })
}
