"""Turning users' collections into what the native module compares."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from . import _native
from ._native import Texts, is_missing

Processor: TypeAlias = Callable[[Any], Sequence[Hashable]] | None

_UTILS = {"warpwright.utils", "rapidfuzz.utils", "rapidfuzz.utils_cpp", "rapidfuzz.utils_py"}
_PREPARATIONS = {"default_process", "default_process_with_marks", "rouge_score_tokens"}


def preparation(processor: Processor) -> str | None:
    """Return the name under which the native module has `processor`, if it does."""
    name = getattr(processor, "__name__", None)
    is_known = getattr(processor, "__module__", None) in _UTILS and name in _PREPARATIONS
    return name if is_known and not hasattr(processor, "__wrapped__") else None


def own_processor(processor: Processor) -> Processor:
    """Return our own function in place of RapidFuzz's. Small calls apply it without calling Python."""
    name = preparation(processor)
    return processor if name is None else getattr(_native, name)


def is_column(items: object) -> bool:
    """Return whether `items` is a column that Arrow may read. One of objects could hold anything."""
    return hasattr(items, "__arrow_c_stream__") and str(getattr(items, "dtype", "")) != "object"


def _through_arrow(column: Any, name: str, prepare: str | None, is_reused: bool) -> Texts | None:
    try:
        stream = column.__arrow_c_stream__()
    except Exception:  # Its objects are read instead, and show any fault of their own.
        return None
    return Texts.from_arrow(stream, name, prepare, is_reused)


def _processed(item: object, processor: Callable[[Any], object], may_miss: bool) -> object:
    if may_miss and is_missing(item):
        return None
    if is_missing(result := processor(item)):
        raise TypeError(f"the processor returned {result!r} for {item!r}, and not a sequence")
    return result


def objects(items: Any) -> Iterable[Any]:
    """Return the items of a collection as Python's own objects."""
    if hasattr(items, "columns"):
        raise TypeError("expected a collection of strings: of a table, pass one column")
    if str(getattr(items, "type", "")).startswith("map<"):
        raise TypeError("expected a collection of strings: a column of mappings has none")
    if hasattr(items, "to_pylist"):
        return list(items.to_pylist())
    return list(items.to_list()) if is_column(items) and hasattr(items, "to_list") else items


def read(
    items: Any,
    name: str,
    processor: Processor,
    may_miss: bool = True,
    like: Texts | None = None,
    is_reused: bool = False,
) -> Texts:
    """Return the argument `name`, after `processor`. Unless it `may_miss`, that gets missing items too.

    Of two collections that are compared, the second must be read `like` the first, so that equal
    tokens get equal numbers. One that `is_reused` stays on the devices that compare it.
    """
    prepare = preparation(processor)
    if processor is not None and prepare is None:
        processed = (_processed(item, processor, may_miss) for item in objects(items))
        return Texts(processed, name, None, like, is_reused)
    texts = _through_arrow(items, name, prepare, is_reused) if is_column(items) else None
    texts = Texts(objects(items), name, prepare, like, is_reused) if texts is None else texts
    if not may_miss and (item := texts.first_missing) is not None:
        raise (TypeError if prepare else ValueError)(
            f"{item} is missing, and a scorer that counts has no score for that: "
            "drop it, or use a normalized scorer"
        )
    return texts


def complete(texts: Texts) -> Texts:
    """Return a collection, of which no item may be missing."""
    if texts.first_missing is not None:
        raise ValueError(f"{texts.first_missing} is missing")
    return texts


def one_or_many(collection: Any) -> Any:
    """Return the items of a collection in order, or a lone string in a list."""
    return [collection] if isinstance(collection, str | bytes | bytearray) else keyed(collection)[1]


def check_keys(a: Any, b: Any) -> None:
    """Refuse two mappings that are paired by position, unless that pairs equal keys."""
    if isinstance(a, Mapping) and isinstance(b, Mapping) and list(a) != list(b):
        raise ValueError(
            "items are paired by position, but these two mappings differ in their keys or their "
            "order: pass [second[key] for key in first]"
        )


def values_of(collection: Any, what: str) -> Any:
    """Return the items of a collection in order. A lone string is none."""
    if isinstance(collection, str | bytes | bytearray):
        raise TypeError(f"{what} must be a collection of strings: put one string in a list")
    return keyed(collection)[1]


def keyed(choices: Any, is_lazy: bool = False) -> tuple[Sequence[Any] | None, Any]:
    """Return the keys of a mapping or a pandas series, if it is one, and the choices themselves.

    Those can be indexed, unless an iterator may be left as it is because the caller `is_lazy`.
    """
    if hasattr(choices, "columns"):
        return None, objects(choices)
    if hasattr(choices, "iloc"):
        return choices.index, choices
    if type(choices) is dict:
        return list(choices), list(choices.values())
    if hasattr(choices, "items"):
        pairs = list(choices.items())
        return [key for key, _ in pairs], [value for _, value in pairs]
    if isinstance(choices, list | tuple) or is_column(choices):
        return None, choices
    return None, choices if is_lazy and isinstance(choices, Iterator) else list(objects(choices))


def pick(items: Any, indices: list[int]) -> list[Any]:
    """Return some of the keys or choices that `keyed` gave, by position."""
    if isinstance(items, list | tuple):
        return [items[index] for index in indices]
    if hasattr(items, "to_pylist"):
        return [items[index].as_py() for index in indices]
    return list(items.take(indices) if hasattr(items, "take") else items.gather(indices))
