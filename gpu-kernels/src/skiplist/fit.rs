//! Fitting the [model](super::model) to sorted keys, by equal-depth quantiles.
//!
//! The knots are evenly spaced among the present keys and some *forecast* ones. Keys are forecast where
//! the latest inserts continue a run of older keys into a wide gap, as timestamps do. Such a run is a
//! *stream*. The model assumes that it goes on at the same pace, and reserves empty slots ahead of it,
//! in proportion to how many recent keys it has. There may be any number of streams, rising or falling.

use super::model::Model;
use super::tuning::{DENSE_FACTOR, PACE_KEYS, REFINERS, WIDE_GAP};
use crate::device::{Span, atomic, partition_point};
use crate::primitives::each::ForEach;
use crate::primitives::hash::Generator;
use crate::primitives::key_column::KeyColumn;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;

/// Takes a stratified sample: it cuts the keys into equal parts, and each item draws one key from its
/// part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SampleKeys<W> {
    /// The keys.
    pub keys: KeyColumn<W>,
    /// The number of keys, which is at least the number drawn.
    pub len: u64,
    /// Receives the encoded keys.
    pub drawn: Span<W>,
}

impl<W: Word> ForEach for SampleKeys<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let draws = (self.drawn.len() as u64).max(1);
        let start = i as u64 * self.len / draws;
        let end = (i as u64 + 1) * self.len / draws;
        let at = start + Generator::new(self.len).below(i as u64, end - start);
        self.drawn.set(i, self.keys.get(at as usize));
    }
}

/// A scan over the gaps between keys, which counts the recent keys of the stream that runs into each
/// gap. Gap `i` lies before key `i`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Streams<W> {
    /// The keys, ascending. There is at least one.
    pub keys: Span<W>,
    /// Optional: whether each is recent. Without it there are no streams.
    pub recent: Span<bool>,
    /// If `recent` is given: receives, for each gap, the recent keys in the streams of all earlier
    /// gaps. Its last element is the total.
    pub before: Span<u64>,
}

/// The keys on one side of a gap, numbered from the nearest. Keys above the gap are complemented, so
/// that one piece of code handles rising and falling streams.
#[derive(Clone, Copy)]
struct GapSide<'a, W> {
    streams: &'a Streams<W>,
    gap: usize,
    is_below: bool,
}

impl<W: Word> GapSide<'_, W> {
    #[inline(always)]
    fn len(self) -> usize {
        if self.is_below { self.gap } else { self.streams.keys.len() - self.gap }
    }

    #[inline(always)]
    fn index(self, back: usize) -> usize {
        if self.is_below { self.gap - 1 - back } else { self.gap + back }
    }

    #[inline(always)]
    fn mirrored(self, key: W) -> W {
        if self.is_below { key } else { !key }
    }

    #[inline(always)]
    unsafe fn key(self, back: usize) -> W {
        self.mirrored(self.streams.keys.get(self.index(back)))
    }

    #[inline(always)]
    unsafe fn is_recent(self, back: usize) -> bool {
        back < self.len() && self.streams.recent.get(self.index(back))
    }

    #[inline(always)]
    fn opposite(self) -> Self {
        Self { is_below: !self.is_below, ..self }
    }

    /// The width of the gap.
    #[inline(always)]
    unsafe fn width(self) -> W {
        (if self.opposite().len() == 0 { W::MAX } else { !self.opposite().key(0) }) - self.key(0)
    }

    /// Estimates, by galloping search, how many consecutive keys from the gap are recent. The nearest
    /// must be. The side's farthest key is never counted.
    #[inline(always)]
    unsafe fn recent_keys(self) -> usize {
        let mut low = 0;
        let mut high = 1;
        while self.is_recent(high) {
            low = high;
            high = high + high / 2 + 1;
        }
        while high - low > 1 {
            let middle = (low + high) / 2;
            if self.is_recent(middle) { low = middle } else { high = middle }
        }
        high.min(self.len() - 1)
    }
}

impl<W: Word> Streams<W> {
    /// The side of a gap from which a stream could run into it: the lower if its nearest key is recent,
    /// and otherwise the upper.
    #[inline(always)]
    unsafe fn upstream(&self, gap: usize) -> GapSide<'_, W> {
        let below = GapSide { streams: self, gap, is_below: true };
        if below.is_recent(0) { below } else { below.opposite() }
    }
}

