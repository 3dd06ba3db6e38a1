//! Running other programs, and the folders that they fill.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::cargo;

/// Runs a command that must succeed, by default in the workspace's folder.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    if command.get_current_dir().is_none() {
        command.current_dir(cargo::root());
    }
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}

/// `python -m NAME` in an environment.
pub fn module(environment: &Path, name: &str) -> Command {
    let mut command = Command::new(environment.join("bin/python"));
    command.args(["-m", name]);
    command
}

/// A folder in `target` with nothing in it.
pub fn emptied(name: &str) -> Result<PathBuf> {
    let folder = cargo::target().join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    Ok(fs::create_dir_all(&folder).map(|()| folder)?)
}
