//! Tests that need the GPU to themselves.

use warpwright::cust::memory::{DeviceBuffer, mem_get_info};
use warpwright::{DeviceOptions, Error, lcs};

use super::Objects;
use super::interop::own_context;
use crate::rig::Rig;

#[test]
#[ignore = "fills the GPU, so it needs --test-threads 1"]
fn with_memory_nearly_full_on_cuda() {
    let _context = own_context();
    let device = Rig::Cuda.fresh(DeviceOptions::new());
    let mut objects = Objects::new(&device, 1000).unwrap();
    objects.check().unwrap();
    Rig::Cuda.device().trim();
    // SAFETY: the memory is never read.
    let hog = unsafe { DeviceBuffer::<u8>::uninitialized(mem_get_info().unwrap().0 - (96 << 20)) }
        .unwrap();

    let many: Vec<u32> = (0..1 << 23).collect();
    let names_bytes =
        |error: Error| assert!(matches!(error, Error::OutOfMemory { needed: 1.., .. }), "{error}");
    names_bytes(objects.map.insert(&many, &many).unwrap_err());
    names_bytes(objects.sampler.sample(&many, 0).unwrap_err());
    let side = vec![vec![b'A'; 4000]; 40_000];
    assert_eq!(lcs::lengths(&device, &side, &side).unwrap().to_vec().unwrap(), [4000; 40_000]);
    objects.check().unwrap();

    drop(hog);
    assert_eq!(objects.map.insert(&many, &many).unwrap(), many.len() - 1000);
    assert_eq!(objects.sampler.sample(&many, 0).unwrap().nodes.len(), many.len());
}

#[test]
#[ignore = "watches the GPU's free memory, so it needs --test-threads 1"]
fn ten_thousand_rounds_leak_nothing_on_cuda() {
    let _context = own_context();
    let rounds = |count: u32| {
        let device = Rig::Cuda.fresh(DeviceOptions::new());
        (0..count)
            .for_each(|round| Objects::new(&device, 2 + round % 70).unwrap().check().unwrap());
    };
    rounds(100);
    let free = mem_get_info().unwrap().0;
    (0..20).for_each(|_| rounds(500));
    assert!(mem_get_info().unwrap().0 >= free);
}
