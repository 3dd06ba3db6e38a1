//! Telling whether an array has changed since a graph or a copy was made from it.

use gpu_kernels::graph::hash::HashWords;
use gpu_kernels::graph::tuning::HASHING_LANES;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::hash::mix;

use crate::{Buffer, Device, Input, Result};

/// The partial sums. With this many, threads seldom wait for the same one.
const STRIPES: usize = 1024;

/// A hash of some bytes, which is the same on every device. It detects changes, but not forgeries.
pub fn fingerprint(device: &Device, bytes: impl Input<u8>) -> Result<u64> {
    device.call(|| {
        let bytes = device.stage(&bytes)?;
        let words = bytes.span().cast::<[u8; 8]>();
        let items = words.len().div_ceil(HashWords::TILE) * HASHING_LANES;
        let sums = Buffer::zeroed(device, items.min(STRIPES))?;
        let hash = HashWords {
            words: Column::plain(words),
            len: words.len(),
            sums: sums.span(),
            stripe_items: items.div_ceil(STRIPES),
        };
        // SAFETY: the bytes are staged, and there is a sum for each stripe.
        unsafe { device.for_each(items, hash) }?;
        let sum = sums.download()?.into_iter().fold(mix(bytes.len() as u64), u64::wrapping_add);
        let rest = bytes.whole().slice(8 * words.len()..)?.download()?;
        Ok(rest.into_iter().fold(sum, |hash, byte| mix(hash ^ u64::from(byte))))
    })
}
