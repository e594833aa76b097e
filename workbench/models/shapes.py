"""Validation of the settings `shape` and `concavity`."""

from collections.abc import Collection
from typing import get_args

from workbench.errors import InputError
from workbench.native.penalties import Shape
from workbench.runtime.settings import require_choice, require_number

SHAPES: tuple[Shape, ...] = get_args(Shape)

# The default, and the bound that it must exceed.
_CONCAVITIES = {"scad": (3.7, 2.0), "mcp": (3.0, 1.0)}


def checked_concavity(
    shape: Shape, concavity: float | None, allowed: Collection[Shape] = SHAPES
) -> float | None:
    """For `__post_init__`: validate both settings. None stays None, and stands for the default."""
    require_choice("shape", shape, allowed)
    if concavity is None:
        return None
    if shape not in _CONCAVITIES:
        raise InputError(f"concavity belongs to the shapes 'scad' and 'mcp', not to {shape!r}")
    return require_number(f"concavity for {shape!r}", concavity, above=_CONCAVITIES[shape][1])


def concavity_in_use(shape: Shape, concavity: float | None) -> float | None:
    """`concavity`, or by default 3.7 for SCAD and 3 for MCP; None for the other shapes."""
    if concavity is None and shape in _CONCAVITIES:
        return _CONCAVITIES[shape][0]
    return concavity
