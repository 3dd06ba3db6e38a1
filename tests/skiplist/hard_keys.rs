//! A wrong model costs time and never an answer, and the model follows the keys.

use std::collections::BTreeMap;

use rand::RngExt;
use warpwright::DeviceOptions;
use warpwright::skiplist::{Heights, SkipMap, SkipOptions, SkipSet};

use crate::rig::{Rig, rng};
use fixtures::keys::{HARD_CASES, generate};

on_every_backend!(
    hard_cases_from_new,
    hard_cases_in_one_batch,
    a_large_first_batch_is_partitioned,
    a_large_first_batch_of_wide_keys,
    an_unrelated_sample,
    a_burst_between_two_keys,
    sorted_runs_without_a_model,
    a_sliding_window,
    streams_are_forecast,
    sorted_repeats_in_one_gap,
);

fn check(map: &SkipMap<u64, u64>, keys: &[u64]) -> usize {
    let expected: BTreeMap<u64, u64> = keys.iter().copied().zip(0..).collect();
    assert!(map.export().unwrap().to_vec().unwrap().into_iter().eq(expected));
    assert!(map.contains(keys).unwrap().to_vec().unwrap().into_iter().all(|found| found));
    map.check_structure().unwrap()
}

fn fill(map: &mut SkipMap<u64, u64>, keys: &[u64], batches: usize) {
    let values: Vec<u64> = (0..keys.len() as u64).collect();
    let batch = keys.len().div_ceil(batches);
    for (keys, values) in keys.chunks(batch).zip(values.chunks(batch)) {
        map.insert(keys, values).unwrap();
    }
}

fn hard_cases_from_new(rig: Rig) {
    for name in HARD_CASES {
        let keys = generate(name, rig.size(24_000, 1 << 19));
        let mut map = SkipMap::new(&rig.device()).unwrap();
        fill(&mut map, &keys, 12);
        let crowd = check(&map, &keys);
        assert!(crowd < 500 + map.len() / 4, "{name}: {crowd} keys share a slot");
        map.compact().unwrap();
        let crowd = check(&map, &keys);
        assert!(crowd <= 32, "{name}: {crowd} keys share a slot after a refit");
    }
}

/// These are bucket sorted, unless some key is frequent. Each other key comes twice.
fn hard_cases_in_one_batch(rig: Rig) {
    for name in HARD_CASES {
        let keys = generate(name, rig.size(6000, 1 << 18));
        let keys = Vec::from_iter(keys.iter().chain(keys.iter().step_by(2)).copied());
        let device = rig.fresh(DeviceOptions::new());
        let mut map = SkipMap::new(&device).unwrap();
        fill(&mut map, &keys, 1);
        let is_inserted = device.faults().launches().contains(&"skiplist_insert");
        if rig != Rig::Cpu && ["equal", "lognormal"].contains(&name) {
            assert_eq!(is_inserted, name == "equal");
        }
        check(&map, &keys);
    }
}

/// Some keys come twice, and they fill only part of the pool. Those that are nearly in order need no partitions.
fn a_large_first_batch_is_partitioned(rig: Rig) {
    for (name, is_scattered) in [("uniform", true), ("morton", true), ("descending", false)] {
        let keys = generate(name, rig.size(6000, 1 << 22));
        let keys = Vec::from_iter(keys.iter().chain(keys.iter().step_by(9)).copied());
        let device = rig.fresh(DeviceOptions::new());
        let mut map = SkipMap::with_capacity(&device, keys.len() / 2 * 3).unwrap();
        fill(&mut map, &keys, 1);
        let launches = device.faults().launches();
        if rig == Rig::Emulator || keys.len() > 1 << 22 {
            assert_eq!(launches.contains(&"skiplist_sort_partitions"), is_scattered, "{name}");
            assert!(!launches.contains(&"skiplist_insert"), "{name}");
        }
        check(&map, &keys);
    }
}

fn a_large_first_batch_of_wide_keys(rig: Rig) {
    let halves = generate("uniform", rig.size(6000, 1 << 22));
    let mut keys =
        Vec::from_iter(halves.iter().map(|&low| u128::from(low % 99) << 64 | u128::from(low)));
    let set = SkipSet::from_keys(&rig.device(), &keys).unwrap();
    keys.sort_unstable();
    assert!(set.export().unwrap().to_vec().unwrap() == keys);
    set.check_structure().unwrap();
}

