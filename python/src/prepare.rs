//! The crate's ways to prepare text, for one string and for many.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;
use warpwright::_internal::{Raw, SymbolKind, default_process_one};
use warpwright::prepare;

use crate::error::{Result, invalid};
use crate::items::{Items, Naming};

/// This module's `default_process` and `default_process_with_marks`.
static FUNCTIONS: PyOnceLock<[Py<PyAny>; 2]> = PyOnceLock::new();

/// One of those two, which small calls apply without calling Python.
#[derive(Clone, Copy)]
pub struct Preparation {
    pub keeps_marks: bool,
}

impl Preparation {
    /// Lets [`of`](Self::of) know the functions of `module`.
    pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let functions = [
            module.getattr("default_process")?.unbind(),
            module.getattr("default_process_with_marks")?.unbind(),
        ];
        FUNCTIONS.get_or_init(module.py(), || functions);
        Ok(())
    }

    #[inline]
    pub fn of(processor: &Bound<'_, PyAny>) -> Option<Self> {
        let position = FUNCTIONS.get(processor.py())?.iter().position(|own| processor.is(own))?;
        Some(Self { keeps_marks: position == 1 })
    }

    #[inline]
    pub fn apply(self, text: &str) -> Result<String> {
        Ok(default_process_one(text, self.keeps_marks)?)
    }
}

fn prepare_one<'py>(
    sentence: &Bound<'py, PyAny>,
    takes_bytes: bool,
    prepare: impl FnOnce(&str) -> Result<String>,
) -> Result<Bound<'py, PyString>> {
    let items = Items::new(Naming::Argument("sentence"));
    let text = items
        .text_of(sentence, takes_bytes)?
        .ok_or_else(|| items.wrong_type(sentence, "a string"))?;
    Ok(PyString::from_bytes(sentence.py(), prepare(&text)?.as_bytes())?)
}

/// Return `sentence` in lower case and trimmed, with spaces for all but letters and digits.
///
/// As in RapidFuzz, combining marks become spaces too, which cuts the words of many scripts.
#[pyfunction]
pub fn default_process<'py>(sentence: &Bound<'py, PyAny>) -> Result<Bound<'py, PyString>> {
    prepare_one(sentence, true, |text| Preparation { keeps_marks: false }.apply(text))
}

/// Return what `default_process` does, but with combining marks and the joiners within words.
#[pyfunction]
pub fn default_process_with_marks<'py>(
    sentence: &Bound<'py, PyAny>,
) -> Result<Bound<'py, PyString>> {
    prepare_one(sentence, false, |text| Preparation { keeps_marks: true }.apply(text))
}

/// Return the tokens of `rouge-score` with spaces between: runs of ASCII letters and digits.
#[pyfunction]
pub fn rouge_score_tokens<'py>(sentence: &Bound<'py, PyAny>) -> Result<Bound<'py, PyString>> {
    prepare_one(sentence, false, |text| {
        crate::threads::detached(sentence.py(), || {
            Ok(prepare::rouge_score_tokens(&[text])?.remove(0))
        })
    })
}

/// The texts after the function of `warpwright::prepare` with this `name`.
fn by_name(texts: &[&str], name: &str) -> Result<Vec<String>> {
    Ok(match name {
        "default_process" => prepare::default_process(texts),
        "default_process_with_marks" => prepare::default_process_with_marks(texts),
        "rouge" => prepare::rouge(texts),
        "rouge_score_tokens" => prepare::rouge_score_tokens(texts),
        _ => return Err(invalid(format!("there is no preparation {name:?}"))),
    }?)
}

/// The same for items that were added as text.
pub fn prepared(items: &Items, name: &str) -> Result<Items> {
    let texts = by_name(&items.texts()?, name)?;
    let mut prepared = Items::new(items.naming);
    let mut each = texts.iter();
    for index in 0..items.len() {
        let text = items.get(index).and_then(|_| each.next());
        // SAFETY: the texts are kept.
        unsafe { prepared.push(text.map(|text| Raw::Utf8(text)), SymbolKind::Character) }?;
    }
    prepared.keep(texts).map(|()| prepared)
}
