//! Sorting keys, with a value for each or with none.

use std::any::Any;

use gpu_kernels::device::Span;
use gpu_kernels::primitives::PrefixSums;
use gpu_kernels::primitives::merge_sort::{MergeRuns, Reorder, SortTies, SortTiles};
use gpu_kernels::primitives::sort::{
    self, CountDigits, DIGITS, Permute, RadixPass, Scatter, SurveyDigits, TakeHalves, UNSORTED,
};
use gpu_kernels::primitives::tuning::{
    MERGE_TILE, MERGED_RUNS, MOST_TIES, RADIX_BITS, SORT_BLOCKS, SURVEY_ITEMS,
};
use gpu_kernels::primitives::word::Word;
use rayon::prelude::*;

use crate::backend::Shape;
use crate::primitives::Scanner;
use crate::{Buffer, Device, Result};

/// The fewest items that the CPU sorts by counting.
const COUNTED_FROM: usize = 1 << 15;
/// The bits by which it first cuts them into parts.
const PART_BITS: u32 = 10;
/// The most items in a part that one thread sorts by counting.
const LONGEST_COUNTED: usize = 1 << 18;
/// The most keys that a GPU sorts by merging. The emulator's limit is low, so that tests take both ways.
const MOST_MERGED: usize = 1 << 21;
const MOST_MERGED_EMULATED: usize = 1 << 10;
/// Up to one in this many of those, merging is faster than waiting for a survey that may find a radix sort
/// to be short.
const UNSURVEYED_SHARE: usize = 4;
/// Merging the most keys takes as long as this many passes of a radix sort, besides [`FEW_PASSES`].
const MERGE_PASSES: usize = 8;
const MERGE_TILE_EMULATED: u32 = 64;
/// Sorting the ties, or merging the fewest keys, takes about as long as this many passes.
const FEW_PASSES: u32 = 2;
const LOW_HALF: u64 = u32::MAX as u64;

/// What [`SurveyDigits`] found.
struct Survey {
    /// A bit for each digit that needs a pass, or 0 if the keys are in order.
    digits: u32,
    /// The lowest digits, if the others are likely to tell nearly all keys apart; and otherwise 0.
    minor_digits: u32,
}

/// The second pair of buffers of a sort, into which each pass moves the entries.
struct Spare<W> {
    keys: Buffer<W>,
    values: Buffer<u64>,
}

impl<W: Word> Spare<W> {
    fn like(keys: &Buffer<W>, values: &Buffer<u64>) -> Result<Self> {
        let device = keys.device();
        Ok(Self {
            keys: Buffer::unfilled(device, keys.len())?,
            values: Buffer::unfilled(device, values.len())?,
        })
    }

    /// The view of a pass from `keys` and `values` to these buffers. `T` is `W` under another name.
    fn reorder<T: Word>(&self, keys: &Buffer<W>, values: &Buffer<u64>) -> Reorder<T> {
        Reorder {
            keys: keys.span().cast(),
            values: values.span(),
            keys_out: self.keys.span().cast(),
            values_out: self.values.span(),
        }
    }

