//! `apply` acts as if in order.

use std::collections::BTreeMap;

use rand::RngExt;
use warpwright::skiplist::{Merge, Op, SkipMap, SkipSet};

use crate::rig::{Rig, rng};
use fixtures::keys::mix;

on_every_backend!(
    every_way_of_sorting,
    an_order_book_is_replayed,
    one_key_comes_and_goes,
    an_empty_batch,
    batches_on_each_side_of_a_large_sort
);

/// Price levels near a wandering price are set and cleared again and again.
fn an_order_book_is_replayed(rig: Rig) {
    let mut book = SkipMap::<i64, u64>::new(&rig.device()).unwrap();
    let mut tree = BTreeMap::new();
    let rng = &mut rng(5);
    let mut price = 0;
    for _ in 0..3 {
        let mut ops = vec![];
        let mut levels = vec![];
        let mut sizes = vec![];
        let mut expected = vec![];
        for size in 1..rig.size(6000, 1 << 20) as u64 {
            price += rng.random_range(-1..=1);
            let op = [Op::Get, Op::Insert, Op::Remove][rng.random_range(0..3)];
            let level = price + rng.random_range(-4..=4);
            expected.push(match op {
                Op::Get => tree.get(&level).copied(),
                Op::Insert => tree.insert(level, size).and(Some(0)),
                _ => tree.remove(&level).and(Some(0)),
            });
            ops.push(op);
            levels.push(level);
            sizes.push(size);
        }
        assert_eq!(book.apply(ops, levels, sizes).unwrap().to_vec().unwrap(), expected);
        assert_eq!(book.export().unwrap().to_vec().unwrap(), Vec::from_iter(tree.clone()));
        book.check_structure().unwrap();
    }
}

fn one_key_comes_and_goes(rig: Rig) {
    let mut set = SkipSet::<u32>::new(&rig.device()).unwrap();
    let rounds = rig.size(2000, 1 << 20);
    let ops = [Op::Insert, Op::Get, Op::Insert, Op::Remove, Op::Remove].repeat(rounds);
    let capacity = set.capacity();
    let found = set.apply(&ops, vec![9; ops.len()]).unwrap().to_vec().unwrap();
    assert_eq!(found, [false, true, true, true, false].repeat(rounds));
    assert_eq!((set.len(), set.capacity()), (0, capacity));
}

fn an_empty_batch(rig: Rig) {
    let mut map = SkipMap::from_entries(&rig.device(), [1_u32], [2_u8]).unwrap();
    assert_eq!(map.apply([], [], []).unwrap().to_vec().unwrap(), []);
    assert_eq!(map.apply_unordered([], [], []).unwrap().to_vec().unwrap(), []);
    assert_eq!(map.export().unwrap().to_vec().unwrap(), [(1, 2)]);
}

/// Above 2^18 operations the sort finds its places in another way.
fn batches_on_each_side_of_a_large_sort(rig: Rig) {
    for len in [17 << 11, (1 << 18) + 1, rig.size(2049, 1 << 18)] {
        let rng = &mut rng(len as u64);
        let keys = Vec::from_iter((0..len).map(|_| rng.random_range(..256_u64) << 8));
        let mut map = SkipMap::<u64, u64>::new(&rig.device()).unwrap();
        let values = Vec::from_iter(0..len as u64);
        map.apply(vec![Op::Insert; len], &keys, &values).unwrap();
        let last = BTreeMap::from_iter(keys.into_iter().zip(values));
        assert_eq!(map.export().unwrap().to_vec().unwrap(), Vec::from_iter(last), "{len}");
    }
}

/// Few keys are merged. Of many, those that are spread evenly are sorted by their highest digits and then
/// within ties, and those of a few series have ties that prove too long.
fn every_way_of_sorting(rig: Rig) {
    let spread = |i: u64| mix(i / 4 * 2 + i % 2);
    let in_series = |i: u64| mix(i % 7) >> 32 << 32 | mix(i % 900) >> 32;
    for len in [2, 5, 1000, rig.size(6000, 2_200_000) as u64] {
        for key in [spread, in_series] {
            let keys = Vec::from_iter((0..len).map(|i| key(i * 1009 % len)));
            let mut firsts = std::collections::BTreeMap::new();
            keys.iter().zip(0_u32..).for_each(|(&key, i)| _ = firsts.entry(key).or_insert(i));
            let indices = Vec::from_iter(0..len as u32);
            let mut map = SkipMap::new(&rig.device()).unwrap();
            map.insert_with(&keys, &indices, Merge::KEEP).unwrap();
            assert!(map.export().unwrap().to_vec().unwrap().into_iter().eq(firsts.clone()));

            let widen = |key: u64| u128::from(key) << 40;
            let wide = Vec::from_iter(keys.into_iter().map(widen));
            let mut map = SkipMap::new(&rig.device()).unwrap();
            map.insert_with(&wide, &indices, Merge::KEEP).unwrap();
            let expected = firsts.into_iter().map(|(key, i)| (widen(key), i));
            assert!(map.export().unwrap().to_vec().unwrap().into_iter().eq(expected));
        }
    }
}
