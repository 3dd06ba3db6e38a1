"""The types of a map's keys and values, and turning its input into what the native module takes.

The crate converts between types of numbers, on the map's device. Only what no such type holds is
converted here: times, and Python's own integers, decimals and fractions.
"""

import decimal
import fractions
import math
import sys
from typing import Any, NamedTuple

import numpy as np

from . import _arrays, _columns, _times
from ._columns import Column

_STORED = ("int32", "int64", "uint32", "uint64", "float32", "float64")
_NUMBERS = int | float | decimal.Decimal | fractions.Fraction | np.longdouble


class Operand(NamedTuple):
    """Numbers of any type, lent for one call."""

    numbers: Any
    # None, or int8: 1 where the true number is just above the given one, and -1 where just below.
    residuals: Any = None
    # If it is one number that stands for many: how many.
    repeats: int | None = None


class Field:
    """The type of a map's values, or that of its keys or of one of their parts."""

    def __init__(self, dtype: np.dtype[Any], has_zone: bool | None) -> None:
        self._dtype = np.dtype(dtype.str).newbyteorder("=")
        # Whether its times have a zone. It is None until the first ones are inserted.
        self.has_zone = has_zone

    @classmethod
    def choose(cls, chosen: Any, sample: Column | None, role: str) -> "Field":
        """Return the type that a user has `chosen`, or else that of a `sample`."""
        if chosen is not None:
            dtype = _as_dtype(chosen)
        else:
            dtype = np.dtype(np.int64) if sample is None else _dtype_of(sample.items)
        if dtype.kind not in "mM" and dtype.name not in _STORED:
            advice = f"pass {role}_dtype to convert them"
            if dtype.kind not in "biuf":
                advice += " if they are numbers; turn strings into codes, and UUIDs into two halves"
            raise TypeError(
                f"{role}s must be {', '.join(_STORED)}, datetime64 or timedelta64, not {dtype}: "
                + advice
            )
        if dtype.kind in "mM" and np.datetime_data(dtype)[0] == "generic":
            raise TypeError(f"{role}_dtype needs a unit, as in {dtype}[ns]")
        return cls(dtype, _times.is_zoned(dtype) or None)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type, as NumPy's."""
        return _times.zoned(self._dtype) if self.has_zone else self._dtype

    @property
    def is_time(self) -> bool:
        """Whether it is a type of times or durations."""
        return self._dtype.kind in "mM"

    @property
    def stored(self) -> str:
        """The name of the type that the crate holds. Times are whole numbers of their unit."""
        return "int64" if self.is_time else self._dtype.name

    def operand(
        self,
        column: Column,
        *,
        is_bound: bool = False,
        is_stored: bool = False,
        is_value: bool = False,
    ) -> Operand:
        """Return `column` as an operand for this type.

        A bound of an ordered query may be any number. Other items must have an equal of this type.
        The first times that are to be stored decide whether all have a zone. Only a value may be NaT.
        """
        array = column.items
        what = column.name
        if not len(array):
            return Operand(np.empty(0, self.stored))
        if self.is_time:
            numbers, residuals, has_zone = _times.ticks(array, self._dtype, what)
            if not is_value and (is_nat := numbers == _times.NAT).any():
                raise ValueError(f"item {is_nat.argmax()} of {what} is NaT")
            self._check_zone(has_zone, what, is_stored)
        elif isinstance(array, np.ndarray) and array.dtype.char in "Og":
            numbers, residuals = _bracket_all(array, self._dtype, what)
        else:
            numbers, residuals = _supported(array, self._dtype, what), None
        if residuals is not None and not residuals.any():
            residuals = None
        if residuals is not None and not is_bound:
            index = int(residuals.nonzero()[0][0])
            raise ValueError(
                f"item {index} of {what} is {array[index]}, which {self._dtype} cannot hold exactly"
            )
        return Operand(_arrays.lend(_arrays.contiguous(numbers)), residuals)

    def tolerance(self, given: Any) -> Operand | None:
        """Return the greatest distance of this type that is within `given`, or None for any distance."""
        if given is None:
            return None
        column = _columns.read(given, "tolerance")
        if column.shape:
            raise ValueError(f"tolerance must be a scalar, not of the shape {column.shape}")
        most = column.items.tolist()[0]
        if self.is_time and most != math.inf:
            durations = np.dtype(self._dtype.str.replace("M8", "m8"))
            most = _times.duration(column.items, durations, "tolerance")
        elif not isinstance(most, _NUMBERS) or _as_dtype(column.items.dtype).kind in "mM":
            raise TypeError(f"tolerance must be a number, not {type(given).__name__}")
        if most != most or most < 0:
            raise ValueError(f"tolerance must be at least 0, not {given}")
        if self._dtype.kind == "f":
            with np.errstate(over="ignore"):
                return Operand(np.array([_float(most)]).astype(self._dtype))
        if most >= 2 ** (8 * self._dtype.itemsize) - 1:
            return None
        return Operand(np.array([int(most)], np.uint64))

    def _check_zone(self, has_zone: bool | None, what: str, is_stored: bool) -> None:
        if self.has_zone is None and is_stored:
            self.has_zone = has_zone
        elif None not in (has_zone, self.has_zone) and has_zone != self.has_zone:
            theirs, ours = ("a", "none") if has_zone else ("no", "one")
            raise TypeError(
                f"{what} have {theirs} time zone, but the map's times have {ours}: "
                "give both a zone, or neither"
            )