    fn swap(&mut self, keys: &mut Buffer<W>, values: &mut Buffer<u64>) {
        std::mem::swap(keys, &mut self.keys);
        std::mem::swap(values, &mut self.values);
    }
}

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
                    bits,
                );
            }
            return Ok(());
        }
        // Users' keys can use all 64 bits, but are often sorted already or equal in most digits.
        let digits = if bits == u64::BITS {
            self.survey(keys)?.digits
        } else {
            (1 << bits.div_ceil(RADIX_BITS)) - 1
        };
        self.sort_digits(keys, values, digits)
    }

    /// A pass of the radix sort for each digit whose bit is set in `digits`.
    fn sort_digits(
        &self,
        keys: &mut Buffer<u64>,
        values: &mut Buffer<u64>,
        digits: u32,
    ) -> Result<()> {
        if digits == 0 {
            return Ok(());
        }
        let chunk = keys.len().div_ceil(SORT_BLOCKS).max(1).next_multiple_of(sort::TILE as usize);
        let chunk_count = keys.len().div_ceil(chunk);
        let shape = |shared_bytes| Shape { blocks: chunk_count, threads: DIGITS, shared_bytes };
        let places = Buffer::unfilled(self, chunk_count * DIGITS as usize)?;
        let mut spare = Spare::like(keys, values)?;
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
                keys_out: spare.keys.span(),
                values_out: spare.values.span(),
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
            spare.swap(keys, values);
        }
        Ok(())
    }

    /// As [`sort`](Self::sort), for a map's encoded keys of either width.
    pub(crate) fn sort_words<W: Word>(
        &self,
        keys: &mut Buffer<W>,
        values: &mut Buffer<u64>,
    ) -> Result<()> {
        self.sort_words_while(keys, values, || ())
    }

    /// As [`sort_words`](Self::sort_words). If the host has to wait for the passes of a radix sort, it calls
    /// `meanwhile` first.
    pub(crate) fn sort_words_while<W: Word>(
        &self,
        keys: &mut Buffer<W>,
        values: &mut Buffer<u64>,
        meanwhile: impl FnOnce(),
    ) -> Result<()> {
        let engine = self.engine();
        let most = if engine.is_emulated() { MOST_MERGED_EMULATED } else { MOST_MERGED };
        let len = keys.len();
        let are_few = !engine.is_cpu() && len <= most;
        let Some(narrow) = (keys as &mut dyn Any).downcast_mut() else {
            return if are_few {
                self.merge_sort(keys, values)
            } else {
                self.sort_by_halves(keys, values)
            };
        };
        if engine.is_cpu() {
            return self.sort(narrow, values, u64::BITS);
        }
        if len <= most / UNSURVEYED_SHARE {
            return self.merge_sort(keys, values);
        }
        let survey = self.survey(narrow)?;
        let merging_wins =
            |passes: u32| are_few && passes > FEW_PASSES + (MERGE_PASSES * len / most) as u32;
        let minor_passes = survey.digits & ((1 << survey.minor_digits) - 1);
        let major_passes = survey.digits & !minor_passes;
        if minor_passes.count_ones() > FEW_PASSES
            && !merging_wins(major_passes.count_ones() + FEW_PASSES)
        {
            self.sort_digits(narrow, values, major_passes)?;
            meanwhile();
            if self.sort_ties(narrow, values, survey.minor_digits * RADIX_BITS)? {
                return Ok(());
            }
        }
        if merging_wins(survey.digits.count_ones()) {
            return self.merge_sort(keys, values);
        }
        self.sort_digits(narrow, values, survey.digits)
    }

    fn merge_sort<W: Word>(&self, keys: &mut Buffer<W>, values: &mut Buffer<u64>) -> Result<()> {
        let mut spare = Spare::like(keys, values)?;
        let mut run = if self.engine().is_emulated() { MERGE_TILE_EMULATED } else { MERGE_TILE };
        let shape = Shape {
            blocks: keys.len().div_ceil(run as usize),
            threads: run,
            shared_bytes: run * SortTiles::<W>::THREAD_BYTES,
        };
        // SAFETY: each key has a thread, and the outputs are as long as the inputs.
        unsafe { self.queue().launch(&SortTiles::<W>(spare.reorder(keys, values)), shape) }?;
        spare.swap(keys, values);
        while (run as usize) < keys.len() {
            // SAFETY: the runs are sorted, and the outputs are as long as the inputs.
            unsafe {
                self.for_each(
                    keys.len(),
                    MergeRuns::<W> { entries: spare.reorder(keys, values), run },
                )
            }?;
            spare.swap(keys, values);
            run *= MERGED_RUNS;
        }
        Ok(())
    }

    /// Finishes sorting keys that are in order above their lowest `shift` bits. Returns false, with nothing
    /// changed, if too many of them are equal there.
    fn sort_ties(
        &self,
        keys: &mut Buffer<u64>,
        values: &mut Buffer<u64>,
        shift: u32,
    ) -> Result<bool> {
        let mut spare = Spare::like(keys, values)?;
        let too_long = Buffer::zeroed(self, 1)?;
        let sort =
            SortTies { entries: spare.reorder(keys, values), too_long: too_long.span(), shift };
        // SAFETY: the outputs are as long as the inputs.
        unsafe { self.for_each(keys.len(), sort) }?;
        let is_sorted = too_long.download()?[0] == 0;
        if is_sorted {
            spare.swap(keys, values);
        }
        Ok(is_sorted)
    }

    fn sort_by_halves<W: Word>(
        &self,
        keys: &mut Buffer<W>,
        values: &mut Buffer<u64>,
    ) -> Result<()> {
        let by_low = self.order_by_half(keys, &Buffer::empty(self))?;
        let by_high = self.order_by_half(keys, &by_low)?;
        let mut spare = Spare::like(keys, values)?;
        let entries = spare.reorder(keys, values);
        let permute = Permute { entries, by_low: by_low.span(), by_high: by_high.span() };
        // SAFETY: both orders are permutations, and the outputs are as long as the inputs.
        unsafe { self.for_each(keys.len(), permute) }?;
        spare.swap(keys, values);
        Ok(())
    }

    /// One of the two sorts of wide keys; see [`TakeHalves`].
    fn order_by_half<W: Word>(
        &self,
        keys: &Buffer<W>,
        by_low: &Buffer<u64>,
    ) -> Result<Buffer<u64>> {
        let mut halves = Buffer::unfilled(self, keys.len())?;
        let mut positions = Buffer::unfilled(self, keys.len())?;
        let take = TakeHalves {
            keys: keys.span().cast(),
            by_low: by_low.span(),
            halves: halves.span(),
            positions: positions.span(),
        };
        // SAFETY: both outputs have an element for each key.
        unsafe { self.for_each(keys.len(), take) }?;
        self.sort_words::<u64>(&mut halves, &mut positions).map(|()| positions)
    }

    fn survey(&self, keys: &Buffer<u64>) -> Result<Survey> {
        // Evenly spread keys rarely tie in digits that have four values for each key.
        let major_bits = (4 * keys.len()).next_power_of_two().ilog2().max(1);
        let minor_digits = (u64::BITS - major_bits) / RADIX_BITS;
        let findings = Buffer::zeroed(self, 2)?;
        let survey = SurveyDigits {
            keys: keys.span(),
            findings: findings.span(),
            shift: minor_digits * RADIX_BITS,
        };
        // SAFETY: both buffers are live.
        unsafe { self.for_each(keys.len().div_ceil(SURVEY_ITEMS), survey) }?;
        let findings = findings.download()?;
        Ok(Survey {
            digits: findings[0].saturating_sub(UNSORTED),
            minor_digits: if findings[1] <= MOST_TIES { minor_digits } else { 0 },
        })
    }
}

