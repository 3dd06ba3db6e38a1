"""RapidFuzz's batch calls, and the library's own calls on strings.

Beyond RapidFuzz's arguments they take `device`: "cpu", "cuda" or "cuda:N". By default a job goes to
a GPU only if it is large enough to gain. Those that can take long also take `progress`: True for a
bar on stderr, or a function of the share that is done.
"""

from ._extract import extract, extract_iter, extractOne
from ._library import RougeL, Subsequence, groups, keep_first, rouge_l, subsequence
from ._matches import TopKResult, WithinResult
from ._matrix import cdist, cpdist
from ._prepared import Matcher

__all__ = [
    "Matcher",
    "RougeL",
    "Subsequence",
    "TopKResult",
    "WithinResult",
    "cdist",
    "cpdist",
    "extract",
    "extractOne",
    "extract_iter",
    "groups",
    "keep_first",
    "rouge_l",
    "subsequence",
]
