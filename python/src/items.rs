//! Python's strings and other sequences, copied so that they can be read without the GIL.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyMapping, PyString};
use warpwright::_internal::{MixedCollection, Raw, SymbolKind, additional, from_fn, push};
use warpwright::lcs::MAX_LEN;

use crate::error::{Result, invalid};
use crate::tokens::{Tokens, code_points};

/// Some items, each a sequence or missing.
#[derive(Default)]
pub struct Items {
    /// The items that are bytes or UTF-8, end to end.
    bytes: Vec<u8>,
    /// The symbols of the others, end to end.
    words: Vec<u32>,
    entries: Vec<Entry>,
    /// The indices of the items that are not missing.
    pub present: Vec<usize>,
    /// For each [`SymbolKind`], whether some item has such symbols.
    has_kind: [bool; 3],
}

/// Where one item is.
#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    len: u32,
    encoding: ItemEncoding,
}

#[derive(Clone, Copy, PartialEq)]
enum ItemEncoding {
    Missing,
    Utf8,
    Bytes,
    Words,
}

/// Whether RapidFuzz skips `item`: `None`, NaN or pandas' `NA`.
#[pyfunction]
pub fn is_missing(item: &Bound<'_, PyAny>) -> bool {
    item.is_none()
        || item.len().is_err()
            && (item.extract::<f64>().is_ok_and(f64::is_nan)
                || item.get_type().name().is_ok_and(|name| name == "NAType"))
}

/// Whether `item` has elements in an order of their own. A mapping, a table or a record of named fields
/// would give its names, or compare whole fields.
fn is_sequence(item: &Bound<'_, PyAny>) -> PyResult<bool> {
    let has_fields =
        |dtype: Bound<'_, PyAny>| dtype.getattr("names").is_ok_and(|names| !names.is_none());
    Ok(item.len().is_ok()
        && item.hasattr("__getitem__")?
        && item.cast::<PyMapping>().is_err()
        && !item.hasattr("columns")?
        && !item.getattr_opt("dtype")?.is_some_and(has_fields))
}

impl Items {
    /// Adds one item, whose symbols are of this `kind`.
    pub fn push(&mut self, item: Option<Raw>, kind: SymbolKind) -> Result<()> {
        let (encoding, len) = match item {
            None => (ItemEncoding::Missing, 0),
            Some(Raw::Utf8(text)) => (ItemEncoding::Utf8, text.len()),
            Some(Raw::Bytes(bytes)) => (ItemEncoding::Bytes, bytes.len()),
            Some(Raw::Words(words)) => (ItemEncoding::Words, words.len()),
        };
        // A character takes at most four bytes. The crate checks the exact length.
        self.check_len(len / 4)?;
        let start = match item {
            None => 0,
            Some(Raw::Utf8(text)) => append(&mut self.bytes, text.as_bytes())?,
            Some(Raw::Bytes(bytes)) => append(&mut self.bytes, bytes)?,
            Some(Raw::Words(words)) => append(&mut self.words, words)?,
        };
        if item.is_some() {
            push(&mut self.present, self.entries.len())?;
        }
        self.has_kind[kind as usize] |= len > 0;
        Ok(push(&mut self.entries, Entry { start, len: len as u32, encoding })?)
    }

    fn check_len(&self, len: usize) -> Result<()> {
        match len > MAX_LEN {
            true => {
                Err(invalid(format!("item {} is longer than the limit of {MAX_LEN}", self.len())))
            }
            false => Ok(()),
        }
    }

    /// Adds a Python object. The elements of one that is no string are numbered by `tokens`.
    pub fn push_object(&mut self, item: &Bound<'_, PyAny>, tokens: &Tokens) -> Result<()> {
        if let Ok(text) = item.cast_exact::<PyString>().or_else(|_| item.cast()) {
            return match text.to_str() {
                Ok(text) => self.push(Some(Raw::Utf8(text)), SymbolKind::Character),
                Err(_) => self.push(Some(Raw::Words(&code_points(item)?)), SymbolKind::Character),
            };
        }
        if let Ok(bytes) = item.cast::<PyBytes>() {
            return self.push(Some(Raw::Bytes(bytes.as_bytes())), SymbolKind::Byte);
        }
        if item.is_instance_of::<PyByteArray>() {
            return self.push_object(&item.py().get_type::<PyBytes>().call1((item,))?, tokens);
        }
        if is_missing(item) {
            return self.push(None, SymbolKind::Character);
        }
        if !is_sequence(item)? {
            return Err(self.wrong_type(item, "a string or another sequence").into());
        }
        self.check_len(item.len()?)?;
        let (symbols, kind) = tokens.encode(item)?;
        self.push(Some(Raw::Words(&symbols)), kind)
    }

