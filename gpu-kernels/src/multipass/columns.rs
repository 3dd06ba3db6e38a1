//! A strip of symbols, and finding one among them.

use super::Strided;
use crate::device::bits::add_if_equal;
use crate::device::unroll;
use crate::text::low_bits;

/// The `N` symbols of the strip of `line` with this index. `padding` stands for those past its end.
#[inline(always)]
pub unsafe fn strip_symbols<const N: usize>(line: Strided, index: u32, padding: u32) -> [u32; N] {
    let mut symbols = [padding; N];
    unroll!(i < N => {
        let at = index * N as u32 + i as u32;
        if at < line.len {
            symbols[i] = line.get(at);
        }
    });
    symbols
}

/// Up to 32 symbols, in registers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Columns {
    pub symbols: [u32; 32],
    /// A bit for each that is in use.
    pub in_use: u32,
}

impl Columns {
    /// The strip of `line` with this index.
    #[inline(always)]
    pub unsafe fn new(line: Strided, index: u32) -> Self {
        let mut symbols = [0; 32];
        let left = line.len - 32 * index;
        let line = line.part(32 * index, left);
        unroll!(2: half < 2 => {
            if half == 0 || left > 16 {
                unroll!(i < 16 => { symbols[16 * half + i] = line.get((left - 1).min((16 * half + i) as u32)) });
            }
        });
        Self { symbols, in_use: low_bits(left) }
    }

    /// A bit for each that is `symbol`. Those that are not in use are arbitrary.
    #[inline(always)]
    pub fn equal(&self, symbol: u32) -> u32 {
        // Two sums halve the chain of additions that wait for each other.
        let mut sums = [0; 2];
        unroll!(2: half < 2 => {
            if half == 0 || self.in_use >> 16 != 0 {
                unroll!(i < 16 => {
                    sums[i % 2] = add_if_equal(sums[i % 2], 1 << (16 * half + i), self.symbols[16 * half + i], symbol);
                });
            }
        });
        sums[0] | sums[1]
    }
}
