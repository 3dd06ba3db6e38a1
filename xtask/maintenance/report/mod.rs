//! Turning the benchmark's output into the tables and charts of docs/performance.md and the README.
//!
//! The pages' prose is left as it is. Each table replaces what lies between `<!-- NAME -->` and
//! the next `<!-- end -->`.

mod chart;
mod results;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use chart::{BLUE, Bar, Curve, GREEN, ORANGE};
use results::{Measurement, Results, rounded};
use tables::{CROSSOVERS, Described, HEADLINES, JOBS, JOIN_SIZES, MAP_SIZES, RATIOS};
use xtask::cargo;

const MISSING: &str = "not measured";

fn described() -> impl Iterator<Item = &'static Described> {
    JOBS.iter().flat_map(|table| table.1).chain(RATIOS)
}

/// The starts of the names of all rows that the pages show, as `bench` takes them.
fn rows() -> BTreeSet<String> {
    let peers = described().filter(|row| !row.2.is_empty()).map(|row| format!("peer.{}", row.2));
    let own = described().map(|row| row.0);
    let series = JOIN_SIZES.iter().map(|curve| curve.0).chain([MAP_SIZES, "crossover."]);
    own.chain(series).map(str::to_owned).chain(peers).collect()
}

pub fn print_rows() -> Result<()> {
    Ok(rows().iter().try_for_each(|name| writeln!(io::stdout(), "{name}"))?)
}

fn table(titles: &[&str], lines: impl Iterator<Item = String>) -> String {
    let head = [titles.join(" | "), vec!["---"; titles.len()].join(" | ")];
    head.into_iter().chain(lines).map(|line| format!("| {line} |\n")).collect()
}

impl Results {
    fn figure(&self, name: &str) -> String {
        self.get(name).map_or(MISSING.to_owned(), |row| format!("**{}**", row.figure()))
    }

    /// A row and its peer, if both were measured.
    fn with_peer(&self, name: &str) -> Option<(&Measurement, &Measurement)> {
        let peer = described().find(|row| row.0 == name)?.2;
        self.get(name).zip(self.get(&format!("peer.{peer}")))
    }

    fn is_lost(&self, name: &str) -> bool {
        self.with_peer(name).is_some_and(|(row, peer)| row.against(peer) < 1.0)
    }

