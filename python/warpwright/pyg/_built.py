"""The native graph and its sampler, on each device that has needed them."""

import torch

from .. import _arrays, _native
from ._graph import DataGraph, EdgeArrays
from ._home import Home, fits, native
from ._settings import DrawOptions

# About what an edge takes on the device while the graph is built.
_EDGE_BYTES = 32


class BuiltGraph:
    """One state of a graph. The CPU gets a copy of its own only if the GPU gives way to it."""

    def __init__(self, graph: DataGraph, home: Home, earlier: "BuiltGraph | None") -> None:
        """Take over what was built `earlier` if the graph is the same, and otherwise free it."""
        self.graph = graph
        self.home = home
        self._contents = graph.contents()
        self._graphs: dict[torch.device, _native.Graph] = {}
        self._samplers: dict[torch.device, tuple[DrawOptions, _native.Sampler]] = {}
        if earlier is None:
            return
        if earlier._contents == self._contents and earlier.home == home:
            self._graphs = earlier._graphs
            self._samplers = earlier._samplers
        else:
            earlier._graphs.clear()
            earlier._samplers.clear()

    def sampler(self, device: torch.device, draws: DrawOptions) -> _native.Sampler:
        """Return the sampler that makes these draws on `device`."""
        known = self._samplers.get(device)
        if known is None or known[0] != draws:
            known = self._samplers[device] = draws, _native.Sampler(self._graph(device), draws)
        return known[1]

    def _graph(self, device: torch.device) -> _native.Graph:
        graph = self._graphs.get(device)
        if graph is None:
            edges = self.graph.edge_list(device)
            is_large = not fits(_EDGE_BYTES * len(edges.sources), device)
            pinned = device == self.home.device and (self.home.pinned or is_large)
            lent = EdgeArrays(*map(_arrays.lend, edges))
            graph = self._graphs[device] = _native.Graph(native(device), lent, pinned)
        return graph
