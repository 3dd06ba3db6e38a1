//! The cosines of a query with all its partners, through an inverted index.
//!
//! It is a row of a sparse matrix product (Gustavson, 1978), which keeps no matrix. Each term has a *list* of
//! the members that have it, in order. The query's lists are added up in a dense array, a range of members at a
//! time, and the sums that are high enough go on. On a GPU a block takes a query, and the array is its shared
//! memory.

use core::ops::Range;

use super::filter::{KnownScore, PairFilter};
use super::sketch::MARGIN;
use super::vectors::{ONE, TermWeight, Vectors, cosine};
use crate::device::{Kernel, Span, Thread, WARP, unroll};
use crate::primitives::each::ForEach;
use crate::primitives::scan::Scan;

/// Lists the terms of the members, to be sorted by term. It has an item for each member.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListPostings {
    /// The vectors of all right rows.
    pub vectors: Vectors,
    /// The rows that are indexed.
    pub members: Span<u32>,
    /// Receives each term.
    pub terms: Span<u64>,
    /// Receives its *posting*: the member's position, above its weight.
    pub postings: Span<u64>,
}

impl Scan for ListPostings {
    #[inline(always)]
    unsafe fn count(&self, position: usize) -> u64 {
        self.vectors.get(self.members.get(position)).len() as u64
    }

    #[inline(always)]
    unsafe fn emit(&self, position: usize, before: u64, _count: u64) {
        let vector = self.vectors.get(self.members.get(position));
        for i in 0..vector.len() {
            let TermWeight { term, weight } = vector.get(i);
            self.terms.set(before as usize + i, term.into());
            self.postings.set(before as usize + i, (position as u64) << 32 | u64::from(weight));
        }
    }
}

/// Finds where each list starts. It has an item for each of the `starts`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindLists {
    /// The term of each posting, ascending.
    pub terms: Span<u64>,
    /// One for each term, and one more.
    pub starts: Span<u32>,
}

impl ForEach for FindLists {
    #[inline(always)]
    unsafe fn item(&self, term: usize) {
        self.starts.set(term, self.terms.partition_point(|other| other < term as u64) as u32);
    }
}

/// Reads one in every `step` postings of a list.
pub struct ListReader {
    list: Span<u64>,
    own: TermWeight,
    step: u32,
    /// Its next posting.
    at: u32,
}

impl ListReader {
    /// Calls `add` with the position and the product of each posting that is left before position `end`. It loads
    /// `N` at a time, so that a GPU waits for memory once for all of them.
    #[inline(always)]
    pub unsafe fn read_until<const N: usize>(&mut self, end: u32, mut add: impl FnMut(u32, u32)) {
        loop {
            let mut postings = [u64::MAX; N];
            unroll!(4: i < N => {
                let at = (self.at + i as u32 * self.step) as usize;
                if at < self.list.len() {
                    postings[i] = self.list.get(at);
                }
            });
            unroll!(4: i < N => {
                let position = (postings[i] >> 32) as u32;
                if position >= end {
                    return;
                }
                add(position, self.own.times(postings[i] as u32));
                self.at += self.step;
            });
        }
    }
}

