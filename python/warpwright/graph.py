"""A graph over arrays of NumPy, PyTorch or CuPy: neighbour sampling, subgraphs and random walks."""

import importlib
import operator
import secrets
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from . import _devices, _native
from ._arrays import Kind, kind_of, lend
from ._devices import DeviceLike
from ._graph_arguments import DrawOptions, EdgeArrays, SeedArrays, WalkRequest, fanout_of
from ._graph_arrays import (
    as_array,
    is_downloaded,
    on_host,
    readable,
    take,
    weights_of,
    whole_numbers,
)

__all__ = ["Graph", "Sample", "Subgraph"]


class Subgraph(NamedTuple):
    """Some distinct nodes, and every edge between them.

    `edge_index` has positions in `nodes`, and `edge_ids` has each edge's column in the graph's.
    """

    nodes: Any
    edge_index: Any
    edge_ids: Any


class Sample(NamedTuple):
    """A batch: the distinct seeds and then each hop's new nodes, and the edges hop after hop.

    The first three fields are as in `Subgraph`. `seed_index` has each seed's position in `nodes`.
    If each seed has a subgraph of its own, `batch` has the seed of each node.
    """

    nodes: Any
    edge_index: Any
    edge_ids: Any
    seed_index: Any
    batch: Any
    num_sampled_nodes: list[int]
    num_sampled_edges: list[int]


def _count(value: Any, what: str) -> int:
    count = operator.index(value)
    if not 0 <= count < 2**64:
        raise ValueError(f"{what} must be at least 0 and below 2**64, not {count}")
    return count


def _number(value: Any, what: str) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a number, not {type(value).__name__}")
    return float(value)


