"""The ordered map and set."""

import contextlib
import copy
import enum
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, Self, TypeVar

import numpy as np

from . import _arrays, _batches, _columns, _devices, _native, _state
from ._arrays import Kind
from ._batches import Batch
from ._columns import Column
from ._devices import DeviceLike
from ._operands import Field, Operand

_Result = TypeVar("_Result")
_Container = TypeVar("_Container", bound="_Ordered")

_OPERATIONS = Field(np.dtype(np.uint8), None)
_RANKS = Field(np.dtype(np.uint64), None)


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

    starts: list[Operand]
    ends: list[Operand]
    include_end: bool
    limit: int | None
    descending: bool


class AsOf(NamedTuple):
    """The queries of an as-of join."""

    keys: list[Operand]
    direction: str
    tolerance: Operand | None
    inclusive: bool


def _count(given: Any, name: str) -> int:
    """Return a number of entries. One above `sys.maxsize` means the same as that."""
    if (count := operator.index(given)) < 0:
        raise ValueError(f"{name} must be at least 0, not {count}")
    return min(count, sys.maxsize)


class _Ordered:
    """What a map and a set share."""

    # The name of its state dict's format.
    _FORMAT: str
    _HAS_VALUES: bool

    def _create(
        self,
        keys: Any,
        key_dtype: Any,
        values: Column | None,
        value: Field | None,
        device: DeviceLike,
    ) -> None:
        count = _batches.count_parts(keys, key_dtype)
        parts = None if keys is None else _batches.read_keys(keys, count)
        chosen = key_dtype if isinstance(key_dtype, tuple) else [key_dtype] * count
        key = [Field.choose(chosen[i], parts[i] if parts else None, "key") for i in range(count)]
        self._open(key, value, Batch(parts or []).kind.gpu if device is None else device)
        if parts is not None:
            self._insert(parts, values, "replace")

    def _open(self, key: list[Field], value: Field | None, device: DeviceLike) -> None:
        self._key = key
        self._value = value
        # Whether it moves to the CPU when its GPU is full.
        self._may_move = device is None
        parts = [field.stored for field in key]
        stored = None if value is None else value.stored
        self._map = _devices.run(device, lambda chosen: _native.Map(chosen, parts, stored))

    @property
    def key_dtype(self) -> Any:
        """The type of the keys, or a tuple of those of their two parts."""
        return self._as_key([field.dtype for field in self._key])

    @property
    def device(self) -> str:
        """Where it lives: "cpu" or "cuda:N"."""
        return _devices.label(self._map.device())

    @property
    def capacity(self) -> int:
        """How many entries it can hold before it grows."""
        return self._map.capacity()

    def __len__(self) -> int:
        return len(self._map)

    def __contains__(self, key: Any) -> bool:
        found = self.contains(key)
        if found.ndim:
            raise TypeError("`in` takes one key: call contains for many")
        return bool(found)

    def __repr__(self) -> str:
        types = ", ".join(str(field.dtype) for field in self._key)
        key = types if len(self._key) == 1 else f"({types})"
        return f"<{type(self).__name__} of {len(self)} {key} keys on {self.device}>"

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _map=self._call(self._map.copy))
        twin._key = [copy.copy(field) for field in self._key]
        twin._value = copy.copy(self._value)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        columns, next_number = self._contents()
        return restore, (type(self), columns, self.device, self._may_move, next_number)

    def copy(self) -> Self:
        """Return a copy on the same device."""
        return copy.copy(self)

    def state_dict(self) -> dict[str, Any]:
        """Return the contents as tensors on the CPU and plain values, for `torch.save`."""
        return _state.write(self._FORMAT, self._contents(), self._HAS_VALUES)

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any], *, device: DeviceLike = None) -> Self:
        """Return what `state_dict` was called on, on `device` or else on the default device."""
        contents = _state.read(cls._FORMAT, state, cls._HAS_VALUES)
        ordered = cls._from_contents(contents, device)
        if len(ordered) != len(contents.columns[0][0]):
            raise ValueError("the state dict is damaged: some of its keys are equal")
        return ordered

    def _contents(self) -> _state.Contents:
        arrays = self._call(lambda: self._map.export(True))
        columns = [
            (Kind().take(array, np.dtype(field.dtype.str)), field.has_zone)
            for array, field in zip(arrays, self._fields(), strict=True)
        ]
        has_numbers = self._value is not None and self._value.dtype.kind in "iu"
        return _state.Contents(columns, self._call(self._map.next_number) if has_numbers else None)

    @classmethod
    def _from_contents(cls, contents: _state.Contents, device: DeviceLike) -> Self:
        ordered = object.__new__(cls)
        columns = [_columns.read(array, "stored items") for array, _ in contents.columns]
        key = [Field(column.items.dtype, None) for column in columns]
        ordered._open(key, key.pop() if cls._HAS_VALUES else None, device)
        ordered._insert(columns, columns.pop() if cls._HAS_VALUES else None, "replace")
        for field, (_, has_zone) in zip(ordered._fields(), contents.columns, strict=True):
            field.has_zone = has_zone
        if contents.next_number is not None:
            ordered._map.skip_numbers_below(contents.next_number)
        return ordered

    def _fields(self) -> list[Field]:
        return self._key if self._value is None else [*self._key, self._value]

    def _call(self, work: Callable[[], _Result], batch: Batch | None = None) -> _Result:
        """Do `work`, which reads `batch`. If the GPU is full, make room or move, and do it again."""
        if batch is not None and batch.is_on_gpu:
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

    def _read(self, keys: Any) -> list[Column]:
        return _batches.read_keys(keys, len(self._key))

    def _query(
        self, keys: Any, ask: Callable[[list[Operand], bool], _Result], **roles: bool
    ) -> tuple[Batch, _Result]:
        """Call `ask` with the operands of `keys`, and with whether its results go to the host."""
        parts = self._read(keys)
        batch = Batch(parts)
        return batch, self._call(
            lambda: ask(batch.operands(self._key, parts, **roles), batch.kind.is_host), batch
        )

    def _query_ranges(
        self,
        ask: Callable[[Bounds, bool], _Result],
        starts: Any,
        ends: Any,
        include_end: bool,
        limit: int | None,
        descending: bool,
    ) -> tuple[Batch, _Result]:
        """As `_query`, for a batch of ranges."""
        most = None if limit is None else _count(limit, "limit")
        lower = _batches.read_bounds(starts, len(self._key), "starts")
        upper = _batches.read_bounds(ends, len(self._key), "ends")
        are_arrays = any(part is not None and part.shape for part in lower)
        batch = Batch(lower, *upper) if are_arrays else Batch(lower + upper)

        def work() -> _Result:
            firsts = batch.bounds(self._key, lower, -1)
            lasts = batch.bounds(self._key, upper, 1)
            return ask(
                Bounds(firsts, lasts, bool(include_end), most, bool(descending)), batch.kind.is_host
            )

        return batch, self._call(work, batch)

    def _entry_operands(
        self, batch: Batch, parts: list[Column], values: Column | None
    ) -> tuple[list[Operand], Operand | None]:
        keys = batch.operands(self._key, parts, is_stored=True)
        if self._value is None or values is None:
            return keys, None
        return keys, batch.operand(self._value, values, is_stored=True, is_value=True)

    def _as_key(self, parts: list[Any]) -> Any:
        return parts[0] if len(parts) == 1 else tuple(parts)

    def _entries(
        self, kind: Kind, arrays: list[_native.Array], shape: tuple[int, ...] | None = None
    ) -> Entries:
        """Return the entries that `arrays` start with."""
        taken = [
            kind.take(array, field.dtype, shape)
            for field, array in zip(self._fields(), arrays, strict=False)
        ]
        values = None if self._value is None else taken.pop()
        return Entries(self._as_key(taken), values)

    def _lookup(self, batch: Batch, arrays: list[_native.Array]) -> Lookup:
        values = self._value and batch.kind.take(arrays[0], self._value.dtype, batch.shape)
        return Lookup(batch.kind.take(arrays[-1], None, batch.shape), values)

    def _neighbors(self, batch: Batch, arrays: list[_native.Array]) -> Neighbors:
        found = batch.kind.take(arrays[-1], None, batch.shape)
        return Neighbors(found, *self._entries(batch.kind, arrays, batch.shape))

    def _insert(self, parts: list[Column], values: Column | None, merge: str) -> int:
        of_times = self._value is not None and self._value.is_time
        batch = Batch(parts, values)
        with self._storing():
            return self._call(
                lambda: self._map.insert(
                    *self._entry_operands(batch, parts, values), merge, of_times
                ),
                batch,
            )

    def _apply(self, ops: Any, keys: Any, values: Column | None) -> Lookup:
        parts = self._read(keys)
        codes = _columns.read(ops, "ops")
        batch = Batch(parts, codes, values)

        def work() -> list[_native.Array]:
            entries = self._entry_operands(batch, parts, values)
            return self._map.apply(batch.operand(_OPERATIONS, codes), *entries, batch.kind.is_host)

        with self._storing():
            arrays = self._call(work, batch)
        return self._lookup(batch, arrays)

    def _export(self, like: Any) -> Entries:
        kind = _arrays.kind_of(like[0] if isinstance(like, tuple) and like else like)
        if kind.gpu not in (None, self._map.device().ordinal):
            raise ValueError(f"like is on another device than {self.device}")
        self._may_move &= kind.is_host
        return self._entries(kind, self._call(lambda: self._map.export(kind.is_host)))

    def _end(self, is_last: bool) -> tuple[Any, Any] | None:
        """Return the first entry or the last, as scalars of NumPy."""
        _, keys, values = self.range(limit=1, descending=is_last)
        parts = keys if isinstance(keys, tuple) else [keys]
        if not len(parts[0]):
            return None
        return self._as_key([part[0] for part in parts]), None if values is None else values[0]

    def contains(self, keys: Any) -> Any:
        """Return whether each key is present."""
        batch, (found,) = self._query(keys, self._map.contains)
        return batch.kind.take(found, None, batch.shape)

    def remove(self, keys: Any) -> int:
        """Remove the keys, and return how many were present."""
        return self._query(keys, lambda parts, _: self._map.remove(parts))[1]

    def reserve(self, additional: int) -> None:
        """Grow now, if it must, to hold `additional` more entries."""
        count = _count(additional, "additional")
        self._call(lambda: self._map.reserve(count))

    def clear(self) -> None:
        """Remove every key."""
        self._call(self._map.clear)

    def predecessor(self, keys: Any, *, inclusive: bool = True) -> Neighbors:
        """Return the entry with the greatest key up to each of `keys`.

        A query may be finer than the map's keys, beyond their type, or infinite.
        """
        return self._next_to(keys, False, bool(inclusive))

    def successor(self, keys: Any, *, inclusive: bool = True) -> Neighbors:
        """Return the entry with the least key from each of `keys` on, which may be any numbers."""
        return self._next_to(keys, True, bool(inclusive))

    def _next_to(self, keys: Any, forwards: bool, inclusive: bool) -> Neighbors:
        def ask(parts: list[Operand], to_host: bool) -> list[_native.Array]:
            return self._map.neighbors(parts, forwards, inclusive, to_host)

        return self._neighbors(*self._query(keys, ask, is_bound=True))

    def asof(
        self,
        keys: Any,
        *,
        direction: str = "backward",
        tolerance: Any = None,
        inclusive: bool = True,
    ) -> Neighbors:
        """Return the match of each key as `pandas.merge_asof` finds it, with `by` as a key's first part.

        `direction` is "backward", "forward" or "nearest". A match is at most `tolerance` away, which
        for times is a duration. Unless it is `inclusive`, an equal key does not match.
        """
        most = self._key[-1].tolerance(tolerance)

        def ask(parts: list[Operand], to_host: bool) -> list[_native.Array]:
            return self._map.asof(AsOf(parts, str(direction), most, bool(inclusive)), to_host)

        return self._neighbors(*self._query(keys, ask))

    def rank(self, keys: Any, *, inclusive: bool = False) -> Any:
        """Return how many entries are below each of `keys`, or up to it. They may be any numbers.

        The first `rank` or `select` after a change indexes all entries.
        """

        def ask(parts: list[Operand], to_host: bool) -> list[_native.Array]:
            return self._map.rank(parts, bool(inclusive), to_host)

        batch, (ranks,) = self._query(keys, ask, is_bound=True)
        return batch.kind.take(ranks, None, batch.shape)

    def select(self, ranks: Any) -> Neighbors:
        """Return the entry that has each of `ranks` entries below it, if there is one."""
        column = _columns.read(ranks, "ranks")
        batch = Batch([column])
        arrays = self._call(
            lambda: self._map.select(batch.operand(_RANKS, column), batch.kind.is_host), batch
        )
        return self._neighbors(batch, arrays)

    def range(
        self,
        starts: Any = None,
        ends: Any = None,
        *,
        include_end: bool = False,
        limit: int | None = None,
        descending: bool = False,
    ) -> Ranges:
        """Return the entries from each start to its end: at most `limit` of each, in order.

        A bound may be finer than the map's keys, beyond their type, or infinite. None leaves it
        open, or one of its two parts.
        """
        batch, arrays = self._query_ranges(
            self._map.range, starts, ends, include_end, limit, descending
        )
        return Ranges(batch.kind.take(arrays[-1]), *self._entries(batch.kind, arrays))

    def range_count(
        self,
        starts: Any = None,
        ends: Any = None,
        *,
        include_end: bool = False,
        limit: int | None = None,
    ) -> Any:
        """Return how many entries each range has."""
        batch, (counts,) = self._query_ranges(
            self._map.range_count, starts, ends, include_end, limit, False
        )
        return batch.kind.take(counts, None, batch.shape)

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

        def remove(bounds: Bounds, _: bool) -> int:
            return self._map.remove_range(bounds)

        return self._query_ranges(remove, starts, ends, include_end, limit, descending)[1]


