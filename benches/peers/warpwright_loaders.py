"""Our PyG loaders on the work of the `py.loader*` rows. It needs `pip install '.[pyg]'` and a GPU."""

import statistics
import time
from typing import Any

import torch
import warpwright
from timing import median_seconds, report
from torch_geometric.data import Data, HeteroData
from warpwright.pyg import LinkNeighborLoader, NeighborLoader

NODES, EDGES = 2_449_029, 123_718_280
FANOUTS = [15, 10, 5]


def plain_graph() -> Data:
    """Return the graph of the `graph.*` rows, with 100 features for each node."""
    ends = (NODES * torch.rand(2, EDGES, dtype=torch.float64, device="cuda") ** 1.5).long()
    return Data(x=torch.rand(NODES, 100, device="cuda"), edge_index=ends * 1_000_003 % NODES)


def typed_graph(edge_types: int) -> HeteroData:
    """Return 10 node types of 200,000 nodes, and edge types of 1,000,000 edges spread evenly over them."""
    data = HeteroData()
    for kind in range(10):
        data[f"n{kind}"].x = torch.rand(200_000, 64, device="cuda")
    for kind in range(edge_types):
        name = f"n{(kind + 1 + kind // 10) % 10}", f"e{kind}", f"n{kind % 10}"
        data[name].edge_index = torch.randint(200_000, (2, 1_000_000), device="cuda")
    return data


def check(data: Any, batch: Any) -> None:
    """Check a batch's edges and features against the data."""
    for whole, part in zip(data.node_stores, batch.node_stores, strict=True):
        assert part.x.is_cuda and part.x.equal(whole.x[part.n_id])
    for whole, part in zip(data.edge_stores, batch.edge_stores, strict=True):
        sources, targets = (batch[part._key[end]] if part._key else batch for end in (0, -1))
        ends = torch.stack([sources.n_id[part.edge_index[0]], targets.n_id[part.edge_index[1]]])
        assert ends.equal(whole.edge_index[:, part.e_id])
    assert batch.num_edges > 0


def batch_seconds(loader: Any, runs: int) -> float:
    """Time a batch until it is complete on the GPU."""
    batches = iter(loader)

    def batch() -> None:
        next(batches)
        torch.cuda.synchronize()

    seconds = median_seconds(batch, runs)
    check(loader.data, next(batches))
    return seconds


def busy_seconds(loader: Any) -> float:
    """Time the host's part of a batch, and of letting it go, while another stream has 5 ms of work."""
    other = torch.cuda.Stream()
    cycles = 10_000_000

    def spin() -> None:
        with torch.cuda.stream(other):
            torch.cuda._sleep(cycles)

    def spin_and_wait() -> None:
        spin()
        other.synchronize()

    cycles = int(cycles * 5e-3 / median_seconds(spin_and_wait, 11))
    batches = iter(loader)
    times = []
    for _ in range(101):
        spin()
        start = time.perf_counter()
        next(batches)
        times.append(time.perf_counter() - start)
        torch.cuda.synchronize()
    check(loader.data, next(batches))
    return statistics.median(times)


def first_batch_seconds(data: Data) -> float:
    """Time the start of an epoch over 2,000,000 shuffled links, until its first batch is complete."""
    links = data.edge_index[:, :2_000_000]
    loader = LinkNeighborLoader(data, FANOUTS, links, batch_size=1024, shuffle=True)
    times = []
    for _ in range(11):
        start = time.perf_counter()
        batches = iter(loader)
        batch = next(batches)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        assert batch.n_id[batch.edge_label_index].equal(links[:, batch.input_id])
        for _ in range(100):
            batch = next(batches)
    check(data, batch)
    return statistics.median(times)


def main() -> None:
    """Print all rows."""
    device = warpwright.device_name("cuda")
    torch.manual_seed(1)
    data = plain_graph()
    loader = NeighborLoader(data, FANOUTS, batch_size=1024, shuffle=True)
    report("loader", batch_seconds(loader, 501) * 1e3, "ms", device)
    report("loader.busy", busy_seconds(loader) * 1e3, "ms", device)
    report("loader.links.first", first_batch_seconds(data) * 1e3, "ms", device)
    for types in (30, 100):
        loader = NeighborLoader(typed_graph(types), [10, 10], "n0", batch_size=512, shuffle=True)
        report(f"loader.types.{types}", batch_seconds(loader, 301) * 1e3, "ms", device)


if __name__ == "__main__":
    main()
