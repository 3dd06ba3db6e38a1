"""WholeGraph on the work of the `graph.*` rows. It has no edge types, so it has no typed row.

It needs PyTorch and the wheels `libwholegraph-cu13`, `pylibwholegraph-cu13`, `librmm-cu13` and
`rapids-logger`, with the folders of their libraries and of NCCL on LD_LIBRARY_PATH.
"""

import itertools
import os
import sys
from typing import Any

import pylibwholegraph.torch as wholegraph
import torch
from timing import median_seconds, report

NODES = 2_449_029
EDGES = 123_718_280
FANOUTS = [15, 10, 5]
RUNS = 31


def ends() -> torch.Tensor:
    """Return one end of each edge."""
    u = torch.rand(EDGES, dtype=torch.float64, device="cuda")
    return (NODES * u**1.5).long() * 1_000_003 % NODES


def shared(communicator: Any, values: torch.Tensor) -> Any:
    """Copy a tensor into WholeGraph's own memory."""
    tensor = wholegraph.create_wholememory_tensor(
        communicator, "chunked", "cuda", [values.numel()], values.dtype, None
    )
    tensor.get_local_tensor()[0].copy_(values)
    return tensor


def measure(graph: Any, name: str, count: int, weight_name: str | None) -> None:
    """Time batches of `count` seeds, each with seeds of its own."""
    batches = [torch.randperm(NODES, device="cuda")[:count].int() for _ in range(RUNS + 1)]
    seeds = itertools.cycle(batches)

    def sample() -> int:
        _, edges, _, _ = graph.multilayer_sample_without_replacement(
            next(seeds), FANOUTS, weight_name
        )
        torch.cuda.synchronize()
        return sum(hop.shape[1] for hop in edges)

    report(name, median_seconds(sample, RUNS) * 1e3, "ms", torch.cuda.get_device_name())
    print(f"WholeGraph {name}: {sample()} edges in the last batch", file=sys.stderr)


def main() -> None:
    """Build the graph on one rank, and time each row."""
    os.environ.setdefault("MASTER_ADDR", "127.0.0.1")
    os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")
    communicator, _ = wholegraph.init_torch_env_and_create_wm_comm(0, 1, 0, 1)
    torch.manual_seed(1)
    degrees = torch.bincount(ends(), minlength=NODES)
    offsets = torch.cat([degrees.new_zeros(1), degrees.cumsum(0)])
    graph = wholegraph.GraphStructure()
    graph.set_csr_graph(shared(communicator, offsets), shared(communicator, ends().int()))
    weights = torch.rand(EDGES, device="cuda") + 0.01
    graph.set_edge_attribute("weight", shared(communicator, weights))
    measure(graph, "1024", 1024, None)
    measure(graph, "8192", 8192, None)
    measure(graph, "weighted", 1024, "weight")
    wholegraph.finalize()


if __name__ == "__main__":
    main()
