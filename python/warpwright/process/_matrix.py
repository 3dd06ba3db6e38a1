"""The score of every pair."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native, fuzz
from .._devices import DeviceLike
from .._jobs import Job, Progress, Work, plan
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
    out: Any, shape: tuple[int, int], dtype: DTypeLike | None, scoring: Scoring
) -> NDArray[Any]:
    if out is None:
        cell = _dtype(dtype, scoring)
        _native.fits_host(shape[0] * shape[1] * cell.itemsize)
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
    job: Job,
    scoring: Scoring,
    a: Texts,
    b: Texts,
    multiplier: float,
    dtype: DTypeLike | None,
    out: Any,
) -> NDArray[Any]:
    """Return the scores of each of `a` with each of `b`."""
    cells, scores = scoring.cells(multiplier), _destination(out, (len(a), len(b)), dtype, scoring)
    _native.fill_matrix(job, scoring, cells, a, b, scores)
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
    b = a if choices is queries else scoring.read(choices, processor)
    job = plan(Work.of_all(a, b), scoring.cost, workers, device, progress)
    return matrix(job, scoring, a, b, score_multiplier, dtype, out)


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
    a, b = scoring.read(queries, processor), scoring.read(choices, processor)
    if len(a) != len(b):
        raise ValueError(f"there are {len(a)} queries and {len(b)} choices: they must be as many")
    job = plan(Work.of_pairs(a, b), scoring.cost, workers, device, progress)
    scores = np.empty(len(a), _dtype(dtype, scoring))
    _native.fill_pairs(job, scoring, scoring.cells(score_multiplier), a, b, scores)
    return scores
