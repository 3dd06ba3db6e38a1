"""Taking the arrays of NumPy, PyTorch and CuPy, and giving results of the same kind."""

import sys
from typing import Any, NamedTuple

import numpy as np

from ._native import Array

_CUDA_DEVICES = (2, 13)


class Kind(NamedTuple):
    """The library of an array, and the GPU that it is on."""

    library: str = "numpy"
    gpu: int | None = None

    @property
    def is_host(self) -> bool:
        """Whether the array is in the host's memory."""
        return self.gpu is None

    def take(
        self, array: Array, dtype: np.dtype[Any] | None = None, shape: tuple[int, ...] | None = None
    ) -> Any:
        """Return a result as an array of this kind. NumPy's may have times as its `dtype`."""
        taken = sys.modules[self.library].from_dlpack(array)
        if shape is not None and len(shape) != 1:
            taken = taken.reshape(shape)
        return taken.view(dtype) if self.library == "numpy" and dtype is not None else taken


class Stream(NamedTuple):
    """A CUDA stream, and the object that keeps it alive."""

    handle: int
    owner: object


def _current_stream(library: str, gpu: int) -> Stream:
    """Return a library's current stream, or the default stream if the library has not used a GPU."""
    cuda = getattr(sys.modules.get(library), "cuda", None)
    if cuda is not None and library == "cupy":
        stream = cuda.get_current_stream(gpu)
        return Stream(stream.ptr, stream)
    if cuda is not None and cuda.is_initialized():
        stream = cuda.current_stream(gpu)
        return Stream(stream.cuda_stream, stream)
    return Stream(0, None)


def stream_of(lent: Any, gpu: int) -> Stream:
    """Return the stream after whose work an array that is lent to the native module is ready."""
    cupy = sys.modules.get("cupy")
    return _current_stream("cupy" if cupy and isinstance(lent, cupy.ndarray) else "torch", gpu)


def reading_streams(gpu: int) -> list[Stream]:
    """Return the streams that may read a result made now: the current ones, and the default one."""
    streams = [Stream(0, None), _current_stream("torch", gpu), _current_stream("cupy", gpu)]
    return list({stream.handle: stream for stream in streams}.values())


def kind_of(array: Any) -> Kind:
    """Return the kind of `array`. Anything on the host that is not a tensor counts as NumPy's."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return Kind("torch", array.device.index if array.is_cuda else None)
    if cupy and isinstance(array, cupy.ndarray):
        return Kind("cupy", array.device.id)
    if hasattr(array, "__dlpack_device__") and not hasattr(array, "to_pylist"):
        if array.__dlpack_device__()[0] in _CUDA_DEVICES:
            raise TypeError("an array on a GPU must be PyTorch's or CuPy's: use their from_dlpack")
    return Kind()


def contiguous(array: Any) -> Any:
    """Return an array of numbers with its elements side by side, and aligned. It may be so already."""
    library = kind_of(array).library
    if library == "torch":
        return array.contiguous()
    if library == "cupy":
        return sys.modules["cupy"].ascontiguousarray(array)
    return np.require(array, requirements=["C", "A"])


def lend(array: Any) -> Any:
    """Return what the native module takes of a contiguous array, for one call."""
    if array is not None and kind_of(array).library == "torch":
        # A tensor's own `__dlpack__` refuses unless its GPU is the current one.
        return sys.modules["torch"].utils.dlpack.to_dlpack(array)
    return array
