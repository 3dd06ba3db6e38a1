"""Reading the graph of a `FeatureStore` and a `GraphStore`. Their features stay in the store."""

import copy
from typing import Any

import torch
from torch_geometric.data import Data, FeatureStore, GraphStore, HeteroData, remote_backend_utils


def are_stores(data: Any) -> bool:
    """Return whether `data` is a pair of stores. Refuse anything but that, `Data` and `HeteroData`."""
    if isinstance(data, Data | HeteroData):
        return False
    match data:
        case (FeatureStore(), GraphStore()):
            return True
    raise TypeError(
        "the data must be Data, HeteroData, or a FeatureStore and a GraphStore, "
        f"not {type(data).__name__}"
    )


def _edge_index(sources: Any, targets: Any) -> Any:
    return torch.stack([torch.as_tensor(sources), torch.as_tensor(targets)])


def graph_of(stores: Any, columns: list[str | None]) -> Any:
    """Return `Data` or `HeteroData` with the stores' node counts, their edges and the named `columns`."""
    features, graph = stores
    attributes = features.get_all_tensor_attrs()
    sources, targets, _ = graph.coo()
    if isinstance(sources, dict):
        data = HeteroData()
        groups = [one.group_name for one in attributes if isinstance(one.group_name, str)]
        ends = [name for edge_type in sources for name in (edge_type[0], edge_type[-1])]
        for name in dict.fromkeys(groups + ends):
            data[name].num_nodes = remote_backend_utils.num_nodes(features, graph, name)
        for edge_type in sources:
            data[edge_type].edge_index = _edge_index(sources[edge_type], targets[edge_type])
    else:
        data = Data(edge_index=_edge_index(sources, targets))
        size = graph.get_all_edge_attrs()[0].size
        if size is None and attributes:
            size = features.get_tensor_size(attributes[0])[:1]
        data.num_nodes = max(size) if size else data.num_nodes
    for attribute in attributes:
        if attribute.attr_name in columns:
            whole = copy.copy(attribute)
            whole.index = None
            store = data[attribute.group_name] if isinstance(data, HeteroData) else data
            store[attribute.attr_name] = torch.as_tensor(features.get_tensor(whole))
    return data
