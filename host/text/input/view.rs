//! A collection view: sequences whose lengths are known, wherever their symbols are.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use gpu_kernels::device::Span;
use gpu_kernels::text::Text;
use rayon::prelude::*;

use super::{Lengths, Piece, Raw, SealedSequence, SizeBound, Store, SymbolKind};
use crate::text::tuning::TURNS_FROM;
use crate::{Device, Error, Result};

/// Longer texts are decoded or profiled before they are uploaded, and not part by part.
const LONG_TEXT: u32 = 1 << 18;

/// A collection for the length of one call.
#[derive(Clone)]
pub struct View<'a> {
    pub(crate) lengths: Arc<Lengths>,
    pub(crate) kind: SymbolKind,
    home: Home<'a>,
    /// The bytes for each symbol, at the most.
    pub(super) width: usize,
}

#[derive(Clone)]
enum Home<'a> {
    Host(Arc<dyn OnHost + 'a>),
    Device(Arc<Store>),
}

/// Room for one sequence that has to be made, and for one that has to be decoded.
pub(crate) type TextMemory = [Vec<u32>; 2];

/// Sequences on the host, with their type erased.
pub(crate) trait OnHost: Send + Sync {
    /// One sequence. If it has to be made, that is done in `made`.
    fn raw_at<'a>(&'a self, index: usize, made: &'a mut Vec<u32>) -> Result<Raw<'a>>;

    /// Some sequences of their `view` on a device, if that can make them sooner than they are uploaded.
    fn made_on(&self, _: &Device, _view: &View, _: Range<usize>) -> Result<Option<Store>> {
        Ok(None)
    }

    /// Fills `part` with the symbols from offset `from` on, at `width` bytes each. The `long`
    /// sequences are words already, in order of index.
    fn pack(
        &self,
        offsets: &[u64],
        long: &[(usize, Vec<u32>)],
        from: u64,
        width: usize,
        mut part: &mut [u8],
    ) -> Result<()> {
        let mut index = offsets.partition_point(|&start| start <= from) - 1;
        let mut skipped = (from - offsets[index]) as usize;
        let mut made = Vec::new();
        while !part.is_empty() {
            let len = (offsets[index + 1] - offsets[index]) as usize;
            let raw = match long.binary_search_by_key(&index, |long| long.0) {
                Ok(at) => Raw::Words(&long[at].1),
                Err(_) => self.raw_at(index, &mut made)?,
            };
            let own;
            (own, part) = part.split_at_mut(part.len().min((len - skipped) * width));
            match width {
                1 => own.copy_from_slice(&raw.bytes()[skipped..][..own.len()]),
                _ => raw.widen(len, skipped, bytemuck::cast_slice_mut(own)),
            }
            index += 1;
            skipped = 0;
        }
        Ok(())
    }
}

impl<S: SealedSequence + Sync> OnHost for &[S] {
    #[inline]
    fn raw_at<'a>(&'a self, index: usize, _made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        Ok(self[index].raw())
    }
}

/// The symbols of a whole store, on the host.
struct Downloaded {
    /// Words, so that either width is aligned.
    symbols: Vec<u32>,
    lengths: Arc<Lengths>,
    width: usize,
}

impl OnHost for Downloaded {
    fn raw_at<'a>(&'a self, index: usize, _made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        let own = self.lengths.offsets[index] as usize..self.lengths.offsets[index + 1] as usize;
        Ok(match self.width {
            1 => Raw::Bytes(&bytemuck::cast_slice(&self.symbols)[own]),
            _ => Raw::Words(&self.symbols[own]),
        })
    }
}

impl<'a> View<'a> {
    pub(crate) fn of(all: &'a [impl SealedSequence + Sync], kind: SymbolKind) -> Result<Self> {
        Ok(Self::on_host(Lengths::of(all)?, kind, all))
    }

    /// The `lengths` are those of the `sequences`.
    pub(crate) fn on_host(lengths: Lengths, kind: SymbolKind, sequences: impl OnHost + 'a) -> Self {
        let width = lengths.width(&(0..lengths.count()));
        Self { lengths: lengths.into(), kind, home: Home::Host(Arc::new(sequences)), width }
    }

    pub(crate) fn of_store(store: &Arc<Store>, kind: SymbolKind) -> Self {
        let width = store.view().width as usize;
        Self { lengths: store.lengths.clone(), kind, home: Home::Device(store.clone()), width }
    }

    /// The same sequences on the host.
    pub(crate) fn to_host(&self) -> Result<Self> {
        let Some(store) = self.store() else { return Ok(self.clone()) };
        let bytes = store.view().bytes;
        let words = Span::new(bytes.start().cast(), bytes.len().div_ceil(4));
        // SAFETY: the symbols are the store's, whose allocation is aligned and made of whole words.
        let symbols = unsafe { store.device().download(words) }?;
        let downloaded = Downloaded { symbols, lengths: self.lengths.clone(), width: self.width };
        Ok(Self { home: Home::Host(Arc::new(downloaded)), ..self.clone() })
    }

    pub(crate) fn count(&self) -> usize {
        self.lengths.count()
    }

