"""Our own wheel on the work of the `py.*` rows.

It needs `pip install '.[pyg]'`, a GPU, and the folder of public data in WARPWRIGHT_DATA.
"""

import torch
import warpwright
from public_data import lines
from timing import median_seconds, report
from warpwright import fuzz, process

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
    mixed_batch(warpwright.device_name("cuda"))
