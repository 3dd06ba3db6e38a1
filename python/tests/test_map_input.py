"""No key or value changes on its way into a map, and an ordered query may be any number."""

import array
import collections
import datetime as dt
import math
import threading
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warpwright import Op, SkipMap, SkipSet, _native

KEY_DTYPES = ["int32", "int64", "uint32", "uint64", "float32", "float64"]
BIG = 2**60 + 1

# Numbers around the ends of every type, and around where floats stop holding every integer.
EDGES = sorted(
    {
        sign * 2**power + step
        for sign in (1, -1)
        for power in (0, 7, 8, 15, 24, 31, 32, 53, 63, 64)
        for step in (-1, 0, 1)
    }
    | {sign * x for sign in (1, -1) for x in (0.1, 0.5, 2.5, 1e-300, 1e30, 1e300, math.inf)}
)


def held_by(dtype):
    """The edges that a type holds exactly."""
    if np.dtype(dtype).kind == "f":
        with np.errstate(over="ignore"):
            return [x for x in EDGES if float(np.dtype(dtype).type(float(x))) == x]
    return [
        x for x in EDGES if isinstance(x, int) and np.iinfo(dtype).min <= x <= np.iinfo(dtype).max
    ]


def check_ordered_queries(ordered, keys, queries, meant, as_key=lambda key: key):
    """`queries` stand for the exact numbers in `meant`, and `keys` are the sorted keys."""

    def found(near):
        return [
            as_key(key) if hit else None
            for hit, key in zip(near.found.tolist(), near.keys, strict=True)
        ]

    for inclusive in (True, False):
        below = [
            max((k for k in keys if k < q or inclusive and k == q), default=None) for q in meant
        ]
        above = [
            min((k for k in keys if k > q or inclusive and k == q), default=None) for q in meant
        ]
        assert found(ordered.predecessor(queries, inclusive=inclusive)) == below
        assert found(ordered.successor(queries, inclusive=inclusive)) == above
        for order in (range(len(meant)), range(len(meant) - 1, -1, -1)):
            ends = (
                [queries[i] for i in order] if isinstance(queries, list) else queries[list(order)]
            )
            counts = [
                sum(start <= k and (k < meant[i] or inclusive and k == meant[i]) for k in keys)
                for start, i in zip(meant, order, strict=True)
            ]
            assert ordered.range_count(queries, ends, include_end=inclusive).tolist() == counts


@pytest.mark.parametrize("given", [*KEY_DTYPES, "int8", "uint8", "int16", "float16"])
@pytest.mark.parametrize("dtype", KEY_DTYPES)
def test_numbers_of_any_type(device, convert, dtype, given):
    keys = held_by(dtype)
    numbers = held_by(given)
    ordered = SkipSet(np.array(keys, dtype), device=device)
    queries = convert(np.array(numbers, given))
    if given in ("uint32", "uint64") and not isinstance(queries, np.ndarray):
        # PyTorch cannot index such a tensor.
        queries = np.array(numbers, given)
    check_ordered_queries(ordered, keys, queries, numbers, lambda key: key.item())
    for number in numbers:
        one = convert(np.array([number], given))
        values = SkipMap(value_dtype=dtype, device=device)
        if number in keys:
            values.insert([0], one)
            assert (ordered.contains(one).tolist(), values.items().values.tolist()) == (
                [True],
                [number],
            )
            continue
        with pytest.raises(ValueError, match=f"item 0 of keys is .*{dtype} cannot hold"):
            ordered.insert(one)
        with pytest.raises(ValueError, match=f"item 0 of values is .*{dtype} cannot hold"):
            values.insert([0], one)
        assert (len(ordered), len(values)) == (len(keys), 0)


@pytest.mark.parametrize("dtype", KEY_DTYPES)
def test_pythons_own_numbers(device, dtype):
    keys = held_by(dtype)
    ordered = SkipSet(keys, key_dtype=dtype, device=device)
    assert ordered.keys().tolist() == keys
    finer = [Fraction(x) + Fraction(step, 10**400) for x in EDGES[1:-1] for step in (-1, 1)]
    queries = [*EDGES, *finer, 10**400, -(10**400), Decimal("0.1"), Decimal("-1e999999")]
    check_ordered_queries(ordered, keys, queries, queries, lambda key: key.item())


