"""The calls that RapidFuzz does not have."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native, _texts, fuzz
from .._devices import DeviceLike
from .._jobs import Cost, Progress, Work, plan
from .._scorers import recognize
from .._texts import Processor


class Subsequence(NamedTuple):
    """A longest common subsequence, and where its symbols are in each of the two."""

    symbols: Any
    a_positions: NDArray[np.int64]
    b_positions: NDArray[np.int64]


class RougeL(NamedTuple):
    """ROUGE-L, for each pair."""

    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    fmeasure: NDArray[np.float64]


def _complete(items: Iterable[Any], what: str) -> _native.Texts:
    texts = _native.Texts(items, False)
    if texts.first_missing is not None:
        raise ValueError(f"item {texts.first_missing} of {what} is missing")
    return texts


def subsequence(
    a: Sequence[Hashable], b: Sequence[Hashable], *, device: DeviceLike = None
) -> Subsequence:
    """Return one longest common subsequence. Its symbols are a str, bytes or a list, as `a` is."""
    first, second = _complete([a], "a"), _complete([b], "b")
    job = plan(Work.of_pairs(first, second), Cost(2), -1, device)
    in_a, in_b = _native.subsequence(job, first, second)
    picked: list[Any] = [a[position] for position in in_a.tolist()]
    symbols = (
        "".join(picked) if isinstance(a, str) else bytes(picked) if isinstance(a, bytes) else picked
    )
    return Subsequence(symbols, in_a, in_b)


def rouge_l(
    candidates: Iterable[Any], references: Iterable[Any], *, device: DeviceLike = None
) -> RougeL:
    """Return ROUGE-L of each candidate against the reference at its own position.

    Each is a sequence of token ids. Or all are strings, which are split as `rouge-score` splits
    them without stemming.
    """
    if isinstance(candidates, str) or isinstance(references, str):
        raise TypeError("candidates and references are collections: put one string in a list")
    sides = list(_texts.objects(candidates)), list(_texts.objects(references))
    a, b = _complete(sides[0], "candidates"), _complete(sides[1], "references")
    if len(a) != len(b):
        raise ValueError(
            f"there are {len(a)} candidates and {len(b)} references: they must be as many"
        )
    kinds = {isinstance(item, str) for side in sides for item in side}
    if len(kinds) > 1:
        raise TypeError("strings cannot be compared with token ids: pass only one or the other")
    job = plan(Work.of_pairs(a, b), Cost(1), -1, device)
    return RougeL(*_native.rouge_l(job, a, b, True in kinds))


def groups(
    choices: Iterable[Any],
    *,
    score_cutoff: float,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    workers: int = 1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return for each choice the position of the first that a chain of matches connects it with.

    A missing choice matches nothing.
    """
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    texts = _texts.read(_texts.keyed(choices)[1], processor)
    job = plan(Work.within(texts), scoring.cost, workers, device, progress)
    return _native.groups(job, scoring, texts)


def keep_first(
    choices: Iterable[Any],
    *,
    score_cutoff: float,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    workers: int = 1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return the positions of the choices that match no earlier one that is kept.

    A missing choice matches nothing, and so is kept.
    """
    scoring = recognize(scorer, scorer_kwargs).with_cutoff(score_cutoff)
    texts = _texts.read(_texts.keyed(choices)[1], processor)
    job = plan(Work.within(texts), scoring.cost, workers, device, progress)
    return _native.keep_first(job, scoring, texts)
