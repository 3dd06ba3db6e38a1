//! Giving keys row numbers.

use gpu_kernels::primitives::column::{Column, Format};
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::assign::NumberKeys;

use super::key::{Key, MapKeys};
use super::list::Contents;
use super::map::SkipMap;
use super::merge::Integer;
use super::raw::RawMap;
use crate::primitives::Scanner;
use crate::{Buffer, Error, Input, Result};

impl<W: Word> RawMap<W> {
    fn assign<V: Integer>(&mut self, keys: MapKeys<W>) -> Result<Buffer<V>> {
        let device = &self.list.device().clone();
        let len = keys.len();
        let format = Format::of::<V>(V::ENCODING);
        let next_number = self.mark.get()?;
        let numbers = Buffer::<V>::unfilled(device, len)?;
        let new = Contents::unfilled(device, len, true)?;
        let count = {
            let firsts = Buffer::zeroed(device, 2 * len)?;
            let cells = Buffer::unfilled(device, len)?;
            let scanner = Scanner::new(device)?;
            let number = NumberKeys {
                list: self.list.view(),
                keys: keys.column(),
                firsts: firsts.span(),
                cells: cells.span(),
                numbers: Column::plain(numbers.span()),
                new_keys: new.keys.span(),
                new_numbers: new.values.span(),
                next_number,
            };
            // SAFETY: the list is borrowed, the arrays have the sizes that the kernels need, and each
            // launch fills what the next reads.
            unsafe {
                device.for_each_with_table(len, number)?;
                scanner.run(len, number, scanner.own_total())?;
                device.for_each(len, number)?;
                device.download(scanner.own_total())?[0]
            }
        };
        // The number after the last must fit a `u64` too.
        let limit = (format.greatest_integer() as u64).min(u64::MAX - 1);
        let last = next_number.saturating_add(count.saturating_sub(1));
        if count > 0 && last > limit {
            return Err(Error::LimitExceeded { what: "the last row number", value: last, limit });
        }
        let (new_keys, new_numbers) = new.items(count as usize);
        let inserted = self.insert(new_keys, new_numbers);
        if matches!(inserted, Ok(_) | Err(Error::Interrupted { .. })) {
            self.mark.advance_to(next_number + count);
        }
        inserted.map(|_| numbers)
    }
}

impl<K: Key, V: Integer> SkipMap<K, V> {
    /// The value of each key. An absent key is first inserted with the [next number](Self::next_number), in
    /// order of first occurrence. So the map turns ids into the rows of a table that grows.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::SkipMap};
    /// let mut rows = SkipMap::<u64, u32>::new(&Device::auto())?;
    /// assert_eq!(rows.assign([90, 70, 90])?.to_vec()?, [0, 1, 0]);
    /// assert_eq!(rows.assign([80, 70])?.to_vec()?, [2, 1]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::LimitExceeded`] if a new number does not fit `V`.
    pub fn assign(&mut self, keys: impl Input<K>) -> Result<Buffer<V>> {
        self.change(keys, RawMap::assign)
    }

    /// The number that [`assign`](Self::assign) gives to the next new key: the least from 0 on that is above
    /// every value that the map has held since it was last cleared, whichever call inserted it. So a number
    /// that a key holds or held is not given to another key.
    pub fn next_number(&self) -> Result<u64> {
        self.read(|_| self.raw.mark.get())
    }

    /// Keeps [`assign`](Self::assign) from giving out any number below `number`. That reserves the first rows
    /// of a table, or carries the [next number](Self::next_number) over to a map that is loaded from a file.
    pub fn skip_numbers_below(&mut self, number: u64) {
        self.raw.mark.raise(number);
    }
}
