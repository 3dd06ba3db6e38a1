"""The loaders. Each is a subclass of PyG's own, with our sampler and our collation."""

import copy
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
import torch_geometric.loader
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.loader.utils import get_edge_label_index

from .._devices import DeviceLike
from . import _collate
from ._home import CPU
from ._order import Order, OverPositions
from ._placement import PlacedData, contents
from ._sampler import NeighborSampler, Request
from ._stores import are_stores

# A fork cannot use the GPU, and a batch there takes less time than handing it over from a worker would.
_OF_THE_HOST = (
    "num_workers",
    "persistent_workers",
    "prefetch_factor",
    "worker_init_fn",
    "multiprocessing_context",
    "timeout",
    "pin_memory",
)


def _ours(sampler: object) -> NeighborSampler:
    if not isinstance(sampler, NeighborSampler):
        raise TypeError(
            f"neighbor_sampler must be warpwright's NeighborSampler, not {type(sampler).__module__}'s"
        )
    return sampler


def _usable(options: dict[str, Any], sampler: NeighborSampler, data: Any) -> dict[str, Any]:
    """Return the options of PyTorch's loader, without those for the host if a GPU is involved."""
    if _ours(sampler).device == CPU and (are_stores(data) or not data.is_cuda):
        return options
    return {name: value for name, value in options.items() if name not in _OF_THE_HOST}


def _link_type(data: Any, edge_label_index: Any) -> Any:
    """Return the edge type of some links. It is None if the graph has no types."""
    if are_stores(data) and not isinstance(edge_label_index, tuple | list):
        raise ValueError("for stores, edge_label_index must be an edge type, or one and its links")
    return get_edge_label_index(data, edge_label_index)[0]


class _Gathering:
    """Makes a loader follow its data, and gather on its sampler's device."""

    data: Any
    transform: Callable[[Any], Any] | None
    transform_sampler_output: Callable[[Any], Any] | None
    input_data: Any
    filter_per_worker: bool
    num_workers: int
    persistent_workers: bool
    generator: torch.Generator | None
    _iterator: Any

    @property
    def _sampler(self) -> NeighborSampler:
        return _ours(self.__dict__.get("node_sampler") or self.__dict__.get("link_sampler"))

    def _start(self, owns_sampler: bool) -> None:
        self._placed = PlacedData()
        self._known_to_workers: Any = None
        self._own_sampler = self._sampler if owns_sampler else None
        if not owns_sampler:
            self._sampler.refresh()

    def _sampler_for_data(self) -> NeighborSampler:
        """Return the sampler. If the loader made it, it reads whatever is the loader's data now."""
        sampler = self._sampler
        if sampler is self._own_sampler:
            sampler.data = self.data
        return sampler

    def __iter__(self) -> Any:
        sampler = self._sampler_for_data()
        sampler.begin_epoch()
        if not are_stores(self.data):
            self._placed.refresh(self.data, sampler.home)
        if self.persistent_workers:
            self._renew_workers(sampler)
        loader: Any = super()
        return loader.__iter__()

    def _renew_workers(self, sampler: NeighborSampler) -> None:
        """Have persistent workers start again if the data has changed since they copied it."""
        present = sampler.contents(), None if are_stores(self.data) else contents(self.data)
        if present != self._known_to_workers:
            self._known_to_workers = present
            self._iterator = None
        else:
            # Starting takes one random number, so the draws are the same either way.
            torch.empty((), dtype=torch.int64, device="cpu").random_(generator=self.generator)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_iterator": None, "_known_to_workers": None}

    def __call__(self, index: Tensor | list[int]) -> Any:
        """Return the batch for some of the inputs."""
        self._sampler_for_data().follow_columns()
        loader: Any = super()
        return loader.__call__(index)

    def enable_cpu_affinity(self, loader_cores: Any = None) -> Any:
        """Bind the workers to cores, if there are any."""
        loader: Any = super()
        return loader.enable_cpu_affinity(loader_cores) if self.num_workers else nullcontext()

    def enable_multithreading(self, worker_threads: int | None = None) -> Any:
        """Give each worker several threads, if there are any workers."""
        loader: Any = super()
        return loader.enable_multithreading(worker_threads) if self.num_workers else nullcontext()

    def _sample(self, inputs: Any) -> Any:
        """Return the sampler's output for some inputs."""
        raise NotImplementedError

    def _label(self, batch: Any, out: Any) -> None:
        """Add what a batch says of its inputs."""
        raise NotImplementedError

    def collate_fn(self, index: Tensor | list[int] | Order) -> Any:
        """Return the batch for some of the inputs, or the sampler's output if that is filtered later."""
        positions, seed = index if isinstance(index, Order) else (index, None)
        inputs = self.input_data[positions]
        inputs.request = Request(seed, stays_on_device=not are_stores(self.data))
        out = self._sample(inputs)
        return self.filter_fn(out) if self.filter_per_worker else out

    def filter_fn(self, out: Any) -> Any:
        """Return the batch for a sampler's output."""
        if self.transform_sampler_output:
            out = self.transform_sampler_output(out)
        home = self._sampler.home
        placed, site = (None, home) if are_stores(self.data) else self._placed.of(self.data, home)

        def gather(device: torch.device) -> Any:
            if placed is None:
                batch = self._fetch(out)
            else:
                batch = _collate.cut(self.data if device == CPU else placed, out)
                self._label(batch, out)
            if home.device != CPU:
                _collate.move(batch, device)
            return batch

        batch = site.run(gather)
        return batch if self.transform is None else self.transform(batch)

    def _fetch(self, out: Any) -> Any:
        """Have PyG's own code ask the feature store, as a loader that has no transforms."""
        twin = copy.copy(self)
        twin.transform = twin.transform_sampler_output = None
        loader: Any = super(_Gathering, twin)
        return loader.filter_fn(out)


