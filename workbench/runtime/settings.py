"""Checks on the numbers and choices that users pass as settings.

A specification declares each check in its field's type, such as `Positive` or
`Annotated[float, number(above=2)]`. A check takes the setting's name and its value, and returns the
value to store.
"""

import functools
import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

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


def require_count(name: str, value: object, *, at_least: int = 1, at_most: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= at_least:
        if int(value) > at_most:
            raise InputError(f"{name} must be at most {at_most:,}, got {value}")
        return int(value)
    raise InputError(f"{name} must be a whole number >= {at_least}, got {value!r}")


def require_choice(name: str, value: object, choices: Collection[object]) -> object:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listed}; got {value!r}")
    return value


def require_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, got {value!r}")
    return bool(value)


Validator = Callable[[str, Any], object]


def number(**bounds: Any) -> Validator:
    return functools.partial(require_number, **bounds)


def count(**bounds: Any) -> Validator:
    return functools.partial(require_count, **bounds)


Count = Annotated[int, require_count]
CountFromZero = Annotated[int, count(at_least=0)]
CountFromTwo = Annotated[int, count(at_least=2)]
Number = Annotated[float, require_number]
Positive = Annotated[float, number(above=0)]
NonNegative = Annotated[float, number(at_least=0)]
Share = Annotated[float, number(above=0, below=1)]
Probability = Annotated[float, number(at_least=0, at_most=1)]
Tolerance = Annotated[float, number(at_least=1e-14, at_most=0.1)]


def validator_of(kind: object) -> Validator | None:
    """The check that a type declares. A flag and a `Literal` need no more than their type."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType) and len(parts) == 2 and parts[1] is NoneType:
        inner = validator_of(parts[0])
        return inner and (lambda name, value: None if value is None else inner(name, value))
    if origin is Literal:
        return functools.partial(require_choice, choices=parts)
    return parts[1] if origin is Annotated else require_flag if kind is bool else None
