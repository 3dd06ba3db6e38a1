//! Whichever allocation, module load or launch of a call fails, its object is whole afterwards.

use std::collections::BTreeMap;
use std::ops::Range;

use warpwright::graph::{Graph, GraphOptions, SampleOptions, Sampler};
use warpwright::lcs::{self, Search, Sequences};
use warpwright::skiplist::{
    AsOfOptions, Endpoint, Heights, Key, Merge, Op, Pair, RangeOptions, SkipMap, SkipOptions,
};
use warpwright::{Device, DeviceOptions, Result};

use crate::rig::Rig;

on_every_backend!(
    inserts,
    spliced_and_merged_inserts,
    removals_and_mixed_batches,
    outcomes_of_a_change_that_the_host_finishes,
    row_numbers_and_ranks,
    keys_of_two_parts,
    a_partitioned_first_batch,
    changes_through_a_view,
    rebuilds,
    growth_after_a_failed_insert_reads_no_garbage,
    a_sampler,
    sequences
);

/// Fails each step of `call` in turn, alone and then with every later one. `check` gets the object,
/// the result and the steps that failed.
fn at_every_step<O, T>(
    device: &Device,
    make: impl Fn() -> O,
    call: impl Fn(&mut O) -> Result<T>,
    mut check: impl FnMut(O, Result<T>, Range<usize>),
) {
    for step in 0.. {
        for failing in [step..step + 1, step..usize::MAX] {
            let mut object = make();
            device.faults().fail(failing.clone());
            let result = call(&mut object);
            let steps = device.faults().steps();
            device.faults().fail(0..0);
            if steps <= step {
                return check(object, Ok(result.expect("no step failed")), 0..0);
            }
            check(object, result, failing);
        }
    }
}

type Map = SkipMap<u64, u64>;

fn keys(range: Range<u64>) -> Vec<u64> {
    range.map(|i| i.wrapping_mul(0x9E37_79B9_7F4A_7C15)).collect()
}

fn entries(keys: &[u64], value: u64) -> impl Iterator<Item = (u64, u64)> {
    keys.iter().map(move |&key| (key, value))
}

/// `change` acts on a map of 200 keys with room for 260, and `model` says what it does.
fn check_change<T>(
    rig: Rig,
    change: impl Fn(&mut Map) -> Result<T>,
    model: impl Fn(&mut BTreeMap<u64, u64>),
) {
    let device = rig.fresh(DeviceOptions::new());
    let old = keys(0..200);
    let make = || {
        let mut map = Map::with_capacity(&device, 260).unwrap();
        map.insert(&old, [1; 200]).map(|_| map).unwrap()
    };
    at_every_step(&device, make, &change, |mut map, result, failing| {
        let mut expected = BTreeMap::from_iter(entries(&old, 1));
        if result.is_ok() {
            model(&mut expected);
        }
        map.check_structure().unwrap();
        let more = keys(1000..1300);
        map.insert(&more, [3; 300]).unwrap();
        expected.extend(entries(&more, 3));
        assert_eq!(
            map.export().unwrap().to_vec().unwrap(),
            Vec::from_iter(expected),
            "{failing:?}"
        );
    });
}

fn inserts(rig: Rig) {
    // They fit; they make the pool grow; they are repeats; and they crowd one head.
    for new in [keys(180..230), keys(150..400), vec![5; 600], Vec::from_iter(1..60)] {
        let values = vec![2; new.len()];
        check_change(rig, |map| map.insert(&new, &values), |all| all.extend(entries(&new, 2)));
    }
    let new = keys(180..230);
    check_change(
        rig,
        |map| map.insert_with_outcomes(&new, [2; 50]),
        |all| all.extend(entries(&new, 2)),
    );
}

fn spliced_and_merged_inserts(rig: Rig) {
    let new = Vec::from_iter(1..400);
    check_change(rig, |map| map.insert(&new, [2; 399]), |all| all.extend(entries(&new, 2)));
    let add = |all: &mut BTreeMap<u64, u64>| {
        keys(190..210).into_iter().for_each(|key| *all.entry(key).or_default() += 2)
    };
    check_change(rig, |map| map.insert_with(keys(190..210), [2; 20], Merge::ADD), add);
}

