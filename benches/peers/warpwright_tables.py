"""Our wheel on a table of 10,000,000 rows from Arrow. It needs `pip install pyarrow rapidfuzz`."""

import numpy as np
import public_data
import pyarrow as pa
import pyarrow.compute as pc
import warpwright
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler
from timing import median_seconds, report
from warpwright import tables

ROWS = 10_000_000
CUTOFF = 0.92
NAMES = ["first", "second", "third"]


def mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return SplitMix64's output for each state."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
    return state


def records() -> pa.Table:
    """Return the three parts of each of the benchmark's records, with the start of the second."""
    places = np.array(public_data.lines("strings/places.txt.gz"), object)
    rows = np.arange(ROWS, dtype=np.uint64)
    hashes = [mix(4 * (rows - (rows % 10 == 9)) + part) for part in range(3)]
    parts = [
        places[(own % len(places)) >> (own >> 32) % 16 * (at != 1)] for at, own in enumerate(hashes)
    ]
    for row, random in zip(range(9, ROWS, 10), mix(4 * rows[9::10] + 3).tolist(), strict=True):
        at = random % (sum(len(part[row]) for part in parts) + 3)
        # A mistyped separator changes no part.
        for part, separator in zip(parts, [1, 2, 0], strict=True):
            if 0 <= at < len(text := part[row]):
                part[row] = f"{text[:at]}x{text[at + 1 :]}"
            at -= len(text) + separator
    table = pa.table(
        {name: pa.array(part, pa.string()) for name, part in zip(NAMES, parts, strict=True)}
    )
    return table.append_column("start", pc.utf8_slice_codeunits(table["second"], 0, 4))


def is_right(table: pa.Table, clusters: NDArray[np.int64], row: int) -> bool:
    """Return whether a row is in one cluster with its matches by brute force, and alone if it has none."""
    block = np.flatnonzero(pc.equal(table["start"], table["start"][row]))
    columns = [([table[name][row].as_py()], table[name].take(block).to_pylist()) for name in NAMES]
    scores = [
        process.cdist(*pair, scorer=JaroWinkler.similarity, dtype=np.float64)[0] for pair in columns
    ]
    matches = block[np.mean(scores, axis=0) >= CUTOFF]
    is_alone = np.count_nonzero(clusters == clusters[row]) == 1
    return bool(np.all(clusters[matches] == clusters[row])) and is_alone == (len(matches) == 1)


def main() -> None:
    """Print the row."""
    table = records()
    on = dict.fromkeys(NAMES, JaroWinkler.similarity)
    results = []

    def dedupe() -> None:
        results.append(tables.dedupe(table, on=on, by="start", cutoff=CUTOFF, device="cuda"))

    seconds = median_seconds(dedupe, 3)
    assert all(is_right(table, results[-1], row) for row in range(0, ROWS, ROWS // 20 + 1))
    report("dedupe", seconds * 1e3, "ms", warpwright.device_name("cuda"))


if __name__ == "__main__":
    main()
