//! How a GPU probes the [index](super::index): a block takes a query, and the sums of a range are its shared memory.
//!
//! Its threads are shared out among the query's lists, and each keeps its place in one from range to range.

use core::ops::Range;

use super::index::{ListReader, ProbeIndex};
use crate::device::{Kernel, Span, Thread, WARP};

/// The most threads in a block, and the blocks that a multiprocessor should hold.
pub const PROBE_THREADS: u32 = 256;
const PROBE_BLOCKS: u32 = 4;

/// The sums that a block can set aside. Passing one on takes several trips to global memory, for which the whole
/// block would wait in each range. So many are passed on together, with a thread for each.
const HELD_SUMS: u32 = 256;

/// Four sums, which shared memory moves at once.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Quad([u32; 4]);

impl ProbeIndex {
    /// The sums of a range, a count and the sums that are set aside, and the length of a list for every other of a
    /// block's `threads`.
    #[inline(always)]
    pub fn shared_words(&self, threads: u32) -> u32 {
        self.held_at(HELD_SUMS) / 4 + threads / 2
    }

    /// The address of that count.
    #[inline(always)]
    fn count_at(&self) -> u32 {
        4 * self.range
    }

    /// The address of one of those sums, with its position.
    #[inline(always)]
    fn held_at(&self, nth: u32) -> u32 {
        self.count_at() + 8 * (1 + nth)
    }

    /// Shares the block's threads out among the query's first `lists`, in proportion to their lengths. Returns
    /// this thread's reader, which may be empty.
    #[inline(always)]
    unsafe fn own_reader(
        &self,
        thread: &impl Thread,
        query: u32,
        lists: u32,
        from: u32,
    ) -> ListReader {
        let index = thread.thread_idx();
        let length_at = |nth: u32| self.held_at(HELD_SUMS) + 4 * nth;
        if index < lists {
            thread.shared_store(length_at(index), self.list(query, index).1.len() as u32);
        }
        thread.sync_threads();
        let mut total = 1.0;
        for nth in 0..lists {
            total += thread.shared_word(length_at(nth)) as f32;
        }
        let threads_each = (thread.block_dim() - lists) as f32 / total;
        let mut nth = 0;
        let mut lane = index;
        loop {
            let lanes = 1 + (thread.shared_word(length_at(nth)) as f32 * threads_each) as u32;
            if lane < lanes || nth + 1 == lists {
                let mut reader = self.reader(query, nth, from, lane, lanes);
                if lane >= lanes {
                    reader.list = Span::EMPTY;
                }
                return reader;
            }
            lane -= lanes;
            nth += 1;
        }
    }

    /// Sets the sum of one member aside, and tells whether there was room.
    #[inline(always)]
    unsafe fn hold(&self, thread: &impl Thread, position: u32, sum: u32) -> bool {
        let nth = thread.shared_add(self.count_at(), 1);
        if nth < HELD_SUMS {
            thread.shared_store_u64(self.held_at(nth), u64::from(sum) << 32 | u64::from(position));
        }
        nth < HELD_SUMS
    }

    /// Gives some members that were `held` their whole sums, and clears the `range` that those are in.
    #[inline(always)]
    unsafe fn complete_held(&self, thread: &impl Thread, held: Range<u32>, range: Range<u32>) {
        let mut nth = held.start + thread.thread_idx();
        while nth < held.end {
            let position = thread.shared_word(self.held_at(nth));
            thread.shared_store(
                self.held_at(nth) + 4,
                thread.shared_word(4 * (position - range.start)),
            );
            nth += thread.block_dim();
        }
        thread.sync_threads();
        self.clear_range(thread, range.end - range.start);
    }

    /// Sets the count of the sums that are set aside, once every thread has read it.
    #[inline(always)]
    unsafe fn set_count(&self, thread: &impl Thread, count: u32) {
        thread.sync_threads();
        if thread.thread_idx() == 0 {
            thread.shared_store(self.count_at(), count);
        }
        thread.sync_threads();
    }

