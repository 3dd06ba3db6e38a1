"""RapidFuzz's ratios, from 0 to 100."""

from ._pair import Scorer

ratio = Scorer(__name__, "ratio")
QRatio = Scorer(__name__, "QRatio")
WRatio = Scorer(__name__, "WRatio")
partial_ratio = Scorer(__name__, "partial_ratio")
token_sort_ratio = Scorer(__name__, "token_sort_ratio")
token_set_ratio = Scorer(__name__, "token_set_ratio")
token_ratio = Scorer(__name__, "token_ratio")
partial_token_sort_ratio = Scorer(__name__, "partial_token_sort_ratio")
partial_token_set_ratio = Scorer(__name__, "partial_token_set_ratio")
partial_token_ratio = Scorer(__name__, "partial_token_ratio")
