//! Multi-pass pairs that are too long for one launch.
//!
//! The host runs the scorer on a copy of the profiles. It hands each pass over a table back to the GPU,
//! which [sweeps](gpu_kernels::multipass::sweep) it in many short launches. A table with one short side
//! has too little to do at once, so the host keeps that too.

use std::cell::RefCell;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::group::{CoopGroup, Pass, PassTable};
use gpu_kernels::multipass::kernel::Deliver;
use gpu_kernels::multipass::passes::Passes;
use gpu_kernels::multipass::profile::{GIVEN, Profile, Strided};
use gpu_kernels::multipass::scorer::MultiPass;
use gpu_kernels::multipass::sweep::Sweep;
use gpu_kernels::multipass::tuning::SWEEP_SIDE;
use gpu_kernels::text::select::Found;
use gpu_kernels::text::sequences::Store;
use gpu_kernels::text::sink::Sink;
use rayon::prelude::*;

use super::limits::Limits;
use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::reserve;
use crate::text::input::store::Piece;
use crate::text::tuning::{SWEEP_BLOCKS, SWEEP_LAUNCHES};
use crate::text::verify::cpu::passes::Running;
use crate::text::verify::{Env, cpu};

/// Scores the `pairs`, whose indices count within the two pieces, and hands them to `sink`.
pub(super) unsafe fn score<S: MultiPass>(
    scorer: S,
    env: Env,
    pieces: [&Piece; 2],
    mut pairs: Vec<Found>,
    sink: Sink,
) -> Result<()> {
    let device = env.device;
    // SAFETY: the symbols are the piece's, and profiles are words.
    let download = |piece: &Piece| unsafe { device.download(piece.view().bytes.cast::<u32>()) };
    let is_same =
        std::ptr::eq(&*pieces[0].store, &*pieces[1].store) && pieces[0].range == pieces[1].range;
    let words = pieces[usize::from(is_same)..]
        .iter()
        .map(|piece| download(piece))
        .collect::<Result<Vec<_>>>()?;
    let text = |side: usize, index: u32| {
        let words = &words[side % words.len()];
        let bytes = Span::new(words.as_ptr().cast_mut(), words.len()).cast();
        let offsets = &pieces[side].offsets()[index as usize..];
        Store { bytes, ..pieces[side].view() }.between(offsets[0], offsets[1])
    };
    pairs.retain(|pair| sink.wants(pair.query, pair.target));
    // SAFETY: the caller's contract.
    let thresholds = unsafe { device.download(sink.best.thresholds) }?;
    pairs.par_iter_mut().try_for_each_init(Vec::new, |memory, pair| {
        let texts = [text(0, pair.query), text(1, pair.target)];
        let profiles = texts.map(Profile::new);
        let threshold =
            thresholds.get(pair.query as usize).map_or(0.0, |own| own.key).max(sink.cutoff);
        let scratch = cpu::multipass::scratch(memory, scorer.scratch(texts[0].len + texts[1].len))?;
        // SAFETY: the profiles and the scratch memory are on the host, and this thread's.
        unsafe {
            let shorter = profiles[0].spelling(GIVEN).len.min(profiles[1].spelling(GIVEN).len);
            if shorter < Limits::of(device, 1).swept_from {
                pair.key = cpu::multipass::rank_key(
                    scorer,
                    profiles,
                    threshold,
                    scratch,
                    Running::alone(env.poll),
                )?;
                return Ok(());
            }
            let sweeper = Sweeper { env, outcome: RefCell::new(Ok(())) };
            pair.key = scorer.rank_key(&sweeper, profiles, threshold, scratch);
            sweeper.outcome.into_inner()
        }
    })?;
    let scores = reserve::from_fn(pairs.len(), |i| scorer.reported(pairs[i].key))?;
    let found = Buffer::upload(device, &pairs)?;
    let scores = Buffer::upload(device, &scores)?;
    // SAFETY: the caller's contract, and there is a score for each pair.
    unsafe {
        device.for_each(found.len(), Deliver { found: found.span(), scores: scores.span(), sink })
    }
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
        // SAFETY: the caller's contract.
        let totals = so_far.and_then(|()| unsafe { self.sweep(pass, table) });
        totals.map_err(|error| self.outcome.replace(Err(error))).unwrap_or([0; 2])
    }
}

impl Sweeper<'_> {
    /// Runs a pass over a table in host memory, and brings its scratch memory back.
    unsafe fn sweep<P: Pass>(&self, pass: P, on_host: &PassTable) -> Result<[u32; 2]> {
        let device = self.env.device;
        // SAFETY: the caller's contract.
        let upload = |line: Strided| Buffer::upload(device, unsafe { line.span().as_slice() });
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
        // SAFETY: the caller's contract.
        scratch.download_into(unsafe { on_host.scratch.span().as_mut_slice() })?;
        totals.download().map(|totals| [totals[0], totals[1]])
    }
}
