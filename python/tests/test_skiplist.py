"""The map and the set, on each library's arrays."""

import datetime
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warpwright import Op, SkipMap, SkipSet

DTYPES = ["int32", "int64", "uint32", "uint64", "float32", "float64"]


@given(
    st.sampled_from(DTYPES),
    st.sampled_from(DTYPES),
    st.lists(st.tuples(st.sampled_from(Op), st.integers(0, 12), st.integers(0, 99))),
)
def test_a_history_agrees_with_a_dict(device, convert, key_dtype, value_dtype, steps):
    ops, keys, values = np.array(steps, int).reshape(-1, 3).T
    ops, keys, values = (
        convert(ops),
        convert(keys.astype(key_dtype)),
        convert(values.astype(value_dtype)),
    )
    held, seen = {}, []
    for op, key, value in steps:
        seen.append((key in held, held.get(key, 0) if op == Op.GET else 0))
        if op == Op.INSERT:
            held[key] = value
        elif op == Op.REMOVE:
            held.pop(key, None)
    ordered = SkipMap(key_dtype=keys.dtype, value_dtype=values.dtype, device=device)
    found, before = ordered.apply(ops, keys, values)
    assert (type(before), before.dtype, before.device) == (
        type(values),
        values.dtype,
        values.device,
    )
    assert list(zip(found.tolist(), before.tolist(), strict=True)) == seen
    assert list(
        zip(*(column.tolist() for column in ordered.items(like=keys)), strict=True)
    ) == sorted(held.items())
    assert ordered.get(keys).values.tolist() == [held.get(step[1], 0) for step in steps]
    members = SkipSet(key_dtype=key_dtype, device=device)
    assert members.apply(ops, keys).tolist() == found.tolist()
    assert (members.keys().tolist(), len(members)) == (sorted(held), len(held))


def test_ranges_merges_and_removal(device, convert):
    def of(*numbers):
        return convert(np.array(numbers))

    counts = SkipMap(device=device)
    assert counts.insert(of(5, 1, 5, 9, 5), of(1, 1, 1, 1, 1), merge="add") == 3
    offsets, keys, values = counts.range(
        of(0, 9), of(9, 9), include_end=True, limit=2, descending=True
    )
    assert (offsets.tolist(), keys.tolist(), values.tolist()) == ([0, 2, 3], [9, 5, 9], [1, 3, 1])
    assert counts.range_count(of(1), of(9)).tolist() == [2]
    assert counts.successor(of(5, 9), inclusive=False).keys.tolist() == [9, 0]
    twin = counts.copy()
    assert (counts.remove_range(of(0), of(6)), counts.remove(of(9, 10)), len(counts)) == (2, 1, 0)
    assert pickle.loads(pickle.dumps(twin)).contains(of(5, 0, 6, 0)[::2]).tolist() == [True, False]
    twin.clear()
    assert 5 not in twin


@pytest.mark.parametrize("direction", ["backward", "forward"])
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_an_as_of_join_equals_pandas(device, direction, exact, zone):
    pd, rng = pytest.importorskip("pandas"), np.random.default_rng(1)

    def times(count):
        return pd.Series(
            np.sort(rng.integers(0, 5000, count)).astype("datetime64[s]")
        ).dt.tz_localize(zone)

    quotes, trades = (
        pd.DataFrame({"time": times(2000), "price": rng.random(2000)}),
        pd.DataFrame({"time": times(9000)}),
    )
    expected = pd.merge_asof(
        trades, quotes, on="time", direction=direction, allow_exact_matches=exact
    )
    prices = SkipMap(key_dtype="datetime64[ns]", value_dtype=float, device=device)
    prices.insert(quotes.time, quotes.price, merge="replace" if direction == "backward" else "keep")
    near = (prices.predecessor if direction == "backward" else prices.successor)(
        trades.time, inclusive=exact
    )
    assert near.keys.dtype == "datetime64[ns]"
    assert np.array_equal(np.where(near.found, near.values, np.nan), expected.price, equal_nan=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: SkipSet([1]).contains([2, 1.5]), ValueError, "item 1 of keys is 1.5"),
        (
            lambda: SkipSet(key_dtype="uint64").insert(np.array([-1])),
            ValueError,
            "item 0 of keys is -1",
        ),
        (lambda: SkipSet().insert(np.array([2**63], "uint64")), ValueError, "cannot hold"),
        (lambda: SkipSet([0.0, float("nan")]), ValueError, "item 1 of keys is NaN"),
        (lambda: SkipSet([-1, 2**63]), ValueError, "64 bits"),
        (lambda: SkipSet(["a"]), TypeError, "keys must be int32"),
        (lambda: SkipSet().insert(["1"]), TypeError, "must be of type int64"),
        (lambda: SkipSet().insert([[1], 2]), ValueError, "rows of keys differ"),
        (lambda: SkipSet(np.array(["NaT"], "datetime64[s]")), ValueError, "NaT"),
        (lambda: SkipSet().apply([3], [1]), ValueError, "operation 0 is 3"),
        (lambda: SkipMap([1, 2], [1]), ValueError, "expected 2 values"),
        (lambda: SkipMap().insert([1], [1], merge="sum"), ValueError, "keep, add, min, max"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_keys_mean_what_they_do_in_python(device, convert):
    assert SkipSet([2**63 + 1, 2**63 + 2, 1], device=device).keys().tolist() == [
        1,
        2**63 + 1,
        2**63 + 2,
    ]
    assert SkipSet([0.0], device=device).contains(convert(np.array([-0.0]))).tolist() == [True]
    noon = datetime.datetime(2020, 1, 1, 12)
    zone = datetime.timezone(datetime.timedelta(hours=1))
    assert noon.replace(hour=13, tzinfo=zone) in SkipSet(
        [noon.replace(tzinfo=datetime.UTC)], device=device
    )


def test_work_on_a_side_stream_is_waited_for(gpu):
    torch = pytest.importorskip("torch")
    keys = torch.arange(1 << 20, device=gpu)
    ordered = SkipMap(keys, keys * 3)
    with torch.cuda.stream(torch.cuda.Stream()):
        asked = torch.zeros_like(keys)
        torch.cuda._sleep(200_000_000)
        asked += keys
        values = ordered.get(asked).values
        # The sum is still queued when its input is let go of, and another result needs such memory.
        torch.cuda._sleep(200_000_000)
        total = values.sum()
        del values
        other = ordered.get(np.zeros(1 << 20, np.int64))
        assert (total.item(), other.values.max()) == (3 * keys.sum().item(), 0)


def test_cupy_on_a_side_stream(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        keys = cupy.sort(cupy.random.default_rng(1).integers(0, 1 << 62, 1 << 24))
        members = SkipSet(keys)
        assert members.device == "cuda:0" and bool(
            (members.keys(like=keys) == cupy.unique(keys)).all()
        )
    with pytest.raises(ValueError, match="another device"):
        SkipSet(device="cpu").insert(keys)
