"""A plugin for pytest that puts our calls into RapidFuzz's own tests. `cargo xtask rapidfuzz` uses it.

Those tests compare RapidFuzz's compiled modules with its pure Python. Ours replace all that is compiled.
"""

import re
import sys

import pytest
import rapidfuzz
import warpwright
from rapidfuzz import fuzz_cpp, process_cpp, utils_cpp
from rapidfuzz.distance import _initialize_cpp, metrics_cpp

# The tests that fail, by patterns of their names, under what we do otherwise.
DIFFERENCES = {
    "a pair whose exact score reaches the cutoff passes, though its rounded score does not": [
        r"test_at_exact_score_cutoff",
        r"test_scorer_at_exact_score_cutoff.*fuzz_cpp",
        r"test_matcher_length_bound.distance-scorer_kwargs11",
    ],
    "a word scorer refuses ids, some of which it would take for spaces": [
        r"test_token_(hashes|float)",
        r"test_mixed_byte_tokens.other1",
        r"test_(sequence_scores|zero_is_not_empty).*WRatio",
        r"test_sequence_consumers.*WRatio(?!.*process_py)",
    ],
    "it asks for a private attribute": [r"test_default_process_with_marks_is_native"],
}


def counterparts():
    """Yield each compiled object of RapidFuzz with ours."""
    wider = [module for name, module in sys.modules.items() if name.endswith("_cpp_x86_64_v3")]
    for theirs, ours, names in [
        (process_cpp, warpwright.process, process_cpp.__all__),
        (utils_cpp, warpwright.utils, rapidfuzz.utils.__all__),
        (_initialize_cpp, warpwright.distance, rapidfuzz.distance.__all__),
        *((module, warpwright.fuzz, rapidfuzz.fuzz.__all__) for module in [fuzz_cpp, *wider]),
    ]:
        yield from ((getattr(theirs, n), getattr(ours, n)) for n in names if hasattr(theirs, n))
    for metric in rapidfuzz.distance.__all__:
        for name in getattr(getattr(rapidfuzz.distance, metric), "__all__", []):
            for module in [metrics_cpp, *wider]:
                for spelling, theirs in vars(module).items():
                    if spelling.replace("_", "") == (metric + name).replace("_", "").lower():
                        yield theirs, getattr(getattr(warpwright.distance, metric), name)


def pytest_configure(config):
    replacements = {}
    for theirs, ours in counterparts():
        replacements[id(theirs)] = theirs, ours
        # The tests ask that all versions of a scorer look alike, and borrow capsules from them.
        if hasattr(theirs, "_RF_Scorer"):
            ours.__doc__, ours._RF_Scorer = theirs.__doc__, theirs._RF_Scorer
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "rapidfuzz":
            for attribute, value in list(vars(module).items()):
                if id(value) in replacements:
                    setattr(module, attribute, replacements[id(value)][1])
    assert rapidfuzz.fuzz.ratio is warpwright.fuzz.ratio
    assert rapidfuzz.distance.OSA.distance is warpwright.distance.OSA.distance


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, patterns in DIFFERENCES.items():
            if any(re.search(pattern, item.nodeid) for pattern in patterns):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.fixture(autouse=True)
def errors_in_any_words(monkeypatch):
    """An error must be of the same class as RapidFuzz's, but may be worded otherwise."""
    raises = pytest.raises
    monkeypatch.setattr(pytest, "raises", lambda *given, match=None, **rest: raises(*given, **rest))

    def are_alike(one, other):
        return type(one) is type(other) if isinstance(one, Exception) else str(one) == str(other)

    if common := sys.modules.get("tests.common"):
        monkeypatch.setattr(common, "compare_exceptions", are_alike)
