//! Python's strings and other sequences, as the crate reads them. Strings and bytes are read where they lie.
//!
//! `lists` reads many at a time, through CPython's `layout`.

mod layout;
mod lists;

use std::any::Any;
use std::borrow::Cow;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyMapping, PyString, PyTuple};
use warpwright::_internal::{MixedCollection, Raw, SymbolKind, additional, from_fn, push};
use warpwright::lcs::MAX_LEN;

use crate::error::{Result, invalid};
use crate::tokens::{Tokens, code_points};

/// How messages name an item.
#[derive(Clone, Copy)]
pub enum Naming {
    /// It is this argument.
    Argument(&'static str),
    /// It is an item of this argument, after so many others.
    Collection(&'static str, usize),
}

impl Naming {
    /// The naming of the argument with this `name`.
    pub fn of(name: &str) -> Self {
        const SINGLE: [&str; 5] =
            ["s1", "s2", "the query", "the first sequence", "the second sequence"];
        const MANY: [&str; 10] = [
            "cells",
            "choices",
            "queries",
            "a",
            "b",
            "patterns",
            "texts",
            "candidates",
            "references",
            "hypotheses",
        ];
        match SINGLE.into_iter().find(|&own| own == name) {
            Some(name) => Self::Argument(name),
            None => Self::Collection(
                MANY.into_iter().find(|&own| own == name).unwrap_or("the strings"),
                0,
            ),
        }
    }
}

/// Some items, each a sequence or missing. They can be read without the GIL.
pub struct Items {
    /// Each item. A missing one is empty. They point into `objects` and `owners`, which never change.
    raws: Vec<Raw<'static>>,
    /// The indices of those that are missing.
    missing: Vec<usize>,
    /// Those of the others, if some are missing.
    present: Vec<usize>,
    /// Those items themselves.
    present_raws: Vec<Raw<'static>>,
    /// The object of each item, if they were added as objects.
    objects: Vec<Py<PyAny>>,
    owners: Vec<Box<dyn Any + Send + Sync>>,
    /// For each [`SymbolKind`], whether some item has such symbols.
    has_kind: [bool; 3],
    pub naming: Naming,
}

/// Whether RapidFuzz skips `item`: `None`, NaN or pandas' `NA`.
#[pyfunction]
pub fn is_missing(item: &Bound<'_, PyAny>) -> bool {
    item.is_none()
        || !item.is_exact_instance_of::<PyString>()
            && item.len().is_err()
            && (item.extract::<f64>().is_ok_and(f64::is_nan)
                || item.get_type().name().is_ok_and(|name| name == "NAType"))
}

/// Whether `item` has elements in an order of their own. A mapping, a table or a record of named fields
/// would give its names, or compare whole fields.
fn is_sequence(item: &Bound<'_, PyAny>) -> PyResult<bool> {
    let has_fields =
        |dtype: Bound<'_, PyAny>| dtype.getattr("names").is_ok_and(|names| !names.is_none());
    Ok(item.is_exact_instance_of::<PyList>()
        || item.is_exact_instance_of::<PyTuple>()
        || item.len().is_ok()
            && item.hasattr("__getitem__")?
            && item.cast::<PyMapping>().is_err()
            && !item.hasattr("columns")?
            && !item.getattr_opt("dtype")?.is_some_and(has_fields))
}

/// The UTF-8 of a plain string that has no lone surrogate.
#[inline(always)]
pub fn plain_text<'a>(item: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    item.cast_exact::<PyString>().ok()?.to_str().ok()
}

impl Items {
    pub fn new(naming: Naming) -> Self {
        Self {
            raws: Vec::new(),
            missing: Vec::new(),
            present: Vec::new(),
            present_raws: Vec::new(),
            objects: Vec::new(),
            owners: Vec::new(),
            has_kind: [false; 3],
            naming,
        }
    }

    /// Makes room for `count` objects. New pages are slow to touch, so many threads touch those of a large list.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        self.raws = from_fn(count, |_| Raw::Bytes(&[]))?;
        self.raws.clear();
        Ok(additional(&mut self.objects, count)?)
    }

    /// Drops the items, and keeps the memory for more.
    pub fn clear(&mut self, py: Python<'_>) {
        self.raws.clear();
        self.missing.clear();
        self.present.clear();
        self.present_raws.clear();
        self.owners.clear();
        self.has_kind = [false; 3];
        self.release_objects(py);
    }

    /// Keeps something that items point into.
    pub fn keep(&mut self, owner: impl Any + Send + Sync) -> Result<()> {
        Ok(push(&mut self.owners, Box::new(owner))?)
    }

