//! Sequences packed into device memory.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use gpu_kernels::device::Span;
use gpu_kernels::multipass::ProfileKind;
use gpu_kernels::text;
use gpu_kernels::text::alphabet::SURVEY_WORDS;
use gpu_kernels::text::{Ordered, Text};

use super::{LengthStats, Lengths, Order};
use crate::text::candidates::index::KeptIndex;
use crate::text::tuning::PROFILE_CLASSES;
use crate::{Buffer, Device, Result};

/// Consecutive sequences of a collection, end to end. Indices are those of the whole collection.
pub(crate) struct Store {
    pub lengths: Arc<Lengths>,
    pub range: Range<usize>,
    bytes: Buffer<u8>,
    width: u32,
    /// Empty until [`indexed`](Self::indexed).
    offsets: Buffer<u64>,
    pub kept: Kept,
}

/// What a store keeps for later calls. Each part is made on first use.
#[derive(Default)]
pub(crate) struct Kept {
    pub survey: OnceLock<[u32; SURVEY_WORDS]>,
    order: OnceLock<Arc<Order>>,
    pub profiles: [OnceLock<Arc<Store>>; ProfileKind::COUNT],
    pub index: Mutex<KeptIndex>,
}

impl Store {
    /// The `bytes` are for the sequences in `range`.
    pub fn new(bytes: Buffer<u8>, lengths: Arc<Lengths>, range: Range<usize>) -> Self {
        let width = lengths.width(&range) as u32;
        assert_eq!(bytes.len() as u64, lengths.symbols(&range) * u64::from(width));
        let offsets = Buffer::empty(bytes.device());
        Self { lengths, range, bytes, width, offsets, kept: Kept::default() }
    }

    /// A store for the sequences in `range`, whose symbols have yet to be written.
    pub fn unfilled(device: &Device, lengths: Arc<Lengths>, range: Range<usize>) -> Result<Self> {
        let bytes = lengths.symbols(&range) as usize * lengths.width(&range);
        Ok(Self::new(Buffer::unfilled(device, bytes)?, lengths, range))
    }

    /// Adds the offsets, by which kernels find each sequence.
    pub fn indexed(mut self) -> Result<Self> {
        let offsets = &self.lengths.offsets[self.range.start..=self.range.end];
        self.offsets = Buffer::upload(self.device(), offsets)?;
        Ok(self)
    }

    pub fn device(&self) -> &Device {
        self.bytes.device()
    }

    #[inline]
    pub fn view(&self) -> text::Store {
        let base = self.lengths.offsets[self.range.start];
        let bytes = self.bytes.span();
        text::Store { bytes, offsets: self.offsets.span(), base, width: self.width }
    }

    #[inline]
    pub fn text(&self, index: usize) -> Text {
        self.view().between(self.lengths.offsets[index], self.lengths.offsets[index + 1])
    }
}

/// Consecutive sequences of a store. Indices count from the first of them.
pub(crate) struct Piece {
    pub store: Arc<Store>,
    pub range: Range<usize>,
}

impl Piece {
    pub fn new(store: Arc<Store>, range: Range<usize>) -> Self {
        assert!(store.range.start <= range.start && range.end <= store.range.end);
        Self { store, range }
    }

    /// Where each sequence starts, and where the last ends.
    #[inline]
    pub fn offsets(&self) -> &[u64] {
        &self.store.lengths.offsets[self.range.start..=self.range.end]
    }

    /// Its symbols and no others, with their offsets if the store has any.
    pub fn view(&self) -> text::Store {
        let whole = self.store.view();
        let count = self.range.len();
        let base = self.offsets()[0];
        let end = self.offsets()[count];
        let width = whole.width as usize;
        let bytes =
            whole.bytes.part((base - whole.base) as usize * width, (end - base) as usize * width);
        let offsets = match whole.offsets.is_empty() {
            true => Span::EMPTY,
            false => whole.offsets.part(self.range.start - self.store.range.start, count + 1),
        };
        text::Store { bytes, offsets, base, ..whole }
    }

