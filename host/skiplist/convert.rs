//! Keys, values and queries whose type is known only at run time, and may differ from the map's.
//!
//! The Python package uses this. A Rust program has the compiler check its types instead.

use gpu_kernels::device::Span;
use gpu_kernels::primitives::column::{Column, Encoding, Format};
use gpu_kernels::primitives::key_column::KeyFormat;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::convert::{
    Conversion, ConvertKeys, ConvertQueries, ConvertRanges, ConvertValues, KeyConversion,
};

use super::key::{Key, MapKeys, Value};
use super::map::SkipMap;
use super::merge::Number;
use super::options::{Endpoint, Op};
use super::results::Neighbors;
use crate::error::check_length;
use crate::{Buffer, Device, Error, Input, Result};

/// A copy, on a device, of an array of numbers of any type.
pub struct Numbers {
    /// What messages call the array.
    name: String,
    /// The number of items. It is that of the elements, unless a single one stands for all.
    len: usize,
    format: Format,
    /// Points into `bytes`.
    column: Column,
    bytes: Buffer<u8>,
    residuals: Buffer<i8>,
}

/// The name that NumPy has for a type.
fn type_name(format: Format) -> String {
    let kind = match format.encoding {
        Encoding::Plain => "uint",
        Encoding::Signed => "int",
        Encoding::Float => "float",
    };
    format!("{kind}{}", 8 * format.width)
}

impl Numbers {
    /// Copies `numbers` to `device`. Messages call them by `name`.
    pub fn new<T: Number>(device: &Device, name: &str, numbers: impl Input<T>) -> Result<Self> {
        let numbers = Buffer::new(device, numbers)?;
        Ok(Self {
            name: name.into(),
            len: numbers.len(),
            format: Format::of::<T>(T::ENCODING),
            column: Column::plain(numbers.span()),
            bytes: numbers.into_bytes(),
            residuals: Buffer::empty(device),
        })
    }

    /// Stands for numbers that no array can hold, such as decimals. Each is just above the given one
    /// where its residual is 1, and just below it where that is -1.
    pub fn with_residuals(self, residuals: impl Input<i8>) -> Result<Self> {
        check_length("residuals", residuals.source().len(), self.elements())?;
        Ok(Self { residuals: Buffer::new(self.device(), residuals)?, ..self })
    }

    /// Has a single number stand for `len` equal ones.
    pub fn repeated(self, len: usize) -> Result<Self> {
        check_length("numbers to repeat", self.elements(), 1)?;
        Ok(Self { len, ..self })
    }

    /// The same numbers as values.
    pub fn to_values<V: Number>(&self) -> Result<Buffer<V>> {
        let to = Format::of::<V>(V::ENCODING);
        self.convert(to, false, |index, number| self.inexact(index, number, to))
    }

    /// The operations that have these codes.
    pub fn to_operations(&self) -> Result<Buffer<Op>> {
        let refusal =
            |index, number: &str| format!("operation {index} is {number}, and not 0, 1 or 2");
        self.convert(Format::of::<u8>(Encoding::Plain), true, refusal)
    }

    fn elements(&self) -> usize {
        self.bytes.len() / self.format.width as usize
    }

    fn device(&self) -> &Device {
        self.bytes.device()
    }

    fn convert<T: Copy>(
        &self,
        to: Format,
        are_codes: bool,
        refusal: impl FnOnce(usize, &str) -> String,
    ) -> Result<Buffer<T>> {
        let device = self.device();
        device.call(|| {
            let converted = Buffer::unfilled(device, self.len)?;
            let output = Column::plain(converted.span());
            let refused = Buffer::zeroed(device, 1)?;
            let conversion = self.conversion(to, refused.span());
            // SAFETY: the output has an element for each number, and is dropped if any is refused.
            unsafe { device.for_each(self.len, ConvertValues { conversion, output, are_codes }) }?;
            self.check(refused.download()?[0], refusal).map(|()| converted)
        })
    }

    fn conversion(&self, to: Format, refused: Span<u64>) -> Conversion {
        Conversion {
            numbers: self.column,
            residuals: self.residuals.span(),
            from: self.format,
            to,
            refused,
            step: (self.elements() > 1).into(),
        }
    }

    /// Fails if a conversion's word `refused` names a number. `refusal` gets its index and its text.
    fn check(&self, refused: u64, refusal: impl FnOnce(usize, &str) -> String) -> Result<()> {
        if refused == 0 {
            return Ok(());
        }
        let index = !refused as usize;
        let width = self.format.width as usize;
        let mut bytes = [0; 8];
        self.bytes.whole().part(index * width, width).download_into(&mut bytes[..width])?;
        let bits = u64::from_le_bytes(bytes);
        let number = match self.format.encoding {
            Encoding::Float => format!("{:?}", self.format.float(bits)),
            _ => self.format.integer(bits).to_string(),
        };
        Err(Error::invalid(refusal(index, &number)))
    }

    fn inexact(&self, index: usize, number: &str, to: Format) -> String {
        let item = format!("item {index} of {} is {number}", self.name);
        match number {
            "NaN" => item,
            _ => format!("{item}, which {} cannot hold exactly", type_name(to)),
        }
    }
}

