//! Small jobs on both back ends, from host memory to host memory, to show where the CPU wins.

use anyhow::{Result, ensure};
use warpwright::skiplist::SkipMap;
use warpwright::{Device, lcs};

use crate::harness::{Bench, Unit, median};
use crate::lcs::{DNA, sides};
use crate::skiplist::complements;
use fixtures::keys::generate;

/// Times the job that `prepare` makes for each device, and checks that their results agree.
pub fn compare<T: PartialEq, F: FnMut() -> warpwright::Result<T>>(
    bench: &Bench,
    job: &str,
    size: usize,
    prepare: impl Fn(Device) -> Result<F>,
) -> Result<()> {
    let group = format!("crossover.{job}.{size}.");
    let mut results = Vec::new();
    if !bench.wants_group(&group) {
        return Ok(());
    }
    for (side, device) in [("cpu", Device::cpu()), ("gpu", bench.gpu()?.clone())] {
        let (seconds, result) = median(prepare(device.clone())?)?;
        bench.report(&format!("{group}{side}"), seconds, Unit::Milliseconds, &device.name())?;
        results.push(result);
    }
    ensure!(results[0] == results[1], "the back ends disagree in {group}");
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    if !bench.wants_group("crossover.") {
        return Ok(());
    }
    for len in (8..=14).map(|power| 1 << power) {
        let [a, b] = &sides(DNA, 1, len);
        compare(bench, "lcs_pair", len, |device| Ok(move || lcs::score(&device, &a[0], &b[0])))?;
    }
    let keys = generate("uniform", 1 << 20);
    for count in (6..=18).step_by(2).map(|power| 1 << power) {
        let queries = &keys[..count];
        compare(bench, "map_get", count, |device| {
            let map = SkipMap::from_entries(&device, &keys, complements(&keys))?;
            Ok(move || map.get(queries)?.to_vec())
        })?;
    }
    Ok(())
}
