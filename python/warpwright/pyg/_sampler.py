"""The native sampler, behind PyG's interface."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.utils.data import get_worker_info
from torch_geometric.sampler import BaseSampler
from torch_geometric.sampler.base import SubgraphType

from .._devices import DeviceLike
from .._graph_arguments import DrawOptions, SeedArrays
from . import _sparse
from ._batch import BatchTensors
from ._built import BuiltGraph
from ._changes import Stamp, attributes
from ._graph import DataGraph, whole_numbers
from ._home import CPU, Home, choose_home
from ._links import hidden_types, link_metadata, negatives_for
from ._order import next_seed
from ._settings import SamplerSettings
from ._stores import are_stores, graph_of

# PyG's sampler keeps these in an order of its own, and reads them for each batch.
_REFUSED = {
    "node_time": "set time_attr, or change that attribute of the data",
    "edge_time": "set time_attr, or change that attribute of the data",
    "edge_weight": "set weight_attr, or change that attribute of the data",
    "sample_direction": "only 'forward' is supported",
}


class Request(NamedTuple):
    """What our own loaders attach to a batch's inputs, as their `request`."""

    # By default the sampler draws one.
    seed: int | None = None
    # Otherwise the output is on the host, where PyG's sampler leaves its own.
    stays_on_device: bool = False


class _State(NamedTuple):
    """All that a batch is drawn by. It is replaced whole, so a refused change leaves it as it was."""

    settings: SamplerSettings
    # For a pair of stores: their graph, as it was last read.
    snapshot: Any
    built: BuiltGraph
    draws: DrawOptions
    # The graph's home, or the CPU if that GPU was too full to build it.
    site: Home
    # Each batch compares these three with the present, to notice changes.
    asked_counts: list[Any]
    edges: Stamp
    columns: Stamp


def _lent(values: Any, what: str) -> Any:
    return None if values is None else whole_numbers(values, what).view(-1).cpu().numpy()


def _stamp(data: Any, *names: str | None) -> Stamp:
    stores = map(attributes, data.stores)
    return Stamp((name, store[name]) for store in stores for name in names if name in store)


def _edges_stamp(data: Any) -> Stamp:
    return _stamp(data, "edge_index", *_sparse.NAMES)


def _columns_stamp(data: Any, settings: SamplerSettings) -> Stamp:
    return _stamp(data, "num_nodes", settings.time_attr, settings.weight_attr)


def _seed_times(times: Any, what: str, settings: SamplerSettings) -> Any:
    if times is not None and settings.time_attr is None:
        raise ValueError("seeds can have times only if the sampler has a time_attr")
    if times is None and settings.time_attr is not None:
        raise ValueError(f"the seeds need times: pass {what}")
    return _lent(times, what)


