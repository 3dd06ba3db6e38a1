//! The short calls: one pair, a batch of pairs, and a matrix.

use gpu_kernels::scorers::lcs::Lcs;

use super::score::Score;
use super::search::Search;
use crate::text::input::check_len;
use crate::text::{Candidates, Collection, Cutoff, Env, Scale, Sequence, measure_pair};
use crate::{Buffer, Device, Result, reserve};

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
/// # Errors
///
/// A cutoff must be from 0 to 1, here and in every other call.
pub fn score_with_cutoff<A: Sequence>(
    device: &Device,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Option<Score>> {
    let cutoff = Cutoff::new(Some(cutoff), Scale::UNIT)?.value;
    let pair = [a.raw(), b.raw()];
    let [a, b] = pair.map(|raw| raw.shape().0);
    check_len(a.max(b))?;
    let [a_len, b_len] = [a as u32, b as u32];
    let passes = |score: &Score| score.similarity() >= cutoff;
    let passing = |lcs| Some(Score { lcs, a_len, b_len }).filter(passes);
    if passing(a_len.min(b_len)).is_none() {
        return Ok(None);
    }
    let zip = || Candidates::zip(&pair[..1], &pair[1..]).ok();
    let estimate = || Search::new().cutoff(cutoff).estimate(&zip()?).ok();
    let length = |device: &Device| {
        measure_pair(Env { device, poll: &|| Ok(()) }, Lcs::Similarity, pair, cutoff)
    };
    device.planned(estimate, length).map(passing)
}

/// The LCS length of each pair `(a[i], b[i])`, on the device. The two collections must be equally long.
///
/// ```
/// # use warpwright::{Device, lcs};
/// assert_eq!(lcs::lengths(&Device::auto(), ["TCA", "TGGAC"], ["GTA", "TATCT"])?.to_vec()?, [2, 3]);
/// # Ok::<(), warpwright::Error>(())
/// ```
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
    device.check_process()?;
    Search::new().cutoff(cutoff).cells(device, &Candidates::zip(&a, &b)?)
}

/// As [`lengths`], but gives each pair's full [`Score`], on the host.
pub fn scores<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Vec<Score>> {
    device.check_process()?;
    let pairs = Candidates::zip(&a, &b)?;
    let mut scores = reserve::from_fn(pairs.len(), |_| Score { lcs: 0, a_len: 0, b_len: 0 })?;
    Search::new().scores_into(device, &pairs, &mut scores, |score| score.expect("all pass"))?;
    Ok(scores)
}

/// As [`scores`], with `None` for each pair whose similarity is below `cutoff`.
pub fn scores_with_cutoff<A: Collection>(
    device: &Device,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Vec<Option<Score>>> {
    device.check_process()?;
    Search::new().cutoff(cutoff).scores(device, &Candidates::zip(&a, &b)?)
}

/// The LCS length of every query with every target, on the device. That of query `q` and target `t` is at
/// index `q * targets.len() + t`. The matrix must fit there; a [`Search`] never holds it.
///
/// ```
/// # use warpwright::{Device, lcs};
/// assert_eq!(lcs::matrix(&Device::auto(), ["ab", "b"], ["abc", "a"])?.to_vec()?, [2, 1, 1, 0]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn matrix<Q: Collection>(
    device: &Device,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
) -> Result<Buffer<u32>> {
    device.check_process()?;
    Search::new().cells(device, &Candidates::grid(&queries, &targets)?)
}

/// As [`matrix`], into the caller's memory. Rows are copied while later ones are computed, and the
/// matrix need not fit on the device.
///
/// # Errors
///
/// `matrix` must have an element for each pair. After any other error it holds no result.
pub fn matrix_into<Q: Collection>(
    device: &Device,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
    matrix: &mut [u32],
) -> Result<()> {
    device.check_process()?;
    Search::new().cells_into(device, &Candidates::grid(&queries, &targets)?, matrix)
}
