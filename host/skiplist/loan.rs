//! Lending a map to the user's own kernels.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::skiplist::batch::CROWDED;
use gpu_kernels::skiplist::loan::{DRAWN, Loan, RECEIPTS};
use gpu_kernels::view::{SkipMapView, SkipMapViewMut};

use super::key::{Key, Value};
use super::list::SkipList;
use super::map::SkipMap;
use crate::buffer::Buffer;
use crate::device::Backend;
use crate::error::Result;
use crate::primitives::Scanner;

impl SkipList {
    fn loan(&self) -> Loan {
        Loan {
            list: self.view(),
            reserved: Span::EMPTY,
            receipts: Span::EMPTY,
            counters: Span::EMPTY,
            first_bid: 0,
            is_on_gpu: self.device().backend() == Backend::Cuda,
        }
    }
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// Lends `borrow` a [view](super::view) for reading, to pass to your own kernels or, on the CPU, to
    /// your own threads. On a GPU this returns once all work in the primary context has finished, so no
    /// kernel outlives the loan.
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
        let loan = self.read(|list| Ok(list.loan()))?;
        // SAFETY: the map is borrowed until the view's kernels have finished.
        let result = catch_unwind(AssertUnwindSafe(|| borrow(unsafe { SkipMapView::of(loan) })));
        let finished = self.device().queue().wait_for_context();
        let value = result.unwrap_or_else(|panic| resume_unwind(panic));
        finished.map(|()| value)
    }

    /// As [`with_view`](Self::with_view), for a view that also inserts and removes. The pool first grows,
    /// if it must, to have `room` for so many new keys. Afterwards the length is right, even if
    /// `borrow` panics, and the model is refitted if the new keys need it.
    ///
    /// The model cannot change during the loan. So if the keys to come are unlike those of the map, or it
    /// is empty, first [`reserve`](Self::reserve) the room and then [`fit`](Self::fit) it to a sample.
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
        room: usize,
        borrow: impl FnOnce(SkipMapViewMut<'_, K, V>) -> T,
    ) -> Result<T> {
        // All memory is allocated, and all launches have ended, before the view is lent.
        let (loan, receipts, counters, scanner) = self.write(|raw, device| {
            raw.make_room(room, None)?;
            let (receipts, counters) = (
                Buffer::unfilled(device, raw.list.len + room)?,
                Buffer::zeroed(device, RECEIPTS + 1)?,
            );
            let loan = Loan {
                reserved: raw.list.free.span().part(raw.list.len, room),
                receipts: receipts.span(),
                counters: counters.span(),
                first_bid: raw.list.bids + 1,
                ..raw.list.loan()
            };
            Ok((loan, receipts, counters, Scanner::new(device)?))
        })?;
        // SAFETY: the map is exclusively borrowed, and the loan's memory held, until the view's kernels have finished.
        let result = catch_unwind(AssertUnwindSafe(|| borrow(unsafe { SkipMapView::of(loan) })));
        let settle = |list: &mut SkipList| {
            list.device().queue().wait_for_context()?;
            let counts = counters.download()?;
            list.take_bids(counts[DRAWN] as usize);
            list.len += counts[DRAWN] as usize;
            let left = receipts.span().part(0, counts[RECEIPTS] as usize);
            // SAFETY: so many receipts were left, and none is that of a bid.
            unsafe { list.settle(left, Column::NONE, 0, &scanner) }?;
            Ok(counts[CROWDED] as usize)
        };
        let list = &mut self.raw.list;
        let settled =
            settle(list).or_else(|cause| list.finish_on_host(cause, |_| Ok(())).map(|()| 0));
        let value = result.unwrap_or_else(|panic| resume_unwind(panic));
        let (crowded, capacity) = (settled?, self.capacity());
        drop(receipts);
        self.write(|raw, _| {
            raw.tidy(crowded, capacity);
            Ok(value)
        })
    }
}