def _seed(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else _count(seed, "seed")


def _kind_if_present(library: str, gpu: int | None) -> Kind:
    """Return the kind that a pickle names, or the nearest one that this machine has."""
    try:
        importlib.import_module(library)
    except ImportError:
        return Kind()
    if gpu is None or _devices.if_present(f"cuda:{gpu}"):
        return Kind(library, gpu)
    return Kind(library) if library == "torch" else Kind()


def _rows(edge_index: Any) -> Any:
    """Return the two rows of an array, or a pair of arrays as it is."""
    if isinstance(edge_index, tuple | list):
        if len(edge_index) != 2:
            raise ValueError(
                f"edge_index must have the shape (2, edges), not {len(edge_index)} rows"
            )
        return edge_index
    edge_index = as_array(edge_index)
    shape = tuple(edge_index.shape)
    if len(shape) != 2 or shape[0] != 2:
        raise ValueError(f"edge_index must have the shape (2, edges), not {shape}")
    return edge_index


class Graph:
    """A directed graph, whose edges lead from `edge_index[0]` to `edge_index[1]`. It never changes.

    The nodes are 0 to `num_nodes - 1`, by default up to the highest id. `weights` and `times` have an
    element for each edge. `device` is by default the GPU that `edge_index` is on, or else the default
    GPU, or the CPU. `pinned` keeps the graph in pinned host memory.

    A result is of the same library and on the same device as the nodes that the call was given. For a
    list, it is as `edge_index` was. A `seed` gives the same result on every device.
    """

    _kind = Kind()
    _weights: Any = None
    _times: Any = None
    # The graph with each edge in the row of its source, once a walk has needed it.
    _outgoing: _native.Graph | None = None
    _last_sampler: tuple[DrawOptions, _native.Sampler] | None = None

    def __init__(
        self,
        edge_index: Any,
        num_nodes: int | None = None,
        *,
        weights: Any = None,
        times: Any = None,
        device: DeviceLike = None,
        pinned: bool = False,
    ) -> None:
        sources, targets = (whole_numbers(row, "edge_index") for row in _rows(edge_index))
        self._kind = kind_of(sources)
        if weights is not None:
            self._weights = weights_of(weights)
        if times is not None:
            self._times = whole_numbers(times, "times", copy=True)
        count = None if num_nodes is None else _count(num_nodes, "num_nodes")
        edges = self._weighted(EdgeArrays(sources, targets, times=self._times, node_count=count))
        chosen = self._kind.gpu if device is None else device
        _devices.run(chosen, lambda opened: self._build(opened, edges, pinned))

    @classmethod
    def _of_arrays(cls, device: _native.Device, edges: EdgeArrays, pinned: bool) -> Self:
        """Return a graph that may have types, for the loaders to sample."""
        graph = cls.__new__(cls)
        graph._build(device, edges, pinned)
        return graph

    def _build(self, device: _native.Device, edges: EdgeArrays, pinned: bool) -> None:
        self._device = device
        self._pinned = bool(pinned)
        self._incoming = self._native_graph(edges)

    def _native_graph(self, edges: EdgeArrays) -> _native.Graph:
        def lent(field: Any) -> Any:
            return (
                field if isinstance(field, _native.Array) else lend(readable(field, self._device))
            )

        return _native.Graph(self._device, EdgeArrays(*map(lent, edges)), self._pinned)

    def _weighted(self, edges: EdgeArrays) -> EdgeArrays:
        if self._weights is not None and self._weights.dtype.itemsize == 8:
            return edges._replace(weights_f64=self._weights)
        return edges._replace(weights=self._weights)

    def _sampler(self, draws: DrawOptions) -> _native.Sampler:
        """Return a sampler that makes these draws. The last one is kept."""
        known = self._last_sampler
        if known is None or known[0] != draws:
            known = self._last_sampler = draws, _native.Sampler(self._incoming, draws)
        return known[1]

    def _nodes(self, nodes: Any, what: str) -> tuple[Any, Kind]:
        """Return a call's nodes where the device reads them, and the kind of its results."""
        kind = self._kind if isinstance(nodes, list | tuple | range) else kind_of(nodes)
        return readable(whole_numbers(nodes, what), self._device), kind

    def _follows_weights(self, weighted: bool | None) -> bool:
        return self._weights is not None if weighted is None else bool(weighted)

    def _subgraph(self, drawn: Any, kind: Kind) -> Subgraph:
        nodes, index, edge_ids, _, _ = drawn
        ids, ends, edges = (
            take(array, kind, self._device) for array in (nodes[0][0], index, edge_ids)
        )
        return Subgraph(ids, ends.reshape(2, len(edges)), edges)

    @property
    def num_nodes(self) -> int:
        """The number of nodes."""
        return self._incoming.node_count

    @property
    def num_edges(self) -> int:
        """The number of edges."""
        return self._incoming.edge_count

    @property
    def device(self) -> str:
        """Where the graph is: "cpu" or "cuda:N"."""
        return _devices.label(self._device)

    def sample(
        self,
        seeds: Any,
        num_neighbors: Iterable[int],
        *,
        replace: bool = False,
        weighted: bool | None = None,
        times: Any = None,
        latest: bool = False,
        disjoint: bool = False,
        induced: bool = False,
        seed: int | None = None,
    ) -> Sample:
        """Draw a batch as PyG does: in each hop, each new node draws among the edges that reach it.

        `num_neighbors` has a fan-out for each hop, and -1 takes all edges. Draws follow the graph's
        weights unless `weighted` is False. `disjoint` gives each seed a subgraph of its own. So do
        `times`, one for each seed, and then only edges that are no later count; `latest` takes the
        latest of them. `induced` returns every edge between the nodes, counted as one further hop.
        """
        nodes, kind = self._nodes(seeds, "seeds")
        times = None if times is None else readable(whole_numbers(times, "times"), self._device)
        draws = DrawOptions(
            fanouts=[[fanout_of(operator.index(count))] for count in num_neighbors],
            weighted=self._follows_weights(weighted),
            replace=bool(replace),
            latest=bool(latest),
            disjoint=bool(disjoint) or times is not None,
            induced=bool(induced),
        )
        number = _seed(seed)
        downloads = is_downloaded(kind, self._device)
        drawn = _devices.making_room(
            lambda: self._sampler(draws).sample(
                SeedArrays(0, lend(nodes), times=lend(times)), number, downloads
            )
        )
        ((_, batch, node_counts),), _, _, (edge_counts,), seed_index = drawn
        positions, roots = (
            None if array is None else whole_numbers(take(array, kind, self._device), "positions")
            for array in (seed_index, batch)
        )
        return Sample(*self._subgraph(drawn, kind), positions, roots, node_counts, edge_counts)

    def subgraph(self, nodes: Any) -> Subgraph:
        """Return every edge between some nodes. They may have any shape, and one that is listed twice counts once."""
        nodes = nodes.reshape(-1) if getattr(nodes, "ndim", 1) > 1 else nodes
        ids, kind = self._nodes(nodes, "nodes")
        downloads = is_downloaded(kind, self._device)
        drawn = _devices.making_room(lambda: self._incoming.subgraph(lend(ids), downloads))
        return self._subgraph(drawn, kind)

    def random_walk(
        self,
        starts: Any,
        length: int,
        *,
        p: float = 1.0,
        q: float = 1.0,
        weighted: bool | None = None,
        seed: int | None = None,
    ) -> Any:
        """Walk `length` steps along the edges, and return a row of `length + 1` nodes for each start.

        Steps follow the graph's weights unless `weighted` is False. `p` and `q` are node2vec's. At a
        node with no edge to take, a walk stays for its remaining steps. The first walk makes a second
        copy of the graph, in order of source.
        """
        nodes, kind = self._nodes(starts, "starts")
        steps = _count(length, "length")
        p, q = _number(p, "p"), _number(q, "q")
        request = WalkRequest(nodes, steps, self._follows_weights(weighted), p, q, _seed(seed))
        downloads = is_downloaded(kind, self._device)
        walks = _devices.making_room(
            lambda: self._by_source().random_walk(request._replace(starts=lend(nodes)), downloads)
        )
        return take(walks, kind, self._device).reshape(len(nodes), steps + 1)

    def _by_source(self) -> _native.Graph:
        if self._outgoing is None:
            sources, targets = self._incoming.edges(False)
            edges = EdgeArrays(sources, targets, node_count=self.num_nodes, incoming=False)
            self._outgoing = self._native_graph(self._weighted(edges))
        return self._outgoing

    def __getstate__(self) -> dict[str, Any]:
        return {
            "edge_index": [Kind().take(row) for row in self._incoming.edges(True)],
            "num_nodes": self.num_nodes,
            "weights": on_host(self._weights),
            "times": on_host(self._times),
            "device": self.device,
            "pinned": self._pinned,
            "kind": tuple(self._kind),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments = {**state, "device": _devices.if_present(state["device"])}
        kind = _kind_if_present(*arguments.pop("kind"))
        Graph.__init__(self, **arguments)
        self._kind = kind

    def __repr__(self) -> str:
        return (
            f"Graph(num_nodes={self.num_nodes}, num_edges={self.num_edges}, device={self.device!r})"
        )
