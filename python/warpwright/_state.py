"""The state dict of a map or set: tensors and plain values, which a default `torch.load` accepts."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

VERSION = 1

# An array of NumPy, and whether its times have a zone.
StoredColumn: TypeAlias = tuple[Any, bool | None]


class Contents(NamedTuple):
    """All that is stored of a map or set."""

    # One for each part of the keys and, for a map, one for the values.
    columns: list[StoredColumn]
    # None unless the values are integers.
    next_number: int | None


def write(name: str, contents: Contents, has_values: bool) -> dict[str, Any]:
    """Return the state dict of the format `name`."""
    import torch

    def column(array: Any, has_zone: bool | None) -> dict[str, Any]:
        numbers = array.view(np.int64) if array.dtype.kind in "mM" else array
        return {"data": torch.from_numpy(numbers), "dtype": array.dtype.name, "zoned": has_zone}

    keys = [column(*stored) for stored in contents.columns]
    values = keys.pop() if has_values else None
    return {
        "format": name,
        "version": VERSION,
        "keys": keys,
        "values": values,
        "next_number": contents.next_number,
    }


def read(name: str, state: Mapping[str, Any], has_values: bool) -> Contents:
    """Return the contents of a state dict of the format `name`. Its tensors may be on any device."""
    found = state.get("format") if isinstance(state, Mapping) else None
    if found != name:
        raise ValueError(
            f"expected a state dict of the format {name!r}, but its format is {found!r}"
        )
    if (version := state.get("version")) != VERSION:
        raise ValueError(f"the state dict has version {version!r}, and only {VERSION} can be read")
    try:
        stored = [*state["keys"], *([state["values"]] if has_values else [])]
        contents = Contents([_column(column) for column in stored], state["next_number"])
        if not state["keys"] or not 0 <= operator.index(contents.next_number or 0) < 2**64:
            raise ValueError("the state dict is damaged: it has no keys, or a wrong next_number")
        shapes = [array.shape for array, _ in contents.columns]
        if len(set(shapes)) > 1 or len(shapes[0]) != 1:
            raise ValueError(f"the state dict is damaged: its columns have the shapes {shapes}")
        return contents
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"the state dict is damaged: {error!r}") from error


def _column(stored: Mapping[str, Any]) -> StoredColumn:
    dtype = np.dtype(stored["dtype"])
    numbers = stored["data"].cpu().numpy()
    if numbers.dtype != (np.int64 if dtype.kind in "mM" else dtype):
        raise ValueError(f"the state dict is damaged: a column of {dtype} holds {numbers.dtype}")
    return numbers.view(dtype), stored["zoned"]
