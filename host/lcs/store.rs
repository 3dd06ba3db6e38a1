//! Sequences packed into device memory.

use std::sync::{Mutex, OnceLock, PoisonError};

use gpu_kernels::device::Span;
use gpu_kernels::lcs::text::{self, Text};
use gpu_kernels::lcs::tuning::ORDER_WINDOW;
use rayon::prelude::*;

use super::alphabet::Alphabet;
use super::sequence::Raw;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;

/// The symbols, end to end: bytes if every sequence is stored that way.
enum Symbols {
    Bytes(Buffer<u8>),
    Words(Buffer<u32>),
}

pub struct Store {
    symbols: Symbols,
    pub(super) alphabet: Alphabet,
    /// Where each sequence starts, and where the last ends.
    pub(super) offsets: Vec<u64>,
    /// These two are made on first use, because a single pair needs neither.
    device_offsets: OnceLock<Buffer<u64>>,
    order: OnceLock<Buffer<u32>>,
}

impl Store {
    /// Uploads the sequences that `get` gives, whose lengths agree with `offsets`.
    pub(super) fn upload<'a>(
        device: &Device,
        offsets: Vec<u64>,
        get: &dyn Fn(usize) -> Raw<'a>,
    ) -> Result<Self> {
        let (count, total) = (offsets.len() - 1, offsets[offsets.len() - 1] as usize);
        let as_bytes = |i| if let Raw::Bytes(bytes) = get(i) { Some(bytes) } else { None };
        let Some(sequences) = (0..count).map(as_bytes).collect::<Option<Vec<&[u8]>>>() else {
            let mut words = Vec::with_capacity(total);
            (0..count).for_each(|i| get(i).append_to(&mut words));
            return Ok(Self::of_words(
                Buffer::upload(device, &words)?,
                Alphabet::of_words(&words),
                offsets,
            ));
        };
        let (bytes, alphabet) = (Buffer::unfilled(device, total)?, Mutex::new(Alphabet::EMPTY));
        let write = |at: usize, part: &mut [u8]| {
            let (mut index, mut filled) =
                (offsets.partition_point(|&start| start <= at as u64) - 1, 0);
            while filled < part.len() {
                let rest = &sequences[index][at + filled - offsets[index] as usize..];
                let len = rest.len().min(part.len() - filled);
                part[filled..][..len].copy_from_slice(&rest[..len]);
                (index, filled) = (index + 1, filled + len);
            }
            let seen = Alphabet::of_bytes(part);
            let mut alphabet = alphabet.lock().unwrap_or_else(PoisonError::into_inner);
            *alphabet = alphabet.union(seen);
        };
        // SAFETY: the buffer is new.
        unsafe { device.queue().upload_with(bytes.span(), write) }?;
        let alphabet = alphabet.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self::new(Symbols::Bytes(bytes), alphabet, offsets))
    }

    /// Uploads two sequences that are within the length limit.
    pub(super) fn pair(device: &Device, pair: [Raw<'_>; 2]) -> Result<Self> {
        let (a, b) = (u64::from(pair[0].checked_len()?), u64::from(pair[1].checked_len()?));
        Self::upload(device, vec![0, a, a + b], &|i| pair[i])
    }

    pub(super) fn of_words(words: Buffer<u32>, alphabet: Alphabet, offsets: Vec<u64>) -> Self {
        Self::new(Symbols::Words(words), alphabet, offsets)
    }

    fn new(symbols: Symbols, alphabet: Alphabet, offsets: Vec<u64>) -> Self {
        Self { symbols, alphabet, offsets, device_offsets: OnceLock::new(), order: OnceLock::new() }
    }

    pub(super) fn device(&self) -> &Device {
        match &self.symbols {
            Symbols::Bytes(bytes) => bytes.device(),
            Symbols::Words(words) => words.device(),
        }
    }

    fn without_offsets(&self) -> text::Sequences {
        let (bytes, width) = match &self.symbols {
            Symbols::Bytes(bytes) => (bytes.span(), 1),
            Symbols::Words(words) => (words.span().cast(), 4),
        };
        text::Sequences { bytes, offsets: Span::EMPTY, width }
    }

    pub(super) fn text(&self, index: usize) -> Text {
        self.without_offsets().between(self.offsets[index], self.offsets[index + 1])
    }

    pub(super) fn view(&self) -> Result<text::Sequences> {
        let offsets = self.cached(&self.device_offsets, || self.offsets.clone())?;
        Ok(text::Sequences { offsets, ..self.without_offsets() })
    }

    /// The indices of the sequences, sorted by length within each window.
    pub(super) fn order(&self) -> Result<Span<u32>> {
        self.cached(&self.order, || {
            let mut order: Vec<u32> = (0..self.offsets.len() as u32 - 1).collect();
            let len = |&i: &u32| self.offsets[i as usize + 1] - self.offsets[i as usize];
            order.par_chunks_mut(ORDER_WINDOW).for_each(|window| window.sort_by_key(len));
            order
        })
    }

    fn cached<T: Copy>(
        &self,
        cell: &OnceLock<Buffer<T>>,
        make: impl FnOnce() -> Vec<T>,
    ) -> Result<Span<T>> {
        if let Some(buffer) = cell.get() {
            return Ok(buffer.span());
        }
        // The upload is waited for, because the next reader may be on another stream.
        let buffer = self.device().call(|| Buffer::upload(self.device(), &make()))?;
        Ok(cell.get_or_init(|| buffer).span())
    }
}
