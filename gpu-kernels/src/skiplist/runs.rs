//! Parallel range scans by recursive splitting.
//!
//! A *run* is a stretch of consecutive nodes that one thread walks. Each range starts as one run. A
//! thread counts its run's nodes, and gives up after a budget of them. A run that proves longer is
//! split, and its parts are counted in the next launch. It is split evenly by slot, or at towers if all
//! its nodes share one head. Only runs that have proved long are split, so the work is proportional to
//! the size of the ranges.

use super::layout::{END, LEVELS, SkipList};
use super::list::SearchKey;
use super::order::ListCursor;
use super::query::EntryColumns;
use super::ranges::RangeBatch;
use super::tuning::{
    MOST_PARTS, PROBED_NODES, RUN_SLOTS, SPLITTING_TOWERS, WALKED_NODES, WRITE_GROUP,
};
use crate::device::{Span, atomic, unroll};
use crate::primitives::each::ForEach;
use crate::primitives::segment_of;
use crate::primitives::word::Word;

/// The consecutive nodes from `start`, up to the key `last` and the slot `last_slot`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NodeRun<W> {
    start: ListCursor,
    last: W,
    range: usize,
    last_slot: u32,
    /// The number of its nodes or, if it is too long, of those that were walked.
    count: u32,
    /// If it is to be split at towers: the first of them.
    tower: u32,
    /// The level of those towers. Otherwise [`BY_SLOT`] if it is to be split by slot, or [`MEASURED`]
    /// if it is short enough.
    level: u32,
}

const BY_SLOT: u32 = 0;
const MEASURED: u32 = u32::MAX;

impl<W: Word> NodeRun<W> {
    #[inline(always)]
    fn slots(&self) -> u32 {
        self.last_slot - self.start.slot + 1
    }

    /// How many nodes to walk before splitting the run. That is few if it has many slots, and so is
    /// likely to be long.
    #[inline(always)]
    fn budget(&self) -> u32 {
        if self.slots() > 2 * WALKED_NODES { PROBED_NODES } else { WALKED_NODES }
    }

    /// Cuts the run into `parts` with equally many slots, and returns number `part`.
    #[inline(always)]
    fn part_by_slot(self, part: u64, parts: u64) -> Self {
        // Each part but the first starts at the end of the previous part's last slot.
        let end =
            |part: u64| self.start.slot + (part * u64::from(self.slots()) / parts.max(1)) as u32;
        let start =
            if part == 0 { self.start } else { ListCursor { node: END, slot: end(part) - 1 } };
        Self { start, last_slot: end(part + 1) - 1, ..self }
    }
}

/// The runs of a batch of ranges, in order. Each range has at least one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NodeRuns<W> {
    /// The list.
    pub list: SkipList<W>,
    /// The ranges.
    pub ranges: RangeBatch<W>,
    /// The runs.
    pub runs: Span<NodeRun<W>>,
    /// The number of nodes in each run, and a spare element. The host's prefix sum turns them into
    /// offsets.
    pub counts: Span<u64>,
    /// The number of parts into which each run is to be split, and a spare element.
    pub parts: Span<u64>,
    /// One zeroed word, which is set if some run is too long.
    pub too_long: Span<u32>,
}

impl<W: Word> NodeRuns<W> {
    #[inline(always)]
    unsafe fn record(&self, i: usize, run: NodeRun<W>, parts: u32) {
        self.runs.set(i, run);
        self.counts.set(i, run.count.into());
        self.parts.set(i, parts.into());
    }

    /// Counts up to `most` nodes of a run, and stores it as run `i`. If it has more than `budget`, this
    /// also decides how it is to be split.
    #[inline(always)]
    unsafe fn measure(&self, i: usize, mut run: NodeRun<W>, budget: u32, most: u32) {
        let list = self.list.at_rest();
        let mut cursor = run.start;
        let mut parts = 1;
        run.count = 0;
        run.level = MEASURED;
        while run.count < most
            && run.count <= budget
            && let Some((node, key)) = list.next(&mut cursor, run.last_slot)
            && key <= run.last
        {
            if run.count == 0 {
                run.start = ListCursor { node, slot: cursor.slot };
            }
            run.count += 1;
        }
        if run.count > budget {
            atomic::raise(self.too_long.at(0));
            if run.slots() == 1 {
                parts = self.choose_splitting_towers(&mut run);
            } else {
                run.level = BY_SLOT;
                parts = (run.slots() / RUN_SLOTS).clamp(RUN_SLOTS, MOST_PARTS).min(run.slots());
            }
        }
        self.record(i, run, parts);
    }

