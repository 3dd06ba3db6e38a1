"""Times as whole numbers of a unit, and whether they have a zone.

NumPy's times have no zone, and wrap around silently when their unit changes. So a zoned time is held
in UTC, under a type that is marked as zoned, and units are changed with Python's exact integers.
"""

import datetime
import math
from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

NAT = -(2**63)
_GREATEST = 2**63 - 1

_SECONDS = {"W": 7 * 86400, "D": 86400, "h": 3600, "m": 60} | {
    unit: Fraction(1, 1000**power)
    for power, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])
}
_MONTHS = {"Y": 12, "M": 1}

# The Gregorian calendar repeats every 400 years.
_CYCLE_MONTHS = 4800
_CYCLE_DAYS = 146097

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)


class Ticks(NamedTuple):
    """Times as int64 counts of a unit."""

    counts: Any
    # None, or for each time the sign of what its count leaves out.
    residuals: Any
    # None if no item says: there are none, or they are durations, NaT or infinite.
    has_zone: bool | None


class _Time(NamedTuple):
    """One time of a list."""

    ticks: int
    dtype: np.dtype[Any]
    has_zone: bool


def zoned(dtype: Any) -> np.dtype[Any]:
    """Return a type of times, marked as being in UTC. It still compares equal to `dtype`."""
    marked: np.dtype[Any] = np.dtype(dtype.str, metadata={"zone": "UTC"})
    return marked


def is_zoned(dtype: np.dtype[Any]) -> bool:
    """Return whether `dtype` has the mark of `zoned`."""
    return "zone" in (dtype.metadata or ())


def is_time(item: object) -> bool:
    """Return whether an item of a list is a date, a time or a duration."""
    return isinstance(item, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64)


