//! Keys, values and queries whose type is known only at run time, and may differ from the map's.
//!
//! The Python package uses this. A Rust program has the compiler check its types instead.

use gpu_kernels::primitives::column::{Column, Encoding, Format};
use gpu_kernels::skiplist::convert::{Conversion, ConvertExactly, ConvertQueries, ConvertRanges};

use super::key::{Key, MapColumn, Value};
use super::map::SkipMap;
use super::merge::Number;
use super::options::Endpoint;
use super::results::Neighbors;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Error, Result, check_length};
use crate::input::Input;

/// A copy, on a device, of an array of numbers of any type.
pub struct Numbers {
    /// What messages call the array.
    name: &'static str,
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
    pub fn new<T: Number>(
        device: &Device,
        name: &'static str,
        numbers: impl Input<T>,
    ) -> Result<Self> {
        let numbers = Buffer::new(device, numbers)?;
        Ok(Self {
            name,
            format: Format::of::<T>(T::ENCODING),
            column: Column::plain(numbers.span()),
            bytes: numbers.into_bytes(),
            residuals: Buffer::empty(device),
        })
    }

    /// Stands for numbers that no array can hold, such as decimals. Each is just above the given one
    /// where its residual is 1, and just below it where that is -1.
    pub fn with_residuals(self, residuals: impl Input<i8>) -> Result<Self> {
        check_length("residuals", residuals.source().len(), self.len())?;
        Ok(Self { residuals: Buffer::new(self.device(), residuals)?, ..self })
    }

    /// The same numbers as keys. NaN is refused, and -0.0 becomes 0.0.
    pub fn to_keys<K: Number>(&self) -> Result<Buffer<K>> {
        self.exactly(false)
    }

    /// The same numbers as values.
    pub fn to_values<V: Number>(&self) -> Result<Buffer<V>> {
        self.exactly(true)
    }

    /// The least and the greatest key of each range from these numbers to `ends`.
    pub fn to_ranges<K: Key>(&self, ends: &Self, end: Endpoint) -> Result<[Buffer<K>; 2]> {
        check_length("range ends", ends.len(), self.len())?;
        let device = self.device();
        ends.check_device(device)?;
        device.call(|| {
            let to = Format::of::<K>(K::ENCODING);
            let firsts = Buffer::unfilled(device, self.len())?;
            let lasts = Buffer::unfilled(device, self.len())?;
            self.checked(to, |starts| {
                ends.checked(to, |ends| {
                    let convert = ConvertRanges {
                        starts,
                        ends,
                        firsts: MapColumn::keys(firsts.whole()).column(),
                        lasts: MapColumn::keys(lasts.whole()).column(),
                        inclusive: end == Endpoint::Included,
                    };
                    // SAFETY: all four arrays have an element for each range.
                    unsafe { device.for_each(self.len(), convert) }
                })
            })?;
            Ok([firsts, lasts])
        })
    }

    fn len(&self) -> usize {
        self.bytes.len() / self.format.width as usize
    }

    fn device(&self) -> &Device {
        self.bytes.device()
    }

    fn check_device(&self, device: &Device) -> Result<()> {
        self.bytes.whole().on(device).map(drop)
    }

    fn exactly<T: Number>(&self, are_values: bool) -> Result<Buffer<T>> {
        let device = self.device();
        device.call(|| {
            let converted = Buffer::unfilled(device, self.len())?;
            let output = Column::plain(converted.span());
            self.checked(Format::of::<T>(T::ENCODING), |conversion| {
                // SAFETY: the output has an element for each number.
                unsafe {
                    device.for_each(self.len(), ConvertExactly { conversion, output, are_values })
                }
            })?;
            Ok(converted)
        })
    }

    /// Has `launch` convert the numbers, and reports the first that it refused.
    fn checked(&self, to: Format, launch: impl FnOnce(Conversion) -> Result<()>) -> Result<()> {
        let refused = Buffer::zeroed(self.device(), 1)?;
        launch(Conversion {
            numbers: self.column,
            residuals: self.residuals.span(),
            from: self.format,
            to,
            refused: refused.span(),
        })?;
        match refused.download()?[0] {
            0 => Ok(()),
            complement => Err(Error::invalid(self.refusal(!complement as usize, to)?)),
        }
    }

    fn refusal(&self, index: usize, to: Format) -> Result<String> {
        let width = self.format.width as usize;
        let mut bytes = [0; 8];
        self.bytes.whole().part(index * width, width).download_into(&mut bytes[..width])?;
        let bits = u64::from_le_bytes(bytes);
        let number = match self.format.encoding {
            Encoding::Float => format!("{:?}", self.format.float(bits)),
            _ => self.format.integer(bits).to_string(),
        };
        let item = format!("item {index} of {} is {number}", self.name);
        Ok(match number.as_str() {
            "NaN" => item,
            _ => format!("{item}, which {} cannot hold exactly", type_name(to)),
        })
    }
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// The [successors](Self::successor) of `queries` if `forwards`, and otherwise their predecessors.
    /// A query may lie between two keys of the type, or beyond all of them.
    #[doc(hidden)]
    pub fn neighbors_of(
        &self,
        queries: &Numbers,
        forwards: bool,
        endpoint: Endpoint,
    ) -> Result<Neighbors<K, V>> {
        self.read(|list| {
            let device = list.device();
            queries.check_device(device)?;
            let keys = Buffer::unfilled(device, queries.len())?;
            let unanswerable = Buffer::unfilled(device, queries.len())?;
            queries.checked(Format::of::<K>(K::ENCODING), |conversion| {
                let convert = ConvertQueries {
                    conversion,
                    keys: keys.span(),
                    unanswerable: unanswerable.span(),
                    forwards,
                    inclusive: endpoint == Endpoint::Included,
                };
                // SAFETY: both outputs have an element for each query.
                unsafe { queries.device().for_each(queries.len(), convert) }
            })?;
            let keys = MapColumn::keys(keys.whole());
            list.neighbors(keys, Some(&unanswerable), forwards, Endpoint::Included)
        })
    }
}
