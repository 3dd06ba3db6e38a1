"""Choosing the device and the threads for a comparison, and showing its progress."""

import math
import operator
import os
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from . import _devices
from ._devices import DeviceLike
from ._native import Device, Texts

# True draws a bar. A function is given the share that is done, from 0 to 1.
Progress: TypeAlias = bool | Callable[[float], object] | None

_CORES = os.cpu_count() or 1
# What one core takes for a cell of an LCS table, and for a pair besides its cells.
_CELL_SECONDS = 2e-11
_PAIR_SECONDS = 1e-9
# What starting CUDA takes, what a call on a GPU takes at least, and what sending it a symbol takes.
_START_SECONDS = 0.4
_CALL_SECONDS = 5e-4
_SYMBOL_SECONDS = 1e-9


class Job(NamedTuple):
    """Where and how a comparison runs."""

    device: Device
    threads: int | None
    seconds: float
    progress: Callable[[float], object] | None


class Work(NamedTuple):
    """The size of a comparison."""

    pairs: float
    cells: float
    # Those that a GPU would have to be sent.
    symbols: int

    @staticmethod
    def of_all(a: Texts, b: Texts, is_b_kept: bool = False) -> "Work":
        """Return that of each of `a` with each of `b`."""
        return Work(len(a) * len(b), a.size * b.size, a.size + (0 if is_b_kept else b.size))

    @staticmethod
    def within(texts: Texts) -> "Work":
        """Return that of each pair of `texts`, once."""
        return Work(len(texts) ** 2 / 2, texts.size**2 / 2, 2 * texts.size)

    @staticmethod
    def of_pairs(a: Texts, b: Texts) -> "Work":
        """Return that of each of `a` with the same of `b`."""
        return Work(len(a), a.size * b.size / max(len(a), 1), a.size + b.size)


class Cost(NamedTuple):
    """What a scorer takes on the CPU."""

    # Its time for a short pair, counted in that of LCS.
    times: float
    # The length past which its time grows with the lengths, and not with their product.
    linear_from: float = math.inf

    def core_seconds(self, work: Work) -> float:
        """Return about how long one core takes."""
        length = math.sqrt(work.cells / work.pairs) if work.pairs else 0
        cells = work.pairs * length * min(length, self.linear_from)
        return self.times * (cells * _CELL_SECONDS + work.pairs * _PAIR_SECONDS)


class _Bar:
    """A line on stderr, once a job has taken long enough to be waited for."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = ""

    def __call__(self, done: float) -> None:
        seconds = time.monotonic() - self._start
        line = f"[{'#' * int(30 * done):<30}] {done:4.0%} {seconds:.0f} s"
        if line != self._shown and (self._shown or seconds > 0.2 or done == 1):
            print("\r" + line, end="\n" if done == 1 else "", file=sys.stderr, flush=True)
            self._shown = line


def plan(
    work: Work, cost: Cost, workers: int = 1, device: DeviceLike = None, progress: Progress = None
) -> Job:
    """Return the job for some work, by a scorer of this `cost`."""
    workers = operator.index(workers)
    threads = None if workers < 0 or workers >= _CORES else max(workers, 1)
    reading = work.symbols * _SYMBOL_SECONDS
    seconds = cost.core_seconds(work) / (threads or _CORES)
    if device is not None:
        chosen = _devices.resolve(device)
    elif seconds > reading + (_CALL_SECONDS if _devices.is_gpu_open() else _START_SECONDS):
        chosen = _devices.best()
    else:
        chosen = _devices.CPU
    if chosen.ordinal is not None:
        threads, seconds = None, seconds * (threads or _CORES) / 1000
    show = progress if callable(progress) else _Bar() if progress else None
    return Job(chosen, threads, seconds + reading, show)
