"""Reading the columns of a pandas, Polars or Arrow table, and making one of the same kind."""

import datetime
import numbers
import sys
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _blocking, _texts
from ._native import Texts, is_missing
from ._texts import Processor


def _library(table: Any) -> str | None:
    """Return the library whose table this is, also if it is of a subclass."""
    kinds = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}
    for library, names in kinds.items():
        module = sys.modules.get(library)
        if module and isinstance(table, tuple(getattr(module, name) for name in names)):
            return library
    return None


class Frame:
    """A table, and what messages call it."""

    def __init__(self, table: Any, title: str) -> None:
        self._library = _library(table)
        if self._library is None and not isinstance(table, Mapping):
            kind = f"{type(table).__module__.partition('.')[0]}.{type(table).__name__}"
            advice = {"dask": "use warpwright.dask", "polars.LazyFrame": "collect it first"}
            found = [f": {text}" for start, text in advice.items() if kind.startswith(start)]
            raise TypeError(
                f"{title} must be a table of pandas, Polars or Arrow, or a dict of columns, and not "
                f"a {kind}{''.join(found)}"
            )
        if self._library is None:
            table = {
                name: list(own) if isinstance(own, Iterator) else own for name, own in table.items()
            }
        self.table = table
        self.title = title
        self.names = list(
            table.column_names
            if self._library == "pyarrow"
            else table.columns
            if self._library
            else table
        )

    def column(self, name: Hashable) -> Any:
        """Return the one column that has this name."""
        if name not in self.names:
            known = ", ".join(map(repr, self.names)) or "none"
            raise ValueError(f"{self.title} has no column {name!r}: its columns are {known}")
        if (count := self.names.count(name)) > 1:
            raise ValueError(f"{self.title} has {count} columns that are named {name!r}")
        return _texts.values_of(self.table[name], f"column {name!r} of {self.title}")

    def texts(self, name: Hashable, processor: Processor, like: Texts | None = None) -> Texts:
        """Return the cells of a column, after `processor`."""
        column = self.column(name)
        try:
            return _texts.read(column, "cells", processor, like=like)
        except TypeError as error:
            cells = enumerate(_texts.objects(column))
            found = (
                one
                for one in cells
                if isinstance(one[1], numbers.Number) and not is_missing(one[1])
            )
            if (number := next(found, None)) is None:
                raise TypeError(f"in column {name!r} of {self.title}: {error}") from error
            raise TypeError(
                f"column {name!r} of {self.title} holds numbers, such as {number[1]} in row {number[0]}, "
                "and scorers compare text. Read or cast it as strings, which also keeps leading zeros; "
                "or, to compare only the rows in which it is equal, pass it as by"
            ) from error

    def counts(self, counts: Any) -> NDArray[np.uint64]:
        """Return the counts that are given as a column or its name."""
        given = np.asarray(self.column(counts) if is_name(counts) else counts)
        given = np.array(given.tolist()) if given.dtype == object else given
        if given.ndim != 1 or given.dtype.kind not in "iuf":
            raise TypeError(f"counts must be one column of whole numbers, and not of {given.dtype}")
        if len(
            wrong := np.flatnonzero(~((given >= 1) & (given < 2**63) & (given == np.floor(given))))
        ):
            raise ValueError(
                f"each count must be a whole number from 1, and that of row {wrong[0]} is {given[wrong[0]]}"
            )
        return given.astype(np.uint64)

    def like(self, columns: dict[str, NDArray[Any]]) -> Any:
        """Return a table of this kind. A NaN is a missing value."""
        if self._library is None:
            return columns
        library = sys.modules[self._library]
        if self._library == "pandas":
            return library.DataFrame(columns, copy=False)
        if self._library == "polars":
            return library.DataFrame(columns, nan_to_null=True)
        arrays = {name: library.array(own, from_pandas=True) for name, own in columns.items()}
        return (library.table if isinstance(self.table, library.Table) else library.record_batch)(
            arrays
        )


def is_name(given: Any) -> bool:
    """Return whether `given` is the name of a column, and not the column itself."""
    return isinstance(given, str | numbers.Number | datetime.date)


def _comparable(key: Any) -> Hashable:
    """Return None for a key that is missing or blank, and a date as its midnight, which is how pandas has it."""
    if _blocking.lacks(key) or isinstance(key, str | bytes) and not key.strip():
        return None
    return datetime.datetime(key.year, key.month, key.day) if type(key) is datetime.date else key


def _kind(key: Hashable) -> str:
    """Return what a key is. Keys of two kinds are never equal."""
    if isinstance(key, datetime.datetime | np.datetime64):
        return "times with a zone" if getattr(key, "tzinfo", None) else "times without a zone"
    kinds: dict[str, Any] = {"text": str, "bytes": bytes, "numbers": numbers.Number | np.bool_}
    return next((name for name, kind in kinds.items() if isinstance(key, kind)), "other objects")


def key_numbers(columns: list[Any], rows: list[int], what: str) -> list[NDArray[np.int64]]:
    """Return the number of each key of one table or of two. A key that is missing or blank has none."""
    known: dict[Hashable, int] = {None: _blocking.NO_KEY}
    numbered = []
    kinds = []
    for column, count in zip(columns, rows, strict=True):
        if hasattr(column, "columns") or not hasattr(column, "__len__"):
            raise TypeError(
                f"by takes a column or its name, and [[one, other]] for a key of several: not a {type(column).__name__}"
            )
        given, positions = _blocking.distinct(column, count)
        keys = list(map(_comparable, given))
        numbered.append(
            np.array([known.setdefault(key, len(known)) for key in keys], np.int64)[positions]
        )
        kinds.append({_kind(key) for key in keys if key is not None} if len(columns) > 1 else set())
    if all(kinds) and kinds[0].isdisjoint(kinds[-1]):
        raise TypeError(
            f"the keys in {what} are {min(kinds[0])} in one table and {min(kinds[-1])} in the other, so no two "
            "would be equal: give both the same type"
        )
    return numbered


def joint_keys(parts: list[list[NDArray[np.int64]]]) -> list[NDArray[np.int64]]:
    """Return the numbers of keys of several parts, given those of each part in each table."""
    joint = np.concatenate(parts[0])
    for part in map(np.concatenate, parts[1:]):
        numbers = np.unique(joint << 32 | part, return_inverse=True)[1]
        joint = np.where((joint < 0) | (part < 0), _blocking.NO_KEY, numbers)
    return np.split(joint, np.cumsum([len(side) for side in parts[0][:-1]], dtype=np.int64))
