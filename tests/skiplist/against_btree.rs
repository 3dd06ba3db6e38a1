//! Seeded sequences of every operation agree with `BTreeMap`, for every key type.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use rand::RngExt;
use rand::rngs::SmallRng;
use warpwright::skiplist::{
    AsOfOptions, Direction, Endpoint, Heights, Key, KeyPart, Merge, Op, Pair, RangeOptions,
    SkipMap, SkipOptions, SkipSet,
};
use warpwright::{Buffer, Device};

use crate::rig::{Rig, refusal, rng};

on_every_backend!(
    unsigned_keys,
    signed_keys,
    float_keys,
    wide_integers,
    two_part_keys,
    random_heights,
    the_set,
    unequal_inputs
);

trait TestKey: Key + Debug {
    fn special(rng: &mut SmallRng) -> Self;
    fn order(&self, other: &Self) -> Ordering;
    fn small(n: i32) -> Self;
    /// A number that grows with the distance, or `None` if the first parts differ.
    fn gap(self, other: Self) -> Option<u128>;
    /// A tolerance of `n`, and its gap.
    fn tolerance(n: i32) -> (Self::Last, u128);
}

macro_rules! test_keys {
    ($($key:ident $order:ident $gap:ident [$($special:expr),*];)*) => {$(
        impl TestKey for $key {
            fn special(rng: &mut SmallRng) -> Self {
                let all = [$key::MIN, $key::MAX, $($special),*];
                all[rng.random_range(..all.len())]
            }

            fn order(&self, other: &Self) -> Ordering {
                self.$order(other)
            }

            fn small(n: i32) -> Self {
                n as $key
            }

            fn gap(self, other: Self) -> Option<u128> {
                Some(if self.order(&other).is_eq() { 0 } else { $gap!(self, other) })
            }

            fn tolerance(n: i32) -> (Self, u128) {
                (Self::small(n), Self::small(n).gap(Self::small(0)).unwrap())
            }
        }
    )*};
}

macro_rules! exact {
    ($a:expr, $b:expr) => {
        u128::from($a.abs_diff($b))
    };
}

macro_rules! rounded {
    ($a:expr, $b:expr) => {
        if ($a - $b).is_nan() { u128::MAX } else { ($a - $b).abs().to_bits().into() }
    };
}

test_keys! {
    u32 cmp exact [1, 1 << 31];
    u64 cmp exact [1, 1 << 63, (1 << 53) + 1];
    u128 cmp exact [1, 1 << 64, (1 << 64) - 1, 1 << 127];
    i32 cmp exact [0, -1];
    i64 cmp exact [0, -1];
    i128 cmp exact [0, -1, 1 << 64, -1 << 64];
    f32 total_cmp rounded [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
    f64 total_cmp rounded [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324];
}

impl<A: TestKey + KeyPart, B: TestKey + KeyPart> TestKey for Pair<A, B> {
    fn special(rng: &mut SmallRng) -> Self {
        Pair::new(A::special(rng), B::special(rng))
    }

    fn order(&self, other: &Self) -> Ordering {
        self.first().order(&other.first()).then(self.second().order(&other.second()))
    }

    fn small(n: i32) -> Self {
        Pair::new(A::small(n % 5), B::small(n))
    }

    fn gap(self, other: Self) -> Option<u128> {
        self.second().gap(other.second()).filter(|_| self.first().order(&other.first()).is_eq())
    }

    fn tolerance(n: i32) -> (B, u128) {
        (B::small(n), B::tolerance(n).1)
    }
}

#[derive(Clone, Copy, Debug)]
struct OrderedKey<K>(K);

impl<K: TestKey> Ord for OrderedKey<K> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.order(&other.0)
    }
}

impl<K: TestKey> PartialOrd for OrderedKey<K> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K: TestKey> PartialEq for OrderedKey<K> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<K: TestKey> Eq for OrderedKey<K> {}

struct Twins<K: TestKey> {
    map: SkipMap<K, u32>,
    tree: BTreeMap<OrderedKey<K>, u32>,
    rng: SmallRng,
    batch: usize,
    /// The least number above every value that the map has held since it was cleared.
    next_number: u64,
}

fn ordered<K>(entry: (K, u32)) -> (OrderedKey<K>, u32) {
    (OrderedKey(entry.0), entry.1)
}

