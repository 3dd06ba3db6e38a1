"""Loaders follow changes to their data and their settings, and cope with a full GPU."""

import contextlib
import pickle

import pytest

pytest.importorskip("torch_geometric")

import torch  # noqa: E402
from graphs import BUYS, graph, plain  # noqa: E402
from torch_geometric.data import Data  # noqa: E402
from torch_geometric.loader import NodeLoader  # noqa: E402
from warpwright import _native  # noqa: E402
from warpwright.pyg import (  # noqa: E402
    LinkNeighborLoader,
    NeighborLoader,
    NeighborSampler,
    _home,
    _placement,
    _sampler,
)

# It is not `torch.device("cpu")`, so a loader copies attributes to it and gives way as on a GPU.
PRETENDED_GPU = torch.device("cpu", 0)


def pretend_gpu(monkeypatch):
    def choose(device, data, pinned):
        return _home.Home(_home.CPU if device == "cpu" else PRETENDED_GPU, device is not None)

    monkeypatch.setattr(_sampler, "choose_home", choose)


@pytest.fixture(params=["cpu", "pretended", "cuda", "pinned"])
def place(request, monkeypatch):
    """The options that put a loader on each kind of device."""
    if request.param == "pretended":
        pretend_gpu(monkeypatch)
        return {}
    device = "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")
    return {"device": device, "pinned": request.param == "pinned"}


def epoch(loader):
    torch.manual_seed(1)
    return [plain(batch) for batch in loader]


def make(data, num_neighbors=(2, 2), **options):
    nodes = torch.arange(12)
    times = nodes * 4 if options.get("time_attr") == "when" else None
    nodes = nodes if isinstance(data, Data) else ("user", nodes)
    return NeighborLoader(data, num_neighbors, nodes, times, batch_size=6, **options)


WRITES = {
    "NumPy": lambda store, name, new: store[name].numpy().__setitem__(..., new.numpy()),
    ".data": lambda store, name, new: store[name].data.copy_(new),
    "new .data": lambda store, name, new: setattr(store[name], "data", new),
    "in place": lambda store, name, new: store[name].copy_(new),
    "replaced": lambda store, name, new: setattr(store, name, new),
}


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("write", WRITES)
def test_each_epoch_sees_the_data_as_it_is(place, is_typed, write):
    data = graph(1, is_typed)
    nodes, edges = (data["user"], data["user", "knows", "user"]) if is_typed else (data, data)
    for store, name, options in [
        (nodes, "x", {}),
        (edges, "edge_attr", {}),
        (edges, "edge_index", {}),
        (edges, "weight", {"weight_attr": "weight"}),
        (edges, "when", {"time_attr": "when"}),
        (nodes, "born", {"time_attr": "born"}),
    ]:
        loader = make(data, **options, **place)
        before = epoch(loader)
        WRITES[write](store, name, store[name].flip(0))
        expected = epoch(make(data.clone(), **options, device="cpu"))
        assert epoch(make(data, **options, **place)) == expected != before
        assert epoch(loader) == expected


def test_edges_on_the_gpu_are_followed(gpu):
    data = graph(1, False).to(gpu)
    loader = make(data, weight_attr="weight")
    for name in ["edge_index", "weight"]:
        before = epoch(loader)
        data[name].data.copy_(data[name].flip(0))
        assert epoch(loader) == epoch(make(data.clone().cpu(), weight_attr="weight", device="cpu"))
        assert epoch(loader) != before


def test_what_has_not_changed_is_made_once(monkeypatch):
    pretend_gpu(monkeypatch)
    built, copied = [], []
    build, copy = _native.Graph, _placement._readable
    monkeypatch.setattr(_native, "Graph", lambda *given: built.append(1) or build(*given))
    monkeypatch.setattr(_placement, "_readable", lambda *given: copied.append(1) or copy(*given))
    data = graph(1, False)
    loader = make(data)
    sharing = make(data, neighbor_sampler=loader.node_sampler)
    loader.node_sampler.num_neighbors = [3]
    assert epoch(loader) == epoch(loader) == epoch(sharing)
    assert (len(built), len(copied)) == (1, 5)
    data.x.numpy()[0] = 0
    assert epoch(loader) == epoch(sharing)
    assert (len(built), len(copied)) == (1, 6)


def test_a_graph_can_grow_and_lose_its_features(place):
    data = Data(x=torch.rand(3, 1), edge_index=torch.tensor([[1], [0]]))
    loader = NeighborLoader(data, [-1], torch.tensor([0, 2]), batch_size=2, **place)
    loader.data = Data(x=torch.rand(5, 1), edge_index=torch.tensor([[1, 3], [0, 2]]))
    assert next(iter(loader)).n_id.tolist() == [0, 2, 1, 3]
    del loader.data.x
    loader.data.edge_index = data.edge_index
    with pytest.warns(UserWarning, match="num_nodes"):
        assert next(iter(loader)).n_id.tolist() == [0, 2, 1]


def test_an_epoch_keeps_its_weights_and_a_single_call_does_not(place):
    data = Data(edge_index=torch.tensor([[1, 2], [0, 0]]), w=torch.tensor([1.0, 0.0]), num_nodes=3)
    loader = NeighborLoader(data, [1], torch.tensor([0, 0]), weight_attr="w", **place)
    batches = iter(loader)
    data.w.copy_(data.w.flip(0))
    assert next(batches).e_id.tolist() == [0]
    assert loader([0]).e_id.tolist() == [1]


