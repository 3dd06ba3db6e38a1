"""RapidFuzz's metrics, each as a module with a distance and a similarity, plain and normalized.

The modules are made from the crate's table of scorers, and `__all__` lists them. Those that count
edits also have `editops` and `opcodes`, and `SmithWaterman` has `alignment`.
"""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import _native
from .._native import Scorer
from .._pair import explain, new_scorer
from .._scorers import INDICES, Scoring
from .._texts import Processor
from ._edits import Editops, Opcodes
from ._records import Editop, MatchingBlock, Opcode, ScoreAlignment

_WITH_EDITS = ["DamerauLevenshtein", "Hamming", "Indel", "LCSseq", "Levenshtein", "OSA"]


class Metric(ModuleType):
    """The four forms of one metric, and what else it has."""

    distance: Scorer
    similarity: Scorer
    normalized_distance: Scorer
    normalized_similarity: Scorer
    editops: Callable[..., Editops]
    opcodes: Callable[..., Opcodes]
    alignment: Callable[..., ScoreAlignment | None]

    def __reduce__(self) -> tuple[Any, ...]:
        # cloudpickle sends a function with the modules that it uses.
        return importlib.import_module, (self.__name__,)


def _edit_functions(metric: str) -> list[Callable[..., object]]:
    row = INDICES[metric, "distance"]
    plain = Scoring(row)

    def editops(
        s1: Any, s2: Any, *, processor: Processor = None, score_hint: Any = None, **options: Any
    ) -> Editops:
        """Return the cheapest edits that turn `s1` into `s2`, one by one."""
        if score_hint is not None:
            plain.on_scale(score_hint, "score_hint")
        scoring = Scoring(row, options) if options else plain
        return Editops._of(*explain(_native.edits, scoring, s1, s2, processor))

    def opcodes(s1: Any, s2: Any, **options: Any) -> Opcodes:
        """Return the same edits as `editops`, in runs that cover both sequences, as difflib does."""
        return editops(s1, s2, **options).as_opcodes()

    return [editops, opcodes]


def _alignment_function() -> Callable[..., object]:
    def alignment(
        s1: Any, s2: Any, *, processor: Processor = None, score_cutoff: Any = None, **options: Any
    ) -> ScoreAlignment | None:
        """Return the best local score with the part of each that has it, or None below the cutoff."""
        scoring = Scoring(INDICES["SmithWaterman", "similarity"], options).with_cutoff(score_cutoff)
        found = explain(_native.local_match, scoring, s1, s2, processor)
        return ScoreAlignment(*found) if found else None

    return alignment


def _metric(name: str) -> Metric:
    module = Metric(f"{__name__}.{name}", f"RapidFuzz's {name}, in its four forms.")
    for function in (function for own, function in INDICES if own == name):
        setattr(module, function, new_scorer(module.__name__, function))
    others = [_alignment_function()] if name == "SmithWaterman" else []
    for other in _edit_functions(name) if name in _WITH_EDITS else others:
        other.__module__ = module.__name__
        other.__qualname__ = other.__name__
        setattr(module, other.__name__, other)
    sys.modules[module.__name__] = module
    return module


_METRICS = {name: _metric(name) for name in dict(INDICES.keys()) if name != "fuzz"}
globals().update(_METRICS)
__all__ = ["Editop", "Editops", "MatchingBlock", "Opcode", "Opcodes", "ScoreAlignment"]
__all__ += sorted(_METRICS)


def __getattr__(name: str) -> Metric:
    raise AttributeError(f"{__name__} has no metric {name!r}, only {', '.join(_METRICS)}")
