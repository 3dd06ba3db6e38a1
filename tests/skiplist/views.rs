//! A user's kernels agree with `BTreeMap`, and leave the map whole.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use view_kernels::{Answer, Call, Calls, FULL, Numbered, ViewJob, answer, digest, flag};
use warpwright::Device;
use warpwright::skiplist::view::{Mode, SkipMapView};
use warpwright::skiplist::{Heights, Key, MAX_LEN, Pair, SkipMap, SkipOptions, SkipSet};

use crate::rig::{Rig, refusal, rng};
use fixtures::keys::generate;
use fixtures::launch::{GpuArray, ViewKernels};

on_every_backend!(
    histories,
    readers_among_writers,
    hot_keys_add_up,
    a_full_pool_is_reported,
    values_raise_the_next_number,
    the_model_follows,
    a_loan_without_room_only_removes
);

type Map = SkipMap<u64, u64>;
type Tree = BTreeMap<u64, u64>;

/// Makes all calls at once: in a kernel, or on the host's threads.
fn perform<'a, K: Key, M: Mode + Sync>(
    map: SkipMapView<'a, K, u64, M>,
    calls: &[Call],
) -> Vec<Answer>
where
    Calls<'a, K, M>: ViewJob,
{
    let mut answers = vec![[0; 3]; calls.len()];
    if map.is_on_gpu() {
        let kernels = ViewKernels::load();
        let calls = GpuArray::new(calls);
        let on_gpu = GpuArray::new(&answers);
        // SAFETY: there is an answer for each call, and the download waits for the kernel.
        unsafe { kernels.launch(Calls { map, calls: calls.0, answers: on_gpu.0 }, answers.len()) };
        return on_gpu.to_vec();
    }
    // SAFETY: each job has one call and one answer.
    (calls, &mut answers)
        .into_par_iter()
        .for_each(|(calls, answers)| unsafe { Calls { map, calls, answers }.item(0) });
    answers
}

fn expected(tree: &mut Tree, call: Call) -> Answer {
    let copied = |(&key, &value): (&u64, &u64)| (key, value);
    match call {
        Call::Get(key) => answer(tree.get_key_value(&key).map(copied)),
        Call::Contains(key) => flag(tree.contains_key(&key)),
        Call::AtOrAbove(key) => answer(tree.range(key..).next().map(copied)),
        Call::Above(key) => answer(tree.range((Excluded(key), Unbounded)).next().map(copied)),
        Call::AtOrBelow(key) => answer(tree.range(..=key).next_back().map(copied)),
        Call::Below(key) => answer(tree.range(..key).next_back().map(copied)),
        Call::Range(start, end) => digest(tree.range(start..end.max(start)).map(copied)),
        Call::Insert(key, value) => flag(tree.insert(key, value).is_none()),
        Call::Remove(key) => flag(tree.remove(&key).is_some()),
    }
}

fn reads(sorted: &[u64], rng: &mut SmallRng) -> Vec<Call> {
    let read = |i: usize| {
        let key = sorted[i];
        let other = sorted[(i + rng.random_range(0..40)).saturating_sub(3).min(sorted.len() - 1)];
        let kinds =
            [Call::Get, Call::Contains, Call::AtOrAbove, Call::Above, Call::AtOrBelow, Call::Below];
        kinds.get(rng.random_range(0..7)).map_or(Call::Range(key, other), |kind| kind(key))
    };
    (0..sorted.len()).map(read).collect()
}

fn check<K: Key + Numbered>(map: &SkipMap<K, u64>, tree: &Tree) -> usize {
    assert_eq!(map.len(), tree.len());
    assert!(
        map.export()
            .unwrap()
            .to_vec()
            .unwrap()
            .into_iter()
            .map(|(key, value)| (key.number(), value))
            .eq(tree.clone())
    );
    map.check_structure().unwrap()
}

fn values_raise_the_next_number(rig: Rig) {
    let mut map = Map::new(&rig.device()).unwrap();
    for (value, next) in [(40, 41), (7, 41), (50, 51)] {
        let calls = [Call::Insert(1, value), Call::Insert(1, 0), Call::Remove(1)];
        map.with_view_mut(1, |view| calls.map(|call| perform(view, &[call]))).unwrap();
        assert_eq!((map.len(), map.next_number().unwrap()), (0, next));
    }
}

fn histories(rig: Rig) {
    histories_of::<u64>(rig);
    histories_of::<Pair<u32, u64>>(rig);
}