/// The numbers of each part of some keys, and the type to convert them to.
///
/// Keys of two parts become `u128`s that have the same order, so that one map serves all their types.
pub struct KeyNumbers {
    parts: Vec<Numbers>,
    to: KeyFormat,
}

impl KeyNumbers {
    /// There must be as many `parts` as the format has, on one device and equally long.
    pub fn new(parts: Vec<Numbers>, to: KeyFormat) -> Result<Self> {
        check_length("parts of a key", parts.len(), 1 + usize::from(to.is_pair()))?;
        let keys = Self { parts, to };
        check_length("second parts", keys.last().len, keys.len())?;
        keys.check_device(keys.device()).map(|()| keys)
    }

    /// The keys. NaN is refused, and -0.0 becomes 0.0.
    pub fn to_keys<K: Key>(&self) -> Result<Buffer<K>> {
        let device = self.device();
        device.call(|| {
            let converted = Buffer::unfilled(device, self.len())?;
            let keys = MapKeys::new(converted.whole()).column();
            // SAFETY: the output has an element for each key.
            self.checked(|conversion| unsafe {
                device.for_each(self.len(), ConvertKeys { conversion, keys })
            })?;
            Ok(converted)
        })
    }

    /// The least and the greatest key of each range from these keys to `ends`.
    pub fn to_ranges<K: Key>(&self, ends: &Self, end: Endpoint) -> Result<[Buffer<K>; 2]> {
        check_length("range ends", ends.len(), self.len())?;
        let device = self.device();
        ends.check_device(device)?;
        device.call(|| {
            let firsts = Buffer::unfilled(device, self.len())?;
            let lasts = Buffer::unfilled(device, self.len())?;
            self.checked(|starts| {
                ends.checked(|ends| {
                    let convert = ConvertRanges {
                        starts,
                        ends,
                        firsts: MapKeys::new(firsts.whole()).column(),
                        lasts: MapKeys::new(lasts.whole()).column(),
                        inclusive: end == Endpoint::Included,
                    };
                    // SAFETY: all four arrays have an element for each range.
                    unsafe { device.for_each(self.len(), convert) }
                })
            })?;
            Ok([firsts, lasts])
        })
    }

    /// Inclusive queries on `device` that have the same successors if `forwards`, and otherwise the same
    /// predecessors. Also returns which of them can have none.
    fn to_queries<W: Word>(
        &self,
        device: &Device,
        forwards: bool,
        endpoint: Endpoint,
    ) -> Result<(Buffer<W>, Buffer<bool>)> {
        self.check_device(device)?;
        let keys = Buffer::unfilled(device, self.len())?;
        let unanswerable = Buffer::unfilled(device, self.len())?;
        self.checked(|conversion| {
            let convert = ConvertQueries {
                conversion,
                keys: keys.span(),
                unanswerable: unanswerable.span(),
                forwards,
                inclusive: endpoint == Endpoint::Included,
            };
            // SAFETY: both outputs have an element for each query.
            unsafe { self.device().for_each(self.len(), convert) }
        })?;
        Ok((keys, unanswerable))
    }

    fn len(&self) -> usize {
        self.parts[0].len
    }

    fn last(&self) -> &Numbers {
        &self.parts[self.parts.len() - 1]
    }

    fn device(&self) -> &Device {
        self.parts[0].device()
    }

    fn check_device(&self, device: &Device) -> Result<()> {
        self.parts.iter().try_for_each(|part| part.bytes.whole().on(device).map(drop))
    }

    /// Has `launch` convert the keys, and reports the first number that it refused.
    fn checked(&self, launch: impl FnOnce(KeyConversion) -> Result<()>) -> Result<()> {
        let KeyFormat { high, low, .. } = self.to;
        let refused = Buffer::zeroed(self.device(), 2)?;
        launch(KeyConversion {
            high: self.parts[0].conversion(high, refused.span().part(0, 1)),
            low: self.last().conversion(low, refused.span().skip(1)),
        })?;
        let parts = [(&self.parts[0], high), (self.last(), low)];
        parts.into_iter().zip(refused.download()?).try_for_each(|((part, to), refused)| {
            part.check(refused, |index, number| part.inexact(index, number, to))
        })
    }
}

// Ordered queries that may lie between two keys of the type, or beyond all of them.
impl<K: Key, V: Value> SkipMap<K, V> {
    /// The [successors](Self::successor) of `queries` if `forwards`, and otherwise their predecessors.
    #[doc(hidden)]
    pub fn neighbors_of(
        &self,
        queries: &KeyNumbers,
        forwards: bool,
        endpoint: Endpoint,
    ) -> Result<Neighbors<K, V>> {
        self.read(|list| {
            let (keys, unanswerable) = queries.to_queries(list.device(), forwards, endpoint)?;
            let keys = MapKeys::encoded(keys.whole());
            list.neighbors(keys, Some(&unanswerable), forwards, Endpoint::Included)
        })
    }

    /// The [ranks](Self::rank) of `queries`.
    #[doc(hidden)]
    pub fn ranks_of(&self, queries: &KeyNumbers, endpoint: Endpoint) -> Result<Buffer<u64>> {
        self.read(|list| {
            let (keys, unanswerable) = queries.to_queries(list.device(), false, endpoint)?;
            self.raw.rank(MapKeys::encoded(keys.whole()), Some(&unanswerable), Endpoint::Included)
        })
    }
}
