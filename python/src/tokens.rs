//! Numbering the elements of Python's sequences, so that two get the same number exactly if they are equal.
//!
//! A character is its code point, and so is a number of that value, as the elements of `bytes` are. Any
//! other element is looked up in a `dict`, and numbered from the end of Unicode.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyInt, PyList, PyString};
use warpwright::_internal::{SymbolKind, push, with_capacity};

use crate::error::Result;

/// Numbers from here on are no characters.
const BEYOND_UNICODE: usize = 0x11_0000;

/// The elements that have a number beyond Unicode.
pub struct Tokens {
    /// Those of the collection that this one is compared with. It is never changed.
    known: Option<Py<PyDict>>,
    /// It is made when it is first needed.
    own: PyOnceLock<Py<PyDict>>,
}

/// The code points of a string, lone surrogates too.
pub fn code_points(text: &Bound<'_, PyAny>) -> Result<Vec<u32>> {
    let bytes = text.call_method1("encode", ("utf-32-le", "surrogatepass"))?;
    let (units, _) = bytes.cast::<PyBytes>().map_err(PyErr::from)?.as_bytes().as_chunks();
    let mut codes = with_capacity(units.len())?;
    codes.extend(units.iter().map(|&unit| u32::from_le_bytes(unit)));
    Ok(codes)
}

/// Whether `array` is one of NumPy's dates or durations.
fn has_times(array: &Bound<'_, PyAny>) -> PyResult<bool> {
    let Some(dtype) = array.getattr_opt("dtype")? else { return Ok(false) };
    dtype.getattr_opt("kind")?.map_or(Ok(false), |kind| Ok(kind.eq("M")? || kind.eq("m")?))
}

impl Default for Tokens {
    fn default() -> Self {
        Self { known: None, own: PyOnceLock::new() }
    }
}

impl Tokens {
    /// Numbers that agree with those that `other` has given out itself.
    pub fn new(py: Python<'_>, other: Option<&Self>) -> Self {
        Self {
            known: other.and_then(|other| Some(other.own.get(py)?.clone_ref(py))),
            own: PyOnceLock::new(),
        }
    }

    /// The number of each element of `sequence`, and whether they are all characters.
    pub fn encode(&self, sequence: &Bound<'_, PyAny>) -> Result<(Vec<u32>, SymbolKind)> {
        // An array gives Python's own numbers far faster this way. Times would lose their units.
        let is_list = sequence.is_exact_instance_of::<PyList>();
        let elements = match if is_list { None } else { sequence.getattr_opt("tolist")? } {
            Some(to_list) if !has_times(sequence)? => to_list.call0()?,
            _ => sequence.clone(),
        };
        let mut symbols = with_capacity(elements.len()?)?;
        let mut kind = SymbolKind::Character;
        for element in elements.try_iter()? {
            let element = element?;
            if element.is_instance_of::<PyString>() && element.len()? == 1 {
                let character =
                    crate::items::plain_text(&element).and_then(|text| text.chars().next());
                push(
                    &mut symbols,
                    character.map_or_else(
                        || code_points(&element).map(|codes| codes[0]),
                        |own| Ok(own.into()),
                    )?,
                )?;
            } else {
                kind = SymbolKind::Token;
                push(&mut symbols, self.number(element)?)?;
            }
        }
        Ok((symbols, kind))
    }

    fn number(&self, mut element: Bound<'_, PyAny>) -> PyResult<u32> {
        let py = element.py();
        let is_plain =
            element.is_exact_instance_of::<PyInt>() || element.is_exact_instance_of::<PyString>();
        // A tensor of one number is hashed by its address.
        if !is_plain && element.hasattr("__dlpack__")? {
            element = element.call_method0("item")?;
        }
        let hash = element.hash()?;
        // An element that cannot even be compared with itself has only its hash to go by.
        if !is_plain && element.eq(&element).is_err() {
            element = PyInt::new(py, hash).into_any();
        }
        // A number that equals a small integer has that as its hash, whatever its type.
        if (0..BEYOND_UNICODE as isize).contains(&hash) && element.eq(hash).unwrap_or(false) {
            return Ok(hash as u32);
        }
        let known = self.known.as_ref().map(|known| known.bind(py));
        let own = self.own.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
        for table in known.into_iter().chain([own]) {
            if let Some(number) = table.get_item(&element)? {
                return number.extract();
            }
        }
        let number =
            u32::try_from(BEYOND_UNICODE + known.map_or(0, |known| known.len()) + own.len())?;
        own.set_item(element, number).map(|()| number)
    }
}
