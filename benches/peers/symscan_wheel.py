"""symscan on the barcodes of the `join.` rows, with all cores. It needs `pip install symscan numpy`."""

import numpy as np
import symscan
from timing import ALL_CORES, median_seconds, report


def barcodes(count: int) -> list[str]:
    """Return the benchmark's first barcodes: two bits of SplitMix64's output for each letter."""
    state = np.arange(count, dtype=np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
    letters = np.empty((count, 16), np.uint8)
    for at in range(16):
        letters[:, at] = np.frombuffer(b"ACGT", np.uint8)[state >> np.uint64(2 * at) & np.uint64(3)]
    return [barcode.decode() for barcode in letters.view("S16").ravel().tolist()]


def join(name: str, strings: list[str], edits: int) -> None:
    """Time all pairs within so many edits."""
    runs = 1 if len(strings) > 1_000_000 else 3
    seconds = median_seconds(
        lambda: symscan.get_neighbors_within(strings, edits), runs, warm_up=runs > 1
    )
    report(name, seconds * 1e3, "ms", ALL_CORES)


def main() -> None:
    """Print every row."""
    strings = barcodes(10_000_000)
    for power in range(4, 8):
        join(f"size.{10**power}", strings[: 10**power], 1)
    join("barcodes.2", strings[:1_000_000], 2)


if __name__ == "__main__":
    main()
