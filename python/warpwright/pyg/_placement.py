"""Keeping the data's attributes where a GPU can gather them."""

import copy
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from .. import _native
from ._changes import Fingerprint, Stamp, attributes, bytes_of, fingerprint, version
from ._frames import map_tensors, tensors_of
from ._home import CPU, Home, fits, native

# For each tensor on the host, its copies by contents and place. Loaders share them, and keep them alive.
_copies = WeakIdKeyDictionary()


class _Original(NamedTuple):
    """A tensor that is copied, as it was when it was last hashed."""

    tensor: Tensor
    version: int
    contents: Fingerprint


def _readable(tensor: Tensor, device: torch.device, pinned: bool) -> Tensor:
    """Return a copy on the device, or in pinned memory if that is asked for or it is too large."""
    if not tensor.numel() or not pinned and fits(tensor.nbytes, device):
        return tensor.to(device)
    mapped = torch.from_dlpack(_native.pinned(native(device), bytes_of(tensor).cpu().numpy()))
    return mapped.view(tensor.dtype).view(tensor.shape)


def _needs_copy(name: str, tensor: Tensor, device: torch.device) -> bool:
    if tensor.device == device or name == "edge_index":
        return False
    # These are gathered where they are: a copy would lose gradients, or miss changes.
    return not (tensor.requires_grad or tensor.is_inference() or tensor.layout != torch.strided)


def _parts(data: Any) -> Iterator[tuple[str, Any]]:
    """Yield each attribute with its name, and likewise the tensors within it."""
    for store in data.stores:
        for name, value in attributes(store).items():
            yield name, value
            if not isinstance(value, Tensor):
                yield from ((name, tensor) for tensor in tensors_of(value))


def contents(data: Any) -> tuple[Stamp, list[Fingerprint]]:
    """Return a value that is the same as a later one unless an attribute has changed."""
    arrays = (value for _, value in _parts(data) if isinstance(value, Tensor))
    return Stamp(_parts(data)), [fingerprint(one) for one in arrays if one.layout == torch.strided]


class PlacedData:
    """A stand-in for the data, with its tensors where a GPU reads them. It follows the data."""

    def __init__(self) -> None:
        self._originals: dict[int, _Original] = {}
        self._made_for: tuple[Home, Stamp] | None = None
        self._result: tuple[Any, Home] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return PlacedData, ()

    def refresh(self, data: Any, home: Home) -> None:
        """Take up every change to the data, however it was written."""
        self._originals = {}
        self._made_for = None
        self.of(data, home)

    def of(self, data: Any, home: Home) -> tuple[Any, Home]:
        """Return the stand-in for `data`, and where it is: the CPU, if the GPU was full."""
        if home.device == CPU:
            return data, home
        wanted = home, Stamp(_parts(data))
        result = self._result
        if result is not None and wanted == self._made_for:
            return result
        del result
        placed = copy.copy(data)
        site = home.settle(lambda device: self._place(placed, device, home.pinned))
        result = self._result = (data if site.device == CPU else placed), site
        self._made_for = wanted
        return result

    def _hashed(self, tensor: Tensor) -> _Original:
        known = self._originals.get(id(tensor))
        if known is not None and known.version == version(tensor):
            return known
        return _Original(tensor, version(tensor), fingerprint(tensor))

    def _place(self, data: Any, device: torch.device, pinned: bool) -> None:
        """Replace the tensors of `data` with copies. If that fails, it replaces none."""
        if device == CPU:
            return
        self._originals = {
            id(value): self._hashed(value)
            for name, value in _parts(data)
            if isinstance(value, Tensor) and _needs_copy(name, value, device)
        }
        shared = {
            key: _copies.setdefault(original.tensor, weakref.WeakValueDictionary())
            for key, original in self._originals.items()
        }
        labels = {key: (one.contents, device, pinned) for key, one in self._originals.items()}
        copies = {key: shared[key].get(label) for key, label in labels.items()}
        # The copies that are out of date are freed before the new ones are made.
        self._result = None
        for key, original in self._originals.items():
            if copies[key] is None:
                copies[key] = shared[key][labels[key]] = _readable(original.tensor, device, pinned)
        for store in data.stores:
            for name, value in list(store.items()):
                store[name] = map_tensors(value, lambda tensor: copies.get(id(tensor), tensor))