def _time(item: Any) -> _Time | None:
    """Read an item for which `is_time` holds. NaT gives None."""
    if item != item:
        return None
    has_zone = isinstance(item, datetime.datetime) and item.utcoffset() is not None
    if hasattr(item, "to_numpy"):
        item = item.to_numpy()
    if isinstance(item, np.generic):
        return _Time(int(item.astype(np.int64)), item.dtype, has_zone)
    if isinstance(item, datetime.timedelta):
        return _Time(item // _MICROSECOND, np.dtype("timedelta64[us]"), False)
    if isinstance(item, datetime.datetime):
        epoch = _EPOCH.replace(tzinfo=datetime.UTC) if has_zone else _EPOCH
        return _Time((item - epoch) // _MICROSECOND, np.dtype("datetime64[us]"), has_zone)
    return _Time((item - _EPOCH.date()).days, np.dtype("datetime64[D]"), False)


def common_dtype(items: Any) -> np.dtype[Any]:
    """Return the type with the finest unit among the times of a list."""
    dtypes = {time.dtype for item in items if is_time(item) and (time := _time(item))}
    return np.result_type(*dtypes or ["datetime64[us]"])


def _unit(dtype: np.dtype[Any]) -> tuple[bool, Fraction]:
    """Return whether a type counts months, and its unit in months or else in seconds."""
    unit, multiple = np.datetime_data(dtype)
    if unit == "generic":
        raise TypeError(f"{dtype} has no unit: name one, as in {dtype}[ns]")
    if unit in _MONTHS:
        return True, Fraction(_MONTHS[unit] * multiple)
    return False, Fraction(_SECONDS[unit] * multiple)


def _scale(counts: Any, ratio: Fraction) -> tuple[Any, Any]:
    """Return each count times `ratio`, rounded down, and whether it was rounded."""
    largest = max(1, int(counts.max()), -int(counts.min()))
    is_small = max(largest * ratio.numerator, ratio.denominator) <= _GREATEST
    scaled = counts.astype(np.int64 if is_small else object) * ratio.numerator
    return scaled // ratio.denominator, scaled % ratio.denominator != 0


def _months_to_days(months: Any) -> Any:
    months = months.astype(object)
    within = (months % _CYCLE_MONTHS).astype(np.int64).view("datetime64[M]")
    return months // _CYCLE_MONTHS * _CYCLE_DAYS + within.astype("datetime64[D]").view(np.int64)


def _days_to_months(days: Any) -> Any:
    within = (days % _CYCLE_DAYS).astype(np.int64).view("datetime64[D]")
    return days // _CYCLE_DAYS * _CYCLE_MONTHS + within.astype("datetime64[M]").view(np.int64)


def _rescale(counts: Any, given: np.dtype[Any], dtype: np.dtype[Any], what: str) -> tuple[Any, Any]:
    """Return counts of the unit of `given` as counts of that of `dtype`, with their residuals."""
    from_months, from_unit = _unit(given)
    to_months, to_unit = _unit(dtype)
    if given.kind != dtype.kind or given.kind == "m" and from_months != to_months:
        raise TypeError(f"{what} must be of type {dtype}, not {given}")
    if from_months == to_months:
        counts, is_rounded = _scale(counts, from_unit / to_unit)
    elif from_months:
        days = _months_to_days(_scale(counts, from_unit)[0])
        counts, is_rounded = _scale(days, _SECONDS["D"] / to_unit)
    else:
        days, is_within_day = _scale(counts, from_unit / _SECONDS["D"])
        months = _days_to_months(days)
        counts, is_rounded = _scale(months, 1 / to_unit)
        is_rounded |= is_within_day | (_months_to_days(months) != days)
    residuals = is_rounded.astype(np.int8)
    if counts.dtype == object:
        residuals[counts > _GREATEST] = 1
        residuals[counts < -_GREATEST] = -1
        counts = counts.clip(-_GREATEST, _GREATEST).astype(np.int64)
    return counts, residuals


def _from_objects(items: Any, dtype: np.dtype[Any], what: str) -> Ticks:
    counts = np.full(len(items), NAT, np.int64)
    residuals = np.zeros(len(items), np.int8)
    by_type: dict[np.dtype[Any], dict[int, int]] = defaultdict(dict)
    zones = set()
    for index, item in enumerate(items):
        if isinstance(item, float) and math.isinf(item):
            residuals[index] = 1 if item > 0 else -1
            counts[index] = _GREATEST if item > 0 else -_GREATEST
        elif not is_time(item):
            raise TypeError(f"{what} must be of type {dtype}, not {type(item).__name__}")
        elif time := _time(item):
            by_type[time.dtype][index] = time.ticks
            zones.add(time.has_zone)
    if len(zones) > 1:
        raise TypeError(f"{what} mix times that have a zone with times that have none")
    for given, ticks in by_type.items():
        indices = list(ticks)
        exact = np.array(list(ticks.values()), object)
        counts[indices], residuals[indices] = _rescale(exact, given, dtype, what)
    return Ticks(counts, residuals, zones.pop() if zones and dtype.kind == "M" else None)


def ticks(array: Any, dtype: np.dtype[Any], what: str) -> Ticks:
    """Return an array of times, which is not empty, in the unit of `dtype`. NaT stays NaT.

    An infinite float stands for a time beyond all others.
    """
    if not isinstance(array, np.ndarray):
        raise TypeError(f"{what} must be of type {dtype}, not {array.dtype}")
    if array.dtype == object or array.dtype.kind == "f" and np.isinf(array).all():
        return _from_objects(array.tolist(), dtype, what)
    if array.dtype.kind != dtype.kind:
        raise TypeError(f"{what} must be of type {dtype}, not {array.dtype}")
    has_zone = is_zoned(array.dtype) if dtype.kind == "M" else None
    if array.dtype == dtype:
        return Ticks(array.view(np.int64), None, has_zone)
    is_nat = np.isnat(array)
    if is_nat.all():
        return Ticks(np.full(len(array), NAT, np.int64), None, None)
    given = np.where(is_nat, 0, array.astype(np.int64))
    counts, residuals = _rescale(given, array.dtype, dtype, what)
    counts[is_nat] = NAT
    return Ticks(counts, residuals, has_zone)


def duration(array: Any, dtype: np.dtype[Any], what: str) -> int:
    """Return an array's one duration in the unit of `dtype`, rounded down. It may exceed int64."""
    count = int(ticks(array, dtype, what).counts[0])
    if count == _GREATEST and (time := _time(array[0])):
        return time.ticks * _unit(time.dtype)[1] // _unit(dtype)[1]
    return count
