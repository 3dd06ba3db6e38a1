//! Jaro's matches of a short pair, with all its columns in the lanes of vectors and the bits of one number.

use fearless_simd::prelude::*;
use fearless_simd::u8x32;
use gpu_kernels::multipass::matching::match_window;

/// As [`gpu_kernels::multipass::matching::count`], for a pair of two to four strips whose symbols fit in two bytes.
#[inline(always)]
pub fn count(simd: impl Simd, rows: &[u32], columns: &[u32]) -> Option<[u32; 2]> {
    let len = rows.len().max(columns.len());
    let bits = |symbols: &[u32]| symbols.iter().fold(0, |bits, symbol| bits | symbol);
    // Within one strip, making the bytes would take longer than they save.
    match (len, (33..=128).contains(&len).then(|| bits(rows) | bits(columns))?) {
        (_, 0x1_0000..) => None,
        (..=64, ..=0xFF) => Some(within::<64, 1>(simd, rows, columns)),
        (..=64, _) => Some(within::<64, 2>(simd, rows, columns)),
        _ => Some(within::<128, 2>(simd, rows, columns)),
    }
}

/// The same, for up to `LEN` symbols of `BYTES` each.
#[inline(always)]
fn within<const LEN: usize, const BYTES: usize>(
    simd: impl Simd,
    rows: &[u32],
    columns: &[u32],
) -> [u32; 2] {
    // This lets the compiler drop the high halves where they are not needed.
    let cut = |bits: u128| bits & u128::MAX >> (128 - LEN);
    let mut planes = [[0; LEN]; BYTES];
    for (byte, plane) in planes.iter_mut().enumerate() {
        plane.iter_mut().zip(columns).for_each(|(own, symbol)| *own = (symbol >> (8 * byte)) as u8);
    }
    let window = match_window(rows.len() as u32, columns.len() as u32) as usize;
    let in_use = cut(!u128::MAX.unbounded_shl(columns.len() as u32));
    let mut near = cut((2 << window) - 1);
    let mut free = in_use;
    let mut matched = [0; LEN];
    let mut matches = 0;
    for (row, &symbol) in rows.iter().enumerate() {
        let mut equal = 0;
        for first in (0..LEN).step_by(32) {
            let is_equal = |byte: usize| {
                u8x32::from_slice(simd, &planes[byte][first..][..32])
                    .simd_eq((symbol >> (8 * byte)) as u8)
            };
            equal |= u128::from((is_equal(0) & is_equal(BYTES - 1)).to_bitmask()) << first;
        }
        let candidates = equal & near & free;
        free ^= candidates & candidates.wrapping_neg();
        matched[matches % LEN] = symbol;
        matches += usize::from(candidates != 0);
        near = cut(near << 1 | u128::from(row < window));
    }
    let mut taken = cut(in_use ^ free);
    let mut out_of_order = 0;
    for &symbol in &matched[..matches] {
        out_of_order += u32::from(columns[taken.trailing_zeros() as usize] != symbol);
        taken = cut(taken & (taken - 1));
    }
    [matches as u32, out_of_order]
}
