//! Ordered queries stay quick when ranges are long or most of the pool is empty.

use warpwright::DeviceOptions;
use warpwright::skiplist::{Endpoint, Heights, RangeOptions, SkipMap, SkipOptions, SkipSet};

use crate::rig::Rig;

on_every_backend!(
    many_long_ranges,
    a_long_range_costs_its_size,
    overlapping_removals,
    across_a_removed_stretch
);

fn many_long_ranges(rig: Rig) {
    let keys: Vec<u64> = (0..rig.size(60_000, 1 << 22) as u64).collect();
    let len = keys.len() as u64;
    let map = SkipMap::from_entries(&rig.device(), &keys, &keys).unwrap();
    let counts = map.range_count(&keys, vec![u64::MAX; keys.len()], RangeOptions::new()).unwrap();
    assert!(counts.to_vec().unwrap().into_iter().eq((1..=len).rev()));

    let ranges =
        map.range([10, 9, 0], [len, 9, len], RangeOptions::new().limit(keys.len() - 5)).unwrap();
    assert_eq!(ranges.offsets.to_vec().unwrap(), [0, len - 10, len - 10, 2 * len - 15]);
    assert!(ranges.keys.to_vec().unwrap().into_iter().eq((10..len).chain(0..len - 5)));
    assert_eq!(ranges.values.to_vec().unwrap(), ranges.keys.to_vec().unwrap());
}

/// With a good model, and with all keys behind one head. No export is made.
fn a_long_range_costs_its_size(rig: Rig) {
    let len = rig.size(100_000, 1 << 22) as u64;
    for heights in [Heights::Learned, Heights::Random] {
        let device = rig.fresh(DeviceOptions::new());
        let mut set = SkipSet::with_options(&device, SkipOptions::new().heights(heights)).unwrap();
        set.insert(Vec::from_iter((0..len).map(|i| 2 * i))).unwrap();
        device.faults().fail(0..0);
        for (end, limit) in
            [(5003, usize::MAX), (len / 2, usize::MAX), (len, 1200), (2 * len, 7), (len, 0)]
        {
            for descending in [false, true] {
                let options = RangeOptions::new().limit(limit).descending(descending);
                let mut expected = Vec::from_iter((2..end).step_by(2));
                if descending {
                    expected.reverse();
                }
                expected.truncate(limit);
                let ranges = set.range([9, 1], [3, end], options).unwrap();
                assert_eq!(ranges.offsets.to_vec().unwrap(), [0, 0, expected.len() as u64]);
                assert!(ranges.keys.to_vec().unwrap() == expected, "{heights:?} {end} {options:?}");
            }
        }
        assert!(!device.faults().launches().contains(&"skiplist_find_ranges"));
    }
}

fn overlapping_removals(rig: Rig) {
    let keys = Vec::from_iter(0..rig.size(20_000, 1 << 20) as u32);
    let len = keys.len() as u32;
    let mut set = SkipSet::from_keys(&rig.device(), &keys).unwrap();
    let starts = &keys[10..];
    let ends = vec![len - 5; keys.len() - 10];
    assert_eq!(
        set.remove_range(starts, &ends, RangeOptions::new().descending(true).limit(100)).unwrap(),
        100
    );
    assert_eq!(set.remove_range(starts, &ends, RangeOptions::new()).unwrap(), keys.len() - 115);
    assert!(set.export().unwrap().to_vec().unwrap().into_iter().eq((0..10).chain(len - 5..len)));
    assert_eq!(set.remove_range([], [], RangeOptions::new()).unwrap(), 0);
    set.check_structure().unwrap();
}

fn across_a_removed_stretch(rig: Rig) {
    let keys: Vec<u32> = (0..rig.size(100_000, 1 << 22) as u32).collect();
    let inner = &keys[1..keys.len() - 1];
    let mut set = SkipSet::from_keys(&rig.device(), &keys).unwrap();
    set.remove(inner).unwrap();
    let after = set.successor(inner, Endpoint::Included).unwrap();
    let before = set.predecessor(inner, Endpoint::Included).unwrap();
    assert_eq!(after.to_vec().unwrap(), vec![keys.last().copied(); inner.len()]);
    assert_eq!(before.to_vec().unwrap(), vec![Some(0); inner.len()]);
}
