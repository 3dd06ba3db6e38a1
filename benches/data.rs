//! The public data, from the folder in `WARPWRIGHT_DATA`.

use std::io::Read;

use anyhow::{Context, Result};

use crate::harness::Bench;

pub const PLACES: &str = "strings/places.txt.gz";

/// Whether some row of these `groups` is wanted, and the folder is there for it.
pub fn serves(bench: &Bench, groups: &[&str]) -> bool {
    let is_wanted = groups.iter().any(|group| bench.wants_group(group));
    let folder = std::env::var_os("WARPWRIGHT_DATA");
    if is_wanted && folder.is_none() {
        eprintln!(
            "{}* not measured: WARPWRIGHT_DATA does not name the folder of public data",
            groups[0]
        );
    }
    is_wanted && folder.is_some()
}

fn read(name: &str) -> Result<String> {
    let path =
        std::path::Path::new(&std::env::var_os("WARPWRIGHT_DATA").unwrap_or_default()).join(name);
    let file = std::fs::File::open(&path);
    let mut text = String::new();
    let mut file = file.with_context(|| format!("cannot open {}", path.display()))?;
    match name.ends_with(".gz") {
        true => flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text),
        false => file.read_to_string(&mut text),
    }?;
    Ok(text)
}

pub fn lines(name: &str) -> Result<Vec<String>> {
    Ok(read(name)?.lines().map(str::to_owned).collect())
}

pub fn genomes(name: &str) -> Result<Vec<String>> {
    let sequence = |record: &str| record.lines().skip(1).collect::<String>().to_ascii_uppercase();
    Ok(read(name)?.split('>').skip(1).map(sequence).collect())
}
