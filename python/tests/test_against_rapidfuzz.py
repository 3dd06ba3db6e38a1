"""`warpwright.process` gives what RapidFuzz gives, to the bit."""

import fractions
import functools
import inspect
import random

import numpy as np
import pytest
import warpwright
from hypothesis import given
from hypothesis import strategies as st
from warpwright import process

rapidfuzz = pytest.importorskip("rapidfuzz")
theirs = rapidfuzz.process

FORMS = ["distance", "similarity", "normalized_distance", "normalized_similarity"]
NAMES = [f"fuzz.{name}" for name in dir(warpwright.fuzz) if name.lower().endswith("ratio")] + [
    f"distance.{metric}.{form}"
    for metric in warpwright.distance.__all__
    for form in FORMS
    if hasattr(getattr(warpwright.distance, metric), form)
]
every_scorer = pytest.mark.parametrize("name", NAMES)

text = st.one_of(
    st.text("ab ", max_size=7),
    st.text("abcdeAB ,", max_size=24),
    st.text("aé中😀\u3000\xa0É\ud800", max_size=9),
    st.text("abc ", min_size=60, max_size=70),
)
sequence = st.one_of(
    text,
    text,
    st.binary(max_size=5),
    st.lists(st.sampled_from(["a", "ab", 97, -1, -2, 2**40, (1,)]), max_size=5),
)
missing = st.sampled_from([None, float("nan"), np.float32("nan")])
dtypes = st.sampled_from(
    [None, None, np.float64, np.float32, np.uint8, np.int8, np.int16, np.int32, np.int64, np.uint64]
)


def find(package, name):
    return functools.reduce(getattr, name.split("."), package)


def outcome(call):
    """The result in a form that compares bits and types, or the type of the exception."""

    def plain(value):
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tolist()
        if inspect.isgenerator(value) or type(value).__name__ in (
            "TopKResult",
            "WithinResult",
            "generator",
        ):
            return [plain(part) for part in value]
        return repr(value)

    try:
        return plain(call())
    except (TypeError, ValueError, OverflowError) as error:
        return type(error)


def is_simple(score):
    return float(fractions.Fraction(score).limit_denominator(2**24)) == score != 50


def case(data, name):
    """Queries, choices, the options of the scorer, and a cutoff that some pair may have exactly."""
    simplify = data.draw(st.booleans())
    # The word scorers refuse tokens, and find other words in bytes.
    is_text = simplify or "token" in name or "WRatio" in name
    item = text if is_text else data.draw(st.sampled_from([text, sequence]))
    item = data.draw(st.sampled_from([item, item, st.one_of(item, item, missing)]))
    queries, choices = (
        data.draw(st.lists(item, min_size=1, max_size=4)),
        data.draw(st.lists(item, max_size=9)),
    )
    choices += data.draw(st.lists(st.sampled_from(queries + choices), max_size=6))
    options = {
        "scorer": find(rapidfuzz, name),
        "processor": rapidfuzz.utils.default_process if simplify else None,
    }
    if "Winkler" in name:
        options["scorer_kwargs"] = data.draw(st.sampled_from([None, {"prefix_weight": 0.25}]))
    if "Hamming" in name and not is_text:
        options["scorer_kwargs"] = {"pad": True}
    if name.startswith("distance.Levenshtein"):
        weights = data.draw(st.tuples(*[st.integers(0, 4)] * 3))
        options["scorer_kwargs"] = data.draw(st.sampled_from([None, {"weights": weights}]))
    scores = [found[1] for found in theirs.extract_iter(queries[0], choices, **options)]
    # A cutoff that another pair's score is rounded to just below would let that pass here.
    scores = [score for score in scores if isinstance(score, int) or not is_simple(score)]
    return queries, choices, options, data.draw(st.sampled_from([None, 0, 1, *scores]))


def agree(call, device, *arguments, **options):
    expected = outcome(lambda: getattr(theirs, call)(*arguments, **options))
    assert outcome(lambda: getattr(process, call)(*arguments, **options, device=device)) == expected


