//! Data survives the trip to a device and back.

use warpwright::{Buffer, DeviceOptions, Error};

use crate::rig::Rig;

on_every_backend!(round_trips, memory_is_counted_and_capped);

fn round_trips(rig: Rig) {
    let device = rig.device();
    // The larger sizes go through the staging memory, in one, two and several chunks.
    for len in [0, 1, 1000, (1 << 20) + 1, (2 << 20) + 1, (7 << 20) + 3] {
        let data: Vec<u32> = (0..len).collect();
        let buffer = Buffer::new(&device, &data).unwrap();
        assert_eq!(buffer.len(), data.len());
        assert!(Buffer::new(&device, &buffer).unwrap().to_vec().unwrap() == data);
    }
}

fn memory_is_counted_and_capped(rig: Rig) {
    let device = rig.fresh(DeviceOptions::new().memory_limit(4096));
    let held = Buffer::new(&device, [1_u8; 3072]).unwrap();
    assert_eq!(device.memory_in_use(), 3072);
    let error = Buffer::new(&device, [2_u8; 2000]).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { needed: 2000, in_use: 3072, .. }), "{error}");
    drop(held);
    assert_eq!(Buffer::new(&device, [3_u8; 4096]).unwrap().to_vec().unwrap(), [3; 4096]);
    assert_eq!(device.memory_in_use(), 0);
}
