//! Named strings: FASTA, FASTQ, or a string on each line.

use anyhow::{Result, ensure};

use crate::text;

pub struct Record {
    /// The first word of its header, or else its line number.
    pub name: String,
    /// A line as it is, or a sequence without whitespace.
    pub text: String,
    /// Whether it is from FASTA or FASTQ.
    pub is_sequence: bool,
    /// The line on which it starts.
    pub line: usize,
}

/// The extensions of FASTA and FASTQ.
pub const EXTENSIONS: &[&str] = &["fa", "fasta", "fna", "faa", "fas", "fq", "fastq"];

/// Reads FASTA or FASTQ if the text starts with such a record, or has one and `is_named` so.
/// Otherwise, or `as_lines`, it reads a record from each line that is not blank.
pub fn read(text: &str, is_named: bool, as_lines: bool) -> Result<Vec<Record>> {
    let text = text::plain(text);
    let lines = (1_usize..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let is_comment = |line: &str| line.starts_with([';', '#']);
    let mut body = lines.clone().map(|(_, line)| line.trim()).filter(|line| !is_comment(line));
    let mark = header_mark(body.clone(), is_named).filter(|_| !as_lines);
    let record = |name, text, line| Record { name, text, is_sequence: mark.is_some(), line };
    let Some(mark) = mark else {
        return Ok(lines.map(|(at, line)| record(at.to_string(), line.into(), at)).collect());
    };

    // `grep -A1` puts `--` between records. Only in an alignment is that two gaps.
    let has_gap = |line: &str| !line.starts_with('>') && line != "--" && line.contains('-');
    let has_gaps = mark == '>' && body.any(has_gap);
    let is_filler = |line: &str| is_comment(line) || line == "--" && !has_gaps;
    let end = if mark == '@' { '+' } else { '>' };
    let mut lines = lines.map(|(at, line)| (at, line.trim())).peekable();
    let mut records = Vec::new();
    while let Some((at, header)) = lines.find(|(_, line)| !is_filler(line)) {
        ensure!(header.starts_with(mark), "line {at}: a record must start with {mark}");
        let name = header[1..].split_whitespace().next().map_or(at.to_string(), Into::into);
        let mut bases = String::new();
        while let Some((at, line)) = lines.next_if(|(_, line)| !line.starts_with(end)) {
            let is_glued = line.starts_with('@') || line.contains('>') && !is_filler(line);
            ensure!(!is_glued, "line {at}: a header runs into a sequence; put it on its own line");
            bases.extend(line.split_whitespace().filter(|_| !is_filler(line)));
        }
        if mark == '@' {
            // Qualities may start with any sign, so only their count tells where they end.
            let has_plus = lines.next().is_some();
            let mut count = 0;
            while let Some((_, line)) = lines.next_if(|_| count < bases.len()) {
                count += line.len();
            }
            let is_whole = has_plus && count == bases.len();
            ensure!(is_whole, "line {at}: the record needs as many qualities as bases");
        }
        records.push(record(name, bases, at));
    }
    Ok(records)
}

/// Returns `>` for FASTA and `@` for FASTQ. A list of `@names` has no `+` line below its letters.
fn header_mark<'a>(mut lines: impl Iterator<Item = &'a str>, is_named: bool) -> Option<char> {
    let mark = lines.find(|line| !is_named || line.starts_with(['>', '@']))?.chars().next()?;
    let is_bases = |line: &str| line.chars().all(|c| c.is_alphabetic() || ".-* ".contains(c));
    let is_fastq = mark == '@' && (is_named || lines.find(|it| !is_bases(it))?.starts_with('+'));
    (mark == '>' || is_fastq).then_some(mark)
}
