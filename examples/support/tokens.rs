//! Words that whitespace separates.

use anyhow::Result;

use super::input::{Bytes, Text};

/// Hands `receive` each word with its line. Only one word is in memory at a time.
pub fn read(bytes: Bytes, mut receive: impl FnMut(usize, &str) -> Result<()>) -> Result<()> {
    let (mut text, mut item) = (Text::new(bytes)?, Vec::new());
    while let Some((line, item)) = text.next_item(&mut item, |byte| byte.is_ascii_whitespace())? {
        if item.is_ascii() && !item.contains('\x0B') {
            Some(item)
                .filter(|word| !word.is_empty())
                .map_or(Ok(()), |word| receive(line, word))?;
        } else {
            // Joined files have a byte-order mark where each began.
            let words = item.split(|c: char| c.is_whitespace() || c == '\u{FEFF}');
            words.filter(|word| !word.is_empty()).try_for_each(|word| receive(line, word))?;
        }
    }
    Ok(())
}