    fn losses(&self) -> impl Iterator<Item = &'static Described> {
        described().filter(|row| self.is_lost(row.0))
    }

    /// The cells of a row's figure, its peer's, and the speed-up.
    fn cells(&self, name: &str) -> String {
        let beside = self.with_peer(name).map_or(" | ".to_owned(), |(row, peer)| {
            format!("{}: {} | {}×", peer.program(), peer.figure(), rounded(row.against(peer)))
        });
        format!("{} | {beside}", self.figure(name))
    }

    fn jobs(&self, rows: impl Iterator<Item = &'static Described>) -> String {
        let lines = rows.map(|(name, work, _)| format!("`{name}` | {work} | {}", self.cells(name)));
        table(&["row", "work", "measured", "peer", "speed-up"], lines)
    }

    fn ratios(&self) -> String {
        let line = |(name, work, _): &Described| {
            let ratio = self.get(name).map(|row| format!("**{}**", rounded(row.value)));
            format!("`{name}` | {work} | {}", ratio.as_deref().unwrap_or(MISSING))
        };
        table(&["row", "work", "ratio of times"], RATIOS.iter().map(line))
    }

    /// The README's form of a table: each row by a label, without its name.
    fn summary<'a>(&self, rows: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let lines = rows.map(|(name, label)| format!("{label} | {}", self.cells(name)));
        table(&["job", "warpwright", "peer", "speed-up"], lines)
    }

    fn summary_of_losses(&self) -> String {
        self.summary(self.losses().map(|row| (row.0, row.1)))
            + "\nFrom Python, RapidFuzz is [faster in a few more cases](docs/performance.md#beside-rapidfuzz).\n"
    }

    fn crossover(&self) -> String {
        let line = |(job, label): (&str, &str)| {
            let prefix = format!("crossover.{job}.");
            let sizes = self.under(&prefix).filter_map(|(rest, cpu)| {
                let size: usize = rest.strip_suffix(".cpu")?.parse().ok()?;
                Some((size, (cpu, self.get(&format!("{prefix}{size}.gpu"))?)))
            });
            let (cpu_wins, gpu_wins): (BTreeMap<_, _>, _) =
                sizes.partition(|(_, (cpu, gpu))| cpu.against(gpu) >= 1.0);
            let [last, first] = [cpu_wins.last_key_value(), gpu_wins.first_key_value()].map(|at| {
                at.map_or(String::new(), |(size, (cpu, gpu))| {
                    format!("{size}: CPU {}, GPU {}", cpu.figure(), gpu.figure())
                })
            });
            format!("{label} | {last} | {first}")
        };
        let titles = ["job", "the last size that the CPU wins", "the first that the GPU wins"];
        table(&titles, CROSSOVERS.into_iter().map(line))
    }

    /// Names the GPU of most rows, and the rows of any other.
    fn machines(&self) -> String {
        let mut by_gpu = BTreeMap::<&str, Vec<String>>::new();
        for name in rows() {
            let row = self.get(&name).or_else(|| Some(self.under(&name).next()?.1));
            if let Some(row) = row.filter(|row| row.is_on_gpu()) {
                by_gpu.entry(&row.device).or_default().push(format!("`{name}`"));
            }
        }
        let mut gpus = Vec::from_iter(by_gpu);
        gpus.sort_by_key(|gpu| gpu.1.len());
        let usual = gpus.pop().map_or("", |gpu| gpu.0);
        let others =
            gpus.iter().map(|(gpu, rows)| format!(" It is an {gpu} for {}.", rows.join(", ")));
        format!("The GPU is one {usual}.{}\n", String::from_iter(others))
    }

    fn headline_chart(&self) -> String {
        let wins = HEADLINES.into_iter().filter(|row| !self.is_lost(row.0));
        let bar = |(name, label): (&str, &str)| {
            let (row, peer) = self.with_peer(name)?;
            let value = row.against(peer);
            let color = match label.ends_with("on the device") {
                _ if value < 1.0 => ORANGE,
                true => GREEN,
                false => BLUE,
            };
            let place = if peer.is_on_gpu() { "GPU" } else { &peer.device };
            Some(Bar {
                label: format!("{label}: {}", row.figure()),
                value,
                caption: format!("{}× {}, {place}", rounded(value), peer.program()),
                color,
            })
        };
        let bars = wins.chain(self.losses().map(|row| (row.0, row.0))).filter_map(bar);
        chart::draw("Speed-up over each peer (log scale)", &Vec::from_iter(bars), true)
    }

    fn join_chart(&self) -> String {
        let curves = JOIN_SIZES.into_iter().zip([ORANGE, GREEN, BLUE]).map(|(curve, color)| {
            let rows = self.under(curve.0);
            let points = rows.filter_map(|(size, row)| Some((size.parse().ok()?, row.value)));
            Curve { label: curve.1, color, points: points.collect() }
        });
        let title = "All pairs within one edit, in ms, by the number of barcodes";
        chart::draw_lines(title, &Vec::from_iter(curves))
    }

    fn map_chart(&self) -> String {
        let bars = self.under(MAP_SIZES).filter_map(|(rest, row)| {
            let (power, operation) = rest.split_once(".map.")?;
            Some(Bar {
                label: format!("2^{power} keys, {operation}"),
                value: row.value,
                caption: row.figure(),
                color: if operation == "find" { BLUE } else { ORANGE },
            })
        });
        chart::draw("The map by size", &Vec::from_iter(bars), false)
    }
}

/// The text of a page, with `tables` in their places.
fn filled(file: &str, tables: Vec<(&str, String)>) -> Result<String> {
    let mut page = fs::read_to_string(cargo::root().join(file))?;
    for (name, table) in tables {
        let opening = format!("<!-- {name} -->\n");
        let start = page.find(&opening).with_context(|| format!("{file} has no {opening}"))?;
        let start = start + opening.len();
        let len = page[start..]
            .find("<!-- end -->")
            .with_context(|| format!("the table {name} of {file} has no end"))?;
        page.replace_range(start..start + len, &format!("\n{table}\n"));
    }
    Ok(page)
}

/// Writes both pages and their charts, and names the rows that the results lack.
pub fn write(files: &[PathBuf]) -> Result<()> {
    let results = Results::read(files)?;
    for name in rows() {
        let is_series = name.ends_with('.') && results.under(&name).next().is_some();
        if !is_series && results.get(&name).is_none() {
            eprintln!("{MISSING}: {name}");
        }
    }

    let mut page = Vec::from(JOBS.map(|(name, rows)| {
        (name, results.jobs(rows.iter().filter(|row| !results.is_lost(row.0))))
    }));
    page.extend([
        ("losses", results.jobs(results.losses())),
        ("beside RapidFuzz", results.ratios()),
        ("crossover", results.crossover()),
        ("machines", results.machines()),
    ]);
    let headlines = HEADLINES.into_iter().filter(|row| !results.is_lost(row.0));
    let readme =
        vec![("headlines", results.summary(headlines)), ("losses", results.summary_of_losses())];
    for (file, contents) in [
        ("docs/performance.md", filled("docs/performance.md", page)?),
        ("README.md", filled("README.md", readme)?),
        ("docs/speedup.svg", results.headline_chart()),
        ("docs/join-sizes.svg", results.join_chart()),
        ("docs/map-sizes.svg", results.map_chart()),
    ] {
        fs::write(cargo::root().join(file), contents)?;
    }
    Ok(())
}
