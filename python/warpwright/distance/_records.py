"""RapidFuzz's small results. Each has named fields that can be set, and acts as a tuple of them."""

from collections.abc import Iterator
from typing import Any


class _Record:
    __slots__: tuple[str, ...] = ()

    def _fields(self) -> tuple[str, ...]:
        return self.__slots__

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, field) for field in self._fields())

    def __len__(self) -> int:
        return len(self._fields())

    def __getitem__(self, index: int) -> Any:
        return getattr(self, self._fields()[index])

    def __eq__(self, other: Any) -> bool:
        try:
            return len(other) == len(self) and all(own == other[at] for at, own in enumerate(self))
        except (TypeError, LookupError):
            return False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{field}={getattr(self, field)!r}" for field in self._fields())
        return f"{type(self).__name__}({fields})"


class Editop(_Record):
    """One "replace", "insert", "delete" or "transpose". Only the last has second positions."""

    __slots__ = ("tag", "src_pos", "dest_pos", "src_pos2", "dest_pos2")  # noqa: RUF023

    def __init__(
        self,
        tag: str,
        src_pos: int,
        dest_pos: int,
        src_pos2: int | None = None,
        dest_pos2: int | None = None,
    ) -> None:
        if [src_pos2 is None, dest_pos2 is None] != [tag != "transpose"] * 2:
            raise TypeError("a 'transpose', and no other edit, has src_pos2 and dest_pos2")
        self.tag = tag
        self.src_pos = src_pos
        self.dest_pos = dest_pos
        self.src_pos2 = src_pos2 or 0
        self.dest_pos2 = dest_pos2 or 0

    def _fields(self) -> tuple[str, ...]:
        return self.__slots__ if self.tag == "transpose" else self.__slots__[:3]


class Opcode(_Record):
    """A run of edits of one kind, or of "equal" symbols."""

    __slots__ = ("tag", "src_start", "src_end", "dest_start", "dest_end")  # noqa: RUF023

    def __init__(
        self, tag: str, src_start: int, src_end: int, dest_start: int, dest_end: int
    ) -> None:
        self.tag = tag
        self.src_start = src_start
        self.src_end = src_end
        self.dest_start = dest_start
        self.dest_end = dest_end


class MatchingBlock(_Record):
    """A run of equal symbols, which starts at `a` in the source and at `b` in the destination."""

    __slots__ = ("a", "b", "size")

    def __init__(self, a: int, b: int, size: int) -> None:
        self.a = a
        self.b = b
        self.size = size


class ScoreAlignment(_Record):
    """A score, and the part of each sequence that has it."""

    __slots__ = ("score", "src_start", "src_end", "dest_start", "dest_end")  # noqa: RUF023

    def __init__(
        self, score: float, src_start: int, src_end: int, dest_start: int, dest_end: int
    ) -> None:
        self.score = score
        self.src_start = src_start
        self.src_end = src_end
        self.dest_start = dest_start
        self.dest_end = dest_end


for _type in (Editop, Opcode, MatchingBlock, ScoreAlignment):
    _type.__module__ = "warpwright.distance"