class SkipMap(_Ordered):
    """An ordered map of numbers or times, whose calls take whole arrays or columns.

    Keys of two parts are a tuple of two arrays. Results have the shape and the kind of the keys that
    were asked about, and are on their device. The types are those of `keys` and `values`, or int64.
    The map lives on `device`: by default that of `keys` if they are on a GPU, and otherwise a GPU if
    there is one with room.
    """

    _FORMAT = "warpwright.SkipMap"
    _HAS_VALUES = True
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
        column = None if values is None else _columns.read(values, "values")
        self._create(keys, key_dtype, column, Field.choose(value_dtype, column, "value"), device)

    @property
    def value_dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self._value.dtype

    @property
    def next_number(self) -> int:
        """The number that `assign` gives to the next new key, and so the rows that a table needs."""
        self._check_row_numbers()
        return self._call(self._map.next_number)

    def _check_row_numbers(self) -> None:
        if self.value_dtype.kind not in "iu":
            raise TypeError(f"row numbers need values that are integers, not {self.value_dtype}")

    def insert(self, keys: Any, values: Any, *, merge: str = "replace") -> int:
        """Insert the entries as if one by one, and return how many keys are new.

        `merge` says what becomes of a key's present value: "replace", "keep", "add", "min" or "max".
        A sum of integers that overflows raises `OverflowError`, and changes nothing.
        """
        if merge == "add" and self.value_dtype.kind == "M":
            raise TypeError(f"values of type {self.value_dtype} cannot be added to each other")
        return self._insert(self._read(keys), _columns.read(values, "values"), merge)

    def assign(self, keys: Any) -> Any:
        """Return the value of each key. New keys get the next numbers, in order of first occurrence.

        The numbers start at 0, or above every value that the map has held since `clear`.
        """
        self._check_row_numbers()
        with self._storing():
            batch, (numbers,) = self._query(keys, self._map.assign, is_stored=True)
        return batch.kind.take(numbers, None, batch.shape)

    def get(self, keys: Any) -> Lookup:
        """Return the value of each key."""
        return self._lookup(*self._query(keys, self._map.get))

    def apply(self, ops: Any, keys: Any, values: Any) -> Lookup:
        """Do a batch of `Op` in order, and return whether each found its key, and what each GET saw."""
        return self._apply(ops, keys, _columns.read(values, "values"))

    def items(self, like: Any = None) -> Entries:
        """Return every entry, in arrays of NumPy or of the kind of `like`."""
        return self._export(like)

    def first(self) -> tuple[Any, Any] | None:
        """Return the least key and its value, or None if the map is empty."""
        return self._end(False)

    def last(self) -> tuple[Any, Any] | None:
        """Return the greatest key and its value, or None if the map is empty."""
        return self._end(True)


