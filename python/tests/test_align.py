"""Alignments, edit operations, error rates and pattern search."""

import re

import jiwer
import numpy as np
import pytest
import rapidfuzz
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from warpwright import distance, fuzz, process
from warpwright.distance import Indel, Levenshtein

TEXT = st.text("abcé𝄞 ", max_size=90)
PAIRS = st.lists(st.tuples(TEXT, TEXT), max_size=8)
WORDS = st.lists(st.sampled_from(["the", "cat", "Cat", "sat.", "on", "a"]), max_size=9).map(
    " ".join
)
SUMMARY = st.lists(WORDS, max_size=4).map("\n".join)
WITH_EDITS = ["DamerauLevenshtein", "Hamming", "Indel", "LCSseq", "Levenshtein", "OSA"]


def edits_in(cigar, a, b):
    """The edits of a CIGAR, after checking that it describes the pair."""
    i = j = edits = 0
    for count, kind in re.findall(r"(\d+)([=XID])", cigar):
        for _ in range(int(count)):
            assert kind in "ID" or (a[i] == b[j]) == (kind == "=")
            i += kind != "I"
            j += kind != "D"
            edits += kind != "="
    assert (i, j) == (len(a), len(b))
    return edits


@pytest.mark.parametrize("name", ["Levenshtein", "Indel"])
@given(pairs=PAIRS)
def test_alignments_are_minimal(device, name, pairs):
    a, b = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    aligned = process.align(a, b, scorer=getattr(distance, name).distance, device=device)
    least = [getattr(rapidfuzz.distance, name).distance(*pair) for pair in pairs]
    assert aligned.distances.tolist() == least
    assert [edits_in(*one) for one in zip(aligned.cigars, a, b, strict=True)] == least
    assert [aligned.editops(i).apply(*pair) for i, pair in enumerate(pairs)] == b


def test_a_long_pair_is_aligned(device):
    a = "".join(np.random.default_rng(1).choice(list("ACGT"), 30_000))
    b = a[:100] + a[103:20_000] + "N" + a[20_001:]
    aligned = process.align(a, b, device=device)
    assert edits_in(aligned.cigars[0], a, b) == aligned.distances[0] == 4
    assert Levenshtein.editops(a, b).apply(a, b) == b


def test_what_cannot_be_aligned_is_refused():
    with pytest.raises(ValueError, match="a has 2 items and b has 1"):
        process.align(["a", "b"], ["a"])
    with pytest.raises(ValueError, match="item 1 of b"):
        process.align(["a", "b"], ["a", None])
    with pytest.raises(ValueError, match="keys"):
        process.word_error_rate({1: "a", 2: "b"}, {2: "b", 1: "a"})
    with pytest.raises(ValueError, match="Levenshtein"):
        process.align(["a"], ["a"], scorer=fuzz.WRatio)


@pytest.mark.parametrize("name", WITH_EDITS)
@given(a=TEXT, b=TEXT)
def test_edit_operations_are_rapidfuzzs(name, a, b):
    ours, theirs = getattr(distance, name), getattr(rapidfuzz.distance, name)
    assert ours.editops(a, b).as_list() == theirs.editops(a, b).as_list()
    assert ours.opcodes(a, b).as_list() == theirs.opcodes(a, b).as_list()


@given(a=TEXT, b=TEXT)
def test_local_matches_are_rapidfuzzs(a, b):
    theirs = rapidfuzz.fuzz.partial_ratio_alignment(a, b)
    assert tuple(fuzz.partial_ratio_alignment(a, b)) == tuple(theirs)
    theirs = rapidfuzz.distance.SmithWaterman.alignment(a, b)
    assert tuple(distance.SmithWaterman.alignment(a, b)) == tuple(theirs)


def test_lists_of_lines_have_edits():
    assert Indel.editops(["one", "two"], ["two"]).as_list() == [("delete", 0, 0)]


@given(pairs=st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=6))
def test_error_rates_are_jiwers(device, pairs):
    said, heard = map(list, zip(*pairs, strict=True))
    for ours, theirs, rate in [
        (process.word_error_rate, jiwer.process_words, "wer"),
        (process.character_error_rate, jiwer.process_characters, "cer"),
    ]:
        found, expected = ours(said, heard, device=device), theirs(said, heard)
        assert found.rate == getattr(expected, rate)
        for count in ["hits", "substitutions", "insertions", "deletions"]:
            assert getattr(found, count) == getattr(expected, count)


@given(candidate=SUMMARY, reference=SUMMARY)
def test_rouge_lsum_is_rouge_scores(candidate, reference):
    expected = RougeScorer(["rougeLsum"]).score(reference, candidate)["rougeLsum"]
    found = process.rouge_lsum([candidate], [reference])
    assert [column[0] for column in found] == pytest.approx(list(expected))


def test_hits_have_their_places(device):
    texts = ["CCGATTTACACC", None, "tgtaatcgg", "GATNACA"]
    options = {"iupac": True, "both_strands": True, "cigars": True, "device": device}
    hits = process.find("GATTACA", texts, max_edits=1, **options)
    columns = hits.texts, hits.starts, hits.ends, hits.distances, hits.strands, hits.cigars
    assert list(zip(*columns, strict=True)) == [
        (0, 2, 10, 1, 1, "4=1D3="),
        (2, 0, 7, 0, -1, "7="),
        (3, 0, 7, 0, 1, "7="),
    ]
    assert hits.patterns.tolist() == [0, 0, 0]


def test_the_best_hit_alone(device):
    text = "a quick brown fox and a quack brown fox"
    assert len(process.find(["quack brown"], [text], max_edits=1, device=device)) == 2
    best = process.find(["quack brown"], [text], max_edits=1, best_only=True, device=device)
    assert (best.starts.tolist(), best.distances.tolist()) == ([24], [0])


def test_a_search_that_would_match_everywhere_is_refused():
    with pytest.raises(ValueError, match="pattern 1"):
        process.find(["ACGT", "AC"], ["ACGT"], max_edits=2)
