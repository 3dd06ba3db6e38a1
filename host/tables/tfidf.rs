//! TF-IDF vectors of character n-grams (Spärck Jones, 1972), as scikit-learn's
//! `TfidfVectorizer(analyzer="char_wb")` makes them.
//!
//! A text is put in lower case, and each word gets a space at either end. An n-gram's weight is its count in the
//! text, times `ln((1 + texts) / (1 + texts that have it)) + 1`. Each vector is then scaled to length 1.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use gpu_kernels::device::Span;
use gpu_kernels::multipass::{SPACE, Spaces};
use gpu_kernels::primitives::hash::mix;
use gpu_kernels::tables::vectors::{ONE, TermWeight, Vectors};
use rayon::prelude::*;

use super::column::Cells;
use crate::error::check_limit;
use crate::primitives::salt;
use crate::text::input::SizeBound;
use crate::text::{Collection, Poll, Raw, SymbolKind};
use crate::{Error, Result, reserve};

/// The most characters in an n-gram.
const LONGEST_GRAM: usize = 32;
/// An n-gram of up to this many characters is its own key, with 21 bits for each.
const PACKED: usize = 3;
/// About the distinct trigrams in many names.
const TYPICAL_GRAMS: usize = 28_000;
/// The rows and the symbols that a thread takes between two chances to stop.
const TASK: SizeBound = SizeBound { sequences: 1 << 11, symbols: 1 << 15 };

/// The cosine of the TF-IDF vectors of two texts' character n-grams, rounded to six decimals.
///
/// It is scikit-learn's `TfidfVectorizer(analyzer="char_wb")`, fitted to the cells of both sides that are not
/// missing. Case and the order of words do not count, and rare n-grams count most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TfIdf {
    shortest: usize,
    longest: usize,
}

impl TfIdf {
    /// By n-grams of `n` characters. Three suits most names and titles.
    pub fn new(n: usize) -> Self {
        Self::range(n, n)
    }

    /// By the n-grams of every length from `shortest` to `longest`, which may be up to 32.
    pub fn range(shortest: usize, longest: usize) -> Self {
        Self { shortest, longest }
    }

    pub(super) fn check(self, kind: SymbolKind) -> Result<()> {
        let Self { shortest, longest } = self;
        if !(1 <= shortest && shortest <= longest && longest <= LONGEST_GRAM) {
            return Err(Error::invalid(format!(
                "n-grams must have from 1 to {LONGEST_GRAM} characters, with the shortest length first: \
                 not from {shortest} to {longest}"
            )));
        }
        match kind {
            SymbolKind::Token => Err(Error::invalid("TF-IDF takes text, and not tokens")),
            _ => Ok(()),
        }
    }
}

/// A thread's memory for the n-grams of one text after another.
#[derive(Default)]
struct Grams {
    symbols: Vec<u32>,
    keys: Vec<u64>,
    made: Vec<u32>,
}

impl Grams {
    /// The key of each n-gram of a cell, as often as it occurs.
    fn of(&mut self, cells: &Cells, row: usize, by: TfIdf) -> Result<&mut [u64]> {
        let spaces = cells.view.kind.spaces().unwrap_or(Spaces::Ascii);
        self.symbols.clear();
        reserve::additional(&mut self.symbols, cells.view.len_of(row) as usize + 2)?;
        self.symbols.push(SPACE);
        push_lower_case(cells.view.raw_at(row, &mut self.made)?, &mut self.symbols);
        self.symbols.push(SPACE);
        self.symbols
            .iter_mut()
            .filter(|symbol| spaces.contains(**symbol))
            .for_each(|symbol| *symbol = SPACE);

        self.keys.clear();
        reserve::additional(&mut self.keys, self.symbols.len() * (by.longest - by.shortest + 1))?;
        let mut start = 0;
        for end in (1..self.symbols.len()).filter(|&at| self.symbols[at] == SPACE) {
            let word = &self.symbols[start..=end];
            start = end;
            if word.len() > 2 {
                // A word that is shorter than all the n-grams counts as one.
                let lengths = by.shortest.min(word.len())..=by.longest.min(word.len());
                lengths.for_each(|n| push_keys(word, n, &mut self.keys));
            }
        }
        Ok(&mut self.keys)
    }
}