class NeighborLoader(_Gathering, torch_geometric.loader.NeighborLoader, OverPositions):
    """PyG's `NeighborLoader`, with its arguments and its batches.

    Batches are on `device`: by default the GPU that the data is on, or else PyTorch's current GPU,
    or the CPU if there is none or it is full. `pinned` keeps the graph and the attributes in pinned
    host memory, which is also done with those that are too large for the GPU. Workers are
    used only on the CPU. Each epoch sees the data as it is when the epoch starts.
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        input_nodes: Any = None,
        input_time: Tensor | None = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Any], Any] | None = None,
        transform_sampler_output: Callable[[Any], Any] | None = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        neighbor_sampler: NeighborSampler | None = None,
        directed: bool = True,
        *,
        device: DeviceLike = None,
        pinned: bool = False,
        **kwargs: Any,
    ) -> None:
        if isinstance(data, HeteroData) and not isinstance(input_nodes, str | tuple | list):
            raise ValueError(
                "for HeteroData, input_nodes must be a node type, or one and its nodes"
            )
        sampler = neighbor_sampler or NeighborSampler(
            data,
            num_neighbors,
            subgraph_type,
            replace,
            disjoint,
            temporal_strategy,
            time_attr,
            weight_attr,
            directed=directed,
            device=device,
            pinned=pinned,
        )
        super().__init__(
            data,
            num_neighbors,
            input_nodes,
            input_time,
            time_attr=time_attr,
            transform=transform,
            transform_sampler_output=transform_sampler_output,
            filter_per_worker=filter_per_worker is not False,
            neighbor_sampler=sampler,
            **_usable(kwargs, sampler, data),
        )
        self._start(owns_sampler=neighbor_sampler is None)

    def _sample(self, inputs: Any) -> Any:
        return self._sampler.sample_from_nodes(inputs)

    def _label(self, batch: Any, out: Any) -> None:
        _collate.label_nodes(batch, out, self.input_data.input_type)


class LinkNeighborLoader(_Gathering, torch_geometric.loader.LinkNeighborLoader, OverPositions):
    """PyG's `LinkNeighborLoader`, with its arguments and its batches; see `NeighborLoader`.

    Beyond PyG, `exclude_links` keeps a batch's own links out of its edges, so that a model cannot
    see what it is to predict. Their reverses stay out too if the graph is undirected, or the
    subgraphs are bidirectional. `reverse_type` names a further edge type to keep them out of, or is
    True for the links' own. Where edges have times, a link keeps the earlier edges between its nodes.
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        edge_label_index: Any = None,
        edge_label: Tensor | None = None,
        edge_label_time: Tensor | None = None,
        replace: bool = False,
        subgraph_type: Any = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        neg_sampling: Any = None,
        neg_sampling_ratio: float | None = None,
        time_attr: str | None = None,
        weight_attr: str | None = None,
        transform: Callable[[Any], Any] | None = None,
        transform_sampler_output: Callable[[Any], Any] | None = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        neighbor_sampler: NeighborSampler | None = None,
        directed: bool = True,
        *,
        device: DeviceLike = None,
        pinned: bool = False,
        exclude_links: bool = False,
        reverse_type: bool | tuple[str, str, str] = False,
        **kwargs: Any,
    ) -> None:
        if reverse_type and not exclude_links:
            raise ValueError("reverse_type needs exclude_links=True")
        if isinstance(data, HeteroData) and not isinstance(edge_label_index, tuple | list):
            raise ValueError(
                "for HeteroData, edge_label_index must be an edge type, or one and its links"
            )
        sampler = neighbor_sampler or NeighborSampler(
            data,
            num_neighbors,
            subgraph_type,
            replace,
            disjoint,
            temporal_strategy,
            time_attr,
            weight_attr,
            directed=directed,
            device=device,
            pinned=pinned,
            link_type=_link_type(data, edge_label_index),
        )
        super().__init__(
            data,
            num_neighbors,
            edge_label_index,
            edge_label,
            edge_label_time,
            neg_sampling=neg_sampling,
            neg_sampling_ratio=neg_sampling_ratio,
            time_attr=time_attr,
            transform=transform,
            transform_sampler_output=transform_sampler_output,
            filter_per_worker=filter_per_worker is not False,
            neighbor_sampler=sampler,
            **_usable(kwargs, sampler, data),
        )
        self._start(owns_sampler=neighbor_sampler is None)
        self.exclude_links = exclude_links
        self.reverse_type = reverse_type

    def _sample(self, inputs: Any) -> Any:
        return self._sampler.sample_from_edges(
            inputs, self.neg_sampling, self.exclude_links, self.reverse_type
        )

    def _label(self, batch: Any, out: Any) -> None:
        is_triplet = self.neg_sampling is not None and self.neg_sampling.is_triplet()
        _collate.label_links(batch, out, self.input_data.input_type, is_triplet)
