"""What `warpwright.process` does without RapidFuzz, and beyond it."""

import functools
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from warpwright import fuzz, process, utils
from warpwright.distance import Indel, Levenshtein

NAMES = ["kitten", None, "a long name, past twelve bytes", "Ärger", "", "kitten"]


def test_known_values(device):
    distances = process.cdist(
        ["kitten", "flaw"], ["sitting", "lawn"], scorer=Levenshtein.distance, device=device
    )
    assert (distances.dtype, distances.tolist()) == (np.uint32, [[3, 5], [7, 2]])
    best = process.extractOne(
        "NEW york!", ["Newark", "new york"], processor=utils.default_process, device=device
    )
    assert best == ("new york", 100.0, 1)


def test_out_is_filled_in_place(device):
    out = np.zeros((1, 2), np.uint8)
    assert process.cdist(["ab"], ["ab", "abc"], out=out, device=device) is out
    assert out.tolist() == [[100, 80]]


def columns():
    pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    for kind in [pa.string(), pa.large_string(), pa.string_view()]:
        yield pa.chunked_array([pa.array(["x", *NAMES[:2]], kind)[1:], pa.array(NAMES[2:], kind)])
    yield pa.chunked_array([pa.array(NAMES).dictionary_encode()])
    yield pa.array(NAMES)
    yield pl.Series(NAMES)
    yield pl.Series(NAMES, dtype=pl.Categorical)
    yield np.array(NAMES, object)


def test_columns_equal_lists(device):
    for column in columns():
        assert np.array_equal(
            process.cdist(column, column, device=device), process.cdist(NAMES, NAMES)
        )
        assert process.extract("kiten", column, device=device) == process.extract("kiten", NAMES)
        assert list(process.extract_iter("kiten", column)) == list(
            process.extract_iter("kiten", NAMES)
        )
        assert process.Matcher(column, fuzz.ratio, processor=str.lower).choices == tuple(NAMES)


def test_columns_that_arrow_cannot_give():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    assert process.extract("a", pl.Series([None, None])) == []
    assert process.cdist(["a"], pd.Series(["a", None], dtype="Sparse[object]")).tolist() == [
        [100, 0]
    ]


def test_a_table_is_no_collection():
    pl = pytest.importorskip("polars")
    with pytest.raises(TypeError, match="one column"):
        process.cdist(pl.DataFrame({"name": NAMES}), NAMES)


@pytest.mark.parametrize(
    "scorer", [len, None, lambda a, b: 1.0, functools.wraps(fuzz.ratio)(lambda a, b: 1.0)]
)
def test_our_own_calls_list_the_scorers_that_they_take(scorer):
    with pytest.raises(ValueError, match="token_set_ratio.*JaroWinkler"):
        process.groups(["a", "b"], scorer=scorer, score_cutoff=90)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: process.cdist(["a", 5], ["b"]), TypeError, "item 1 of queries is of type int"),
        (lambda: process.cdist([[[1]]], ["b"]), TypeError, "unhashable"),
        (lambda: process.cpdist(["a"], []), ValueError, "1 queries and 0 choices"),
        (lambda: process.cdist(["a"], ["b"], device="tpu"), ValueError, "device must be"),
        (
            lambda: process.cdist(["a"], ["b"], device="cuda:99"),
            RuntimeError,
            "CUDA is unavailable",
        ),
        (
            lambda: process.cdist(["a", None], ["b"], scorer=Indel.distance),
            ValueError,
            "item 1 of queries is missing",
        ),
        (lambda: Levenshtein.distance("a", "b", weights=(1.5, 1, 1)), ValueError, "whole numbers"),
        (lambda: process.rouge_l(["a"], [[1]]), TypeError, "token ids"),
        (lambda: process.subsequence(None, "a"), ValueError, "missing"),
        (lambda: process.cdist(["a"] * 10**6, ["b"] * 10**6), MemoryError, "allocate"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not overcommit")
def test_results_larger_than_the_machine_are_refused_before_numpy_is_asked():
    many = ["a"] * 10**6
    with pytest.raises(MemoryError, match="out of host memory: 8000000000000 bytes"):
        process.cdist(many, many, dtype=np.float64)
    with pytest.raises(MemoryError, match="out of host memory"):
        process.Matcher(many, fuzz.ratio, device="cpu").topk([None] * 10**6, k=10**6)


def test_a_matcher_survives_pickling(device):
    matcher = process.Matcher(
        {"x": "AB", "y": "b"}, Levenshtein.distance, processor=utils.default_process, device=device
    )
    twin = pickle.loads(pickle.dumps(matcher))
    assert (twin.keys, twin.choices, twin.topk(["ab"], 2).scores.tolist()) == (
        ("x", "y"),
        ("AB", "b"),
        [[0, 1]],
    )


def test_the_matchers_of_stored_format_1_load():
    stored = pickle.loads((Path(__file__).parent / "pickles/matchers-1.pickle").read_bytes())
    assert stored["list"].topk(["BERGEN"]).indices.tolist() == [[2]]
    assert (stored["keys"].keys, stored["keys"].all(["xb"]).tolist()) == (("x", "y"), [[2, 4]])
    assert stored["tokens"].topk([[1, 2**40]]).scores.tolist() == [[1]]
    assert stored["gpu"].topk(["Bergan"]).indices.tolist() == [[1]]


def test_a_matcher_of_a_missing_gpu_works_after_pickling():
    matcher = pickle.loads(pickle.dumps(process.Matcher(["a", "b"], fuzz.ratio, device="cuda:99")))
    assert matcher.topk(["b"]).indices.tolist() == [[1]]


def test_extract_iter_is_lazy():
    assert next(process.extract_iter("7", map(str, range(10**18)), score_cutoff=100)) == (
        "7",
        100.0,
        7,
    )


def test_subsequence(device):
    common = process.subsequence("xAyBzC", "ABéC", device=device)
    assert (common.symbols, common.a_positions.tolist(), common.b_positions.tolist()) == (
        "ABC",
        [1, 3, 5],
        [0, 1, 3],
    )
    assert process.subsequence(["to", "be", "or"], ["be", "or", "not"], device=device).symbols == [
        "be",
        "or",
    ]


def test_rouge_l(device):
    expected = [[1.0, 0.0], [0.5, 0.0], [2 / 3, 0.0]]
    by_ids = process.rouge_l([np.array([32, 2**40]), []], [[32, 5, 2**40, 6], [1]], device=device)
    by_words = process.rouge_l(["The cat", ""], ["the black cat, asleep", "dog"], device=device)
    assert (
        [column.tolist() for column in by_ids]
        == [column.tolist() for column in by_words]
        == expected
    )


def test_groups_and_the_filter(device):
    chain = ["aaaa", None, "aaab", "xyz", "aabb"]
    options = {"scorer": Levenshtein.distance, "score_cutoff": 1, "device": device}
    assert process.groups(chain, **options).tolist() == [0, 1, 0, 3, 0]
    assert process.keep_first(chain, **options).tolist() == [0, 1, 3, 4]
