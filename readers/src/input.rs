//! Opening a file as bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use indicatif::{ProgressBar, ProgressFinish};

pub type Bytes = Box<dyn Read + Send>;

/// Opens a file, or stdin for `-`. On a terminal, a file of over 8 MiB shows its progress.
pub fn open(path: &Path) -> Result<Bytes> {
    let shown = |file: File| {
        let length = file.metadata()?.len();
        let bar = if length > 8 << 20 { ProgressBar::new(length) } else { ProgressBar::hidden() };
        gunzipped(bar.with_finish(ProgressFinish::AndClear).wrap_read(file))
    };
    let read = if path == "-" { gunzipped(io::stdin()) } else { File::open(path).and_then(shown) };
    read.with_context(|| format!("cannot open {}", path.display()))
}

/// Decompresses the bytes if they are gzipped.
pub fn gunzipped(bytes: impl Read + Send + 'static) -> io::Result<Bytes> {
    let (magic, bytes) = peek(bytes)?;
    Ok(if magic == [0x1F, 0x8B, 8] { Box::new(MultiGzDecoder::new(bytes)) } else { bytes })
}

/// Returns the first three bytes, which a pipe may give in several reads, and all the bytes.
pub fn peek(mut bytes: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Bytes)> {
    let mut magic = Vec::new();
    (&mut bytes).take(3).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(bytes))))
}

/// How messages name a file.
pub fn name(path: &Path) -> String {
    if path == "-" { "stdin".into() } else { path.display().to_string() }
}

/// Whether a file's name has one of these `extensions`, in any letter case and not counting `.gz`.
pub fn is_named(path: &Path, extensions: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').is_some_and(|name| extensions.contains(&name.1))
}
