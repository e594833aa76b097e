"""Wrong copies of a result, made one stored number or array at a time."""

import dataclasses

import numpy as np

from workbench.core.result import Result

# What a result was computed from or asked for, as opposed to what it answers.
_GIVEN = {"estimates", "pilot", "alpha", "level", "threshold"}


def _with_strongest(array, change):
    """Change the largest entry; in a square matrix, the most correlated pair."""
    changed, sizes = array.copy(), np.nan_to_num(np.abs(array.astype(float)), posinf=0)
    square = array.ndim == 2 and len(array) == array.shape[1] > 1
    if square and np.diag(sizes).all():
        sizes = sizes / np.sqrt(np.outer(np.diag(sizes), np.diag(sizes))) * (1 - np.eye(len(array)))
    at = np.unravel_index(sizes.argmax(), array.shape)
    changed[at] = change(array[at])
    if square and np.allclose(array, array.T):
        changed[at[::-1]] = changed[at]
    return changed


def _altered_values(value):
    if isinstance(value, Result):
        yield from alterations(value)
    elif isinstance(value, float):
        # A share or a logarithm that is zero but for rounding has no 1% to lose.
        if abs(value) > 1e-6:
            yield "1% off", value * 1.01
        yield "NaN", np.nan
    elif isinstance(value, np.ndarray) and value.size and value.dtype.kind in "fb":
        if value.dtype.kind == "f":
            yield "NaN", _with_strongest(value, lambda entry: np.nan)
            yield "1% off", value * 1.01
        yield "entry dropped", _with_strongest(value, lambda entry: 0)


def alterations(result):
    """Pairs of a description and a copy of `result` that is wrong in that way."""
    for field in dataclasses.fields(result):
        value = getattr(result, field.name)
        given = field.name in _GIVEN or (field.name == "penalty" and result.tuning is None)
        for how, wrong in () if given else _altered_values(value):
            if isinstance(wrong, Result) or not np.array_equal(wrong, value, equal_nan=True):
                yield f"{field.name}: {how}", dataclasses.replace(result, **{field.name: wrong})
