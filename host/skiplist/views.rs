//! Borrowing a map as a view, for the user's own kernels.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::batch::CROWDED;
use gpu_kernels::skiplist::high_water::HighWaterMark;
use gpu_kernels::skiplist::occupancy::{CountHeads, Occupancy};
use gpu_kernels::skiplist::raw_view::{DRAWN, LOG_LEN, RawView};
use gpu_kernels::view::{SkipMapView, SkipMapViewMut};

use super::key::{Key, Value};
use super::list::SkipList;
use super::map::SkipMap;
use crate::primitives::Scanner;
use crate::{Backend, Buffer, Result};

impl<W: Word> SkipList<W> {
    fn raw_view(&self) -> RawView<W> {
        RawView {
            list: self.view(),
            reserved: Span::EMPTY,
            log: Span::EMPTY,
            counters: Span::EMPTY,
            first_sequence: 0,
            mark: HighWaterMark::NONE,
            is_on_gpu: self.device().backend() == Backend::Cuda,
        }
    }

    /// The counts of [`Occupancy`], for the list as it is.
    fn count_heads(&self) -> Result<Buffer<u32>> {
        let counts = Buffer::unfilled(self.device(), self.occupancy.len())?;
        let occupancy = Occupancy { counts: counts.span(), ..self.view().occupancy };
        let mut end = counts.len();
        let mut first_word = occupancy.first_leaf as usize / 32;
        while first_word > 0 {
            // SAFETY: there is a count for each word, and the levels run from the lowest up.
            unsafe {
                self.device().for_each(end - first_word, CountHeads { occupancy, first_word })
            }?;
            end = first_word;
            first_word /= 32;
        }
        Ok(counts)
    }
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// Calls `borrow` with a [view](super::view) for reading, to pass to your own kernels or, on the
    /// CPU, to your own threads. On a GPU this returns once all work in the primary context has
    /// finished, so no kernel outlives the borrow.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::cpu(), [1_u64, 5, 9], [10_u32, 50, 90])?;
    /// let sum: u32 = map.with_view(|view| view.range(2..).map(|(_, value)| value).sum())?;
    /// assert_eq!(sum, 140);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// The view cannot leave the closure:
    ///
    /// ```compile_fail
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let view = SkipMap::<u64, u32>::new(&Device::cpu()).unwrap().with_view(|view| view);
    /// ```
    pub fn with_view<T>(&self, borrow: impl FnOnce(SkipMapView<'_, K, V>) -> T) -> Result<T> {
        let raw_view = self.read(|list| Ok(list.raw_view()))?;
        // SAFETY: the map is borrowed until the view's kernels have finished.
        let result =
            catch_unwind(AssertUnwindSafe(|| borrow(unsafe { SkipMapView::of(raw_view) })));
        let finished = self.device().queue().wait_for_context();
        let value = result.unwrap_or_else(|panic| resume_unwind(panic));
        finished.map(|()| value)
    }

    /// As [`with_view`](Self::with_view), for a view that also inserts and removes. The pool first
    /// grows, if it must, to hold `additional` new keys. Afterwards the length is right, even if
    /// `borrow` panics, and the model is refitted if the new keys need it.
    ///
    /// The model cannot change during the borrow. So if the map is empty, or the keys to come are
    /// unlike those that it has, first [`reserve`](Self::reserve) the capacity and then
    /// [`fit`](Self::fit) the model to a sample.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let mut map = SkipMap::from_entries(&Device::cpu(), [1_u64], [10_u32])?;
    /// let outcomes = map.with_view_mut(1, |view| [2, 1, 3].map(|key| view.insert(key, 0).ok()))?;
    /// assert_eq!((outcomes, map.len()), ([Some(true), Some(false), None], 2));
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn with_view_mut<T>(
        &mut self,
        additional: usize,
        borrow: impl FnOnce(SkipMapViewMut<'_, K, V>) -> T,
    ) -> Result<T> {
        // All memory is allocated, and all launches have ended, before the user gets the view.
        let (raw_view, log, counters, heads, scanner) = self.write(|raw, device| {
            raw.ensure_capacity(additional, None)?;
            let log = Buffer::unfilled(device, raw.list.len + additional)?;
            let counters = Buffer::zeroed(device, LOG_LEN + 1)?;
            let heads =
                if additional > 0 { raw.list.count_heads()? } else { Buffer::empty(device) };
            let mut raw_view = RawView {
                reserved: raw.list.free.span().part(raw.list.len, additional),
                log: log.span(),
                counters: counters.span(),
                first_sequence: raw.list.last_sequence + 1,
                mark: raw.mark.view()?,
                ..raw.list.raw_view()
            };
            raw_view.list.occupancy.counts = heads.span();
            Ok((raw_view, log, counters, heads, Scanner::new(device)?))
        })?;
        // SAFETY: the map is exclusively borrowed, and the buffers are held, until the view's
        // kernels have finished.
        let result =
            catch_unwind(AssertUnwindSafe(|| borrow(unsafe { SkipMapView::of(raw_view) })));
        let commit = |list: &mut SkipList<K::Word>| {
            list.device().queue().wait_for_context()?;
            let counts = counters.download()?;
            list.take_sequence_numbers(counts[DRAWN] as usize);
            list.len += counts[DRAWN] as usize;
            let left = log.span().part(0, counts[LOG_LEN] as usize);
            // SAFETY: the view wrote that many log entries, and none of them needs a value.
            unsafe { list.commit(left, Column::NONE, 0, &scanner) }?;
            Ok(counts[CROWDED] as usize)
        };
        let list = &mut self.raw.list;
        let committed =
            commit(list).or_else(|cause| list.finish_on_host(cause, |_| Ok(())).map(|()| 0));
        let value = result.unwrap_or_else(|panic| resume_unwind(panic));
        let crowded = committed?;
        let capacity = self.capacity();
        drop((log, heads));
        self.write(|raw, _| {
            raw.shrink_or_refit(crowded, capacity);
            Ok(value)
        })
    }
}
