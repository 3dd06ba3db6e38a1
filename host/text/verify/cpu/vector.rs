//! Vectors whose lanes are words of different sequences.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32, u32x16, u64x4, u64x8};
use gpu_kernels::device::carry::Adder;
use gpu_kernels::text::{BitParallel, TableRow};

/// A vector of unsigned lanes.
pub trait Vector<I: Simd>: SimdInt<I, Element: bytemuck::Pod + Into<u64>> {
    const BITS: u32 = 8 * size_of::<Self::Element>() as u32;

    /// The low bits of `value`.
    fn element(value: u64) -> Self::Element;

    #[inline(always)]
    fn of(simd: I, value: u64) -> Self {
        Self::splat(simd, Self::element(value))
    }

    /// What a lane's worth of rows carry into the first column, on one chain.
    #[inline(always)]
    fn first_carries<S: BitParallel>(simd: I, chain: usize) -> Self {
        Self::of(simd, u64::from(S::FIRST_CARRIES[chain]) * 0x1_0000_0001)
    }

    /// The vector at `index` in a row of masks.
    #[inline(always)]
    fn load(simd: I, masks: &[u64], index: usize) -> Self {
        Self::from_slice(simd, &bytemuck::cast_slice(masks)[index * Self::LEN..][..Self::LEN])
    }
}

macro_rules! vectors {
    ($($vector:ident: $lane:ty),*) => {$(
        impl<I: Simd> Vector<I> for $vector<I> {
            #[inline(always)]
            fn element(value: u64) -> $lane {
                value as $lane
            }
        }
    )*};
}
vectors!(u8x64: u8, u16x32: u16, u32x16: u32, u64x8: u64, u64x4: u64);

/// Adds numbers whose words are the same lane of several vectors. It has the carry of each chain, as 0 or 1.
struct Ripple<I, V>([V; 2], PhantomData<I>);

impl<I: Simd, V: Vector<I>> Adder<V> for Ripple<I, V> {
    #[inline(always)]
    fn add<const W: usize>(&mut self, chain: usize, a: &[V; W], b: &[V; W]) -> [V; W] {
        let carry = &mut self.0[chain];
        let mut sums = *a;
        for w in 0..W {
            sums[w] = a[w] + b[w] + *carry;
            // This is enough, because `a` has every bit that `b` has.
            *carry = (b[w] | a[w] & !sums[w]) >> (V::BITS - 1);
        }
        sums
    }
}

/// Takes each lane of a row down one symbol, whose matches are one `group` of `W` vectors in `masks`. The top bits of
/// `incoming` are the carries into the first word, and the result has those out of the last, as 0 or 1.
///
/// It finishes each word before the next, which keeps far fewer values in registers than a step of all words does.
#[inline(always)]
pub fn step<S: BitParallel, I: Simd, V: Vector<I>, const W: usize>(
    [first, second]: &mut TableRow<V, W>,
    masks: &[u64],
    group: usize,
    incoming: [V; 2],
) -> [V; 2] {
    let simd = incoming[0].token();
    let carries = [incoming[0] >> (V::BITS - 1), incoming[1] >> (V::BITS - 1)];
    let mut adder = Ripple(carries, PhantomData);
    for w in 0..W {
        let matches = V::load(simd, masks, group * W + w);
        let mut word = [[first[w]], [second[w]]];
        S::step(&mut word, &[matches], None, &mut adder);
        [[first[w]], [second[w]]] = word;
    }
    adder.0
}

/// The columns of `W` vectors that sequences of these lengths have, one in each lane.
#[inline(always)]
pub fn in_use<I: Simd, V: Vector<I>, const W: usize>(
    simd: I,
    lens: impl Iterator<Item = u32>,
) -> [V; W] {
    let mut columns = [V::of(simd, 0); W];
    for (lane, len) in lens.enumerate() {
        for (w, word) in (0..).zip(&mut columns) {
            word[lane] = V::element(!u64::MAX.unbounded_shl(len.saturating_sub(w * V::BITS)));
        }
    }
    columns
}

/// Each lane's gains, and if there can be losses, its columns without one. So it is never negative.
#[inline(always)]
pub fn count<S: BitParallel, I: Simd, V: Vector<I>, const W: usize>(
    row: &TableRow<V, W>,
    in_use: &[V; W],
) -> V {
    let mut count = V::of(in_use[0].token(), 0);
    for w in 0..W {
        let word = [row[0][w], row[1][w]];
        count += (S::gains(word) & in_use[w]).count_ones();
        if let Some(losses) = S::losses(word) {
            count += (!losses & in_use[w]).count_ones();
        }
    }
    count
}

/// The measure of a lane with this [`count`].
#[inline(always)]
pub fn measure_of<S: BitParallel>(count: u32, columns: u32, rows: u32) -> u32 {
    S::finish(count as i32 - S::losses([0_u32; 2]).map_or(0, |_| columns as i32), rows)
}