/// Appends a text in lower case. Bytes above ASCII stay as they are.
fn push_lower_case(text: Raw, symbols: &mut Vec<u32>) {
    match text {
        // Only a capital sigma depends on its neighbours.
        Raw::Utf8(text) if !text.is_ascii() && !text.contains('Σ') => {
            for character in text.chars() {
                match character.is_ascii() {
                    true => symbols.push(character.to_ascii_lowercase().into()),
                    false => symbols.extend(character.to_lowercase().map(u32::from)),
                }
            }
        }
        Raw::Utf8(text) if !text.is_ascii() => {
            symbols.extend(text.to_lowercase().chars().map(u32::from))
        }
        Raw::Words(codes) => {
            // A lone surrogate of Python is no character, and stays as it is.
            let is_character = |code: &u32| char::from_u32(*code).is_some();
            for run in codes.chunk_by(|a, b| is_character(a) == is_character(b)) {
                match run.iter().map(|&code| char::from_u32(code)).collect::<Option<String>>() {
                    Some(text) => push_lower_case(Raw::Utf8(&text), symbols),
                    None => symbols.extend(run),
                }
            }
        }
        _ => symbols.extend(text.bytes().iter().map(|byte| u32::from(byte.to_ascii_lowercase()))),
    }
}

/// Appends the key of each n-gram of a word. That of a long one is a hash of 63 bits.
fn push_keys(word: &[u32], n: usize, keys: &mut Vec<u64>) {
    let code = |&symbol: &u32| u64::from(symbol) + 1;
    if n > PACKED {
        return keys.extend(
            word.windows(n)
                .map(|gram| gram.iter().map(code).fold(0, |key, code| mix(key ^ code)) | 1 << 63),
        );
    }
    let mut key = word[..n - 1].iter().map(code).fold(0, |key, code| key << 21 | code);
    keys.extend(word[n - 1..].iter().map(|symbol| {
        key = (key << 21 | code(symbol)) & !(u64::MAX << (21 * n));
        key
    }));
}

/// Hashes keys with a random salt, several times faster than the standard library does.
#[derive(Clone, Copy)]
struct KeyHasher(u64);

impl BuildHasher for KeyHasher {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for KeyHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = mix(self.0 ^ key);
    }
}

/// In how many texts each n-gram occurs. Those of a table's parts add up to those of the whole.
#[derive(Clone, Debug, Default)]
pub struct Frequencies {
    /// The texts that are not missing.
    pub texts: u64,
    /// The key of each n-gram and the texts that have it, ascending.
    pub grams: Vec<[u64; 2]>,
}

impl Frequencies {
    /// Those of one collection.
    pub fn of(texts: &(impl Collection + ?Sized), by: TfIdf) -> Result<Self> {
        let cells = Cells::new(texts)?;
        by.check(cells.view.kind)?;
        Self::count(&[(&cells, 1)], by, &|| Ok(()))
    }

    /// Those of some sides, each of which counts so many times.
    pub(super) fn count(sides: &[(&Cells, u64)], by: TfIdf, poll: Poll) -> Result<Self> {
        // For each key, the texts that have it and the row after the last of them.
        type Counts = HashMap<u64, (u64, usize), KeyHasher>;
        let empty = || Counts::with_hasher(KeyHasher(salt()));
        let mut texts = 0;
        let mut shares = Vec::new();
        for &(cells, times) in sides {
            texts += times * cells.is_present.iter().map(|&flag| u64::from(flag)).sum::<u64>();
            // Each thread has one table, since most n-grams of a later task would be in it already.
            let lengths = &cells.view.lengths;
            let symbols = TASK.symbols.max(
                lengths.total() / rayon::current_num_threads() as u64 + u64::from(lengths.longest),
            );
            let parts = lengths.cut(0..cells.len(), SizeBound { sequences: cells.len(), symbols });
            shares.extend(parts.into_iter().map(|rows| (cells, times, rows)));
        }
        let count = |(cells, times, rows): (&Cells, u64, Range<usize>)| {
            // Growing a table takes longer than filling it, so it starts at the size of a typical vocabulary.
            let symbols = cells.view.lengths.symbols(&rows) as usize;
            let mut counts =
                Counts::with_capacity_and_hasher(symbols.min(TYPICAL_GRAMS), KeyHasher(salt()));
            let mut grams = Grams::default();
            for task in cells.view.lengths.cut(rows, TASK) {
                for row in task {
                    for &mut key in grams.of(cells, row, by)? {
                        reserve::entry(&mut counts)?;
                        let (texts, end) = counts.entry(key).or_default();
                        *texts += if std::mem::replace(end, row + 1) <= row { times } else { 0 };
                    }
                }
                poll()?;
            }
            Ok(counts)
        };
        let add = |one: Counts, other: Counts| {
            let [mut all, fewer] =
                if one.len() < other.len() { [other, one] } else { [one, other] };
            for (key, (texts, _)) in fewer {
                reserve::entry(&mut all)?;
                all.entry(key).or_default().0 += texts;
            }
            Ok(all)
        };
        let counts = shares.into_par_iter().map(count).try_reduce(empty, add)?;
        let mut grams = reserve::with_capacity(counts.len())?;
        grams.extend(counts.into_iter().map(|(key, (texts, _))| [key, texts]));
        Ok(Self { texts, grams }.merged())
    }

