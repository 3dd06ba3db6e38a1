"""Keys of any shape, scalars, open ranges, and state dicts."""

import datetime
import io
import math
import pickle

import numpy as np
import pytest
from warpwright import Op, SkipMap, SkipSet


@pytest.mark.parametrize("shape", [(), (6,), (2, 3), (3, 1, 2), (2, 0)])
def test_results_have_the_shape_of_the_keys(device, convert, shape):
    # Transposing leaves the items out of order in memory.
    numbers = np.arange(math.prod(shape)).reshape(shape[::-1]).T
    keys = convert(numbers)
    table = SkipMap(keys, keys, device=device)
    same = [
        table.get(keys).values,
        table.assign(keys),
        table.rank(keys),
        table.range_count(None, keys),
        table.apply(Op.GET, keys, 0).values,
        *table.select(keys)[1:],
        *table.asof(keys)[1:],
        *table.successor(keys)[1:],
    ]
    for result in same:
        assert (tuple(result.shape), result.tolist()) == (shape, numbers.tolist())
    assert tuple(table.contains(keys).shape) == shape
    assert table.get(numbers.tolist()).values.tolist() == numbers.tolist()


def test_a_scalar_stands_for_every_item(device, convert):
    counts = SkipMap(value_dtype="float32", device=device)
    assert counts.insert(convert(np.array([[7, 8], [7, 7]])), 1, merge="add") == 2
    assert counts.items().values.tolist() == [3, 1]
    assert counts.insert([], 1) == 0
    with pytest.raises(ValueError, match="item 0 of values is 0.1"):
        counts.insert([1, 2], 0.1)
    with pytest.raises(ValueError, match=r"values of the shape \(1, 2\), but got \(2,\)"):
        counts.insert([[1, 2]], [1, 2])
    quotes = SkipSet((5, convert(np.array([1, 2]))), device=device)
    assert ((5, 2) in quotes, (2, 5) in quotes) == (True, False)
    assert SkipSet(([5], 2), key_dtype="int32").key_dtype == ("int32", "int32")
    assert SkipSet((5, 2), device=device).keys().tolist() == [2, 5]


def test_open_ranges_and_the_ends(device):
    table = SkipMap([-math.inf, 1.0, math.inf], [1, 2, 3], device=device)
    assert table.range().values.tolist() == [1, 2, 3]
    assert table.range([0, 2]).values.tolist() == [2, 3, 3]
    assert (table.first(), table.last()) == ((-math.inf, 1), (math.inf, 3))
    assert (table.remove_range(None, 1), table.remove_range(None, None)) == (1, 2)
    assert (table.first(), SkipSet(device=device).last()) == (None, None)

    quotes = SkipSet(([1, 2, 2, 3], np.array([9, 5, 6, 0], "datetime64[s]")), device=device)
    assert quotes.range_count(([2, 4], None), ([2, 4], None)).tolist() == [2, 0]
    assert quotes.last() == (3, np.datetime64(0, "s"))


def test_reserve(device):
    members = SkipSet([0], device=device)
    members.reserve(5000)
    capacity = members.capacity
    members.insert(np.arange(1, 5001))
    assert members.capacity == capacity > 5000
    for additional, message in [(-1, "at least 0"), (2**80, "above the limit")]:
        with pytest.raises(ValueError, match=message):
            members.reserve(additional)


def through_a_file(state):
    torch = pytest.importorskip("torch")
    file = io.BytesIO()
    torch.save({"table": state}, file)
    file.seek(0)
    return torch.load(file)["table"]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "uint64", "float32", "m8[25s]", "M8[D]"])
@pytest.mark.parametrize("count", [0, 3])
def test_a_state_dict_passes_through_torch(device, dtype, count):
    column = np.arange(count).astype(dtype)
    for made_on, loaded_on in [(device, "cpu"), ("cpu", device)]:
        table = SkipMap((np.zeros(count), column), column, device=made_on)
        loaded = SkipMap.from_state_dict(through_a_file(table.state_dict()), device=loaded_on)
        assert loaded.device.startswith(loaded_on)
        assert (loaded.key_dtype, loaded.value_dtype) == (("float64", dtype), dtype)
        keys, values = loaded.items()
        assert keys[1].tolist() == values.tolist() == column.tolist()


def test_zones_and_used_numbers_are_stored(device):
    noon = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.UTC)
    times = SkipSet.from_state_dict(through_a_file(SkipSet([noon], device=device).state_dict()))
    assert noon in times
    with pytest.raises(TypeError, match="time zone"):
        times.contains(noon.replace(tzinfo=None))
    rows = SkipMap(device=device)
    rows.assign([7, 8, 9])
    rows.remove(9)
    stored = SkipMap.from_state_dict(through_a_file(rows.state_dict()))
    for loaded in (stored, pickle.loads(pickle.dumps(rows)), rows.copy()):
        assert loaded.assign([8, 6]).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "warpwright.SkipSet"}, "its format is 'warpwright.SkipSet'"),
        ({"version": 2}, "has version 2"),
        ({"values": None}, "damaged"),
        ({"keys": []}, "damaged"),
        ({"next_number": -1}, "damaged"),
        ({"next_number": 1.5}, "damaged"),
    ],
)
def test_a_foreign_state_dict_is_refused(change, message):
    pytest.importorskip("torch")
    with pytest.raises(ValueError, match=message):
        SkipMap.from_state_dict(SkipMap([1], [2]).state_dict() | change)


@pytest.mark.parametrize(("keys", "message"), [([1, 1], "equal"), (1, "shapes"), ([1], "shapes")])
def test_a_state_dict_never_loses_entries(keys, message):
    torch = pytest.importorskip("torch")
    state = SkipMap([1, 2], [3, 4]).state_dict()
    state["keys"][0]["data"] = torch.tensor(keys)
    with pytest.raises(ValueError, match=message):
        SkipMap.from_state_dict(state)


def test_a_list_that_contains_itself_is_refused():
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="nested more than 64 deep"):
        SkipSet(endless)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_list_of_matrices_has_three_dimensions():
    assert SkipSet([5]).contains([np.matrix([[1, 5]])]).tolist() == [[[False, True]]]


def test_tables_and_names_are_not_taken_for_keys():
    pd = pytest.importorskip("pandas")
    for keys, message in [
        ([pd.DataFrame([[5, 9], [9, 5]])], "data frames"),
        (pd.MultiIndex.from_tuples([(1, 2), (3, 4)]), "MultiIndex"),
        (["a"], "strings into codes"),
    ]:
        with pytest.raises(TypeError, match=message):
            SkipSet(keys)
