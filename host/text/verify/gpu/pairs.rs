//! Pairs that are taken one by one: routing them, and launching their kernels.

use gpu_kernels::device::Span;
use gpu_kernels::text::job::Job;
use gpu_kernels::text::planes::{self, Planes};
use gpu_kernels::text::route::{
    ClassStarts, KEY_BITS, LayOut, NUMBER_SHIFT, NumberedPairs, ReportTallies, Route, SEARCHED,
    SETTLED, WIDTHS, steps_of_class,
};
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::sequences::Ordered;
use gpu_kernels::text::sink::Sink;
use gpu_kernels::text::sparse::SparseRows;
use gpu_kernels::text::tuning::PLANE_THREADS;
use gpu_kernels::text::wavefront::strip_columns;

use super::alphabet::Numbered;
use super::kernel_choice::first_thread_class;
use super::limits::Limits;
use super::searches;
use super::wavefront::{self, MaskTable, WavefrontBatch};
use crate::backend::Shape;
use crate::buffer::Buffer;

use crate::error::Result;
use crate::pieces::Budget;
use crate::primitives::Scanner;
use crate::text::input::store::{Piece, SortedRange};
use crate::text::tuning::{FEW_PAIRS, ROUTED_PAIRS};
use crate::text::verify::{Env, Grid, Sparse, Zip};

