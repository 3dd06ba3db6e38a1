//! From records to the symbols that are compared.

use anyhow::Result;
use rayon::prelude::*;
use warpwright::prepare::{self, Vocabulary};

use crate::arguments::{Arguments, Prepare};
use crate::file::File;
use crate::program::console::note;

/// The words of each file's [`prepared`] texts, as token ids.
pub fn as_words(sides: Vec<Vec<String>>, arguments: &Arguments) -> Result<Vec<Vec<Vec<u32>>>> {
    let mut vocabulary = Vocabulary::new();
    let mut sides: Vec<_> =
        sides.into_iter().map(|texts| vocabulary.encode(&texts)).collect::<Result<_, _>>()?;
    if arguments.is_rouge() && !arguments.unique {
        // ROUGE gives 0 to two texts without words, where a search gives 1. So each gets a word
        // that no other has.
        let empty = sides.iter_mut().flatten().filter(|words| words.is_empty());
        empty.zip(vocabulary.len() as u32..).for_each(|(words, id)| words.push(id));
    }
    Ok(sides)
}

/// The text that is compared, for each record's cell in one column.
pub fn prepared(file: &File, column: usize, arguments: &Arguments) -> Result<Vec<String>> {
    let are_sequences = file.records.first().is_some_and(|record| record.is_sequence);
    let compared =
        |text: &String| if are_sequences { text.to_ascii_uppercase() } else { text.clone() };
    let mut texts: Vec<String> = file.columns[column].par_iter().map(compared).collect();
    if let Some(how) = arguments.prepare {
        texts = match how {
            Prepare::Simple => prepare::simple(&texts),
            Prepare::Rouge => prepare::rouge(&texts),
            Prepare::DefaultProcess => prepare::default_process(&texts),
            Prepare::DefaultProcessWithMarks => prepare::default_process_with_marks(&texts),
            Prepare::RougeScore => prepare::rouge_score_tokens(&texts),
        }?;
        let empty = texts.iter().filter(|text| text.is_empty()).count();
        if empty > 0 && file.columns.len() == 1 {
            note(format_args!("{}: records that --prepare leaves empty: {empty}", file.name));
        }
    }
    if arguments.ignore_case {
        texts.par_iter_mut().for_each(|text| *text = text.chars().map(fold_case).collect());
    }
    let blank = texts.iter().filter(|text| arguments.unique && text.trim().is_empty()).count();
    if blank > 0 && file.columns.len() == 1 {
        note(format_args!("records kept because they have nothing to compare: {blank}"));
    }
    Ok(texts)
}

/// One character for all the cases of a letter, so that lengths stay as they are.
fn fold_case(letter: char) -> char {
    let upper = letter.to_uppercase();
    let upper = if upper.len() == 1 { upper.last() } else { None };
    upper.unwrap_or(letter).to_lowercase().next().unwrap_or(letter)
}
