//! Running RapidFuzz's own tests with our calls in place of its compiled ones.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::python;

/// Runs the tests in `sdist` by `interpreter`, which has our wheel and that version of RapidFuzz.
pub fn test(sdist: &Path, interpreter: &Path) -> Result<()> {
    let tests = sdist.join("tests");
    let tests =
        fs::canonicalize(&tests).with_context(|| format!("cannot open {}", tests.display()))?;
    let status = python::pytest_with(interpreter, "rapidfuzz_plugin")?.arg(tests).status();
    let status = status.with_context(|| format!("cannot start {}", interpreter.display()))?;
    ensure!(status.success(), "RapidFuzz's tests failed");
    Ok(())
}
