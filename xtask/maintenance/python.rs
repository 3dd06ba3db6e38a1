//! Building the wheel, and testing it in a fresh environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::cargo;

/// The tests' oracle, pyg-lib, is not on PyPI, and needs the PyTorch that it was built with.
const FROM_CONDA_FORGE: [&str; 4] = ["python=3.11", "pytorch=*=cpu*", "pyg-lib", "pip"];

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    if command.get_current_dir().is_none() {
        command.current_dir(cargo::root());
    }
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}

fn module(environment: &Path, name: &str) -> Command {
    let mut command = Command::new(environment.join("bin/python"));
    command.args(["-m", name]);
    command
}

/// Puts the sdist in `target/wheels`, and the wheel that is built from it. Returns the wheel.
pub fn build() -> Result<PathBuf> {
    let tools = cargo::target().join("maturin");
    let wheels = emptied("wheels")?;
    run(Command::new("python3").args(["-m", "venv"]).arg(&tools))?;
    run(module(&tools, "pip").args(["install", "--quiet", "maturin>=1.12,<2"]))?;
    let maturin = tools.join("bin/maturin");
    run(Command::new(&maturin).args(["sdist", "--out"]).arg(&wheels))?;
    // The files of an sdist have a fixed time, from which cargo would take an earlier build for current.
    let sources = emptied("wheel/sources")?;
    let mut unpack = Command::new("tar");
    run(unpack
        .args(["--strip-components=1", "-xmf"])
        .arg(file_in(&wheels, "gz")?)
        .arg("-C")
        .arg(&sources))?;
    let mut build = Command::new(maturin);
    build.current_dir(sources).args(["build", "--release", "--out"]).arg(&wheels);
    run(build.arg("--target-dir").arg(cargo::target().join("wheel")))?;
    file_in(&wheels, "whl")
}

/// A folder in `target` with nothing in it.
fn emptied(name: &str) -> Result<PathBuf> {
    let folder = cargo::target().join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    Ok(fs::create_dir_all(&folder).map(|()| folder)?)
}

fn file_in(folder: &Path, extension: &str) -> Result<PathBuf> {
    let mut files = fs::read_dir(folder)?.filter_map(|file| Some(file.ok()?.path()));
    files
        .find(|file| file.extension().is_some_and(|of| of == extension))
        .with_context(|| format!("maturin made no .{extension} file"))
}

/// Builds the wheel, installs it with every extra, checks its types and runs its tests.
pub fn test() -> Result<()> {
    let wheel = build()?;
    let fresh = emptied("python")?.join("environment");
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(&fresh);
    run(create.args(FROM_CONDA_FORGE))?;
    let mut install = module(&fresh, "pip");
    install.args(["install", "--quiet", "--requirement", "python/tests/requirements.txt"]);
    run(install.arg(format!("{}[pyg,dask]", wheel.display())))?;
    // The tests that need it would be skipped.
    run(Command::new(fresh.join("bin/python")).args(["-c", "import pyg_lib"]))?;
    run(module(&fresh, "mypy").args(["python/warpwright", "python/examples", "benches/peers"]))?;
    run(module(&fresh, "mypy.stubtest").args([
        "--mypy-config-file",
        "pyproject.toml",
        "warpwright._native",
    ]))?;
    run(module(&fresh, "pytest").args([
        "--quiet",
        "--numprocesses=2",
        "--dist=loadfile",
        "python/tests",
    ]))
}

/// A run of pytest for another project's tests, with a `plugin` from `python/tests` that puts our calls into them.
pub fn pytest_with(interpreter: &Path, plugin: &str) -> Result<Command> {
    let inherited = std::env::var_os("PYTHONPATH").unwrap_or_default();
    let folders = std::env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
    let mut pytest = Command::new(interpreter);
    pytest.env(
        "PYTHONPATH",
        std::env::join_paths(folders.chain([cargo::root().join("python/tests")]))?,
    );
    pytest.args(["-m", "pytest", "--quiet", "-p", plugin, "-p", "no:cacheprovider"]);
    // The project's own options may ask for plugins that are not installed.
    pytest.args(["--override-ini", "addopts="]);
    Ok(pytest)
}
