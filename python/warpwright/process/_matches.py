"""The matches of many queries, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(slots=True, eq=False)
class TopKResult:
    """A row for each query, best first. Where it has too few matches, the index is -1."""

    indices: NDArray[np.int64]
    scores: NDArray[Any]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.indices, self.scores))


@dataclass(slots=True, eq=False)
class WithinResult:
    """Compressed rows: the matches of query `q` are those from `indptr[q]` to `indptr[q + 1]`."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int64]
    scores: NDArray[Any]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.indptr, self.indices, self.scores))

    def matches(self, query: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
        """Return the indices and the scores of one query's matches."""
        own = slice(self.indptr[:-1][query], self.indptr[1:][query])
        return self.indices[own], self.scores[own]

    @property
    def query_indices(self) -> NDArray[np.int64]:
        """The query of each match."""
        return np.arange(len(self.indptr) - 1, dtype=np.int64).repeat(np.diff(self.indptr))


def padded(rows: WithinResult, k: int, worst: float) -> TopKResult:
    """Return rows of at most `k` matches, each filled up to `k`."""
    is_match = np.arange(k) < np.diff(rows.indptr)[:, None]
    indices = np.full(is_match.shape, -1, np.int64)
    scores = np.full(is_match.shape, worst, rows.scores.dtype)
    indices[is_match], scores[is_match] = rows.indices, rows.scores
    return TopKResult(indices, scores)
