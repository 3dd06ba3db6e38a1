//! The tasks of `cargo xtask` that only maintainers run.

mod api;
mod artifacts;
mod bundle;
mod ptx;
mod pyg;
mod python;
mod rapidfuzz;
mod release;
mod report;
mod stub;
mod tool;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

const ABOUT: &str = "Builds, runs and tests warpwright

  run EXAMPLE [ARGUMENTS]...  Run an example, on the GPU if there is an NVIDIA driver
  test [ARGUMENTS]...         Run `cargo test`, and by both routes on the GPU if there is one";

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = ABOUT)]
enum Task {
    /// Put the crates' packages, the sdist and a wheel for manylinux 2.28 in target/dist
    Release {
        /// Only package the crates, with any uncommitted changes, and without building them
        #[arg(long)]
        crates_only: bool,
    },
    /// Build a lightly optimized wheel, and test it in a fresh environment, which needs `micromamba`
    Python,
    /// Run RapidFuzz's own tests with our calls
    Rapidfuzz {
        /// Its sdist, unpacked
        sdist: PathBuf,
        /// A Python that has our wheel, that version of RapidFuzz, pytest and Hypothesis
        #[arg(long, default_value = "python3")]
        python: PathBuf,
    },
    /// Run PyG's own loader tests with our loaders
    Pyg {
        /// A checkout of pytorch_geometric
        checkout: PathBuf,
        /// A Python that has our wheel, that version of PyG, and pytest
        #[arg(long, default_value = "python3")]
        python: PathBuf,
        /// Where the loaders sample
        #[arg(long, default_value = "cpu")]
        device: String,
    },
    /// Regenerate the PTX that is checked in
    Ptx {
        /// Change nothing, and fail if the PTX is stale
        #[arg(long)]
        check: bool,
        /// Also assemble it with `ptxas`, and fail if a kernel spills registers
        #[arg(long)]
        assemble: bool,
    },
    /// Put the examples, tests and benchmark in target/bundle, for a GPU machine without Rust
    Bundle {
        /// Leave out the second set, which has the `cuda` feature
        #[arg(long)]
        default_only: bool,
        /// Build only that set
        #[arg(long, conflicts_with = "default_only")]
        cust_only: bool,
    },
    /// Write the public API to docs/api.txt
    Api {
        /// Change nothing, and fail if anything is new too
        #[arg(long)]
        check: bool,
    },
    /// Write the tables and charts of docs/performance.md and the README
    Report {
        /// The output of `bench --json`. Each row is taken from the last file that has it
        #[arg(required_unless_present = "rows")]
        results: Vec<PathBuf>,
        /// Write nothing, and print the arguments by which `bench` measures all that the pages show
        #[arg(long, conflicts_with = "results")]
        rows: bool,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Release { crates_only } => release::build(crates_only),
        Task::Python => python::test(),
        Task::Rapidfuzz { sdist, python } => rapidfuzz::test(&sdist, &python),
        Task::Pyg { checkout, python, device } => pyg::test(&checkout, &python, &device),
        Task::Ptx { check, assemble } => ptx::generate(check, assemble),
        Task::Api { check } => api::update(check),
        Task::Report { rows: true, .. } => report::print_rows(),
        Task::Report { results, .. } => report::write(&results),
        Task::Bundle { default_only, cust_only } => bundle::build(!cust_only, !default_only),
    };
    xtask::cargo::exit(outcome.map(|()| ExitCode::SUCCESS))
}
