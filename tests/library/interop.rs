//! A program that uses `cust` itself can pass its buffers and its stream, and keeps its context.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use warpwright::cust::context::Context;
use warpwright::cust::memory::{CopyDestination, DeviceBuffer, DeviceSlice};
use warpwright::cust::stream::{Stream, StreamFlags};
use warpwright::cust::{self, sys};
use warpwright::graph::{Graph, GraphOptions};
use warpwright::lcs::Search;
use warpwright::skiplist::SkipMap;
use warpwright::{Backend, Buffer, Device, DeviceOptions, Error};

use super::Objects;
use crate::rig::{Rig, in_own_process, refusal};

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
    let keys = DeviceBuffer::from_slice(&[3_u64, 1, 2]).unwrap();
    let mut out = DeviceBuffer::from_slice(&[0_u64; 3]).unwrap();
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

/// Holds up the work that is queued on `stream` from now on.
fn stall(stream: sys::CUstream) {
    extern "C" fn sleep(_: *mut c_void) {
        std::thread::sleep(Duration::from_millis(200));
    }
    // SAFETY: the stream is alive, and the function takes no data.
    let status = unsafe { sys::cuLaunchHostFunc(stream, Some(sleep), std::ptr::null_mut()) };
    assert_eq!(status, sys::CUresult::CUDA_SUCCESS);
}

fn on_own_stream() -> (Arc<Stream>, Device) {
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None).unwrap());
    let options = DeviceOptions::new().stream(stream.clone());
    (stream, Device::with_options(Backend::Cuda, options).unwrap())
}

#[test]
fn queued_writes_are_waited_for_on_cuda() {
    let (_context, (stream, lent)) = (own_context(), on_own_stream());
    let own = Rig::Cuda.fresh(DeviceOptions::new());
    let default = std::ptr::null_mut();
    let offsets = DeviceBuffer::from_slice(&[0_u64; 1000]).unwrap();
    let build = |device| Graph::from_csr(device, &offsets, [0_u32; 0], GraphOptions::new());
    let fill = |byte, stream| {
        // SAFETY: the buffer and the stream are alive.
        unsafe { sys::cuMemsetD8Async(offsets.as_device_ptr().as_raw(), byte, 8000, stream) };
    };
    let cases = [(&lent, default), (&lent, stream.as_inner()), (&own, stream.as_inner())];
    for (device, writer) in cases {
        // A first call allocates and loads, either of which may wait by itself.
        build(device).unwrap();
        fill(0xFF, writer);
        stall(writer);
        fill(0, writer);
        assert_eq!(build(device).unwrap().node_count(), 999);
    }
}

#[test]
fn stream_ordered_allocations_are_taken_on_cuda() {
    let (_context, (stream, device)) = (own_context(), on_own_stream());
    // SAFETY: the device runs after this stream, and the source outlives it.
    let mut keys = unsafe { DeviceBuffer::from_slice_async(&[3_u64, 1, 2], &stream) }.unwrap();
    let sorted = SkipMap::from_entries(&device, &keys, &keys).unwrap().export().unwrap().keys;
    sorted.copy_to(&mut keys).unwrap();
    assert_eq!(keys.as_host_vec().unwrap(), [1, 2, 3]);
    keys.drop_async(&stream).unwrap();
}

#[test]
fn a_panicking_callback_leaves_nothing_queued_on_cuda() {
    let (_context, (stream, device)) = (own_context(), on_own_stream());
    let receive = |_: &[_]| {
        stall(stream.as_inner());
        panic!("the caller's own fault")
    };
    let search = AssertUnwindSafe(|| Search::new().stream(&device, ["a"], ["a"], receive));
    assert!(catch_unwind(search).is_err());
    // SAFETY: the stream is alive.
    assert_eq!(unsafe { sys::cuStreamQuery(stream.as_inner()) }, sys::CUresult::CUDA_SUCCESS);
}

#[test]
fn a_sticky_error_is_named_as_one_on_cuda() {
    in_own_process(|| {
        let (_context, (stream, device)) = (own_context(), on_own_stream());
        let keys = DeviceBuffer::from_slice(&[1_u8]).unwrap();
        let ptx =
            ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry fault() { trap; }";
        let module = cust::module::Module::from_ptx(ptx, &[]).unwrap();
        // SAFETY: the kernel takes nothing, and this process is spoilt on purpose.
        unsafe { stream.launch(&module.get_function("fault").unwrap(), 1, 1, 0, &[]) }.unwrap();
        assert!(stream.synchronize().is_err());
        for message in [refusal(Buffer::new(&device, &keys)), refusal(Buffer::new(&device, [1]))] {
            assert!(message.ends_with("until this process is restarted"), "{message}");
        }
    });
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
    let _context = own_context();
    let cpu = Device::cpu();
    let gpu = Rig::Cuda.device();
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
    let scorer = warpwright::fuzzy::Scorer::JaroWinkler;
    assert_eq!(
        warpwright::fuzzy::matrix(&cpu, scorer, &on_gpu, &on_gpu).unwrap_err(),
        Error::WrongDevice
    );
}
