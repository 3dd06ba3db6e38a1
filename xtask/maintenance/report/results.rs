//! The benchmark's output.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::tables::PEERS;

pub struct Measurement {
    pub name: String,
    pub value: f64,
    pub unit: String,
    pub device: String,
}

impl Measurement {
    fn parse(line: &str) -> Option<Self> {
        let row: serde_json::Value = serde_json::from_str(line).ok()?;
        let text = |field: &str| row[field].as_str().map(str::to_owned);
        Some(Self {
            name: text("name")?,
            value: row["value"].as_f64()?,
            unit: text("unit")?,
            device: text("device")?,
        })
    }

    pub fn figure(&self) -> String {
        format!("{} {}", rounded(self.value), self.unit)
    }

    /// How many times as fast as `other` this is.
    pub fn against(&self, other: &Self) -> f64 {
        if self.unit == "ms" { other.value / self.value } else { self.value / other.value }
    }

    /// The program that a peer's row measures.
    pub fn program(&self) -> &'static str {
        PEERS.iter().find(|peer| self.name.starts_with(peer.0)).map_or("peer", |peer| peer.1)
    }

    pub fn is_on_gpu(&self) -> bool {
        !self.device.starts_with("CPU")
    }
}

/// Three significant digits.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

pub struct Results(Vec<Measurement>);

impl Results {
    /// Reads lines of JSON. A row takes the place of an earlier one with its name.
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut rows: Vec<Measurement> = Vec::new();
        for file in files {
            let shown = file.display();
            let text = fs::read_to_string(file).with_context(|| format!("cannot read {shown}"))?;
            for (number, line) in (1..).zip(text.lines()).filter(|line| !line.1.trim().is_empty()) {
                let row = Measurement::parse(line).with_context(|| {
                    format!("line {number} of {shown} is not a row of `bench --json`")
                })?;
                match rows.iter_mut().find(|earlier| earlier.name == row.name) {
                    Some(earlier) => *earlier = row,
                    None => rows.push(row),
                }
            }
        }
        Ok(Self(rows))
    }

    pub fn get(&self, name: &str) -> Option<&Measurement> {
        self.0.iter().find(|row| row.name == name)
    }

    /// The rows whose names start with `prefix`, each with the rest of its name.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = (&str, &Measurement)> {
        self.0.iter().filter_map(move |row| Some((row.name.strip_prefix(prefix)?, row)))
    }
}
