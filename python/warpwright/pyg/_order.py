"""The order of an epoch's inputs, which is PyTorch's own, without its cost for each input."""

import array
import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import BatchSampler, DataLoader, RandomSampler

# A smaller permutation takes less time than a thread does to start. PyTorch draws a larger one by
# another method.
_INCREMENTAL_SIZES = range(2**16, 2**32 // 20)


def next_seed() -> int:
    """Draw the seed of a batch from PyTorch's generator."""
    return int(torch.randint(2**63 - 1, (), device="cpu"))


def _permutation(size: int, generator: torch.Generator) -> Any:
    return torch.randperm(size, generator=generator, device="cpu").numpy()


class _FisherYates:
    """The shuffle of `torch.randperm`, from the front. It stores only the elements that have moved."""

    def __init__(self, size: int, seed: int) -> None:
        self._size = size
        # Both libraries have the Mersenne Twister, and seed it alike.
        self._random = np.random.RandomState(seed % 2**32)
        self._moved: dict[int, int] = {}

    def part(self, start: int, end: int) -> Any:
        """Return the elements from `start` to `end`. Each part must follow the last."""
        places = np.arange(start, end)
        others = places + self._random.randint(0, 2**32, end - start, np.uint32) % (
            self._size - places
        )
        moved = self._moved
        elements = []
        for place, other in enumerate(others.tolist(), start):
            elements.append(moved.get(other, other))
            moved[other] = moved.pop(place, place)
        return np.array(elements, np.int64)


@functools.cache
def _is_pytorchs_shuffle() -> bool:
    """Return whether this version of PyTorch shuffles as `_FisherYates` does."""
    seed = 2**40 + 1
    theirs = _permutation(100, torch.Generator().manual_seed(seed))
    return np.array_equal(_FisherYates(100, seed).part(0, 100), theirs)


class _ShuffledBatches:
    """The batches of a `BatchSampler` over a `RandomSampler`, as arrays."""

    def __init__(self, batches: Any) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        size = len(self._batches.sampler)
        step = self._batches.batch_size
        parts = ((start, min(start + step, size)) for start in range(0, len(self) * step, step))
        given = generator = self._batches.sampler.generator
        if given is None:
            seed = int(torch.empty((), dtype=torch.int64, device="cpu").random_())
            generator = torch.Generator().manual_seed(seed)
        if given is None and size in _INCREMENTAL_SIZES and _is_pytorchs_shuffle():
            # A thread shuffles all inputs. Until it has, each batch shuffles its own.
            thread = ThreadPoolExecutor(1)
            whole = thread.submit(_permutation, size, generator)
            thread.shutdown(wait=False)
            front = _FisherYates(size, seed)
            # For a large batch, waiting is faster.
            while not whole.done() and 32 * step < size and (part := next(parts, None)):
                yield front.part(*part)
            order = whole.result()
        else:
            order = _permutation(size, generator)
        yield from (order[start:end].copy() for start, end in parts)
        if given is not None:
            # `RandomSampler` ends by drawing a permutation that it does not use.
            _permutation(size, given)


class Order(NamedTuple):
    """The positions of a batch's inputs, and the seed of its draws."""

    positions: Any
    seed: int


class _SeededBatches:
    """Draws the seeds of batches in the main process, so that they do not depend on the workers."""

    def __init__(self, batches: Any) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Order]:
        for positions in self._batches:
            yield Order(positions, next_seed())


class _Positions(Sequence[int]):
    """The positions of a loader's inputs. A batch of them comes as one tensor, which is faster than a list."""

    def __init__(self, positions: range) -> None:
        self._positions = positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._positions[index]

    def __getitems__(self, indices: Any) -> Any:
        if isinstance(indices, Order):
            return indices._replace(positions=self.__getitems__(indices.positions))
        if not isinstance(indices, np.ndarray):
            indices = array.array("q", indices)
        return torch.from_numpy(np.array(indices, np.int64))


class OverPositions(DataLoader[int]):
    """Stands between PyG's loader and PyTorch's, to which that hands a range."""

    def __init__(self, positions: Any, *arguments: Any, **options: Any) -> None:
        dataset: Any = _Positions(positions)
        super().__init__(dataset, *arguments, **options)

    @property
    def _index_sampler(self) -> Any:
        batches = self.batch_sampler
        if batches is None:
            return self.sampler
        if type(batches) is BatchSampler and type(order := batches.sampler) is RandomSampler:
            if not order.replacement and order.num_samples == len(order.data_source):
                batches = _ShuffledBatches(batches)
        return _SeededBatches(batches) if self.num_workers else batches
