"""The example programs learn."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch_geometric")

ROOT = Path(__file__).parents[2]


def figure(example, folder, device):
    files = [folder / "cora.edges.tsv", folder / "cora.nodes.npz"]
    command = [sys.executable, ROOT / "python/examples" / example, *files, "--device", device]
    return float(
        subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=280).stdout.split()[-1]
    )


@pytest.mark.parametrize(
    ("example", "least"),
    [("classify_nodes.py", 0.85), ("predict_links.py", 0.7), ("embed_nodes.py", 0.85)],
)
def test_on_planted_communities(device, tmp_path, example, least):
    rng, nodes = np.random.default_rng(1), np.arange(400)
    pairs = rng.integers(0, 100, (1200, 2)) * 4 + rng.integers(0, 4, (1200, 1))
    np.savetxt(tmp_path / "cora.edges.tsv", np.concatenate([pairs, pairs[:, ::-1]]), "%d", "\t")
    features = np.eye(4)[nodes % 4] + rng.normal(0, 0.8, (400, 4))
    np.savez(
        tmp_path / "cora.nodes.npz",
        x=features,
        y=nodes % 4,
        train=nodes[:150],
        val=nodes[150:200],
        test=nodes[200:],
    )
    assert figure(example, tmp_path, device) > least


@pytest.mark.skipif(
    "WARPWRIGHT_DATA" not in os.environ, reason="needs the public data in WARPWRIGHT_DATA"
)
@pytest.mark.parametrize(
    ("example", "least"),
    [("classify_nodes.py", 0.76), ("predict_links.py", 0.8), ("embed_nodes.py", 0.68)],
)
def test_on_cora(device, example, least):
    assert figure(example, Path(os.environ["WARPWRIGHT_DATA"]) / "graphs", device) > least