    /// Chooses the towers at which to split a run that has one head: those of the highest level in which
    /// the run has enough. Stores that level and the first tower in `run`, and returns the number of parts.
    #[inline(always)]
    unsafe fn choose_splitting_towers(&self, run: &mut NodeRun<W>) -> u32 {
        let list = self.list.at_rest();
        // A run that is too long has a second key, so this addition cannot overflow.
        let target = SearchKey { key: list.key(run.start.node) + W::ONE, slot: run.start.slot };
        let mut level = LEVELS;
        let mut before = END;
        loop {
            // A walk of any length cannot fail in a list at rest.
            let place = list.walk(level, before, target, u32::MAX).unwrap_unchecked();
            let mut tower = place.at;
            let mut parts = 1;
            while tower != END && parts < MOST_PARTS {
                let record = self.list.tower(tower);
                if (*record).key > run.last || (*record).slot > run.last_slot {
                    break;
                }
                tower = *self.list.link(level, tower);
                parts += 1;
            }
            if parts > SPLITTING_TOWERS || level == 1 {
                run.level = level;
                run.tower = place.at;
                return parts;
            }
            level -= 1;
            before = list.step_down(level, place.before, target);
        }
    }

    /// The offsets at which the nodes of a range start and end. The counts must have become offsets.
    #[inline(always)]
    unsafe fn extent(&self, range: usize) -> (u64, u64) {
        let first_of = |range: usize| match self.ranges.len {
            len if len == self.runs.len() || range == 0 => range,
            len if range == len => self.runs.len(),
            _ => self.runs.partition_point(|run| run.range < range),
        };
        (self.counts.get(first_of(range)), self.counts.get(first_of(range + 1)))
    }

    /// How many entries of the same range are output before those of run `i`. The counts must have
    /// become offsets.
    #[inline(always)]
    unsafe fn position(&self, i: usize) -> u64 {
        let (first, end) = self.extent((*self.runs.at(i)).range);
        if self.ranges.descending {
            end - self.counts.get(i + 1)
        } else {
            self.counts.get(i) - first
        }
    }
}

/// Makes the first run of each range, and counts its nodes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SeedRuns<W> {
    /// Receives the runs.
    pub runs: NodeRuns<W>,
    /// Whether the limit is so low that one thread walks each range to its end, and nothing is split.
    pub walks: bool,
}

impl<W: Word> ForEach for SeedRuns<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let NodeRuns { list, ranges, .. } = &self.runs;
        let start = ListCursor { node: END, slot: 0 };
        let mut run = NodeRun {
            start,
            last: W::ZERO,
            range: i,
            last_slot: 0,
            count: 0,
            tower: END,
            level: MEASURED,
        };
        let Some((first, last)) = ranges.bounds(i) else { return self.runs.record(i, run, 1) };
        let mut target = list.target(last);
        run.last = last;
        run.last_slot = target.slot;
        if self.walks && ranges.descending {
            while run.count < ranges.limit
                && let Some(cursor) = list.at_rest().previous(target, run.count == 0)
                && let key = list.at_rest().key(cursor.node)
                && key >= first
            {
                run.start = cursor;
                run.count += 1;
                target = SearchKey { key, slot: cursor.slot };
            }
            return self.runs.record(i, run, 1);
        }
        run.start = list.at_rest().seek(list.target(first), true);
        let budget = if self.walks { u32::MAX } else { run.budget() };
        let most = if self.walks { ranges.limit } else { u32::MAX };
        self.runs.measure(i, run, budget, most);
    }
}

/// Drops the runs that lie beyond their range's limit, by giving them no parts. The counts must have
/// become offsets, and the parts must not have.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrimRuns<W>(pub NodeRuns<W>);

impl<W: Word> ForEach for TrimRuns<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        if self.0.position(i) >= self.0.ranges.limit.into() {
            self.0.parts.set(i, 0);
        }
    }
}

