"""A sampler's settings, and how the native sampler draws under them."""

import operator
from typing import Any, NamedTuple

from torch_geometric.sampler import NumNeighbors
from torch_geometric.sampler.base import SubgraphType

from .._devices import DeviceLike
from .._graph_arguments import DrawOptions, fanout_of
from ._graph import DataGraph


class SamplerSettings(NamedTuple):
    """The arguments of `NeighborSampler` that have an effect. Each can be changed later."""

    num_neighbors: Any
    subgraph_type: Any
    replace: bool
    disjoint: bool
    temporal_strategy: str
    time_attr: str | None
    weight_attr: str | None
    device: DeviceLike
    pinned: bool
    link_type: tuple[str, str, str] | None

    def checked(self) -> "SamplerSettings":
        """Return the same settings in PyG's types, or refuse them."""
        subgraph_type = getattr(self.subgraph_type, "value", self.subgraph_type)
        if subgraph_type not in ("directional", "bidirectional", "induced"):
            raise ValueError(
                "subgraph_type must be 'directional', 'bidirectional' or 'induced', "
                f"not {subgraph_type!r}"
            )
        if self.temporal_strategy not in ("uniform", "last"):
            raise ValueError(
                f"temporal_strategy must be 'uniform' or 'last', not {self.temporal_strategy!r}"
            )
        counts = self.num_neighbors
        if not isinstance(counts, NumNeighbors):
            counts = NumNeighbors(counts if isinstance(counts, dict) else list(counts))
        return self._replace(num_neighbors=counts, subgraph_type=SubgraphType(subgraph_type))

    def asked_counts(self) -> list[Any]:
        """Return a copy of the numbers in `num_neighbors`, whose lists a user may write to."""
        values = self.num_neighbors.values
        lists = values.items() if isinstance(values, dict) else [(None, values)]
        default = self.num_neighbors.default
        return [(name, list(map(operator.index, counts))) for name, counts in lists] + [
            None if default is None else list(map(operator.index, default))
        ]

    def draws(self, graph: DataGraph) -> DrawOptions:
        """Return how to draw from `graph`."""
        is_temporal = self.time_attr is not None
        return DrawOptions(
            fanouts=self._fanouts(graph),
            weighted=self.weight_attr is not None,
            replace=bool(self.replace),
            latest=is_temporal and self.temporal_strategy == "last",
            disjoint=is_temporal or bool(self.disjoint),
            induced=self.subgraph_type == SubgraphType.induced,
        )

    def _fanouts(self, graph: DataGraph) -> list[list[int | None]]:
        # `NumNeighbors` remembers its first answer, whatever the graph, so a new one is asked.
        asked = NumNeighbors(self.num_neighbors.values, self.num_neighbors.default)
        if isinstance(asked.values, dict) and not graph.is_typed:
            raise ValueError("num_neighbors can be a dict only for HeteroData")
        by_type = asked.get_values(graph.edge_types) if graph.is_typed else {None: asked.values}

        def fanout(edge_type: Any, hop: int) -> int | None:
            return fanout_of(operator.index(by_type[edge_type][hop])) if edge_type in by_type else 0

        return [[fanout(name, hop) for name in graph.edge_kinds] for hop in range(asked.num_hops)]
