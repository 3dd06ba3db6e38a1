"""Joins on a cluster of worker processes equal those of one process."""

import os
import random
import signal

import pytest

distributed = pytest.importorskip("distributed")

import dask.bag  # noqa: E402
import dask.dataframe as dd  # noqa: E402
import pandas as pd  # noqa: E402
import warpwright.dask as spread  # noqa: E402
from warpwright import fuzz, process, tables, utils  # noqa: E402
from warpwright.distance import Levenshtein  # noqa: E402

RNG = random.Random(1)
NAMES = ["".join(RNG.choices("abC ", k=RNG.randint(0, 7))) for _ in range(200)]
HOLED = [name if index % 11 else None for index, name in enumerate(NAMES)]


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    # Without this, the scheduler's status pages would listen on every interface.
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with distributed.Client(cluster) as client:
            yield client


def rows(frame):
    assert isinstance(frame, dd.DataFrame)
    computed = frame.compute()
    assert list(computed.dtypes.items()) == list(frame.dtypes.items())
    return list(computed.itertuples(index=False, name=None))


def within(result):
    return list(zip(result.query_indices, result.indices, result.scores, strict=True))


def best(result):
    return [
        (q, i, s)
        for q, row in enumerate(zip(*result, strict=True))
        for i, s in zip(*row, strict=True)
        if i >= 0
    ]


def series(names):
    """Partitions of several lengths, one of them empty."""
    whole = dd.from_pandas(pd.Series(["drop"] * 70 + names, name="name"), npartitions=5)
    return whole[whole.fillna("") != "drop"]


@pytest.mark.parametrize(
    "wrap", [list, series, pd.Series, lambda names: dask.bag.from_sequence(names, npartitions=3)]
)
def test_a_join(device, wrap):
    options = {"scorer": fuzz.token_set_ratio, "processor": utils.default_process, "device": device}
    expected = within(process.Matcher(HOLED, **options).within(NAMES[:90], score_cutoff=80))
    assert (
        rows(spread.join(wrap(NAMES[:90]), wrap(HOLED), score_cutoff=80, tile_size=40, **options))
        == expected
    )


@pytest.mark.parametrize("wrap", [list, series])
def test_a_self_join(wrap):
    expected = within(process.Matcher(NAMES, Levenshtein.distance).within(score_cutoff=1))
    found = spread.self_join(wrap(NAMES), scorer=Levenshtein.distance, score_cutoff=1, tile_size=21)
    assert rows(found) == [row for row in expected if row[0] < row[1]]


@pytest.mark.parametrize("scorer", [fuzz.ratio, Levenshtein.normalized_distance])
def test_the_best(scorer):
    matcher = process.Matcher(HOLED, scorer)
    assert rows(spread.top_k(NAMES[:30], HOLED, 3, scorer=scorer, tile_size=21)) == best(
        matcher.topk(NAMES[:30], 3)
    )
    assert rows(spread.top_k(series(HOLED), k=4, scorer=scorer, tile_size=60)) == best(
        matcher.topk(k=4, exclude_self=True)
    )


def test_partitions_that_are_iterators_lose_no_rows():
    lazy = dask.bag.from_sequence(NAMES[:60], npartitions=3).map_partitions(iter)
    expected = within(process.Matcher(NAMES[:60], fuzz.ratio).within(score_cutoff=80))
    assert rows(spread.join(NAMES[:60], lazy, score_cutoff=80, tile_size=25)) == expected
    assert rows(spread.join(lazy, lazy, score_cutoff=80)) == expected
    assert rows(spread.self_join(lazy, score_cutoff=80)) == [r for r in expected if r[0] < r[1]]


def test_a_series_keeps_its_positions_whatever_its_labels():
    names = pd.Series(NAMES[:40], index=range(40, 0, -1))
    expected = within(process.Matcher(names, fuzz.ratio).within(NAMES[:9], score_cutoff=80))
    for choices in [names, dd.from_pandas(names, npartitions=3, sort=False)]:
        assert rows(spread.join(NAMES[:9], choices, score_cutoff=80, tile_size=15)) == expected


@pytest.mark.parametrize("is_lazy", [False, True])
def test_keys_are_shuffled_into_shards(is_lazy):
    keys = [RNG.choice(["no", "se", "dk", "fi", "is", None]) for _ in HOLED]

    def wrap(items):
        return dd.from_pandas(pd.Series(items), npartitions=7) if is_lazy else items

    matcher = process.Matcher(HOLED, fuzz.ratio, by=keys)
    found = spread.self_join(wrap(HOLED), by=wrap(keys), score_cutoff=70, tile_size=60)
    assert rows(found) == [
        row for row in within(matcher.within(score_cutoff=70)) if row[0] < row[1]
    ]
    found = spread.top_k(wrap(HOLED), k=2, by=wrap(keys), tile_size=60)
    assert rows(found) == best(matcher.topk(k=2, exclude_self=True))
    found = spread.join(
        NAMES[:50], wrap(HOLED), by=(keys[9:59], wrap(keys)), score_cutoff=70, tile_size=30
    )
    assert rows(found) == within(matcher.within(NAMES[:50], by=keys[9:59], score_cutoff=70))
    with pytest.raises(TypeError, match="by is a pair"):
        spread.join(NAMES, HOLED, by=keys, score_cutoff=70)


