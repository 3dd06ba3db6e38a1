//! The CPU's ways to do the passes of a multi-pass scorer.

use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use gpu_kernels::align::{OneCore, TextPair};
use gpu_kernels::multipass::lcs::LcsPass;
use gpu_kernels::multipass::matching::{by_look_ups, is_lopsided};
use gpu_kernels::multipass::windows::slide;
use gpu_kernels::multipass::{Columns, CoopGroup, GIVEN, PassTable, Passes, Profile, Strided};
use gpu_kernels::scorers::lcs::Lcs;
use gpu_kernels::text::{Job, Text};

use super::{fronts, matching, scanning, windows};
use crate::Result;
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
        let [rows, columns] = pair.map(|profile| profile.spelling(GIVEN).span().as_slice());
        let [short, long] = if rows.len() < columns.len() { pair } else { [pair[1], pair[0]] };
        let lines = [short.spelling(GIVEN), long.spelling(GIVEN)];
        if is_lopsided(lines[0].len, lines[1].len) && long.position_index().is_empty() {
            let symbols = lines[1].span().as_slice();
            return by_look_ups(
                lines,
                scratch,
                #[inline(always)]
                |symbol, Range { start, end }| {
                    let found = scanning::find(&symbols[start as usize..end as usize], symbol);
                    found.map(|at| start + at as u32)
                },
            );
        }
        match matching::count(self.simd, rows, columns) {
            Some(counts) => counts,
            None => gpu_kernels::multipass::matching::count(self, pair, scratch),
        }
    }

    #[inline(always)]
    unsafe fn common_length(&self, [rows, columns]: [Strided; 2], scratch: Strided) -> u32 {
        let [a, b] = [rows, columns].map(|line| Text::of(line.span().as_slice()));
        let (start, rest) = TextPair { a, b }.trimmed(&OneCore);
        let common = a.len - rest.a.len;
        if u64::from(rest.a.len) * u64::from(rest.b.len) <= TABLE_CELLS {
            let [rows, columns] = [rows.part(start, rest.a.len), columns.part(start, rest.b.len)];
            return common + self.run(LcsPass, &PassTable { rows, columns, scratch })[0];
        }
        let Running { poll, has_all_threads } = self.running;
        let job = Job::new(Lcs::Ratio, rest.a, rest.b, 0.0);
        let length = fronts::measure::<Lcs>(&job, || has_all_threads, poll);
        common + self.keep_error(length).unwrap_or(0)
    }

    #[inline(always)]
    unsafe fn best_window(
        &self,
        pair: [Strided; 2],
        absent: u32,
        least: f32,
        scratch: Strided,
    ) -> [u32; 2] {
        let [short, long] = pair.map(|line| line.span().as_slice());
        if short.len() <= windows::WORD && long.len() <= windows::MOST_MASKS {
            let mut columns = [absent; windows::WORD];
            columns[..short.len()].copy_from_slice(short);
            let mut masks = [0; windows::MOST_MASKS];
            for (mask, &symbol) in masks.iter_mut().zip(long) {
                *mask = match short.len() {
                    ..=32 => self.mask(&columns[..32], symbol),
                    _ => self.mask(&columns, symbol),
                };
            }
            return windows::one_by_one(short.len(), &masks[..long.len()], least);
        }
        let poll = self.running.poll;
        let strands = scratch.part(0, pair[1].len);
        let best = match scanning::best(short, long, least, poll).transpose() {
            Some(scanned) => scanned,
            None => windows::comb(short, long, strands.span().as_mut_slice(), poll)
                .map(|()| slide(strands, pair[0].len)),
        };
        self.keep_error(best).unwrap_or([0, pair[0].len])
    }
}
