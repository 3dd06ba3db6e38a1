//! Turning bytes into text, a block at a time.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter};

use super::input::Bytes;

/// The longest line or word, in bytes: that of the longest sequence of single-byte symbols.
pub const MAX_ITEM: usize = warpwright::lcs::MAX_LEN;

/// A block stays in a core's cache while it is checked and parsed.
pub const BLOCK: usize = 1 << 18;

/// The bytes after which a block may end.
pub const LINES: &[u8] = b"\n\r";
pub const WORDS: &[u8] = b"\n\r\t ";

/// A line's number, from 1, and its text.
pub type Line<'a> = (usize, &'a str);

#[derive(Debug, thiserror::Error)]
#[error(
    "line {0}: this is not UTF-8 text, or UTF-16 with a byte-order mark, plain or gzipped; \
     decompress the file, or save it as UTF-8"
)]
pub struct NotText(usize);

/// A piece of text, and the line on which it starts.
pub struct TextBlock {
    pub line: usize,
    pub text: String,
}

impl TextBlock {
    /// With LF for each line end, and without the byte-order marks that joined files have.
    pub fn tidied(mut self) -> Self {
        if memchr(b'\r', self.text.as_bytes()).is_some() {
            self.text = self.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        if !self.text.is_ascii() {
            let lines = self.text.split_inclusive('\n');
            self.text = lines.map(|line| line.trim_start_matches('\u{FEFF}')).collect();
        }
        self
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        (self.line..).zip(self.text.lines())
    }
}

/// The text in blocks that end after one of `ends`. What precedes a fault comes before its error.
pub fn blocks(bytes: Bytes, ends: &'static [u8]) -> impl Iterator<Item = Result<TextBlock>> + Send {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut reader = BufReader::new(decoded);
    let mut line = 1;
    let mut is_faulty = false;
    let mut next = move || {
        ensure!(!is_faulty, NotText(line));
        let mut bytes = Vec::with_capacity(BLOCK + 256);
        let read = fill(&mut reader, &mut bytes, ends);
        read.with_context(|| format!("line {}", line + line_ends(&bytes)))?;
        // Text has no zero byte, so one can stand for a sequence that is not UTF-8.
        let mut text = String::from_utf8(bytes).unwrap_or_else(|error| {
            let sound = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            String::from_utf8_lossy(sound).into_owned() + "\0"
        });
        if let Some(fault) = memchr(0, text.as_bytes()) {
            text.truncate(
                text[..fault].bytes().rposition(|b| ends.contains(&b)).map_or(0, |i| i + 1),
            );
            is_faulty = true;
        }
        let block = TextBlock { line, text };
        line += line_ends(block.text.as_bytes());
        Ok((is_faulty || !block.text.is_empty()).then_some(block))
    };
    std::iter::successors(next().transpose(), move |last| {
        last.as_ref().ok().and_then(|_| next().transpose())
    })
}

fn fill(reader: &mut impl BufRead, bytes: &mut Vec<u8>, ends: &[u8]) -> Result<()> {
    let mut is_over = reader.take(BLOCK as u64).read_to_end(bytes)? < BLOCK;
    while !is_over {
        let more = reader.fill_buf()?;
        let end = more.iter().position(|byte| ends.contains(byte));
        let count = end.map_or(more.len(), |end| end + 1);
        bytes.extend(&more[..count]);
        reader.consume(count);
        ensure!(
            bytes.len() <= BLOCK + MAX_ITEM,
            "more than the limit of {MAX_ITEM} bytes without a break"
        );
        let splits_crlf = bytes.ends_with(b"\r") && reader.fill_buf()?.starts_with(b"\n");
        is_over = count == 0 || end.is_some() && !splits_crlf;
    }
    Ok(())
}

fn line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

/// All the text, tidied.
pub fn read(bytes: Bytes) -> Result<String> {
    blocks(bytes, LINES).map(|block| Ok(block?.tidied().text)).collect()
}

/// What whitespace separates, or the byte-order mark of a joined file.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || c == '\u{FEFF}').filter(|word| !word.is_empty())
}