fn histories_of<K: Key + Numbered>(rig: Rig) {
    for (heights, kind) in
        [(Heights::Learned, "uniform"), (Heights::Learned, "composite"), (Heights::Random, "words")]
    {
        let mut keys = generate(kind, rig.size(4000, 200_000));
        let rng = &mut rng(1);
        keys.extend([0, u64::MAX]);
        keys.sort_unstable();
        keys.dedup();
        let mut map =
            SkipMap::<K, u64>::with_options(&rig.device(), SkipOptions::new().heights(heights))
                .unwrap();
        let mut tree = Tree::new();
        for round in 0..6 {
            let change = |&key: &u64| match rng.random_range(0..6) {
                choice if choice < [1, 3, 1, 0, 2, 1][round] => {
                    Some(Call::Insert(key, rng.random()))
                }
                3.. => Some(Call::Remove(key)),
                _ => None,
            };
            let mut calls = Vec::from_iter(keys.iter().filter_map(change));
            calls.shuffle(rng);
            let answers =
                map.with_view_mut(keys.len() / 5 * 3, |view| perform(view, &calls)).unwrap();
            assert!(calls.iter().map(|&call| expected(&mut tree, call)).eq(answers));
            check(&map, &tree);

            let calls = reads(&keys, rng);
            let answers = Vec::from_iter(calls.iter().map(|&call| expected(&mut tree, call)));
            assert!(map.with_view(|view| perform(view, &calls)).unwrap() == answers);
            assert!(map.with_view_mut(0, |view| perform(view, &calls)).unwrap() == answers);
        }
    }
}

/// Multiples of 64 stay, and the keys between them come and go.
fn readers_among_writers(rig: Rig) {
    let len = rig.size(1 << 14, 1 << 20) as u64;
    let rng = &mut rng(2);
    let keys = Vec::from_iter((0..=len).filter(|key| key % 64 < 32));
    let mut map = Map::from_entries(&rig.device(), &keys, &keys).unwrap();
    let calls = (1..len).filter(|key| key % 64 != 0).flat_map(|key| {
        [
            [Call::Remove(key), Call::Insert(key, key)][rng.random_range(0..2)],
            [Call::Above, Call::Below][rng.random_range(0..2)](key),
        ]
    });
    let calls = Vec::from_iter(calls);
    let answers = map.with_view_mut(len as usize, |view| perform(view, &calls)).unwrap();
    for (call, [found, near, value]) in calls.into_iter().zip(answers) {
        match call {
            Call::Above(key) => assert!(
                found == 1 && near == value && key < near && near <= key.next_multiple_of(64)
            ),
            Call::Below(key) => {
                assert!(found == 1 && near == value && key / 64 * 64 <= near && near < key)
            }
            _ => {}
        }
    }
    map.check_structure().unwrap();
}

fn hot_keys_add_up(rig: Rig) {
    let mut map = Map::from_entries(&rig.device(), [0, 39], [0, 39]).unwrap();
    let rng = &mut rng(3);
    let call = |_| {
        [Call::Remove, |key| Call::Insert(key, key)][rng.random_range(0..2)](
            rng.random_range(1..39),
        )
    };
    let calls = Vec::from_iter((0..rig.size(20_000, 200_000)).map(call));
    let answers = map.with_view_mut(calls.len(), |view| perform(view, &calls)).unwrap();
    let mut balance = [0; 40];
    for (call, [done, ..]) in calls.into_iter().zip(answers) {
        match call {
            Call::Insert(key, _) => balance[key as usize] += done as i64,
            Call::Remove(key) => balance[key as usize] -= done as i64,
            _ => unreachable!(),
        }
    }
    assert!(balance.iter().all(|count| (0..=1).contains(count)));
    check(
        &map,
        &(0..40)
            .filter(|&key| key % 39 == 0 || balance[key as usize] == 1)
            .map(|key| (key, key))
            .collect(),
    );
}

fn a_full_pool_is_reported(rig: Rig) {
    let keys = generate("uniform", 3000);
    let mut map = Map::from_entries(&rig.device(), &keys[..1000], &keys[..1000]).unwrap();
    let calls = Vec::from_iter(keys.iter().map(|&key| Call::Insert(key, 1)));
    let answers = map.with_view_mut(700, |view| perform(view, &calls)).unwrap();
    assert_eq!(answers[..1000], [flag(false); 1000]);
    assert_eq!(answers.iter().filter(|&&answer| answer == FULL).count(), 1300);
    check(
        &map,
        &keys
            .iter()
            .zip(answers)
            .filter(|(_, answer)| *answer != FULL)
            .map(|(&key, _)| (key, 1))
            .collect(),
    );
    assert!(
        refusal(map.with_view_mut(usize::MAX, |_| ()))
            .ends_with(&format!("above the limit of {MAX_LEN}"))
    );
}

