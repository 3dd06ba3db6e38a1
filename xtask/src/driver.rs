//! Finding the NVIDIA driver, and linking against it without a CUDA toolkit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::cargo;

const LIBRARY: &str = "libcuda.so.1";

/// Turns on the `cuda` feature if this machine has an NVIDIA driver.
pub fn use_if_present(command: &mut Command) -> Result<()> {
    // The library alone, without the kernel's half of the driver, cannot reach a GPU.
    let loaded = ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    match find() {
        Some(library) if loaded => link(command, &library),
        _ => Ok(()),
    }
}

/// Turns on the `cuda` feature, for a build that may run on another machine.
pub fn require(command: &mut Command) -> Result<()> {
    if env::var_os("CUDA_LIBRARY_PATH").is_some() {
        command.args(["--features", "cuda"]);
        return Ok(());
    }
    match find() {
        Some(library) => link(command, &library),
        None => link(command, &stub()?),
    }
}

/// The driver's library, looked for where the dynamic loader will look.
fn find() -> Option<PathBuf> {
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    env::split_paths(&folders)
        .map(|folder| folder.join(LIBRARY))
        .find(|path| path.exists())
        .or_else(|| {
            let list = |program| Command::new(program).arg("-p").output();
            let cache = list("ldconfig").or_else(|_| list("/sbin/ldconfig")).ok()?.stdout;
            String::from_utf8_lossy(&cache)
                .lines()
                .filter(|line| line.trim_start().starts_with(LIBRARY) && line.contains("64"))
                .find_map(|line| Some(PathBuf::from(line.split_once("=> ")?.1)))
        })
}

/// Builds a library with the driver's name and every function that `cust` declares. Each returns
/// the driver's own code for a stub. It is only linked against: the program loads the real driver
/// where it runs.
fn stub() -> Result<PathBuf> {
    let mut metadata = cargo::command("metadata");
    metadata.args(["--format-version=1", "--features", "cuda"]);
    let metadata: serde_json::Value = serde_json::from_str(&cargo::output(&mut metadata)?)?;
    let manifest = (metadata["packages"].as_array().into_iter().flatten())
        .find(|package| package["name"] == "cust_raw")
        .and_then(|package| package["manifest_path"].as_str())
        .context("cargo does not list cust_raw")?;
    let bindings = fs::read_to_string(Path::new(manifest).with_file_name("src/cuda.rs"))?;
    let functions: String = (bindings.split("pub fn cu").skip(1))
        .filter_map(|declaration| declaration.split_once('('))
        .map(|(name, _)| format!("int cu{name}(void) {{ return 34; }}\n"))
        .collect();
    let folder = cargo::target().join("cuda-stub");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("stub.c"), functions)?;
    cargo::output(
        Command::new("cc")
            .current_dir(&folder)
            .args(["-shared", "-fPIC", "stub.c", "-o", LIBRARY])
            .arg(format!("-Wl,-soname,{LIBRARY}")),
    )?;
    Ok(folder.join(LIBRARY))
}

/// Shows `library` to the build of `cust`, which looks for `lib64/libcuda.so` in a toolkit.
fn link(command: &mut Command, library: &Path) -> Result<()> {
    let toolkit = cargo::target().join("cuda-driver");
    let link = toolkit.join("lib64/libcuda.so");
    if fs::read_link(&link).ok().as_deref() != Some(library) {
        fs::create_dir_all(toolkit.join("lib64"))?;
        fs::remove_file(&link).ok();
        #[cfg(unix)]
        std::os::unix::fs::symlink(library, &link)?;
    }
    command.env("CUDA_LIBRARY_PATH", toolkit).args(["--features", "cuda"]);
    Ok(())
}
