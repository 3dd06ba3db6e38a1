"""With blocking keys, only the strings whose keys are equal are compared."""

import datetime
import pickle
import random

import numpy as np
import pytest
from warpwright import fuzz, process
from warpwright.distance import Levenshtein

RNG = random.Random(2)
NAMES = ["".join(RNG.choices("ab", k=RNG.randint(1, 5))) if i % 13 else None for i in range(90)]
KEYS = [RNG.choice(["no", "se", "dk", None]) for _ in NAMES]


def rows(result):
    return list(
        zip(
            result.query_indices.tolist(),
            result.indices.tolist(),
            result.scores.tolist(),
            strict=True,
        )
    )


def in_blocks(found, query_keys):
    return [
        row
        for row in found
        if query_keys[row[0]] is not None and query_keys[row[0]] == KEYS[row[1]]
    ]


@pytest.mark.parametrize("scorer", [fuzz.ratio, fuzz.WRatio])
def test_a_matcher_compares_only_equal_keys(device, scorer):
    plain = process.Matcher(NAMES, scorer, device=device)
    blocked = process.Matcher(NAMES, scorer, by=KEYS, device=device)
    queries, keys = NAMES[:30], [*KEYS[5:34], "fi"]
    for matcher in [blocked, pickle.loads(pickle.dumps(blocked))]:
        for exclude_self in [False, True]:
            options = {"score_cutoff": 70, "exclude_self": exclude_self}
            assert rows(matcher.within(**options)) == in_blocks(rows(plain.within(**options)), KEYS)
    every = in_blocks(rows(plain.within(queries, score_cutoff=0)), keys)
    assert rows(blocked.within(queries, by=keys, score_cutoff=0)) == every

    top = [max((row[2] for row in every if row[0] == query), default=None) for query in range(30)]
    best = [row for row in every if row[2] == top[row[0]]]
    assert rows(blocked.best(queries, by=keys)) == best
    first = [next((row[1] for row in best if row[0] == query), -1) for query in range(30)]
    assert blocked.topk(queries, by=keys).indices[:, 0].tolist() == first


def columns():
    pd, pl, pa = (pytest.importorskip(name) for name in ["pandas", "polars", "pyarrow"])
    numbers, texts = [7, 7, 8, None, None, 8], ["x", "x", "y", None, None, "y"]
    days = [number and datetime.date(2026, 1, number) for number in numbers]
    return [
        texts,
        iter(texts),
        [7, 7.0, 2**70, float("nan"), float("nan"), 2**70],
        list(zip(texts, "aabccb", strict=True)),
        np.array(numbers, float),
        np.ma.array([7, 7, 8, 7, 7, 8], mask=[0, 0, 0, 1, 1, 0]),
        np.array(days, "datetime64[D]"),
        pd.Series(texts, index=range(6, 0, -1)),
        pd.Series(texts, dtype="category"),
        pd.Series(numbers, dtype="Int64"),
        pd.to_datetime(pd.Series(days)),
        pl.Series(days),
        pa.array(texts),
        list(zip(pa.array(texts), "aabccb", strict=True)),
    ]


def test_keys_of_any_kind_and_missing_ones():
    names = ["cold", "cord", "cold", "cold", "cold", "cold"]
    options = {"scorer": Levenshtein.distance, "score_cutoff": 1}
    for keys in columns():
        assert process.groups(names, by=keys, **options).tolist() == [0, 0, 2, 3, 4, 2], keys
    for keys in columns():
        assert process.keep_first(names, by=keys, **options).tolist() == [0, 2, 3, 4], keys


@pytest.mark.parametrize(
    ("keys", "error", "cause"),
    [
        ("ab", TypeError, "a key for each string"),
        ({0: "x", 1: "y"}, TypeError, "a key for each string"),
        (["x"], ValueError, "1 keys, and there are 2 strings"),
        ([["x"], ["y"]], TypeError, "hashable"),
        (np.zeros((2, 2)), TypeError, "one column"),
    ],
)
def test_bad_keys_are_refused(keys, error, cause):
    with pytest.raises(error, match=cause):
        process.groups(["a", "b"], by=keys, score_cutoff=90)


def test_queries_have_keys_exactly_if_the_choices_do():
    plain, blocked = (process.Matcher(["a"], fuzz.ratio, by=keys) for keys in [None, [1]])
    for call in [
        lambda: blocked.topk(["a"]),
        lambda: plain.topk(["a"], by=[1]),
        lambda: blocked.topk(by=[1]),
        blocked.all,
    ]:
        with pytest.raises(ValueError, match="by"):
            call()


def test_many_copies_are_compared_once(device):
    names = ["Bergen"] * 300_000 + ["Oslo", "Bergan"]
    options = {"score_cutoff": 80, "scorer": fuzz.WRatio, "device": device}
    assert process.keep_first(names, **options).tolist() == [0, 300_000]
    assert np.unique(process.groups(names, **options)).tolist() == [0, 300_000]
    best = process.Matcher(names[-2:], fuzz.WRatio, device=device).best(names)
    assert best.indices.tolist() == [1] * 300_000 + [0, 1]
