//! All pairs of two collections, by multiple-pattern bit-parallelism (Hyyrö, Fredriksson and Navarro,
//! 2005). A block takes a *group* of one collection's sequences, and a thread each sequence of the other.
//!
//! The group's sequences lie side by side as columns, with a vacant one between them that stops
//! the carries. A *tile* is 32 words of those columns. The block builds a tile's match masks once,
//! and each thread then runs the rows of its sequences down all 32 words.
//!
//! Sequences of up to 32 symbols are *packed*: each lies within one word, in a *field* of it, and
//! no carry runs between words. Longer ones are *chained* across words and across tiles. A thread
//! leaves its rows' carries in global memory for the group's next tile.
//!
//! Both sides are sorted by length. So a group wastes few columns, a warp's lanes finish together,
//! and a block whose lengths rule out every pair does nothing.

use core::mem::replace;

use super::tile_table::{self, OWN_COLUMNS, TileTable};
use super::tuning::{TILE_FIELDS, TILE_THREADS, TILE_WORDS};
use super::{
    BitParallel, Ordered, STEP, ScoredPair, Sink, TableRow, Text, TextReader, low_bits, start_row,
    tally,
};
use crate::device::bits::opaque;
use crate::device::carry::{Carries, Separate};
use crate::device::{Kernel, Span, Thread, atomic, unroll};

pub use super::tile_table::COLUMNS;

/// Shared memory starts with the block's next item, and then with three words about its group.
const NEXT_ITEM: u32 = 0;
const LEAST_PREFILTER: u32 = 4;
const FIRST_INDEX: u32 = 8;
const IS_FULL: u32 = 12;
/// Then comes a [`WordEnd`] for each field of each word.
const ENDS: u32 = 16;
const TABLE: u32 = ENDS + TILE_FIELDS * TILE_WORDS as u32 * 16;

/// Shared memory that [`Tiles`] needs, which is more if the columns' symbols are `wide`.
pub const fn shared_bytes(wide: bool) -> u32 {
    TABLE + tile_table::shared_bytes(wide)
}

/// Sequences that are next to each other in the order of the columns.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TileGroup {
    /// The position of the first.
    pub first: u32,
    /// How many there are. Packed, sequence `i` is in field `i / 32` of word `i % 32`.
    pub count: u32,
    /// The length of the first.
    pub shortest: u32,
    /// The length of the last.
    pub longest: u32,
    /// The distance between their first columns: more than `longest`, and chained, exactly 1 more.
    pub stride: u32,
    /// The tiles that they take.
    pub tiles: u32,
}

/// The work of one launch of [`Tiles`]. An *item* is one group against one range of rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TileWork {
    /// The sequences that are columns.
    pub columns: Ordered,
    /// Those that are rows.
    pub rows: Ordered,
    /// The groups of columns.
    pub groups: Span<TileGroup>,
    pub sink: Sink,
    /// If some group has several tiles: `saved_words` for each sequence in each block's range,
    /// and fewer than 2^32 in all.
    pub saved: Span<u32>,
    /// With `saved`: one zeroed counter, from which blocks draw further items.
    pub tickets: Span<u32>,
    /// The items that come before this launch's.
    pub first_item: u64,
    /// The items of this launch.
    pub items: u32,
    /// The sequences in a range of rows. Ranges count from the longest.
    pub range: u32,
    /// The number of ranges.
    pub ranges: u32,
    /// A word for a tally, and the scorer's carries for each step of the longest rows.
    pub saved_words: u32,
    /// Whether the rows are the sink's queries, and not its targets.
    pub swapped: bool,
}

/// The kernel for groups that are `PACKED`, or else chained.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles<S, const PACKED: bool>(pub TileWork, pub S);

/// The sequence whose columns end in some word.
#[derive(Clone, Copy)]
struct WordEnd {
    /// Its index, or [`WordEnd::NONE`].
    index: u32,
    len: u32,
    prefilter: f32,
    /// The columns of the word that count towards it.
    columns: u32,
}

impl WordEnd {
    const NONE: u32 = u32::MAX;
    const VACANT: Self = Self { index: Self::NONE, len: 0, prefilter: f32::INFINITY, columns: !0 };

    #[inline(always)]
    unsafe fn load(thread: &impl Thread, field: u32, word: u32) -> Self {
        let [index, len, prefilter, columns] = thread.shared_load(ENDS + (field * 32 + word) * 16);
        Self { index, len, prefilter: f32::from_bits(prefilter), columns }
    }

