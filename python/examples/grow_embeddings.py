"""Train an embedding table that grows with its ids, save it, and go on from the saved copy.

Each id has a hidden score, which its row learns. The program prints the error of the restored table.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import torch
from warpwright import SkipMap


class GrowingEmbedding(torch.nn.Module):
    """An embedding table for any int64 ids. A new id gets the next row."""

    def __init__(self, width: int, device: str) -> None:
        super().__init__()
        self.rows = SkipMap(device=device)
        self.weight = torch.nn.Parameter(torch.zeros(0, width, device=device))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Return a vector for each id. The ids may have any shape."""
        rows = self.rows.assign(ids)
        if self.rows.next_number > len(self.weight):
            self._resize(2 * self.rows.next_number)
        return torch.nn.functional.embedding(rows, self.weight, sparse=True)

    def _resize(self, count: int) -> None:
        weight = self.weight.new_zeros(count, self.weight.shape[1])
        weight[: len(self.weight)] = self.weight.detach()
        self.weight = torch.nn.Parameter(weight)

    def checkpoint(self) -> dict[str, Any]:
        """Return the ids and the rows that are in use."""
        used = self.weight.detach()[: self.rows.next_number]
        return {"rows": self.rows.state_dict(), "weight": used.cpu().clone()}

    def restore(self, checkpoint: dict[str, Any]) -> None:
        """Take the contents of a checkpoint, which any device may have made."""
        self.rows = SkipMap.from_state_dict(checkpoint["rows"], device=self.rows.device)
        self.weight = torch.nn.Parameter(checkpoint["weight"].to(self.weight.device))


def draw(device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Return sessions of 8 ids, of which a few are common and most are rare, and their scores."""
    popularity = (2 ** (16 * torch.rand(512, 8, device=device))).long()
    return popularity * 6_364_136_223_846_793_005, (popularity % 5).float()


def train(table: GrowingEmbedding, steps: int, device: str) -> float:
    """Take steps of gradient descent, and return the mean squared error of the last."""
    error = float("nan")
    for _ in range(steps):
        ids, scores = draw(device)
        squares = (table(ids).mean(-1) - scores) ** 2
        # Each id takes a step of the same size, however often the batch has it.
        _, inverse, counts = ids.unique(return_inverse=True, return_counts=True)
        (gradient,) = torch.autograd.grad((squares / counts[inverse]).sum(), [table.weight])
        with torch.no_grad():
            table.weight.sub_(gradient)
        error = float(squares.detach().mean())
    return error


def main() -> None:
    """Train, save, restore, and train again."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    torch.manual_seed(1)

    table = GrowingEmbedding(4, options.device)
    error = train(table, options.steps, options.device)
    print(f"trained: {len(table.rows)} ids, error {error:.3f}")
    restored = GrowingEmbedding(4, options.device)
    with tempfile.TemporaryDirectory() as folder:
        torch.save(table.checkpoint(), Path(folder) / "table.pt")
        restored.restore(torch.load(Path(folder) / "table.pt"))
    error = train(restored, 1, options.device)
    print(f"restored, after one more step: {len(restored.rows)} ids, error {error:.3f}")


if __name__ == "__main__":
    main()
