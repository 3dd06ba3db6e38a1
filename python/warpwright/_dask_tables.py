"""`link` and `dedupe` for Dask frames. Rows are shuffled by block, and each shard is one task."""

import itertools
import zlib
from collections.abc import Mapping
from typing import Any, Literal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _frames, _native, _tiles
from ._devices import DeviceLike
from ._frames import Frame
from ._linking import Frequencies, Linking, TfIdf, check_cutoff
from ._texts import Processor
from ._tiles import Shard

_TILE_SIZE = 1_000_000


def _empty(table: Any) -> pd.DataFrame:
    """Return a frame's columns without its rows."""
    if not isinstance(table, dd.DataFrame | pd.DataFrame):
        raise TypeError(f"expected a frame of Dask or pandas, not a {type(table).__name__}")
    return table._meta if isinstance(table, dd.DataFrame) else table.iloc[:0]


def _keys(rows: pd.DataFrame, names: list[Any]) -> Any:
    return (
        rows[names[0]]
        if len(names) == 1
        else list(zip(*(rows[name] for name in names), strict=True))
    )


def _frequencies(rows: pd.DataFrame, name: Any, processor: Processor, by: TfIdf) -> Frequencies:
    return _native.frequencies(Frame(rows, "the table").texts(name, processor), by.ngram_range)


def _summed(*parts: Frequencies) -> Frequencies:
    keys, counts = np.concatenate([grams for _, grams in parts]).reshape(-1, 2).T
    keys, places = np.unique(keys, return_inverse=True)
    totals = np.bincount(places, counts.astype(np.float64), len(keys)).astype(np.uint64)
    return sum(texts for texts, _ in parts), np.column_stack([keys, totals]).ravel()


class _Plan:
    """The lazy tiles of one table or two."""

    def __init__(
        self, linking: Linking, tables: list[Any], size: int | None, also: list[Any]
    ) -> None:
        parts = [own for way in linking.ways for part in way for own in part]
        if not all(map(_frames.is_name, parts + also)):
            raise TypeError(
                "with Dask, by and counts must name columns of the frame: assign them first"
            )
        self.linking = linking
        self.empty = linking.frames([_empty(table) for table in tables])
        for name in also:
            self.empty[0].column(name)
        needed = (
            table[list(dict.fromkeys(linking.names(side) + also))]
            for side, table in enumerate(tables)
        )
        self.tiles = [
            _tiles.cut(rows, None, _TILE_SIZE if size is None else size) for rows in needed
        ]

    def frequencies(self) -> list[Any]:
        """Return the lazy frequencies of each TF-IDF column, over all rows."""

        def of(names: tuple[Any, ...], by: TfIdf) -> Any:
            count = dask.delayed(_frequencies)
            sides = zip(self.tiles, names, strict=True)
            parts = [
                count(tile.strings, name, self.linking.processor, by)
                for tiles, name in sides
                for tile in tiles
            ]
            return dask.delayed(_summed)(*parts)

        columns = self.linking.columns
        return [
            of(one.names, one.scorer) if isinstance(one.scorer, TfIdf) else None for one in columns
        ]

    def shards(self) -> list[tuple[Any, ...]]:
        """Return the lazy shards that are compared, with one of each table in a tuple.

        Each way to block has its own. Without any, one table is one shard, and of two tables each tile
        meets each.
        """
        if not self.linking.ways and len(self.tiles) == 1:
            return [(_tiles.whole(self.tiles[0]),)]
        if not self.linking.ways:
            return list(
                itertools.product(*([_tiles.whole([tile]) for tile in own] for own in self.tiles))
            )

        def shuffled(side: int, way: list[tuple[Any, ...]]) -> list[Any]:
            names = [part[side] for part in way]
            keyed = [
                tile._replace(keys=dask.delayed(_keys)(tile.strings, names))
                for tile in self.tiles[side]
            ]
            return _tiles.shards(keyed, max(map(len, self.tiles)))

        sides = range(len(self.tiles))
        return [
            pair
            for way in self.linking.ways
            for pair in zip(*(shuffled(side, way) for side in sides), strict=True)
        ]


