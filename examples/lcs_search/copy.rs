//! Copying the records that `--unique` keeps, byte for byte.

use std::io::{self, Write};

use readers::rows::Dialect;
use readers::text::BOM;

use crate::program::tsv::{SIGNS, is_filler};

/// Writes `text` in the encoding, and with the byte-order mark, of a file that starts with `magic`.
pub fn write(out: &mut impl Write, text: &str, magic: &[u8]) -> io::Result<()> {
    let mut utf16 = [BOM as u16].into_iter().chain(text.encode_utf16());
    match magic {
        [0xFF, 0xFE, ..] => utf16.try_for_each(|unit| out.write_all(&unit.to_le_bytes())),
        [0xFE, 0xFF, ..] => utf16.try_for_each(|unit| out.write_all(&unit.to_be_bytes())),
        [0xEF, 0xBB, 0xBF] => write!(out, "{BOM}{text}"),
        _ => write!(out, "{text}"),
    }
}

/// The offset at which each line starts. Lines end with LF, CR or both.
pub fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.match_indices(['\n', '\r']).map(|end| end.0);
    let ends = ends.filter(|&at| !text[at..].starts_with("\r\n"));
    [0].into_iter().chain(ends.map(|at| at + 1)).collect()
}

/// Returns a table's `title` and `rows`, with an apostrophe before each formula.
pub fn of_table(title: &str, rows: &str, dialect: Dialect) -> String {
    let title = title.split_inclusive(['\n', '\r']);
    let mut copy: String = title.map(|line| inert(line, None)).collect();
    let separator = dialect.separator.map(|separator| char::from(separator as u8));
    let mut copied = 0;
    for cell in dialect.cut(rows, 1).flat_map(|row| row.1) {
        let start = cell.as_ptr().addr() - rows.as_ptr().addr();
        copy += &rows[copied..start];
        copy += &inert(cell, separator);
        copied = start + cell.len();
    }
    copy + &rows[copied..]
}

/// Defuses a cell as its file spells it. A spreadsheet may split the cell at a mark other than the
/// file's `separator`, so those parts count too.
fn inert(source: &str, separator: Option<char>) -> String {
    let marks = [',', ';', '\t'].into_iter().filter(|&mark| Some(mark) != separator);
    marks.fold(defused(source), |cell, mark| {
        Vec::from_iter(cell.split(mark).map(defused)).join(&mark.to_string())
    })
}

/// A real formula starts with `=`, or has another sign and calls a function or a program.
fn defused(source: &str) -> String {
    let body = source.trim_start_matches(|c| is_filler(c) || c == '"');
    let rest = body.strip_prefix(SIGNS).unwrap_or("").trim_end_matches('"');
    let is_name = |before: &str| {
        before.trim_end().trim_end_matches(char::is_numeric).ends_with(char::is_alphabetic)
    };
    let calls = rest.contains(['|', '!']) || rest.rsplit(['(', '（']).skip(1).any(is_name);
    let is_formula = calls || body.starts_with(['=', '＝']) && !rest.is_empty();
    [&source[..source.len() - body.len()], if is_formula { "'" } else { "" }, body].concat()
}