def _as_dtype(dtype: Any) -> np.dtype[Any]:
    """Return a type of NumPy, PyTorch or pandas as NumPy's."""
    if type(dtype).__module__ == "torch":
        return np.dtype(str(dtype).removeprefix("torch."))
    if (pd := sys.modules.get("pandas")) and isinstance(dtype, pd.api.extensions.ExtensionDtype):
        dtype = _columns.read(pd.array([], dtype), "the type").items.dtype
    converted: np.dtype[Any] = np.dtype(dtype)
    return converted


def _dtype_of(array: Any) -> np.dtype[Any]:
    """Return the type that suits the items of a column."""
    if not isinstance(array, np.ndarray) or array.dtype != object:
        return _as_dtype(array.dtype)
    if any(map(_times.is_time, array)):
        return _times.common_dtype(array)
    if all(isinstance(item, int) for item in array):
        raise ValueError(
            f"no integer of 64 bits holds every number from {min(array)} to {max(array)}"
        )
    is_float = all(isinstance(item, int | float) for item in array)
    return np.dtype(np.float64 if is_float else object)


def _supported(array: Any, dtype: np.dtype[Any], what: str) -> Any:
    """Return the same numbers in a type that the crate reads."""
    given = _as_dtype(array.dtype)
    if given.kind not in "biuf":
        raise TypeError(f"{what} must be of type {dtype}, not {given}")
    wider = {"bool": "uint8", "float16": "float32"}.get(given.name, given.name)
    if _arrays.kind_of(array).library == "torch":
        return array.to(getattr(sys.modules["torch"], wider))
    return array.astype(wider, copy=False)


def _bracket_all(items: Any, dtype: np.dtype[Any], what: str) -> tuple[Any, Any]:
    """Return a number near each object, and the sign of each object minus that number."""
    numbers = np.empty(len(items), np.float64 if dtype.kind == "f" else dtype)
    residuals = np.zeros(len(items), np.int8)
    limits = None if dtype.kind == "f" else np.iinfo(dtype)
    for index, item in enumerate(items):
        if not isinstance(item, _NUMBERS):
            raise TypeError(f"{what} must be of type {dtype}, not {type(item).__name__}")
        if item.is_nan() if isinstance(item, decimal.Decimal) else item != item:
            if limits is not None:
                raise ValueError(f"item {index} of {what} is NaN")
            numbers[index] = math.nan
            continue
        near = _float(item) if limits is None else int(min(max(item, limits.min), limits.max))
        numbers[index] = near
        residuals[index] = int(item > near) - int(item < near)
    return numbers, residuals


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