def test_small_partitions_are_joined_into_tiles():
    names = dd.from_pandas(pd.Series(NAMES), npartitions=20)
    frames = [spread.self_join(names, score_cutoff=80, tile_size=size) for size in [10, 50, None]]
    assert [frame.npartitions for frame in frames] == [20, 4, 1]
    assert rows(frames[1]) == rows(frames[2])


def test_nothing_to_join():
    assert rows(spread.join([], NAMES, score_cutoff=50)) == rows(spread.top_k(NAMES, [])) == []


def test_a_worker_that_is_killed_in_mid_job_loses_nothing(tmp_path):
    def dying(name):
        if name == "fatal" and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return name

    names = [*NAMES[:100], "fatal", *NAMES[100:]]
    frame = spread.self_join(names, score_cutoff=75, processor=dying, tile_size=30)
    assert not (tmp_path / "died").exists()
    expected = within(process.Matcher(names, fuzz.ratio).within(score_cutoff=75))
    assert rows(frame) == [row for row in expected if row[0] < row[1]]
    assert (tmp_path / "died").exists()


def table(seed, rows):
    rng = random.Random(seed)
    columns = {
        "name": HOLED[:40],
        "town": HOLED[40:50],
        "zip": ["a", "b", "c", "", None],
        "year": [1, 2, 3, None],
    }
    frame = pd.DataFrame({name: rng.choices(values, k=rows) for name, values in columns.items()})
    return frame.assign(seen=rng.choices([1, 1, 5], k=rows)).set_axis(range(7, 7 + 2 * rows, 2))


ON = {"name": (tables.TfIdf(2), 2), "town": fuzz.ratio}
WAYS = [None, "zip", ["zip", ["year", "town"]]]


@pytest.mark.parametrize("by", WAYS)
def test_links_of_tables_equal_those_of_one_process(by):
    sides = [table(1, 60), table(2, 45)]
    lazy = [dd.from_pandas(sides[0], 5), sides[1]]
    asked = [
        (2, {"cutoff": 0.7}),
        (2, {"top": 2}),
        (2, {"cutoff": 0.5, "one_to_one": True}),
        (1, {"top": 1}),
    ]
    for count, options in asked:
        found = spread.link(*lazy[:count], on=ON, by=by, tile_size=25, **options)
        expected = tables.link(*sides[:count], on=ON, by=by, **options)
        pd.testing.assert_frame_equal(
            found.compute().reset_index(drop=True), expected, check_exact=True
        )


@pytest.mark.parametrize("by", WAYS)
def test_clusters_of_a_table_equal_those_of_one_process(by):
    frame = table(3, 150)
    lazy = dd.from_pandas(frame, 7)
    for method, counts in [("connected", None), ("representatives", None), ("directional", "seen")]:
        options = {"on": ON, "by": by, "cutoff": 0.7, "method": method, "counts": counts}
        found = lazy.assign(cluster=spread.dedupe(lazy, tile_size=50, **options)).compute()
        assert found["cluster"].tolist() == tables.dedupe(frame, **options).tolist()


@pytest.mark.parametrize("scheduler", ["sync", None])
def test_clusters_stay_with_their_rows_where_the_index_repeats(tmp_path, scheduler):
    parts = [["aa", "bb", "cc", "aa"], ["dd", "bb", "ee", "dd"], ["ee"]]
    for at, names in enumerate(parts):
        pd.DataFrame({"a": names, "b": "x", "c": "y"}).to_parquet(
            tmp_path / f"{at}.parquet", index=False
        )
    lazy = dd.read_parquet(tmp_path)
    found = lazy.assign(cluster=spread.dedupe(lazy, on={"a": fuzz.ratio}, cutoff=0.9))
    assert found.compute(scheduler=scheduler)["a"].tolist() == sum(parts, [])
    assert found.compute(scheduler=scheduler)["cluster"].tolist() == [0, 1, 2, 0, 4, 1, 6, 4, 6]
    assert found[["a", "cluster"]].partitions[1].compute()["cluster"].tolist() == [4, 1, 6, 4]


def test_a_bad_argument_for_a_table_is_refused_before_any_work():
    lazy = dd.from_pandas(table(4, 10), 2)
    with pytest.raises(ValueError, match="no column 'Zip'"):
        spread.link(lazy, lazy, on=ON, by="Zip")
    with pytest.raises(ValueError, match="method"):
        spread.dedupe(lazy, on=ON, cutoff=0.9, method="stars")
    with pytest.raises(TypeError, match="must name columns"):
        spread.dedupe(lazy, on=ON, cutoff=0.9, by=lazy["zip"])
