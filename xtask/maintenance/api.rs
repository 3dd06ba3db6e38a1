//! The snapshot of the public API, by which a change to it shows in review.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use xtask::cargo;

/// Writes `docs/api.txt`, or with `check` fails if that would change it.
pub fn update(check: bool) -> Result<()> {
    let items = &list("warpwright", "cuda")? | &list("gpu-kernels", "cust")?;
    let current: String = items.iter().flat_map(|item| [item, "\n"]).collect();
    let path = cargo::root().join("docs/api.txt");
    if fs::read_to_string(&path)? != current {
        ensure!(!check, "the public API has changed: run `cargo xtask api`");
        fs::write(path, current)?;
    }
    Ok(())
}

/// Every public item of a package, with those of a feature.
fn list(package: &str, feature: &str) -> Result<BTreeSet<String>> {
    let target = cargo::target().join("api");
    let mut command = cargo::command("rustdoc");
    // rustdoc's JSON is unstable. DOCS_RS tells the build of `cust` not to look for CUDA.
    command.env("RUSTC_BOOTSTRAP", "1").env("DOCS_RS", "1");
    command
        .args(["--quiet", "--lib", "--package", package, "--features", feature, "--target-dir"])
        .arg(&target);
    cargo::output(command.args(["--", "-Zunstable-options", "--output-format=json"]))?;
    let api = public_api::Builder::from_rustdoc_json(
        target.join(format!("doc/{}.json", package.replace('-', "_"))),
    )
    .omit_blanket_impls(true)
    .build()?;
    // These traits are the compiler's own business, and no program can rely on them.
    let unstable =
        ["core::marker::Freeze", "core::marker::UnsafeUnpin", "core::marker::StructuralPartialEq"];
    Ok(api
        .items()
        .map(ToString::to_string)
        .filter(|line| !unstable.iter().any(|name| line.contains(name)))
        .collect())
}
