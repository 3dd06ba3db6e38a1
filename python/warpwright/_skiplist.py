"""Reading version 1 of the stored format, whose pickles name this module.

Such a pickle calls `SkipMap(keys, values, device=...)` or `SkipSet(keys, device=...)` from here. It
does not record whether its times had a zone.
"""

from typing import Any

from . import _map
from ._map import Entries, Lookup, Neighbors, Op, Ranges

__all__ = ["Entries", "Lookup", "Neighbors", "Op", "Ranges", "SkipMap", "SkipSet"]


def SkipMap(keys: Any, values: Any, *, device: str) -> _map.SkipMap:
    """Load a stored map."""
    return _map.restore(_map.SkipMap, [(keys, None), (values, None)], device, False, None)


def SkipSet(keys: Any, *, device: str) -> _map.SkipSet:
    """Load a stored set."""
    return _map.restore(_map.SkipSet, [(keys, None)], device, False, None)
