"""Running a comparison with the user's device, threads and progress. The crate plans it."""

import operator
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from . import _devices
from ._devices import DeviceLike
from ._native import Device, DeviceMemoryError

# True draws a bar. A function is given the share that is done, from 0 to 1.
Progress: TypeAlias = bool | Callable[[float], object] | None

_Result = TypeVar("_Result")

_CORES = os.cpu_count() or 1


class JobOptions(NamedTuple):
    """Where and how a comparison may run."""

    device: Device | None
    threads: int | None
    progress: Callable[[float], object] | None
    best_device: Callable[[], Device]
    cpu: Device
    cores: int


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


def _until_interrupted(show: Callable[[float], object] | None) -> Callable[[float], object]:
    """Return a callback that also stops the job once Ctrl-C has ended the main thread.

    Other threads get no signals, and Python would wait for their jobs before it exits.
    """

    def report(done: float) -> object:
        is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
        if is_interrupted and getattr(threading, "_SHUTTING_DOWN", False):
            raise SystemExit
        return show and show(done)

    return report


def _shown(progress: Progress) -> Callable[[float], object] | None:
    return progress if callable(progress) else _Bar() if progress else None


def counted(items: Sequence[_Result], progress: Progress) -> Iterator[tuple[int, _Result]]:
    """Yield each item after its index, and show the progress of a loop over them in Python."""
    show = _shown(progress) or (lambda _: None)
    for index, item in enumerate(items):
        show(index / len(items))
        yield index, item
    show(1.0)


def run(
    work: Callable[[JobOptions], _Result],
    workers: int = 1,
    device: DeviceLike = None,
    progress: Progress = None,
) -> _Result:
    """Do `work`. If no device is named, a full GPU gives way to the CPU."""
    workers = operator.index(workers)
    show = _shown(progress)
    options = JobOptions(
        None if device is None else _devices.resolve(device),
        None if workers < 0 or workers >= _CORES else max(workers, 1),
        show if threading.current_thread() is threading.main_thread() else _until_interrupted(show),
        _devices.best,
        _devices.CPU,
        _CORES,
    )
    try:
        return _devices.making_room(lambda: work(options))
    except DeviceMemoryError:
        if device is not None:
            raise
    return work(options._replace(device=_devices.CPU))
