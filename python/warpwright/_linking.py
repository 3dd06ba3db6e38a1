"""From the arguments of `link` and `dedupe` to the columns and keys that the native module takes."""

import copy
import functools
import numbers
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _frames, _jobs, _native
from ._devices import DeviceLike
from ._frames import Frame
from ._jobs import JobOptions, Progress
from ._native import Texts
from ._scorers import Scoring, recognize
from ._texts import Processor

PAIR_COLUMNS = ("left", "right", "score")

# The texts of a whole table, and by turns an n-gram's key and the texts that have it.
Frequencies: TypeAlias = tuple[int, NDArray[np.uint64]]

_Result = TypeVar("_Result")


def _whole(given: Any, name: str) -> int:
    if not isinstance(given, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {given!r}")
    return int(given)


@dataclass(frozen=True, init=False)
class TfIdf:
    """The cosine of the TF-IDF vectors of character n-grams, as a scorer for a column.

    It is scikit-learn's `TfidfVectorizer(analyzer="char_wb", ngram_range=(n, longest))`, fitted to the
    cells of both tables that are not missing. Without `longest`, all n-grams have `n` characters.
    """

    ngram_range: tuple[int, int]

    def __init__(self, n: int = 3, longest: int | None = None) -> None:
        lengths = _whole(n, "n"), _whole(n if longest is None else longest, "longest")
        if not 1 <= lengths[0] <= lengths[1] <= 32:
            raise ValueError(
                f"n-grams must have from 1 to 32 characters, with the shortest length first: not {lengths}"
            )
        object.__setattr__(self, "ngram_range", lengths)


class Compared(NamedTuple):
    """One entry of `on`."""

    # Its name in each table.
    names: tuple[Hashable, ...]
    # The name of its scores in the result.
    label: str
    scorer: Scoring | TfIdf
    weight: float


class ReadColumn(NamedTuple):
    """The same with its cells, as `python/src/tables.rs` takes it."""

    left: Texts
    right: Texts | None
    scoring: Scoring | None
    ngram_range: tuple[int, int]
    weight: float
    frequencies: Frequencies | None


class ReadTable(NamedTuple):
    """Everything that is read of one table or of two."""

    columns: list[ReadColumn]
    ways: list[list[NDArray[np.int64]]]
    counts: NDArray[np.uint64] | None


def _sides(given: Any, tables: int, what: str) -> tuple[Any, ...]:
    """Return what `given` is in each table. A tuple has that for the left and for the right one."""
    if not isinstance(given, tuple):
        if tables == 2 and not _frames.is_name(given):
            raise TypeError(
                f"with two tables, {what} takes a name or a tuple of the left and the right column"
            )
        return (given,) * tables
    if len(given) != 2 or tables != 2:
        several = ": for a key of several columns, pass [[one, other]]" if what == "by" else ""
        raise ValueError(
            f"a tuple in {what} has the left and the right column of two tables{several}"
        )
    return given


def _scorer(given: Any, name: Any) -> tuple[Scoring | TfIdf, float]:
    scorer, weight = given if isinstance(given, tuple | list) and len(given) == 2 else (given, 1)
    if not isinstance(weight, numbers.Real) or not 1e-9 <= float(weight) <= 1e9:
        raise ValueError(
            f"the weight of {name!r} must be a number from 1e-9 to 1e9, not {weight!r}"
        )
    if isinstance(scorer, TfIdf):
        return scorer, float(weight)
    options = None
    if isinstance(scorer, functools.partial) and not scorer.args:
        options = scorer.keywords
        scorer = scorer.func
        if "processor" in options:
            raise TypeError(
                f"the scorer of {name!r} takes no processor: pass processor= to the call itself"
            )
    try:
        return recognize(scorer, options), float(weight)
    except ValueError as error:
        raise ValueError(f"in column {name!r}: {error}. It also takes TfIdf(3)") from None


def _compared(on: Any, tables: int) -> list[Compared]:
    if not isinstance(on, Mapping) or not on:
        raise TypeError(
            "on must map each column to a scorer, or to a scorer and a weight, as "
            f"{{'name': (fuzz.ratio, 2), 'title': TfIdf(3)}} does: not {on!r}"
        )
    columns: list[Compared] = []
    for name, given in on.items():
        names = _sides(name, tables, "on")
        label = str(names[0])
        while label in PAIR_COLUMNS or any(label == column.label for column in columns):
            label += "_score" if label in PAIR_COLUMNS else f"_{names[-1]}"
        columns.append(Compared(names, label, *_scorer(given, name)))
    return columns


def _ways(by: Any, tables: int) -> list[list[tuple[Any, ...]]]:
    """Return for each way to block, and each part of its key, the column or its name in each table."""
    ways = [] if by is None else by if isinstance(by, list) else [by]
    if any(isinstance(way, list) and not way for way in ways):
        raise ValueError("a key in by must have a column")
    return [
        [_sides(part, tables, "by") for part in (way if isinstance(way, list) else [way])]
        for way in ways
    ]


def check_cutoff(cutoff: Any) -> float:
    """Return a cutoff for a pair's score."""
    if not isinstance(cutoff, numbers.Real):
        raise TypeError(f"cutoff must be a number from 0 to 1, not {cutoff!r}")
    if not 0 <= float(cutoff) <= 1:
        advice = (
            f": for {cutoff}%, pass {float(cutoff) / 100:g}" if 1 < float(cutoff) <= 100 else ""
        )
        raise ValueError(
            f"cutoff must be from 0 to 1 whatever the scorers are, not {cutoff}{advice}"
        )
    return float(cutoff)


class Linking:
    """How one table or two are compared. It can be sent to another process."""

    def __init__(
        self, tables: int, on: Any, by: Any, processor: Processor, workers: int, device: DeviceLike
    ) -> None:
        self.titles = ["left", "right"] if tables == 2 else ["the table"]
        self.columns = _compared(on, tables)
        self.ways = _ways(by, tables)
        self.processor = processor
        self._workers = workers
        self._device = device

    def on_cpu(self) -> "Linking":
        """Return the same for the CPU. A client checks its arguments with that, and may have no GPU."""
        other = copy.copy(self)
        other._device = "cpu"
        return other

    def frames(self, tables: Sequence[Any]) -> list[Frame]:
        """Return the tables, which must have every column that is named."""
        frames = [Frame(table, title) for table, title in zip(tables, self.titles, strict=True)]
        for side, frame in enumerate(frames):
            for name in self.names(side):
                frame.column(name)
        return frames

    def names(self, side: int) -> list[Hashable]:
        """Return the names of the columns that are read of one table."""
        keys = [part[side] for way in self.ways for part in way if _frames.is_name(part[side])]
        return list(dict.fromkeys([column.names[side] for column in self.columns] + keys))

    def read(
        self,
        frames: list[Frame],
        frequencies: Sequence[Frequencies | None] | None = None,
        counts: Any = None,
    ) -> ReadTable:
        """Return the cells and the keys. With `frequencies`, TF-IDF is fitted to those."""
        columns = []
        for at, (names, _, scorer, weight) in enumerate(self.columns):
            left = frames[0].texts(names[0], self.processor)
            right = frames[1].texts(names[1], self.processor, left) if len(frames) > 1 else None
            scoring, lengths = (
                (None, scorer.ngram_range) if isinstance(scorer, TfIdf) else (scorer, (0, 0))
            )
            # Dask may deliver an array that is not aligned, and a copy is.
            fitted = frequencies[at] if frequencies else None
            fitted = fitted and (fitted[0], fitted[1].copy())
            columns.append(ReadColumn(left, right, scoring, lengths, weight, fitted))
        rows = [len(texts) for texts in columns[0][:2] if isinstance(texts, Texts)]

        def numbered(part: tuple[Any, ...]) -> list[NDArray[np.int64]]:
            keys = [
                frame.column(own) if _frames.is_name(own) else own
                for frame, own in zip(frames, part, strict=True)
            ]
            return _frames.key_numbers(
                keys, rows, repr(part[0]) if _frames.is_name(part[0]) else "by"
            )

        ways = [_frames.joint_keys([numbered(part) for part in way]) for way in self.ways]
        return ReadTable(columns, ways, None if counts is None else frames[0].counts(counts))

    def run(self, work: Callable[[JobOptions], _Result], progress: Progress = None) -> _Result:
        """Do `work` with the threads and the device that were asked for."""
        return _jobs.run(work, self._workers, self._device, progress)

    def link(
        self,
        table: ReadTable,
        cutoff: Any,
        top: int | None,
        one_to_one: bool = False,
        progress: Progress = None,
    ) -> dict[str, NDArray[Any]]:
        """Return the columns of the result."""
        cutoff = None if cutoff is None else check_cutoff(cutoff)
        if top is not None and (top := min(_whole(top, "top"), sys.maxsize)) < 0:
            raise ValueError(f"top must be at least 0, not {top}")
        pairs, scores = self.run(
            lambda job: _native.link(job, table, cutoff, top, bool(one_to_one)), progress
        )
        labels = [*PAIR_COLUMNS, *(column.label for column in self.columns)]
        return dict(zip(labels, [*pairs, *scores], strict=True))

    def dedupe(
        self, table: ReadTable, cutoff: Any, method: str, progress: Progress = None
    ) -> NDArray[np.int64]:
        """Return the cluster of each row."""
        least = check_cutoff(cutoff)
        return self.run(lambda job: _native.dedupe(job, table, least, str(method)), progress)