/// Series that grow at different paces, upwards or downwards, find slots waiting for them.
fn streams_are_forecast(rig: Rig) {
    for (series, flip) in [(1, 0), (7, u64::MAX), (300, 0)] {
        let key = |i: u64| ((i % series + 1) << 44 | (i / series * (1 + i % series % 5))) ^ flip;
        let keys = Vec::from_iter((0..rig.size(1 << 16, 1 << 20) as u64).map(key));
        let device = rig.fresh(DeviceOptions::new());
        let mut map = SkipMap::new(&device).unwrap();
        let (early, late) = keys.split_at(keys.len() / 4);
        fill(&mut map, early, 4);
        device.faults().fail(0..0);
        for (batch, first) in
            late.chunks(early.len() / 4).zip((early.len() as u64..).step_by(early.len() / 4))
        {
            map.insert(batch, Vec::from_iter((first..).take(batch.len()))).unwrap();
        }
        let refits =
            device.faults().launches().iter().filter(|&&name| name == "skiplist_bulk_load").count();
        assert!(
            rig == Rig::Cpu || refits == 2,
            "the pool grew twice, and was refitted {refits} times"
        );
        assert!(check(&map, &keys) <= 32);
    }
}

/// Each batch is spliced among the last one's keys, and has some of them again.
fn sorted_repeats_in_one_gap(rig: Rig) {
    let mut keys = generate("uniform", rig.size(1 << 16, 1 << 21));
    let len = keys.len() as u64 / 40;
    let mut map = SkipMap::with_capacity(&rig.device(), 2 * keys.len()).unwrap();
    fill(&mut map, &keys, 1);
    for (step, repeats) in [(6, 2), (4, 1), (1, 3)] {
        let batch = Vec::from_iter((0..len).map(|i| (1 << 63) + i / repeats * step));
        map.insert(&batch, Vec::from_iter((keys.len() as u64..).take(batch.len()))).unwrap();
        keys.extend(batch);
        assert!(check(&map, &keys) >= len as usize / 2);
    }
}

fn an_unrelated_sample(rig: Rig) {
    let keys = generate("lognormal", rig.size(40_000, 1 << 20));
    for (sample, batches) in [(vec![7], 1), (vec![0, u64::MAX], 40), (generate("uniform", 5000), 3)]
    {
        let mut map = SkipMap::with_capacity(&rig.device(), keys.len()).unwrap();
        map.fit(&sample).unwrap();
        fill(&mut map, &keys, batches);
        let crowd = check(&map, &keys);
        assert!(crowd < keys.len() / 20, "{crowd} keys share a slot");
    }
}

fn a_burst_between_two_keys(rig: Rig) {
    let mut keys = generate("uniform", rig.size(1 << 16, 1 << 21));
    let before = keys.len();
    let burst = (1 << 63..).take(keys.len() / 20).collect::<Vec<u64>>();
    let mut map = SkipMap::with_capacity(&rig.device(), 2 * before).unwrap();
    fill(&mut map, &keys, 1);
    map.insert(&burst, (before as u64..).take(burst.len()).collect::<Vec<_>>()).unwrap();
    keys.extend(&burst);
    assert!(check(&map, &keys) >= burst.len(), "the burst is too small to repay a refit");
    assert_eq!(map.remove(&burst).unwrap(), burst.len());
    check(&map, &keys[..before]);
}

fn sorted_runs_without_a_model(rig: Rig) {
    let keys: Vec<u64> = (0..rig.size(30_000, 1 << 21) as u64).collect();
    let mut set =
        SkipSet::with_options(&rig.device(), SkipOptions::new().heights(Heights::Random)).unwrap();
    assert_eq!(set.insert(&keys).unwrap(), keys.len());
    assert_eq!(set.check_structure().unwrap(), keys.len());
    assert_eq!(set.remove(&keys[1..]).unwrap(), keys.len() - 1);
    assert_eq!(set.check_structure().unwrap(), 1);
}

fn a_sliding_window(rig: Rig) {
    let mut set = SkipSet::new(&rig.device()).unwrap();
    let rng = &mut rng(1);
    let mut clock = 0_u64;
    let mut window = std::collections::VecDeque::new();
    for round in 0..100 {
        let pace = if round / 30 % 2 == 0 { 10 } else { 10_000 };
        let mut tick = |_| {
            clock += rng.random_range(1..pace);
            clock
        };
        window.push_back((0..500).map(&mut tick).collect::<Vec<u64>>());
        set.insert(&window[window.len() - 1]).unwrap();
        if window.len() > 12 {
            assert_eq!(set.remove(window.pop_front().unwrap()).unwrap(), 500);
        }
        assert_eq!(set.first().unwrap(), Some(window[0][0]));
    }
    set.check_structure().unwrap();
    assert!(set.export().unwrap().to_vec().unwrap().iter().eq(window.iter().flatten()));
    assert!(set.capacity() <= 2 * 13 * 500);
}
