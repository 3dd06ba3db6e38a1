//! What bulk calls return. Everything stays on the device until it is asked for.

use crate::{Buffer, Element, Result, reserve};

/// A value for each query that found one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lookup<T> {
    /// Whether each query found something.
    pub found: Buffer<bool>,
    /// What it found, or zeros.
    pub values: Buffer<T>,
}

impl<T: Element> Lookup<T> {
    /// Copies the results to the host.
    pub fn to_vec(&self) -> Result<Vec<Option<T>>> {
        where_found(&self.found, self.values.to_vec()?)
    }
}

/// An entry for each query that found one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Neighbors<K, V> {
    /// Whether each query found an entry.
    pub found: Buffer<bool>,
    /// Its key, or zeros.
    pub keys: Buffer<K>,
    /// Its value, or zeros.
    pub values: Buffer<V>,
}

impl<K: Element, V: Element> Neighbors<K, V> {
    /// Copies the results to the host.
    pub fn to_vec(&self) -> Result<Vec<Option<(K, V)>>> {
        where_found(&self.found, zip(&self.keys, &self.values)?)
    }
}

/// Entries in order of key.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entries<K, V> {
    /// The keys.
    pub keys: Buffer<K>,
    /// Their values.
    pub values: Buffer<V>,
}

impl<K: Element, V: Element> Entries<K, V> {
    /// Copies the entries to the host.
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        zip(&self.keys, &self.values)
    }
}

/// The entries of a batch of ranges, end to end. A set's values are `()`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ranges<K, V = ()> {
    /// Range `i` is at `offsets[i]..offsets[i + 1]`.
    pub offsets: Buffer<u64>,
    /// The keys, in order within each range.
    pub keys: Buffer<K>,
    /// Their values.
    pub values: Buffer<V>,
}

fn zip<K: Element, V: Element>(keys: &Buffer<K>, values: &Buffer<V>) -> Result<Vec<(K, V)>> {
    let keys = keys.to_vec()?;
    let values = values.to_vec()?;
    reserve::from_fn(keys.len().min(values.len()), |i| (keys[i], values[i]))
}

fn where_found<T: Copy + Send + Sync>(
    found: &Buffer<bool>,
    items: Vec<T>,
) -> Result<Vec<Option<T>>> {
    let found = found.to_vec()?;
    reserve::from_fn(found.len().min(items.len()), |i| found[i].then_some(items[i]))
}
