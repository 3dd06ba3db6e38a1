//! Input that is too large for the device is taken in pieces, and input past a limit is refused.

use warpwright::lcs::{self, MAX_LEN, Sequences};
use warpwright::{Device, Error};

use super::random;
use crate::rig::{Rig, refusal, rng};

on_every_backend!(larger_than_device_memory, too_long, unequal_batches);

fn larger_than_device_memory(rig: Rig) {
    let device = rig.limited(24 << 10);
    let cpu = Device::cpu();
    let rng = &mut rng(1);
    let all: Vec<Vec<u8>> = (0..400).map(|i| random(rng, b"ACGT", 100 + i % 200)).collect();
    let host =
        |lengths: warpwright::Result<warpwright::Buffer<u32>>| lengths.unwrap().to_vec().unwrap();
    let (a, b) = all.split_at(200);
    assert_eq!(host(lcs::lengths(&device, a, b)), host(lcs::lengths(&cpu, a, b)));
    assert_eq!(host(lcs::matrix(&device, &a[..3], &all)), host(lcs::matrix(&cpu, &a[..3], &all)));
    assert_eq!(host(lcs::matrix(&device, &all, &b[..2])), host(lcs::matrix(&cpu, &all, &b[..2])));

    let error = lcs::matrix(&device, &all, &all).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { needed: 640_000, .. }), "{error}");
    assert!(
        refusal(lcs::matrix(&device, [vec![0_u8; 30_000]], [[0_u8]])).contains("30000 more bytes")
    );
    assert_eq!(device.memory_in_use(), 0);
    assert_eq!(host(lcs::lengths(&device, ["ab"], ["b"])), [1]);
}

fn too_long(rig: Rig) {
    let device = rig.device();
    let long = vec![0_u8; MAX_LEN + 1];
    let message = "the length of a sequence is 268435457, above the limit of 268435456";
    assert_eq!(refusal(lcs::score(&device, &long, b"a")), message);
    assert_eq!(refusal(lcs::subsequence(&device, b"a", &long)), message);
    assert_eq!(refusal(lcs::matrix(&device, [b"a"], [&long])), message);
    assert_eq!(refusal(Sequences::new(&device, &[&long])), message);
    let too_many = refusal(Sequences::new(&device, &[[0_u8; 0]; u32::MAX as usize]));
    assert_eq!(too_many, "the number of sequences is 4294967295, above the limit of 4294967294");
}

fn unequal_batches(rig: Rig) {
    assert_eq!(
        refusal(lcs::lengths(&rig.device(), ["a", "b"], ["a"])),
        "expected 2 second sequences, but got 1"
    );
}
