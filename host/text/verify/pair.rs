//! One pair on a device, for work on the whole of it or on many of its parts.

use std::sync::Arc;

use gpu_kernels::text::job::Job;
use gpu_kernels::text::scorer::BitParallel;
use gpu_kernels::text::sequences::Text;

use super::gpu::{Numbered, wavefront};
use super::{Env, cpu};
use crate::error::Result;
use crate::text::input::sequence::{Decoded, SymbolKind};
use crate::text::input::store::Piece;
use crate::text::input::view::View;

pub(crate) struct OpenPair<'a> {
    env: Env<'a>,
    /// The two sequences, or others whose symbols are equal in the same places.
    pub texts: [Text; 2],
    /// On a GPU: the memory of `texts`.
    uploaded: Option<(Numbered, [Piece; 2])>,
}

impl<'a> OpenPair<'a> {
    pub fn new(env: Env<'a>, pair: [&'a Decoded; 2]) -> Result<Self> {
        let texts = pair.map(Decoded::text);
        if env.device.engine().is_cpu() {
            return Ok(Self { env, texts, uploaded: None });
        }
        let both = pair.map(Decoded::raw);
        let store = Arc::new(View::of(&both, SymbolKind::Token)?.upload_symbols(env.device, 0..2)?);
        let pieces = [0, 1].map(|side| Piece::new(store.clone(), side..side + 1));
        let [a, b] = texts.map(|text| text.len);
        let cells = f64::from(a) * f64::from(b);
        let symbols = Numbered::new(env.device, pieces.each_ref(), cells, a.min(b), a.max(b))?;
        let texts = [0, 1].map(|side| symbols.text(side, &pieces[side], 0));
        Ok(Self { env, texts, uploaded: Some((symbols, pieces)) })
    }

    /// The pair's measure if its key reaches `threshold`, and otherwise one whose key does not.
    pub fn measure<S: BitParallel>(&self, scorer: S, threshold: f64) -> Result<u32> {
        let job = Job::new(scorer, self.texts[0], self.texts[1], threshold);
        // SAFETY: the job is made of the pair's texts.
        unsafe {
            let Some((symbols, _)) = &self.uploaded else {
                return cpu::pair::measure_by_bands(scorer, &job, || true, self.env.poll);
            };
            let tallies = wavefront::tallies::<S>(self.env, &[job], symbols.alphabet)?;
            Ok(S::finish(tallies[0] as i32, job.rows.len))
        }
    }

    /// The last row of each job, one after another. Each 32 columns have a word for each vector.
    ///
    /// # Safety
    ///
    /// The jobs are parts of the pair's `texts`.
    pub unsafe fn last_rows<S: BitParallel>(&self, jobs: &[Job]) -> Result<Vec<u32>> {
        // SAFETY: the caller's contract.
        unsafe {
            match &self.uploaded {
                Some((symbols, _)) => wavefront::last_rows::<S>(self.env, jobs, symbols.alphabet),
                None => cpu::last_rows::<S>(jobs, self.env.poll),
            }
        }
    }
}
