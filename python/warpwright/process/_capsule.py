"""Scorers that another extension compiles for RapidFuzz's C interface, version 4."""

import contextlib
import ctypes
import operator
import sys
from collections.abc import Callable, Iterator
from ctypes import POINTER, PYFUNCTYPE, Structure, byref, c_bool, c_int64, c_uint32, c_void_p
from typing import Any

from .._native import is_missing
from .._scorers import COUNT, ENDLESS, SIGNED
from .._texts import Processor

_VERSION = 4
_NONE_IS_WORST = 1 << 13
# The kinds of string whose symbols have 32 and 64 bits.
_WORDS, _LONG_WORDS = 2, 3
_Release = PYFUNCTYPE(None, c_void_p)


class _String(Structure):
    _fields_ = (
        ("release", c_void_p),
        ("kind", ctypes.c_int),
        ("data", c_void_p),
        ("length", c_int64),
        ("context", c_void_p),
    )


class _Options(Structure):
    _fields_ = (("release", _Release), ("context", c_void_p))


class _Failure(Structure):
    _fields_ = (("release", _Release), ("throw", PYFUNCTYPE(None, c_void_p)), ("context", c_void_p))


class _Prepared(Structure):
    _fields_ = (("release", _Release), ("call", c_void_p), ("context", c_void_p))


class _Flags(Structure):
    _fields_ = (
        ("flags", c_uint32),
        ("optimal", c_int64),
        ("worst", c_int64),
        ("batching", c_int64 * 4),
    )


class _Interface(Structure):
    _fields_ = (
        ("version", c_uint32),
        ("read_options", PYFUNCTYPE(c_bool, c_void_p, ctypes.py_object)),
        ("get_flags", PYFUNCTYPE(c_bool, c_void_p, c_void_p)),
        ("prepare", PYFUNCTYPE(c_bool, c_void_p, c_void_p, c_int64, c_void_p, c_void_p)),
        ("uncached", c_void_p),
        ("flags", _Flags),
    )


@contextlib.contextmanager
def _released(owner: Any) -> Iterator[Any]:
    """Lend a struct, and then release what the extension has put in it."""
    try:
        yield owner
    finally:
        if owner.release:
            owner.release(owner.context)


def _string(sequence: Any) -> _String:
    """Return the symbols as RapidFuzz passes them: code points, and hashes of anything else."""
    if isinstance(sequence, str):
        encoded = sequence.encode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")
        kind, memory = _WORDS, ctypes.create_string_buffer(encoded)
    else:
        codes = [
            ord(one) if isinstance(one, str) and len(one) == 1 else hash(one) for one in sequence
        ]
        kind, memory = _LONG_WORDS, (c_int64 * len(codes))(*codes)  # type: ignore[assignment]
    string = _String(None, kind, ctypes.addressof(memory), len(sequence))
    string.memory = memory
    return string


def _number_type(flags: int) -> Any:
    return ctypes.c_size_t if flags & COUNT else c_int64 if flags & SIGNED else ctypes.c_double


class _CompiledScorer:
    def __init__(self, capsule: Any, address: int) -> None:
        self._RF_Scorer = capsule
        self._RF_OriginalScorer = self
        self._RF_ScorerPy = {"get_scorer_flags": self._describe}
        self._interface = _Interface.from_address(address)

    @contextlib.contextmanager
    def _with(self, options: dict[str, Any]) -> Iterator[tuple[_Options, dict[str, Any]]]:
        """Lend the extension's own form of some options, and the scale that they give."""
        with _released(_Options()) as own:
            if self._interface.read_options:
                self._interface.read_options(byref(own), options)
            elif options:
                raise TypeError(f"got unexpected keyword arguments: {', '.join(options)}")
            flags = _Flags() if self._interface.get_flags else self._interface.flags
            if self._interface.get_flags:
                self._interface.get_flags(byref(own), byref(flags))
            number = _number_type(flags.flags)
            optimal = number.from_buffer_copy(flags, _Flags.optimal.offset).value
            worst = number.from_buffer_copy(flags, _Flags.worst.offset).value
            yield own, {"flags": flags.flags, "optimal_score": optimal, "worst_score": worst}

    def _describe(self, **options: Any) -> dict[str, Any]:
        with self._with(options) as (_, scale):
            return scale | {
                end: min(scale[end], ENDLESS) for end in ("optimal_score", "worst_score")
            }

    def __call__(
        self,
        s1: Any,
        s2: Any,
        *,
        processor: Processor = None,
        score_cutoff: Any = None,
        score_hint: Any = None,
        **options: Any,
    ) -> Any:
        with self._with(options) as (own, scale):
            ends = scale["worst_score"], scale["optimal_score"]
            if scale["flags"] & _NONE_IS_WORST and (is_missing(s1) or is_missing(s2)):
                return ends[0]
            number = _number_type(scale["flags"])
            bounds = []
            for name, value, default in [
                ("score_cutoff", score_cutoff, ends[0]),
                ("score_hint", score_hint, ends[1]),
            ]:
                convert: Any = float if number is ctypes.c_double else operator.index
                bounds.append(default if value is None else convert(value))
                if not min(ends) <= bounds[-1] <= max(ends):
                    raise ValueError(
                        f"{name} must be from {min(ends)} to {max(ends)}, not {value!r}"
                    )
            a, b = (_string(side if processor is None else processor(side)) for side in (s1, s2))
            score = number()
            call = PYFUNCTYPE(
                c_bool, c_void_p, c_void_p, c_int64, number, number, POINTER(number), c_void_p
            )
            with _released(_Failure()) as failure, _released(_Prepared()) as prepared:
                is_done = self._interface.prepare(
                    byref(prepared), byref(own), 1, byref(a), byref(failure)
                )
                if is_done and call(prepared.call)(
                    byref(prepared), byref(b), 1, *bounds, score, byref(failure)
                ):
                    return score.value
                if failure.throw:
                    failure.throw(byref(failure))
                raise RuntimeError("the compiled scorer failed")


def make_scorer(
    capsule: Any, *, name: str | None = None, doc: str | None = None
) -> Callable[..., Any]:
    """Return a scorer for a capsule that holds an `RF_Scorer`. It is called for each pair, on one core."""
    get_pointer = PYFUNCTYPE(c_void_p, ctypes.py_object, c_void_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    try:
        address = get_pointer(capsule, None)
    except ValueError:
        raise TypeError(f"expected a capsule without a name, not {capsule!r}") from None
    if (version := c_uint32.from_address(address).value) != _VERSION:
        raise ValueError(f"the scorer has version {version} of the C interface, and not {_VERSION}")
    scorer = _CompiledScorer(capsule, address)
    vars(scorer).update(__name__=name or "scorer", __qualname__=name or "scorer", __doc__=doc)
    return scorer
