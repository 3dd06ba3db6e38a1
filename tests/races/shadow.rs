//! Atomics for the kernels' own `device/atomic.rs`, each of which loom watches.
//!
//! Every operation goes to loom with the ordering that the kernels ask for. A write goes to the real word
//! too, so that plain reads see it once the threads have ended.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::Ordering;

use loom::sync::atomic::AtomicU64 as Watched;

thread_local! {
    /// loom runs all its threads on this one.
    static WORDS: RefCell<HashMap<usize, std::rc::Rc<Watched>>> = RefCell::default();
}

/// Watches the words at these addresses, which are zero, and no others.
pub fn watch(addresses: impl Iterator<Item = usize>) {
    WORDS.set(addresses.map(|address| (address, Watched::new(0).into())).collect());
}

pub struct Shadow<T>(*mut T, std::rc::Rc<Watched>);
pub type AtomicU32 = Shadow<u32>;
pub type AtomicU64 = Shadow<u64>;

macro_rules! updates {
    ($($name:ident: $result:expr,)*) => {$(
        pub fn $name(&self, value: T, order: Ordering) -> T {
            let old = self.1.$name(value.into(), order);
            let result: fn(u64, u64) -> u64 = $result;
            self.write(result(old, value.into()));
            Self::narrow(old)
        }
    )*};
}

impl<T: Copy + Into<u64> + TryFrom<u64>> Shadow<T> {
    pub unsafe fn from_ptr(at: *mut T) -> Self {
        Self(at, WORDS.with_borrow(|words| words[&at.addr()].clone()))
    }

    fn narrow(value: u64) -> T {
        T::try_from(value).ok().expect("each word has one width")
    }

    fn write(&self, value: u64) {
        // SAFETY: the word is live, and loom runs one thread at a time.
        unsafe { self.0.write(Self::narrow(value)) };
    }

    pub fn load(&self, order: Ordering) -> T {
        Self::narrow(self.1.load(order))
    }

    pub fn store(&self, value: T, order: Ordering) {
        self.1.store(value.into(), order);
        self.write(value.into());
    }

    pub fn compare_exchange(
        &self,
        old: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u64, u64> {
        self.1
            .compare_exchange(old.into(), new.into(), success, failure)
            .inspect(|_| self.write(new.into()))
    }

    /// The kernels subtract by adding a negative number. A count that fell below zero would not fit its word.
    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        let unused = 64 - 8 * size_of::<T>();
        let signed = ((value.into() << unused) as i64 >> unused) as u64;
        let old = self.1.fetch_add(signed, order);
        self.write(old.wrapping_add(signed));
        Self::narrow(old)
    }

    updates! {
        swap: |_, new| new,
        fetch_min: u64::min,
        fetch_max: u64::max,
        fetch_and: std::ops::BitAnd::bitand,
        fetch_or: std::ops::BitOr::bitor,
    }
}
