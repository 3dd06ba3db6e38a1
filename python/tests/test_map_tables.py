"""Keys of two parts, as-of joins, row numbers and ranks."""

import bisect
import datetime
import math
import pickle
import uuid

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warpwright import Op, SkipMap, SkipSet

DTYPES = st.sampled_from(["int32", "int64", "uint32", "uint64", "float32", "float64"])
PAIRS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)))
BOUND = st.sampled_from([-math.inf, -1, 0, 1, 1.5, 3, 9, 2.0**70, math.inf])


def pairs(keys):
    return list(zip(*(part.tolist() for part in keys), strict=True))


def columns(rows, dtypes=(int, int)):
    return tuple(np.array([row[i] for row in rows], dtypes[i]) for i in (0, 1))


@given(st.tuples(DTYPES, DTYPES), PAIRS, PAIRS)
def test_two_parts_agree_with_a_dict(device, convert, dtypes, stored, asked):
    keys, queries = (tuple(map(convert, columns(rows, dtypes))) for rows in (stored, asked))
    held = {key: index for index, key in enumerate(stored)}
    table = SkipMap(keys, np.arange(len(stored)), device=device)
    assert table.key_dtype == dtypes
    entries = table.items(like=keys)
    assert [part.dtype for part in entries.keys] == [part.dtype for part in keys]
    assert dict(zip(pairs(entries.keys), entries.values.tolist(), strict=True)) == held
    assert pairs(entries.keys) == sorted(held)
    assert table.get(queries).values.tolist() == [held.get(key, 0) for key in asked]
    assert table.apply(Op.GET, queries, 0).found.tolist() == [key in held for key in asked]
    assert table.remove(queries) == len(set(asked) & set(held))
    assert pairs(pickle.loads(pickle.dumps(table)).items().keys) == sorted(set(held) - set(asked))


@given(st.tuples(DTYPES, DTYPES), PAIRS, st.lists(st.tuples(BOUND, BOUND)), st.booleans())
def test_ordered_queries_may_lie_between_keys(device, dtypes, stored, asked, inclusive):
    held = sorted(set(stored))
    members = SkipSet(columns(stored, dtypes), device=device)
    queries = columns(asked, (float, float))
    below = [bisect.bisect_left(held, key) for key in asked]
    up_to = [bisect.bisect_right(held, key) for key in asked]
    ranks = up_to if inclusive else below
    assert members.rank(queries, inclusive=inclusive).tolist() == ranks
    assert members.range_count(None, queries, include_end=inclusive).tolist() == ranks
    assert members.range_count(queries).tolist() == [len(held) - rank for rank in below]
    padded = [*held, (0, 0)]
    before = members.predecessor(queries, inclusive=inclusive)
    assert pairs(before.keys) == [padded[rank - 1] for rank in ranks]
    after = members.successor(queries, inclusive=not inclusive)
    assert (
        pairs(after.keys) == pairs(members.select(ranks).keys) == [padded[rank] for rank in ranks]
    )


@pytest.mark.parametrize("direction", ["backward", "forward", "nearest"])
@pytest.mark.parametrize("inclusive", [True, False])
@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [
        ("int64", None),
        ("int32", 0),
        ("uint64", 7),
        ("float64", 2.5),
        ("float32", 3.0),
        ("datetime64[ms]", datetime.timedelta(milliseconds=4)),
    ],
)
def test_asof_equals_pandas(device, direction, inclusive, dtype, tolerance):
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(1)

    def frame(rows):
        times = np.sort(rng.integers(0, 400, rows)).astype(dtype)
        return pd.DataFrame({"symbol": rng.integers(-3, 9, rows), "time": times})

    trades = frame(900)
    for by, key in [("symbol", lambda of: (of.symbol, of.time)), (None, lambda of: of.time)]:
        quotes = frame(300).drop_duplicates([by or "time", "time"])
        quotes["row"] = np.arange(1, len(quotes) + 1)
        options = {"direction": direction, "tolerance": tolerance}
        expected = pd.merge_asof(
            trades, quotes, on="time", by=by, allow_exact_matches=inclusive, **options
        )
        table = SkipMap(key(quotes), quotes.row, device=device)
        matches = table.asof(key(trades), inclusive=inclusive, **options)
        assert matches.found.tolist() == expected.row.notna().tolist()
        assert matches.values.tolist() == expected.row.fillna(0).tolist()


