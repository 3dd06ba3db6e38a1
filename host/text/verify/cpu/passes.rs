//! The CPU's ways to do the passes of a multi-pass scorer.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use gpu_kernels::multipass::columns::Columns;
use gpu_kernels::multipass::group::CoopGroup;
use gpu_kernels::multipass::lcs;
use gpu_kernels::multipass::passes::Passes;
use gpu_kernels::multipass::profile::{GIVEN, Line, Profile};
use gpu_kernels::multipass::windows::slide;
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::sequences::Text;

use super::{matching, pair, windows};
use crate::error::Result;

/// A pair with more cells than this repays a table of match masks.
const TABLE_CELLS: u64 = 1 << 13;

/// One thread, with the widest vectors that the processor has.
pub struct Core<I> {
    simd: I,
    /// An error once some pass has run out of memory.
    outcome: RefCell<Result<()>>,
}

impl<I: Simd> Core<I> {
    #[inline(always)]
    pub fn new(simd: I) -> Self {
        Self { simd, outcome: RefCell::new(Ok(())) }
    }

    /// Whether the scores so far are right.
    #[inline(always)]
    pub fn finish(self) -> Result<()> {
        self.outcome.into_inner()
    }

    /// A bit for each of `symbols` that is `symbol`. There are whole vectors of them.
    #[inline(always)]
    fn mask(&self, symbols: &[u32], symbol: u32) -> u64 {
        let mut mask = 0;
        for (i, part) in symbols.as_chunks::<16>().0.iter().enumerate() {
            mask |= u32x16::from_slice(self.simd, part).simd_eq(symbol).to_bitmask() << (16 * i);
        }
        mask
    }
}

impl<I: Simd> CoopGroup for Core<I> {
    /// Without a branch, which would often be mispredicted.
    #[inline(always)]
    unsafe fn mark(&self, marks: Line, position: u32, is_marked: bool) {
        // SAFETY: the caller's contract, and no other thread has these marks.
        unsafe { *marks.at(position / 32) |= u32::from(is_marked) << (position % 32) };
    }

    #[inline(always)]
    fn equal(&self, columns: &Columns, symbol: u32) -> u32 {
        self.mask(&columns.symbols, symbol) as u32
    }
}

impl<I: Simd> Passes for Core<I> {
    #[inline(always)]
    unsafe fn matches(&self, pair: [Profile; 2], scratch: Line) -> [u32; 2] {
        // SAFETY: the caller's contract, and the CPU's profiles are in host memory.
        let [rows, columns] =
            pair.map(|profile| unsafe { profile.spelling(GIVEN).span().as_slice() });
        match matching::count(self.simd, rows, columns) {
            Some(counts) => counts,
            // SAFETY: the caller's contract.
            None => unsafe { gpu_kernels::multipass::matching::count(self, pair, scratch) },
        }
    }

    #[inline(always)]
    unsafe fn common_length(&self, pair: [Line; 2], scratch: Line) -> u32 {
        // SAFETY: the caller's contract, and the CPU's lines are in host memory.
        unsafe {
            if u64::from(pair[0].len) * u64::from(pair[1].len) <= TABLE_CELLS {
                return lcs::length(self, pair, scratch);
            }
            let [a, b] = pair.map(|line| Text::new(line.span().cast(), 4));
            let length = pair::measure::<Lcs>(&Job::whole(a, b), || false);
            length.map_err(|error| self.outcome.replace(Err(error))).unwrap_or(0)
        }
    }

    #[inline(always)]
    unsafe fn best_window(
        &self,
        [short, long]: [Line; 2],
        absent: u32,
        least: f32,
        scratch: Line,
    ) -> [u32; 2] {
        // SAFETY: the caller's contract, and the CPU's lines are in host memory.
        unsafe {
            let (len, long_symbols) = (short.len as usize, long.span().as_slice());
            if len <= windows::WORD && long_symbols.len() <= windows::MOST_MASKS {
                let mut columns = [absent; windows::WORD];
                columns[..len].copy_from_slice(short.span().as_slice());
                let mut masks = [0; windows::MOST_MASKS];
                for (mask, &symbol) in masks.iter_mut().zip(long_symbols) {
                    *mask = if len <= 32 {
                        self.mask(&columns[..32], symbol)
                    } else {
                        self.mask(&columns, symbol)
                    };
                }
                return windows::one_by_one(len, &masks[..long_symbols.len()], least);
            }
            let strands = scratch.part(0, long.len);
            windows::comb(short.span().as_slice(), long_symbols, strands.span().as_mut_slice());
            slide(strands, short.len)
        }
    }
}
