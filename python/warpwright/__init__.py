"""GPU kernels for irregular data, which also run on the CPU.

`warpwright.process` matches strings, `warpwright.tables` links and deduplicates tables,
`warpwright.pyg` samples graphs for PyG, and `warpwright.dask` spreads joins over a cluster.
`SkipMap` and `SkipSet` are ordered containers with bulk calls.
"""

from typing import TYPE_CHECKING

from . import _native, distance, fuzz, process, utils
from ._devices import device_name, trim
from ._lazy import on_first_use

if TYPE_CHECKING:
    from ._map import Entries, Lookup, Neighbors, Op, Ranges, SkipMap, SkipSet

__version__ = _native.VERSION
__all__ = [
    "Entries",
    "Lookup",
    "Neighbors",
    "Op",
    "Ranges",
    "SkipMap",
    "SkipSet",
    "device_name",
    "distance",
    "fuzz",
    "process",
    "trim",
    "utils",
]
__getattr__, __dir__ = on_first_use(globals(), ["_map"])
