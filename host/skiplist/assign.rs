//! Giving keys row numbers.

use gpu_kernels::primitives::column::{Column, Format};
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::assign::{FindNumberAbove, NumberKeys};

use super::key::{Key, MapKeys};
use super::list::Contents;
use super::map::SkipMap;
use super::merge::Integer;
use super::raw::RawMap;
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::primitives::Scanner;

/// Which numbers a map has used.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    /// No number below this is given out.
    least_unused: u64,
    /// Whether values have come in by other calls, and may be that number or above.
    pub has_other_values: bool,
}

impl<W: Word> RawMap<W> {
    fn next_number(&self, format: Format) -> Result<u64> {
        let Numbering { least_unused, has_other_values } = self.numbering;
        if !has_other_values {
            return Ok(least_unused);
        }
        let device = self.list.device();
        let values = self.list.sorted(true, false)?.0.values;
        let above = Buffer::zeroed(device, 1)?;
        let find = FindNumberAbove { values: values.span(), format, above: above.span() };
        // SAFETY: both buffers are live.
        unsafe { device.for_each(values.len(), find) }?;
        Ok(least_unused.max(above.download()?[0]))
    }

    fn assign<V: Integer>(&mut self, keys: MapKeys<W>) -> Result<Buffer<V>> {
        let device = &self.list.device().clone();
        let len = keys.len();
        let format = Format::of::<V>(V::ENCODING);
        let next_number = self.next_number(format)?;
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
        self.insert(new_keys, new_numbers)?;
        self.numbering = Numbering { least_unused: next_number + count, has_other_values: false };
        Ok(numbers)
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
    /// every value in the map, and above every number given out since the map was last cleared. So the number
    /// of a removed key is not used again.
    ///
    /// After another call has inserted values, this and the next `assign` take a pass over all entries.
    pub fn next_number(&self) -> Result<u64> {
        self.read(|_| self.raw.next_number(Format::of::<V>(V::ENCODING)))
    }

    /// Keeps [`assign`](Self::assign) from giving out any number below `number`. That reserves the first rows
    /// of a table, or carries the [next number](Self::next_number) over to a map that is loaded from a file.
    pub fn skip_numbers_below(&mut self, number: u64) {
        self.raw.numbering.least_unused = self.raw.numbering.least_unused.max(number);
    }
}
