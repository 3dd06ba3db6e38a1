//! FASTA and FASTQ, wrapped or not.

use anyhow::{Result, anyhow, bail, ensure};
use seq_io::BaseRecord;
use seq_io::fastx::multiline_qual::Reader;

use super::text::Line;

#[derive(Clone, Copy, PartialEq)]
pub enum SequenceFormat {
    Fasta,
    Fastq,
}

impl SequenceFormat {
    /// Goes by the first record, or by the extension if some line starts like a record.
    pub fn of(lines: &[Line], extension: &str) -> Option<Self> {
        let mut lines = lines.iter().map(|line| line.1.trim()).skip_while(|line| is_comment(line));
        let has = |mark| lines.clone().any(|line| line.starts_with(mark));
        let named = match extension {
            "fa" | "fasta" | "fna" | "faa" | "fas" if has('>') => Some(Self::Fasta),
            "fq" | "fastq" if has('@') => Some(Self::Fastq),
            _ => None,
        };
        let first = lines.next()?;
        let is_sequence =
            |line: &&str| line.bytes().all(|b| b.is_ascii_alphabetic() || b".-*".contains(&b));
        let has_plus = lines.clone().take(2).any(|line| line.starts_with('+'));
        let wrapped_plus =
            lines.find(|line| !is_sequence(line)).and_then(|line| line.strip_prefix('+'));
        match first.strip_prefix('@') {
            Some(id) if has_plus || wrapped_plus.is_some_and(|again| id.starts_with(again)) => {
                Some(Self::Fastq)
            }
            _ if first.starts_with('>') => Some(Self::Fasta),
            _ => named,
        }
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with([';', '#'])
}

/// Each record's id, its sequence without whitespace, and its own lines.
pub fn parse(text: &str, format: SequenceFormat) -> Result<Vec<[String; 3]>> {
    // Comments become blank, so that the parser counts the file's lines. Qualities may look like one.
    let mut lines: Vec<&str> = text.lines().collect();
    let is_fasta = format == SequenceFormat::Fasta;
    let top = lines.iter().take_while(|line| is_comment(line) || line.trim().is_empty()).count();
    let reach = if is_fasta { lines.len() } else { top };
    lines[..reach].iter_mut().filter(|line| is_comment(line)).for_each(|line| *line = "");
    // `grep -A1` puts `--` between records. Only in an alignment may that be two gaps.
    let has_gap = |line: &&str| !line.starts_with('>') && *line != "--" && line.contains('-');
    if is_fasta && !lines.iter().any(has_gap) && lines.last() != Some(&"--") {
        lines[top + 1..].iter_mut().filter(|line| **line == "--").for_each(|line| *line = "");
    }
    let is_record = lines[top].trim().starts_with(['>', '@']);
    ensure!(is_record, "line {}: text above the first record; remove it, or pass --lines", top + 1);
    let trimmed: String =
        lines.iter().chain(&["", ""]).flat_map(|line| [line.trim(), "\n"]).collect();
    let mut reader = Reader::new(trimmed.as_bytes());
    let mut records = Vec::new();
    while let Some(record) = reader.next() {
        let record = record.map_err(|error| {
            let line =
                error.position().and_then(|at| at.record_position()).map_or(0, |at| at.line());
            anyhow!("line {}: in the record that starts here, or just after it: {error}", line + 1)
        })?;
        let sequence = String::from_utf8_lossy(record.seq()).into_owned();
        let start = reader.position().line() as usize;
        if let Some(at) =
            sequence.lines().position(|line| line.contains('>') || line.starts_with('@'))
        {
            bail!(
                "line {}: a header runs into a sequence; put it on a line of its own",
                start + at + 2
            );
        }
        records.push((start, sequence.split_whitespace().collect::<String>()));
    }
    let records = records.into_iter().rev().map(|(start, sequence)| {
        let mut own: Vec<&str> =
            lines.drain(start..).filter(|line| !line.trim().is_empty()).collect();
        let id = own[0].trim()[1..].split_whitespace().next();
        if let (false, &[header, plus]) = (is_fasta, &own[..]) {
            own = vec![header, "", plus, ""];
        }
        [id.map_or((start + 1).to_string(), str::to_owned), sequence, own.join("\n")]
    });
    Ok(Vec::from_iter(records).into_iter().rev().collect())
}
