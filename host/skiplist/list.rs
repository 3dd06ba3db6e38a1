//! The owner of a skip list's device memory.

use std::sync::Arc;

use gpu_kernels::device::Span;
use gpu_kernels::primitives::Iota;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::layout::{self, NODES_PER_TOWER, Tower, tower_of};
use gpu_kernels::skiplist::node::Node;
use gpu_kernels::skiplist::occupancy::Occupancy;
use gpu_kernels::skiplist::rebuild::{BuildOccupancy, BulkLoad};

use super::key::{MapKeys, MapValues};
use super::model::Model;
use super::options::Heights;
use super::recovery::{Interruption, copy_to};
use crate::primitives::salt;
use crate::{Buffer, Device, Result};

/// A pool of fixed size, and the list in it.
pub(super) struct SkipList<W> {
    pub nodes: Buffer<Node<W>>,
    pub towers: Buffer<Tower<W>>,
    pub heads: Buffer<u32>,
    pub upper: Buffer<u32>,
    pub occupancy: Buffer<u32>,
    /// A stack of node indices that grows downwards. The free nodes are those from position `len` on.
    pub free: Buffer<u32>,
    pub model: Arc<Model<W>>,
    pub heights: Heights,
    pub len: usize,
    /// The highest sequence number that any operation has had.
    pub last_sequence: u64,
    /// Whether the last batch of inserts left anything to commit. The next is then likely to as well.
    pub expects_commit: bool,
    salt: u64,
    /// Set while a change is half made.
    pub interruption: Option<Interruption<W>>,
}

/// Encoded keys, and their values if the list has any.
pub(super) struct Contents<W> {
    pub keys: Buffer<W>,
    pub values: Buffer<u64>,
}

impl<W: Word> Contents<W> {
    pub fn unfilled(device: &Device, len: usize, with_values: bool) -> Result<Self> {
        let values = Buffer::unfilled(device, if with_values { len } else { 0 })?;
        Ok(Self { keys: Buffer::unfilled(device, len)?, values })
    }

    /// The keys and the values of the first `len` entries.
    pub fn items(&self, len: usize) -> (MapKeys<'_, W>, MapValues<'_>) {
        let values = self.values.whole().part(0, len.min(self.values.len()));
        (MapKeys::encoded(self.keys.whole().part(0, len)), MapValues::new(values))
    }
}

impl<W: Word> SkipList<W> {
    /// The least memory that a pool takes for each entry: its node, its index in the free stack, and
    /// its share of a tower.
    pub const LEAST_BYTES: usize =
        size_of::<Node<W>>() + size_of::<u32>() + size_of::<Tower<W>>() / NODES_PER_TOWER as usize;

    pub fn new(
        device: &Device,
        capacity: usize,
        heights: Heights,
        model: Arc<Model<W>>,
    ) -> Result<Self> {
        let list = Self::unfilled(device, capacity, heights, model)?;
        list.heads.fill_bytes(0)?;
        list.free_all_nodes()?;
        Ok(list)
    }

    /// Leaves the memory of a pool in the device's cache, if it can be had. That takes a GPU's driver as long
    /// as a large launch, so it is worth doing while one runs.
    pub fn preallocate(device: &Device, capacity: usize, heights: Heights) {
        _ = Self::unfilled(device, capacity, heights, Model::none(device).into());
    }

    fn unfilled(
        device: &Device,
        capacity: usize,
        heights: Heights,
        model: Arc<Model<W>>,
    ) -> Result<Self> {
        let slots = if heights == Heights::Learned { capacity } else { 1 };
        Ok(Self {
            nodes: Buffer::unfilled(device, capacity + 1)?,
            towers: Buffer::unfilled(device, tower_of(capacity as u32) as usize + 1)?,
            heads: Buffer::unfilled(device, slots)?,
            upper: Buffer::unfilled(device, layout::SkipList::<W>::upper_len(slots))?,
            occupancy: Buffer::unfilled(device, Occupancy::shape(slots).1)?,
            free: Buffer::unfilled(device, capacity)?,
            model,
            heights,
            len: 0,
            last_sequence: 0,
            expects_commit: false,
            salt: salt(),
            interruption: None,
        })
    }

    /// A copy on `device`, which is the list's own or the CPU.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let shares_model = device.shares_memory_with(self.device());
        Ok(Self {
            nodes: copy_to(self.nodes.whole(), device)?,
            towers: copy_to(self.towers.whole(), device)?,
            heads: copy_to(self.heads.whole(), device)?,
            upper: copy_to(self.upper.whole(), device)?,
            occupancy: copy_to(self.occupancy.whole(), device)?,
            free: copy_to(self.free.whole(), device)?,
            model: if shares_model {
                self.model.clone()
            } else {
                self.model.copy_to(device)?.into()
            },
            interruption: None,
            ..*self
        })
    }

    /// Fills a new list with the sorted `contents` to which its model is fitted. The entries flagged in
    /// `recent` still count as recent afterwards.
    pub fn bulk_load(&mut self, contents: &Contents<W>, recent: &Buffer<bool>) -> Result<()> {
        let list = self.view();
        let Contents { keys, values } = contents;
        assert!(self.len == 0 && keys.len() <= self.capacity());
        let load =
            BulkLoad { list, keys: keys.span(), values: values.span(), recent: recent.span() };
        // SAFETY: the first nodes of a new list are the first that it hands out, and there are enough.
        unsafe {
            self.device().for_each_or_kernel(keys.len(), load)?;
            self.device().for_each(self.heads.len().div_ceil(32), BuildOccupancy(list))?;
        }
        self.len = keys.len();
        self.last_sequence = 1;
        Ok(())
    }

    /// Reserves `count` new sequence numbers, and returns the first.
    pub fn take_sequence_numbers(&mut self, count: usize) -> u64 {
        self.last_sequence += count as u64;
        self.last_sequence - count as u64 + 1
    }

    pub fn clear(&mut self) -> Result<()> {
        // This one fill empties level 0, which alone says what the list holds.
        self.heads.fill_bytes(0)?;
        self.len = 0;
        self.interruption = None;
        self.free_all_nodes().or_else(|cause| self.finish_on_host(cause, |_| Ok(())))
    }

    /// Resets all but the heads, for a list that has no nodes.
    fn free_all_nodes(&self) -> Result<()> {
        self.towers.fill_bytes(0)?;
        self.upper.fill_bytes(0)?;
        self.occupancy.fill_bytes(0)?;
        // SAFETY: the stack has an element for each node.
        unsafe { self.device().for_each(self.capacity(), Iota { out: self.free.span(), first: 1 }) }
    }

    pub fn device(&self) -> &Device {
        self.nodes.device()
    }

    pub fn capacity(&self) -> usize {
        self.free.len()
    }

    pub fn spare_capacity(&self) -> usize {
        self.capacity() - self.len
    }

    pub fn view(&self) -> layout::SkipList<W> {
        let slots = self.heads.len();
        layout::SkipList {
            nodes: self.nodes.span(),
            towers: self.towers.span(),
            heads: self.heads.span(),
            upper: self.upper.span(),
            occupancy: Occupancy {
                words: self.occupancy.span(),
                first_leaf: Occupancy::shape(slots).0,
                counts: Span::EMPTY,
            },
            model: self.model.view(slots),
            salt: self.salt,
        }
    }
}
