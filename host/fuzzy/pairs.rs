//! One pair, and batches of pairs.

use super::Scorer;
use super::method::Method;
use crate::device::Device;
use crate::error::Result;
use crate::reserve;
use crate::text::{Collection, Raw, Sequence, View};

/// Compares one pair.
///
/// ```
/// use warpwright::fuzzy::{self, Scorer};
///
/// let device = warpwright::Device::auto();
/// assert_eq!(fuzzy::score(&device, Scorer::PartialRatio, "York", "New York City")?, 100.0);
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// A sequence longer than [`MAX_LEN`](crate::lcs::MAX_LEN) is refused, here and in every other call.
pub fn score<A: Sequence>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
) -> Result<f64> {
    Ok(one(device, Method::new(scorer, None)?, a.raw(), b.raw())?.expect("there is no cutoff"))
}

/// As [`score`], or `None` if the pair does not reach `cutoff`. A score equal to it passes.
///
/// ```
/// use warpwright::fuzzy::{self, Scorer::Levenshtein};
///
/// let within = |edits| fuzzy::score_with_cutoff(&warpwright::Device::auto(), Levenshtein, "flaw", "lawn", edits);
/// assert_eq!((within(2.0)?, within(1.0)?), (Some(2.0), None));
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// A cutoff must be on the scorer's scale, here and in every other call.
pub fn score_with_cutoff<A: Sequence>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Sequence<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Option<f64>> {
    one(device, Method::new(scorer, Some(cutoff))?, a.raw(), b.raw())
}

/// The score of each pair `(a[i], b[i])`.
///
/// ```
/// use warpwright::fuzzy::{self, Scorer};
///
/// let distances = fuzzy::scores(&warpwright::Device::auto(), Scorer::Levenshtein, ["cat", ""], ["cut", "ab"])?;
/// assert_eq!(distances, [1.0, 2.0]);
/// # Ok::<(), warpwright::Error>(())
/// ```
///
/// # Errors
///
/// The two collections must be equally long.
pub fn scores<A: Collection>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
) -> Result<Vec<f64>> {
    let method = Method::new(scorer, None)?;
    let mut scores = device.call(|| method.pairs(device, a.view()?, b.view()?))?;
    scores.iter_mut().for_each(|score| *score = method.reported(*score));
    Ok(scores)
}

/// As [`scores`], with `None` for each pair that does not reach `cutoff`.
pub fn scores_with_cutoff<A: Collection>(
    device: &Device,
    scorer: Scorer,
    a: A,
    b: impl Collection<Symbol = A::Symbol>,
    cutoff: f64,
) -> Result<Vec<Option<f64>>> {
    reaching(device, Method::new(scorer, Some(cutoff))?, a.view()?, b.view()?)
}

fn one(device: &Device, method: Method, a: Raw, b: Raw) -> Result<Option<f64>> {
    Ok(reaching(device, method, View::of(&[a])?, View::of(&[b])?)?[0])
}

fn reaching(device: &Device, method: Method, a: View, b: View) -> Result<Vec<Option<f64>>> {
    let scores = device.call(|| method.pairs(device, a, b))?;
    reserve::from_fn(scores.len(), |i| {
        (scores[i] >= method.threshold).then(|| method.reported(scores[i]))
    })
}
