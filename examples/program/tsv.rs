//! Writing a user's text so that a spreadsheet does not run it.

use std::borrow::Cow;
use std::sync::LazyLock;

use csv_core::{Writer, WriterBuilder};
use readers::text::BOM;

/// The signs that start a formula, and their wide forms.
pub const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Whether a spreadsheet may pass over this character on its way to a sign.
pub fn is_filler(c: char) -> bool {
    c.is_whitespace() || c.is_control() || c == BOM
}

/// Makes one field of TSV. Text that starts with a sign, and is no number, gets an apostrophe.
pub fn cell(text: &str) -> Cow<'_, str> {
    static TSV: LazyLock<Writer> = LazyLock::new(|| WriterBuilder::new().delimiter(b'\t').build());
    let start = text.trim_start_matches(is_filler);
    let is_signed = start.strip_prefix(SIGNS).is_some_and(|rest| !rest.is_empty());
    let is_safe = !is_signed || start.parse().is_ok_and(f64::is_finite);
    let text: Cow<str> = if is_safe { text.into() } else { format!("'{text}").into() };
    if !TSV.should_quote(text.as_bytes()) {
        return text;
    }
    let mut escaped = vec![0; 2 * text.len()];
    let (_, _, len) = csv_core::quote(text.as_bytes(), &mut escaped, b'"', b'"', true);
    format!("\"{}\"", String::from_utf8_lossy(&escaped[..len])).into()
}
