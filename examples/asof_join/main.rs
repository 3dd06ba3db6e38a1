//! Joins trades to the quotes in force, and inserts them into a second map, in one kernel of its own.
//!
//! With the `cuda` feature and a GPU, `cust` launches that kernel. Otherwise the same code runs on
//! threads. docs/views.md has the recipe for `kernel.ptx`.

use std::io::Write;

use anyhow::Result;
use asof_kernel::{Quotes, Traded, price_trade};
use rayon::prelude::*;
use warpwright::Device;
use warpwright::skiplist::SkipMap;

const QUOTES: i64 = 100_000;
const TRADES: i64 = 300_000;

fn main() -> Result<()> {
    let device = if cfg!(feature = "cuda") { Device::auto() } else { Device::cpu() };
    // A quote comes every ten ticks from tick 10. Trades come in no order, and some at equal times.
    let (times, prices): (Vec<i64>, Vec<f32>) =
        (1..=QUOTES).map(|i| (10 * i, 100.0 + (i % 64) as f32 / 4.0)).unzip();
    let trades: Vec<i64> = (0..TRADES).map(|i| i * 7919 % 250_000 * 4).collect();
    let quotes = SkipMap::from_entries(&device, times, prices)?;

    let mut traded = SkipMap::new(&device)?;
    traded.reserve(trades.len())?;
    traded.fit(&trades)?;
    let prices = quotes.with_view(|quotes| {
        traded.with_view_mut(trades.len(), |traded| join(quotes, traded, &trades))
    })???;

    let priced = prices.iter().filter(|price| !price.is_nan());
    let out = &mut std::io::stdout();
    eprintln!("on {}", device.name());
    writeln!(out, "priced: {} of {TRADES}", priced.clone().count())?;
    writeln!(out, "turnover: {}", priced.map(|&price| f64::from(price)).sum::<f64>())?;
    Ok(writeln!(out, "distinct times: {}", traded.len())?)
}

fn join(quotes: Quotes, traded: Traded, trades: &[i64]) -> Result<Vec<f32>> {
    #[cfg(feature = "cuda")]
    if quotes.is_on_gpu() {
        return launch(quotes, traded, trades);
    }
    Ok(trades.par_iter().map(|&time| price_trade(quotes, traded, time)).collect())
}

#[cfg(feature = "cuda")]
fn launch(quotes: Quotes, traded: Traded, trades: &[i64]) -> Result<Vec<f32>> {
    use warpwright::cust::prelude::*;

    // This is the GPU's primary context, in which the maps are too.
    let _context = warpwright::cust::quick_init()?;
    let module = Module::from_ptx(include_str!("kernel.ptx"), &[])?;
    let kernel = module.get_function("asof_join")?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let times = DeviceBuffer::from_slice(trades)?;
    let prices = DeviceBuffer::<f32>::zeroed(trades.len())?;
    let blocks = trades.len().div_ceil(256) as u32;
    // SAFETY: the arguments are those of the kernel, and both buffers outlive it.
    unsafe {
        launch!(kernel<<<blocks, 256, 0, stream>>>(quotes, traded, times.as_device_ptr(), prices.as_device_ptr(), trades.len()))?;
    }
    stream.synchronize()?;
    Ok(prices.as_host_vec()?)
}
