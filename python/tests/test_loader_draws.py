"""Which edges and negatives a loader may draw."""

import numpy as np
import pytest

pytest.importorskip("torch_geometric")

import torch  # noqa: E402
from graphs import BUYS  # noqa: E402
from torch import tensor  # noqa: E402
from torch_geometric.data import Data, HeteroData  # noqa: E402
from warpwright.pyg import LinkNeighborLoader, NeighborLoader  # noqa: E402

LINK = tensor([[0], [1]])


def first(loader):
    return next(iter(loader))


def pairs(batch, edge_type=None, name="edge_index"):
    """The edges or links of a batch, by the ids of their nodes."""
    store = batch if edge_type is None else batch[edge_type]
    ends = [batch, batch] if edge_type is None else [batch[edge_type[0]], batch[edge_type[2]]]
    ids = (end.n_id[row].tolist() for end, row in zip(ends, store[name], strict=True))
    return list(zip(*ids, strict=True))


@pytest.mark.parametrize("small", [1e-60, 1e-320, 1e300])
def test_weights_of_any_size_keep_their_ratio(device, small):
    weights = tensor([small, 3 * small, 1], dtype=torch.float64)
    data = Data(edge_index=tensor([[1, 2, 4], [0, 0, 3]]), w=weights, num_nodes=5)
    options = {"batch_size": 2000, "weight_attr": "w", "disjoint": True, "device": device}
    torch.manual_seed(0)
    batch = first(NeighborLoader(data, [1], torch.zeros(2000).long(), **options))
    assert batch.num_edges == 2000 and 1400 < (batch.e_id == 1).sum() < 1600


def test_weights_of_mixed_types(device):
    data = HeteroData(n={"num_nodes": 3})
    for name, weights in {"a": np.array([1e-60, 0.0]), "b": tensor([0, 7]), "c": None}.items():
        data["n", name, "n"].edge_index = tensor([[1, 2], [0, 0]])
        data["n", name, "n"].w = weights
    batch = first(NeighborLoader(data, [2], "n", weight_attr="w", device=device))
    assert [store.e_id.tolist() for store in batch.edge_stores] == [[0], [1], [0, 1]]


@pytest.mark.parametrize("fanouts", [[-1], [-1, -1], [-1, 0], [-1, 2], [5, -1]], ids=str)
def test_an_edge_of_weight_zero_is_never_drawn(device, fanouts):
    data = Data(edge_index=tensor([[1, 2], [0, 0]]), w=tensor([0.0, 1.0]), num_nodes=3)
    assert first(NeighborLoader(data, fanouts, weight_attr="w", device=device)).e_id.tolist() == [1]


@pytest.mark.parametrize("timed", ["item", ("item", "by", "user")], ids=str)
def test_last_applies_only_to_types_with_times(device, timed):
    data = HeteroData(user={"num_nodes": 1}, tag={"num_nodes": 50}, item={"num_nodes": 3})
    data["tag", "of", "user"].edge_index = torch.stack([torch.arange(50), torch.zeros(50).long()])
    data["item", "by", "user"].edge_index = tensor([[0, 1, 2], [0, 0, 0]])
    data[timed].time = tensor([2, 1, 3])
    seeds = torch.zeros(100).long()
    options = {"time_attr": "time", "temporal_strategy": "last", "device": device}
    torch.manual_seed(0)
    batch = first(NeighborLoader(data, [2], ("user", seeds), seeds + 9, batch_size=100, **options))
    assert len(set(batch["tag"].n_id.tolist())) > 40
    assert set(batch["item"].n_id.tolist()) == {0, 2}


@pytest.mark.parametrize("subgraph_type", ["directional", "bidirectional"])
@pytest.mark.parametrize("disjoint", [False, True])
@pytest.mark.parametrize("is_undirected", [False, True])
def test_excluded_links_stay_out(device, subgraph_type, disjoint, is_undirected):
    edges = tensor([[0, 0, 1, 1, 2, 1], [1, 1, 0, 0, 1, 2]])
    data = Data(edge_index=edges if is_undirected else edges[:, :-1], num_nodes=3)
    options = {"subgraph_type": subgraph_type, "disjoint": disjoint, "device": device}
    found = pairs(first(LinkNeighborLoader(data, [5, 5], LINK, exclude_links=True, **options)))
    assert (0, 1) not in found and (2, 1) in found
    assert ((1, 0) in found) == (subgraph_type == "directional" and not is_undirected)