fn copied<K: Copy>(entry: (&K, &u32)) -> (K, u32) {
    (*entry.0, *entry.1)
}

/// The starts and the ends of some ranges.
fn bounds<K>(keys: &[K]) -> (&[K], &[K]) {
    keys[..keys.len().min(24) / 2 * 2].split_at(keys.len().min(24) / 2)
}

impl<K: TestKey> Twins<K> {
    fn keys(&mut self) -> Vec<K> {
        let rng = &mut self.rng;
        let present = self.tree.keys().collect::<Vec<_>>();
        let len = rng.random_range(..self.batch) >> (rng.random_range(0..2) * 5);
        let style = rng.random_range(0..5);
        let start = rng.random_range(-20_000..20_000);
        let key = |i: usize| match (style, rng.random_range(0..20)) {
            (_, 0) => K::special(rng),
            (0, _) => K::small(start + i as i32),
            (1, _) => K::small(rng.random_range(-40..40)),
            (2 | 3, _) if !present.is_empty() => present[rng.random_range(..present.len())].0,
            _ => bytemuck::pod_read_unaligned(&rng.random::<[u8; 16]>()[..size_of::<K>()]),
        };
        (0..len).map(key).collect()
    }

    fn change(&mut self) {
        let keys = self.keys();
        let count = |outcomes: &[bool]| outcomes.iter().filter(|&&outcome| outcome).count();
        match self.rng.random_range(0..36) {
            kind @ 0..10 => {
                let values: Vec<u32> = keys.iter().map(|_| self.rng.random()).collect();
                self.hold(values.iter().copied());
                let added: Vec<bool> = keys
                    .iter()
                    .zip(&values)
                    .map(|(&k, &v)| self.tree.insert(OrderedKey(k), v).is_none())
                    .collect();
                if kind % 2 == 0 {
                    let keys = Buffer::new(self.map.device(), keys).unwrap();
                    assert_eq!(self.map.insert(&keys, &values).unwrap(), count(&added));
                } else {
                    assert_eq!(
                        self.map.insert_with_outcomes(&keys, &values).unwrap().to_vec().unwrap(),
                        added
                    );
                }
            }
            kind @ 10..17 => {
                let removed: Vec<bool> =
                    keys.iter().map(|&key| self.tree.remove(&OrderedKey(key)).is_some()).collect();
                if kind % 2 == 0 {
                    assert_eq!(self.map.remove(&keys).unwrap(), count(&removed));
                } else {
                    assert_eq!(
                        self.map.remove_with_outcomes(&keys).unwrap().to_vec().unwrap(),
                        removed
                    );
                }
            }
            17 => self.map.fit(&keys).unwrap(),
            18 => self.map.compact().unwrap(),
            19 => self.map = self.map.try_clone().unwrap(),
            kind @ 20..24 => self.apply(keys, kind > 20),
            kind @ 24..28 => self.merge(&keys, kind - 24),
            kind @ 28..31 => self.remove_ranges(&keys, [1, 40, 700][kind - 28]),
            31..35 => self.assign(&keys),
            _ => {
                self.next_number = 0;
                self.map.clear().unwrap();
                self.tree.clear();
            }
        }
        self.hold(self.tree.values().copied().max());
        assert_eq!(self.map.next_number().unwrap(), self.next_number);
    }

    fn hold(&mut self, values: impl IntoIterator<Item = u32>) {
        let above = values.into_iter().map(|value| u64::from(value) + 1);
        self.next_number = above.fold(self.next_number, u64::max);
    }

    /// Values near the greatest leave too few numbers, and the call must then change nothing.
    fn assign(&mut self, keys: &[K]) {
        let mut next = self.next_number;
        let mut tree = self.tree.clone();
        let mut number = |key: &K| {
            *tree.entry(OrderedKey(*key)).or_insert_with(|| {
                next += 1;
                (next - 1) as u32
            })
        };
        let expected = Vec::from_iter(keys.iter().map(&mut number));
        if next > 1 << 32 {
            return assert!(refusal(self.map.assign(keys)).starts_with("the last row number is"));
        }
        assert_eq!(self.map.assign(keys).unwrap().to_vec().unwrap(), expected);
        self.tree = tree;
        self.next_number = next;
    }

