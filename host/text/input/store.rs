//! Sequences packed into device memory.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use gpu_kernels::device::Span;
use gpu_kernels::multipass::profiling::ProfileKind;
use gpu_kernels::text::alphabet::SURVEY_WORDS;
use gpu_kernels::text::sequences::{self, Ordered, Text};

use super::lengths::Lengths;
use super::order::{LengthStats, Order};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::text::candidates::index::KeptIndex;
use crate::text::tuning::PROFILE_CLASSES;

/// Consecutive sequences of a collection, end to end. Indices are those of the whole collection.
pub(crate) struct Store {
    pub lengths: Arc<Lengths>,
    range: Range<usize>,
    bytes: Buffer<u8>,
    width: u32,
    /// Empty until [`indexed`](Self::indexed).
    offsets: Buffer<u64>,
    /// These four are made on first use.
    pub survey: OnceLock<[u32; SURVEY_WORDS]>,
    order: OnceLock<Arc<Order>>,
    pub profiles: [OnceLock<Arc<Store>>; ProfileKind::COUNT],
    pub index: Mutex<KeptIndex>,
}

impl Store {
    fn new(bytes: Buffer<u8>, width: u32, lengths: Arc<Lengths>, range: Range<usize>) -> Self {
        assert_eq!(bytes.len() as u64, lengths.symbols(&range) * u64::from(width));
        let offsets = Buffer::empty(bytes.device());
        let survey = OnceLock::new();
        let order = OnceLock::new();
        Self {
            lengths,
            range,
            bytes,
            width,
            offsets,
            survey,
            order,
            profiles: Default::default(),
            index: Mutex::default(),
        }
    }

    /// A store for the sequences in `range`, whose symbols have yet to be written.
    pub fn unfilled(device: &Device, lengths: Arc<Lengths>, range: Range<usize>) -> Result<Self> {
        let width = lengths.width(&range);
        let bytes = Buffer::unfilled(device, lengths.symbols(&range) as usize * width)?;
        Ok(Self::new(bytes, width as u32, lengths, range))
    }

    pub fn of_tokens(tokens: Buffer<u32>, lengths: Arc<Lengths>) -> Result<Self> {
        let range = 0..lengths.count();
        Self::new(tokens.into_bytes(), 4, lengths, range).indexed()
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

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    #[inline]
    pub fn view(&self) -> sequences::Store {
        let base = self.lengths.offsets[self.range.start];
        sequences::Store {
            bytes: self.bytes.span(),
            offsets: self.offsets.span(),
            base,
            width: self.width,
        }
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
    pub fn offsets(&self) -> &[u64] {
        &self.store.lengths.offsets[self.range.start..=self.range.end]
    }

    /// Its symbols and no others, with their offsets if the store has any.
    pub fn view(&self) -> sequences::Store {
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
        sequences::Store { bytes, offsets, base, ..whole }
    }

    /// Sorts it by length. A store keeps the order of all its sequences for later calls.
    pub fn sorted(self, device: &Device) -> Result<Page> {
        let store = &self.store;
        let order = match store.order.get() {
            _ if self.range != store.range => Arc::new(Order::new(device, self.offsets())?),
            Some(order) => order.clone(),
            None => {
                // The upload is waited for, because the next reader may be on another queue.
                let order = store.device().call(|| Order::new(store.device(), self.offsets()))?;
                store.order.get_or_init(|| Arc::new(order)).clone()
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

/// Some sequences of a piece, which are next to each other in an order of it.
#[derive(Clone)]
pub(crate) struct SortedRange<'a> {
    pub piece: &'a Piece,
    pub order: &'a Order,
    positions: Range<usize>,
}

impl Page {
    pub fn all(&self) -> SortedRange<'_> {
        SortedRange {
            piece: &self.piece,
            order: &self.order,
            positions: 0..self.order.indices.len(),
        }
    }
}

impl<'a> SortedRange<'a> {
    /// The sequences of `order`, which is this piece's or a sample of it.
    pub fn in_order(&self, order: &'a Order) -> Self {
        Self { piece: self.piece, order, positions: 0..order.indices.len() }
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    pub fn indices(&self) -> &[u32] {
        &self.order.indices[self.positions.clone()]
    }

    pub fn len_at(&self, position: usize) -> u32 {
        self.order.len_at(self.positions.start + position)
    }

    pub fn stats(&self) -> LengthStats {
        self.order.stats(&self.positions)
    }

    /// Those that are shorter than `len`, and the others.
    pub fn split(&self, len: u32) -> [Self; 2] {
        let middle = self.order.shorter_than(len).clamp(self.positions.start, self.positions.end);
        [self.positions.start..middle, middle..self.positions.end]
            .map(|positions| Self { positions, ..*self })
    }

    /// Each length, with the number of sequences that have it.
    pub fn lengths(&self) -> impl Iterator<Item = (u32, usize)> {
        self.order.lengths(self.positions.clone())
    }

    /// Its parts whose sequences take about as much time and memory each, from the longest down.
    pub fn length_classes(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = self.clone();
        let split_off = move |len: u32| {
            let class;
            [rest, class] = rest.split(len);
            class
        };
        PROFILE_CLASSES.into_iter().rev().map(split_off).filter(|class| class.count() > 0)
    }

    pub fn view(&self) -> Ordered {
        let order = self.order.on_device.span().part(self.positions.start, self.count());
        Ordered { sequences: self.piece.view(), order }
    }
}
