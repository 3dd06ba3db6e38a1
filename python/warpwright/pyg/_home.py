"""Choosing a loader's device, and what happens when that is a GPU and it is full."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from .. import _devices, _native
from .._devices import DeviceLike

_Result = TypeVar("_Result")

CPU = torch.device("cpu")


def native(device: torch.device) -> _native.Device:
    """Return the native module's handle for a device."""
    return _devices.CPU if device.type == "cpu" else _devices.resolve(device)


def fits(size: int, device: torch.device) -> bool:
    """Return whether so many bytes leave half of a GPU's free memory for training."""
    if device.type == "cpu":
        return True
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return 2 * size < int(torch.cuda.mem_get_info(device)[0] + cached)


class Home(NamedTuple):
    """The device that a loader works on. Only one that the user did not name gives way to the CPU."""

    device: torch.device
    is_named: bool = False
    pinned: bool = False

    def run(self, work: Callable[[torch.device], _Result]) -> _Result:
        """Do `work` on the device. If a GPU is full, free what is cached there and try again."""
        if self.device == CPU:
            return work(CPU)
        try:
            return _devices.making_room(lambda: self._attempt(work))
        except _native.DeviceMemoryError as error:
            if self.is_named:
                raise (error.__cause__ or error) from None
        return work(CPU)

    def settle(self, prepare: Callable[[torch.device], object]) -> "Home":
        """Run `prepare`, and return the home in which it succeeded."""

        def work(device: torch.device) -> Home:
            prepare(device)
            return self._replace(device=device)

        return self.run(work)

    def _attempt(self, work: Callable[[torch.device], _Result]) -> _Result:
        try:
            return work(self.device)
        except RuntimeError as error:
            # PyTorch has a class for this error only where its own allocator raises it.
            if "out of memory" not in str(error):
                raise
            native(self.device).trim()
            raise _native.DeviceMemoryError(str(error)) from error


def _current_gpu() -> int:
    """Return PyTorch's current GPU, or this rank's if the program has left that at 0."""
    ordinal = int(torch.cuda.current_device())
    if ordinal == 0 and torch.distributed.is_available() and torch.distributed.is_initialized():
        rank = int(os.environ.get("LOCAL_RANK", torch.distributed.get_rank()))
        return rank % int(torch.cuda.device_count())
    return ordinal


def choose_home(device: DeviceLike, data: Any, pinned: bool) -> Home:
    """Choose the device that is named, or that of the data, or the current GPU, or the CPU."""
    is_named = device is not None
    if device is None:
        values = (value for store in data.stores for value in store.values())
        gpus = (value.device for value in values if isinstance(value, Tensor) and value.is_cuda)
        device = next(gpus, "cuda" if torch.cuda.is_available() else "cpu")
    if str(device) == "cuda" and torch.cuda.is_available():
        device = _current_gpu()
    try:
        opened = _devices.resolve(device)
    except _native.DeviceMemoryError:
        if is_named:
            raise
        opened = _devices.CPU
    return Home(torch.device(_devices.label(opened)), is_named, pinned)