    fn apply(&mut self, mut keys: Vec<K>, in_order: bool) {
        if !in_order {
            keys.sort_by(K::order);
            keys.dedup_by(|a, b| a.order(b).is_eq());
        }
        let step = |_| {
            (
                [Op::Get, Op::Insert, Op::Remove][self.rng.random_range(0..3)],
                self.rng.random::<u32>(),
            )
        };
        let (ops, values): (Vec<_>, Vec<_>) = keys.iter().map(step).unzip();
        self.hold((0..keys.len()).filter(|&i| ops[i] == Op::Insert).map(|i| values[i]));
        let expected = (0..keys.len()).map(|i| match ops[i] {
            Op::Get => self.tree.get(&OrderedKey(keys[i])).copied(),
            Op::Insert => self.tree.insert(OrderedKey(keys[i]), values[i]).and(Some(0)),
            _ => self.tree.remove(&OrderedKey(keys[i])).and(Some(0)),
        });
        let seen = match in_order {
            true => self.map.apply(&ops, &keys, &values),
            false => self.map.apply_unordered(&ops, &keys, &values),
        };
        assert_eq!(seen.unwrap().to_vec().unwrap(), Vec::from_iter(expected));
    }

    fn merge(&mut self, keys: &[K], kind: usize) {
        let rule = [|old, _| old, |old, new| old + new, u32::min, u32::max][kind];
        let before = self.tree.len();
        let mut values = Vec::new();
        for &key in keys {
            // A sum comes close to the greatest value, and never passes it.
            let present = self.tree.get(&OrderedKey(key)).filter(|_| kind == 1);
            let new = self.rng.random_range(0..=u32::MAX - present.unwrap_or(&0));
            self.tree
                .entry(OrderedKey(key))
                .and_modify(|old| *old = rule(*old, new))
                .or_insert(new);
            values.push(new);
        }
        let merge = [Merge::KEEP, Merge::ADD, Merge::MIN, Merge::MAX][kind];
        assert_eq!(self.map.insert_with(keys, values, merge).unwrap(), self.tree.len() - before);
    }

    fn remove_ranges(&mut self, keys: &[K], limit: usize) {
        let (starts, ends) = bounds(keys);
        let descending = self.rng.random();
        let within =
            |(&start, &end)| self.range(start, Excluded(OrderedKey(end)), descending, limit);
        let taken = Vec::from_iter(starts.iter().zip(ends).flat_map(within));
        let before = self.tree.len();
        taken.iter().for_each(|(key, _)| _ = self.tree.remove(key));
        let options = RangeOptions::new().limit(limit).descending(descending);
        assert_eq!(self.map.remove_range(starts, ends, options).unwrap(), before - self.tree.len());
    }

    fn range(
        &self,
        start: K,
        end: Bound<OrderedKey<K>>,
        descending: bool,
        limit: usize,
    ) -> Vec<(OrderedKey<K>, u32)> {
        let (Included(last) | Excluded(last)) = end else { unreachable!() };
        let within = (OrderedKey(start) <= last)
            .then(|| self.tree.range((Included(OrderedKey(start)), end)));
        let within = within.into_iter().flatten().map(copied);
        if descending { within.rev().take(limit).collect() } else { within.take(limit).collect() }
    }

    fn compare(&mut self) {
        let keys = self.keys();
        let map = &self.map;
        let tree = &self.tree;
        map.check_structure().unwrap();
        assert_eq!(map.len(), tree.len());
        assert!(
            map.export()
                .unwrap()
                .to_vec()
                .unwrap()
                .into_iter()
                .map(ordered)
                .eq(tree.iter().map(copied))
        );
        assert_eq!(map.first().unwrap().map(ordered), tree.first_key_value().map(copied));
        assert_eq!(map.last().unwrap().map(ordered), tree.last_key_value().map(copied));
        let values: Vec<_> = keys.iter().map(|&key| tree.get(&OrderedKey(key)).copied()).collect();
        assert_eq!(map.get(&keys).unwrap().to_vec().unwrap(), values);
        assert!(
            map.contains(&keys)
                .unwrap()
                .to_vec()
                .unwrap()
                .into_iter()
                .eq(values.iter().map(Option::is_some))
        );
        self.compare_ordered(&keys, Endpoint::Included, Included);
        self.compare_ordered(&keys, Endpoint::Excluded, Excluded);
        self.compare_ranks(&keys);
    }

