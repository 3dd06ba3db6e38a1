//! One pair, and batches of pairs.

use super::choice::Compiled;
use super::listing::Listing;
use super::sequence::Decoded;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result, check_length};

pub(super) fn check_cutoff(cutoff: f64) -> Result<()> {
    if !(0.0..=1.0).contains(&cutoff) {
        return Err(Error::invalid(format!("the cutoff must be from 0 to 1, not {cutoff}")));
    }
    Ok(())
}

/// The measure of one pair if it reaches `cutoff`, and otherwise one that does not.
pub(crate) fn pair<S: Compiled>(device: &Device, pair: [&Decoded; 2], cutoff: f64) -> Result<u32> {
    check_cutoff(cutoff)?;
    let [a, b] = pair.map(|side| side.text().len);
    if S::score(S::best(a, b), a, b) < cutoff {
        return Ok(S::MISSED);
    }
    S::kernels(device).pair(device, pair, cutoff)
}

/// The measure of each pair `(a[i], b[i])`, or the scorer's mark if it misses `cutoff`.
pub(crate) fn pairs<S: Compiled>(
    device: &Device,
    a: &Listing,
    b: &Listing,
    cutoff: f64,
) -> Result<Buffer<u32>> {
    check_length("second sequences", b.count(), a.count())?;
    check_cutoff(cutoff)?;
    a.check_device(device).and(b.check_device(device))?;
    S::kernels(device).pairs(device, a, b, cutoff)
}
