"""Linking two tables, and finding the duplicates in one. They may be of pandas, Polars or Arrow.

`on` maps each column to its scorer, or to a scorer and a weight. A scorer is one of `fuzz` or
`distance`, or a `TfIdf`. A pair of rows scores the weighted mean, from 0 to 1, of the columns that
both have. A cell that is missing or blank does not count.

With `by`, only rows with equal keys are compared. It is a column or its name. A list has several
ways to block, and gives the union of their pairs; a list within it is a key of several columns.

Where the two tables name a column differently, give a tuple of both names, in `on` or in `by`.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._devices import DeviceLike
from ._jobs import Progress
from ._linking import Linking, TfIdf
from ._texts import Processor

__all__ = ["TfIdf", "dedupe", "link"]


def link(
    left: Any,
    right: Any = None,
    *,
    on: Mapping[Any, Any],
    by: Any = None,
    cutoff: float | None = None,
    top: int | None = None,
    one_to_one: bool = False,
    processor: Processor = None,
    workers: int = -1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> Any:
    """Return the pairs of rows that reach `cutoff` and are among their left row's `top` best.

    The result is a table like `left`, in order of its rows. It has the positions `left` and `right`,
    the `score`, and each column's own score under its name. With `one_to_one` the best of those pairs
    go first, and each row is in at most one. Without `right`, the rows of `left` are compared with
    each other.
    """
    tables = [left] if right is None else [left, right]
    linking = Linking(len(tables), on, by, processor, workers, device)
    frames = linking.frames(tables)
    return frames[0].like(linking.link(linking.read(frames), cutoff, top, one_to_one, progress))


def dedupe(
    frame: Any,
    *,
    on: Mapping[Any, Any],
    cutoff: float,
    by: Any = None,
    method: Literal["connected", "representatives", "directional"] = "connected",
    counts: Any = None,
    processor: Processor = None,
    workers: int = -1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> NDArray[np.int64]:
    """Return the cluster of each row, as the position of the row that stands for the cluster.

    - `connected`: rows that a chain of matches joins.
    - `representatives`: rows that all match one representative. The most frequent rows are chosen.
    - `directional`: a row takes in matches that are at most about half as frequent, as in UMI-tools.

    `counts`, a column or its name, says how often each row was seen. Those of equal rows add up.
    """
    linking = Linking(1, on, by, processor, workers, device)
    table = linking.read(linking.frames([frame]), counts=counts)
    return linking.dedupe(table, cutoff, method, progress)
