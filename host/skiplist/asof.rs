//! The as-of join, and its options.

use gpu_kernels::primitives::column::Encoding;
use gpu_kernels::primitives::key_column::KeyFormat;
use gpu_kernels::primitives::word::Word;
use gpu_kernels::skiplist::asof::{AsOfJoin, distance};
use gpu_kernels::view;

use super::key::{Key, Value};
use super::map::SkipMap;
use super::options::Endpoint;
use super::results::Neighbors;
use crate::{Error, Input, Result};

/// Where an as-of join looks for a query's match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// At the greatest key up to the query.
    #[default]
    Backward,
    /// At the least key from the query on.
    Forward,
    /// At the nearer of those two. Of two that are as near, the smaller wins.
    Nearest,
}

/// How to make an as-of join. `T` is the key's [last part](Key::Last).
#[derive(Clone, Copy, Debug)]
pub struct AsOfOptions<T> {
    direction: Direction,
    tolerance: Option<T>,
    endpoint: Endpoint,
}

impl<T> Default for AsOfOptions<T> {
    fn default() -> Self {
        Self { direction: Direction::Backward, tolerance: None, endpoint: Endpoint::Included }
    }
}

impl<T> AsOfOptions<T> {
    /// Backward, at any distance, and an equal key matches.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the direction.
    pub fn direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }

    /// Lets only keys match that are at most so far from their query. The distance of integers is exact,
    /// and that of floats is their difference, rounded to their type.
    pub fn tolerance(mut self, tolerance: T) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// Chooses whether a key that equals its query matches.
    pub fn endpoint(mut self, endpoint: Endpoint) -> Self {
        self.endpoint = endpoint;
        self
    }
}

/// A tolerance as a [`distance`].
fn greatest_distance<T: view::Key, W: Word>(tolerance: T) -> Result<W> {
    let zero = T::zeroed().encode();
    let encoded = tolerance.encode();
    let greatest = distance(T::FORMAT, encoded, zero);
    let last = T::FORMAT.low;
    let is_nan =
        last.encoding == Encoding::Float && last.float(last.decode(encoded.low())).is_nan();
    // The float -0.0 is below 0.0 in the order of keys, but at no distance from it.
    if is_nan || encoded < zero && greatest != Word::ZERO {
        return Err(Error::invalid("the tolerance must be a number that is at least 0"));
    }
    Ok(W::join(greatest.high(), greatest.low()))
}

impl<K: Key, V: Value> SkipMap<K, V> {
    /// For each key, the entry before it, after it or nearest to it, as `pandas.merge_asof` finds it. With
    /// [keys of two parts](super::Pair), only an entry with the same first part matches.
    ///
    /// ```
    /// # use warpwright::{Device, skiplist::{AsOfOptions, Pair, SkipMap}};
    /// let quotes = [(1_u32, 10_i64), (2, 20)].map(Pair::from);
    /// let prices = SkipMap::from_entries(&Device::auto(), quotes, [1.5_f32, 2.5])?;
    /// let trades = [(1, 12), (1, 99), (2, 15)].map(Pair::from);
    /// let matches = prices.asof(trades, AsOfOptions::new().tolerance(5))?;
    /// assert_eq!(matches.to_vec()?, [Some((quotes[0], 1.5)), None, None]);
    /// # Ok::<(), warpwright::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A tolerance must not be negative or NaN.
    pub fn asof(
        &self,
        keys: impl Input<K>,
        options: AsOfOptions<K::Last>,
    ) -> Result<Neighbors<K, V>> {
        self.asof_as(keys, options, K::FORMAT)
    }

    /// As [`asof`](Self::asof), in a map whose keys are the words of keys of another `format`. `T` is
    /// their last part if that is a float, and otherwise any integer.
    #[doc(hidden)]
    pub fn asof_as<T: view::Key>(
        &self,
        keys: impl Input<K>,
        options: AsOfOptions<T>,
        format: KeyFormat,
    ) -> Result<Neighbors<K, V>> {
        let tolerance = options.tolerance.map_or(Ok(Word::MAX), greatest_distance)?;
        self.with_keys(keys, |list, keys| {
            let matches = Neighbors::unfilled(list.device(), keys.len())?;
            let join = AsOfJoin {
                list: list.view(),
                keys: keys.column(),
                answers: matches.answers(),
                tolerance,
                format,
                looks_back: options.direction != Direction::Forward,
                looks_ahead: options.direction != Direction::Backward,
                inclusive: options.endpoint == Endpoint::Included,
            };
            // SAFETY: the list is borrowed, and there is a result for each key.
            unsafe { list.device().for_each_with_table(keys.len(), join) }.map(|()| matches)
        })
    }
}
