//! A collection that is made from another, sequence by sequence, as each is needed.

use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::profiling::{ProfileKind, WriteProfiles, sorted_len};
use gpu_kernels::text::sequences::Text;
use rayon::prelude::*;

use super::lengths::Lengths;
use super::sequence::Raw;
use super::store::Store;
use super::view::{OnHost, View};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, optional};
use crate::reserve;
use crate::text::tuning::PROFILES_ON_DEVICE;
use crate::text::verify::cpu::with_symbols;

/// The fewest symbols that one task measures.
const GRAIN: f64 = (1 << 14) as f64;

/// What is `derived` from the sequences of a `source` on the host.
struct Deriving<'a> {
    source: View<'a>,
    derived: ProfileKind,
    lengths: Arc<Lengths>,
}

impl OnHost for Deriving<'_> {
    fn raw_at<'a>(&'a self, index: usize, made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        let len = self.lengths.len_of(index) as usize;
        let with_words = len + 2 * self.derived.most_words(self.source.len_of(index).into(), 1);
        made.clear();
        reserve::room(made, with_words)?;
        made.resize(with_words, 0);
        let all = Span::new(made.as_mut_ptr(), with_words);
        self.source.in_place(index, |text| {
            // SAFETY: the text is in host memory and lent for this call, and the parts are sized for it.
            unsafe { self.derived.write::<true>(text, all.part(0, len), all.skip(len).cast()) };
            Ok(())
        })?;
        made.truncate(len);
        Ok(Raw::Words(made))
    }

    fn made_on(&self, device: &Device, range: &Range<usize>) -> Result<Option<Store>> {
        let (most_len, fewest) = PROFILES_ON_DEVICE;
        let limit = u64::from(most_len).min(self.source.lengths.symbols(range) / fewest);
        let is_too_long = |index: usize| u64::from(self.source.len_of(index)) > limit;
        if device.engine().is_cpu() || limit == 0 || range.clone().any(is_too_long) {
            return Ok(None);
        }
        // The host needs no room on the device for the source, or for its words.
        optional(self.make(device, range))
    }
}

impl Deriving<'_> {
    fn make(&self, device: &Device, range: &Range<usize>) -> Result<Store> {
        let (derived, symbols) = (self.derived, self.source.lengths.symbols(range));
        let bytes = Buffer::unfilled(device, 4 * self.lengths.symbols(range) as usize)?;
        let made = Store::new(bytes, 4, self.lengths.clone(), range.clone()).indexed()?;
        let texts = self.source.piece(device, range.clone())?;
        let words = Buffer::unfilled(device, derived.most_words(symbols, range.len()))?;
        let derive =
            WriteProfiles { derived, texts: texts.view(), made: made.view(), words: words.span() };
        // SAFETY: all is live on the device, and each text has the room that its length asks for.
        unsafe { device.for_each(range.len(), derive) }.map(|()| made)
    }
}

/// The symbols of a whole store, on the host.
struct Downloaded<T> {
    symbols: Vec<T>,
    lengths: Arc<Lengths>,
    raw: fn(&[T]) -> Raw<'_>,
}

impl<T: Send + Sync> OnHost for Downloaded<T> {
    fn raw_at<'a>(&'a self, index: usize, _made: &'a mut Vec<u32>) -> Result<Raw<'a>> {
        let start = self.lengths.offsets[index] as usize;
        Ok((self.raw)(&self.symbols[start..][..self.lengths.len_of(index) as usize]))
    }
}

fn download<T: Copy + Send + Sync + 'static>(
    store: &Store,
    raw: fn(&[T]) -> Raw<'_>,
) -> Result<View<'static>> {
    // SAFETY: the symbols are the store's, whose buffer is aligned for any type.
    let (symbols, lengths) =
        (unsafe { store.device().download(store.view().bytes.cast()) }?, store.lengths.clone());
    Ok(View::on_host(lengths.clone(), Downloaded { symbols, lengths, raw }))
}

impl<'a> View<'a> {
    /// What is `derived` from each sequence. A collection on the device keeps that there for later
    /// calls, if it takes a small share of the memory that is left.
    pub(crate) fn derive(self, device: &Device, derived: ProfileKind) -> Result<Self> {
        self.check_device(device)?;
        let Some(store) = self.store() else { return self.derive_on_host(derived) };
        let (home, kept) = (store.device(), &store.derived[derived as usize]);
        if let Some(kept) = kept.get() {
            return Ok(Self::of_store(kept));
        }
        let on_host = match store.view().width {
            1 => download(store, |bytes| Raw::Bytes(bytes)),
            _ => download(store, |words| Raw::Words(words)),
        };
        let view = on_host?.derive_on_host(derived)?;
        if view.upload_bytes() > home.queue().pool().room() / 4 {
            return Ok(view);
        }
        // The upload is waited for, because the next reader may be on another queue.
        let uploaded = home.call(|| view.upload(home, 0..self.count()))?;
        Ok(Self::of_store(kept.get_or_init(|| uploaded)))
    }

    fn derive_on_host(self, derived: ProfileKind) -> Result<Self> {
        let mut lens = reserve::from_fn(self.count() + 1, |_| 0)?;
        let each = (GRAIN / (self.lengths.mean() + 8.0)) as usize;
        lens[1..].par_iter_mut().enumerate().with_min_len(each).try_for_each(|(index, len)| {
            // SAFETY: the text is in host memory, and lent for this call.
            let measure = |text: Text| Ok(unsafe { with_symbols!(text, |all| sorted_len(all)) });
            let own =
                derived.len(self.len_of(index)).map_or_else(|| self.in_place(index, measure), Ok);
            own.map(|own| *len = own.into())
        })?;
        let lengths = Arc::new(Lengths::of_words(lens));
        Ok(Self::on_host(lengths.clone(), Deriving { source: self, derived, lengths }))
    }
}
