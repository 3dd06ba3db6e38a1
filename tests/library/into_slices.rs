//! Results that are written into the caller's memory, in pieces that overlap.

use warpwright::skiplist::{SkipMap, SkipSet};
use warpwright::{Buffer, Device, lcs};

use crate::lcs::random;
use crate::rig::{Rig, refusal, rng};

on_every_backend!(look_ups, matrices, wrong_lengths_are_refused);

fn look_ups(rig: Rig) {
    let count = rig.size(10_001, 9_000_001);
    let keys: Vec<u64> = (0..count as u64).map(|i| i * i % 3001).collect();
    let present = Vec::from_iter((0..3000).step_by(3));
    // The second device has less memory than the keys take.
    for device in [rig.device(), rig.limited(rig.size(100 << 10, 8 << 20))] {
        let values: Vec<u32> = present.iter().map(|&key| key as u32 + 1).collect();
        let map = SkipMap::from_entries(&device, &present, values).unwrap();
        let (mut found, mut values) = (vec![true; count], vec![7; count]);
        map.get_into(&keys, &mut found, &mut values).unwrap();
        let expected = keys.iter().map(|&key| match key % 3 == 0 && key < 3000 {
            true => (true, key as u32 + 1),
            false => (false, 0),
        });
        assert!(found.iter().copied().zip(values).eq(expected));
    }
    let device = rig.device();
    let mut found = vec![true; count];
    let (set, on_device) =
        (SkipSet::from_keys(&device, &present).unwrap(), Buffer::new(&device, &keys).unwrap());
    set.contains_into(&on_device, &mut found).unwrap();
    assert!(found == set.contains(&keys).unwrap().to_vec().unwrap());
}

fn matrices(rig: Rig) {
    let count = rig.size(170, 6000);
    let rng = &mut rng(1);
    let all: Vec<Vec<u8>> = (0..2 * count + 7).map(|i| random(rng, b"abcd", i % 40)).collect();
    let (queries, targets) = all.split_at(count);
    let expected = lcs::matrix(&Device::cpu(), queries, targets).unwrap().to_vec().unwrap();
    // The second device has less memory than the matrix takes.
    for device in [rig.device(), rig.limited(expected.len())] {
        let mut matrix = vec![u32::MAX; expected.len()];
        lcs::matrix_into(&device, queries, targets, &mut matrix).unwrap();
        assert!(matrix == expected);
    }
}

fn wrong_lengths_are_refused(rig: Rig) {
    let device = rig.device();
    let map = SkipMap::from_entries(&device, [1_u32], [2_u8]).unwrap();
    let message = refusal(map.get_into([1, 2], &mut [false; 2], &mut [0; 3]));
    assert_eq!(message, "expected 2 elements in `values`, but got 3");
    let message = refusal(map.contains_into([1, 2], &mut [false]));
    assert_eq!(message, "expected 2 elements in `found`, but got 1");
    let message = refusal(lcs::matrix_into(&device, ["a", "b"], ["a"; 3], &mut [0; 5]));
    assert_eq!(message, "expected 6 elements in the matrix, but got 5");
    map.get_into([0; 0], &mut [], &mut []).unwrap();
}
