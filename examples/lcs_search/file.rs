//! The queries or the targets, as they were given.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use crate::arguments::Arguments;
use crate::support::console::{note, note_all};
use crate::support::input;
use crate::support::records::{self, Record};
use crate::support::table::Sheet;
use crate::support::table::header::NoSuchColumn;

pub struct File {
    /// How messages name it.
    pub name: String,
    pub records: Vec<Record>,
    /// The table that has a row for each record.
    table: Option<Sheet>,
}

impl File {
    /// The queries, and the targets if there are any.
    pub fn read_all(arguments: &Arguments) -> Result<Vec<Self>> {
        let queries = Self::read(&arguments.queries, arguments.column.as_deref(), arguments)?;
        let Some(path) = &arguments.targets else { return Ok(vec![queries]) };
        let shared = arguments.column.as_deref().filter(|_| !arguments.lines);
        let own = arguments.target_column.as_deref();
        let targets = Self::read(path, own.or(shared), arguments).map_err(|error| {
            if own.is_some() || !error.is::<NoSuchColumn>() {
                return error;
            }
            anyhow!(
                "{error:#}. Name the targets' column with --target-column, or add --lines if they \
                 have a string on each line"
            )
        })?;
        Ok(vec![queries, targets])
    }

    fn read(path: &Path, column: Option<&str>, arguments: &Arguments) -> Result<Self> {
        let name = input::name(path);
        let bytes = input::open(path)?;
        if let Some(column) = column {
            let mut table =
                Sheet::read(bytes, column, arguments.separator).with_context(|| name.clone())?;
            if !arguments.unique {
                table.pass_over_empty();
            }
            note_all(&name, &table.notes);
            let records = table.rows.iter().map(|row| Record::line((row.line, table.cell(row))));
            return Ok(Self { name, records: records.collect(), table: Some(table) });
        }
        let extension = input::extension(path);
        let (records, format) =
            records::read(bytes, &extension, arguments.lines).with_context(|| name.clone())?;
        let is_table = !arguments.lines && ["csv", "tsv"].contains(&&*extension);
        note(format_args!(
            "{name}: {format}{}",
            if is_table { "; --column reads a table" } else { "" }
        ));
        ensure!(
            !(arguments.by_words() && records.first().is_some_and(|record| record.fastx.is_some())),
            "{name} is FASTA or FASTQ, which has no words; drop {}, or add --lines",
            if arguments.words { "--words" } else { "--prepare rouge" }
        );
        Ok(Self { name, records, table: None })
    }

    /// The blocking key of each record, from the table's `column`.
    pub fn keys(&self, column: &str) -> Result<Vec<Option<String>>> {
        let table =
            self.table.as_ref().context("--by needs a table; name its strings with --column")?;
        let cells = table.other_column(column).with_context(|| self.name.clone())?;
        let keys =
            Vec::from_iter(cells.map(|cell| (!cell.is_empty()).then(|| cell.to_lowercase())));
        let missing = keys.iter().filter(|key| key.is_none()).count();
        if missing > 0 {
            note(format_args!(
                "{}: rows that match nothing because {column:?} is empty: {missing}",
                self.name
            ));
        }
        Ok(keys)
    }

    /// Writes some of the records in the file's own format.
    pub fn write(&self, out: &mut impl Write, some: impl Iterator<Item = usize>) -> io::Result<()> {
        if let Some(table) = &self.table {
            let changed = table.write(out, some)?;
            if changed > 0 {
                note(format_args!(
                    "cells given a leading apostrophe, so that no spreadsheet runs them: {changed}"
                ));
            }
            return Ok(());
        }
        some.map(|record| &self.records[record]).try_for_each(|record| {
            writeln!(out, "{}", record.fastx.as_ref().unwrap_or(&record.text))
        })
    }
}
