//! A map or set whose types are chosen at run time.

mod column;
mod keys;
mod operand;
mod results;
mod typed;
mod values;

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use column::arrow_column;
use keys::{AsOf, Bounds};
use operand::{Operand, endpoint};
use pyo3::prelude::*;
use results::ResultArrays;
use typed::{MapChange, MapQuery, Typed};

use crate::array::Array;
use crate::device::Device;
use crate::error::Result;
use crate::threads::detached;

/// A map, and the device that it is on.
struct Placed {
    device: Device,
    typed: Box<dyn Typed>,
}

impl Placed {
    /// Returns how many keys were added or removed, and the call's arrays.
    fn change(&mut self, change: MapChange, to_host: bool) -> Result<(usize, Vec<Array>)> {
        let mut results = ResultArrays::new(&self.device, to_host);
        let count = self.typed.change(change, &mut results)?;
        Ok((count, results.arrays))
    }
}

/// A map, or without a type of values a set. Keys go in and come out as an array for each
/// part. A set's results lack the array of values.
#[pyclass(frozen, module = "warpwright._native")]
pub struct Map {
    /// It is locked only inside [`detached`], so never with the GIL or across a fork.
    placed: RwLock<Placed>,
}

impl Map {
    fn shared(&self) -> RwLockReadGuard<'_, Placed> {
        self.placed.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, Placed> {
        self.placed.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn read<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Placed) -> Result<T> + Send,
    ) -> Result<T> {
        detached(py, || {
            let mut placed = self.shared();
            if placed.typed.needs_recovery() {
                drop(placed);
                self.exclusive().change(MapChange::Recover, true)?;
                placed = self.shared();
            }
            work(&placed)
        })
    }

    fn query(&self, py: Python<'_>, query: MapQuery, to_host: bool) -> Result<Vec<Array>> {
        self.read(py, |placed| {
            let mut results = ResultArrays::new(&placed.device, to_host);
            placed.typed.query(query, &mut results)?;
            Ok(results.arrays)
        })
    }

    /// Returns how many keys were added or removed.
    fn change(&self, py: Python<'_>, change: MapChange) -> Result<usize> {
        detached(py, || Ok(self.exclusive().change(change, true)?.0))
    }
}

#[pymethods]
impl Map {
    #[new]
    fn new(py: Python<'_>, device: Device, key: Vec<String>, value: Option<&str>) -> Result<Self> {
        let typed = detached(py, || typed::new(&device, &key, value))?;
        Ok(Self { placed: RwLock::new(Placed { device, typed }) })
    }

    fn __len__(&self, py: Python<'_>) -> Result<usize> {
        self.read(py, |placed| Ok(placed.typed.count()))
    }

    fn device(&self, py: Python<'_>) -> Result<Device> {
        detached(py, || Ok(self.shared().device.clone()))
    }

    fn copy(&self, py: Python<'_>) -> Result<Self> {
        self.read(py, |Placed { device, typed }| {
            let copy = Placed { device: device.clone(), typed: typed.duplicate()? };
            Ok(Self { placed: RwLock::new(copy) })
        })
    }

    fn move_to_cpu(&self, py: Python<'_>) -> Result<()> {
        detached(py, || {
            let mut placed = self.exclusive();
            if placed.device.ordinal.is_some() {
                *placed = Placed { device: Device::cpu(), typed: placed.typed.duplicate_on_cpu()? };
            }
            Ok(())
        })
    }

    fn get(&self, py: Python<'_>, keys: Vec<Operand>, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::Get(&keys), to_host)
    }

    fn contains(&self, py: Python<'_>, keys: Vec<Operand>, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::Contains(&keys), to_host)
    }

    fn neighbors(
        &self,
        py: Python<'_>,
        keys: Vec<Operand>,
        forwards: bool,
        inclusive: bool,
        to_host: bool,
    ) -> Result<Vec<Array>> {
        let endpoint = endpoint(inclusive);
        self.query(py, MapQuery::Neighbors { keys: &keys, forwards, endpoint }, to_host)
    }

    fn asof(&self, py: Python<'_>, join: AsOf, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::AsOf(&join), to_host)
    }

    fn rank(
        &self,
        py: Python<'_>,
        keys: Vec<Operand>,
        inclusive: bool,
        to_host: bool,
    ) -> Result<Vec<Array>> {
        self.query(py, MapQuery::Rank(&keys, endpoint(inclusive)), to_host)
    }

    fn select(&self, py: Python<'_>, ranks: Operand, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::Select(&ranks), to_host)
    }

    fn range(&self, py: Python<'_>, bounds: Bounds, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::Range(&bounds), to_host)
    }

    fn range_count(&self, py: Python<'_>, bounds: Bounds, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::RangeCount(&bounds), to_host)
    }

    fn export(&self, py: Python<'_>, to_host: bool) -> Result<Vec<Array>> {
        self.query(py, MapQuery::Export, to_host)
    }

    fn insert(
        &self,
        py: Python<'_>,
        keys: Vec<Operand>,
        values: Option<Operand>,
        merge: &str,
        of_times: bool,
    ) -> Result<usize> {
        self.change(py, MapChange::Insert { keys: &keys, values: values.as_ref(), merge, of_times })
    }

    fn remove(&self, py: Python<'_>, keys: Vec<Operand>) -> Result<usize> {
        self.change(py, MapChange::Remove(&keys))
    }

    fn remove_range(&self, py: Python<'_>, bounds: Bounds) -> Result<usize> {
        self.change(py, MapChange::RemoveRange(&bounds))
    }

    fn apply(
        &self,
        py: Python<'_>,
        ops: Operand,
        keys: Vec<Operand>,
        values: Option<Operand>,
        to_host: bool,
    ) -> Result<Vec<Array>> {
        let change = MapChange::Apply { ops: &ops, keys: &keys, values: values.as_ref() };
        detached(py, || Ok(self.exclusive().change(change, to_host)?.1))
    }

    fn assign(&self, py: Python<'_>, keys: Vec<Operand>, to_host: bool) -> Result<Vec<Array>> {
        detached(py, || Ok(self.exclusive().change(MapChange::Assign(&keys), to_host)?.1))
    }

    fn next_number(&self, py: Python<'_>) -> Result<u64> {
        self.read(py, |placed| placed.typed.next_number())
    }

    fn skip_numbers_below(&self, py: Python<'_>, number: u64) -> Result<()> {
        self.change(py, MapChange::SkipNumbersBelow(number)).map(drop)
    }

    fn capacity(&self, py: Python<'_>) -> Result<usize> {
        self.read(py, |placed| Ok(placed.typed.capacity()))
    }

    fn reserve(&self, py: Python<'_>, additional: usize) -> Result<()> {
        self.change(py, MapChange::Reserve(additional)).map(drop)
    }

    fn clear(&self, py: Python<'_>) -> Result<()> {
        self.change(py, MapChange::Clear).map(drop)
    }
}
