"""Timing a peer, and printing its row for the benchmark to relay."""

import json
import os
import statistics
import time
from collections.abc import Callable

ALL_CORES = f"CPU ({len(os.sched_getaffinity(0))} threads)"


def median_seconds(work: Callable[[], object], runs: int, warm_up: bool = True) -> float:
    """Return the median time of `work`."""
    if warm_up:
        work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(name: str, value: float, unit: str, device: str) -> None:
    """Print one row."""
    print(json.dumps({"name": name, "value": value, "unit": unit, "device": device}), flush=True)
