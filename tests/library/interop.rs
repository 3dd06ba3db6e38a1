//! A program that uses `cust` itself can pass its buffers and its stream, and keeps its context.

use std::sync::Arc;

use warpwright::cust::context::Context;
use warpwright::cust::memory::{CopyDestination, DeviceBuffer, DeviceSlice};
use warpwright::cust::stream::{Stream, StreamFlags};
use warpwright::cust::{self, sys};
use warpwright::skiplist::SkipMap;
use warpwright::{Backend, Buffer, Device, DeviceOptions, Error};

use super::Objects;
use crate::rig::Rig;

/// The primary context, made current.
pub fn own_context() -> Context {
    Rig::Cuda.device();
    Context::new(cust::device::Device::get_device(0).unwrap()).unwrap()
}

fn current_context() -> sys::CUcontext {
    let mut context = std::ptr::null_mut();
    // SAFETY: the call writes one handle.
    unsafe { sys::cuCtxGetCurrent(&mut context) };
    context
}

#[test]
fn own_buffers_and_stream_on_cuda() {
    let context = own_context();
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None).unwrap());
    let (keys, mut out) = (
        DeviceBuffer::from_slice(&[3_u64, 1, 2]).unwrap(),
        DeviceBuffer::from_slice(&[0_u64; 3]).unwrap(),
    );
    for options in [DeviceOptions::new().stream(stream.clone()), DeviceOptions::new()] {
        let map = SkipMap::from_entries(
            &Device::with_options(Backend::Cuda, options).unwrap(),
            &keys,
            [30_u64, 10, 20],
        )
        .unwrap();
        let entries = map.export().unwrap();
        entries.values.copy_to(&mut out).unwrap();
        assert_eq!(out.as_host_vec().unwrap(), [10, 20, 30]);
        let mut seen = [0; 3];
        // SAFETY: the buffer is alive, with three elements.
        unsafe { DeviceSlice::from_raw_parts(entries.keys.as_device_ptr().unwrap(), 3) }
            .copy_to(&mut seen[..])
            .unwrap();
        assert_eq!(seen, [1, 2, 3]);
    }
    assert_eq!(current_context(), context.as_raw());
    stream.synchronize().unwrap();
    assert_eq!(keys.as_host_vec().unwrap(), [3, 1, 2]);
}

#[test]
fn a_thread_without_a_context_stays_without_on_cuda() {
    let work = || {
        Objects::new(&Rig::Cuda.fresh(DeviceOptions::new()), 10).unwrap().check().unwrap();
        assert!(current_context().is_null());
    };
    std::thread::spawn(work).join().unwrap();
}

#[test]
fn data_on_another_device_is_refused_on_cuda() {
    let (_context, cpu, gpu) = (own_context(), Device::cpu(), Rig::Cuda.device());
    assert_eq!(
        Buffer::new(&cpu, DeviceBuffer::from_slice(&[1_u8]).unwrap()).unwrap_err(),
        Error::WrongDevice
    );
    assert_eq!(
        Buffer::new(&gpu, Buffer::new(&cpu, [1_u8]).unwrap()).unwrap_err(),
        Error::WrongDevice
    );
    let on_gpu = Objects::new(&gpu, 5).unwrap().sequences;
    assert_eq!(warpwright::lcs::lengths(&cpu, &on_gpu, &on_gpu).unwrap_err(), Error::WrongDevice);
    assert_eq!(warpwright::lcs::matrix(&cpu, &on_gpu, &on_gpu).unwrap_err(), Error::WrongDevice);
}
