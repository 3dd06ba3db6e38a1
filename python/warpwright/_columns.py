"""Reading a map's input from any container, without changing an item or overlooking a null.

`numpy.asarray` does both: it rounds a list of mixed numbers, drops a mask, and turns integers that
have nulls into floats. So each kind of container is read in its own terms.
"""

import decimal
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _arrays, _native, _times

# As in NumPy.
_MOST_DIMENSIONS = 64


class Column(NamedTuple):
    """Input of any shape, with its items in one dimension."""

    # NumPy's array, unless it is on a GPU. Items that no type of NumPy holds exactly are objects.
    items: Any
    shape: tuple[int, ...]
    # That of the input, and so of the results.
    kind: _arrays.Kind
    # What messages call it.
    name: str


def read(given: Any, name: str) -> Column:
    """Read an array, a column, a list, nested lists or a scalar."""
    array = _read(given, name)
    shape = tuple(array.shape)
    if len(shape) != 1:
        array = array.reshape(-1)
    if isinstance(array, np.ndarray) and array.dtype == object:
        items = array.tolist()
        _check_depth(items, name)
        while items and _is_nested(items[0]):
            shape += (len(items[0]),)
            if not all(_is_nested(row) and len(row) == shape[-1] for row in items):
                raise _ragged(name)
            items = [item for row in items for item in _nested_items(row)]
        array = _from_items(items, name)
    return Column(array, shape, _arrays.kind_of(given), name)


def _is_nested(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _check_depth(items: Any, name: str) -> None:
    """Refuse lists that are nested too deeply, as is one that contains itself."""
    for _ in range(_MOST_DIMENSIONS):
        first = next(iter(items), None)
        if not _is_nested(first):
            return
        items = _nested_items(first)
    raise ValueError(f"the lists of {name} are nested more than {_MOST_DIMENSIONS} deep")


def _nested_items(row: Any) -> Any:
    """Return the items of one row of a list. NumPy's own scalars would lose the mark of a zone."""
    if isinstance(row, np.ndarray) and _times.is_zoned(row.dtype):
        raise TypeError("a list of arrays of zoned times is not supported: pass them one by one")
    if (pd := sys.modules.get("pandas")) and isinstance(row, pd.DataFrame):
        raise TypeError("a list of data frames is not supported: pass their columns")
    # The rows of a matrix are matrices again.
    return np.asarray(row) if isinstance(row, np.matrix) else row


def _ragged(name: str) -> ValueError:
    return ValueError(f"the rows of {name} differ in length")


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
        if type(given) is not np.ndarray:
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
    if isinstance(column, pd.MultiIndex):
        raise TypeError(f"{what} must not be a MultiIndex: pass a tuple of its get_level_values")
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
    if _is_nested(item):
        raise _ragged(what)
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
