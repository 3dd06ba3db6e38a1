//! All pairs of short sequences: a block for each tile of queries, a thread for each target.
//!
//! A tile is 32 words of columns, which is `32 / W` queries of up to `W` words each. The block
//! builds their match masks in shared memory once. Each thread then reads a target, and for each
//! of its symbols advances all 32 words, with the carry chain cut between queries.
//!
//! The table has 256 entries for each word. Bytes index it directly. Wider symbols are cut into
//! digits of 5 bits, each with 32 entries of its own, and a column matches if all its digits do.

use super::advance;
use super::sink::{Screen, Sink};
use super::text::{Sequences, Text};
use super::tuning::{TILE_TARGET, TILE_THREADS, TILE_WORDS};
use crate::device::carry::Carries;
use crate::device::{Kernel, Span, Thread, unroll};

/// Pads a tile that has too few queries.
pub const NO_QUERY: u32 = u32::MAX;

/// Bits in a digit of a wide symbol. Its 32 values fall in 32 different banks.
pub const DIGIT_BITS: u32 = 5;

const WORD_STRIDE: u32 = 256 * 4;
const TABLE_BYTES: u32 = TILE_WORDS as u32 * WORD_STRIDE;
/// After the table, each query has its index, length and screen, padded to four words.
const QUERY_STRIDE: u32 = 16;

/// Shared memory that [`Tiles`] needs.
pub const SHARED_BYTES: u32 = TABLE_BYTES + TILE_WORDS as u32 * QUERY_STRIDE;

/// The work of one launch of [`Tiles`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TileWork {
    /// The block of queries.
    pub queries: Sequences,
    /// The block of targets. Those longer than [`TILE_TARGET`] are skipped.
    pub targets: Sequences,
    /// The queries of each tile, or [`NO_QUERY`].
    pub tiles: Span<u32>,
    /// Every target's index plus `first_target`, in the order to take them. It may hold others too.
    pub order: Span<u32>,
    /// Where the lengths go.
    pub sink: Sink,
    /// What `order` calls the block's first target.
    pub first_target: u32,
    /// Blocks that share the targets of one tile.
    pub splits: u32,
    /// Digits in a symbol, or 1 if all symbols are bytes.
    pub digits: u32,
}

/// The kernel for queries of up to `W` words.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles<const W: usize>(pub TileWork);

impl<const W: usize> Kernel for Tiles<W> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let work = &self.0;
        let (tile, split) = (thread.block_idx() / work.splits, thread.block_idx() % work.splits);
        self.build_table(thread, tile);
        let mut position = (split * TILE_THREADS + thread.thread_idx()) as usize;
        while position < work.order.len() {
            let target = work.order.get(position).wrapping_sub(work.first_target);
            if (target as usize) < work.targets.offsets.len() - 1 {
                let text = work.targets.get(target as usize);
                if text.len <= TILE_TARGET && self.any_may_pass(thread, target, text.len) {
                    self.report(thread, target, text.len, &self.compare(thread, text));
                }
            }
            position += (work.splits * TILE_THREADS) as usize;
        }
    }
}

impl<const W: usize> Tiles<W> {
    const QUERIES: u32 = (TILE_WORDS / W) as u32;

    /// The offset, within a word's entries, of one digit of `symbol`.
    #[inline(always)]
    fn entry(&self, symbol: u32, digit: u32) -> u32 {
        let mask = if self.0.digits == 1 { 255 } else { 31 };
        (digit * 32 + (symbol >> (digit * DIGIT_BITS) & mask)) * 4
    }

