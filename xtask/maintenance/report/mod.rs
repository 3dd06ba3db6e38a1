//! Turning the benchmark's output into the tables and charts of docs/performance.md.
//!
//! The page's prose is left as it is. Each table replaces what lies between `<!-- NAME -->` and
//! the next `<!-- end -->`.

mod chart;
mod tables;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use chart::{BLUE, Bar, Curve, GREEN, ORANGE};
use tables::{COMPARISONS, DESCRIBED, Described, HEADLINES, LISTS};
use xtask::cargo;

fn described(name: &str) -> Option<&'static Described> {
    DESCRIBED.iter().flat_map(|table| table.1).find(|row| row.0 == name)
}

struct Measurement {
    name: String,
    value: f64,
    unit: String,
    device: String,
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

    fn figure(&self) -> String {
        format!("{} {}", rounded(self.value), self.unit)
    }

    /// How many times better this is than `other`, in the same unit.
    fn against(&self, other: f64) -> f64 {
        if matches!(&*self.unit, "ms" | "B") { other / self.value } else { self.value / other }
    }
}

/// Three significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

fn peer_name(row: &str) -> &'static str {
    [
        ("symscan", "symscan"),
        ("alignment.find", "Sassy"),
        ("alignment.", "WFA2"),
        ("cpu.", "RapidFuzz"),
        ("stringzilla", "StringZilla"),
        ("wholegraph", "WholeGraph"),
        ("sort", "CUB sort"),
    ]
    .into_iter()
    .find(|(part, _)| row.contains(part))
    .map_or("Thrust", |(_, name)| name)
}

struct Results(Vec<Measurement>);

impl Results {
    fn get(&self, name: &str) -> Result<&Measurement> {
        self.0
            .iter()
            .find(|row| row.name == name)
            .with_context(|| format!("the results have no row {name}"))
    }

    fn peer_of(&self, name: &str) -> Option<&Measurement> {
        let peer = match name.strip_prefix("scorer.") {
            Some(work) => format!("peer.cpu.scorers.{work}"),
            None => format!("peer.{}", described(name)?.2),
        };
        self.get(&peer).ok()
    }

    fn starting<'a>(&'a self, prefixes: &'a [&str]) -> impl Iterator<Item = &'a Measurement> {
        self.0.iter().filter(|row| prefixes.iter().any(|prefix| row.name.starts_with(prefix)))
    }

    fn beside_peers(&self, rows: &[Described]) -> Result<String> {
        let mut table =
            "| row | work | measured | peer | speed-up |\n| --- | --- | --- | --- | --- |\n"
                .to_owned();
        for &(name, work, _) in rows {
            let row = self.get(name)?;
            let peer = self.peer_of(name).map_or("|".to_owned(), |peer| {
                format!(
                    "{}: {} | {}×",
                    peer_name(&peer.name),
                    peer.figure(),
                    rounded(row.against(peer.value))
                )
            });
            table += &format!("| `{name}` | {work} | **{}** | {peer} |\n", row.figure());
        }
        Ok(table)
    }

    fn list(&self, prefixes: &[&str]) -> String {
        let rows = self
            .starting(prefixes)
            // Each figure stands once.
            .filter(|row| described(&row.name).is_none())
            .map(|row| format!("| `{}` | {} | {} |\n", row.name, row.figure(), row.device));
        "| row | measured | on |\n| --- | --- | --- |\n".to_owned() + &rows.collect::<String>()
    }