    #[inline(always)]
    unsafe fn store(self, thread: &impl Thread, slot: u32) {
        let words = [self.index, self.len, self.prefilter.to_bits(), self.columns];
        unroll!(4: i < 4 => { thread.shared_store(ENDS + slot * 16 + i as u32 * 4, words[i]) });
    }
}

/// One sequence of rows, at one tile.
#[derive(Clone, Copy)]
struct TileRows {
    index: u32,
    text: Text,
    prefilter: f32,
    /// Where its first saved word is. The others follow at the distance of a range.
    saved: u32,
    has_tile_before: bool,
    has_tile_after: bool,
}

impl<S: BitParallel, const PACKED: bool> Kernel for Tiles<S, PACKED> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        if !PACKED {
            // Left to itself the assembler is thrifty with packed groups, but not with these.
            match S::VECTORS {
                1 => thread.launch_bounds::<TILE_THREADS, 4>(),
                _ => thread.launch_bounds::<TILE_THREADS, 2>(),
            }
        }
        let work = &self.0;
        let mut item = thread.block_idx();
        while item < work.items {
            self.item(thread, work.first_item + u64::from(item));
            if PACKED || work.tickets.is_empty() {
                return;
            }
            if thread.thread_idx() == 0 {
                let next = thread.grid_dim() + atomic::fetch_add(work.tickets.at(0), 1);
                thread.shared_store(NEXT_ITEM, next);
            }
            thread.sync_threads();
            item = thread.shared_word(NEXT_ITEM);
        }
    }
}

impl<S: BitParallel, const PACKED: bool> Tiles<S, PACKED> {
    #[inline(always)]
    fn table(&self) -> TileTable {
        TileTable { start: TABLE, wide: self.0.columns.sequences.width > 1 }
    }

    /// The prefilter of the sequence at `index`, which has a threshold of its own if it `is_query`.
    #[inline(always)]
    unsafe fn prefilter(&self, index: u32, is_query: bool) -> f32 {
        self.1.prefilter(if is_query { self.0.sink.threshold(index) } else { self.0.sink.cutoff })
    }

    #[inline(always)]
    unsafe fn item(&self, thread: &impl Thread, item: u64) {
        let work = &self.0;
        let ranges = u64::from(self.0.ranges.max(1));
        let index = (item / ranges) as u32;
        let group = work.groups.get(index as usize);
        let end = work.rows.order.len() as u32 - (item % ranges) as u32 * work.range;
        let first = end.saturating_sub(work.range);
        let row_lens = (work.rows.get(first).1.len, work.rows.get(end - 1).1.len);
        let lens = (group.shortest, group.longest);
        let (prefilter, first_index, is_full) = self.summarize(thread, &group);
        if is_full || !self.1.lengths_may_reach(lens, row_lens, prefilter) {
            return;
        }
        for tile in 0..if PACKED { 1 } else { group.tiles } {
            thread.sync_threads();
            self.build(thread, &work.groups.get(opaque(index) as usize), tile);
            let mut position = first + thread.thread_idx();
            while position < end {
                let index = work.rows.order.get(position as usize);
                if work.swapped || !work.sink.is_behind(first_index, index) {
                    let block = thread.block_idx() * work.saved_words;
                    let rows = TileRows {
                        index,
                        text: work.rows.sequences.get(index as usize),
                        prefilter: self.prefilter(index, work.swapped),
                        saved: block * work.range + (position - first),
                        has_tile_before: tile > 0,
                        has_tile_after: !PACKED && tile + 1 < group.tiles,
                    };
                    let len = (rows.text.len, rows.text.len);
                    if self.1.lengths_may_reach(lens, len, prefilter.max(rows.prefilter)) {
                        self.compare(thread, &group, &rows);
                    }
                }
                position += TILE_THREADS;
            }
        }
    }

