"""Our scorers, as objects that score one pair and that `process` knows, here and in RapidFuzz."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from . import _jobs, _native, _texts
from ._jobs import JobOptions
from ._native import Scorer
from ._scorers import COUNT, ENDLESS, FLOAT, INDICES, SYMMETRIC, Scoring, remember
from ._texts import Processor

_Result = TypeVar("_Result")


class _Signature:
    """A scorer's signature, made only when it is asked for, because `inspect` is slow to import."""

    def __get__(self, scorer: Scorer | None, owner: type) -> object:
        import inspect

        def model(
            s1: Any, s2: Any, *, processor: Any = None, score_cutoff: Any = None, **options: Any
        ) -> Any: ...

        return None if scorer is None else inspect.signature(model)


# The native type has only the call. A scorer is pickled by its name.
_METHODS = {
    "__reduce__": lambda scorer: scorer.__name__,
    "__signature__": _Signature(),
    "__repr__": lambda scorer: f"{scorer.__module__}.{scorer.__name__}",
}
for _name, _method in _METHODS.items():
    setattr(Scorer, _name, _method)


def _flags(index: int, **options: Any) -> dict[str, float]:
    scoring = Scoring(index, options)
    highest = min(scoring.highest, ENDLESS)
    flags = COUNT if scoring.is_count else FLOAT
    return {
        "optimal_score": 0 if scoring.is_distance else highest,
        "worst_score": highest if scoring.is_distance else 0,
        "flags": flags | (SYMMETRIC if _native.is_symmetric(scoring) else 0),
    }


def _score_long(
    index: int, s1: Any, s2: Any, options: dict[str, Any], cutoff: float | None
) -> float | None:
    """Score a pair that is worth a job. A lone pair may take all cores."""
    a = _texts.read([s1], "s1", None)
    b = _texts.read([s2], "s2", None, like=a)
    return _jobs.run(lambda job: _native.score(job, Scoring(index, options, cutoff), a, b), -1)


def new_scorer(module: str, name: str) -> Scorer:
    """Return the scorer with RapidFuzz's `name`, to be found in `module`."""
    index = INDICES[module.rpartition(".")[2], name]
    scorer = _native.new_scorer(index)
    attributes = {
        "__module__": module,
        "__name__": name,
        "__qualname__": name,
        "__doc__": f"{name}(s1, s2, *, processor=None, score_cutoff=None, **options)\n\n"
        "Return the score of one pair, as RapidFuzz's scorer of this name defines it.",
        # RapidFuzz takes a function without this for a similarity from 0 to 100.
        "_RF_ScorerPy": {"get_scorer_flags": partial(_flags, index)},
        # By this it tells a wrapper, which copies that description but may not be symmetric.
        "_RF_OriginalScorer": scorer,
        "_score_long": partial(_score_long, index),
    }
    for attribute, value in attributes.items():
        setattr(scorer, attribute, value)
    remember(scorer, index)
    return scorer


def explain(
    call: Callable[[JobOptions | None, Scoring, Any, Any], _Result | None],
    scoring: Scoring,
    s1: Any,
    s2: Any,
    processor: Processor,
) -> _Result:
    """Make a native call on one pair: at once if the pair is short, and otherwise as a job."""
    if processor is not None:
        s1, s2 = processor(s1), processor(s2)
    result = call(None, scoring, s1, s2)
    if result is None:
        result = _jobs.run(lambda job: call(job, scoring, s1, s2), -1)
    assert result is not None
    return result
