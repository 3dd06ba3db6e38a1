//! Inserts that merge, for every type of value.

use std::collections::BTreeMap;

use rand::RngExt;
use warpwright::skiplist::{Merge, Number, SkipMap, Value};
use warpwright::{Device, Error};

use crate::rig::{Rig, public_data, rng};

on_every_backend!(
    integers,
    a_sum_that_overflows_changes_nothing,
    only_the_final_sum_has_to_fit,
    every_shape_of_reduction_tree,
    a_float_sum_keeps_its_precision,
    a_float_sum_depends_only_on_its_own_values,
    special_floats,
    any_value_can_be_kept,
);

/// Some keys come thousands of times and most once, in two batches.
fn check<V: Value>(rig: Rig, merge: Merge<V>, rule: impl Fn(V, V) -> V, value: impl Fn(u64) -> V) {
    let mut map = SkipMap::new(&rig.device()).unwrap();
    let mut tree = BTreeMap::new();
    let rng = &mut rng(7);
    for len in [rig.size(700, 200_000), rig.size(1500, 50_000), 0] {
        let entry = |_| (2000_f64.powf(rng.random::<f64>().powi(2)) as u32, value(rng.random()));
        let (keys, values): (Vec<_>, Vec<_>) = (0..len).map(entry).unzip();
        for (&key, &new) in keys.iter().zip(&values) {
            tree.entry(key).and_modify(|old| *old = rule(*old, new)).or_insert(new);
        }
        map.insert_with(keys, values, merge).unwrap();
    }
    let entries = map.export().unwrap();
    let values = Vec::from_iter(tree.values().copied());
    assert!(entries.keys.to_vec().unwrap().iter().eq(tree.keys()));
    let bytes = |values: &[V]| bytemuck::cast_slice::<V, u8>(values).to_vec();
    assert!(
        bytes(&entries.values.to_vec().unwrap()) == bytes(&values),
        "{merge:?} of {}",
        std::any::type_name::<V>()
    );
}

fn any_bits<V: Value>(bits: u64) -> V {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<V>()])
}

fn check_extremes<V: Number + Ord>(rig: Rig) {
    check(rig, Merge::MIN, V::min, any_bits);
    check(rig, Merge::MAX, V::max, any_bits);
}

fn integers(rig: Rig) {
    check_extremes::<u8>(rig);
    check_extremes::<i16>(rig);
    check_extremes::<i32>(rig);
    check_extremes::<u64>(rig);
    check_extremes::<i64>(rig);
    check(rig, Merge::ADD, |a, b| a + b, |bits| bits as i32 >> 20);
    check(rig, Merge::ADD, |a, b| a + b, |bits| bits >> 20);
    check(rig, Merge::ADD, |a, b| a + b, |bits| bits as i64 >> 20);
}

/// The value of a key that has `present`, after `values` are merged with it.
fn merged<V: Value>(
    device: &Device,
    merge: Merge<V>,
    present: V,
    values: &[V],
) -> warpwright::Result<V> {
    let mut map = SkipMap::from_entries(device, [7_u32], [present])?;
    map.insert_with(vec![7; values.len()], values, merge)?;
    Ok(map.first()?.expect("the key is present").1)
}

fn a_sum_that_overflows_changes_nothing(rig: Rig) {
    let device = &rig.device();
    let mut map = SkipMap::from_entries(device, [1_u32, 2], [i32::MAX, i32::MIN]).unwrap();
    let error = map.insert_with([9, 2, 1, 2], [5, 0, 1, -1], Merge::ADD).unwrap_err();
    assert!(matches!(error, Error::Overflow { index: 1, .. }), "{error}");
    assert_eq!(map.export().unwrap().to_vec().unwrap(), [(1, i32::MAX), (2, i32::MIN)]);

    assert!(merged(device, Merge::ADD, 0_u8, &[1; 256]).is_err());
    assert!(merged(device, Merge::ADD, 0_i16, &[-128; 257]).is_err());
    // Each of these sums is 0 modulo 2^64.
    assert!(merged(device, Merge::ADD, u64::MAX, &[1]).is_err());
    assert!(merged(device, Merge::ADD, 0, &[i64::MIN; 600]).is_err());
}

fn only_the_final_sum_has_to_fit(rig: Rig) {
    let device = &rig.device();
    assert_eq!(merged(device, Merge::ADD, 0_u8, &[1; 255]), Ok(255));
    assert_eq!(merged(device, Merge::ADD, 0_i16, &[-128; 256]), Ok(i16::MIN));
    let there_and_back = [[i64::MAX; 300], [-i64::MAX; 300]].concat();
    assert_eq!(merged(device, Merge::ADD, i64::MAX, &there_and_back), Ok(i64::MAX));
}