    fn compare_ranks(&self, keys: &[K]) {
        let sorted = Vec::from_iter(self.tree.iter().map(copied));
        let rank = |key: &K| sorted.partition_point(|entry| entry.0 < OrderedKey(*key)) as u64;
        let below = Vec::from_iter(keys.iter().map(rank));
        assert_eq!(self.map.rank(keys, Endpoint::Excluded).unwrap().to_vec().unwrap(), below);
        let up_to =
            |(key, below): (&K, &u64)| below + u64::from(self.tree.contains_key(&OrderedKey(*key)));
        let ranks = self.map.rank(keys, Endpoint::Included).unwrap().to_vec().unwrap();
        assert!(ranks.into_iter().eq(keys.iter().zip(&below).map(up_to)));

        let ranks = [&below[..], &[0, sorted.len() as u64, u64::MAX]].concat();
        let entries = self.map.select(&ranks).unwrap().to_vec().unwrap();
        let expected = ranks.iter().map(|&rank| sorted.get(rank as usize).copied());
        assert!(entries.into_iter().map(|entry| entry.map(ordered)).eq(expected));
    }

    /// `before` and `after` are the neighbours of the keys, which have been compared already.
    fn compare_asof(
        &self,
        keys: &[K],
        endpoint: Endpoint,
        before: &[Option<(K, u32)>],
        after: &[Option<(K, u32)>],
    ) {
        let tolerance = [None, Some(0), Some(5), Some(3000)][keys.len() % 4].map(K::tolerance);
        let options = AsOfOptions::new().endpoint(endpoint);
        let options = tolerance.map_or(options, |tolerance| options.tolerance(tolerance.0));
        for (direction, sides) in [
            (Direction::Backward, &[before][..]),
            (Direction::Forward, &[after]),
            (Direction::Nearest, &[before, after]),
        ] {
            let matches = self.map.asof(keys, options.direction(direction)).unwrap();
            for (i, matched) in matches.to_vec().unwrap().into_iter().enumerate() {
                let with_gap = |entry: (K, u32)| Some((keys[i].gap(entry.0)?, ordered(entry)));
                let nearest = sides.iter().filter_map(|side| with_gap(side[i]?)).min();
                let expected =
                    nearest.filter(|(gap, _)| tolerance.is_none_or(|most| *gap <= most.1));
                assert_eq!(matched.map(ordered), expected.map(|(_, entry)| entry), "{:?}", keys[i]);
            }
        }
    }

    fn compare_ordered(
        &self,
        keys: &[K],
        endpoint: Endpoint,
        bound: fn(OrderedKey<K>) -> Bound<OrderedKey<K>>,
    ) {
        let map = &self.map;
        let tree = &self.tree;
        let after = map.successor(keys, endpoint).unwrap().to_vec().unwrap();
        let before = map.predecessor(keys, endpoint).unwrap().to_vec().unwrap();
        for (i, &key) in keys.iter().enumerate() {
            assert_eq!(
                after[i].map(ordered),
                tree.range((bound(OrderedKey(key)), Unbounded)).next().map(copied)
            );
            assert_eq!(
                before[i].map(ordered),
                tree.range((Unbounded, bound(OrderedKey(key)))).next_back().map(copied)
            );
        }
        self.compare_asof(keys, endpoint, &before, &after);

        let (starts, ends) = bounds(keys);
        for limit in [5, 300, usize::MAX] {
            let descending = (keys.len() + limit % 2).is_multiple_of(2);
            let options = RangeOptions::new().end(endpoint).limit(limit).descending(descending);
            let ranges = map.range(starts, ends, options).unwrap();
            let counts = map.range_count(starts, ends, options).unwrap();
            let offsets = ranges.offsets.to_vec().unwrap();
            let counts = counts.to_vec().unwrap();
            let entries: Vec<_> = ranges
                .keys
                .to_vec()
                .unwrap()
                .into_iter()
                .zip(ranges.values.to_vec().unwrap())
                .map(ordered)
                .collect();
            for (i, (&start, &end)) in starts.iter().zip(ends).enumerate() {
                let expected = self.range(start, bound(OrderedKey(end)), descending, limit);
                assert_eq!(entries[offsets[i] as usize..offsets[i + 1] as usize], expected);
                assert_eq!(counts[i], expected.len() as u64);
            }
        }
    }
}

