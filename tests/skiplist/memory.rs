//! The pool grows only for keys that need it, and a lack of memory loses nothing.

use warpwright::skiplist::{MAX_LEN, Merge, Op, SkipMap, SkipSet};
use warpwright::{DeviceOptions, Error};

use crate::rig::{Rig, refusal};
use fixtures::keys::generate;

on_every_backend!(
    repeats_take_no_lasting_room,
    a_full_pool_is_updated_in_place,
    a_thousand_rounds_do_not_grow_memory,
    failed_allocations_change_nothing,
    compact_gives_memory_back,
    too_large_a_capacity,
    growth_near_the_limit_is_amortized,
    a_refit_that_does_not_fit_is_not_tried_again_at_once,
    a_clone_is_independent,
    a_copy_on_the_cpu_takes_no_device_memory,
);

fn repeats_take_no_lasting_room(rig: Rig) {
    let mut set = SkipSet::new(&rig.device()).unwrap();
    let capacity = set.capacity();
    assert_eq!(set.insert(vec![u64::MAX; rig.size(20_000, 1 << 22)]).unwrap(), 1);
    assert_eq!(set.capacity(), capacity);
    set.check_structure().unwrap();
}

fn a_full_pool_is_updated_in_place(rig: Rig) {
    let keys = generate("uniform", 5000);
    let mut map = SkipMap::from_entries(&rig.device(), &keys, &keys).unwrap();
    assert_eq!(map.insert(keys.repeat(2), [vec![1; 5000], vec![2; 5000]].concat()).unwrap(), 0);
    assert_eq!((map.len(), map.capacity()), (5000, 5000));
    assert_eq!(map.export().unwrap().values.to_vec().unwrap(), [2; 5000]);

    map.apply([Op::Insert; 5000], &keys, [3; 5000]).unwrap();
    map.apply_unordered([Op::Insert; 4000], &keys[..4000], [4; 4000]).unwrap();
    map.insert_with(&keys, [1; 5000], Merge::ADD).unwrap();
    map.apply([Op::Insert, Op::Remove], [1, keys[0]], [5; 2]).unwrap();
    assert_eq!((map.len(), map.capacity()), (5000, 5000));
    assert_eq!(
        map.export().unwrap().values.to_vec().unwrap().iter().sum::<u64>(),
        4000 * 5 + 1000 * 4
    );
}

fn a_thousand_rounds_do_not_grow_memory(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let keys = generate("uniform", 200_000);
    let mut set = SkipSet::new(&device).unwrap();
    let mut first = None;
    for keys in keys.chunks(200) {
        assert_eq!((set.insert(keys).unwrap(), set.remove(keys).unwrap()), (200, 200));
        assert_eq!(set.capacity(), 200);
        // Whether the model has refined segments is worth a few hundred bytes.
        assert!(device.memory_in_use() <= *first.get_or_insert(device.memory_in_use()) + 2048);
    }
    set.check_structure().unwrap();
}

fn failed_allocations_change_nothing(rig: Rig) {
    let keys = generate("uniform", 3000);
    let mut failures = 0;
    let (old, new) = keys.split_at(1000);
    for limit in (140..340).step_by(8) {
        let mut map = SkipMap::from_entries(&rig.limited(limit << 10), old, old).unwrap();
        let mut contents = map.export().unwrap().to_vec().unwrap();
        let result = match limit / 8 % 3 {
            0 => map.insert(new, new).map(drop),
            1 => map.insert_with_outcomes(new, new).map(drop),
            _ => map.apply(vec![Op::Insert; new.len()], new, new).map(drop),
        };
        match result {
            Ok(()) => contents.extend(new.iter().map(|&key| (key, key))),
            Err(Error::OutOfMemory { needed, .. }) => failures += usize::from(needed > 0),
            Err(error) => panic!("{error}"),
        }
        contents.sort_unstable();
        map.check_structure().unwrap();
        assert_eq!(map.export().unwrap().to_vec().unwrap(), contents);
        assert_eq!(map.remove(&old[..10]).unwrap(), 10);
    }
    assert!((5..25).contains(&failures), "{failures} of 25 limits were too low");
}

