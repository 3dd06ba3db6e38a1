"""The edges of `Data` or `HeteroData`, as one list with types."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from .._graph_arguments import EdgeArrays
from . import _sparse
from ._changes import fingerprint, unwrapped
from ._home import CPU

# PyG counts nodes by these attributes, and by any whose name contains "node".
_COUNTING_ATTRIBUTES = {"x", "feat", "pos", "batch", "n_id", "tf"}


def _as_tensor(values: Any) -> Tensor:
    # PyTorch would round a list of floats to 32 bits.
    tensor = values if isinstance(values, Tensor) else torch.as_tensor(np.asarray(values))
    return unwrapped(tensor).detach()


def whole_numbers(values: Any, what: str) -> Tensor:
    """Return ids or times as contiguous int64."""
    tensor = _as_tensor(values)
    if tensor.numel() and (
        tensor.is_floating_point() or tensor.is_complex() or tensor.dtype == torch.bool
    ):
        raise TypeError(f"{what} must be whole numbers, not {tensor.dtype}")
    signed = tensor.long().contiguous()
    if tensor.dtype == torch.uint64 and (signed < 0).any():
        raise ValueError(f"{what} must be below 2**63")
    return signed


def _states_node_count(store: Any) -> bool:
    """Return whether an attribute gives the number of nodes. Otherwise PyG guesses it."""
    return any(name in _COUNTING_ATTRIBUTES or "node" in name for name in store.keys())


def _node_count(name: Any, store: Any, earlier: int | None) -> int:
    count = store.num_nodes
    if earlier is not None and not _states_node_count(store):
        # Deleting a loader's features does not delete its nodes.
        return max(earlier, int(count or 0))
    if count is None:
        raise ValueError(f"the number of nodes is not known: set data[{name!r}].num_nodes")
    return int(count)


def _edge_index(store: Any) -> Tensor:
    if "edge_index" not in store:
        for name in _sparse.NAMES:
            if name in store:
                return _sparse.edge_index_of(name, store[name])
        return torch.empty(2, 0, dtype=torch.long)
    index = _as_tensor(store.edge_index)
    if index.dim() != 2 or len(index) != 2:
        raise ValueError(f"edge_index must have the shape (2, edges), not {tuple(index.shape)}")
    return index


class TypedAttribute:
    """A time or a weight for each node or edge, with a part for each type that has the attribute."""

    def __init__(self, name: str, stores: Iterable[Any], counts: list[int]) -> None:
        self.name = name
        self.parts = [_as_tensor(store[name]) if name in store else None for store in stores]
        self._counts = counts
        for part, count in zip(self.parts, counts, strict=True):
            if part is not None and part.shape != (count,):
                raise ValueError(
                    f"{name!r} must have the shape ({count},), not {tuple(part.shape)}"
                )

    def _filled(self, default: Tensor) -> list[Tensor]:
        parts = zip(self.parts, self._counts, strict=True)
        return [default.expand(count) if part is None else part for part, count in parts]

    def as_times(self, device: torch.device) -> Tensor:
        """Return all times. Those of the types that have none are placeholders."""
        parts = self._filled(torch.tensor(0, device=device))
        return _joined([whole_numbers(part, repr(self.name)) for part in parts], device)

    def as_weights(self, device: torch.device) -> Tensor:
        """Return all weights, as float64 if any part is and otherwise as float32. The default is 1."""
        parts = self._filled(torch.ones((), dtype=torch.float32, device=device))
        if any(part.is_complex() for part in parts):
            raise TypeError(f"{self.name!r} must be real numbers")
        is_double = any(part.dtype == torch.float64 for part in parts)
        return _joined([part.double() if is_double else part.float() for part in parts], device)


def _joined(parts: list[Tensor], device: torch.device) -> Tensor:
    if not parts:
        return torch.empty(0, dtype=torch.long, device=device)
    parts = [part.to(device) for part in parts]
    return torch.cat(parts) if len(parts) > 1 else parts[0].contiguous()


class DataGraph:
    """The types of a graph, and the tensors that sampling reads. It copies only sparse matrices.

    `Data` has one node type and one edge type, whose names are None. `earlier` is the last reading of
    the same data.
    """

    def __init__(
        self,
        data: Any,
        link_type: Any,
        time_attr: str | None,
        weight_attr: str | None,
        earlier: "DataGraph | None",
    ) -> None:
        self.is_typed = isinstance(data, HeteroData)
        nodes = dict(data.node_items()) if self.is_typed else {None: data}
        edges = dict(data.edge_items()) if self.is_typed else {None: data}
        self.edge_types = list(edges)
        # Links may be of a type that the graph has no edges of.
        if link_type is not None:
            edges.setdefault(link_type, {})
        self.node_kinds = {name: kind for kind, name in enumerate(nodes)}
        self.edge_kinds = {name: kind for kind, name in enumerate(edges)}
        self._indices = [_edge_index(store) for store in edges.values()]
        self.edge_counts = [index.size(1) for index in self._indices]
        self.node_counts: dict[Any, int] = {
            name: _node_count(name, store, earlier.node_counts.get(name) if earlier else None)
            for name, store in nodes.items()
        }

        self.weights: TypedAttribute | None = None
        if weight_attr is not None:
            if not any(weight_attr in store for store in edges.values()):
                raise ValueError(f"weight_attr {weight_attr!r} is not an attribute of any edges")
            self.weights = TypedAttribute(weight_attr, edges.values(), self.edge_counts)
        self.node_times: TypedAttribute | None = None
        self.edge_times: TypedAttribute | None = None
        if time_attr is not None:
            on_nodes = any(time_attr in store for store in nodes.values())
            on_edges = any(time_attr in store for store in edges.values())
            if on_nodes and not self.is_typed:
                on_nodes = data.is_node_attr(time_attr)
                on_edges = not on_nodes
            if on_nodes == on_edges:
                raise ValueError(
                    f"time_attr {time_attr!r} must be an attribute either of nodes or of edges"
                )
            if on_nodes:
                self.node_times = TypedAttribute(
                    time_attr, nodes.values(), [*self.node_counts.values()]
                )
            else:
                self.edge_times = TypedAttribute(time_attr, edges.values(), self.edge_counts)

    def node_kind(self, name: Any) -> int:
        """Return the number of a node type."""
        if name not in self.node_kinds:
            raise ValueError(f"{name!r} is not among the node types {list(self.node_kinds)}")
        return self.node_kinds[name]

    def edge_kind(self, name: Any) -> int:
        """Return the number of an edge type."""
        if name not in self.edge_kinds:
            raise ValueError(f"{name!r} is not among the edge types {self.edge_types}")
        return self.edge_kinds[name]

    def ends(self, edge_type: Any) -> tuple[Any, Any]:
        """Return the node types that an edge type joins."""
        return (edge_type[0], edge_type[-1]) if self.is_typed else (None, None)

    def contents(self) -> list[Any]:
        """Return a value that is the same for two readings exactly if they give the same graph."""
        columns = [self.weights, self.node_times, self.edge_times]
        tensors = [self._indices, *(column.parts if column else [] for column in columns)]
        hashes = [[None if one is None else fingerprint(one) for one in some] for some in tensors]
        return [list(self.node_counts.items()), list(self.edge_kinds), hashes]

    def edge_list(self, device: torch.device) -> EdgeArrays:
        """Return all edges, type after type. They are on `device` if they are there already."""
        if any(index.numel() and index.device != device for index in self._indices):
            device = CPU
        indices = [whole_numbers(index, "edge_index") for index in self._indices]
        types = None
        if len(indices) > 1:
            kinds = torch.arange(len(indices), dtype=torch.int32, device=device)
            counts = torch.tensor(self.edge_counts, device=device)
            types = kinds.repeat_interleave(counts).view(torch.uint32)
        weights = self.weights.as_weights(device) if self.weights else None
        is_double = weights is not None and weights.dtype == torch.float64
        times = self.node_times or self.edge_times
        time_parts = times.parts if times else []
        return EdgeArrays(
            sources=_joined([index[0] for index in indices], device),
            targets=_joined([index[1] for index in indices], device),
            types=types,
            weights=None if is_double else weights,
            weights_f64=weights if is_double else None,
            times=self.edge_times.as_times(device) if self.edge_times else None,
            node_times=self.node_times.as_times(device) if self.node_times else None,
            untimed_types=[kind for kind, part in enumerate(time_parts) if part is None],
            node_counts=list(self.node_counts.values()),
            ends=[
                (self.node_kind(source), self.node_kind(target))
                for source, target in map(self.ends, self.edge_kinds)
            ],
            first_ids=list(itertools.accumulate(self.edge_counts, initial=0))[:-1],
        )
