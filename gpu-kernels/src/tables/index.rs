//! The cosines of a query with all its partners, through an inverted index.
//!
//! It is a row of a sparse matrix product (Gustavson, 1978), which keeps no matrix. Each term has a *list* of
//! the members that have it, in order. The query's lists are added up in a dense array, a range of members at a
//! time, and the sums that are high enough go on.

use super::filter::{KnownScore, PairFilter};
use super::sketch::MARGIN;
use super::vectors::{ONE, TermWeight, Vectors, cosine};
use crate::device::{Span, unroll};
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
    pub(super) list: Span<u64>,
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

impl ProbeIndex {
    /// The number of lists that a query reads. The last has the members that lack the cell. Those get a sum of
    /// 1, since the column does not count against them.
    #[inline(always)]
    pub unsafe fn lists(&self, query: u32) -> u32 {
        self.queries.get(self.filter.sink.first_query + query).len() as u32 + 1
    }

    /// One of those lists, with the query's own term.
    #[inline(always)]
    pub(super) unsafe fn list(&self, query: u32, nth: u32) -> (TermWeight, Span<u64>) {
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
}
