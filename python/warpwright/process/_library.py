"""The calls that RapidFuzz does not have."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _blocking, _devices, _jobs, _native, _texts, fuzz
from .._devices import DeviceLike
from .._jobs import Progress
from .._native import Texts
from .._scorers import recognize
from .._texts import Processor


class Subsequence(NamedTuple):
    """A longest common subsequence, and where its symbols are in each of the two."""

    symbols: Any
    a_positions: NDArray[np.int64]
    b_positions: NDArray[np.int64]


class RougeL(NamedTuple):
    """ROUGE-L or ROUGE-Lsum, for each pair."""

    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    fmeasure: NDArray[np.float64]


def subsequence(
    a: Sequence[Hashable], b: Sequence[Hashable], *, device: DeviceLike = None
) -> Subsequence:
    """Return one longest common subsequence. Its symbols are a str, bytes or a list, as `a` is."""
    first = _texts.complete(_texts.read([a], "the first sequence", None))
    second = _texts.complete(_texts.read([b], "the second sequence", None, like=first))
    in_a, in_b = _jobs.run(lambda job: _native.subsequence(job, first, second), -1, device)
    # A series would be indexed by its labels.
    elements: Any = a if isinstance(a, str | bytes) else getattr(a, "tolist", lambda: list(a))()
    picked = [elements[position] for position in in_a.tolist()]
    symbols = (
        "".join(picked) if isinstance(a, str) else bytes(picked) if isinstance(a, bytes) else picked
    )
    return Subsequence(symbols, in_a, in_b)


def _summaries(candidates: Any, references: Any) -> tuple[list[Any], list[Any]]:
    _texts.check_keys(candidates, references)
    first = list(_texts.objects(_texts.values_of(candidates, "candidates")))
    second = list(_texts.objects(_texts.values_of(references, "references")))
    if len(first) != len(second):
        raise ValueError(
            f"there are {len(first)} candidates and {len(second)} references: they must be as many"
        )
    return first, second


def rouge_l(
    candidates: Iterable[Any],
    references: Iterable[Any],
    *,
    processor: Processor = None,
    device: DeviceLike = None,
) -> RougeL:
    """Return ROUGE-L of each candidate against the reference at its own position.

    Each is a sequence of token ids, or all are strings. Strings are compared by their words of any
    script, in lower case and without punctuation. With a `processor`, they are compared by what
    white space separates in its results: `utils.rouge_score_tokens` gives those of `rouge-score`.
    """
    first, second = _summaries(candidates, references)
    if processor is not None:
        first, second = (
            [item if _native.is_missing(item) else processor(item) for item in side]
            for side in (first, second)
        )
    if any(isinstance(item, bytes | bytearray) for item in first + second):
        raise TypeError("bytes have no words: decode them, or pass lists of token ids")
    kinds = {isinstance(item, str) for item in first + second if not _native.is_missing(item)}
    if len(kinds) > 1:
        raise TypeError("strings cannot be compared with token ids: pass only one or the other")
    by_words = True in kinds
    prepare = None if not by_words else "rouge" if processor is None else "unchanged"
    a = _texts.complete(Texts(first, "candidates", prepare, None, False))
    b = _texts.complete(Texts(second, "references", prepare, a, False))
    return RougeL(*_jobs.run(lambda job: _native.rouge_l(job, a, b, by_words), -1, device))


def rouge_lsum(
    candidates: Iterable[str],
    references: Iterable[str],
    *,
    processor: Callable[[str], str] | None = None,
    device: DeviceLike = None,
) -> RougeL:
    """Return ROUGE-Lsum of each candidate against the reference at its own position.

    Each line is a sentence. Words are those of `rouge_l`, and a `processor` gets each line. It runs
    on the CPU's cores whatever the `device`, because sentences are short.
    """
    _devices.check_name(device)
    sides = _summaries(candidates, references)
    is_known = _texts.preparation(processor) == "rouge_score_tokens"
    prepare = "rouge" if processor is None else "rouge_score_tokens" if is_known else None

    def by_lines(item: Any) -> Any:
        if processor is None or is_known or not isinstance(item, str):
            return item
        return "\n".join(processor(line).replace("\n", " ") for line in item.split("\n"))

    a, b = (
        _texts.complete(Texts(map(by_lines, side), name, "unchanged", None, False))
        for side, name in zip(sides, ["candidates", "references"], strict=True)
    )
    return RougeL(*_native.rouge_lsum(a, b, prepare))


def groups(
    choices: Iterable[Any],
    *,
    score_cutoff: float,
    by: Iterable[Hashable] | None = None,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    workers: int = 1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return for each choice the position of the first that a chain of matches connects it with.

    A choice that is missing, empty or only white space after `processor` matches nothing. With a key
    for each in `by`, only choices with equal keys are compared, and a missing key matches nothing.
    """
    scoring = recognize(scorer, scorer_kwargs)
    scoring = scoring._replace(cutoff=scoring.on_scale(score_cutoff, "score_cutoff"))
    texts = _texts.read(_texts.values_of(choices, "choices"), "choices", processor)
    keys = _blocking.numbers(by, len(texts))
    return _jobs.run(
        lambda job: _native.groups(job, scoring, texts, keys), workers, device, progress
    )


def keep_first(
    choices: Iterable[Any],
    *,
    score_cutoff: float,
    by: Iterable[Hashable] | None = None,
    scorer: Callable[..., float] = fuzz.ratio,
    processor: Processor = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    workers: int = 1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return the positions of the choices that match no earlier one that is kept.

    A choice that is missing, empty or only white space after `processor` is always kept. `by` is as
    for `groups`.
    """
    scoring = recognize(scorer, scorer_kwargs)
    scoring = scoring._replace(cutoff=scoring.on_scale(score_cutoff, "score_cutoff"))
    texts = _texts.read(_texts.values_of(choices, "choices"), "choices", processor)
    keys = _blocking.numbers(by, len(texts))
    return _jobs.run(
        lambda job: _native.keep_first(job, scoring, texts, keys), workers, device, progress
    )
