mod asof_join;
mod common;
mod find_patterns;
mod graphsage_sample;
mod lcs_judge;
mod lcs_search;
mod public_data;
mod skiplist_insert;
mod unique;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The back end that the examples are tested on. `common` tests the others.
const BACKEND: &str = if cfg!(feature = "_gpu-tests") { "cuda" } else { "cpu" };

/// An example: beside this program in a bundle, or where `cargo test` builds it.
fn example(name: &str) -> Command {
    let here = std::env::current_exe().unwrap();
    let places = [here.with_file_name(name), here.with_file_name("../examples").join(name)];
    let path = places
        .into_iter()
        .find(|path| path.is_file())
        .expect("the examples are built, as plain `cargo test` does");
    let mut command = Command::new(path);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug)]
struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Ran {
    #[track_caller]
    fn output(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.out
    }

    /// The output of a run that succeeds with a note that has these `words`.
    #[track_caller]
    fn noting(self, words: &str) -> String {
        assert!(self.err.contains(words), "{self:?}");
        self.output()
    }

    /// The output before an error that mentions `cause`.
    #[track_caller]
    fn fails_with(self, cause: &str) -> String {
        assert!(matches!(self.code, Some(1 | 2)) && self.err.contains(cause), "{self:?}");
        self.out
    }
}

fn feed(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs a command line whose words have no spaces.
fn run(line: &str, input: impl AsRef<[u8]>) -> Ran {
    let mut words = line.split(' ');
    feed(example(words.next().unwrap()).args(words).args(["--backend", BACKEND]), input.as_ref())
}

/// A file that is removed when this is dropped.
struct Scratch(PathBuf);

impl Scratch {
    fn new(contents: impl AsRef<[u8]>) -> Self {
        Self::ending_in("", contents)
    }

    fn ending_in(suffix: &str, contents: impl AsRef<[u8]>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name =
            format!("warpwright-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = std::env::temp_dir().join(name + suffix);
        std::fs::write(&path, contents).unwrap();
        Self(path)
    }
}

impl std::fmt::Display for Scratch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.display().fmt(f)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}
