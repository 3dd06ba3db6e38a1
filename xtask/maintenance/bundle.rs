//! Packing CUDA builds for a GPU machine that has no Rust.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use xtask::cargo;

use crate::{stub, tool};

/// Fills `target/bundle` with builds that load the driver `by_default`, and its folder `cust` with
/// builds that reach it `by_cust`. The tests find the examples beside themselves. Only the first
/// set has the benchmark.
pub fn build(by_default: bool, by_cust: bool) -> Result<()> {
    const BENCHMARK: [&str; 2] = ["--bench", "bench"];
    let bundle = tool::emptied("bundle")?;
    fs::create_dir_all(bundle.join("peers"))?;
    if by_default {
        let mut command = cargo::command("build");
        command.args(["--features", "_gpu-tests"]).args(BENCHMARK);
        add(command, &bundle)?;
    }
    if by_cust {
        let mut command = cargo::command("build");
        stub::require(&mut command)?;
        if !by_default {
            command.args(BENCHMARK);
        }
        add(command, &bundle.join("cust"))?;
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

/// Builds the tests and the examples with `command`, and copies every program that it makes.
fn add(mut command: Command, folder: &Path) -> Result<()> {
    command.args(["--profile", "stripped", "--message-format=json-render-diagnostics"]);
    let messages = cargo::output(command.args(["--examples", "--test", "suite"]))?;
    fs::create_dir_all(folder)?;
    for artifact in crate::artifacts::among(&messages) {
        if let (Some(file), Some(name)) =
            (artifact["executable"].as_str(), artifact["target"]["name"].as_str())
        {
            fs::copy(file, folder.join(if name == "suite" { "test" } else { name }))?;
        }
    }
    Ok(())
}
