"""RapidFuzz's metrics, each as a module with a distance and a similarity, plain and normalized.

The modules are made from the crate's table of scorers, and `__all__` lists them.
"""

import sys
from types import ModuleType

from .._pair import Scorer
from .._scorers import SCORERS


class Metric(ModuleType):
    """The four forms of one metric."""

    distance: Scorer
    similarity: Scorer
    normalized_distance: Scorer
    normalized_similarity: Scorer


def _metric(name: str) -> Metric:
    module = Metric(f"{__name__}.{name}", f"RapidFuzz's {name}, in its four forms.")
    for function in (function for own, function in SCORERS if own == name):
        setattr(module, function, Scorer(module.__name__, function))
    sys.modules[module.__name__] = module
    return module


_METRICS = {name: _metric(name) for name in dict(SCORERS.keys()) if name != "fuzz"}
__all__ = sorted(_METRICS)


def __getattr__(name: str) -> Metric:
    if name not in _METRICS:
        raise AttributeError(f"{__name__} has no metric {name!r}, only {', '.join(_METRICS)}")
    return _METRICS[name]


def __dir__() -> list[str]:
    return __all__
