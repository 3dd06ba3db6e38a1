//! A small list whose words loom watches, and the ways in which kernels change it.

use std::ops::Bound::Excluded;

use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable};
use crate::primitives::key_column::KeyColumn;
use crate::primitives::scan::Scan;
use crate::primitives::word::Word;
use crate::skiplist::batch::{
    ChangeBatch, Commit, GET, INSERT, ListDeferred, LogEntry, MIXED, REMOVE,
};
use crate::skiplist::high_water::HighWaterMark;
use crate::skiplist::layout::{END, LEVELS, MARK, SkipList, Tower, height_of, tower_of};
use crate::skiplist::model::Model;
use crate::skiplist::node::Node;
use crate::skiplist::occupancy::Occupancy;
use crate::skiplist::raw_view::{DRAWN, LOG_LEN, RawView};
use crate::skiplist::update::{FastPath, SlowPath, SlowPathRound};
use crate::view::{Key, SkipMapViewMut};

/// Nodes with a tower record each.
const NODES: [u32; 5] = [1, 17, 33, 49, 65];
/// Key 0 has the first slot, and every other key the last, whose first key gets a tower. The two are in
/// different words of the occupancy.
const SLOTS: usize = 48;
const STEPS: usize = NODES.len();

#[derive(Clone, Copy, Debug)]
pub enum RaceStep {
    /// Its value is its index among all steps.
    Insert(u64),
    Remove(u64),
    Get(u64),
    /// The successor. Only a view has it.
    Above(u64),
}

/// Whether a step found something, and for a `Get` its value or for an `Above` its key.
pub type StepOutcome = Option<u64>;

/// The code that runs the steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CodePath {
    Inserts,
    Mixed,
    View,
}

/// The steps name their keys by numbers. A wide key has its number in both halves, so that a read of
/// half a key would be noticed.
fn word<W: Word>(number: u64) -> W {
    W::join(number, number)
}

/// The height that a key's hash gives it.
pub fn height_of_key<W: Word>(number: u64) -> u32 {
    height_of(word::<W>(number).hash(0) as u32)
}

#[repr(C)]
struct WorldMemory<W> {
    towers: [Tower<W>; 6],
    nodes: [Node<W>; 66],
    table: [W; 3],
    keys: [W; STEPS],
    values: [u64; STEPS],
    found_values: [u64; STEPS],
    log: [LogEntry; STEPS],
    heads: [u32; SLOTS],
    upper: [u32; 8 + LEVELS as usize],
    occupancy: [u32; 3],
    counts: [u32; 3],
    counters: [u32; LOG_LEN + 1],
    reserved: [u32; STEPS],
    codes: [u8; STEPS],
    found: [bool; STEPS],
}

/// `W` is `u64` or `u128`, which are their own words.
pub struct World<W> {
    batch: ChangeBatch<W>,
    path: CodePath,
    steps: Vec<RaceStep>,
    _memory: Vec<WorldMemory<W>>,
}

fn span<T: Copy>(items: &mut [T]) -> Span<T> {
    Span::new(items.as_mut_ptr(), items.len())
}

fn words<T: Copy>(span: Span<T>) -> impl Iterator<Item = usize> {
    (span.start().addr()..).step_by(4).take(span.len() * size_of::<T>() / 4)
}

impl<W: Word + Key<Word = W>> World<W> {
    /// Unless it is `learned`, every search descends.
    pub fn new(path: CodePath, learned: bool, steps: &[RaceStep]) -> Self {
        // SAFETY: it is all numbers.
        let mut owner: Vec<WorldMemory<W>> = vec![unsafe { std::mem::zeroed() }];
        let memory = &mut owner[0];
        memory.table = [0, 1, 1].map(word);
        memory.reserved = NODES;
        for (i, &step) in steps.iter().enumerate() {
            memory.values[i] = i as u64;
            (memory.codes[i], memory.keys[i]) = match step {
                RaceStep::Insert(key) => (INSERT, word(key)),
                RaceStep::Remove(key) => (REMOVE, word(key)),
                RaceStep::Get(key) | RaceStep::Above(key) => (GET, word(key)),
            };
        }
        let table = span(&mut memory.table);
        let segments = learned.into();
        let list = SkipList {
            nodes: span(&mut memory.nodes),
            towers: span(&mut memory.towers),
            heads: span(&mut memory.heads),
            upper: span(&mut memory.upper),
            occupancy: Occupancy {
                words: span(&mut memory.occupancy),
                first_leaf: Occupancy::shape(SLOTS).0,
                counts: if path == CodePath::View { span(&mut memory.counts) } else { Span::EMPTY },
            },
            model: Model {
                table,
                detail: Span::EMPTY,
                segments,
                knots: 2,
                detail_bits: 0,
                scale: Model::<W>::scale(SLOTS, 1),
            },
            salt: 0,
        };
        let batch = ChangeBatch {
            list,
            codes: span(&mut memory.codes),
            keys: KeyColumn::encoded(span(&mut memory.keys)),
            values: Column::plain(span(&mut memory.values)),
            reserved: span(&mut memory.reserved),
            assignments: Span::EMPTY,
            log: span(&mut memory.log),
            counters: span(&mut memory.counters),
            found: span(&mut memory.found),
            found_values: Column::plain(span(&mut memory.found_values)),
            first_sequence: 1,
            len: steps.len(),
            code: if path == CodePath::Inserts { INSERT } else { MIXED },
        };
        let nodes = NODES.iter().flat_map(|&node| words(list.nodes.part(node as usize, 1)));
        // No tower here is taller than 3.
        let towers = (1..=STEPS)
            .flat_map(|tower| words(list.towers.part(tower, 1)).take(size_of::<W>() / 4 + 5));
        let heads = [
            list.heads.part(0, 1),
            list.heads.skip(SLOTS - 1),
            list.upper,
            list.occupancy.words,
            list.occupancy.counts,
            batch.counters,
        ];
        crate::shadow::watch(nodes.chain(towers).chain(heads.into_iter().flat_map(words)));
        Self { batch, path, steps: steps.to_vec(), _memory: owner }
    }

