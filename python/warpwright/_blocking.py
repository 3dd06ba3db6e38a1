"""Blocking keys, as the numbers that the native module takes."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _texts
from ._native import is_missing

# The number of a key that matches nothing.
NO_KEY = -1


def lacks(key: Any) -> bool:
    """Return whether `key` is missing, or is a tuple with a missing part."""
    if isinstance(key, tuple):
        return any(map(lacks, key))
    if getattr(key, "is_valid", None) is False:  # A null of Arrow.
        return True
    # NaT and every kind of NaN differ from themselves.
    return is_missing(key) or (key != key) in (True, np.True_)


def distinct(keys: Any, count: int) -> tuple[list[Hashable], NDArray[np.int64]]:
    """Return the distinct `keys` of `count` strings, and the position of each key among those."""
    if isinstance(keys, str | bytes | Mapping | set | frozenset) or not isinstance(keys, Iterable):
        raise TypeError(
            f"by must have a key for each string, in order: not a {type(keys).__name__}"
        )
    if getattr(keys, "ndim", 1) != 1 or hasattr(keys, "columns"):
        raise TypeError("by must be one column: for several, pass list(zip(one, other))")
    values: list[Hashable]
    if hasattr(keys, "factorize") and keys.dtype != object:
        positions, found = keys.factorize(use_na_sentinel=False)
        values = list(found)
    elif type(keys) is np.ndarray and keys.dtype.kind in "biuf":
        found, positions = np.unique(keys, return_inverse=True)
        values = found.tolist()
    elif (factorized := _factorized(keys)) is not None:
        values, positions = factorized
    else:
        seen: dict[Hashable, int] = {}
        try:
            positions = [seen.setdefault(key, len(seen)) for key in _texts.objects(_hashable(keys))]
        except TypeError as error:
            raise TypeError(f"each key in by must be hashable: {error}") from error
        values = list(seen)
    if len(positions) != count:
        raise ValueError(f"by has {len(positions)} keys, and there are {count} strings")
    return values, np.asarray(positions, np.int64)


def _factorized(keys: Any) -> tuple[list[Hashable], Any] | None:
    """Return what `distinct` does for a column of Polars or Arrow, by that library's own hashing."""
    library = type(keys).__module__.partition(".")[0]
    if library == "polars" and not (keys.dtype.is_nested() or keys.dtype.is_object()):
        frame = keys.rename("key").to_frame().with_row_index("row")
        firsts = frame.select(sys.modules[library].col("row").first().over("key"))["row"].to_numpy()
        is_first = firsts == np.arange(len(firsts))
        values = keys.filter(is_first).to_list()
        if keys.dtype.is_temporal() and len(set(values)) < len(values):
            # Python's own times have no nanoseconds.
            values = list(keys.filter(is_first).to_numpy())
        return values, (np.cumsum(is_first) - 1)[firsts]
    if library == "pyarrow" and not keys.type.num_fields:
        from pyarrow import compute, types

        keys = keys.cast(keys.type.value_type) if types.is_dictionary(keys.type) else keys
        try:
            found = keys.unique()
            return found.to_pylist(), np.asarray(compute.index_in(keys, found))
        except NotImplementedError:  # Arrow hashes only some of its types.
            return None
    return None


def _hashable(keys: Any) -> Any:
    """Return the keys of a tensor or a masked array as a list, in which they can be hashed."""
    return keys.tolist() if np.ma.isMaskedArray(keys) or hasattr(keys, "detach") else keys


class KeyNumbers:
    """The keys of some choices. Equal keys have the same number."""

    def __init__(self, keys: Any, count: int) -> None:
        self._values, self._positions = distinct(keys, count)
        self._numbers = {key: at for at, key in enumerate(self._values) if not lacks(key)}
        self.numbers = self._number(self._values, self._positions)

    def _number(self, values: list[Hashable], positions: NDArray[np.int64]) -> NDArray[np.int64]:
        numbers = (NO_KEY if lacks(key) else self._numbers.get(key, NO_KEY) for key in values)
        return np.fromiter(numbers, np.int64, len(values))[positions]

    def of_queries(self, keys: Any, count: int) -> NDArray[np.int64]:
        """Return the numbers of the keys of `count` queries."""
        return self._number(*distinct(keys, count))

    def keys(self) -> list[Hashable]:
        """Return the key of each choice."""
        return [self._values[at] for at in self._positions.tolist()]


def numbers(keys: Any, count: int) -> NDArray[np.int64] | None:
    """Return the numbers of the keys of `count` strings, if there are keys."""
    return None if keys is None else KeyNumbers(keys, count).numbers
