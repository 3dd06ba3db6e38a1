//! Every query against every target, a block at a time.

use std::ops::Range;

use gpu_kernels::lcs::sink::{Cell, Screen, Sink};
use gpu_kernels::lcs::tile::{self, DIGIT_BITS, NO_QUERY, TileWork, Tiles};
use gpu_kernels::lcs::tuning::{TILE_QUERY, TILE_TARGET, TILE_THREADS, TILE_WORDS};

use super::collection::{Collection, Listing, Piece, Size};
use super::cpu;
use super::solve::{self, Job};
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result};

/// The most long pairs that are planned at once.
const LONG_PAIRS: usize = 1 << 18;
/// Blocks of the tile kernel for each multiprocessor, so that the last few are a small share.
const TILE_BLOCKS: usize = 64;

/// The LCS length of every query with every target. That of query `q` and target `t` is at index
/// `q * targets.len() + t`.
///
/// The matrix itself must fit on the device. [`Search`](super::Search) never holds it.
pub fn matrix<Q: Collection>(
    device: &Device,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
) -> Result<Buffer<u32>> {
    let (queries, targets) = (queries.listing()?, targets.listing()?);
    device.call(|| matrix_rows(device, &queries, 0..queries.count(), &targets))
}

/// As [`matrix`], into the caller's memory. The matrix need not fit on the device.
pub fn matrix_into<Q: Collection>(
    device: &Device,
    queries: Q,
    targets: impl Collection<Symbol = Q::Symbol>,
    matrix: &mut [u32],
) -> Result<()> {
    let (queries, targets) = (queries.listing()?, targets.listing()?);
    crate::error::check_length(
        "elements in the matrix",
        matrix.len(),
        queries.count() * targets.count(),
    )?;
    let width = targets.count().max(1);
    device.call(|| {
        device.within_memory(|budget| {
            let rows = (budget.piece.min(budget.bytes) / 4 / width).max(1);
            let pieces = (0..).step_by(rows).zip(matrix.chunks_mut(rows * width));
            device.overlapped(budget, pieces, |device, (first, part)| {
                matrix_rows(device, &queries, first..first + part.len() / width, &targets)?
                    .download_into(part)
            })
        })
    })
}

fn matrix_rows(
    device: &Device,
    queries: &Listing,
    range: Range<usize>,
    targets: &Listing,
) -> Result<Buffer<u32>> {
    let matrix = Buffer::unfilled(device, range.len() * targets.count())?;
    let (mut blocks, mut first_query) = (Blocks::new(device, queries, targets), range.start);
    while first_query < range.end && targets.count() > 0 {
        let rows = first_query..blocks.queries_from(first_query).end.min(range.end);
        let mut columns = 0..0;
        let filled = queries.piece(device, rows.clone()).and_then(|piece| {
            let plan = Plan::new(device, piece)?;
            while columns.end < targets.count() {
                columns = blocks.targets_from(columns.end, &rows);
                let corner = matrix
                    .span()
                    .skip((rows.start - range.start) * targets.count() + columns.start);
                let piece = targets.piece(device, columns.clone())?;
                // SAFETY: the matrix has a cell for each pair from the corner on.
                unsafe {
                    plan.compare(device, &piece, Sink::matrix(corner, targets.count()), &[])
                }?;
            }
            Ok(())
        });
        match filled {
            Ok(()) => first_query = rows.end,
            Err(error) => blocks.shrink(error, &rows, &columns)?,
        }
    }
    Ok(matrix)
}

/// The sizes of blocks: a fraction of a second of work each, and smaller if memory is short.
pub(super) struct Blocks<'a> {
    queries: &'a Listing<'a>,
    targets: &'a Listing<'a>,
    cells: u64,
    pub query_size: Size,
    pub target_size: Size,
}

impl<'a> Blocks<'a> {
    pub fn new(device: &Device, queries: &'a Listing<'a>, targets: &'a Listing<'a>) -> Self {
        let side: u64 = if device.engine().is_cpu() { 1 << 18 } else { 1 << 22 };
        let query_size = Size { sequences: side as usize / 32, symbols: side };
        let target_size = Size { sequences: 1 << 22, symbols: 1 << 26 };
        Self { queries, targets, cells: side * side, query_size, target_size }
    }

    pub fn queries_from(&self, start: usize) -> Range<usize> {
        self.queries.take(start, self.query_size)
    }

    pub fn targets_from(&self, start: usize, queries: &Range<usize>) -> Range<usize> {
        // Even an empty sequence costs about a word of work.
        let symbols = self.cells / self.queries.symbols(queries).max(32 * queries.len() as u64);
        let size = Size { sequences: (symbols as usize / 8).max(1), symbols };
        self.targets.take(start, size.min(self.target_size))
    }

    /// Halves the blocks after `error` ended this one, or returns it if that cannot help.
    pub fn shrink(
        &mut self,
        error: Error,
        queries: &Range<usize>,
        targets: &Range<usize>,
    ) -> Result<()> {
        if !error.is_out_of_memory() || queries.len().max(targets.len()) <= 1 {
            return Err(error);
        }
        if queries.len() > 1 {
            self.query_size = Size::half_of(self.queries, queries);
        }
        if targets.len() > 1 {
            self.target_size = Size::half_of(self.targets, targets);
        }
        Ok(())
    }
}

