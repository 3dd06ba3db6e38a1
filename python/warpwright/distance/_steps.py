"""Lists of edits and of runs as plain tuples: checking them, and turning one into the other."""

import operator
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

# The fields of an `Editop` or an `Opcode`.
Step: TypeAlias = tuple[Any, ...]

# How far each edit moves along the source and along the destination.
MOVES = {"equal": (1, 1), "replace": (1, 1), "insert": (0, 1), "delete": (1, 0)}


def position(value: Any) -> int:
    """Return a position or a length."""
    if (whole := operator.index(value)) < 0:
        raise OverflowError(f"a position or a length cannot be negative, as {value} is")
    return whole


def as_steps(given: Iterable[Any] | None) -> list[Step]:
    """Return tuples of a tag and positions."""
    steps = []
    for step in () if given is None else given:
        if len(step) not in (3, 5):
            raise TypeError(f"expected an edit of 3 fields or a run of 5, not {step!r}")
        tag, *positions = step
        if tag not in MOVES and tag != "transpose":
            raise ValueError(f"there is no edit {tag!r}")
        steps.append((tag, *map(position, positions)))
    return steps


def are_runs(steps: list[Step], if_unclear: bool) -> bool:
    """Return whether steps are runs. A transposition has five fields either way."""
    telling = (len(step) == 5 for step in steps if step[0] != "transpose" or len(step) == 3)
    return next(telling, if_unclear and bool(steps))


def checked_edits(steps: list[Step], src_len: int, dest_len: int) -> list[Step]:
    """Return the edits among `steps`, which must be in order and within the two lengths."""
    swapped_until = -1
    for tag, src, dest, *later in steps:
        if bool(later) != (tag == "transpose"):
            raise TypeError("a 'transpose' has five fields, and any other edit three")
        along_src, along_dest = MOVES.get(tag, (1, 1))
        fits = src + along_src <= src_len and dest + along_dest <= dest_len
        if later:
            fits = swapped_until < src < later[0] < src_len and dest < later[1] < dest_len
            swapped_until = later[0]
        if not fits:
            raise ValueError(f"{(tag, src, dest, *later)} overlaps another edit or passes an end")
    edits = [step for step in steps if step[0] != "equal"]
    for before, after in pairwise(edits):
        if after[1] < before[1] or after[2] < before[2] or after[1:3] == before[1:3]:
            raise ValueError(f"{after} cannot come after {before}")
    return edits


def checked_runs(steps: list[Step], src_len: int, dest_len: int) -> list[Step]:
    """Return runs that must cover both sequences in order, with neighbours of one kind joined."""
    runs: list[Step] = []
    for step in steps:
        if len(step) != 5:
            raise TypeError(f"expected a run of 5 fields, not {step!r}")
        tag, src_start, src_end, dest_start, dest_end = step
        sizes = src_end - src_start, dest_end - dest_start
        if tag == "transpose":
            fits = min(sizes) == 2
        else:
            fits = max(sizes) > 0 and sizes == tuple(max(sizes) * move for move in MOVES[tag])
        if not fits:
            raise ValueError(f"{step} has the wrong sizes for its kind")
        if (src_start, dest_start) != (runs[-1][2::2] if runs else (0, 0)):
            raise ValueError(f"{step} does not start where the runs before it end")
        _append(runs, step)
    if runs[-1][2::2] != (src_len, dest_len):
        raise ValueError(f"the runs end at {runs[-1][2::2]}, and not at {(src_len, dest_len)}")
    return runs


def _append(runs: list[Step], run: Step) -> None:
    if runs and runs[-1][0] == run[0] != "transpose":
        last = runs.pop()
        run = run[0], last[1], run[2], last[3], run[4]
    runs.append(run)


def edits_of(runs: list[Step]) -> Iterator[Step]:
    """Yield the edits of some runs."""
    for tag, src_start, src_end, dest_start, dest_end in runs:
        if tag == "transpose":
            yield tag, src_start, dest_start, src_end - 1, dest_end - 1
            yield from (("delete", at, dest_start + 1) for at in range(src_start + 1, src_end - 1))
            yield from (("insert", src_end - 1, at) for at in range(dest_start + 1, dest_end - 1))
        elif tag != "equal":
            along_src, along_dest = MOVES[tag]
            for at in range(max(src_end - src_start, dest_end - dest_start)):
                yield tag, src_start + at * along_src, dest_start + at * along_dest


def runs_of(edits: list[Step], src_len: int, dest_len: int) -> list[Step]:
    """Return the runs of some edits. What lies between the ends of a transposition is part of it."""
    runs: list[Step] = []
    src = dest = 0
    for tag, at_src, at_dest, *later in edits:
        if at_src < src or at_dest < dest:
            continue
        if src < at_src or dest < at_dest:
            runs.append(("equal", src, at_src, dest, at_dest))
        along_src, along_dest = MOVES.get(tag, (1, 1))
        src = (later[0] if later else at_src) + along_src
        dest = (later[1] if later else at_dest) + along_dest
        _append(runs, (tag, at_src, src, at_dest, dest))
    if src < src_len or dest < dest_len:
        runs.append(("equal", src, src_len, dest, dest_len))
    return runs
