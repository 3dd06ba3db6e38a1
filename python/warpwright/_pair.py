"""Our scorers, as objects that score one pair and that `process` knows, here and in RapidFuzz."""

from collections.abc import Hashable, Sequence
from typing import Any

from . import _jobs, _native, _texts
from ._scorers import recognize
from ._texts import Processor

# The flags by which RapidFuzz's calls learn a scorer's type of result and whether it is symmetric.
_FLOAT, _COUNT, _SYMMETRIC = 1 << 5, 1 << 7, 1 << 11
# What they take for the end of a scale that has none.
_ENDLESS = 2**63 - 1


class Scorer:
    """A way to compare two sequences. It has the definition of RapidFuzz's of the same name."""

    def __init__(self, module: str, name: str) -> None:
        self.__module__ = module
        self.__name__ = self.__qualname__ = name
        # RapidFuzz takes a function without this for a similarity from 0 to 100.
        self._RF_ScorerPy = {"get_scorer_flags": self._flags}

    def _flags(self, **options: Any) -> dict[str, float]:
        scoring = recognize(self, options)
        highest = min(scoring.highest, _ENDLESS)
        flags = _COUNT if scoring.is_count else _FLOAT
        return {
            "optimal_score": 0 if scoring.is_distance else highest,
            "worst_score": highest if scoring.is_distance else 0,
            "flags": flags | (_SYMMETRIC if scoring.is_symmetric else 0),
        }

    def __call__(
        self,
        s1: Sequence[Hashable] | None,
        s2: Sequence[Hashable] | None,
        *,
        processor: Processor = None,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        **options: Any,
    ) -> Any:
        """Return the score of one pair: an int if the scorer counts, and otherwise a float.

        Many pairs are far faster through `warpwright.process`.
        """
        scoring = recognize(self, options)
        if _native.is_missing(s1) or _native.is_missing(s2):
            if scoring.is_count:
                raise TypeError(f"{self!r} has no score for a missing sequence")
            return scoring.worst
        if scoring.module == "fuzz" and score_cutoff is not None:
            # For one pair, RapidFuzz takes a cutoff that is off the scale.
            if score_cutoff > 100:
                return scoring.worst
            score_cutoff = max(score_cutoff, 0)
        scoring = scoring.with_cutoff(score_cutoff, score_hint)
        a = _texts.read([s1], processor)
        b = _texts.read([s2], processor, like=a)
        score = _jobs.run(lambda job: _native.score(job, scoring, a, b))
        score = scoring.missed if score is None else score
        return int(score) if scoring.is_count else score

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"{self.__module__}.{self.__name__}"
