//! A kernel of your own that uses warpwright's maps. It is compiled twice: to PTX, and as ordinary Rust.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, stdarch_nvptx))]

use core::ops::Bound::Included;

use gpu_kernels::view::{SkipMapView, SkipMapViewMut};

/// The price from each time on.
pub type Quotes<'a> = SkipMapView<'a, i64, f32>;
/// The price at each time that has a trade.
pub type Traded<'a> = SkipMapViewMut<'a, i64, f32>;

/// Finds the price that is in force at `time`, and records it. The result is NaN if there is none yet, or
/// no capacity left to record it.
#[inline(always)]
pub fn price_trade(quotes: Quotes, traded: Traded, time: i64) -> f32 {
    match quotes.predecessor(Included(time)) {
        Some((_, price)) if traded.insert(time, price).is_ok() => price,
        _ => f32::NAN,
    }
}

/// # Safety
///
/// There are `len` times, and as many prices to write.
#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn asof_join(
    quotes: Quotes,
    traded: Traded,
    times: *const i64,
    prices: *mut f32,
    len: usize,
) {
    use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};

    // SAFETY: the caller's contract, and each thread has an index of its own.
    unsafe {
        let i = _block_idx_x() as usize * _block_dim_x() as usize + _thread_idx_x() as usize;
        if i < len {
            *prices.add(i) = price_trade(quotes, traded, *times.add(i));
        }
    }
}
