//! Files of integer keys.

use std::io::{BufReader, ErrorKind, Read};
use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use clap::ValueEnum;

use super::input::{Bytes, quoted};
use super::tokens;

/// How keys are stored.
#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Format {
    /// Decimal numbers that whitespace separates
    #[default]
    Text,
    /// SOSD: a little-endian u64 count, then that many u32 keys
    Sosd32,
    /// The same with u64 keys
    Sosd64,
}

/// The keys of a file whose positions are in `window`. `see` gets every key of the file.
pub fn read(
    bytes: Bytes,
    format: Format,
    window: Range<usize>,
    mut see: impl FnMut(u64),
) -> Result<Vec<u64>> {
    let (mut keys, mut position) = (Vec::new(), 0);
    let mut receive = |key: u64| {
        see(key);
        keys.extend(window.contains(&position).then_some(key));
        position += 1;
    };
    match format {
        Format::Text => tokens::read(bytes, |line, word| {
            let bad = |_| {
                anyhow!(
                    "line {line}: {} is not a key, a whole number from 0 to {}",
                    quoted(word),
                    u64::MAX
                )
            };
            word.parse().map(&mut receive).map_err(bad)
        }),
        Format::Sosd32 => read_sosd(bytes, 4, receive),
        Format::Sosd64 => read_sosd(bytes, 8, receive),
    }?;
    Ok(keys)
}

fn read_sosd(bytes: Bytes, width: usize, mut receive: impl FnMut(u64)) -> Result<()> {
    let mut reader = BufReader::new(bytes);
    let mut number = |width: usize| {
        let mut number = [0; 8];
        match reader.read_exact(&mut number[..width]) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            result => result.map(|()| Some(u64::from_le_bytes(number))),
        }
    };
    let Some(count) = number(8)? else { bail!("the file is too short to hold its count of keys") };
    for read in 0..count {
        let Some(key) = number(width)? else {
            bail!("the file is short: it promises {count} keys of {width} bytes, and holds {read}")
        };
        receive(key);
    }
    ensure!(
        number(1)?.is_none(),
        "the file goes on after its {count} keys of {width} bytes; check --format"
    );
    Ok(())
}
