//! The key distributions of the benchmark. The tests use them too.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

/// The distributions that a learned index finds hard.
pub const HARD_CASES: [&str; 7] =
    ["lognormal", "clusters", "outliers", "ascending", "descending", "moving", "equal"];

/// `count` keys of the named distribution, in the order in which they arrive.
pub fn generate(name: &str, count: usize) -> Vec<u64> {
    let rng = &mut SmallRng::seed_from_u64(count as u64);
    let centres: Vec<u64> =
        (0..1000).map(|_| rng.random_range(1 << 40..u64::MAX - (1 << 40))).collect();
    let mut clock = 1_800_000_000_000_000_000_u64;
    let mut key = |i: usize| match name {
        "uniform" => rng.random(),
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
        _ => unreachable!("there is no distribution called {name}"),
    };
    (0..count).map(&mut key).collect()
}