    /// Adds one item, whose symbols are of this `kind`.
    ///
    /// # Safety
    ///
    /// Its memory does not change, and belongs to something that these items [keep](Self::keep).
    #[inline(always)]
    pub unsafe fn push(&mut self, item: Option<Raw>, kind: SymbolKind) -> Result<()> {
        let index = self.len();
        // SAFETY: the caller's contract.
        let raw = unsafe {
            std::mem::transmute::<Raw<'_>, Raw<'static>>(item.unwrap_or(Raw::Bytes(&[])))
        };
        if item.is_none() {
            if self.is_complete() {
                additional(&mut self.present, index)?;
                self.present.extend(0..index);
                additional(&mut self.present_raws, index)?;
                self.present_raws.extend(&self.raws);
            }
            push(&mut self.missing, index)?;
        } else if !self.is_complete() {
            push(&mut self.present, index)?;
            push(&mut self.present_raws, raw)?;
        }
        // A character takes at most four bytes. The crate checks the exact length.
        self.check_len(raw.bytes().len() / 4)?;
        self.has_kind[kind as usize] |= !raw.bytes().is_empty();
        Ok(push(&mut self.raws, raw)?)
    }

    /// Adds a text that is not Python's.
    pub fn push_string(&mut self, text: String) -> Result<()> {
        let raw = std::ptr::from_ref(text.as_str());
        self.keep(text)?;
        // SAFETY: moving a string does not move its bytes.
        unsafe { self.push(Some(Raw::Utf8(&*raw)), SymbolKind::Character) }
    }

    fn push_symbols(&mut self, symbols: Vec<u32>, kind: SymbolKind) -> Result<()> {
        let raw = std::ptr::from_ref(symbols.as_slice());
        self.keep(symbols)?;
        // SAFETY: moving a vector does not move its elements.
        unsafe { self.push(Some(Raw::Words(&*raw)), kind) }
    }

    /// How messages name the item at `index`.
    pub fn name(&self, index: usize) -> String {
        match self.naming {
            Naming::Argument(name) => name.into(),
            Naming::Collection(name, before) => format!("item {} of {name}", before + index),
        }
    }

    #[inline(always)]
    fn check_len(&self, len: usize) -> Result<()> {
        match len > MAX_LEN {
            true => Err(invalid(format!(
                "{} is longer than the limit of {MAX_LEN}",
                self.name(self.len())
            ))),
            false => Ok(()),
        }
    }

    /// Adds a Python object. The elements of one that is no string are numbered by `tokens`.
    #[inline(always)]
    pub fn push_object(&mut self, item: Bound<'_, PyAny>, tokens: &Tokens) -> Result<()> {
        additional(&mut self.objects, 1)?;
        match plain_text(&item) {
            // SAFETY: a string never changes, and it is kept.
            Some(text) => unsafe { self.push(Some(Raw::Utf8(text)), SymbolKind::Character) },
            None => self.push_other(&item, tokens),
        }?;
        self.objects.push(item.unbind());
        Ok(())
    }

    /// The caller keeps `item`.
    fn push_other(&mut self, item: &Bound<'_, PyAny>, tokens: &Tokens) -> Result<()> {
        // SAFETY: strings and bytes never change, and the caller keeps them.
        unsafe {
            if let Ok(text) = item.cast::<PyString>() {
                return match text.to_str() {
                    Ok(text) => self.push(Some(Raw::Utf8(text)), SymbolKind::Character),
                    Err(_) => self.push_symbols(code_points(item)?, SymbolKind::Character),
                };
            }
            if let Ok(bytes) = item.cast::<PyBytes>() {
                return self.push(Some(Raw::Bytes(bytes.as_bytes())), SymbolKind::Byte);
            }
            if item.is_instance_of::<PyByteArray>() {
                let copy = item.py().get_type::<PyBytes>().call1((item,))?;
                self.keep(copy.clone().unbind())?;
                return self.push_other(&copy, tokens);
            }
            if is_missing(item) {
                return self.push(None, SymbolKind::Character);
            }
        }
        if !is_sequence(item)? {
            return Err(self.wrong_type(item, "a string or another sequence").into());
        }
        self.check_len(item.len()?)?;
        let (symbols, kind) = tokens.encode(item)?;
        self.push_symbols(symbols, kind)
    }

