"""The data's `Graph`, on each device that has needed it."""

from typing import Any

import torch

from .. import _native
from .._graph_arguments import DrawOptions
from .._graph_arrays import on_host, weights_of
from ..graph import Graph
from ._changes import Stamp
from ._graph import DataGraph
from ._home import Home, fits, native

# About what an edge takes on the device while the graph is built.
_EDGE_BYTES = 32


class BuiltGraph:
    """One state of a graph. The CPU gets a copy of its own only if the GPU gives way to it."""

    def __init__(self, graph: DataGraph, home: Home, earlier: "BuiltGraph | None") -> None:
        """Take over what was built `earlier` if the graph is the same, and otherwise free it."""
        self.graph = graph
        self.home = home
        self.contents = graph.contents()
        self._graphs: dict[torch.device, Graph] = {}
        self._node_weights: dict[Any, tuple[Stamp, _native.NodeWeights]] = {}
        if earlier is None:
            return
        if earlier.contents == self.contents and earlier.home == home:
            self._graphs = earlier._graphs
        else:
            earlier._graphs.clear()
            earlier._node_weights.clear()

    def sampler(self, device: torch.device, draws: DrawOptions) -> _native.Sampler:
        """Return the sampler that makes these draws on `device`."""
        return self._graph(device)._sampler(draws)

    def node_weights(
        self, device: torch.device, name: str, node_type: Any, weights: Any
    ) -> _native.NodeWeights | None:
        """Return the weights of negatives that PyG calls `name`, if there are any. The last are kept."""
        if weights is None:
            return None
        stamp = Stamp([(node_type, weights)])
        known = self._node_weights.get((device, name))
        if known is None or known[0] != stamp:
            kind = self.graph.node_kind(node_type)
            values = on_host(weights_of(weights)).astype("float64", copy=False)
            try:
                known = stamp, self._graph(device)._incoming.node_weights(kind, values)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            self._node_weights[device, name] = known
        return known[1]

    def _graph(self, device: torch.device) -> Graph:
        graph = self._graphs.get(device)
        if graph is None:
            edges = self.graph.edge_list(device)
            is_large = not fits(_EDGE_BYTES * len(edges.sources), device)
            pinned = device == self.home.device and (self.home.pinned or is_large)
            graph = self._graphs[device] = Graph._of_arrays(native(device), edges, pinned)
        return graph
