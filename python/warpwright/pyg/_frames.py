"""The tensors within an attribute, which may be a `TensorFrame` of PyTorch Frame."""

import copy
from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch_geometric.typing import TensorFrame


def _map_column(column: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if column is None or isinstance(column, Tensor):
        return None if column is None else change(column)
    if isinstance(column, dict):
        return {name: _map_column(part, change) for name, part in column.items()}
    # A column of lists or of embeddings.
    column = copy.copy(column)
    column.values = change(column.values)
    column.offset = change(column.offset)
    return column


def map_tensors(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """Return an attribute with `change` applied to each of its tensors. The original stays as it is."""
    if isinstance(value, TensorFrame):
        frame = copy.copy(value)
        frame.feat_dict = _map_column(value.feat_dict, change)
        frame.y = _map_column(value.y, change)
        return frame
    return change(value) if isinstance(value, Tensor) else value


def tensors_of(value: Any) -> list[Tensor]:
    """Return the tensors of an attribute."""
    if isinstance(value, Tensor):
        return [value]
    found: list[Tensor] = []

    def note(tensor: Tensor) -> Tensor:
        found.append(tensor)
        return tensor

    map_tensors(value, note)
    return found
