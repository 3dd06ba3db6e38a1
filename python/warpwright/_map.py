"""The ordered map and set."""

import contextlib
import copy
import enum
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn, Self, TypeVar

import numpy as np

from . import _arrays, _columns, _devices, _native
from ._arrays import Kind
from ._devices import DeviceLike
from ._operands import Field, Operand

_Result = TypeVar("_Result")
_Container = TypeVar("_Container", bound="_Ordered")

_OPERATIONS = Field(np.dtype(np.uint8), None)


def _no_truth(result: object) -> NoReturn:
    """Refuse the truth of a result, which as a tuple would be true even if it found nothing."""
    raise TypeError(f"{type(result).__name__} is neither true nor false: test one of its arrays")


class Op(enum.IntEnum):
    """One operation of a batch for `apply`."""

    GET = 0
    INSERT = 1
    REMOVE = 2


class Lookup(NamedTuple):
    """For each query, whether it found a key, and that key's value or 0. A set has no values."""

    found: Any
    values: Any

    def __bool__(self) -> NoReturn:
        _no_truth(self)


class Neighbors(NamedTuple):
    """For each query, whether it found an entry, and that entry or zeros."""

    found: Any
    keys: Any
    values: Any

    def __bool__(self) -> NoReturn:
        _no_truth(self)


class Entries(NamedTuple):
    """Entries in order of key."""

    keys: Any
    values: Any

    def __bool__(self) -> NoReturn:
        _no_truth(self)


