//! A map or set as your own kernel sees it. This module is stable.
//!
//! A view is a small `Copy` value that borrows a map, and that `with_view` or `with_view_mut` passes to
//! your closure. Pass it to your kernel by value. The kernel must be built from the same version of
//! this crate as the program that launches it. The view of a map on the CPU works in ordinary threads,
//! so the same code runs without a GPU.
//!
//! ```
//! use core::ops::Bound::Included;
//!
//! use gpu_kernels::view::SkipMapView;
//!
//! /// The price that was in force at `time`.
//! fn price_at(prices: SkipMapView<i64, f32>, time: i64) -> Option<f32> {
//!     prices.predecessor(Included(time)).map(|(_, price)| price)
//! }
//! ```
//!
//! Through a mutable view, any number of threads may make any calls at once. None takes a lock or needs
//! the rest of its warp. Each key acts as an atomic variable does: its calls have one order, a change
//! releases, and a read acquires. The ordered calls see every key that is present throughout, and none
//! that is absent throughout.
//!
//! # Panics
//!
//! On the host, every call but `is_on_gpu` panics for the view of a map that is on a GPU.

use core::marker::PhantomData;
use core::ops::{Bound, RangeBounds};

use bytemuck::Pod;

pub use crate::key::{Key, KeyPart, Pair};
use crate::key::{from_bits, to_bits};
use crate::primitives::word::Word;
use crate::skiplist::list::ListAccess;
use crate::skiplist::memory::{AtRest, Concurrent, ListMemory};
use crate::skiplist::order::ListCursor;
use crate::skiplist::raw_view::RawView;

mod sealed {
    pub trait Mode {
        type Access: super::ListMemory;
        const MEMORY: Self::Access;
    }
}

/// What a view may do: [`Shared`] or [`Mutable`]. The trait is sealed.
pub trait Mode: sealed::Mode + Copy {}

/// The mode of a view that only reads, while nothing changes the map.
#[derive(Clone, Copy, Debug)]
pub enum Shared {}

/// The mode of a view that also inserts and removes.
#[derive(Clone, Copy, Debug)]
pub enum Mutable {}

impl Mode for Shared {}
impl Mode for Mutable {}

impl sealed::Mode for Shared {
    type Access = AtRest;
    const MEMORY: AtRest = AtRest;
}

impl sealed::Mode for Mutable {
    type Access = Concurrent;
    const MEMORY: Concurrent = Concurrent;
}

/// An insert found the reserved capacity used up, and changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Full;

impl core::fmt::Display for Full {
    #[inline]
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("the capacity that was reserved for the view is used up")
    }
}

impl core::error::Error for Full {}

/// A bound's key, or `unbounded`, and whether that is included.
#[inline(always)]
fn encode_bound<K: Key>(bound: Bound<&K>, unbounded: K::Word) -> (K::Word, bool) {
    match bound {
        Bound::Included(&key) => (key.encode(), true),
        Bound::Excluded(&key) => (key.encode(), false),
        Bound::Unbounded => (unbounded, true),
    }
}

/// A view of a `SkipMap`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SkipMapView<'a, K: Key, V, M = Shared> {
    raw_view: RawView<K::Word>,
    borrow: PhantomData<(&'a (), K, V, M)>,
}

/// A view of a `SkipMap` that also inserts and removes.
pub type SkipMapViewMut<'a, K, V> = SkipMapView<'a, K, V, Mutable>;

impl<'a, K: Key, V: Pod, M: Mode> SkipMapView<'a, K, V, M> {
    /// # Safety
    ///
    /// The memory of `raw_view` is live for `'a`. If this view is mutable, only mutable views change
    /// the list meanwhile; otherwise nothing does.
    #[doc(hidden)]
    pub unsafe fn of(raw_view: RawView<K::Word>) -> Self {
        Self { raw_view, borrow: PhantomData }
    }

    /// Whether the view is for a GPU's kernels, and not for threads of the host.
    #[inline(always)]
    pub fn is_on_gpu(&self) -> bool {
        self.raw_view.is_on_gpu
    }

    /// The untyped view, after checking that this thread can reach its memory.
    #[inline(always)]
    fn raw_view(&self) -> &RawView<K::Word> {
        #[cfg(not(target_arch = "nvptx64"))]
        assert!(!self.is_on_gpu(), "the view of a map on a GPU can be used only in a kernel");
        &self.raw_view
    }

    #[inline(always)]
    fn list(&self) -> ListAccess<'_, M::Access, K::Word> {
        ListAccess { list: &self.raw_view().list, memory: M::MEMORY }
    }

    #[inline(always)]
    unsafe fn entry(&self, node: u32, key: K::Word) -> (K, V) {
        (K::decode(key), from_bits(self.list().published_value(node)))
    }

    /// The value of `key`.
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<V> {
        let list = self.list();
        // SAFETY: the list is borrowed, and is read with the memory operations that suit the view's
        // mode.
        unsafe {
            let place = list.locate(0, list.list.target(key.encode()));
            if place.found { Some(from_bits(list.published_value(place.at))) } else { None }
        }
    }

    /// Whether `key` is present.
    #[inline(always)]
    pub fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    /// The first entry from a bound on. Without one, that is the first of all.
    #[inline(always)]
    pub fn successor(&self, from: Bound<K>) -> Option<(K, V)> {
        self.range((from, Bound::Unbounded)).next()
    }

    /// The last entry up to a bound. Without one, that is the last of all.
    #[inline(always)]
    pub fn predecessor(&self, to: Bound<K>) -> Option<(K, V)> {
        let list = self.list();
        let (key, inclusive) = encode_bound(to.as_ref(), Word::MAX);
        // SAFETY: as in `get`.
        unsafe {
            let node = list.previous(list.list.target(key), inclusive)?.node;
            Some(self.entry(node, list.key(node)))
        }
    }

    /// The entries within `bounds`, in order. A range that ends before it starts is empty.
    #[inline(always)]
    pub fn range(&self, bounds: impl RangeBounds<K>) -> Range<'a, K, V, M> {
        let (first, inclusive) = encode_bound(bounds.start_bound(), Word::ZERO);
        let list = self.list();
        // SAFETY: as in `get`.
        let cursor = unsafe { list.seek(list.list.target(first), inclusive) };
        Range { map: *self, cursor, end: encode_bound(bounds.end_bound(), Word::MAX) }
    }

    /// All entries, in order.
    #[inline(always)]
    pub fn iter(&self) -> Range<'a, K, V, M> {
        self.range(..)
    }
}

