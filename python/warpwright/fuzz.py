"""RapidFuzz's ratios, from 0 to 100."""

from typing import Any

from . import _native
from ._pair import explain, new_scorer
from ._scorers import INDICES, Scoring
from ._texts import Processor
from .distance import ScoreAlignment

__all__ = [
    "QRatio",
    "WRatio",
    "partial_ratio",
    "partial_ratio_alignment",
    "partial_token_ratio",
    "partial_token_set_ratio",
    "partial_token_sort_ratio",
    "ratio",
    "token_ratio",
    "token_set_ratio",
    "token_sort_ratio",
]

ratio = new_scorer(__name__, "ratio")
QRatio = new_scorer(__name__, "QRatio")
WRatio = new_scorer(__name__, "WRatio")
partial_ratio = new_scorer(__name__, "partial_ratio")
token_sort_ratio = new_scorer(__name__, "token_sort_ratio")
token_set_ratio = new_scorer(__name__, "token_set_ratio")
token_ratio = new_scorer(__name__, "token_ratio")
partial_token_sort_ratio = new_scorer(__name__, "partial_token_sort_ratio")
partial_token_set_ratio = new_scorer(__name__, "partial_token_set_ratio")
partial_token_ratio = new_scorer(__name__, "partial_token_ratio")


def partial_ratio_alignment(
    s1: Any, s2: Any, *, processor: Processor = None, score_cutoff: float | None = None
) -> ScoreAlignment | None:
    """Return the partial ratio with the part of each that has it, or None if it misses the cutoff."""
    cutoff = 0 if score_cutoff is None else max(score_cutoff, 0)
    if _native.is_missing(s1) or _native.is_missing(s2) or cutoff > 100:
        return None
    scoring = Scoring(INDICES["fuzz", "partial_ratio"], None, cutoff)
    found = explain(_native.local_match, scoring, s1, s2, processor)
    return ScoreAlignment(*found) if found else None
