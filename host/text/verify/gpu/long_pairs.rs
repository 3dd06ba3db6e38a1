//! Multi-pass pairs that are too long for one launch.
//!
//! The host runs the scorer on a copy of the profiles. It hands each pass over a table back to the GPU,
//! which [sweeps](gpu_kernels::multipass) it in many short launches. A table with one short side
//! has too little to do at once, so the host keeps that too.

use std::cell::RefCell;
use std::sync::Arc;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::sweep::Sweep;
use gpu_kernels::multipass::tuning::SWEEP_SIDE;
use gpu_kernels::multipass::{
    CoopGroup, GIVEN, MultiPass, Pass, PassTable, Passes, Profile, Strided,
};
use gpu_kernels::text::{Found, Pairs, Store};
use rayon::prelude::*;

use super::limits::Limits;
use crate::backend::Shape;
use crate::text::input::Piece;
use crate::text::tuning::{SWEEP_BLOCKS, SWEEP_LAUNCHES};
use crate::text::verify::cpu::passes::Running;
use crate::text::verify::{Env, PairBatch, cpu};
use crate::{Buffer, Result, reserve};

pub(super) unsafe fn score(scorer: impl MultiPass, batch: &PairBatch) -> Result<()> {
    let PairBatch { env, pieces: [a, b], pairs: Pairs { sink, .. }, .. } = *batch;
    let is_same = Arc::ptr_eq(&a.store, &b.store) && a.range == b.range;
    let queries = env.device.download(a.view().bytes.cast::<u32>())?;
    let targets = env.device.download(if is_same { Span::EMPTY } else { b.view().bytes.cast() })?;
    let targets = if is_same { &queries } else { &targets };
    let text = |piece: &Piece, words: &[u32], index: u32| {
        piece.text(Store { bytes: Span::of(words).cast(), ..piece.view() }, index)
    };
    let thresholds = env.device.download(sink.best.thresholds)?;
    let score = |memory: &mut Vec<u32>, [query, target]: [u32; 2]| {
        let texts = [text(a, &queries, query), text(b, targets, target)];
        let pair = texts.map(Profile::new);
        let threshold = thresholds.get(query as usize).map_or(0.0, |own| own.key).max(sink.cutoff);
        let scratch = cpu::multipass::scratch(memory, scorer.scratch(texts[0].len + texts[1].len))?;
        let shorter = pair[0].spelling(GIVEN).len.min(pair[1].spelling(GIVEN).len);
        let key = if shorter < Limits::of(env.device, 1).swept_from {
            cpu::multipass::rank_key(scorer, pair, threshold, scratch, Running::alone(env.poll))?
        } else {
            let sweeper = Sweeper { env, outcome: RefCell::new(Ok(())) };
            let key = scorer.rank_key(&sweeper, pair, threshold, scratch);
            sweeper.outcome.into_inner().map(|()| key)?
        };
        Ok(Found { query, target, key })
    };
    let mut pairs = batch.download(0..batch.size.count)?;
    pairs.retain(|&[query, target]| sink.wants(query, target));
    let found: Vec<_> = pairs.into_par_iter().map_init(Vec::new, score).collect::<Result<_>>()?;
    let cells = reserve::from_fn(found.len(), |i| scorer.reported(found[i].key).to_bits())?;
    batch.deliver(&found, &cells)
}

/// A thread of the host, whose passes run on the GPU.
struct Sweeper<'a> {
    env: Env<'a>,
    /// An error once some pass has failed or been cancelled.
    outcome: RefCell<Result<()>>,
}

impl Passes for Sweeper<'_> {}

impl CoopGroup for Sweeper<'_> {
    unsafe fn run<P: Pass>(&self, pass: P, table: &PassTable) -> [u32; 2] {
        let so_far = self.outcome.borrow().clone();
        let totals = so_far.and_then(|()| self.sweep(pass, table));
        totals.map_err(|error| self.outcome.replace(Err(error))).unwrap_or([0; 2])
    }
}

impl Sweeper<'_> {
    /// Runs a pass over a table in host memory, and brings its scratch memory back.
    unsafe fn sweep<P: Pass>(&self, pass: P, on_host: &PassTable) -> Result<[u32; 2]> {
        let device = self.env.device;
        let upload = |line: Strided| Buffer::upload(device, line.span().as_slice());
        let (rows, columns) = (upload(on_host.rows)?, upload(on_host.columns)?);
        let scratch = Buffer::unfilled(device, on_host.scratch.len as usize)?;
        let line = |words: &Buffer<u32>| Strided::new(words.span(), 1, words.len() as u32);
        let table =
            PassTable { rows: line(&rows), columns: line(&columns), scratch: line(&scratch) };
        let strips = Buffer::unfilled(device, table.columns.len.div_ceil(P::COLUMNS) as usize)?;
        let totals = Buffer::zeroed(device, 2)?;
        let wide = (strips.len() as u32).div_ceil(SWEEP_SIDE);
        let tall = table.steps().div_ceil(SWEEP_SIDE).max(1);
        let at_once = SWEEP_BLOCKS * device.engine().multiprocessors();
        let mut launches = 0_usize;
        for diagonal in 0..wide + tall - 1 {
            let end = wide.min(diagonal + 1);
            for across in (diagonal.saturating_sub(tall - 1)..end).step_by(at_once) {
                let strips = strips.span();
                let totals = totals.span();
                let sweep = Sweep { table, strips, totals, across, down: diagonal - across, pass };
                let blocks = at_once.min((end - across) as usize);
                let shape = Shape { blocks, threads: SWEEP_SIDE, shared_bytes: 0 };
                // SAFETY: the buffers are live, and the rectangles before these have been launched.
                unsafe { device.queue().launch(&sweep, shape) }?;
                launches += 1;
                if launches.is_multiple_of(SWEEP_LAUNCHES) {
                    self.env.between_launches()?;
                }
            }
        }
        scratch.download_into(on_host.scratch.span().as_mut_slice())?;
        totals.download().map(|totals| [totals[0], totals[1]])
    }
}