/// The kernel, with a block for each query. It needs [`shared_words`](Self::shared_words).
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ProbeIndex {
    /// It takes the pairs. If there is only one column, its sink takes them at once.
    pub filter: PairFilter,
    /// The column that is indexed.
    pub column: usize,
    /// Its vectors on the left.
    pub queries: Vectors,
    /// From [`FindLists`].
    pub starts: Span<u32>,
    /// The lists.
    pub postings: Span<u64>,
    /// The query of the first block.
    pub first: u32,
    /// The members in a range. It is a multiple of 4.
    pub range: u32,
}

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

    /// The number of lists that a query reads. The last has the members that lack the cell. Those get a sum of
    /// 1, since the column does not count against them.
    #[inline(always)]
    pub unsafe fn lists(&self, query: u32) -> u32 {
        self.queries.get(self.filter.sink.first_query + query).len() as u32 + 1
    }

    /// One of those lists, with the query's own term.
    #[inline(always)]
    unsafe fn list(&self, query: u32, nth: u32) -> (TermWeight, Span<u64>) {
        let vector = self.queries.get(self.filter.sink.first_query + query);
        let nth = nth as usize;
        let own = if nth < vector.len() { vector.get(nth) } else { TermWeight::MISSING };
        let first = self.starts.get(own.term as usize) as usize;
        (own, self.postings.part(first, self.starts.get(own.term as usize + 1) as usize - first))
    }

    /// The reader of that list from position `from` on, for one `lane` of so many `lanes`.
    #[inline(always)]
    pub unsafe fn reader(
        &self,
        query: u32,
        nth: u32,
        from: u32,
        lane: u32,
        lanes: u32,
    ) -> ListReader {
        let (own, list) = self.list(query, nth);
        let is_before = |posting: u64| ((posting >> 32) as u32) < from;
        let skipped = if from == 0 { 0 } else { list.partition_point(is_before) };
        ListReader { list, own, step: lanes, at: skipped as u32 + lane }
    }

    /// No pair of the query with a lower sum can reach its threshold, even if all other columns are equal.
    #[inline(always)]
    pub unsafe fn least_sum(&self, query: u32) -> u32 {
        let PairFilter { rules, left, sink, .. } = &self.filter;
        if !left.get(self.column, sink.first_query + query).is_present() {
            return 0;
        }
        let least = 1.0 - self.filter.allowance(query) / rules.get(self.column).share - MARGIN;
        (least * ONE as f32) as u32
    }

    /// Passes on the pair of a query and the member at `position`.
    #[inline(always)]
    pub unsafe fn offer(&self, query: u32, position: u32, sum: u32) {
        let filter = &self.filter;
        let score = cosine(sum);
        if filter.rules.len() > 1 {
            let known = KnownScore { column: self.column, score: score as f32 };
            return filter.offer(query, filter.allowance(query), position, known);
        }
        let right = filter.members.get(position as usize);
        if filter.is_first_way(query, right) {
            filter.sink.put_key(query, right, score, score);
        }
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
                if sum >= least {
                    let nth = thread.shared_add(self.count_at(), 1);
                    if nth >= HELD_SUMS {
                        return at;
                    }
                    thread.shared_store_u64(
                        self.held_at(nth),
                        u64::from(sum) << 32 | u64::from(range.start + at),
                    );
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
        thread.sync_threads();
        if thread.thread_idx() == 0 {
            thread.shared_store(self.count_at(), 0);
        }
        thread.sync_threads();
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
        let mut quad = thread.thread_idx();
        while 4 * quad < self.range.min(end - first) {
            self.clear(thread, quad);
            quad += threads;
        }
        if thread.thread_idx() == 0 {
            thread.shared_store(self.count_at(), 0);
        }
        let least = self.least_sum(query);
        let lists = self.lists(query);
        let shared_lists = lists.min(threads / 2);
        let mut reader = self.own_reader(thread, query, shared_lists, first);

        while first < end {
            let len = self.range.min(end - first);
            let add =
                |position: u32, product| _ = thread.shared_add(4 * (position - first), product);
            reader.read_until::<4>(first + len, add);
            // The further lists of a long text get a warp each, which finds its place again in each range.
            let mut nth = shared_lists + thread.thread_idx() / WARP;
            while nth < lists {
                self.reader(query, nth, first, thread.lane_id(), WARP)
                    .read_until::<4>(first + len, add);
                nth += threads / WARP;
            }
            thread.sync_threads();

            let mut at = 4 * thread.thread_idx();
            loop {
                at = self.set_aside(thread, at, first..first + len, least);
                thread.sync_threads();
                let count = thread.shared_word(self.count_at());
                if count > HELD_SUMS || first + len == end {
                    self.offer_held(thread, query, count.min(HELD_SUMS));
                }
                if count <= HELD_SUMS {
                    break;
                }
            }
            first += len;
        }
    }
}
