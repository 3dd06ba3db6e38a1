//! One pair on a device. It takes a single upload and no offsets, which is sooner done than a zip of one.

use std::sync::Arc;

use gpu_kernels::text::job::Job;
use gpu_kernels::text::scorer::BitParallel;

use super::gpu::{Numbered, searches};
use super::{Env, cpu};
use crate::error::Result;
use crate::text::input::sequence::{Decoded, SymbolKind};
use crate::text::input::store::Piece;
use crate::text::input::view::View;

/// The pair's measure if its key reaches `threshold`, and otherwise one whose key does not.
pub(crate) fn measure<S: BitParallel>(
    env: Env,
    scorer: S,
    pair: [&Decoded; 2],
    threshold: f64,
) -> Result<u32> {
    let [a, b] = pair.map(Decoded::text);
    if env.device.engine().is_cpu() {
        // SAFETY: the texts are in host memory, and borrowed.
        return unsafe {
            cpu::fronts::measure::<S>(&Job::new(scorer, a, b, threshold), || true, env.poll)
        };
    }
    let both = pair.map(Decoded::raw);
    let store = Arc::new(View::of(&both, SymbolKind::Token)?.upload_symbols(env.device, 0..2)?);
    let pieces = [0, 1].map(|side| Piece::new(store.clone(), side..side + 1));
    let cells = f64::from(a.len) * f64::from(b.len);
    let symbols =
        Numbered::new(env.device, pieces.each_ref(), cells, a.len.min(b.len), a.len.max(b.len))?;
    let job =
        Job::new(scorer, symbols.text(0, &pieces[0], 0), symbols.text(1, &pieces[1], 0), threshold);
    // SAFETY: the job is made of the uploaded texts.
    let found = unsafe { searches::few::<S>(env, &[job], symbols.alphabet) }?;
    Ok(S::measure_of(found[0].distance, a.len, b.len))
}