@pytest.mark.parametrize(
    "items",
    [
        [BIG, 2.0],
        [np.uint64(BIG), np.int64(2)],
        [Decimal(BIG), Fraction(4, 2)],
        [np.array(BIG), np.float32(2)],
        np.array([BIG, 2], object),
        np.array([BIG, 2], ">i8"),
        np.ma.masked_array([BIG, 2], [False, False]),
        collections.deque([BIG, 2.0]),
        array.array("q", [BIG, 2]),
    ],
)
def test_containers_keep_every_digit(items):
    ordered = SkipMap(items, items, key_dtype="int64", value_dtype="int64")
    assert [column.tolist() for column in ordered.items()] == [[2, BIG]] * 2


def arrow_columns(pa, items):
    yield pa.array(items)
    yield pa.array([7, *items])[1:]
    yield pa.chunked_array([items[:1], [], items[1:]], pa.int64())
    yield pa.array(items).dictionary_encode()
    yield pa.DictionaryArray.from_arrays(pa.array([2, 0], pa.int8()), [items[1], None, items[0]])
    yield pa.array([x and Decimal(x) for x in items], pa.decimal128(30, 2))


def pandas_columns(pd, items):
    yield pd.Series(items, dtype="Int64", index=[1, 0])
    yield pd.Series(items, dtype=object)
    yield pd.Index(items, dtype="UInt64")
    yield pd.array(items, dtype="Int64")
    yield pd.Series(items, dtype="Int64").astype("category")
    yield pd.Series(items, dtype="int64[pyarrow]")


def polars_columns(pl, items):
    yield pl.Series(items)
    yield pl.Series(items, dtype=pl.Int128)
    yield pl.concat([pl.Series([item], dtype=pl.UInt64) for item in items], rechunk=False)
    yield pl.Series(items).cast(pl.Decimal(30, 3))


@pytest.mark.parametrize(
    ("library", "columns"),
    [("pyarrow", arrow_columns), ("pandas", pandas_columns), ("polars", polars_columns)],
)
def test_columns_keep_their_digits_and_nulls(library, columns):
    pytest.importorskip("pyarrow")
    library = pytest.importorskip(library)
    for column in columns(library, [BIG, 2]):
        ordered = SkipMap([1, 2], column, value_dtype="int64")
        assert ordered.items().values.tolist() == [BIG, 2]
    for column in columns(library, [BIG, None]):
        with pytest.raises(ValueError, match="item 1 of values is missing"):
            SkipMap([1, 2], column)
        with pytest.raises(ValueError, match="item 1 of keys is missing"):
            SkipSet([1.0]).predecessor(column)


def test_other_columns():
    pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
    counts = SkipMap([1], [0])
    counts.insert([1, 1, 1], pa.array([False, True, False, True])[1:], merge="add")
    assert counts.get([1]).values.tolist() == [2]
    assert SkipSet(pa.chunked_array([], pa.timestamp("ms"))).key_dtype == "datetime64[ms]"
    assert np.isnan(SkipMap([1], pd.Series([np.nan])).items().values).tolist() == [True]
    periods = pd.Series(pd.period_range("2024", periods=2, freq="M"))
    for column in (pa.array(["1"]), pa.table({"a": [1]}), pa.array(periods), periods):
        with pytest.raises(TypeError):
            counts.contains(column)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: SkipSet(np.ma.masked_array([1, 2], [0, 1])), ValueError, "item 1 .* missing"),
        (lambda: SkipSet([1.0, np.ma.masked]), ValueError, "item 1 of keys is missing"),
        (lambda: SkipMap([1], [None], value_dtype=float), ValueError, "of values is missing"),
        (lambda: SkipSet([2**53 + 1, 0.5]), ValueError, "9007199254740993, which float64"),
        (lambda: SkipSet([1.0]).insert([Decimal("0.1")]), ValueError, "0.1, which float64"),
        (lambda: SkipSet([Decimal(1)]), TypeError, "pass key_dtype"),
        (lambda: SkipSet([1]).contains([2**64]), ValueError, "which int64 cannot"),
        (lambda: SkipSet([1]).contains([1j]), TypeError, "must be of type int64"),
        (lambda: SkipSet([1]).contains([np.timedelta64(1, "ns")]), TypeError, "of type int64"),
        (lambda: SkipSet([1]).successor([1.0, math.nan]), ValueError, "item 1 of keys is NaN"),
        (lambda: SkipSet([1]).range([0], [Decimal("NaN")]), ValueError, "item 0 of ends is NaN"),
        (lambda: SkipSet([1]).range([0.5], [1, 2]), ValueError, "expected 1 ends, but got 2"),
        (lambda: SkipMap([1], [math.nan], value_dtype=int), ValueError, "of values is NaN"),
        (lambda: SkipSet(key_dtype="datetime64"), TypeError, "needs a unit"),
        (lambda: SkipSet([dt.date.min]).contains([1]), TypeError, "of type datetime64"),
        (lambda: SkipSet([dt.date.min]).contains([dt.timedelta()]), TypeError, "of type datetime"),
        (lambda: SkipSet([dt.date.min]).insert([math.inf]), ValueError, "cannot hold"),
        (lambda: SkipSet([dt.timedelta.max]), ValueError, "cannot hold"),
        (lambda: SkipSet([dt.date.max, np.datetime64(1, "ns")]), ValueError, "item 0 .* cannot"),
        (lambda: SkipSet([dt.timedelta()]).successor(np.array([1], "m8[M]")), TypeError, "type"),
        (lambda: SkipMap([1], [dt.date.min]).insert([], [], merge="add"), TypeError, "added"),
    ],
)
def test_refusals_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_float_values_keep_nan_and_the_sign_of_zero(device):
    ordered = SkipMap([1, 2], [-0.0, math.nan], value_dtype="float32", device=device)
    assert repr(ordered.items().values.tolist()) == "[-0.0, nan]"


