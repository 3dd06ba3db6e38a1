"""Reading a map's input from any container, without changing an item or overlooking a null.

`numpy.asarray` does both: it rounds a list of mixed numbers, drops a mask, and turns integers that
have nulls into floats. So each kind of container is read in its own terms.
"""

import decimal
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arrays, _native, _times


def read(given: Any, what: str) -> Any:
    """Return `given` as an array of one dimension: NumPy's, unless it is on a GPU.

    Items that no type of NumPy holds exactly are left as objects. Messages call the input `what`.
    """
    array = _read(given, what)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one dimension, not the shape {tuple(array.shape)}")
    if isinstance(array, np.ndarray) and array.dtype == object:
        return _from_items(array.tolist(), what)
    return array


def _read(given: Any, what: str) -> Any:
    kind = _arrays.kind_of(given)
    if kind.library == "torch":
        tensor = given.detach().resolve_neg()
        if tensor.is_floating_point() and tensor.element_size() < 4:
            tensor = tensor.float()
        return tensor.numpy() if kind.gpu is None else tensor
    if kind.library == "cupy":
        return given
    if isinstance(given, np.ndarray):
        if type(given) is not np.ndarray and given.ndim == 1:
            _refuse_nulls(np.ma.getmaskarray(given), what)
        return np.asarray(given)
    if pd := sys.modules.get("pandas"):
        if isinstance(given, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            return _from_pandas(given, what)
    if hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__"):
        return _from_arrow(given, what)
    if isinstance(given, Sequence) and not _is_buffer(given) and not isinstance(given, str):
        return np.fromiter(given, object, len(given))
    is_bare = hasattr(given, "__dlpack__") and not hasattr(given, "__array__")
    return np.from_dlpack(given) if is_bare else np.asarray(given)


def _is_buffer(given: Any) -> bool:
    try:
        memoryview(given).release()
    except TypeError:
        return False
    return True


def _null(index: int, what: str) -> ValueError:
    return ValueError(f"item {index} of {what} is missing: drop or fill the nulls first")


def _refuse_nulls(is_null: Any, what: str) -> None:
    if is_null.any():
        raise _null(int(is_null.argmax()), what)


def _from_pandas(column: Any, what: str) -> Any:
    """Read a column that Arrow holds through Arrow. The others are NumPy's, perhaps with a mask."""
    pd = sys.modules["pandas"]
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return np.asarray(column)
    array = getattr(column, "array", column)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(array.__arrow_array__(), what)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return array.to_numpy(dtype.base).view(_times.zoned(dtype.base))
    _refuse_nulls(np.asarray(array.isna()), what)
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_pandas(dtype.categories, what)[array.codes]
    return array.to_numpy(getattr(dtype, "numpy_dtype", object))


def _from_arrow(column: Any, what: str) -> Any:
    try:
        name, zone, chunks, first_null = _native.arrow_column(column)
    except ValueError:
        # Polars exports its Int128 and its Null in forms that Arrow does not define.
        if type(column).__module__.partition(".")[0] != "polars" or not hasattr(column, "to_list"):
            raise
        return np.array(column.to_list(), object)
    if first_null is not None:
        raise _null(first_null, what)
    parts = [items if indices is None else items[indices] for items, indices in chunks]
    array = parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0, np.int64)])
    if name.startswith("decimal"):
        exponent = -int(name.removeprefix("decimal"))
        digits = (int.from_bytes(raw, sys.byteorder, signed=True) for raw in array.tolist())
        return np.fromiter((decimal.Decimal(f"{n}e{exponent}") for n in digits), object)
    if name == "date32":
        return array.astype(np.int64).view("datetime64[D]")
    dtype = np.dtype(name)
    return array.view(dtype if zone is None else _times.zoned(dtype))


def _from_items(items: list[Any], what: str) -> Any:
    """Return an array of numbers if one type holds all `items`, and otherwise an array of objects."""
    types = set(map(type, items))
    is_uniform = len(types) == 1 and not _times.is_time(items[0])
    if is_uniform and isinstance(items[0], np.number | np.bool_ | bool):
        return np.array(items)
    if not all(issubclass(kind, int) or kind is float for kind in types):
        items = [_plain(item, index, what) for index, item in enumerate(items)]
        types = set(map(type, items))
    if types == {float}:
        return np.array(items, np.float64)
    if all(issubclass(kind, int) for kind in types):
        for dtype in (np.int64, np.uint64):
            try:
                return np.array(items, dtype)
            except OverflowError:
                continue
    return np.fromiter(items, object, len(items))


def _plain(item: Any, index: int, what: str) -> Any:
    """Return an item of a list as Python's own number, if it is a scalar of an array library."""
    dimensions: int = getattr(item, "ndim", 0)
    if dimensions or isinstance(item, list | tuple):
        raise ValueError(f"{what} must have one dimension, but item {index} is a sequence")
    if isinstance(item, np.ndarray):
        item = item[()]
    if item is None or item is getattr(sys.modules.get("pandas"), "NA", None):
        raise _null(index, what)
    if isinstance(item, np.ndarray):
        # Only a masked scalar is still an array.
        raise _null(index, what)
    if isinstance(item, np.datetime64 | np.timedelta64):
        return item
    return item.item() if hasattr(item, "ndim") else item
