//! Running PyG's own loader tests with our loaders in place of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::cargo;

/// The files of a checkout that test the loaders, or something that is built on them. A file that a
/// version of PyG lacks is passed over.
const SELECTED: [&str; 7] = [
    "test/loader/test_neighbor_loader.py",
    "test/loader/test_link_neighbor_loader.py",
    "test/loader/test_cache.py",
    "test/loader/test_imbalanced_sampler.py",
    "test/loader/test_mixin.py",
    "test/loader/test_zip_loader.py",
    "test/nn/models/test_basic_gnn.py",
];
/// Of the tests of models, only these use a loader.
const KEYWORDS: &str = "not test_basic_gnn.py or inference or cache";

/// Runs the tests in `checkout` by `python`, which has our wheel, that version of PyG and pytest.
pub fn test(checkout: &Path, python: &Path, device: &str) -> Result<()> {
    let checkout = fs::canonicalize(checkout)
        .with_context(|| format!("cannot open {}", checkout.display()))?;
    let files = Vec::from_iter(SELECTED.into_iter().filter(|file| checkout.join(file).is_file()));
    ensure!(
        !files.is_empty(),
        "{} has no {}: name a checkout of PyG, since its sdist has no tests",
        checkout.display(),
        SELECTED[0]
    );
    let inherited = std::env::var_os("PYTHONPATH").unwrap_or_default();
    let folders = std::env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
    let path = std::env::join_paths(folders.chain([cargo::root().join("python/tests")]))?;
    let mut pytest = Command::new(python);
    pytest.env("PYTHONPATH", path).args([
        "-m",
        "pytest",
        "-p",
        "pyg_plugin",
        "-p",
        "no:cacheprovider",
    ]);
    // PyG's own options ask for a report of its coverage.
    pytest.args([
        "--quiet",
        "--override-ini",
        "addopts=",
        "--loader-device",
        device,
        "-k",
        KEYWORDS,
    ]);
    let status = pytest.args(files.iter().map(|file| checkout.join(file))).status();
    let status = status.with_context(|| format!("cannot start {}", python.display()))?;
    ensure!(status.success(), "PyG's tests failed");
    Ok(())
}