@every_scorer
@given(st.data())
def test_matrices_and_pairs(device, name, data):
    queries, choices, options, cutoff = case(data, name)
    options |= {
        "score_cutoff": cutoff,
        "dtype": data.draw(dtypes),
        "score_multiplier": data.draw(st.sampled_from([1, 1, 2.5, 255])),
    }
    agree("cdist", device, queries, choices, **options)
    agree("cdist", device, choices, choices, **options)
    agree("cpdist", device, queries[:1] * len(choices), choices, **options)


@every_scorer
@given(st.data())
def test_extraction(device, name, data):
    queries, choices, options, cutoff = case(data, name)
    if data.draw(st.booleans()):
        choices = {f"key {index}": choice for index, choice in enumerate(choices)}
    limit = data.draw(st.sampled_from([None, 0, 1, 2, 5, 100]))
    agree("extract", device, queries[0], choices, **options, score_cutoff=cutoff, limit=limit)
    agree("extractOne", device, queries[0], choices, **options, score_cutoff=cutoff)
    agree("extract_iter", device, queries[0], choices, **options, score_cutoff=cutoff)


@every_scorer
@given(st.data())
def test_matcher(device, name, data):
    queries, choices, options, cutoff = case(data, name)
    queries, others = data.draw(st.sampled_from([(queries, False), (None, False), (None, True)]))
    k = data.draw(st.integers(0, 20))
    for ask in [
        lambda matcher: matcher.all(queries, score_cutoff=cutoff),
        lambda matcher: matcher.topk(queries, k, score_cutoff=cutoff, exclude_self=others),
        lambda matcher: matcher.best(queries, score_cutoff=cutoff, exclude_self=others),
        lambda matcher: matcher.within(queries, score_cutoff=cutoff, exclude_self=others),
    ]:
        expected = outcome(lambda ask=ask: ask(theirs.Matcher(choices, **options)))
        assert (
            outcome(lambda ask=ask: ask(process.Matcher(choices, **options, device=device)))
            == expected
        )


@every_scorer
@given(st.data())
def test_our_scorers_on_one_pair(name, data):
    queries, choices, options, cutoff = case(data, name)
    options = {
        "processor": options["processor"],
        "score_cutoff": cutoff,
        **(options.get("scorer_kwargs") or {}),
    }
    for choice in choices:
        expected = outcome(functools.partial(find(rapidfuzz, name), queries[0], choice, **options))
        assert (
            outcome(functools.partial(find(warpwright, name), queries[0], choice, **options))
            == expected
        )


@pytest.mark.parametrize(
    ("name", "cutoff"),
    [
        ("fuzz.ratio", 79.99),
        ("fuzz.WRatio", 30.01),
        ("distance.Levenshtein.normalized_distance", 0.25),
    ],
)
def test_a_matrix_of_many_blocks(device, name, cutoff):
    rng = random.Random(1)
    names = [
        "".join(rng.choices("abcde ", k=rng.randint(0, 9))) if i % 97 else None for i in range(1500)
    ]
    options = {"scorer": find(rapidfuzz, name), "score_cutoff": cutoff, "workers": -1}
    expected = theirs.cdist(names, names[:700], **options)
    assert np.array_equal(process.cdist(names, names[:700], **options, device=device), expected)


@pytest.mark.parametrize("exclude_self", [False, True])
def test_a_join_whose_rows_several_threads_fill(device, exclude_self):
    rng = random.Random(2)
    names = ["".join(rng.choices("abcdefgh", k=5)) if i % 97 else None for i in range(13_000)]
    names[4000:8500] = [None] * 4500
    options = {"score_cutoff": 90, "exclude_self": exclude_self, "workers": -1}
    expected = theirs.Matcher(names, rapidfuzz.fuzz.ratio).within(**options)
    found = process.Matcher(names, warpwright.fuzz.ratio, device=device).within(**options)
    assert len(found.indices) > 1000 and outcome(lambda: found) == outcome(lambda: expected)


