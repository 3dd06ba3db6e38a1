//! Fitting the model to a sample.

use gpu_kernels::skiplist::model::Model;
use gpu_kernels::skiplist::tuning::{DETAIL, MAX_SEGMENTS};

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;

const KNOTS: usize = DETAIL as usize;

/// The most sample keys that the model can use.
pub(super) const FULL_SAMPLE: usize = MAX_SEGMENTS as usize * KNOTS + 1;

/// The owner of a [`Model`].
pub(super) struct Fitted {
    table: Buffer<u64>,
    detail: Buffer<u64>,
    segments: u32,
}

impl Fitted {
    /// Fits to distinct keys in ascending order. With none, every key gets rank 0.
    pub fn new(device: &Device, sample: &[u64]) -> Result<Self> {
        let segments = if sample.is_empty() {
            0
        } else {
            ((sample.len() - 1) / KNOTS).clamp(1, MAX_SEGMENTS as usize)
        };
        let mut detail = quantiles(sample, segments * KNOTS);
        let mut table: Vec<u64> = detail.iter().copied().step_by(KNOTS).collect();
        let knots = (segments + 1).next_power_of_two();
        table.resize(knots, u64::MAX);
        table.resize(knots + segments.div_ceil(64), 0);
        for segment in
            (0..segments).filter(|segment| !is_linear(&detail[segment * KNOTS..][..=KNOTS]))
        {
            table[knots + segment / 64] |= 1 << (segment % 64);
        }
        if table[knots..].iter().all(|&flags| flags == 0) {
            detail.clear();
        }
        Ok(Self {
            table: Buffer::upload(device, &table)?,
            detail: Buffer::upload(device, &detail)?,
            segments: segments as u32,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.segments == 0
    }

    /// The model, predicting ranks below `ranks`.
    pub fn view(&self, ranks: usize) -> Model {
        Model {
            table: self.table.span(),
            detail: self.detail.span(),
            segments: self.segments,
            knots: (self.segments + 1).next_power_of_two(),
            scale: Model::scale(ranks, self.segments),
        }
    }
}

/// The keys that cut `sample` into `parts` equal shares, from its first to its last.
fn quantiles(sample: &[u64], parts: usize) -> Vec<u64> {
    let Some(last) = sample.len().checked_sub(1) else { return Vec::new() };
    // Positions have 32 bits of fraction. The step is rounded up, so that it reaches the last key.
    let step = ((last as u64) << 32).div_ceil(parts as u64);
    let quantile = |part: u64| {
        let (index, fraction) = (((part * step) >> 32) as usize, (part * step) as u32);
        let (low, high) = (sample[index.min(last)], sample[(index + 1).min(last)]);
        low + ((u128::from(high - low) * u128::from(fraction)) >> 32) as u64
    };
    (0..=parts as u64).map(quantile).collect()
}

/// Whether a straight line serves a segment with these knots: none strays from it by a quarter of
/// the segment, and no eight are 16 times as dense as it says. Chance alone passes both tests.
fn is_linear(knots: &[u64]) -> bool {
    let (first, width) = (knots[0], knots[KNOTS] - knots[0]);
    let (spacing, rounding) = (width / KNOTS as u64, KNOTS as u64);
    let strays = |(i, knot): (usize, &u64)| {
        (knot - first).abs_diff(i as u64 * spacing) > width / 4 + rounding
    };
    !knots.iter().enumerate().any(strays)
        && knots.windows(9).all(|run| run[8] - run[0] >= width / 128)
}
