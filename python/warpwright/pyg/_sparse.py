"""Sparse adjacency matrices, of torch-sparse or of PyTorch.

`adj` has a row for each source, and `adj_t` one for each target. An edge's id is its place among the
matrix's values.
"""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.typing import SparseTensor

NAMES = ("adj_t", "adj")
_LAYOUTS = (torch.sparse_coo, torch.sparse_csr, torch.sparse_csc)


def is_matrix(value: Any) -> bool:
    """Return whether `value` is a sparse matrix of a layout that lists single edges."""
    return isinstance(value, SparseTensor) or isinstance(value, Tensor) and value.layout in _LAYOUTS


def edge_index_of(name: str, matrix: Any) -> Tensor:
    """Return the sources and the targets of a matrix's edges."""
    if not is_matrix(matrix):
        raise TypeError(f"{name} must be a SparseTensor, or a tensor in COO, CSR or CSC layout")
    if isinstance(matrix, SparseTensor):
        rows, columns, _ = matrix.coo()
    elif matrix.layout == torch.sparse_coo:
        rows, columns = matrix.coalesce().indices()
    elif matrix.layout == torch.sparse_csr:
        rows = torch.repeat_interleave(matrix.crow_indices().diff())
        columns = matrix.col_indices()
    else:
        rows = matrix.row_indices()
        columns = torch.repeat_interleave(matrix.ccol_indices().diff())
    return torch.stack([columns, rows] if name == "adj_t" else [rows, columns])


def ids_of(name: str, matrix: Any, sources: Tensor, targets: Tensor) -> Tensor:
    """Return the ids that a matrix has for some edges. It takes a pass over the matrix."""
    all_sources, all_targets = edge_index_of(name, matrix).long()
    width = max(matrix.size(0), matrix.size(1))
    keys, order = (all_sources * width + all_targets).sort()
    sources, targets = (end.to(keys.device, torch.long) for end in (sources, targets))
    sought = sources * width + targets
    places = torch.searchsorted(keys, sought)
    if (places == len(keys)).any() or (targets >= width).any() or (keys[places] != sought).any():
        raise ValueError(f"edge_index has an edge that {name} lacks: delete one of the two")
    return order[places]


def order_of(name: str, matrix: Any, edge_index: Tensor, size: tuple[int, int]) -> Tensor:
    """Return the order in which `part_of` has the values of a batch's edges."""
    sources, targets = edge_index.long()
    is_by_column = isinstance(matrix, Tensor) and matrix.layout == torch.sparse_csc
    is_by_target = (name == "adj_t") != is_by_column
    keys = targets * size[0] + sources if is_by_target else sources * size[1] + targets
    return keys.argsort(stable=True)


def part_of(
    name: str, matrix: Any, edge_index: Tensor, ids: Tensor | None, size: tuple[int, int]
) -> Any:
    """Return a batch's edges as a matrix of the same kind. `size` counts its sources and its targets."""
    if name == "adj_t":
        edge_index = edge_index.flip(0)
        size = size[1], size[0]
    if isinstance(matrix, SparseTensor):
        rows, columns = edge_index.to(matrix.device())
        values = matrix.storage.value()
        values = None if values is None or ids is None else values[ids.to(values.device)]
        return SparseTensor(row=rows, col=columns, value=values, sparse_sizes=size, trust_data=True)
    values = (matrix.coalesce() if matrix.layout == torch.sparse_coo else matrix).values()
    values = values.new_ones(edge_index.size(1)) if ids is None else values[ids.to(values.device)]
    shape = *size, *values.shape[1:]
    part = torch.sparse_coo_tensor(
        edge_index.to(values.device), values, shape, check_invariants=False
    ).coalesce()
    return part if matrix.layout == torch.sparse_coo else part.to_sparse(layout=matrix.layout)
