//! The outcomes of an unordered batch fit some order of its operations.

use std::collections::BTreeMap;

use rand::RngExt;
use warpwright::skiplist::{Heights, Op, SkipMap, SkipOptions, SkipSet};

use crate::rig::{Rig, rng};

on_every_backend!(hot_keys_add_up, many_keys_add_up, distinct_keys_have_exact_outcomes);

fn add_up(rig: Rig, heights: Heights, key_count: u64, count: usize) {
    let mut map =
        SkipMap::with_options(&rig.device(), SkipOptions::new().heights(heights).capacity(count))
            .unwrap();
    let rng = &mut rng(key_count);
    let mut before = BTreeMap::<u64, u64>::new();
    for round in 1..=3_u64 {
        let ops: Vec<Op> =
            (0..count).map(|_| [Op::Get, Op::Insert, Op::Remove][rng.random_range(0..3)]).collect();
        let keys: Vec<u64> = (0..count).map(|_| rng.random_range(0..key_count)).collect();
        let values: Vec<u64> = (round << 32..).take(count).collect();
        let outcome = map.apply_unordered(&ops, &keys, &values).unwrap();
        let found = outcome.found.to_vec().unwrap();
        let seen = outcome.values.to_vec().unwrap();

        let was_written = |key: u64, value: u64| match value.checked_sub(round << 32) {
            Some(i) => ops[i as usize] == Op::Insert && keys[i as usize] == key,
            None => before.get(&key) == Some(&value),
        };
        let mut balance: Vec<i64> =
            (0..key_count).map(|key| before.contains_key(&key).into()).collect();
        for i in 0..count {
            match (ops[i], found[i]) {
                (Op::Insert, false) => balance[keys[i] as usize] += 1,
                (Op::Remove, true) => balance[keys[i] as usize] -= 1,
                (Op::Get, true) => assert!(was_written(keys[i], seen[i])),
                _ => assert_eq!(seen[i], 0),
            }
        }
        let after: BTreeMap<u64, u64> =
            map.export().unwrap().to_vec().unwrap().into_iter().collect();
        assert!((0..key_count).map(|key| i64::from(after.contains_key(&key))).eq(balance));
        assert!(after.iter().all(|(&key, &value)| was_written(key, value)));
        map.check_structure().unwrap();
        before = after;
    }
}

fn hot_keys_add_up(rig: Rig) {
    add_up(rig, Heights::Learned, 8, rig.size(30_000, 2_000_000));
    add_up(rig, Heights::Random, 200, rig.size(30_000, 200_000));
}

fn many_keys_add_up(rig: Rig) {
    add_up(rig, Heights::Learned, rig.size(5000, 100_000) as u64, rig.size(30_000, 2_000_000));
    add_up(rig, Heights::Random, 5000, rig.size(30_000, 200_000));
}

fn distinct_keys_have_exact_outcomes(rig: Rig) {
    let mut set = SkipSet::from_keys(&rig.device(), [1_i32, 2, 3]).unwrap();
    let ops = [Op::Get, Op::Insert, Op::Remove, Op::Get, Op::Insert, Op::Remove];
    let found = set.apply_unordered(ops, [1, 2, 3, 4, 5, 6]).unwrap();
    assert_eq!(found.to_vec().unwrap(), [true, true, true, false, false, false]);
    assert_eq!(set.export().unwrap().to_vec().unwrap(), [1, 2, 5]);
}
