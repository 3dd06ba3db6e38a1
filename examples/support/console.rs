//! What goes to stderr: notes, progress and the last error.

use std::io::{self, ErrorKind, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A read of more bytes than this shows its progress.
pub const LONG_READ: u64 = 8 << 20;

/// Writes a line to stderr, which may be closed.
pub fn note(message: std::fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "{message}");
}

/// Tells what the reader of a file had to say.
pub fn note_all(file: &str, notes: &[String]) {
    notes.iter().for_each(|text| note(format_args!("{file}: {text}")));
}

/// A piece of the input as a message quotes it.
pub fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}

/// A bar on stderr. It shows only on a terminal, and leaves nothing behind.
pub fn progress_bar(length: u64) -> ProgressBar {
    let template = if length == 0 { "read {bytes}" } else { "{wide_bar} {percent}% {eta}" };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// A source that shows how far a long read has come.
pub struct ByteProgress<R> {
    source: R,
    position: u64,
    bar: ProgressBar,
}

impl<R> ByteProgress<R> {
    /// The length of a pipe is 0.
    pub fn new(source: R, length: u64) -> Self {
        Self { source, position: 0, bar: progress_bar(length) }
    }
}

impl<R: Read> Read for ByteProgress<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.position += count as u64;
        if self.position > LONG_READ {
            self.bar.set_position(self.position);
        }
        Ok(count)
    }
}

/// Runs a program, and reports how it ended. A closed pipe means that the reader has had enough.
pub fn finish(run: impl FnOnce() -> Result<()>) -> ExitCode {
    // The pool would otherwise start on first use, and panic if it cannot.
    let threads = rayon::ThreadPoolBuilder::new().build_global();
    let result =
        threads.context("cannot start threads, perhaps for lack of memory").and_then(|()| run());
    let closed = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    match result {
        Err(error) if !closed(&error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
