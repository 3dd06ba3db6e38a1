//! Turning bytes into text, and text into lines.

use std::io::Read;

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

/// Yields the text in blocks that end after one of `ends`, each with the number of its first line.
/// The text before a fault comes before its error, at which the caller must stop.
pub fn blocks(bytes: Bytes, ends: &[u8]) -> impl Iterator<Item = Result<(usize, String)>> + Send {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut reader = decoder.utf8_passthru(true).strip_bom(true).build(bytes);
    let mut held = Vec::new();
    let mut line = 1;
    let mut next = move || {
        let mut cut = None;
        while cut.is_none() && held.len() <= MAX_ITEM {
            held.reserve(BLOCK);
            let count = (&mut reader).take(BLOCK as u64).read_to_end(&mut held);
            let start = held.len() - count.with_context(|| format!("line {line}"))?;
            // A last CR waits for the LF that may follow it.
            let fresh = held[start..].strip_suffix(b"\r").unwrap_or(&held[start..]);
            let end = fresh.iter().rposition(|byte| ends.contains(byte) || *byte == 0);
            let is_over = held.len() < start + BLOCK;
            cut = if is_over { Some(held.len()) } else { end.map(|end| start + end + 1) };
        }
        let limit = || format!("line {line}: over the limit of {MAX_ITEM} bytes without a break");
        let all = &held[..cut.with_context(limit)?];
        let valid = str::from_utf8(all).or_else(|bad| str::from_utf8(&all[..bad.valid_up_to()]))?;
        let mut text = &valid[..memchr(0, valid.as_bytes()).unwrap_or(valid.len())];
        if text.len() < all.len() {
            text = text.trim_end_matches(|c: char| !(c.is_ascii() && ends.contains(&(c as u8))));
            ensure!(!text.is_empty(), "line {line}: {NOT_TEXT}");
        }
        let block = (line, text.to_owned());
        line += line_ends(text);
        held.drain(..block.1.len());
        Ok((!block.1.is_empty()).then_some(block))
    };
    std::iter::from_fn(move || next().transpose())
}

/// Reads all the text, with its own line ends. One thread reads while another fills new pages.
pub fn read(bytes: Bytes) -> Result<String> {
    let mut text = String::new();
    crate::parallel::parse(blocks(bytes, b"\n\r"), Ok, |block| text += &block.1).map(|()| text)
}

/// Yields each line, without its end or a byte-order mark, and the offset at which it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let len = memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        next += len + 1 + usize::from(rest[len..].starts_with("\r\n"));
        Some((start, rest[..len].trim_start_matches(BOM)))
    })
}

/// Returns the offset below the first `count` lines.
pub(crate) fn below(text: &str, count: usize) -> usize {
    lines(text).nth(count).map_or(text.len(), |line| line.0)
}

/// Counts LF, CR and CRLF.
pub(crate) fn line_ends(text: &str) -> usize {
    let is_lone = |&at: &usize| !text[at..].starts_with("\r\n");
    let returns = memchr_iter(b'\r', text.as_bytes()).filter(is_lone);
    memchr_iter(b'\n', text.as_bytes()).count() + returns.count()
}

/// A piece of the input as a message quotes it.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}