def test_a_tolerance_may_be_finer_or_larger_than_the_keys(device):
    numbers = SkipSet([-(2**63), 10], device=device)
    found = [numbers.asof(12, tolerance=most).found for most in (1.99, 2.5, 2**70, math.inf)]
    assert found == [False, True, True, True]
    times = SkipSet(np.array([10], "datetime64[s]"), device=device)
    within = [np.timedelta64(1999, "ms"), np.timedelta64(1, "m"), math.inf]
    found = [times.asof(np.datetime64(12, "s"), tolerance=most).found for most in within]
    assert found == [False, True, True]


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_tolerance_may_exceed_the_signed_maximum(device, dtype):
    limits = np.iinfo(dtype)
    least = np.array([limits.min], dtype)
    distance = limits.max - 5 - limits.min
    for keys, query in [(least, limits.max - 5), (([1], least), (1, limits.max - 5))]:
        numbers = SkipSet(keys, device=device)
        found = [numbers.asof(query, tolerance=most).found for most in (distance - 1, distance)]
        assert found == [False, True]


def test_a_duration_may_exceed_the_signed_maximum(device):
    times = SkipSet(np.array(["1700-01-01"], "datetime64[ns]"), device=device)
    days = (np.datetime64("2200-01-01") - np.datetime64("1700-01-01")).astype(int)
    within = [np.timedelta64(days + extra, "D") for extra in (-1, 0, 10**6)]
    for tolerances in (within, [most.item() for most in within]):
        found = [times.asof(np.datetime64("2200"), tolerance=most).found for most in tolerances]
        assert found == [False, True, True]


@given(st.lists(st.lists(st.integers(-9, 9))))
def test_assign_numbers_keys_as_they_come(device, convert, batches):
    table = SkipMap(device=device)
    rows = {}
    for batch in batches:
        keys = convert(np.array(batch, np.int64))
        numbers = table.assign(keys)
        assert type(numbers) is type(keys)
        assert numbers.tolist() == [rows.setdefault(key, len(rows)) for key in batch]
    assert table.next_number == len(rows)


def test_uuids_are_keys_of_two_halves(device):
    ids = [
        uuid.UUID(int=number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128) for number in range(9)
    ]
    halves = np.frombuffer(b"".join(key.bytes for key in ids), ">u8").reshape(-1, 2)
    table = SkipMap(key_dtype=("uint64", "uint64"), device=device)
    assert table.assign(tuple(halves.T)).tolist() == list(range(9))
    assert [ids[row] for row in table.items().values] == sorted(ids)


def test_a_sliding_median_of_repeated_values(device):
    values = np.random.default_rng(2).integers(0, 9, 200).astype(float)
    window = SkipSet(key_dtype=("float64", "int64"), device=device)
    for end in range(25, 200, 10):
        rows = np.arange(end - 25, end)
        window.insert((values[rows], rows))
        assert window.select(12).keys[0] == np.median(values[rows])
        window.remove((values[rows[:10]], rows[:10]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: SkipSet(([1], [2], [3])), TypeError, "two parts, not of 3"),
        (lambda: SkipSet(key_dtype=("int64",)), TypeError, "two parts, not of 1"),
        (lambda: SkipSet(([1], [2])).contains([(1, 2)]), TypeError, "tuple of two arrays"),
        (lambda: SkipSet([1]).contains(([1], [2])), TypeError, "have one part"),
        (lambda: SkipSet(([1, 2], [2])), ValueError, r"expected 2 keys\[1\], but got 1"),
        (lambda: SkipSet(([1], [2])).insert(([1, 1.5], 2)), ValueError, r"1 of keys\[0\] is 1.5"),
        (lambda: SkipSet(([1], [math.nan])), ValueError, r"item 0 of keys\[1\] is NaN"),
        (lambda: SkipSet([1]).asof([1.5]), ValueError, "cannot hold exactly"),
        (
            lambda: SkipSet([1]).asof([1], direction="up"),
            ValueError,
            "backward, forward or nearest",
        ),
        (lambda: SkipSet([1]).asof([1], tolerance=-0.5), ValueError, "at least 0"),
        (lambda: SkipSet([1.0]).asof([1], tolerance=math.nan), ValueError, "at least 0"),
        (lambda: SkipSet([1]).asof([1], tolerance=[1]), ValueError, "must be a scalar"),
        (lambda: SkipSet([1]).asof([1], tolerance=np.timedelta64(1, "ns")), TypeError, "a number"),
        (lambda: SkipSet(key_dtype="M8[s]").asof([], tolerance=1), TypeError, "timedelta64"),
        (lambda: SkipSet([1]).select([0, -1]), ValueError, "item 1 of ranks is -1"),
        (lambda: SkipMap([1], [0.5]).assign([1]), TypeError, "integers, not float64"),
        (lambda: SkipMap([1], np.int32(2**31 - 1)).assign([2]), ValueError, "last row number"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_removed_row_is_not_given_out_with_or_without_a_checkpoint(device):
    rows = SkipMap([10, 20], [0, 7], device=device)
    rows.remove([20])
    restored = pickle.loads(pickle.dumps(rows))
    assert [table.assign([30]).tolist() for table in (rows, restored)] == [[8], [8]]
