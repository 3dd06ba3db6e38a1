//! One pass of a least-significant-digit radix sort, which is stable.
//!
//! Each block owns a chunk of the keys. [`CountDigits`] makes a histogram of each chunk's digits. A
//! prefix sum over the histograms gives the position in the output of each chunk's first key with each
//! digit. [`Scatter`] then moves the keys there. It first sorts each *tile* of its chunk in shared
//! memory, so that its writes are coalesced. If the chunks are [few](FEW_CHUNKS), each block of
//! [`Scatter`] computes the prefix sum itself. [`SurveyDigits`] finds out beforehand which passes are
//! needed.
//!
//! Keys of 128 bits are sorted by their low halves and then by their high ones, with positions as the
//! values ([`TakeHalves`]). [`Permute`] then moves each key and its value once.

use super::each::ForEach;
use super::merge_sort::Reorder;
use super::scan::{self, block_scan};
use super::tuning::{FEW_CHUNKS, MOST_TIES, RADIX_BITS, SORT_ITEMS, SURVEY_ITEMS};
use super::word::Word;
use crate::device::{Kernel, Span, Thread, WARP, atomic, unroll};

/// The values that a digit can take. A block has a thread for each.
pub const DIGITS: u32 = 1 << RADIX_BITS;

/// Keys in a tile.
pub const TILE: u32 = DIGITS * SORT_ITEMS as u32;

/// Shared memory that [`CountDigits`] needs: a counter for each digit.
pub const COUNT_BYTES: u32 = DIGITS * 4;

// The layout of the shared memory of `Scatter`, after the part that its scan uses: a counter for each
// warp and digit; for each digit, the offset from a position in the tile to one in the output; the
// tile's keys; and its values.
const COUNTERS: u32 = scan::SHARED_BYTES;
const BASES: u32 = COUNTERS + DIGITS / WARP * COUNT_BYTES;
const KEYS: u32 = BASES + DIGITS * 8;
const VALUES: u32 = KEYS + TILE * 8;

/// Shared memory that [`Scatter`] needs.
pub const SCATTER_BYTES: u32 = VALUES + TILE * 8;

/// What the two kernels of a pass share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RadixPass {
    /// The keys, in the order that the last pass left.
    pub keys: Span<u64>,
    /// For each digit and chunk: the count of its keys or, after the prefix sum, the output position of
    /// the first.
    pub places: Span<u64>,
    /// Keys in a chunk: a multiple of [`TILE`], below 2^32.
    pub chunk: usize,
    /// The position of the digit's lowest bit.
    pub shift: u32,
}

impl RadixPass {
    /// The bounds of this block's chunk.
    #[inline(always)]
    fn bounds(&self, thread: &impl Thread) -> (usize, usize) {
        let start = thread.block_idx() as usize * self.chunk;
        (start, self.keys.len().min(start + self.chunk))
    }

    #[inline(always)]
    fn digit(&self, key: u64) -> u32 {
        (key >> self.shift) as u32 % DIGITS
    }

    /// Whether the host must run the prefix sum. If so, `places` is ordered by digit and then by chunk;
    /// otherwise by chunk and then by digit.
    #[inline(always)]
    pub fn needs_sum(&self) -> bool {
        self.places.len() > FEW_CHUNKS * DIGITS as usize
    }

    /// The element of `places` for this thread's digit in `chunk`.
    #[inline(always)]
    unsafe fn place(&self, thread: &impl Thread, chunk: u32) -> *mut u64 {
        let digit = thread.thread_idx();
        let chunks = thread.grid_dim();
        let at = if self.needs_sum() { digit * chunks + chunk } else { chunk * DIGITS + digit };
        self.places.at(at as usize)
    }

    /// The output position of this block's first key that has this thread's digit.
    #[inline(always)]
    unsafe fn first_place(&self, thread: &impl Thread) -> u64 {
        if self.needs_sum() {
            return self.place(thread, thread.block_idx()).read();
        }
        let mut before = 0;
        let mut all = 0;
        for group in 0..thread.grid_dim().div_ceil(16) {
            unroll!(k < 16 => {
                let chunk = 16 * group + k as u32;
                let count = self.place(thread, chunk.min(thread.grid_dim() - 1)).read() as u32;
                before += if chunk < thread.block_idx() { count } else { 0 };
                all += if chunk < thread.grid_dim() { count } else { 0 };
            });
        }
        block_scan(thread, all.into()).0 + u64::from(before)
    }