NANOSECONDS = {"D": 86400 * 10**9, "7s": 7 * 10**9, "s": 10**9, "us": 1000, "ns": 1}
COUNTS = st.lists(
    st.integers(-3, 3) | st.integers(-(2**63) + 1, 2**63 - 1) | st.just(2**63 - 1), min_size=1
)
UNITS = st.sampled_from(list(NANOSECONDS))


@given(st.sampled_from(["M8", "m8"]), UNITS, COUNTS, UNITS, COUNTS)
def test_times_of_any_unit(device, kind, key_unit, keys, unit, queries):
    ordered = SkipSet(np.array(keys).view(f"{kind}[{key_unit}]"), device=device)
    check_ordered_queries(
        ordered,
        sorted({key * NANOSECONDS[key_unit] for key in keys}),
        np.array(queries).view(f"{kind}[{unit}]"),
        [query * NANOSECONDS[unit] for query in queries],
        lambda key: int(key.astype(np.int64)) * NANOSECONDS[key_unit],
    )


def test_months_dates_and_endless_ranges():
    months = SkipSet(np.array(["1969-12", "2024-02", "2024-03"], "M8[M]"))
    queries = [
        dt.date(2024, 3, 1),
        dt.datetime(2024, 2, 1, 0, 0, 1),
        np.datetime64("1970"),
        -math.inf,
    ]
    assert months.successor(queries).keys.astype(str).tolist() == ["2024-03"] * 2 + [
        "2024-02",
        "1969-12",
    ]
    days = SkipSet([dt.date(1969, 12, 1), dt.date(2024, 2, 29)])
    assert days.contains(months.keys()).tolist() == [True, False, False]
    assert days.range_count([-math.inf], np.array([math.inf])).tolist() == [2]
    assert days.remove_range([dt.datetime(1969, 12, 1, 1)], [dt.datetime.max]) == 1


def time_columns(library, times, zone):
    module = pytest.importorskip(library)
    if library == "polars":
        return [module.Series(times)]
    if library == "pyarrow":
        return [module.array(times), module.array(times).dictionary_encode()]
    pytest.importorskip("pyarrow")
    series = module.Series(times)
    arrow = module.Series(times, dtype=f"timestamp[us{', UTC' if zone else ''}][pyarrow]")
    return [series, module.Index(series), series.astype("category"), list(series), arrow, times]


@pytest.mark.parametrize("library", ["pandas", "pyarrow", "polars"])
@pytest.mark.parametrize("zone", [None, dt.UTC])
def test_zoned_and_naive_times_do_not_mix(library, zone):
    times = [dt.datetime(2024, 5, day, tzinfo=zone) for day in (1, 2)]
    others = [time.replace(tzinfo=None if zone else dt.UTC) for time in times]
    for column in time_columns(library, times, zone):
        ordered = SkipMap(column, [7, 8])
        assert ordered.predecessor(times).values.tolist() == [7, 8]
        assert ordered.get(ordered.items().keys[::-1]).values.tolist() == [8, 7]
        for other in [*time_columns(library, others, not zone), SkipSet(others).keys()]:
            with pytest.raises(TypeError, match="time zone"):
                ordered.predecessor(other)
    with pytest.raises(TypeError, match="mix times"):
        SkipSet(times + others)


