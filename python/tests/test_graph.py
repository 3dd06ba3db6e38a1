"""`warpwright.graph.Graph`, against its edge list."""

import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from warpwright.graph import Graph

RNG = np.random.default_rng(1)
EDGES = RNG.integers(0, 30, (2, 200))
WEIGHTS = RNG.integers(0, 3, 200) * 0.5
TIMES = RNG.integers(0, 50, 200)


def host(array):
    return np.array(array.tolist(), np.int64).reshape(array.shape)


def assert_edges_are_real(result):
    assert (host(result.nodes)[host(result.edge_index)] == EDGES[:, host(result.edge_ids)]).all()


def test_a_subgraph_has_every_edge_between_its_nodes(device, convert):
    graph = Graph(convert(EDGES), num_nodes=40, device=device)
    assert (graph.num_nodes, graph.num_edges, graph.device[:4]) == (40, 200, device)
    for nodes in ([7, 3, 39, 7, *range(10, 20)], [39], []):
        given = convert(np.array(nodes, np.int32))
        found = graph.subgraph(given)
        assert {(type(one), str(one.device)) for one in found} == {(type(given), str(given.device))}
        assert found.nodes.tolist() == list(dict.fromkeys(nodes))
        expected = np.flatnonzero(np.isin(EDGES, nodes).all(0))
        assert sorted(found.edge_ids.tolist()) == expected.tolist()
        assert_edges_are_real(found)
    assert type(graph.subgraph([1]).nodes) is type(given)


def test_a_sample_draws_among_incoming_edges(device, convert):
    graph = Graph(convert(EDGES), weights=convert(WEIGHTS), times=convert(TIMES), device=device)
    seeds = convert(np.array([4, 9, 4]))
    batch = graph.sample(seeds, [3, -1], weighted=False, seed=1)
    assert_edges_are_real(batch)
    assert (batch.seed_index.tolist(), batch.batch) == ([0, 1, 0], None)
    assert batch.num_sampled_edges[0] == np.bincount(EDGES[1])[[4, 9]].clip(0, 3).sum()
    assert sum(batch.num_sampled_nodes) == len(batch.nodes)

    early = graph.sample(seeds, [-1], times=[20, 30, 5])
    for seed, (node, time) in enumerate([(4, 20), (9, 30), (4, 5)]):
        own = host(early.edge_ids)[host(early.batch)[host(early.edge_index)[1]] == seed]
        expected = (EDGES[1] == node) & (TIMES <= time) & (WEIGHTS > 0)
        assert sorted(own) == np.flatnonzero(expected).tolist()

    induced = graph.sample(seeds, [2], induced=True, weighted=False)
    assert induced.edge_ids.tolist() == graph.subgraph(induced.nodes).edge_ids.tolist()


def test_walks_run_along_the_edges_and_stay_at_dead_ends(device, convert):
    graph = Graph((convert(np.array([0, 1])), [1, 2]), device=device)
    starts = convert(np.array([0, 2]))
    walks = graph.random_walk(starts, 3, p=0.5, q=2)
    assert type(walks) is type(starts) and walks.tolist() == [[0, 1, 2, 2], [2, 2, 2, 2]]
    assert tuple(graph.random_walk(starts[:0], 3).shape) == (0, 4)


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.uint8])
def test_walks_follow_the_weights_and_the_biases(device, dtype):
    edges = [[0, 0, 1, 1, 1], [1, 2, 0, 2, 3]]
    weights = np.array([1, 0, 1, 2, 4], dtype)
    graph = Graph(edges, weights=weights, device=device)
    weights[:] = 0
    ends = Counter(graph.random_walk([0] * 20_000, 2, p=0.2, q=4, seed=1)[:, 2].tolist())
    assert [ends[node] / 20_000 for node in (0, 2, 3)] == pytest.approx(
        [5 / 8, 2 / 8, 1 / 8], abs=0.015
    )


def results(graph, nodes, seed):
    batch = graph.sample(nodes, [2, 2], seed=seed)
    return batch.edge_ids.tolist(), graph.random_walk(nodes, 9, q=3, seed=seed).tolist()


def test_a_seed_gives_the_same_everywhere(device, convert):
    nodes = np.arange(9)
    expected = results(Graph(EDGES, weights=WEIGHTS, device="cpu"), nodes, 5)
    for given, place in [(EDGES, device), (convert(EDGES), "cpu"), (convert(EDGES), None)]:
        graph = Graph(given, weights=convert(WEIGHTS), device=place, pinned=given is EDGES)
        assert results(graph, nodes, 5) == results(graph, convert(nodes), 5) == expected
        assert results(pickle.loads(pickle.dumps(graph)), nodes, 5) == expected
    assert expected != results(graph, nodes, None) != results(graph, nodes, None)


def test_a_pickle_answers_a_list_as_its_edge_index_was(convert):
    given = convert(EDGES)
    walks = pickle.loads(pickle.dumps(Graph(given))).random_walk([0], 2)
    assert (type(walks), str(walks.device)) == (type(given), str(given.device))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: Graph(EDGES.T), ValueError, r"shape \(2, edges\), not \(200, 2\)"),
        (lambda _: Graph(EDGES.T.tolist()), ValueError, "not 200 rows"),
        (lambda graph: graph.random_walk([0], 1, p=None), TypeError, "p must be a number"),
        (lambda _: Graph(EDGES * 0.5), TypeError, "edge_index must be whole numbers"),
        (lambda _: Graph([[0], [1, 2]]), ValueError, "expected 1 targets"),
        (lambda _: Graph([[0], [-1]]), ValueError, "edge 0 has a node id that is negative"),
        (lambda _: Graph([[0], [5]], 5), ValueError, "not below 5"),
        (lambda _: Graph(EDGES, -1), ValueError, "num_nodes must be at least 0"),
        (lambda _: Graph(EDGES, weights=-WEIGHTS), ValueError, "negative or not finite"),
        (lambda _: Graph(EDGES, weights=WEIGHTS * 1j), TypeError, "real numbers"),
        (lambda _: Graph(np.ma.masked_equal(EDGES, 3)), ValueError, "masked"),
        (lambda graph: graph.subgraph([30]), ValueError, "node 30, which is not in the graph"),
        (lambda graph: graph.subgraph([True]), TypeError, "nodes must be whole numbers"),
        (lambda graph: graph.subgraph(3), ValueError, "nodes must have one dimension"),
        (lambda graph: graph.sample([0], [1], times=[1]), ValueError, "built with times"),
        (lambda graph: graph.sample([0], [1], seed=-1), ValueError, "seed must be"),
        (lambda graph: graph.random_walk([30], 1), ValueError, "no walk starts there"),
        (lambda graph: graph.random_walk([0], -1), ValueError, "length must be"),
        (lambda graph: graph.random_walk([0], 2**60), MemoryError, "memory"),
        (lambda graph: graph.random_walk([0], 1, p=0), ValueError, "p must be between"),
        (lambda graph: graph.random_walk([0], 1, weighted=True), ValueError, "with weights"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(Graph(EDGES))


def test_it_needs_no_pytorch():
    program = (
        "import sys, warpwright.graph as g; g.Graph([[0], [1]], device='cpu').random_walk([0], 1)"
    )
    subprocess.run(
        [sys.executable, "-c", f"{program}; assert 'torch' not in sys.modules"], check=True
    )


def test_walks_are_the_nodes_of_a_subgraph():
    ring = Graph(np.array([[0, 1, 2, 3], [1, 2, 3, 0]]), device="cpu")
    assert sorted(ring.subgraph(ring.random_walk([0], 2)).edge_ids.tolist()) == [0, 1]
