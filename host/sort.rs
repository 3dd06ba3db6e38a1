//! Sorting keys, with a value for each or with none.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::PrefixSums;
use gpu_kernels::primitives::sort::{
    self, CountDigits, DIGITS, RadixPass, Scatter, SurveyDigits, UNSORTED,
};
use gpu_kernels::primitives::tuning::{RADIX_BITS, SORT_BLOCKS, SURVEY_ITEMS};
use rayon::prelude::*;

use crate::backend::Shape;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::primitives::Scanner;

impl Device {
    /// Sorts keys that are below 2^`bits`, and their `values` unless those are empty. Among equal keys
    /// the values must be in ascending order, and they stay so.
    pub(crate) fn sort(
        &self,
        keys: &mut Buffer<u64>,
        values: &mut Buffer<u64>,
        bits: u32,
    ) -> Result<()> {
        if self.engine().is_cpu() {
            let pairs = Buffer::unfilled(self, values.len())?;
            // SAFETY: the buffers are initialized host memory, and no one else's.
            unsafe {
                sort_on_cpu(
                    keys.span().as_mut_slice(),
                    values.span().as_mut_slice(),
                    pairs.span().as_mut_slice(),
                );
            }
            return Ok(());
        }
        // Users' keys can use all 64 bits, but are often sorted already or equal in most digits.
        let digits = if bits == u64::BITS {
            self.survey(keys)?
        } else {
            (1 << bits.div_ceil(RADIX_BITS)) - 1
        };
        if digits == 0 {
            return Ok(());
        }
        let chunk = keys.len().div_ceil(SORT_BLOCKS).max(1).next_multiple_of(sort::TILE as usize);
        let chunk_count = keys.len().div_ceil(chunk);
        let shape = |shared_bytes| Shape { blocks: chunk_count, threads: DIGITS, shared_bytes };
        let places = Buffer::unfilled(self, chunk_count * DIGITS as usize)?;
        let mut keys_out = Buffer::unfilled(self, keys.len())?;
        let mut values_out = Buffer::unfilled(self, values.len())?;
        let scanner = Scanner::for_items(self, places.len())?;
        for digit in (0..u64::BITS / RADIX_BITS).filter(|digit| digits >> digit & 1 == 1) {
            let pass = RadixPass {
                keys: keys.span(),
                places: places.span(),
                chunk,
                shift: digit * RADIX_BITS,
            };
            let scatter = Scatter {
                pass,
                values: values.span(),
                keys_out: keys_out.span(),
                values_out: values_out.span(),
            };
            // SAFETY: `places` has an element for each digit and chunk, and the outputs are as long as
            // the inputs.
            unsafe {
                self.queue().launch(&CountDigits(pass), shape(sort::COUNT_BYTES))?;
                if pass.needs_sum() {
                    scanner.run(places.len(), PrefixSums { values: places.span() }, Span::EMPTY)?;
                }
                self.queue().launch(&scatter, shape(sort::SCATTER_BYTES))?;
            }
            std::mem::swap(keys, &mut keys_out);
            std::mem::swap(values, &mut values_out);
        }
        Ok(())
    }

    /// Returns a bit for each digit that needs a pass, or 0 if the keys are in order.
    fn survey(&self, keys: &Buffer<u64>) -> Result<u32> {
        let findings = Buffer::zeroed(self, 1)?;
        let survey = SurveyDigits { keys: keys.span(), findings: findings.span() };
        // SAFETY: both buffers are live.
        unsafe { self.for_each(keys.len().div_ceil(SURVEY_ITEMS), survey) }?;
        Ok(findings.download()?[0].saturating_sub(UNSORTED))
    }
}

fn sort_on_cpu(keys: &mut [u64], values: &mut [u64], pairs: &mut [(u64, u64)]) {
    if values.is_empty() {
        return keys.par_sort_unstable();
    }
    (&*keys, &*values, &mut *pairs)
        .into_par_iter()
        .for_each(|(key, value, pair)| *pair = (*key, *value));
    pairs.par_sort_unstable();
    (keys, values, pairs).into_par_iter().for_each(|(key, value, pair)| (*key, *value) = *pair);
}
