//! A collection of strings, as the package holds it.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};
use warpwright::_internal::{Raw, SymbolKind};
use warpwright::lcs::Sequences;

use crate::arrow;
use crate::device::Device;
use crate::error::Result;
use crate::items::{Items, Naming};
use crate::prepare::prepared;
use crate::threads::detached;
use crate::tokens::Tokens;

/// A longer list has its memory made ready on all threads.
const LONG_LIST: usize = 1 << 16;
/// The items that are read between two looks for a signal.
const BETWEEN_SIGNALS: usize = 4096;

/// The items that are present, on the device with this ordinal.
pub type Kept = (Option<u16>, Arc<Sequences<u32>>);

#[pyclass(frozen, module = "warpwright._native")]
pub struct Texts {
    pub items: Items,
    tokens: Tokens,
    /// A collection that is reused stays on each device that has compared it. The lock is taken only
    /// under the GIL, so never while the process forks.
    kept: Option<Mutex<Vec<Kept>>>,
}

impl Texts {
    fn of(py: Python<'_>, items: Items, tokens: Tokens, prepare: Option<&str>) -> Result<Self> {
        let items = match prepare {
            None | Some("unchanged") => items,
            Some(name) => detached(py, || prepared(&items, name))?,
        };
        Ok(Self { items, tokens, kept: None })
    }

    /// Its copy on `device`, or without one its copy on any.
    pub fn kept(&self, _py: Python<'_>, device: Option<&Device>) -> Option<Kept> {
        let kept = self.kept.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        kept.iter().rfind(|kept| device.is_none_or(|device| device.ordinal == kept.0)).cloned()
    }

    /// Its copy on `device`, which is made now if it is reused and fits there.
    pub fn keep_on(&self, py: Python<'_>, device: &Device) -> Option<Kept> {
        let all = self.kept.as_ref()?;
        self.kept(py, Some(device)).or_else(|| {
            let uploaded = detached(py, || Ok(self.items.collection(true).upload(&device.open)?));
            let kept = (device.ordinal, Arc::new(uploaded.ok()?));
            all.lock().unwrap_or_else(PoisonError::into_inner).push(kept.clone());
            Some(kept)
        })
    }
}

#[pymethods]
impl Texts {
    /// Reads `objects`, as text if they are to be prepared. They can be compared with `like`.
    #[new]
    #[pyo3(signature = (objects, name, prepare, like, is_reused))]
    fn new(
        objects: &Bound<'_, PyAny>,
        name: &str,
        prepare: Option<&str>,
        like: Option<&Self>,
        is_reused: bool,
    ) -> Result<Self> {
        let py = objects.py();
        let tokens = Tokens::new(py, like.map(|like| &like.tokens));
        let mut items = Items::new(Naming::of(name));
        let list = objects.cast_exact::<PyList>().ok();
        let count = list.map_or(0, |list| list.len());
        let list = list.filter(|_| prepare.is_none());
        let is_read = list.map_or(Ok(false), |list| items.read_long_list(list))?;
        if count > LONG_LIST && !is_read {
            detached(py, || items.reserve(count))?;
        }
        let mut rest = objects.try_iter()?;
        loop {
            let before = items.len();
            match list {
                Some(list) => items.push_listed(list, before, BETWEEN_SIGNALS, &tokens),
                None => rest.by_ref().take(BETWEEN_SIGNALS).try_for_each(|item| match prepare {
                    Some(name) => items.push_text(item?, name == "default_process"),
                    None => items.push_object(item?, &tokens),
                }),
            }?;
            if items.len() < before + BETWEEN_SIGNALS {
                break;
            }
            py.check_signals()?;
        }
        Ok(Self { kept: is_reused.then(Mutex::default), ..Self::of(py, items, tokens, prepare)? })
    }

    /// `None` if the stream is not one of strings.
    #[staticmethod]
    fn from_arrow(
        stream: &Bound<'_, PyCapsule>,
        name: &str,
        prepare: Option<&str>,
        is_reused: bool,
    ) -> Result<Option<Self>> {
        let py = stream.py();
        let Ok(chunks) = arrow::chunks(stream) else { return Ok(None) };
        let mut items = Items::new(Naming::of(name));
        items.keep(chunks.clone())?;
        // SAFETY: the strings lie in the chunks' buffers, which are kept and which Arrow never changes.
        let mut push =
            |text: Option<&str>| unsafe { items.push(text.map(Raw::Utf8), SymbolKind::Character) };
        if !py.detach(|| arrow::for_each_string(&chunks, &mut push))? {
            return Ok(None);
        }
        let texts = Self::of(py, items, Tokens::new(py, None), prepare)?;
        Ok(Some(Self { kept: is_reused.then(Mutex::default), ..texts }))
    }

    /// Some of the items, which can be compared with whatever these can. One that does not exist is missing.
    fn take(own: &Bound<'_, Self>, indices: &Bound<'_, PyAny>) -> Result<Self> {
        let py = own.py();
        let all = &own.get().items;
        let mut items = Items::new(all.naming);
        items.keep(own.clone().unbind())?;
        for index in indices.try_iter()? {
            let index = Some(index?.extract()?).filter(|&index| index < all.len());
            // SAFETY: the collection that has the item is kept, and never changes.
            unsafe { items.push(index.and_then(|index| all.get(index)), all.kind()) }?;
        }
        Self::of(py, items, Tokens::new(py, None), None)
    }

    fn __len__(&self) -> usize {
        self.items.len()
    }

    /// How a message names the first item that is missing, if any is.
    #[getter]
    fn first_missing(&self) -> Option<String> {
        self.items.missing().first().map(|&index| self.items.name(index))
    }
}
