//! A collection of strings, as the package holds it.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString, PyTuple};
use warpwright::_internal::{Raw, SymbolKind};
use warpwright::lcs::Sequences;
use warpwright::prepare;

use crate::arrow;
use crate::device::Device;
use crate::error::{Result, invalid};
use crate::items::Items;
use crate::threads::detached;
use crate::tokens::Tokens;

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

/// The items after the function of `warpwright::prepare` with this `name`.
fn prepared(items: &Items, name: &str) -> Result<Items> {
    let texts = items.texts()?;
    let texts = match name {
        "default_process" => prepare::default_process(&texts),
        "default_process_with_marks" => prepare::default_process_with_marks(&texts),
        "rouge" => prepare::rouge(&texts),
        "rouge_score_tokens" => prepare::rouge_score_tokens(&texts),
        "unchanged" => Ok(Vec::new()),
        _ => return Err(invalid(format!("there is no preparation {name:?}"))),
    }?;
    let mut texts = texts.iter();
    let mut prepared = Items::default();
    for index in 0..items.len() {
        let text = items.get(index).map(|given| texts.next().map_or(given, |text| Raw::Utf8(text)));
        prepared.push(text, SymbolKind::Character)?;
    }
    Ok(prepared)
}

impl Texts {
    fn of(py: Python<'_>, items: Items, tokens: Tokens, prepare: Option<&str>) -> Result<Self> {
        let items = match prepare {
            Some(name) => detached(py, || prepared(&items, name))?,
            None => items,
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
            let uploaded =
                detached(py, || Ok(self.items.collection(true)?.upload(&device.open)?));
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
    #[pyo3(signature = (objects, prepare, like, is_reused))]
    fn new(
        objects: &Bound<'_, PyAny>,
        prepare: Option<&str>,
        like: Option<&Self>,
        is_reused: bool,
    ) -> Result<Self> {
        let py = objects.py();
        let tokens = Tokens::new(py, like.map(|like| &like.tokens));
        let mut items = Items::default();
        let mut push = |item: &Bound<'_, PyAny>| -> Result<()> {
            match prepare {
                Some(name) => items.push_text(item, name == "default_process"),
                None => items.push_object(item, &tokens),
            }?;
            if items.len() % 4096 == 0 {
                py.check_signals()?;
            }
            Ok(())
        };
        match objects.cast_exact::<PyTuple>() {
            // It cannot change, so its items need no references of their own.
            Ok(tuple) => tuple.iter_borrowed().try_for_each(|item| push(&item))?,
            Err(_) => objects.try_iter()?.try_for_each(|item| push(&item?))?,
        }
        Ok(Self { kept: is_reused.then(Mutex::default), ..Self::of(py, items, tokens, prepare)? })
    }

    /// `None` if the stream is not one of strings.
    #[staticmethod]
    fn from_arrow(
        stream: &Bound<'_, PyCapsule>,
        prepare: Option<&str>,
        is_reused: bool,
    ) -> Result<Option<Self>> {
        let py = stream.py();
        let Ok(chunks) = arrow::chunks(stream) else { return Ok(None) };
        let mut items = Items::default();
        let mut push = |text: Option<&str>| items.push(text.map(Raw::Utf8), SymbolKind::Character);
        if !py.detach(|| arrow::for_each_string(&chunks, &mut push))? {
            return Ok(None);
        }
        let texts = Self::of(py, items, Tokens::new(py, None), prepare)?;
        Ok(Some(Self { kept: is_reused.then(Mutex::default), ..texts }))
    }

    /// Some of the items, which can be compared with whatever these can. One that does not exist is missing.
    fn take(&self, py: Python<'_>, indices: &Bound<'_, PyAny>) -> Result<Self> {
        let mut items = Items::default();
        for index in indices.try_iter()? {
            let index = Some(index?.extract()?).filter(|&index| index < self.items.len());
            items.push(index.and_then(|index| self.items.get(index)), self.items.kind())?;
        }
        Self::of(py, items, Tokens::new(py, None), None)
    }

    fn __len__(&self) -> usize {
        self.items.len()
    }

    #[getter]
    fn first_missing(&self) -> Option<usize> {
        let items = &self.items;
        (!items.is_complete()).then(|| (0..items.len()).find(|&i| items.get(i).is_none())).flatten()
    }
}

/// One string after the preparation with this `name`.
#[pyfunction]
pub fn prepare_one<'py>(sentence: &Bound<'py, PyAny>, name: &str) -> Result<Bound<'py, PyString>> {
    let mut items = Items::default();
    if crate::items::is_missing(sentence) {
        return Err(items.wrong_type(sentence, "a string").into());
    }
    items.push_text(sentence, name == "default_process")?;
    let items = detached(sentence.py(), || prepared(&items, name))?;
    Ok(PyString::from_bytes(sentence.py(), items.texts()?[0].as_bytes())?)
}
