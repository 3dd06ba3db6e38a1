//! Kernels that use nothing but the stable views. `cargo xtask ptx` compiles them to `kernel.ptx`.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, stdarch_nvptx))]

use core::ops::Bound::{Excluded, Included};

use gpu_kernels::view::{Key, Mode, Mutable, Pair, Shared, SkipMapView};

/// A type of keys that calls name by numbers, which have the same order.
pub trait Numbered: Key {
    /// The kernels of [`Calls`] through a shared view and through a mutable one.
    const KERNELS: [&'static core::ffi::CStr; 2];

    fn of(number: u64) -> Self;
    fn number(self) -> u64;
}

impl Numbered for u64 {
    const KERNELS: [&'static core::ffi::CStr; 2] = [c"shared_calls", c"mutable_calls"];

    #[inline(always)]
    fn of(number: u64) -> Self {
        number
    }

    #[inline(always)]
    fn number(self) -> u64 {
        self
    }
}

impl Numbered for Pair<u32, u64> {
    const KERNELS: [&'static core::ffi::CStr; 2] = [c"shared_pair_calls", c"mutable_pair_calls"];

    #[inline(always)]
    fn of(number: u64) -> Self {
        Pair::new((number >> 56) as u32, number << 8)
    }

    #[inline(always)]
    fn number(self) -> u64 {
        u64::from(self.first()) << 56 | self.second() >> 8
    }
}

/// Work with a thread for each item.
pub trait ViewJob: Copy {
    /// Its kernel.
    const NAME: &'static core::ffi::CStr;

    /// # Safety
    ///
    /// Each of the job's arrays has an element for item `i`, which no other thread has.
    unsafe fn item(&self, i: usize);
}

/// One call of a view.
#[repr(C, u64)]
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Get(u64),
    Contains(u64),
    /// With the key itself.
    AtOrAbove(u64),
    Above(u64),
    AtOrBelow(u64),
    Below(u64),
    /// The number of entries from one key to before another, and a hash of them in order.
    Range(u64, u64),
    Insert(u64, u64),
    Remove(u64),
}

/// Whether a call found or did anything, and two numbers.
pub type Answer = [u64; 3];

/// The answer of an insert that finds the capacity used up.
pub const FULL: Answer = [2, 0, 0];

#[inline(always)]
pub fn answer(entry: Option<(u64, u64)>) -> Answer {
    entry.map_or([0; 3], |(key, value)| [1, key, value])
}

#[inline(always)]
pub fn flag(flag: bool) -> Answer {
    [flag.into(), 0, 0]
}

#[inline(always)]
pub fn digest(entries: impl Iterator<Item = (u64, u64)>) -> Answer {
    let mut count = 0;
    let mut hash = 0_u64;
    for (key, value) in entries {
        count += 1;
        hash = hash.wrapping_mul(31) ^ key ^ value.rotate_left(32);
    }
    [1, count, hash]
}

/// Makes each call, and records its answer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Calls<'a, K: Key, M> {
    pub map: SkipMapView<'a, K, u64, M>,
    pub calls: *const Call,
    pub answers: *mut Answer,
}

#[inline(always)]
fn read<K: Numbered, M: Mode>(map: &SkipMapView<K, u64, M>, call: Call) -> Answer {
    let numbered = |(key, value): (K, u64)| (key.number(), value);
    match call {
        Call::Get(key) => answer(map.get(K::of(key)).map(|value| (key, value))),
        Call::Contains(key) => flag(map.contains(K::of(key))),
        Call::AtOrAbove(key) => answer(map.successor(Included(K::of(key))).map(numbered)),
        Call::Above(key) => answer(map.successor(Excluded(K::of(key))).map(numbered)),
        Call::AtOrBelow(key) => answer(map.predecessor(Included(K::of(key))).map(numbered)),
        Call::Below(key) => answer(map.predecessor(Excluded(K::of(key))).map(numbered)),
        Call::Range(start, end) => digest(map.range(K::of(start)..K::of(end)).map(numbered)),
        Call::Insert(..) | Call::Remove(_) => [u64::MAX; 3],
    }
}

impl<K: Numbered> ViewJob for Calls<'_, K, Shared> {
    const NAME: &'static core::ffi::CStr = K::KERNELS[0];

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        // SAFETY: the caller's contract.
        unsafe { *self.answers.add(i) = read(&self.map, *self.calls.add(i)) };
    }
}

impl<K: Numbered> ViewJob for Calls<'_, K, Mutable> {
    const NAME: &'static core::ffi::CStr = K::KERNELS[1];

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            *self.answers.add(i) = match *self.calls.add(i) {
                Call::Insert(key, value) => self.map.insert(K::of(key), value).map_or(FULL, flag),
                Call::Remove(key) => flag(self.map.remove(K::of(key))),
                call => read(&self.map, call),
            };
        }
    }
}

/// Looks keys up, with the results that a bulk `get` has.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Find<'a> {
    pub map: SkipMapView<'a, u64, u64>,
    pub keys: *const u64,
    pub found: *mut bool,
    pub values: *mut u64,
}

impl ViewJob for Find<'_> {
    const NAME: &'static core::ffi::CStr = c"find";

    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            let value = self.map.get(*self.keys.add(i));
            *self.found.add(i) = value.is_some();
            *self.values.add(i) = value.unwrap_or(0);
        }
    }
}

macro_rules! kernels {
    ($($name:ident: $job:ty,)*) => {$(
        #[cfg(target_arch = "nvptx64")]
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(job: $job, len: usize) {
            use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};

            // SAFETY: the launch has arrays of `len` elements.
            unsafe {
                let i = _block_idx_x() as usize * _block_dim_x() as usize + _thread_idx_x() as usize;
                if i < len {
                    job.item(i);
                }
            }
        }
    )*};
}

kernels! {
    shared_calls: Calls<u64, Shared>,
    mutable_calls: Calls<u64, Mutable>,
    shared_pair_calls: Calls<Pair<u32, u64>, Shared>,
    mutable_pair_calls: Calls<Pair<u32, u64>, Mutable>,
    find: Find,
}
