//! Words to token ids.
//!
//! Each thread numbers the words of a run of texts on its own. The runs' distinct words then enter
//! the vocabulary in order, and the threads replace their numbers with the ids.

use std::fmt;
use std::hash::Hash;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::is_space;
use crate::error::check_limit;
use crate::{Result, reserve};

/// An id for each word, counted from 0 in order of first occurrence, on any number of threads.
///
/// Collections that are compared with each other must be encoded by the same vocabulary.
///
/// The token ratios and `WRatio` find the words in a text by themselves, and refuse ids.
///
/// ```
/// let mut vocabulary = warpwright::prepare::Vocabulary::new();
/// assert_eq!(vocabulary.encode(&["to be or", "not to  be"])?, [[0, 1, 2], [3, 0, 1]]);
/// assert_eq!(vocabulary.encode(&["be quick"])?, [[1, 4]]);
/// assert_eq!((vocabulary.id("not"), vocabulary.word(4)), (Some(3), Some("quick")));
/// # Ok::<(), warpwright::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Vocabulary {
    words: IndexSet<String>,
}

impl Vocabulary {
    /// A vocabulary with no words.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ids of each text's words, which Unicode whitespace separates. New words are added.
    pub fn encode<S: AsRef<str> + Sync>(&mut self, texts: &[S]) -> Result<Vec<Vec<u32>>> {
        self.encode_by(texts, str::split_whitespace)
    }

    /// As [`encode`](Self::encode), with the words that jiwer counts: a space or any longer run of white space
    /// separates them, but a lone tab or line end does not.
    pub fn encode_transcripts<S: AsRef<str> + Sync>(
        &mut self,
        texts: &[S],
    ) -> Result<Vec<Vec<u32>>> {
        self.encode_by(texts, |text| {
            let mut rest = text.trim_matches(is_space);
            std::iter::from_fn(move || {
                let separates = |&(at, space): &(usize, &str)| {
                    space == " " || rest[at + space.len()..].starts_with(is_space)
                };
                let (word, after) = rest.split_at(
                    rest.match_indices(is_space)
                        .find(separates)
                        .map_or(rest.len(), |found| found.0),
                );
                rest = after.trim_start_matches(is_space);
                (!word.is_empty()).then_some(word)
            })
        })
    }

    fn encode_by<'a, I: Iterator<Item = &'a str>>(
        &mut self,
        texts: &'a [impl AsRef<str> + Sync],
        split: impl Fn(&'a str) -> I + Sync,
    ) -> Result<Vec<Vec<u32>>> {
        let known = self.len();
        self.encode_in_runs(texts, split).inspect_err(|_| self.words.truncate(known))
    }

    /// The id of a word, if it has one.
    pub fn id(&self, word: &str) -> Option<u32> {
        self.words.get_index_of(word).map(|id| id as u32)
    }

    /// The word with an id, if there is one.
    pub fn word(&self, id: u32) -> Option<&str> {
        self.words.get_index(id as usize).map(String::as_str)
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are no words.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    fn encode_in_runs<'a, I: Iterator<Item = &'a str>>(
        &mut self,
        texts: &'a [impl AsRef<str> + Sync],
        split: impl Fn(&'a str) -> I + Sync,
    ) -> Result<Vec<Vec<u32>>> {
        let run = texts.len().div_ceil(rayon::current_num_threads()).max(1);
        let mut encoded = reserve::from_fn(texts.len(), |_| Vec::new())?;
        let words: Vec<IndexSet<&str>> = (texts.par_chunks(run).zip(encoded.par_chunks_mut(run)))
            .map(|(texts, encoded)| number(texts, &split, encoded))
            .collect::<Result<_>>()?;
        let ids: Vec<Vec<u32>> =
            words.iter().map(|words| self.insert_all(words)).collect::<Result<_>>()?;
        encoded.par_chunks_mut(run).zip(&ids).for_each(|(encoded, ids)| {
            encoded.iter_mut().flatten().for_each(|token| *token = ids[*token as usize]);
        });
        Ok(encoded)
    }

    fn insert_all(&mut self, words: &IndexSet<&str>) -> Result<Vec<u32>> {
        let mut ids = reserve::with_capacity(words.len())?;
        for word in words {
            ids.push(self.id(word).map_or_else(|| self.insert(word), Ok)?);
        }
        Ok(ids)
    }

    fn insert(&mut self, word: &str) -> Result<u32> {
        push(&mut self.words, reserve::string(word.len())? + word)
    }
}

/// Encodes `texts` with numbers of their own, and returns the word of each number.
fn number<'a, I: Iterator<Item = &'a str>>(
    texts: &'a [impl AsRef<str>],
    split: impl Fn(&'a str) -> I,
    encoded: &mut [Vec<u32>],
) -> Result<IndexSet<&'a str>> {
    let mut words = IndexSet::new();
    for (text, tokens) in texts.iter().zip(encoded) {
        for word in split(text.as_ref()) {
            reserve::additional(tokens, 1)?;
            tokens.push(match words.get_index_of(word) {
                Some(number) => number as u32,
                None => push(&mut words, word)?,
            });
        }
    }
    Ok(words)
}

/// Gives a new word the next id.
fn push<W: Eq + Hash>(words: &mut IndexSet<W>, word: W) -> Result<u32> {
    check_limit("the number of distinct words", words.len() + 1, u32::MAX as usize)?;
    reserve::member(words)?;
    Ok(words.insert_full(word).0 as u32)
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary").field("len", &self.len()).finish()
    }
}
