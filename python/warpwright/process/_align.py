"""Alignments of many pairs, and the error rates that follow from them."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _jobs, _native, _texts, distance
from .._devices import DeviceLike
from .._jobs import Progress
from .._native import Texts
from .._scorers import SCORERS, index_of, recognize
from .._texts import Processor
from ..distance import Editops, Opcodes


class Alignments:
    """The fewest edits that turn each `a` into its `b`. Each array has an element for each pair."""

    def __init__(self, native: _native.Alignments) -> None:
        self._native = native
        counts = native.counts().reshape(-1, 4).T
        self.matches: NDArray[np.int64] = counts[0]
        self.substitutions: NDArray[np.int64] = counts[1]
        self.insertions: NDArray[np.int64] = counts[2]
        self.deletions: NDArray[np.int64] = counts[3]
        self.distances: NDArray[np.int64] = counts[1] + counts[2] + counts[3]

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"Alignments(distances={self.distances!r})"

    @functools.cached_property
    def cigars(self) -> list[str]:
        """Each alignment as a CIGAR of =, X, I and D. In SAM's terms `a` is the reference."""
        return self._native.cigars()

    def editops(self, pair: int) -> Editops:
        """Return the edits of one pair, one by one."""
        pair = range(len(self))[pair]
        both = int(self.matches[pair] + self.substitutions[pair])
        lengths = both + int(self.deletions[pair]), both + int(self.insertions[pair])
        return Editops._of(self._native.editops(pair), *lengths)

    def opcodes(self, pair: int) -> Opcodes:
        """Return the edits of one pair, in runs."""
        return self.editops(pair).as_opcodes()


class ErrorRate(NamedTuple):
    """The edits for each word or character of all references together, with their counts."""

    rate: float
    hits: int
    substitutions: int
    insertions: int
    deletions: int
    # Those of each pair.
    alignments: Alignments

    def __float__(self) -> float:
        return self.rate


def _paired(a: Texts, b: Texts, names: tuple[str, str]) -> None:
    if len(a) != len(b):
        raise ValueError(
            f"{names[0]} has {len(a)} items and {names[1]} has {len(b)}: they must be as many"
        )
    _texts.complete(a)
    _texts.complete(b)


def align(
    a: Iterable[Any],
    b: Iterable[Any],
    *,
    scorer: Callable[..., float] = distance.Levenshtein.distance,
    processor: Processor = None,
    workers: int = -1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> Alignments:
    """Align each of `a` with the same of `b`. A lone string counts as a list of one.

    With a scorer of `Indel` or `LCSseq` there are no substitutions, and `distances` counts insertions and deletions.
    """
    row = index_of(scorer)
    if row is None or SCORERS[row][0] not in ("Levenshtein", "Indel", "LCSseq"):
        raise ValueError(f"align takes a scorer of Levenshtein, Indel or LCSseq, not {scorer!r}")
    scoring = recognize(scorer, None)
    _texts.check_keys(a, b)
    first = _texts.read(_texts.one_or_many(a), "a", processor)
    second = _texts.read(_texts.one_or_many(b), "b", processor, like=first)
    _paired(first, second, ("a", "b"))
    return Alignments(
        _jobs.run(
            lambda job: _native.Alignments(job, scoring, first, second), workers, device, progress
        )
    )


def _error_rate(
    references: Any, hypotheses: Any, processor: Processor, device: DeviceLike, by_words: bool
) -> ErrorRate:
    def read(texts: Any, name: str) -> Texts:
        items = _texts.objects(_texts.one_or_many(texts))
        if processor is not None:
            items = (item if _native.is_missing(item) else processor(item) for item in items)
        stripped = (item.strip() if isinstance(item, str) else item for item in items)
        return Texts(stripped, name, "unchanged", None, False)

    _texts.check_keys(references, hypotheses)
    a, b = read(references, "references"), read(hypotheses, "hypotheses")
    _paired(a, b, ("references", "hypotheses"))
    scoring = recognize(distance.Levenshtein.distance, None)
    call = _native.Alignments.of_words if by_words else _native.Alignments
    each = Alignments(_jobs.run(lambda job: call(job, scoring, a, b), -1, device))
    hits, substitutions, insertions, deletions = (
        int(counts.sum())
        for counts in (each.matches, each.substitutions, each.insertions, each.deletions)
    )
    rate = (substitutions + insertions + deletions) / max(hits + substitutions + deletions, 1)
    return ErrorRate(rate, hits, substitutions, insertions, deletions, each)


def word_error_rate(
    references: Iterable[str],
    hypotheses: Iterable[str],
    *,
    processor: Processor = None,
    device: DeviceLike = None,
) -> ErrorRate:
    """Return the word error rate of each hypothesis against its reference, as `jiwer.wer` defines it.

    As there, case and punctuation count, and a lone tab or line end does not separate words.
    """
    return _error_rate(references, hypotheses, processor, device, by_words=True)


def character_error_rate(
    references: Iterable[str],
    hypotheses: Iterable[str],
    *,
    processor: Processor = None,
    device: DeviceLike = None,
) -> ErrorRate:
    """Return the character error rate, as `jiwer.cer` defines it. White space at either end does not count."""
    return _error_rate(references, hypotheses, processor, device, by_words=False)
