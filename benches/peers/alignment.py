"""WFA2 and Sassy on the work of the `pair.`, `align.` and `find.` rows.

It needs `pip install pywfa sassy-rs numpy`, and the folder of public data in WARPWRIGHT_DATA.
"""

import multiprocessing
import os
from functools import partial

import numpy as np
import sassy
from numpy.typing import NDArray
from public_data import genomes
from pywfa import WavefrontAligner
from timing import ALL_CORES, median_seconds, report

CORES = len(os.sched_getaffinity(0))
DNA = np.frombuffer(b"ACGT", np.uint8)
# The workers inherit these, so that sending them is not timed.
PAIRS: list[tuple[str, str]] = []


def mix(states: NDArray[np.int64]) -> NDArray[np.uint64]:
    """Return SplitMix64's output for each state."""
    state = states.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
    return state


def edited(text: str, first: int, every: int) -> str:
    """Return the benchmark's copy, with an edit at about one place in `every`."""
    hashes = mix(np.arange(first, first + len(text)))
    parts = []
    done = 0
    for place in np.flatnonzero(hashes % np.uint64(every) == 0).tolist():
        new = "ACGT"[("ACGT".find(text[place]) + 1) % 4]
        parts += [text[done:place], [new, "", text[place] + new][(int(hashes[place]) >> 32) % 3]]
        done = place + 1
    return "".join(parts) + text[done:]


def reads(genome: str, count: int, length: int, every: int) -> list[tuple[str, str]]:
    """Return pieces of a genome, each with an edited copy."""
    starts = (mix(np.arange(count)) % np.uint64(len(genome) - length)).tolist()
    pieces = [genome[start : start + length] for start in starts]
    return [(piece, edited(piece, i * length, every)) for i, piece in enumerate(pieces)]


def share(scope: str, step: int, first: int) -> int:
    """Compare every so many of the pairs, and return the sum of their scores."""
    aligner = WavefrontAligner(distance="levenshtein", scope=scope, span="end-to-end")
    return sum(aligner.wavefront_align(b, a) for a, b in PAIRS[first::step])


def wfa2(name: str, pairs: list[tuple[str, str]]) -> None:
    """Time the distances and the alignments. A batch gets a process for each core."""
    PAIRS[:] = pairs
    workers = min(CORES, len(pairs))
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        for call, scope in [("pair", "score"), ("align", "full")]:
            work = partial(pool.map, partial(share, scope, workers), range(workers))
            device = ALL_CORES if workers > 1 else "CPU (1 thread)"
            report(f"{call}.{name}", median_seconds(work, 3) * 1e3, "ms", device)


def guides() -> None:
    """Time Sassy's search for many short patterns, in the faster of two modes."""
    text = DNA[np.random.default_rng(1).integers(4, size=20_000_000)].tobytes()
    starts = (mix(np.arange(1024)) % np.uint64(len(text) - 23)).tolist()
    patterns = [text[start : start + 23] for start in starts]
    searcher = sassy.Searcher("iupac", rc=False)
    times = [
        median_seconds(partial(searcher.search_many, patterns, [text], 3, CORES, mode), 1, False)
        for mode in ["single", "batch_patterns"]
    ]
    report("find.guides", min(times) * 1e3, "ms", ALL_CORES)


def main() -> None:
    """Print every row."""
    genome = genomes("sequences/chr1m.fa")[0]
    for every in [1000, 100]:
        wfa2(f"1m.{every}", [(genome, edited(genome, 0, every))])
    wfa2("reads.10k", reads(genome, 10_000, 10_000, 100))
    guides()


if __name__ == "__main__":
    main()
