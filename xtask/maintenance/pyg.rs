//! Running PyG's own loader tests with our loaders in place of its own.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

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
    let mut pytest = crate::python::pytest_with(python, "pyg_plugin")?;
    pytest.args(["--loader-device", device, "-k", KEYWORDS]);
    let status = pytest.args(files.iter().map(|file| checkout.join(file))).status();
    let status = status.with_context(|| format!("cannot start {}", python.display()))?;
    ensure!(status.success(), "PyG's tests failed");
    Ok(())
}
