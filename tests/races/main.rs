//! loom explores the interleavings, and the stale reads, of the code that changes a list on the GPU.
//!
//! That code is compiled here again from its own files, down to the orderings in `device/atomic.rs`.
//! Only the atomic types under those are replaced.

mod shadow;
mod world;

#[path = "../../gpu-kernels/src/device"]
#[allow(dead_code, unsafe_op_in_unsafe_fn)]
mod device {
    pub mod atomic;

    pub use gpu_kernels::device::{Span, WARP};

    use crate::shadow::{AtomicU32, AtomicU64};
}

#[path = "../../gpu-kernels/src/skiplist"]
#[allow(dead_code, unsafe_op_in_unsafe_fn)]
mod skiplist {
    pub mod batch;
    pub use gpu_kernels::skiplist::high_water;
    pub mod layout;
    pub mod list;
    pub mod memory;
    pub mod model;
    pub mod node;
    pub mod occupancy;
    pub mod order;
    pub mod raw_view;
    pub mod tuning;
    pub mod update;
}

#[path = "../../gpu-kernels/src/key.rs"]
#[allow(dead_code, unexpected_cfgs)]
mod key;

#[path = "../../gpu-kernels/src/view.rs"]
#[allow(dead_code, unused_imports, unexpected_cfgs, unsafe_op_in_unsafe_fn)]
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use gpu_kernels::primitives;
use primitives::word::Word;
use view::Key;
use world::RaceStep::{self, Above, Get, Insert, Remove};
use world::{CodePath, StepOutcome, World, height_of_key};

/// A word that is its own key.
trait RaceKey: Word + Key<Word = Self> {}

impl RaceKey for u64 {}
impl RaceKey for u128 {}

/// Makes a test of each function for each width of key.
macro_rules! for_both_words {
    ($($name:ident,)*) => {$(
        mod $name {
            #[test]
            fn narrow() {
                super::$name::<u64>();
            }

            #[test]
            fn wide() {
                super::$name::<u128>();
            }
        }
    )*};
}

for_both_words!(
    pairs_in_a_mixed_batch,
    pairs_through_a_view,
    the_last_writer_wins,
    descents_through_towers_that_are_being_removed,
    three_operations,
    a_view_publishes_values,
    ordered_reads_through_a_view,
    a_head_that_empties_and_fills,
);

type Tree = BTreeMap<u64, u64>;

fn expected(tree: &mut Tree, i: usize, step: RaceStep) -> StepOutcome {
    match step {
        Insert(key) => tree.insert(key, i as u64).and(Some(0)),
        Remove(key) => tree.remove(&key).and(Some(0)),
        Get(key) => tree.get(&key).copied(),
        Above(key) => tree.range(key + 1..).next().map(|(&key, _)| key),
    }
}

/// Whether some order of the steps that are `left` to each thread gives their outcomes and these entries.
fn is_linearizable(
    tree: &Tree,
    left: &[&[(usize, RaceStep, StepOutcome)]],
    end: &[(u64, u64)],
) -> bool {
    let goes_next = |thread: usize| {
        let (Some((&(i, step, outcome), rest)), mut tree, mut left) =
            (left[thread].split_first(), tree.clone(), left.to_vec())
        else {
            return false;
        };
        left[thread] = rest;
        expected(&mut tree, i, step) == outcome && is_linearizable(&tree, &left, end)
    };
    if left.iter().all(|steps| steps.is_empty()) {
        tree.clone().into_iter().eq(end.iter().copied())
    } else {
        (0..left.len()).any(goes_next)
    }
}

/// Runs some `threads` on a list of the keys in `start`.
fn explore<W: RaceKey>(path: CodePath, learned: bool, start: &[u64], threads: &[&[RaceStep]]) {
    let steps = Vec::from_iter(start.iter().map(|&key| Insert(key)).chain(threads.concat()));
    let start = start.len();
    let lens = Vec::from_iter(threads.iter().map(|steps| steps.len()));
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(if threads.len() > 2 { 2 } else { 3 });
    builder.max_branches = 10_000;
    builder.check(move || {
        let world = Arc::new(World::<W>::new(path, learned, &steps));
        let mut tree = Tree::new();
        let mut next = start;
        (0..start).for_each(|i| assert_eq!(world.perform(i), expected(&mut tree, i, steps[i])));
        let spawn = |&len: &usize| {
            let world = world.clone();
            let own = Vec::from_iter((next..next + len).map(|i| (i, steps[i])));
            next += len;
            loom::thread::spawn(move || {
                Vec::from_iter(own.into_iter().map(|(i, step)| (i, step, world.perform(i))))
            })
        };
        let threads = Vec::from_iter(lens.iter().map(spawn));
        let outcomes = Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()));
        if path == CodePath::Inserts {
            (start..steps.len()).for_each(|i| _ = expected(&mut tree, i, steps[i]));
            assert_eq!(world.finish(), Vec::from_iter(tree), "the last value of a key wins");
        } else {
            let left = Vec::from_iter(outcomes.iter().map(Vec::as_slice));
            assert!(is_linearizable(&tree, &left, &world.finish()), "{path:?} {outcomes:?}");
        }
    });
}

