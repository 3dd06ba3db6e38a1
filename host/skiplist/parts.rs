//! Making keys of two parts from two columns, and taking them apart again.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::Column;
use gpu_kernels::skiplist::parts::{JoinParts, TakePart};
use gpu_kernels::view::{KeyPart, Pair};

use super::key::{Key, MapKeys};
use crate::error::check_length;
use crate::{Buffer, Device, Input, Result};

fn column<T: KeyPart>(parts: Span<T>) -> Column {
    Column::new(parts, T::FORMAT.low.encoding)
}

impl<A: KeyPart, B: KeyPart> Buffer<Pair<A, B>> {
    /// The keys with these parts, made on `device`.
    ///
    /// ```
    /// # use warpwright::{Buffer, Device, skiplist::Pair};
    /// let keys = Buffer::zip(&Device::auto(), [7_u32, 8], [-1_i64, 5])?;
    /// assert_eq!(keys.to_vec()?, [Pair::new(7, -1), Pair::new(8, 5)]);
    /// assert_eq!(keys.seconds()?.to_vec()?, [-1, 5]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    pub fn zip(device: &Device, firsts: impl Input<A>, seconds: impl Input<B>) -> Result<Self> {
        check_length("second parts", seconds.source().len(), firsts.source().len())?;
        device.call(|| {
            let firsts = device.stage(&firsts)?;
            let seconds = device.stage(&seconds)?;
            let keys = Self::unfilled(device, firsts.len())?;
            let join = JoinParts {
                firsts: column(firsts.span()),
                seconds: column(seconds.span()),
                keys: MapKeys::new(keys.whole()).column(),
            };
            // SAFETY: all three arrays have an element for each key.
            unsafe { device.for_each(keys.len(), join) }.map(|()| keys)
        })
    }

    /// The first part of each key.
    pub fn firsts(&self) -> Result<Buffer<A>> {
        take_part(self, true, None)
    }

    /// The second part of each key.
    pub fn seconds(&self) -> Result<Buffer<B>> {
        take_part(self, false, None)
    }
}

/// The first or the second part of each key, or zeros where `found` says that there is no key.
pub fn take_part<K: Key<Word = u128>, T: KeyPart>(
    keys: &Buffer<K>,
    is_first: bool,
    found: Option<&Buffer<bool>>,
) -> Result<Buffer<T>> {
    let device = keys.device();
    device.call(|| {
        let found = found.map(|found| found.whole().on(device)).transpose()?;
        check_length("flags", found.map_or(keys.len(), |found| found.len()), keys.len())?;
        let parts = Buffer::unfilled(device, keys.len())?;
        let take = TakePart {
            keys: MapKeys::new(keys.whole()).column(),
            found: found.map_or(Column::NONE, |found| Column::plain(found.span())),
            parts: column(parts.span()),
            is_first,
        };
        // SAFETY: the arrays have an element for each key.
        unsafe { device.for_each(keys.len(), take) }.map(|()| parts)
    })
}
