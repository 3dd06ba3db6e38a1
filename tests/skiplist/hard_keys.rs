//! A wrong model costs time and never an answer, and the model follows the keys.

use std::collections::BTreeMap;

use rand::RngExt;
use warpwright::skiplist::{Heights, SkipMap, SkipOptions, SkipSet};

use super::keys::{HARD_CASES, generate};
use crate::rig::{Rig, rng};

on_every_backend!(
    hard_cases_from_new,
    an_unrelated_sample,
    a_burst_between_two_keys,
    sorted_runs_without_a_model,
    a_sliding_window
);

fn check(map: &SkipMap<u64, u64>, keys: &[u64]) -> usize {
    let expected: BTreeMap<u64, u64> = keys.iter().copied().zip(0..).collect();
    assert!(map.export().unwrap().to_vec().unwrap().into_iter().eq(expected));
    assert!(map.contains(keys).unwrap().to_vec().unwrap().into_iter().all(|found| found));
    map.check_structure().unwrap()
}

fn fill(map: &mut SkipMap<u64, u64>, keys: &[u64], batches: usize) {
    let (values, batch): (Vec<u64>, _) =
        ((0..keys.len() as u64).collect(), keys.len().div_ceil(batches));
    for (keys, values) in keys.chunks(batch).zip(values.chunks(batch)) {
        map.insert(keys, values).unwrap();
    }
}

fn hard_cases_from_new(rig: Rig) {
    for name in HARD_CASES {
        let (keys, mut map) =
            (generate(name, rig.size(1 << 16, 1 << 20)), SkipMap::new(&rig.device()).unwrap());
        fill(&mut map, &keys, 16);
        let crowd = check(&map, &keys);
        assert!(crowd < 700, "{name}: {crowd} keys share a rank");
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
        assert!(crowd < keys.len() / 20, "{crowd} keys share a rank");
    }
}

fn a_burst_between_two_keys(rig: Rig) {
    let mut keys = generate("uniform", rig.size(1 << 16, 1 << 21));
    let (before, burst) = (keys.len(), (1 << 63..).take(keys.len() / 20).collect::<Vec<u64>>());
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
    let (mut set, rng) = (SkipSet::new(&rig.device()).unwrap(), &mut rng(1));
    let (mut clock, mut window) = (0_u64, std::collections::VecDeque::new());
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
