//! The key distributions of the benchmark. The tests use them too.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

/// The distributions that a learned index finds hard. The `worst` rows are the slowest of these.
pub const HARD_CASES: [&str; 11] = [
    "lognormal",
    "clusters",
    "outliers",
    "ascending",
    "descending",
    "moving",
    "equal",
    "composite",
    "snowflake",
    "series",
    "digits",
];

/// Further kinds of real keys, and of awkward ones.
pub const OTHER_CASES: [&str; 8] =
    ["sensors", "orders", "words", "prices", "morton", "cantor", "inward", "bursts"];

/// `count` keys of the named distribution, in the order in which they arrive.
pub fn generate(name: &str, count: usize) -> Vec<u64> {
    let rng = &mut SmallRng::seed_from_u64(count as u64);
    let centres: Vec<u64> =
        (0..1000).map(|_| rng.random_range(1 << 40..u64::MAX - (1 << 40))).collect();
    let mut clock = 1_800_000_000_000_000_000_u64;
    let mut order = 0_u64;
    let mut line = 0;
    let mut key = |i: usize| match name {
        "uniform" | "random" => rng.random(),
        "lognormal" => ((2.0 * rng.sample::<f64, _>(StandardNormal)).exp() * 1e12) as u64,
        "clusters" => {
            let offset = rng.sample::<f64, _>(StandardNormal) * 1e6;
            centres[rng.random_range(..centres.len())].saturating_add_signed(offset as i64)
        }
        "outliers" if i % (count / 16).max(1) == 7 => u64::MAX - i as u64 + 7,
        // An odd multiplier shuffles the ids below a power of two.
        "outliers" => (i as u64).wrapping_mul(0x9E37_79B1) % count.next_power_of_two() as u64,
        "ascending" | "descending" => {
            let gap = 1 + (rng.sample::<f64, _>(Exp1) * 1000.0) as u64;
            clock = if name == "ascending" { clock + gap } else { clock - gap };
            clock
        }
        "moving" if i < count / 2 => rng.random_range(0..1 << 40),
        "moving" => rng.random_range(1 << 62..(1 << 62) + (1 << 36)),
        "equal" if rng.random_ratio(99, 100) => 1 << 33,
        "equal" => rng.random(),
        "composite" => ((i as u64 / 128) << 32) + i as u64 % 128,
        "snowflake" => {
            (1 << 60) + ((i as u64 / 200) << 22) + ((i as u64 % 200 / 50) << 12) + i as u64 % 50
        }
        "series" => ((i as u64 % 100_000) << 40) + i as u64 / 100_000,
        "digits" => u64::from_be_bytes([0; 8].map(|_| rng.random_range(b'0'..=b'9'))),
        // Some sensors report far more often than others, and readings arrive a little out of order.
        "sensors" => {
            ((3000_f64.powf(rng.random()) as u64) << 48)
                + 1000 * i as u64
                + rng.random_range(..50_000_u64)
        }
        // An order's number, and the number of one of its few lines.
        "orders" => {
            (order, line) = if rng.random_ratio(1, 12) {
                (order + rng.random_range(1..40), 0)
            } else {
                (order, line + 1)
            };
            order << 24 | line
        }
        // Up to eight letters, of which the early ones are the common ones.
        "words" => {
            let letters = [0; 8].map(|_| b'a' + 27_f64.powf(rng.random()) as u8 - 1);
            u64::from_be_bytes(letters) & u64::MAX << (8 * rng.random_range(0..3))
        }
        "prices" => {
            ((rng.sample::<f64, _>(StandardNormal) * 2.0 + 14.0).exp().round() / 100.0).to_bits()
        }
        // Points around towns, on a curve that interleaves the bits of their coordinates.
        "morton" => {
            let town = centres[1000_f64.powf(rng.random()) as usize - 1];
            let mut near = |at: u64| {
                (at as u32)
                    .saturating_add_signed((rng.sample::<f64, _>(StandardNormal) * 1e5) as i32)
            };
            let x = u64::from(near(town));
            let y = u64::from(near(town >> 32));
            (0..32).fold(0, |code, bit| code | ((x >> bit & 1) | (y >> bit & 1) << 1) << (2 * bit))
        }
        "cantor" => rng.random::<u64>() & 0x1111_3333_5555_9999,
        "inward" if i.is_multiple_of(2) => (i as u64).pow(2),
        "inward" => u64::MAX - 3 * i as u64,
        "bursts" => centres[i * 200 / count] + rng.random_range(..1_u64 << 32),
        _ => unreachable!("there is no distribution called {name}"),
    };
    (0..count).map(&mut key).collect()
}
