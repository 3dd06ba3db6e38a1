"""Knowing a scorer by its name, and checking its options as RapidFuzz does."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _texts
from ._jobs import Cost
from ._native import Texts
from ._texts import Processor

# The time that each takes for a pair, roughly, counted in that of LCS.
_RATIOS = {
    "ratio": 1,
    "QRatio": 1,
    "WRatio": 60,
    "partial_ratio": 60,
    "token_sort_ratio": 2,
    "token_set_ratio": 30,
    "token_ratio": 30,
    "partial_token_sort_ratio": 60,
    "partial_token_set_ratio": 60,
    "partial_token_ratio": 60,
}
_METRICS = {"Levenshtein": 3, "Indel": 1, "LCSseq": 1, "Jaro": 16, "JaroWinkler": 16}
# Past this length, one merge matches the symbols of a Jaro pair.
_JARO_MERGES_FROM = 256
_FORMS = ("distance", "similarity", "normalized_distance", "normalized_similarity")
_OPTIONS = {"Levenshtein": ["weights"], "JaroWinkler": ["prefix_weight"]}
_WEIGHTS = {(1, 1, 1): "Levenshtein", (1, 1, 2): "Indel"}
_LARGEST = 2**64 - 1


class Cells(NamedTuple):
    """What a matrix holds besides scores, and what all its cells are multiplied by."""

    missed: float
    worst: float
    multiplier: float


class Scoring(NamedTuple):
    """A scorer with valid options."""

    family: str
    name: str
    prefix_weight: float = 0.0
    cutoff: float | None = None

    @property
    def is_distance(self) -> bool:
        """Whether a lower score is better."""
        return self.name.endswith("distance")

    @property
    def is_count(self) -> bool:
        """Whether its scores are whole numbers."""
        return self.name in _FORMS[:2] and not self.family.startswith("Jaro")

    @property
    def highest(self) -> float:
        """The top of its scale."""
        return _LARGEST if self.is_count else 100.0 if self.family == "fuzz" else 1.0

    @property
    def worst(self) -> float:
        """The worst score on its scale."""
        return self.highest if self.is_distance else 0 if self.is_count else 0.0

    @property
    def missed(self) -> float:
        """What stands for a score that misses the cutoff."""
        if self.is_count and self.is_distance and self.cutoff is not None:
            return self.cutoff + 1
        return self.worst

    @property
    def cost(self) -> Cost:
        """The time that it takes."""
        times = _RATIOS.get(self.name) or _METRICS[self.family]
        return Cost(times, _JARO_MERGES_FROM) if self.family.startswith("Jaro") else Cost(times)

    @property
    def dtype(self) -> type[np.generic]:
        """The type of the scores of matches."""
        return np.uint64 if self.is_count else np.float64

    def on_scale(self, value: Any, what: str) -> float:
        """Return a cutoff or a hint, which must be on the scorer's scale."""
        if self.is_count:
            return _unsigned(operator.index(value), what)
        if not 0 <= value <= self.highest:
            raise ValueError(f"{what} must be from 0 to {self.highest:g}, not {value!r}")
        return float(value)

    def with_cutoff(self, cutoff: Any, hint: Any = None) -> "Scoring":
        """Return it with a cutoff. A hint changes no result, and is only checked."""
        if hint is not None:
            self.on_scale(hint, "score_hint")
        cutoff = None if cutoff is None else self.on_scale(cutoff, "score_cutoff")
        return self._replace(cutoff=None if cutoff == self.worst else cutoff)

    def cells(self, multiplier: Any) -> Cells:
        """Return what a matrix of its scores needs."""
        factor = _unsigned(int(multiplier), "score_multiplier") if self.is_count else multiplier
        return Cells(self.missed, self.worst, factor)

    def read(self, items: Any, processor: Processor) -> Texts:
        """Return a collection of which every item needs a score. A missing one has no count."""
        return _texts.read(items, processor, may_miss=not self.is_count)


def _unsigned(value: int, what: str) -> int:
    if not 0 <= value <= _LARGEST:
        raise OverflowError(f"{what} must be from 0 to 2**64 - 1, not {value}")
    return value


def _named(scorer: Any) -> Scoring:
    path = str(getattr(scorer, "__module__", "")).split(".")
    family, name = path[-1].split("_")[0], getattr(scorer, "__name__", None)
    # A wrapper from `functools.wraps` has the names of what it wraps.
    if path[0] in ("rapidfuzz", "warpwright") and not hasattr(scorer, "__wrapped__"):
        if name in _RATIOS if family == "fuzz" else family in _METRICS and name in _FORMS:
            return Scoring(family, str(name))
    raise ValueError(
        f"{scorer!r} is not a scorer that warpwright has. From RapidFuzz or from warpwright, it "
        f"takes these of fuzz: {', '.join(_RATIOS)}; and {', '.join(_FORMS)} of these modules of "
        f"distance: {', '.join(_METRICS)}"
    )


def recognize(scorer: Any, options: Mapping[str, Any] | None) -> Scoring:
    """Return what `scorer` computes, given its keyword arguments."""
    scoring, options = _named(scorer), options or {}
    known = _OPTIONS.get(scoring.family, [])
    if unknown := [name for name in options if name not in known]:
        raise TypeError(
            f"{scoring.family}.{scoring.name} got an unexpected keyword argument {unknown[0]!r}: "
            f"its options are {', '.join(known) or 'none'}"
        )
    if (weights := options.get("weights")) is not None:
        if tuple(weights) not in _WEIGHTS:
            raise ValueError(f"weights must be (1, 1, 1) or (1, 1, 2), not {weights!r}")
        return scoring._replace(family=_WEIGHTS[tuple(weights)])
    if scoring.family == "JaroWinkler":
        if not 0 <= (weight := options.get("prefix_weight", 0.1)) <= 1:
            raise ValueError(f"prefix_weight must be from 0 to 1, not {weight!r}")
        return scoring._replace(prefix_weight=weight)
    return scoring