    /// A table with a line for each row in the first of `columns`, and beside it the rows whose names end
    /// alike. A column is a title and the start of its rows' names.
    fn side_by_side(&self, columns: &[(&str, &str)]) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let titles = columns.iter().map(|column| column.0.to_owned());
        let mut table = line(["work".to_owned()].into_iter().chain(titles).collect());
        table += &line(vec!["---".to_owned(); columns.len() + 1]);
        for work in self.0.iter().filter_map(|row| row.name.strip_prefix(columns[0].1)) {
            let figure = |column: &(&str, &str)| match format!("{}{work}", column.1) {
                // Each figure stands once.
                name if described(&name).is_some() => "see above".to_owned(),
                name => self.get(&name).map_or(String::new(), Measurement::figure),
            };
            table += &line(
                [format!("`{work}`")].into_iter().chain(columns.iter().map(figure)).collect(),
            );
        }
        table
    }

    fn crossover(&self) -> Result<String> {
        let mut table =
            "| job | size | CPU | GPU | faster |\n| --- | --- | --- | --- | --- |\n".to_owned();
        for cpu in self.starting(&["crossover."]) {
            if let [_, job, size, "cpu"] = cpu.name.split('.').collect::<Vec<_>>()[..] {
                let gpu = self.get(&format!("crossover.{job}.{size}.gpu"))?;
                let winner = if gpu.against(cpu.value) > 1.0 { "GPU" } else { "CPU" };
                table += &format!(
                    "| `{job}` | {size} | {} | {} | {winner} |\n",
                    cpu.figure(),
                    gpu.figure()
                );
            }
        }
        Ok(table)
    }

    fn headline_chart(&self) -> Result<String> {
        let mut bars = Vec::new();
        let is_lost = |row: &&Measurement| {
            self.peer_of(&row.name).is_some_and(|peer| row.against(peer.value) < 1.0)
        };
        let others = self.0.iter().filter(|row| HEADLINES.iter().all(|shown| shown.0 != row.name));
        let losses = others.filter(is_lost).map(|row| (&*row.name, &*row.name));
        for (name, label) in HEADLINES.into_iter().chain(losses) {
            let (row, Some(peer)) = (self.get(name)?, self.peer_of(name)) else { continue };
            let value = row.against(peer.value);
            let color = match label.ends_with("on the device") {
                _ if value < 1.0 => ORANGE,
                true => GREEN,
                false => BLUE,
            };
            let place = if peer.device.starts_with("NVIDIA") { "same GPU" } else { &peer.device };
            bars.push(Bar {
                label: format!("{label}: {}", row.figure()),
                value,
                caption: format!("{}× {}, {place}", rounded(value), peer_name(&peer.name)),
                color,
            });
        }
        Ok(chart::draw("Speed-up on one GPU, host to host unless marked (log scale)", &bars, true))
    }

    fn sweep_chart(&self, group: &str, device: &str) -> String {
        let line = |(shape, label, color)| {
            let prefix = format!("{group}.{shape}.");
            let point = |row: &Measurement| {
                Some((row.name.strip_prefix(&prefix)?.parse().ok()?, row.value))
            };
            Curve { label, color, points: self.0.iter().filter_map(point).collect() }
        };
        let lines = [("matrix", "matrices", BLUE), ("pairs", "batches of pairs", ORANGE)].map(line);
        chart::draw_lines(
            &format!("LCS on the {device} by the length of the sequences, in TCUPS"),
            &lines,
            false,
        )
    }

    fn join_chart(&self) -> String {
        let line = |(prefix, label, color): (&str, _, _)| {
            let point =
                |row: &Measurement| Some((row.name.strip_prefix(prefix)?.parse().ok()?, row.value));
            Curve { label, color, points: self.0.iter().filter_map(point).collect() }
        };
        let lines = [
            ("peer.cpu.symscan.size.", "symscan, all cores", ORANGE),
            ("cpu.join.size.", "warpwright, all cores", GREEN),
            ("join.size.", "warpwright, GPU", BLUE),
        ];
        chart::draw_lines(
            "All pairs within one edit, in ms, by the number of barcodes",
            &lines.map(line),
            true,
        )
    }

    fn size_chart(&self) -> String {
        let bar = |row: &Measurement| {
            let [_, power, _, operation] = row.name.split('.').collect::<Vec<_>>()[..] else {
                return None;
            };
            let color = if operation == "find" { BLUE } else { ORANGE };
            Some(Bar {
                label: format!("2^{power} keys, {operation}"),
                value: row.value,
                caption: row.figure(),
                color,
            })
        };
        chart::draw(
            "The map by size",
            &self.starting(&["size."]).filter_map(bar).collect::<Vec<_>>(),
            false,
        )
    }
}

pub fn write(results: &Path) -> Result<()> {
    let text = fs::read_to_string(results)
        .with_context(|| format!("cannot read {}", results.display()))?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let rows = lines.map(|(number, line)| {
        Measurement::parse(line)
            .with_context(|| format!("line {number} is not a row of `bench --json`"))
    });
    let results = Results(rows.collect::<Result<_>>()?);
    let docs = cargo::root().join("docs");

    let mut page = fs::read_to_string(docs.join("performance.md"))?;
    let lists = LISTS.map(|(name, prefixes)| (name, results.list(prefixes)));
    let mut tables = vec![("crossover", results.crossover()?)];
    for (name, rows) in DESCRIBED {
        tables.push((name, results.beside_peers(rows)?));
    }
    for (name, table) in tables
        .into_iter()
        .chain(lists)
        .chain(COMPARISONS.map(|(name, columns)| (name, results.side_by_side(columns))))
    {
        let opening = format!("<!-- {name} -->\n");
        let start = page.find(&opening).with_context(|| format!("the page has no {opening}"))?
            + opening.len();
        let len = page[start..]
            .find("<!-- end -->")
            .with_context(|| format!("the table {name} has no end"))?;
        page.replace_range(start..start + len, &format!("\n{table}\n"));
    }
    fs::write(docs.join("speedup.svg"), results.headline_chart()?)?;
    fs::write(docs.join("lcs-lengths.svg"), results.sweep_chart("sweep", "GPU"))?;
    fs::write(docs.join("lcs-lengths-cpu.svg"), results.sweep_chart("cpu.sweep", "CPU"))?;
    fs::write(docs.join("join-sizes.svg"), results.join_chart())?;
    fs::write(docs.join("map-sizes.svg"), results.size_chart())?;
    Ok(fs::write(docs.join("performance.md"), page)?)
}
