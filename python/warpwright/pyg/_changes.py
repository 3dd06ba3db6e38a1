"""Telling whether the data has changed since a graph or a copy was made from it.

PyTorch counts its own writes to a tensor, so a `Stamp` is cheap enough for every batch. Writes through
NumPy or `.data` are not counted, so each epoch starts by hashing the contents.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _arrays, _native
from ._home import CPU, Home, native


def attributes(store: Any) -> dict[str, Any]:
    """Return the dict within one of PyG's stores. Its own views are several times as slow."""
    mapping: dict[str, Any] = store._mapping
    return mapping


def version(value: Any) -> int:
    """Return the number of writes to a value that PyTorch has counted."""
    return value._version if isinstance(value, Tensor) and not value.is_inference() else 0


class Stamp:
    """Some named values. It equals a later stamp unless one was replaced, or written to by PyTorch."""

    def __init__(self, items: Iterable[tuple[Any, Any]]) -> None:
        # While these live, no other value has their ids.
        self._items = list(items)
        self._marks = [(name, id(value), version(value)) for name, value in self._items]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stamp) and self._marks == other._marks


class Fingerprint(NamedTuple):
    """It is the same for tensors with the same contents, wherever they are."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    digest: int


def unwrapped(tensor: Any) -> Tensor:
    """Return the plain tensor within PyG's `Index` or `EdgeIndex`, or any other tensor itself."""
    return tensor.as_tensor() if hasattr(tensor, "as_tensor") else tensor


def bytes_of(tensor: Tensor) -> Tensor:
    """Return the bytes of a tensor's elements in order, without a copy if it is contiguous."""
    dense = unwrapped(tensor).detach().resolve_conj().resolve_neg().contiguous()
    return dense.as_strided((dense.numel(),), (1,)).view(torch.uint8)


def fingerprint(tensor: Tensor) -> Fingerprint:
    """Hash a tensor on the device that holds it."""

    def digest(device: torch.device) -> int:
        return _native.fingerprint(native(device), _arrays.lend(bytes_of(tensor.to(device))))

    home = Home(tensor.device if tensor.is_cuda else CPU)
    return Fingerprint(tensor.dtype, tuple(tensor.shape), home.run(digest) if tensor.numel() else 0)