    /// One sequence, cut from `symbols` that lie as those of its [`view`](Self::view) do.
    #[inline]
    pub fn text(&self, symbols: text::Store, index: u32) -> Text {
        let offsets = &self.offsets()[index as usize..];
        symbols.between(offsets[0], offsets[1])
    }

    /// Sorts it by length. A store keeps the order of all its sequences for later calls.
    pub fn sorted(self, device: &Device) -> Result<Page> {
        let store = &self.store;
        let order = match store.kept.order.get() {
            _ if self.range != store.range => Arc::new(Order::new(device, self.offsets())?),
            Some(order) => order.clone(),
            None => {
                // The upload is waited for, because the next reader may be on another queue.
                let order = store.device().call(|| Order::new(store.device(), self.offsets()))?;
                store.kept.order.get_or_init(|| Arc::new(order)).clone()
            }
        };
        Ok(Page { piece: self, order })
    }
}

/// A piece with its order.
pub(crate) struct Page {
    pub piece: Piece,
    pub order: Arc<Order>,
}

impl Page {
    pub fn all(&self) -> SortedRange<'_> {
        SortedRange::new(&self.piece, &self.order)
    }
}

/// Some sequences of a piece, which are next to each other in an order of it.
#[derive(Clone, Copy)]
pub(crate) struct SortedRange<'a> {
    pub piece: &'a Piece,
    pub order: &'a Order,
    /// Their positions there.
    start: usize,
    end: usize,
}

impl<'a> SortedRange<'a> {
    /// The sequences of `order`, which has some or all of the piece.
    pub fn new(piece: &'a Piece, order: &'a Order) -> Self {
        Self { piece, order, start: 0, end: order.indices.len() }
    }

    /// Those at some `positions`, counted from its first.
    pub fn part(self, positions: Range<usize>) -> Self {
        Self { start: self.start + positions.start, end: self.start + positions.end, ..self }
    }

    pub fn count(&self) -> usize {
        self.end - self.start
    }

    pub fn indices(&self) -> &'a [u32] {
        &self.order.indices[self.start..self.end]
    }

    /// The index and the text of each.
    #[inline]
    pub fn texts(&self) -> impl Iterator<Item = (u32, Text)> + use<'a> {
        let piece = self.piece;
        let symbols = piece.view();
        self.indices().iter().map(move |&index| (index, piece.text(symbols, index)))
    }

    pub fn len_at(&self, position: usize) -> u32 {
        self.order.len_at(self.start + position)
    }

    /// The least and the greatest length. It is not empty.
    pub fn lens(&self) -> (u32, u32) {
        (self.len_at(0), self.len_at(self.count() - 1))
    }

    pub fn stats(&self) -> LengthStats {
        self.order.stats(&(self.start..self.end))
    }

    /// Those that are shorter than `len`, and the others.
    pub fn split(self, len: u32) -> [Self; 2] {
        let middle = self.order.shorter_than(len).clamp(self.start, self.end);
        [Self { end: middle, ..self }, Self { start: middle, ..self }]
    }

    /// Each length, with the number of sequences that have it.
    pub fn lengths(&self) -> impl Iterator<Item = (u32, usize)> {
        self.order.lengths(self.start..self.end)
    }

    /// Its parts whose sequences take about as much time and memory each, from the longest down.
    pub fn length_classes(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = *self;
        let split_off = move |len: u32| {
            let class;
            [rest, class] = rest.split(len);
            class
        };
        PROFILE_CLASSES.into_iter().rev().map(split_off).filter(|class| class.count() > 0)
    }

    pub fn view(&self) -> Ordered {
        let order = self.order.on_device.span().part(self.start, self.count());
        Ordered { sequences: self.piece.view(), order }
    }
}
