"""What the loaders do, checked without pyg-lib."""

import contextlib
import copy
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch_geometric")

import torch  # noqa: E402
from graphs import BUYS, TYPES, graph, plain  # noqa: E402
from torch_geometric import EdgeIndex, Index  # noqa: E402
from torch_geometric.data import Data  # noqa: E402
from torch_geometric.nn import GraphSAGE  # noqa: E402
from warpwright.pyg import LinkNeighborLoader, NeighborLoader, NeighborSampler  # noqa: E402


def epoch(loader, seed=1):
    torch.manual_seed(seed)
    return [plain(batch) for batch in loader]


def loaders(data, **options):
    is_typed, times = hasattr(data, "node_types"), torch.arange(9) * 4
    nodes, links = (
        torch.tensor([3, 1, 3, 0, 9, 8, 7, 7, 2]),
        torch.arange(18).remainder(13).view(2, 9),
    )
    nodes, links = (("user", nodes), (BUYS, links)) if is_typed else (nodes, links)
    options |= {"batch_size": 4, "shuffle": True}
    yield NeighborLoader(data, [2, 2], nodes, **options)
    yield NeighborLoader(
        data, [2, 2], nodes, weight_attr="weight", subgraph_type="directional", **options
    )
    yield NeighborLoader(data, [2, 2], nodes, time_attr="born", **options)
    yield NeighborLoader(data, [2, 2], nodes, times, time_attr="when", **options)
    yield LinkNeighborLoader(data, [2, 2], links, neg_sampling_ratio=2.0, **options)
    yield LinkNeighborLoader(
        data,
        [2],
        links,
        edge_label_time=times,
        time_attr="born",
        neg_sampling=("triplet", 2),
        **options,
    )


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("way", ["from the host", "on the GPU", "pinned", "on a side stream"])
def test_the_gpu_gives_the_batches_of_the_cpu(gpu, is_typed, way):
    expected = [epoch(loader) for loader in loaders(graph(1, is_typed), device="cpu")]
    with (
        torch.cuda.stream(torch.cuda.Stream())
        if way == "on a side stream"
        else contextlib.nullcontext()
    ):
        data = graph(1, is_typed).to(gpu if way.startswith("on") else "cpu")
        found = list(loaders(data, pinned=way == "pinned", pin_memory=True))
        assert [epoch(loader) for loader in found] == expected
    for batch in map(next, map(iter, found)):
        for name, value in (item for store in batch.stores for item in store.items()):
            assert not torch.is_tensor(value) or value.is_cuda == (name != "input_id")


def test_draws_follow_the_seed_and_not_the_workers(device):
    workers = {"num_workers": 2, "persistent_workers": True, "prefetch_factor": 4}
    data = graph(2, False)
    for one, other in zip(
        loaders(data, device=device), loaders(data, device=device, **workers), strict=True
    ):
        assert epoch(one) == epoch(other) != epoch(one, seed=2)


@pytest.mark.parametrize(
    "order",
    [
        {"sampler": [3, 0, 2], "batch_size": 2},
        {"sampler": torch.tensor([3, 0, 2]), "batch_size": 2},
        {"batch_sampler": [torch.tensor([3, 0]), torch.tensor([2]).numpy()]},
    ],
)
def test_a_sampler_of_pytorch_orders_the_inputs(device, order):
    data, seeds = graph(2, False), torch.tensor([9, 8, 7, 6])
    loader = NeighborLoader(data, [0], seeds, device=device, **order)
    found = [(batch.input_id.tolist(), batch.n_id.tolist()) for batch in loader]
    assert found == [([3, 0], [6, 9]), ([2], [7])]
    assert list(loader.dataset) == [0, 1, 2, 3]
    links = LinkNeighborLoader(data, [0], seeds.expand(2, 4), device=device, **order)
    assert [batch.input_id.tolist() for batch in links] == [[3, 0], [2]]


def test_a_repeated_seed_has_a_row_and_edges_of_its_own(device):
    data, seeds = graph(3, True), [4, 5, 4, 6, 5, 4]
    batch = NeighborLoader(data, [-1, -1], ("user", torch.tensor(seeds)), device=device)(
        list(range(6))
    ).cpu()
    assert batch["user"].n_id[:6].tolist() == seeds
    for edge_type in TYPES:
        (row, col), whole = batch[edge_type].edge_index, data[edge_type].edge_index
        ends = torch.stack([batch[edge_type[0]].n_id[row], batch[edge_type[2]].n_id[col]])
        assert ends.equal(whole[:, batch[edge_type].e_id])
        if edge_type[2] == "user":
            assert col.bincount(minlength=6)[:6].equal(whole[1].bincount()[seeds])


def test_trimming_layers_changes_no_output(device):
    model = GraphSAGE(3, 8, 3).to(device)
    for batch in NeighborLoader(
        graph(3, False), [2, 2, 2], torch.tensor([4, 5, 4, 6, 7]), batch_size=3, device=device
    ):
        counts = {
            "num_sampled_nodes_per_hop": batch.num_sampled_nodes,
            "num_sampled_edges_per_hop": batch.num_sampled_edges,
        }
        whole, trimmed = (
            model(batch.x, batch.edge_index),
            model(batch.x, batch.edge_index, **counts),
        )
        assert torch.allclose(whole[: batch.batch_size], trimmed[: batch.batch_size], atol=1e-6)


