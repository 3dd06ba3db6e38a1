//! Files of integer keys.

use std::io::Read;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;

use super::console::quoted;
use super::input::Bytes;
use super::numbers::{is_failed_formula, is_grouped, is_number, rounding, whole};
use super::parallel;
use super::table::{HEADINGS, Separator, Sheet};
use super::text::{self, BLOCK, NotText, TextBlock, words};

/// How keys are stored.
#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum KeyFormat {
    /// Decimal numbers that whitespace separates
    #[default]
    Text,
    /// SOSD: a little-endian u64 count, then that many u32 keys
    Sosd32,
    /// The same with u64 keys
    Sosd64,
}

/// Makes room for `more` items. A lack of memory is an error, where `Vec` itself would abort.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= items.capacity() - items.len() {
        return Ok(());
    }
    let count = items.len().saturating_add(more);
    let refusal = || format!("there is no memory for {count} keys");
    warpwright::_internal::fits_host(count.saturating_mul(size_of::<T>())).with_context(refusal)?;
    items.try_reserve(more).or_else(|_| items.try_reserve_exact(more)).with_context(refusal)
}

/// Adds `more` to `keys`, if there is memory for them.
pub fn append(keys: &mut Vec<u64>, more: &[u64]) -> Result<()> {
    reserve(keys, more.len()).map(|()| keys.extend(more))
}

/// Hands `receive` the keys of a file, in order and many at a time, until it fails. Returns notes on how
/// the file was read.
pub fn read(
    bytes: Bytes,
    format: KeyFormat,
    receive: impl FnMut(&[u64]) -> Result<()> + Send,
) -> Result<Vec<String>> {
    match format {
        KeyFormat::Text => read_text(bytes, receive).map_err(|error| match error.is::<NotText>() {
            true => anyhow!("{error}. For binary keys, pass --format sosd64 or sosd32"),
            false => error,
        }),
        KeyFormat::Sosd32 => read_sosd::<4>(bytes, receive),
        KeyFormat::Sosd64 => read_sosd::<8>(bytes, receive),
    }
}

/// As [`read`], for a column of a table.
pub fn read_column(
    bytes: Bytes,
    name: &str,
    separator: Option<Separator>,
    mut receive: impl FnMut(&[u64]) -> Result<()>,
) -> Result<Vec<String>> {
    let table = Sheet::read(bytes, name, separator)?;
    for row in &table.rows {
        receive(&[key(table.cell(row).trim()).with_context(|| format!("line {}", row.line))?])?;
    }
    Ok(table.notes)
}

fn key(text: &str) -> Result<u64> {
    whole(text.trim_matches('"')).parse().ok().with_context(|| {
        let table = text
            .contains([',', ';'])
            .then_some("remove the marks, or pass --column for a table with a header");
        let advice = rounding(text).or(table).map_or(String::new(), |advice| format!("; {advice}"));
        format!("{} is not a key, a whole number from 0 to {}{advice}", quoted(text), u64::MAX)
    })
}

fn read_text(
    bytes: Bytes,
    mut receive: impl FnMut(&[u64]) -> Result<()> + Send,
) -> Result<Vec<String>> {
    let mut blocks = text::blocks(bytes, text::WORDS);
    let top = blocks.next().transpose()?.map(TextBlock::tidied);
    let header = top.as_ref().and_then(header).unwrap_or(0);
    let mut notes = vec!["decimal keys".to_owned()];
    if header > 0 {
        notes[0] += &format!(", below the header on line {header}");
    }
    if top.as_ref().is_some_and(|top| top.text.starts_with("0\n")) {
        notes[0] += "; if the 0 on line 1 is the header that pandas writes, pass --skip 1";
    }
    let failure = OnceLock::new();
    let take = |(keys, doubt): (Vec<u64>, Option<String>)| {
        notes.extend(doubt.filter(|_| notes.len() == 1));
        if failure.get().is_none()
            && let Err(error) = receive(&keys)
        {
            failure.get_or_init(|| error);
        }
    };
    parallel::parse(
        top.map(Ok).into_iter().chain(blocks).take_while(|_| failure.get().is_none()),
        |block| parse(&block.tidied(), header),
        take,
    )?;
    failure.into_inner().map_or(Ok(notes), Err)
}

