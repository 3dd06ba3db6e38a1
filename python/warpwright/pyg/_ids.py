"""Ids on a GPU that can index a tensor on the host, as PyG's can."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# The results of these are ids too.
_KEEPING = {Tensor.to, Tensor.cuda, Tensor.clone, Tensor.contiguous, Tensor.detach, Tensor.long}
# These need the elements on the host.
_OF_HOST = {Tensor.numpy, Tensor.__array__}
# These take a tensor on the host without combining it with the ids.
_CROSSING = {Tensor.to, Tensor.copy_, Tensor.type_as}


def _has_host_tensor(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_host_tensor, value))
    return isinstance(value, Tensor) and value.is_cpu and value.dim() > 0


def _on_host(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_on_host, value))
    return value.cpu() if isinstance(value, Ids) else value


def _writes_to_ids(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> bool:
    name = getattr(function, "__name__", "")
    in_place = name.endswith("_") and not name.endswith("__") or name.startswith(("__i", "__set"))
    return isinstance(options.get("out"), Ids) or in_place and isinstance(arguments[0], Ids)


class Ids(Tensor):
    """A batch's `n_id` or `e_id`. Where it meets a tensor on the host, a copy there takes its place.

    Its slices are `Ids` too, and any other result is a plain tensor.
    """

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., Any],
        types: Any,
        arguments: Any = (),
        options: dict[str, Any] | None = None,
    ) -> Any:
        options = options or {}
        if not all(kind is Tensor or issubclass(kind, Ids) for kind in types):
            # PyG's own subclasses have rules of their own.
            return NotImplemented
        with torch._C.DisableTorchFunctionSubclass():
            is_part = function is Tensor.__getitem__ and isinstance(arguments[0], Ids)
            meets_host = function not in _CROSSING and _has_host_tensor(
                [arguments, [*options.values()]]
            )
            if (
                function in _OF_HOST
                or meets_host
                and not is_part
                and not _writes_to_ids(function, arguments, options)
            ):
                arguments = _on_host(arguments)
                options = {name: _on_host(value) for name, value in options.items()}
            result = function(*arguments, **options)
            keeps = is_part or function in _KEEPING and isinstance(arguments[0], Ids)
            return as_ids(result) if keeps else result

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.as_subclass(Tensor).__reduce_ex__(protocol)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self.clone()

    def __repr__(self, **options: Any) -> str:
        return repr(self.as_subclass(Tensor))


def as_ids(tensor: Tensor) -> Tensor:
    """Return `Ids` for a plain tensor that is not on the host, and any other as it is."""
    return tensor.as_subclass(Ids) if type(tensor) is Tensor and not tensor.is_cpu else tensor
