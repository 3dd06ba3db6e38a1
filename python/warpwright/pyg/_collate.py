"""Turning a sampler's output into a batch with PyG's fields, at little cost for each type."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.loader.utils import filter_node_store_, index_select
from torch_geometric.typing import SparseTensor

from . import _sparse
from ._changes import attributes
from ._frames import map_tensors
from ._home import CPU
from ._ids import as_ids


def _edge_index(row: Tensor, col: Tensor) -> Tensor:
    """Stack two rows. The sampler leaves them side by side, and then nothing is copied."""
    count = row.numel()
    if (
        row.data_ptr() + row.nbytes == col.data_ptr()
        and col.numel() == count
        and col.dtype == row.dtype
    ):
        if row.is_contiguous() and col.is_contiguous():
            try:
                return row.as_strided((2, count), (count, 1))
            except RuntimeError:
                # They are neighbours by chance, in two allocations.
                pass
    return torch.stack([row, col])


def _fill_nodes(store: Any, fields: Any, ids: Tensor) -> None:
    filter_node_store_(store, fields, ids)
    attributes(fields).setdefault("n_id", ids)


def _fill_edges(
    store: Any, fields: Any, edge_index: Tensor, ids: Tensor | None, ends: tuple[Tensor, Tensor]
) -> None:
    filled = attributes(fields)
    given = attributes(store)
    size = ends[0].numel(), ends[1].numel()
    if "edge_index" not in given and ids is not None:
        name = next((name for name in _sparse.NAMES if name in given), None)
        if name is not None:
            # A matrix sorts its edges, and their ids and attributes must stay beside them.
            order = _sparse.order_of(name, given[name], edge_index, size)
            edge_index, ids = edge_index[:, order], ids[order]
    for name, value in given.items():
        if name == "edge_index":
            # A loader on the CPU leaves the edges of data on a GPU there, beside its attributes.
            follows = edge_index.is_cpu and getattr(value, "is_cuda", False)
            filled[name] = edge_index.to(value.device) if follows else edge_index
        elif name in _sparse.NAMES and _sparse.is_matrix(value):
            own = ids
            if ids is not None and "edge_index" in given:
                # The ids count the columns of `edge_index`, which may be in another order.
                sources, targets = edge_index.long()
                own = _sparse.ids_of(name, value, ends[0][sources], ends[1][targets])
            filled[name] = _sparse.part_of(name, value, edge_index, own, size)
        elif store.is_edge_attr(name):
            if ids is None:
                del filled[name]
            else:
                dim = store._parent().__cat_dim__(name, value, store)
                # A NumPy array may have no device.
                filled[name] = index_select(value, ids.to(getattr(value, "device", CPU)), dim)
    if ids is not None:
        filled.setdefault("e_id", ids)


def _cut_typed(data: Any, out: Any) -> Any:
    batch = copy.copy(data)
    none = torch.empty(0, dtype=torch.long)
    for (name, store), fields in zip(data.node_items(), batch.node_stores, strict=True):
        _fill_nodes(store, fields, out.node.get(name, none))
    for (name, store), fields in zip(data.edge_items(), batch.edge_stores, strict=True):
        edge_index = _edge_index(out.row.get(name, none), out.col.get(name, none))
        ends = out.node.get(name[0], none), out.node.get(name[-1], none)
        _fill_edges(store, fields, edge_index, out.edge.get(name, none), ends)
    stores = dict(batch.node_items() + batch.edge_items())
    for field in ("batch", "num_sampled_nodes", "num_sampled_edges"):
        for name, value in (getattr(out, field) or {}).items():
            attributes(stores[name])[field] = value
    return batch


def cut(data: Any, out: Any) -> Any:
    """Return the sampled nodes and edges of `data`, with their attributes."""
    if isinstance(data, HeteroData):
        return _cut_typed(data, out)
    batch = copy.copy(data)
    (store,) = data.stores
    (fields,) = batch.stores
    _fill_nodes(store, fields, out.node)
    _fill_edges(store, fields, _edge_index(out.row, out.col), out.edge, (out.node, out.node))
    for field in ("batch", "num_sampled_nodes", "num_sampled_edges"):
        fields[field] = getattr(out, field)
    return batch


def label_nodes(batch: Any, out: Any, node_type: Any) -> None:
    """Add what a batch says of its seeds."""
    if out.orig_row is not None and node_type is None:
        batch._orig_edge_index = torch.stack([out.orig_row, out.orig_col])
    elif out.orig_row is not None:
        for name, row in out.orig_row.items():
            batch[name]._orig_edge_index = torch.stack([row, out.orig_col[name]])
    store = batch if node_type is None else batch[node_type]
    store.input_id, store.seed_time = out.metadata[:2]
    store.batch_size = store.input_id.size(0)


def label_links(batch: Any, out: Any, edge_type: Any, is_triplet: bool) -> None:
    """Add what a batch says of its links and their negatives."""
    names = [] if edge_type is None else [edge_type, edge_type[0], edge_type[-1]]
    links, sources, targets = [batch[name] for name in names] or [batch] * 3
    links.input_id = out.metadata[0]
    if not is_triplet:
        links.edge_label_index, links.edge_label, links.edge_label_time = out.metadata[1:4]
        return
    sources.src_index, targets.dst_pos_index, targets.dst_neg_index = out.metadata[1:4]
    sources.seed_time = targets.seed_time = out.metadata[4]
    del links.edge_label_index, links.edge_label_time


def move(batch: Any, device: torch.device) -> None:
    """Move all tensors of a batch but `input_id` to `device`, where its ids can still index the host."""

    def moved(tensor: Tensor) -> Tensor:
        return tensor if tensor.device == device else tensor.to(device, non_blocking=device != CPU)

    for store in batch.stores:
        fields = attributes(store)
        for name, value in fields.items():
            if name in ("n_id", "e_id") and isinstance(value, Tensor):
                fields[name] = as_ids(moved(value))
            elif type(value) is Tensor:
                fields[name] = value if name == "input_id" else moved(value)
            elif type(value) is not list:
                is_matrix = isinstance(value, SparseTensor)
                fields[name] = value.to(device) if is_matrix else map_tensors(value, moved)
