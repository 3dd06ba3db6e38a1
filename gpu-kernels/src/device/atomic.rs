//! Atomics on global memory. An operation is relaxed unless its name gives an ordering.
//!
//! On the GPU each is one instruction with `.gpu` scope. `core::sync::atomic` will not do there: it
//! drops the ordering of a read-modify-write, and gives the rest the slower `.sys` scope.

#[cfg(target_arch = "nvptx64")]
use core::arch::asm;
#[cfg(not(target_arch = "nvptx64"))]
use core::sync::atomic::Ordering::*;

// The model checker compiles this file beside atomics of its own.
#[cfg(not(target_arch = "nvptx64"))]
use super::{AtomicU32, AtomicU64};

macro_rules! load {
    ($name:ident, $int:ty, $atomic:ty, $reg:ident, $order:ident, $ptx:literal) => {
        #[doc = concat!("`", $ptx, "`")]
        #[inline(always)]
        pub unsafe fn $name(at: *mut $int) -> $int {
            #[cfg(target_arch = "nvptx64")]
            {
                let value;
                asm!(concat!($ptx, " {}, [{}];"), out($reg) value, in(reg64) at, options(nostack));
                value
            }
            #[cfg(not(target_arch = "nvptx64"))]
            <$atomic>::from_ptr(at).load($order)
        }
    };
}

macro_rules! store {
    ($name:ident, $int:ty, $atomic:ty, $reg:ident, $order:ident, $ptx:literal) => {
        #[doc = concat!("`", $ptx, "`")]
        #[inline(always)]
        pub unsafe fn $name(at: *mut $int, value: $int) {
            #[cfg(target_arch = "nvptx64")]
            asm!(concat!($ptx, " [{}], {};"), in(reg64) at, in($reg) value, options(nostack));
            #[cfg(not(target_arch = "nvptx64"))]
            <$atomic>::from_ptr(at).store(value, $order);
        }
    };
}

macro_rules! update {
    ($name:ident, $int:ty, $atomic:ty, $reg:ident, $method:ident, $order:ident, $ptx:literal) => {
        #[doc = concat!("`", $ptx, "`, returning the old value.")]
        #[inline(always)]
        pub unsafe fn $name(at: *mut $int, value: $int) -> $int {
            #[cfg(target_arch = "nvptx64")]
            {
                let old;
                asm!(concat!($ptx, " {}, [{}], {};"),
                    out($reg) old, in(reg64) at, in($reg) value, options(nostack));
                old
            }
            #[cfg(not(target_arch = "nvptx64"))]
            <$atomic>::from_ptr(at).$method(value, $order)
        }
    };
}

macro_rules! compare_and_swap {
    ($name:ident, $order:ident, $ptx:literal) => {
        #[doc = concat!("`", $ptx, "`, returning whether it swapped.")]
        #[inline(always)]
        pub unsafe fn $name(at: *mut u32, expected: u32, new: u32) -> bool {
            #[cfg(target_arch = "nvptx64")]
            {
                let old: u32;
                asm!(concat!($ptx, " {}, [{}], {}, {};"), out(reg32) old,
                    in(reg64) at, in(reg32) expected, in(reg32) new, options(nostack));
                old == expected
            }
            #[cfg(not(target_arch = "nvptx64"))]
            AtomicU32::from_ptr(at).compare_exchange(expected, new, $order, Relaxed).is_ok()
        }
    };
}

