"""Cutting collections into tiles for Dask, and tiles into shards by their blocking keys."""

import datetime
import itertools
import numbers
import operator
import zlib
from typing import Any, NamedTuple

import dask
import dask.bag
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _blocking, _texts


class Tile(NamedTuple):
    """Consecutive strings of a collection. Each field is lazy."""

    strings: Any
    # Their blocking keys, or None.
    keys: Any
    # The position of the first.
    first: Any


class Shard(NamedTuple):
    """The strings whose keys have one hash, in order."""

    strings: Any
    keys: list[Any]
    positions: NDArray[np.int64]


class _Opaque:
    """Items that Dask neither looks into nor hashes."""

    def __init__(self, items: Any) -> None:
        self._items = items

    def open(self) -> Any:
        return self._items


def _joined(*parts: Any) -> Any:
    """Return some partitions as one. A series or a frame stays one, so that Arrow can read it."""
    if all(isinstance(part, pd.Series | pd.DataFrame) for part in parts):
        return pd.concat(parts, ignore_index=True)
    return list(itertools.chain.from_iterable(parts))


def _partitions(collection: Any) -> list[Any]:
    # A bag's partition may be an iterator, and each tile is read by many tasks.
    is_bag = isinstance(collection, dask.bag.Bag)
    return list((collection.map_partitions(list) if is_bag else collection).to_delayed())


def _pieces(collection: Any, size: int) -> list[Any]:
    is_frame = isinstance(collection, pd.DataFrame)
    values = collection if is_frame else _texts.values_of(collection, "each side")
    by_position = getattr(values, "iloc", values)
    pieces = (by_position[at : at + size] for at in range(0, len(values) or 1, size))
    kept = (piece if hasattr(piece, "iloc") else list(_texts.objects(piece)) for piece in pieces)
    return [dask.delayed(_Opaque(piece), traverse=False).open() for piece in kept]


def tiles(strings: Any, keys: Any, size: int) -> list[Tile]:
    """Return tiles of about `size` strings."""
    if isinstance(keys, str | bytes) or getattr(keys, "ndim", 1) != 1:
        raise TypeError("by must be one column with a key for each string, and not its name")
    if getattr(strings, "ndim", 1) != 1:
        raise TypeError("expected a collection of strings: of a frame, pass one column")
    return cut(strings, keys, size)


def cut(strings: Any, keys: Any, size: int) -> list[Tile]:
    """Return tiles of about `size` strings, or of as many rows of a frame.

    Partitions are joined but never split. Up to three are computed now, to learn their size.
    """
    if (size := operator.index(size)) < 1:
        raise ValueError(f"tile_size must be at least 1, not {size}")
    given = [strings] if keys is None else [strings, keys]
    is_lazy = dask.is_dask_collection(strings)
    if any(dask.is_dask_collection(one) != is_lazy for one in given):
        raise TypeError("by must be a Dask collection if and only if its strings are one")
    columns = [_partitions(one) if is_lazy else _pieces(one, size) for one in given]
    if len(columns[0]) != len(columns[-1]):
        raise ValueError(
            "by must have a key for each string; and the same partitions, if it has any"
        )
    if is_lazy and (count := len(columns[0])) > 1:
        sampled = (dask.delayed(len)(columns[0][at]) for at in {0, count // 2, count - 1})
        each = max(size // max(*dask.compute(*sampled), 1), 1)
        join = dask.delayed(_joined)
        columns = [[join(*own[at : at + each]) for at in range(0, count, each)] for own in columns]
    made: list[Tile] = []
    for at, own in enumerate(columns[0]):
        first = made[-1].first + dask.delayed(len)(made[-1].strings) if made else 0
        made.append(Tile(own, None if keys is None else columns[1][at], first))
    return made


def _hash(key: Any) -> int:
    """Return a hash that is the same for equal keys, and in every process."""
    if isinstance(key, tuple):
        return hash(tuple(map(_hash, key)))
    if isinstance(key, str | bytes):
        return zlib.crc32(key.encode(errors="surrogatepass") if isinstance(key, str) else key)
    if isinstance(key, datetime.datetime | np.datetime64):
        return int(pd.Timestamp(key).asm8.astype("datetime64[s]").astype(np.int64))
    if isinstance(key, datetime.date):
        return _hash(datetime.datetime(key.year, key.month, key.day))
    # Keys of any other type all go to one shard.
    is_number = isinstance(key, numbers.Number | np.bool_) and not isinstance(key, np.timedelta64)
    return hash(key) if is_number else 0


def _split(strings: Any, keys: Any, first: int, count: int) -> list[_Opaque]:
    values, positions = _blocking.distinct(keys, len(strings))
    # The multiplier spreads keys that are all multiples of the count.
    homes = [
        -1 if _blocking.lacks(key) else (_hash(key) * 0x9E3779B1 >> 16) % count for key in values
    ]
    home_of = np.array(homes, np.int64)[positions]
    parts = []
    for home in range(count):
        chosen = np.flatnonzero(home_of == home)
        some = (
            strings.iloc[chosen]
            if hasattr(strings, "iloc")
            else _texts.pick(strings, chosen.tolist())
        )
        parts.append(
            _Opaque(Shard(some, [values[at] for at in positions[chosen].tolist()], chosen + first))
        )
    return parts


def _gathered(*parts: _Opaque) -> _Opaque:
    strings, keys, positions = zip(*(part.open() for part in parts), strict=True)
    return _Opaque(Shard(_joined(*strings), _joined(*keys), np.concatenate(positions)))


def shards(some: list[Tile], count: int) -> list[Any]:
    """Return `count` lazy shards, each of which has a `Shard` to `open`. Strings with no key are in none."""
    split = [dask.delayed(_split)(tile.strings, tile.keys, tile.first, count) for tile in some]
    return [dask.delayed(_gathered)(*(parts[home] for parts in split)) for home in range(count)]


def _whole(first: int, *parts: Any) -> _Opaque:
    joined = _joined(*parts)
    return _Opaque(Shard(joined, [], np.arange(first, first + len(joined))))


def whole(some: list[Tile]) -> Any:
    """Return consecutive tiles as one lazy shard, without keys."""
    return dask.delayed(_whole)(some[0].first, *(tile.strings for tile in some))