/// The line of the header: the last of those at the top that start with a word, if it is a comment or has no number.
fn header(top: &TextBlock) -> Option<usize> {
    let is_heading = |line: &str| {
        let start = line.trim_start_matches([' ', '\t', '"']);
        start.starts_with(|c: char| c.is_alphabetic() || "#_".contains(c))
            && !is_failed_formula(start)
    };
    let filled =
        top.lines().filter(|line| !line.1.trim_matches([' ', '\t', '"']).is_empty()).take(HEADINGS);
    let (number, line) = filled.take_while(|line| is_heading(line.1)).last()?;
    (line.starts_with("# ") || !words(line).any(is_number)).then_some(number)
}

/// The keys below the `header`, and a note on the first line whose keys may be one number, or a row.
fn parse(block: &TextBlock, header: usize) -> Result<(Vec<u64>, Option<String>)> {
    let mut keys = Vec::new();
    let mut doubt = None;
    for (number, line) in block.lines().skip_while(|line| line.0 <= header) {
        if let Ok(key) = line.parse() {
            append(&mut keys, &[key])?;
            continue;
        }
        let is_spaced = is_grouped(line.trim(), |c| c == ' ');
        let cause = || {
            format!(
                "line {number}: {} may be one number, with spaces between thousands",
                quoted(line)
            )
        };
        let has_wide_space = |word| is_grouped(word, char::is_whitespace);
        let is_likely = is_spaced && (header > 0 || line.trim().contains(" 0"))
            || line.split_ascii_whitespace().any(has_wide_space);
        ensure!(!is_likely, "{}; remove them, or put each key on its own line", cause());
        if is_spaced && doubt.is_none() {
            doubt = Some(cause() + ", but is read as several keys");
        }
        let has_several = words(line).nth(1).is_some();
        if doubt.is_none() && has_several && (number > 1 || line.contains('\t')) {
            doubt = Some(format!(
                "line {number}: all its columns are read as keys; --column reads one, by its header"
            ));
        }
        let is_row = header > 0 && has_several;
        ensure!(
            !is_row,
            "line {number}: several values under a header; pass --column with the keys' name"
        );
        for word in words(line) {
            append(&mut keys, &[key(word).with_context(|| format!("line {number}"))?])?;
        }
    }
    Ok((keys, doubt))
}

fn read_sosd<const WIDTH: usize>(
    mut bytes: Bytes,
    mut receive: impl FnMut(&[u64]) -> Result<()>,
) -> Result<Vec<String>> {
    let mut count = [0; 8];
    let mut block = Vec::new();
    let mut keys = Vec::new();
    let mut size = 0;
    reserve(&mut keys, BLOCK / WIDTH)?;
    bytes.read_exact(&mut count).context("the file is too short to hold its count of keys")?;
    while (&mut bytes).take(BLOCK as u64).read_to_end(&mut block)? > 0 {
        let key = |key: &[u8; WIDTH]| key.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        keys.clear();
        keys.extend(block.as_chunks().0.iter().map(key));
        receive(&keys)?;
        size += block.len();
        block.clear();
    }
    let count = u64::from_le_bytes(count);
    let found = (size / WIDTH) as u64;
    let promise = format!("{count} keys of {WIDTH} bytes");
    ensure!(
        found >= count,
        "the file is short: it promises {promise}, and holds {found}; check --format"
    );
    ensure!(
        found == count && size % WIDTH == 0,
        "the file goes on after its {promise}; check --format"
    );
    Ok(vec![format!("SOSD, {promise}")])
}
