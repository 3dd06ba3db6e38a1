//! Files are read as people save them, or refused with the line and the flag.

mod any_bytes;
mod edges;
mod keys;
mod nodes;
mod records;
mod tables;
mod text;

use std::fmt::Debug;
use std::io::{Cursor, Write};

use anyhow::Result;
use clap::{Args, Command, FromArgMatches};
use flate2::write::GzEncoder;
use readers::input::{self, Bytes};

fn bytes(contents: impl AsRef<[u8]>) -> Bytes {
    input::gunzipped(Cursor::new(contents.as_ref().to_vec())).unwrap()
}

fn decoded(contents: impl AsRef<[u8]>) -> Result<String> {
    readers::text::read(bytes(contents))
}

/// Options as a command line gives them.
fn options<T: Args + FromArgMatches>(flags: &str) -> T {
    let command = T::augment_args(Command::new("test").no_binary_name(true));
    T::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace()).unwrap()).unwrap()
}

/// The same text with other line ends and encodings.
fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").replace('\n', "\r\n").encode_utf16().flat_map(order).collect()
    };
    let gzip = |part: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(part).unwrap();
        encoder.finish().unwrap()
    };
    let (front, back) = text.as_bytes().split_at(text.len() / 2);
    vec![
        text.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{FEFF}{text}").into(),
        text.trim_end_matches('\n').into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [gzip(front), gzip(back)].concat(),
    ]
}

/// Checks that `read` makes `expected` of each saved form of the `file`.
#[track_caller]
fn gives(read: impl Fn(&[u8]) -> Result<String>, file: &str, expected: &str) {
    for form in saved_forms(file) {
        let found = read(&form).unwrap_or_else(|error| format!("error: {error:#}"));
        assert_eq!(found, expected, "{:?}", String::from_utf8_lossy(&form));
    }
}

/// Checks that `read` refuses each saved form of the `file`, with a message that has the `cause`.
#[track_caller]
fn refuses<T: Debug>(read: impl Fn(&[u8]) -> Result<T>, file: &str, cause: &str) {
    for form in saved_forms(file) {
        let error = format!("{:#}", read(&form).expect_err(file));
        assert!(error.contains(cause), "{file:?}: {error}");
    }
}