def test_more_ties_than_best_first_asks_for(device):
    choices = ["ab"] * 50 + ["b", None] * 20 + ["abc"]
    expected = theirs.Matcher(choices, rapidfuzz.fuzz.ratio).best(exclude_self=True)
    found = process.Matcher(choices, warpwright.fuzz.ratio, device=device).best(exclude_self=True)
    assert outcome(lambda: found) == outcome(lambda: expected)
    assert outcome(lambda: found.query_indices) == outcome(lambda: expected.query_indices)
    assert outcome(lambda: found.matches(-1)[0]) == outcome(lambda: expected.matches(-1)[0])


@pytest.mark.parametrize("call", ["cdist", "cpdist", "extract", "extractOne", "extract_iter"])
def test_signatures(call):
    def defaults(function):
        parameters = inspect.signature(function).parameters.values()
        return [
            (one.name, one.kind, getattr(one.default, "__name__", one.default))
            for one in parameters
        ]

    expected = defaults(getattr(pytest.importorskip("rapidfuzz.process_py"), call))
    assert defaults(getattr(process, call))[: len(expected)] == expected


@pytest.mark.parametrize(
    "options",
    [
        {"score_cutoff": 101},
        {"score_cutoff": -1},
        {"score_cutoff": float("nan")},
        {"score_cutoff": "80"},
        {"score_hint": 200},
        {"dtype": np.float16},
        {"dtype": np.int8, "score_multiplier": 1e300},
        {"workers": 1.5},
        {"scorer_kwargs": {"weights": (1, 1, 1)}},
        {"processor": lambda _: None},
        {"processor": str.upper},
        {"scorer": rapidfuzz.distance.Levenshtein.distance, "score_cutoff": -1},
        {"scorer": rapidfuzz.distance.Levenshtein.distance, "scorer_kwargs": {"weights": (1, 1)}},
        {
            "scorer": rapidfuzz.distance.Levenshtein.distance,
            "scorer_kwargs": {"weights": (-1, 1, 1)},
        },
        {"scorer": rapidfuzz.distance.Hamming.distance, "scorer_kwargs": {"pad": False}},
        {"scorer": rapidfuzz.distance.Levenshtein.distance, "score_cutoff": 1.5},
        {"scorer": rapidfuzz.distance.Levenshtein.distance, "score_cutoff": 2**63},
        {
            "scorer": rapidfuzz.distance.JaroWinkler.similarity,
            "scorer_kwargs": {"prefix_weight": 2},
        },
        {"out": np.zeros((2, 2), np.int16)},
        {"out": np.zeros((2, 3))},
        {"out": np.zeros((2, 2)), "dtype": np.float32},
        {"out": np.zeros((2, 4))[:, ::2]},
        {"out": [[0, 0], [0, 0]]},
    ],
)
def test_odd_options(options):
    agree("cdist", "cpu", ["ab", "b"], ["Ab", "abc"], **options)


def test_pandas_series_give_their_labels(device):
    pd = pytest.importorskip("pandas")
    for dtype in [object, "string", "category", None]:
        choices = pd.Series(["new york", None, "york", "Newark", "york"], [7, 5, 5, 3, 1], dtype)
        agree("extract", device, "new york", choices)
        agree("extract_iter", device, "new york", choices)
        agree("cdist", device, choices, choices[::-1])
        assert process.Matcher(choices, rapidfuzz.fuzz.ratio).keys == (7, 5, 5, 3, 1)


@pytest.mark.parametrize("name", ["default_process", "default_process_with_marks"])
def test_the_processors_on_the_alphabets_of_europe_and_india(name):
    characters = "".join(map(chr, [*range(0x530), *range(0x900, 0x97F), 0x200D, 0x915, 0x200C]))
    expected = getattr(rapidfuzz.utils, name)(characters)
    assert getattr(warpwright.utils, name)(characters) == expected


def test_hamming_without_padding(device):
    options = {"scorer": rapidfuzz.distance.Hamming.normalized_distance}
    options["scorer_kwargs"] = {"pad": False}
    agree("cdist", device, ["ab", None, "bb"], ["aa", "ab"], **options)
    agree("cpdist", device, ["ab", "é", "a"], ["aa", "e", None], **options)
    agree("cpdist", device, ["ab", "b"], ["aa", "ab"], **options)
