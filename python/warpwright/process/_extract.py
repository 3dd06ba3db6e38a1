"""The matches of one query."""

import itertools
import operator
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, TypeAlias

from .. import _jobs, _native, _texts, fuzz
from .._devices import DeviceLike
from .._scorers import Scoring, recognize
from .._texts import Processor

# The choice, its score, and its key or index.
Match: TypeAlias = tuple[Any, Any, Any]

# How many choices `extract_iter` reads ahead, at first and at most.
_FIRST_BATCH = 64
_LARGEST_BATCH = 1 << 16


def _matches(
    query: _native.Texts,
    choices: Any,
    scoring: Scoring,
    processor: Processor,
    top: int | None,
    workers: int,
    device: DeviceLike,
) -> tuple[list[int], list[Any]]:
    texts = _texts.read(choices, processor, like=query)
    _, indices, scores = _jobs.run(
        lambda job: _native.search(job, scoring, query, texts, top, "all", None), workers, device
    )
    return indices.tolist(), scores.astype(scoring.dtype).tolist()


def extract(
    query: Any,
    choices: Iterable[Any],
    *,
    scorer: Callable[..., float] = fuzz.WRatio,
    processor: Processor = None,
    limit: int | None = 5,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    workers: int = 1,
    scorer_kwargs: Mapping[str, Any] | None = None,
    device: DeviceLike = None,
) -> list[Match]:
    """Return the `limit` best choices as (choice, score, key), best first and ties in order.

    The key is that of a mapping or a pandas series, and otherwise the index. Missing choices are
    skipped. To ask about the same choices many times, use a `Matcher`.
    """
    scoring = recognize(scorer, scorer_kwargs)
    if limit is not None and (limit := operator.index(limit)) < 0:
        raise ValueError(f"limit must be None or at least 0, not {limit}")
    if _native.is_missing(query):
        return []
    scoring = scoring.with_cutoff(score_cutoff, score_hint)
    keys, values = _texts.keyed(choices)
    top = None if limit is None or limit >= len(values) else limit
    asked = _texts.read([query], processor)
    indices, scores = _matches(asked, values, scoring, processor, top, workers, device)
    labels = indices if keys is None else _texts.pick(keys, indices)
    found = zip(_texts.pick(values, indices), scores, labels, strict=True)
    return sorted(found, key=operator.itemgetter(1), reverse=not scoring.is_distance)


def extractOne(
    query: Any,
    choices: Iterable[Any],
    *,
    scorer: Callable[..., float] = fuzz.WRatio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    workers: int = 1,
    scorer_kwargs: Mapping[str, Any] | None = None,
    device: DeviceLike = None,
) -> Match | None:
    """Return the first of what `extract` returns, or None if no choice reaches the cutoff."""
    found = extract(
        query,
        choices,
        scorer=scorer,
        processor=processor,
        limit=1,
        score_cutoff=score_cutoff,
        score_hint=score_hint,
        workers=workers,
        scorer_kwargs=scorer_kwargs,
        device=device,
    )
    return found[0] if found else None


def extract_iter(
    query: Any,
    choices: Iterable[Any],
    *,
    scorer: Callable[..., float] = fuzz.WRatio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    scorer_kwargs: Mapping[str, Any] | None = None,
    device: DeviceLike = None,
) -> Generator[Match, None, None]:
    """Yield each choice that reaches the cutoff, in order. Choices are read a batch ahead."""
    scoring = recognize(scorer, scorer_kwargs)
    if _native.is_missing(query):
        return
    scoring = scoring.with_cutoff(score_cutoff, score_hint)
    asked = _texts.read([query], processor)
    pairs = iter(
        choices.items() if hasattr(choices, "items") else enumerate(_texts.objects(choices))
    )
    size = _FIRST_BATCH
    while batch := list(itertools.islice(pairs, size)):
        values = [value for _, value in batch]
        if processor is not None:
            values = [None if _native.is_missing(value) else processor(value) for value in values]
        for index, score in zip(
            *_matches(asked, values, scoring, None, None, 1, device), strict=True
        ):
            yield batch[index][1], score, batch[index][0]
        size = min(2 * size, _LARGEST_BATCH)
