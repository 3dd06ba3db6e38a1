//! Compiling `gpu-kernels` to PTX with rustc's own NVPTX back end.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use gpu_kernels::device::Module;
use xtask::cargo;

/// The crates that use the views as a user's would, and where their PTX goes.
const USERS: [(&str, &str); 2] =
    [("asof-kernel", "examples/asof_join/kernel.ptx"), ("view-kernels", "tests/kernel/kernel.ptx")];

/// The oldest architecture supported, and the one tuned for.
const ARCHITECTURES: [&str; 2] = ["sm_75", "sm_90"];

/// Writes each module's PTX, or with `check` compares it with what is there.
pub fn generate(check: bool, assemble: bool) -> Result<()> {
    let own = Module::ALL
        .iter()
        .map(|module| ("gpu-kernels", module.name(), format!("host/ptx/{}.ptx", module.name())));
    let users = USERS.map(|(package, file)| (package, package, file.to_owned()));
    for (package, module, file) in own.chain(users) {
        let ptx = tidy(&compile(package, module)?, package);
        ensure!(
            !ptx.contains(".func"),
            "{module} calls a function that was not inlined, and nothing links PTX: \
             look for a panic or a missing #[inline(always)]"
        );
        let path = cargo::root().join(&file);
        if fs::read_to_string(&path).ok().as_ref() != Some(&ptx) {
            ensure!(!check, "{file} is stale: run `cargo xtask ptx`");
            fs::write(&path, ptx)?;
        }
        for architecture in ARCHITECTURES.into_iter().filter(|_| assemble) {
            check_assembly(&path, architecture)?;
        }
    }
    Ok(())
}

fn compile(package: &str, module: &str) -> Result<String> {
    let target = cargo::target().join("ptx");
    let mut command = cargo::command("rustc");
    command
        // The target, its intrinsics and building `core` are unstable; the compiler is the stable one.
        .env("RUSTC_BOOTSTRAP", "1")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env("RUSTFLAGS", "-Ctarget-cpu=sm_75 -Zunstable-options -Cpanic=immediate-abort")
        .args(["--package", package, "--profile", "ptx", "--quiet"])
        .args([
            "--target",
            "nvptx64-nvidia-cuda",
            "-Zbuild-std=core",
            "--message-format=json-render-diagnostics",
        ])
        .arg("--target-dir")
        .arg(&target)
        // Jump threading can duplicate a barrier: rust-lang/rust#137086.
        .args(["--", "--emit=asm", "-Zmir-enable-passes=-JumpThreading", "-Dwarnings"])
        // Unrolling loops of unknown length only grows the text that the driver must compile.
        .arg("-Cllvm-args=-unroll-runtime=false -disable-lsr")
        .arg(format!("--cfg=ptx_module=\"{module}\""));
    let messages = cargo::output(&mut command)
        .context("cannot compile the kernels; this needs `rustup component add rust-src`")?;
    // Cargo does not report the assembly, but it lies beside the metadata under the same hash.
    let name = package.replace('-', "_");
    let metadata = crate::artifacts::among(&messages)
        .filter(|artifact| artifact["target"]["name"] == name)
        .flat_map(|artifact| artifact["filenames"].as_array().cloned().unwrap_or_default())
        .find_map(|file| file.as_str()?.strip_suffix(".rmeta").map(str::to_owned))
        .with_context(|| format!("cargo reported no output for {package}"))?;
    let assembly = metadata.replace(&format!("lib{name}-"), &format!("{name}-")) + ".s";
    fs::read_to_string(&assembly).with_context(|| format!("cannot read {assembly}"))
}

/// Drops comments and empty lines, which are a third of the text. A `// directive` comment moves to
/// the header of its kernel, where Rust has no way to write.
fn tidy(ptx: &str, package: &str) -> String {
    let mut tidied = format!("// Generated from {package} by `cargo xtask ptx`.\n");
    let mut header_end = 0;
    for line in ptx.lines() {
        if line == "{" {
            header_end = tidied.len();
        } else if let Some((_, directive)) = line.split_once("// directive ") {
            tidied.insert_str(header_end, &format!("{directive}\n"));
        }
        let code = line.split("//").next().unwrap_or_default();
        let words: Vec<&str> = code.split_whitespace().collect();
        if !words.is_empty() {
            tidied += &words.join(" ");
            tidied.push('\n');
        }
    }
    tidied
}

/// Assembles a module, and prints the registers of its kernels.
fn check_assembly(path: &Path, architecture: &str) -> Result<()> {
    let output = Command::new("ptxas")
        .args(["--verbose", "--gpu-name", architecture, "--output-file"])
        .arg(cargo::target().join(format!("ptx/{architecture}.cubin")))
        .arg(path)
        .output()
        .context("cannot start ptxas; conda-forge has it in cuda-nvcc-tools")?;
    let report = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "ptxas refused {}:\n{report}", path.display());
    for kernel in report.split("Compiling entry function '").skip(1) {
        let name = kernel.split('\'').next().unwrap_or_default();
        if !kernel.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads") {
            bail!("{name} uses local memory on {architecture}:\n{kernel}");
        }
        let registers = kernel.split("Used ").nth(1).and_then(|rest| rest.split(',').next());
        eprintln!("{architecture} {name}: {}", registers.unwrap_or_default());
    }
    Ok(())
}
