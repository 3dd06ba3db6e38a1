"""Single pairs and single queries, which plan no job, and scorers that are not ours."""

import functools
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
import rapidfuzz
from hypothesis import given
from hypothesis import strategies as st
from warpwright import _native, distance, fuzz, process, utils

TEXT = st.text("ab cé\ud800𝄞", max_size=80) | st.text("abc ", max_size=200)
SCORERS = [
    getattr(fuzz if module == "fuzz" else getattr(distance, module), name)
    for module, name, *_ in _native.scorers()
]


@pytest.mark.parametrize("scorer", SCORERS, ids=repr)
@given(query=TEXT, choices=st.lists(TEXT, min_size=1, max_size=12))
def test_small_calls_equal_a_job(scorer, query, choices):
    row = process.cdist([query], choices, scorer=scorer, dtype=np.float64)[0].tolist()
    assert [scorer(query, choice) for choice in choices] == row
    best = process.Matcher(choices, scorer).topk([query], k=min(3, len(choices)))
    expected = list(zip(best.scores[0].tolist(), best.indices[0].tolist(), strict=True))
    assert [one[1:] for one in process.extract(query, choices, scorer=scorer, limit=3)] == expected
    assert process.extractOne(query, choices, scorer=scorer)[1:] == expected[0]


@pytest.mark.parametrize("scorer", SCORERS, ids=repr)
def test_prefilters_lose_no_choice(scorer):
    chooser = random.Random(5)
    texts = [
        "".join(chooser.choices("abcdéè  \t\u2003語", k=chooser.randrange(14))) for _ in range(300)
    ]
    best = process.Matcher(texts[30:], scorer).topk(texts[:30], k=3)
    for query, expected in zip(texts, best.indices.tolist(), strict=False):
        found = process.extract(query, texts[30:], scorer=scorer, limit=3)
        assert [index for *_, index in found] == expected


def test_an_element_without_equality_goes_by_its_hash():
    class Opaque(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            raise NotImplementedError

    assert distance.Indel.distance([Opaque("ab"), Opaque("cd")], [Opaque("ab")]) == 1


def test_extract_one_stops_at_a_perfect_score():
    choices = iter(["b", "a", "c"])
    assert process.extractOne("a", choices) == ("a", 100, 1)
    assert list(choices) == ["c"]


def test_small_calls_do_not_import_numpy():
    program = (
        "import sys; from warpwright import distance, fuzz, process, utils;"
        "process.extractOne('a', ['a'], processor=utils.default_process);"
        "distance.Levenshtein.editops('a', 'b'); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def shared_letters(a, b, **options):
    return len(set(a) & set(b))


@pytest.mark.parametrize(
    "scorer",
    [shared_letters, functools.partial(distance.JaroWinkler.similarity, prefix_weight=0.2)],
)
def test_any_function_is_called_as_rapidfuzz_calls_it(scorer):
    names = ["Anna", "anne!", "Bob", "Nan"]
    options = {"scorer": scorer, "processor": utils.default_process}
    for call in ["extract", "extractOne"]:
        expected = getattr(rapidfuzz.process, call)("Ann", [*names, None], **options)
        assert getattr(process, call)("Ann", [*names, None], **options) == expected
    for call in ["cdist", "cpdist"]:
        expected = getattr(rapidfuzz.process, call)(names, names[::-1], **options)
        assert np.array_equal(getattr(process, call)(names, names[::-1], **options), expected)
    ours, theirs = (own.Matcher(names, **options).topk(k=2) for own in (process, rapidfuzz.process))
    assert np.array_equal(ours.indices, theirs.indices)


def test_a_wrapped_distance_stays_a_distance():
    scorer = functools.lru_cache(distance.Levenshtein.distance)
    for library in (process, rapidfuzz.process):
        assert library.extractOne("appl", ["apple pie", "apply", ""], scorer=scorer) == (
            "apply",
            1,
            1,
        )


def test_a_wrapped_scorer_need_not_be_symmetric():
    names = ["ab", "abcd"]
    scorer = functools.wraps(fuzz.ratio)(lambda a, b, **options: len(a))
    for library in (process, rapidfuzz.process):
        assert library.cdist(names, names, scorer=scorer).tolist() == [[2, 2], [4, 4]]


def test_a_metric_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(distance.Levenshtein)) is distance.Levenshtein


def test_a_long_pair_among_short_ones():
    query, choices = "ab" * 2000, ["a"] * 200 + ["ba" * 2000]
    scorer = distance.DamerauLevenshtein.distance
    assert process.extractOne(query, choices, scorer=scorer)[1:] == (2, 200)


def test_a_compiled_scorer_is_called():
    scorer = process.make_scorer(rapidfuzz.distance.Levenshtein.distance._RF_Scorer)
    assert process.extractOne("kitten", ["sitting", "mitten"], scorer=scorer) == ("mitten", 1, 1)


def test_errors_name_their_cause():
    with pytest.raises(TypeError, match="s2"):
        fuzz.ratio("a", 3)
    with pytest.raises(TypeError, match="the query"):
        process.extractOne(3, ["a"])
    with pytest.raises(TypeError, match="item 1 of choices"):
        process.extractOne("a", ["b", 3])
    with pytest.raises(ValueError, match="gpu"):
        process.extractOne("a", ["a"], device="gpu")


@pytest.mark.parametrize("odd", ["plain", "Tromsø", None, "\ud800", b"bytes", ["a", "list"]])
def test_a_long_list_is_read_and_released_by_several_threads(odd):
    shared = "".join(["shared ", "by many"])
    queries = [shared if at % 3 else f"n{at}" + "é" * (at % 7 == 0) for at in range(70_000)]
    queries[50_001] = odd
    choices = [f"n{at // 2}" for at in range(70_000)]
    before = sys.getrefcount(shared), sys.getrefcount(queries[3]), sys.getrefcount(queries[21])
    for _ in range(2):
        found = process.cpdist(queries, choices, device="cpu")
        assert found.tolist() == rapidfuzz.process.cpdist(queries, choices).tolist()
    assert process.extractOne("n69999", queries, scorer=fuzz.ratio)[2] == 69_999
    after = sys.getrefcount(shared), sys.getrefcount(queries[3]), sys.getrefcount(queries[21])
    assert after == before


def test_phrases_in_a_long_text_of_any_script_equal_rapidfuzz():
    rng = random.Random(5)
    words = ["".join(rng.choices("aabcdeéÿĀж漢\0", k=rng.randint(1, 7))) for _ in range(3000)]
    text = " ".join(words)
    phrases = [
        text[at:][:size] + end for at, size in [(9, 5), (9000, 40)] for end in ["", "q", "ж"]
    ]
    for name in ["ratio", "partial_ratio", "token_sort_ratio", "token_set_ratio", "WRatio"]:
        ours, theirs = getattr(fuzz, name), getattr(rapidfuzz.fuzz, name)
        for phrase in [*phrases, " ".join(words[::9])]:
            assert ours(phrase, text) == theirs(phrase, text), (name, phrase)