    /// Adds an object as text. A lone surrogate becomes a space, and bytes are Latin-1 if they are taken.
    pub fn push_text(&mut self, item: &Bound<'_, PyAny>, takes_bytes: bool) -> Result<()> {
        let Ok(text) = item.cast_exact::<PyString>().or_else(|_| item.cast()) else {
            return match item.is_instance_of::<PyBytes>() && takes_bytes {
                true => self.push_text(&item.call_method1("decode", ("latin-1",))?, false),
                false if is_missing(item) => self.push(None, SymbolKind::Character),
                false => Err(self.wrong_type(item, "a string").into()),
            };
        };
        if let Ok(text) = text.to_str() {
            return self.push(Some(Raw::Utf8(text)), SymbolKind::Character);
        }
        let codes = code_points(item)?;
        let mut text = String::new();
        text.try_reserve_exact(4 * codes.len())?;
        text.extend(codes.into_iter().map(|code| char::from_u32(code).unwrap_or(' ')));
        self.push(Some(Raw::Utf8(&text)), SymbolKind::Character)
    }

    pub fn wrong_type(&self, item: &Bound<'_, PyAny>, expected: &str) -> PyErr {
        let found = item.get_type().name().map_or_else(|_| "?".into(), |name| name.to_string());
        PyTypeError::new_err(format!(
            "expected {expected}, but item {} is of type {found}",
            self.len()
        ))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_complete(&self) -> bool {
        self.present.len() == self.len()
    }

    /// The index of the item that has this place among those that are present.
    pub fn index(&self, place: usize) -> usize {
        if self.is_complete() { place } else { self.present[place] }
    }

    /// One item, unless it is missing.
    pub fn get(&self, index: usize) -> Option<Raw<'_>> {
        let Entry { start, len, encoding } = self.entries[index];
        let own = start..start + len as usize;
        match encoding {
            ItemEncoding::Missing => None,
            ItemEncoding::Utf8 => {
                // SAFETY: these bytes were copied from a whole `str`.
                Some(Raw::Utf8(unsafe { str::from_utf8_unchecked(&self.bytes[own]) }))
            }
            ItemEncoding::Bytes => Some(Raw::Bytes(&self.bytes[own])),
            ItemEncoding::Words => Some(Raw::Words(&self.words[own])),
        }
    }

    /// What the symbols stand for. Bytes among strings count as Latin-1.
    pub fn kind(&self) -> SymbolKind {
        let kinds = [SymbolKind::Token, SymbolKind::Character].into_iter();
        kinds.into_iter().find(|&kind| self.has_kind[kind as usize]).unwrap_or(SymbolKind::Byte)
    }

    /// Refuses bytes among strings where a word scorer could split a character of UTF-8.
    pub fn check_words(&self) -> Result<()> {
        let splits = |&index: &usize| matches!(self.get(index), Some(Raw::Bytes(bytes)) if bytes.contains(&0x85) || bytes.contains(&0xA0));
        let is_mixed =
            self.has_kind[SymbolKind::Byte as usize] && self.kind() == SymbolKind::Character;
        match is_mixed.then(|| (0..self.len()).find(splits)).flatten() {
            Some(index) => Err(invalid(format!(
                "item {index} is bytes among strings, so its words cannot be found: decode it"
            ))),
            None => Ok(()),
        }
    }

    /// The items that are present. Without `skips_missing`, a missing item is there too, as an empty one.
    pub fn collection(&self, skips_missing: bool) -> Result<MixedCollection<'_>> {
        let item = |index: usize| self.get(index).unwrap_or(Raw::Bytes(&[]));
        let sequences = match skips_missing {
            true => from_fn(self.present.len(), |place| item(self.index(place))),
            false => from_fn(self.len(), item),
        }?;
        Ok(MixedCollection { sequences, kind: self.kind() })
    }

    /// The items that are present, all of which were added as text.
    pub fn texts(&self) -> Result<Vec<&str>> {
        let text =
            |place| if let Some(Raw::Utf8(text)) = self.get(self.index(place)) { text } else { "" };
        Ok(from_fn(self.present.len(), text)?)
    }
}

/// Appends `more` to `all`, and returns where it starts.
fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Result<usize> {
    additional(all, more.len())?;
    all.extend_from_slice(more);
    Ok(all.len() - more.len())
}