fn removals_and_mixed_batches(rig: Rig) {
    let some = keys(170..220);
    let without = |all: &mut BTreeMap<u64, u64>| all.retain(|key, _| !some.contains(key));
    check_change(rig, |map| map.remove(&some), without);
    check_change(rig, |map| map.remove_with_outcomes(&some), without);
    let ops = [Op::Insert, Op::Remove].repeat(25);
    let applied = |all: &mut BTreeMap<u64, u64>| {
        without(all);
        all.extend(entries(&some, 2).step_by(2));
    };
    check_change(rig, |map| map.apply(&ops, &some, [2; 50]), applied);
    check_change(rig, |map| map.apply_unordered(&ops, &some, [2; 50]), applied);
    check_change(
        rig,
        |map| map.remove_range([0], [1 << 62], RangeOptions::new()),
        |all| all.retain(|&key, _| key >= 1 << 62),
    );
}

/// With random heights a batch runs in rounds, so the driver can stop it after any part of it.
fn outcomes_of_a_change_that_the_host_finishes(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let some = keys(100..280);
    let ops = [Op::Insert, Op::Remove, Op::Get].repeat(60);
    for heights in [Heights::Learned, Heights::Random] {
        let make = || {
            let options = SkipOptions::new().capacity(600).heights(heights);
            let mut map = Map::with_options(&device, options).unwrap();
            map.insert(keys(0..200), keys(0..200)).map(|_| map).unwrap()
        };
        let mixed = |map: &mut Map| map.apply_unordered(&ops, &some, [2; 180])?.to_vec();
        assert_all_or_nothing(&device, make, mixed);
        let repeated = some.repeat(2);
        let outcomes = |map: &mut Map| map.insert_with_outcomes(&repeated, [2; 360])?.to_vec();
        assert_all_or_nothing(&device, make, outcomes);
        assert_all_or_nothing(&device, make, |map| map.insert(&repeated, keys(0..360)));
    }
}

fn row_numbers_and_ranks(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let make = || Map::from_entries(&device, keys(0..200), [1; 200]).unwrap();
    let some = keys(150..260).repeat(2);
    assert_all_or_nothing(&device, make, |map| map.assign(&some)?.to_vec());
    assert_all_or_nothing(&device, make, |map| map.rank(&some, Endpoint::Excluded)?.to_vec());
    assert_all_or_nothing(&device, make, |map| map.select([0, 77, 200])?.to_vec());
}

fn a_partitioned_first_batch(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let some = keys(0..2100).repeat(2);
    let values = Vec::from_iter(0..4200);
    assert_all_or_nothing(&device, || Map::new(&device).unwrap(), |map| map.insert(&some, &values));
}

fn keys_of_two_parts(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let pairs = |range: Range<i64>| Vec::from_iter(range.map(|i| Pair::new(i as u32 % 3, i)));
    let empty = || SkipMap::new(&device).unwrap();
    assert_all_or_nothing(&device, empty, |map| map.insert(pairs(0..99).repeat(2), keys(0..198)));
    let make = || {
        let mut map = SkipMap::with_capacity(&device, 600).unwrap();
        map.insert(pairs(0..200), [1; 200]).map(|_| map).unwrap()
    };
    // These crowd three heads, and are spliced in.
    assert_all_or_nothing(&device, make, |map| map.insert(pairs(150..550), keys(0..400)));
    let some = pairs(170..230);
    let ops = [Op::Insert, Op::Remove, Op::Get].repeat(20);
    assert_all_or_nothing(&device, make, |map| map.apply(&ops, &some, [2; 60])?.to_vec());
    assert_all_or_nothing(&device, make, |map| map.assign(&some)?.to_vec());
    assert_all_or_nothing(&device, make, |map| map.asof(&some, AsOfOptions::new())?.to_vec());
}

/// Whichever step fails, `call` has its usual result and effect, or fails and has none.
fn assert_all_or_nothing<K: Key + PartialEq + std::fmt::Debug, T: PartialEq + std::fmt::Debug>(
    device: &Device,
    make: impl Fn() -> SkipMap<K, u64>,
    call: impl Fn(&mut SkipMap<K, u64>) -> Result<T>,
) {
    let contents = |map: &SkipMap<K, u64>| {
        let entries = map.export().unwrap().to_vec().unwrap();
        (entries, map.next_number().unwrap(), map.select([150]).unwrap().to_vec().unwrap())
    };
    let mut unfailed = make();
    let before = contents(&unfailed);
    let usual = call(&mut unfailed).unwrap();
    let after = contents(&unfailed);
    at_every_step(device, make, call, |map, result, failing| {
        map.check_structure().unwrap();
        assert_eq!(&contents(&map), if result.is_ok() { &after } else { &before }, "{failing:?}");
        result.into_iter().for_each(|result| assert_eq!(result, usual, "{failing:?}"));
    });
}