fn compact_gives_memory_back(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let keys = generate("uniform", 50_000);
    let mut map = SkipMap::from_entries(&device, &keys, &keys).unwrap();
    map.remove(&keys[10_000..]).unwrap();
    device.trim();
    map.compact().unwrap();
    assert_eq!(map.capacity(), 10_000);
    assert!(device.memory_in_use() <= 48 * 10_000, "{} bytes", device.memory_in_use());
}

fn growth_near_the_limit_is_amortized(rig: Rig) {
    let keys = generate("uniform", 30_000);
    // There is room for the old pool beside a new one of about one and a half times its size.
    let mut set = SkipSet::from_keys(&rig.limited(2_600_000), &keys[..20_000]).unwrap();
    set.insert(&keys[20_000..20_010]).unwrap();
    assert!((22_000..40_000).contains(&set.capacity()), "{}", set.capacity());
    set.check_structure().unwrap();
}

fn a_refit_that_does_not_fit_is_not_tried_again_at_once(rig: Rig) {
    let keys = generate("uniform", 4100);
    let device = rig.limited(80 * 10_000);
    let mut set = SkipSet::new(&device).unwrap();
    set.reserve(10_000).unwrap();
    set.fit([0]).unwrap();
    set.insert(&keys[..4000]).unwrap();
    assert_eq!((set.capacity(), set.check_structure().unwrap()), (10_000, 4000));
    device.faults().fail(0..0);
    keys[4000..].iter().for_each(|&key| assert_eq!(set.insert([key]).unwrap(), 1));
    assert!(!device.faults().launches().contains(&"skiplist_seed_runs"));
}

fn a_clone_is_independent(rig: Rig) {
    let mut set = SkipSet::from_keys(&rig.device(), [1_u32, 2, 3]).unwrap();
    let mut clone = set.try_clone().unwrap();
    assert_eq!((set.remove([1]).unwrap(), clone.insert([4]).unwrap()), (1, 1));
    assert_eq!(set.export().unwrap().to_vec().unwrap(), [2, 3]);
    drop(set);
    assert_eq!(clone.export().unwrap().to_vec().unwrap(), [1, 2, 3, 4]);
    clone.check_structure().unwrap();
}

fn a_copy_on_the_cpu_takes_no_device_memory(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new());
    let keys = generate("uniform", 3000);
    let map = SkipMap::from_entries(&device, &keys, &keys).unwrap();
    device.faults().fail(0..usize::MAX);
    let mut copy = map.to_cpu().unwrap();
    drop(map);
    assert_eq!(copy.remove(&keys[1000..]), Ok(2000));
    assert_eq!(copy.get(&keys[..1000]).unwrap().values.to_vec().unwrap(), keys[..1000]);
    copy.check_structure().unwrap();
}

fn too_large_a_capacity(rig: Rig) {
    let message = refusal(SkipSet::<u32>::with_capacity(&rig.device(), MAX_LEN + 1));
    assert_eq!(message, "the capacity is 2000000001, above the limit of 2000000000");
    assert!(
        refusal(SkipSet::<u32>::with_capacity(&rig.limited(1 << 20), MAX_LEN))
            .contains("64000000032 more bytes")
    );
}

#[test]
#[ignore = "reserves 8 GB of host memory"]
fn too_large_a_batch() {
    // The system never backs these zeros with memory, because nothing reads them.
    let mut set = SkipSet::new(&Rig::Emulator.limited(1 << 20)).unwrap();
    let keys = vec![0_u32; MAX_LEN + 1];
    let message = "the size of a batch is 2000000001, above the limit of 2000000000";
    assert_eq!(refusal(set.insert_with_outcomes(&keys)), message);
    assert_eq!(refusal(set.remove(&keys)), message);
}
