//! The types of keys and values.

use std::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::primitives::column::Column;

use super::recovery::copy_to;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::slice::BufferSlice;

/// A key type: `u32`, `u64`, `i32`, `i64`, `f32` or `f64`. The trait is sealed.
///
/// No value is reserved. Floats are ordered as by `total_cmp`, so `-0.0` and `0.0` are different
/// keys, and so are NaNs with different bits.
pub trait Key: Sealed + Pod + Send + Sync {}

pub trait Sealed: gpu_kernels::view::Key {}

impl Key for u32 {}
impl Key for u64 {}
impl Key for i32 {}
impl Key for i64 {}
impl Key for f32 {}
impl Key for f64 {}

impl<K: gpu_kernels::view::Key> Sealed for K {}

/// A value type: any `bytemuck::Pod`. Making a map with one of more than 8 bytes does not compile, and the
/// error says so. Keep wider values in a [`Buffer`](crate::Buffer), and their indices in the map.
///
/// ```compile_fail
/// let map = warpwright::skiplist::SkipMap::<u64, [u8; 9]>::new(&warpwright::Device::cpu());
/// ```
pub trait Value: Pod + Send + Sync {}

impl<V: Pod + Send + Sync> Value for V {}

/// An array of keys or values of any type, which kernels can read for `'a`.
#[derive(Clone, Copy)]
pub(super) struct MapColumn<'a> {
    column: Column,
    len: usize,
    memory: PhantomData<&'a ()>,
}

impl<'a> MapColumn<'a> {
    /// No values, as a set or a removal has.
    pub const NONE: Self = Self { column: Column::NONE, len: 0, memory: PhantomData };

    pub fn keys<K: Key>(keys: BufferSlice<'a, K>) -> Self {
        Self { column: Column::new(keys.span(), K::ENCODING), ..Self::values(keys) }
    }

    pub fn values<V: Value>(values: BufferSlice<'a, V>) -> Self {
        Self { column: Column::plain(values.span()), len: values.len(), memory: PhantomData }
    }

    pub fn column(self) -> Column {
        self.column
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// Copies the column from `device`, which holds it, to the `cpu`.
    pub fn copy(self, device: &Device, cpu: &Device) -> Result<CopiedColumn> {
        assert!(cpu.engine().is_cpu());
        // SAFETY: the kernels of `device` can read the items for `'a`.
        let bytes = copy_to(unsafe { BufferSlice::new(device, self.column.bytes()) }, cpu)?;
        Ok(CopiedColumn { column: self.column, len: self.len, bytes })
    }
}

/// The owner of a copy of a [`MapColumn`].
pub(super) struct CopiedColumn {
    /// The original, which gives the type.
    column: Column,
    len: usize,
    bytes: Buffer<u8>,
}

impl CopiedColumn {
    pub fn items(&self) -> MapColumn<'_> {
        MapColumn {
            column: self.column.over(self.bytes.span()),
            len: self.len,
            memory: PhantomData,
        }
    }
}
