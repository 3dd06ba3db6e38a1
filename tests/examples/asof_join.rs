//! The example with a kernel of its own, end to end.

use std::collections::BTreeSet;

use super::{example, feed};

#[test]
fn trades_get_the_price_in_force() {
    let times =
        Vec::from_iter((0..300_000_i64).map(|i| i * 7919 % 250_000 * 4).filter(|&time| time >= 10));
    let turnover: f64 = times.iter().map(|time| 100.0 + (time / 10 % 64) as f64 / 4.0).sum();
    let priced = times.len();
    let distinct = BTreeSet::from_iter(times).len();
    let ran = feed(&mut example("asof_join"), b"");
    assert_eq!(ran.err.starts_with("on CPU"), !cfg!(feature = "cuda"), "{ran:?}");
    assert_eq!(
        ran.output(),
        format!("priced: {priced} of 300000\nturnover: {turnover}\ndistinct times: {distinct}\n")
    );
}
