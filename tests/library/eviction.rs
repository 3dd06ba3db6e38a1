//! Handing memory back to the driver leaves other streams, and their CUDA graph captures, alone.

use warpwright::{Buffer, Device};

use crate::rig::{Rig, in_own_process};
use fixtures::launch::{OtherStream, ViewKernels};

/// Other tests wait for the whole GPU, so these need a process of their own.
fn beside_a_stream(test: impl FnOnce(&Device, &OtherStream)) {
    in_own_process(|| {
        let device = Rig::Cuda.device();
        let kernels = ViewKernels::load();
        test(&device, &OtherStream::new(&kernels));
    });
}

fn buffer(device: &Device) -> Buffer<u8> {
    Buffer::new(device, [0; 4096]).unwrap()
}

/// Drops a buffer that `stream` may still read, and returns its address.
fn drop_after(device: &Device, stream: &OtherStream) -> Option<u64> {
    let read = buffer(device);
    let address = read.address();
    // SAFETY: each test frees or takes the memory again before its stream is destroyed.
    unsafe { device.drop_after(&[stream.0], Box::new(()), vec![read]) };
    address
}

/// Drops more buffers than the cache keeps. None of them may have the address `guarded`.
fn overflow_the_cache(device: &Device, guarded: Option<u64>) {
    for _ in 0..2 {
        let buffers = Vec::from_iter((0..1000).map(|_| buffer(device)));
        assert!(buffers.iter().all(|buffer| buffer.address() != guarded));
    }
}

#[test]
#[cfg_attr(not(feature = "_gpu-tests"), ignore = "needs a GPU")]
fn a_busy_stream_is_not_waited_for_on_cuda() {
    beside_a_stream(|device, stream| {
        let release = stream.block();
        drop(buffer(device));
        device.trim();
        overflow_the_cache(device, drop_after(device, stream));
        release.send(()).expect("the stream should still be busy");
        device.trim();
    });
}

#[test]
#[cfg_attr(not(feature = "_gpu-tests"), ignore = "needs a GPU")]
fn a_capture_is_not_spoilt_on_cuda() {
    beside_a_stream(|device, stream| {
        let mut guarded = None;
        stream.capture(|| {
            guarded = drop_after(device, stream);
            overflow_the_cache(device, guarded);
            device.trim();
        });
        // The first of these finds the capture ended, and its wait lets the fence pass.
        let first = buffer(device);
        device.synchronize().unwrap();
        assert!([first.address(), buffer(device).address()].contains(&guarded));
    });
}
