from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._jobs import JobOptions
from ._map import AsOf, Bounds
from ._operands import Operand
from ._scorers import Cells, Scoring
from .process._find import FindOptions
from .pyg._graph import EdgeArrays
from .pyg._sampler import SeedArrays
from .pyg._settings import DrawOptions

__all__ = [
    "VERSION",
    "Array",
    "Device",
    "DeviceMemoryError",
    "Graph",
    "Map",
    "Sampler",
    "Texts",
    "arrow_column",
    "fill_scores",
    "fingerprint",
    "fits_host",
    "groups",
    "has_index",
    "is_missing",
    "keep_first",
    "pinned",
    "ALL",
    "Alignments",
    "Scorer",
    "default_process",
    "default_process_with_marks",
    "edits",
    "extract",
    "find",
    "is_symmetric",
    "local_match",
    "new_scorer",
    "on_scale",
    "rouge_lsum",
    "rouge_score_tokens",
    "rouge_l",
    "score",
    "scorers",
    "search",
    "subsequence",
]

ALL: int
VERSION: str

# An object with `__dlpack__`.
_Lent: TypeAlias = object
_Integers: TypeAlias = NDArray[np.int64]
_Floats: TypeAlias = NDArray[np.float64]

class DeviceMemoryError(MemoryError): ...

@final
class Device:
    def __new__(cls, ordinal: int | None) -> Self: ...
    @property
    def ordinal(self) -> int | None: ...
    @property
    def name(self) -> str: ...
    def trim(self) -> None: ...

@final
class Array:
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

@final
class Texts:
    def __new__(
        cls,
        objects: Iterable[object],
        name: str,
        prepare: str | None,
        like: Texts | None,
        is_reused: bool,
    ) -> Self: ...
    @staticmethod
    def from_arrow(
        stream: object, name: str, prepare: str | None, is_reused: bool
    ) -> Texts | None: ...
    def take(self, indices: Iterable[int]) -> Texts: ...
    def __len__(self) -> int: ...
    @property
    def first_missing(self) -> str | None: ...

@final
class Scorer:
    __name__: str
    def __call__(
        self,
        s1: Sequence[Hashable] | Any,
        s2: Sequence[Hashable] | Any,
        *,
        processor: Callable[[Any], Sequence[Hashable]] | None = None,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        **options: Any,
    ) -> Any: ...

@final
class Alignments:
    def __new__(cls, job: JobOptions, settings: Scoring, a: Texts, b: Texts) -> Self: ...
    @staticmethod
    def of_words(job: JobOptions, settings: Scoring, a: Texts, b: Texts) -> Alignments: ...
    def __len__(self) -> int: ...
    def counts(self) -> _Integers: ...
    def cigars(self) -> list[str]: ...
    def editops(self, index: int) -> list[tuple[Any, ...]]: ...

@final
class Map:
    def __new__(cls, device: Device, key: list[str], value: str | None) -> Self: ...
    def __len__(self) -> int: ...
    def device(self) -> Device: ...
    def copy(self) -> Map: ...
    def move_to_cpu(self) -> None: ...
    def get(self, keys: list[Operand], to_host: bool) -> list[Array]: ...
    def contains(self, keys: list[Operand], to_host: bool) -> list[Array]: ...
    def neighbors(
        self, keys: list[Operand], forwards: bool, inclusive: bool, to_host: bool
    ) -> list[Array]: ...
    def asof(self, join: AsOf, to_host: bool) -> list[Array]: ...
    def rank(self, keys: list[Operand], inclusive: bool, to_host: bool) -> list[Array]: ...
    def select(self, ranks: Operand, to_host: bool) -> list[Array]: ...
    def range(self, bounds: Bounds, to_host: bool) -> list[Array]: ...
    def range_count(self, bounds: Bounds, to_host: bool) -> list[Array]: ...
    def export(self, to_host: bool) -> list[Array]: ...
    def insert(
        self, keys: list[Operand], values: Operand | None, merge: str, of_times: bool
    ) -> int: ...
    def remove(self, keys: list[Operand]) -> int: ...
    def remove_range(self, bounds: Bounds) -> int: ...
    def apply(
        self, ops: Operand, keys: list[Operand], values: Operand | None, to_host: bool
    ) -> list[Array]: ...
    def assign(self, keys: list[Operand], to_host: bool) -> list[Array]: ...
    def next_number(self) -> int: ...
    def skip_numbers_below(self, number: int) -> None: ...
    def capacity(self) -> int: ...
    def reserve(self, additional: int) -> None: ...
    def clear(self) -> None: ...