    /// Loads [`SORT_ITEMS`] elements of `from`, a warp's width apart. Those at or past `end` read as
    /// `u64::MAX`.
    #[inline(always)]
    unsafe fn load(from: Span<u64>, first: usize, end: usize) -> [u64; SORT_ITEMS] {
        let mut items = [u64::MAX; SORT_ITEMS];
        unroll!(8: k < SORT_ITEMS => {
            if first + k * (WARP as usize) < end {
                items[k] = from.get(first + k * WARP as usize);
            }
        });
        items
    }
}

/// The index in a tile of this thread's first item. The items of one warp are contiguous.
#[inline(always)]
fn first_item(thread: &impl Thread) -> usize {
    (thread.thread_idx() - thread.lane_id()) as usize * SORT_ITEMS + thread.lane_id() as usize
}

/// Counts the digits of each chunk.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountDigits(pub RadixPass);

impl Kernel for CountDigits {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let pass = &self.0;
        let (start, end) = self.0.bounds(thread);
        thread.shared_store(thread.thread_idx() * 4, 0);
        thread.sync_threads();
        let mut first = start + first_item(thread);
        while first < end {
            let keys = RadixPass::load(pass.keys, first, end);
            unroll!(8: k < SORT_ITEMS => {
                if first + k * (WARP as usize) < end {
                    thread.shared_add(pass.digit(keys[k]) * 4, 1);
                }
            });
            first += TILE as usize;
        }
        thread.sync_threads();
        pass.place(thread, thread.block_idx())
            .write(thread.shared_word(thread.thread_idx() * 4).into());
    }
}

/// Moves keys, and their values if there are any, to their places.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scatter {
    /// The pass, with its prefix sum done if it needs one.
    pub pass: RadixPass,
    /// Optional: a value for each key.
    pub values: Span<u64>,
    /// Receives the keys.
    pub keys_out: Span<u64>,
    /// Receives the values.
    pub values_out: Span<u64>,
}

impl Scatter {
    /// Counts the warp's digits in `counters`. Returns, for each key, how many earlier keys of the warp
    /// have the same digit.
    #[inline(always)]
    unsafe fn rank(
        &self,
        thread: &impl Thread,
        keys: &[u64; SORT_ITEMS],
        counters: u32,
    ) -> [u32; SORT_ITEMS] {
        let mut ranks = [0; SORT_ITEMS];
        unroll!(8: k < SORT_ITEMS => {
            let digit = self.pass.digit(keys[k]);
            let peers = thread.match_any(digit);
            let counter = counters + digit * 4;
            ranks[k] = thread.shared_word(counter) + (peers & ((1 << thread.lane_id()) - 1)).count_ones();
            thread.sync_warp();
            if peers >> thread.lane_id() == 1 {
                thread.shared_store(counter, ranks[k] + 1);
            }
            thread.sync_warp();
        });
        ranks
    }

    /// Replaces each warp's count of this thread's digit with the position in the tile of the first
    /// such key. `place` is the digit's next position in the output. Returns how many keys of the tile
    /// have the digit.
    #[inline(always)]
    unsafe fn allot(thread: &impl Thread, place: u64) -> u64 {
        const WARPS: usize = (DIGITS / WARP) as usize;
        let counter = |warp: usize| COUNTERS + warp as u32 * COUNT_BYTES + thread.thread_idx() * 4;
        let mut before = [0; WARPS];
        let mut sum = 0;
        unroll!(8: warp < WARPS => {
            before[warp] = sum;
            sum += thread.shared_word(counter(warp));
        });
        let (first, _) = block_scan(thread, sum.into());
        unroll!(8: warp < WARPS => { thread.shared_store(counter(warp), first as u32 + before[warp]) });
        thread.shared_store_u64(BASES + thread.thread_idx() * 8, place.wrapping_sub(first));
        sum.into()
    }
}

