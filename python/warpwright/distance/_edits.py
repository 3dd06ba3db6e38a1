"""RapidFuzz's lists of edits: one by one, and in runs."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from . import _steps
from ._records import Editop, MatchingBlock, Opcode
from ._steps import Step

_INVERSE = {"insert": "delete", "delete": "insert"}


def _text(value: str | bytes) -> str:
    if not isinstance(value, str | bytes):
        raise TypeError(f"expected a string or bytes, not {type(value).__name__}")
    return value if isinstance(value, str) else value.decode("latin-1")


def _part(text: str, start: int, end: int) -> str:
    if end > len(text):
        raise IndexError(f"the edits reach position {end}, past a string of {len(text)}")
    return text[start:end]


class _Script:
    """What the two lists share. Their items are copies."""

    __slots__ = ("_steps", "dest_len", "src_len")
    _steps: list[Step]
    src_len: int
    dest_len: int

    @classmethod
    def _of(cls, steps: list[Step], src_len: int, dest_len: int) -> Self:
        """Return a list of steps that need no check."""
        script = cls.__new__(cls)
        script._steps = steps
        script.src_len = src_len
        script.dest_len = dest_len
        return script

    def _runs(self) -> list[Step]:
        return self._steps

    def as_list(self) -> list[Step]:
        """Return the items as tuples."""
        return self._steps.copy()

    def as_matching_blocks(self) -> list[MatchingBlock]:
        """Return the runs of equal symbols, and then an empty one at the end, as difflib does."""
        equal = (run[1:] for run in self._runs() if run[0] == "equal")
        blocks = [MatchingBlock(a, b, min(a_end - a, b_end - b)) for a, a_end, b, b_end in equal]
        last = MatchingBlock(self.src_len, self.dest_len, 0)
        return [*(block for block in blocks if block.size > 0), last]

    def copy(self) -> Self:
        """Return a copy."""
        return self._of(self.as_list(), self.src_len, self.dest_len)

    def __len__(self) -> int:
        return len(self._steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.__reduce__()[1] == other.__reduce__()[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._steps, self.src_len, self.dest_len)

    def _shown(self, items: Iterable[object]) -> str:
        return f"{type(self).__name__}({list(items)}, src_len={self.src_len}, dest_len={self.dest_len})"


class Editops(_Script):
    """The edits that turn a source into a destination, one by one."""

    __slots__ = ()

    def __init__(
        self, editops: Iterable[Any] | None = None, src_len: int = 0, dest_len: int = 0
    ) -> None:
        steps = _steps.as_steps(editops)
        self.src_len = _steps.position(src_len)
        self.dest_len = _steps.position(dest_len)
        if _steps.are_runs(steps, if_unclear=False):
            self._steps = list(_steps.edits_of(_steps.checked_runs(steps, src_len, dest_len)))
        else:
            self._steps = _steps.checked_edits(steps, src_len, dest_len)

    @classmethod
    def from_opcodes(cls, opcodes: "Opcodes") -> "Editops":
        """Return the edits of some runs."""
        return opcodes.as_editops()

    def _runs(self) -> list[Step]:
        return _steps.runs_of(self._steps, self.src_len, self.dest_len)

    def as_opcodes(self) -> "Opcodes":
        """Return the same edits in runs."""
        runs = self._runs()
        if (
            any(run[0] == "transpose" for run in runs)
            and list(_steps.edits_of(runs)) != self._steps
        ):
            raise ValueError("a transposition lacks the edits that lie between its two symbols")
        return Opcodes._of(runs, self.src_len, self.dest_len)

    def inverse(self) -> "Editops":
        """Return the edits that turn the destination into the source."""
        steps = [
            (_INVERSE.get(tag, tag), dest, src, *later[::-1])
            for tag, src, dest, *later in self._steps
        ]
        return self._of(steps, self.dest_len, self.src_len)

    def remove_subsequence(self, subsequence: "Editops") -> "Editops":
        """Return the edits that are left to do once some of these have been applied."""
        done = subsequence._steps[::-1]
        left: list[list[Any]] = []
        shift = 0
        # The last transposition that is left, and the position that its second symbol had.
        swap: tuple[list[Any], int] = [], -1
        for step in self._steps:
            tag, src, dest, *later = step
            if done and done[-1] == step:
                done.pop()
                growth = (tag == "insert") - (tag == "delete")
                shift += growth
                if src < swap[1] + (tag == "insert"):
                    swap[0][3] += growth
                continue
            left.append([tag, src + shift, dest, *([later[0] + shift, later[1]] if later else [])])
            swap = (left[-1], later[0]) if later else swap
        if done:
            raise ValueError("subsequence is not a subsequence of these edits")
        return self._of([tuple(step) for step in left], self.src_len + shift, self.dest_len)

    def apply(self, source_string: str | bytes, destination_string: str | bytes) -> str:
        """Return the source after these edits. New symbols come from the destination."""
        source, destination = _text(source_string), _text(destination_string)
        if swaps := [step[1::2] for step in self._steps if step[0] == "transpose"]:
            symbols = list(source)
            for first, second in swaps:
                symbols[first], symbols[second] = symbols[second], symbols[first]
            source = "".join(symbols)
        parts = []
        done = 0
        for tag, src, dest in (step for step in self._steps if step[0] != "transpose"):
            along_src, along_dest = _steps.MOVES[tag]
            _part(source, src, src + along_src)
            parts += [source[done:src], _part(destination, dest, dest + 1) if along_dest else ""]
            done = max(done, src + along_src)
        return "".join(parts) + source[done:]

    def __getitem__(self, key: int | slice) -> Any:
        if not isinstance(key, slice):
            return Editop(*self._steps[key])
        return self._of(self._steps[_forwards(key)], self.src_len, self.dest_len)

    def __delitem__(self, key: int | slice) -> None:
        del self._steps[_forwards(key) if isinstance(key, slice) else key]

    def __iter__(self) -> Iterator[Editop]:
        return (Editop(*step) for step in self._steps)

    def __repr__(self) -> str:
        return self._shown(self)


def _forwards(key: slice) -> slice:
    if key.step is not None and key.step < 0:
        raise ValueError("a negative step would put the edits out of order")
    return key


class Opcodes(_Script):
    """The edits that turn a source into a destination, in runs that cover both."""

    __slots__ = ()

    def __init__(
        self, opcodes: Iterable[Any] | None = None, src_len: int = 0, dest_len: int = 0
    ) -> None:
        steps = _steps.as_steps(opcodes)
        self.src_len = _steps.position(src_len)
        self.dest_len = _steps.position(dest_len)
        if _steps.are_runs(steps, if_unclear=True):
            self._steps = _steps.checked_runs(steps, src_len, dest_len)
        else:
            self._steps = Editops(steps, src_len, dest_len).as_opcodes()._steps

    @classmethod
    def from_editops(cls, editops: Editops) -> "Opcodes":
        """Return the runs of some edits."""
        return editops.as_opcodes()

    def as_editops(self) -> Editops:
        """Return the same edits one by one."""
        return Editops._of(list(_steps.edits_of(self._steps)), self.src_len, self.dest_len)

    def inverse(self) -> "Opcodes":
        """Return the runs that turn the destination into the source."""
        steps = [(_INVERSE.get(run[0], run[0]), *run[3:], *run[1:3]) for run in self._steps]
        return self._of(steps, self.dest_len, self.src_len)

    def apply(self, source_string: str | bytes, destination_string: str | bytes) -> str:
        """Return the source after these edits. New symbols come from the destination."""
        source, destination = _text(source_string), _text(destination_string)
        return "".join(
            _part(source, *run[1:3]) if run[0] == "equal" else _part(destination, *run[3:])
            for run in self._steps
            if run[0] != "delete"
        )

    def __getitem__(self, key: int) -> Opcode:
        if isinstance(key, slice):
            raise TypeError("runs cover both sequences, so they cannot be sliced")
        return Opcode(*self._steps[key])

    def __iter__(self) -> Iterator[Opcode]:
        return (Opcode(*step) for step in self._steps)

    def __repr__(self) -> str:
        return self._shown(self)


Editops.__module__ = Opcodes.__module__ = "warpwright.distance"
