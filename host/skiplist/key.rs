//! The types of keys and values.

use std::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::key_column::KeyColumn;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::view::{KeyPart, Pair};

use super::recovery::copy_to;
use crate::{Buffer, BufferSlice, Device, Result};

/// A key type: `u32`, `u64`, `i32`, `i64`, `f32` or `f64`; `u128` or `i128`; or a [`Pair`] of any two of
/// the first six. The trait is sealed.
///
/// No value is reserved. Floats are ordered as by `total_cmp`, so `-0.0` and `0.0` are different
/// keys, and so are NaNs with different bits.
pub trait Key: Sealed + Pod + Send + Sync {
    /// The second part of a [`Pair`], and otherwise the key itself.
    type Last: gpu_kernels::view::Key;
}

pub trait Sealed: gpu_kernels::view::Key {}

macro_rules! numbers {
    ($($key:ty),*) => {$(
        impl Key for $key {
            type Last = Self;
        }
    )*};
}

numbers!(u32, u64, i32, i64, f32, f64, u128, i128);

impl<A: KeyPart, B: KeyPart> Key for Pair<A, B> {
    type Last = B;
}

impl<K: gpu_kernels::view::Key> Sealed for K {}

/// A value type: any `bytemuck::Pod`. Making a map with one of more than 8 bytes does not compile, and the
/// error says so. Keep wider values in a [`Buffer`](crate::Buffer), and their indices in the map.
///
/// ```compile_fail
/// let map = warpwright::skiplist::SkipMap::<u64, [u8; 9]>::new(&warpwright::Device::cpu());
/// ```
pub trait Value: Pod + Send + Sync {}

impl<V: Pod + Send + Sync> Value for V {}

/// An array of any type, which kernels can read for `'a` through a column `C`.
#[derive(Clone, Copy)]
pub(super) struct Borrowed<'a, C> {
    column: C,
    len: usize,
    memory: PhantomData<&'a ()>,
}

/// Keys of any type whose word is `W`.
pub(super) type MapKeys<'a, W> = Borrowed<'a, KeyColumn<W>>;

/// Values of any type.
pub(super) type MapValues<'a> = Borrowed<'a, Column>;

impl<'a, W: Word> MapKeys<'a, W> {
    pub const NONE: Self = Self { column: KeyColumn::NONE, len: 0, memory: PhantomData };

    pub fn new<K: Key<Word = W>>(keys: BufferSlice<'a, K>) -> Self {
        let column = KeyColumn::new(keys.span(), K::FORMAT);
        Self { column, len: keys.len(), memory: PhantomData }
    }

    /// Keys that are encoded already.
    pub fn encoded(keys: BufferSlice<'a, W>) -> Self {
        Self { column: KeyColumn::encoded(keys.span()), len: keys.len(), memory: PhantomData }
    }
}

impl<'a> MapValues<'a> {
    /// No values, as a set or a removal has.
    pub const NONE: Self = Self { column: Column::NONE, len: 0, memory: PhantomData };

    pub fn new<V: Value>(values: BufferSlice<'a, V>) -> Self {
        Self { column: Column::plain(values.span()), len: values.len(), memory: PhantomData }
    }
}

impl<C: Movable> Borrowed<'_, C> {
    pub fn column(self) -> C {
        self.column
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// Copies the array from `device`, which holds it, to the `cpu`.
    pub fn copy(self, device: &Device, cpu: &Device) -> Result<Copied<C>> {
        assert!(cpu.engine().is_cpu());
        // SAFETY: the kernels of `device` can read the items for `'a`.
        let bytes = copy_to(unsafe { BufferSlice::new(device, self.column.memory()) }, cpu)?;
        Ok(Copied { column: self.column.moved_to(bytes.span()), len: self.len, _bytes: bytes })
    }
}

/// A column that can be pointed at a copy of its memory.
pub(super) trait Movable: Copy {
    fn memory(self) -> Span<u8>;
    fn moved_to(self, copy: Span<u8>) -> Self;
}

impl Movable for Column {
    fn memory(self) -> Span<u8> {
        self.bytes()
    }

    fn moved_to(self, copy: Span<u8>) -> Self {
        self.over(copy)
    }
}

impl<W: Word> Movable for KeyColumn<W> {
    fn memory(self) -> Span<u8> {
        self.bytes()
    }

    fn moved_to(self, copy: Span<u8>) -> Self {
        self.over(copy)
    }
}

/// The owner of a copy of a [`Borrowed`] array.
pub(super) struct Copied<C> {
    column: C,
    len: usize,
    _bytes: Buffer<u8>,
}

impl<C: Copy> Copied<C> {
    pub fn items(&self) -> Borrowed<'_, C> {
        Borrowed { column: self.column, len: self.len, memory: PhantomData }
    }
}
