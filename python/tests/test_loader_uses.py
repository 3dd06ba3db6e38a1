"""Ways to use PyG's loaders beyond plain batches: other kinds of data, workers, and PyG's own tools."""

import copy
import os
import pickle

import pytest

pytest.importorskip("torch_geometric")

import torch  # noqa: E402
from graphs import BUYS, TYPES, graph, plain  # noqa: E402
from torch.utils.data import DataLoader  # noqa: E402
from torch_geometric.data import Data  # noqa: E402
from torch_geometric.loader import LinkLoader, NodeLoader, ZipLoader  # noqa: E402
from torch_geometric.nn import GraphSAGE  # noqa: E402
from torch_geometric.testing import MyFeatureStore, MyGraphStore  # noqa: E402
from torch_geometric.utils import to_dense_adj  # noqa: E402
from warpwright.pyg import LinkNeighborLoader, NeighborLoader, NeighborSampler, _order  # noqa: E402


def epoch(loader):
    torch.manual_seed(1)
    return [plain(batch) for batch in loader]


@pytest.mark.parametrize("cache", [False, True])
def test_inference_by_layers(device, cache):
    data = graph(1, False)
    model = GraphSAGE(3, 8, 2).eval()
    expected = model(data.x, data.edge_index)
    loader = NeighborLoader(data, [-1], batch_size=5, device=device)
    assert torch.allclose(
        model.to(device).inference(loader, device, cache=cache), expected, atol=1e-5
    )


def test_ids_index_tensors_on_the_host_too(device):
    data = graph(1, False)
    batch = NeighborLoader(data, [2], device=device)([4, 7])
    ids = batch.n_id
    assert ids.device.type == device and ids.numpy().tolist() == ids.tolist()
    assert data.x[ids].equal(batch.x.cpu()) and data.x.to(device)[ids].equal(batch.x)
    assert data.x[ids[:2], 1].equal(data.x[[4, 7], 1])
    assert data.edge_index[:, batch.e_id].equal(ids[batch.edge_index].cpu())
    assert torch.nn.Embedding(23, 2)(batch.to(device).n_id).shape == (len(ids), 2)
    marks = torch.zeros(23, dtype=torch.long)
    marks[ids] = 1
    assert marks.nonzero().ravel().equal(ids.cpu().sort().values)
    assert type(ids + 1) is type(ids.cpu()) is type(pickle.loads(pickle.dumps(ids))) is torch.Tensor
    assert copy.deepcopy(batch).n_id.equal(ids) and repr(ids).startswith("tensor([")
    ids[torch.tensor([1])] = 9
    assert ids[torch.tensor([0, 1])].tolist() == [4, 9]


@pytest.mark.parametrize("workers", [0, 1])
def test_pygs_own_loaders_get_their_batches_on_the_host(device, workers):
    data = graph(2, True)
    sampler = NeighborSampler(data, [-1], device=device)
    options = {"batch_size": 9, "num_workers": workers, "pin_memory": device == "cuda"}
    for theirs, ours in [
        (
            NodeLoader(data, sampler, "user", **options),
            NeighborLoader(data, [-1], "user", batch_size=9),
        ),
        (
            LinkLoader(data, sampler, BUYS, **options),
            LinkNeighborLoader(data, [-1], BUYS, batch_size=9),
        ),
    ]:
        assert epoch(theirs) == epoch(ours) and not next(iter(theirs)).is_cuda


def test_a_loader_on_the_cpu_leaves_data_on_its_gpu(gpu):
    loader = NeighborLoader(graph(2, False).to(gpu), [2], num_workers=1, device="cpu")
    batch = next(iter(loader))
    assert batch.x.is_cuda and batch.edge_index.is_cuda and batch.edge_attr.is_cuda


def test_lightning(device):
    pytest.importorskip("pytorch_lightning")
    from torch_geometric.data.lightning import LightningNodeData

    data = graph(2, False)
    sampler = NeighborSampler(data, [-1], device=device)
    module = LightningNodeData(
        data, input_val_nodes=torch.arange(23), node_sampler=sampler, batch_size=9
    )
    assert epoch(module.val_dataloader()) == epoch(NeighborLoader(data, [-1], batch_size=9))


@pytest.mark.parametrize("filter_per_worker", [False, True])
def test_zipped_loaders(device, filter_per_worker):
    data = graph(2, False)
    loaders = [
        NeighborLoader(data, [2], device=device),
        LinkNeighborLoader(data, [2], device=device),
    ]
    nodes, links = next(iter(ZipLoader(loaders, batch_size=4, filter_per_worker=filter_per_worker)))
    assert nodes.n_id[:4].tolist() == [0, 1, 2, 3]
    assert links.n_id[links.edge_label_index].tolist() == data.edge_index[:, :4].tolist()