fn sort_on_cpu(keys: &mut [u64], values: &mut [u64], pairs: &mut [(u64, u64)], bits: u32) {
    if values.is_empty() {
        return keys.par_sort_unstable();
    }
    let are_dense = bits <= 32 && keys.len() >= COUNTED_FROM && 1 << bits <= 4 * keys.len() as u64;
    if are_dense && values.par_iter().all(|&value| value >> 32 == 0) {
        // SAFETY: a pair is two integers, without padding.
        let packed =
            unsafe { std::slice::from_raw_parts_mut(pairs.as_mut_ptr().cast(), keys.len()) };
        sort_by_high_half(packed, bits, |i| keys[i] << 32 | values[i]);
        let unpack = |(key, value, both): (&mut u64, &mut u64, &u64)| {
            (*key, *value) = (both >> 32, both & LOW_HALF)
        };
        return (keys, values, &*packed).into_par_iter().for_each(unpack);
    }
    (&*keys, &*values, &mut *pairs)
        .into_par_iter()
        .for_each(|(key, value, pair)| *pair = (*key, *value));
    pairs.par_sort_unstable();
    (keys, values, pairs).into_par_iter().for_each(|(key, value, pair)| (*key, *value) = *pair);
}

/// Fills `sorted` with each `item`, in order of its high half, which is below 2^`bits`. The low halves ascend
/// among equal high ones, and stay so.
///
/// It is a radix sort from the most significant digit. One pass cuts the items into parts that fit a cache,
/// and a counting sort orders each part.
pub(crate) fn sort_by_high_half(sorted: &mut [u64], bits: u32, item: impl Fn(usize) -> u64 + Sync) {
    let len = sorted.len();
    let low_bits = bits.saturating_sub(PART_BITS);
    let part_of = |item: u64| (item >> 32 >> low_bits) as usize;
    let each = len.div_ceil(4 * rayon::current_num_threads()).max(COUNTED_FROM);
    let chunk = |nth: usize| (nth * each..len.min((nth + 1) * each)).map(&item);
    let tally = |nth: usize| {
        let mut counts = vec![0; 1 << PART_BITS];
        chunk(nth).for_each(|item| counts[part_of(item)] += 1);
        counts
    };
    let counts: Vec<Vec<usize>> = (0..len.div_ceil(each)).into_par_iter().map(tally).collect();

    // Each chunk gets its own stretch of each part.
    let mut stretches = Vec::from_iter(counts.iter().map(|_| Vec::new()));
    let mut rest = &mut *sorted;
    for part in 0..1 << PART_BITS {
        for (stretches, counts) in stretches.iter_mut().zip(&counts) {
            stretches.push(rest.split_off_mut(..counts[part]).unwrap_or_default().iter_mut());
        }
    }
    stretches.into_par_iter().enumerate().for_each(|(nth, mut stretches)| {
        chunk(nth)
            .for_each(|item| *stretches[part_of(item)].next().expect("it was counted") = item);
    });

    let mut rest = sorted;
    let size = |part: usize| counts.iter().map(|counts| counts[part]).sum::<usize>();
    let parts =
        Vec::from_iter((0..1 << PART_BITS).filter_map(|part| rest.split_off_mut(..size(part))));
    parts.into_par_iter().for_each_init(
        Default::default,
        |(copy, starts): &mut (Vec<u64>, Vec<u32>), part| {
            if part.len() > LONGEST_COUNTED || part.len() < 1 << low_bits >> 4 {
                return part.par_sort_unstable();
            }
            let digit = |item: u64| (item >> 32) as usize & ((1 << low_bits) - 1);
            part.clone_into(copy);
            starts.clear();
            starts.resize(1 << low_bits, 0);
            copy.iter().for_each(|&item| starts[digit(item)] += 1);
            starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
            for &item in &*copy {
                part[starts[digit(item)] as usize] = item;
                starts[digit(item)] += 1;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use gpu_kernels::primitives::hash::mix;

    use super::*;

    #[test]
    fn the_radix_sort_orders_even_and_skewed_keys() {
        for (len, bits, skew) in
            [(0, 0, 0), (5, 3, 0), (100_000, 17, 0), (100_000, 24, 0), (400_000, 19, 19)]
        {
            let key = |i: usize| (mix(i as u64) % (1 << bits)) >> (mix(!i as u64) % (skew + 1));
            let item = |i: usize| key(i) << 32 | i as u64;
            let mut sorted = vec![0; len];
            sort_by_high_half(&mut sorted, bits, item);
            let mut expected = Vec::from_iter((0..len).map(item));
            expected.sort_unstable();
            assert!(sorted == expected, "{len} keys of {bits} bits");
        }
    }
}
