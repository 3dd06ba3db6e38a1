//! Preparing strings for comparison, on all of the host's threads.
//!
//! | call | result for each string |
//! | --- | --- |
//! | [`simple()`] | its words in lower case, with spaces for punctuation |
//! | [`rouge()`] | the same words, with one space between them |
//! | [`default_process`], [`default_process_with_marks`] | exactly what RapidFuzz's functions give |
//! | [`rouge_score_tokens`] | exactly the tokens of `rouge-score` |
//! | [`Vocabulary::encode`] | a `u32` for each word, to compare words instead of characters |
//!
//! ```
//! use warpwright::prepare::{self, Vocabulary};
//! use warpwright::{Device, lcs};
//!
//! let texts = prepare::rouge(&["The cat sat.", "the CAT, it sat down"])?;
//! let words = Vocabulary::new().encode(&texts)?;
//! assert_eq!(lcs::score(&Device::auto(), &words[0], &words[1])?.f_measure(), 0.75);
//! # Ok::<(), warpwright::Error>(())
//! ```

mod rouge;
mod simple;
mod vocabulary;

use rayon::prelude::*;

use crate::{Result, reserve};
pub use rouge::{rouge, rouge_score_tokens};
#[doc(hidden)]
pub use simple::default_process_one;
pub use simple::{default_process, default_process_with_marks, simple};
pub use vocabulary::Vocabulary;

/// Applies `prepare` to each of `texts`, in parallel.
fn each<S: AsRef<str> + Sync>(
    texts: &[S],
    prepare: impl Fn(&str) -> Result<String> + Sync,
) -> Result<Vec<String>> {
    let mut all = reserve::from_fn(texts.len(), |_| String::new())?;
    all.par_iter_mut()
        .zip(texts)
        .try_for_each(|(prepared, text)| prepare(text.as_ref()).map(|text| *prepared = text))?;
    Ok(all)
}

/// Whether Python's `str.split` takes `c` for white space.
pub(crate) fn is_space(c: char) -> bool {
    gpu_kernels::multipass::Spaces::Unicode.contains(c.into())
}
