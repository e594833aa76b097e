"""Checks on the numbers and choices that users pass as settings."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from workbench.errors import InputError


def require_number(
    name: str,
    value: object,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
) -> float:
    """Return `value` as a float if it is a finite number within the bounds."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if (
            math.isfinite(number)
            and (at_least is None or number >= at_least)
            and (above is None or number > above)
            and (at_most is None or number <= at_most)
            and (below is None or number < below)
        ):
            return number
    bounds = {">=": at_least, ">": above, "<=": at_most, "<": below}
    wanted = " and".join(f" {sign} {end:g}" for sign, end in bounds.items() if end is not None)
    raise InputError(f"{name} must be a finite number{wanted}, got {value!r}")


def require_count(name: str, value: object, *, at_least: int = 1) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= at_least:
        return int(value)
    raise InputError(f"{name} must be a whole number >= {at_least}, got {value!r}")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listed}; got {value!r}")


def require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, got {value!r}")
