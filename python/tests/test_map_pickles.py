"""Stored maps and sets load, wherever they were made.

The files `pickles/maps-1-*.pickle` have version 1 of the format, as warpwright 0.1.0 wrote it. One
names the CPU as each map's device, and the other "cuda:0".
"""

import copy
import datetime
import pickle
from pathlib import Path

import numpy as np
import pytest
import warpwright
from warpwright import SkipMap, SkipSet


def stored(made_on):
    return pickle.loads((Path(__file__).parent / f"pickles/maps-1-{made_on}.pickle").read_bytes())


@pytest.mark.parametrize("made_on", ["cpu", "gpu"])
def test_version_1_loads(made_on):
    loaded = stored(made_on)
    assert loaded.pop("result").values.tolist() == [2]
    empty = loaded.pop("empty")
    assert (len(empty), empty.key_dtype, empty.value_dtype) == (0, "uint32", "float32")
    assert np.isnat(loaded.pop("nat").get([1]).values).tolist() == [True]
    assert len(loaded) == 18
    for name, ordered in loaded.items():
        kind, *dtypes = name.split()
        assert type(ordered) is {"map": SkipMap, "set": SkipSet}[kind]
        assert ordered.device == ("cpu" if made_on == "cpu" else SkipSet().device)
        columns = ordered.items() if kind == "map" else [ordered.keys()]
        assert [column.dtype for column in columns] == dtypes
        numbers = [column.astype(np.int64).tolist() for column in columns]
        assert numbers == [[10, 20, 30], [1, 2, 3]][: len(dtypes)]


def test_version_1_does_not_say_whether_its_times_have_a_zone():
    times = stored("cpu")["set datetime64[ns]"]
    naive = datetime.datetime(2000, 1, 1)
    zoned = naive.replace(tzinfo=datetime.UTC)
    assert [times.predecessor([time]).found[0] for time in (naive, zoned)] == [True, True]
    times.insert([zoned])
    with pytest.raises(TypeError, match="time zone"):
        times.contains([naive])


def test_a_pickle_from_an_absent_gpu_loads(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SkipMap, "device", "cuda:99")
        data = pickle.dumps(SkipMap([2, 1], [0.5, 1.5], device="cpu"))
    assert b"cuda:99" in data
    assert pickle.loads(data).items().values.tolist() == [1.5, 0.5]
    with pytest.raises(RuntimeError):
        warpwright.SkipMap(device="cuda:99")


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("zone", [None, datetime.UTC])
def test_a_copy_keeps_its_device_and_zones(device, duplicate, zone):
    time = datetime.datetime(2000, 1, 1, tzinfo=zone)
    other = time.replace(tzinfo=None if zone else datetime.UTC)
    original = SkipMap([time], [other], device=device)
    twin = duplicate(original)
    assert (twin.device, time in twin, twin.insert([time], [other])) == (original.device, True, 0)
    for keys, values in [([other], [other]), ([time], [time])]:
        with pytest.raises(TypeError, match="time zone"):
            twin.insert(keys, values)
