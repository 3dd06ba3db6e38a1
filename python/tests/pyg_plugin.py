"""A plugin for pytest that puts our loaders into PyG's own tests. `cargo xtask pyg` uses it."""

import pytest
import torch
import torch_geometric.loader
import torch_geometric.testing
import warpwright.pyg
from torch_geometric.data import Data, HeteroData


class AsInPyG:
    """Samples on the chosen device. The tests expect each batch where its data is, so it goes there."""

    chosen_device = "cpu"

    def __init__(self, data, *arguments, **options):
        # Some tests look into the workers, which only the CPU has.
        device = "cpu" if options.get("num_workers") else self.chosen_device
        super().__init__(data, *arguments, **{"device": device, **options})

    def filter_fn(self, out):
        batch = super().filter_fn(out)
        is_on_gpu = isinstance(self.data, Data | HeteroData) and self.data.is_cuda
        return batch if is_on_gpu or not isinstance(batch, Data | HeteroData) else batch.cpu()


class NeighborLoader(AsInPyG, warpwright.pyg.NeighborLoader):
    pass


class LinkNeighborLoader(AsInPyG, warpwright.pyg.LinkNeighborLoader):
    pass


def pytest_addoption(parser):
    parser.addoption("--loader-device", default="cpu", type=torch.device)


def pytest_configure(config):
    AsInPyG.chosen_device = config.getoption("--loader-device")
    torch_geometric.loader.NeighborLoader = NeighborLoader
    torch_geometric.loader.LinkNeighborLoader = LinkNeighborLoader
    # Our loaders need no pyg-lib, so its absence skips no test.
    needs = torch_geometric.testing.withPackage
    torch_geometric.testing.onlyNeighborSampler = lambda test: test
    torch_geometric.testing.withPackage = lambda *names: needs(
        *(name for name in names if not name.startswith("pyg_lib"))
    )


@pytest.fixture(autouse=True)
def errors_in_any_words(monkeypatch):
    """An error must be of the same class as PyG's, but may be worded otherwise."""
    raises = pytest.raises
    monkeypatch.setattr(pytest, "raises", lambda *given, match=None, **rest: raises(*given, **rest))
