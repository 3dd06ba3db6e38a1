//! The owner of the model, and fitting it.

use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::fit::{PlaceKnots, RefineSegments, SampleKeys, Streams};
use gpu_kernels::skiplist::model;
use gpu_kernels::skiplist::tuning::{DENSE_KEYS, KNOT_BYTES, KNOT_SLOTS, REFINERS, SEGMENT_KNOTS};

use super::key::MapKeys;
use super::recovery::copy_to;
use super::tuning::{MOST_FORECAST, SAMPLE_SLOTS};
use crate::primitives::Scanner;
use crate::{Buffer, Device, Result};

/// The arrays of [`model::Model`]. They never change, and suit a pool of any size.
pub(super) struct Model<W> {
    table: Buffer<W>,
    detail: Buffer<W>,
    segments: u32,
    detail_bits: u32,
}

impl<W: Word> Model<W> {
    /// The model that gives every key slot 0.
    pub fn none(device: &Device) -> Self {
        Self {
            table: Buffer::empty(device),
            detail: Buffer::empty(device),
            segments: 0,
            detail_bits: 0,
        }
    }

    /// Fits a model to a sample of `keys`, which may be in any order, for a pool of `capacity`. It may call
    /// `meanwhile` while the device sorts the sample.
    pub fn of_sample(
        device: &Device,
        keys: MapKeys<W>,
        capacity: usize,
        meanwhile: impl FnOnce(),
    ) -> Result<Self> {
        let mut drawn = Buffer::unfilled(device, keys.len().min(capacity.div_ceil(SAMPLE_SLOTS)))?;
        let sample =
            SampleKeys { keys: keys.column(), len: keys.len() as u64, drawn: drawn.span() };
        // SAFETY: the keys are live, and no more are drawn than there are.
        unsafe { device.for_each(drawn.len(), sample) }?;
        device.sort_words_while(&mut drawn, &mut Buffer::empty(device), meanwhile)?;
        Self::of_sorted(&drawn, &Buffer::empty(device), capacity)
    }

    /// Fits a model to at least one sorted key, for a pool of `capacity`. If `recent` is not empty, and
    /// the recent keys form runs as timestamps do, the model reserves empty slots ahead of those runs.
    pub fn of_sorted(keys: &Buffer<W>, recent: &Buffer<bool>, capacity: usize) -> Result<Self> {
        let device = keys.device();
        let len = keys.len();
        let knots = (capacity / KNOT_SLOTS).min(len - 1).max(1);
        let each = knots.div_ceil(KNOT_BYTES / size_of::<W>() - 1).next_power_of_two();
        let detail_bits = each.max(SEGMENT_KNOTS).min(knots).ilog2();
        let segments = knots >> detail_bits;
        let model = Self {
            table: Buffer::unfilled(
                device,
                (segments + 1).next_power_of_two() + segments.div_ceil(64),
            )?,
            detail: Buffer::unfilled(device, (segments << detail_bits) + 1)?,
            segments: segments as u32,
            detail_bits,
        };
        model.table.fill_bytes(u8::MAX)?;

        let before = Buffer::unfilled(device, if recent.is_empty() { 0 } else { len + 2 })?;
        let streams = Streams { keys: keys.span(), recent: recent.span(), before: before.span() };
        // A full pool whose oldest keys are being removed still needs slots for new ones.
        let spare = capacity.saturating_sub(len).clamp(len / 2, MOST_FORECAST * len) as u64;
        let view = model.view(capacity);
        let window = (DENSE_KEYS * knots).div_ceil(len) as u32;
        // SAFETY: there is a sum for each gap and one for all, and the model's arrays hold all its
        // knots.
        unsafe {
            if !recent.is_empty() {
                let total = before.span().skip(len + 1);
                Scanner::new(device)?.run(len + 1, streams, total)?;
            }
            device.for_each(model.detail.len(), PlaceKnots { model: view, streams, spare })?;
            device.for_each(segments * REFINERS, RefineSegments { model: view, window })?;
        }
        Ok(model)
    }

    /// A copy on `device`, which is the model's own or the CPU.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let table = copy_to(self.table.whole(), device)?;
        Ok(Self { table, detail: copy_to(self.detail.whole(), device)?, ..*self })
    }

    pub fn is_none(&self) -> bool {
        self.segments == 0
    }

    /// The device view of the model, scaled to a list with `slots` heads.
    pub fn view(&self, slots: usize) -> model::Model<W> {
        model::Model {
            table: self.table.span(),
            detail: self.detail.span(),
            segments: self.segments,
            knots: (self.segments + 1).next_power_of_two(),
            detail_bits: self.detail_bits,
            scale: model::Model::<W>::scale(slots, self.segments),
        }
    }
}
