"""The matches of one query."""

import itertools
import operator
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, TypeAlias

from .. import _devices, _jobs, _native, _texts, fuzz
from .._devices import DeviceLike
from .._native import is_missing
from .._scorers import Scoring, index_of
from .._texts import Processor
from ._functions import function_of

# The choice, its score, and its key or index.
Match: TypeAlias = tuple[Any, Any, Any]

# A longer query is left to a job, if its choices cannot be looked at beforehand.
_SHORT_QUERY = 256
# A column with no more items is read as a list.
_SHORT_COLUMN = 1000
# The most choices of a list that `extract_iter` compares at a time.
_LARGEST_BATCH = 1 << 16


def _as_job(
    scoring: Scoring,
    asked: Any,
    values: Any,
    processor: Processor,
    top: int | None,
    workers: int,
    device: DeviceLike,
) -> list[Match]:
    """Return the `top` best of some values, or all that pass in their own order."""
    query = _texts.read([asked], "the query", None)
    texts = _texts.read(values, "choices", processor, like=query)
    _, indices, scores = _jobs.run(
        lambda job: _native.search(job, scoring, query, texts, top, "all", None), workers, device
    )
    positions = indices.tolist()
    found = _texts.pick(values, positions), scores.astype(scoring.dtype).tolist(), positions
    return list(zip(*found, strict=True))


def _asked(query: Any, processor: Processor) -> Any:
    if processor is not None and is_missing(query := processor(query)):
        raise TypeError(f"the processor returned {query!r} for the query, and not a sequence")
    return query


def _pairs(choices: Any) -> Iterable[tuple[Any, Any]]:
    """Return each choice after its key or its index."""
    has_keys = hasattr(choices, "items") and not hasattr(choices, "columns")
    return choices.items() if has_keys else enumerate(_texts.objects(choices))


def _best(
    query: Any,
    choices: Any,
    scorer: Any,
    processor: Processor,
    limit: int | None,
    cutoff: Any,
    hint: Any,
    workers: int,
    options: Any,
    device: DeviceLike,
) -> list[Match]:
    is_alone = operator.index(workers) == 1
    on_gpu = device is not None and _devices.resolve(device) is not _devices.CPU
    if (row := index_of(scorer)) is None:
        function = function_of(scorer, options).with_cutoff(cutoff)
        if is_missing(query):
            return []
        return function.best(_asked(query, processor), _pairs(choices), processor, limit)
    options = dict(options) if options else None
    if hint is not None:
        _native.on_scale(row, hint, "score_hint")
    if is_missing(query):
        return []
    asked = query
    if processor is not None:
        processor = _texts.own_processor(processor)
        asked = _asked(query, processor)
    keys, values = (None, choices) if type(choices) is list else _texts.keyed(choices, is_lazy=True)
    is_column = type(values) is not list and _texts.is_column(values)
    if is_column and len(values) <= _SHORT_COLUMN:
        keys = None if keys is None else list(keys)
        values = list(_texts.objects(values))
        is_column = False
    found = None
    is_ahead = type(values) is list and (processor is None or _texts.preparation(processor))
    if not on_gpu and not is_column and (is_ahead or operator.length_hint(asked) <= _SHORT_QUERY):
        may_leave = not is_alone or (device is None and _devices.may_have_gpu())
        most = _native.ALL if limit is None else min(limit, _native.ALL)
        found = _native.extract(row, options, asked, values, processor, most, cutoff, 0, may_leave)
    if found is None:
        scoring = Scoring(row, options).with_cutoff(cutoff)
        values = _texts.keyed(values)[1]
        top = None if limit is None or limit >= len(values) else limit
        found = _as_job(scoring, asked, values, processor, top, workers, device)
        found.sort(key=operator.itemgetter(1), reverse=not scoring.is_distance)
    if keys is None:
        return found
    labels = _texts.pick(keys, [match[2] for match in found])
    return [(choice, score, key) for (choice, score, _), key in zip(found, labels, strict=True)]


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
    if limit is not None and (limit := operator.index(limit)) < 0:
        raise ValueError(f"limit must be None or at least 0, not {limit}")
    return _best(
        query,
        choices,
        scorer,
        processor,
        limit,
        score_cutoff,
        score_hint,
        workers,
        scorer_kwargs,
        device,
    )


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
    """Return the first of what `extract` returns, or None. It stops at a perfect score."""
    found = _best(
        query,
        choices,
        scorer,
        processor,
        1,
        score_cutoff,
        score_hint,
        workers,
        scorer_kwargs,
        device,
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
    """Yield each choice that reaches the cutoff, in order."""
    on_gpu = device is not None and _devices.resolve(device) is not _devices.CPU
    if (row := index_of(scorer)) is None:
        function = function_of(scorer, scorer_kwargs).with_cutoff(score_cutoff)
        if not is_missing(query):
            yield from function.matches(_asked(query, processor), _pairs(choices), processor)
        return
    if is_missing(query):
        return
    options = dict(scorer_kwargs) if scorer_kwargs else None
    scoring = Scoring(row, options).with_cutoff(score_cutoff, score_hint)
    processor = _texts.own_processor(processor)
    asked = _asked(query, processor)
    # Only what nothing can observe is read ahead: a collection, and our own processors.
    is_ahead = hasattr(choices, "__len__") and (processor is None or _texts.preparation(processor))
    is_job = on_gpu or (is_ahead and operator.length_hint(asked) > _SHORT_QUERY)
    pairs = iter(_pairs(choices))
    size = 1
    done = 0
    while batch := list(itertools.islice(pairs, size)):
        values = [value for _, value in batch]
        if is_job:
            found = _as_job(scoring, asked, values, processor, None, 1, device)
        else:
            found = (
                _native.extract(
                    row, options, asked, values, processor, None, score_cutoff, done, False
                )
                or []
            )
        for choice, score, at in found:
            yield choice, score, batch[at if is_job else at - done][0]
        done += size
        size = min(8 * size, _LARGEST_BATCH) if is_ahead or on_gpu else 1