@final
class Graph:
    def __new__(cls, device: Device, edges: EdgeArrays, pinned: bool) -> Self: ...

@final
class Sampler:
    def __new__(cls, graph: Graph, draws: DrawOptions) -> Self: ...
    def sample(
        self, given: SeedArrays, seed: int
    ) -> tuple[
        list[tuple[Array, Array | None, list[int]]],
        list[tuple[Array, Array, Array, list[int]]],
        Array,
    ]: ...

def fingerprint(device: Device, bytes: _Lent) -> int: ...
def arrow_column(
    column: object,
) -> tuple[str, str | None, list[tuple[NDArray[Any], NDArray[Any] | None]], int | None]: ...
def pinned(device: Device, data: _Lent) -> Array: ...
def fits_host(needed: int) -> None: ...
def is_missing(item: object) -> bool: ...
def default_process(sentence: str | bytes) -> str: ...
def default_process_with_marks(sentence: str) -> str: ...
def rouge_score_tokens(sentence: str) -> str: ...
def new_scorer(index: int) -> Scorer: ...
def is_symmetric(settings: Scoring) -> bool: ...
def on_scale(index: int, value: object, what: str) -> float: ...
def extract(
    index: int,
    options: dict[str, Any] | None,
    query: object,
    choices: Iterable[object],
    processor: Callable[[Any], object] | None,
    limit: int | None,
    cutoff: object,
    first: int,
    may_leave: bool,
) -> list[tuple[Any, Any, Any]] | None: ...
def edits(
    job: JobOptions | None, settings: Scoring, s1: object, s2: object
) -> tuple[list[tuple[Any, ...]], int, int] | None: ...
def local_match(
    job: JobOptions | None, settings: Scoring, s1: object, s2: object
) -> tuple[Any, ...] | None: ...
def find(
    job: JobOptions, options: FindOptions, patterns: Texts, texts: Texts
) -> tuple[list[_Integers], list[str]]: ...
def rouge_lsum(a: Texts, b: Texts, prepare: str | None) -> list[_Floats]: ...
def scorers() -> list[tuple[str, str, bool, float]]: ...
def score(job: JobOptions, settings: Scoring, a: Texts, b: Texts) -> float | None: ...
def fill_scores(
    job: JobOptions,
    settings: Scoring,
    cells: Cells,
    a: Texts,
    b: Texts,
    is_matrix: bool,
    out: NDArray[Any],
) -> None: ...
def has_index(settings: Scoring) -> bool: ...
def search(
    job: JobOptions,
    settings: Scoring,
    queries: Texts | None,
    choices: Texts,
    top: int | None,
    pairing: str,
    by: tuple[_Integers, _Integers] | None,
) -> tuple[_Integers, _Integers, _Floats]: ...
def groups(job: JobOptions, settings: Scoring, texts: Texts, by: _Integers | None) -> _Integers: ...
def keep_first(
    job: JobOptions, settings: Scoring, texts: Texts, by: _Integers | None
) -> _Integers: ...
def subsequence(job: JobOptions, a: Texts, b: Texts) -> list[_Integers]: ...
def rouge_l(job: JobOptions, a: Texts, b: Texts, by_words: bool) -> list[_Floats]: ...
