//! Finding the NVIDIA driver, and linking against it without a CUDA toolkit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::cargo;

/// The name of the driver's library.
pub const LIBRARY: &str = "libcuda.so.1";

/// The driver's library, if this machine has a GPU for it.
pub fn usable() -> Option<PathBuf> {
    // The library alone, without the kernel's half of the driver, cannot reach a GPU.
    let loaded = ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    find().filter(|_| loaded)
}

/// The driver's library, looked for where the dynamic loader will look.
pub fn find() -> Option<PathBuf> {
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

/// Shows `library` to the build of `cust`, which looks for `lib64/libcuda.so` in a toolkit.
pub fn link(command: &mut Command, library: &Path) -> Result<()> {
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
