"""What a batch of links has beyond one of nodes: edges to hide, negatives and labels."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._graph import DataGraph


class NegativeCounts(NamedTuple):
    """The negative pairs of a whole batch, or the other targets for each link, or neither."""

    pairs: int | None = None
    targets: int | None = None


def negatives_for(links: int, neg_sampling: Any) -> NegativeCounts:
    """Return the negatives that PyG's `neg_sampling` asks of a batch of so many links."""
    if neg_sampling is None:
        return NegativeCounts()
    if neg_sampling.is_binary():
        return NegativeCounts(pairs=math.ceil(links * neg_sampling.amount))
    return NegativeCounts(targets=neg_sampling.amount)


def _named_reverses(graph: DataGraph, edge_type: Any) -> list[Any]:
    """Return the type that `ToUndirected` pairs with this one by name, if the graph has it."""
    if not graph.is_typed:
        return []
    source, relation, target = edge_type
    other = relation.removeprefix("rev_") if relation.startswith("rev_") else f"rev_{relation}"
    return [name for name in graph.edge_types if name == (target, other, source)]


def _turned_into(graph: DataGraph, edge_type: Any) -> list[Any]:
    """Return the type whose edges PyG's `to_bidirectional` turns round and adds to this one, if any."""
    source, target = graph.ends(edge_type)
    if named := _named_reverses(graph, edge_type):
        return named
    if source == target:
        return [edge_type]
    opposite = [name for name in graph.edge_types if graph.ends(name) == (target, source)]
    return opposite if len(opposite) == 1 else []


def hidden_types(
    graph: DataGraph, link_type: Any, reverse_type: Any, is_bidirectional: bool
) -> tuple[list[int], list[int]]:
    """Return the edge types in which links are hidden as they run, and those in which their reverses are.

    The crate adds the types that hold exactly the links' type turned round.
    """
    forward = [link_type]
    backward = _named_reverses(graph, link_type)
    if reverse_type:
        backward.append(link_type if reverse_type is True else tuple(reverse_type))
    if is_bidirectional:
        forward += [name for reverse in backward for name in _turned_into(graph, reverse)]
        backward += _turned_into(graph, link_type)
    return list(map(graph.edge_kind, forward)), list(map(graph.edge_kind, backward))


def link_metadata(links: Any, local_ids: Tensor, negatives: NegativeCounts) -> tuple[Any, ...]:
    """Return what PyG's loader needs of some links. `local_ids` has their sources and then their targets."""
    count = len(links.row)
    label = links.label
    time = links.time
    if negatives.targets is not None:
        others = local_ids[2 * count :].view(negatives.targets, count).t().squeeze(-1)
        return links.input_id, local_ids[:count], local_ids[count : 2 * count], others, time
    if negatives.pairs is not None:
        label = torch.ones(count) if label is None else label
        label = torch.cat([label, label.new_zeros(negatives.pairs, *label.shape[1:])])
        time = None if time is None else time[torch.arange(count + negatives.pairs) % count]
    return links.input_id, local_ids.view(2, -1), label, time
