//! The repository's tasks: `cargo xtask --help`.
//!
//! This has the two that a newcomer runs first, and so depends on next to nothing. It hands the others to
//! the program in `xtask/maintenance`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use xtask::{cargo, driver};

fn main() -> ExitCode {
    cargo::exit(perform(&Vec::from_iter(std::env::args_os().skip(1))))
}

fn perform(arguments: &[OsString]) -> Result<ExitCode> {
    let mut command;
    match arguments {
        [task, example, rest @ ..] if task == "run" => {
            command = cargo::command("run");
            // The others load the driver themselves. This one launches its own kernel with `cust`.
            if example == "asof_join"
                && let Some(library) = driver::usable()
            {
                driver::link(&mut command, &library)?;
            }
            command
                .args(["--package", "warpwright", "--release", "--example"])
                .arg(example)
                .arg("--")
                .args(rest);
        }
        [task, rest @ ..] if task == "test" => return test(rest),
        _ => {
            command = cargo::command("run");
            command.args(["--quiet", "--package", "maintenance", "--"]).args(arguments);
        }
    }
    cargo::hand_over(command)
}

/// Runs the tests. With a GPU they run once by each route to the driver, the users' default first.
fn test(arguments: &[OsString]) -> Result<ExitCode> {
    let mut command = cargo::command("test");
    if let Some(library) = driver::usable() {
        eprintln!("Testing the default route, which loads the driver");
        command.args(["--features", "_gpu-tests"]).args(arguments);
        let code = cargo::hand_over(command)?;
        if code != ExitCode::SUCCESS {
            return Ok(code);
        }
        eprintln!("Testing the `cuda` feature, which links it through `cust`");
        command = cargo::command("test");
        driver::link(&mut command, &library)?;
    }
    command.args(arguments);
    cargo::hand_over(command)
}
