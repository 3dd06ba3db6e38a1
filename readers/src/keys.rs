//! Files of integer keys.

use std::io::Read;

use anyhow::{Context, Result, anyhow, ensure};

use crate::input::Bytes;
use crate::numbers::{is_number, whole};
use crate::table::{self, TableOptions, TableRow};
use crate::{parallel, text};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum KeyFormat {
    /// Decimal numbers, one on each line or all on one line
    #[default]
    Text,
    /// Decimal numbers that any spaces, tabs and line ends separate
    Words,
    /// SOSD: a little-endian u64 count, then that many u32 keys
    Sosd32,
    /// The same with u64 keys
    Sosd64,
}

/// Hands `receive` the keys of a file, in order and many at a time.
pub fn read(bytes: Bytes, format: KeyFormat, receive: impl FnMut(Vec<u64>) + Send) -> Result<()> {
    let advised = |error: anyhow::Error| match error.to_string().ends_with(text::NOT_TEXT) {
        true => anyhow!("{error}. For binary keys, pass --format sosd64 or sosd32"),
        false => anyhow!("{error:#}. For a table, pass --column, and --no-header if it has none"),
    };
    let parse = |(line, block): (usize, String)| parse(&text::plain(&block), line, format);
    match format {
        KeyFormat::Sosd32 => read_sosd::<4>(bytes, receive),
        KeyFormat::Sosd64 => read_sosd::<8>(bytes, receive),
        _ => parallel::parse(text::blocks(bytes, b"\n\t "), parse, receive).map_err(advised),
    }
}

pub fn read_column(bytes: Bytes, name: &str, options: TableOptions) -> Result<Vec<u64>> {
    let at = |row: &TableRow| format!("line {}", row.line);
    let key = |row: &TableRow| whole(&row.cells[0], "a key").with_context(|| at(row));
    table::read(&text::read(bytes)?, &[name], options)?.rows.iter().map(key).collect()
}

/// Parses a block that starts on line `first`. A title and a header may be above a file's keys.
fn parse(block: &str, first: usize, format: KeyFormat) -> Result<Vec<u64>> {
    let lines = block.lines().map(|it| it.trim().trim_end_matches([',', ';']).trim_matches('"'));
    let lines = (first..).zip(lines).filter(|line| !line.1.is_empty());
    let is_one_line = first == 1 && lines.clone().nth(1).is_none();
    let is_word = |word: &str| !is_number(word) && !word.starts_with(char::is_numeric);
    let is_title = |line: &str| line.split(' ').next().is_some_and(is_word);
    let headings = lines.clone().position(|line| line.0 > 8 || !is_title(line.1));
    let mut keys = Vec::new();
    for (at, line) in lines.skip(headings.unwrap_or(0)) {
        if let Ok(key) = line.parse() {
            keys.push(key);
            continue;
        }
        for (place, word) in line.split_ascii_whitespace().enumerate() {
            keys.push(whole(word, "a key").with_context(|| format!("line {at}"))?);
            let is_clear = place == 0 || format == KeyFormat::Words || is_one_line;
            ensure!(is_clear, "line {at} has several values; if all are keys, pass --format words");
        }
    }
    Ok(keys)
}

fn read_sosd<const N: usize>(mut bytes: Bytes, mut receive: impl FnMut(Vec<u64>)) -> Result<()> {
    let mut count = [0; 8];
    bytes.read_exact(&mut count).context("the file is too short to hold its count of keys")?;
    let count = u64::from_le_bytes(count);
    let mut block = Vec::new();
    let mut size = 0;
    while (&mut bytes).take(text::BLOCK as u64).read_to_end(&mut block)? > 0 {
        let key = |key: &[u8; N]| key.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        receive(block.as_chunks().0.iter().map(key).collect());
        size += block.drain(..).len() as u64;
    }
    let is_kept = count.checked_mul(N as u64) == Some(size);
    ensure!(is_kept, "{count} keys of {N} bytes promised, {size} bytes found; check --format");
    Ok(())
}
