//! Lower case, without punctuation.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::{Result, reserve};

/// Turns each character that is no part of a word into a space, trims the ends, and puts the rest in
/// lower case. Runs of spaces stay.
///
/// Letters, numbers and combining marks are parts of words, and so is a zero-width joiner or non-joiner
/// between letters or marks. A mark that follows no such character, as in an emoji, is not.
///
/// These are the classes of Unicode 18, as in RapidFuzz. Lower case comes from the standard library,
/// which has Unicode 17 in Rust 1.95, so the 20 capitals that are new in 18 stay capitals.
///
/// ```
/// let names = warpwright::prepare::simple(&["  Saint-Étienne!", "ΟΔΟΣ, 5", "दिल्ली ❤️"])?;
/// assert_eq!(names, ["saint étienne", "οδος  5", "दिल्ली"]);
/// # Ok::<(), warpwright::Error>(())
/// ```
pub fn simple<S: AsRef<str> + Sync>(texts: &[S]) -> Result<Vec<String>> {
    super::each(texts, |text| prepare(text, Marks::InWords))
}

/// `utils.default_process` of RapidFuzz 4.0.1. It is [`simple`], except that every combining mark becomes a
/// space. That cuts words with decomposed accents, and those of scripts such as Devanagari.
pub fn default_process<S: AsRef<str> + Sync>(texts: &[S]) -> Result<Vec<String>> {
    super::each(texts, |text| prepare(text, Marks::None))
}

/// `utils.default_process_with_marks` of RapidFuzz 4.0.1. It is [`simple`], except that it also keeps
/// the marks that follow no word.
pub fn default_process_with_marks<S: AsRef<str> + Sync>(texts: &[S]) -> Result<Vec<String>> {
    super::each(texts, |text| prepare(text, Marks::All))
}

/// [`default_process`] of one text, or [`default_process_with_marks`] if it `keeps_marks`.
pub fn default_process_one(text: &str, keeps_marks: bool) -> Result<String> {
    prepare(text, if keeps_marks { Marks::All } else { Marks::None })
}

/// Which combining marks are kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marks {
    None,
    InWords,
    All,
}

pub(super) fn prepare(text: &str, marks: Marks) -> Result<String> {
    if text.is_ascii() {
        let mut prepared = reserve::string(text.len())?;
        let lowered = |byte: u8| if byte.is_ascii_alphanumeric() { byte | 0x20 } else { b' ' };
        let words = text
            .as_bytes()
            .iter()
            .position(u8::is_ascii_alphanumeric)
            .map_or("", |start| &text[start..]);
        // SAFETY: only ASCII is added.
        unsafe { prepared.as_mut_vec() }.extend(words.bytes().map(lowered));
        prepared.truncate(prepared.trim_ascii_end().len());
        return Ok(prepared);
    }
    // In lower case, a letter of two bytes can take three.
    let mut prepared = reserve::string(text.len() + text.len() / 2)?;
    for (at, c) in text.char_indices() {
        let after = &text[at + c.len_utf8()..];
        match c {
            _ if c.is_ascii_alphanumeric() => prepared.push(c.to_ascii_lowercase()),
            _ if c.is_ascii() || !marks.keeps(c, &prepared, after) => {
                prepared.extend((!prepared.is_empty()).then_some(' '));
            }
            'Σ' if marks.is_final(&prepared, after) => prepared.push('ς'),
            _ => prepared.extend(c.to_lowercase()),
        }
    }
    prepared.truncate(prepared.trim_end_matches(' ').len());
    Ok(prepared)
}

impl Marks {
    /// Whether `c` is kept, between the prepared text `before` it and the given text `after` it. Letters
    /// and numbers are Python's `isalnum`. Rust's `is_alphanumeric` also takes some symbols.
    fn keeps(self, c: char, before: &str, after: &str) -> bool {
        use GeneralCategoryGroup::{Letter, Mark, Number};
        let joins = |c: Option<char>| {
            c.is_some_and(|c| matches!(c.general_category_group(), Letter | Mark))
        };
        match c.general_category_group() {
            Letter | Number => true,
            _ if self == Self::None => false,
            Mark => self == Self::All || !(before.is_empty() || before.ends_with(' ')),
            _ => is_joiner(c) && joins(before.chars().next_back()) && joins(after.chars().next()),
        }
    }

    /// Whether a sigma ends a word, by Unicode's rule: a cased letter comes before it, and none after.
    fn is_final(self, before: &str, after: &str) -> bool {
        use GeneralCategory::{EnclosingMark, ModifierLetter, NonspacingMark};
        // The rule looks past these characters, where they are kept.
        let is_skipped = |&(at, c): &(usize, char), text: &str| match c.general_category() {
            ModifierLetter => true,
            NonspacingMark | EnclosingMark => self != Self::None,
            _ => is_joiner(c) && self.keeps(c, "a", &text[at + c.len_utf8()..]),
        };
        let is_cased = |(_, c): (usize, char)| {
            self.keeps(c, "", "") && (c.is_letter_cased() || c.is_lowercase() || c.is_uppercase())
        };
        // The lower case of İ ends in a combining dot, even where no mark is kept.
        let is_attached = |c: char| is_joiner(c) || c == '\u{307}';
        let previous =
            before.char_indices().rfind(|one| !is_attached(one.1) && !is_skipped(one, before));
        let next = after.char_indices().find(|one| !is_skipped(one, after));
        previous.is_some_and(is_cased) && !next.is_some_and(is_cased)
    }
}

fn is_joiner(c: char) -> bool {
    matches!(c, '\u{200C}' | '\u{200D}')
}
