"""A native batch, as tensors and as the output of a PyG sampler."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.sampler import HeteroSamplerOutput, SamplerOutput

from .._native import Array
from ._graph import DataGraph


def _tensor(array: Array) -> Tensor:
    # It is complete, so PyTorch is spared asking for its device and its stream.
    return torch.from_dlpack(array.__dlpack__())


class BatchTensors:
    """Nodes and edges by type. `seed_ids` has the local ids of the seeds, the sources of links first."""

    def __init__(self, graph: DataGraph, drawn: Any, is_induced: bool) -> None:
        nodes, index, edge_ids, edge_counts, seed_ids = drawn
        self._is_induced = is_induced
        self._graph = graph
        self.seed_ids: Tensor = _tensor(seed_ids)
        self.node = {}
        self.batch = {}
        self.node_counts = {}
        for name, (ids, subgraphs, counts) in zip(graph.node_kinds, nodes, strict=True):
            self.node[name] = _tensor(ids)
            self.node_counts[name] = counts
            if subgraphs is not None:
                self.batch[name] = _tensor(subgraphs).long()
        sizes = list(map(sum, edge_counts))
        # Unlike other views, these count their writes apart, as separate tensors do.
        ends = _tensor(index).unsafe_split_with_sizes([size for size in sizes for _ in range(2)])
        ids = _tensor(edge_ids).unsafe_split_with_sizes(sizes)
        # The native graph may have one more type, without edges.
        self.row, self.col, self.edge, self.edge_counts = (
            dict(zip(graph.edge_types, by_type, strict=False))
            for by_type in (ends[::2], ends[1::2], ids, edge_counts)
        )

    def repeat_seeds(self, node_type: Any) -> None:
        """Give a seed that was asked for again a row of its own, with the edges that it has already."""
        distinct = self.node_counts[node_type][0]
        count = len(self.seed_ids)
        if distinct == count:
            return
        seed_ids = self.seed_ids.long()
        node = self.node[node_type]
        positions = torch.arange(count + len(node) - distinct, device=node.device)
        firsts = positions.new_zeros(distinct).scatter_reduce(
            0, seed_ids, positions[:count], "amin", include_self=False
        )
        remapped = torch.cat([firsts, positions[count:]])
        self.node[node_type] = torch.cat([node[seed_ids], node[distinct:]])
        self.node_counts[node_type][0] = count
        for name, counts in self.edge_counts.items():
            source, target = self._graph.ends(name)
            if source == node_type:
                self.row[name] = remapped[self.row[name]]
            if target == node_type and counts:
                self._repeat_first_hop(name, distinct, remapped)

    def _repeat_first_hop(self, name: Any, distinct: int, remapped: Tensor) -> None:
        """Copy the first hop's edges of one type for each repeat of a seed. They are in order of seed."""
        seed_ids = self.seed_ids.long()
        col = self.col[name]
        first_hop = int((col < distinct).sum()) if self._is_induced else self.edge_counts[name][0]
        degrees = col[:first_hop].bincount(minlength=distinct)
        # For each edge of the new first hop: its seed's position, and the old edge that it copies.
        seeds = torch.repeat_interleave(degrees[seed_ids])
        shifts = degrees.cumsum(0)[seed_ids] - degrees[seed_ids].cumsum(0)
        copied = torch.arange(len(seeds), device=seeds.device) + shifts[seeds]
        for by_type in (self.row, self.edge):
            by_type[name] = torch.cat([by_type[name][copied], by_type[name][first_hop:]])
        self.col[name] = torch.cat([seeds, remapped[col[first_hop:]]])
        self.edge_counts[name][0] = len(seeds)

    def output(self, metadata: tuple[Any, ...]) -> Any:
        """Return it as a PyG loader takes it."""
        fields = {
            "node": self.node,
            "row": self.row,
            "col": self.col,
            "edge": self.edge,
            "batch": self.batch or None,
            "num_sampled_nodes": None if self._is_induced else self.node_counts,
            "num_sampled_edges": None if self._is_induced else self.edge_counts,
        }
        if self._graph.is_typed:
            return HeteroSamplerOutput(**fields, metadata=metadata)
        return SamplerOutput(
            **{name: of and of[None] for name, of in fields.items()}, metadata=metadata
        )