@pytest.mark.filterwarnings("ignore:Cannot convert to bidirectional")
@pytest.mark.parametrize("subgraph_type", ["directional", "bidirectional"])
@pytest.mark.parametrize("relation", ["rev_buys", "of"])
@pytest.mark.parametrize("is_exact", [False, True])
def test_reverses_of_another_type_stay_out(device, subgraph_type, relation, is_exact):
    data = HeteroData(user={"num_nodes": 2}, item={"num_nodes": 3})
    reverse = "item", relation, "user"
    data[BUYS].edge_index = tensor([[0, 1, 0], [1, 1, 2]])
    data[reverse].edge_index = data[BUYS].edge_index.flip(0)[:, : 3 if is_exact else 2]
    options = {"subgraph_type": subgraph_type, "exclude_links": True, "device": device}
    loader = LinkNeighborLoader(data, [5, 5], (BUYS, LINK), **options)
    batch = first(loader)
    assert (0, 1) not in pairs(batch, BUYS) and (1, 1) in pairs(batch, BUYS)
    is_unrelated = relation == "of" and not is_exact and subgraph_type == "directional"
    assert ((1, 0) in pairs(batch, reverse)) == is_unrelated
    loader.reverse_type = reverse
    assert (1, 0) not in pairs(first(loader), reverse)


def test_bidirectional_subgraphs_restore_neither_a_link_nor_its_named_reverse(device):
    data = HeteroData(n={"num_nodes": 3})
    own, reverse = ("n", "knows", "n"), ("n", "known_by", "n")
    data[own].edge_index = tensor([[0, 1, 2], [1, 0, 0]])
    data[reverse].edge_index = tensor([[0, 1, 2], [1, 0, 1]])
    options = {"exclude_links": True, "reverse_type": reverse, "device": device}
    loader = LinkNeighborLoader(data, [5], (own, LINK), subgraph_type="bidirectional", **options)
    batch = first(loader)
    assert sorted(pairs(batch, own)) == [(0, 2), (2, 0)]
    assert sorted(pairs(batch, reverse)) == [(1, 2), (2, 1)]


def test_an_excluded_link_with_a_time_keeps_earlier_edges(device):
    edges = tensor([[0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0]])
    data = Data(edge_index=edges, when=tensor([1, 5, 9, 1, 5, 9]), num_nodes=2)
    options = {"time_attr": "when", "exclude_links": True, "batch_size": 2, "device": device}
    batch = first(LinkNeighborLoader(data, [5], edges[:, :2], None, tensor([5, 9]), **options))
    links = batch.batch[batch.edge_index[1]]
    assert [sorted(batch.e_id[links == link].tolist()) for link in (0, 1)] == [[0, 3], [0, 1, 3, 4]]


@pytest.mark.parametrize("time", [None, 5, 10])
@pytest.mark.parametrize("mode", ["binary", "triplet"])
def test_a_link_is_never_its_own_negative(device, mode, time):
    data = Data(edge_index=LINK, time=tensor([10] * 4), num_nodes=4)
    options = {} if time is None else {"edge_label_time": tensor([time]), "time_attr": "time"}
    link = tensor([[2], [3]])
    loader = LinkNeighborLoader(data, [1], link, neg_sampling=(mode, 99), device=device, **options)
    batch = first(loader)
    if mode == "binary":
        assert pairs(batch, name="edge_label_index").count((2, 3)) == 1
    else:
        assert 3 not in batch.n_id[batch.dst_neg_index].ravel().tolist()


def test_a_link_without_any_negative_is_refused(device):
    data = Data(edge_index=tensor([[0], [0]]), num_nodes=1)
    with pytest.raises(ValueError, match="no negatives"):
        first(LinkNeighborLoader(data, [1], neg_sampling_ratio=1, device=device))


@pytest.mark.parametrize(
    "options",
    [{}, {"subgraph_type": "bidirectional"}, {"disjoint": True}, {"time_attr": "time"}],
    ids=str,
)
def test_a_graph_without_edges(device, options):
    nodes = {"x": torch.ones(3, 1), "time": torch.arange(3)}
    options = options | {"batch_size": 3, "device": device}
    batch = first(NeighborLoader(HeteroData(shop=nodes), [2], "shop", **options))
    assert batch["shop"].n_id.tolist() == [0, 1, 2] and not batch.edge_types
    for edges in [{}, {"edge_index": torch.empty(2, 0).long()}]:
        batch = first(NeighborLoader(Data(**nodes, **edges), [2], **options))
        assert batch.n_id.tolist() == [0, 1, 2] and batch.e_id.numel() == 0


def test_times_that_would_wrap_are_refused():
    data = Data(edge_index=LINK, time=tensor([1, 2**63], dtype=torch.uint64), num_nodes=2)
    with pytest.raises(ValueError, match=r"'time' must be below 2\*\*63"):
        NeighborLoader(data, [1], time_attr="time", device="cpu")
