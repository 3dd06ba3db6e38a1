//! Named sequences: FASTA, FASTQ, or a string on each line.

use anyhow::Result;

use super::fastx::{self, SequenceFormat};
use super::input::Bytes;
use super::text::{self, Line};

/// A sequence, named by its id or by its line number.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub text: String,
    /// Its lines in FASTA or FASTQ, if it is from there.
    pub fastx: Option<String>,
}

impl Record {
    /// A string that is named by its line.
    pub fn line((number, text): Line<'_>) -> Self {
        Self { name: number.to_string(), text: text.into(), fastx: None }
    }

    /// The text, in upper case if it is from FASTA or FASTQ.
    pub fn compared(&self) -> String {
        if self.fastx.is_some() { self.text.to_ascii_uppercase() } else { self.text.clone() }
    }
}

/// The records of a file, and the name of its format. Blank lines are no records.
pub fn read(bytes: Bytes, extension: &str, as_lines: bool) -> Result<(Vec<Record>, &'static str)> {
    let text = text::read(bytes)?;
    let lines: Vec<Line> =
        (1..).zip(text.lines()).filter(|line| !line.1.trim().is_empty()).collect();
    let Some(format) = SequenceFormat::of(&lines, extension).filter(|_| !as_lines) else {
        return Ok((lines.into_iter().map(Record::line).collect(), "a string on each line"));
    };
    let record = |[name, text, lines]: [String; 3]| Record { name, text, fastx: Some(lines) };
    let records = Vec::from_iter(fastx::parse(&text, format)?.into_iter().map(record));
    let name = match format {
        SequenceFormat::Fastq => "FASTQ",
        _ if records.iter().flat_map(|one| &one.fastx).any(|lines| lines.ends_with("\n--")) => {
            "FASTA, whose lines `--` count as gaps; if grep wrote them, remove them"
        }
        _ => "FASTA",
    };
    Ok((records, name))
}
