//! The owner of a skip list's device memory.

use std::sync::Arc;

use gpu_kernels::primitives::Iota;
use gpu_kernels::skiplist::layout::{self, NODES_PER_TOWER, Tower, tower_of};
use gpu_kernels::skiplist::node::Node;
use gpu_kernels::skiplist::occupancy::Occupancy;
use gpu_kernels::skiplist::rebuild::{Lay, Occupy};

use super::key::Items;
use super::model::Model;
use super::options::Heights;
use super::recovery::{Interruption, copy_to};
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::Result;
use crate::primitives::salt;

/// A pool of fixed size, and the list in it.
pub(super) struct SkipList {
    pub nodes: Buffer<Node>,
    pub towers: Buffer<Tower>,
    pub heads: Buffer<u32>,
    pub upper: Buffer<u32>,
    pub occupancy: Buffer<u32>,
    /// A stack that grows downwards: the free nodes are those from index `len` on.
    pub free: Buffer<u32>,
    pub model: Arc<Model>,
    pub heights: Heights,
    pub len: usize,
    /// The highest bid so far.
    pub bids: u64,
    salt: u64,
    /// Set while a change is half made.
    pub interruption: Option<Interruption>,
}

/// Encoded keys, and their values if the list has any.
pub(super) struct Contents {
    pub keys: Buffer<u64>,
    pub values: Buffer<u64>,
}

impl Contents {
    pub fn unfilled(device: &Device, len: usize, with_values: bool) -> Result<Self> {
        let values = Buffer::unfilled(device, if with_values { len } else { 0 })?;
        Ok(Self { keys: Buffer::unfilled(device, len)?, values })
    }

    /// The keys and the values of the first `len` entries.
    pub fn items(&self, len: usize) -> (Items<'_>, Items<'_>) {
        let values = self.values.whole().part(0, len.min(self.values.len()));
        (Items::keys(self.keys.whole().part(0, len)), Items::values(values))
    }
}

impl SkipList {
    /// A pool takes at least this much for each entry: its node, its place in the stack, and its share of a tower.
    pub const LEAST_BYTES: usize =
        size_of::<Node>() + size_of::<u32>() + size_of::<Tower>() / NODES_PER_TOWER as usize;

    pub fn new(
        device: &Device,
        capacity: usize,
        heights: Heights,
        model: Arc<Model>,
    ) -> Result<Self> {
        let ranks = if heights == Heights::Learned { capacity } else { 1 };
        let list = Self {
            nodes: Buffer::unfilled(device, capacity + 1)?,
            towers: Buffer::unfilled(device, tower_of(capacity as u32) as usize + 1)?,
            heads: Buffer::unfilled(device, ranks)?,
            upper: Buffer::unfilled(device, layout::SkipList::upper_len(ranks))?,
            occupancy: Buffer::unfilled(device, Occupancy::shape(ranks).1)?,
            free: Buffer::unfilled(device, capacity)?,
            model,
            heights,
            len: 0,
            bids: 0,
            salt: salt(),
            interruption: None,
        };
        list.heads.fill_bytes(0)?;
        list.free_all_nodes()?;
        Ok(list)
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

    /// Fills a new list with the sorted `contents` to which its model is fitted. Those that are
    /// `recent` stay so.
    pub fn lay_out(&mut self, contents: &Contents, recent: &Buffer<bool>) -> Result<()> {
        let (list, Contents { keys, values }) = (self.view(), contents);
        assert!(self.len == 0 && keys.len() <= self.capacity());
        let lay = Lay { list, keys: keys.span(), values: values.span(), recent: recent.span() };
        // SAFETY: the first nodes of a new list are the first that it hands out, and there are enough.
        unsafe {
            self.device().for_each(keys.len(), lay)?;
            self.device().for_each(self.heads.len().div_ceil(32), Occupy(list))?;
        }
        (self.len, self.bids) = (keys.len(), 1);
        Ok(())
    }

    /// The first of `count` new bids.
    pub fn take_bids(&mut self, count: usize) -> u64 {
        self.bids += count as u64;
        self.bids - count as u64 + 1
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

    pub fn room(&self) -> usize {
        self.capacity() - self.len
    }

    pub fn view(&self) -> layout::SkipList {
        let ranks = self.heads.len();
        layout::SkipList {
            nodes: self.nodes.span(),
            towers: self.towers.span(),
            heads: self.heads.span(),
            upper: self.upper.span(),
            occupancy: Occupancy {
                words: self.occupancy.span(),
                first_leaf: Occupancy::shape(ranks).0,
            },
            model: self.model.view(ranks),
            salt: self.salt,
        }
    }
}