def note_process(batch):
    batch.process = os.getpid()
    return batch


@pytest.mark.parametrize("filter_per_worker", [None, False])
def test_workers_run_the_transform_on_the_cpu(filter_per_worker):
    options = {"num_workers": 2, "filter_per_worker": filter_per_worker, "transform": note_process}
    loader = NeighborLoader(graph(3, True), [2], "user", batch_size=5, device="cpu", **options)
    processes = {batch.process for batch in loader}
    assert len(processes - {os.getpid()}) == (0 if filter_per_worker is False else 2)


def test_persistent_workers_start_again_only_after_a_change():
    data = graph(3, False)
    options = {"num_workers": 1, "persistent_workers": True, "transform": note_process}
    loader = NeighborLoader(data, [2], batch_size=23, shuffle=True, device="cpu", **options)
    first = epoch(loader)
    assert epoch(loader) == first
    data.x.numpy()[:] = 0
    assert [float(batch.x.sum()) for batch in loader] == [0]
    loader.node_sampler.num_neighbors = [0]
    assert [batch.num_edges for batch in loader] == [0]


@pytest.mark.parametrize("size", [23, 70_001])
@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("has_generator", [False, True])
def test_the_order_is_pytorchs(size, drop_last, has_generator):
    def two_epochs(make):
        torch.manual_seed(3)
        generator = torch.Generator().manual_seed(4) if has_generator else None
        loader = make(range(size), 7 + size // 40, True, drop_last=drop_last, generator=generator)
        return [batch.tolist() for _ in range(2) for batch in loader]

    ours = two_epochs(
        lambda *given, **rest: _order.OverPositions(*given, collate_fn=torch.as_tensor, **rest)
    )
    assert ours == two_epochs(DataLoader)


def test_a_shuffle_can_be_drawn_in_parts():
    front = _order._FisherYates(70_001, 2**62 + 5)
    parts = [front.part(start, end).tolist() for start, end in [(0, 1), (1, 900), (900, 70_001)]]
    generator = torch.Generator().manual_seed(2**62 + 5)
    assert sum(parts, []) == torch.randperm(70_001, generator=generator).tolist()


@pytest.mark.parametrize("nodes", [[4, 9], [4, 9, 4]])
def test_induced_subgraphs(device, nodes):
    data = graph(4, True)
    loader = NeighborLoader(
        data, [2], ("user", torch.tensor(nodes)), subgraph_type="induced", device=device
    )
    batch = loader(list(range(len(nodes)))).cpu()
    assert batch["user"].n_id[: len(nodes)].tolist() == nodes and "num_sampled_nodes" not in batch
    for name in TYPES:
        sources, targets = batch[name[0]].n_id, batch[name[2]].n_id
        whole = data[name].edge_index
        expected = torch.isin(whole[0], sources) * (whole[1, :, None] == targets).sum(1)
        assert batch[name].e_id.bincount(minlength=len(expected)).equal(expected)
        row, col = batch[name].edge_index
        assert torch.stack([sources[row], targets[col]]).equal(whole[:, batch[name].e_id])
        assert batch[name].edge_attr.equal(data[name].edge_attr[batch[name].e_id])


@pytest.mark.parametrize("mode", ["binary", "triplet"])
def test_negatives_follow_their_weights(device, mode):
    weights = {
        "src_weight": torch.eye(23)[5],
        "dst_weight": torch.eye(17)[2] + 3 * torch.eye(17)[8],
    }
    links = BUYS, torch.tensor([[0], [1]])
    negatives = {"mode": mode, "amount": 4000, **weights}
    loader = LinkNeighborLoader(graph(5, True), [0], links, neg_sampling=negatives, device=device)

    def targets():
        torch.manual_seed(1)
        batch = loader([0])
        if mode == "triplet":
            return batch["item"].n_id[batch["item"].dst_neg_index.ravel()].tolist()
        row, col = batch[BUYS].edge_label_index[:, 1:]
        assert batch["user"].n_id[row].unique().tolist() == [5]
        return batch["item"].n_id[col].tolist()

    assert set(targets()) == {2, 8} and targets().count(2) == pytest.approx(1000, abs=120)
    weights["dst_weight"][2] = 0
    assert set(targets()) == {8}
    weights["dst_weight"][3] = -1
    with pytest.raises(ValueError, match="dst_weight: the node at position 3"):
        targets()


@pytest.mark.parametrize("name", ["adj_t", "adj"])
@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "torch_sparse"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_matrices(device, name, layout):
    data = graph(6, False)
    dense = to_dense_adj(data.edge_index, edge_attr=data.weight, max_num_nodes=23)[0]
    dense = dense.t() if name == "adj_t" else dense
    if layout == "torch_sparse":
        matrix = pytest.importorskip(layout).SparseTensor.from_dense(dense)
    else:
        matrix = dense.to_sparse(layout=getattr(torch, f"sparse_{layout}"))
    batch = NeighborLoader(Data(x=data.x, **{name: matrix}), [-1], device=device)([4, 9])
    found = batch[name].to_dense()
    assert type(batch[name]) is type(matrix) and found.device.type == device
    found, dense = (one.cpu() if name == "adj_t" else one.cpu().t() for one in (found, dense))
    assert found[:2].equal(dense[[4, 9]][:, batch.n_id]) and not found[2:].any()
    assert found.count_nonzero() == dense[[4, 9]].count_nonzero() > 0


@pytest.mark.parametrize("name", ["adj_t", "adj"])
@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_edge_attributes_are_in_the_order_of_a_matrix(device, name, layout):
    matrix = torch.arange(1.0, 65).view(8, 8).to_sparse(layout=layout)
    data = Data(num_nodes=8, **{name: matrix})
    batch = NeighborLoader(data, [3, 3], device=device)([6, 2])
    assert batch[name].values().cpu().equal(matrix.values()[batch.e_id.cpu()])


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_matrix_beside_edges_in_another_order(device):
    edge_index = torch.tensor([[0, 1, 2], [2, 0, 1]])
    matrix = torch.tensor([[0.0, 20, 0], [0, 0, 30], [10, 0, 0]]).to_sparse_csr()
    data = Data(edge_index=edge_index, adj_t=matrix, num_nodes=3)
    assert NeighborLoader(data, [1], device=device)([0]).adj_t.values().tolist() == [20]
    data.edge_index = edge_index.flip(0)
    with pytest.raises(ValueError, match="adj_t lacks"):
        NeighborLoader(data, [1], device=device)([0])


def stores_of(data):
    features, edges = MyFeatureStore(), MyGraphStore()
    for store in data.node_stores:
        for name in ("x", "born"):
            features.put_tensor(store[name], group_name=store._key, attr_name=name, index=None)
    for store in data.edge_stores:
        edges.put_edge_index(tuple(store.edge_index), store._key, "coo", size=store.size())
    return features, edges


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("time_attr", [None, "born"])
def test_stores_give_the_batches_of_their_data(device, is_typed, time_attr):
    data = graph(7, is_typed)
    nodes, links = torch.arange(9), torch.arange(12).view(2, 6)
    options = {"time_attr": time_attr, "batch_size": 4, "device": device}
    times = None if time_attr is None else links[0] * 5
    for make in [
        lambda of: NeighborLoader(of, [2, 2], ("user", nodes) if is_typed else nodes, **options),
        lambda of: LinkNeighborLoader(
            of,
            [2],
            (BUYS if is_typed else None, links) if of is not data or is_typed else links,
            None,
            times,
            **options,
        ),
    ]:
        for found, expected in zip(epoch(make(stores_of(data))), epoch(make(data)), strict=True):
            for own, whole in zip(found, expected, strict=True):
                own.pop("num_nodes", None)
                assert own == {
                    name: whole[name] for name in whole.keys() - {"edge_attr", "weight", "when"}
                }
    assert next(iter(make(stores_of(data)))).is_cuda == (device == "cuda")


@pytest.mark.parametrize("pinned", [False, True])
def test_tensor_frames_are_gathered_on_the_device(device, pinned):
    frames = pytest.importorskip("torch_frame")
    data = graph(8, True)
    lists = [[torch.arange(row % 3)] for row in range(23)]
    columns = {
        frames.numerical: data["user"].x,
        frames.multicategorical: frames.data.MultiNestedTensor.from_tensor_mat(lists),
        frames.embedding: frames.data.MultiEmbeddingTensor.from_tensor_list([data["user"].x]),
    }
    names = dict(zip(columns, [["a", "b", "c"], ["d"], ["e"]], strict=True))
    frame = data["user"].tf = frames.TensorFrame(columns, names, y=data["user"].born)
    loader = NeighborLoader(data, [2, 2], "user", device=device, pinned=pinned)
    for _ in range(2):
        users = loader([3, 5])["user"]
        assert users.tf.device.type == device and frame.device.type == "cpu"
        assert users.tf.cpu() == frame[users.n_id.cpu()]
        frame.y.add_(1)
