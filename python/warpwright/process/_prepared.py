"""Choices that are prepared once."""

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _devices, _jobs, _native, _texts
from .._blocking import KeyNumbers
from .._devices import DeviceLike
from .._jobs import Progress
from .._native import Texts
from .._scorers import Scoring
from .._texts import Processor
from . import _matcher
from ._functions import FunctionScoring, scoring_of
from ._matches import TopKResult, WithinResult, padded
from ._matrix import matrix


class _Queries(NamedTuple):
    """Queries as they are compared."""

    # A list, if the scorer is a function.
    texts: Any
    # The numbers of their blocking keys.
    keys: NDArray[np.int64] | None

    def take(self, positions: NDArray[np.int64]) -> "_Queries":
        keys = None if self.keys is None else self.keys[positions]
        indices = positions.tolist()
        is_native = isinstance(self.texts, Texts)
        return _Queries(
            self.texts.take(indices) if is_native else _texts.pick(self.texts, indices), keys
        )


class Matcher:
    """Choices to match many queries with. They are read once, and stay on the GPU once used there.

    Without `queries`, its methods compare the choices with each other. Results have positions in
    `choices`; `keys` has the keys of a mapping or a pandas series at the same positions.

    With a blocking key for each choice in `by`, a query is compared only with the choices that have its
    key. Queries then come with a `by` of their own. A missing key matches nothing.
    """

    def __init__(
        self,
        choices: Iterable[Any],
        scorer: Callable[..., float],
        *,
        by: Iterable[Hashable] | None = None,
        processor: Processor = None,
        scorer_kwargs: Mapping[str, Any] | None = None,
        device: DeviceLike = None,
    ) -> None:
        self._scoring = scoring_of(scorer, scorer_kwargs)
        _devices.check_name(device)
        keys, values = _texts.keyed(choices)
        self._keys = None if keys is None else tuple(keys)
        self._choices = tuple(_texts.objects(values))
        source = values if _texts.is_column(values) else self._choices
        self._texts: Any = self._scoring.read(source, "choices", processor, is_reused=True)
        self._by = None if by is None else KeyNumbers(by, len(self._choices))
        self._scorer = scorer
        self._scorer_kwargs = dict(scorer_kwargs or {})
        self._processor = processor
        self._device = device

    def __reduce__(self) -> tuple[Any, ...]:
        load = functools.partial(
            _matcher.Matcher,
            processor=self._processor,
            scorer_kwargs=self._scorer_kwargs,
            device=self._device,
            **({} if self._by is None else {"by": self._by.keys()}),
            **({} if type(self) is Matcher else {"kind": type(self)}),
        )
        keys = self._keys
        choices = self._choices if keys is None else _matcher._Pairs(keys, self._choices)
        return load, (choices, self._scorer)

    def __len__(self) -> int:
        return len(self._choices)

    @property
    def choices(self) -> tuple[Any, ...]:
        """The choices, as they were given."""
        return self._choices

    @property
    def keys(self) -> tuple[Any, ...] | None:
        """Their keys, if they came with any."""
        return self._keys

    def _read(
        self, queries: Iterable[Any] | None, by: Iterable[Hashable] | None, exclude_self: bool
    ) -> _Queries:
        if (by is None) != (queries is None or self._by is None):
            raise ValueError("pass by with queries, if and only if the matcher was made with by")
        if queries is None:
            return _Queries(self._texts, None if self._by is None else self._by.numbers)
        if exclude_self:
            raise ValueError(
                "exclude_self is for comparing the choices with each other: pass no queries"
            )
        texts = self._scoring.read(queries, "queries", self._processor, like=self._texts)
        return _Queries(texts, None if self._by is None else self._by.of_queries(by, len(texts)))

    def _search(
        self,
        queries: _Queries,
        scoring: Scoring | FunctionScoring,
        top: int | None,
        exclude_self: bool,
        workers: int,
        progress: Progress,
    ) -> WithinResult:
        if isinstance(scoring, FunctionScoring):
            operator.index(workers)
            return self._call(queries, scoring, top, exclude_self, progress)
        others = None if queries.texts is self._texts else queries.texts
        by = None if queries.keys is None or self._by is None else (queries.keys, self._by.numbers)
        pairing = "others" if exclude_self else "all"
        starts, indices, scores = _jobs.run(
            lambda job: _native.search(job, scoring, others, self._texts, top, pairing, by),
            workers,
            self._device,
            progress,
        )
        return WithinResult(starts, indices, scores.astype(scoring.dtype, copy=False))

    def _call(
        self,
        queries: _Queries,
        scoring: FunctionScoring,
        top: int | None,
        exclude_self: bool,
        progress: Progress,
    ) -> WithinResult:
        """As `_search`, by calling a function for each pair."""
        starts = [0]
        found: list[tuple[Any, Any, int]] = []
        for row, query in _jobs.counted(queries.texts, progress):
            positions: Iterable[int] = range(len(self))
            if queries.keys is not None and self._by is not None:
                key = queries.keys[row]
                positions = np.flatnonzero((self._by.numbers == key) & (key >= 0)).tolist()
            choices = (
                (at, self._texts[at]) for at in positions if not (exclude_self and at == row)
            )
            if not _native.is_missing(query):
                found += (
                    scoring.matches(query, choices, None)
                    if top is None
                    else scoring.best(query, choices, None, top)
                )
            starts.append(len(found))
        indices = np.array([match[2] for match in found], np.int64)
        return WithinResult(
            np.array(starts, np.int64),
            indices,
            np.array([match[1] for match in found], scoring.dtype),
        )

    def all(
        self,
        queries: Iterable[Any] | None = None,
        *,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        score_multiplier: float = 1,
        dtype: DTypeLike | None = None,
        workers: int = 1,
        out: Any = None,
        progress: Progress = None,
    ) -> NDArray[Any]:
        """Return the matrix of scores, as `cdist` does."""
        if self._by is not None:
            raise ValueError("a matcher that was made with by has no matrix: call within or topk")
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        where = workers, self._device, progress
        return matrix(
            scoring,
            self._read(queries, None, False).texts,
            self._texts,
            score_multiplier,
            dtype,
            out,
            where,
        )

    def topk(
        self,
        queries: Iterable[Any] | None = None,
        k: int = 1,
        *,
        by: Iterable[Hashable] | None = None,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
        progress: Progress = None,
    ) -> TopKResult:
        """Return the `k` best choices of each query. Ties go to the earlier choice."""
        if (k := min(operator.index(k), len(self))) < 0:
            raise ValueError(f"k must be at least 0, not {k}")
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        read = self._read(queries, by, exclude_self)
        # An index, a score and a flag for each place.
        _native.fits_host(len(read.texts) * k * 17)
        return padded(
            self._search(read, scoring, k, exclude_self, workers, progress), k, scoring.worst
        )

    def within(
        self,
        queries: Iterable[Any] | None = None,
        *,
        by: Iterable[Hashable] | None = None,
        score_cutoff: float | None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
        progress: Progress = None,
    ) -> WithinResult:
        """Return every choice that reaches the cutoff, for each query and in order of choice."""
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        read = self._read(queries, by, exclude_self)
        return self._search(read, scoring, None, exclude_self, workers, progress)

    def best(
        self,
        queries: Iterable[Any] | None = None,
        *,
        by: Iterable[Hashable] | None = None,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
        progress: Progress = None,
    ) -> WithinResult:
        """Return all the choices that tie for each query's best score, in order of choice."""
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        read = self._read(queries, by, exclude_self)
        # A query whose k best all tie is asked again for more.
        asked = np.arange(len(read.texts))
        some = read
        k = 4
        parts: list[list[NDArray[Any]]] = []
        while not parts or len(asked):
            found = self._search(some, scoring, k, False, workers, None if parts else progress)
            rows, indices, scores = asked[found.query_indices], found.indices, found.scores
            if exclude_self:
                rows, indices, scores = (
                    column[rows != indices] for column in (rows, indices, scores)
                )
            is_best = scores == scores[np.searchsorted(rows, rows)]
            is_open = np.zeros(len(read.texts), bool)
            is_open[asked] = np.diff(found.indptr) == k
            is_open[rows[~is_best]] = False
            parts.append([column[is_best & ~is_open[rows]] for column in (rows, indices, scores)])
            asked = np.flatnonzero(is_open)
            k *= 8
            some = read.take(asked)
        rows, indices, scores = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(read.texts) + 1))
        return WithinResult(starts.astype(np.int64), indices[order], scores[order])
