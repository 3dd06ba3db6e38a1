//! From records to the symbols that are compared.

use anyhow::Result;
use rayon::prelude::*;
use warpwright::prepare::{self, Vocabulary};

use crate::arguments::{Arguments, Prepare};
use crate::file::File;
use crate::support::console::note;

/// The sequences of each file.
pub enum Symbols {
    Characters(Vec<Vec<String>>),
    Words(Vec<Vec<Vec<u32>>>),
}

impl Symbols {
    /// From the [`prepared`] texts of each file.
    pub fn new(sides: Vec<Vec<String>>, arguments: &Arguments) -> Result<Self> {
        if !arguments.by_words() {
            return Ok(Self::Characters(sides));
        }
        let mut vocabulary = Vocabulary::new();
        let mut sides: Vec<_> =
            sides.into_iter().map(|texts| vocabulary.encode(&texts)).collect::<Result<_, _>>()?;
        if arguments.prepare == Some(Prepare::Rouge) {
            // ROUGE gives 0 to two texts without words, where a search gives 1. So each gets a word
            // that no other has.
            let empty = sides.iter_mut().flatten().filter(|words| words.is_empty());
            empty.zip(vocabulary.len() as u32..).for_each(|(words, id)| words.push(id));
        }
        Ok(Self::Words(sides))
    }

    /// About how many cells the tables of all pairs have, if none has more than `most_rows`. A short
    /// sequence costs a whole word.
    pub fn cells(&self, most_rows: usize) -> f64 {
        fn of<S>(sides: &[Vec<S>], len: fn(&S) -> usize, most_rows: usize) -> f64 {
            let sum = |side: &[S], most: usize| {
                side.iter().map(|one| len(one).clamp(32, most) as f64).sum::<f64>()
            };
            let (a, b) = (&sides[0], &sides[sides.len() - 1]);
            (sum(a, most_rows) * sum(b, usize::MAX)).max(sum(b, most_rows) * sum(a, usize::MAX))
        }
        match self {
            Self::Characters(sides) => of(sides, String::len, most_rows),
            Self::Words(sides) => of(sides, Vec::len, most_rows),
        }
    }
}

/// The text that is compared, for each record.
pub fn prepared(file: &File, arguments: &Arguments) -> Result<Vec<String>> {
    let mut texts: Vec<String> = file.records.par_iter().map(|record| record.compared()).collect();
    if let Some(how) = arguments.prepare {
        texts = match how {
            Prepare::Simple => prepare::simple(&texts),
            Prepare::Rouge => prepare::rouge(&texts),
        }?;
        let empty = texts.iter().filter(|text| text.is_empty()).count();
        if empty > 0 {
            note(format_args!("{}: records that --prepare leaves empty: {empty}", file.name));
        }
    }
    if arguments.ignore_case {
        texts.par_iter_mut().for_each(|text| *text = text.chars().map(fold_case).collect());
    }
    Ok(texts)
}

/// Takes out the blank texts, and returns the places that the others had. Records with nothing to
/// compare are not known to be duplicates, though most scorers take them for equal.
pub fn set_aside_blank(texts: &mut Vec<String>) -> Vec<usize> {
    let places = (0..texts.len()).filter(|&place| !texts[place].trim().is_empty()).collect();
    let blank = texts.extract_if(.., |text| text.trim().is_empty()).count();
    if blank > 0 {
        note(format_args!("records kept because they have nothing to compare: {blank}"));
    }
    places
}

/// One character for all the cases of a letter, so that lengths stay as they are.
fn fold_case(letter: char) -> char {
    let upper = letter.to_uppercase();
    let upper = if upper.len() == 1 { upper.last() } else { None };
    upper.unwrap_or(letter).to_lowercase().next().unwrap_or(letter)
}