/// A block of queries, grouped by the kernel that takes them.
pub(super) struct Plan<'a> {
    queries: Piece<'a>,
    /// The queries that fit in a tile, shortest first.
    short: Vec<u32>,
    long: Vec<u32>,
    /// On a GPU: each number of words that a query can have, and the tiles of such queries.
    tiles: Vec<(usize, Buffer<u32>)>,
}

impl<'a> Plan<'a> {
    pub fn new(device: &Device, queries: Piece<'a>) -> Result<Self> {
        let len = |query: &u32| queries.text(*query as usize).len;
        let (mut short, long): (Vec<u32>, Vec<u32>) =
            (0..queries.count() as u32).partition(|query| len(query) <= TILE_QUERY);
        short.sort_by_key(len);
        let words = |query: &u32| len(query).div_ceil(32).next_power_of_two() as usize;
        let upload = |class: &[u32]| {
            let (words, mut tiles) = (words(&class[0]), class.to_vec());
            tiles.resize(class.len().next_multiple_of(TILE_WORDS / words), NO_QUERY);
            Ok((words, Buffer::upload(device, &tiles)?))
        };
        let classes =
            short.chunk_by(|a, b| words(a) == words(b)).filter(|_| !device.engine().is_cpu());
        let tiles = classes.map(upload).collect::<Result<_>>()?;
        Ok(Self { queries, short, long, tiles })
    }

    /// Hands `sink` each pair that it may want. `floors` is the host's copy of its floors, or empty.
    ///
    /// # Safety
    ///
    /// The sink's spans are live on `device`, and sized for these queries and targets.
    pub unsafe fn compare(
        &self,
        device: &Device,
        targets: &Piece<'_>,
        sink: Sink,
        floors: &[f64],
    ) -> Result<()> {
        // SAFETY: the caller's contract, and the texts are the pieces'.
        unsafe {
            if device.engine().is_cpu() {
                cpu::compare_short(&self.queries, &self.short, targets, sink);
            } else {
                self.launch_tiles(device, targets, sink)?;
            }
            self.compare_long(device, targets, sink, floors)
        }
    }

    unsafe fn launch_tiles(&self, device: &Device, targets: &Piece<'_>, sink: Sink) -> Result<()> {
        let engine = device.engine();
        let bits = self.queries.alphabet().union(targets.alphabet()).symbol_bits();
        for (words, tiles) in &self.tiles {
            let ((order, first_target), count) =
                (targets.order()?, tiles.len() * words / TILE_WORDS);
            let wanted = (TILE_BLOCKS * engine.multiprocessors()).div_ceil(count);
            let splits = wanted.min(order.len().div_ceil(TILE_THREADS as usize));
            let work = TileWork {
                queries: self.queries.view()?,
                targets: targets.view()?,
                tiles: tiles.span(),
                order,
                sink,
                first_target,
                splits: splits as u32,
                digits: if bits == 8 { 1 } else { bits.div_ceil(DIGIT_BITS) },
            };
            let shape = Shape {
                blocks: count * splits,
                threads: TILE_THREADS,
                shared_bytes: tile::SHARED_BYTES,
            };
            // SAFETY: the caller vouches for the sink, and the tiles hold queries of this many words.
            unsafe {
                match words {
                    1 => device.queue().launch(&Tiles::<1>(work), shape),
                    2 => device.queue().launch(&Tiles::<2>(work), shape),
                    4 => device.queue().launch(&Tiles::<4>(work), shape),
                    8 => device.queue().launch(&Tiles::<8>(work), shape),
                    16 => device.queue().launch(&Tiles::<16>(work), shape),
                    _ => device.queue().launch(&Tiles::<32>(work), shape),
                }
            }?;
        }
        Ok(())
    }

    /// The pairs that the tiles leave: those with a long query or a long target.
    unsafe fn compare_long(
        &self,
        device: &Device,
        targets: &Piece<'_>,
        sink: Sink,
        floors: &[f64],
    ) -> Result<()> {
        let all = 0..targets.count() as u32;
        let long_targets =
            all.clone().filter(|&target| targets.text(target as usize).len > TILE_TARGET);
        let pairs =
            (self.long.iter().flat_map(|&query| all.clone().map(move |target| (query, target))))
                .chain(
                    long_targets
                        .flat_map(|target| self.short.iter().map(move |&query| (query, target))),
                );
        let mut wanted = pairs.filter_map(|(query, target)| {
            let job = Job::new(self.queries.text(query as usize), targets.text(target as usize));
            let total = job.columns.len + job.rows.len;
            let screen = Screen::new(floors.get(query as usize).copied().unwrap_or(0.0));
            (sink.pairs(query, target) && screen.passes(job.rows.len, total))
                .then_some((job, Cell { query, target, total }))
        });
        let alphabet = self.queries.alphabet().union(targets.alphabet());
        loop {
            let (jobs, cells): (Vec<Job>, Vec<Cell>) = wanted.by_ref().take(LONG_PAIRS).unzip();
            if jobs.is_empty() {
                return Ok(());
            }
            // SAFETY: the caller vouches for the sink, and the texts are the pieces'.
            unsafe { solve::report(device, &jobs, &cells, alphabet, sink) }?;
        }
    }
}
