//! A small list whose words loom watches, and the ways in which kernels change it.

use std::ops::Bound::Excluded;

use crate::device::Span;
use crate::primitives::column::Column;
use crate::primitives::each::{ForEach, ForEachWithTable};
use crate::primitives::scan::Scan;
use crate::skiplist::batch::{Batch, GET, INSERT, ListDeferred, MIXED, REMOVE, Receipt, Settle};
use crate::skiplist::layout::{END, LEVELS, MARK, SkipList, Tower, tower_of};
use crate::skiplist::loan::{DRAWN, Loan, RECEIPTS};
use crate::skiplist::model::Model;
use crate::skiplist::node::Node;
use crate::skiplist::occupancy::Occupancy;
use crate::skiplist::update::{Quick, Round, Thorough};
use crate::view::SkipMapViewMut;

/// Nodes with a tower record each.
const NODES: [u32; 5] = [1, 17, 33, 49, 65];
/// Key 0 has the first rank, and every other key the last, whose first key gets a tower. The two are in
/// different words of the occupancy.
const RANKS: usize = 48;
const STEPS: usize = NODES.len();

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Its value is its index among all steps.
    Insert(u64),
    Remove(u64),
    Get(u64),
    /// The successor. Only a view has it.
    Above(u64),
}

/// Whether a step found something, and for a `Get` its value or for an `Above` its key.
pub type Outcome = Option<u64>;

/// The code that runs the steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Inserts,
    Mixed,
    View,
}

#[repr(C)]
struct Memory {
    towers: [Tower; 6],
    nodes: [Node; 66],
    table: [u64; 3],
    keys: [u64; STEPS],
    values: [u64; STEPS],
    found_values: [u64; STEPS],
    receipts: [Receipt; STEPS],
    heads: [u32; RANKS],
    upper: [u32; 8 + LEVELS as usize],
    occupancy: [u32; 3],
    counters: [u32; RECEIPTS + 1],
    reserved: [u32; STEPS],
    codes: [u8; STEPS],
    found: [bool; STEPS],
}

pub struct World {
    batch: Batch,
    route: Route,
    steps: Vec<Step>,
    _memory: Vec<Memory>,
}

fn span<T: Copy>(items: &mut [T]) -> Span<T> {
    Span::new(items.as_mut_ptr(), items.len())
}

fn words<T: Copy>(span: Span<T>) -> impl Iterator<Item = usize> {
    (span.start().addr()..).step_by(4).take(span.len() * size_of::<T>() / 4)
}

impl World {
    /// Unless it is `learned`, every search descends.
    pub fn new(route: Route, learned: bool, steps: &[Step]) -> Self {
        // SAFETY: it is all numbers.
        let mut owner: Vec<Memory> = vec![unsafe { std::mem::zeroed() }];
        let memory = &mut owner[0];
        (memory.table, memory.reserved) = ([0, 1, 1], NODES);
        for (i, &step) in steps.iter().enumerate() {
            memory.values[i] = i as u64;
            (memory.codes[i], memory.keys[i]) = match step {
                Step::Insert(key) => (INSERT, key),
                Step::Remove(key) => (REMOVE, key),
                Step::Get(key) | Step::Above(key) => (GET, key),
            };
        }
        let (table, segments) = (span(&mut memory.table), learned.into());
        let list = SkipList {
            nodes: span(&mut memory.nodes),
            towers: span(&mut memory.towers),
            heads: span(&mut memory.heads),
            upper: span(&mut memory.upper),
            occupancy: Occupancy {
                words: span(&mut memory.occupancy),
                first_leaf: Occupancy::shape(RANKS).0,
            },
            model: Model {
                table,
                detail: Span::EMPTY,
                segments,
                knots: 2,
                detail_bits: 0,
                scale: Model::scale(RANKS, 1),
            },
            salt: 0,
        };
        let batch = Batch {
            list,
            codes: span(&mut memory.codes),
            keys: Column::plain(span(&mut memory.keys)),
            values: Column::plain(span(&mut memory.values)),
            reserved: span(&mut memory.reserved),
            tickets: Span::EMPTY,
            receipts: span(&mut memory.receipts),
            counters: span(&mut memory.counters),
            found: span(&mut memory.found),
            found_values: Column::plain(span(&mut memory.found_values)),
            first_bid: 1,
            len: steps.len(),
            code: if route == Route::Inserts { INSERT } else { MIXED },
        };
        let nodes = NODES.iter().flat_map(|&node| words(list.nodes.part(node as usize, 1)));
        // No tower here is taller than 3.
        let towers = (1..=STEPS).flat_map(|tower| words(list.towers.part(tower, 1)).take(7));
        let heads = [
            list.heads.part(0, 1),
            list.heads.skip(RANKS - 1),
            list.upper,
            list.occupancy.words,
            batch.counters,
        ];
        crate::shadow::watch(nodes.chain(towers).chain(heads.into_iter().flat_map(words)));
        Self { batch, route, steps: steps.to_vec(), _memory: owner }
    }