fn changes_through_a_view(rig: Rig) {
    let gone = keys(5..6)[0];
    // The view of a map on a GPU is for kernels alone, so there it makes no change.
    let change = |map: &mut Map| {
        map.with_view_mut(1, |view| {
            !view.is_on_gpu() && view.remove(gone) && view.insert(3, 2).is_ok()
        })
    };
    check_change(rig, change, |all| {
        if rig != Rig::Cuda {
            all.remove(&gone);
            all.insert(3, 2);
        }
    });
}

/// The driver refuses launches, and the host has no memory to finish the change in.
#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_map_recovers() {
    fn limit_address_space(rlim_cur: libc::rlim_t) {
        let limit = libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call reads one limit.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    }
    crate::rig::in_own_process(|| {
        let device = Rig::Emulator.device();
        // Its nodes are larger than any block of memory that the allocator may have kept.
        let mut map = Map::with_capacity(&device, 2_200_000).unwrap();
        map.insert(keys(0..200), [1; 200]).unwrap();
        let gone = keys(0..50);
        device.faults().fail(0..0);
        map.remove(keys(500..550)).unwrap();
        device.faults().fail(device.faults().steps() - 1..usize::MAX);

        let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
        let pages: u64 = statm.split(' ').next().unwrap().parse().unwrap();
        // SAFETY: the call only reads a constant.
        limit_address_space(
            pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64 + (60 << 20),
        );
        let error = map.remove(&gone).unwrap_err();
        let recovery = map.recover();
        limit_address_space(libc::RLIM_INFINITY);
        assert!(matches!(error, warpwright::Error::Interrupted { .. }), "{error}");
        assert_eq!([recovery, map.first().map(drop)], [Err(error.clone()), Err(error)]);

        map.recover().unwrap();
        device.faults().fail(0..0);
        map.check_structure().unwrap();
        assert_eq!(map.contains(keys(50..200)).unwrap().to_vec().unwrap(), [true; 150]);
    });
}

fn rebuilds(rig: Rig) {
    check_change(rig, |map| map.fit(keys(0..50)), |_| {});
    check_change(rig, |map| map.try_clone(), |_| {});
    check_change(rig, Map::compact, |_| {});
    check_change(rig, Map::clear, BTreeMap::clear);
}

/// An empty map's first launch of all is the one that changes it.
fn growth_after_a_failed_insert_reads_no_garbage(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let options = SkipOptions::new().heights(Heights::Random);
    let make = || Map::with_options(&device, options).unwrap();
    at_every_step(
        &device,
        make,
        |map| map.insert(keys(0..30), [1; 30]),
        |mut map, result, _| {
            map.insert([7], [7]).unwrap();
            map.insert(keys(100..200), [1; 100]).unwrap();
            map.check_structure().unwrap();
            assert_eq!(map.export().unwrap().keys.len(), 101 + result.unwrap_or(0));
        },
    );
}

fn a_sampler(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let (from, to): (Vec<u32>, Vec<u32>) = (0..300).map(|i| (i % 60, i * 7 % 61)).unzip();
    let graph = Graph::from_edges(&device, from, to, GraphOptions::new()).unwrap();
    let make = || Sampler::new(&graph, [3, 2], SampleOptions::new()).unwrap();
    let draw = |sampler: &mut Sampler<u32>| {
        let batch = sampler.sample([1, 2, 3], 9)?;
        Ok((batch.nodes.to_vec()?, batch.hops[1].src.to_vec()?))
    };
    let expected = draw(&mut make()).unwrap();
    at_every_step(&device, make, draw, |mut sampler, result, _| {
        assert_eq!(result.unwrap_or_else(|_| expected.clone()), expected);
        assert_eq!(draw(&mut sampler).unwrap(), expected);
    });
}

fn sequences(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let strings = ["kitten".to_owned(), "mitté".repeat(3), "sitting".repeat(20)];
    let make = || Sequences::new(&device, &strings).unwrap();
    let compare = |all: &mut Sequences<char>| {
        let best = Search::new().top(1).run_within(&device, &*all)?;
        Ok((best, lcs::scores(&device, &*all, &strings)?))
    };
    let expected = compare(&mut make()).unwrap();
    at_every_step(&device, make, compare, |mut all, result, _| {
        assert_eq!(result.unwrap_or_else(|_| expected.clone()), expected);
        assert_eq!(compare(&mut all).unwrap(), expected);
    });
}