    /// Clears this thread's share of the first `len` sums.
    #[inline(always)]
    unsafe fn clear_range(&self, thread: &impl Thread, len: u32) {
        let mut quad = thread.thread_idx();
        while 4 * quad < len {
            self.clear(thread, quad);
            quad += thread.block_dim();
        }
    }

    /// Goes through this thread's sums of a range from `at` on. It sets aside those of at least `least`, and clears
    /// all. Returns where to go on, if there was no room for one.
    #[inline(always)]
    unsafe fn set_aside(
        &self,
        thread: &impl Thread,
        mut at: u32,
        range: Range<u32>,
        least: u32,
    ) -> u32 {
        let len = range.end - range.start;
        while at < len {
            let quad = at / 4;
            let [a, b, c, d] = thread.shared_load(16 * quad);
            while a.max(b).max(c.max(d)) >= least && at < len.min(4 * quad + 4) {
                let sum = thread.shared_word(4 * at);
                if sum >= least && !self.hold(thread, range.start + at, sum) {
                    return at;
                }
                at += 1;
            }
            self.clear(thread, quad);
            at = 4 * (quad + thread.block_dim());
        }
        at
    }

    #[inline(always)]
    unsafe fn clear(&self, thread: &impl Thread, quad: u32) {
        thread.shared_span(self.range).cast().set(quad as usize, Quad([0; 4]));
    }

    /// Passes on the `count` sums that are set aside, and makes room for more.
    #[inline(always)]
    unsafe fn offer_held(&self, thread: &impl Thread, query: u32, count: u32) {
        let mut nth = thread.thread_idx();
        while nth < count {
            let [position, sum] = thread.shared_load(self.held_at(nth));
            self.offer(query, position, sum);
            nth += thread.block_dim();
        }
        self.set_count(thread, 0);
    }
}

impl Kernel for ProbeIndex {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        thread.launch_bounds::<PROBE_THREADS, PROBE_BLOCKS>();
        let query = self.first + thread.block_idx();
        let [mut first, end] = self.filter.partners.of(query);
        if first == end {
            return;
        }
        let threads = thread.block_dim();
        self.clear_range(thread, self.range.min(end - first));
        if thread.thread_idx() == 0 {
            thread.shared_store(self.count_at(), 0);
        }
        let least = self.least_sum(query);
        let lists = self.lists(query);
        let shared_lists = lists.min(threads / 2);
        let mut reader = self.own_reader(thread, query, shared_lists, first);

        // The sums that are set aside so far.
        let mut held = 0;
        while first < end {
            let range = first..first + self.range.min(end - first);
            let add = |position: u32, product: u32| {
                let before = thread.shared_add(4 * (position - first), product);
                if before < least && before + product >= least {
                    self.hold(thread, position, 0);
                }
            };
            reader.read_until::<4>(range.end, add);
            // The further lists of a long text get a warp each, which finds its place again in each range.
            let mut nth = shared_lists + thread.thread_idx() / WARP;
            while nth < lists {
                self.reader(query, nth, first, thread.lane_id(), WARP)
                    .read_until::<4>(range.end, add);
                nth += threads / WARP;
            }
            thread.sync_threads();

            // A sum was set aside as it passed the least. If all had room, the others need not be read.
            let count = thread.shared_word(self.count_at());
            let are_held = least > 0 && count <= HELD_SUMS;
            let mut at = 4 * thread.thread_idx();
            if are_held {
                self.complete_held(thread, held..count, range.clone());
                held = count;
                at = self.range;
            } else {
                self.set_count(thread, held);
            }
            let mut is_done = are_held && range.end < end;
            while !is_done {
                at = self.set_aside(thread, at, range.clone(), least);
                thread.sync_threads();
                held = thread.shared_word(self.count_at());
                is_done = held <= HELD_SUMS;
                if !is_done || range.end == end {
                    self.offer_held(thread, query, held.min(HELD_SUMS));
                }
            }
            thread.sync_threads();
            first = range.end;
        }
    }
}