load!(load, u32, AtomicU32, reg32, Relaxed, "ld.relaxed.gpu.global.u32");
load!(load_u64, u64, AtomicU64, reg64, Relaxed, "ld.relaxed.gpu.global.u64");
// This may give any value that the word has had during the launch.
load!(load_cached, u32, AtomicU32, reg32, Relaxed, "ld.global.ca.u32");
load!(load_acquire, u32, AtomicU32, reg32, Acquire, "ld.acquire.gpu.global.u32");
load!(load_acquire_u64, u64, AtomicU64, reg64, Acquire, "ld.acquire.gpu.global.u64");
store!(store, u32, AtomicU32, reg32, Relaxed, "st.relaxed.gpu.global.u32");
store!(store_u64, u64, AtomicU64, reg64, Relaxed, "st.relaxed.gpu.global.u64");
store!(store_release_u64, u64, AtomicU64, reg64, Release, "st.release.gpu.global.u64");
update!(fetch_add, u32, AtomicU32, reg32, fetch_add, Relaxed, "atom.relaxed.gpu.global.add.u32");
update!(
    fetch_add_u64,
    u64,
    AtomicU64,
    reg64,
    fetch_add,
    Relaxed,
    "atom.relaxed.gpu.global.add.u64"
);
update!(swap, u32, AtomicU32, reg32, swap, Relaxed, "atom.relaxed.gpu.global.exch.b32");
update!(fetch_min, u32, AtomicU32, reg32, fetch_min, Relaxed, "atom.relaxed.gpu.global.min.u32");
update!(fetch_max, u32, AtomicU32, reg32, fetch_max, Relaxed, "atom.relaxed.gpu.global.max.u32");
update!(
    fetch_max_u64,
    u64,
    AtomicU64,
    reg64,
    fetch_max,
    Relaxed,
    "atom.relaxed.gpu.global.max.u64"
);
update!(fetch_and, u32, AtomicU32, reg32, fetch_and, Relaxed, "atom.relaxed.gpu.global.and.b32");
update!(fetch_or, u32, AtomicU32, reg32, fetch_or, Relaxed, "atom.relaxed.gpu.global.or.b32");
update!(
    fetch_or_acq_rel,
    u32,
    AtomicU32,
    reg32,
    fetch_or,
    AcqRel,
    "atom.acq_rel.gpu.global.or.b32"
);
compare_and_swap!(compare_and_swap, Relaxed, "atom.relaxed.gpu.global.cas.b32");
compare_and_swap!(compare_and_swap_acquire, Acquire, "atom.acquire.gpu.global.cas.b32");
compare_and_swap!(compare_and_swap_acq_rel, AcqRel, "atom.acq_rel.gpu.global.cas.b32");

/// Reads a key that no longer changes, and acquires the link that follows it. `at` is aligned to
/// 16 bytes, which makes this one memory transaction on the GPU.
#[inline(always)]
pub unsafe fn load_key_and_link_acquire(at: *mut u64) -> (u64, u32) {
    #[cfg(target_arch = "nvptx64")]
    {
        let (low, high, link): (u32, u32, u32);
        asm!("ld.acquire.gpu.global.v4.u32 {{{}, {}, {}, {}}}, [{}];", out(reg32) low,
            out(reg32) high, out(reg32) link, out(reg32) _, in(reg64) at, options(nostack));
        (u64::from(high) << 32 | u64::from(low), link)
    }
    #[cfg(not(target_arch = "nvptx64"))]
    (load_u64(at), load_acquire(at.add(1).cast()))
}

/// Sets a flag that many threads may set. Reading first keeps them from queueing on its address.
#[inline(always)]
pub unsafe fn raise(flag: *mut u32) {
    if load(flag) == 0 {
        store(flag, 1);
    }
}

/// [`load_key_and_link_acquire`] for memory that no thread is writing.
#[inline(always)]
pub unsafe fn read_key_and_link(at: *mut u64) -> (u64, u32) {
    #[cfg(target_arch = "nvptx64")]
    {
        let (key, link): (u64, u64);
        asm!("ld.global.v2.u64 {{{}, {}}}, [{}];",
            out(reg64) key, out(reg64) link, in(reg64) at, options(nostack, readonly));
        (key, link as u32)
    }
    #[cfg(not(target_arch = "nvptx64"))]
    (at.read(), at.add(1).cast::<u32>().read())
}

/// Writes 16 aligned bytes that no other thread can reach, in one transaction on the GPU.
#[inline(always)]
pub unsafe fn write_pair(at: *mut u64, first: u64, second: u64) {
    #[cfg(target_arch = "nvptx64")]
    asm!("st.global.v2.u64 [{}], {{{}, {}}};",
        in(reg64) at, in(reg64) first, in(reg64) second, options(nostack));
    #[cfg(not(target_arch = "nvptx64"))]
    [first, second].into_iter().enumerate().for_each(|(i, word)| store_u64(at.add(i), word));
}

/// As [`write_pair`], for a key and the two words that follow it.
#[inline(always)]
pub unsafe fn write_key_and_link(at: *mut u64, key: u64, link: u32, next_word: u32) {
    if cfg!(target_arch = "nvptx64") {
        return write_pair(at, key, u64::from(next_word) << 32 | u64::from(link));
    }
    store_u64(at, key);
    store(at.add(1).cast(), link);
    store(at.cast::<u32>().add(3), next_word);
}

/// As [`write_pair`], for a link, the word that follows it, and a value.
#[inline(always)]
pub unsafe fn write_link_and_value(at: *mut u32, link: u32, next_word: u32, value: u64) {
    if cfg!(target_arch = "nvptx64") {
        return write_pair(at.cast(), u64::from(next_word) << 32 | u64::from(link), value);
    }
    store(at, link);
    store(at.add(1), next_word);
    store_u64(at.add(2).cast(), value);
}
