//! Ranks, and the index that answers them. It is made on demand, and dropped by any change.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::rank::{self, Rank, Select};

use super::export::Groups;
use super::key::{Key, MapKeys, Value};
use super::list::{Contents, SkipList};
use super::map::SkipMap;
use super::options::Endpoint;
use super::raw::RawMap;
use super::results::Neighbors;
use crate::{Buffer, Input, Result};

/// The arrays of [`rank::RankIndex`].
pub(super) struct RankIndex<W> {
    contents: Contents<W>,
    groups: Groups,
}

impl<W: Word> RankIndex<W> {
    fn new(list: &SkipList<W>, with_values: bool) -> Result<Self> {
        list.sorted_in_groups(with_values).map(|(contents, groups)| Self { contents, groups })
    }

    fn view(&self, list: &SkipList<W>) -> rank::RankIndex<W> {
        rank::RankIndex {
            model: list.view().model,
            keys: self.contents.keys.span(),
            values: self.contents.values.span(),
            starts: self.groups.starts.span(),
            group_bits: self.groups.bits,
        }
    }
}

impl<W: Word> RawMap<W> {
    /// Threads that find no index each make one, so that none waits for another. The first is kept.
    fn rank_index(&self) -> Result<rank::RankIndex<W>> {
        let index = match self.ranks.get() {
            Some(index) => index,
            None => {
                let index = RankIndex::new(&self.list, self.has_values)?;
                self.ranks.get_or_init(|| index)
            }
        };
        Ok(index.view(&self.list))
    }

    pub fn rank(
        &self,
        keys: MapKeys<W>,
        unanswerable: Option<&Buffer<bool>>,
        endpoint: Endpoint,
    ) -> Result<Buffer<u64>> {
        let device = self.list.device();
        let ranks = Buffer::unfilled(device, keys.len())?;
        let rank = Rank {
            index: self.rank_index()?,
            keys: keys.column(),
            unanswerable: unanswerable.map_or(Span::EMPTY, Buffer::span),
            ranks: ranks.span(),
            inclusive: endpoint == Endpoint::Included,
        };
        // SAFETY: the map and so its index are borrowed, and there is a rank for each key.
        unsafe { device.for_each_with_table(keys.len(), rank) }.map(|()| ranks)
    }
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// For each key, the number of entries below it, or up to it if it is [`Endpoint::Included`].
    ///
    /// The first `rank` or [`select`](Self::select) after a change indexes all entries. The map keeps
    /// that index until its next change, and each query then takes about as long as a look-up.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{Endpoint, SkipMap}};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.rank([5, 20, 99], Endpoint::Excluded)?.to_vec()?, [0, 1, 3]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn rank(&self, keys: impl Input<K>, endpoint: Endpoint) -> Result<Buffer<u64>> {
        self.with_keys(keys, |_, keys| self.raw.rank(keys, None, endpoint))
    }

    /// For each rank, the entry that has so many below it. It uses the index of [`rank`](Self::rank).
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let map = SkipMap::from_entries(&Device::auto(), [10_u64, 20, 30], [1_u32, 2, 3])?;
    /// assert_eq!(map.select([1, 3])?.to_vec()?, [Some((20, 2)), None]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn select(&self, ranks: impl Input<u64>) -> Result<Neighbors<K, V>> {
        self.read(|list| {
            let device = list.device();
            let ranks = device.stage(&ranks)?;
            let entries = Neighbors::unfilled(device, ranks.len())?;
            let select = Select {
                index: self.raw.rank_index()?,
                ranks: Column::plain(ranks.span()),
                answers: entries.answers(),
            };
            // SAFETY: the map and so its index are borrowed, and there is a result for each rank.
            unsafe { device.for_each(ranks.len(), select) }.map(|()| entries)
        })
    }
}
