//! Building what a release publishes: the crates' packages, the sdist and the wheel.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use xtask::cargo;

use crate::tool::{emptied, module, run};

const MATURIN: &str = "maturin>=1.12,<2";
/// Zig links against an older glibc than the machine's own.
const ZIG: &str = "ziglang>=0.13,<0.16";

/// Fills `target/dist`.
pub fn build(crates_only: bool) -> Result<()> {
    let dist = emptied("dist")?;
    if crates_only {
        return crates(&dist, &["--quiet", "--no-verify", "--allow-dirty"]);
    }
    // Cargo builds each package as a check, for which optimizing would only take time.
    crates(&dist, &["--config", "profile.dev.opt-level=0"])?;
    wheel(&dist, &[ZIG], &["--release", "--zig", "--compatibility", "manylinux_2_28"])?;
    eprintln!("wrote {}", dist.display());
    Ok(())
}

/// Packages each member of the workspace that may be published.
fn crates(folder: &Path, options: &[&str]) -> Result<()> {
    let mut metadata = cargo::command("metadata");
    metadata.args(["--format-version=1", "--no-deps"]);
    let metadata: serde_json::Value = serde_json::from_str(&cargo::output(&mut metadata)?)?;
    let members = metadata["packages"].as_array().into_iter().flatten();
    let published = members
        .filter(|member| member["publish"].as_array().is_none_or(|to| !to.is_empty()))
        .filter_map(|member| member["name"].as_str().zip(member["version"].as_str()));

    let target = cargo::target().join("crates");
    let mut command = cargo::command("package");
    command.arg("--locked").args(options).arg("--target-dir").arg(&target);
    run(command.args(published.clone().flat_map(|(name, _)| ["--package", name])))?;
    for (name, version) in published {
        let file = format!("{name}-{version}.crate");
        fs::copy(target.join("package").join(&file), folder.join(file))?;
    }
    Ok(())
}

/// Puts the sdist in `folder`, and returns the wheel that maturin builds from it with `options`.
/// Those may need further `tools` from PyPI.
pub fn wheel(folder: &Path, tools: &[&str], options: &[&str]) -> Result<PathBuf> {
    let environment = cargo::target().join("maturin");
    run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    run(module(&environment, "pip").args(["install", "--quiet", MATURIN]).args(tools))?;
    // maturin looks for Zig in the first Python on the path.
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = [environment.join("bin")].into_iter().chain(env::split_paths(&inherited));
    let path = env::join_paths(path)?;
    let maturin = |task: &str| {
        let mut command = Command::new(environment.join("bin/maturin"));
        command.env("PATH", &path).args([task, "--out"]).arg(folder);
        command
    };
    run(&mut maturin("sdist"))?;

    // Outside the checkout, the build can use nothing that the sdist lacks.
    let sources = tempfile::tempdir()?;
    let mut unpack = Command::new("tar");
    // The files of an sdist have a fixed time, from which cargo would take an earlier build for current.
    unpack.args(["--strip-components=1", "--touch", "-xf"]).arg(file_in(folder, "gz")?);
    run(unpack.current_dir(&sources))?;
    let mut build = maturin("build");
    build.args(options).arg("--target-dir").arg(cargo::target().join("wheel"));
    run(build.current_dir(&sources))?;
    file_in(folder, "whl")
}

fn file_in(folder: &Path, extension: &str) -> Result<PathBuf> {
    let mut files = fs::read_dir(folder)?.filter_map(|file| Some(file.ok()?.path()));
    files
        .find(|file| file.extension().is_some_and(|of| of == extension))
        .with_context(|| format!("maturin made no .{extension} file"))
}
