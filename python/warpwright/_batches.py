"""The arguments of one call on a map, which have one shape between them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _columns
from ._arrays import Kind
from ._columns import Column
from ._operands import Field, Operand


def split(keys: Any, count: int, name: str) -> list[tuple[Any, str]]:
    """Return the `count` parts of some keys, each with what messages call it."""
    if count == 1:
        if _has_parts(keys):
            raise TypeError(f"the keys have one part, so {name} must not be a tuple of arrays")
        return [(keys, name)]
    if not isinstance(keys, tuple) or len(keys) != 2:
        raise TypeError(f"the keys have two parts, so {name} must be a tuple of two arrays")
    return [(part, f"{name}[{index}]") for index, part in enumerate(keys)]


def read_keys(keys: Any, count: int, name: str = "keys") -> list[Column]:
    """Return a column for each of the `count` parts of some keys."""
    return [_columns.read(*part) for part in split(keys, count, name)]


def read_bounds(bounds: Any, count: int, name: str) -> list[Column | None]:
    """As `read_keys`, with None for each part that is open."""
    if bounds is None:
        return [None] * count
    parts = split(bounds, count, name)
    return [None if part is None else _columns.read(part, name) for part, name in parts]


def count_parts(keys: Any, key_dtype: Any) -> int:
    """Return how many parts the keys of a new map have."""
    parts = key_dtype if isinstance(key_dtype, tuple) else keys if _has_parts(keys) else None
    if parts is not None and len(parts) != 2:
        raise TypeError(f"a tuple stands for a key of two parts, not of {len(parts)}")
    return 1 if parts is None else 2


def _has_parts(keys: Any) -> bool:
    """A tuple of scalars is a list of keys, as it is to NumPy."""
    return isinstance(keys, tuple) and any(map(_is_array, keys))


def _is_array(given: Any) -> bool:
    has_length = hasattr(given, "__len__") and not isinstance(given, str | bytes)
    return bool(getattr(given, "ndim", has_length))


class Batch:
    """The shape of some columns, and the kind of their results. A scalar stands for every item."""

    def __init__(self, keys: Sequence[Column | None], *others: Column | None) -> None:
        given = [column for column in [*keys, *others] if column is not None]
        arrays = [column for column in given if column.shape]
        self.shape = arrays[0].shape if arrays else ()
        self.len = math.prod(self.shape)
        for column in arrays:
            if column.shape != self.shape:
                raise _mismatch(column, self.shape)
        self.is_on_gpu = any(not column.kind.is_host for column in given)
        kinds = [column.kind for column in keys if column is not None] or [Kind()]
        # A GPU's array decides before a tensor on the host, and that before anything else.
        self.kind = min(kinds, key=lambda kind: (kind.is_host, kind.library == "numpy"))

    def operand(self, field: Field, column: Column, **roles: bool) -> Operand:
        """Return a column as an operand for `field`; see `Field.operand` for the `roles`."""
        operand = field.operand(column, **roles)
        return operand._replace(repeats=self.len) if column.shape != self.shape else operand

    def operands(self, fields: list[Field], parts: list[Column], **roles: bool) -> list[Operand]:
        """The same for each part of some keys."""
        pairs = zip(fields, parts, strict=True)
        return [self.operand(field, part, **roles) for field, part in pairs]

    def bounds(
        self, fields: list[Field], parts: Sequence[Column | None], side: int
    ) -> list[Operand]:
        """The same for bounds. An open part is below all keys if `side` is -1, and above if it is 1."""
        beyond = Operand(np.array([side * math.inf]), np.array([side], np.int8), self.len)
        return [
            beyond if part is None else self.operand(field, part, is_bound=True)
            for field, part in zip(fields, parts, strict=True)
        ]


def _mismatch(column: Column, shape: tuple[int, ...]) -> ValueError:
    if len(shape) == len(column.shape) == 1:
        return ValueError(f"expected {shape[0]} {column.name}, but got {column.shape[0]}")
    return ValueError(f"expected {column.name} of the shape {shape}, but got {column.shape}")