    fn raw_view(&self) -> RawView<W> {
        let ChangeBatch { list, reserved, log, counters, first_sequence, .. } = self.batch;
        RawView {
            list,
            reserved,
            log,
            counters,
            first_sequence,
            mark: HighWaterMark::NONE,
            is_on_gpu: false,
        }
    }

    /// The inserts of a batch have no outcome.
    pub fn perform(&self, i: usize) -> StepOutcome {
        // SAFETY: the memory is the world's, and each step runs once.
        unsafe {
            if self.path == CodePath::View {
                let view = SkipMapViewMut::<W, u64>::of(self.raw_view());
                return match self.steps[i] {
                    RaceStep::Insert(key) => {
                        (!view.insert(word(key), i as u64).unwrap()).then_some(0)
                    }
                    RaceStep::Remove(key) => view.remove(word(key)).then_some(0),
                    RaceStep::Get(key) => view.get(word(key)),
                    RaceStep::Above(key) => {
                        view.successor(Excluded(word(key))).map(|(key, _)| key.low())
                    }
                };
            }
            let batch = self.batch;
            let mut pending = [i as u32];
            let table = &batch.list.model.table;
            match self.path {
                CodePath::Inserts => {
                    FastPath::<INSERT, W>(batch).act(i, FastPath::<INSERT, W>(batch).find(i, table))
                }
                _ => FastPath::<MIXED, W>(batch).act(i, FastPath::<MIXED, W>(batch).find(i, table)),
            }
            // On a GPU this waits for the next launch, which only rules interleavings out.
            if (ListDeferred { log: batch.log, pending: Span::EMPTY }).count(i) == 1 {
                let round = SlowPathRound {
                    pending: span(&mut pending),
                    pending_count: Span::EMPTY,
                    most: 0,
                    threads: 0,
                    first: 0,
                    stride: 1,
                    count: 1,
                };
                SlowPath { batch, round }.item(0);
            }
            batch.found.get(i).then(|| batch.found_values.get(i))
        }
    }

    /// Commits the log, checks the structure, and returns the entries.
    pub fn finish(&self) -> Vec<(u64, u64)> {
        let ChangeBatch { list, log, values, first_sequence, counters, .. } = self.batch;
        let mut returned = [END; STEPS];
        // SAFETY: the memory is the world's, and all threads have ended.
        unsafe {
            let inserts =
                self.steps.iter().filter(|step| matches!(step, RaceStep::Insert(_))).count();
            let (log, drawn) = match self.path {
                CodePath::View => {
                    (log.part(0, counters.get(LOG_LEN) as usize), counters.get(DRAWN) as usize)
                }
                _ => (log.part(0, self.steps.len()), inserts),
            };
            let commit = Commit {
                list,
                log,
                values,
                first_sequence,
                taken: span(&mut returned),
                counters: Span::EMPTY,
            };
            let freed = (0..log.len()).fold(0, |before, i| {
                commit.emit(i, before, commit.count(i));
                before + commit.count(i)
            });
            let nodes = [0, SLOTS as u32 - 1].map(|slot| self.check_head(slot)).concat();
            assert_eq!(
                nodes.len() + freed as usize,
                drawn,
                "each node is either linked or returned"
            );
            assert!(nodes.iter().all(|node| !returned.contains(node)));
            nodes
                .iter()
                .map(|&node| ((*list.node(node)).key.low(), (*list.node(node)).value))
                .collect()
        }
    }

    /// The nodes of a slot, after checking that each level is unmarked and complete.
    unsafe fn check_head(&self, slot: u32) -> Vec<u32> {
        let list = &self.batch.list;
        // SAFETY: the caller's contract.
        unsafe {
            let level = |level: u32| {
                let next = |&at: &u32| (at != END && at & MARK == 0).then(|| *list.link(level, at));
                let mut links =
                    Vec::from_iter(std::iter::successors(Some(*list.head_link(level, slot)), next));
                assert_eq!(links.pop(), Some(END), "nothing marked is reachable in level {level}");
                links
            };
            let nodes = level(0);
            let has_hashed_height = |&&node: &&u32| {
                let Node { key, height, .. } = *list.node(node);
                height == height_of_key::<W>(key.low())
            };
            if self.path == CodePath::Inserts {
                let hashed = nodes.iter().filter(has_hashed_height).count();
                assert!(hashed + 1 >= nodes.len(), "only one node has its slot's height");
            }
            for upper in 1..=3 {
                let tall = nodes.iter().filter(|&&node| (*list.node(node)).height >= upper);
                let towers =
                    level(upper).into_iter().filter(|&tower| (*list.tower(tower)).slot == slot);
                assert!(
                    towers.eq(tall.map(|&node| tower_of(node))),
                    "level {upper} has the tall nodes"
                );
            }
            let root = list.occupancy.words.get(0);
            let word = list.occupancy.words.get(1 + slot as usize / 32);
            assert_eq!(
                [root >> (slot / 32) & 1, word >> (slot % 32) & 1],
                [u32::from(!nodes.is_empty()); 2],
                "occupancy is exact"
            );
            if self.path == CodePath::View {
                let count = list.occupancy.counts.get(1 + slot as usize / 32);
                assert_eq!(count, u32::from(!nodes.is_empty()), "the count of heads is exact");
            }
            nodes
        }
    }
}
