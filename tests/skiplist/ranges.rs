//! Ordered queries stay quick when ranges are long or most of the pool is empty.

use warpwright::skiplist::{Endpoint, RangeOptions, SkipMap, SkipSet};

use crate::rig::Rig;

on_every_backend!(many_long_ranges, across_a_removed_stretch);

fn many_long_ranges(rig: Rig) {
    let keys: Vec<u64> = (0..rig.size(60_000, 1 << 22) as u64).collect();
    let (len, map) =
        (keys.len() as u64, SkipMap::from_entries(&rig.device(), &keys, &keys).unwrap());
    let counts = map.range_count(&keys, vec![u64::MAX; keys.len()], RangeOptions::new()).unwrap();
    assert!(counts.to_vec().unwrap().into_iter().eq((1..=len).rev()));

    let ranges =
        map.range([10, 9, 0], [len, 9, len], RangeOptions::new().limit(keys.len() - 5)).unwrap();
    assert_eq!(ranges.offsets.to_vec().unwrap(), [0, len - 10, len - 10, 2 * len - 15]);
    assert!(ranges.keys.to_vec().unwrap().into_iter().eq((10..len).chain(0..len - 5)));
    assert_eq!(ranges.values.to_vec().unwrap(), ranges.keys.to_vec().unwrap());
}

fn across_a_removed_stretch(rig: Rig) {
    let keys: Vec<u32> = (0..rig.size(100_000, 1 << 22) as u32).collect();
    let (inner, mut set) =
        (&keys[1..keys.len() - 1], SkipSet::from_keys(&rig.device(), &keys).unwrap());
    set.remove(inner).unwrap();
    let (after, before) = (
        set.successor(inner, Endpoint::Included).unwrap(),
        set.predecessor(inner, Endpoint::Included).unwrap(),
    );
    assert_eq!(after.to_vec().unwrap(), vec![keys.last().copied(); inner.len()]);
    assert_eq!(before.to_vec().unwrap(), vec![Some(0); inner.len()]);
}