impl<K: Key, V: Pod> SkipMapViewMut<'_, K, V> {
    /// Gives `key` this value, and returns whether the key is new.
    ///
    /// # Errors
    ///
    /// [`Full`] once the reserved capacity is used up. An insert that finds its key absent uses one
    /// entry of it, even if another thread then adds the same key first. Removals free capacity only
    /// when the borrow ends.
    #[inline(always)]
    pub fn insert(&self, key: K, value: V) -> Result<bool, Full> {
        // SAFETY: the list is borrowed, and every other use of it is concurrent too.
        unsafe { self.raw_view().insert(key.encode(), to_bits(value)) }.ok_or(Full)
    }

    /// Removes `key`, and returns whether it was present.
    #[inline(always)]
    pub fn remove(&self, key: K) -> bool {
        // SAFETY: as in `insert`.
        unsafe { self.raw_view().remove(key.encode()) }
    }
}

/// An iterator over entries, in order of key.
#[derive(Clone, Debug)]
pub struct Range<'a, K: Key, V, M = Shared> {
    map: SkipMapView<'a, K, V, M>,
    cursor: ListCursor,
    end: (K::Word, bool),
}

impl<K: Key, V: Pod, M: Mode> Iterator for Range<'_, K, V, M> {
    type Item = (K, V);

    #[inline(always)]
    fn next(&mut self) -> Option<(K, V)> {
        let (end, inclusive) = self.end;
        // SAFETY: as in `get`, and no node is reused while the borrow lasts.
        unsafe {
            let (node, key) = self.map.list().next(&mut self.cursor, u32::MAX)?;
            if key < end || inclusive && key == end {
                Some(self.map.entry(node, key))
            } else {
                None
            }
        }
    }
}

/// A view of a `SkipSet`. Each call is like that of [`SkipMapView`].
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct SkipSetView<'a, K: Key, M = Shared>(SkipMapView<'a, K, (), M>);

/// A view of a `SkipSet` that also inserts and removes.
pub type SkipSetViewMut<'a, K> = SkipSetView<'a, K, Mutable>;

impl<'a, K: Key, M> From<SkipMapView<'a, K, (), M>> for SkipSetView<'a, K, M> {
    #[inline(always)]
    fn from(map: SkipMapView<'a, K, (), M>) -> Self {
        Self(map)
    }
}

impl<'a, K: Key, M: Mode> SkipSetView<'a, K, M> {
    /// Whether the view is for a GPU's kernels, and not for threads of the host.
    #[inline(always)]
    pub fn is_on_gpu(&self) -> bool {
        self.0.is_on_gpu()
    }

    /// Whether `key` is present.
    #[inline(always)]
    pub fn contains(&self, key: K) -> bool {
        self.0.contains(key)
    }

    /// The first key from a bound on.
    #[inline(always)]
    pub fn successor(&self, from: Bound<K>) -> Option<K> {
        Some(self.0.successor(from)?.0)
    }

    /// The last key up to a bound.
    #[inline(always)]
    pub fn predecessor(&self, to: Bound<K>) -> Option<K> {
        Some(self.0.predecessor(to)?.0)
    }

    /// The keys within `bounds`, in order.
    #[inline(always)]
    pub fn range(&self, bounds: impl RangeBounds<K>) -> Keys<'a, K, M> {
        Keys(self.0.range(bounds))
    }

    /// All keys, in order.
    #[inline(always)]
    pub fn iter(&self) -> Keys<'a, K, M> {
        self.range(..)
    }
}

impl<K: Key> SkipSetViewMut<'_, K> {
    /// Adds `key`, and returns whether it is new. It fails as [`SkipMapView::insert`] does.
    #[inline(always)]
    pub fn insert(&self, key: K) -> Result<bool, Full> {
        self.0.insert(key, ())
    }

    /// Removes `key`, and returns whether it was present.
    #[inline(always)]
    pub fn remove(&self, key: K) -> bool {
        self.0.remove(key)
    }
}

/// An iterator over a set's keys, in order.
#[derive(Clone, Debug)]
pub struct Keys<'a, K: Key, M = Shared>(Range<'a, K, (), M>);

impl<K: Key, M: Mode> Iterator for Keys<'_, K, M> {
    type Item = K;

    #[inline(always)]
    fn next(&mut self) -> Option<K> {
        Some(self.0.next()?.0)
    }
}

// SAFETY: a view is plain numbers and addresses, and is meant for a kernel.
#[cfg(feature = "cust")]
unsafe impl<K: Key, V: Pod, M: Mode> cust_core::DeviceCopy for SkipMapView<'_, K, V, M> {}

// SAFETY: as above.
#[cfg(feature = "cust")]
unsafe impl<K: Key, M: Mode> cust_core::DeviceCopy for SkipSetView<'_, K, M> {}
