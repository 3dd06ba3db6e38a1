"""RapidFuzz's batch calls, and the library's own calls on strings.

Beyond RapidFuzz's arguments they take `device`: "cpu", "cuda" or "cuda:N". By default a job goes to
a GPU only if it is large enough to gain. Those that can take long also take `progress`: True for a
bar on stderr, or a function of the share that is done.
"""

from typing import TYPE_CHECKING

from .._lazy import on_first_use
from ._extract import extract, extract_iter, extractOne

if TYPE_CHECKING:
    from ._align import Alignments, ErrorRate, align, character_error_rate, word_error_rate
    from ._capsule import make_scorer
    from ._find import Hits, find
    from ._library import RougeL, Subsequence, groups, keep_first, rouge_l, rouge_lsum, subsequence
    from ._matches import TopKResult, WithinResult
    from ._matrix import cdist, cpdist
    from ._prepared import Matcher

__all__ = [
    "Alignments",
    "ErrorRate",
    "Hits",
    "Matcher",
    "RougeL",
    "Subsequence",
    "TopKResult",
    "WithinResult",
    "align",
    "cdist",
    "character_error_rate",
    "cpdist",
    "extract",
    "extractOne",
    "extract_iter",
    "find",
    "groups",
    "keep_first",
    "make_scorer",
    "rouge_l",
    "rouge_lsum",
    "subsequence",
    "word_error_rate",
]
__getattr__, __dir__ = on_first_use(
    globals(), ["_matrix", "_prepared", "_library", "_align", "_find", "_capsule"]
)