fn run<K: TestKey>(rig: Rig, seed: u64, heights: Heights) {
    let map = SkipMap::<K, u32>::with_options(&rig.device(), SkipOptions::new().heights(heights))
        .unwrap();
    let mut twins = Twins {
        map,
        tree: BTreeMap::new(),
        rng: rng(seed),
        next_number: 0,
        batch: rig.size(3000, 30_000),
    };
    twins.compare();
    for _ in 0..rig.size(36, 60) {
        twins.change();
        twins.compare();
    }
}

fn unsigned_keys(rig: Rig) {
    run::<u32>(rig, 1, Heights::Learned);
    run::<u64>(rig, 2, Heights::Learned);
}

fn signed_keys(rig: Rig) {
    run::<i32>(rig, 3, Heights::Learned);
    run::<i64>(rig, 4, Heights::Learned);
}

fn float_keys(rig: Rig) {
    run::<f32>(rig, 5, Heights::Learned);
    run::<f64>(rig, 6, Heights::Learned);
}

fn wide_integers(rig: Rig) {
    run::<u128>(rig, 8, Heights::Learned);
    run::<i128>(rig, 9, Heights::Random);
}

fn two_part_keys(rig: Rig) {
    run::<Pair<u32, i64>>(rig, 10, Heights::Learned);
    run::<Pair<i64, f64>>(rig, 11, Heights::Learned);
    run::<Pair<f64, i32>>(rig, 12, Heights::Learned);
}

fn random_heights(rig: Rig) {
    run::<u64>(rig, 7, Heights::Random);
}

fn the_set(rig: Rig) {
    let mut set = SkipSet::from_keys(&rig.device(), [u64::MAX, 0, 5, 5, 9]).unwrap();
    assert_eq!(
        set.insert_with_outcomes([7, 5, 7]).unwrap().to_vec().unwrap(),
        [true, false, false]
    );
    assert_eq!(
        set.remove_with_outcomes([9, 9, 1]).unwrap().to_vec().unwrap(),
        [true, false, false]
    );
    assert_eq!(set.export().unwrap().to_vec().unwrap(), [0, 5, 7, u64::MAX]);
    assert_eq!(
        (set.first().unwrap(), set.last().unwrap(), set.len()),
        (Some(0), Some(u64::MAX), 4)
    );
    assert_eq!(
        set.successor([5, u64::MAX], Endpoint::Excluded).unwrap().to_vec().unwrap(),
        [Some(7), None]
    );
    assert_eq!(
        set.predecessor([5, 0], Endpoint::Excluded).unwrap().to_vec().unwrap(),
        [Some(0), None]
    );
    assert_eq!(
        set.range([5], [u64::MAX], RangeOptions::new()).unwrap().keys.to_vec().unwrap(),
        [5, 7]
    );
    let inclusive = RangeOptions::new().end(Endpoint::Included);
    assert_eq!(set.range_count([5], [u64::MAX], inclusive).unwrap().to_vec().unwrap(), [3]);
    assert_eq!(set.rank([7], Endpoint::Excluded).unwrap().to_vec().unwrap(), [2]);
    assert_eq!(set.select([1, 4]).unwrap().to_vec().unwrap(), [Some(5), None]);
    let nearest = AsOfOptions::new().direction(Direction::Nearest);
    assert_eq!(set.asof([3, 6], nearest).unwrap().to_vec().unwrap(), [Some(5); 2]);
}

fn unequal_inputs(rig: Rig) {
    let device: Device = rig.device();
    let mut map = SkipMap::<u32, u32>::new(&device).unwrap();
    assert_eq!(refusal(map.insert([1, 2], [1])), "expected 2 values, but got 1");
    assert_eq!(refusal(map.apply([], [1], [1])), "expected 1 operations, but got 0");
    assert_eq!(
        refusal(map.range([1], [], RangeOptions::new())),
        "expected 1 range ends, but got 0"
    );
    assert!(map.is_empty());
}