/// Splits the runs that are too long, and counts the nodes of their parts, with an item for each part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SplitRuns<W> {
    /// The runs to split.
    pub whole: Span<NodeRun<W>>,
    /// The index of each run's first part, followed by the total number of parts.
    pub offsets: Span<u64>,
    /// Receives the parts.
    pub runs: NodeRuns<W>,
}

impl<W: Word> ForEach for SplitRuns<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = &self.runs.list;
        let whole = segment_of(self.offsets, i as u64);
        let mut run = self.whole.get(whole);
        let first = self.offsets.get(whole);
        let part = i as u64 - first;
        let parts = self.offsets.get(whole + 1) - first;
        let budget = match run.level {
            MEASURED => return self.runs.record(i, run, 1),
            BY_SLOT => {
                // A run with few slots can be too long only because of a crowded head, so its parts
                // give up early.
                let has_crowd = run.slots() <= RUN_SLOTS;
                run = run.part_by_slot(part, parts);
                if has_crowd { 2 * PROBED_NODES } else { run.budget() }
            }
            level => {
                let mut tower = run.tower;
                for _ in 0..part {
                    run.start.node = (*list.tower(tower)).owner;
                    tower = *list.link(level, tower);
                }
                if part + 1 < parts {
                    run.last = (*list.tower(tower)).key - W::ONE;
                }
                // A part between two towers of level 1 cannot be split again, so its budget is
                // unlimited.
                match level {
                    1 => u32::MAX,
                    2 | 3 => 2 * WALKED_NODES,
                    _ => PROBED_NODES,
                }
            }
        };
        self.runs.measure(i, run, budget, u32::MAX);
    }
}

/// Computes the size of each range from its runs, whose counts must have become offsets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumRuns<W> {
    /// The runs.
    pub runs: NodeRuns<W>,
    /// Receives the size of each range, within the limit.
    pub sizes: Span<u64>,
}

impl<W: Word> ForEach for SumRuns<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let (first, end) = self.runs.extent(i);
        self.sizes.set(i, (end - first).min(self.runs.ranges.limit.into()));
    }
}

/// Copies the entries of each run to the output. The counts must have become offsets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CopyRuns<W> {
    /// The runs.
    pub runs: NodeRuns<W>,
    /// Where each range starts in the output.
    pub offsets: Span<u64>,
    /// Receives the entries.
    pub output: EntryColumns<W>,
}

impl<W: Word> ForEach for CopyRuns<W> {
    #[inline(always)]
    unsafe fn item(&self, i: usize) {
        let list = self.runs.list.at_rest();
        let run = self.runs.runs.get(i);
        let position = self.runs.position(i);
        let wanted =
            u64::from(self.runs.ranges.limit).saturating_sub(position).min(run.count.into());
        let start = self.offsets.get(run.range);
        let mut at = (start + position) as usize;
        let end = (start + position + wanted) as usize;
        let mut cursor = run.start;
        if self.runs.ranges.descending {
            for behind in (0..if at < end { run.count as usize } else { 0 }).rev() {
                if let Some((node, key)) = list.next(&mut cursor, u32::MAX)
                    && at + behind < end
                {
                    self.output.keys.set(at + behind, key);
                    self.output.values.set(at + behind, list.value(node));
                }
            }
            return;
        }
        while at < end {
            // Entries are written a whole memory sector at a time. A sector that is written an entry at
            // a time, with a cache miss between entries, is evicted half written and must be read back.
            let count = (WRITE_GROUP - at % WRITE_GROUP).min(end - at);
            let mut keys = [W::ZERO; WRITE_GROUP];
            let mut values = [0; WRITE_GROUP];
            for _ in 0..count {
                unroll!(4: k < WRITE_GROUP - 1 => { (keys[k], values[k]) = (keys[k + 1], values[k + 1]) });
                if let Some((node, key)) = list.next(&mut cursor, u32::MAX) {
                    keys[WRITE_GROUP - 1] = key;
                    values[WRITE_GROUP - 1] = list.value(node);
                }
                at += 1;
            }
            self.output.keys.set_last(at, count, &keys);
            self.output.values.set_last(at, count, &values);
        }
    }
}
