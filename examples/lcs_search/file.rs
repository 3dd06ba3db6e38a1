//! The queries or the targets, as they were given.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use readers::records::{self, Record};
use readers::table::{self, Table, TableRow};
use readers::{input, text};
use warpwright::matches::KeepFirst;

use crate::arguments::Arguments;
use crate::copy;
use crate::program::console::note;

#[derive(Default)]
pub struct File {
    /// How messages name it.
    pub name: String,
    /// Their texts have been moved to `columns`.
    pub records: Vec<Record>,
    /// For each column that is compared, the text of each record.
    pub columns: Vec<Vec<String>>,
    /// For each `--by`, the blocking key of each record.
    pub keys: Vec<Vec<Option<String>>>,
    /// The table that has a row for each record.
    table: Option<Table>,
    /// What `--unique` copies from: the text, and the first bytes, which tell its encoding.
    text: String,
    magic: Vec<u8>,
}

impl File {
    /// The queries, and the targets if there are any.
    pub fn read_all(arguments: &Arguments) -> Result<Vec<Self>> {
        let Arguments { column, target_column, by, target_by, .. } = arguments;
        let queries = Self::read(&arguments.queries, column, by, arguments)?;
        let Some(path) = &arguments.targets else { return Ok(vec![queries]) };
        let is_shared = !column.is_empty() && target_column.is_empty() && !arguments.lines;
        let column = if is_shared { column } else { target_column };
        let by = if target_by.is_empty() { by } else { target_by };
        let targets = Self::read(path, column, by, arguments).map_err(|error| match is_shared {
            true if !error.is::<io::Error>() => anyhow!(
                "{error:#}. The targets were read by --column; --target-column names another, and \
                 --lines reads a string from each line"
            ),
            _ => error,
        })?;
        Ok(vec![queries, targets])
    }

    fn read(path: &Path, columns: &[String], by: &[String], arguments: &Arguments) -> Result<Self> {
        let name = input::name(path);
        let (magic, bytes) = input::peek(input::open(path)?).with_context(|| name.clone())?;
        let text = text::read(bytes).with_context(|| name.clone())?;
        let mut file = Self { name, magic, ..Self::default() };
        let parsed = match columns {
            [] => file.parse_records(&text, path, arguments),
            _ => file.parse_table(&text, columns, by, arguments),
        };
        parsed.with_context(|| file.name.clone())?;
        Ok(if arguments.unique { Self { text, ..file } } else { file })
    }

    fn parse_table(
        &mut self,
        text: &str,
        columns: &[String],
        by: &[String],
        arguments: &Arguments,
    ) -> Result<()> {
        let names = Vec::from_iter(columns.iter().chain(by).map(String::as_str));
        let mut table = table::read(text, &names, arguments.table)?;
        if !arguments.unique {
            let is_empty =
                |row: &mut TableRow| row.cells[..columns.len()].iter().all(String::is_empty);
            let empty = table.rows.extract_if(.., is_empty).count();
            self.count("rows passed over because the column is empty", empty);
        }
        self.columns.resize(columns.len(), Vec::new());
        self.keys.resize(by.len(), Vec::new());
        let mut keyless = 0;
        for TableRow { line, cells } in &mut table.rows {
            keyless +=
                usize::from(!by.is_empty() && cells[columns.len()..].iter().all(String::is_empty));
            let mut cells = std::mem::take(cells).into_iter();
            self.columns.iter_mut().for_each(|column| column.extend(cells.next()));
            for (keys, key) in self.keys.iter_mut().zip(cells) {
                keys.push((!key.is_empty()).then(|| key.to_lowercase()));
            }
            let name = line.to_string();
            self.records.push(Record {
                name,
                text: String::new(),
                is_sequence: false,
                line: *line,
            });
        }
        self.count("rows that match nothing because their key is empty", keyless);
        self.table = Some(table);
        Ok(())
    }

    fn parse_records(&mut self, text: &str, path: &Path, arguments: &Arguments) -> Result<()> {
        ensure!(
            arguments.lines || !input::is_named(path, &["csv", "tsv"]),
            "this is named as a table; pass --column, or --lines to compare its whole lines"
        );
        self.records =
            records::read(text, input::is_named(path, records::EXTENSIONS), arguments.lines)?;
        self.columns =
            vec![self.records.iter_mut().map(|record| std::mem::take(&mut record.text)).collect()];
        ensure!(
            !(arguments.by_words()
                && self.records.first().is_some_and(|record| record.is_sequence)),
            "FASTA or FASTQ has no words; drop {}, or add --lines",
            if arguments.words { "--words" } else { "--prepare rouge" }
        );
        Ok(())
    }

    /// Tells how many there are of `what`, if any.
    fn count(&self, what: &str, count: usize) {
        if count > 0 {
            note(format_args!("{}: {what}: {count}", self.name));
        }
    }

    /// Copies the records that the `filter` keeps, and returns a summary.
    pub fn write(&self, out: &mut impl Write, filter: &KeepFirst) -> Result<String> {
        self.copy(out, filter.kept())?;
        Ok(format!("kept {} of {} records", filter.kept().count(), self.records.len()))
    }

    /// Copies what is above the first record, and the `kept` records.
    fn copy(&self, out: &mut impl Write, kept: impl Iterator<Item = usize>) -> io::Result<()> {
        let text = &self.text;
        let starts = copy::line_starts(text);
        let start = |i: usize| self.records.get(i).map_or(text.len(), |one| starts[one.line - 1]);
        let mut copy = text[..start(0)].to_owned();
        copy.extend(kept.map(|record| &text[start(record)..start(record + 1)]));
        if let Some(table) = &self.table {
            let (title, rows) = copy.split_at(starts[table.line - 1]);
            let inert = copy::of_table(title, rows, table.dialect);
            let what = "formulas given an apostrophe, so that no spreadsheet runs them";
            self.count(what, inert.len() - copy.len());
            copy = inert;
        }
        copy::write(out, &copy, &self.magic)
    }
}
