//! The tokens by which ROUGE is computed.

use super::simple::{self, Marks};
use crate::{Result, reserve};

/// The words of [`simple`](super::simple()), with one space between them. They are in any script, and on
/// ASCII text they are the tokens of [`rouge_score_tokens`].
///
/// ```
/// let texts = warpwright::prepare::rouge(&["It's 3.5 km -- naïve?", "Добрый день"])?;
/// assert_eq!(texts, ["it s 3 5 km naïve", "добрый день"]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn rouge<S: AsRef<str> + Sync>(texts: &[S]) -> Result<Vec<String>> {
    super::each(texts, |text| {
        let words = simple::prepare(text, Marks::InWords)?;
        join_runs(words.chars(), words.len(), |c| c != ' ')
    })
}

/// The tokens of Google's `rouge-score` without stemming, with one space between them: the runs of
/// `a` to `z` and `0` to `9` in the lower-cased text. Text in another script has none.
///
/// ```
/// let texts = warpwright::prepare::rouge_score_tokens(&["It's 3.5 km -- naïve?", "東京"])?;
/// assert_eq!(texts, ["it s 3 5 km na ve", ""]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn rouge_score_tokens<S: AsRef<str> + Sync>(texts: &[S]) -> Result<Vec<String>> {
    super::each(texts, |text| {
        // Case comes first, because the Kelvin sign and the dotted capital I turn into ASCII.
        join_runs(text.chars().flat_map(char::to_lowercase), text.len(), |c| {
            c.is_ascii_alphanumeric()
        })
    })
}

/// The runs of characters that are `in_token`, with one space between them. They fit in `capacity` bytes.
fn join_runs(
    text: impl Iterator<Item = char>,
    capacity: usize,
    in_token: impl Fn(char) -> bool,
) -> Result<String> {
    let mut tokens = reserve::string(capacity)?;
    let mut has_gap = false;
    for c in text {
        if in_token(c) {
            tokens.extend((has_gap && !tokens.is_empty()).then_some(' '));
            tokens.push(c);
        }
        has_gap = !in_token(c);
    }
    Ok(tokens)
}
