//! The peers that are not Rust, and our own wheel. Each is a program in `peers/` that prints its rows as JSON.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::harness::Bench;

pub fn run(bench: &Bench) -> Result<()> {
    let folder = folder()?;
    let python = |script: &str| output(Command::new("python3").arg(folder.join(script)));
    let thrust = || {
        let program =
            std::env::temp_dir().join(format!("warpwright-thrust-{}", std::process::id()));
        let source = folder.join("thrust.cu");
        output(Command::new("nvcc").args(["-O3", "-arch=native", "-o"]).arg(&program).arg(source))?;
        let rows = output(&mut Command::new(&program));
        std::fs::remove_file(program)?;
        rows
    };
    relay(bench, "py.", || python("warpwright_wheel.py"))?;
    for group in ["py.small.", "cpu.scorers.", "py.pairs.", "py.loop.", "scorers."] {
        let script = folder.join("beside_rapidfuzz.py");
        relay(bench, group, || output(Command::new("python3").arg(script).arg(group)))?;
    }
    if bench.wants_group("py.loader") {
        relay(bench, "py.", || python("warpwright_loaders.py"))?;
    }
    relay(bench, "py.tables.", || python("warpwright_tables.py"))?;
    relay(bench, "peer.thrust.", thrust)?;
    relay(bench, "peer.cpu.rapidfuzz.", || python("rapidfuzz_wheel.py"))?;
    relay(bench, "peer.cpu.matcher.", || python("rapidfuzz_matcher.py"))?;
    relay(bench, "peer.cpu.scorers.", || python("rapidfuzz_scorers.py"))?;
    relay(bench, "peer.cpu.symscan.", || python("symscan_wheel.py"))?;
    relay(bench, "peer.cpu.alignment.", || python("alignment.py"))?;
    relay(bench, "peer.cpu.tfidf.", || python("sparse_tfidf.py"))?;
    relay(bench, "peer.stringzilla.", || python("stringzilla_gpu.py"))?;
    relay(bench, "peer.wholegraph.", || python("wholegraph.py"))
}

/// The peers' sources: beside a bundled program, or in the checkout.
fn folder() -> Result<PathBuf> {
    let beside = std::env::current_exe()?.with_file_name("peers");
    Ok(if beside.is_dir() { beside } else { concat!(env!("CARGO_MANIFEST_DIR"), "/peers").into() })
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Prints a peer's rows. One that cannot run is reported, and has none.
fn relay(bench: &Bench, group: &str, peer: impl FnOnce() -> Result<String>) -> Result<()> {
    if !bench.wants_group(group) {
        return Ok(());
    }
    let rows = peer()
        .inspect_err(|error| eprintln!("{group}* not measured: {error:#}"))
        .unwrap_or_default();
    for line in rows.lines().filter(|line| line.starts_with('{')) {
        let row: serde_json::Value = serde_json::from_str(line)?;
        let text =
            |field: &str| row[field].as_str().with_context(|| format!("no {field} in {line}"));
        let value = row["value"].as_f64().with_context(|| format!("no value in {line}"))?;
        bench.print(&format!("{group}{}", text("name")?), value, text("unit")?, text("device")?)?;
    }
    Ok(())
}
