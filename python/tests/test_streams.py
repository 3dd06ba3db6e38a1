"""Calls are ordered on the caller's stream, and leave other streams and graph captures alone."""

import pytest
from warpwright import SkipMap, trim

torch = pytest.importorskip("torch")

# About half a second of a GPU's clock.
CYCLES = 10**9


@pytest.fixture
def doubles(gpu):
    """Some keys, and a map to their doubles that has the memory for its results already."""
    keys = torch.arange(100_000, device=gpu)
    table = SkipMap(keys, 2 * keys)
    held = [table.get(keys), table.get(keys)]
    held.clear()
    torch.cuda.synchronize()
    return keys, table


def test_another_stream_is_not_waited_for(doubles):
    keys, table = doubles
    other = torch.cuda.Stream()
    with torch.cuda.stream(other):
        torch.cuda._sleep(CYCLES)
    assert table.get(keys).values[7].item() == 14
    assert not other.query()
    other.synchronize()


@pytest.mark.parametrize("reader", ["its own", "the default"])
def test_a_dropped_result_outlives_the_kernels_that_read_it(doubles, reader):
    keys, table = doubles
    backwards = keys.flip(0)
    copy = torch.empty_like(keys)
    own = torch.cuda.Stream()
    reading = own if reader == "its own" else torch.cuda.default_stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(own):
        values = table.get(keys).values
    with torch.cuda.stream(reading):
        torch.cuda._sleep(CYCLES)
        copy.copy_(values)
    del values
    assert not reading.query()
    with torch.cuda.stream(torch.cuda.Stream()):
        later = [table.get(backwards) for _ in range(4)]
    torch.cuda.synchronize()
    assert torch.equal(copy, 2 * keys)
    assert torch.equal(later[-1].values, 2 * backwards)


def test_a_graph_can_be_captured_meanwhile(doubles):
    keys, table = doubles
    capturing = torch.cuda.Stream()
    other = torch.cuda.Stream()
    total = torch.zeros(1, device=keys.device)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(capturing):
        held = [table.get(keys)]
    held.append(table.get(keys))
    with torch.cuda.graph(graph, stream=capturing):
        total += 1
        held.clear()
        trim()
        with pytest.raises(ValueError, match="CUDA graph"):
            table.get(keys)
        with torch.cuda.stream(other):
            values = table.get(keys).values
    graph.replay()
    assert total.item() == 1
    assert torch.equal(values, 2 * keys)