    pub(crate) fn len_of(&self, index: usize) -> u32 {
        self.lengths.len_of(index)
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.home, Home::Host(_))
    }

    /// The store that has them, if they are on a device.
    pub(crate) fn store(&self) -> Option<&Store> {
        if let Home::Device(store) = &self.home { Some(store) } else { None }
    }

    /// The device memory that an upload of it all takes, with its offsets and order.
    pub(crate) fn upload_bytes(&self) -> usize {
        let width = if self.is_on_host() { self.width } else { 0 };
        self.lengths.total() as usize * width + 12 * self.count()
    }

    /// The most sequences and symbols whose upload takes about `bytes`.
    pub(crate) fn fitting(&self, bytes: usize) -> SizeBound {
        let copy = self.fitting_copy(bytes);
        if self.is_on_host() { copy } else { SizeBound { symbols: u64::MAX, ..copy } }
    }

    /// The same, wherever they are now.
    pub(crate) fn fitting_copy(&self, bytes: usize) -> SizeBound {
        SizeBound { sequences: bytes / 16, symbols: (bytes / self.width) as u64 }
    }

    /// Fails if the sequences are on another device.
    pub(crate) fn check_device(&self, device: &Device) -> Result<()> {
        let is_near = |store: &Store| device.shares_memory_with(store.device());
        if self.store().is_none_or(is_near) { Ok(()) } else { Err(Error::WrongDevice) }
    }

    /// Fails at once, and not after ever smaller pieces, if some sequence cannot be uploaded.
    pub(crate) fn check_fits(&self, device: &Device) -> Result<()> {
        let needed = if self.is_on_host() { self.lengths.largest } else { 0 };
        if needed > device.queue().pool().available() {
            return Err(device.out_of_memory(needed));
        }
        Ok(())
    }

    /// One sequence, which must be in host memory. If it has to be made, that is done in `made`.
    pub(crate) fn raw_at<'b>(&'b self, index: usize, made: &'b mut Vec<u32>) -> Result<Raw<'b>> {
        let store = match &self.home {
            Home::Host(sequences) => return sequences.raw_at(index, made),
            Home::Device(store) => store,
        };
        assert!(store.device().engine().is_cpu());
        // SAFETY: the CPU's stores are host memory, and do not change.
        Ok(unsafe { Raw::of(store.text(index)) })
    }

    /// One sequence where it lies, without an upload. It is valid while this view and the memory stay as they are.
    #[inline]
    pub(crate) fn text(&self, index: usize, [made, decoded]: &mut TextMemory) -> Result<Text> {
        match &self.home {
            Home::Host(all) => all.raw_at(index, made)?.text(self.len_of(index) as usize, decoded),
            Home::Device(store) => Ok(store.text(index)),
        }
    }

    /// The sequences in `range`, on `device`.
    pub(crate) fn piece(&self, device: &Device, range: Range<usize>) -> Result<Piece> {
        Ok(Piece::new(self.upload(device, range.clone())?, range))
    }

    /// A store on `device` that has the sequences in `range`.
    pub(crate) fn upload(&self, device: &Device, range: Range<usize>) -> Result<Arc<Store>> {
        match &self.home {
            Home::Device(store) => self.check_device(device).map(|()| store.clone()),
            Home::Host(sequences) => match sequences.made_on(device, self, range.clone())? {
                Some(store) => Ok(Arc::new(store)),
                None => self.upload_symbols(device, range)?.indexed().map(Arc::new),
            },
        }
    }

    /// As [`upload`](Self::upload) for sequences on the host, without the offsets by which kernels
    /// find them.
    pub(crate) fn upload_symbols(&self, device: &Device, range: Range<usize>) -> Result<Store> {
        let Home::Host(sequences) = &self.home else { unreachable!("they are uploaded") };
        let lengths = &self.lengths;
        let width = self.lengths.width(&range);
        let store = Store::unfilled(device, lengths.clone(), range.clone())?;
        // Each part would read a long text from its start, to find where its own characters are.
        let candidates =
            if width > 1 && lengths.longest > LONG_TEXT { range.clone() } else { 0..0 };
        let long = candidates.into_par_iter().filter(|&index| lengths.len_of(index) > LONG_TEXT);
        let as_words = |index: usize| {
            let mut memory = TextMemory::default();
            self.text(index, &mut memory)?;
            // Symbols that take neither are found without reading those before them.
            let [made, decoded] = memory;
            Ok((index, if made.is_empty() { decoded } else { made }))
        };
        let mut long = long.map(as_words).collect::<Result<Vec<_>>>()?;
        let failure = OnceLock::new();
        long.retain(|(_, words)| !words.is_empty());
        let pack = |at: usize, part: &mut [u8]| {
            let from = lengths.offsets[range.start] + (at / width) as u64;
            let packed = sequences.pack(&lengths.offsets, &long, from, width, part);
            _ = packed.map_err(|error| failure.set(error));
        };
        let takes_turns = lengths.mean() >= TURNS_FROM;
        // SAFETY: the buffer is new.
        unsafe { device.queue().upload_with(store.view().bytes, takes_turns, pack) }?;
        failure.into_inner().map_or(Ok(store), Err)
    }
}
