//! The owner of a map's high-water mark, below which no row number is given out.
//!
//! The mark has two words on the device. A change raises the spare one before it begins, and that becomes
//! the current one once the change has taken effect. So a call that fails leaves the mark as it was, and
//! no insert waits to read it.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Format;
use gpu_kernels::primitives::tuning::EACH_THREADS;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::high_water::{self, RaiseMark};
use rayon::prelude::*;

use super::key::MapValues;
use super::options::Op;
use super::raw::RawMap;
use super::recovery::copy_to;
use super::tuning::{MARK_BLOCKS, MARK_CPU_GRAIN, MARK_ITEMS};
use crate::backend::Shape;
use crate::{Buffer, BufferSlice, Device, Error, Result};

/// The mark is the greater of `known` and the current word.
pub(super) struct HighWaterMark {
    /// The type of the values, if they are integers. Otherwise there are no words.
    format: Option<Format>,
    known: u64,
    words: Buffer<u64>,
    /// The index of the current word, unless `known` is the mark.
    current: Option<usize>,
    /// Whether each word may be above the mark, and so must be zeroed before it is raised.
    is_stale: [bool; 2],
}

impl HighWaterMark {
    pub fn new(device: &Device, format: Option<Format>) -> Result<Self> {
        let words = Buffer::unfilled(device, if format.is_some() { 2 } else { 0 })?;
        Ok(Self { format, known: 0, words, current: None, is_stale: [true; 2] })
    }

    /// A copy on `device`, which is the mark's own or the CPU.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        Ok(Self { words: copy_to(self.words.whole(), device)?, ..*self })
    }

    pub fn get(&self) -> Result<u64> {
        // SAFETY: the current word is live, and has been written.
        let word = unsafe { self.words.device().download(self.current_word()) }?;
        Ok(word.into_iter().fold(self.known, u64::max))
    }

    /// Sets the mark to a `number` that is not below it.
    pub fn advance_to(&mut self, number: u64) {
        self.known = number;
        self.current = None;
    }

    pub fn raise(&mut self, number: u64) {
        self.known = self.known.max(number);
    }

    pub fn reset(&mut self) {
        self.known = 0;
        self.current = None;
        self.is_stale = [true; 2];
    }

    /// The mark for a view, whose inserts take effect at once.
    pub fn view(&mut self) -> Result<high_water::HighWaterMark> {
        let Some(format) = self.format else { return Ok(high_water::HighWaterMark::NONE) };
        if self.current.is_none() {
            let spare = self.take_spare()?;
            self.commit(spare);
        }
        Ok(high_water::HighWaterMark { word: self.current_word(), format })
    }

    fn current_word(&self) -> Span<u64> {
        self.current.map_or(Span::EMPTY, |index| self.words.span().part(index, 1))
    }

    /// The index of a word that is not current, and not above the mark. It is stale until it is committed.
    fn take_spare(&mut self) -> Result<usize> {
        let spare = usize::from(self.current == Some(0));
        if std::mem::replace(&mut self.is_stale[spare], true) {
            // SAFETY: the word is live.
            unsafe {
                self.words.device().queue().fill(self.words.span().part(spare, 1).cast(), 0)
            }?;
        }
        Ok(spare)
    }

    fn commit(&mut self, spare: usize) {
        self.current = Some(spare);
        self.is_stale[spare] = false;
    }

    /// Leaves in a spare word what the mark is once `values` are inserted, and returns that word's index.
    fn prepare(&mut self, values: MapValues, codes: Span<u8>) -> Result<Option<usize>> {
        let len = values.len();
        let Some(format) = self.format.filter(|_| len > 0) else { return Ok(None) };
        let spare = self.take_spare()?;
        let device = self.words.device();
        let mark = high_water::HighWaterMark { word: self.words.span().part(spare, 1), format };
        let earlier = self.current_word();
        let raise = RaiseMark { mark, earlier, values: values.column(), codes, len };
        // SAFETY: the words and the values are live, and so are the codes, with one for each value.
        unsafe {
            if device.engine().is_cpu() {
                let needed = |i| raise.needed_by(i);
                let greatest =
                    (0..len).into_par_iter().with_min_len(MARK_CPU_GRAIN).map(needed).max();
                mark.raise(raise.before().max(greatest.unwrap_or(0)));
            } else {
                let most = MARK_BLOCKS * device.engine().multiprocessors();
                let blocks = len.div_ceil(MARK_ITEMS * EACH_THREADS as usize).min(most);
                let shape = Shape { blocks, threads: EACH_THREADS, shared_bytes: 0 };
                device.queue().launch(&raise, shape)?;
            }
        }
        Ok(Some(spare))
    }
}

impl<W: Word> RawMap<W> {
    /// Runs a `change` that inserts `values`, and raises the mark above them. If there are `ops`, one for each
    /// value, only the values of inserts count.
    pub fn storing<T>(
        &mut self,
        values: MapValues,
        ops: Option<BufferSlice<Op>>,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let spare = self.mark.prepare(values, ops.map_or(Span::EMPTY, |ops| ops.span().cast()))?;
        let result = change(self);
        if let Some(spare) = spare
            && matches!(result, Ok(_) | Err(Error::Interrupted { .. }))
        {
            self.mark.commit(spare);
        }
        result
    }
}
