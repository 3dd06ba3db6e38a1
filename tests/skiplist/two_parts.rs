//! What only keys of two parts have: their columns, their model, and their views.

use std::ops::Bound::Included;

use warpwright::skiplist::{AsOfOptions, Pair, SkipMap, SkipSet};
use warpwright::{Buffer, Device};

use crate::rig::{Rig, refusal};
use fixtures::keys::{generate, quotes};

on_every_backend!(columns_are_joined_and_split, the_model_fits_both_parts, unfit_tolerances);

fn columns_are_joined_and_split(rig: Rig) {
    let device = rig.device();
    let firsts = [-1.5_f32, 0.0, f32::MAX];
    let seconds = [i64::MIN, -1, 1 << 40];
    let keys = Buffer::zip(&device, firsts, seconds).unwrap();
    assert_eq!(keys.to_vec().unwrap(), [0, 1, 2].map(|i| Pair::new(firsts[i], seconds[i])));
    assert_eq!(keys.firsts().unwrap().to_vec().unwrap(), firsts);
    assert_eq!(keys.seconds().unwrap().to_vec().unwrap(), seconds);
    // This slice starts 12 bytes in.
    let set = SkipSet::from_keys(&device, keys.slice(1..).unwrap()).unwrap();
    assert_eq!(set.contains(&keys).unwrap().to_vec().unwrap(), [false, true, true]);
    assert_eq!(
        refusal(Buffer::zip(&device, firsts, [1_u32])),
        "expected 3 second parts, but got 1"
    );
}

/// With few first parts the second decides the slot, and with many the first does.
fn the_model_fits_both_parts(rig: Rig) {
    let len = rig.size(24_000, 1 << 20);
    let uniform = generate("uniform", len);
    let random = Vec::from_iter(uniform.iter().map(|&key| (key, !key)));
    for keys in [quotes(1, len), quotes(3, len), quotes(100, len), random] {
        let mut keys = Vec::from_iter(keys.into_iter().map(Pair::from));
        let mut set = SkipSet::new(&rig.device()).unwrap();
        keys.chunks(len / 12).for_each(|batch| _ = set.insert(batch).unwrap());
        let crowd = set.check_structure().unwrap();
        assert!(crowd <= 64, "{crowd} keys share a slot");
        keys.sort_unstable();
        assert!(set.export().unwrap().to_vec().unwrap() == keys);
    }
}

fn unfit_tolerances(rig: Rig) {
    let set = SkipSet::from_keys(&rig.device(), [Pair::new(1_u32, 1.0_f64)]).unwrap();
    let within = |most| set.asof([Pair::new(1, 1.0)], AsOfOptions::new().tolerance(most));
    for most in [-1e-300, f64::NAN, -f64::NAN] {
        assert_eq!(refusal(within(most)), "the tolerance must be a number that is at least 0");
    }
    assert_eq!(within(-0.0).unwrap().found.to_vec().unwrap(), [true]);
    let set = SkipSet::from_keys(&rig.device(), [0_i128]).unwrap();
    assert!(refusal(set.asof([0], AsOfOptions::new().tolerance(-1))).contains("at least 0"));
}

#[test]
fn a_view_takes_parts_of_any_types() {
    let key = Pair::<i32, f64>::new;
    let mut map = SkipMap::from_entries(&Device::cpu(), [key(-1, 2.5)], [1_u8]).unwrap();
    map.with_view_mut(2, |view| {
        assert_eq!([key(-1, -0.5), key(3, 0.0)].map(|key| view.insert(key, 2)), [Ok(true); 2]);
        assert_eq!(view.predecessor(Included(key(0, 0.0))), Some((key(-1, 2.5), 1)));
        assert!(view.remove(key(-1, 2.5)));
    })
    .unwrap();
    assert_eq!(map.export().unwrap().keys.to_vec().unwrap(), [key(-1, -0.5), key(3, 0.0)]);
}
