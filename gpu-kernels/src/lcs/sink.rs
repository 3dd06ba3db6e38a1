//! Where the lengths of all-pairs work go: into a matrix, or onto a list of those that pass.

use bytemuck::{Pod, Zeroable};

use crate::device::{Span, atomic};
use crate::primitives::each::ForEach;

/// `2·lcs / total`, where `total` is the sum of both lengths; 1 for two empty sequences.
#[inline(always)]
pub fn similarity(lcs: u32, total: u32) -> f64 {
    if total == 0 { 1.0 } else { f64::from(2 * lcs) / f64::from(total) }
}

/// A pair that passed. Its indices count from the start of the block of work.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Hit {
    pub query: u32,
    pub target: u32,
    pub lcs: u32,
}

/// Which pairs of a block are wanted.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// Every pair.
    All,
    /// Within one collection, each sequence with those after it.
    Later,
    /// Within one collection, each sequence with all the others.
    Others,
}

/// The output of a block of queries against a block of targets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sink {
    /// Optional: the matrix, from this block's first cell on. Without it, pairs go to `hits`.
    pub matrix: Span<u32>,
    /// The distance between the matrix's rows.
    pub stride: usize,
    /// Without a matrix: the least similarity that passes, for each query.
    pub floors: Span<f64>,
    /// Room for the pairs that pass.
    pub hits: Span<Hit>,
    /// One counter of the pairs that pass, which goes on counting when `hits` is full.
    pub count: Span<u64>,
    /// The index of the block's first target, less that of its first query.
    pub diagonal: i64,
    /// Which pairs are wanted.
    pub pairing: Pairing,
}

impl Sink {
    /// A sink that fills a matrix.
    pub fn matrix(matrix: Span<u32>, stride: usize) -> Self {
        let (floors, hits, count) = (Span::EMPTY, Span::EMPTY, Span::EMPTY);
        Self { matrix, stride, floors, hits, count, diagonal: 0, pairing: Pairing::All }
    }

    /// Whether the pair is one of those asked for.
    #[inline(always)]
    pub fn pairs(&self, query: u32, target: u32) -> bool {
        let ahead = i64::from(target) + self.diagonal - i64::from(query);
        match self.pairing {
            Pairing::All => true,
            Pairing::Later => ahead > 0,
            Pairing::Others => ahead != 0,
        }
    }

    /// The least similarity that passes for `query`.
    #[inline(always)]
    pub unsafe fn floor(&self, query: u32) -> f64 {
        if self.floors.is_empty() { 0.0 } else { self.floors.get(query as usize) }
    }

    /// Takes the length of one pair, whose sequences have `total` symbols together.
    #[inline(always)]
    pub unsafe fn put(&self, query: u32, target: u32, lcs: u32, total: u32) {
        if !self.matrix.is_empty() {
            self.matrix.set(query as usize * self.stride + target as usize, lcs);
        } else if self.pairs(query, target) && similarity(lcs, total) >= self.floor(query) {
            let at = atomic::fetch_add_u64(self.count.at(0), 1) as usize;
            if at < self.hits.len() {
                self.hits.set(at, Hit { query, target, lcs });
            }
        }
    }
}

/// A quick test that never rejects a pair whose similarity reaches a floor. It spares most pairs
/// the exact division, which is slow on GPUs with few double-precision units.
#[derive(Clone, Copy)]
pub struct Screen(pub f32);

impl Screen {
    /// The screen of `floor`, lowered by more than single precision can err.
    #[inline(always)]
    pub fn new(floor: f64) -> Self {
        Self((floor * 0.499_999) as f32)
    }

    /// Whether a pair with this LCS, or this bound on it, may reach the floor.
    #[inline(always)]
    pub fn passes(self, lcs: u32, total: u32) -> bool {
        lcs as f32 >= self.0 * total as f32
    }
}

/// A pair whose length another kernel computes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Cell {
    pub query: u32,
    pub target: u32,
    /// The sum of both sequences' lengths.
    pub total: u32,
}

/// Hands computed lengths to a sink.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Report {
    /// The pairs.
    pub cells: Span<Cell>,
    /// The length of each.
    pub lengths: Span<u32>,
    /// Where they go.
    pub sink: Sink,
}

impl ForEach for Report {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let cell = self.cells.get(i);
        self.sink.put(cell.query, cell.target, self.lengths.get(i), cell.total);
    }
}
