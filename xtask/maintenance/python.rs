//! Testing the wheel in a fresh environment.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask::cargo;

use crate::release;
use crate::tool::{emptied, module, run};

/// The tests' oracle, pyg-lib, is not on PyPI, and needs the PyTorch that it was built with.
const FROM_CONDA_FORGE: [&str; 4] = ["python=3.11", "pytorch=*=cpu*", "pyg-lib", "pip"];

/// Builds the wheel, installs it with every extra, checks its types and runs its tests.
pub fn test() -> Result<()> {
    let wheel = release::wheel(&emptied("wheels")?, &[], &["--profile", "quick"])?;
    let fresh = emptied("python")?.join("environment");
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(&fresh);
    run(create.args(FROM_CONDA_FORGE))?;
    let mut install = module(&fresh, "pip");
    install.args([
        "install",
        "--quiet",
        "--no-compile",
        "--requirement",
        "python/tests/requirements.txt",
    ]);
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
