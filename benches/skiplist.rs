//! The skip list's rows. Each value is its key's complement, so every result can be checked.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use view_kernels::Find;
use warpwright::skiplist::{Heights, Lookup, Op, RangeOptions, SkipMap, SkipOptions, SkipSet};
use warpwright::{Buffer, Device, PinnedSlice};

use crate::harness::{Bench, Unit, median, median_after};
use fixtures::keys::generate;
use fixtures::launch::{GpuArray, ViewKernels};

pub const KEYS: usize = 1 << 24;

pub type Map = SkipMap<u64, u64>;

pub fn complements(keys: &[u64]) -> Vec<u64> {
    keys.par_iter().map(|key| !key).collect()
}

/// As many keys as there are, each drawn at random from them.
pub fn random_picks(keys: &[u64]) -> Vec<u64> {
    let pick = |rng: &mut SmallRng| keys[rng.random_range(..keys.len())];
    let mut picks = vec![0; keys.len()];
    picks.par_chunks_mut(1 << 16).enumerate().for_each(|(seed, part)| {
        let rng = &mut SmallRng::seed_from_u64(seed as u64);
        part.fill_with(|| pick(rng));
    });
    picks
}

pub fn finds_all(lookup: &Lookup<u64>, queries: &[u64]) -> Result<bool> {
    Ok(!lookup.found.to_vec()?.contains(&false) && lookup.values.to_vec()? == complements(queries))
}

pub fn run(bench: &Bench) -> Result<()> {
    set(bench)?;
    insert_and_find(bench, "map.", KEYS, Heights::Learned)?;
    build_and_miss(bench)?;
    other_operations(bench)?;
    insert_and_find(bench, "random_heights.map.", KEYS, Heights::Random)?;
    for power in (20..=28).step_by(2) {
        insert_and_find(bench, &format!("size.{power}.map."), 1 << power, Heights::Learned)?;
    }
    from_the_host(bench)?;
    on_the_cpu(bench)
}

fn set(bench: &Bench) -> Result<()> {
    if !bench.wants_group("set.") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let keys = generate("uniform", KEYS);
    let queries = Buffer::new(gpu, random_picks(&keys))?;
    let keys = Buffer::new(gpu, keys)?;
    let mut set = SkipSet::with_capacity(gpu, KEYS)?;
    set.fit(&keys)?;
    let (seconds, added) = median_after(&mut set, SkipSet::clear, |set| set.insert(&keys))?;
    ensure!(added == KEYS, "set.insert gave a wrong result");
    bench.report("set.insert", seconds, Unit::rate(KEYS), &gpu.name())?;
    bench.row(
        "set.find",
        Unit::rate(KEYS),
        gpu,
        || set.contains(&queries),
        |found| Ok(!found.to_vec()?.contains(&false)),
    )
}

