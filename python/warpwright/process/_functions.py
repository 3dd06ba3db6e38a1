"""Scorers that are not the crate's, such as a Python function. They are called as RapidFuzz calls them."""

import heapq
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .. import _texts
from .._native import is_missing
from .._scorers import COUNT, ENDLESS, LARGEST, SIGNED, SYMMETRIC, Scoring, index_of, recognize
from .._texts import Processor


class FunctionScoring(NamedTuple):
    """A function with its options and its cutoff. Unless it says otherwise, it scores from 0 to 100."""

    function: Callable[..., Any]
    options: Mapping[str, Any]
    worst_score: Any = 0
    optimal_score: Any = 100
    flags: int = 0
    cutoff: Any = None

    @property
    def is_distance(self) -> bool:
        """Whether a lower score is better."""
        return not self.optimal_score > self.worst_score

    @property
    def is_symmetric(self) -> bool:
        """Whether it says that the two sequences can change places. A wrapper copies what it cannot know."""
        is_wrapper = (
            getattr(self.function, "_RF_OriginalScorer", self.function) is not self.function
        )
        return (
            bool(self.flags & SYMMETRIC)
            and not is_wrapper
            and not hasattr(self.function, "__wrapped__")
        )

    @property
    def dtype(self) -> str:
        """The type of the scores of matches."""
        return "uint64" if self.flags & COUNT else "int64" if self.flags & SIGNED else "float64"

    @property
    def worst(self) -> Any:
        """What fills a row that has too few matches."""
        return LARGEST if self.flags & COUNT and self.worst_score >= ENDLESS else self.worst_score

    def with_cutoff(self, cutoff: Any, hint: Any = None) -> "FunctionScoring":
        """Return it with a cutoff. A hint is not passed on."""
        return self._replace(cutoff=cutoff)

    def read(self, items: Any, name: str, processor: Processor, **options: Any) -> list[Any]:
        """Return a collection after `processor`, which is given no missing item."""
        given = _texts.objects(items)
        return [
            item if processor is None or is_missing(item) else processor(item) for item in given
        ]

    def score(self, query: Any, choice: Any) -> Any:
        """Return the score of one pair of a matrix."""
        return self.function(query, choice, score_cutoff=self.cutoff, **self.options)

    def matches(
        self,
        query: Any,
        choices: Iterable[tuple[Any, Any]],
        processor: Processor,
        rises: bool = False,
    ) -> Iterator[tuple[Any, Any, Any]]:
        """Yield (choice, score, key) for each (key, choice) that passes. The cutoff follows if it `rises`."""
        cutoff = self.worst_score if self.cutoff is None else self.cutoff
        passes = operator.le if self.is_distance else operator.ge
        has_match = False
        for key, choice in choices:
            if is_missing(choice):
                continue
            processed = choice if processor is None else processor(choice)
            score = self.function(query, processed, score_cutoff=cutoff, **self.options)
            if passes(score, cutoff) and not (has_match and score == cutoff):
                yield choice, score, key
                if rises and score == self.optimal_score:
                    return
                if rises:
                    cutoff = score
                    has_match = True

    def best(
        self,
        query: Any,
        choices: Iterable[tuple[Any, Any]],
        processor: Processor,
        limit: int | None,
    ) -> list[tuple[Any, Any, Any]]:
        """Return the `limit` best of the `matches`, with ties in order."""
        matches = self.matches(query, choices, processor, rises=limit == 1)
        if limit is None:
            return sorted(matches, key=operator.itemgetter(1), reverse=not self.is_distance)
        select = heapq.nsmallest if self.is_distance else heapq.nlargest
        return select(limit, matches, key=operator.itemgetter(1))


def scoring_of(scorer: Any, options: Mapping[str, Any] | None) -> Scoring | FunctionScoring:
    """Return how any scorer is run, given its keyword arguments."""
    return function_of(scorer, options) if index_of(scorer) is None else recognize(scorer, options)


def function_of(scorer: Any, options: Mapping[str, Any] | None) -> FunctionScoring:
    """Return how a function is called. It may have RapidFuzz's description of its scale."""
    if not callable(scorer):
        raise TypeError(f"scorer must be a function, not {scorer!r}")
    options = options or {}
    if (described := getattr(scorer, "_RF_ScorerPy", None)) is None:
        return FunctionScoring(scorer, options)
    if own := [name for name in options if name in ("processor", "score_cutoff", "score_hint")]:
        raise TypeError(f"{own[0]} is an argument of the call, and cannot be in scorer_kwargs")
    ask = described.get("get_scorer_flags")
    scale = described["scorer_flags"] if ask is None else ask(**options)
    return FunctionScoring(
        scorer, options, scale["worst_score"], scale["optimal_score"], scale.get("flags", 0)
    )
