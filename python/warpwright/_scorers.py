"""Knowing a scorer by its name, and checking its options as RapidFuzz does."""

import math
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _native, _texts
from ._native import Texts
from ._texts import Processor

# The crate's table. For each module and function: whether it is a distance, and its highest score.
SCORERS = {(row[0], row[1]): row[2:] for row in _native.scorers()}
_OPTIONS = {"Levenshtein": ["weights"], "JaroWinkler": ["prefix_weight"], "Hamming": ["pad"]}
_LARGEST = 2**64 - 1


class Cells(NamedTuple):
    """What a matrix holds besides scores, and what all its cells are multiplied by."""

    missed: float
    worst: float
    multiplier: float


class Scoring(NamedTuple):
    """A scorer with valid options."""

    module: str
    function: str
    prefix_weight: float | None = None
    weights: tuple[int, ...] | None = None
    pad: bool = True
    cutoff: float | None = None

    @property
    def is_distance(self) -> bool:
        """Whether a lower score is better."""
        return SCORERS[self.module, self.function][0]

    @property
    def is_count(self) -> bool:
        """Whether its scores are whole numbers."""
        return math.isinf(SCORERS[self.module, self.function][1])

    @property
    def is_symmetric(self) -> bool:
        """Whether the two sequences can change places."""
        return self.weights is None or self.weights[0] == self.weights[1]

    @property
    def highest(self) -> float:
        """The top of its scale."""
        return _LARGEST if self.is_count else SCORERS[self.module, self.function][1]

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

    def read(self, items: Any, processor: Processor, **options: Any) -> Texts:
        """Return a collection of which every item needs a score. A missing one has no count."""
        return _texts.read(items, processor, may_miss=not self.is_count, **options)


def _unsigned(value: int, what: str) -> int:
    if not 0 <= value <= _LARGEST:
        raise OverflowError(f"{what} must be from 0 to 2**64 - 1, not {value}")
    return value


def _named(scorer: Any) -> Scoring:
    path = str(getattr(scorer, "__module__", "")).split(".")
    name = path[-1].split("_")[0], str(getattr(scorer, "__name__", None))
    # A wrapper from `functools.wraps` has the names of what it wraps.
    is_wrapper = hasattr(scorer, "__wrapped__")
    if path[0] in ("rapidfuzz", "warpwright") and name in SCORERS and not is_wrapper:
        return Scoring(*name)
    ratios = [function for module, function in SCORERS if module == "fuzz"]
    metrics = [module for module, function in SCORERS if function == "distance"]
    raise ValueError(
        f"{scorer!r} is not a scorer that warpwright has. From RapidFuzz or from warpwright, it "
        f"takes these of fuzz: {', '.join(ratios)}; and all four forms of these modules of "
        f"distance: {', '.join(metrics)}"
    )


def _weights(given: Any) -> tuple[int, ...]:
    weights = tuple(map(int, given))
    if len(weights) != 3 or weights != tuple(given):
        raise ValueError(f"weights must be three whole numbers, not {given!r}")
    if not all(0 <= weight < 2**32 for weight in weights):
        raise OverflowError(f"each weight must be from 0 to 2**32 - 1, not {given!r}")
    return weights


def recognize(scorer: Any, options: Mapping[str, Any] | None) -> Scoring:
    """Return what `scorer` computes, given its keyword arguments."""
    scoring = _named(scorer)
    options = options or {}
    known = _OPTIONS.get(scoring.module, [])
    if unknown := [name for name in options if name not in known]:
        raise TypeError(
            f"{scoring.module}.{scoring.function} got an unexpected keyword argument "
            f"{unknown[0]!r}: its options are {', '.join(known) or 'none'}"
        )
    if (weights := options.get("weights")) is not None:
        return scoring._replace(weights=_weights(weights))
    if "prefix_weight" in options:
        if not 0 <= (weight := options["prefix_weight"]) <= 1:
            raise ValueError(f"prefix_weight must be from 0 to 1, not {weight!r}")
        return scoring._replace(prefix_weight=weight)
    return scoring._replace(pad=bool(options["pad"])) if "pad" in options else scoring
