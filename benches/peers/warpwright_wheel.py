"""Our own wheel on the work of the `py.*` rows.

It needs `pip install '.[pyg]'`, a GPU, and the folder of public data in WARPWRIGHT_DATA.
"""

import statistics
import time
from collections.abc import Callable

import torch
import warpwright
from public_data import lines
from timing import median_seconds, report
from torch_geometric.data import Data
from warpwright import fuzz, process
from warpwright.pyg import NeighborLoader

NODES, EDGES = 2_449_029, 123_718_280
OPERATIONS = 1_000_000


def strings(device: str) -> None:
    """Time jobs from a Python list to NumPy's arrays."""
    places = lines("strings/places.txt.gz")

    def join() -> process.WithinResult:
        matcher = process.Matcher(places, warpwright.distance.Indel.normalized_similarity)
        return matcher.within(score_cutoff=0.9, exclude_self=True)

    report("places.join", median_seconds(join, 11) * 1e3, "ms", device)
    some = places[::20][:10_000]
    seconds = median_seconds(lambda: process.cdist(some, some, scorer=fuzz.WRatio), 3)
    report("places.cdist", seconds * 1e3, "ms", device)


def loader(device: str) -> None:
    """Time a batch of the graph of the `graph.*` rows, until it is complete on the GPU."""
    torch.manual_seed(1)
    ends = (NODES * torch.rand(2, EDGES, dtype=torch.float64, device="cuda") ** 1.5).long()
    data = Data(x=torch.rand(NODES, 100, device="cuda"), edge_index=ends * 1_000_003 % NODES)
    batches = iter(NeighborLoader(data, [15, 10, 5], batch_size=1024, shuffle=True))

    def batch() -> None:
        drawn = next(batches)
        torch.cuda.synchronize()
        assert drawn.x.is_cuda and drawn.x.shape == (sum(drawn.num_sampled_nodes), 100)

    report("loader", median_seconds(batch, 501) * 1e3, "ms", device)
    report("loader.busy", beside_a_busy_stream(lambda: next(batches)) * 1e3, "ms", device)


def beside_a_busy_stream(work: Callable[[], object]) -> float:
    """Return the host's median time for `work`, while another stream has 5 ms of work queued."""

    def probe() -> None:
        torch.cuda._sleep(10**7)
        torch.cuda.synchronize()

    cycles = int(10**7 * 5e-3 / median_seconds(probe, 5))
    other = torch.cuda.Stream()
    times = []
    for _ in range(101):
        with torch.cuda.stream(other):
            torch.cuda._sleep(cycles)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        torch.cuda.synchronize()
    return statistics.median(times)


def mixed_batch(device: str) -> None:
    """Time a million gets, inserts and removals in order, on a map of as many keys."""
    torch.manual_seed(1)
    known = torch.randint(2**62, (2 * OPERATIONS,), device="cuda")
    table = warpwright.SkipMap(known[:OPERATIONS], ~known[:OPERATIONS])
    keys = known[torch.randint(len(known), (OPERATIONS,), device="cuda")]
    values = ~keys
    # The same operations twice would leave the second batch nothing to add or to remove.
    *batches, ops = torch.randint(3, (103, OPERATIONS), device="cuda")
    seconds = median_seconds(lambda: table.apply(batches.pop(), keys, values), 101)
    seen = table.apply(ops, keys, values)
    has_read = seen.found & (ops == warpwright.Op.GET)
    assert has_read.any() and torch.equal(seen.values, values * has_read)
    report("map.apply", seconds * 1e3, "ms", device)


if __name__ == "__main__":
    strings(warpwright.device_name("cuda"))
    loader(warpwright.device_name("cuda"))
    mixed_batch(warpwright.device_name("cuda"))