/// Three ascending keys whose hashes give them this height.
fn keys_of_height<W: RaceKey>(height: u32) -> [u64; 3] {
    let mut keys = (1..).filter(|&key| height_of_key::<W>(key) == height);
    std::array::from_fn(|_| keys.next().unwrap())
}

fn pairs_of_operations<W: RaceKey>(path: CodePath) {
    for [a, b, c] in [0, 2].map(keys_of_height::<W>) {
        let race =
            |start: &[u64], first, second| explore::<W>(path, true, start, &[&[first], &[second]]);
        race(&[], Insert(a), Insert(a));
        race(&[], Insert(a), Insert(b));
        race(&[a], Insert(b), Get(b));
        race(&[a], Insert(b), Remove(b));
        race(&[a], Remove(a), Remove(a));
        race(&[a], Remove(a), Insert(a));
        race(&[a, c], Remove(a), Insert(b));
        race(&[a, c], Remove(c), Insert(b));
        race(&[a, b, c], Remove(a), Remove(b));
    }
}

fn pairs_in_a_mixed_batch<W: RaceKey>() {
    pairs_of_operations::<W>(CodePath::Mixed);
}

fn pairs_through_a_view<W: RaceKey>() {
    pairs_of_operations::<W>(CodePath::View);
}

fn the_last_writer_wins<W: RaceKey>() {
    let [a, b, _] = keys_of_height::<W>(0);
    explore::<W>(CodePath::Inserts, true, &[], &[&[Insert(0)], &[Insert(a)]]);
    explore::<W>(CodePath::Inserts, true, &[], &[&[Insert(b)], &[Insert(a)]]);
    explore::<W>(CodePath::Inserts, true, &[], &[&[Insert(0)], &[Insert(0)]]);
    explore::<W>(CodePath::Inserts, true, &[a], &[&[Insert(b), Insert(a)], &[Insert(b)]]);
    explore::<W>(CodePath::Inserts, true, &[a], &[&[Insert(a), Insert(0)], &[Insert(a)]]);
}

fn descents_through_towers_that_are_being_removed<W: RaceKey>() {
    let [a, b, _] = keys_of_height::<W>(1);
    for path in [CodePath::Mixed, CodePath::View] {
        explore::<W>(path, false, &[a, b], &[&[Remove(a)], &[Get(b)]]);
        explore::<W>(path, false, &[a], &[&[Remove(a)], &[Insert(b)]]);
    }
}

fn three_operations<W: RaceKey>() {
    let [a, b, _] = keys_of_height::<W>(1);
    explore::<W>(CodePath::Mixed, true, &[a], &[&[Remove(a)], &[Insert(a)], &[Get(a)]]);
    explore::<W>(CodePath::View, true, &[], &[&[Insert(a)], &[Remove(a)], &[Insert(a)]]);
    explore::<W>(CodePath::View, true, &[a], &[&[Remove(a)], &[Insert(b)], &[Get(b)]]);
}

/// Whoever sees a value sees what its writer did before.
fn a_view_publishes_values<W: RaceKey>() {
    let [a, _, _] = keys_of_height::<W>(0);
    explore::<W>(CodePath::View, true, &[a], &[&[Insert(0), Insert(a)], &[Get(a), Get(0)]]);
    explore::<W>(CodePath::View, true, &[a], &[&[Insert(0), Remove(a)], &[Get(a), Get(0)]]);
}

/// A thread finds its own insert in order, even if another has only half recorded that its head has nodes.
fn ordered_reads_through_a_view<W: RaceKey>() {
    let [a, b, _] = keys_of_height::<W>(0);
    explore::<W>(CodePath::View, true, &[], &[&[Insert(b)], &[Insert(a), Above(0)]]);
    explore::<W>(CodePath::View, true, &[], &[&[Insert(a)], &[Above(0)]]);
    explore::<W>(CodePath::View, true, &[a, b], &[&[Remove(a)], &[Above(0)]]);
    explore::<W>(CodePath::View, true, &[a], &[&[Remove(a)], &[Above(0)]]);
}

/// A head is emptied while it gains a key, and the inserter must still find that in order.
fn a_head_that_empties_and_fills<W: RaceKey>() {
    let [a, b, c] = keys_of_height::<W>(0);
    explore::<W>(CodePath::View, true, &[b], &[&[Remove(b)], &[Insert(a), Above(0)]]);
    explore::<W>(CodePath::View, true, &[b], &[&[Remove(b)], &[Insert(c), Above(b)]]);
}