impl<W: Word> Scan for Streams<W> {
    #[inline(always)]
    unsafe fn count(&self, gap: usize) -> u64 {
        let side = self.upstream(gap);
        let is_tip = side.len() > PACE_KEYS
            && side.is_recent(0)
            && !side.opposite().is_recent(0)
            && side.width() >> WIDE_GAP.ilog2() > side.key(0) - side.key(PACE_KEYS);
        if !is_tip {
            return 0;
        }
        // Recent keys that lie far from all older ones are a new cluster, and not a stream.
        let count = side.recent_keys();
        let step = side.key(count - 1) - side.key(count);
        if count > PACE_KEYS && step > side.key(0) - side.key(count - 1) { 0 } else { count as u64 }
    }

    #[inline(always)]
    unsafe fn emit(&self, gap: usize, before: u64, _count: u64) {
        self.before.set(gap, before);
    }
}

/// Places the knots of both levels of the model, with an item for each knot of the lower level.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PlaceKnots<W> {
    /// The model, whose table starts with every bit set.
    pub model: Model<W>,
    /// The keys, and their streams.
    pub streams: Streams<W>,
    /// The most keys to forecast.
    pub spare: u64,
}

impl<W: Word> PlaceKnots<W> {
    /// The `part / parts` quantile of the present and forecast keys together.
    #[inline(always)]
    unsafe fn quantile(&self, part: u64, parts: u64) -> W {
        let Streams { keys, before, .. } = self.streams;
        let last = keys.len() as u64 - 1;
        if before.is_empty() || before.get(keys.len() + 1) == 0 {
            return keys.get((part * last / parts) as usize);
        }
        // If the streams have under an eighth of the keys, they get only part of the spare slots.
        let share = self.spare as f64 / before.get(keys.len() + 1).max(last / 8) as f64;
        let forecast = |gaps: usize| (before.get(gaps) as f64 * share) as u64;
        let position = |key: usize| key as u64 + forecast(key + 1);
        let wanted = part * (last + forecast(keys.len() + 1)) / parts;
        let gap = partition_point(keys.len(), |key| position(key) <= wanted);
        if gap > 0 && position(gap - 1) == wanted {
            return keys.get(gap - 1);
        }
        let side = self.streams.upstream(gap);
        let recent = ((before.get(gap + 1) - before.get(gap)) as usize).max(PACE_KEYS);
        // The forecast runs an eighth faster than the stream, so that the pool fills before the stream
        // outruns it.
        let pace = (side.key(0) - side.key(recent)).to_float() / recent as f64 * 1.125;
        let reach = W::from_float(wanted.abs_diff(position(side.index(0))) as f64 * pace);
        side.mirrored(side.key(0) + reach.min(side.width()))
    }
}

impl<W: Word> ForEach for PlaceKnots<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Model { table, detail, detail_bits, .. } = self.model;
        let knot = self.quantile(i as u64, (detail.len() as u64 - 1).max(1));
        detail.set(i, knot);
        if i.trailing_zeros() >= detail_bits {
            table.set(i >> detail_bits, knot);
        }
    }
}

/// Marks as *refined* each segment that a straight line fits badly, with [`REFINERS`] items for each
/// segment. A line fits badly if some knot is a quarter of the segment away from it, or if some keys
/// are much denser than it predicts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RefineSegments<W> {
    /// The model, with its knots.
    pub model: Model<W>,
    /// The number of knots over which density is measured. They span enough keys not to be dense by
    /// chance.
    pub window: u32,
}

impl<W: Word> ForEach for RefineSegments<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Model { table, detail, knots, detail_bits, .. } = self.model;
        let window = self.window as usize;
        let segment = i / REFINERS;
        let first = segment << detail_bits;
        let end = (segment + 1) << detail_bits;
        let least = detail.get(first);
        let mut at = first + i % REFINERS;
        let width = detail.get(end) - least;
        let rounding = W::from(1 << detail_bits);
        let line = |knots: usize| W::from(knots as u64) * (width >> detail_bits);
        let mut is_linear = true;
        while at < end {
            let knot = detail.get(at);
            let ahead = end.min(at + window);
            is_linear &= (knot - least).distance(line(at - first)) <= (width >> 2) + rounding
                && (ahead < at + window
                    || detail.get(ahead) - knot >= line(window) >> DENSE_FACTOR.ilog2());
            at += REFINERS;
        }
        let word = table.at(knots as usize + segment / 64).cast::<u32>().add(segment / 32 % 2);
        let bit = 1 << (segment % 32);
        if !is_linear && atomic::load(word) & bit != 0 {
            atomic::fetch_and(word, !bit);
        }
    }
}