def _by_tile(rows: pd.DataFrame, name: str, firsts: list[int]) -> list[pd.DataFrame]:
    """Return the `rows` of each tile. They are in order of their column of positions."""
    starts = [*np.searchsorted(rows[name], firsts), len(rows)]
    return [rows.iloc[start:end] for start, end in itertools.pairwise(starts)]


def _link_shards(
    linking: Linking,
    sealed: tuple[Any, ...],
    frequencies: list[Any],
    cutoff: float | None,
    top: int | None,
    firsts: list[int],
) -> list[pd.DataFrame]:
    shards: list[Shard] = [shard.open() for shard in sealed]
    table = linking.read(linking.frames([shard.strings for shard in shards]), frequencies)
    pairs = linking.link(table, cutoff, top)
    pairs["left"] = shards[0].positions[pairs["left"]]
    pairs["right"] = shards[-1].positions[pairs["right"]]
    return _by_tile(pd.DataFrame(pairs), "left", firsts)


def _merged(top: int | None, *parts: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs of one tile. Several ways to block may have found the same."""
    pairs = pd.concat(parts, ignore_index=True).drop_duplicates(["left", "right"])
    if top is None:
        return pairs.sort_values(["left", "right"], ignore_index=True)
    pairs = pairs.sort_values(["left", "score", "right"], ascending=[True, False, True])
    return pairs.groupby("left", sort=False).head(min(top, len(pairs))).reset_index(drop=True)


def _one_to_one(firsts: list[int], *parts: pd.DataFrame) -> list[pd.DataFrame]:
    pairs = pd.concat(parts, ignore_index=True)
    left, right, score = (np.ascontiguousarray(pairs[name]) for name in ("left", "right", "score"))
    taken = dict(zip(("left", "right"), _native.one_to_one((left, right, score)), strict=True))
    return _by_tile(
        pd.DataFrame(taken).merge(pairs, how="left", on=["left", "right"]), "left", firsts
    )


def link(
    left: Any,
    right: Any = None,
    *,
    on: Mapping[Any, Any],
    by: Any = None,
    cutoff: float | None = None,
    top: int | None = None,
    one_to_one: bool = False,
    processor: Processor = None,
    tile_size: int | None = None,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return the rows of `warpwright.tables.link`, as a lazy frame.

    With `one_to_one`, one worker gathers the pairs that pass, so that needs a cutoff or a top k.
    """
    if one_to_one and cutoff is None and top is None:
        raise ValueError("with Dask, one_to_one needs a cutoff or a top k")
    tables = [left] if right is None else [left, right]
    linking = Linking(len(tables), on, by, processor, workers, device)
    plan = _Plan(linking, tables, tile_size, [])
    # Linking no rows checks the arguments now.
    meta = pd.DataFrame(linking.on_cpu().link(linking.read(plan.empty), cutoff, top, one_to_one))
    firsts = [tile.first for tile in plan.tiles[0]]
    frequencies = plan.frequencies()
    found = [
        dask.delayed(_link_shards)(linking, shards, frequencies, cutoff, top, firsts)
        for shards in plan.shards()
    ]
    partitions = [
        dask.delayed(_merged)(top, *(parts[at] for parts in found)) for at in range(len(firsts))
    ]
    if one_to_one:
        taken = dask.delayed(_one_to_one)(firsts, *partitions)
        partitions = [taken[at] for at in range(len(firsts))]
    return dd.from_delayed(partitions, meta=meta)


def _copies(rows: NDArray[np.int64], labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the rows that are not their own cluster, above their clusters."""
    return np.stack([rows, labels])[:, rows != labels]


def _dedupe_shard(
    linking: Linking, sealed: Any, frequencies: list[Any], cutoff: float, method: str, counts: Any
) -> NDArray[np.int64]:
    shard: Shard = sealed.open()
    table = linking.read(linking.frames([shard.strings]), frequencies, counts)
    return _copies(shard.positions, shard.positions[linking.dedupe(table, cutoff, method)])


def _distinct_links(
    linking: Linking, sealed: Any, frequencies: list[Any], cutoff: float, counts: Any
) -> tuple[Any, ...]:
    shard: Shard = sealed.open()
    table = linking.read(linking.frames([shard.strings]), frequencies, counts)
    copies, (left, right, scores) = linking.run(
        lambda job: _native.distinct_links(job, table, cutoff)
    )
    rows = shard.positions
    seen = np.ones(len(rows), np.uint64) if table.counts is None else table.counts
    return rows, rows[copies], seen, rows[left], rows[right], scores


def _dedupe_gathered(method: str, *parts: tuple[Any, ...]) -> NDArray[np.int64]:
    rows, copies, seen, left, right, scores = map(np.concatenate, zip(*parts, strict=True))
    everyone = np.arange(rows.max(initial=-1) + 1)
    originals, counts = everyone.astype(np.uint32), np.ones(len(everyone), np.uint64)
    originals[rows], counts[rows] = copies, seen
    return _copies(everyone, _native.clusters_of(originals, (left, right, scores), counts, method))


def _mark(rows: pd.DataFrame, names: list[Any]) -> tuple[int, int]:
    """Return the length of a partition, and a hash of its index and of the columns that are compared."""
    sample = rows[names].iloc[:: max(len(rows) // 1000, 1)]
    return len(rows), zlib.crc32(repr([sample.index.tolist(), sample.to_numpy().tolist()]).encode())


def _in_order(marks: list[tuple[int, int]], *parts: NDArray[np.int64]) -> tuple[Any, ...]:
    """Return the partitions' `marks`, and the rows of all `_copies` in order with their clusters."""
    rows, labels = np.concatenate(parts, axis=1)
    order = np.argsort(rows)
    return marks, rows[order], labels[order]


def _labels(
    rows: pd.DataFrame, names: list[Any], found: tuple[Any, ...], partition_info: Any = None
) -> "pd.Series[int]":
    """Return the clusters of one partition. Dask numbers it anew if only some are computed, so its mark tells which it is."""
    marks, copies, clusters = found
    mark = _mark(rows, names)
    if mark not in marks:
        raise RuntimeError(
            "the frame's partitions differ from one computation to the next: persist it first"
        )
    number = (
        partition_info["number"] if marks[partition_info["number"]] == mark else marks.index(mark)
    )
    first = sum(length for length, _ in marks[:number])
    end = first + len(rows)
    labels = np.arange(first, end, dtype=np.int64)
    own = slice(*np.searchsorted(copies, [first, end]))
    labels[copies[own] - first] = clusters[own]
    return pd.Series(labels, rows.index, name="cluster")


def dedupe(
    frame: Any,
    *,
    on: Mapping[Any, Any],
    cutoff: float,
    by: Any = None,
    method: Literal["connected", "representatives", "directional"] = "connected",
    counts: Any = None,
    processor: Processor = None,
    tile_size: int | None = None,
    workers: int = 1,
    device: DeviceLike = None,
) -> Any:
    """Return the clusters of `warpwright.tables.dedupe`, as a lazy series with the partitions of `frame`.

    A cluster can span the blocks of several ways to block, so one worker then gathers the matches.
    Each worker gets the positions of all duplicates. Without `by`, the whole table is one block and one task.
    """
    linking = Linking(1, on, by, processor, workers, device)
    if isinstance(frame, pd.DataFrame):
        frame = dd.from_pandas(
            frame.reset_index(drop=True), chunksize=tile_size or _TILE_SIZE, sort=False
        )
    plan = _Plan(linking, [frame], tile_size, [] if counts is None else [counts])
    linking.on_cpu().dedupe(linking.read(plan.empty), cutoff, method)
    frequencies = plan.frequencies()
    shards = [shard for (shard,) in plan.shards()]
    if len(linking.ways) <= 1:
        each = dask.delayed(_dedupe_shard)
        found = [each(linking, shard, frequencies, cutoff, method, counts) for shard in shards]
    else:
        each = dask.delayed(_distinct_links)
        links = [
            each(linking, shard, frequencies, check_cutoff(cutoff), counts) for shard in shards
        ]
        found = [dask.delayed(_dedupe_gathered)(method, *links)]

    # A series that is mapped from the frame stays aligned with it. Dask would align any other by its index.
    names = linking.names(0)
    marks = [dask.delayed(_mark)(rows, names) for rows in frame.to_delayed()]
    meta = pd.Series([], _empty(frame).index, np.int64, "cluster")
    return frame.map_partitions(_labels, names, dask.delayed(_in_order)(marks, *found), meta=meta)