    /// The least prefilter and the least index in a group, and whether the sink is full.
    #[inline(always)]
    unsafe fn summarize(&self, thread: &impl Thread, group: &TileGroup) -> (f32, u32, bool) {
        let work = &self.0;
        let mut slot = thread.thread_idx();
        if slot == 0 {
            thread.shared_store(LEAST_PREFILTER, u32::MAX);
            thread.shared_store(FIRST_INDEX, u32::MAX);
            thread.shared_store(IS_FULL, work.sink.is_full().into());
        }
        thread.sync_threads();
        while slot < group.count {
            let index = work.columns.order.get((group.first + slot) as usize);
            // Numbers that are not negative are ordered as their bits are, but for the sign of a zero.
            thread
                .shared_min(LEAST_PREFILTER, self.prefilter(index, !work.swapped).abs().to_bits());
            thread.shared_min(FIRST_INDEX, index);
            slot += TILE_THREADS;
        }
        thread.sync_threads();
        let prefilter = f32::from_bits(thread.shared_word(LEAST_PREFILTER));
        (prefilter, thread.shared_word(FIRST_INDEX), thread.shared_word(IS_FULL) != 0)
    }

    /// Fills the table and the ends of one tile.
    #[inline(always)]
    unsafe fn build(&self, thread: &impl Thread, group: &TileGroup, tile: u32) {
        let work = &self.0;
        let stride = group.stride.max(1);
        // What follows from this must not wait in registers while the rows run.
        let own = opaque(thread.thread_idx());
        let mut at = own;
        while at < if PACKED { group.count.next_multiple_of(32) } else { 32 } {
            let first_column = tile * COLUMNS + at * 32;
            let slot = if PACKED { at } else { (first_column + 1) / stride };
            // The columns from this word's first to the last that the slot may have.
            let reach = ((slot + 1) * stride - 1).wrapping_sub(first_column);
            let mut end = WordEnd::VACANT;
            if slot < group.count && (PACKED || reach <= 32) {
                let (index, text) = work.columns.get(group.first + slot);
                let columns =
                    if PACKED { low_bits(text.len) << (at / 32 * stride) } else { low_bits(reach) };
                let prefilter = self.prefilter(index, !work.swapped);
                end = WordEnd { index, len: text.len, prefilter, columns };
            }
            end.store(thread, at);
            at += TILE_THREADS;
        }

        let mut symbols = [0; OWN_COLUMNS];
        let mut present = 0;
        unroll!(8: i < OWN_COLUMNS => {
            let column = tile * COLUMNS + i as u32 * TILE_THREADS + own;
            let (slot, position) = match PACKED {
                true => (column % 32 / stride * 32 + column / 32, column % 32 % stride),
                false => (column / stride, column % stride),
            };
            if slot < group.count {
                let (_, text) = work.columns.get(group.first + slot);
                if position < text.len {
                    (symbols[i], present) = (text.get(position), present | 1 << i);
                }
            }
        });
        self.table().build(thread, own, &symbols, present);
    }

    #[inline(always)]
    unsafe fn saved(&self, rows: &TileRows, word: u32) -> *mut u32 {
        self.0.saved.at((rows.saved + word * self.0.range) as usize)
    }

    #[inline(always)]
    unsafe fn compare(&self, thread: &impl Thread, group: &TileGroup, rows: &TileRows) {
        let table = self.table();
        let fields = if PACKED { group.count.div_ceil(32) } else { 1 };
        let columns = match PACKED {
            true => {
                let field = low_bits(group.longest);
                [(0..fields).fold(0, |word, i| word | field << (i * group.stride)); TILE_WORDS]
            }
            false => table.columns(thread),
        };
        let mut row = start_row::<S, u32, TILE_WORDS>(&columns);
        match rows.text.len {
            0 => {}
            _ if !table.has_one_digit(thread) => {
                self.sweep::<2, false>(thread, rows, &columns, &mut row)
            }
            _ if rows.text.width > 1 => self.sweep::<1, false>(thread, rows, &columns, &mut row),
            _ => self.sweep::<1, true>(thread, rows, &columns, &mut row),
        }
        if !PACKED {
            let mut open = if rows.has_tile_before { *self.saved(rows, 0) as i32 } else { 0 };
            unroll!(w < TILE_WORDS => {
                let end = WordEnd::load(thread, 0, w as u32);
                let word = [row[0][w], row[1][w]];
                let sum = open + tally::<S>(word, columns[w] & end.columns);
                let later = tally::<S>(word, columns[w] & !end.columns);
                (row[0][w], open) = (sum as u32, if end.index == WordEnd::NONE { sum } else { later });
            });
            if rows.has_tile_after {
                *self.saved(rows, 0) = open as u32;
            }
        }
        for field in 0..fields {
            self.report(thread, rows, field, &row);
        }
    }

