"""Covariance estimation and Gaussian graphical models, cross-checked against R.

The public names are listed in `__init__.pyi`. Each is loaded on first use, so that importing the
package costs next to nothing.
"""

import ast
import functools
import importlib
import sys
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError


@functools.cache
def _imports() -> list[tuple[str, ast.alias]]:
    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text("utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    return [(str(node.module), alias) for node in imports for alias in node.names]


@functools.cache
def _homes() -> dict[str, str]:
    return {alias.name: module for module, alias in _imports()}


def require_supported_platform() -> None:
    if sys.platform == "win32":
        raise WorkbenchError(
            "the workbench does not run on Windows itself; install it in the Windows Subsystem "
            "for Linux (WSL), which `wsl --install` sets up"
        )


def home_of(name: str) -> str | None:
    """The module that defines a name of this package, whether public or kept for pickles."""
    return _homes().get(name)


def exported_from(prefix: str) -> list[str]:
    return [name for name, home in _homes().items() if home.startswith(prefix)]


def new_instance(name: str, *arguments: object) -> Any:
    """An instance of the class of this name, without its state. Pickles call this by its name."""
    kind = __getattr__(name)
    return kind.__new__(kind, *arguments)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name not in _homes():
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    require_supported_platform()
    return getattr(importlib.import_module(_homes()[name]), name)


def __dir__() -> list[str]:
    return sorted(alias.name for _, alias in _imports() if alias.asname)