def test_dates_in_columns():
    pa = pytest.importorskip("pyarrow")
    dates = [dt.date(1960, 1, 1), dt.date(2024, 5, 1)]
    assert SkipSet(pa.array(dates)).keys().tolist() == dates
    assert SkipSet(dates).contains(pa.array(dates, pa.date64())).tolist() == [True, True]


def test_only_stored_times_decide_the_zone():
    naive = dt.datetime(2024, 5, 1)
    ordered = SkipMap(key_dtype="datetime64[s]")
    ordered.apply([Op.GET], [naive], [0])
    with pytest.raises(ValueError, match="cannot hold"):
        ordered.insert([naive], [0.5])
    assert ordered.insert([naive.replace(tzinfo=dt.UTC)], [1]) == 1


def test_a_sum_that_overflows_changes_nothing(device):
    counts = SkipMap([1], np.array([2**31 - 1], np.int32), device=device)
    with pytest.raises(OverflowError, match="item 1 of the keys"):
        counts.insert([2, 1], [1, 1], merge="add")
    assert [column.tolist() for column in counts.items()] == [[1], [2**31 - 1]]


def test_17_million_float32_ones(device):
    counts = SkipMap(key_dtype="int32", value_dtype="float32", device=device)
    counts.insert(np.zeros(17_000_000, np.int32), np.ones(17_000_000, np.float32), merge="add")
    assert counts.items().values.tolist() == [17_000_000]


@pytest.mark.parametrize("merge", ["add", "min", "max"])
def test_nan_and_nat_spread_through_a_merge(device, merge):
    for one, missing in [(1.0, math.nan), (1.0, -math.nan), np.array([1, "NaT"], "m8[s]")]:
        ordered = SkipMap([1, 2], [one, missing], device=device)
        ordered.insert([1, 2], [missing, one], merge=merge)
        values = ordered.items().values
        assert (values != values).tolist() == [True, True]


def test_a_sum_of_durations_never_becomes_nat():
    with pytest.raises(OverflowError):
        SkipMap([1], np.array([1 - 2**63], "m8[s]")).insert(
            [1], np.array([-1], "m8[s]"), merge="add"
        )


def test_a_result_is_neither_true_nor_false():
    ordered = SkipMap([1], [1])
    for result in (
        ordered.get([2]),
        ordered.successor([2]),
        ordered.range([2], [3]),
        ordered.items(),
    ):
        with pytest.raises(TypeError, match="neither true nor false"):
            bool(result)


def test_a_thread_that_writes_to_the_keys_cannot_corrupt_a_map(device):
    rng = np.random.default_rng(0)
    versions = rng.integers(0, 2**60, (2, 100_000))
    keys = versions[0].copy()
    is_done = threading.Event()

    def scribble():
        while not is_done.is_set():
            for version in versions:
                keys[:] = version

    writer = threading.Thread(target=scribble)
    writer.start()
    try:
        ordered = SkipSet(device=device)
        for change in [ordered.insert, ordered.remove, ordered.insert] * 3:
            change(keys)
    finally:
        is_done.set()
        writer.join()
    held = ordered.keys()
    assert len(held) == len(ordered) and (np.diff(held) > 0).all() and ordered.contains(held).all()


class FullOnce:
    """A native map whose first insert finds its GPU full."""

    def __init__(self, native):
        self.native = native
        self.has_moved = False

    def __getattr__(self, name):
        return getattr(self.native, name)

    def move_to_cpu(self):
        self.has_moved = True
        self.native.move_to_cpu()

    def insert(self, *arguments):
        if not self.has_moved:
            raise _native.DeviceMemoryError
        return self.native.insert(*arguments)


def test_a_full_gpu_gives_way_unless_it_was_named(device):
    unnamed = SkipSet([1])
    unnamed._map = FullOnce(unnamed._map)
    assert (unnamed.insert([2]), unnamed.keys().tolist(), unnamed.device) == (1, [1, 2], "cpu")
    named = SkipSet([1], device=device)
    named._map = FullOnce(named._map)
    with pytest.raises(MemoryError):
        named.insert([2])
