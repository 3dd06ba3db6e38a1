"""`tables.link` and `tables.dedupe` equal brute force, on every kind of table."""

import datetime
import functools
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz import fuzz as their_fuzz
from rapidfuzz.distance import JaroWinkler as TheirJaroWinkler
from rapidfuzz.distance import Levenshtein as TheirLevenshtein
from warpwright import fuzz, tables, utils
from warpwright.distance import Hamming, JaroWinkler, Levenshtein

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

WORDS = ["ana", "Anna", "bel", "Bell!", "Ölçü", "x", "12", "21", "ΟΔΟΣ"]
ON = {
    "name": (fuzz.token_set_ratio, 2),
    "town": JaroWinkler.similarity,
    "code": (Levenshtein.distance, 0.5),
}
THEIRS = {
    "name": (lambda a, b: their_fuzz.token_set_ratio(a, b) / 100, 2),
    "town": (TheirJaroWinkler.similarity, 1),
    "code": (TheirLevenshtein.normalized_similarity, 0.5),
}


def table(seed, rows):
    rng = random.Random(seed)

    def cell():
        return rng.choice([None, "", " ", *[" ".join(rng.choices(WORDS, k=rng.randint(1, 3)))] * 9])

    columns = {name: [cell() for _ in range(rows)] for name in ON}
    keys = {"zip": ["01", "02", "03", "", None], "year": [1, 2, 3, 4, None]}
    return columns | {name: rng.choices(values, k=rows) for name, values in keys.items()}


LEFT, RIGHT = table(1, 50), table(2, 70)


@pytest.fixture(params=["pandas", "objects", "categories", "polars", "arrow", "batch", "dict"])
def kind(request):
    if request.param == "polars":
        return pytest.importorskip("polars").DataFrame
    return {
        "pandas": lambda own: pd.DataFrame(own, index=range(900, 900 - len(own["zip"]), -1)),
        "objects": lambda own: pd.DataFrame(own, dtype=object),
        "categories": lambda own: pd.DataFrame(own).astype("category"),
        "arrow": lambda own: pa.concat_tables([pa.table(own)[:9], pa.table(own)[9:]]),
        "batch": pa.record_batch,
        "dict": dict,
    }[request.param]


def rows(result, *names):
    return list(zip(*(np.asarray(result[name]).tolist() for name in names), strict=True))


def brute_force(left, right, ways=(), cutoff=0, top=None):
    found = []
    for i in range(len(left["zip"])):
        own = []
        for j in range(len(right["zip"])):
            shares = [
                all(left[key][i] and left[key][i] == right[key][j] for key in way) for way in ways
            ]
            cells = [(left[name][i], right[name][j], *THEIRS[name]) for name in THEIRS]
            scores = [
                (w * score(a, b), w)
                for a, b, score, w in cells
                if (a or "").strip() and (b or "").strip()
            ]
            if scores and (any(shares) or not ways):
                mean = sum(score for score, _ in scores) / sum(weight for _, weight in scores)
                own += [(i, j, mean)] * (mean >= cutoff - 1e-14)
        found += own if top is None else sorted(own, key=lambda pair: -round(pair[2], 12))[:top]
    return found


def assert_same(result, expected):
    assert rows(result, "left", "right") == [pair[:2] for pair in expected]
    assert np.asarray(result["score"]) == pytest.approx([pair[2] for pair in expected], abs=1e-12)


@pytest.mark.parametrize(
    ("by", "ways"),
    [
        (None, []),
        ("zip", [["zip"]]),
        (["zip", "year"], [["zip"], ["year"]]),
        ([["zip", "year"]], [["zip", "year"]]),
    ],
)
def test_links_equal_brute_force(kind, device, by, ways):
    for options in [{"cutoff": 0.75}, {"top": 2}, {"cutoff": 0.5, "top": 1}]:
        result = tables.link(kind(LEFT), kind(RIGHT), on=ON, by=by, device=device, **options)
        assert type(result) is type(kind(LEFT))
        assert_same(result, brute_force(LEFT, RIGHT, ways, **options))


def test_clusters_are_the_connected_pairs_of_brute_force(kind, device):
    labels = list(range(70))
    for i, j, _ in brute_force(RIGHT, RIGHT, [["zip"]], 0.8):
        low, high = sorted([labels[i], labels[j]])
        labels = [low if label == high else label for label in labels]
    assert 10 < len(set(labels)) < 65
    assert tables.dedupe(kind(RIGHT), on=ON, by="zip", cutoff=0.8, device=device).tolist() == labels


def test_each_column_has_its_score_under_its_left_name(device):
    left = pa.table({"name": ["abcd", "wxyz"], "score": ["a", None], "zip": [1, 2]})
    right = pd.DataFrame(
        {"title": ["WXYZ", "abce"], "alias": ["w", "abcd"], "score": ["a", "a"], "code": [2.0, 1.0]}
    )
    on = {("name", "title"): fuzz.ratio, ("name", "alias"): fuzz.ratio, "score": fuzz.ratio}
    pairs = tables.link(left, right, on=on, by=("zip", "code"), processor=str.lower, device=device)
    assert pairs.to_pydict() == {
        "left": [0, 1],
        "right": [1, 0],
        "score": pytest.approx([2.75 / 3, 0.7]),
        "name": [0.75, 1],
        "name_alias": [1, pytest.approx(0.4)],
        "score_score": [1, None],
    }


