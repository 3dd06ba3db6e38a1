"""The stored format of a `Matcher`, version 1. Its pickles name the two things in this module."""

from collections.abc import Iterable
from typing import Any

from .. import _devices


class _Pairs:
    """Keys and choices, of which a dict would lose those with repeated keys."""

    def __init__(self, keys: Iterable[Any], choices: Iterable[Any]) -> None:
        self._pairs = list(zip(keys, choices, strict=True))

    def items(self) -> list[tuple[Any, Any]]:
        return self._pairs


def Matcher(*arguments: Any, device: _devices.DeviceLike, kind: Any = None, **options: Any) -> Any:
    """Return a stored matcher, as the subclass `kind` if it was one.

    If this machine lacks its GPU, it gets the default device.
    """
    from . import _prepared

    return (kind or _prepared.Matcher)(*arguments, device=_devices.if_present(device), **options)