    /// Adds an object as text; see [`text_of`](Self::text_of).
    pub fn push_text(&mut self, item: Bound<'_, PyAny>, takes_bytes: bool) -> Result<()> {
        additional(&mut self.objects, 1)?;
        match self.text_of(&item, takes_bytes)? {
            Some(Cow::Owned(text)) => self.push_string(text),
            // SAFETY: a string never changes, and it is kept.
            text => unsafe { self.push(text.as_deref().map(Raw::Utf8), SymbolKind::Character) },
        }?;
        self.objects.push(item.unbind());
        Ok(())
    }

    /// The next item as text, unless it is missing. A lone surrogate becomes a space, and bytes are Latin-1 if they
    /// are taken.
    #[inline]
    pub fn text_of<'a>(
        &self,
        item: &'a Bound<'_, PyAny>,
        takes_bytes: bool,
    ) -> Result<Option<Cow<'a, str>>> {
        let codes = match (
            item.cast_exact::<PyString>().or_else(|_| item.cast()),
            item.cast::<PyBytes>(),
        ) {
            (Ok(text), _) => match text.to_str() {
                Ok(text) => return Ok(Some(text.into())),
                Err(_) => code_points(item)?,
            },
            (_, Ok(_)) if takes_bytes => code_points(&item.call_method1("decode", ("latin-1",))?)?,
            _ if is_missing(item) => return Ok(None),
            _ => return Err(self.wrong_type(item, "a string").into()),
        };
        let mut text = String::new();
        text.try_reserve_exact(4 * codes.len())?;
        text.extend(codes.into_iter().map(|code| char::from_u32(code).unwrap_or(' ')));
        Ok(Some(text.into()))
    }

    pub fn wrong_type(&self, item: &Bound<'_, PyAny>, expected: &str) -> PyErr {
        let found = item.get_type().name().map_or_else(|_| "?".into(), |name| name.to_string());
        PyTypeError::new_err(format!(
            "expected {expected}, but {} is of type {found}",
            self.name(self.len())
        ))
    }

    pub fn len(&self) -> usize {
        self.raws.len()
    }

    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    /// The indices of the items that are missing.
    pub fn missing(&self) -> &[usize] {
        &self.missing
    }

    /// The number of the others.
    pub fn present(&self) -> usize {
        self.len() - self.missing.len()
    }

    /// The index of the item that has this place among those that are present.
    pub fn index(&self, place: usize) -> usize {
        if self.is_complete() { place } else { self.present[place] }
    }

    /// Each item, with an empty one for each that is missing.
    pub fn all(&self) -> &[Raw<'_>] {
        &self.raws
    }

    /// One item, unless it is missing.
    pub fn get(&self, index: usize) -> Option<Raw<'_>> {
        let raw = self.raws[index];
        (!raw.bytes().is_empty() || self.missing.binary_search(&index).is_err()).then_some(raw)
    }

    /// The object of an item that was added as one.
    pub fn object(&self, index: usize) -> &Py<PyAny> {
        &self.objects[index]
    }

    /// What the symbols stand for. Bytes among strings count as Latin-1.
    pub fn kind(&self) -> SymbolKind {
        let kinds = [SymbolKind::Token, SymbolKind::Character].into_iter();
        kinds.into_iter().find(|&kind| self.has_kind[kind as usize]).unwrap_or(SymbolKind::Byte)
    }

    /// Refuses bytes among strings where a word scorer could split a character of UTF-8.
    pub fn check_words(&self) -> Result<()> {
        let splits = |raw: &Raw| matches!(raw, Raw::Bytes(bytes) if bytes.contains(&0x85) || bytes.contains(&0xA0));
        let is_mixed =
            self.has_kind[SymbolKind::Byte as usize] && self.kind() == SymbolKind::Character;
        match is_mixed.then(|| self.raws.iter().position(splits)).flatten() {
            Some(index) => Err(invalid(format!(
                "{} is bytes among strings, so its words cannot be found: decode it",
                self.name(index)
            ))),
            None => Ok(()),
        }
    }

    /// The items that are present. Without `skips_missing`, a missing item is there too, as an empty one.
    pub fn collection(&self, skips_missing: bool) -> MixedCollection<'_> {
        let sequences =
            if skips_missing && !self.is_complete() { &self.present_raws } else { &self.raws };
        MixedCollection { sequences, kind: self.kind() }
    }

    /// The items that are present, all of which were added as text.
    pub fn texts(&self) -> Result<Vec<&str>> {
        let text =
            |place| if let Raw::Utf8(text) = self.raws[self.index(place)] { text } else { "" };
        Ok(from_fn(self.present(), text)?)
    }
}