def test_links_can_be_kept_out_of_their_batch(device):
    data = graph(4, False)
    data.edge_index = torch.cat([data.edge_index[:, :30], data.edge_index[:, :30].flip(0)], 1)
    for exclude in [False, True]:
        loader = LinkNeighborLoader(
            data, [-1], batch_size=60, exclude_links=exclude, reverse_type=exclude, device=device
        )
        assert loader([0, 1, 2]).edge_label_index.shape == (2, 3)
        assert {0, 1, 2, 30, 31, 32}.isdisjoint(loader([0, 1, 2]).e_id.tolist()) == exclude


def test_links_of_a_type_without_edges(device):
    links = (("shop", "near", "user"), torch.tensor([[2], [5]]))
    batch = next(iter(LinkNeighborLoader(graph(5, True), [1], links, device=device)))
    assert (batch["shop"].n_id[0], batch["user"].n_id[0]) == (2, 5)


def test_changes_to_the_data_are_seen(device):
    data = graph(6, False)
    sampler = NeighborSampler(data, [2], device=device)
    loader = NeighborLoader(
        data, [2], batch_size=4, neighbor_sampler=sampler, transform=lambda batch: (batch,)
    )
    assert loader([0])[0].x.sum() > 0
    data.x.zero_()
    del loader.data.born
    loader.data.twice = torch.arange(23) * 2
    (batch,) = loader([0, 1])
    assert batch.x.sum() == 0 and "born" not in batch and batch.twice.equal(batch.n_id * 2)


def test_changes_under_inference_mode_are_seen(device):
    with torch.inference_mode():
        data = graph(6, False)
        loader = NeighborLoader(data, [2], device=device)
        assert loader([0]).x.sum() > 0
        data.x.zero_()
        assert loader([0]).x.sum() == 0


@pytest.mark.filterwarnings("ignore:.*num_nodes")
def test_a_graph_whose_size_comes_from_its_edges(device):
    edges = EdgeIndex([[1, 2, 3, 4, 1, 2], [0, 0, 2, 3, 0, 0]])
    data = Data(edge_index=edges, y=torch.arange(5) * 10)
    loader = NeighborLoader(data, torch.tensor([10**10]), Index([3]), num_workers=1, device=device)
    with loader.enable_cpu_affinity():
        assert next(iter(loader)).y.tolist() == [30, 40]


def test_tiny_weights_are_not_zero(device):
    data = graph(7, False)
    data.weight = data.weight.double() * 1e-60
    batch = NeighborLoader(data, [100], weight_attr="weight", device=device)(list(range(23)))
    assert batch.num_edges == 60


@pytest.mark.parametrize("is_typed", [False, True])
def test_loaders_can_be_copied(device, is_typed):
    for loader in loaders(graph(7, is_typed), device=device):
        assert (
            epoch(loader)
            == epoch(pickle.loads(pickle.dumps(loader)))
            == epoch(copy.deepcopy(loader))
        )


def test_gradients_reach_features(device):
    data = graph(7, False)
    data.x.requires_grad_()
    batch = NeighborLoader(data, [2], device=device)([5])
    batch.x.sum().backward()
    assert data.x.grad[:, 0].nonzero().ravel().tolist() == sorted(batch.n_id.tolist())


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"subgraph_type": "whole"}, ValueError, "'bidirectional' or 'induced'"),
        ({"input_nodes": torch.tensor([23])}, ValueError, "23"),
        ({"input_nodes": torch.tensor([-1]), "time_attr": "born"}, ValueError, "-1"),
        ({"input_nodes": torch.tensor([1.5])}, TypeError, "whole numbers"),
        ({"time_attr": "weight"}, TypeError, "'weight' must be whole numbers"),
        ({"time_attr": "when"}, ValueError, "input_time"),
        ({"time_attr": "never"}, ValueError, "nodes or of edges"),
        ({"weight_attr": "edge_attr"}, ValueError, r"shape \(60,\)"),
        ({"neighbor_sampler": object()}, TypeError, "warpwright's NeighborSampler"),
    ],
)
def test_errors_name_their_cause(options, error, message):
    with pytest.raises(error, match=message):
        list(NeighborLoader(graph(8, False), [2], **options, device="cpu"))


def test_two_ranks_train_one_model(tmp_path):
    script = Path(__file__).with_name("two_ranks.py")
    ranks = [subprocess.Popen([sys.executable, script, str(rank), tmp_path]) for rank in (0, 1)]
    assert [rank.wait(timeout=200) for rank in ranks] == [0, 0]
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert sorted(first["seeds"] + second["seeds"]) == list(range(22))
    assert first["weights"].equal(second["weights"]) and not first["weights"].equal(first["start"])