/// Keys with as many values as fill a level of the tree, or one more or less, at many offsets.
fn every_shape_of_reduction_tree(rig: Rig) {
    let counts = [1, 16, 17, 15, 32, 33, 255, 256, 257, 4096, 2, 4097, 512, 17, 17].repeat(2);
    let keys = (0_u64..).zip(counts).flat_map(|(key, count)| std::iter::repeat_n(key, count));
    let keys = Vec::from_iter(keys);
    let values = Vec::from_iter((0..keys.len() as u64).map(|i| i * i));
    let mut sums = BTreeMap::new();
    keys.iter().zip(&values).for_each(|(&key, value)| *sums.entry(key).or_insert(0) += value);
    let mut map = SkipMap::new(&rig.device()).unwrap();
    map.insert_with(keys, values, Merge::ADD).unwrap();
    assert_eq!(map.export().unwrap().to_vec().unwrap(), Vec::from_iter(sums));
}

fn a_float_sum_keeps_its_precision(rig: Rig) {
    let device = &rig.device();
    let ones = vec![1.0_f32; rig.size(1000, 17_000_000)];
    let expected = 16_777_216.0 + ones.len() as f32;
    assert_eq!(merged(device, Merge::ADD, 16_777_216.0, &ones), Ok(expected));
    assert_eq!(merged(device, Merge::ADD, 1e100, &[1.0, -1e100, 0.5]), Ok(1.5));
    assert_eq!(merged(device, Merge::ADD, f32::MAX, &[f32::MAX, -f32::MAX]), Ok(f32::MAX));

    // These are integers, so 128 bits hold their exact sum.
    let rng = &mut rng(3);
    let draw = |_| (rng.random::<i64>() >> rng.random_range(0..60)) as f64;
    let values = Vec::from_iter((0..rig.size(5000, 1 << 22)).map(draw));
    let exact: i128 = values.iter().map(|&value| value as i128).sum();
    assert_eq!(merged(device, Merge::ADD, 0.0, &values), Ok(exact as f64));
}

/// The values cancel over such a range that the order of the additions shows in their sum.
fn a_float_sum_depends_only_on_its_own_values(rig: Rig) {
    let rng = &mut rng(4);
    let draw = |_| rng.random::<f64>() * 10_f64.powi(rng.random_range(-99..99));
    let mut values = Vec::from_iter((0..rig.size(700, 100_000)).map(draw));
    values.extend(values.clone().into_iter().map(|value| -value));
    let alone = merged(&Device::cpu(), Merge::ADD, 0.0, &values).unwrap();
    for others in [0, 1, 100] {
        let mut map = SkipMap::from_entries(&rig.device(), [7_u32], [0.0]).unwrap();
        let keys = [vec![7; values.len()], vec![3; others]].concat();
        map.insert_with(keys, [&values, &values[..others]].concat(), Merge::ADD).unwrap();
        assert_eq!(map.last().unwrap().unwrap().1.to_bits(), alone.to_bits());
    }
}

fn special_floats(rig: Rig) {
    let device = &rig.device();
    let bits =
        |merge, present, values: &[f32]| merged(device, merge, present, values).unwrap().to_bits();
    for merge in [Merge::ADD, Merge::MIN, Merge::MAX] {
        for nan in [f32::NAN, -f32::NAN, f32::from_bits(0x7F80_0001)] {
            assert_eq!(bits(merge, nan, &[1.0]), 0x7FC0_0000);
            assert_eq!(bits(merge, 1.0, &[[2.0; 40], [nan; 40]].concat()), 0x7FC0_0000);
        }
    }
    assert_eq!(bits(Merge::ADD, f32::INFINITY, &[1.0, 2.0]), f32::INFINITY.to_bits());
    assert_eq!(bits(Merge::ADD, f32::INFINITY, &[f32::NEG_INFINITY]), 0x7FC0_0000);
    assert_eq!(bits(Merge::ADD, -0.0, &[-0.0]), (-0.0_f32).to_bits());
    check(rig, Merge::ADD, |a, b| a + b, |bits| f32::from_bits(bits as u32 >> 27));
    check(rig, Merge::MIN, f32::min, |bits| bits as i32 as f32);
    check(rig, Merge::MAX, f64::max, |bits| bits as i64 as f64);
}

fn any_value_can_be_kept(rig: Rig) {
    check::<[u8; 3]>(rig, Merge::KEEP, |old, _| old, any_bits);
}

#[test]
#[ignore = "needs the public data"]
fn the_32_mers_of_a_chromosome() {
    let text = std::fs::read_to_string(public_data("sequences/chr1m.fa")).unwrap();
    let bases = text
        .lines()
        .skip(1)
        .flat_map(str::bytes)
        .map(|base| b"ACGT".iter().position(|&b| b == base.to_ascii_uppercase()).unwrap());
    let shift_in = |mer: &mut u64, base| {
        *mer = *mer << 2 | base as u64;
        Some(*mer)
    };
    let mers: Vec<u64> = bases.scan(0, shift_in).skip(31).collect();
    for device in [warpwright::Device::cpu(), warpwright::Device::auto()] {
        let mut counts = SkipMap::new(&device).unwrap();
        for mers in mers.chunks(300_000) {
            counts.insert_with(mers, vec![1_u32; mers.len()], Merge::ADD).unwrap();
        }
        let total: u32 = counts.export().unwrap().values.to_vec().unwrap().iter().sum();
        assert_eq!((total, counts.len()), (999_969, 997_082));
    }
}