fn a_loan_without_room_only_removes(rig: Rig) {
    let keys = Vec::from_iter(0..rig.size(5000, 1 << 20) as u64);
    let mut map = Map::from_entries(&rig.device(), &keys, &keys).unwrap();
    let last = keys[keys.len() - 1];
    let calls = Vec::from_iter((0..last).flat_map(|key| [Call::Remove(key), Call::Above(key)]));
    let answers = map.with_view_mut(0, |view| perform(view, &calls)).unwrap();
    assert!(
        (0..).zip(answers.chunks(2)).all(|(key, pair)| pair[0] == flag(true) && pair[1][1] > key)
    );
    check(&map, &Tree::from([(last, last)]));
}

fn the_model_follows(rig: Rig) {
    let keys = generate("lognormal", rig.size(20_000, 300_000));
    let mut map = Map::new(&rig.device()).unwrap();
    let calls = Vec::from_iter(keys.iter().map(|&key| Call::Insert(key, 0)));
    map.with_view_mut(keys.len(), |view| perform(view, &calls)).unwrap();
    assert!(check(&map, &keys.iter().map(|&key| (key, 0)).collect()) < 32);
}

/// If each search passed every slot that has been emptied, this would take 10^11 steps.
#[test]
fn a_priority_queue_skips_what_it_has_emptied() {
    const LEN: u64 = 1 << 19;
    let keys = Vec::from_iter((0..LEN).map(|i| 2 * i));
    let mut map = Map::from_entries(&Device::cpu(), &keys, &keys).unwrap();
    map.with_view_mut(LEN as usize / 8, |view| {
        for key in 0..2 * LEN - 2 {
            if key % 16 == 0 {
                view.insert(key + 1, 0).unwrap();
            }
            if key % 2 == 0 || key % 16 == 1 {
                assert_eq!(view.successor(Unbounded).unwrap().0, key);
                assert!(view.remove(key));
            }
        }
    })
    .unwrap();
    check(&map, &Tree::from([(2 * LEN - 2, 2 * LEN - 2)]));
}

#[test]
fn other_types_and_the_set() {
    let mut map =
        SkipMap::from_entries(&Device::cpu(), [-1.5_f32, 0.0], [[1_u8; 3], [2; 3]]).unwrap();
    map.with_view_mut(1, |view| assert_eq!(view.insert(-0.0, [3, 4, 5]), Ok(true))).unwrap();
    assert_eq!(map.get([-0.0]).unwrap().to_vec().unwrap(), [Some([3, 4, 5])]);
    assert_eq!(
        map.with_view(|view| view.predecessor(Excluded(-0.0))).unwrap(),
        Some((-1.5, [1; 3]))
    );

    let mut set = SkipSet::from_keys(&Device::cpu(), [i32::MIN, -3, 8]).unwrap();
    set.with_view_mut(1, |view| {
        assert_eq!(
            (view.insert(i32::MAX), view.remove(8), view.contains(8)),
            (Ok(true), true, false)
        );
        assert_eq!(
            view.insert(0).unwrap_err().to_string(),
            "the capacity that was reserved for the view is used up"
        );
    })
    .unwrap();
    set.with_view(|view| {
        assert!(view.iter().eq([i32::MIN, -3, i32::MAX]) && view.range(-3..=-3).eq([-3]));
        assert_eq!(
            (view.successor(Included(-2)), view.predecessor(Unbounded)),
            (Some(i32::MAX), Some(i32::MAX))
        );
    })
    .unwrap();
}

#[test]
fn a_panic_leaves_the_map_whole() {
    let mut map = Map::from_entries(&Device::cpu(), [1, 2], [1, 2]).unwrap();
    let borrow = AssertUnwindSafe(|| {
        map.with_view_mut(5, |view| {
            assert!(view.insert(3, 3).is_ok() && view.remove(1) && view.remove(1))
        })
    });
    assert!(catch_unwind(borrow).is_err());
    check(&map, &Tree::from([(2, 2), (3, 3)]));
}

#[test]
#[cfg_attr(not(feature = "_gpu-tests"), ignore = "needs a GPU")]
fn a_loan_waits_for_its_kernel_and_refuses_the_host_on_cuda() {
    let keys = generate("uniform", 100_000);
    let mut map = Map::new(&Rig::Cuda.device()).unwrap();
    let kernels = ViewKernels::load();
    let len = keys.len();
    let calls = GpuArray::new(&Vec::from_iter(keys.iter().map(|&key| Call::Insert(key, 0))));
    let answers = GpuArray::new(&vec![FULL; len]);
    // SAFETY: there is an answer for each call, and `with_view_mut` waits for the kernel.
    map.with_view_mut(len, |map| unsafe {
        kernels.launch(Calls { map, calls: calls.0, answers: answers.0 }, len)
    })
    .unwrap();
    assert_eq!(map.len(), len);
    assert!(catch_unwind(AssertUnwindSafe(|| map.with_view(|view| view.get(0)))).is_err());
}
