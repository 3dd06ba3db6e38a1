//! What goes to stderr: notes, progress and the last error.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Writes a line to stderr, which may be closed.
pub fn note(message: std::fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "{message}");
}

/// A bar on stderr. It shows only on a terminal, and leaves nothing behind.
pub fn progress_bar(length: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {percent}% {eta}").expect("a valid template");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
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
