//! Opening a file as bytes, or as lines of text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub type Bytes = Box<dyn Read + Send>;

/// The longest line or word, in bytes: that of the longest sequence of single-byte symbols.
pub const MAX_ITEM: usize = warpwright::lcs::MAX_LEN;

/// A file, or stdin for `-`.
pub fn open(path: &Path) -> Result<Bytes> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| format!("cannot open {}", path.display()))?))
}

/// How errors name a file.
pub fn name(path: &Path) -> String {
    if path == Path::new("-") { "stdin".into() } else { path.display().to_string() }
}

/// Text in UTF-8, or in UTF-16 with a byte-order mark, and perhaps gzipped.
pub struct Text {
    reader: BufReader<Bytes>,
    /// The line of the next byte, from 1.
    line: usize,
    after_carriage_return: bool,
}

impl Text {
    pub fn new(mut bytes: Bytes) -> Result<Self> {
        let mut magic = Vec::new();
        (&mut bytes).take(2).read_to_end(&mut magic)?;
        let gzipped = magic == [0x1F, 0x8B];
        let whole = Cursor::new(magic).chain(bytes);
        let plain: Bytes =
            if gzipped { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, Box::new(decoded)),
            line: 1,
            after_carriage_return: false,
        })
    }

    /// Reads into `item` up to the next byte that `ends` it, which includes LF and CR. Returns the
    /// item with its line, or `None` at the end of the text. CRLF counts as one such byte.
    pub fn next_item<'a>(
        &mut self,
        item: &'a mut Vec<u8>,
        ends: impl Fn(u8) -> bool,
    ) -> Result<Option<(usize, &'a str)>> {
        let line = self.line;
        item.clear();
        loop {
            let buffer = self.reader.fill_buf().with_context(|| format!("line {line}"))?;
            if buffer.is_empty() && item.is_empty() {
                return Ok(None);
            }
            if std::mem::take(&mut self.after_carriage_return) && buffer.first() == Some(&b'\n') {
                self.reader.consume(1);
                continue;
            }
            let len = buffer.iter().position(|&byte| ends(byte)).unwrap_or(buffer.len());
            let end = buffer.get(len).copied();
            ensure!(
                !buffer[..len].contains(&0),
                "line {line}: a zero byte, so this is not text in UTF-8, or in UTF-16 with a byte-order mark"
            );
            ensure!(
                item.len() + len <= MAX_ITEM,
                "line {line}: more than the limit of {MAX_ITEM} bytes without a break"
            );
            item.extend(&buffer[..len]);
            self.reader.consume(len + usize::from(end.is_some()));
            if end.is_some() || len == 0 {
                self.line += usize::from(matches!(end, Some(b'\n' | b'\r')));
                self.after_carriage_return = end == Some(b'\r');
                let Ok(text) = str::from_utf8(item) else {
                    bail!("line {line}: this is not UTF-8; save the file as UTF-8")
                };
                return Ok(Some((line, text)));
            }
        }
    }

    /// The next line with its number, without its end.
    pub fn next_line<'a>(&mut self, line: &'a mut Vec<u8>) -> Result<Option<(usize, &'a str)>> {
        self.next_item(line, |byte| matches!(byte, b'\n' | b'\r'))
    }
}

/// A piece of the input as an error quotes it.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}
