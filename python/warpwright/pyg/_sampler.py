"""The native sampler, behind PyG's interface."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch_geometric.sampler import BaseSampler
from torch_geometric.sampler.base import SubgraphType

from .._devices import DeviceLike
from ._batch import BatchTensors
from ._built import BuiltGraph
from ._changes import Stamp
from ._graph import DataGraph, is_typed, whole_numbers
from ._home import Home, choose_home
from ._links import hidden_types, link_metadata, negatives_for
from ._settings import DrawOptions, SamplerSettings

# PyG's sampler keeps these in an order of its own, and reads them for each batch.
_REFUSED = {
    "node_time": "set time_attr, or change that attribute of the data",
    "edge_time": "set time_attr, or change that attribute of the data",
    "edge_weight": "set weight_attr, or change that attribute of the data",
    "sample_direction": "only 'forward' is supported",
}


class SeedArrays(NamedTuple):
    """What one batch is drawn around."""

    kind: int
    sources: Any
    targets: Any = None
    times: Any = None
    negative_pairs: int | None = None
    negative_targets: int | None = None
    exclude: bool = False
    forward_types: Sequence[int] = ()
    backward_types: Sequence[int] = ()


class _State(NamedTuple):
    """All that a batch is drawn by. It is replaced whole, so a refused change leaves it as it was."""

    settings: SamplerSettings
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
    return Stamp((name, store[name]) for store in data.stores for name in names if name in store)


def _columns_stamp(data: Any, settings: SamplerSettings) -> Stamp:
    return _stamp(data, "num_nodes", settings.time_attr, settings.weight_attr)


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
        is_typed(data)
        self.data = data
        self.keep_orig_edges = False
        self._has_epochs = False
        self._read(settings, choose_home(device, data, pinned), None)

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

    def follow_columns(self) -> None:
        """Refresh the graph if its times or weights were replaced, or written to by PyTorch."""
        if self._state.columns != _columns_stamp(self.data, self._state.settings):
            self.refresh()

    def _read(self, settings: SamplerSettings, home: Home, earlier: BuiltGraph | None) -> None:
        """Read the data, and build its graph unless that is the same as `earlier`."""
        data = self.data
        edges = _stamp(data, "edge_index")
        columns = _columns_stamp(data, settings)
        graph = DataGraph(
            data,
            settings.link_type,
            settings.time_attr,
            settings.weight_attr,
            earlier.graph if earlier else None,
        )
        self._prepare(settings, BuiltGraph(graph, home, earlier), edges, columns)

    def _prepare(
        self, settings: SamplerSettings, built: BuiltGraph, edges: Stamp, columns: Stamp
    ) -> None:
        draws = settings.draws(built.graph)
        site = built.home.settle(lambda device: built.sampler(device, draws))
        self._state: _State = _State(
            settings, built, draws, site, settings.asked_counts(), edges, columns
        )

    def _change(self, **changes: Any) -> None:
        state = self._state
        settings = state.settings._replace(**changes).checked()
        if changes.keys() & {"device", "pinned"}:
            home = choose_home(settings.device, self.data, settings.pinned)
            self._read(settings, home, state.built)
        elif changes.keys() & {"time_attr", "weight_attr", "link_type"}:
            self._read(settings, self.home, state.built)
        else:
            self._prepare(settings, state.built, state.edges, state.columns)

    def _current(self) -> _State:
        """Return the state for a batch, after the checks that are cheap enough for each."""
        # Even within an epoch, the ids of edges must be those by which their attributes are gathered.
        if self._state.edges != _stamp(self.data, "edge_index"):
            self.refresh()
        if not self._has_epochs:
            self.follow_columns()
        if self._state.asked_counts != self._state.settings.asked_counts():
            self._change()
        return self._state

    def _draw(self, state: _State, seeds: SeedArrays, finish: Callable[[BatchTensors], Any]) -> Any:
        """Draw a batch, and return it as `finish` and the subgraph type leave it."""
        is_temporal = state.settings.time_attr is not None
        if seeds.times is not None and not is_temporal:
            raise ValueError("seeds can have times only if the sampler has a time_attr")
        if seeds.times is None and is_temporal:
            raise ValueError("the seeds need times: pass input_time or edge_label_time")
        seed = int(torch.randint(2**63 - 1, (), device="cpu"))

        def draw(device: torch.device) -> Any:
            drawn = state.built.sampler(device, state.draws).sample(seeds, seed)
            out = finish(BatchTensors(state.built.graph, drawn))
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

        return self._draw(state, SeedArrays(kind, nodes, times=_lent(times, "input_time")), finish)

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
            times=_lent(index.time, "edge_label_time"),
            negative_pairs=negatives.pairs,
            negative_targets=negatives.targets,
        )
        if exclude:
            bidirectional = state.settings.subgraph_type == SubgraphType.bidirectional
            forward, backward = hidden_types(graph, index.input_type, reverse_type, bidirectional)
            seeds = seeds._replace(exclude=True, forward_types=forward, backward_types=backward)

        def finish(batch: BatchTensors) -> Any:
            return batch.output(link_metadata(index, batch.seed_ids.long(), negatives))

        return self._draw(state, seeds, finish)
