//! A call of a scorer on one pair, with RapidFuzz's arguments.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};
use warpwright::_internal::{Comparator, Raw, SymbolKind};

use crate::error::{Result, invalid};
use crate::items::{Items, Naming, is_missing, plain_text};
use crate::prepare::Preparation;
use crate::scorer::{Row, Settings};
use crate::tokens::Tokens;

/// A pair that may take a core longer than this is a job, which can use other threads or a GPU, and be interrupted.
pub const SMALL_SECONDS: f64 = 2e-3;
/// The same, for a phrase in a longer text. Threads could share little of its work, and that is
/// far less than its estimate.
const PHRASE_SECONDS: f64 = 0.15;
/// The most bytes in a phrase.
const PHRASE_BYTES: usize = 512;

/// The arguments so far.
pub struct Call<'py> {
    settings: Settings,
    pair: [Option<Bound<'py, PyAny>>; 2],
    processor: Option<Bound<'py, PyAny>>,
    cutoff: Option<Bound<'py, PyAny>>,
    hint: Option<Bound<'py, PyAny>>,
    /// The one option of the scorer's own, with its name.
    option: Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
}

/// Two arguments as the crate reads them. Neither is missing.
pub fn read_pair(pair: [Bound<'_, PyAny>; 2]) -> Result<[Items; 2]> {
    let tokens = Tokens::default();
    let mut sides = ["s1", "s2"].map(|name| Items::new(Naming::Argument(name)));
    for (items, given) in sides.iter_mut().zip(pair) {
        if is_missing(&given) {
            return Err(items.wrong_type(&given, "a string or another sequence").into());
        }
        items.push_object(given, &tokens)?;
    }
    Ok(sides)
}

impl Settings {
    /// Refuses a pair of different lengths, unless it may be padded.
    #[inline]
    pub fn check_lengths(&self, a: Raw, b: Raw) -> Result<()> {
        match self.pad || a.shape().0 == b.shape().0 {
            true => Ok(()),
            false => {
                Err(invalid("the two sequences are not the same length, which pad=False needs"))
            }
        }
    }
}

impl<'py> Call<'py> {
    #[inline(always)]
    pub fn new(row: &'static Row) -> Self {
        Self {
            settings: row.settings(),
            pair: [None, None],
            processor: None,
            cutoff: None,
            hint: None,
            option: None,
        }
    }

    #[inline(always)]
    pub fn positional(&mut self, at: usize, value: Bound<'py, PyAny>) -> Result<()> {
        match self.pair.get_mut(at) {
            Some(place @ None) => {
                *place = Some(value);
                Ok(())
            }
            _ => Err(PyTypeError::new_err(
                "a scorer takes two sequences, s1 and s2, and the rest by name",
            )
            .into()),
        }
    }

    pub fn keyword(&mut self, name: &Bound<'py, PyAny>, value: Bound<'py, PyAny>) -> Result<()> {
        let given = |value: Bound<'py, PyAny>| (!value.is_none()).then_some(value);
        match name.cast::<PyString>().map_err(PyErr::from)?.to_str()? {
            "s1" => self.positional(0, value)?,
            "s2" => self.positional(1, value)?,
            "processor" => self.processor = value.is_truthy()?.then_some(value),
            "score_cutoff" => self.cutoff = given(value),
            "score_hint" => self.hint = given(value),
            own => {
                self.settings.set(own, &value)?;
                self.option = Some((name.clone(), value));
            }
        }
        Ok(())
    }

    /// The score. A long pair goes to the `_score_long` of the `scorer`.
    #[inline(always)]
    pub fn run(&mut self, scorer: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
        let py = scorer.py();
        let row = self.settings.row;
        let [Some(a), Some(b)] = std::mem::take(&mut self.pair) else {
            return Err(PyTypeError::new_err("a scorer takes two sequences, s1 and s2").into());
        };
        let plain = plain_text(&a).zip(plain_text(&b));
        if plain.is_none() && !row.is_count() && (is_missing(&a) || is_missing(&b)) {
            return self.reported(py, None);
        }
        if let Some(hint) = &self.hint {
            row.on_scale(hint, "score_hint")?;
        }
        if let Some(cutoff) = &self.cutoff {
            // For one pair, RapidFuzz's ratios take a cutoff that is off the scale.
            self.settings.cutoff =
                Some(match (row.highest == 100.0).then(|| cutoff.extract::<f64>()) {
                    Some(Ok(above)) if above > 100.0 => return self.reported(py, None),
                    Some(Ok(below)) if below < 0.0 => 0.0,
                    _ => row.on_scale(cutoff, "score_cutoff")?,
                });
        }
        let preparation = self.processor.as_ref().map(Preparation::of);
        let small = match (plain, preparation) {
            (Some((a, b)), None) => self.small(Raw::Utf8(a), Raw::Utf8(b), false)?,
            (Some((a, b)), Some(Some(own))) => {
                self.small(Raw::Utf8(&own.apply(a)?), Raw::Utf8(&own.apply(b)?), false)?
            }
            _ => None,
        };
        match small {
            Some(score) => self.reported(py, score),
            // Attaching lets PyO3 free at once what these sequences take.
            None => Python::attach(|_| self.any_pair(scorer, [a, b])),
        }
    }

    /// The outcome of a pair that is small enough.
    #[inline(always)]
    fn small(&self, a: Raw, b: Raw, has_tokens: bool) -> Result<Option<Option<f64>>> {
        self.settings.check_lengths(a, b)?;
        self.settings.with_comparator(|comparator: &Comparator| {
            if has_tokens {
                comparator.check_tokens()?;
            }
            let (a_len, b_len) = (a.bytes().len(), b.bytes().len());
            let is_phrase = a_len.min(b_len) <= PHRASE_BYTES;
            let is_small = a_len + b_len < PHRASE_BYTES
                || is_phrase && comparator.seconds(1, a_len, b_len) < PHRASE_SECONDS
                || comparator.seconds(1, a.shape().0, b.shape().0) < SMALL_SECONDS;
            Ok(is_small.then(|| comparator.score(a, b, self.settings.cutoff)).transpose()?)
        })
    }

    #[inline(never)]
    fn any_pair(
        &self,
        scorer: &Bound<'py, PyAny>,
        mut pair: [Bound<'py, PyAny>; 2],
    ) -> Result<Bound<'py, PyAny>> {
        let py = scorer.py();
        if let Some(processor) = &self.processor {
            pair = [processor.call1((&pair[0],))?, processor.call1((&pair[1],))?];
        }
        let [a, b] = read_pair(pair.clone())?;
        let has_tokens = [a.kind(), b.kind()].contains(&SymbolKind::Token);
        if let Some(score) = self.small(a.all()[0], b.all()[0], has_tokens)? {
            return self.reported(py, score);
        }
        let options = PyDict::new(py);
        self.option.iter().try_for_each(|(name, value)| options.set_item(name, value))?;
        let [a, b] = pair;
        self.reported(
            py,
            scorer.call_method1("_score_long", (a, b, options, self.settings.cutoff))?.extract()?,
        )
    }

    /// A score as Python gets it, or what stands for one that misses the cutoff.
    #[inline(always)]
    fn reported(&self, py: Python<'py>, score: Option<f64>) -> Result<Bound<'py, PyAny>> {
        let row = self.settings.row;
        let worst = match (row.is_distance, row.is_count()) {
            (true, true) => self.settings.cutoff.unwrap_or(0.0) + 1.0,
            (true, false) => row.highest,
            (false, _) => 0.0,
        };
        Ok(row.number(py, score.unwrap_or(worst)))
    }
}

impl Row {
    /// A score as an `int` if the scorer counts, and otherwise as a `float`.
    #[inline(always)]
    pub fn number<'py>(&self, py: Python<'py>, score: f64) -> Bound<'py, PyAny> {
        if self.is_count() {
            PyInt::new(py, score as i64).into_any()
        } else {
            PyFloat::new(py, score).into_any()
        }
    }
}
