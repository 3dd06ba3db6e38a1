"""The loaders. PyG's own turn the sampler's output into batches."""

import array
import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader
from torch_geometric.loader import LinkLoader, NodeLoader
from torch_geometric.loader.utils import get_edge_label_index

from .._devices import DeviceLike
from ._graph import is_typed
from ._home import CPU
from ._placement import PlacedData
from ._sampler import NeighborSampler

# A batch takes less time than handing it over from a worker would, and a fork cannot use the GPU.
_OF_WORKERS = (
    "num_workers",
    "persistent_workers",
    "prefetch_factor",
    "worker_init_fn",
    "multiprocessing_context",
    "timeout",
)


def _ours(sampler: object) -> NeighborSampler:
    if not isinstance(sampler, NeighborSampler):
        raise TypeError(
            f"neighbor_sampler must be warpwright's NeighborSampler, not {type(sampler).__module__}'s"
        )
    return sampler


def _without_workers(options: dict[str, Any], sampler: NeighborSampler) -> dict[str, Any]:
    dropped = _OF_WORKERS if _ours(sampler).device == CPU else (*_OF_WORKERS, "pin_memory")
    return {name: value for name, value in options.items() if name not in dropped}


class _Positions(Sequence[int]):
    """The positions of a loader's inputs. A batch of them comes as one tensor, which is faster than a list."""

    def __init__(self, positions: range) -> None:
        self._positions = positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._positions[index]

    def __getitems__(self, indices: Iterable[int]) -> Tensor:
        return torch.from_numpy(np.asarray(array.array("q", indices), np.int64))


class _OverPositions(DataLoader[int]):
    """Stands between PyG's loader and PyTorch's, to which that hands a range."""

    def __init__(self, positions: Any, *arguments: Any, **options: Any) -> None:
        dataset: Any = _Positions(positions)
        super().__init__(dataset, *arguments, **options)


def _move(batch: Any, device: torch.device) -> None:
    """Move all tensors of a batch but `input_id` to `device`."""
    for store in batch.stores:
        for name, value in list(store.items()):
            if isinstance(value, Tensor) and value.device != device and name != "input_id":
                store[name] = value.to(device, non_blocking=device != CPU)


class _Gathering:
    """Makes a loader follow its data, and gather on its sampler's device."""

    data: Any
    transform: Callable[[Any], Any] | None
    transform_sampler_output: Callable[[Any], Any] | None

    @property
    def _sampler(self) -> NeighborSampler:
        return _ours(self.__dict__.get("node_sampler") or self.__dict__.get("link_sampler"))

    def _start(self, owns_sampler: bool) -> None:
        self._placed = PlacedData()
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
        self._placed.refresh(self.data, sampler.home)
        loader: Any = super()
        return loader.__iter__()

    def __call__(self, index: Tensor | list[int]) -> Any:
        """Return the batch for some of the inputs."""
        self._sampler_for_data().follow_columns()
        loader: Any = super()
        return loader.__call__(index)

    def enable_cpu_affinity(self, loader_cores: Any = None) -> AbstractContextManager[None]:
        """Do nothing, since there are no workers to bind to cores."""
        return nullcontext()

    def filter_fn(self, out: Any) -> Any:
        """Return the batch for a sampler's output."""
        if self.transform_sampler_output:
            out = self.transform_sampler_output(out)
        home = self._sampler.home
        placed, site = self._placed.of(self.data, home)
        # PyG's own code gathers, as a loader that has the placed data and no transforms.
        twin = copy.copy(self)
        twin.transform = twin.transform_sampler_output = None
        loader: Any = super(_Gathering, twin)

        def gather(device: torch.device) -> Any:
            twin.data = self.data if device == CPU else placed
            batch = loader.filter_fn(out)
            if home.device != CPU:
                _move(batch, device)
            return batch

        batch = site.run(gather)
        return batch if self.transform is None else self.transform(batch)


class NeighborLoader(_Gathering, NodeLoader, _OverPositions):
    """PyG's `NeighborLoader`, with its arguments and its batches.

    Batches are on `device`: by default the GPU that the data is on, or else PyTorch's current GPU,
    or the CPU if there is none or it is full. `pinned` keeps the graph and the attributes in pinned
    host memory, which is also done with those that are too large for the GPU. Options for workers
    have no effect. Each epoch sees the data as it is when the epoch starts.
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
        if input_time is not None and time_attr is None:
            raise ValueError("input_time needs a time_attr")
        if is_typed(data) and not isinstance(input_nodes, str | tuple | list):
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
            sampler,
            input_nodes,
            input_time,
            transform,
            transform_sampler_output,
            filter_per_worker=True,
            **_without_workers(kwargs, sampler),
        )
        self._start(owns_sampler=neighbor_sampler is None)


class LinkNeighborLoader(_Gathering, LinkLoader, _OverPositions):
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
        if (edge_label_time is None) != (time_attr is None):
            raise ValueError("edge_label_time and time_attr go together")
        if reverse_type and not exclude_links:
            raise ValueError("reverse_type needs exclude_links=True")
        if is_typed(data) and not isinstance(edge_label_index, tuple | list):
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
            link_type=get_edge_label_index(data, edge_label_index)[0],
        )
        super().__init__(
            data,
            sampler,
            edge_label_index,
            edge_label,
            edge_label_time,
            neg_sampling,
            neg_sampling_ratio,
            transform,
            transform_sampler_output,
            filter_per_worker=True,
            **_without_workers(kwargs, sampler),
        )
        self._start(owns_sampler=neighbor_sampler is None)
        self.exclude_links = exclude_links
        self.reverse_type = reverse_type

    def collate_fn(self, index: Tensor | list[int]) -> Any:
        """Return the batch for some of the links."""
        links = self.input_data[index]
        out = self._sampler.sample_from_edges(
            links, self.neg_sampling, self.exclude_links, self.reverse_type
        )
        return self.filter_fn(out)
