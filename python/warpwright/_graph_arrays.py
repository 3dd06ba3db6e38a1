"""Checking the arrays that a graph takes, and moving them to and from its device."""

import sys
from typing import Any

import numpy as np

from ._arrays import Kind, contiguous, kind_of
from ._native import Array, Device


def as_array(values: Any) -> Any:
    """Return a plain array of NumPy, PyTorch or CuPy."""
    library = kind_of(values).library
    if library == "torch":
        return (values.as_tensor() if hasattr(values, "as_tensor") else values).detach()
    if np.ma.is_masked(values):
        raise ValueError("an array must have no masked elements")
    return values if library == "cupy" else np.asarray(values)


def on_host(array: Any) -> Any:
    """Return an array's elements as NumPy's."""
    library = kind_of(array).library
    return (
        array.cpu().numpy() if library == "torch" else array.get() if library == "cupy" else array
    )


def _vector(values: Any, what: str, kinds: tuple[str, ...], meaning: str) -> Any:
    array = as_array(values)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one dimension, not the shape {tuple(array.shape)}")
    if len(array) and not _type_name(array).startswith(kinds):
        raise TypeError(f"{what} must be {meaning}, not {_type_name(array)}")
    return array


def _type_name(array: Any) -> str:
    return str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")


def _cast(array: Any, dtype: str, copy: bool = False) -> Any:
    if kind_of(array).library == "torch":
        return contiguous(array.to(getattr(sys.modules["torch"], dtype), copy=copy))
    return contiguous(array.astype(dtype, copy=copy))


def whole_numbers(values: Any, what: str, copy: bool = False) -> Any:
    """Return ids or times as contiguous int64."""
    array = _vector(values, what, ("int", "uint"), "whole numbers")
    signed = _cast(array, "int64", copy)
    if _type_name(array) == "uint64" and (signed < 0).any():
        raise ValueError(f"{what} must be below 2**63")
    return signed


def weights_of(values: Any) -> Any:
    """Return a contiguous copy of some weights: float32 if that holds their type, or else float64."""
    array = _vector(values, "weights", ("int", "uint", "float", "bfloat", "bool"), "real numbers")
    return _cast(
        array,
        "float32" if array.dtype.itemsize < 4 or _type_name(array) == "float32" else "float64",
        True,
    )


def readable(array: Any, device: Device) -> Any:
    """Return an array, or None, where a call on `device` can read it."""
    return array if kind_of(array).gpu in (None, device.ordinal) else on_host(array)


def is_downloaded(kind: Kind, device: Device) -> bool:
    """Return whether results of this kind must pass through the host."""
    return kind.gpu is None or kind.gpu != device.ordinal


def take(array: Array, kind: Kind, device: Device) -> Any:
    """Return a result of a call on `device` as an array of this kind."""
    if kind.gpu in (None, device.ordinal):
        return kind.take(array)
    library = sys.modules[kind.library]
    if kind.library == "torch":
        return library.from_dlpack(array).to(f"cuda:{kind.gpu}")
    with library.cuda.Device(kind.gpu):
        return library.asarray(np.from_dlpack(array))
