//! The map as a table that keeps changing: row numbers, keys of two parts, as-of joins and ranks.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpwright::Buffer;
use warpwright::skiplist::{AsOfOptions, Endpoint, Pair, SkipMap};

use crate::harness::{Bench, Unit, median, median_after};
use crate::skiplist::{KEYS, Map, complements};
use fixtures::keys::{generate, mix, quotes, skewed};

const BATCH: usize = KEYS / 64;
const SYMBOLS: u64 = 5000;

pub fn run(bench: &Bench) -> Result<()> {
    assign(bench)?;
    pairs(bench)?;
    ranks(bench)
}

fn assign(bench: &Bench) -> Result<()> {
    if !bench.wants("map.assign") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let ids = skewed(KEYS);
    let on_gpu = Buffer::new(gpu, &ids)?;
    let run = || {
        let mut map = Map::new(gpu)?;
        (0..KEYS).step_by(BATCH).map(|at| map.assign(on_gpu.slice(at..at + BATCH)?)).collect()
    };
    bench.row("map.assign", Unit::rate(KEYS), gpu, run, |batches: Vec<Buffer<u64>>| {
        let rows = batches.iter().map(Buffer::to_vec).collect::<Result<Vec<_>, _>>()?;
        let mut seen = indexmap::IndexSet::new();
        Ok(ids.iter().map(|id| seen.insert_full(id).0 as u64).eq(rows.concat()))
    })
}

/// Each quote's value is its index, so quote `i + SYMBOLS` is the next of the same symbol.
fn pairs(bench: &Bench) -> Result<()> {
    if !bench.wants_group("map.pairs.") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let quotes = Vec::from_iter(quotes(SYMBOLS, KEYS).into_iter().map(Pair::from));
    let keys = Buffer::new(gpu, &quotes)?;
    let values = Buffer::new(gpu, Vec::from_iter(0..KEYS as u64))?;
    let (seconds, map) = median(|| {
        let mut map = SkipMap::new(gpu)?;
        for at in (0..KEYS).step_by(BATCH) {
            map.insert(keys.slice(at..at + BATCH)?, values.slice(at..at + BATCH)?)?;
        }
        Ok(map)
    })?;
    let is_whole = map.len() == KEYS && map.get(&keys)?.values.to_vec()? == values.to_vec()?;
    ensure!(is_whole, "map.pairs.insert gave a wrong result");
    bench.report("map.pairs.insert", seconds, Unit::rate(KEYS), &gpu.name())?;

    let symbol = |i: u64| mix(!i) % SYMBOLS;
    let trade = |i: u64| Pair::new(mix(symbol(i)), mix(i << 32) % (1000 * KEYS as u64));
    let expected = |i: usize| {
        let trade = trade(i as u64);
        let latest =
            (0..=trade.second() / 1000 / SYMBOLS).rev().map(|n| n * SYMBOLS + symbol(i as u64));
        let mut quoted = latest.filter_map(|at| Some((*quotes.get(at as usize)?, at)));
        quoted.find(|(quote, _)| *quote <= trade)
    };
    let trades = Buffer::new(gpu, Vec::from_iter((0..KEYS as u64).map(trade)))?;
    bench.row(
        "map.pairs.asof",
        Unit::rate(KEYS),
        gpu,
        || map.asof(&trades, AsOfOptions::new()),
        |matches| Ok(matches.to_vec()?.par_iter().enumerate().all(|(i, got)| *got == expected(i))),
    )
}

fn ranks(bench: &Bench) -> Result<()> {
    if !bench.wants_group("map.rank") && !bench.wants("map.select") {
        return Ok(());
    }
    let gpu = bench.gpu()?;
    let mut keys = generate("uniform", KEYS);
    let mut map = Map::from_entries(gpu, &keys, complements(&keys))?;
    keys.par_sort_unstable();
    let queries = Vec::from_iter((0..KEYS as u64).map(mix));
    let ranks: Vec<u64> =
        queries.par_iter().map(|query| keys.partition_point(|key| key < query) as u64).collect();
    let queries = Buffer::new(gpu, queries)?;
    let rank = |map: &Map| map.rank(&queries, Endpoint::Excluded);
    bench.row(
        "map.rank",
        Unit::rate(KEYS),
        gpu,
        || rank(&map),
        |got| Ok(got.to_vec()? == ranks),
    )?;

    let change = |map: &mut Map| map.insert([keys[0]], [!keys[0]]).map(drop);
    let (seconds, got) = median_after(&mut map, change, |map| rank(map))?;
    ensure!(got.to_vec()? == ranks, "map.rank.first gave a wrong result");
    bench.report("map.rank.first", seconds, Unit::rate(KEYS), &gpu.name())?;

    let expected = ranks.iter().map(|&rank| keys.get(rank as usize).map(|&key| (key, !key)));
    let ranks = Buffer::new(gpu, &ranks)?;
    bench.row(
        "map.select",
        Unit::rate(KEYS),
        gpu,
        || map.select(&ranks),
        |got| Ok(expected.eq(got.to_vec()?)),
    )
}
