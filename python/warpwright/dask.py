"""Joins and searches over more strings than one machine holds. They need `warpwright[dask]`.

Each side is cut into tiles, and each pair of tiles is one task, which uses its worker's GPU if it
has one. A Dask series or bag has a tile for each partition, and any other collection one for each
`tile_size` strings. The result is a lazy frame with the columns `query`, `choice` and `score`,
where the first two are positions in the whole collections. It has the rows that one process gives,
in the same order. The other arguments are those of `warpwright.process.Matcher`.
"""

import operator
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dask
import dask.bag
import dask.dataframe as dd
import numpy as np
import pandas as pd

from . import _jobs, _native, _texts, fuzz
from ._devices import DeviceLike
from ._scorers import Scoring, recognize
from ._texts import Processor

__all__ = ["join", "self_join", "top_k"]

# A pair of such tiles is seconds of work for a GPU, against the milliseconds that a task costs.
_TILE_SIZE = 1_000_000
# The most results of tiles that one task merges, which bounds its memory.
_MERGED = 8


@dataclass(frozen=True)
class _Search:
    """What is done with each pair of tiles."""

    scoring: Scoring
    processor: Processor
    top: int | None
    workers: int
    device: DeviceLike

    def frame(self, queries: Any, choices: Any, scores: Any) -> pd.DataFrame:
        columns = (
            np.asarray(queries, np.int64),
            np.asarray(choices, np.int64),
            np.asarray(scores, self.scoring.dtype),
        )
        return pd.DataFrame(dict(zip(("query", "choice", "score"), columns, strict=True)))

    def tile(self, queries: Any, first_query: int, choices: Any, first_choice: int) -> pd.DataFrame:
        """Return the matches of two tiles, or without `queries` those within one."""
        b = _texts.read(choices, self.processor)
        a = None if queries is None else _texts.read(queries, self.processor, like=b)
        pairing = "all" if queries is not None else "later" if self.top is None else "others"
        starts, indices, scores = _jobs.run(
            lambda job: _native.search(job, self.scoring, a, b, self.top, pairing),
            self.workers,
            self.device,
        )
        rows = np.arange(first_query, first_query + len(starts) - 1).repeat(np.diff(starts))
        return self.frame(rows, indices + first_choice, scores)

    def merge(self, *parts: pd.DataFrame) -> pd.DataFrame:
        """Return the matches of one tile of queries, from those with tiles of choices in order."""
        rows = pd.concat(parts, ignore_index=True)
        if self.top is None:
            return rows.sort_values("query", kind="stable", ignore_index=True)
        rows = rows.sort_values(
            ["query", "score", "choice"], ascending=[True, self.scoring.is_distance, True]
        )
        return rows.groupby("query", sort=False).head(self.top).reset_index(drop=True)

    def run(self, queries: Any, choices: Any, tile_size: int) -> Any:
        """Return the lazy frame. Without `choices`, the queries are compared with each other."""
        rows = _tiles(queries, tile_size)
        columns = rows if choices is None or choices is queries else _tiles(choices, tile_size)
        tile = dask.delayed(self.tile)
        merge = dask.delayed(self.merge)
        partitions = []
        for i, (some, first) in enumerate(rows):
            skipped = i if choices is None and self.top is None else 0
            parts = [
                tile(None if choices is None and i == j else some, first, *columns[j])
                for j in range(skipped, len(columns))
            ]
            while len(parts) > 1:
                parts = [merge(*parts[at : at + _MERGED]) for at in range(0, len(parts), _MERGED)]
            partitions += parts
        return dd.from_delayed(partitions, meta=self.frame([], [], []))


class _Tile:
    """Strings that Dask neither looks into nor hashes."""

    def __init__(self, strings: Any) -> None:
        self._strings = strings

    def open(self) -> Any:
        return self._strings


def _tiles(strings: Any, size: int) -> list[tuple[Any, Any]]:
    """Return each tile and the position of its first string, both lazy."""
    if (size := operator.index(size)) < 1:
        raise ValueError(f"tile_size must be at least 1, not {size}")
    if getattr(strings, "ndim", 1) != 1:
        raise TypeError("expected a collection of strings: of a frame, pass one column")
    if isinstance(strings, dask.bag.Bag):
        # A partition may be an iterator, and each tile is read by many tasks.
        strings = strings.map_partitions(list)
    if dask.is_dask_collection(strings):
        tiles = list(strings.to_delayed())
    else:
        values = _texts.values_of(strings, "each side")
        by_position = getattr(values, "iloc", values)
        pieces = (
            _Tile(list(_texts.objects(by_position[at : at + size])))
            for at in range(0, len(values) or 1, size)
        )
        tiles = [dask.delayed(piece, traverse=False).open() for piece in pieces]
    firsts: list[Any] = [0]
    for tile in tiles[:-1]:
        firsts.append(firsts[-1] + dask.delayed(len)(tile))
    return list(zip(tiles, firsts, strict=True))


def join(
    queries: Any,
    choices: Any,
    *,
    score_cutoff: float,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    tile_size: int = _TILE_SIZE,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return every pair of a query and a choice that reaches the cutoff."""
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    if choices is None:
        raise TypeError("join needs choices; self_join compares one collection with itself")
    return _Search(scoring, processor, None, workers, device).run(queries, choices, tile_size)


def self_join(
    strings: Any,
    *,
    score_cutoff: float,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    tile_size: int = _TILE_SIZE,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return every pair of `strings` that reaches the cutoff, once, with `query < choice`."""
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    return _Search(scoring, processor, None, workers, device).run(strings, None, tile_size)


def top_k(
    queries: Any,
    choices: Any = None,
    k: int = 1,
    *,
    score_cutoff: float | None = None,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    tile_size: int = _TILE_SIZE,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return the `k` best choices of each query, or without `choices` its best among the others."""
    if (k := min(operator.index(k), sys.maxsize)) < 0:
        raise ValueError(f"k must be at least 0, not {k}")
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    return _Search(scoring, processor, k, workers, device).run(queries, choices, tile_size)
