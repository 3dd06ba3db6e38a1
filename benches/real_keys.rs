//! The map on keys as people have them: hard distributions, a sliding window, and counting.

use anyhow::{Result, ensure};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use warpwright::skiplist::{Heights, Merge, SkipMap, SkipOptions};
use warpwright::{Buffer, Device};

use crate::harness::{Bench, Unit, median, median_after};
use crate::skiplist::{KEYS, Map, complements, finds_all, random_picks};
use fixtures::keys::{HARD_CASES, generate};

const BATCHES: usize = 64;

pub fn run(bench: &Bench) -> Result<()> {
    let for_worst = bench.wants("map.insert.worst") || bench.wants("map.find.worst");
    let mut worst = [0.0_f64; 2];
    for case in HARD_CASES {
        let seconds = hard_case(bench, case, for_worst)?;
        worst = [0, 1].map(|i| worst[i].max(seconds[i]));
    }
    for (name, seconds) in
        ["map.insert.worst", "map.find.worst"].into_iter().zip(worst).filter(|_| for_worst)
    {
        bench.report(name, seconds, Unit::rate(KEYS), &bench.gpu()?.name())?;
    }
    hard_case(bench, "random", false)?;
    window(bench, "map.window", 364, 1 << 16, |i| ((i % 16) << 40) + i / 16)?;
    window(bench, "window.sensors", 500, 40_000, |i| {
        ((mix(i) % 700) << 44) + 100 * i + mix(!i) % 100
    })?;
    window(bench, "window.snowflake", 364, 1 << 16, |i| {
        ((i / 300) << 22) + ((i % 6) << 12) + i % 300 / 6
    })?;
    count(bench)?;
    count_floats(bench)
}

/// A bijection that scatters its keys.
fn mix(key: u64) -> u64 {
    let key = key.wrapping_mul(0xD6E8_FEB8_6659_FD93);
    (key ^ key >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(29)
}

fn upload(gpu: &Device, keys: &[u64], batch: usize) -> Result<Vec<[Buffer<u64>; 2]>> {
    keys.chunks(batch)
        .map(|keys| Ok([Buffer::new(gpu, keys)?, Buffer::new(gpu, complements(keys))?]))
        .collect()
}

/// The rows of one case with both kinds of heights. Returns the seconds of the inserts and the finds with
/// learned ones, or zeros if those are neither `needed` nor wanted.
fn hard_case(bench: &Bench, case: &str, needed: bool) -> Result<[f64; 2]> {
    let learned = format!("hard.{case}.");
    let random = format!("random_heights.hard.{case}.");
    let groups = [
        (Heights::Learned, needed || bench.wants_group(&learned), learned),
        (Heights::Random, bench.wants_group(&random), random),
    ];
    let mut seconds = [0.0; 2];
    if groups.iter().all(|group| !group.1) {
        return Ok(seconds);
    }
    let gpu = bench.gpu()?;
    let mut keys = generate(case, KEYS);
    let batches = upload(gpu, &keys, KEYS / BATCHES)?;
    let picks = random_picks(&keys);
    let queries = Buffer::new(gpu, &picks)?;
    keys.par_sort_unstable();
    keys.dedup();
    for (heights, _, group) in groups.into_iter().filter(|group| group.1) {
        let (inserting, map) = median(|| {
            let mut map = Map::with_options(gpu, SkipOptions::new().heights(heights))?;
            batches
                .iter()
                .try_for_each(|[keys, values]| map.insert(keys, values).map(drop))
                .map(|()| map)
        })?;
        let (finding, lookup) = median(|| map.get(&queries))?;
        ensure!(
            finds_all(&lookup, &picks)? && map.export()?.keys.to_vec()? == keys,
            "{case} gave a wrong result"
        );
        bench.report(&format!("{group}insert"), inserting, Unit::rate(KEYS), &gpu.name())?;
        bench.report(&format!("{group}find"), finding, Unit::rate(KEYS), &gpu.name())?;
        if heights == Heights::Learned {
            seconds = [inserting, finding];
        }
    }
    Ok(seconds)
}

/// So many batches of distinct keys, each of which is removed `BATCHES` later.
fn window(
    bench: &Bench,
    name: &str,
    count: usize,
    batch: usize,
    key: fn(u64) -> u64,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let keys = Vec::from_iter((0..(count * batch) as u64).map(key));
    let batches = upload(gpu, &keys, batch)?;
    let run = || {
        let mut map = Map::new(gpu)?;
        for (i, [keys, values]) in batches.iter().enumerate() {
            map.insert(keys, values)?;
            if let Some(old) = i.checked_sub(BATCHES) {
                map.remove(&batches[old][0])?;
            }
        }
        Ok(map)
    };
    bench.row(name, Unit::rate(keys.len()), gpu, run, |map: Map| {
        let mut left = keys[(count - BATCHES) * batch..].to_vec();
        let entries = map.export()?;
        left.par_sort_unstable();
        Ok(entries.keys.to_vec()? == left && entries.values.to_vec()? == complements(&left))
    })
}

fn count(bench: &Bench) -> Result<()> {
    if !bench.wants("map.count") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let rng = &mut SmallRng::seed_from_u64(3);
    let mut keys: Vec<u64> =
        (0..KEYS).map(|_| mix((KEYS as f64).powf(rng.random()) as u64)).collect();
    let batch = Buffer::new(gpu, &keys)?;
    let ones = Buffer::new(gpu, vec![1; KEYS])?;
    let mut map = Map::with_capacity(gpu, KEYS)?;
    let (seconds, _) =
        median_after(&mut map, Map::clear, |map| map.insert_with(&batch, &ones, Merge::ADD))?;
    keys.par_sort_unstable();
    let expected = keys.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u64));
    ensure!(expected.eq(map.export()?.to_vec()?), "map.count gave a wrong result");
    bench.report("map.count", seconds, Unit::rate(KEYS), &gpu.name())
}

/// Floats that are all added to one key. They are multiples of an eighth, so their sum is exact.
fn count_floats(bench: &Bench) -> Result<()> {
    const ADDS: usize = 1 << 23;
    if !bench.wants("map.count.float") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let values: Vec<f64> = (0..ADDS).map(|i| (mix(i as u64) % 1000) as f64 / 8.0).collect();
    let expected: f64 = values.iter().sum();
    let keys = Buffer::new(gpu, vec![7_u64; ADDS])?;
    let values = Buffer::new(gpu, values)?;
    let mut map = SkipMap::new(gpu)?;
    let (seconds, _) =
        median_after(&mut map, SkipMap::clear, |map| map.insert_with(&keys, &values, Merge::ADD))?;
    ensure!(map.export()?.to_vec()? == [(7, expected)], "map.count.float gave a wrong result");
    bench.report("map.count.float", seconds, Unit::rate(ADDS), &gpu.name())
}