    fn loan(&self) -> Loan {
        let Batch { list, reserved, receipts, counters, first_bid, .. } = self.batch;
        Loan { list, reserved, receipts, counters, first_bid, is_on_gpu: false }
    }

    /// The inserts of a batch have no outcome.
    pub fn perform(&self, i: usize) -> Outcome {
        // SAFETY: the memory is the world's, and each step runs once.
        unsafe {
            if self.route == Route::View {
                let view = SkipMapViewMut::<u64, u64>::of(self.loan());
                return match self.steps[i] {
                    Step::Insert(key) => (!view.insert(key, i as u64).unwrap()).then_some(0),
                    Step::Remove(key) => view.remove(key).then_some(0),
                    Step::Get(key) => view.get(key),
                    Step::Above(key) => view.successor(Excluded(key)).map(|(key, _)| key),
                };
            }
            let (batch, mut pending) = (self.batch, [i as u32]);
            let table = &batch.list.model.table;
            match self.route {
                Route::Inserts => {
                    Quick::<INSERT>(batch).act(i, Quick::<INSERT>(batch).find(i, table))
                }
                _ => Quick::<MIXED>(batch).act(i, Quick::<MIXED>(batch).find(i, table)),
            }
            // On a GPU this waits for the next launch, which only rules interleavings out.
            if (ListDeferred { receipts: batch.receipts, pending: Span::EMPTY }).count(i) == 1 {
                let round = Round {
                    pending: span(&mut pending),
                    passed_on: Span::EMPTY,
                    most: 0,
                    threads: 0,
                    first: 0,
                    stride: 1,
                    count: 1,
                };
                Thorough { batch, round }.item(0);
            }
            batch.found.get(i).then(|| batch.found_values.get(i))
        }
    }

    /// Settles the receipts, checks the structure, and returns the entries.
    pub fn finish(&self) -> Vec<(u64, u64)> {
        let (Batch { list, receipts, values, first_bid, counters, .. }, mut returned) =
            (self.batch, [END; STEPS]);
        // SAFETY: the memory is the world's, and all threads have ended.
        unsafe {
            let inserts = self.steps.iter().filter(|step| matches!(step, Step::Insert(_))).count();
            let (receipts, drawn) = match self.route {
                Route::View => (
                    receipts.part(0, counters.get(RECEIPTS) as usize),
                    counters.get(DRAWN) as usize,
                ),
                _ => (receipts.part(0, self.steps.len()), inserts),
            };
            let settle = Settle {
                list,
                receipts,
                values,
                first_bid,
                taken: span(&mut returned),
                counters: Span::EMPTY,
            };
            let freed = (0..receipts.len()).fold(0, |before, i| {
                settle.emit(i, before, settle.count(i));
                before + settle.count(i)
            });
            let nodes = [0, RANKS as u32 - 1].map(|rank| self.check_head(rank)).concat();
            assert_eq!(
                nodes.len() + freed as usize,
                drawn,
                "each node is either linked or returned"
            );
            assert!(nodes.iter().all(|node| !returned.contains(node)));
            nodes.iter().map(|&node| ((*list.node(node)).key, (*list.node(node)).value)).collect()
        }
    }

    /// The nodes of a rank, after checking that each level is unmarked and complete.
    unsafe fn check_head(&self, rank: u32) -> Vec<u32> {
        let list = &self.batch.list;
        // SAFETY: the caller's contract.
        unsafe {
            let level = |level: u32| {
                let next = |&at: &u32| (at != END && at & MARK == 0).then(|| *list.link(level, at));
                let mut links =
                    Vec::from_iter(std::iter::successors(Some(*list.head_link(level, rank)), next));
                assert_eq!(links.pop(), Some(END), "nothing marked is reachable in level {level}");
                links
            };
            let nodes = level(0);
            for upper in 1..=3 {
                let tall = nodes.iter().filter(|&&node| (*list.node(node)).height >= upper);
                let towers =
                    level(upper).into_iter().filter(|&tower| (*list.tower(tower)).rank == rank);
                assert!(
                    towers.eq(tall.map(|&node| tower_of(node))),
                    "level {upper} has the tall nodes"
                );
            }
            let (root, word) =
                (list.occupancy.words.get(0), list.occupancy.words.get(1 + rank as usize / 32));
            assert_eq!(
                [root >> (rank / 32) & 1, word >> (rank % 32) & 1],
                [u32::from(!nodes.is_empty()); 2],
                "occupancy is exact"
            );
            nodes
        }
    }
}
