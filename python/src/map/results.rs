//! The arrays that a call on a map returns.

use std::sync::Arc;

use dlpark::ffi::DLDataType;
use warpwright::{Buffer, Element};

use crate::array::{Array, Owner};
use crate::device::Device;
use crate::error::Result;

pub const FLAGS: Option<DLDataType> = Some(DLDataType::BOOL);
pub const COUNTS: Option<DLDataType> = Some(DLDataType::I64);

/// Gathers the arrays: first those of the keys' parts and of the values, and then any flags or counts.
pub struct ResultArrays<'a> {
    pub device: &'a Device,
    owner: Arc<Owner>,
    pub arrays: Vec<Array>,
}

impl<'a> ResultArrays<'a> {
    pub fn new(device: &'a Device, to_host: bool) -> Self {
        let owner = if to_host { Owner::new(&Device::cpu()) } else { Owner::new(device) };
        Self { device, owner, arrays: Vec::new() }
    }

    /// Without a `dtype`, as for the values of a set, there is no array.
    pub fn add<T: Element>(&mut self, buffer: Buffer<T>, dtype: Option<DLDataType>) -> Result<()> {
        let array = dtype.map(|dtype| self.owner.array(buffer, dtype));
        self.arrays.extend(array.transpose()?);
        Ok(())
    }
}
