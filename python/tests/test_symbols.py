"""What counts as a sequence, as the same symbol, as a word, and as a duplicate."""

import decimal
import fractions
import itertools

import numpy as np
import pytest
from warpwright import fuzz, process, utils
from warpwright.distance import Hamming, Levenshtein

WORD_SCORERS = [fuzz.WRatio, fuzz.token_sort_ratio, fuzz.partial_token_set_ratio]


def test_two_symbols_are_equal_exactly_if_their_values_are(device):
    modulus = 2**61 - 1
    values = [-1, -2, np.int64(-1), np.int8(-2), -1.0, 0, modulus, 5, 5 + modulus, 5.0, True, 1]
    values += [2**64 - 1, np.uint64(2**64 - 1), 2**64, 2**100, 0.5, 2**60, fractions.Fraction(1, 2)]
    values += [decimal.Decimal(5), "", "ab", "ba", (1, -1), (1, -2), 0x110000, 0x110001, 0xD800]
    exact = [value.item() if isinstance(value, np.generic) else value for value in values]
    expected = [[int(a != b) for b in exact] for a in exact]
    items = [[value] for value in values]
    options = {"scorer": Levenshtein.distance, "device": device}
    assert process.cdist(items, list(items), **options).tolist() == expected
    matcher = process.Matcher(items[::2], **options)
    assert matcher.all(items).tolist() == [row[::2] for row in expected]
    assert matcher.all(items[::-1]).tolist() == [row[::2] for row in expected[::-1]]


def test_arrays_of_any_integer_type_are_compared_by_value():
    assert Levenshtein.distance(np.array([-1, 7]), np.array([2**64 - 1, 7], np.uint64)) == 1
    assert Levenshtein.distance(np.array([-1, 7], np.int8), [-1, 7]) == 0
    torch = pytest.importorskip("torch")
    assert Levenshtein.distance(list(torch.tensor([3, 2**40])), [3, 2**40]) == 0


def test_a_record_is_no_sequence():
    pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
    record = {"name": "Ann"}
    fields = np.array([("Ann", 1)], [("name", "U3"), ("id", "i4")])
    for item in [record, record.keys(), {"A", "n"}, pd.DataFrame([record]), fields[0]]:
        with pytest.raises(TypeError, match="a string or another sequence"):
            fuzz.ratio(item, "name")
    for column in [pa.array([record]), pa.chunked_array([[record]]), pd.Series([record]), fields]:
        with pytest.raises(TypeError, match="a string or another sequence"):
            process.cdist(column, ["name"])


@pytest.mark.parametrize("lone", ["banana", b"banana"])
def test_a_lone_string_is_no_collection_for_our_own_calls(lone):
    for call in [process.groups, process.keep_first]:
        with pytest.raises(TypeError, match="put one string in a list"):
            call(lone, score_cutoff=90)
    with pytest.raises(TypeError, match="put one string in a list"):
        process.rouge_l(lone, lone)


@pytest.mark.parametrize("processor", [None, utils.default_process, str.lower])
def test_text_from_arrow_is_validated(processor):
    pa = pytest.importorskip("pyarrow")
    bad = pa.array([b"fine", b"a long name, Jos\xe9"]).view(pa.string())
    view = bad.view(pa.binary()).cast(pa.binary_view()).view(pa.string_view())
    for array in [bad, view, pa.DictionaryArray.from_arrays([1, 0], bad)]:
        with pytest.raises(ValueError, match="(?i)utf-?8"):
            process.cdist(pa.chunked_array([array]), ["x"], processor=processor)


def test_positions_do_not_go_through_labels():
    pd = pytest.importorskip("pandas")
    assert process.subsequence(pd.Series([1, 2, 3], index=[2, 1, 0]), [1, 2]).symbols == [1, 2]
    texts = pd.Series(["a b", "c"], index=[1, 0])
    assert process.rouge_l(texts, {"x": "a b", "y": "d"}).recall.tolist() == [1, 0]


@pytest.mark.parametrize("scorer", WORD_SCORERS)
def test_word_scorers_refuse_tokens(scorer):
    for tokens in [[9, 10, 11, 500], np.array([32, 7]), ["new", "york"]]:
        with pytest.raises(ValueError, match="tokens have no white space"):
            process.extractOne(tokens, [tokens], scorer=scorer)
    assert scorer(list("b a"), "a b") == scorer("b a", "a b")


