//! The CPU's ways to do the passes of a multi-pass scorer.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use gpu_kernels::align::slide::{OneCore, TextPair};
use gpu_kernels::multipass::columns::Columns;
use gpu_kernels::multipass::group::{CoopGroup, PassTable};
use gpu_kernels::multipass::lcs::LcsPass;
use gpu_kernels::multipass::matching::{by_look_ups, is_lopsided};
use gpu_kernels::multipass::passes::Passes;
use gpu_kernels::multipass::profile::{GIVEN, Profile, Strided};
use gpu_kernels::multipass::windows::slide;
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::sequences::Text;

use super::{fronts, matching, scanning, windows};
use crate::error::Result;
use crate::text::verify::Poll;

/// A pair with more cells than this repays a table of match masks.
const TABLE_CELLS: u64 = 1 << 13;

/// A strip with more rows than this takes long enough to be worth a poll.
const POLLED_ROWS: u32 = 1 << 10;

/// How a pair is run.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub poll: Poll<'a>,
    /// Whether the other threads have nothing better to do than share a large table.
    pub has_all_threads: bool,
}

impl<'a> Running<'a> {
    pub fn alone(poll: Poll<'a>) -> Self {
        Self { poll, has_all_threads: false }
    }
}

/// One thread, with the widest vectors that the processor has.
pub struct Core<'a, I> {
    simd: I,
    running: Running<'a>,
    /// An error once some pass has run out of memory or been cancelled.
    outcome: RefCell<Result<()>>,
}

impl<'a, I: Simd> Core<'a, I> {
    #[inline(always)]
    pub fn new(simd: I, running: Running<'a>) -> Self {
        Self { simd, running, outcome: RefCell::new(Ok(())) }
    }

    /// Whether the scores so far are right.
    #[inline(always)]
    pub fn finish(self) -> Result<()> {
        self.outcome.into_inner()
    }

    /// The result of a pass, or `None` if it failed. The error is kept for [`finish`](Self::finish).
    #[inline(always)]
    fn keep_error<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.outcome.replace(Err(error))).ok()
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

impl<I: Simd> CoopGroup for Core<'_, I> {
    #[inline(always)]
    fn is_cancelled(&self, table: &PassTable) -> bool {
        table.rows.len > POLLED_ROWS && self.keep_error((self.running.poll)()).is_none()
    }

    /// Without a branch, which would often be mispredicted.
    #[inline(always)]
    unsafe fn mark(&self, marks: Strided, position: u32, is_marked: bool) {
        // SAFETY: the caller's contract, and no other thread has these marks.
        unsafe { *marks.at(position / 32) |= u32::from(is_marked) << (position % 32) };
    }

    #[inline(always)]
    fn equal(&self, columns: &Columns, symbol: u32) -> u32 {
        self.mask(&columns.symbols, symbol) as u32
    }
}

impl<I: Simd> Passes for Core<'_, I> {
    #[inline(always)]
    unsafe fn matches(&self, pair: [Profile; 2], scratch: Strided) -> [u32; 2] {
        // SAFETY: the caller's contract, and the CPU's profiles are in host memory.
        let [rows, columns] =
            pair.map(|profile| unsafe { profile.spelling(GIVEN).span().as_slice() });
        let [short, long] = if rows.len() < columns.len() { pair } else { [pair[1], pair[0]] };
        // SAFETY: as above.
        unsafe {
            let lines = [short.spelling(GIVEN), long.spelling(GIVEN)];
            if is_lopsided(lines[0].len, lines[1].len) && long.position_index().is_empty() {
                let symbols = lines[1].span().as_slice();
                return by_look_ups(
                    lines,
                    scratch,
                    #[inline(always)]
                    |symbol, among| {
                        let found = scanning::find(
                            &symbols[among.start as usize..among.end as usize],
                            symbol,
                        );
                        found.map(|at| among.start + at as u32)
                    },
                );
            }
        }
        match matching::count(self.simd, rows, columns) {
            Some(counts) => counts,
            // SAFETY: the caller's contract.
            None => unsafe { gpu_kernels::multipass::matching::count(self, pair, scratch) },
        }
    }

    #[inline(always)]
    unsafe fn common_length(&self, pair: [Strided; 2], scratch: Strided) -> u32 {
        // SAFETY: the caller's contract, and the CPU's lines are in host memory.
        unsafe {
            let [a, b] = pair.map(|line| Text::new(line.span().cast(), 4));
            let (start, rest) = TextPair { a, b }.trimmed(&OneCore);
            let common = a.len - rest.a.len;
            if u64::from(rest.a.len) * u64::from(rest.b.len) <= TABLE_CELLS {
                let table = PassTable {
                    rows: pair[0].part(start, rest.a.len),
                    columns: pair[1].part(start, rest.b.len),
                    scratch,
                };
                return common + self.run(LcsPass, &table)[0];
            }
            let job = Job::new(Lcs::Ratio, rest.a, rest.b, 0.0);
            common
                + self
                    .keep_error(fronts::measure::<Lcs>(
                        &job,
                        || self.running.has_all_threads,
                        self.running.poll,
                    ))
                    .unwrap_or(0)
        }
    }

    #[inline(always)]
    unsafe fn best_window(
        &self,
        [short, long]: [Strided; 2],
        absent: u32,
        least: f32,
        scratch: Strided,
    ) -> [u32; 2] {
        // SAFETY: the caller's contract, and the CPU's lines are in host memory.
        unsafe {
            let len = short.len as usize;
            let long_symbols = long.span().as_slice();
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
            match self.keep_error(scanning::best(
                short.span().as_slice(),
                long_symbols,
                least,
                self.running.poll,
            )) {
                Some(None) => {}
                scanned => return scanned.flatten().unwrap_or([0, short.len]),
            }
            let strands = scratch.part(0, long.len);
            let combed = windows::comb(
                short.span().as_slice(),
                long_symbols,
                strands.span().as_mut_slice(),
                self.running.poll,
            );
            match self.keep_error(combed) {
                Some(()) => slide(strands, short.len),
                None => [0, short.len],
            }
        }
    }
}