def test_pygs_own_loader_follows_the_data_through_our_sampler():
    data = Data(edge_index=torch.tensor([[1, 2], [0, 0]]), w=torch.tensor([1.0, 0.0]), num_nodes=3)
    loader = NodeLoader(data, NeighborSampler(data, [1], weight_attr="w", device="cpu"))
    data.w = data.w.flip(0)
    assert next(iter(loader)).n_id.tolist() == [0, 2]


def test_bad_data_is_refused_until_it_is_mended(place):
    data = graph(1, False)
    loader = make(data, weight_attr="weight", **place)
    expected = epoch(loader)
    data.weight.numpy()[3] *= -1
    with pytest.raises(ValueError, match="edge 3 has a weight that is negative"):
        epoch(loader)
    data.weight.numpy()[3] *= -1
    assert epoch(loader) == expected


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize(
    ("given", "name", "value"),
    [
        ({}, "num_neighbors", [-1]),
        ({}, "replace", True),
        ({}, "disjoint", True),
        ({}, "subgraph_type", "bidirectional"),
        ({}, "time_attr", "born"),
        ({}, "weight_attr", "weight"),
        ({"weight_attr": "weight"}, "weight_attr", None),
        ({"time_attr": "when"}, "temporal_strategy", "last"),
    ],
    ids=str,
)
def test_a_setting_can_be_changed(device, is_typed, given, name, value):
    data = graph(1, is_typed)
    loader = make(data, **given, device=device)
    before = epoch(loader)
    setattr(loader.node_sampler, name, value)
    expected = epoch(make(data, **given | {name: value}, device=device))
    assert epoch(loader) == epoch(pickle.loads(pickle.dumps(loader))) == expected != before


def test_further_ways_to_change_a_loader(device):
    data = graph(1, True)
    loader = make(data, device="cpu")
    loader.node_sampler.device = device
    loader.node_sampler.num_neighbors.values[0] = 1
    assert epoch(loader) == epoch(make(data, [1, 2], device="cpu"))
    assert loader([0])["user"].x.device.type == device
    loader.node_sampler = NeighborSampler(data, [3], "bidirectional", device=device)
    loader.node_sampler.keep_orig_edges = True
    assert "_orig_edge_index" in loader([0])[BUYS].__dict__
    links = LinkNeighborLoader(data, [-1], BUYS, device=device)
    assert 0 in links([0])[BUYS].e_id
    links.exclude_links = True
    assert 0 not in links([0])[BUYS].e_id


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("num_neighbors", [1.5], TypeError),
        ("num_neighbors", {BUYS: [1]}, ValueError),
        ("subgraph_type", "whole", ValueError),
        ("temporal_strategy", "first", ValueError),
        ("weight_attr", "edge_attr", ValueError),
        ("time_attr", "weight", TypeError),
        ("device", "abacus", ValueError),
        ("edge_weight", torch.ones(60), AttributeError),
    ],
)
def test_a_bad_setting_changes_nothing(name, value, error):
    loader = make(graph(1, False), device="cpu")
    before = epoch(loader)
    with pytest.raises(error):
        setattr(loader.node_sampler, name, value)
    assert epoch(loader) == before


@pytest.mark.parametrize(
    ("owner", "step", "error"),
    [
        (_sampler.BuiltGraph, "_graph", _native.DeviceMemoryError("full")),
        (_sampler.BuiltGraph, "sampler", _native.DeviceMemoryError("full")),
        (_placement, "_readable", torch.cuda.OutOfMemoryError("CUDA out of memory")),
    ],
    ids=["building", "sampling", "copying"],
)
def test_a_full_gpu_gives_way_unless_it_was_named(monkeypatch, owner, step, error):
    pretend_gpu(monkeypatch)
    data = graph(1, True)
    expected = epoch(make(data, device="cpu"))
    made_before = make(data)
    real = getattr(owner, step)

    def fail_on_the_gpu(first, device, *rest):
        if device == PRETENDED_GPU:
            raise error
        return real(first, device, *rest)

    monkeypatch.setattr(owner, step, fail_on_the_gpu)
    assert epoch(make(data.clone())) == expected
    with pytest.raises(type(error)):
        epoch(make(data.clone(), device="cuda"))
    assert epoch(made_before) == expected


def fill_gpu():
    """Tensors that take all of the GPU's free memory but a few megabytes."""
    hoard = []
    for size in (2**30, 2**25, 2**21):
        with contextlib.suppress(torch.cuda.OutOfMemoryError):
            while True:
                hoard.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    return hoard


def large_graph():
    rng = torch.Generator().manual_seed(0)
    edges = torch.randint(4_000_000, (2, 4_000_000), generator=rng)
    return Data(x=torch.rand(4_000_000, 2, generator=rng), edge_index=edges)


def test_pytorchs_cache_is_released_for_a_loader(gpu):
    data = large_graph()
    expected = epoch(make(data, device="cpu"))
    _home.native(torch.device(gpu)).trim()
    try:
        fill_gpu().clear()
        loader = make(data, device=gpu)
        assert epoch(loader) == expected and loader([0]).x.is_cuda
    finally:
        torch.cuda.empty_cache()


def test_a_loader_works_beside_a_full_gpu(gpu):
    data = large_graph()
    expected = epoch(make(data, device="cpu"))
    _home.native(torch.device(gpu)).trim()
    hoard = fill_gpu()
    try:
        loader = make(data)
        assert epoch(loader) == expected
    finally:
        hoard.clear()
        torch.cuda.empty_cache()
    assert next(iter(loader)).x.is_cuda
