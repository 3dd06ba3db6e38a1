"""Knowing a scorer. The native module checks its options."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native, _texts
from ._native import Texts
from ._texts import Processor

# The crate's table: each scorer's module and function, whether it is a distance, and its highest score.
SCORERS = _native.scorers()
INDICES = {row[:2]: index for index, row in enumerate(SCORERS)}

# The flags by which RapidFuzz's calls learn a scorer's type of result and whether it is symmetric.
FLOAT, SIGNED, COUNT, SYMMETRIC = 1 << 5, 1 << 6, 1 << 7, 1 << 11
# What they take for the end of a scale that has none.
ENDLESS = 2**63 - 1
LARGEST = 2**64 - 1

# By its id, each scorer that has been recognized and its index. Holding it keeps that id its own.
_KNOWN: dict[int, tuple[object, int]] = {}


class Cells(NamedTuple):
    """What a matrix holds besides scores, and what all its cells are multiplied by."""

    missed: float
    worst: float
    multiplier: float


class Scoring(NamedTuple):
    """One of the crate's scorers, with its options and its cutoff."""

    row: int
    options: dict[str, Any] | None = None
    cutoff: float | None = None

    @property
    def is_distance(self) -> bool:
        """Whether a lower score is better."""
        return SCORERS[self.row][2]

    @property
    def is_count(self) -> bool:
        """Whether its scores are whole numbers."""
        return math.isinf(SCORERS[self.row][3])

    @property
    def highest(self) -> float:
        """The top of its scale."""
        return LARGEST if self.is_count else SCORERS[self.row][3]

    @property
    def worst(self) -> float:
        """The worst score on its scale."""
        return self.highest if self.is_distance else 0 if self.is_count else 0.0

    @property
    def dtype(self) -> str:
        """The type of the scores of matches."""
        return "uint64" if self.is_count else "float64"

    def on_scale(self, value: Any, what: str) -> float:
        """Return a cutoff or a hint, which must be on the scorer's scale."""
        return _native.on_scale(self.row, value, what)

    def with_cutoff(self, cutoff: Any, hint: Any = None) -> "Scoring":
        """Return it with a cutoff. A hint changes no result, and is only checked."""
        if hint is not None:
            self.on_scale(hint, "score_hint")
        cutoff = None if cutoff is None else self.on_scale(cutoff, "score_cutoff")
        return self._replace(cutoff=None if cutoff == float(self.worst) else cutoff)

    def cells(self, multiplier: Any) -> Cells:
        """Return what a matrix of its scores needs."""
        if self.is_count and not 0 <= (multiplier := int(multiplier)) <= LARGEST:
            raise OverflowError(f"score_multiplier must be from 0 to 2**64 - 1, not {multiplier}")
        is_one_more = self.is_count and self.is_distance and self.cutoff is not None
        return Cells((self.cutoff or 0) + 1 if is_one_more else self.worst, self.worst, multiplier)

    def read(self, items: Any, name: str, processor: Processor, **options: Any) -> Texts:
        """Return a collection of which every item needs a score. A missing one has no count."""
        return _texts.read(items, name, processor, may_miss=not self.is_count, **options)


def remember(scorer: object, index: int) -> None:
    """Take note that `scorer` computes this row of the crate's table."""
    _KNOWN[id(scorer)] = scorer, index


def index_of(scorer: Any) -> int | None:
    """Return the row of one of our scorers or RapidFuzz's, and None for any other function."""
    if known := _KNOWN.get(id(scorer)):
        return known[1]
    path = str(getattr(scorer, "__module__", "")).split(".")
    index = INDICES.get((path[-1].split("_")[0], str(getattr(scorer, "__name__", None))))
    # A wrapper from `functools.wraps` has the names of what it wraps.
    if index is None or path[0] != "rapidfuzz" or hasattr(scorer, "__wrapped__"):
        return None
    remember(scorer, index)
    return index


def recognize(scorer: Any, options: Mapping[str, Any] | None) -> Scoring:
    """Return what one of our scorers or RapidFuzz's computes, given its keyword arguments."""
    if (index := index_of(scorer)) is None:
        ratios = [function for module, function in INDICES if module == "fuzz"]
        metrics = [module for module, function in INDICES if function == "distance"]
        raise ValueError(
            f"this call cannot take {scorer!r} as its scorer. From RapidFuzz or from warpwright, it "
            f"takes these of fuzz: {', '.join(ratios)}; and all four forms of these modules of "
            f"distance: {', '.join(metrics)}"
        )
    scoring = Scoring(index, dict(options) if options else None)
    if options:
        # Asking checks them.
        _native.is_symmetric(scoring)
    return scoring
