//! Data survives the trip to a device and back.

use warpwright::PinnedSlice;
use warpwright::{Buffer, DeviceOptions, Error};

use crate::rig::{Rig, refusal};

on_every_backend!(
    pinned_slices_are_read_and_written,
    round_trips,
    slices,
    memory_is_counted_and_capped
);

fn round_trips(rig: Rig) {
    let device = rig.device();
    // The larger sizes are copied in parts, and the last in more parts than there are pinned slots.
    for len in [0, 1, 1000, 1 << 16, (1 << 16) + 1, (1 << 20) + 1, (2 << 20) + 1, (27 << 20) + 3] {
        let data: Vec<u32> = (0..len).collect();
        let buffer = Buffer::new(&device, &data).unwrap();
        assert_eq!(buffer.len(), data.len());
        assert!(Buffer::new(&device, &buffer).unwrap().to_vec().unwrap() == data);
    }
}

fn slices(rig: Rig) {
    let device = rig.device();
    let buffer = Buffer::new(&device, Vec::from_iter(0..100_u16)).unwrap();
    let part = buffer.slice(11..=20).unwrap();
    let mut seen = [0; 3];
    part.slice(7..).unwrap().download_into(&mut seen).unwrap();
    assert_eq!((part.len(), seen), (10, [18, 19, 20]));
    assert_eq!(Buffer::new(&device, part).unwrap().to_vec().unwrap(), Vec::from_iter(11..=20));
    assert_eq!(buffer.slice(100..).unwrap().to_vec().unwrap(), []);
    assert_eq!(part.address(), buffer.address().map(|start| start + 22));
    assert_eq!(buffer.address().is_some(), rig == Rig::Cuda);

    assert_eq!(refusal(part.slice(4..11)), "the range 4..11 does not lie within 10 elements");
    assert!(refusal(buffer.slice(..=usize::MAX)).contains("does not lie within"));
    assert!(refusal(buffer.slice(101..)).contains("101..100"));
    let message = refusal(buffer.download_into(&mut seen));
    assert_eq!(message, "expected 100 elements in the destination, but got 3");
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

/// They are long enough for a GPU to copy them directly.
fn pinned_slices_are_read_and_written(rig: Rig) {
    let device = rig.device();
    let mut numbers = PinnedSlice::new(&device, Vec::from_iter(0..1_u32 << 19)).unwrap();
    let buffer = Buffer::new(&device, &numbers[1..]).unwrap();
    numbers.fill(0);
    buffer.download_into(&mut numbers[..buffer.len()]).unwrap();
    assert!(numbers.iter().copied().eq((1..1 << 19).chain([0])));
    assert!(PinnedSlice::<u64>::new(&device, []).unwrap().is_empty());
}