class SkipSet(_Ordered):
    """An ordered set of numbers or times: a `SkipMap` whose results have None for their values."""

    _FORMAT = "warpwright.SkipSet"
    _HAS_VALUES = False

    def __init__(
        self, keys: Any = None, *, key_dtype: Any = None, device: DeviceLike = None
    ) -> None:
        self._create(keys, key_dtype, None, None, device)

    def insert(self, keys: Any) -> int:
        """Insert the keys, and return how many are new."""
        return self._insert(self._read(keys), None, "replace")

    def apply(self, ops: Any, keys: Any) -> Any:
        """Do a batch of `Op` in order, and return whether each found its key before it acted."""
        return self._apply(ops, keys, None).found

    def keys(self, like: Any = None) -> Any:
        """Return every key in order, in an array of NumPy or of the kind of `like`."""
        return self._export(like).keys

    def first(self) -> Any:
        """Return the least key, or None if the set is empty."""
        return (entry := self._end(False)) and entry[0]

    def last(self) -> Any:
        """Return the greatest key, or None if the set is empty."""
        return (entry := self._end(True)) and entry[0]


def restore(
    cls: type[_Container],
    columns: list[_state.StoredColumn],
    device: str,
    may_move: bool,
    next_number: int | None,
) -> _Container:
    """Load a pickle. Version 2 of the stored format is a call of this function, by this name.

    If `device` is a GPU that is absent or full, the default device takes its place.
    """
    contents = _state.Contents(columns, next_number)
    try:
        ordered = cls._from_contents(contents, device)
    except (RuntimeError, _native.DeviceMemoryError):
        return cls._from_contents(contents, None)
    ordered._may_move = may_move
    return ordered
