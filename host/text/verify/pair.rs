//! One pair on a device. It takes a single upload and no offsets, which is sooner done than a zip of one.

use std::sync::Arc;

use gpu_kernels::text::{BitParallel, Job};

use super::gpu::{Numbered, searches};
use super::{BatchSize, Env, cpu};
use crate::Result;
use crate::text::input::{Piece, Raw, SymbolKind, View};

/// The pair's measure if its key reaches `threshold`, and otherwise one whose key does not.
pub(crate) fn measure<S: BitParallel>(
    env: Env,
    scorer: S,
    pair: [Raw; 2],
    threshold: f64,
) -> Result<u32> {
    if env.is_cpu() {
        let [mut for_a, mut for_b] = [Vec::new(), Vec::new()];
        let [a, b] = [pair[0].decode(&mut for_a)?, pair[1].decode(&mut for_b)?];
        let job = Job::new(scorer, a, b, threshold);
        // SAFETY: the texts are in host memory, and borrowed.
        return unsafe { cpu::fronts::measure::<S>(&job, || true, env.poll) };
    }
    let store = Arc::new(View::of(&pair, SymbolKind::Token)?.upload_symbols(env.device, 0..2)?);
    let pieces = [0, 1].map(|side| Piece::new(store.clone(), side..side + 1));
    let longest @ [a, b] = [0, 1].map(|side| store.lengths.len_of(side));
    let size = BatchSize { count: 1, cells: f64::from(a) * f64::from(b), longest };
    let symbols = Numbered::new(env.device, pieces.each_ref(), size)?;
    let job = Job::new(scorer, symbols.text(0, 0), symbols.text(1, 0), threshold);
    // SAFETY: the job is made of the uploaded texts.
    let found = unsafe { searches::few::<S>(env, &[job], symbols.alphabet) }?;
    Ok(S::measure_of(found[0].distance, a, b))
}
