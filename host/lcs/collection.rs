//! Collections of sequences, and the pieces in which calls take them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::lcs::text::{self, Text};
use gpu_kernels::lcs::tuning::ORDER_WINDOW;

use super::MAX_LEN;
use super::alphabet::Alphabet;
use super::sequence::{Raw, Sequence, Symbol};
use super::store::Store;
use crate::device::Device;
use crate::error::{Error, Result, check_limit};
use crate::input::Input;

/// The most sequences in a collection.
const MAX_COUNT: usize = u32::MAX as usize - 1;

/// Many sequences: a slice, array or `Vec` of a [`Sequence`] on the host, [`Sequences`] on the
/// device, or a reference to any of these. The trait is sealed.
pub trait Collection: Sealed {
    /// What the sequences are made of.
    type Symbol: Symbol;
}

pub trait Sealed {
    fn listing(&self) -> Result<Listing<'_>>;
}

macro_rules! collections {
    ($([$($generics:tt)*] $collection:ty: $symbol:ty => |$this:ident| $listing:expr;)*) => {$(
        impl<$($generics)*> Collection for $collection {
            type Symbol = $symbol;
        }

        impl<$($generics)*> Sealed for $collection {
            fn listing(&self) -> Result<Listing<'_>> {
                let $this = self;
                $listing
            }
        }
    )*};
}

collections! {
    [S: Sequence] [S]: S::Symbol => |sequences| Listing::of(sequences);
    [S: Sequence, const N: usize] [S; N]: S::Symbol => |sequences| Listing::of(sequences);
    [S: Sequence] Vec<S>: S::Symbol => |sequences| Listing::of(sequences);
    [C: Collection + ?Sized] &C: C::Symbol => |collection| (**collection).listing();
    [T: Symbol] Sequences<T>: T => |uploaded| Ok(Listing {
        offsets: Cow::Borrowed(&uploaded.store.offsets),
        source: Source::Device(&uploaded.store),
    });
}

/// A collection that stays on a device, to be queried many times.
pub struct Sequences<T> {
    store: Store,
    symbol: PhantomData<T>,
}

impl<T: Symbol> Sequences<T> {
    /// Uploads `sequences`.
    pub fn new<S: Sequence<Symbol = T>>(device: &Device, sequences: &[S]) -> Result<Self> {
        let offsets = Listing::of(sequences)?.offsets.into_owned();
        let store = device.call(|| Store::upload(device, offsets, &|i| sequences[i].raw()))?;
        Ok(Self { store, symbol: PhantomData })
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.store.offsets.len() - 1
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds them.
    pub fn device(&self) -> &Device {
        self.store.device()
    }
}

impl Sequences<u32> {
    /// Copies token sequences that lie end to end, perhaps on the device already. Sequence `i` is
    /// `tokens[offsets[i]..offsets[i + 1]]`, so `offsets` rises from 0 to the number of tokens.
    pub fn from_tokens(
        device: &Device,
        tokens: impl Input<u32>,
        offsets: impl Input<u64>,
    ) -> Result<Self> {
        device.call(|| {
            let (tokens, offsets) = (device.stage(&tokens)?, device.stage(&offsets)?);
            // SAFETY: the span is a staged input.
            let offsets = unsafe { device.download(offsets.span()) }?;
            let spans_all =
                offsets.first() == Some(&0) && offsets.last() == Some(&(tokens.len() as u64));
            if !spans_all || !offsets.is_sorted() {
                return Err(Error::invalid("the offsets must rise from 0 to the number of tokens"));
            }
            check_limit("the number of sequences", offsets.len() - 1, MAX_COUNT)?;
            let longest = offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
            check_limit("the length of a sequence", longest as usize, MAX_LEN)?;
            let alphabet = Alphabet::of_words(&[u32::MAX]);
            let store = Store::of_words(tokens.into_buffer()?, alphabet, offsets);
            Ok(Self { store, symbol: PhantomData })
        })
    }
}

impl<T: Symbol> fmt::Debug for Sequences<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sequences")
            .field("len", &self.len())
            .field("device", self.device())
            .finish()
    }
}

/// A collection whose lengths are known, and checked against the limits.
pub struct Listing<'a> {
    offsets: Cow<'a, [u64]>,
    source: Source<'a>,
}

enum Source<'a> {
    Host(Box<dyn OnHost + 'a>),
    Device(&'a Store),
}

/// A slice of sequences, with their type erased.
trait OnHost: Sync {
    fn raw_at(&self, index: usize) -> Raw<'_>;
}

impl<S: Sequence> OnHost for &[S] {
    fn raw_at(&self, index: usize) -> Raw<'_> {
        self[index].raw()
    }
}

