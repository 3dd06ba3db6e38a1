"""Naming devices, keeping each open once it has been used, and coping with a full GPU."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from ._native import Device, DeviceMemoryError

# None, "cpu", "cuda", "cuda:N", a GPU's number, or a device of PyTorch or CuPy.
DeviceLike: TypeAlias = object

_Result = TypeVar("_Result")

CPU: Device = Device(None)
_gpus: dict[int, Device] = {}
_may_have_gpu = True


def _forget_gpus() -> None:
    global _may_have_gpu
    _may_have_gpu = _may_have_gpu and not _gpus
    _gpus.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_gpus)


def _torch_cuda() -> Any:
    """Return `torch.cuda` if this process has already started it, and otherwise None."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def _default_ordinal() -> int:
    """Return PyTorch's current GPU, or else the GPU that was used first, or else GPU 0."""
    if (cuda := _torch_cuda()) is not None:
        return int(cuda.current_device())
    return next(iter(_gpus), 0)


def making_room(work: Callable[[], _Result]) -> _Result:
    """Do `work`. If the GPU is full, have PyTorch release the memory it caches, and try once more.

    The crate's calls change nothing when they run out of memory, so they are safe to repeat.
    """
    try:
        return work()
    except DeviceMemoryError:
        if (cuda := _torch_cuda()) is None:
            raise
    cuda.empty_cache()
    return work()


def _gpu(ordinal: int) -> Device:
    return _gpus.get(ordinal) or _gpus.setdefault(ordinal, making_room(lambda: Device(ordinal)))


def may_have_gpu() -> bool:
    """Return whether a GPU is open, or has not been looked for."""
    return _may_have_gpu or bool(_gpus)


def best() -> Device:
    """Return the default GPU, or the CPU if there is none or it is too full to open."""
    global _may_have_gpu
    if may_have_gpu():
        try:
            return _gpu(_default_ordinal())
        except DeviceMemoryError:
            pass
        except RuntimeError:
            _may_have_gpu = False
    return CPU


def check_name(device: DeviceLike) -> str:
    """Return "cpu", "cuda" or a GPU's number for a device that a user names. It opens nothing."""
    name = "cuda" if device is None else str(getattr(device, "id", device))
    if name in ("cpu", "cuda"):
        return name
    if (number := name.removeprefix("cuda:")).isascii() and number.isdigit() and len(number) <= 4:
        return number
    raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")


def resolve(device: DeviceLike) -> Device:
    """Return the device that a user names. A GPU that is named never gives way to the CPU."""
    if device is None:
        return best()
    name = check_name(device)
    return CPU if name == "cpu" else _gpu(_default_ordinal() if name == "cuda" else int(name))


def run(device: DeviceLike, work: Callable[[Device], _Result]) -> _Result:
    """Do `work` on the device that a user names. If none is named, a full GPU gives way to the CPU."""
    chosen = resolve(device)
    if device is None and chosen is not CPU:
        with contextlib.suppress(DeviceMemoryError):
            return making_room(lambda: work(chosen))
        return work(CPU)
    return making_room(lambda: work(chosen))


def if_present(device: DeviceLike) -> DeviceLike:
    """Return a device that a pickle names, or None for the default if this machine lacks it."""
    try:
        return device if device is None or resolve(device) else None
    except RuntimeError:
        return None


def label(device: Device) -> str:
    """Return the name that `resolve` takes."""
    return "cpu" if device.ordinal is None else f"cuda:{device.ordinal}"


def device_name(device: DeviceLike = None) -> str:
    """Return a device's name for people. By default it is the one that large jobs run on."""
    return resolve(device).name


def trim() -> None:
    """Free the memory that is kept for later calls, on every device."""
    for device in [CPU, *_gpus.values()]:
        device.trim()
