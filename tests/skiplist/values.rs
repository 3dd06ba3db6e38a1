//! Values of every size and alignment come back whole, and the last one written wins.

use std::fmt::Debug;

use warpwright::skiplist::{SkipMap, Value};

use crate::rig::Rig;

on_every_backend!(every_size, the_last_value_wins);

fn round_trip<V: Value + PartialEq + Debug>(rig: Rig, values: &[V]) {
    let keys: Vec<u32> = (0..values.len() as u32).collect();
    let map = SkipMap::from_entries(&rig.device(), &keys, values).unwrap();
    assert_eq!(map.get(&keys).unwrap().values.to_vec().unwrap(), values);
    assert_eq!(map.export().unwrap().values.to_vec().unwrap(), values);
}

fn every_size(rig: Rig) {
    let bytes: Vec<u8> = (0..=255).cycle().take(841).collect();
    round_trip(rig, &[(); 5]);
    round_trip(rig, &bytes);
    round_trip(rig, &[u16::MAX, 1]);
    round_trip(rig, &[-1.5_f64, 0.0]);
    for bytes in [&bytes[..840], &bytes[1..]] {
        round_trip(rig, bytes.as_chunks::<3>().0);
        round_trip(rig, bytes.as_chunks::<4>().0);
        round_trip(rig, bytes.as_chunks::<7>().0);
        round_trip(rig, bytes.as_chunks::<8>().0);
    }
}

fn the_last_value_wins(rig: Rig) {
    let count = rig.size(30_000, 3_000_000) as u64;
    let values = (0..count).collect::<Vec<u64>>();
    let mut map = SkipMap::new(&rig.device()).unwrap();
    for distinct in [1, 3, 1000] {
        let keys: Vec<u64> = values.iter().map(|i| i % distinct).collect();
        map.insert(&keys, &values).unwrap();
        assert!(
            map.export()
                .unwrap()
                .to_vec()
                .unwrap()
                .into_iter()
                .eq((0..distinct).map(|key| (key, count - distinct + key)))
        );
    }
}
