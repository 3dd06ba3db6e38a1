"""Our wheel's time over RapidFuzz's, in turns and on as many threads, and the cost of one odd string.

It needs `pip install . rapidfuzz`, and the folder of public data in WARPWRIGHT_DATA. Each row is that of
the scorer that does worst, and the others go to stderr. An argument chooses rows by how their names start.
"""

import operator
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import rapidfuzz
import warpwright
from public_data import lines
from rapidfuzz_scorers import mistyped, titles
from timing import ALL_CORES, median_seconds, report

ONE_CORE = "CPU (1 thread)"
SCORERS = [
    "distance.Levenshtein.normalized_similarity",
    "distance.JaroWinkler.similarity",
    "fuzz.partial_ratio",
    "fuzz.token_set_ratio",
    "fuzz.WRatio",
]
SMALL_SCORERS = [*SCORERS, "fuzz.ratio", "fuzz.token_sort_ratio", "distance.Levenshtein.distance"]

# Work on a library and one of its scorers. It returns its scores.
Work = Callable[[Any, Any], Any]
Ratios = Iterator[tuple[str, float]]


def ratio(work: Work, scorer: str, turns: int) -> float:
    """Return our median time over RapidFuzz's, after checking that both give the same scores."""
    sides = [(library, operator.attrgetter(scorer)(library)) for library in (warpwright, rapidfuzz)]
    ours, theirs = (work(*side) for side in sides)
    assert np.allclose(ours, theirs, rtol=0, atol=1e-9), f"{scorer} gave a wrong result"
    times = [
        [median_seconds(lambda side=side: work(*side), 1, warm_up=False) for side in sides]  # type: ignore[misc]
        for _ in range(turns)
    ]
    our_time, their_time = map(statistics.median, zip(*times, strict=True))
    return float(our_time / their_time)


def pairs_in_a_loop(places: list[str]) -> Ratios:
    """Yield the ratios of single pairs."""
    chooser = random.Random(1)
    pairs = [(chooser.choice(places), chooser.choice(places)) for _ in range(20_000)]
    for scorer in SMALL_SCORERS:
        yield scorer, ratio(lambda _, score: [score(a, b) for a, b in pairs], scorer, 9)


def best_of(count: int) -> Callable[[list[str]], Ratios]:
    """Return what yields the ratios of `extractOne` among so many choices."""

    def ratios(places: list[str]) -> Ratios:
        chooser = random.Random(2)
        choices = chooser.sample(places, count)
        queries = mistyped(chooser.choices(choices, k=max(100_000 // count, 30)))

        def work(library: Any, scorer: Any) -> list[float]:
            return [library.process.extractOne(one, choices, scorer=scorer)[1] for one in queries]

        for scorer in SMALL_SCORERS:
            yield scorer, ratio(work, scorer, 5)

    return ratios


def batch(call: str, a: list[str], b: list[str], device: str) -> Work:
    """Return the work of `cdist` or `cpdist` on all cores, with ours on a `device`."""

    def work(library: Any, scorer: Any) -> Any:
        where = {"device": device} if library is warpwright else {}
        compare = getattr(library.process, call)
        return compare(a, b, scorer=scorer, dtype=np.float64, workers=-1, **where)

    return work


def shapes_on_the_cpu(places: list[str]) -> Ratios:
    """Yield the ratios of the manual's scorers in other shapes, of URLs, and of phrases in a long text."""
    shapes = {
        "names": ("cdist", titles(places, [1] * 3000)),
        "titles": ("cdist", titles(places[:300], [5] * 1000)),
        "texts": ("cdist", titles(places, [100] * 100)),
        "pairs": ("cpdist", titles(places, [2 + i % 5 for i in range(500_000)])),
        "urls": ("cdist", [f"https://www.example.org/wiki/places/{p}" for p in places[::200]]),
    }
    works = {name: batch(call, mistyped(b), b, "cpu") for name, (call, b) in shapes.items()}
    a, b = " ".join(places[:3000]), " ".join(places[3000:9000])
    works["long"] = lambda _, scorer: scorer(a, b)
    text = " ".join(places)[:300_000]
    for length in (20, 60, 200):
        phrases = mistyped([text[start:][:length] for start in range(10_000, 300_000, 60_000)])
        works[f"phrase.{length}"] = lambda _, score, own=phrases: [score(p, text) for p in own]  # type: ignore[misc]
    for shape, work in works.items():
        for scorer in SCORERS:
            yield f"{scorer} {shape}", ratio(work, scorer, 1 if shape in ("texts", "long") else 3)


def reads_on_the_gpu(places: list[str]) -> Ratios:
    """Yield the ratio of a million pairs of reads, of which one letter in fifty is drawn again."""
    generator = np.random.default_rng(3)
    letters = np.frombuffer(b"ACGT", np.uint8)
    reads = letters[generator.integers(4, size=(1_000_000, 150), dtype=np.uint8)]
    is_drawn = generator.integers(50, size=reads.shape, dtype=np.uint8) == 0
    copies = np.where(is_drawn, reads[::-1], reads)
    a, b = (side.view("S150").ravel().astype(str).tolist() for side in (reads, copies))
    scorer = "distance.Levenshtein.distance"
    yield scorer, ratio(batch("cpdist", a, b, "cuda"), scorer, 5)


def outlier_on_the_gpu(places: list[str]) -> Ratios:
    """Yield our own time for a top 2 with one long text among the names, over that without it."""
    names = places[::10][:20_000]
    text = " ".join(places)[:300_000]

    def seconds(choices: list[str], scorer: Any) -> float:
        def work() -> object:
            matcher = warpwright.process.Matcher(choices, scorer, device="cuda")
            return matcher.topk(k=2, exclude_self=True)

        return median_seconds(work, 3)

    for name in SCORERS:
        scorer = operator.attrgetter(name)(warpwright)
        yield name, seconds([*names, text], scorer) / seconds(names, scorer)


def one_call_for_a_loop(places: list[str]) -> Ratios:
    """Yield our own time for one top 1 of many queries, over that of a loop of `extractOne`."""
    process = warpwright.process
    choices = places[::10][:20_000]
    queries = mistyped(choices[::20])

    def at_once() -> object:
        return process.Matcher(choices, warpwright.fuzz.WRatio, device="cuda").topk(queries, k=1)

    def one_by_one() -> object:
        return [process.extractOne(query, choices, device="cpu") for query in queries]

    yield "fuzz.WRatio", median_seconds(at_once, 5) / median_seconds(one_by_one, 1, warm_up=False)


def main(group: str) -> None:
    """Print the rows whose names start with `group`, without that."""
    places = lines("strings/places.txt.gz")
    for row, ratios, device in [
        ("py.small.pair", pairs_in_a_loop, ONE_CORE),
        ("py.small.best.100", best_of(100), ONE_CORE),
        ("py.small.best.10000", best_of(10_000), ONE_CORE),
        ("cpu.scorers.worst", shapes_on_the_cpu, ALL_CORES),
        ("py.pairs.150", reads_on_the_gpu, None),
        ("scorers.outlier", outlier_on_the_gpu, None),
        ("py.loop.topk", one_call_for_a_loop, None),
    ]:
        if row.startswith(group):
            worst = 0.0
            for case, value in ratios(places):
                print(f"{row}: {case} {value:.2f}", file=sys.stderr)
                worst = max(worst, value)
            name = row.removeprefix(group)
            report(name, worst, "ratio", device or warpwright.device_name("cuda"))


if __name__ == "__main__":
    main("".join(sys.argv[1:2]))
