"""The score of every pair."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _jobs, _native, fuzz
from .._devices import DeviceLike
from .._jobs import Progress
from .._native import Texts
from .._scorers import Scoring, recognize
from .._texts import Processor

_DTYPES = [np.dtype(code) for code in "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split()]


def _dtype(dtype: DTypeLike | None, scoring: Scoring) -> np.dtype[Any]:
    chosen = np.dtype((np.uint32 if scoring.is_count else np.float32) if dtype is None else dtype)
    if chosen not in _DTYPES:
        raise TypeError(f"dtype must be one of {', '.join(map(str, _DTYPES))}, not {chosen}")
    return _DTYPES[_DTYPES.index(chosen)]


def _destination(
    out: Any, shape: tuple[int, ...], dtype: DTypeLike | None, scoring: Scoring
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


def matrix(
    scoring: Scoring,
    a: Texts,
    b: Texts,
    multiplier: float,
    dtype: DTypeLike | None,
    out: Any,
    where: tuple[int, DeviceLike, Progress],
) -> NDArray[Any]:
    """Return the scores of each of `a` with each of `b`. `where` has the arguments of the job."""
    cells = scoring.cells(multiplier)
    scores = _destination(out, (len(a), len(b)), dtype, scoring)
    _jobs.run(lambda job: _native.fill_scores(job, scoring, cells, a, b, True, scores), *where)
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
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff, score_hint)
    a = scoring.read(queries, processor)
    b = a if choices is queries else scoring.read(choices, processor, like=a)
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
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff, score_hint)
    a = scoring.read(queries, processor)
    b = scoring.read(choices, processor, like=a)
    if len(a) != len(b):
        raise ValueError(f"there are {len(a)} queries and {len(b)} choices: they must be as many")
    cells = scoring.cells(score_multiplier)
    scores = _destination(None, (len(a),), dtype, scoring)
    where = workers, device, progress
    _jobs.run(lambda job: _native.fill_scores(job, scoring, cells, a, b, False, scores), *where)
    return scores
