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
    /// The offset at which the file has it.
    pub start: usize,
}

/// Reads FASTA or FASTQ if the text starts with such a record, and otherwise or `as_lines` a record
/// from each line that is not blank.
pub fn read(text: &str, extension: &str, as_lines: bool) -> Result<Vec<Record>> {
    let lines = (1_usize..).zip(text::lines(text)).map(|(at, (start, line))| (at, start, line));
    let lines = lines.filter(|(.., line)| !line.trim().is_empty());
    let is_comment = |line: &str| line.starts_with([';', '#']);
    let mut body = lines.clone().map(|(.., line)| line.trim()).filter(|line| !is_comment(line));
    let mark = header_mark(body.clone(), extension).filter(|_| !as_lines);
    let record = |name, text, start| Record { name, text, is_sequence: mark.is_some(), start };
    let Some(mark) = mark else {
        return Ok(lines.map(|(at, start, it)| record(at.to_string(), it.into(), start)).collect());
    };

    // `grep -A1` puts `--` between records. Only in an alignment is that two gaps.
    let has_gap = |line: &str| !line.starts_with('>') && line != "--" && line.contains('-');
    let has_gaps = mark == '>' && body.any(has_gap);
    let is_filler = |line: &str| is_comment(line) || line == "--" && !has_gaps;
    let end = if mark == '@' { '+' } else { '>' };
    let mut lines = lines.map(|(at, start, line)| (at, start, line.trim())).peekable();
    let mut records = Vec::new();
    while let Some((at, start, header)) = lines.find(|(.., line)| !is_filler(line)) {
        ensure!(header.starts_with(mark), "line {at}: a record must start with {mark}");
        let name = header[1..].split_whitespace().next().map_or(at.to_string(), Into::into);
        let mut bases = String::new();
        while let Some((at, _, line)) = lines.next_if(|(.., line)| !line.starts_with(end)) {
            let is_glued = line.starts_with('@') || line.contains('>') && !is_filler(line);
            ensure!(!is_glued, "line {at}: a header runs into a sequence; put it on its own line");
            bases.extend(line.split_whitespace().filter(|_| !is_filler(line)));
        }
        if mark == '@' {
            // Qualities may start with any sign, so only their count tells where they end.
            let has_plus = lines.next().is_some();
            let mut count = 0;
            while let Some((.., line)) = lines.next_if(|_| count < bases.len()) {
                count += line.len();
            }
            let is_whole = has_plus && count == bases.len();
            ensure!(is_whole, "line {at}: the record needs as many qualities as bases");
        }
        records.push(record(name, bases, start));
    }
    Ok(records)
}

/// Returns `>` for FASTA and `@` for FASTQ. A list of `@names` has no `+` line below its letters.
fn header_mark<'a>(mut lines: impl Iterator<Item = &'a str>, extension: &str) -> Option<char> {
    let is_named = ["fa", "fasta", "fna", "faa", "fas", "fq", "fastq"].contains(&extension);
    let mark = lines.find(|line| !is_named || line.starts_with(['>', '@']))?.chars().next()?;
    let is_bases = |line: &str| line.chars().all(|c| c.is_alphabetic() || ".-* ".contains(c));
    let is_fastq = mark == '@' && (is_named || lines.find(|it| !is_bases(it))?.starts_with('+'));
    (mark == '>' || is_fastq).then_some(mark)
}
