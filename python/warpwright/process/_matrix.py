"""The score of every pair."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _devices, _jobs, _native, fuzz
from .._devices import DeviceLike
from .._jobs import Progress
from .._scorers import Scoring
from .._texts import Processor
from ._functions import FunctionScoring, scoring_of

_DTYPES = [np.dtype(code) for code in "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split()]


def _dtype(dtype: DTypeLike | None, scoring: Scoring | FunctionScoring) -> np.dtype[Any]:
    chosen = np.dtype(scoring.dtype.replace("64", "32") if dtype is None else dtype)
    if chosen not in _DTYPES:
        raise TypeError(f"dtype must be one of {', '.join(map(str, _DTYPES))}, not {chosen}")
    return _DTYPES[_DTYPES.index(chosen)]


def _destination(
    out: Any, shape: tuple[int, ...], dtype: DTypeLike | None, scoring: Scoring | FunctionScoring
) -> NDArray[Any]:
    if out is None:
        cell = _dtype(dtype, scoring)
        _native.fits_host(math.prod(shape) * cell.itemsize)
        return np.empty(shape, cell)
    array = out if isinstance(out, np.ndarray) else np.asarray(memoryview(out))
    own = _dtype(array.dtype, scoring)
    if dtype is not None and _dtype(dtype, scoring) != own:
        raise ValueError(f"out has dtype {own}, but dtype is {np.dtype(dtype)}")
    if array.shape != shape:
        raise ValueError(f"out must have the shape {shape}, not {array.shape}")
    if not (array.flags.c_contiguous and array.flags.writeable and array.flags.aligned):
        raise ValueError("out must be writable, C-contiguous and aligned")
    return array


def _cast(
    scores: Iterable[Any], scoring: FunctionScoring, multiplier: Any, dtype: np.dtype[Any]
) -> NDArray[Any]:
    """Return a function's scores as cells. Half is rounded away from zero."""
    work = np.dtype(scoring.dtype)
    row = np.array(list(scores), work) * work.type(
        int(multiplier) if work.kind in "iu" else multiplier
    )
    if work.kind == "f" and dtype.kind in "iu":
        if not np.isfinite(row).all():
            error = ValueError if np.isnan(row).any() else OverflowError
            raise error(f"the scorer returned NaN or infinity, which {dtype} cannot hold")
        row = (np.trunc(row) + np.trunc(2 * (row - np.trunc(row)))).astype(np.int64)
    return np.asarray(row.astype(dtype))


def _fill(
    scoring: Scoring | FunctionScoring,
    a: Any,
    b: Any,
    multiplier: Any,
    scores: NDArray[Any],
    where: tuple[int, DeviceLike, Progress],
) -> None:
    """Fill a matrix with each of `a` against each of `b`, or a vector with each against the same of `b`."""
    if isinstance(scoring, Scoring):
        cells = scoring.cells(multiplier)
        _jobs.run(
            lambda job: _native.fill_scores(job, scoring, cells, a, b, scores.ndim == 2, scores),
            *where,
        )
        return
    operator.index(where[0])
    _devices.check_name(where[1])
    if scores.ndim == 1:
        scores[:] = _cast(map(scoring.score, a, b), scoring, multiplier, scores.dtype)
        return
    is_mirrored = a is b and scoring.is_symmetric
    for row, query in _jobs.counted(a, where[2]):
        first = row if is_mirrored else 0
        scores[row, first:] = _cast(
            (scoring.score(query, choice) for choice in b[first:]),
            scoring,
            multiplier,
            scores.dtype,
        )
        if is_mirrored:
            scores[first:, row] = scores[row, first:]


def matrix(
    scoring: Scoring | FunctionScoring,
    a: Any,
    b: Any,
    multiplier: float,
    dtype: DTypeLike | None,
    out: Any,
    where: tuple[int, DeviceLike, Progress],
) -> NDArray[Any]:
    """Return the scores of each of `a` with each of `b`. `where` has the arguments of the job."""
    scores = _destination(out, (len(a), len(b)), dtype, scoring)
    _fill(scoring, a, b, multiplier, scores, where)
    return scores


def cdist(
    queries: Iterable[Any],
    choices: Iterable[Any],
    *,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    score_multiplier: float = 1,
    dtype: DTypeLike | None = None,
    workers: int = 1,
    scorer_kwargs: Mapping[str, Any] | None = None,
    out: Any = None,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[Any]:
    """Return a matrix of scores, with a row for each query and a column for each choice.

    A pair that misses `score_cutoff` gets the worst score or, if the scorer counts edits, one more
    than the cutoff. The matrix is float32, or uint32 for counts, unless `dtype` or `out` says
    otherwise. `workers` bounds the threads on the CPU, and -1 is all.
    """
    scoring = scoring_of(scorer, scorer_kwargs).with_cutoff(score_cutoff, score_hint)
    a = scoring.read(queries, "queries", processor)
    b = a if choices is queries else scoring.read(choices, "choices", processor, like=a)
    return matrix(scoring, a, b, score_multiplier, dtype, out, (workers, device, progress))


def cpdist(
    queries: Iterable[Any],
    choices: Iterable[Any],
    *,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    score_multiplier: float = 1,
    dtype: DTypeLike | None = None,
    workers: int = 1,
    scorer_kwargs: Mapping[str, Any] | None = None,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[Any]:
    """Return the score of each query with the choice at its own position; see `cdist`."""
    scoring = scoring_of(scorer, scorer_kwargs).with_cutoff(score_cutoff, score_hint)
    a = scoring.read(queries, "queries", processor)
    b = scoring.read(choices, "choices", processor, like=a)
    if len(a) != len(b):
        raise ValueError(f"there are {len(a)} queries and {len(b)} choices: they must be as many")
    scores = _destination(None, (len(a),), dtype, scoring)
    _fill(scoring, a, b, score_multiplier, scores, (workers, device, progress))
    return scores