@pytest.mark.parametrize("lengths", [(3, 3), (2, 4)])
def test_tfidf_equals_that_of_scikit_learn(device, lengths):
    text = pytest.importorskip("sklearn.feature_extraction.text")
    a, b = ([cell for cell in side["name"] if (cell or "").strip()] for side in (LEFT, RIGHT))
    fitted = text.TfidfVectorizer(analyzer="char_wb", ngram_range=lengths).fit(a + b)
    expected = (fitted.transform(a) @ fitted.transform(b).T).toarray()
    on = {"name": tables.TfIdf(*lengths)}
    assert tables.link(LEFT, RIGHT, on=on, device=device)["score"] == pytest.approx(
        expected.ravel(), abs=1e-6
    )
    best = tables.link(LEFT, RIGHT, on=on, top=3, device=device)["name"]
    assert best == pytest.approx(-np.sort(-expected)[:, :3].ravel(), abs=1e-6)


def test_one_to_one_takes_the_best_pairs_first(device):
    left, right = {"name": ["abcx", "abcd", "q"]}, {"name": ["abcd", "abyy"]}
    link = functools.partial(
        tables.link, left, right, on={"name": fuzz.ratio}, one_to_one=True, device=device
    )
    assert rows(link(), "left", "right", "score") == [(0, 1, 0.5), (1, 0, 1)]
    assert rows(link(top=1), "left", "right") == [(1, 0)]


def test_methods_counts_options_and_keys_of_ones_own(device):
    frame = pd.DataFrame(
        {"umi": ["AAAA", "AAAT", "AATT", "ATTT", "TTTT"], "reads": [100, 3, 90, 1, 1]}
    )
    dedupe = functools.partial(
        tables.dedupe, frame, on={"umi": Hamming.distance}, cutoff=0.75, device=device
    )
    assert dedupe().tolist() == [0] * 5
    assert dedupe(method="representatives", counts="reads").tolist() == [0, 0, 2, 2, 4]
    assert dedupe(method="directional", counts=frame["reads"]).tolist() == [0, 0, 2, 2, 2]
    assert dedupe(by=frame["umi"].str[:2]).tolist() == [0, 0, 0, 3, 4]
    dear = functools.partial(Levenshtein.distance, weights=(1, 1, 2))
    pairs = tables.link({"a": ["ab", "abc"]}, on={"a": dear}, processor=utils.default_process)
    assert rows(pairs, "left", "right", "score") == [(0, 1, 0.8)]


def test_keys_of_two_libraries_are_equal_or_refused():
    days = [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)]
    left = pa.table({"a": ["x", "x"], "day": days})
    right = pd.DataFrame({"a": ["x", "x"], "day": pd.to_datetime(days[::-1])})
    link = functools.partial(tables.link, left, right, on={"a": fuzz.ratio})
    assert rows(link(by="day"), "left", "right") == [(0, 1), (1, 0)]
    with pytest.raises(TypeError, match="with a zone"):
        link(by=("day", right["day"].dt.tz_localize("UTC")))
    with pytest.raises(TypeError, match="tuple of the left and the right"):
        link(by=right["day"])


def test_lone_surrogates_stay_apart_in_tfidf():
    assert tables.link({"a": ["A\ud800", "a\ud801", "a\ud800"]}, on={"a": tables.TfIdf(3)})[
        "score"
    ].tolist() == [0, 1, 0]


def test_tables_without_rows_or_cells(kind):
    empty = kind({name: [] for name in LEFT})
    assert rows(tables.link(empty, kind(RIGHT), on=ON, by="zip", top=1), "left", "town") == []
    assert tables.dedupe(empty, on=ON, by=[["zip", "year"]], cutoff=0.5).tolist() == []
    blank = kind({name: [None, None] for name in LEFT})
    assert tables.dedupe(blank, on=ON, by="zip", cutoff=0).tolist() == [0, 1]


def test_unknown_columns_and_numbers_are_named(kind):
    with pytest.raises(
        ValueError, match="right has no column 'Name'.*'name', 'town', 'code', 'zip', 'year'"
    ):
        tables.link(kind(LEFT), kind(RIGHT), on={("name", "Name"): fuzz.ratio})
    for processor in [None, utils.default_process, str.lower]:
        with pytest.raises(TypeError, match="'year' of the table holds numbers.*as strings"):
            tables.dedupe(kind(LEFT), on={"year": fuzz.ratio}, cutoff=0.9, processor=processor)
    with pytest.raises(TypeError, match="'zip' are text in one table"):
        tables.link(kind(LEFT), kind(RIGHT), on=ON, by=("zip", "year"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cutoff": 85}, "pass 0.85"),
        ({"cutoff": None}, "cutoff must be a number"),
        ({"on": ["name"]}, "on must map"),
        ({"on": {"name": (fuzz.ratio, 0)}}, "weight of 'name'"),
        ({"on": {"name": len}}, "column 'name'.*TfIdf"),
        ({"on": {"name": functools.partial(Hamming.distance, pad=False)}}, "pad"),
        ({"by": ("zip", "year")}, "several columns"),
        ({"by": np.arange(3)}, "3 keys"),
        ({"method": "stars"}, "'representatives'"),
        ({"counts": np.zeros(50)}, "row 0"),
        ({"counts": "name"}, "whole numbers"),
    ],
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        tables.dedupe(LEFT, **{"on": ON, "cutoff": 0.9, **options})


def test_the_example_links_better_by_two_columns(tmp_path, device):
    rng = random.Random(3)
    syllables = ["ber", "gen", "san", "ta", "ville", " mar", "os", "lo", "new ", "port", "ka", "ri"]
    names = tmp_path / "names.txt"
    names.write_text("\n".join("".join(rng.choices(syllables, k=4)) for _ in range(3000)))
    example = Path(__file__).parents[1] / "examples" / "link_names.py"
    command = [sys.executable, example, names, "--rows=300", f"--device={device}"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    figures = [[float(part.split()[-1]) for part in line.split(",")] for line in lines]
    assert min(figures[-1]) > 0.9 and figures[-1][0] > figures[0][0]
