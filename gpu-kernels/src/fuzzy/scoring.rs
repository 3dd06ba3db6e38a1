//! Handing pairs to a judge.
//!
//! An *item* is one target against a group of queries. Neighbouring threads have the same queries and
//! targets of about one length. Each screens 32 queries at a time, and then scores those that are left,
//! so a warp waits for the lane that has most and not for every query that some lane has. Items count
//! from the longest records, and teams draw them from a counter, so all finish at about the same time.

use super::judge::{IDLE, Judge};
use super::passes::Passes;
use super::record::{Line, Record, Sketch};
use super::team::{Alone, Block, Team};
use super::tuning::{LONE_BLOCKS, LONE_THREADS, TEAM_THREADS};
use crate::device::{Kernel, Span, Thread, WARP, atomic};
use crate::primitives::each::ForEach;
use crate::text::sequences::Ordered;
use crate::text::sink::Sink;

/// What screening reads of a query.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
pub struct Query {
    sketch: Sketch,
    index: u32,
    screen: f32,
}

/// Some pairs of records.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Work<J> {
    /// The judge.
    pub judge: J,
    /// The queries.
    pub queries: Ordered,
    /// The targets.
    pub targets: Ordered,
    /// One for each query. Without them, each target is paired with the query of its own index, and
    /// the sink's matrix has one row.
    pub prepared: Span<Query>,
    /// Where the scores go.
    pub sink: Sink,
    /// The queries in a group.
    pub group: u32,
}

impl<J: Judge> Work<J> {
    /// The number of items.
    #[inline(always)]
    pub fn items(&self) -> usize {
        self.prepared.len().div_ceil(self.group.max(1) as usize).max(1) * self.targets.order.len()
    }

    /// Does one item, unless the team `is_idle` and only keeps up with others. `scratch` is its own, and
    /// enough for any pair.
    #[inline(always)]
    pub unsafe fn item(&self, team: &impl Passes, item: usize, is_idle: bool, scratch: Line) {
        let (sink, targets) = (&self.sink, self.targets.order.len().max(1));
        let (item, is_zip) = (self.items() - 1 - item, self.prepared.is_empty());
        let (index, target) = self.targets.get((item % targets) as u32);
        let (mut first, target) = ((item / targets) as u32 * self.group, Record::new(target));
        let mut end = (self.prepared.len() as u32).max(1).min(first + self.group);
        // All threads read the sink's one counter, so they do it once for an item. Those of a block could
        // see it fill at different times.
        if is_idle || sink.is_behind(0, index) || team.place().1 == 1 && sink.is_full() {
            end = first;
        }
        while team.any(first < end) {
            let mut left = match first < end {
                true if !is_zip => self.screen(first, end, &target.header().sketch),
                has_work => has_work.into(),
            };
            while team.any(left != 0) {
                let (mut query, mut pair, mut floor) = (index, [target; 2], IDLE);
                if left != 0 && !is_zip {
                    query = self.prepared.get((first + left.trailing_zeros()) as usize).index;
                }
                if left != 0 && sink.wants(query, index) {
                    (pair[0], floor) = (
                        Record::new(self.queries.sequences.get(query as usize)),
                        sink.floor(query),
                    );
                }
                let is_wanted = floor != IDLE;
                let score = self.judge.score(team, pair, floor, scratch);
                if is_wanted && team.place().0 == 0 {
                    let is_shown = !is_zip && !sink.matrix.is_empty();
                    sink.put_score(
                        query,
                        index,
                        if is_shown { self.judge.shown(score) } else { score },
                    );
                }
                left &= left.wrapping_sub(1);
            }
            first += 32;
        }
    }

    /// A bit for each of up to 32 queries from `first` that may reach its floor.
    #[inline(always)]
    unsafe fn screen(&self, first: u32, end: u32, target: &Sketch) -> u32 {
        let mut left = 0;
        for i in 0..32.min(end - first) {
            let query = self.prepared.get((first + i) as usize);
            left |= u32::from(self.judge.may_reach(&query.sketch, target, query.screen)) << i;
        }
        left
    }
}

/// Fills in what is prepared of each query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Prepare<J>(pub Work<J>);

impl<J: Judge> ForEach for Prepare<J> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let Work { judge, queries, prepared, sink, .. } = &self.0;
        let (index, text) = queries.get(i as u32);
        let sketch = Record::new(text).header().sketch;
        prepared.set(i, Query { sketch, index, screen: judge.screen(sink.floor(index)) });
    }
}

/// The kernel. Each thread is a team, or with `BLOCKS` each block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scoring<J, const BLOCKS: bool>(pub Launch<J>);

/// The work of one launch of [`Scoring`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Launch<J> {
    /// The pairs.
    pub work: Work<J>,
    /// `words` for each team.
    pub scratch: Span<u32>,
    /// See `scratch`.
    pub words: u32,
    /// The number of teams. Other threads only keep up with their warps.
    pub teams: u32,
    /// One counter, of the items that have been drawn. It starts at 0.
    pub drawn: Span<u32>,
    /// The first item of this launch.
    pub first: usize,
    /// Its number of items, which is under 2^31.
    pub items: u32,
}

impl<J: Judge, const BLOCKS: bool> Kernel for Scoring<J, BLOCKS> {
    #[inline(always)]
    unsafe fn run(&self, thread: &impl Thread) {
        let Launch { work, scratch, words, teams, drawn, first, items } = &self.0;
        if BLOCKS {
            thread.launch_bounds::<TEAM_THREADS, 1>();
            let (team, own) =
                (Block(thread), scratch.skip(thread.block_idx() as usize * *words as usize));
            loop {
                let [item, _] = team.lead(|| [atomic::fetch_add(drawn.at(0), 1), 0]);
                if item >= *items {
                    return;
                }
                work.item(&team, first + item as usize, false, Line::new(own, 1, *words));
            }
        }
        thread.launch_bounds::<LONE_THREADS, LONE_BLOCKS>();
        let (index, lane) =
            (thread.block_idx() * LONE_THREADS + thread.thread_idx(), thread.lane_id());
        let lanes = teams.saturating_sub(index - lane).min(WARP);
        let own = Line::new(scratch.skip(index.min(teams - 1) as usize), *teams, *words);
        while thread.any(lanes > 0) {
            let next = thread
                .shuffle(if lane == 0 { atomic::fetch_add(drawn.at(0), lanes) } else { 0 }, 0);
            if next >= *items {
                return;
            }
            let is_idle = lane >= lanes || next + lane >= *items;
            work.item(&Alone(thread), first + (next + lane).min(items - 1) as usize, is_idle, own);
        }
    }
}
