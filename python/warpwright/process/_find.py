"""Finding patterns inside texts."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _jobs, _native, _texts
from .._devices import DeviceLike
from .._jobs import Progress
from .._texts import Processor


class FindOptions(NamedTuple):
    """What the native search is asked for."""

    max_edits: int
    iupac: bool
    both_strands: bool
    best_only: bool
    cigars: bool


@dataclass(slots=True, eq=False)
class Hits:
    """An element for each hit, in order of text and then of end.

    `patterns` and `texts` are positions in the two collections. The hit is `text[start:end]`. Its strand is
    1, or -1 if that is the pattern's reverse complement. A CIGAR leads from there to the pattern, as in SAM.
    """

    patterns: NDArray[np.int64]
    texts: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    distances: NDArray[np.int64]
    strands: NDArray[np.int64]
    cigars: list[str] | None

    def __len__(self) -> int:
        return len(self.ends)


def find(
    patterns: Iterable[Any],
    texts: Iterable[Any],
    *,
    max_edits: int,
    iupac: bool = False,
    both_strands: bool = False,
    best_only: bool = False,
    cigars: bool = False,
    processor: Processor = None,
    workers: int = -1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> Hits:
    """Return each local minimum of a pattern's Levenshtein distance along a text, up to `max_edits`.

    A lone string counts as a list of one, and a missing text has no hits. With `iupac`, letters of either
    case match if they share a base. `best_only` keeps one hit for each pattern and text. Positions count
    the symbols after `processor`.
    """
    if not hasattr(max_edits, "__index__"):
        raise TypeError(f"max_edits must be a whole number, not {max_edits!r}")
    if (max_edits := operator.index(max_edits)) < 0:
        raise ValueError(f"max_edits must be at least 0, not {max_edits}")
    options = FindOptions(
        min(max_edits, 2**32 - 1), *map(bool, (iupac, both_strands, best_only, cigars))
    )
    sought = _texts.complete(_texts.read(_texts.one_or_many(patterns), "patterns", processor))
    searched = _texts.read(_texts.one_or_many(texts), "texts", processor, like=sought)
    columns, alignments = _jobs.run(
        lambda job: _native.find(job, options, sought, searched), workers, device, progress
    )
    in_patterns, in_texts, starts, ends, distances, strands = columns
    return Hits(
        in_patterns, in_texts, starts, ends, distances, strands, alignments if cigars else None
    )
