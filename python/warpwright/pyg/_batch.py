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
        self.node, self.batch, self.node_counts = {}, {}, {}
        for name, (ids, subgraphs, counts) in zip(graph.node_kinds, nodes, strict=True):
            self.node[name], self.node_counts[name] = _tensor(ids), counts
            if subgraphs is not None:
                self.batch[name] = _tensor(subgraphs).long()
        self.row, self.col, self.edge, self.edge_counts = {}, {}, {}, {}
        firsts = itertools.accumulate(graph.edge_counts, initial=0)
        for name, first, (row, col, ids, counts) in zip(
            graph.edge_types, firsts, edges, strict=False
        ):
            self.row[name], self.col[name] = _tensor(row).long(), _tensor(col).long()
            self.edge[name] = _tensor(ids) - first if first else _tensor(ids)
            self.edge_counts[name] = counts

    def repeat_seeds(self, node_type: Any) -> None:
        """Give a seed that was asked for again a row of its own, with the edges that it has already."""
        distinct, count = self.node_counts[node_type][0], len(self.numbers)
        if distinct == count:
            return
        numbers, node = self.numbers.long(), self.node[node_type]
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
                # The first hop's edges are in order of seed.
                row, col, edge, first_hop = (
                    self.row[name],
                    self.col[name],
                    self.edge[name],
                    counts[0],
                )
                degrees = col[:first_hop].bincount(minlength=distinct)
                seeds = torch.repeat_interleave(degrees[numbers])
                shifts = degrees.cumsum(0)[numbers] - degrees[numbers].cumsum(0)
                taken = torch.arange(len(seeds), device=seeds.device) + shifts[seeds]
                self.row[name], self.edge[name] = (
                    torch.cat([part[taken], part[first_hop:]]) for part in (row, edge)
                )
                self.col[name], counts[0] = (
                    torch.cat([seeds, renumbered[col[first_hop:]]]),
                    len(seeds),
                )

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
