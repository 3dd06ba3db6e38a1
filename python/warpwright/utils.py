"""Preparing text. As the `processor` of a batch call, each of these runs on all cores."""

from . import _native


def default_process(sentence: str | bytes) -> str:
    """Return `sentence` in lower case and trimmed, with spaces for all but letters and digits.

    As in RapidFuzz, combining marks become spaces too, which cuts the words of many scripts.
    """
    return _native.prepare_one(sentence, "default_process")


def default_process_with_marks(sentence: str) -> str:
    """Return what `default_process` does, but with combining marks and the joiners within words."""
    return _native.prepare_one(sentence, "default_process_with_marks")


def rouge_score_tokens(sentence: str) -> str:
    """Return the tokens of `rouge-score` with spaces between: runs of ASCII letters and digits."""
    return _native.prepare_one(sentence, "rouge_score_tokens")