class Ranges(NamedTuple):
    """The entries of range `i` are those from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Any
    keys: Any
    values: Any

    def __bool__(self) -> NoReturn:
        _no_truth(self)


class Bounds(NamedTuple):
    """A batch of ranges."""

    starts: Operand
    ends: Operand
    include_end: bool
    limit: int | None
    descending: bool


class _Ordered:
    """What a map and a set share."""

    def _open(self, key: Field, value: Field | None, device: DeviceLike) -> None:
        self._key = key
        self._value = value
        # Whether it moves to the CPU when its GPU is full.
        self._may_move = device is None
        stored = None if value is None else value.stored
        self._map = _devices.run(device, lambda chosen: _native.Map(chosen, key.stored, stored))

    @property
    def key_dtype(self) -> np.dtype[Any]:
        """The type of the keys."""
        return self._key.dtype

    @property
    def device(self) -> str:
        """Where it lives: "cpu" or "cuda:N"."""
        return _devices.label(self._map.device())

    def __len__(self) -> int:
        return len(self._map)

    def __contains__(self, key: Any) -> bool:
        return bool(self.contains([key])[0])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} {self.key_dtype} keys on {self.device}>"

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _map=self._call(self._map.copy))
        twin._key = copy.copy(self._key)
        twin._value = copy.copy(self._value)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        entries = zip(self._export(None), self._fields(), strict=False)
        columns = [(array.view(array.dtype.str), field.has_zone) for array, field in entries]
        return restore, (type(self), columns, self.device, self._may_move)

    def copy(self) -> Self:
        """Return a copy on the same device."""
        return copy.copy(self)

    def _fields(self) -> list[Field]:
        return [self._key] if self._value is None else [self._key, self._value]

    def _call(self, work: Callable[[], _Result], *inputs: Any) -> _Result:
        """Do `work`, which reads `inputs`. If the GPU is full, make room or move, and do it again."""
        if any(_arrays.kind_of(given).gpu is not None for given in inputs):
            self._may_move = False
        try:
            return _devices.making_room(work)
        except _native.DeviceMemoryError:
            if not self._may_move:
                raise
        self._map.move_to_cpu()
        return work()

    @contextlib.contextmanager
    def _storing(self) -> Iterator[None]:
        """Surround a call that may store times. If it stores none, their zone decides nothing."""
        undecided = [field for field in self._fields() if field.is_time and field.has_zone is None]
        is_stored = False
        try:
            yield
            is_stored = bool(undecided) and len(self) > 0
        finally:
            for field in [] if is_stored else undecided:
                field.has_zone = None

    def _entry_operands(self, keys: Any, values: Any) -> tuple[Operand, Operand | None]:
        key_operand = self._key.operand(keys, "keys", is_stored=True)
        if self._value is None:
            return key_operand, None
        return key_operand, self._value.operand(values, "values", is_stored=True, is_value=True)

    def _bounds(
        self, starts: Any, ends: Any, include_end: bool, limit: int | None, descending: bool
    ) -> Bounds:
        if limit is not None and (limit := min(operator.index(limit), sys.maxsize)) < 0:
            raise ValueError(f"limit must be None or at least 0, not {limit}")
        starts = self._key.operand(starts, "starts", is_bound=True)
        ends = self._key.operand(ends, "ends", is_bound=True)
        return Bounds(starts, ends, bool(include_end), limit, bool(descending))

    def _values(self, kind: Kind, values: _native.Array | None) -> Any:
        return self._value and values and kind.take(values, self._value.dtype)

    def _entries(
        self, kind: Kind, keys: _native.Array, values: _native.Array | None = None
    ) -> Entries:
        return Entries(kind.take(keys, self.key_dtype), self._values(kind, values))

    def _lookup(
        self, kind: Kind, found: _native.Array, values: _native.Array | None = None
    ) -> Lookup:
        return Lookup(kind.take(found), self._values(kind, values))

    def _insert(self, keys: Any, values: Any, merge: str) -> int:
        of_times = self._value is not None and self._value.is_time
        with self._storing():
            return self._call(
                lambda: self._map.insert(*self._entry_operands(keys, values), merge, of_times),
                keys,
                values,
            )

    def _apply(self, ops: Any, keys: Any, values: Any) -> Lookup:
        kind = _arrays.kind_of(keys)
        codes = _OPERATIONS.operand(_arrays.to_host(ops), "ops")
        with self._storing():
            arrays = self._call(
                lambda: self._map.apply(codes, *self._entry_operands(keys, values), kind.is_host),
                keys,
                values,
            )
        return self._lookup(kind, *arrays)

    def _export(self, like: Any) -> Entries:
        kind = _arrays.kind_of(like)
        if kind.gpu not in (None, self._map.device().ordinal):
            raise ValueError(f"like is on another device than {self.device}")
        return self._entries(kind, *self._call(lambda: self._map.export(kind.is_host), like))

    def _neighbors(self, keys: Any, forwards: bool, inclusive: bool) -> Neighbors:
        kind = _arrays.kind_of(keys)

        def find() -> list[_native.Array]:
            queries = self._key.operand(keys, "keys", is_bound=True)
            return self._map.neighbors(queries, forwards, bool(inclusive), kind.is_host)

        found, *entries = self._call(find, keys)
        return Neighbors(kind.take(found), *self._entries(kind, *entries))

    def contains(self, keys: Any) -> Any:
        """Return whether each key is present."""
        kind = _arrays.kind_of(keys)
        arrays = self._call(
            lambda: self._map.contains(self._key.operand(keys, "keys"), kind.is_host), keys
        )
        return kind.take(arrays[0])

    def remove(self, keys: Any) -> int:
        """Remove the keys, and return how many were present."""
        return self._call(lambda: self._map.remove(self._key.operand(keys, "keys")), keys)

    def clear(self) -> None:
        """Remove every key."""
        self._call(self._map.clear)

    def predecessor(self, keys: Any, *, inclusive: bool = True) -> Neighbors:
        """Return the entry with the greatest key up to each of `keys`: an as-of join.

        A query may be finer than the map's keys, beyond their type, or infinite.
        """
        return self._neighbors(keys, False, inclusive)

    def successor(self, keys: Any, *, inclusive: bool = True) -> Neighbors:
        """Return the entry with the least key from each of `keys` on, which may be any numbers."""
        return self._neighbors(keys, True, inclusive)

    def range(
        self,
        starts: Any,
        ends: Any,
        *,
        include_end: bool = False,
        limit: int | None = None,
        descending: bool = False,
    ) -> Ranges:
        """Return the entries from each start to its end: at most `limit` of each, in order.

        A bound may be finer than the map's keys, beyond their type, or infinite.
        """
        kind = _arrays.kind_of(starts)

        def find() -> list[_native.Array]:
            bounds = self._bounds(starts, ends, include_end, limit, descending)
            return self._map.range(bounds, kind.is_host)

        offsets, *entries = self._call(find, starts, ends)
        return Ranges(kind.take(offsets), *self._entries(kind, *entries))

    def range_count(
        self, starts: Any, ends: Any, *, include_end: bool = False, limit: int | None = None
    ) -> Any:
        """Return how many entries each range has."""
        kind = _arrays.kind_of(starts)

        def count() -> list[_native.Array]:
            bounds = self._bounds(starts, ends, include_end, limit, False)
            return self._map.range_count(bounds, kind.is_host)

        return kind.take(self._call(count, starts, ends)[0])

    def remove_range(
        self,
        starts: Any,
        ends: Any,
        *,
        include_end: bool = False,
        limit: int | None = None,
        descending: bool = False,
    ) -> int:
        """Remove the entries that `range` would return, and return how many there were."""

        def remove() -> int:
            bounds = self._bounds(starts, ends, include_end, limit, descending)
            return self._map.remove_range(bounds)

        return self._call(remove, starts, ends)


class SkipMap(_Ordered):
    """An ordered map of numbers or times, whose calls take whole arrays or columns.

    Results are of the kind of the keys that were asked about, and on their device. The types are
    those of `keys` and `values`, or int64. The map lives on `device`: by default that of `keys` if
    they are on a GPU, and otherwise a GPU if there is one with room.
    """

    _value: Field

    def __init__(
        self,
        keys: Any = None,
        values: Any = None,
        *,
        key_dtype: Any = None,
        value_dtype: Any = None,
        device: DeviceLike = None,
    ) -> None:
        if (keys is None) != (values is None):
            raise TypeError("keys and values go together; a SkipSet has keys alone")
        if keys is not None:
            keys = _columns.read(keys, "keys")
            values = _columns.read(values, "values")
        key = Field.choose(key_dtype, keys, "key")
        value = Field.choose(value_dtype, values, "value")
        self._open(key, value, _arrays.kind_of(keys).gpu if device is None else device)
        if keys is not None:
            self.insert(keys, values)

    @property
    def value_dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self._value.dtype

    def insert(self, keys: Any, values: Any, *, merge: str = "replace") -> int:
        """Insert the entries as if one by one, and return how many keys are new.

        `merge` says what becomes of a key's present value: "replace", "keep", "add", "min" or "max".
        A sum of integers that overflows raises `OverflowError`, and changes nothing.
        """
        if merge == "add" and self.value_dtype.kind == "M":
            raise TypeError(f"values of type {self.value_dtype} cannot be added to each other")
        return self._insert(keys, values, merge)

    def get(self, keys: Any) -> Lookup:
        """Return the value of each key."""
        kind = _arrays.kind_of(keys)
        arrays = self._call(
            lambda: self._map.get(self._key.operand(keys, "keys"), kind.is_host), keys
        )
        return self._lookup(kind, *arrays)

    def apply(self, ops: Any, keys: Any, values: Any) -> Lookup:
        """Do a batch of `Op` in order, and return whether each found its key, and what each GET saw."""
        return self._apply(ops, keys, values)

    def items(self, like: Any = None) -> Entries:
        """Return every entry, in arrays of NumPy or of the kind of `like`."""
        return self._export(like)


class SkipSet(_Ordered):
    """An ordered set of numbers or times: a `SkipMap` whose results have None for their values."""

    def __init__(
        self, keys: Any = None, *, key_dtype: Any = None, device: DeviceLike = None
    ) -> None:
        if keys is not None:
            keys = _columns.read(keys, "keys")
        key = Field.choose(key_dtype, keys, "key")
        self._open(key, None, _arrays.kind_of(keys).gpu if device is None else device)
        if keys is not None:
            self.insert(keys)

    def insert(self, keys: Any) -> int:
        """Insert the keys, and return how many are new."""
        return self._insert(keys, None, "replace")

    def apply(self, ops: Any, keys: Any) -> Any:
        """Do a batch of `Op` in order, and return whether each found its key before it acted."""
        return self._apply(ops, keys, None).found

    def keys(self, like: Any = None) -> Any:
        """Return every key in order, in an array of NumPy or of the kind of `like`."""
        return self._export(like).keys


def restore(
    cls: type[_Container], columns: list[tuple[Any, bool | None]], device: str, may_move: bool
) -> _Container:
    """Load a pickle. Version 2 of the stored format is a call of this function, by this name.

    `columns` has the keys and, for a map, the values, each with whether its times have a zone. If
    `device` is a GPU that is absent or full, the default device takes its place.
    """
    arrays = [array for array, _ in columns]
    ordered = object.__new__(cls)

    def load(place: str | None) -> None:
        key, *value = (Field(array.dtype, None) for array in arrays)
        ordered._open(key, value[0] if value else None, place)
        ordered._insert(arrays[0], arrays[1] if value else None, "replace")

    try:
        load(device)
        ordered._may_move = may_move
    except (RuntimeError, _native.DeviceMemoryError):
        load(None)
    for field, (_, has_zone) in zip(ordered._fields(), columns, strict=True):
        field.has_zone = has_zone
    return ordered
