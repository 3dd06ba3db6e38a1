"""Joins and searches over more strings than one machine holds. They need `warpwright[dask]`.

Each side is cut into tiles, and each pair of tiles is one task, which uses its worker's GPU if it
has one. A tile has about `tile_size` strings: small partitions of a Dask series or bag are joined
into one. With blocking keys in `by`, the strings are instead shuffled on their keys into as many
shards as there are tiles, and each shard is one task.

With choices, `by` is a pair: the keys of the queries, and those of the choices.

The result is a lazy frame with the columns `query`, `choice` and `score`, where the first two are
positions in the whole collections. It has the rows that one process gives, in the same order. The
other arguments are those of `warpwright.process.Matcher`.

`link` and `dedupe` are those of `warpwright.tables`, for Dask frames.
"""

import itertools
import operator
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from . import _jobs, _native, _texts, _tiles, fuzz
from ._blocking import KeyNumbers
from ._dask_tables import dedupe, link
from ._devices import DeviceLike
from ._scorers import Scoring, recognize
from ._texts import Processor
from ._tiles import Tile

__all__ = ["dedupe", "join", "link", "self_join", "top_k"]

# A pair of such tiles is seconds of work for a GPU, against the milliseconds that a task costs.
_TILE_SIZE = 1_000_000
# With an index a pair of tiles costs about their sum, so fewer and larger ones are less work.
_INDEXED_TILE_SIZE = 10_000_000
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

    def compare(
        self, queries: Any, choices: Any, by: tuple[Any, Any] | None = None
    ) -> pd.DataFrame:
        """Return the matches of two collections, or without `queries` those within one."""
        b = _texts.read(choices, "choices", self.processor)
        a = None if queries is None else _texts.read(queries, "queries", self.processor, like=b)
        pairing = "all" if queries is not None else "later" if self.top is None else "others"
        keys = None
        if by is not None:
            known = KeyNumbers(by[1], len(b))
            keys = known.numbers if a is None else known.of_queries(by[0], len(a)), known.numbers
        starts, indices, scores = _jobs.run(
            lambda job: _native.search(job, self.scoring, a, b, self.top, pairing, keys),
            self.workers,
            self.device,
        )
        return self.frame(np.arange(len(starts) - 1).repeat(np.diff(starts)), indices, scores)

    def tile(self, queries: Any, first_query: int, choices: Any, first_choice: int) -> pd.DataFrame:
        """Return the matches of two tiles, or without `queries` those within one."""
        rows = self.compare(queries, choices)
        return self.frame(rows["query"] + first_query, rows["choice"] + first_choice, rows["score"])

    def shard(self, queries: Any, choices: Any, *firsts: int) -> list[pd.DataFrame]:
        """Return the matches of two shards or within one, for each tile of queries."""
        b = choices.open()
        a = b if queries is None else queries.open()
        rows = self.compare(None if queries is None else a.strings, b.strings, (a.keys, b.keys))
        rows = self.frame(a.positions[rows["query"]], b.positions[rows["choice"]], rows["score"])
        starts = [*np.searchsorted(rows["query"], firsts), len(rows)]
        return [rows.iloc[start:end] for start, end in itertools.pairwise(starts)]

    def merge(self, *parts: pd.DataFrame) -> pd.DataFrame:
        """Return the matches of one tile of queries, from those with tiles of choices in order."""
        rows = pd.concat(parts, ignore_index=True)
        if self.top is None:
            return rows.sort_values("query", kind="stable", ignore_index=True)
        rows = rows.sort_values(
            ["query", "score", "choice"], ascending=[True, self.scoring.is_distance, True]
        )
        return rows.groupby("query", sort=False).head(self.top).reset_index(drop=True)

    def run(self, queries: Any, choices: Any, by: Any, tile_size: int | None) -> Any:
        """Return the lazy frame. Without `choices`, the queries are compared with each other."""
        if tile_size is None:
            is_indexed = self.scoring.cutoff is not None and _native.has_index(self.scoring)
            tile_size = _INDEXED_TILE_SIZE if is_indexed else _TILE_SIZE
        if by is None or choices is None:
            by = by, by
        elif not isinstance(by, tuple) or len(by) != 2 or not all(map(_is_collection, by)):
            raise TypeError(
                "with choices, by is a pair: the keys of the queries, and those of the choices"
            )
        rows = _tiles.tiles(queries, by[0], tile_size)
        is_same = choices is None or (choices is queries and by[0] is by[1])
        columns = rows if is_same else _tiles.tiles(choices, by[1], tile_size)
        compare = self._by_tiles if by[0] is None else self._by_shards
        merge = dask.delayed(self.merge)
        partitions = []
        for parts in compare(rows, columns, choices is None):
            while len(parts) > 1:
                parts = [merge(*parts[at : at + _MERGED]) for at in range(0, len(parts), _MERGED)]
            partitions += parts
        return dd.from_delayed(partitions, meta=self.frame([], [], []))

    def _by_tiles(self, rows: list[Tile], columns: list[Tile], is_within: bool) -> list[list[Any]]:
        """Return the lazy parts of the matches of each tile of queries."""
        tile = dask.delayed(self.tile)
        return [
            [
                tile(
                    None if is_within and i == j else row.strings,
                    row.first,
                    column.strings,
                    column.first,
                )
                for j, column in enumerate(columns)
                if j >= i or not is_within or self.top is not None
            ]
            for i, row in enumerate(rows)
        ]

    def _by_shards(self, rows: list[Tile], columns: list[Tile], is_within: bool) -> list[list[Any]]:
        """Return the same, for strings with blocking keys."""
        count = max(len(rows), len(columns))
        choices = _tiles.shards(columns, count)
        queries = [None] * count if is_within else _tiles.shards(rows, count)
        firsts = [row.first for row in rows]
        found = [
            dask.delayed(self.shard)(*pair, *firsts) for pair in zip(queries, choices, strict=True)
        ]
        return [[parts[at] for parts in found] for at in range(len(rows))]


def _is_collection(keys: Any) -> bool:
    return not isinstance(keys, str | bytes) and (
        hasattr(keys, "__iter__") or dask.is_dask_collection(keys)
    )


def join(
    queries: Any,
    choices: Any,
    *,
    score_cutoff: float,
    by: Any = None,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    tile_size: int | None = None,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return every pair of a query and a choice that reaches the cutoff."""
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    if choices is None:
        raise TypeError("join needs choices; self_join compares one collection with itself")
    return _Search(scoring, processor, None, workers, device).run(queries, choices, by, tile_size)


def self_join(
    strings: Any,
    *,
    score_cutoff: float,
    by: Any = None,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    tile_size: int | None = None,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return every pair of `strings` that reaches the cutoff, once, with `query < choice`."""
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    return _Search(scoring, processor, None, workers, device).run(strings, None, by, tile_size)


def top_k(
    queries: Any,
    choices: Any = None,
    k: int = 1,
    *,
    score_cutoff: float | None = None,
    by: Any = None,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    tile_size: int | None = None,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return the `k` best choices of each query, or without `choices` its best among the others."""
    if (k := min(operator.index(k), sys.maxsize)) < 0:
        raise ValueError(f"k must be at least 0, not {k}")
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    return _Search(scoring, processor, k, workers, device).run(queries, choices, by, tile_size)