class _Setting:
    """An attribute of the sampler that takes effect when it is set."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, sampler: Any, owner: type) -> Any:
        return self if sampler is None else getattr(sampler._state.settings, self._name)

    def __set__(self, sampler: Any, value: Any) -> None:
        sampler._change(**{self._name: value})


class NeighborSampler(BaseSampler):
    """PyG's `NeighborSampler`. Loaders over the same data can share one, and so one copy of the graph.

    `device` and `pinned` are those of the loaders. `link_type` names a type of links that the data
    has no edges of. Each setting is an attribute, and a new value holds from the next batch on.
    """

    num_neighbors = _Setting()
    subgraph_type = _Setting()
    replace = _Setting()
    temporal_strategy = _Setting()
    time_attr = _Setting()
    weight_attr = _Setting()
    pinned = _Setting()
    link_type = _Setting()

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        subgraph_type: Any = "directional",
        replace: bool = False,
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
        is_sorted: bool = False,
        share_memory: bool = False,
        directed: bool = True,
        *,
        device: DeviceLike = None,
        pinned: bool = False,
        link_type: tuple[str, str, str] | None = None,
    ) -> None:
        settings = SamplerSettings(
            num_neighbors=num_neighbors,
            subgraph_type=subgraph_type if directed else "induced",
            replace=replace,
            disjoint=disjoint,
            temporal_strategy=temporal_strategy,
            time_attr=time_attr,
            weight_attr=weight_attr,
            device=device,
            pinned=pinned,
            link_type=link_type,
        ).checked()
        self.data = data
        self.keep_orig_edges = False
        self._has_epochs = False
        self._read(settings, None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy builds its graph again.
        options = self._state.settings._asdict()
        arguments = self.data, options.pop("num_neighbors")
        make = functools.partial(type(self), **options)
        return make, arguments, {"keep_orig_edges": self.keep_orig_edges}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _REFUSED:
            raise AttributeError(f"{name} cannot be set: {_REFUSED[name]}")
        super().__setattr__(name, value)

    @property
    def home(self) -> Home:
        """The device, and how it is used."""
        return self._state.built.home

    @property
    def device(self) -> torch.device:
        """Where batches are sampled."""
        return self.home.device

    @device.setter
    def device(self, device: DeviceLike) -> None:
        self._change(device=device)

    @property
    def disjoint(self) -> bool:
        """Whether each seed has a subgraph of its own, as it always has with times."""
        return self._state.draws.disjoint

    @disjoint.setter
    def disjoint(self, disjoint: bool) -> None:
        self._change(disjoint=disjoint)

    @property
    def is_temporal(self) -> bool:
        """Whether the sampler follows times."""
        return self.time_attr is not None

    @property
    def num_nodes(self) -> Any:
        """The number of nodes, or for `HeteroData` that of each type."""
        counts = self._state.built.graph.node_counts
        return counts.get(None, dict(counts))

    @property
    def is_hetero(self) -> bool:
        """Whether the graph has types."""
        return self._state.built.graph.is_typed

    @property
    def node_types(self) -> list[Any]:
        """The names of the node types. That of `Data` is None."""
        return list(self._state.built.graph.node_kinds)

    @property
    def edge_types(self) -> list[Any]:
        """The names of the edge types. That of `Data` is None."""
        return list(self._state.built.graph.edge_types)

    @property
    def edge_permutation(self) -> None:
        """None, since edges keep the ids that they have in the data."""
        return None

    def refresh(self) -> None:
        """Take up every change to the edges, their times and their weights, however it was written."""
        self._read(self._state.settings, self.home, self._state.built)

    def begin_epoch(self) -> None:
        """Refresh the graph, and keep its times and weights until the next epoch. Loaders call this."""
        self.refresh()
        self._has_epochs = True

    def contents(self) -> list[Any]:
        """Return a value that is the same as a later one unless the graph or a setting has changed."""
        state = self._state
        return [
            state.built.contents,
            state.draws,
            state.settings.subgraph_type,
            self.keep_orig_edges,
        ]

    def follow_columns(self) -> None:
        """Refresh the graph if its times or weights were replaced, or written to by PyTorch."""
        if self._state.columns != _columns_stamp(self._source(), self._state.settings):
            self.refresh()

    def _source(self) -> Any:
        """Return the `Data` or `HeteroData` that has the graph."""
        snapshot = self._state.snapshot
        return self.data if snapshot is None else snapshot

    def _read(
        self, settings: SamplerSettings, home: Home | None, earlier: BuiltGraph | None
    ) -> None:
        """Read the data, and build its graph unless that is the same as `earlier`.

        Without a `home`, one is chosen.
        """
        data = self.data
        snapshot = None
        if are_stores(data):
            data = snapshot = graph_of(data, [settings.time_attr, settings.weight_attr])
        home = home or choose_home(settings.device, data, settings.pinned)
        edges = _edges_stamp(data)
        columns = _columns_stamp(data, settings)
        graph = DataGraph(
            data,
            settings.link_type,
            settings.time_attr,
            settings.weight_attr,
            earlier.graph if earlier else None,
        )
        self._prepare(settings, snapshot, BuiltGraph(graph, home, earlier), edges, columns)

    def _prepare(
        self,
        settings: SamplerSettings,
        snapshot: Any,
        built: BuiltGraph,
        edges: Stamp,
        columns: Stamp,
    ) -> None:
        draws = settings.draws(built.graph)
        site = built.home.settle(lambda device: built.sampler(device, draws))
        self._state: _State = _State(
            settings, snapshot, built, draws, site, settings.asked_counts(), edges, columns
        )

    def _change(self, **changes: Any) -> None:
        state = self._state
        settings = state.settings._replace(**changes).checked()
        if changes.keys() & {"device", "pinned"}:
            self._read(settings, None, state.built)
        elif changes.keys() & {"time_attr", "weight_attr", "link_type"}:
            self._read(settings, self.home, state.built)
        else:
            self._prepare(settings, state.snapshot, state.built, state.edges, state.columns)

    def _current(self) -> _State:
        """Return the state for a batch, after the checks that are cheap enough for each."""
        if get_worker_info() is not None and self.device != CPU:
            # A forked worker cannot use the GPU. The CPU makes the same draws.
            self._read(self._state.settings, Home(CPU), None)
        # Even within an epoch, the ids of edges must be those by which their attributes are gathered.
        if self._state.edges != _edges_stamp(self._source()):
            self.refresh()
        if not self._has_epochs:
            self.follow_columns()
        if self._state.asked_counts != self._state.settings.asked_counts():
            self._change()
        return self._state

    def _draw(
        self,
        state: _State,
        index: Any,
        seeds_on: Callable[[torch.device], SeedArrays],
        finish: Callable[[BatchTensors], Any],
    ) -> Any:
        """Draw the batch of some inputs, and return it as `finish` and the subgraph type leave it."""
        request = getattr(index, "request", Request())
        seed = next_seed() if request.seed is None else request.seed

        def draw(device: torch.device) -> Any:
            sampler = state.built.sampler(device, state.draws)
            drawn = sampler.sample(seeds_on(device), seed, not request.stays_on_device)
            out = finish(BatchTensors(state.built.graph, drawn, state.draws.induced))
            if state.settings.subgraph_type == SubgraphType.bidirectional:
                return out.to_bidirectional(self.keep_orig_edges)
            return out

        return state.site.run(draw)

    def sample_from_nodes(self, index: Any, **kwargs: Any) -> Any:
        """Return the batch around some nodes."""
        state = self._current()
        graph = state.built.graph
        kind = graph.node_kind(index.input_type)
        nodes = _lent(index.node, "input_nodes")
        times = index.time
        if times is None and graph.node_times and (own := graph.node_times.parts[kind]) is not None:
            # An id that is no node's gets some time here, and is refused with the rest.
            times = own[torch.from_numpy(nodes.clip(0, len(own) - 1))] if len(own) else nodes

        def finish(batch: BatchTensors) -> Any:
            batch.repeat_seeds(index.input_type)
            return batch.output((index.input_id, index.time))

        seeds = SeedArrays(kind, nodes, times=_seed_times(times, "input_time", state.settings))
        return self._draw(state, index, lambda _: seeds, finish)

    def sample_from_edges(
        self, index: Any, neg_sampling: Any = None, exclude: bool = False, reverse_type: Any = None
    ) -> Any:
        """Return the batch around some links and their negatives."""
        state = self._current()
        graph = state.built.graph
        negatives = negatives_for(len(index.row), neg_sampling)
        seeds = SeedArrays(
            kind=graph.edge_kind(index.input_type),
            sources=_lent(index.row, "edge_label_index"),
            targets=_lent(index.col, "edge_label_index"),
            times=_seed_times(index.time, "edge_label_time", state.settings),
            negative_pairs=negatives.pairs,
            negative_targets=negatives.targets,
        )
        if exclude:
            bidirectional = state.settings.subgraph_type == SubgraphType.bidirectional
            forward, backward = hidden_types(graph, index.input_type, reverse_type, bidirectional)
            seeds = seeds._replace(exclude=True, forward_types=forward, backward_types=backward)

        def seeds_on(device: torch.device) -> SeedArrays:
            if neg_sampling is None:
                return seeds
            source, target = graph.ends(index.input_type)
            weigh = functools.partial(state.built.node_weights, device)
            return seeds._replace(
                source_weights=weigh("src_weight", source, neg_sampling.src_weight),
                target_weights=weigh("dst_weight", target, neg_sampling.dst_weight),
            )

        def finish(batch: BatchTensors) -> Any:
            return batch.output(link_metadata(index, batch.seed_ids.long(), negatives))

        return self._draw(state, index, seeds_on, finish)