/// Which pair has which number.
enum Numbering<'a> {
    /// Each of the first with each of the second.
    Grid([SortedRange<'a>; 2]),
    /// By index.
    Zip,
    Sparse(&'a Sparse<'a>),
}

/// Numbered pairs of two pieces' sequences.
pub struct PairWork<'a> {
    env: Env<'a>,
    pieces: [&'a Piece; 2],
    numbering: Numbering<'a>,
    count: usize,
    cells: f64,
    longest: [u32; 2],
    sink: Sink,
    /// The lowest threshold of any query.
    threshold: f64,
    budget: Budget,
}

impl<'a> PairWork<'a> {
    pub fn grid(grid: &Grid<'a>, sides: [SortedRange<'a>; 2]) -> Self {
        let [a, b] = sides.each_ref().map(SortedRange::stats);
        Self {
            env: grid.env,
            pieces: [sides[0].piece, sides[1].piece],
            count: sides[0].count() * sides[1].count(),
            numbering: Numbering::Grid(sides),
            cells: a.symbols * b.symbols,
            longest: [a.longest, b.longest],
            sink: grid.sink,
            threshold: grid.thresholds.least,
            budget: grid.budget,
        }
    }

    pub fn zip(zip: &Zip<'a>, pieces: [&'a Piece; 2]) -> Self {
        let Zip { env, sink, budget, .. } = *zip;
        let count = pieces[0].range.len();
        let [a, b] = pieces.map(|piece| piece.store.lengths.symbols(&piece.range) as f64);
        let longest = pieces.map(|piece| piece.store.lengths.longest);
        Self {
            env,
            pieces,
            numbering: Numbering::Zip,
            count,
            cells: a * b / count as f64,
            longest,
            sink,
            threshold: sink.cutoff,
            budget,
        }
    }

    pub fn sparse(sparse: &'a Sparse<'a>) -> Self {
        let Sparse { grid, pairs, cells, longest, .. } = *sparse;
        let whole = Self::grid(grid, [grid.queries.clone(), grid.targets.clone()]);
        Self { numbering: Numbering::Sparse(sparse), count: pairs, cells, longest, ..whole }
    }

    /// The most rows that any pair has.
    fn most_rows(&self) -> u32 {
        self.longest[0].min(self.longest[1])
    }

    /// The symbols of both pieces, as the kernels take them.
    pub fn numbered(&self) -> Result<Numbered> {
        let columns = self.longest[0].max(self.longest[1]);
        Numbered::new(self.env.device, self.pieces, self.cells, self.most_rows(), columns)
    }

    pub unsafe fn run(&self, scorer: impl BitParallel) -> Result<()> {
        // SAFETY: the caller's contract.
        if self.count == 0 { Ok(()) } else { unsafe { self.run_on(scorer, &self.numbered()?) } }
    }

    /// The same, given its [`numbered`](Self::numbered) symbols.
    pub unsafe fn run_on(&self, scorer: impl BitParallel, symbols: &Numbered) -> Result<()> {
        let (orders, rows) = match &self.numbering {
            Numbering::Grid(sides) => {
                (sides.each_ref().map(|side| side.view().order), SparseRows::DIAGONAL)
            }
            Numbering::Zip => ([Span::EMPTY; 2], SparseRows::DIAGONAL),
            Numbering::Sparse(sparse) => ([sparse.queries, sparse.targets], sparse.rows),
        };
        let [queries, targets] =
            [0, 1].map(|side| Ordered { sequences: symbols.views[side], order: orders[side] });
        let is_grid = matches!(self.numbering, Numbering::Grid(_));
        let all = NumberedPairs {
            queries,
            targets,
            is_grid,
            rows,
            searches: Span::EMPTY,
            sink: self.sink,
            first: 0,
            scorer,
        };
        let most_strips =
            self.longest[0].max(self.longest[1]).div_ceil(strip_columns(2)).max(1) as usize;
        let most = ROUTED_PAIRS.min(self.budget.bytes / 512).min((1 << 31) / most_strips).max(1);
        for first in (0..self.count).step_by(most) {
            let pairs = NumberedPairs { first: first as u64, ..all };
            // SAFETY: the caller's contract, and the symbols are the pieces'.
            unsafe {
                match most.min(self.count - first) {
                    count @ ..=FEW_PAIRS if !matches!(self.numbering, Numbering::Sparse(_)) => {
                        self.run_few(pairs, symbols, count)
                    }
                    count => self.run_many(pairs, symbols, count),
                }
            }?;
            (self.env.poll)()?;
        }
        Ok(())
    }

    /// Lays pairs out on the host.
    unsafe fn run_few<S: BitParallel>(
        &self,
        pairs: NumberedPairs<S>,
        symbols: &Numbered,
        count: usize,
    ) -> Result<()> {
        let keyed = |number: usize| {
            let pair = pairs.first as usize + number;
            let (query, target) = match &self.numbering {
                Numbering::Grid([a, b]) => {
                    (a.indices()[pair / b.count()], b.indices()[pair % b.count()])
                }
                _ => (pair as u32, pair as u32),
            };
            let text =
                |side: usize, index: u32| symbols.text(side, self.pieces[side], index as usize);
            let job = Job::new(pairs.scorer, text(0, query), text(1, target), self.threshold);
            // A matrix needs its cell even so.
            let is_needed =
                self.sink.wants(query, target) && job.may_reach(pairs.scorer, self.threshold);
            (is_needed || !self.sink.matrix.is_empty())
                .then_some(((number as u64) << NUMBER_SHIFT, job))
        };
        let (keys, jobs): (Vec<u64>, Vec<Job>) = (0..count).filter_map(keyed).unzip();
        // SAFETY: the caller's contract, and the jobs are those of the keys.
        unsafe {
            searches::report(
                self.env,
                pairs,
                &keys,
                &searches::few::<S>(self.env, &jobs, symbols.alphabet)?,
            )
        }
    }

    /// Routes pairs on the device.
    unsafe fn run_many<S: BitParallel>(
        &self,
        pairs: NumberedPairs<S>,
        symbols: &Numbered,
        count: usize,
    ) -> Result<()> {
        let device = self.env.device;
        let table = MaskTable::new(symbols.alphabet);
        let searched_from =
            if pairs.searches.is_empty() { Limits::of(device, 1).searched_from } else { u64::MAX };
        let mut keys = Buffer::unfilled(device, count)?;
        let starts = Buffer::unfilled(device, SETTLED as usize + 1)?;
        // SAFETY: the caller's contract. There is a key for each pair, and each kernel gets the keys
        // of classes that it can take.
        unsafe {
            device.for_each(
                count,
                Route { pairs, keys: keys.span(), widest: table.widest, searched_from },
            )?;
            device.sort(&mut keys, &mut Buffer::empty(device), KEY_BITS)?;
            device
                .for_each(starts.len(), ClassStarts { keys: keys.span(), starts: starts.span() })?;
            let starts = starts.download()?;
            let between = |first: usize, end: usize| {
                keys.span().part(starts[first] as usize, (starts[end] - starts[first]) as usize)
            };
            // The narrowest strips also take the pairs that would be slow in a thread.
            let threads = first_thread_class(device, &starts);
            for (class, end) in [(0, 1), (1, 2), (2, threads)] {
                self.run_wavefront(pairs, between(class, end), WIDTHS[class], &table)?;
            }
            let bytes = symbols.alphabet.bits.div_ceil(8).next_power_of_two();
            let mut class = threads;
            let mut rest = between(threads, SEARCHED as usize);
            while !rest.is_empty() {
                while starts[SEARCHED as usize] - starts[class + 1] >= rest.len() as u32 {
                    class += 1;
                }
                // A step takes as long as 128 cells do in the fastest kernels, for each byte of a symbol.
                let each = steps_of_class(class as u32) * 128.0 * f64::from(bytes + S::COST / 2);
                let count =
                    ((Limits::of(device, 1).cells as f64 / each) as usize).clamp(1, rest.len());
                self.launch_planes(pairs, rest.part(0, count), bytes)?;
                rest = rest.skip(count);
                if !rest.is_empty() {
                    self.env.between_launches()?;
                }
            }
            let long = between(SEARCHED as usize, SETTLED as usize);
            if !long.is_empty() {
                let cells = u64::from(self.longest[0]) * u64::from(self.longest[1]);
                searches::many(self.env, pairs, long, cells, |bands| {
                    self.run_many(bands, symbols, long.len())
                })?;
            }
        }
        Ok(())
    }

    unsafe fn launch_planes<S: BitParallel>(
        &self,
        pairs: NumberedPairs<S>,
        keys: Span<u64>,
        bytes: u32,
    ) -> Result<()> {
        let queue = self.env.device.queue();
        let shape = Shape {
            blocks: keys.len().div_ceil(PLANE_THREADS as usize),
            threads: PLANE_THREADS,
            shared_bytes: planes::SHARED_BYTES * S::VECTORS as u32,
        };
        // SAFETY: the caller's contract.
        unsafe {
            match bytes {
                1 => queue.launch(&Planes::<S, 1> { pairs, keys }, shape),
                2 => queue.launch(&Planes::<S, 2> { pairs, keys }, shape),
                _ => queue.launch(&Planes::<S, 4> { pairs, keys }, shape),
            }
        }
    }

    /// Runs the pairs of `keys` with up to so many `words` a lane.
    unsafe fn run_wavefront<S: BitParallel>(
        &self,
        pairs: NumberedPairs<S>,
        keys: Span<u64>,
        mut words: u32,
        table: &MaskTable,
    ) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let device = self.env.device;
        let tasks = Buffer::unfilled(device, keys.len())?;
        let scanner = Scanner::for_items(device, keys.len())?;
        let totals = loop {
            let lay_out = LayOut { pairs, keys, tasks: tasks.span(), strip: strip_columns(words) };
            // SAFETY: the caller's contract, and there is a task for each key.
            let totals = unsafe { scanner.total(keys.len(), lay_out) }?;
            if words == 2 || wavefront::fills_device(device, totals as u32 as usize) {
                break totals as u64;
            }
            words /= 2;
        };
        let strips = totals as u32 as usize;
        let elements = strip_columns(words) as usize / 32;
        let batch = WavefrontBatch {
            tasks,
            words,
            strips,
            carries: 1 + (totals >> 32) as usize * elements,
            states: strips * elements,
            most_rows: self.most_rows(),
        };
        // SAFETY: the caller's contract, and the batch is as it was laid out.
        unsafe {
            let tallies = batch.tallies::<S>(self.env, table)?;
            let NumberedPairs { sink, scorer, .. } = pairs;
            device.for_each(
                keys.len(),
                ReportTallies { tasks: batch.tasks.span(), tallies: tallies.span(), sink, scorer },
            )
        }
    }
}
