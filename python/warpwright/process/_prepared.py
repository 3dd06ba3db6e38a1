"""Choices that are prepared once."""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _jobs, _native, _texts
from .._devices import DeviceLike
from .._jobs import Progress
from .._native import Texts
from .._scorers import Scoring, recognize
from .._texts import Processor
from . import _matcher
from ._matches import TopKResult, WithinResult, padded
from ._matrix import matrix


class Matcher:
    """Choices to match many queries with. They are read once, and stay on the GPU once used there.

    Without `queries`, its methods compare the choices with each other. Results have positions in
    `choices`; `keys` has the keys of a mapping or a pandas series at the same positions.
    """

    def __init__(
        self,
        choices: Iterable[Any],
        scorer: Callable[..., float],
        *,
        processor: Processor = None,
        scorer_kwargs: Mapping[str, Any] | None = None,
        device: DeviceLike = None,
    ) -> None:
        self._scoring = recognize(scorer, scorer_kwargs)
        keys, values = _texts.keyed(choices)
        self._keys = None if keys is None else tuple(keys)
        self._choices = tuple(_texts.objects(values))
        source = values if _texts.is_column(values) else self._choices
        self._texts = self._scoring.read(source, processor, is_reused=True)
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

    def _read(self, queries: Iterable[Any] | None, exclude_self: bool = False) -> Texts:
        if queries is None:
            return self._texts
        if exclude_self:
            raise ValueError(
                "exclude_self is for comparing the choices with each other: pass no queries"
            )
        return self._scoring.read(queries, self._processor, like=self._texts)

    def _search(
        self,
        queries: Texts,
        scoring: Scoring,
        top: int | None,
        exclude_self: bool,
        workers: int,
        progress: Progress,
    ) -> WithinResult:
        others = None if queries is self._texts else queries
        pairing = "others" if exclude_self else "all"
        starts, indices, scores = _jobs.run(
            lambda job: _native.search(job, scoring, others, self._texts, top, pairing),
            workers,
            self._device,
            progress,
        )
        return WithinResult(starts, indices, scores.astype(scoring.dtype, copy=False))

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
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        where = workers, self._device, progress
        return matrix(
            scoring, self._read(queries), self._texts, score_multiplier, dtype, out, where
        )

    def topk(
        self,
        queries: Iterable[Any] | None = None,
        k: int = 1,
        *,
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
        texts = self._read(queries, exclude_self)
        # An index, a score and a flag for each place.
        _native.fits_host(len(texts) * k * 17)
        return padded(
            self._search(texts, scoring, k, exclude_self, workers, progress), k, scoring.worst
        )

    def within(
        self,
        queries: Iterable[Any] | None = None,
        *,
        score_cutoff: float | None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
        progress: Progress = None,
    ) -> WithinResult:
        """Return every choice that reaches the cutoff, for each query and in order of choice."""
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        texts = self._read(queries, exclude_self)
        return self._search(texts, scoring, None, exclude_self, workers, progress)

    def best(
        self,
        queries: Iterable[Any] | None = None,
        *,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
        progress: Progress = None,
    ) -> WithinResult:
        """Return all the choices that tie for each query's best score, in order of choice."""
        scoring = self._scoring.with_cutoff(score_cutoff, score_hint)
        texts = self._read(queries, exclude_self)
        # A query whose k best all tie is asked again for more.
        asked = np.arange(len(texts))
        some = texts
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
            is_open = np.zeros(len(texts), bool)
            is_open[asked] = np.diff(found.indptr) == k
            is_open[rows[~is_best]] = False
            parts.append([column[is_best & ~is_open[rows]] for column in (rows, indices, scores)])
            asked = np.flatnonzero(is_open)
            k *= 8
            some = texts.take(asked.tolist())
        rows, indices, scores = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(texts) + 1))
        return WithinResult(starts.astype(np.int64), indices[order], scores[order])