fn insert_and_find(bench: &Bench, group: &str, count: usize, heights: Heights) -> Result<()> {
    let insert = format!("{group}insert");
    let find = format!("{group}find");
    if !bench.wants(&insert) && !bench.wants(&find) {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let keys = generate("uniform", count);
    let picks = random_picks(&keys);
    let values = Buffer::new(gpu, complements(&keys))?;
    let keys = Buffer::new(gpu, keys)?;
    let mut map = Map::with_options(gpu, SkipOptions::new().capacity(count).heights(heights))?;
    map.fit(&keys)?;
    let (seconds, added) = median_after(&mut map, Map::clear, |map| map.insert(&keys, &values))?;
    ensure!(added == count, "{insert} gave a wrong result");
    bench.report(&insert, seconds, Unit::rate(count), &gpu.name())?;
    let queries = Buffer::new(gpu, &picks)?;
    bench.row(
        &find,
        Unit::rate(count),
        gpu,
        || map.get(&queries),
        |lookup| finds_all(&lookup, &picks),
    )
}

/// One batch into a new map, with its allocation and its model on the clock, and keys that it lacks.
fn build_and_miss(bench: &Bench) -> Result<()> {
    if !bench.wants("map.build") && !bench.wants("map.miss") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let all = generate("uniform", 2 * KEYS);
    let (keys, absent) = all.split_at(KEYS);
    let values = Buffer::new(gpu, complements(keys))?;
    let keys = Buffer::new(gpu, keys)?;
    let absent = Buffer::new(gpu, absent)?;
    // Without this, the pool would come from the memory that the last run freed.
    let trim = |(): &mut ()| {
        gpu.trim();
        Ok(())
    };
    let (seconds, map) = median_after(&mut (), trim, |()| Map::from_entries(gpu, &keys, &values))?;
    ensure!(map.len() == KEYS, "map.build gave a wrong result");
    bench.report("map.build", seconds, Unit::rate(KEYS), &gpu.name())?;
    bench.row(
        "map.miss",
        Unit::rate(KEYS),
        gpu,
        || map.get(&absent),
        |lookup| Ok(!lookup.found.to_vec()?.contains(&true)),
    )
}

/// A map with the capacity for `KEYS` entries, and the keys to fill it with.
struct Filled {
    map: Map,
    keys: Buffer<u64>,
    values: Buffer<u64>,
}

impl Filled {
    fn refill(&mut self) -> warpwright::Result<()> {
        self.map.clear()?;
        self.map.insert(&self.keys, &self.values).map(drop)
    }
}

fn other_operations(bench: &Bench) -> Result<()> {
    if !["map.remove", "map.mixed", "map.range", "map.bytes", "map.view"]
        .iter()
        .any(|name| bench.wants_group(name))
    {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let keys = generate("uniform", KEYS);
    let device_keys = Buffer::new(gpu, &keys)?;
    let values = Buffer::new(gpu, complements(&keys))?;
    gpu.trim();
    let before = gpu.memory_in_use();
    let mut filled = Filled { map: Map::with_capacity(gpu, KEYS)?, keys: device_keys, values };
    filled.refill()?;
    bench.print(
        "map.bytes",
        (gpu.memory_in_use() - before) as f64 / KEYS as f64,
        "B",
        &gpu.name(),
    )?;
    ranges(bench, "map.range", &filled.map, &keys, 1 << 20, 32)?;
    ranges(bench, "map.range.long", &filled.map, &keys, 1000, 4000)?;
    find_through_a_view(bench, &filled.map, &keys)?;

    let mut half = keys.clone();
    let half =
        Buffer::new(gpu, &*half.partial_shuffle(&mut SmallRng::seed_from_u64(1), KEYS / 2).0)?;
    let (seconds, removed) =
        median_after(&mut filled, Filled::refill, |filled| filled.map.remove(&half))?;
    ensure!(removed == KEYS / 2, "map.remove gave a wrong result");
    bench.report("map.remove", seconds, Unit::rate(KEYS / 2), &gpu.name())?;
    mixed(bench, &mut filled, &keys)
}

/// So many ranges of about `len` entries.
fn ranges(
    bench: &Bench,
    name: &str,
    map: &Map,
    keys: &[u64],
    count: usize,
    len: u64,
) -> Result<()> {
    let gpu = map.device();
    let width = u64::MAX / KEYS as u64 * len;
    let starts = generate("uniform", count);
    let ends: Vec<u64> = starts.iter().map(|start| start.saturating_add(width)).collect();
    let mut sorted = keys.to_vec();
    sorted.par_sort_unstable();
    let rank = |key: &u64| sorted.partition_point(|other| other < key);
    let expected: Vec<u64> = starts
        .par_iter()
        .zip(&ends)
        .flat_map_iter(|(start, end)| sorted[rank(start)..rank(end)].iter().copied())
        .collect();
    let starts = Buffer::new(gpu, starts)?;
    let ends = Buffer::new(gpu, ends)?;
    bench.row(
        name,
        Unit::Billions(expected.len(), "G entries/s"),
        gpu,
        || map.range(&starts, &ends, RangeOptions::new()),
        |ranges| {
            Ok(ranges.keys.to_vec()? == expected
                && ranges.values.to_vec()? == complements(&expected))
        },
    )
}

fn find_through_a_view(bench: &Bench, map: &Map, keys: &[u64]) -> Result<()> {
    let kernels = ViewKernels::load();
    let picks = random_picks(keys);
    let keys = GpuArray::new(&picks);
    let found = GpuArray::new(&vec![false; KEYS]);
    let values = GpuArray::new(&vec![0; KEYS]);
    let run = || {
        // SAFETY: each array has an element for each key, and `with_view` waits for the kernel.
        map.with_view(|map| unsafe {
            kernels.launch(Find { map, keys: keys.0, found: found.0, values: values.0 }, KEYS)
        })
    };
    bench.row("map.view.find", Unit::rate(KEYS), map.device(), run, |()| {
        Ok(!found.to_vec().contains(&false) && values.to_vec() == complements(&picks))
    })
}

/// The map starts with three quarters of the keys. Gets and removals pick among those, and inserts
/// bring the rest, which fills the pool.
fn mixed(bench: &Bench, filled: &mut Filled, keys: &[u64]) -> Result<()> {
    let gpu = bench.gpu()?;
    let rng = &mut SmallRng::seed_from_u64(2);
    let (present, fresh) = keys.split_at(KEYS / 4 * 3);
    filled.keys = Buffer::new(gpu, present)?;
    filled.values = Buffer::new(gpu, complements(present))?;
    let mut batch: Vec<(Op, u64)> = fresh.iter().map(|&key| (Op::Insert, key)).collect();
    let on_present = [Op::Get, Op::Get, Op::Remove].into_iter().cycle();
    batch.extend(on_present.zip(random_picks(present)));
    batch.shuffle(rng);
    let (ops, keys): (Vec<Op>, Vec<u64>) = batch.iter().copied().unzip();
    let ops = Buffer::new(gpu, ops)?;
    let values = Buffer::new(gpu, complements(&keys))?;
    let keys = Buffer::new(gpu, keys)?;
    let (seconds, lookup) = median_after(filled, Filled::refill, |filled| {
        filled.map.apply_unordered(&ops, &keys, &values)
    })?;

    let mut removed: Vec<u64> =
        batch.iter().filter(|step| step.0 == Op::Remove).map(|step| step.1).collect();
    removed.par_sort_unstable();
    removed.dedup();
    let is_right = |(&(op, key), outcome): (&(Op, u64), Option<u64>)| match (op, outcome) {
        (Op::Insert, outcome) => outcome.is_none(),
        (_, None) => removed.binary_search(&key).is_ok(),
        (_, Some(value)) => op == Op::Remove || value == !key,
    };
    let adds_up = filled.map.len() == KEYS - removed.len();
    ensure!(
        adds_up && batch.par_iter().zip(lookup.to_vec()?).all(is_right),
        "map.mixed gave a wrong result"
    );
    bench.report("map.mixed", seconds, Unit::rate(KEYS), &gpu.name())?;

    let (seconds, lookup) =
        median_after(filled, Filled::refill, |filled| filled.map.apply(&ops, &keys, &values))?;
    // No key is both inserted and removed, so the first removal of a key decides what follows it.
    let mut is_gone = vec![false; removed.len()];
    let places: Vec<_> = batch.par_iter().map(|step| removed.binary_search(&step.1).ok()).collect();
    let expected = batch.iter().zip(places).map(|(&(op, key), place)| {
        let is_absent = op == Op::Insert || place.is_some_and(|at| is_gone[at]);
        place.into_iter().for_each(|at| is_gone[at] |= op == Op::Remove);
        (!is_absent).then_some(if op == Op::Get { !key } else { 0 })
    });
    ensure!(
        expected.eq(lookup.to_vec()?) && filled.map.len() == KEYS - removed.len(),
        "map.mixed.ordered gave a wrong result"
    );
    bench.report("map.mixed.ordered", seconds, Unit::rate(KEYS), &gpu.name())
}

/// Builds a map from host memory and reads it back, with every transfer on the clock.
fn build_and_find(bench: &Bench, group: &str, device: &Device, count: usize) -> Result<()> {
    let keys = generate("uniform", count);
    let values = complements(&keys);
    let picks = random_picks(&keys);
    let (seconds, map) = median(|| Map::from_entries(device, &keys, &values))?;
    bench.report(&format!("{group}build"), seconds, Unit::rate(count), &device.name())?;
    let mut found = vec![false; count];
    let mut values = vec![0; count];
    let (seconds, ()) = median(|| map.get_into(&picks, &mut found, &mut values))?;
    ensure!(
        !found.contains(&false) && values == complements(&picks),
        "{group}find gave a wrong result"
    );
    bench.report(&format!("{group}find"), seconds, Unit::rate(count), &device.name())
}

fn from_the_host(bench: &Bench) -> Result<()> {
    if !bench.wants_group("host.map.") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    build_and_find(bench, "host.map.", gpu, KEYS)?;

    let keys = generate("uniform", KEYS);
    let map = Map::from_entries(gpu, &keys, complements(&keys))?;
    let picks = PinnedSlice::new(gpu, random_picks(&keys))?;
    let mut found = PinnedSlice::new(gpu, vec![false; KEYS])?;
    let mut values = PinnedSlice::new(gpu, vec![0; KEYS])?;
    let (seconds, ()) = median(|| map.get_into(&picks, &mut found, &mut values))?;
    ensure!(
        !found.contains(&false) && *values == complements(&picks),
        "host.map.find.pinned gave a wrong result"
    );
    bench.report("host.map.find.pinned", seconds, Unit::rate(KEYS), &gpu.name())
}

/// The CPU back end and its peers. They get fewer keys, because the peers take seconds even so.
fn on_the_cpu(bench: &Bench) -> Result<()> {
    const COUNT: usize = 1 << 20;
    let cpu = Device::cpu();
    let unit = Unit::rate(COUNT);
    let keys = generate("uniform", COUNT);
    let picks = random_picks(&keys);
    if bench.wants_group("cpu.map.") {
        build_and_find(bench, "cpu.map.", &cpu, COUNT)?;
    }
    let is_right = |values: Vec<u64>| Ok(values == complements(&picks));
    if bench.wants_group("peer.cpu.crossbeam.") {
        let (seconds, map) = median(|| {
            let map = crossbeam_skiplist::SkipMap::new();
            keys.par_iter().for_each(|&key| _ = map.insert(key, !key));
            Ok(map)
        })?;
        bench.report("peer.cpu.crossbeam.build", seconds, unit, &cpu.name())?;
        let find = || {
            Ok(picks.par_iter().map(|key| map.get(key).map_or(0, |entry| *entry.value())).collect())
        };
        bench.row("peer.cpu.crossbeam.find", unit, &cpu, find, is_right)?;
    }
    if bench.wants_group("peer.cpu.btreemap.") {
        let (seconds, map) =
            median(|| Ok(keys.iter().map(|&key| (key, !key)).collect::<BTreeMap<_, _>>()))?;
        bench.report("peer.cpu.btreemap.build", seconds, unit, "CPU (1 thread)")?;
        bench.row(
            "peer.cpu.btreemap.find",
            unit,
            &cpu,
            || Ok(picks.par_iter().map(|key| map[key]).collect()),
            is_right,
        )?;
    }
    Ok(())
}
