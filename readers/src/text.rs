//! Turning bytes into text.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2};

use crate::input::Bytes;

/// The longest line or word, in bytes.
pub const MAX_ITEM: usize = 1 << 28;
/// The bytes that are read or parsed at a time. They stay in a core's cache.
pub const BLOCK: usize = 1 << 18;
/// The byte-order mark. Files that were joined have it at the start of a line.
pub const BOM: char = '\u{FEFF}';
pub(crate) const NOT_TEXT: &str = "this is not UTF-8 text; decompress it, or save it as UTF-8";

/// Yields the text in blocks that end after a lone CR or one of `ends`, each with the number of its first line.
/// The text before a fault comes before its error, at which the caller must stop.
pub fn blocks(bytes: Bytes, ends: &[u8]) -> impl Iterator<Item = Result<(usize, String)>> + Send {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut reader = BufReader::new(decoder.utf8_passthru(true).strip_bom(true).build(bytes));
    let mut line = 1;
    let mut is_text = true;
    let mut next = move || {
        ensure!(is_text, "line {line}: {NOT_TEXT}");
        let mut block = Vec::with_capacity(BLOCK + 256);
        (&mut reader).take(BLOCK as u64).read_to_end(&mut block).context(format!("line {line}"))?;
        let mut end = None;
        while end.is_none() && block.len() <= BLOCK + MAX_ITEM && !reader.fill_buf()?.is_empty() {
            let rest = reader.buffer();
            let is_lone = |at: usize| {
                rest[at] == b'\r' && rest.get(at + 1).is_some_and(|&next| next != b'\n')
            };
            end = (0..rest.len()).find(|&at| ends.contains(&rest[at]) || is_lone(at));
            let count = end.map_or(rest.len(), |end| end + 1);
            (&mut reader).take(count as u64).read_to_end(&mut block)?;
        }
        let valid = str::from_utf8(&block).map_or_else(|bad| bad.valid_up_to(), str::len);
        let text = &block[..memchr(0, &block[..valid]).unwrap_or(valid)];
        let is_lone = |&at: &usize| text.get(at + 1) != Some(&b'\n');
        let first = line;
        line += memchr_iter(b'\n', text).count() + memchr_iter(b'\r', text).filter(is_lone).count();
        let is_short = block.len() <= BLOCK + MAX_ITEM || text.len() < block.len();
        ensure!(is_short, "line {line}: over the limit of {MAX_ITEM} bytes without a break");
        is_text = text.len() == block.len();
        let last = text.iter().rposition(|byte| ends.contains(byte) || *byte == b'\r');
        let is_over = block.is_empty();
        block.truncate(if is_text { usize::MAX } else { last.map_or(0, |end| end + 1) });
        Ok((!is_over).then_some((first, String::from_utf8(block)?)))
    };
    std::iter::from_fn(move || next().transpose())
}

/// Reads all the text, with its own line ends. One thread reads while another fills new pages.
pub fn read(bytes: Bytes) -> Result<String> {
    let mut text = String::new();
    crate::parallel::parse(blocks(bytes, b"\n"), Ok, |block| text += &block.1).map(|()| text)
}

/// The text as all readers take it: LF ends each line, and no byte-order mark starts one.
pub fn plain(text: &str) -> Cow<'_, str> {
    if memchr2(b'\r', 0xEF, text.as_bytes()).is_none() {
        return text.into();
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.trim_start_matches(BOM).replace(&format!("\n{BOM}"), "\n").into()
}

/// A plain text without its first `count` lines.
pub(crate) fn below(text: &str, count: usize) -> &str {
    text.splitn(count.saturating_add(1), '\n').nth(count).unwrap_or("")
}

/// A piece of the input as a message quotes it.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}
