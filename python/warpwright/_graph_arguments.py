"""What the native graph and its sampler take. `python/src/graph.rs` reads these fields by name."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class EdgeArrays(NamedTuple):
    """What a graph is built from."""

    sources: Any
    targets: Any
    types: Any = None
    weights: Any = None
    weights_f64: Any = None
    times: Any = None
    node_times: Any = None
    untimed_types: Sequence[int] = ()
    # Without node types: the number of nodes, unless the highest id decides.
    node_count: int | None = None
    # With node types: the number of nodes of each, and the two that each edge type joins.
    node_counts: Sequence[int] = ()
    ends: Sequence[tuple[int, int]] = ()
    # For each edge type, the index of its first edge. Edge ids count from there.
    first_ids: Sequence[int] = ()
    # Whether a node draws among the edges that reach it, and not among those that leave it.
    incoming: bool = True


class DrawOptions(NamedTuple):
    """How a sampler draws. There is a fan-out for each hop and edge type, and None takes all edges."""

    fanouts: list[list[int | None]]
    weighted: bool
    replace: bool
    latest: bool
    disjoint: bool
    induced: bool


class SeedArrays(NamedTuple):
    """What one batch is drawn around."""

    kind: int
    sources: Any
    targets: Any = None
    times: Any = None
    negative_pairs: int | None = None
    negative_targets: int | None = None
    source_weights: Any = None
    target_weights: Any = None
    exclude: bool = False
    forward_types: Sequence[int] = ()
    backward_types: Sequence[int] = ()


class WalkRequest(NamedTuple):
    """Where some random walks start, and how they are drawn."""

    starts: Any
    length: int
    weighted: bool
    p: float
    q: float
    seed: int


def fanout_of(count: int) -> int | None:
    """Return the fan-out for a number of neighbours, which takes all edges if it is negative."""
    return min(count, 2**32 - 1) if count >= 0 else None
