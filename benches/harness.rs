//! Choosing rows, timing them and printing them.

use std::cell::{Cell, OnceCell};
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use warpwright::Device;

/// Runs are repeated until they have taken this long, within the bounds that follow.
const PATIENCE: Duration = Duration::from_millis(200);
const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 101;

/// How a row turns seconds into its figure.
#[derive(Clone, Copy)]
pub enum Unit {
    Milliseconds,
    /// Of this many cells.
    Tcups(f64),
    /// Billions a second of this many operations, under this name.
    Billions(usize, &'static str),
    /// The same, in millions.
    Millions(usize, &'static str),
}

impl Unit {
    pub fn rate(operations: usize) -> Self {
        Self::Billions(operations, "G/s")
    }
}

pub struct Bench {
    prefixes: Vec<String>,
    json: bool,
    open: fn() -> Result<Device>,
    gpu: OnceCell<Device>,
    rows: Cell<usize>,
}

impl Bench {
    pub fn new(prefixes: Vec<String>, json: bool, open: fn() -> Result<Device>) -> Self {
        Self { prefixes, json, open, gpu: OnceCell::new(), rows: Cell::new(0) }
    }

    /// The GPU, which is opened only if some row needs it.
    pub fn gpu(&self) -> Result<&Device> {
        match self.gpu.get() {
            Some(device) => Ok(device),
            None => (self.open)().map(|device| self.gpu.get_or_init(|| device)),
        }
    }

    /// The CPU for a row whose name starts with `cpu.`, and otherwise the GPU.
    pub fn device_of(&self, name: &str) -> Result<Device> {
        if name.starts_with("cpu.") { Ok(Device::cpu()) } else { self.gpu().cloned() }
    }

    pub fn wants(&self, name: &str) -> bool {
        self.prefixes.is_empty() || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Whether any row whose name starts with `group` may be wanted.
    pub fn wants_group(&self, group: &str) -> bool {
        self.wants(group) || self.prefixes.iter().any(|prefix| prefix.starts_with(group))
    }

    pub fn print(&self, name: &str, value: f64, unit: &str, device: &str) -> Result<()> {
        if !self.wants(name) {
            return Ok(());
        }
        self.rows.update(|rows| rows + 1);
        let value: f64 = format!("{value:.3e}").parse()?;
        let line = if self.json {
            serde_json::json!({ "name": name, "value": value, "unit": unit, "device": device })
                .to_string()
        } else {
            format!("{name:<44} {value:>10} {unit:<12} {device}")
        };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }

    pub fn report(&self, name: &str, seconds: f64, unit: Unit, device: &str) -> Result<()> {
        let (value, unit) = match unit {
            Unit::Milliseconds => (seconds * 1e3, "ms"),
            Unit::Tcups(cells) => (cells / seconds / 1e12, "TCUPS"),
            Unit::Billions(count, name) => (count as f64 / seconds / 1e9, name),
            Unit::Millions(count, name) => (count as f64 / seconds / 1e6, name),
        };
        self.print(name, value, unit, device)
    }

    /// If the row is wanted: times `run`, checks its last result, and prints the row.
    pub fn row<T>(
        &self,
        name: &str,
        unit: Unit,
        device: &Device,
        run: impl FnMut() -> warpwright::Result<T>,
        is_right: impl FnOnce(T) -> Result<bool>,
    ) -> Result<()> {
        if !self.wants(name) {
            return Ok(());
        }
        let (seconds, result) = median(run)?;
        ensure!(is_right(result)?, "{name} gave a wrong result");
        self.report(name, seconds, unit, &device.name())
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.rows.get() > 0, "no row was measured for {:?}", self.prefixes);
        Ok(())
    }
}

/// The median seconds of `run` after a warm-up, and its last result.
pub fn median<T>(mut run: impl FnMut() -> warpwright::Result<T>) -> Result<(f64, T)> {
    median_after(&mut (), |()| Ok(()), |()| run())
}

/// As [`median`], with `prepare` before each run and off the clock.
pub fn median_after<S, T>(
    state: &mut S,
    mut prepare: impl FnMut(&mut S) -> warpwright::Result<()>,
    mut run: impl FnMut(&mut S) -> warpwright::Result<T>,
) -> Result<(f64, T)> {
    prepare(state)?;
    let mut result = run(state)?;
    let mut times = Vec::new();
    let began = Instant::now();
    while times.len() < FEWEST_RUNS || times.len() < MOST_RUNS && began.elapsed() < PATIENCE {
        drop(result);
        prepare(state)?;
        let start = Instant::now();
        result = run(state)?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    Ok((times[times.len() / 2].as_secs_f64(), result))
}

/// Runs `work` with one thread for rayon.
pub fn on_one_core<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(work)
}