impl Kernel for Scatter {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<DIGITS, 3>();
        let pass = &self.pass;
        let has_values = !self.values.is_empty();
        let (mut tile, end) = pass.bounds(thread);
        let mut place = pass.first_place(thread);
        let counters = COUNTERS + thread.thread_idx() / WARP * COUNT_BYTES;
        while tile < end {
            // Items past the end read as the greatest key, so they sort last and displace no real key.
            let first = tile + first_item(thread);
            let keys = RadixPass::load(pass.keys, first, end);
            let values = RadixPass::load(self.values, first, if has_values { end } else { 0 });
            for round in 0..DIGITS / WARP {
                thread.shared_store(counters + (round * WARP + thread.lane_id()) * 4, 0);
            }
            thread.sync_warp();
            let has_keys = first - (thread.lane_id() as usize) < end;
            let ranks = if has_keys { self.rank(thread, &keys, counters) } else { [0; SORT_ITEMS] };
            thread.sync_threads();
            place += Self::allot(thread, place);
            thread.sync_threads();
            unroll!(8: k < SORT_ITEMS => {
                if has_keys {
                    let slot = thread.shared_word(counters + pass.digit(keys[k]) * 4) + ranks[k];
                    thread.shared_store_u64(KEYS + slot * 8, keys[k]);
                    if has_values {
                        thread.shared_store_u64(VALUES + slot * 8, values[k]);
                    }
                }
            });
            thread.sync_threads();
            unroll!(8: k < SORT_ITEMS => {
                let slot = k as u32 * DIGITS + thread.thread_idx();
                if tile + (slot as usize) < end {
                    let key = thread.shared_load_u64(KEYS + slot * 8);
                    let to = thread.shared_load_u64(BASES + pass.digit(key) * 8).wrapping_add(slot.into());
                    self.keys_out.set(to as usize, key);
                    if has_values {
                        self.values_out.set(to as usize, thread.shared_load_u64(VALUES + slot * 8));
                    }
                }
            });
            tile += TILE as usize;
        }
    }
}

/// Finds the digits in which keys differ, and whether they are in order already. An item takes
/// [`SURVEY_ITEMS`] keys.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SurveyDigits {
    /// The keys.
    pub keys: Span<u64>,
    /// Two zeroed words. The first receives a bit for each digit in which keys differ, and perhaps
    /// [`UNSORTED`]. The second counts the keys that tie with the next, until it passes [`MOST_TIES`].
    pub findings: Span<u32>,
    /// Two keys tie if they are equal above so many bits.
    pub shift: u32,
}

/// The bit that says that some key is less than the one before it.
pub const UNSORTED: u32 = 1 << 31;

impl ForEach for SurveyDigits {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let stride = self.keys.len().div_ceil(SURVEY_ITEMS);
        let mut changed = 0;
        let mut found = 0;
        let mut ties = 0;
        for k in 0..SURVEY_ITEMS {
            if i + k * stride + 1 < self.keys.len() {
                let key = self.keys.get(i + k * stride);
                let next = self.keys.get(i + k * stride + 1);
                changed |= key ^ next;
                ties += u32::from((key ^ next) >> self.shift == 0);
                found |= u32::from(next < key) * UNSORTED;
            }
        }
        for digit in 0..u64::BITS / RADIX_BITS {
            found |= u32::from(!((changed >> (digit * RADIX_BITS)) as u32).is_multiple_of(DIGITS))
                << digit;
        }
        if ties > 0 && atomic::load(self.findings.at(1)) <= MOST_TIES {
            atomic::fetch_add(self.findings.at(1), ties);
        }
        if found & !atomic::load(self.findings.at(0)) != 0 {
            atomic::fetch_or(self.findings.at(0), found);
        }
    }
}

/// Prepares one of the two sorts of wide keys, with an item for each key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TakeHalves {
    /// The keys.
    pub keys: Span<u128>,
    /// Empty for the sort by low halves. For that by high halves: the positions that the first left.
    pub by_low: Span<u64>,
    /// Receives the halves to sort.
    pub halves: Span<u64>,
    /// Receives 0, 1, 2 and so on.
    pub positions: Span<u64>,
}

impl ForEach for TakeHalves {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let half = if self.by_low.is_empty() {
            self.keys.get(i).low()
        } else {
            self.keys.get(self.by_low.get(i) as usize).high()
        };
        self.halves.set(i, half);
        self.positions.set(i, i as u64);
    }
}

/// Puts wide keys and their values in the order that the two sorts found.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Permute {
    /// The arrays.
    pub entries: Reorder<u128>,
    /// The positions that the sort by low halves left.
    pub by_low: Span<u64>,
    /// The positions in `by_low` that the sort by high halves left.
    pub by_high: Span<u64>,
}

impl ForEach for Permute {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        self.entries.copy(self.by_low.get(self.by_high.get(i) as usize) as usize, i);
    }
}
