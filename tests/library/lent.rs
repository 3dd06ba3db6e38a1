//! Device memory and streams can be lent by their raw addresses, without `cust`.

use std::ptr;

use warpwright::skiplist::SkipSet;
use warpwright::{Backend, Buffer, BufferSlice, Device, DeviceOptions, Error, Result};

use crate::rig::{Rig, refusal};

fn lend(device: &Device, address: u64, len: usize) -> Result<BufferSlice<'_, u64>> {
    // SAFETY: each test lends memory that outlives the slice, or an address that is refused.
    unsafe { BufferSlice::from_raw_parts(device, address, len) }
}

fn on_stream(handle: usize) -> Result<Device> {
    // SAFETY: the handles are those of the default streams, which always exist.
    let options = unsafe { DeviceOptions::new().raw_stream(ptr::without_provenance_mut(handle)) };
    Device::with_options(Backend::Cuda, options)
}

#[test]
#[cfg_attr(not(feature = "_gpu-tests"), ignore = "needs a GPU")]
fn raw_addresses_and_streams_on_cuda() {
    let owner = Buffer::new(&Rig::Cuda.device(), [9_u64, 3, 1, 2]).unwrap();
    let address = owner.address().unwrap();
    for device in [Rig::Cuda.device(), on_stream(0).unwrap()] {
        let keys = lend(&device, address + 8, 3).unwrap();
        assert_eq!(keys.slice(1..).unwrap().to_vec().unwrap(), [1, 2]);
        let set = SkipSet::from_keys(&device, keys).unwrap();
        let mut found = [true; 4];
        set.contains_into(lend(&device, address, 4).unwrap(), &mut found).unwrap();
        assert_eq!(found, [false, true, true, true]);

        assert!(refusal(lend(&device, address + 4, 1)).contains("aligned to 8 bytes"));
        assert!(refusal(lend(&device, address, usize::MAX)).contains("is not the address"));
        let on_host = [0_u64; 4];
        for (address, len) in [(0, 1), (on_host.as_ptr() as u64, 4), (address, 1 << 44)] {
            assert_eq!(lend(&device, address, len).unwrap_err(), Error::WrongDevice);
        }
        assert!(lend(&device, 0, 0).unwrap().to_vec().unwrap().is_empty());
    }
    assert!(refusal(on_stream(2)).contains("per-thread default stream"));
}

#[test]
fn the_cpu_refuses_a_lent_address() {
    assert_eq!(lend(&Device::cpu(), 4096, 1).unwrap_err(), Error::WrongDevice);
}
