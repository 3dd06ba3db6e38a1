//! The queries or the targets, as they were given.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use readers::records::{self, Record};
use readers::table::{self, Table, TableRow};
use readers::{input, text};

use crate::arguments::Arguments;
use crate::copy;
use crate::program::console::note;

#[derive(Default)]
pub struct File {
    /// How messages name it.
    pub name: String,
    pub records: Vec<Record>,
    /// The blocking key of each record, with `--by`.
    pub keys: Vec<Option<String>>,
    /// The table that has a row for each record.
    table: Option<Table>,
    /// What `--unique` copies from: the text, and the first bytes, which tell its encoding.
    text: String,
    magic: Vec<u8>,
}

impl File {
    /// The queries, and the targets if there are any.
    pub fn read_all(arguments: &Arguments) -> Result<Vec<Self>> {
        let column = arguments.column.as_deref();
        let by = arguments.by.as_deref();
        let queries = Self::read(&arguments.queries, column, by, arguments)?;
        let Some(path) = &arguments.targets else { return Ok(vec![queries]) };
        let own = arguments.target_column.as_deref();
        let shared = column.filter(|_| own.is_none() && !arguments.lines);
        let by = arguments.target_by.as_deref().or(by);
        let targets = Self::read(path, own.or(shared), by, arguments).map_err(|error| match shared {
            Some(_) if !error.is::<io::Error>() => anyhow!(
                "{error:#}. The targets were read by --column; --target-column names another, and \
                 --lines reads a string from each line"
            ),
            _ => error,
        })?;
        Ok(vec![queries, targets])
    }

    fn read(
        path: &Path,
        column: Option<&str>,
        by: Option<&str>,
        arguments: &Arguments,
    ) -> Result<Self> {
        let name = input::name(path);
        let (magic, bytes) = input::peek(input::open(path)?).with_context(|| name.clone())?;
        let text = text::read(bytes).with_context(|| name.clone())?;
        let mut file = Self { name, magic, ..Self::default() };
        let parsed = match column {
            Some(column) => file.parse_table(&text, column, by, arguments),
            None => file.parse_records(&text, &input::extension(path), arguments),
        };
        parsed.with_context(|| file.name.clone())?;
        Ok(if arguments.unique { Self { text, ..file } } else { file })
    }

    fn parse_table(
        &mut self,
        text: &str,
        column: &str,
        by: Option<&str>,
        arguments: &Arguments,
    ) -> Result<()> {
        let names = Vec::from_iter([column].into_iter().chain(by));
        let mut table = table::read(text, &names, arguments.table)?;
        if !arguments.unique {
            let empty = table.rows.extract_if(.., |row| row.cells[0].is_empty()).count();
            self.count("rows passed over because the column is empty", empty);
        }
        for TableRow { line, start, cells } in &mut table.rows {
            let mut cells = std::mem::take(cells).into_iter();
            let text = cells.next().unwrap_or_default();
            self.records.push(Record {
                name: line.to_string(),
                text,
                is_sequence: false,
                start: *start,
            });
            self.keys.extend(cells.map(|key| (!key.is_empty()).then(|| key.to_lowercase())));
        }
        let missing = self.keys.iter().filter(|key| key.is_none()).count();
        self.count("rows that match nothing because their key is empty", missing);
        self.table = Some(table);
        Ok(())
    }

    fn parse_records(&mut self, text: &str, extension: &str, arguments: &Arguments) -> Result<()> {
        ensure!(
            arguments.lines || !["csv", "tsv"].contains(&extension),
            "this is named as a table; pass --column, or --lines to compare its whole lines"
        );
        self.records = records::read(text, extension, arguments.lines)?;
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

    /// Copies what is above the first record, and the `kept` records.
    pub fn write(&self, out: &mut impl Write, kept: impl Iterator<Item = usize>) -> io::Result<()> {
        let text = &self.text;
        let start =
            |record: usize| self.records.get(record).map_or(text.len(), |record| record.start);
        let kept = Vec::from_iter(kept.map(|record| start(record)..start(record + 1)));
        let pieces =
            [&text[..start(0)]].into_iter().chain(kept.iter().map(|span| &text[span.clone()]));
        let Some(table) = &self.table else {
            return copy::write(out, &String::from_iter(pieces), &self.magic);
        };
        let copy = copy::of_table(text, table, &kept);
        let added = copy.len() - pieces.map(str::len).sum::<usize>();
        self.count("formulas given an apostrophe, so that no spreadsheet runs them", added);
        copy::write(out, &copy, &self.magic)
    }
}
