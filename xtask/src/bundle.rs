//! Packing CUDA builds for a GPU machine that has no Rust.

use std::fs;

use anyhow::Result;

use crate::{cargo, driver};

/// Fills `target/bundle`. The tests find the examples there, beside themselves.
pub fn build() -> Result<()> {
    let mut command = cargo::command("build");
    driver::require(&mut command)?;
    command.args(["--profile", "stripped", "--message-format=json-render-diagnostics"]);
    command.args(["--examples", "--test", "suite", "--bench", "bench"]);
    let messages = cargo::output(&mut command)?;

    let bundle = cargo::target().join("bundle");
    if bundle.exists() {
        fs::remove_dir_all(&bundle)?;
    }
    fs::create_dir_all(bundle.join("peers"))?;
    for artifact in cargo::artifacts(&messages) {
        if let (Some(file), Some(name)) =
            (artifact["executable"].as_str(), artifact["target"]["name"].as_str())
        {
            fs::copy(file, bundle.join(if name == "suite" { "test" } else { name }))?;
        }
    }
    for peer in fs::read_dir(cargo::root().join("benches/peers"))? {
        let peer = peer?;
        if peer.file_type()?.is_file() {
            fs::copy(peer.path(), bundle.join("peers").join(peer.file_name()))?;
        }
    }
    eprintln!("wrote {}", bundle.display());
    Ok(())
}