    #[inline(always)]
    unsafe fn build_table(&self, thread: &impl Thread, tile: u32) {
        let work = &self.0;
        let mut at = thread.thread_idx() * 4;
        while at < TABLE_BYTES {
            thread.shared_store(at, 0);
            at += TILE_THREADS * 4;
        }
        thread.sync_threads();
        let mut column = thread.thread_idx();
        while column < TILE_WORDS as u32 * 32 {
            let (slot, position) = (column / (W as u32 * 32), column % (W as u32 * 32));
            let query = work.tiles.get((tile * Self::QUERIES + slot) as usize);
            let record = TABLE_BYTES + slot * QUERY_STRIDE;
            if position == 0 {
                thread.shared_store(record, query);
            }
            if query != NO_QUERY {
                let text = work.queries.get(query as usize);
                if position == 0 {
                    thread.shared_store(record + 4, text.len);
                    thread
                        .shared_store(record + 8, Screen::new(work.sink.floor(query)).0.to_bits());
                }
                if position < text.len {
                    let symbol = text.get(position);
                    for digit in 0..work.digits {
                        let at = column / 32 * WORD_STRIDE + self.entry(symbol, digit);
                        thread.shared_add(at, 1 << (column % 32));
                    }
                }
            }
            column += TILE_THREADS;
        }
        thread.sync_threads();
    }

    /// The index, length and screen of the query in `slot`.
    #[inline(always)]
    unsafe fn query(thread: &impl Thread, slot: u32) -> (u32, u32, Screen) {
        let [index, len, screen, _] = thread.shared_load(TABLE_BYTES + slot * QUERY_STRIDE);
        (index, len, Screen(f32::from_bits(screen)))
    }

    /// Whether the lengths alone leave some query of the tile a chance with this target.
    #[inline(always)]
    unsafe fn any_may_pass(&self, thread: &impl Thread, target: u32, len: u32) -> bool {
        let mut slot = 0;
        while slot < self.slots() {
            let (query, query_len, screen) = Self::query(thread, slot);
            if query != NO_QUERY
                && self.0.sink.pairs(query, target)
                && screen.passes(query_len.min(len), query_len + len)
            {
                return true;
            }
            slot += 1;
        }
        false
    }

    /// [`Self::QUERIES`], in a form that the optimizer cannot unroll a loop over.
    #[inline(always)]
    fn slots(&self) -> u32 {
        Self::QUERIES.min(self.0.tiles.len() as u32)
    }

    #[inline(always)]
    unsafe fn compare(&self, thread: &impl Thread, text: Text) -> [u32; TILE_WORDS] {
        let mut v = [u32::MAX; TILE_WORDS];
        let mut next = if text.len > 0 { text.get(0) } else { 0 };
        for row in 0..text.len {
            let symbol = next;
            next = text.get((row + 1).min(text.len - 1));
            let mut matches = [0; TILE_WORDS];
            let entry = self.entry(symbol, 0);
            unroll!(w < TILE_WORDS => {
                matches[w] = thread.shared_word(w as u32 * WORD_STRIDE + entry);
            });
            for digit in 1..self.0.digits {
                let entry = self.entry(symbol, digit);
                unroll!(w < TILE_WORDS => {
                    matches[w] &= thread.shared_word(w as u32 * WORD_STRIDE + entry);
                });
            }
            let (queries, matches) = (v.as_chunks_mut::<W>().0, matches.as_chunks::<W>().0);
            unroll!(q < TILE_WORDS / W => {
                advance(&mut queries[q], &matches[q], &mut Carries::default());
            });
        }
        v
    }

    #[inline(always)]
    unsafe fn report(&self, thread: &impl Thread, target: u32, len: u32, v: &[u32; TILE_WORDS]) {
        // The lengths are packed into a queue of 256 bits, which a loop can drain from registers.
        let bits = (8 * W).min(32);
        let mut queue = [0_u32; 8];
        unroll!(w < TILE_WORDS => {
            queue[w / W * bits / 32] += v[w].count_zeros() << (w / W * bits % 32);
        });
        for slot in 0..self.slots() {
            let lcs = queue[0] & u32::MAX >> (32 - bits);
            unroll!(i < 7 => {
                queue[i] = ((u64::from(queue[i + 1]) << 32 | u64::from(queue[i])) >> bits) as u32;
            });
            queue[7] = queue[7].unbounded_shr(bits as u32);
            let (query, query_len, screen) = Self::query(thread, slot);
            if query != NO_QUERY && screen.passes(lcs, query_len + len) {
                self.0.sink.put(query, target, lcs, query_len + len);
            }
        }
    }
}
