"""Importing a module when one of its names is first used. NumPy alone takes longer than all of RapidFuzz."""

import sys
from collections.abc import Callable
from typing import Any


def on_first_use(
    package: dict[str, Any], modules: list[str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a `__getattr__` and a `__dir__` for a package, whose `modules` have the rest of its `__all__`."""

    def attribute(name: str) -> Any:
        for module in modules if name in package["__all__"] else []:
            path = f"{package['__name__']}.{module}"
            __import__(path)
            if hasattr(sys.modules[path], name):
                return package.setdefault(name, getattr(sys.modules[path], name))
        raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")

    return attribute, lambda: sorted({*package, *package["__all__"]})
