//! `assign` numbers keys in order of first occurrence, and never uses a number twice.

use std::collections::HashMap;

use warpwright::skiplist::{Merge, Op, SkipMap};

use crate::rig::{Rig, refusal};
use fixtures::keys::skewed;

on_every_backend!(
    a_stream_of_skewed_ids,
    numbers_are_not_used_again,
    a_number_that_was_held_is_not_given_out,
    numbers_run_out
);

fn a_stream_of_skewed_ids(rig: Rig) {
    let mut map = SkipMap::<u64, i64>::new(&rig.device()).unwrap();
    let mut rows = HashMap::new();
    let ids = skewed(rig.size(40_000, 1 << 21));
    for batch in ids.chunks(ids.len() / 9) {
        let mut row = |&id: &u64| {
            let next = rows.len() as i64;
            *rows.entry(id).or_insert(next)
        };
        let expected = Vec::from_iter(batch.iter().map(&mut row));
        assert!(map.assign(batch).unwrap().to_vec().unwrap() == expected);
    }
    assert_eq!([map.len(), map.next_number().unwrap() as usize], [rows.len(); 2]);
    map.check_structure().unwrap();
}

fn numbers_are_not_used_again(rig: Rig) {
    let assign = |map: &mut SkipMap<u32, i32>, key| map.assign([key]).unwrap().to_vec().unwrap()[0];
    let mut map = SkipMap::from_entries(&rig.device(), [1], [-5]).unwrap();
    assert_eq!([1, 2, 3].map(|key| assign(&mut map, key)), [-5, 0, 1]);
    map.remove([3]).unwrap();
    assert_eq!(assign(&mut map.try_clone().unwrap(), 3), 2);
    map.insert([4], [10]).unwrap();
    assert_eq!(assign(&mut map, 5), 11);
    map.skip_numbers_below(20);
    assert_eq!(assign(&mut map, 6), 20);
    map.clear().unwrap();
    assert!(map.assign([]).unwrap().is_empty());
    assert_eq!(assign(&mut map, 6), 0);
}

fn a_number_that_was_held_is_not_given_out(rig: Rig) {
    type Map = SkipMap<u32, i16>;
    const OPS: [Op; 3] = [Op::Insert, Op::Remove, Op::Get];
    let many = Vec::from_iter(0..rig.size(5000, 1 << 20) as u32);
    let values = Vec::from_iter(many.iter().map(|&key| if key == 4321 { 40 } else { -1 }));
    let changes: [&dyn Fn(&mut Map); 7] = [
        &|map| _ = map.insert(&many, &values).unwrap(),
        &|map| _ = map.insert([1, 1], [40, 3]).unwrap(),
        &|map| _ = map.insert_with_outcomes([1], [40]).unwrap(),
        &|map| _ = map.insert_with([1, 1], [50, -10], Merge::ADD).unwrap(),
        &|map| _ = map.insert_with([1, 1], [40, 99], Merge::KEEP).unwrap(),
        &|map| _ = map.apply(OPS, [1; 3], [40, 99, 99]).unwrap(),
        &|map| _ = map.apply_unordered(OPS, [1; 3], [40, 99, 99]).unwrap(),
    ];
    let mut map = Map::new(&rig.device()).unwrap();
    for (index, change) in changes.into_iter().enumerate() {
        change(&mut map);
        for value in [7, 8] {
            map.insert([1], [value]).unwrap();
        }
        map.remove(&many).unwrap();
        assert_eq!(map.to_cpu().unwrap().next_number(), Ok(41), "change {index}");
        assert_eq!(map.assign([2]).unwrap().to_vec().unwrap(), [41], "change {index}");
        map.insert([1], [60]).unwrap();
        map.clear().unwrap();
    }
}

fn numbers_run_out(rig: Rig) {
    let mut map = SkipMap::<u32, i8>::new(&rig.device()).unwrap();
    let keys = Vec::from_iter(0..129);
    assert_eq!(refusal(map.assign(&keys)), "the last row number is 128, above the limit of 127");
    assert!(map.is_empty());
    assert_eq!(map.assign(&keys[1..]).unwrap().to_vec().unwrap()[127], 127);

    let mut map = SkipMap::from_entries(&rig.device(), [1_u32], [u64::MAX]).unwrap();
    assert_eq!(map.assign([1]).unwrap().to_vec().unwrap(), [u64::MAX]);
    assert!(refusal(map.assign([2])).starts_with("the last row number"));
}
