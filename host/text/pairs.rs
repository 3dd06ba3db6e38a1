//! One pair, and batches of pairs.

use super::choice::Compiled;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result, check_length};
use crate::reserve;
use crate::text::input::sequence::Decoded;
use crate::text::input::view::View;

pub(crate) fn check_cutoff(cutoff: f64, most: f64) -> Result<()> {
    if !(0.0..=most).contains(&cutoff) {
        return Err(Error::invalid(format!("the cutoff must be from 0 to {most}, not {cutoff}")));
    }
    Ok(())
}

pub(crate) fn check_pairs(device: &Device, a: &View, b: &View) -> Result<()> {
    check_length("second sequences", b.count(), a.count())?;
    a.check_device(device).and(b.check_device(device))
}

/// The measure of one pair, or `None` if it misses `cutoff`.
pub(crate) fn pair<S: Compiled>(
    device: &Device,
    scorer: S,
    pair: [&Decoded; 2],
    cutoff: f64,
) -> Result<Option<u32>> {
    let [a, b] = pair.map(|side| side.text().len);
    let reaches = |&measure: &u32| scorer.rank_key(measure, a, b) >= cutoff;
    if !reaches(&S::best(a, b)) {
        return Ok(None);
    }
    Ok(Some(scorer.kernels(device).pair(device, pair, cutoff)?).filter(reaches))
}

/// The measure of each pair `(a[i], b[i])`, or the scorer's mark if it misses `cutoff`.
pub(crate) fn pairs(
    device: &Device,
    scorer: impl Compiled,
    a: &View,
    b: &View,
    cutoff: f64,
) -> Result<Buffer<u32>> {
    check_pairs(device, a, b)?;
    scorer.kernels(device).pairs(device, a, b, cutoff)
}

/// The score of each pair `(a[i], b[i])` if it reaches `cutoff`, and otherwise one that does not.
pub(crate) fn scores(
    device: &Device,
    scorer: impl Compiled,
    a: &View,
    b: &View,
    cutoff: f64,
) -> Result<Vec<f64>> {
    let measures = pairs(device, scorer, a, b, cutoff)?.to_vec()?;
    reserve::from_fn(measures.len(), |i| scorer.rank_key(measures[i], a.len_of(i), b.len_of(i)))
}