def test_word_scorers_do_not_split_a_character_of_utf8(device):
    whole, split = "zàa".encode(), b"a z\xc3"
    scores = process.cdist([whole], [split], scorer=fuzz.token_sort_ratio, device=device)
    assert scores.tolist() == [[50]]
    assert fuzz.token_sort_ratio(bytearray(b"b a"), "a b") == 100
    with pytest.raises(ValueError, match="item 1 of queries is bytes among strings"):
        process.cdist(["text", whole], [split], scorer=fuzz.token_sort_ratio)


def test_an_exact_tie_passes_and_is_reported_at_the_cutoff(device):
    a, b, options = "abcde", "avwxy", {"score_cutoff": 20, "device": device}
    assert fuzz.ratio(a, b) < fuzz.ratio(a, b, score_cutoff=20) == 20
    assert Hamming.normalized_similarity(a, b, score_cutoff=0.2) == 0.2
    assert process.cdist([a], [b], dtype=np.float64, **options).tolist() == [[20]]
    assert process.cpdist([a], [b], dtype=np.float64, **options).tolist() == [20]
    assert process.extractOne(a, [b], **options) == next(process.extract_iter(a, [b], **options))
    assert process.extractOne(a, [b], **options) == (b, 20, 0)
    assert process.keep_first([a, b], **options).tolist() == [0]
    matcher = process.Matcher([a, b], fuzz.ratio, device=device)
    assert matcher.within(score_cutoff=20, exclude_self=True).scores.tolist() == [20, 20]


def test_blank_records_match_nothing(device):
    names = ["🙂", "???", "fine", "", None, " ", "Fine!"]
    options = {"processor": utils.default_process, "device": device}
    assert process.keep_first(names, score_cutoff=90, **options).tolist() == [0, 1, 2, 3, 4, 5]
    options |= {"scorer": Levenshtein.distance, "score_cutoff": 9}
    assert process.groups(names, **options).tolist() == [0, 1, 2, 3, 4, 5, 2]


@pytest.mark.parametrize("call", [process.groups, process.keep_first])
def test_a_cutoff_on_the_wrong_scale_is_refused(call):
    with pytest.raises(ValueError, match="pass 90"):
        call(["apple", "banana"], score_cutoff=0.9)
    with pytest.raises(TypeError):
        call(["apple", "banana"], score_cutoff=None)


def test_rouge_keeps_every_script_unless_asked_for_rouge_scores_tokens():
    texts = ["Добрый день", "हिंदी भाषा", "naïve"], ["добрый вечер", "हिंदी", "na ve"]
    assert process.rouge_l(*texts).precision.tolist() == [0.5, 0.5, 0]
    exact = process.rouge_l(*texts, processor=utils.rouge_score_tokens)
    assert exact.precision.tolist() == [0, 0, 1]


def test_our_scorers_work_inside_rapidfuzzs_calls():
    rapidfuzz = pytest.importorskip("rapidfuzz")
    choices = ["zzzzzzzzz", "kitten", "sitting", "kit"]
    forms = ["distance", "similarity", "normalized_distance", "normalized_similarity"]
    for form, weights in itertools.product(forms, [(1, 1, 1), (1, 3, 2)]):
        ours, theirs = (
            {"scorer": getattr(metric, form), "scorer_kwargs": {"weights": weights}}
            for metric in (Levenshtein, rapidfuzz.distance.Levenshtein)
        )
        for call in [rapidfuzz.process.extractOne, rapidfuzz.process.extract]:
            assert call("kitten", choices, **ours) == call("kitten", choices, **theirs)
        a, b = (rapidfuzz.process.cdist(choices, choices, **one) for one in (ours, theirs))
        assert a.dtype == b.dtype and np.array_equal(a, b)
    assert rapidfuzz.process.extractOne("kitten", choices, scorer=fuzz.WRatio)[2] == 1


def test_times_are_compared_by_value_and_text_is_blank_beside_tokens():
    days = [np.array(["2020-01-01"], unit) for unit in ["M8[ns]", "M8[s]"]]
    assert Levenshtein.distance(np.array([5], "M8[ns]"), [5]) == 1
    if np.lib.NumpyVersion(np.__version__) >= "2.2.0":
        assert Levenshtein.distance(*days) == 0
    assert process.groups([" ", " ", [1, 2]], score_cutoff=90).tolist() == [0, 1, 2]


def test_bytes_have_no_words_for_rouge():
    with pytest.raises(TypeError, match="decode"):
        process.rouge_l([b"the cat"], [b"cat the"])
