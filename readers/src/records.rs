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
    let lines = (1_usize..).zip(text::lines(text)).filter(|(_, line)| !line.1.trim().is_empty());
    let is_comment = |line: &str| line.starts_with([';', '#']);
    let body = lines.clone().map(|(_, line)| line.1.trim()).filter(|line| !is_comment(line));
    let is_bases = |line: &str| line.chars().all(|c| c.is_alphabetic() || ".-* ".contains(c));
    let is_named = ["fa", "fasta", "fna", "faa", "fas", "fq", "fastq"].contains(&extension);
    let first = body.clone().find(|line| !is_named || line.starts_with(['>', '@'])).unwrap_or("");
    let next = body.clone().skip(1).find(|line| !is_bases(line)).unwrap_or("");
    let is_fastq = first.starts_with('@') && (is_named || next.starts_with('+'));
    let is_sequence = !as_lines && (is_fastq || first.starts_with('>'));
    let record = |name, text: &str, start| Record { name, text: text.into(), is_sequence, start };
    if !is_sequence {
        return Ok(lines.map(|(at, (start, line))| record(at.to_string(), line, start)).collect());
    }
    // `grep -A1` puts `--` between records. Only in an alignment is that two gaps.
    let has_gap = |line: &str| !line.starts_with('>') && line != "--" && line.contains('-');
    let has_gaps = !is_fastq && body.clone().any(has_gap);
    let is_filler = |line: &str| is_comment(line) || line == "--" && !has_gaps;
    let mark = if is_fastq { '@' } else { '>' };
    let end = if is_fastq { '+' } else { '>' };
    let mut lines = lines.map(|(at, (start, line))| (at, start, line.trim())).peekable();
    let mut records = Vec::new();
    while let Some((at, start, header)) = lines.find(|line| !is_filler(line.2)) {
        ensure!(header.starts_with(mark), "line {at}: a record must start with {mark}");
        let name = header[1..].split_whitespace().next().map_or(at.to_string(), Into::into);
        let mut record = record(name, "", start);
        while let Some((at, _, line)) = lines.next_if(|line| !line.2.starts_with(end)) {
            let is_glued = line.starts_with('@') || line.contains('>') && !is_filler(line);
            ensure!(!is_glued, "line {at}: a header runs into a sequence; put it on its own line");
            record.text.extend(line.split_whitespace().filter(|_| !is_filler(line)));
        }
        // Qualities may start with any sign, so only their count tells where a wrapped record ends.
        let plus = lines.next_if(|_| is_fastq);
        let mut missing = plus.map_or(-isize::from(is_fastq), |_| record.text.len() as isize);
        while missing > 0
            && let Some(line) = lines.next()
        {
            missing -= line.2.len() as isize;
        }
        ensure!(missing == 0, "line {at}: the record needs as many qualities as bases");
        records.push(record);
    }
    Ok(records)
}