    /// Runs `row` down the rows, of which there are some, with `D` digits of the table. Knowing
    /// that they are `BYTES` spares a tenth of the instructions.
    #[inline(always)]
    unsafe fn sweep<const D: usize, const BYTES: bool>(
        &self,
        thread: &impl Thread,
        rows: &TileRows,
        columns: &[u32; TILE_WORDS],
        row: &mut TableRow<u32, TILE_WORDS>,
    ) {
        let table = self.table();
        let text = rows.text;
        // Each symbol is loaded two rows ahead, and looked up one row ahead.
        let mut reader = TextReader::new(text);
        let mut byte = if BYTES { text.byte(0) } else { 0 };
        let mut next_byte = |at: u32| replace(&mut byte, text.byte((at + 1).min(text.len - 1)));
        let mut look_up = |at: u32| match BYTES {
            true => table.byte_digits(thread, next_byte(at)),
            false => table.digits(thread, reader.take(at)),
        };
        let mut digits = look_up(0);
        let mut at = 0;
        while at < text.len {
            let first = at;
            let stop = if PACKED { text.len } else { text.len.min(at + STEP) };
            let saved = |vector: usize| {
                self.saved(rows, 1 + first / STEP * S::VECTORS as u32 + vector as u32)
            };
            let mut carries = Carries::new(S::FIRST_CARRIES);
            if !PACKED && rows.has_tile_before {
                unroll!(2: vector < S::VECTORS => { carries.incoming[vector] = *saved(vector) });
            }
            while at < stop {
                let current = replace(&mut digits, look_up(at + 1));
                let mut matches = [0; TILE_WORDS];
                unroll!(w < TILE_WORDS => {
                    matches[w] = table.matches::<D>(thread, current, w as u32);
                    if PACKED {
                        let mut word = [[row[0][w]], [row[1][w]]];
                        S::step(&mut word, &[matches[w]], Some(&[columns[w]]), &mut Separate(S::FIRST_CARRIES));
                        [[row[0][w]], [row[1][w]]] = word;
                    }
                });
                if !PACKED {
                    S::step(row, &matches, Some(columns), &mut carries);
                }
                at += 1;
            }
            if rows.has_tile_after {
                unroll!(2: vector < S::VECTORS => { *saved(vector) = carries.passed_on(stop - first)[vector] });
            }
        }
    }

    /// Hands the sink the sequences that end in one field of each word. If they are chained, their
    /// tallies have taken the place of the first vector.
    #[inline(always)]
    unsafe fn report(
        &self,
        thread: &impl Thread,
        rows: &TileRows,
        field: u32,
        row: &TableRow<u32, TILE_WORDS>,
    ) {
        let sink = &self.0.sink;
        let swapped = self.0.swapped;
        let len = rows.text.len;
        let measure = |word: [u32; 2], end: &WordEnd| {
            S::finish(if PACKED { tally::<S>(word, end.columns) } else { word[0] as i32 }, len)
        };
        if !sink.matrix.is_empty() {
            let steps = [sink.cell as usize, sink.stride];
            let [own, other] = if swapped { [steps[1], steps[0]] } else { steps };
            let cells = sink.matrix.skip(rows.index as usize * own);
            return unroll!(w < TILE_WORDS => {
                let end = WordEnd::load(thread, field, w as u32);
                if end.index != WordEnd::NONE {
                    cells.set(end.index as usize * other as u32 as usize, measure([row[0][w], row[1][w]], &end));
                }
            });
        }
        let mut passed = 0_u32;
        unroll!(w < TILE_WORDS => {
            let end = WordEnd::load(thread, field, w as u32);
            if self.1.may_reach(measure([row[0][w], row[1][w]], &end), end.len, len, end.prefilter.max(rows.prefilter)) {
                passed |= 1 << w;
            }
        });
        while passed != 0 {
            let at = passed.trailing_zeros();
            let mut word = [0; 2];
            unroll!(w < TILE_WORDS => { word = if at == w as u32 { [row[0][w], row[1][w]] } else { word } });
            let end = WordEnd::load(thread, field, at);
            if end.index != WordEnd::NONE {
                let pair = ScoredPair::new([end.index, rows.index], swapped, [end.len, len]);
                sink.put(self.1, pair, measure(word, &end));
            }
            passed &= passed - 1;
        }
    }
}