impl<'a> Listing<'a> {
    fn of<S: Sequence>(sequences: &'a [S]) -> Result<Self> {
        check_limit("the number of sequences", sequences.len(), MAX_COUNT)?;
        let mut offsets = crate::reserve::with_capacity(sequences.len() + 1)?;
        offsets.push(0);
        for (i, sequence) in sequences.iter().enumerate() {
            offsets.push(offsets[i] + u64::from(sequence.raw().checked_len()?));
        }
        Ok(Self { offsets: offsets.into(), source: Source::Host(Box::new(sequences)) })
    }

    pub(super) fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn len_of(&self, index: usize) -> u32 {
        self.symbols(&(index..index + 1)) as u32
    }

    pub(super) fn symbols(&self, range: &Range<usize>) -> u64 {
        self.offsets[range.end] - self.offsets[range.start]
    }

    /// The sequences from `start` that fit in `size`: at least one.
    pub(super) fn take(&self, start: usize, size: Size) -> Range<usize> {
        let candidates = &self.offsets[start + 1..=self.count().min(start + size.sequences)];
        let fitting = candidates.partition_point(|&end| end - self.offsets[start] <= size.symbols);
        start..start + fitting.max(1)
    }

    pub(super) fn check_device(&self, device: &Device) -> Result<()> {
        match self.source {
            Source::Device(store) if !device.shares_memory_with(store.device()) => {
                Err(Error::WrongDevice)
            }
            _ => Ok(()),
        }
    }

    /// Lends `work` one sequence where it lies, without an upload.
    pub(super) fn in_place<R>(&self, index: usize, work: impl FnOnce(Text) -> R) -> R {
        match &self.source {
            Source::Host(sequences) => work(sequences.raw_at(index).decoded().text()),
            Source::Device(store) => work(store.text(index)),
        }
    }

    /// The sequences in `range`, on `device`.
    pub(super) fn piece(&self, device: &Device, range: Range<usize>) -> Result<Piece<'a>> {
        self.check_device(device)?;
        match &self.source {
            Source::Device(store) => Ok(Piece { held: Held::Borrowed(store), range }),
            Source::Host(sequences) => {
                let offsets = &self.offsets[range.start..=range.end];
                let offsets = offsets.iter().map(|offset| offset - offsets[0]).collect();
                let store = Store::upload(device, offsets, &|i| sequences.raw_at(range.start + i))?;
                Ok(Piece { held: Held::Owned(Box::new(store)), range: 0..range.len() })
            }
        }
    }
}

/// A bound on a piece.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub sequences: usize,
    pub symbols: u64,
}

impl Size {
    /// Half the size of the piece at `range`.
    pub fn half_of(listing: &Listing<'_>, range: &Range<usize>) -> Self {
        Self { sequences: range.len().div_ceil(2), symbols: listing.symbols(range) / 2 }
    }

    pub fn min(self, other: Self) -> Self {
        Self {
            sequences: self.sequences.min(other.sequences),
            symbols: self.symbols.min(other.symbols),
        }
    }
}

/// Consecutive sequences of a collection, on the device. Indices count from the first of them.
pub(super) struct Piece<'a> {
    held: Held<'a>,
    range: Range<usize>,
}

enum Held<'a> {
    Borrowed(&'a Store),
    Owned(Box<Store>),
}

impl Piece<'_> {
    fn store(&self) -> &Store {
        match &self.held {
            Held::Borrowed(store) => store,
            Held::Owned(store) => store,
        }
    }

    pub fn count(&self) -> usize {
        self.range.len()
    }

    pub fn alphabet(&self) -> Alphabet {
        self.store().alphabet
    }

    pub fn text(&self, index: usize) -> Text {
        self.store().text(self.range.start + index)
    }

    pub fn view(&self) -> Result<text::Sequences> {
        let whole = self.store().view()?;
        Ok(text::Sequences {
            offsets: whole.offsets.part(self.range.start, self.count() + 1),
            ..whole
        })
    }

    /// The windows of the store's order that cover this piece, and the index there of its first.
    pub fn order(&self) -> Result<(Span<u32>, u32)> {
        let order = self.store().order()?;
        let start = self.range.start / ORDER_WINDOW * ORDER_WINDOW;
        let end = self.range.end.next_multiple_of(ORDER_WINDOW).min(order.len());
        Ok((order.part(start, end - start), self.range.start as u32))
    }
}
