"""A native batch, as tensors and as the output of a PyG sampler."""

import itertools
from typing import Any

import torch
from torch import Tensor
from torch_geometric.sampler import HeteroSamplerOutput, SamplerOutput

from .._native import Array
from ._graph import Graph


def _tensor(array: Array) -> Tensor:
    # It is complete, so PyTorch is spared asking for its device and its stream.
    return torch.from_dlpack(array.__dlpack__())


class Batch:
    """Nodes and edges by type. `numbers` has those of the seeds, the sources of links first."""

    def __init__(self, graph: Graph, drawn: Any) -> None:
        nodes, edges, numbers = drawn
        self._graph = graph
        self.numbers: Tensor = _tensor(numbers)
        self.node = {}
        self.batch = {}
        self.node_counts = {}
        for name, (ids, subgraphs, counts) in zip(graph.node_kinds, nodes, strict=True):
            self.node[name] = _tensor(ids)
            self.node_counts[name] = counts
            if subgraphs is not None:
                self.batch[name] = _tensor(subgraphs).long()
        self.row = {}
        self.col = {}
        self.edge = {}
        self.edge_counts = {}
        firsts = itertools.accumulate(graph.edge_counts, initial=0)
        for name, first, (row, col, ids, counts) in zip(
            graph.edge_types, firsts, edges, strict=False
        ):
            self.row[name] = _tensor(row).long()
            self.col[name] = _tensor(col).long()
            self.edge[name] = _tensor(ids) - first if first else _tensor(ids)
            self.edge_counts[name] = counts

    def repeat_seeds(self, node_type: Any) -> None:
        """Give a seed that was asked for again a row of its own, with the edges that it has already."""
        distinct = self.node_counts[node_type][0]
        count = len(self.numbers)
        if distinct == count:
            return
        numbers = self.numbers.long()
        node = self.node[node_type]
        places = torch.arange(count + len(node) - distinct, device=node.device)
        firsts = places.new_zeros(distinct).scatter_reduce(
            0, numbers, places[:count], "amin", include_self=False
        )
        renumbered = torch.cat([firsts, places[count:]])
        self.node[node_type] = torch.cat([node[numbers], node[distinct:]])
        self.node_counts[node_type][0] = count
        for name, counts in self.edge_counts.items():
            source, target = self._graph.ends(name)
            if source == node_type:
                self.row[name] = renumbered[self.row[name]]
            if target == node_type and counts:
                self._repeat_first_hop(name, distinct, renumbered)

    def _repeat_first_hop(self, name: Any, distinct: int, renumbered: Tensor) -> None:
        """Copy the first hop's edges of one type for each repeat of a seed. They are in order of seed."""
        numbers = self.numbers.long()
        col = self.col[name]
        first_hop = self.edge_counts[name][0]
        degrees = col[:first_hop].bincount(minlength=distinct)
        # For each edge of the new first hop: its seed's position, and the old edge that it copies.
        seeds = torch.repeat_interleave(degrees[numbers])
        shifts = degrees.cumsum(0)[numbers] - degrees[numbers].cumsum(0)
        copied = torch.arange(len(seeds), device=seeds.device) + shifts[seeds]
        for by_type in (self.row, self.edge):
            by_type[name] = torch.cat([by_type[name][copied], by_type[name][first_hop:]])
        self.col[name] = torch.cat([seeds, renumbered[col[first_hop:]]])
        self.edge_counts[name][0] = len(seeds)

    def output(self, metadata: tuple[Any, ...]) -> Any:
        """Return it as a PyG loader takes it."""
        fields = {
            "node": self.node,
            "row": self.row,
            "col": self.col,
            "edge": self.edge,
            "batch": self.batch or None,
            "num_sampled_nodes": self.node_counts,
            "num_sampled_edges": self.edge_counts,
        }
        if self._graph.is_typed:
            return HeteroSamplerOutput(**fields, metadata=metadata)
        return SamplerOutput(
            **{name: of and of[None] for name, of in fields.items()}, metadata=metadata
        )