    /// Sorts the n-grams, and adds up the counts of those that are listed more than once.
    pub fn merged(mut self) -> Self {
        self.grams.par_sort_unstable_by_key(|&[key, _]| key);
        self.grams.dedup_by(|later, first| {
            let is_same = later[0] == first[0];
            first[1] += if is_same { later[1] } else { 0 };
            is_same
        });
        self
    }
}

/// A fitted [`TfIdf`].
pub(super) struct Vectorizer {
    by: TfIdf,
    /// The term of each key. Terms count from 1, in order of key.
    terms: HashMap<u64, u32, KeyHasher>,
    /// The inverse document frequency of each term, from the first on.
    rarities: Vec<f64>,
}

impl Vectorizer {
    pub fn new(by: TfIdf, frequencies: &Frequencies) -> Result<Self> {
        check_limit(
            "the number of distinct n-grams",
            frequencies.grams.len(),
            u32::MAX as usize - 2,
        )?;
        let mut terms = HashMap::with_capacity_and_hasher(
            frequencies.grams.len().min(4 * TYPICAL_GRAMS),
            KeyHasher(salt()),
        );
        for (term, &[key, _]) in (1..).zip(&frequencies.grams) {
            reserve::entry(&mut terms)?;
            terms.insert(key, term);
        }
        let rarity = |at: usize| {
            ((1 + frequencies.texts) as f64 / (1 + frequencies.grams[at][1]) as f64).ln() + 1.0
        };
        Ok(Self { by, terms, rarities: reserve::from_fn(frequencies.grams.len(), rarity)? })
    }

    /// The vector of each cell. N-grams that were not in the fitted texts are left out.
    pub fn vectors(&self, cells: &Cells, poll: Poll) -> Result<HostVectors> {
        let vectorize = |rows: Range<usize>| {
            let mut lengths = Vec::with_capacity(rows.len());
            let mut terms =
                reserve::with_capacity(cells.view.lengths.symbols(&rows) as usize + rows.len())?;
            let mut grams = Grams::default();
            let mut weights = Vec::new();
            for row in rows {
                // The look-ups come first, so that their waits for memory overlap.
                let own = grams.of(cells, row, self.by)?;
                own.iter_mut()
                    .for_each(|key| *key = self.terms.get(key).map_or(0, |&term| term.into()));
                own.sort_unstable();
                weights.clear();
                reserve::additional(&mut weights, own.len())?;
                let known = own.chunk_by(u64::eq).filter(|same| same[0] != 0);
                weights.extend(known.map(|same| {
                    (same[0] as u32, same.len() as f64 * self.rarities[same[0] as usize - 1])
                }));
                let scale = f64::from(ONE)
                    / weights.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
                let scaled = |&(term, weight): &(u32, f64)| TermWeight {
                    term,
                    weight: (weight * scale + 0.5) as u32,
                };
                let before = terms.len();
                reserve::additional(&mut terms, weights.len().max(1))?;
                terms.extend(weights.iter().map(scaled));
                terms.extend((cells.is_present[row] == 0).then_some(TermWeight::MISSING));
                lengths.push(terms.len() - before);
            }
            poll().map(|()| (lengths, terms))
        };
        let tasks = cells.view.lengths.cut(0..cells.len(), TASK);
        let parts: Vec<_> = tasks.into_par_iter().map(vectorize).collect::<Result<_>>()?;
        let total = parts.iter().map(|(_, terms)| terms.len()).sum();
        check_limit("the number of n-grams in a column", total, i32::MAX as usize)?;

        let mut offsets = reserve::with_capacity(cells.len() + 1)?;
        offsets.push(0);
        for &length in parts.iter().flat_map(|(lengths, _)| lengths) {
            offsets.push(offsets[offsets.len() - 1] + length as u32);
        }
        let mut terms = reserve::from_fn(total, |_| TermWeight::MISSING)?;
        let mut rest = &mut terms[..];
        let places =
            Vec::from_iter(parts.iter().filter_map(|(_, own)| rest.split_off_mut(..own.len())));
        places.into_par_iter().zip(parts).for_each(|(place, (_, own))| place.copy_from_slice(&own));
        Ok(HostVectors { offsets, terms, term_bound: self.terms.len() + 1 })
    }
}

/// The memory of some [`Vectors`], on the host.
pub(super) struct HostVectors {
    pub offsets: Vec<u32>,
    pub terms: Vec<TermWeight>,
    /// Every term is below this.
    pub term_bound: usize,
}

impl HostVectors {
    /// A view for reading, valid while this lives.
    pub fn view(&self) -> Vectors {
        Vectors {
            offsets: Span::new(self.offsets.as_ptr().cast_mut(), self.offsets.len()),
            terms: Span::new(self.terms.as_ptr().cast_mut(), self.terms.len()),
        }
    }
}
